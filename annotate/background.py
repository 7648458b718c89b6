"""Annotators' background: the questions, the answers, and the totals that may be released."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..core import InputError, Project
from ..core.config import build
from ..core.denylist import add_entries, denied
from ..core.errors import some
from ..core.labels import fold
from ..core.store import Database
from ..core.tables import decode
from ..guidelines import BACKGROUND
from . import store
from .consent import named_by

SMALLEST_GROUP = 3


@dataclass(frozen=True)
class BackgroundQuestion:
    """An optional question with one answer. `in_malay` has the Malay wording of options."""

    name: str
    options: tuple[str, ...]
    english: str = ""
    malay: str = ""
    in_malay: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len({*map(fold, self.options)} - {""}) < max(2, len(self.options)):
            raise ValueError(f"{self.name} needs two or more options, each different")
        if strays := self.in_malay.keys() - self.options:
            raise ValueError(f"in_malay names {some(sorted(strays))}, which {self.name} lacks")

    def option_for(self, typed: str) -> str | None:
        wordings = {fold(malay): option for option, malay in self.in_malay.items()}
        return (wordings | {fold(option): option for option in self.options}).get(fold(typed))


@dataclass(frozen=True)
class _Questionnaire:
    """The whole of background.toml."""

    questions: tuple[BackgroundQuestion, ...] = ()

    def __post_init__(self) -> None:
        if len({question.name for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same name")


@dataclass(frozen=True)
class BackgroundTotals:
    """People by their answer to a question. The `others` answered otherwise, or are not counted."""

    question: str
    wording: str
    counts: dict[str, int]
    others: int


def background_text(project: Project) -> str:
    """A project without the file has the built-in questions."""
    path = project.background
    return decode(path.read_bytes(), path) if path.is_file() else BACKGROUND


def background_questions(
    project: Project, text: str | None = None
) -> tuple[BackgroundQuestion, ...]:
    """The project's, or those in a `text` that is to replace them."""
    name = project.background.name
    try:
        values = tomllib.loads(background_text(project) if text is None else text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}; mend that line.") from None
    return build(_Questionnaire, values, name).questions


def add_background(
    db: Database, annotator: str, answers: Mapping[str, str], given_at: float | None
) -> bool:
    """Add to a person's answers, unless they have declined, or withdrawn since `given_at`."""
    known = store.backgrounds(db).get(annotator)
    consent = store.standing_consents(db).get(annotator)
    withdrawn = known and known.withdrawn_at and (given_at or 0) <= known.withdrawn_at
    if withdrawn or (consent and not consent.agreed):
        return False
    store.set_background(db, annotator, {**(known.answers if known else {}), **answers})
    return True


def erase_background(db: Database, annotator: str, at: float) -> int:
    """Erase a person's answers, also from any backup that is restored. Returns how many."""
    known = store.backgrounds(db).get(annotator)
    if known:
        add_entries(db, [("background", known.salt)])
    store.erase_background(db, annotator, max(at, (known and known.withdrawn_at) or 0))
    return len(known.answers) if known else 0


def withdrawn_since_backup(db: Database) -> list[str]:
    salts = denied(db, "background")
    return [name for name, known in store.backgrounds(db).items() if known.salt in salts]


def background_totals(
    project: Project, db: Database, pseudonyms: Iterable[str]
) -> list[BackgroundTotals]:
    """The totals that may be released about the people behind these pseudonyms.

    A person is counted once on a question, in a cohort of six or more whose totals are then fixed.
    Cohorts share nobody and each is safe alone, so no two releases differ by one person's answer.
    `db` must be open for writing, to record them. A question with no safe total is left out.
    """
    people, released = named_by(db, pseudonyms), []
    for question in background_questions(project):
        _count_newcomers(db, question, people)
        counts = Counter[str]()
        for cohort in store.cohorts(db):
            if cohort.question == question.name and cohort.people <= people:
                counts.update(cohort.totals)
        if counts:
            wording, others = question.english or question.name, len(people) - counts.total()
            totals = dict(sorted(counts.items(), key=lambda total: (-total[1], total[0])))
            released.append(BackgroundTotals(question.name, wording, totals, others))
    return released


def _count_newcomers(db: Database, question: BackgroundQuestion, people: set[str]) -> None:
    earlier = (cohort.people for cohort in store.cohorts(db) if cohort.question == question.name)
    newcomers = people.difference(*earlier)
    answers = {
        name: answer
        for name, known in store.backgrounds(db).items()
        if name in newcomers and (answer := known.answers.get(question.name)) in question.options
    }
    # Also if nothing is safe: a total that appeared with the next person would give theirs away.
    if len(answers) >= 2 * SMALLEST_GROUP:
        store.add_cohort(db, question.name, answers, safe_totals(filter(None, answers.values())))


def safe_totals(answers: Iterable[str]) -> dict[str, int]:
    """The totals of three or more that leave none or at least three, and are not everybody."""
    counts = Counter(answers)
    safe = sorted(
        ((option, count) for option, count in counts.items() if count >= SMALLEST_GROUP),
        key=lambda total: (-total[1], total[0]),
    )
    rest = counts.total() - sum(count for _, count in safe)
    if rest < SMALLEST_GROUP and (rest or len(safe) == 1):
        safe = safe[:-1]
    return dict(safe)
