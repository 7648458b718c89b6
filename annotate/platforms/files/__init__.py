"""Files of votes that were gathered elsewhere, in any layout or known format."""

from .answers import (
    answer_reader,
    columns_by_question,
    read_answers,
    read_model_answers,
    warn_of_empty_cells,
)
from .base import Columns, FileVote, VoteFile
from .measuring import ReadVotes, read_vote_file
from .reading import file_votes

__all__ = [
    "Columns",
    "FileVote",
    "ReadVotes",
    "VoteFile",
    "answer_reader",
    "columns_by_question",
    "file_votes",
    "read_answers",
    "read_model_answers",
    "read_vote_file",
    "warn_of_empty_cells",
]
