"""Who labelled: editing what they are asked, seeing who has consented, and tables of both."""

import logging
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from ...core import InputError, Project, Tabular, TabularList
from ...core.errors import some, suggest
from ...core.files import write_text
from ...core.labels import fold
from ...core.posts.dates import DateReader, iso_date
from ...core.store import Database
from ...core.tables import (
    ANNOTATOR,
    Role,
    Row,
    Table,
    TableOptions,
    TableSource,
    open_content,
    plain,
    read_table,
)
from .. import store
from ..background import (
    BackgroundQuestion,
    add_background,
    background_questions,
    erase_background,
    withdrawn_since_backup,
)
from ..consent import read_consent, record_text
from ..store import Consent, ConsentText
from .assignments import person_named

log = logging.getLogger("saring")

_PERSON = Role("annotator", ANNOTATOR.names, "name nama")
_CONSENT = Role("consent", "consent consented persetujuan", "agree agreed setuju bersetuju")
_DATE = Role("date", "date consentdate tarikh", "timestamp capmasa")
_VERSION = Role("version", "version consentversion versi")
_YES = ("yes", "y", "ya", "true", "1", "agree", "agreed", "i agree", "setuju", "saya setuju")
_NO = ("no", "n", "tidak", "tak", "false", "0", "i do not agree", "tidak setuju", "tak setuju")
_AGREED: dict[str, bool] = {word: word in _YES for word in (*_YES, *_NO)}
_UNANSWERED = ("", "-", "–", "na", "n/a", "prefer not to say", "tidak mahu menyatakan")
_UNKNOWN = "is no annotator here"


@dataclass(frozen=True)
class Participant(Tabular):
    """Whether a person has consented, on which `date` and to which `version` of the text.

    An `earlier` yes was to another text than today's. `background` only counts their answers.
    """

    name: str
    consent: Literal["yes", "earlier", "no", "none"]
    version: int | None
    date: str | None
    source: str | None
    background: int


@dataclass(frozen=True)
class ConsentVersion(Tabular):
    """An information and consent text. It has a `version` once anyone has been shown it."""

    version: int | None
    text: str


@dataclass
class ImportedConsent(Tabular):
    """How many rows of a table were a new yes or no, were `known`, or gave `background`."""

    consented: int = 0
    declined: int = 0
    known: int = 0
    background: int = 0


def save_consent(project: Project, text: str) -> Path:
    """Replace the information and consent text. If it differs, the page asks everyone again."""
    write_text(project.consent, text.replace("\r\n", "\n").strip("\n") + "\n")
    return project.consent


def save_background(project: Project, text: str) -> Path:
    """Replace the questions on background, if `text` is such a file."""
    background_questions(project, text)
    write_text(project.background, text.replace("\r\n", "\n").strip("\n") + "\n")
    return project.background


def consent_text(project: Project, version: int | None = None) -> ConsentVersion:
    """The information and consent text as it stands, or an earlier `version` of it."""
    with project.read() as db:
        texts = store.consent_texts(db)
        if version is not None:
            return ConsentVersion(version, _text_numbered(db, str(version), "").text)
    form = read_consent(project)
    return ConsentVersion(texts[form.digest].version if form.digest in texts else None, form.text)


def list_consent(project: Project) -> TabularList[Participant]:
    """The team and all other people on record, each with their consent."""
    form, listed = read_consent(project), TabularList[Participant]()
    with project.read() as db:
        consents, backgrounds = store.standing_consents(db), store.backgrounds(db)
        current, people = store.consent_texts(db).get(form.digest), _people(project, db)
    for name in people:
        answers = len(backgrounds[name].answers) if name in backgrounds else 0
        if (consent := consents.get(name)) is None:
            listed.append(Participant(name, "none", None, None, None, answers))
            continue
        is_current = not form.text or (current and consent.version == current.version)
        state = "no" if not consent.agreed else "yes" if is_current else "earlier"
        day = consent.given_at[:10]
        listed.append(Participant(name, state, consent.version, day, consent.source, answers))
    return listed


def withdraw_background(project: Project, annotator: str) -> int:
    """Erase a person's answers on their background, and return how many there were."""
    with project.write() as db:
        name = store.enrol(db, person_named(annotator, _people(project, db), _UNKNOWN))
        return erase_background(db, name, time.time())


def withdraw_again(project: Project) -> list[str]:
    """In a restored project, erase the background that was withdrawn since, and say whose it is."""
    with project.write() as db:
        for name in (names := withdrawn_since_backup(db)):
            erase_background(db, name, time.time())
    return names


def _people(project: Project, db: Database) -> list[str]:
    names = (*project.settings.annotation.annotators, *store.pseudonyms(db))
    return sorted({name.casefold(): name for name in names}.values(), key=str.casefold)


class _ConsentRow(NamedTuple):
    """A row of a table of consent. `where` names it in messages."""

    where: str
    name: str
    agreed: bool | None
    day: str
    version: str
    background: dict[str, str]


