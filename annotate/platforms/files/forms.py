"""A form's responses, which have a row for each respondent and a column for each post."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from ....core import InputError
from ....core.errors import some
from ...stats import MAX_LABELS
from ...store import TASK_KEY
from .checks import are_flags

log = logging.getLogger("saring")

_ID = re.compile(r"[\w~-]*\d[\w~-]*")
_NUMBERING = re.compile(r"^\d{1,4}[.)] +")
_GRID = re.compile(r"(.*?) \[(.*)\]", re.DOTALL)
_REPEAT = re.compile(r"(.*) \(\d+\)", re.DOTALL)
_ASKS_RESPONDENT = re.compile(r"(?i)\?\W*$|consent|agree|setuju|confirm|particip|\bI am\b")


def form_posts(
    file: str, answers: Mapping[str, set[str]], labels: Collection[str]
) -> dict[str, tuple[str | None, str]]:
    """Each post's column, with its id or its text. `answers` has the values of every column.

    A form asks for an age or a comment too, so the posts are the columns that hold `labels`, or,
    if those are not known, that share their answers.
    """
    if not labels:
        holders = Counter(chain(*(given for given in answers.values() if len(given) <= MAX_LABELS)))
        labels = [answer for answer, count in holders.items() if count > 1]
    posts = [name for name, given in answers.items() if not given.isdisjoint(labels)]
    if fault := _fault(posts, answers):
        raise InputError(
            f"{file} is like a form's responses, but {fault}. Keep one column for each post, under "
            "a heading such as `1. TEXT`, and delete the other questions."
        )
    if others := [name[:40] for name in answers if name not in posts]:
        log.warning("%s: no labels stand under %s, so those are no posts.", file, some(others))
    in_grid = all(map(_GRID.fullmatch, posts)) and len(posts) > 1
    return {name: _mention(_GRID.sub(r"\2", name) if in_grid else name) for name in posts}


def _fault(posts: list[str], answers: Mapping[str, set[str]]) -> str | None:
    """Why these columns are hardly one question, asked once about each post."""
    if not posts:
        return "has no posts"
    scales = [answers[name] for name in posts if len(answers[name]) > 1]
    grid = [match for name in posts if (match := _GRID.fullmatch(name))]
    questions, rows = ({match[part] for match in grid} for part in (1, 2))
    if not _are_connected(scales) or len(rows) < len(grid) or 1 < len(questions) < len(grid):
        return "has answers to several questions"
    if again := [m[1] for name in posts if (m := _REPEAT.fullmatch(name)) and m[1] in answers]:
        return f"asks {again[0][:40]!r} several times"
    unmarked = [name for name in posts if not _is_marked(name)]
    if len(unmarked) >= len(posts) / 2:
        # Questions about the respondent stand before or after the posts.
        unmarked = [
            name
            for name in unmarked
            if name in (posts[0], posts[-1])
            and (
                (are_flags(answers[name]) and _ASKS_RESPONDENT.search(name))
                or (scales and answers[name].isdisjoint(chain(*scales)))
            )
        ]
    return f"{some(name[:40] for name in unmarked)} may be no post" if unmarked else None


def _is_marked(heading: str) -> bool:
    """Whether a heading is numbered, a row of a grid, or an id."""
    return bool(_NUMBERING.match(heading) or _GRID.fullmatch(heading) or _mention(heading)[0])


def _mention(heading: str) -> tuple[str | None, str]:
    """A heading is a post's text, its id, or a workbook's key with or without the text after it."""
    heading = _NUMBERING.sub("", heading.replace("\r\n", "\n"))
    if key := TASK_KEY.match(heading):
        return key[0].lower(), ""
    return (heading, "") if _ID.fullmatch(heading) else (None, heading)


def _are_connected(sets: Sequence[set[str]]) -> bool:
    """Whether shared members link all of these sets."""
    reached, waiting = set(sets[0] if sets else ()), list(sets)
    while linked := [members for members in waiting if members & reached]:
        reached.update(*linked)
        waiting = [members for members in waiting if members not in linked]
    return not waiting
