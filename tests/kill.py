"""`python kill.py N ARGUMENTS...` runs saring and dies, with no cleaning up, at its Nth write.

A write is a commit (just before it and just after), a rename, a deletion, or a request that
changes something on a server.
"""

import os
import sqlite3
import sys

import requests

from saring.cli import main

left = int(sys.argv[1])


def write():
    global left
    left -= 1
    if not left:
        os._exit(99)


class Connection(sqlite3.Connection):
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


connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **options: connect(*arguments, factory=Connection, **options)
requests.Session.send = send
sys.addaudithook(on_event)
main(sys.argv[2:])
