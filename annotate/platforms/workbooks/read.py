"""Reading a workbook that has come back, however it was sorted, saved or typed in."""

import logging
import re
from functools import cache
from itertools import chain
from pathlib import Path

from rapidfuzz import fuzz

from ....core import InputError, Project
from ....core.errors import counted, some
from ....core.questions import LABEL_QUESTION
from ....core.tables import TEXT, Role, Table, open_content, read_table
from ... import store
from ...questions import Unreadable
from ...votes import Task
from ..base import NOTE, Answer, AnswerReader, Work
from .comments import cell_comments

log = logging.getLogger("saring")

KEY = Role("key", "key")
CONTEXT = "context"
SETTLED = "(settled)"
_LABEL = Role("label", "label")
_KEYS_TO_TELL_BY = 1000


def read_workbook(
    project: Project, path: Path, work: Work, annotator: str | None, problems: list[str]
) -> dict[str, list[Answer]]:
    """By question, the rows of `path`, answered or not. What cannot be read goes to `problems`.

    Whatever else a person wrote on a row, in a cell comment or a column of their own, is its note.
    """
    content = open_content(path)
    table = read_table(content, KEY)
    if not table.find(KEY):
        in_folder = _is_in_folder(project, path, work)
        cure = (
            "move it out of the round's folder" if in_folder else "check that it is the right one"
        )
        raise InputError(
            f"{path.name} has no key column, so it is not a workbook that Saring made: "
            f"{cure}, or read it with `saring annotate import`."
        )
    key, text, note = table.column(KEY), table.first(TEXT), table.first(NOTE)
    first = work.round.first_question
    rows = [(number, cells[key].strip().lower(), cells) for number, cells in table.rows]
    owner = _owner(project, path, work, [key for _, key, _ in rows], annotator) if rows else ""
    columns = {name: _columns_of(name, work, table) for name in work.kinds}
    shown = [f"{name} votes" for name in columns]
    ours = (key, text, note, CONTEXT, "votes", "their notes", *shown, *chain(*columns.values()))
    added = [column for column in table.columns if column not in ours]
    comments = cell_comments(content)

    erased = _erased_rows(project, path, work, {key: number for number, key, _ in rows})

    is_label = cache(AnswerReader(work.labels).read)
    answers: dict[str, dict[str, Answer]] = {name: {} for name in columns}
    faults = [(problem.row, problem.reason) for problem in table.problems]
    for number, task_key, cells in rows:
        if task_key in erased:
            continue
        task = work.by_key.get(task_key)
        typed = {
            name: [cells[header] for header in headers if cells[header] != SETTLED]
            for name, headers in columns.items()
        }
        filled = any(map(str.strip, chain(*typed.values())))
        remarks = cells[note].strip() if note else ""
        if added or comments:
            more = [f"{name}: {cell}" for name in added if (cell := cells[name].strip())]
            remarks = "\n".join(filter(None, [remarks, *more, *comments.get(task_key, [])]))
        if not filled and remarks and any(is_label(cells[name]) for name in (note, *added) if name):
            faults.append((number, f"its answer is not in the {first} column"))
        elif task is None or task.annotator != owner:
            if filled or remarks:
                faults.append((number, f"its key is not one of {owner}'s in this round"))
        elif (filled or remarks) and text and not _same_post(cells[text], task, work):
            faults.append(
                (number, "its text is not that of its key (was one column sorted alone?)")
            )
        else:
            for name, entries in typed.items():
                try:
                    answer = work.read(name, task, entries)
                    remark = remarks if name == task.questions[0] else ""
                    _add(answers[name], Answer(task.key, answer, remark, number), name)
                except Unreadable as why:
                    faults.append(
                        (number, str(why) if name == LABEL_QUESTION else f"{name}: {why}")
                    )
                    if name == first:
                        break
    problems += [
        f"{path.name}, row {number}: {reason}; mend it and pull again."
        for number, reason in sorted(faults)
    ]
    return {name: list(by_key.values()) for name, by_key in answers.items()}


def _erased_rows(project: Project, path: Path, work: Work, rows: dict[str, int]) -> dict[str, int]:
    """Those of `rows`, by key, whose posts were erased while the workbook was out."""
    with project.read() as db:
        erased = {
            key: number
            for key, number in rows.items()
            if key not in work.by_key and store.is_erased_task(db, key)
        }
    if erased:
        log.warning(
            "%s still holds %s (row %s), which no longer counts: delete that from every copy.",
            path.name,
            counted(len(erased), "erased post"),
            some(erased.values()),
        )
    return erased


def _columns_of(question: str, work: Work, table: Table) -> list[str]:
    if question == LABEL_QUESTION:
        return [table.column(_LABEL)]
    if columns := work.kinds[question].columns_in(table.columns):
        return columns
    raise InputError(f"{table.path.name} has lost its column {question}: put that header back.")


def _add(answers: dict[str, Answer], answer: Answer, question: str) -> None:
    earlier = answers[answer.key].label if answer.key in answers else ""
    if answer.label and earlier and answer.label != earlier:
        raise Unreadable(f"the same post stands higher up with another {question}")
    if answer.label or not earlier:
        answers[answer.key] = answer


def _is_in_folder(project: Project, path: Path, work: Work) -> bool:
    return path.resolve().parent == work.round.folder(project).resolve()


def _owner(project: Project, path: Path, work: Work, keys: list[str], expected: str | None) -> str:
    """Whose workbook this is by its keys, if that agrees with its round and its name."""
    name = work.round.name
    with project.read() as db:
        owned = store.main_owner(db, keys[:_KEYS_TO_TELL_BY])
    if not owned:
        raise InputError(f"{path.name} has no key of this project: check which project it is from.")
    owner, round_name = owned
    if round_name != name:
        in_folder = _is_in_folder(project, path, work)
        cure = "move it to that round's folder, and run" if in_folder else "give it to"
        raise InputError(
            f"{path.name} is {owner}'s workbook of round {round_name}, not of {name}: "
            f"{cure} `saring annotate pull {round_name}`."
        )
    people = {task.annotator for task in work.tasks}
    stem = re.sub(rf"^{re.escape(name)}-", "", path.stem, flags=re.IGNORECASE)
    named = [
        person
        for person in people
        if re.search(rf"(?<![^\W_]){re.escape(person)}(?![^\W_])", stem, re.I)
    ]
    claimed = [expected] if expected else named
    if claimed and owner.casefold() not in map(str.casefold, claimed):
        raise InputError(
            f"{path.name} holds the posts that were given to {owner}, not to {claimed[0]}: "
            f"ask {claimed[0]} for their own workbook, or rename this one if {owner} filled it in."
        )
    return owner


def _same_post(returned: str, task: Task, work: Work) -> bool:
    """Allows for a mended typo, and for a CSV in which Excel lost emoji or ran a formula."""
    if work.is_text_of(task, returned):
        return True
    sent = work.text(task)
    if not returned.strip() or returned.startswith("#") or sent.lstrip()[:1] in "=+-":
        return True
    letters = [re.sub(r"[^a-z]", "", text.lower()) for text in (returned, sent)]
    return fuzz.ratio(*letters) >= 90
