"""JSON files as a series of records: a list, a record a line, or one record."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .content import JSON_START, Content
from .table import Problem

_SPACE = re.compile(r"[ \t\r\n]*")
_LINE_END = re.compile(r"[\r\n]|\Z")
_HALF_EMOJI = re.compile(r"[\ud800-\udfff]")


def json_records(content: Content, problems: list[Problem]) -> Iterator[tuple[int, Any]]:
    """Yield each record with its line, or with its place in the list that is the whole file."""
    text = content.data.decode(json.detect_encoding(content.data[:4]), errors="replace")
    start = opening.end() if (opening := JSON_START.match(text)) else 0
    try:
        if text.startswith("[", start):
            yield from _list(text, start, content)
        else:
            yield from _series(text, start, problems)
    except RecursionError:
        raise InputError(
            f"{content.path.name} holds JSON nested hundreds of levels deep, which no export "
            "does: check that it is the right file."
        ) from None


def whole_characters(text: str) -> str:
    """`text` without the half of an emoji that JSON keeps where a tool cut a post short."""
    return text if text.isascii() else _HALF_EMOJI.sub("\ufffd", text)


def _list(text: str, start: int, content: Content) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False)
    records: list[Any] = []
    try:
        # Tools that append leave one list after another.
        while (start := _after_space(text, start)) < len(text) and text[start] != ";":
            value, start = decoder.raw_decode(text, start)
            records += value if isinstance(value, list) else [value]
    except ValueError as error:
        raise InputError(
            f"{content.path.name} is broken JSON ({error}): mend it or export it again."
        ) from None
    return enumerate(records, start=1)


def _series(text: str, start: int, problems: list[Problem]) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    indented = re.compile(r"\{[ \t]*[\r\n]").match(text, start)
    while (start := _after_space(text, start)) < len(text):
        gap = text[counted:start]
        line += gap.count("\n") + gap.count("\r") - gap.count("\r\n")
        counted = start
        end = len(text) if indented else _line_end(text, start)
        try:
            if indented:
                record, start = decoder.raw_decode(text, start)
            else:
                record, length = decoder.raw_decode(text[start:end])
                start += length
        except ValueError:
            problems.append(Problem(line, "broken JSON"))
            start = end
        else:
            yield line, record


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _line_end(text: str, start: int) -> int:
    end = _LINE_END.search(text, start)
    return end.start() if end else len(text)
