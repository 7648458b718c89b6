"""A release's card. It says what the record knows, and leaves out the rest."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..annotate import Estimate
from ..core.files import write_text
from ..core.reports import literal, markdown_text, new_plot, png, render
from .releases import SPLITS, data_file
from .selection import Row

LEFT_OUT = {
    "copy": "it is a copy of another post with the same label",
    "conflicting-labels": "the same text stands under another label",
    "ties-splits": "it would tie together posts of different splits",
    "gold": "it belongs in test, but is gold, which annotators see with its answer",
    "model-drawn": "it belongs in test, but a detector chose it",
}
_MOST_KEYWORDS = 30

Counts = Mapping[str, Counter[str]]


def write_card(
    folder: Path, manifest: Mapping[str, Any], rows: Sequence[Row], *, withheld: int = 0
) -> None:
    """`withheld` is how many of the rows are going out without their text."""
    labels = manifest["labels"]
    by_split = _count(rows, labels, lambda row: [row["split"]])
    by_split = {split: by_split[split] for split in SPLITS}
    by_keyword = _count(rows, labels, lambda row: row["keywords"])
    by_keyword = dict(sorted(by_keyword.items(), key=lambda entry: -entry[1].total()))
    _plot(folder / "plots" / "labels-by-split.png", by_split, labels)
    if by_keyword:
        shown = dict(list(by_keyword.items())[:_MOST_KEYWORDS])
        _plot(folder / "plots" / "labels-by-keyword.png", shown, labels)
    dates = sorted(row["date"] for row in rows if row["date"])
    votes = [len(row["votes"]) for row in rows if row["votes"]]
    body = render(
        Path(__file__).with_name("card.md.jinja"),
        m=manifest,
        total=len(rows),
        totals=Counter(labels[row["label"]] for row in rows),
        by_split=by_split,
        by_keyword=by_keyword,
        sources=Counter(row["source"] for row in rows),
        decided_by=Counter(row["decided_by"] for row in rows),
        votes=sorted({min(votes), max(votes)}) if votes else [],
        voted=len(votes),
        dates=dates,
        words=sum(len(row["text"].split()) for row in rows) / len(rows),
        characters=sum(len(row["text"]) for row in rows) / len(rows),
        flagged=sum(row["changed_as_suspect"] and row["split"] == "test" for row in rows),
        left_out={LEFT_OUT[why]: n for why, n in Counter(manifest["left_out"].values()).items()},
        withheld=withheld,
        figure=lambda name: str(Estimate(**manifest["agreement"][name])),
        n=lambda number: f"{number:,}",
        text=markdown_text,
    )
    write_text(folder / "README.md", f"---\n{_front_matter(manifest, withheld)}---\n\n{body}")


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


def _count(rows: Sequence[Row], labels: Sequence[str], keys: Callable[[Row], list[str]]) -> Counts:
    counts: dict[str, Counter[str]] = {}
    for row in rows:
        label: int = row["label"]
        for key in keys(row):
            counts.setdefault(key, Counter())[labels[label]] += 1
    return counts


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
