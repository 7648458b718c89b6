"""The contract of a source: it yields posts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ...core.posts import MAX_POST_CHARACTERS, Post, Stored
from ...core.posts.reading import Reading
from ...core.tables import Content, Problem
from ...core.text import KeywordMatcher

Entries = Iterator[tuple[int, Post | None]]
SUBREDDIT = "subreddit"
_MOST_LISTED = 1000


@dataclass(frozen=True)
class Narrowing:
    """The posts wanted of a file: in one of the `subreddits`, with one of the `keywords`."""

    subreddits: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()

    @classmethod
    def of(cls, subreddits: Iterable[str] | None, keywords: Iterable[str] | None) -> "Narrowing":
        names = (name.strip("/ ").lower().removeprefix("r/") for name in _listed(subreddits))
        return cls((*names,), (*_listed(keywords),))

    def __bool__(self) -> bool:
        return bool(self.subreddits or self.keywords)

    def __str__(self) -> str:
        places = ", ".join(f"r/{name}" for name in self.subreddits)
        return "; ".join(filter(None, (places, ", ".join(self.keywords))))

    def wants(self, post: Post | None) -> bool:
        if post is None:
            return False
        if self.subreddits:
            details = (post.metadata or {}).items()
            places = (value for key, value in details if key.lower() == SUBREDDIT)
            if next(places, "").strip().lower().removeprefix("r/") not in self.subreddits:
                return False
        return not self.keywords or bool(self._matcher.find(post.text))

    def may_want(self, line: str) -> bool:
        """A quick test on a line of JSON, which is true wherever `wants` would be."""
        return not self.subreddits or bool(self._subreddit.search(line))

    @cached_property
    def _matcher(self) -> KeywordMatcher:
        return KeywordMatcher(self.keywords)

    @cached_property
    def _subreddit(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, self.subreddits))
        return re.compile(rf'"{SUBREDDIT}"\s*:\s*"(?i:(?:r/)?(?:{names}))"')


def _listed(names: Iterable[str] | None) -> Iterable[str]:
    return [names] if isinstance(names, str) else names or ()


class PostSource(ABC):
    """A file, or a page from a service. `problems` gathers the entries that were skipped."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []

    @abstractmethod
    def entries(self) -> Entries:
        """Each entry's row number and its post, or None if it has no text."""

    def posts(self) -> Iterator[Post]:
        return self._usable(self.entries())

    def _usable(self, entries: Entries) -> Iterator[Post]:
        for number, post in entries:
            if post is None or not post.text or post.text.isspace():
                self.problems.append(Problem(number, "no text"))
            elif len(post.text) > MAX_POST_CHARACTERS:
                self.problems.append(Problem(number, f"over {MAX_POST_CHARACTERS:,} characters"))
            else:
                yield post


class FileSource(PostSource):
    """A kind of file for `collect import`. `left_out` counts the posts that were not wanted.

    `format`, `columns` and `metadata` say what it was taken for, and which column for what.
    A dump may have millions of problems, so those past the first thousand are `unlisted`.
    """

    def __init__(self, content: Content, reading: Reading, narrowing: Narrowing) -> None:
        super().__init__()
        self.content, self.reading, self.narrowing = content, reading, narrowing
        self.text_column, self.id_column = reading.text.chosen, reading.post_id.chosen
        self.format: str | None = None
        self.columns: dict[str, str] = {}
        self.metadata: list[str] = []
        self.left_out = self.unlisted = 0

    @abstractmethod
    def recognises(self) -> bool:
        """Whether the file is of this kind, judged by its content."""

    def honours_columns(self) -> bool:
        """Whether it reads the columns that the user named. If not, the next source is tried."""
        return self.text_column is None and self.id_column is None

    def posts(self) -> Iterator[Post]:
        entries = filter(self._is_wanted, self.entries()) if self.narrowing else self.entries()
        for post in self._usable(entries):
            post.platform = self.reading.platform or post.platform
            yield post
            if self.content.stream and len(self.problems) > _MOST_LISTED:
                self.unlisted += len(self.problems) - _MOST_LISTED
                del self.problems[_MOST_LISTED:]

    def _is_wanted(self, entry: tuple[int, Post | None]) -> bool:
        wanted = self.narrowing.wants(entry[1])
        self.left_out += not wanted
        return wanted

    def check(self, stored: Stored) -> None:
        """May refuse the outcome, before it is committed."""
