"""The papers' figures beside ours. It fills in a table of docs/results.md.

    SARING_DATA=... python benchmarks/reproduction.py WORK_FOLDER [PATTERN...]

A pattern such as "hatem-*/ngram" chooses rows. Finished runs stay in WORK_FOLDER, and each row's
result is saved as soon as it is known.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from common import TRAINING_LIBRARIES, arguments, data_file, fill_page, markdown, save, saved
from corpora import SECTIONS, project_for
from reproduction_rows import ROWS, Row

from saring.core.intervals import Estimate
from saring.core.tables import read_table, write_table
from saring.train.experiments import Comparison, augment, compare

# The rows that the page shows. The JSON has all.
MAIN_ROWS = (
    "ngram",
    "text-cnn",
    "xlcaps",
    "xlcaps-30",
    "xlnet-caps",
    "fasttext-bigru",
    "roberta-cnn-caps",
    "bert-cnn-caps",
    "xlm-roberta",
)


def run(row: Row, work: Path, jobs: int) -> Comparison:
    project, section = project_for(row.section, work), SECTIONS[row.section]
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
    write_table(outside, columns, (post.cells for post in table.rows))
    options = {"outside": outside, "methods": row.methods, "mapping": row.mapping}
    return augment(project, row.recipes[0], **options, **plan)


def hatem_table(results: dict[str, Any]) -> str:
    lines = []
    for name in MAIN_ROWS:
        row = next(row for row in ROWS if row.key == f"hatem-published/{name}")
        (result,) = results[row.key]["results"]
        strict = results.get(f"hatem-strict/{name}")
        lines.append(
            [
                f"`{name}`",
                result["runs"],
                f"{row.paper:.3f}" if row.paper else "",
                Estimate(**result["macro_f1"]),
                f"{result['weighted_f1']['value']:.3f}",
                f"{strict['results'][0]['macro_f1']['value']:.3f}" if strict else "",
                row.note,
            ]
        )
    scores = ["Paper's F1", "Macro F1", "Weighted F1", "Strict macro F1"]
    return markdown(["Row", "Runs", *scores, "Substitutions"], lines)


def main() -> None:
    work, wanted, jobs = arguments(__doc__)
    for row in ROWS:
        if wanted(row.key):
            commands = "\n".join(SECTIONS[row.section].commands())
            print(commands.replace("COMMAND", row.command()))
            comparison = asdict(run(row, work, jobs))
            figures = {key: comparison[key] for key in ("protocol", "results", "tests")}
            save("reproduction", figures, *TRAINING_LIBRARIES, part=row.key)
    fill_page("hatem", hatem_table(saved("reproduction")))


if __name__ == "__main__":
    main()
