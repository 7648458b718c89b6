"""The chats that Telegram Desktop, WhatsApp and Messenger export."""

import hashlib
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar

from ...core import InputError
from ...core.posts import Post
from ...core.posts.dates import DateReader, iso_date
from ...core.posts.platforms import MESSENGER, TELEGRAM, WHATSAPP, title_of
from ...core.tables import Content, Problem, cell_text, is_named_table, json_records, plain
from ...core.tables.limits import check_size, room_for
from .base import Entries, FileSource

Record = dict[str, Any]

_SYSTEM = "a system message"
_DATE = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?"
_CLOCK = r"(?:[^\d\s\[\],.:-]{2,12} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[^\W\d][\w.\s]{0,12}?)?"
_STAMP = rf"(?P<date>{_DATE}),?\s(?P<clock>{_CLOCK})"
# A phone's language sets the form of the date, but not what stands around it.
_STYLES = [
    re.compile(rf"[\u200e\u200f\ufeff]*{style}(?P<rest>.*)", re.DOTALL)
    for style in (
        rf"\[{_STAMP}\]\s",  # iPhone
        rf"{_STAMP}\s[-–]\s",  # Android
        rf"\[(?P<clock>{_CLOCK}),\s(?P<date>{_DATE})\]\s",  # copied from WhatsApp Web
    )
]
# In any language and order: a date and a time, and then a sender.
_ANY_STAMP = re.compile(
    r"\W{0,3}(?=\d)(?=.{0,30}\d\d?[:.]\d\d)(?=.{0,30}\d+\W{1,2}\d+\W{1,2}\d).{11,91}?\D:\s"
)
_HALVES = dict.fromkeys(["上午", "凌晨", "清晨", "早上", "오전", "முற்பகல்"], "AM")
_HALVES |= dict.fromkeys(["中午", "下午", "傍晚", "晚上", "오후", "பிற்பகல்"], "PM")
_READ_IN_DATES = {"", "am", "pm", "pg", "ptg", "pagi", "petang", "tengahhari", "malam"}
_DIRECTION_MARKS = re.compile(r"[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_NOTICE = re.compile(r"\n| (?:changed|created|added|removed|menukar|mencipta|menambah) ")
# What stands in for a file, at the start of a message on Android and at its end on an iPhone.
_ATTACHMENT = re.compile(
    r"\A\u200e?<[^\W\d][^<>\n]*>(?:\n|\Z)"
    r"|\A[^\n]+\.(?:jpe?g|png|webp|gif|mp[34]|m4a|opus|aac|vcf|pdf|(?:doc|xls|ppt)x?|zip|apk)"
    r"(?: \([^()\n]+\)(?:\n|\Z)| (?:• [^\n]*)?\u200e[^\n]*\Z)"
    r"|\s?\u200e(?:<[^<>\n]+>|[^\W\d][\w ]{3,30})\Z"
    r"|\s<[^<>\n]*(?:edit|sunting)[^<>\n]*>\Z"
)
_PLACEHOLDER = re.compile(
    r"(?is)\u200e(?!\W?@).*|null|(?:image|video|audio|sticker|gif|document|contact card) omitted"
    r"|(?:this message was deleted|you deleted this message|waiting for this message)(?:\..*)?"
    r"|(?:mesej|pesan) ini (?:telah )?di(?:padam(?:kan)?|hapus)\.?"
    r"|anda (?:telah )?m\w+ mesej ini\.?"
    r"|missed (?:group )?(?:voice|video) call|(?:live )?(?:location|lokasi)(?: shared|: https\S+)"
    r"|(?:POLL|TINJAUAN):\n.*"
)


class ChatFile(FileSource):
    """An exported chat. Its posts are private: see `platforms.shares_text`."""

    platform: ClassVar[str]

    def honours_columns(self) -> bool:
        """Read as a mere table, or as another platform's, a chat would be shared."""
        for flag, given, usual in (
            ("--text-column", self.text_column, ("text", "content")),
            ("--id-column", self.id_column, ("id",)),
            ("--platform", self.reading.platform, (self.platform,)),
        ):
            if given is not None and plain(given) not in usual:
                raise InputError(
                    f"{self.content.path.name} is a chat from {title_of(self.platform)}, which "
                    f"needs no {flag}: leave that out."
                )
        return True

    @cached_property
    def _opening(self) -> list[Record]:
        records = json_records(self.content, []) if self.content.kind == "json" else []
        return _records([record for _, record in islice(records, 20)])


class TelegramFile(ChatFile):
    """Telegram Desktop's JSON: one chat, all of an account's chats, or a chat's bare messages."""

    platform = TELEGRAM

    def recognises(self) -> bool:
        chats = [chat for record in self._opening for chat in _chats_in(record)]
        messages = chain(self._opening, *(_records(chat["messages"])[:20] for chat in chats))
        return any(map(_is_from_telegram, messages))

    def entries(self) -> Entries:
        self.format = "Telegram's export"
        for number, (chat, message) in enumerate(self._messages(), start=1):
            if message.get("type") == "service":
                self.problems.append(Problem(number, _SYSTEM))
            else:
                yield number, _telegram_post(chat, message)

    def _messages(self) -> Iterator[tuple[Record, Record]]:
        nameless: Record = {}
        for _, record in json_records(self.content, self.problems):
            for chat in _chats_in(record) if isinstance(record, dict) else ():
                messages = _records(chat["messages"])
                named = chat if "id" in chat or not messages else chat | _named_by(messages[0])
                yield from ((named, message) for message in messages)
            if isinstance(record, dict) and _is_from_telegram(record):
                yield (nameless := nameless or _named_by(record)), record


def _records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _chats_in(record: Record) -> list[Record]:
    lists = (record.get(key) for key in ("chats", "left_chats"))
    listed = (part.get("list") if isinstance(part, dict) else part for part in lists)
    chats = [record, *(chat for part in listed for chat in _records(part))]
    return [chat for chat in chats if isinstance(chat.get("messages"), list)]


def _is_from_telegram(message: Record) -> bool:
    marked = not message.keys().isdisjoint(("from_id", "actor_id", "date_unixtime", "from"))
    return marked and message.get("type") in ("message", "service") and "id" in message


def _named_by(first: Record) -> Record:
    """An id for a chat that comes without one."""
    return {"id": _digest(*(first.get(key) for key in ("id", "date", "from_id")))[:8]}


def _telegram_post(chat: Record, message: Record) -> Post:
    # Links, mentions and styled words are objects among the plain parts.
    parts = message.get("text") if isinstance(message.get("text"), list) else [message.get("text")]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts or ())
    parent = cell_text(message.get("reply_to_message_id"))
    if parent and (elsewhere := re.sub(r"\D", "", cell_text(message.get("reply_to_peer_id")))):
        parent = parent if elsewhere == str(chat["id"]) else f"{elsewhere}/{parent}"
    forwarded = cell_text(message.get("forwarded_from"))
    return Post(
        "".join(cell_text(text) for text in texts if not isinstance(text, list | dict)),
        id=cell_text(message.get("id")) or None,
        platform=TELEGRAM,
        created_at=iso_date(cell_text(message.get("date_unixtime") or message.get("date"))),
        author=cell_text(message.get("from")) or None,
        author_id=cell_text(message.get("from_id")) or None,
        thread=cell_text(chat["id"]),
        parent=parent or None,
        title=cell_text(chat.get("name")) or None,
        metadata={"forwarded_from": forwarded} if forwarded else None,
        true_id=True,
        numbered="id" in message,
    )


