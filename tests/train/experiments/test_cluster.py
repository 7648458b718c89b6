"""Against a real `dask scheduler` and two `dask worker` processes on 127.0.0.1."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import time

import pytest

from saring import train
from saring.core import ServerError
from saring.train import executors
from saring.train.experiments import compare

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes. A test may kill the first."""
    folder = tmp_path_factory.mktemp("cluster")
    dask, file = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--scheduler-file", file, "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", "0", *local]]
    commands += [[*dask, "worker", "--nthreads", "1", "--no-nanny", *local]] * 2
    running = [
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        with distributed.Client(scheduler_file=file, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(file.read_text(encoding="utf-8"))["address"], running[1:]
    finally:
        for process in running:
            process.kill()
            process.wait()


def scores(project, **where):
    shutil.rmtree(project.experiments, ignore_errors=True)
    (result,) = compare(project, ["ngram"], release="1.0.0", splits=12, **where).results
    assert result.runs == 12
    return result.by_run


def test_processes_and_a_cluster_that_loses_a_worker_give_the_local_results(noisy, cluster):
    address, (victim, _) = cluster
    local = scores(noisy)
    assert scores(noisy, jobs=2) == local
    done_at_the_kill = []

    def kill_midway():
        while not (done := [*noisy.experiments.glob("runs/[!.]*")]):
            time.sleep(0.002)
        victim.kill()
        done_at_the_kill.append(len(done))

    shutil.rmtree(noisy.experiments)
    threading.Thread(target=kill_midway, daemon=True).start()
    assert scores(noisy, scheduler=address) == local
    assert done_at_the_kill[0] < 12


def test_a_cluster_predicts_the_same_rows_in_order(noisy, cluster, write_csv, invent, monkeypatch):
    monkeypatch.setattr("saring.train.inference.predictions.CHUNK", 7)
    train.fit(noisy, "ngram", release="1.0.0")
    file = write_csv("posts.csv", ["text"], zip(invent(100, "new")))
    here, there = (
        train.predict(noisy, "ngram", file, output=file.with_name(name), scheduler=scheduler).output
        for name, scheduler in (("here.csv", None), ("there.csv", cluster[0]))
    )
    assert there.read_bytes() == here.read_bytes()


def test_no_scheduler(noisy, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    with pytest.raises(ServerError, match="No Dask scheduler answers"):
        compare(noisy, ["ngram"], release="1.0.0", scheduler=address)
