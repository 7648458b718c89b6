"""How accurate `best` and `fast` are. It fills in tables of docs/results.md.

    SARING_DATA=... python benchmarks/best.py WORK_FOLDER [PATTERN...] [--jobs N]

Finished runs stay in WORK_FOLDER, which benchmarks/ablation.py and reproduction.py can share.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from common import TRAINING_LIBRARIES, arguments, fill_page, markdown, save, saved
from corpora import SECTIONS, malay_posts, project_for

from saring import train
from saring.core.intervals import Estimate
from saring.train.experiments import compare

STRICT, PUBLISHED = "hatem-strict", "hatem-published"
PROTOCOLS = {
    "strict": (STRICT, ["ngram", "best", "fast"], 10),
    "published": (PUBLISHED, ["ngram", "best"], 10),
    "unlabelled": (STRICT, ["ngram", "best", "fast"], 5),
}


def compared(part: str, work: Path, jobs: int) -> dict[str, Any]:
    section, names, splits = PROTOCOLS[part]
    settings = SECTIONS[section].settings
    more = {"unlabelled": [str(malay_posts(work))]} if part == "unlabelled" else {}
    recipes = [
        train.load_recipe(name, settings=settings | ({} if name == "ngram" else more))
        for name in names
    ]
    grouped = not SECTIONS[section].as_given
    project = project_for(section, work)
    comparison = asdict(
        compare(project, recipes, release="1.0.0", splits=splits, grouped=grouped, jobs=jobs)
    )
    return {key: comparison[key] for key in ("protocol", "results", "tests")}


def accuracy_table(results: dict[str, Any]) -> str:
    rows = []
    for part in (name for name in PROTOCOLS if name in results):
        tests = {
            test["second"]: test for test in results[part]["tests"] if test["first"] == "ngram"
        }
        for row in results[part]["results"]:
            cells = [part, f"`{row['recipe']}`", row["runs"], Estimate(**row["macro_f1"])]
            if test := tests.get(row["recipe"]):
                value, low, high = (-test["difference"][key] for key in ("value", "high", "low"))
                cells += [f"{value:+.3f} [{low:+.3f}, {high:+.3f}]", f"{test['corrected_p']:.2f}"]
            rows.append(cells)
    return markdown(
        ["Protocol", "Recipe", "Splits", "Macro F1", "Over `ngram`", "Corrected p"], rows
    )


def main() -> None:
    work, wanted, jobs = arguments(__doc__)
    for part in filter(wanted, PROTOCOLS):
        save("best", compared(part, work, jobs), *TRAINING_LIBRARIES, part=part)
        fill_page("accuracy", accuracy_table(saved("best")))


if __name__ == "__main__":
    main()