class MessengerFile(ChatFile):
    """A conversation in the JSON that Facebook and Instagram let their users download."""

    platform = MESSENGER

    def recognises(self) -> bool:
        messages = (_records(record.get("messages"))[:20] for record in self._opening)
        return any(
            message.keys() >= {"sender_name", "timestamp_ms"} for message in chain(*messages)
        )

    def entries(self) -> Entries:
        self.format = "Messenger's export"
        return enumerate(_with_ids(self._posts()), start=1)

    def _posts(self) -> Iterator[tuple[str, Post]]:
        for chat in _records([record for _, record in json_records(self.content, self.problems)]):
            title = _mended(chat.get("title")) or None
            for message in _records(chat.get("messages")):
                date, author = cell_text(message.get("timestamp_ms")), message.get("sender_name")
                is_said = message.get("type", "Generic") in ("Generic", "Share")
                post = Post(_mended(message.get("content")) if is_said else "", title=title)
                post.platform, post.thread = MESSENGER, _digest(title)[:8]
                post.author, post.created_at = _mended(author) or None, iso_date(date)
                yield date, post


def _mended(value: object) -> str:
    """Facebook writes each byte of UTF-8 as a character."""
    text = value if isinstance(value, str) else ""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode("utf-8")
    return cell_text(text)


