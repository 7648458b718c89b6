"""Runs saring commands that die, with no cleaning up, at their Nth write.

A write is a commit (just before it and just after), a rename, a deletion, or a request that
changes something on a server. Each line of standard input holds the arguments of `run`, as JSON,
and is answered with the exit status. On Linux, libraries are imported only once.
"""

import gc
import json
import multiprocessing
import os
import sqlite3
import sys
import tempfile
from importlib import import_module

import requests
from shortcuts import UnsyncedConnection, empty_plot, read_workbook_in_process, write_empty_plot

from saring.cli import main
from saring.collect import malay_scores
from saring.core.tables import grids
from saring.corpus.releases import plots

PRELOADED = [
    *(
        "saring.workflow",
        "saring.core.reports.word",
        "matplotlib.figure",
        "openpyxl",
        "pandas",
        "pyarrow.parquet",
        "datasets",
    ),
    *("scipy.stats", "sklearn.linear_model", "statsmodels.stats.inter_rater", "doccano_client"),
]
left = 0


def write():
    global left
    left -= 1
    if not left:
        os._exit(99)


class Connection(UnsyncedConnection):
    def execute(self, statement, *values):
        committing = statement == "COMMIT" and self.total_changes
        if committing:
            write()
        cursor = super().execute(statement, *values)
        if committing:
            write()
        return cursor


def send(session, request, *, _send=requests.Session.send, **options):
    response = _send(session, request, **options)
    if request.method != "GET" and "login" not in request.url:
        write()
    return response


def on_event(event, arguments):
    if event in ("os.rename", "os.remove", "shutil.rmtree"):
        path = str(arguments[0])
        if "project" in path and not path.endswith(".lock") and os.path.lexists(path):
            write()


def run(writes, arguments, environment, folder, log):
    global left
    left = writes
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    tempfile.tempdir = None
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(output, 1)
    os.dup2(output, 2)
    connect = sqlite3.connect
    sqlite3.connect = lambda *given, **options: connect(*given, factory=Connection, **options)
    requests.Session.send = send
    grids._read_in_subprocess = read_workbook_in_process
    sys.addaudithook(on_event)
    main(arguments)


if __name__ == "__main__":
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    for name in PRELOADED:
        import_module(name)
    malay_scores(["tak nak"])  # which reads the word lists, as every release's audit does
    empty_plot()  # which loads the fonts
    plots.write_plots = write_empty_plot
    gc.freeze()  # or each child would copy the pages that it searches for cycles
    for line in sys.stdin:
        process = context.Process(target=run, args=json.loads(line))
        process.start()
        process.join()
        print(process.exitcode, flush=True)  # noqa: T201
