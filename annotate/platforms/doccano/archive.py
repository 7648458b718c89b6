"""The archive that Doccano exports: a JSON-lines file for each member of a project."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ....core import InputError
from ....core.tables import Content, Problem, json_records
from ....core.tables.limits import check_size, room_for

KEY = "saring_key"
QUESTIONS = "saring_ask"  # A longer name pushes the context out of Doccano's narrow table.


@dataclass(frozen=True)
class Annotation:
    """One member's view of one example. `key` is there if Saring pushed it.

    `questions` names those of its round, unless that asks the label alone. `spans` are
    (start, end, label), counted in UTF-16 as the browser does.
    """

    member: str
    line: int
    id: str
    text: str
    key: str | None
    labels: list[str]
    note: str
    spans: list[tuple[int, int, str]]
    questions: str


def archived_examples(data: bytes, path: Path) -> Iterator[Annotation]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), path, room_for(len(data)))
        for name in sorted(archive.namelist()):
            if PurePosixPath(name).match("[!.]*.jsonl"):
                yield from _member_examples(Content(Path(name), "json", archive.read(name)))


def _member_examples(content: Content) -> Iterator[Annotation]:
    name = content.path.name
    if name == "all.jsonl":
        raise InputError(
            "This Doccano project shares one set of labels among its members, so it holds no "
            "separate votes: read it with `saring corpus import`."
        )
    problems: list[Problem] = []
    for line, row in json_records(content, problems):
        if problems or not isinstance(row, dict) or (given := _given(row)) is None:
            problems.append(Problem(line, "no list of labels"))
            break
        yield Annotation(
            content.path.stem,
            line,
            id=str(row.get("id", line)),
            text=str(row.get("text") or ""),
            key=row.get(KEY),
            labels=[str(label) for label in given if not isinstance(label, list)],
            note="\n".join(map(str, row.get("Comments") or [])),
            spans=[tuple(span) for span in given if isinstance(span, list)],
            questions=str(row.get(QUESTIONS) or ""),
        )
    if problems:
        raise InputError(
            f"{name} is not a Doccano export of text classification at {problems[0]}: "
            "export it again as JSONL."
        )


def _given(row: dict[str, Any]) -> list[Any] | None:
    """Its categories and spans. A project that has both exports them under other names."""
    if isinstance(labels := row.get("label"), list):
        return labels
    categories, spans = row.get("cats"), row.get("entities")
    return categories + spans if isinstance(categories, list) and isinstance(spans, list) else None
