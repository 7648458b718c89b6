"""What every column of a release means: for its card, its codebook and its Croissant metadata."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...annotate import kind_of
from ...core.files import write_text
from ...core.questions import LABEL_QUESTION, Question
from ...core.reports import markdown_text, render
from ..answers import ANSWER_SHOWN, CONTEXT_SHOWN, columns_of, questions_in
from .release import data_file
from .votes import votes_file

if TYPE_CHECKING:
    from pyarrow import DataType

_MEANINGS = {
    "id": "the post's id on its platform or in its file; Saring made those that start with `s-` "
    "or `m-`",
    "text": "the post; null where it is withheld",
    "group": "shared by posts that must stay in one split or fold",
    "votes": "each annotator's latest vote, under a pseudonym, and numbered as `label` is",
    "decided_by": "how the label was reached: by votes (unanimous, majority, single, dawid-skene), "
    "by an expert, as gold, by a model, or imported from other data",
    "round": "the round of annotation that decided the label, if one did",
    "changed_as_suspect": "the label was changed after a detector doubted it",
    "testable": "false for the posts that belong in no test set: gold, the guideline's examples, "
    "and those that a model chose or labelled",
    "keywords": "those of the project's keywords that the post holds; null where it is withheld",
    "source": "the file, service or corpus that it came from",
    "date": "the day on which it was posted, as YYYY-MM-DD; null if not known",
    "from_x": "it is from X, or has an id like X's",
    "position": "its place in the order of arrival",
    "platform": "where it was posted; null if not known",
    ANSWER_SHOWN: "the questions whose votes count for no agreement, because the guideline quoted "
    "the post",
    CONTEXT_SHOWN: "annotators saw it beside the post that it answers, or its title",
}


class CodebookEntry(NamedTuple):
    """A column, with its Arrow type, and its meaning as Markdown."""

    name: str
    type: "DataType"
    meaning: str


def data_columns(folder: Path, manifest: Mapping[str, Any]) -> list[CodebookEntry]:
    """The columns that the data files in `folder` have."""
    from pyarrow.parquet import read_schema

    schema = read_schema(folder / data_file("train"))
    meanings = _MEANINGS | {LABEL_QUESTION: f"its final label: {_numbered(manifest['labels'])}"}
    if "metadata" in schema.names:
        names = ", ".join(part.name for part in schema.field("metadata").type)
        meanings["metadata"] = f"{markdown_text(names)}, as collected and not masked"
    for question in questions_in(manifest):
        meanings |= zip(columns_of(question), _answer_meanings(question), strict=True)
    return [CodebookEntry(field.name, field.type, meanings[field.name]) for field in schema]


def vote_columns(folder: Path, manifest: Mapping[str, Any]) -> dict[str, list[CodebookEntry]]:
    """By question, the columns of its file of votes in `folder`."""
    from pyarrow import string

    def columns(question: Question) -> list[CodebookEntry]:
        kind = kind_of(question)
        answer = "the names of the chosen options, joined by `;`, or `none`"
        if kind.single:
            answer = "the name of the chosen option"
        elif kind.marks_text:
            answer = "a JSON list of [start, end) in code points of `text`, for released posts only"
        meanings = {
            "item": "the `id` of a row, or `unreleased-N` for a post that has none",
            "annotator": "a pseudonym, which is the same in all files",
            question.name: answer,
            "round": "the round in which the vote was given",
        }
        return [CodebookEntry(name, string(), meaning) for name, meaning in meanings.items()]

    asked = [Question(LABEL_QUESTION, options=(*manifest["labels"],)), *questions_in(manifest)]
    voted = (question for question in asked if (folder / votes_file(question.name)).is_file())
    return {question.name: columns(question) for question in voted}


def write_codebook(folder: Path, manifest: Mapping[str, Any]) -> None:
    text = render(
        Path(__file__).with_name("codebook.md.jinja"),
        data=data_columns(folder, manifest),
        votes={votes_file(name): part for name, part in vote_columns(folder, manifest).items()},
        type_name=_type_name,
    )
    write_text(folder / "codebook.md", text)


def _answer_meanings(question: Question) -> tuple[str, str, str]:
    kind, wording = kind_of(question), markdown_text(question.wording)
    if kind.marks_text:
        values = "by the majority on each character, as [start, end) in code points of `text`"
    elif kind.single:
        values = f"by the majority: {_numbered(question.options)}"
    else:
        values = f"by the majority on each of {markdown_text(', '.join(question.options))}"
    asked = f", asked when {markdown_text(question.condition)}" if question.when else ""
    nothing = " (from 0 to 0: for none of these)" if kind.marks_text else ""
    return (
        f"{wording} ({question.kind}{asked}), {values}; null if not asked or undecided",
        f"the votes for each part of `{question.name}`{nothing}",
        f"how many people answered `{question.name}`",
    )


def _numbered(options: Any) -> str:
    return ", ".join(f"{number} is {markdown_text(name)}" for number, name in enumerate(options))


def _type_name(type_: Any) -> str:
    from pyarrow import types

    if types.is_list(type_):
        return f"list of {_type_name(type_.value_type)}"
    if types.is_struct(type_):
        parts = (f"{markdown_text(part.name)}: {_type_name(part.type)}" for part in type_)
        return f"({', '.join(parts)})"
    return str(type_)
