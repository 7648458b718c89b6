"""JSON files as a series of records: a list, a record on each line, or one record."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from ..errors import InputError, some
from .content import Content, is_named_json_lines, lines_of, parse_json
from .limits import MAX_LINE_CHARACTERS
from .table import TEXT, Problem, Role, Table, objects_in, row_of

log = logging.getLogger("saring")

_UNREADABLE = (ValueError, RecursionError, MemoryError)
_FAULTS = {
    UnicodeError: "not UTF-8",
    RecursionError: "nested hundreds of levels deep",
    MemoryError: "too large for the memory",
}


def json_table(content: Content, key: Role) -> Table:
    opening = list(islice(json_records(content, []), 2))
    inner = _table_within(opening[0][1], key, content) if len(opening) == 1 else None

    def objects(problems: list[Problem]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in enumerate(inner, 1) if inner else json_records(content, problems):
            if isinstance(record, str | dict):
                yield number, {"text": record} if isinstance(record, str) else record
            else:
                problems.append(Problem(number, "neither an object nor a text"))

    # A first pass for the keys, since any record may bring a new one.
    passed_over: list[Problem] = []
    columns = list(dict.fromkeys(name for _, record in objects(passed_over) for name in record))
    if not columns:
        seen = f", only {some(passed_over, 3)}" if passed_over else ""
        raise InputError(f"{content.path.name} has no JSON records{seen}: check what was saved.")
    problems: list[Problem] = []
    rows = (row_of(number, record, columns) for number, record in objects(problems))
    return Table(content.path, columns, rows, problems)


def _table_within(record: object, key: Role, content: Content) -> list[Any] | None:
    """The rows of a file that is one object: a list in it, its columns, or its records by name."""
    if not isinstance(record, dict):
        return None
    nested = {name: value for name, value in record.items() if isinstance(value, list | dict)}
    named = key.candidates(list(record))
    if any(name not in nested for name in named):
        return None
    lists = [name for name, rows in nested.items() if type(rows) is list and objects_in(rows[:1])]
    # Of several lists, such as a chat's participants and messages, the one with a usual name.
    if len(chosen := [name for name in named if name in lists] or lists) == 1:
        for name in lists:
            if name not in chosen and TEXT.candidates([*record[name][0]]):
                log.warning("%s: only %r is read, and not %r.", content.path.name, *chosen, name)
        return record[chosen[0]]
    if named:
        columns = {
            name: dict(enumerate(cells)) if isinstance(cells, list) else cells
            for name, cells in nested.items()
        }
        return [{name: columns[name].get(row) for name in columns} for row in columns[named[0]]]
    if all(isinstance(row, dict) and key.candidates([*row]) for row in record.values()):
        return [{"index": name} | row for name, row in record.items()]
    return None


def json_records(
    content: Content, problems: list[Problem], line_wanted: Callable[[str], bool] | None = None
) -> Iterator[tuple[int, Any]]:
    """Yield each record with its line, or with its place in a file that is one list.

    The lines of a stream that are not `line_wanted` are passed over unparsed.
    """
    data, most = content.data, MAX_LINE_CHARACTERS
    # A line of JSON may be a whole file, so the limit is on a stretch without a quote.
    if any(data.find(b'"', end - most, end) < 0 for end in range(most, len(data), most)):
        raise InputError(f"{content.path.name} has a text of over {most:,} bytes: delete it.")
    if is_json_lines(content):
        lines = content.lines() if content.stream else content.text()
        if line_wanted and content.stream:
            lines = (line if line_wanted(line) else "" for line in lines)
        return records_by_line(lines, problems)
    try:
        document = content.document
    except _UNREADABLE as error:
        fault = _FAULTS.get(type(error), f"broken JSON ({error})")
        raise InputError(
            f"{content.path.name} is {fault}: mend it, or export it again as one list or as a "
            "record on each line."
        ) from None
    return enumerate(document if isinstance(document, list) else [document], start=1)


def is_json_lines(content: Content) -> bool:
    """Whether more lines follow one that is a whole value, or a record broken off in a .jsonl."""
    with content.text() as text:
        opening = [*islice(filter(str.strip, lines_of(text)), 2)]
    if len(opening) < 2 or opening[0].strip() in ("[", "{", "[{"):
        return False
    return is_named_json_lines(content.path) or any(records_by_line(opening[:1], []))


def records_by_line(lines: Iterable[str], problems: list[Problem]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, start=1):
        # Files that were joined keep their byte-order marks, and some tools add commas.
        if not (line := line.strip().removeprefix("\ufeff").removesuffix(",")):
            continue
        try:
            value = parse_json(line)
        except _UNREADABLE as error:
            fault = "NUL bytes from a crash" if "\0" in line else "broken JSON"
            problems.append(Problem(number, _FAULTS.get(type(error), fault)))
        else:
            yield from ((number, record) for record in (value if type(value) is list else [value]))
