"""Changing one's mind after a pilot: adding a question, and renaming or merging options."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core import InputError, Project, Tabular
from ...core.errors import some, suggest
from ...core.labels import SKIP, fold
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database
from .. import store
from ..decisions import recount
from ..questions import QuestionKind, kind_of, question_named, relabelled_kind
from ..votes import read_tasks
from .guideline import rename_labels

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Relabelled(Tabular):
    """A question's new `options`, and how many `votes` are now read under a new name."""

    question: str
    options: tuple[str, ...]
    votes: int


def add_question(
    project: Project,
    name: str,
    kind: str = "choice",
    *,
    options: Sequence[str] = (),
    when: Mapping[str, Sequence[str]] | None = None,
    ordered: bool = False,
    malay: str = "",
    english: str = "",
) -> Question:
    """Add a question to saring.toml. Rounds made from now on ask it."""
    conditions = {earlier: tuple(answers) for earlier, answers in (when or {}).items()}
    question = Question(name, kind, tuple(options), ordered, conditions, malay, english)
    kind_of(question)
    if (known := project.settings.all_questions.get(name)) is None:
        settings = replace(project.settings, questions=(*project.settings.questions, question))
        project.with_setting("questions", [asked.values() for asked in settings.questions])
    elif known != question:
        raise InputError(f"There is already a question {name}: change it in saring.toml.")
    return question


def add_options(
    project: Project, options: Sequence[str], *, question: str = LABEL_QUESTION
) -> Question:
    """Give the label, or another question, further options."""
    asked = question_named(project, question)
    new = [option for option in options if option not in asked.options]
    extended = replace(asked, options=(*asked.options, *new))
    kind_of(extended)
    label, *others = (project.settings.all_questions | {question: extended}).values()
    replace(project.settings, labels=label.options, questions=(*others,))  # which checks them
    with project.read() as db:
        names = {option: option for option in extended.options}
        _check_unambiguous(names, relabelled_kind(db, asked).former)
    listed = {"questions": [kept.values() for kept in others]} if others else {}
    project.with_settings({"labels": list(label.options), **listed})
    return extended


def relabel(
    project: Project, mapping: Mapping[str, str], *, question: str = LABEL_QUESTION
) -> Relabelled:
    """Rename options, or merge several under one name, in votes, gold and final labels.

    Every answer stays on record as it was given, and is renamed when it is read. Workbooks that
    are out may go on using the old names. Releases stay as they are.
    """
    asked = question_named(project, question)
    names = _new_names(asked, mapping)
    questions = {
        name: _renamed(defined, question, names)
        for name, defined in project.settings.all_questions.items()
    }
    kind = kind_of(questions[question])
    labels = questions.pop(LABEL_QUESTION).options
    settings = replace(project.settings, labels=labels, questions=(*questions.values(),))
    with project.alone():
        with project.write() as db:
            before = relabelled_kind(db, asked)
            _check_unambiguous(names, before.former)
            changed = _count_renamed(db, before, names)
            # A run that was killed before it changed saring.toml has recorded this already.
            if changed or before.former[-1:] != [names]:
                store.add_relabelling(db, asked, names)
            for round_ in store.all_rounds(db):
                count = recount(Project(project.root, settings), db, round_, every_post=True)
                if count and count.outcomes:
                    count.record(db, round_)
        if question == LABEL_QUESTION:
            rename_labels(project, names)
        listed = {"questions": [kept.values() for kept in settings.questions]} if questions else {}
        project.with_settings({"labels": list(labels), **listed})
    log.warning("%s may still use the old names: edit it.", project.guideline.name)
    return Relabelled(question, kind.question.options, changed)


def _count_renamed(db: Database, kind: QuestionKind, names: Mapping[str, str]) -> int:
    answers = (
        record.answer
        for round_ in store.every_round(db)
        for task in read_tasks(db, round_, {kind.name: kind})
        for record in task.history(kind.name)
    )
    return sum(answer not in ("", SKIP, kind.renamed(answer, names)) for answer in answers)


def _new_names(question: Question, mapping: Mapping[str, str]) -> dict[str, str]:
    known = {fold(option): option for option in question.options}
    if strange := [old for old in mapping if fold(old) not in known]:
        cure = suggest(strange[0], question.options)
        raise InputError(f"{question.name} has no option {strange[0]!r}: {cure}")
    meant = {known[fold(old)]: new.strip() for old, new in mapping.items()}
    # "Hate" merges into an existing "hate", unless that is the very option to be respelt.
    spellings = {fold(option): option for option in question.options if option not in meant}
    names = {
        old: spellings.setdefault(fold(new := meant.get(old, old)), new) for old in question.options
    }
    if all(old == new for old, new in names.items()):
        raise InputError("That changes no name: write each change as OLD=NEW.")
    return names


def _check_unambiguous(names: dict[str, str], former: Sequence[Mapping[str, str]]) -> None:
    """A name in a workbook that is out must have one meaning."""
    meanings = [(old, names.get(new, new)) for was in former for old, new in was.items()]
    taken = {fold(new): new for new in names.values()}
    if torn := {
        old for old, new in [*meanings, *names.items()] if taken.get(fold(old), new) != new
    }:
        raise InputError(
            f"{some(sorted(torn))} would mean one thing in earlier workbooks and another from now "
            "on: choose a name that has not been used."
        )


def _renamed(defined: Question, question: str, names: Mapping[str, str]) -> Question:
    def anew(options: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names[option] for option in options))

    when = {
        name: anew(answers) if name == question else answers
        for name, answers in defined.when.items()
    }
    return replace(
        defined,
        options=anew(defined.options) if defined.name == question else defined.options,
        when=when,
    )
