"""What the benchmarks share: the real data, and the way results are kept."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from saring.core.tables import TEXT, read_table


def data_file(name: str) -> Path:
    if not os.environ.get("SARING_DATA"):
        raise SystemExit("Set SARING_DATA to the folder of real data.")
    return Path(os.environ["SARING_DATA"]) / name


def texts_of(name: str, column: str | None = None, *, header: bool = True) -> list[str]:
    role = TEXT.named(column)
    table = read_table(data_file(name), role, columns=None if header else ["text", "label"])
    column = table.column(role)
    return [row.cells[column] for row in table.rows]


def save(name: str, figures: dict[str, Any], *libraries: str) -> None:
    result = figures | {
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "versions": {"python": platform.python_version()}
        | {one: version(one) for one in libraries},
    }
    text = json.dumps(result, indent=2)
    print(text)
    path = Path(__file__).with_name("results") / f"{name}.json"
    path.write_text(text + "\n", encoding="utf-8", newline="\n")
