"""A release's card. It says what the record knows, and leaves out the rest."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ...annotate import kind_of
from ...core import InputError
from ...core.errors import suggest
from ...core.files import write_text
from ...core.intervals import Estimate
from ...core.posts.platforms import title_of
from ...core.questions import Question
from ...core.reports import literal, markdown_text, new_plot, png, render
from ...core.reports.latex import latex_table
from ..answers import CONTEXT_SHOWN, chosen_in, columns_of, questions_in
from ..selection import Row
from ..splits import SPLITS
from .codebook import data_columns, vote_columns
from .release import data_file
from .votes import votes_file

LEFT_OUT = {
    "copy": "it is a copy of another post with the same label",
    "copy-of-erased": "it is a copy of an erased post, whose row it could not take over",
    "conflicting-labels": "the same text stands under another label",
    "ties-splits": "it would tie together posts of different splits",
    "gold": "it belongs in test, but is gold, which annotators see with its answer",
    "example": "it belongs in test, but the guideline quotes it",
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
    "public": None,
    "drawn": {},
    "exclusions": {},
    "qualification": None,
    "guideline_texts": {},
    "snapshot": None,
    "question_agreement": {},
    "relabellings": [],
    "funnels": {},
    "model": None,
    "guideline_agreement": [],
    "set_aside": {},
    "with_thread": {"train": 0, "validation": 0, "test": 0},
    "leakage": None,
    "interval_method": "bootstrap",
}
_NOUNS = (
    "annotator",
    "candidate",
    "example",
    "label",
    "phase",
    "post",
    "round",
    "row",
    "text",
    "vote",
)
_SINGULAR = {f"{noun}s": noun for noun in _NOUNS}
_SINGULAR |= {"are": "is", "were": "was", "have": "has", "hold": "holds", "count": "counts"}
_SINGULAR |= {"people": "person"}
_MOST_KEYWORDS = 30
_FIGURE = re.compile(r"[-\w. ]+ \[[-\w.,% ]+\]|[\d,]+ \([\d.]+%\)")
Counts = Mapping[str, Counter[str]]
_COEFFICIENTS = {
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
}
# The licence ids that the Hub accepts on a card, less those of one maker's models. From
# https://huggingface.co/docs/hub/repositories-licenses
_IDS = """
    cc-by-4.0 cc-by-sa-4.0 cc-by-nc-4.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-nc-nd-4.0 cc0-1.0
    odc-by odbl mit apache-2.0 other unknown
    afl-3.0 agpl-3.0 artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
    bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-nd-3.0 cc-by-nc-sa-2.0
    cc-by-nc-sa-3.0 cc-by-sa-3.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gfdl gpl gpl-2.0
    gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mpl-2.0 ms-pl ncsa ofl-1.1 openmdw-1.0
    openmdw-1.1 openrail openrail++ osl-3.0 pddl postgresql unlicense wtfpl zlib
