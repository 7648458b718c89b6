"""The papers' figures beside ours. It fills in the tables of docs/reproduction.md.

    SARING_DATA=... python benchmarks/reproduction.py WORK_FOLDER [PATTERN...]

A pattern such as "hatem-*/ngram" chooses rows. Finished runs stay in WORK_FOLDER, and each row's
result is saved as soon as it is known.
"""

import argparse
import json
import re
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from common import data_file
from reproduction_rows import ROWS, SECTIONS, Row

from saring import corpus
from saring.annotate import Estimate
from saring.cli.output import show_progress
from saring.core import Project, init_project, open_project, progress
from saring.core.tables import read_table, write_table
from saring.train.experiments import Comparison, augment, compare

RESULTS = Path(__file__).with_name("results") / "reproduction.json"
PAGE = Path(__file__).parents[1] / "docs" / "reproduction.md"


def project_for(row: Row, work: Path) -> Project:
    section, folder = SECTIONS[row.section], work / row.section
    if not (folder / "releases" / "1.0.0").exists():
        project = open_project(folder) if folder.exists() else init_project(folder)
        corpus.fetch_corpus(project, section.corpus, file=data_file(f"labelled/{section.file}"))
        corpus.make_release(open_project(folder), "1.0.0", as_given=section.as_given)
    return open_project(folder)


def run(row: Row, work: Path, jobs: int) -> Comparison:
    project, section = project_for(row, work), SECTIONS[row.section]
    plan: dict[str, Any] = {
        "release": "1.0.0",
        "jobs": jobs,
        "folds" if section.folds else "splits": row.runs,
        "grouped": not section.as_given,
        "settings": section.settings | row.settings,
    }
    if not row.methods:
        return compare(project, row.recipes, ensembles=len(row.recipes) > 1, **plan)
    outside, columns = work / "t-hsab.csv", ["text", "label"]
    table = read_table(data_file("labelled/t-hsab.xlsx"), columns=columns)
    write_table(outside, columns, (one.cells for one in table.rows))
    options = {"outside": outside, "methods": row.methods, "mapping": row.mapping}
    return augment(project, row.recipes[0], **options, **plan)


def table(section: str, results: dict[str, Any]) -> str:
    lines = [
        "| Row | Detector | Runs | Macro F1 | Weighted F1 | Paper's F1 | Substitutions |",
        "|---|---|--:|---|--:|--:|---|",
    ]
    for row in (one for one in ROWS if one.section == section):
        paper = f"{row.paper:.3f}" if row.paper else ""
        done = results.get(row.key, {}).get("results", [])
        for one in done:
            macro, weighted = Estimate(**one["macro_f1"]), one["weighted_f1"]["value"]
            scores = f"{macro} | {weighted:.3f}" if one["runs"] else f"{one['failures'][0]} |"
            cells = [f"`{row.name}`", one["recipe"], str(one["runs"]), scores, paper, row.note]
            lines.append(f"| {' | '.join(cells)} |")
        if not done:
            lines.append(f"| `{row.name}` | | 0 of {row.runs} | not run | | {paper} | {row.note} |")
    return "\n".join(lines)


def write_page(results: dict[str, Any]) -> None:
    page = re.sub(
        r"(<!-- (\S+) -->\n).*?(<!-- end -->)",
        lambda mark: f"{mark[1]}{table(mark[2], results)}\n{mark[3]}",
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    PAGE.write_text(page, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    progress.display.set(show_progress)
    results = json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}
    for row in ROWS:
        if any(fnmatch(row.key, pattern) for pattern in given.patterns):
            found = asdict(run(row, given.work, given.jobs))
            results[row.key] = {key: found[key] for key in ("protocol", "results", "tests")}
            RESULTS.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8", newline="\n")
            write_page(results)


if __name__ == "__main__":
    main()