class WhatsAppFile(ChatFile):
    """WhatsApp's exported text, or the archive that has it. It does not show replies."""

    platform = WHATSAPP

    def recognises(self) -> bool:
        return self._style is not None

    def entries(self) -> Entries:
        self.format, messages = "WhatsApp's export", [*self._messages()]
        dates = DateReader(self.content.path.name, self.reading.day_first)
        dates.learn(stamp for _, stamp, _ in messages)
        thread, numbers, posts = _digest(*messages[0][1:])[:8], [], []
        for number, stamp, rest in messages:
            author, *after = re.split(r":\s", rest, maxsplit=1)
            if not after or _is_notice(author):
                self.problems.append(Problem(number, _SYSTEM))
                continue
            text = _ATTACHMENT.sub("", after[0].strip())
            post = Post("" if _PLACEHOLDER.fullmatch(text) else _DIRECTION_MARKS.sub("", text))
            post.author = " ".join(_DIRECTION_MARKS.sub("", author).lstrip("~").split())
            post.platform, post.thread, post.created_at = WHATSAPP, thread, dates.read(stamp)
            post.metadata = None if post.created_at else {"date": stamp}
            numbers.append(number)
            posts.append((stamp, post))
        return zip(numbers, _with_ids(posts), strict=True)

    @cached_property
    def _text(self) -> Content | None:
        content = self.content
        if content.kind != "workbook":
            return content if content.kind == "text" and not is_named_table(content.path) else None
        try:
            with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
                for member in archive.infolist():
                    if re.fullmatch(r"_chat\.txt|[^/]*WhatsApp[^/]*\.txt", member.filename):
                        check_size(member.file_size, content.path, room_for(member.compress_size))
                        data = archive.read(member)
                        return Content(Path(member.filename), "text", data, None, content.options)
        except (zipfile.BadZipFile, zlib.error, RuntimeError):
            return None  # The reader of workbooks says what is wrong with it.
        return None

    @cached_property
    def _style(self) -> re.Pattern[str] | None:
        """The first lines decide, so that a chat pasted in another style stays in its message."""
        lines = [*islice(filter(str.strip, self._text.lines()), 50)] if self._text else []
        style = next((style for line in lines[:3] for style in _STYLES if style.match(line)), None)
        # Below a title, one dated line may be a post that quotes a chat.
        is_chat = style and (style.match(lines[0]) or len([*filter(style.match, lines)]) > 1)
        return style if is_chat else None

    def _messages(self) -> Iterator[tuple[int, str, str]]:
        """Each message's first line, its date and time, and all that follows those."""
        assert self._text and self._style
        start, stamp, lines = 0, "", list[str]()
        for number, line in enumerate(self._text.lines(), start=1):
            if opening := self._style.match(line):
                if lines:
                    yield start, stamp, "".join(lines)
                start, stamp, lines = number, _stamp(opening), [opening["rest"]]
            elif lines:
                lines.append(line)
            elif line.strip():
                self.problems.append(Problem(number, "no date"))
        yield start, stamp, "".join(lines)


def is_chat_line(text: str) -> bool:
    """Whether a text begins as a message does in a chat's export, in whichever style."""
    return bool(_ANY_STAMP.match(text))


def _is_notice(before_colon: str) -> bool:
    """Android has no mark for a notice, and one may quote a group's name that has a colon."""
    return sum(map(before_colon.count, '"“”')) % 2 == 1 or bool(_NOTICE.search(before_colon))


def _stamp(opening: re.Match[str]) -> str:
    """The date and time for `DateReader`, which leaves out those with an unknown half of day."""
    before, clock = re.split(r"(?=\d)", opening["clock"], maxsplit=1)
    clock = re.sub(r"(?<=\d)\.(?=\d)", ":", " ".join(clock.split()))
    date = opening["date"].replace(" ", "").rstrip(".")
    half = _HALVES.get(before.strip(), before.strip())
    if plain(re.sub(r"\d", "", clock) + half) not in _READ_IN_DATES:
        return f"{date} ({opening['clock']})"
    return f"{date} {clock} {half}".strip()


def _with_ids(posts: Iterable[tuple[str, Post]]) -> Iterator[Post]:
    """Messages have no ids. Who wrote what and when gives the same one in a later export."""
    copies = Counter[str]()
    for stamp, post in posts:
        copies[digest := _digest(stamp, post.author, post.text)] += 1
        post.id, post.true_id = f"m-{digest}-{copies[digest]}", True
        yield post


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
