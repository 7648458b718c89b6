"""JSON in which comments stand inside their video, and replies inside their comment, as a table.

An object's keys become columns such as `user.name`, and the video's such as `thread.title`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import Any

from ..tables import TEXT, Content, Problem, Role, Row, Table, cell_text, json_records, plain

DEPTH = "(depth)"  # How many comments a reply stands inside.
_COMMENTS = r"(?:comments|komen)(?:_?(?:full|list))?|comment_?list"
_REPLIES = rf"{_COMMENTS}|replies(?:_?list)?|reply_?(?:comment|list)|children|balasan"
# The key of a list of posts, such as `replies`, `_replies` or `latestComments`.
_LIST = re.compile(rf"(?i)(?!.*parent)[\w ]*(?:{_REPLIES})")
_LIST_IN_FILE = re.compile(rf'(?i)(?:{_REPLIES})"\s*:\s*[\[{{]'.encode())
# Names that suggest replies, though too weakly to read them as posts.
_ANSWERS = re.compile(r"(?i)reply|responses?|answers|jawapan")
_MARKUP = ("indices", "offset", "start")
_ABOUT_THREAD = re.compile(r"(video)?id|title|caption|\w*url|extractorkey|channel")
_AUTHORS = ("user.", "author.", "from.")
_FEW = 30  # With no more keys than this, a thread's are all kept. A platform's own has hundreds.
_OPENING = 200

Record = dict[str, Any]


@lru_cache(4096)
def names_posts(key: str) -> bool:
    """Whether a list under this name holds comments or replies."""
    return bool(_LIST.fullmatch(key))


def suggests_replies(column: str) -> bool:
    return any(names_posts(key) or _ANSWERS.fullmatch(key) for key in column.split("."))


def holds_posts(value: object, text: Role, *, listed: bool = False) -> bool:
    """Whether a record with a text stands in a list, at any depth. `value` may be `listed`."""
    waiting = [(value, listed)]
    for inner, in_list in waiting:
        if isinstance(inner, list):
            waiting += [(member, True) for member in inner]
        elif isinstance(inner, dict) and inner.keys().isdisjoint(_MARKUP):
            if in_list and text.candidates([str(key) for key in inner if type(inner[key]) is str]):
                return True
            waiting += [(member, in_list) for member in inner.values()]
    return False


class NestedJson:
    """A JSON file whose posts may stand inside each other. `text` may be a dotted path."""

    def __init__(self, content: Content, text: Role) -> None:
        self._content, self._text = content, text
        self._path = (text.chosen or "").split(".")

    @cached_property
    def keys(self) -> list[str]:
        """The keys of the first posts."""
        return _keys(islice(self._posts([]), _OPENING))

    @property
    def has_replies(self) -> bool:
        # Few comments have replies, so the first may be far down.
        opening = islice(self._posts([]), _OPENING if self._content.stream else None)
        return bool(_LIST_IN_FILE.search(self._content.data)) and any(
            DEPTH in post for _, post in opening
        )

    @property
    def has_authors(self) -> bool:
        """Whether the posts have an object for their author."""
        named = any(key.startswith(_AUTHORS) for key in self.keys)
        return named and bool(self._text.candidates([key for key in self.keys if "." not in key]))

    def table(self, line_wanted: Callable[[str], bool] | None = None) -> Table:
        """A dump is too long to read twice, so it has the columns of its first posts."""
        problems: list[Problem] = []
        keys = self.keys if self._content.stream else _keys(self._posts([]))
        columns = [*dict.fromkeys([*keys, DEPTH])]
        rows = (
            Row(number, {column: cell_text(post.get(column)) for column in columns})
            for number, post in self._posts(problems, line_wanted)
        )
        return Table(self._content.path, columns, rows, problems)

    def _posts(
        self, problems: list[Problem], line_wanted: Callable[[str], bool] | None = None
    ) -> Iterator[tuple[int, Record]]:
        inside = 0  # A row's number counts the posts inside the records before it.
        for number, record in self._records(problems, line_wanted):
            if not isinstance(record, dict):
                problems.append(Problem(number, "not an object"))
                continue
            inside -= 1
            for post in self._unnested(record):
                inside += 1
                yield number + inside, post

    def _records(
        self, problems: list[Problem], line_wanted: Callable[[str], bool] | None
    ) -> Iterable[tuple[int, Any]]:
        """A file that is only `{"videos": [...]}` gives those."""
        records = json_records(self._content, problems, line_wanted)
        opening = [*islice(records, 2)]
        match opening:
            case [(_, dict(only))] if not any(map(self._leads_to_posts, only)):
                lists = [value for value in only.values() if value and _are_records(value)]
                if len(lists) == 1 and not self._text_key(only):
                    return enumerate(lists[0], start=1)
        return chain(opening, records)

    def _unnested(self, record: Record) -> Iterator[Record]:
        fields, below = self._flattened(record)
        if self._is_thread(fields, record, below):
            kept = (key for key in fields if fields[key] is not None)
            kept = (
                key for key in kept if len(fields) <= _FEW or _ABOUT_THREAD.fullmatch(plain(key))
            )
            about, depth, text = {f"thread.{key}": fields[key] for key in kept}, 0, None
        else:
            yield fields
            about, depth, text = {}, 1, self._text_key(fields) if below else None
        waiting = [(inner, depth) for inner in reversed(below)]
        while waiting:
            inner, depth = waiting.pop()
            is_wrapped = inner.keys() == {"kind", "data"} and type(inner["data"]) is dict  # Reddit
            fields, below = self._flattened(inner["data"] if is_wrapped else inner)
            if len(self._path) > 1:
                text = self._text.chosen
                ends = (".".join(self._path[start:]) for start in range(len(self._path)))
                other = next((end for end in ends if end in fields), None)
            else:
                # A post may have its `content`, and the comments under it their `body`.
                other = self._text_key(fields)
                text = text or other
            if text and other and text not in fields:
                fields[text] = fields.pop(other)
            yield fields | about | {DEPTH: depth}
            waiting += [(reply, depth + 1) for reply in reversed(below)]

    def _text_key(self, fields: Record) -> str | None:
        keys = self._text.candidates([key for key in fields if isinstance(fields[key], str)])
        return keys[0] if len(keys) == 1 else None

    def _is_thread(self, fields: Record, record: Record, below: list[Record]) -> bool:
        """Whether the record only holds comments, and is no post itself."""
        if not below and not any(record[key] == [] for key in record if self._leads_to_posts(key)):
            return False
        texts = [key for key, value in fields.items() if isinstance(value, str)]
        if self._text.chosen:
            return not self._text.candidates(texts)
        names = self._text.candidates([key.rpartition(".")[2] for key in texts])
        return not names or {*map(plain, names)} == {"caption"}

    def _leads_to_posts(self, key: str) -> bool:
        return names_posts(key) or key in self._path[:-1]

    def _flattened(self, record: Record) -> tuple[Record, list[Record]]:
        """Its own values by their paths, and the posts that stand in it."""
        fields, below, waiting = {}, [], [("", record)]
        for prefix, inner in waiting:
            for key, value in inner.items():
                if not isinstance(value, dict | list):
                    fields[prefix + key] = value
                elif (posts := self._posts_in(prefix, key, inner)) is not None:
                    below += posts
                elif isinstance(value, dict):
                    waiting.append((f"{prefix}{key}.", value))
                elif key == "edges" and len(value) == 1 and _are_records(value):
                    waiting.append((f"{prefix}{key}.", value[0]))  # as GraphQL has a caption
                else:
                    fields[prefix + key] = value
        return fields, below

    def _posts_in(self, prefix: str, key: str, record: Record) -> list[Record] | None:
        """The posts under `key`: a list of records or texts, or records by their ids."""
        value, outer = record[key], prefix[:-1].rpartition(".")[2]
        if key == "Comments" and "label" in record:
            return None  # the annotators' notes, from Doccano
        if not (self._leads_to_posts(key) or (key in ("data", "items") and names_posts(outer))):
            return None
        if isinstance(value, dict):
            members = [*value.values()]
            by_id = members and _are_records(members) and names_posts(key)
            return members if by_id and TEXT.candidates([*members[0]]) else None
        if _are_records(value):
            return value
        # A table that is saved as one object has lists for all its columns.
        is_column = all(isinstance(other, list) for other in record.values())
        if not is_column and all(type(text) is str for text in value):
            name = key if re.fullmatch(_COMMENTS, key.lower()) else "text"
            return [{name: text} for text in value] if re.fullmatch(_REPLIES, key.lower()) else None
        return None


def _are_records(value: object) -> bool:
    return isinstance(value, list) and all(type(member) is dict for member in value)


def _keys(posts: Iterable[tuple[int, Record]]) -> list[str]:
    return [*dict.fromkeys(key for _, post in posts for key in post)]
