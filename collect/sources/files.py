"""Tables, scrapers' exports and plain text, whichever tool or person wrote them."""

from ...core import InputError
from ...core.posts import Stored
from ...core.posts.platforms import WHATSAPP
from ...core.posts.reading import Reading
from ...core.posts.rows import RECORD, RowReader
from ...core.tables import Content, Problem, plain
from ...core.text.markup import decode_entities
from .base import SUBREDDIT, Entries, FileSource, Narrowing
from .chats import is_chat_line

_TWARC_COLUMNS = {"twarcversion", "referencedtweetsretweetedid"}
_SPREADSHEET_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#ERROR!", "#DIV/0!"}


class TableFile(FileSource):
    """A table, JSON or plain text, whose columns a format or their usual names explain."""

    def __init__(self, content: Content, reading: Reading, narrowing: Narrowing) -> None:
        super().__init__(content, reading, narrowing)
        self._table = reading.table(content, self._may_want if narrowing else None)
        self._reader = reader = RowReader(self._table, reading)
        self.problems, self._chat_lines = self._table.problems, 0
        self.format, self.metadata = reader.format.name or None, reader.metadata
        if narrowing.subreddits and SUBREDDIT not in map(plain, self.metadata):
            raise InputError(f"{content.path.name} names no subreddits: leave out --subreddit.")

    def recognises(self) -> bool:
        return True

    def honours_columns(self) -> bool:
        return True

    def entries(self) -> Entries:
        escaped = not _TWARC_COLUMNS.isdisjoint(map(plain, self._table.columns))
        may_be_chat = len(self._table.columns) == 1 and self.reading.platform in (None, WHATSAPP)
        for (number, cells), post in self._reader.posts(self._table.rows):
            self._chat_lines += may_be_chat and is_chat_line(post.text)
            if escaped:
                post.text = post.text.replace("\\r", "").replace("\\n", "\n")
            if not (self._reader.is_export or post.as_written):
                post.text = decode_entities(post.text)
            if post.text in _SPREADSHEET_ERRORS:
                fault = f"a spreadsheet replaced the text with {post.text}"
                self.problems.append(Problem(number, fault))
            elif not post.text and self._reader.holds_record(cells):
                self.problems.append(Problem(number, RECORD))
            else:
                yield number, post

    def check(self, stored: Stored) -> None:
        # A long message has many lines without a date.
        if self._chat_lines > max(1, stored.given // 20):
            raise InputError(
                f"{self.content.path.name} has dates and senders in its lines, like a chat in a "
                "form that Saring cannot read: export it again as .txt from a phone set to English "
                "or Malay. If it is no chat, give --platform other."
            )
        self.columns = self._reader.columns
        self._reader.check_columns(stored)

    def _may_want(self, line: str) -> bool:
        wanted = self.narrowing.may_want(line)
        self.left_out += not (wanted or line.isspace())
        return wanted
