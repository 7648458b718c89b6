"""A program that reads a workbook from standard input, and answers with its filled rows.

calamine copies a string into every cell that shares it, loads a sheet out to its farthest cell,
and aborts when memory runs out. So it gets a process of its own, which ends past argv[1] bytes.
"""

import os
import pickle
import sys
import time
from io import BytesIO
from threading import Thread
from typing import Any

import psutil
from python_calamine import CalamineWorkbook


def watch(room: int) -> None:
    while psutil.Process().memory_info().rss < room:
        time.sleep(0.01)
    os.write(2, b"MemoryError")
    os._exit(1)


def filled_rows(workbook: bytes) -> dict[str, list[tuple[int, list[Any]]]]:
    book = CalamineWorkbook.from_filelike(BytesIO(workbook))
    sheets = {}
    for name in book.sheet_names:
        grid = enumerate(book.get_sheet_by_name(name).to_python(skip_empty_area=False), start=1)
        sheets[name] = [(number, row) for number, row in grid if row.count("") < len(row)]
    return sheets


if __name__ == "__main__":
    Thread(target=watch, args=[int(sys.argv[1])], daemon=True).start()
    pickle.dump(filled_rows(sys.stdin.buffer.read()), sys.stdout.buffer)
