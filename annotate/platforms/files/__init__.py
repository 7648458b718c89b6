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
from .origins import origin_columns, platform_in
from .reading import file_votes