"""
LICENCES = _IDS.split()


def write_card(folder: Path, manifest: Mapping[str, Any], rows: Sequence[Row]) -> None:
    """Write the card, its plots and its tables beside the data and the votes in `folder`.

    It is the private copy's, unless the manifest is a `public` one's.
    """
    manifest = {**_UNRECORDED, **manifest}
    withheld = manifest["public"]["withheld"] if manifest["public"] else 0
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
        drawn=", ".join(
            f"{_counted(n, 'were')} {_DRAWN[how]}" for how, n in manifest["drawn"].items()
        ),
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
        columns=data_columns(folder, manifest),
        vote_files=[*map(votes_file, vote_columns(folder, manifest))],
        flagged=sum(row["changed_as_suspect"] and row["split"] == "test" for row in rows),
        left_out={LEFT_OUT[why]: n for why, n in Counter(manifest["left_out"].values()).items()},
        withheld=withheld,
        questions=[(question, _states(question, rows)) for question in questions_in(manifest)],
        with_context=sum(row.get(CONTEXT_SHOWN, False) for row in rows),
        versions=" and ".join(map(_version, manifest["guideline_agreement"])),
        aside=manifest["set_aside"],
        figure=figure,
        fenced=_fenced,
        cell_text=_cell_text,
        n=lambda number: f"{number:,}",
        count=_counted,
        text=markdown_text,
    )
    write_text(folder / "README.md", f"---\n{_front_matter(manifest, withheld)}---\n\n{body}")


def _counted(number: int, words: str) -> str:
    """A number before `words`, which are written for many and agree with one too."""
    if number == 1:
        words = re.sub(r"\w+", lambda word: _SINGULAR.get(word[0], word[0]), words)
    return f"{number:,} {words}"


def _states(question: Question, rows: Sequence[Row]) -> dict[str, int]:
    """Count answers. One is also empty where the voters all chose something, but not the same."""
    kind, (answer, counts, voters) = kind_of(question), columns_of(question)
    empty = [row for row in rows if row[answer] == []]
    return {
        "answered": sum(row[answer] is not None for row in rows),
        "empty": len(empty),
        "none": sum(2 * kind.votes_for_nothing(row[counts]) > row[voters] for row in empty),
    }


def _front_matter(manifest: Mapping[str, Any], withheld: int) -> str:
    digest = f"Data digest {manifest['digest']}"
    config = {
        "config_name": "default",
        # Without the digest, datasets would serve a folder of the same name from its cache.
        "description": f"{digest}, ids only" if withheld else digest,
        "data_files": [{"split": split, "path": data_file(split)} for split in SPLITS],
    }
    matter = {
        "pretty_name": manifest["title"],
        "language": manifest["languages"],
        # The private copy has every text, and those are not ours to license.
        "license": manifest["public"] and manifest["licence"],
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
        heights = [posts[label] for posts in counts.values()]
        axes.bar(starts, heights, width, align="edge", label=literal(label))
    axes.set_xticks(range(len(counts)), map(literal, counts), rotation=45 if len(counts) > 6 else 0)
    axes.set_ylabel("Posts")
    axes.legend(frameon=False)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(png(axes))


class CardTable(NamedTuple):
    """A table of a card, as text that Markdown and LaTeX both show."""

    grid: list[list[str]]
    caption: str


def count_labels(
    rows: Sequence[Row], labels: Sequence[str], keys: Callable[[Row], list[str]]
) -> Counts:
    counts: dict[str, Counter[str]] = {}
    for row in rows:
        label: int = row["label"]
        for key in keys(row):
            counts.setdefault(key, Counter())[labels[label]] += 1
    return counts


def card_tables(
    manifest: Mapping[str, Any], rows: Sequence[Row], by_split: Counts, by_keyword: Counts
) -> dict[str, CardTable]:
    """Give the tables that the release has figures for."""
    labels, agreement = manifest["labels"], manifest["agreement"]
    tables = {"splits": CardTable(_counts("Split", by_split, labels), "Posts by split and label.")}
    if by_keyword:
        grid = _counts("Keyword", by_keyword, labels)
        tables["keywords"] = CardTable(grid, "Posts by keyword and label.")
    if "platform" in rows[0]:
        by_platform = count_labels(rows, labels, lambda row: [title_of(row["platform"])])
        grid = _counts("Platform", dict(sorted(by_platform.items())), labels, shares=True)
        tables["platforms"] = CardTable(grid, "Posts by platform and label.")
    if funnel := manifest["funnel"]:
        apart = manifest["funnels"] if any(manifest["funnels"]) else {}
        funnels = {"Posts": funnel} | {title_of(name): apart[name] for name in sorted(apart)}
        columns = [*map(_steps, funnels.values())]
        lines = ([step, *(f"{posts.get(step, 0):,}" for posts in columns)] for step in columns[0])
        grid = [["Filter funnel", *funnels], *lines]
        tables["funnel"] = CardTable(grid, "Posts collected, dropped and kept.")
    if agreement:
        grid = [
            [f"Agreement on {_counted(agreement['items'], 'posts')}", "Value [95% interval]"],
            *([name, figure(agreement[key])] for key, name in _COEFFICIENTS.items()),
        ]
        tables["agreement"] = CardTable(grid, "Inter-annotator agreement over first votes.")
    if by_label := agreement and agreement.get("by_label"):
        grid = [["Label against the rest", *_COEFFICIENTS.values()]]
        for label, estimates in by_label.items():
            grid.append([label, *(figure(estimates[key]) for key in _COEFFICIENTS)])
        tables["labels"] = CardTable(grid, "Agreement on each label, with 95% intervals.")
    if len(versions := manifest["guideline_agreement"]) > 1:
        grid = [["Guideline", "Posts", "Fleiss' kappa [95% interval]"]]
        grid += (
            [_version(part), f"{part['items']:,}", figure(part["fleiss_kappa"])]
            for part in versions
        )
        tables["guidelines"] = CardTable(grid, "Agreement under each version of the guideline.")
    if qualification := manifest["qualification"]:
        grid = _candidates(qualification["candidates"], labels)
        tables["qualification"] = CardTable(grid, "Candidates' first answers on gold posts.")
    for question in questions_in(manifest):
        name, chosen = question.name, Counter[str]()
        for row in rows:
            chosen.update(chosen_in(row, labels, [question])[name])
        if question.options:
            grid = [[name, "Posts"]]
            grid += ([option, f"{chosen[option]:,}"] for option in question.options)
            tables[f"{name}-options"] = CardTable(grid, f"Posts by their answer to {name}.")
        if figures := manifest["question_agreement"].get(name):
            grid = [
                [f"Agreement on {name}", "Posts", "Value [95% interval]"],
                *([what, f"{items:,}", figure(value)] for what, items, value in figures),
            ]
            caption = f"Inter-annotator agreement on {name}, among those who were asked."
            tables[f"{name}-agreement"] = CardTable(grid, caption)
    return tables


def figure(estimate: Mapping[str, Any]) -> str:
    return str(Estimate(**estimate))


def _version(part: Mapping[str, Any]) -> str:
    return f"version {part['version']}" if part["version"] else "an unrecorded version"


def _steps(funnel: Mapping[str, Any]) -> dict[str, int]:
    dropped = {f"dropped as {reason}": count for reason, count in funnel["dropped"].items()}
    return {"collected": funnel["collected"], **dropped, "kept": funnel["kept"]}


def _counts(
    heading: str, counts: Counts, labels: Sequence[str], *, shares: bool = False
) -> list[list[str]]:
    def cell(posts: Counter[str], label: str) -> str:
        share = f" ({posts[label] / max(posts.total(), 1):.1%})" if shares else ""
        return f"{posts[label]:,}{share}"

    rows = (
        [name, *(cell(posts, label) for label in labels), f"{posts.total():,}"]
        for name, posts in counts.items()
    )
    return [[heading, *labels, "All"], *rows]


def _candidates(candidates: list[dict[str, Any]], labels: Sequence[str]) -> list[list[str]]:
    header = ["Candidate", "Gold answered", "Balanced accuracy [95% interval]"]
    rows = (
        [
            row["name"],
            f"{row['answered']:,}",
            figure(row["balanced_accuracy"]),
            *(f"{row['recall'][label]:.3f}" if label in row["recall"] else "" for label in labels),
            "yes" if row["annotated"] else "no",
        ]
        for row in candidates
    )
    return [[*header, *(f"Recall of {label}" for label in labels), "Annotated"], *rows]


def check_licence(licence: str, sealed_in: str | None = None) -> None:
    """Refuse what the Hub would refuse, in the settings or in the release `sealed_in`."""
    if licence and licence not in LICENCES:
        again = f" Release {sealed_in} never changes, so make a new version." if sealed_in else ""
        raise InputError(
            f"The Hugging Face Hub knows no licence {licence!r}.{again} Correct `licence` under "
            '[dataset] in saring.toml (for terms of your own, write "other"): '
            + suggest("-".join(licence.lower().split()), LICENCES)
        )
