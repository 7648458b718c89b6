"""A release's card. It says what the record knows, and leaves out the rest."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ....annotate import kind_of
from ....core.files import write_text
from ....core.questions import Question
from ....core.reports import literal, markdown_text, new_plot, png, render
from ....core.reports.latex import latex_table
from ...answers import CONTEXT_SHOWN, columns_of, questions_in
from ...selection import Row
from ...splits import SPLITS
from ..parquet import data_file
from .tables import Counts, card_tables, count_labels, figure

LEFT_OUT = {
    "copy": "it is a copy of another post with the same label",
    "conflicting-labels": "the same text stands under another label",
    "ties-splits": "it would tie together posts of different splits",
    "gold": "it belongs in test, but is gold, which annotators see with its answer",
    "model-drawn": "it belongs in test, but a detector chose it",
    "near-held-out": "a model labelled it, and it is tied to a validation or test post",
    "labelled-by-people": "a model labelled it, and people labelled the same text",
}
_DRAWN = {
    "random": "drawn at random",
    "keyword": "drawn by keyword (topped up with others if too few held one)",
    "uncertain": "chosen by a model as the most uncertain (active learning)",
    "likeliest": "chosen by a model as the likeliest to be harmful",
    "suspect-label": "chosen by a model that doubted their labels",
    "listed": "picked from a list",
    "imported": "brought in with their votes",
}
# What the manifests of earlier releases lack.
_UNRECORDED = {
    "drawn": {},
    "exclusions": {},
    "qualification": None,
    "guideline_texts": {},
    "snapshot": None,
    "question_agreement": {},
    "relabellings": [],
    "funnels": {},
    "model": None,
    "interval_method": "bootstrap",
}
_MOST_KEYWORDS = 30
_FIGURE = re.compile(r"[-\w. ]+ \[[-\w.,% ]+\]|[\d,]+ \([\d.]+%\)")


def write_card(
    folder: Path, manifest: Mapping[str, Any], rows: Sequence[Row], *, withheld: int = 0
) -> None:
    """`withheld` is how many of the rows are going out without their text."""
    manifest = {**_UNRECORDED, **manifest}
    labels = manifest["labels"]
    by_split = count_labels(rows, labels, lambda row: [row["split"]])
    by_split = {split: by_split[split] for split in SPLITS}
    by_keyword = count_labels(rows, labels, lambda row: row["keywords"])
    by_keyword = dict(sorted(by_keyword.items(), key=lambda entry: -entry[1].total()))
    _plot(folder / "plots" / "labels-by-split.png", by_split, labels)
    if by_keyword:
        shown = dict(list(by_keyword.items())[:_MOST_KEYWORDS])
        _plot(folder / "plots" / "labels-by-keyword.png", shown, labels)
    tables = card_tables(manifest, rows, by_split, by_keyword)
    latex = "\n".join(latex_table(*table, name) for name, table in tables.items())
    guidelines = manifest["guideline_texts"]
    if manifest["snapshot"]:
        write_text(folder / "tables.tex", latex)
    for version, text in guidelines.items():
        write_text(folder / "guidelines" / f"version-{version}.md", text)
    dates = sorted(row["date"] for row in rows if row["date"])
    votes = [len(row["votes"]) for row in rows if row["votes"]]
    body = render(
        Path(__file__).with_name("card.md.jinja"),
        m=manifest,
        model=manifest["model"],
        total=len(rows),
        totals=Counter(labels[row["label"]] for row in rows),
        by_split=by_split,
        tables=tables,
        latex=latex,
        drawn=", ".join(f"{n:,} were {_DRAWN[how]}" for how, n in manifest["drawn"].items()),
        selected=sum(
            n for how, n in manifest["drawn"].items() if how not in ("random", "imported")
        ),
        with_keyword=sum(bool(row["keywords"]) for row in rows),
        sources=Counter(row["source"] for row in rows),
        decided_by=Counter(row["decided_by"] for row in rows),
        unopposed=sum(
            row["decided_by"] == "majority" and len({vote["label"] for vote in row["votes"]}) == 1
            for row in rows
        ),
        votes=sorted({min(votes), max(votes)}) if votes else [],
        voted=len(votes),
        dates=dates,
        words=sum(len(row["text"].split()) for row in rows) / len(rows),
        characters=sum(len(row["text"]) for row in rows) / len(rows),
        flagged=sum(row["changed_as_suspect"] and row["split"] == "test" for row in rows),
        left_out={LEFT_OUT[why]: n for why, n in Counter(manifest["left_out"].values()).items()},
        withheld=withheld,
        questions=[(one, _states(one, rows)) for one in questions_in(manifest)],
        with_context=sum(row.get(CONTEXT_SHOWN, False) for row in rows),
        metadata=[*rows[0].get("metadata", ())],
        figure=figure,
        fenced=_fenced,
        cell_text=_cell_text,
        n=lambda number: f"{number:,}",
        text=markdown_text,
    )
    write_text(folder / "README.md", f"---\n{_front_matter(manifest, withheld)}---\n\n{body}")


def _states(question: Question, rows: Sequence[Row]) -> dict[str, int]:
    """An answer is also empty where the voters all chose something, but not the same."""
    kind, (answer, counts, voters) = kind_of(question), columns_of(question)
    empty = [row for row in rows if row[answer] == []]
    return {
        "answered": sum(row[answer] is not None for row in rows),
        "empty": len(empty),
        "none": sum(2 * kind.votes_for_nothing(row[counts]) > row[voters] for row in empty),
    }


def _front_matter(manifest: Mapping[str, Any], withheld: int) -> str:
    config = {
        "config_name": "default",
        # Without the digest, datasets would serve a folder of the same name from its cache.
        "description": f"Data digest {manifest['digest']}{', ids only' * bool(withheld)}",
        "data_files": [{"split": split, "path": data_file(split)} for split in SPLITS],
    }
    matter = {
        "pretty_name": manifest["title"],
        "language": manifest["languages"],
        "license": manifest["licence"],
        "task_categories": ["text-classification"],
        "tags": ["hate-speech", "not-for-all-audiences"],
        "configs": [config],
    }
    stated = {key: value for key, value in matter.items() if value}
    return yaml.safe_dump(stated, sort_keys=False, allow_unicode=True)


def _cell_text(cell: str) -> str:
    return cell if _FIGURE.fullmatch(cell) else markdown_text(cell)


def _fenced(text: str, language: str) -> str:
    """A block that shows `text` as it is, whatever it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"


def _plot(path: Path, counts: Counts, labels: Sequence[str]) -> None:
    axes = new_plot(width=max(5, 0.55 * len(counts)))
    width = 0.8 / len(labels)
    for place, label in enumerate(labels):
        starts = [group - 0.4 + place * width for group in range(len(counts))]
        heights = [one[label] for one in counts.values()]
        axes.bar(starts, heights, width, align="edge", label=literal(label))
    axes.set_xticks(range(len(counts)), map(literal, counts), rotation=45 * (len(counts) > 6))
    axes.set_ylabel("Posts")
    axes.legend(frameon=False)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(png(axes))
