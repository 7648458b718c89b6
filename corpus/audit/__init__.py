"""The faults that make a benchmark's figures mislead. No check knows any particular corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core import InputError, Tabular
from ...core.errors import suggest
from ...core.progress import track
from ...core.project import PathLike
from ...core.tables import write_table
from ...core.text import mask
from .checks import (
    answers,
    conflicting_labels,
    label_runs,
    language,
    leaks,
    personal_data,
    suspect_labels,
)
from .finding import Corpus, Finding
from .shortcuts import keyword_macro_f1, shortcuts

KINDS = (
    "shortcut",
    "conflicting-labels",
    "leak",
    "label-run",
    "language",
    "personal-data",
    "suspect-label",
    "missing-answer",
    "rare-option",
)
# The columns that the checks read, besides the split.
AUDITED = ["id", "text", "label", "keywords", "source", "date", "position", "decided_by"]
_EXAMPLES = 3


@dataclass(frozen=True)
class Audit(Tabular):
    """The faults that were found in a release.

    `keyword_macro_f1` is how well the keywords alone predict the labels, out of fold.
    """

    main_table = "findings"

    rows: int
    findings: list[Finding]
    keyword_macro_f1: float | None
    chance_macro_f1: float


def audit_rows(
    rows: Sequence[Mapping[str, Any]], facts: Mapping[str, Any], malay_threshold: float
) -> Audit:
    corpus = Corpus(sorted(rows, key=lambda row: row["position"]), facts)
    checks = [
        shortcuts,
        conflicting_labels,
        leaks,
        label_runs,
        lambda corpus: language(corpus, malay_threshold),
        personal_data,
        suspect_labels,
        answers,
    ]
    findings = [finding for check in track(checks, "Auditing") for finding in check(corpus)]
    by_id = {row["id"]: row for row in rows}

    def example(post: str) -> dict[str, str]:
        row = by_id[post]
        return {"id": post, "label": corpus.names[row["label"]], "text": mask(row["text"])}

    def with_examples(finding: Finding) -> Finding:
        shown = [post for post in finding.ids[:_EXAMPLES] if post in by_id]
        return replace(finding, examples=[*map(example, shown)])

    return Audit(
        len(rows),
        [*map(with_examples, findings)],
        keyword_macro_f1(corpus),
        chance_macro_f1=1 / len(set(corpus.labels.tolist())),
    )


def write_findings(audit: Audit, out: PathLike, kinds: Sequence[str] = ()) -> int:
    """Write the ids of the findings of `kinds`, as `annotate new --posts` reads them.

    By default they are the two kinds that a round can settle: conflicting and suspect labels.
    """
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"The audit has no kind {kind!r}: {suggest(kind, KINDS)}")
    records = [
        {"id": post, "kind": finding.kind}
        for finding in audit.findings
        if finding.kind in (kinds or ("conflicting-labels", "suspect-label"))
        for post in finding.ids
    ]
    return write_table(Path(out), ["id", "kind"], records)
