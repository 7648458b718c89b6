"""A release's card. It says what the record knows, and leaves out the rest."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import regex
import yaml

from ...annotate import kind_of
from ...core import InputError
from ...core.errors import suggest
from ...core.files import write_text
from ...core.posts.platforms import title_of
from ...core.questions import Question
from ...core.reports import markdown_text, render
from ...core.reports.paper import write_document
from ..answers import CONTEXT_SHOWN, columns_of, questions_in
from ..selection import Row
from ..splits import SPLITS
from .codebook import data_columns, vote_columns
from .plots import plot_release
from .release import data_file
from .tables import figure, labels_by_split, release_tables, version_of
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
    "pilot": "taken from a pilot, as gold",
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
    "round_agreement": [],
    "campaign": {},
    "consent": {},
    "background": [],
    "speakers": None,
    "filters": None,
    "collected_on": {},
    "statement": {},
}
_NOUNS = (
    "account",
    "annotator",
    "candidate",
    "example",
    "expert",
    "finding",
    "keyword",
    "label",
    "phase",
    "pilot",
    "post",
    "round",
    "row",
    "source",
    "text",
    "vote",
)
_SINGULAR = {f"{noun}s": noun for noun in _NOUNS}
_SINGULAR |= {"are": "is", "were": "was", "have": "has", "hold": "holds", "count": "counts"}
_SINGULAR |= {"people": "person"}
_LANGUAGES = {"ms": "Malay", "id": "Indonesian", "en": "English", "ar": "Arabic"}
_LINE_MARKUP = regex.compile(r"^[-+=]|(?<=^\d+)[.)](?= |$)")
_PLACES = {
    "sheets": "in workbooks",
    "web": "on Saring's web page",
    "doccano": "in Doccano",
    "import": "elsewhere, and imported",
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


def write_card(
    folder: Path, manifest: Mapping[str, Any], rows: Sequence[Row], shareable: Set[str]
) -> None:
    """Write the card, its plots and its tables beside the data and the votes in `folder`.

    It is the private copy's, unless the manifest is a `public` one's. `rows` have every text, and
    `shareable` are the ids of those that may be quoted.
    """
    manifest = {**_UNRECORDED, **manifest}
    withheld = manifest["public"]["withheld"] if manifest["public"] else 0
    labels, tables = manifest["labels"], release_tables(manifest, rows, shareable)
    for name in ("tables.tex", "tables.docx"):
        write_document(folder / name, [*tables.values()])
    for name, table in tables.items():
        table.write_csv(folder / "tables" / f"{name}.csv")
    for version, text in manifest["guideline_texts"].items():
        write_text(folder / "guidelines" / f"version-{version}.md", text)
    dates = sorted(row["date"] for row in rows if row["date"])
    votes = [len(row["votes"]) for row in rows if row["votes"]]
    body = render(
        Path(__file__).with_name("card.md.jinja"),
        m=manifest,
        model=manifest["model"],
        total=len(rows),
        totals=Counter(labels[row["label"]] for row in rows),
        by_split=labels_by_split(rows, labels),
        tables=tables,
        latex=(folder / "tables.tex").read_text(encoding="utf-8"),
        plots=plot_release(folder / "plots", manifest, rows),
        campaign=manifest["campaign"],
        experts=manifest["campaign"].get("experts"),
        places=_PLACES,
        languages=", ".join(
            f"{_LANGUAGES[code]} ({code})" if code in _LANGUAGES else code
            for code in manifest["languages"]
        ),
        platforms=_by_platform(rows) if "platform" in rows[0] else None,
        unshared=_by_platform([row for row in rows if row["id"] not in shareable]),
        drawn=", ".join(
            f"{_counted(n, 'were')} {_DRAWN[how]}" for how, n in manifest["drawn"].items()
        ),
        selected=sum(
            n for how, n in manifest["drawn"].items() if how not in ("random", "imported")
        ),
        with_keyword=sum(bool(row["keywords"]) for row in rows),
        sources=Counter(row["source"] for row in rows),
        decided_by=Counter(row["decided_by"] for row in rows),
        gold_from_rounds=sum(row["decided_by"] == "gold" and bool(row["round"]) for row in rows),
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
        versions=" and ".join(map(version_of, manifest["guideline_agreement"])),
        aside=manifest["set_aside"],
        figure=figure,
        fenced=_fenced,
        paragraphs=_paragraphs,
        days=_days,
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


def _by_platform(rows: Sequence[Row]) -> dict[str, int]:
    unnamed = {None: "of no recorded platform", "other": "from other platforms"}
    platforms = Counter(row.get("platform") or None for row in rows).most_common()
    return {unnamed.get(name) or f"from {title_of(name)}": posts for name, posts in platforms}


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


def _paragraphs(answer: str) -> str:
    """An answer as Markdown that shows what was typed, even at the start of a line."""
    lines = map(markdown_text, answer.split("\n"))
    return "\n\n".join(_LINE_MARKUP.sub(r"\\\g<0>", line) for line in lines)


def _days(first: str, last: str) -> str:
    return f"on {first}" if first == last else f"from {first} to {last}"


def _fenced(text: str, language: str) -> str:
    """A block that shows `text` as it is, whatever it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"


def check_licence(licence: str, sealed_in: str | None = None) -> None:
    """Refuse what the Hub would refuse, in the settings or in the release `sealed_in`."""
    if licence and licence not in LICENCES:
        again = f" Release {sealed_in} never changes, so make a new version." if sealed_in else ""
        raise InputError(
            f"The Hugging Face Hub knows no licence {licence!r}.{again} Correct `licence` under "
            '[dataset] in saring.toml (for terms of your own, write "other"): '
            + suggest("-".join(licence.lower().split()), LICENCES)
        )
