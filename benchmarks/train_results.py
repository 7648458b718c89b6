"""What the training benchmarks share: their posts, and writing a result with its machine."""

import csv
import json
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from saring.train.data import Example

RESULTS = Path(__file__).with_name("results")


def hatem() -> list[Example]:
    file = Path(os.environ["SARING_DATA"]) / "labelled" / "hatem.csv"
    with file.open(encoding="utf-8", newline="") as lines:
        rows = enumerate(csv.DictReader(lines))
        return [Example(str(n), row["messages"], int(row["hate"] == "yes")) for n, row in rows]


def peak_gigabytes() -> float:
    """The most memory that this process has held. For one run's figure, start it alone."""
    if sys.platform == "win32":
        return round(psutil.Process().memory_info().peak_wset / 1e9, 2)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9, 2)


def save(name: str, result: dict[str, Any]) -> None:
    machine = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        **{library: version(library) for library in ("torch", "transformers", "scikit-learn")},
    }
    text = json.dumps(result | {"machine": machine}, indent=1) + "\n"
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"train-{name}.json").write_text(text, encoding="utf-8", newline="\n")
    print(text)
