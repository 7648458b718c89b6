"""Consent and background on the page. They travel in the same queue as its answers."""

import logging
import time
from datetime import datetime
from functools import cache
from typing import Annotated, Any

import msgspec

from ....core import InputError, Project
from ....core.store import Database
from ... import store
from ...background import BackgroundQuestion, add_background, background_questions, erase_background
from ...consent import ConsentForm, has_agreed
from .guideline import as_html

log = logging.getLogger("saring")

_Short = Annotated[str, msgspec.Meta(max_length=200)]


class Declaration(msgspec.Struct, forbid_unknown_fields=True):
    """What a person says about themselves, `at` a time by the server's clock.

    `consent` is the digest of the text that they were shown, which may since have changed.
    """

    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-z]{8,40}\Z")]
    at: Annotated[float, msgspec.Meta(ge=0, le=1e11)]
    consent: _Short | None = None
    background: Annotated[dict[_Short, _Short], msgspec.Meta(max_length=100)] = {}
    withdraw: bool = False
    order: int = 0


def about_person(project: Project, db: Database, name: str, form: ConsentForm) -> dict[str, Any]:
    """Whoever has the link learns which questions were answered, but not how."""
    known, text = store.backgrounds(db).get(name), store.consent_texts(db).get(form.digest)
    consent = {
        "digest": form.digest,
        "html": as_html(form.text),
        "given": has_agreed(db, name, text),
    }
    return {
        "consent": consent if form.text else None,
        "background": [
            {
                "name": question.name,
                "ms": question.malay,
                "en": question.english,
                "options": [
                    {"en": option, "ms": question.in_malay.get(option, option)}
                    for option in question.options
                ],
            }
            for question in _questions(project)
        ],
        "background_given": [*known.answers] if known else [],
    }


def _questions(project: Project) -> tuple[BackgroundQuestion, ...]:
    """A mistake in optional questions must not stop the labelling."""
    try:
        return background_questions(project)
    except InputError as error:
        _warn_once(str(error))
        return ()


@cache
def _warn_once(fault: str) -> None:
    log.warning("%s Meanwhile, the page asks nothing about background.", fault)


def take_declaration(db: Database, name: str, declaration: Declaration) -> bool:
    """False if the text that it agrees to is not on record, so that the page must ask again."""
    at, text = min(declaration.at, time.time()), None
    if declaration.consent:
        text = store.consent_texts(db).get(declaration.consent)
    if text and not has_agreed(db, name, text):
        # In this computer's zone, so that its day compares with those in tables.
        zone = datetime.now().astimezone().tzinfo
        given_at = datetime.fromtimestamp(at, zone).isoformat(timespec="seconds")
        consent = store.Consent(name, True, text.version, given_at, "the web page", declaration.id)
        store.add_consent(db, consent)
    if declaration.withdraw:
        erase_background(db, name, at)
    elif declaration.background:
        add_background(db, name, declaration.background, at)
    return bool(text or not declaration.consent)
