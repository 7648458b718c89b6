"""The copy of a release that others get: the same files on the Hub and in a package."""

import logging
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core import Project
from ...core.errors import some
from ...core.statement import read_statement
from ...core.text.quotations import WITHHELD
from .. import store
from ..splits import SPLITS
from .card import write_card
from .citation import write_citation
from .codebook import write_codebook
from .croissant import write_croissant
from .release import (
    MANIFEST,
    Release,
    data_digest,
    data_file,
    file_digests,
    write_manifest,
    write_splits,
)
from .votes import card_kappa, kappa_of, same_kappa, votes_of, write_votes
from .withholding import Withholding, replaced, without_annotators, without_chat_names

log = logging.getLogger("saring")


@dataclass(frozen=True)
class PublicCopy:
    """What a public copy holds. `withheld` counts rows without text by platform, "" if unknown."""

    rows: int
    withheld: Counter[str]
    files: list[str]


def write_public_copy(release: Release, folder: Path, rule: Withholding) -> PublicCopy:
    """Write it into an empty folder. Every file is made anew, so none can slip past the rule."""
    project, original = rule.project, release.records()
    with project.read() as db:
        rounds = store.round_names(db)
    new_names = without_annotators(project, [*rounds, *(row["source"] for row in original)])
    new_names |= without_chat_names(original)

    def renamed(name: str) -> str:
        return new_names.get(name, name)

    named = [row | {key: renamed(row[key]) for key in ("round", "source")} for row in original]
    rows, withheld = rule.rows(named)
    ids = {row["id"]: shared["id"] for row, shared in zip(named, rows, strict=True)}
    votes = {
        question: [
            vote._replace(item=ids.get(vote.item, vote.item), round=renamed(vote.round))
            for vote in given
        ]
        for question, given in votes_of(release, original).items()
    }
    if rows == original:  # Another PyArrow would write other bytes, and so another digest.
        (folder / "data").mkdir()
        for file in map(data_file, SPLITS):
            shutil.copyfile(release.folder / file, folder / file)
    else:
        write_splits(folder, rows, release.manifest)
    write_votes(folder, votes)
    exact = same_kappa(kappa_of(votes, release.labels), card_kappa(release.manifest))
    if not exact:
        log.warning(
            "The votes that remain of release %s do not give its kappa, and the card says so. "
            "A new release would have them all.",
            release.version,
        )
    # The answers are no figures, so those of today may go out with an earlier release.
    sealed = release.manifest.get("statement", {})
    answers = read_statement(project.statement) if project.statement.exists() else sealed
    digest = data_digest(folder)
    manifest = replaced(rule.facts(release.manifest), renamed) | {
        "statement": _without_quotations(answers, rule),
        "digest": digest,
        "public": {
            "of": rule.digest(release.digest, digest),
            "withheld": withheld.total(),
            "exact_votes": exact,
            "later_statement": answers != sealed,
        },
    }
    _warn_of_names(project, manifest)
    authors = project.settings.dataset.authors
    with_text = {row["id"] for row in rows if row["text"] is not None}
    write_card(folder, manifest, named, {own for own in ids if ids[own] in with_text})
    write_codebook(folder, manifest)
    write_citation(folder, manifest, authors)
    write_croissant(folder, manifest, authors)
    write_manifest(folder, manifest)
    return PublicCopy(len(rows), withheld, sorted([*file_digests(folder), MANIFEST]))


def _warn_of_names(project: Project, manifest: Mapping[str, Any]) -> None:
    """They are left as typed: an expert may be an author, and a name may be a word, as Mei is."""
    guidelines, answers = manifest.get("guideline_texts", {}), manifest["statement"]
    writings = {f"version {number} of the guideline": text for number, text in guidelines.items()}
    writings |= {f"the answer on {topic}": text for topic, text in answers.items()}
    naming = without_annotators(project, writings.values())
    if places := [place for place, text in writings.items() if text in naming]:
        log.warning(
            "An annotator's name stands in %s, and goes out as typed, though their votes have a "
            "pseudonym. Read that before you share it.",
            some(places),
        )


def _without_quotations(answers: dict[str, str], rule: Withholding) -> dict[str, str]:
    shared = dict(zip(answers, rule.without_quotations([*answers.values()]), strict=True))
    if quoting := [topic for topic in answers if shared[topic] != answers[topic]]:
        log.warning(
            "In %s, the answers on %s quote posts whose text is withheld, so those paragraphs go "
            "out as %s.",
            rule.project.statement.name,
            some(quoting),
            WITHHELD,
        )
    return shared
