"""The kinds of question, and which are asked after which answers. base.py has the contract."""

from collections.abc import Mapping, Sequence

from ...core import InputError, Project, ProjectError
from ...core.errors import suggest
from ...core.labels import SKIP
from ...core.questions import Question
from ...core.store import Database
from .. import store
from .base import Measured, QuestionKind, Texts, Unreadable, says_none
from .choice import Choice
from .multi import Multi, MultiAgreement
from .spans import SpanAgreement, Spans

KINDS: dict[str, type[QuestionKind]] = {
    "choice": Choice,
    "multi": Multi,
    "spans": Spans,
}

Kinds = Mapping[str, QuestionKind]  # by the question's name, in the order of asking


def kind_of(question: Question, former: Sequence[Mapping[str, str]] = ()) -> QuestionKind:
    if question.kind not in KINDS:
        cure = suggest(question.kind, KINDS)
        raise InputError(f"{question.name} cannot be of the kind {question.kind!r}: {cure}")
    return KINDS[question.kind](question, former)


def relabelled_kind(db: Database, question: Question) -> QuestionKind:
    """The question as its kind, which knows what its options were called before."""
    former: list[dict[str, str]] = []
    for name, renamed in store.relabellings(db):
        if name == question.name:
            former = [{old: renamed.get(new, new) for old, new in was.items()} for was in former]
            former.append(renamed)
    return kind_of(question, former)


def question_named(project: Project, name: str) -> Question:
    if name not in (questions := project.settings.all_questions):
        raise InputError(f"There is no question {name!r}: {suggest(name, questions)}")
    return questions[name]


def kinds_of(project: Project, db: Database, round_: store.Round | None = None) -> Kinds:
    """The project's questions, or those of them that a round asks."""
    defined = project.settings.all_questions
    if round_ is None:
        return {name: relabelled_kind(db, question) for name, question in defined.items()}
    for name in round_.questions:
        offered = round_.offered.get(name, {}).get("kind")
        if name not in defined or offered not in (None, defined[name].kind):
            raise ProjectError(
                f"Round {round_.name} asks the {offered or 'question'} {name}, which saring.toml "
                "no longer has: put it back, or discard the round."
            )
    return {name: relabelled_kind(db, defined[name]) for name in round_.questions}


def questions_asked(kinds: Kinds, answers: Mapping[str, str | None]) -> list[str]:
    """The first of `kinds`, and the later ones that `answers` lead to.

    Skipping the first question skips the post. A condition on a question that is not among `kinds`
    was settled before, and is no obstacle.
    """
    asked: list[str] = []
    chosen: dict[str, Sequence[str]] = {}
    for name, kind in kinds.items():
        chosen[name] = ()
        if asked and not kind.question.applies(chosen):
            continue
        asked.append(name)
        answer = answers.get(name)
        if answer == SKIP and len(asked) == 1:
            break
        if answer and answer != SKIP:
            chosen[name] = kind.chosen(answer)
    return asked
