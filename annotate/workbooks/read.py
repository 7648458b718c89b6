"""Reading a workbook that has come back, however it was sorted, saved or typed in."""

import hashlib
import re
from collections import Counter
from pathlib import Path

from rapidfuzz import fuzz

from ...core import InputError
from ...core.errors import some
from ...core.tables import TEXT, Role, open_content, read_table
from ..platform import Work
from ..votes import NOTE, Answer, AnswerReader, Delivery

KEY = Role("key", "key")
_LABEL = Role("label", "label")


def read_workbook(path: Path, work: Work, annotator: str | None, problems: list[str]) -> Delivery:
    """The answers in `path`. A cell that cannot be read is added to `problems` with its row."""
    content = open_content(path)
    table = read_table(content, KEY)
    if not table.find(KEY):
        raise InputError(
            f"{path.name} has no key column, so it is not a workbook that Saring made: "
            "move it out of the round's folder, or read it with `saring annotate import`."
        )
    key, label = table.column(KEY), table.column(_LABEL)
    text, note = table.first(TEXT), table.first(NOTE)
    tasks = {task.key: task for task in work.tasks}
    rows = [(number, cells[key].strip().lower(), cells) for number, cells in table.rows]
    owner = _owner(path, work, [key for _, key, _ in rows], annotator) if rows else ""

    reader = AnswerReader(work.labels, answers=True)
    answers: dict[str, Answer] = {}
    blanks: list[str] = []
    found = [(problem.row, problem.reason) for problem in table.problems]
    for number, task_key, cells in rows:
        task, typed = tasks.get(task_key), cells[label].strip()
        if not typed:
            blanks += [task_key] * (task is not None)
            if any(
                reader.read(cell)
                for name, cell in cells.items()
                if name not in (text, "their notes")
            ):
                found.append((number, "its answer is not in the label column"))
            continue
        answer = reader.read(typed)
        if task is None or task.annotator != owner:
            found.append((number, f"its key is not one of {owner}'s in this round"))
        elif answer is None:
            found.append((number, f"{typed[:40]!r} is none of {some(work.labels, 12)}, skip"))
        elif text and not _same_post(cells[text], work.texts[task.post]):
            found.append((number, "its text is not that of its key (was one column sorted alone?)"))
        elif task.key in answers and answers[task.key].label != answer:
            found.append((number, "the same post stands higher up with another label"))
        else:
            answers[task.key] = Answer(task.key, answer, cells[note].strip() if note else "")
    problems += [
        f"{path.name}, row {number}: {reason}; mend it and pull again."
        for number, reason in sorted(found)
    ]
    digest = hashlib.sha256(content.data).hexdigest()
    return Delivery(path.name, list(answers.values()), digest, blanks)


def _owner(path: Path, work: Work, keys: list[str], expected: str | None) -> str:
    """Whose workbook this is by its keys, if that agrees with its round and its name."""
    name = work.round.name
    given = {task.key: (task.annotator, name) for task in work.tasks} | {**work.elsewhere}
    owners = Counter(given[key] for key in keys if key in given).most_common(1)
    if not owners:
        raise InputError(f"{path.name} has no key of this project: check which project it is from.")
    (owner, round_name), _ = owners[0]
    if round_name != name:
        raise InputError(
            f"{path.name} is {owner}'s workbook of round {round_name}, not of {name}: "
            f"move it to that round's folder, and run `saring annotate pull {round_name}`."
        )
    people = {task.annotator for task in work.tasks}
    stem = re.sub(rf"^{re.escape(name)}-", "", path.stem, flags=re.IGNORECASE)
    named = [
        one for one in people if re.search(rf"(?<![^\W_]){re.escape(one)}(?![^\W_])", stem, re.I)
    ]
    claimed = [expected] if expected else named
    if claimed and owner.casefold() not in map(str.casefold, claimed):
        raise InputError(
            f"{path.name} holds the posts that were given to {owner}, not to {claimed[0]}: "
            f"ask {claimed[0]} for their own workbook, or rename this one if {owner} filled it in."
        )
    return owner


def _same_post(returned: str, sent: str) -> bool:
    """Allows for a mended typo, and for a CSV in which Excel lost emoji or ran a formula."""
    if not returned.strip() or returned.startswith("#") or sent.lstrip()[:1] in "=+-":
        return True
    letters = [re.sub(r"[^a-z]", "", text.lower()) for text in (returned, sent)]
    return fuzz.ratio(*letters) >= 90
