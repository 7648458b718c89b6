"""How annotation tools spell an answer. Each function gives a row's answers by question."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ....core import InputError
from ....core.tables import cell_text
from ....core.tables.table import objects_in, parsed
from ..doccano.archive import QUESTIONS

Cells = Mapping[str, str]
Answers = dict[str, str]

_BOOKKEEPING = {
    "id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement",
    "history", "was_cancelled",
}  # fmt: skip
# Potato names the input where there are no options to name.
_POTATO_TEXTS, _POTATO_VALUES = {"text_box", "free_response"}, {"slider", "select-one", "number"}
_POTATO_SPANS = {"span_annotation", "span_annotations", "spans"}


def label_studio_results(cells: Cells) -> Answers:
    values: dict[str, list[Any]] = {}
    for result in objects_in(cells["annotations.result"] or cells["completions.result"]):
        if "from_name" in result and result.get("type") != "textarea":
            values.setdefault(str(result["from_name"]), []).append(result.get("value"))
    return {question: _label_studio(objects_in(given)) for question, given in values.items()}


def label_studio_columns(cells: Cells) -> Answers:
    """A task's data stands among its answers here, so these are only the possible questions."""
    return {
        column: _label_studio(values) if (values := objects_in(cell)) else cell
        for column, cell in cells.items()
        if column not in _BOOKKEEPING
    }


def _label_studio(values: list[dict[str, Any]]) -> str:
    if spans := [value for value in values if "start" in value]:
        return _spans(spans)
    options = []
    for value in values:
        given = next((value[key] for key in ("choices", "taxonomy") if key in value), None)
        given = given if isinstance(given, list) else [value.get("rating", value.get("number"))]
        options += [" > ".join(map(str, path)) if type(path) is list else path for path in given]
    return _options(options)


def mturk(cells: Cells) -> Answers:
    """A plain form gives `Answer.q`, and Crowd HTML `Answer.q.label` or `Answer.q.option`."""
    fields: dict[str, Any] = {}
    for column, cell in cells.items():
        if column.lower() == "answer.taskanswers":
            fields |= next(iter(objects_in(cell)), {})
        elif named := re.fullmatch(r"(?i)Answer(?:\.([^.]+)(?:\.(.+))?)?", column):
            question = named[1] or column
            if named[2] and isinstance(fields.setdefault(question, {}), dict):
                fields[question][named[2]] = parsed(cell)
            else:
                fields[column if named[2] else question] = cell
    answers = {}
    for question, field in fields.items():
        if not isinstance(field, dict):
            answers[question] = cell_text(field)
        elif "entities" in field:
            answers[question] = _spans(objects_in(field["entities"]), "startOffset", "endOffset")
        elif field.keys() & {"label", "labels"}:
            answers[question] = cell_text(field.get("label", field.get("labels")))
        elif len(field) > 1 and all(map(_is_boolean, field.values())):
            answers[question] = _options(key for key in field if str(field[key]).lower() == "true")
        else:
            answers |= {f"{question}.{key}": cell_text(value) for key, value in field.items()}
    return answers


def potato(cells: Cells) -> Answers:
    """Its tables have a column for each option of a scheme, which is filled if that was chosen."""
    schemes: dict[str, dict[str, Any]] = {}
    spans: list[dict[str, Any]] = []
    for column, cell in cells.items():
        scheme, _, option = column.partition(":::" if ":::" in column else ".")
        if scheme in _POTATO_SPANS or option == "_spans":
            marked = parsed(cell)
            for group in marked.values() if isinstance(marked, dict) else [marked]:
                spans += objects_in(group)
        elif column in ("label_annotations", "labels") and isinstance(given := parsed(cell), dict):
            schemes |= {name: value for name, value in given.items() if isinstance(value, dict)}
        elif option and not option.startswith("_") and cell:
            schemes.setdefault(scheme, {})[option] = cell
    answers = {"spans": _spans(spans)} if spans else {}
    for scheme, given in schemes.items():
        chosen = (key for key in given if key not in _POTATO_TEXTS and given[key] != "false")
        if options := _options(given[key] if key in _POTATO_VALUES else key for key in chosen):
            answers[scheme] = options
    return answers


def doccano(cells: Cells) -> Answers:
    labels, notes = parsed(cells["label"]), parsed(cells["Comments"])
    if cells[QUESTIONS] or cells["entities"] or cells["label"].startswith("[["):
        raise InputError(
            f"This export answers {cells[QUESTIONS] or 'with spans'}, and only a label alone is "
            "read from Doccano's export: fetch a round with `saring annotate pull`, or import a "
            "table with a row for each vote."
        )
    return {
        "label": _options(labels if isinstance(labels, list) else cells["label"].split("#")),
        "note": "\n".join(map(str, notes)) if isinstance(notes, list) else cells["Comments"],
    }


READERS: dict[str, Callable[[Cells], Answers]] = {
    reader.__name__: reader
    for reader in (label_studio_results, label_studio_columns, mturk, potato, doccano)
}


def _is_boolean(value: object) -> bool:
    return str(value).lower() in ("true", "false", "")


def _options(chosen: Iterable[object]) -> str:
    return ";".join(sorted(filter(None, map(cell_text, chosen))))


def _spans(spans: list[dict[str, Any]], start: str = "start", end: str = "end") -> str:
    return json.dumps([
        {"start": span.get(start), "end": span.get(end), "text": span.get("text", span.get("span"))}
        for span in spans
    ])  # fmt: skip