def import_consent(
    project: Project,
    file: TableSource,
    *,
    day_first: bool | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> ImportedConsent:
    """Record consent and background from a table with a row for each annotator.

    Its columns are annotator, consent, date, perhaps version, and any questions on background.
    One mistake refuses all of it. A no also erases that person's background.
    """
    content = open_content(file, TableOptions(encoding, delimiter, sheet))
    table, result = read_table(content, _PERSON), ImportedConsent()
    rows = _consent_rows(table, background_questions(project), day_first)
    with project.write() as db:
        current, people = record_text(db, read_consent(project)), _people(project, db)
        if not people:
            raise InputError("The project has no annotators yet: run `saring annotate team A,B,C`.")
        for row in sorted(rows, key=lambda row: row.day):
            name = store.enrol(db, person_named(row.name, people, f"({row.where}) {_UNKNOWN}"))
            # Not the version that it is taken for: an old row must not agree to a new text.
            receipt = f"{row.agreed} {row.day} {row.version}"
            if store.has_consent_receipt(db, name, receipt):
                result.known += 1
            elif row.agreed is not None:
                version = _version_of(db, row, current) if row.agreed else None
                consent = Consent(name, row.agreed, version, row.day, table.path.name, receipt)
                store.add_consent(db, consent)
                result.consented += row.agreed
                result.declined += not row.agreed
                if not store.standing_consents(db)[name].agreed:
                    _decline(db, name)
            if row.background:
                result.background += _add_background(db, name, row)
    return result


def _decline(db: Database, name: str) -> None:
    erase_background(db, name, time.time())
    log.warning(
        "%s does not consent. Their votes count until you run `saring annotate exclude %s`, and "
        "no release that has them can be shared.",
        *(name, name),
    )


def _add_background(db: Database, name: str, row: _ConsentRow) -> bool:
    given_at = datetime.fromisoformat(row.day).astimezone().timestamp() if row.day else None
    if not (added := add_background(db, name, row.background, given_at)):
        log.warning(
            "Left out the background of %s, who has declined or withdrawn it: delete it from %s.",
            *(name, row.where),
        )
    return added


def _version_of(db: Database, row: _ConsentRow, current: ConsentText | None) -> int | None:
    if row.version:
        return _text_numbered(db, row.version, f" ({row.where})").version
    if current and len(store.consent_texts(db)) > 1 and row.day < current.at[:10]:
        raise InputError(
            f"The text has changed, and the consent in {row.where} may be to an earlier one: add a "
            f"column named version. Today's text is version {current.version}, and "
            "`saring annotate consent show VERSION` prints the others."
        )
    return current.version if current else None


def _text_numbered(db: Database, typed: str, where: str) -> ConsentText:
    texts = {str(text.version): text for text in store.consent_texts(db).values()}
    if fold(typed) not in texts:
        cure = f"name one of {some(texts)}." if texts else "leave the version out."
        raise InputError(f"The consent text has no version {typed}{where}: {cure}")
    return texts[fold(typed)]


def _consent_rows(
    table: Table, questions: tuple[BackgroundQuestion, ...], day_first: bool | None
) -> list[_ConsentRow]:
    person, asked = table.column(_PERSON), {}
    for question in questions:
        names = " ".join(map(plain, (question.name, question.english, question.malay)))
        if column := table.find(Role(question.name, names)):
            asked[column] = question
    consent = table.find(_CONSENT) if asked else table.column(_CONSENT)
    date = table.column(_DATE) if consent else table.find(_DATE)
    version, rows = table.find(_VERSION), table.all_rows()
    read = {person, consent, date, version, *asked}
    filled = (name for name in table.columns if any(row.cells[name].strip() for row in rows))
    if unread := [name for name in filled if name not in read]:
        log.warning(
            "%s: left out %s. The columns for consent and background are consent, %s.",
            *(table.path.name, some(unread), some((question.name for question in questions), 12)),
        )
    dates = DateReader(table.path.name, day_first)
    dates.learn(row.cells.get(date or "", "").strip() for row in rows)

    def parsed(row: Row) -> _ConsentRow:
        where = f"row {row.number} of {table.path.name}"
        name, said, written, numbered = (
            row.cells.get(column or "", "").strip() for column in (person, consent, date, version)
        )
        if not name:
            raise InputError(f"There is no name in {where}: fill it in.")
        if (agreed := _AGREED.get(fold(said))) is None and fold(said) not in _UNANSWERED:
            raise InputError(f"The consent in {where} is {said[:40]!r}: write yes or no.")
        day = _day(written, dates.day_first, where) if agreed is not None or written else ""
        background = {
            question.name: _option(question, row.cells[column], where)
            for column, question in asked.items()
            if question.option_for(row.cells[column]) or fold(row.cells[column]) not in _UNANSWERED
        }
        return _ConsentRow(where, name, agreed, day, numbered, background)

    return [parsed(row) for row in rows if any(map(str.strip, row.cells.values()))]


def _day(written: str, day_first: bool | None, where: str) -> str:
    if not (date := iso_date(written, day_first)):
        either_way = iso_date(written, True) or iso_date(written, False)
        cure = "give --day-first or --month-first" if either_way else "write it as 2026-03-31"
        fault = f"the date {written[:40]!r} is unclear" if written else "consent has no date"
        raise InputError(f"In {where}, {fault}: {cure}.")
    # It may be tomorrow already where the annotator is.
    if date[:10] > (datetime.now(UTC) + timedelta(days=1)).isoformat():
        raise InputError(f"In {where}, the date {date[:10]} has not come yet: correct it.")
    return date[:10]


def _option(question: BackgroundQuestion, typed: str, where: str) -> str:
    if option := question.option_for(typed):
        return option
    raise InputError(
        f"In {where}, {typed.strip()[:40]!r} is no option of {question.name} in background.toml: "
        + suggest(typed, question.options)
    )
