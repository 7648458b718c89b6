"""Editing the guideline. A round keeps the version that it went out with."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, Project
from ...core.files import write_text
from ...core.labels import known_label
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from ...core.tables import decode
from ...core.text import mask
from ...core.text.quotations import EXAMPLE, EXAMPLE_INDENT, Quotations
from ...guidelines import relabelled
from .. import store
from ..decisions import gold_answers
from ..questions import kinds_of

# It names no language, so the page shows it in both.
_EXAMPLES = "# Contoh / Examples"


@dataclass(frozen=True)
class Guideline:
    """The guideline's text, and a `digest` by which to tell whether it has changed."""

    text: str
    digest: str


def read_guideline(project: Project) -> Guideline:
    path = project.guideline
    text = decode(path.read_bytes(), path).replace("\r\n", "\n") if path.is_file() else ""
    return Guideline(text, hashlib.sha256(text.encode()).hexdigest())


def guidelines_shown(project: Project, db: Database) -> set[str]:
    """Every version that a round went out with, and the one that the next will."""
    return {*store.guidelines(db).values(), read_guideline(project).text}


def unquoted(project: Project, db: Database, posts: Iterable[str]) -> list[str]:
    """Those of `posts` that no version of the guideline quotes, and so can test someone."""
    guidelines = [*map(Quotations, guidelines_shown(project, db))]
    texts = ((post, store.text_of(db, post) or "") for post in posts)
    return [post for post, text in texts if not any(shown.of(text) for shown in guidelines)]


def save_guideline(project: Project, text: str, *, based_on: str | None = None) -> Path:
    """Replace the guideline, unless it has changed since it had the digest `based_on`."""
    if not text.strip():
        raise InputError("The guideline is empty: say what each label means.")
    with project.alone():
        if based_on not in (None, read_guideline(project).digest):
            raise InputError(
                f"{project.guideline.name} has changed since you began, so nothing was saved: "
                "copy what you wrote, open the guideline again, and put it in there."
            )
        write_text(project.guideline, text.replace("\r\n", "\n").strip("\n") + "\n")
    return project.guideline


def add_example(project: Project, post: str, label: str, reason: str = "") -> Path:
    """Add a post to the end of the guideline, masked, with its right label and the reason."""
    right = known_label(label, project.settings.labels)
    with project.alone():
        with project.read() as db:
            text = store.text_of(db, post)
            is_gold = post in gold_answers(db, kinds_of(project, db)[LABEL_QUESTION])
        if text is None:
            raise InputError(f"No post has the id {post}: take one from `saring collect find`.")
        if is_gold:
            raise InputError(
                f"{post} is gold, and as an example it would give away the answer that annotators "
                "are scored on: choose another post."
            )
        quoted, guideline = EXAMPLE_INDENT + _one_line(mask(text)), read_guideline(project).text
        if quoted in guideline.splitlines():
            raise InputError(f"That post is an example already: edit {project.guideline.name}.")
        heading = [] if _EXAMPLES in guideline.splitlines() else [_EXAMPLES]
        verdict = f"**{right}**. {_one_line(reason)}".strip()
        return save_guideline(project, "\n\n".join([guideline.rstrip(), *heading, verdict, quoted]))


def rename_labels(project: Project, names: Mapping[str, str]) -> None:
    """Rename them where Saring wrote them: in the built-in instructions, and on examples."""

    def renamed(example: re.Match[str]) -> str:
        _, label, rest = example[0].split("**", 2)
        return f"**{names.get(label, label)}**{rest}"

    guideline = read_guideline(project).text
    if (new := EXAMPLE.sub(renamed, relabelled(guideline, names))) != guideline:
        write_text(project.guideline, new)


def _one_line(text: str) -> str:
    return " ".join(text.split())
