"""The information and consent text, and who has agreed to which version of it."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ..core import Project
from ..core.store import Database
from ..core.tables import decode
from ..guidelines import CONSENT
from . import store
from .store import ConsentText


@dataclass(frozen=True)
class ConsentForm:
    """The text as it stands, and the `digest` that its version follows from."""

    text: str
    digest: str


@dataclass(frozen=True)
class ConsentCounts:
    """How many of some `people` have `consented`, `by_version` of the text, and between which days.

    The others have `declined`, or have nothing on record. A version is None if it is unknown.
    """

    people: int
    consented: int
    declined: int
    by_version: dict[int | None, int]
    first: str | None
    last: str | None


def read_consent(project: Project) -> ConsentForm:
    """A project without the file has the built-in text. With an empty file, nobody is asked."""
    path = project.consent
    text = decode(path.read_bytes(), path) if path.is_file() else CONSENT
    # An editor that changes only line ends, or spaces at them, makes no new version.
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    return ConsentForm(text, hashlib.sha256(text.encode()).hexdigest())


def record_text(db: Database, form: ConsentForm) -> ConsentText | None:
    """Give the text its version, unless it has one or is empty."""
    return store.add_consent_text(db, form.digest, form.text) if form.text else None


def has_agreed(db: Database, annotator: str, text: ConsentText | None) -> bool:
    consent = store.standing_consents(db).get(annotator)
    return bool(text and consent and consent.agreed and consent.version == text.version)


def named_by(db: Database, pseudonyms: Iterable[str]) -> set[str]:
    names = {pseudonym: name for name, pseudonym in store.pseudonyms(db).items()}
    return {names[pseudonym] for pseudonym in pseudonyms}


def without_consent(db: Database, pseudonyms: Iterable[str]) -> list[str]:
    """The names of those behind these pseudonyms who have declined, or withdrawn their consent."""
    theirs, consents = {*pseudonyms}, store.standing_consents(db)
    people = (name for name, pseudonym in store.pseudonyms(db).items() if pseudonym in theirs)
    return [name for name in people if name in consents and not consents[name].agreed]


def consent_counts(db: Database, pseudonyms: Iterable[str]) -> ConsentCounts:
    """What a card may say about the consent of the people behind these pseudonyms."""
    people = named_by(db, pseudonyms)
    given = [consent for name, consent in store.standing_consents(db).items() if name in people]
    agreed = [consent for consent in given if consent.agreed]
    days = [consent.given_at[:10] for consent in agreed]
    return ConsentCounts(
        len(people),
        consented=len(agreed),
        declined=len(given) - len(agreed),
        by_version=dict(Counter(consent.version for consent in agreed)),
        first=min(days, default=None),
        last=max(days, default=None),
    )
