"""Writing a training benchmark's result, with the machine and the versions behind it."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).with_name("results")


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
