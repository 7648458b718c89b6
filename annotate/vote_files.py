"""Votes gathered elsewhere, in any of the layouts that they come in."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..core import InputError
from ..core.errors import some
from ..core.labels import SKIP, fold
from ..core.project import PathLike
from ..core.tables import open_content
from .doccano.archive import Example, archived_examples, is_archive, member_examples
from .vote_matrix import Vote
from .vote_tables import Columns, FileVote, table_votes
from .votes import AnswerReader

# What spreadsheets and statistics programs write for no answer.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-"}


def read_votes(
    file: PathLike,
    *,
    item_column: str | None = None,
    text_column: str | None = None,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
) -> list[Vote]:
    """The (item, annotator, label) votes in a file, with no project.

    Labels and names that differ only in case or spacing are one, under their first spelling.
    """
    renamed = {fold(old): new for old, new in (mapping or {}).items()}
    labels: dict[str, str] = {}
    names: dict[str, str] = {}
    votes = []
    found = file_votes(Path(file), Columns(item_column, text_column, annotators))
    spelt = {
        typed: renamed.get(fold(typed), typed) for typed in dict.fromkeys(v.label for v in found)
    }
    meant = {typed: labels.setdefault(fold(label), label) for typed, label in spelt.items()}
    for vote in found:
        if meant[vote.label].lower() != SKIP:
            name = names.setdefault(vote.annotator.casefold(), vote.annotator)
            votes.append((vote.item, name, meant[vote.label]))
    return votes


def file_votes(path: Path, columns: Columns, reader: AnswerReader | None = None) -> list[FileVote]:
    """Every answered cell. With `reader`, the project's labels help to tell the columns apart."""
    found = _votes_in(path, columns, reader)
    blank = {
        typed
        for typed in {vote.label for vote in found}
        if typed.lower() in _BLANKS and not (reader and reader.read(typed))
    }
    votes = [vote for vote in found if vote.label not in blank]
    if not votes:
        raise InputError(f"{path.name} holds no votes: check that the labels were saved in it.")
    if nameless := sorted({vote.row for vote in votes if not (vote.item and vote.annotator)}):
        raise InputError(
            f"{path.name} has a vote with no item or no annotator in row {some(nameless)}: "
            "fill that in, or delete the row."
        )
    return votes


def _votes_in(path: Path, columns: Columns, reader: AnswerReader | None) -> list[FileVote]:
    if path.is_dir():
        members = [member_examples(open_content(file)) for file in _filled(path)]
        return [vote for examples in members for vote in _doccano(examples)]
    content = open_content(path)
    if is_archive(content.data):
        return list(_doccano(archived_examples(content.data, path)))
    return table_votes(content, columns, reader)


def _filled(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.jsonl") if file.read_bytes().strip())


def _doccano(examples: Iterator[Example]) -> Iterator[FileVote]:
    for one in examples:
        if one.labels:
            label = " + ".join(one.labels)
            yield FileVote(
                one.line, one.key or one.id, one.key, one.text, one.member, label, one.note
            )
