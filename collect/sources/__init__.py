"""Where posts come from. A new kind of file is a `FileSource` and a line in `FILE_SOURCES`."""

from collections.abc import Iterator
from operator import attrgetter

from ...core.posts.nested import DEPTH
from ...core.posts.reading import Reading
from ...core.posts.rows import RECORD, RowReader
from ...core.tables import Content, Problem, Row, Table, cell_text
from .base import FileSource, Narrowing
from .chats import MessengerFile, TelegramFile, WhatsAppFile
from .files import TableFile
from .x.tweets import TweetFile
from .youtube.comments import CommentFile

# The first that recognises a file reads it.
FILE_SOURCES: list[type[FileSource]] = [
    TelegramFile,
    MessengerFile,
    WhatsAppFile,
    CommentFile,
    TweetFile,
    TableFile,  # takes any file, so it comes last
]
_DETAILS = ["id", "text", "created_at", "author", "thread", "parent", "platform", "url"]


def source_for(content: Content, reading: Reading, narrowing: Narrowing) -> FileSource:
    return _known_source(content, reading, narrowing) or TableFile(content, reading, narrowing)


def table_of_posts(content: Content, reading: Reading) -> tuple[Table, str]:
    """Any file of posts as a table, with its own columns if it has some, and the text's column."""
    source = _known_source(content, reading, Narrowing())
    if source and not (isinstance(source, TweetFile) and source.has_rows()):
        details = attrgetter(*_DETAILS)
        rows = (
            Row(number, dict(zip(_DETAILS, map(cell_text, details(post)), strict=True)))
            for number, post in enumerate(source.posts(), start=1)
        )
        return Table(content.path, _DETAILS, rows, source.problems), "text"
    table = reading.table(content, with_authors=False)
    reader = RowReader(table, reading, text_only=True)
    # A format may take the text from one of several columns.
    column = reader.text_columns[0] if len(reader.text_columns) == 1 else "post_text"

    def rows_with_texts() -> Iterator[Row]:
        for row, post in reader.posts(table.rows):
            row.cells.pop(DEPTH, None)
            # A cell that gives no text has a record, or a word such as "[deleted]".
            if not post.text and any(map(row.cells.get, reader.text_columns)):
                reason = RECORD if reader.holds_record(row.cells) else "no text"
                table.problems.append(Problem(row.number, reason))
            else:
                row.cells.setdefault(column, post.text)
                yield row

    columns = [name for name in dict.fromkeys([*table.columns, column]) if name != DEPTH]
    return Table(content.path, columns, rows_with_texts(), table.problems), column


def _known_source(content: Content, reading: Reading, narrowing: Narrowing) -> FileSource | None:
    if reading.details:  # Only a table has columns to choose.
        return None
    sources = (kind(content, reading, narrowing) for kind in FILE_SOURCES[:-1])
    return next((kind for kind in sources if kind.recognises() and kind.honours_columns()), None)
