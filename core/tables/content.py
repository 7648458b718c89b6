"""What a file holds, judged by its bytes, because file endings lie."""

import gzip
import io
import json
import logging
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TypeAlias

from charset_normalizer import from_bytes

from ..errors import InputError
from ..progress import task
from .limits import MAX_BYTES, MAX_LINE_CHARACTERS, ROW_BYTES, check_size, room_for
from .table import column_names

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd
if TYPE_CHECKING:
    from pandas import DataFrame
else:
    DataFrame = Any  # pandas is slow to import.

log = logging.getLogger("saring")

TableSource: TypeAlias = str | Path | DataFrame
Kind = Literal["workbook", "parquet", "json", "text"]

# An object or a list, perhaps assigned to a variable as in X's own archive.
JSON_START = re.compile(r'\s*(?:window\.[\w.]+\s*=\s*)?(?=\{\s*["}]|\[\s*["{\[\]])')
_NO_TABLE = re.compile(r"(?i)%PDF|\{\\rtf|<!doctype|<html|<\?xml")
# Posts are messy, so an encoding must decode every byte, but need not give likely prose.
_ANY_PROSE: Any = {"steps": 1, "chunk_size": 1, "threshold": 10, "preemptive_behaviour": False}
# UTF-8's mark, emoji and curly quotes, which Windows-1252 would garble.
_UTF_8_SIGNS = (b"\xef\xbb\xbf", b"\xf0\x9f", b"\xe2\x80")
_DECODER = json.JSONDecoder(strict=False)  # Scrapers leave tabs and line ends in strings.
# A frame of data, or the skippable one with which parallel compressors begin.
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
# Reddit's dumps are packed with a window of 2 GiB.
open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})


@dataclass(frozen=True)
class TableOptions:
    """What the user says of a file where its bytes cannot tell."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}: try cp1256.") from None
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"{self.delimiter!r} is no delimiter: give one character, or tab.")


_NOT_OFFERED = TableOptions()  # for a command that has no such options


@dataclass(frozen=True)
class Content:
    """A file's unpacked bytes. With a `stream`, which opens it anew, `data` is only the start."""

    path: Path
    kind: Kind
    data: bytes
    stream: Callable[[], BinaryIO] | None = None
    options: TableOptions = _NOT_OFFERED

    def open(self) -> BinaryIO:
        return self.stream() if self.stream else io.BytesIO(self.data)

    def text(self, newline: str | None = None) -> io.TextIOWrapper:
        return text_of(self.open(), self._encoding, newline)

    def lines(self, newline: str | None = None) -> Iterator[str]:
        """Its lines. In a stream, a broken character is left for the reader of its row."""
        strict = bool(self.options.encoding and not self.stream)
        return checked_lines(lines_of(self.text(newline)), self.path, strict=strict)

    @cached_property
    def document(self) -> Any:
        """The whole file as one JSON value."""
        text = self.text().read()
        start = JSON_START.match(text)
        return parse_json(text[start.end() if start else 0 :].rstrip().removesuffix(";"))

    @cached_property
    def _encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        # JSON is Unicode, so its first bytes tell, and a broken character costs only its record.
        data = _whole_characters(self.data[:4]) if self.kind == "json" else self.data
        has_utf_8_sign = any(sign in data for sign in _UTF_8_SIGNS)
        possible = ["utf_8", "utf_16"] + ([] if has_utf_8_sign else ["cp1252"])
        best = from_bytes(data, cp_isolation=possible, **_ANY_PROSE).best()
        name, option = self.path.name, self.options is not _NOT_OFFERED
        cure = 'save it as "CSV UTF-8"' + (", or name its --encoding" if option else "")
        if best is None:
            lines = enumerate(text_of(io.BytesIO(data), "utf-8"), start=1)
            number = next((number for number, line in lines if has_broken_character(line)), 1)
            raise InputError(f"{name} is not UTF-8 in line {number}: mend that line, or {cure}.")
        if best.encoding == "cp1252":
            log.warning("%s is read as Windows-1252, which has no emoji: %s.", name, cure)
        return best.encoding


def path_of(source: TableSource) -> Path:
    """The file, or for a DataFrame the name by which messages call it."""
    return Path(source) if isinstance(source, str | os.PathLike) else Path("DataFrame")


def sources_in(given: TableSource | Iterable[TableSource]) -> list[TableSource]:
    """One file or DataFrame, or several, as a list."""
    single: Any = given
    return (
        [single] if isinstance(given, str | os.PathLike) or hasattr(given, "columns") else [*single]
    )


def open_content(
    source: TableSource, options: TableOptions | None = None, start: int | None = None
) -> Content:
    """Read a file, unpacking it if it is compressed. With `start`, only those bytes are held."""
    path, options = path_of(source), options or _NOT_OFFERED
    if not isinstance(source, str | os.PathLike):
        return Content(path, "json", _json_lines(source))
    unpack = unpacker_of(path)
    stream: Any = partial(unpack or open, path, "rb")
    size, room = path.stat().st_size, min(MAX_BYTES, room_for(path.stat().st_size))
    try:
        with stream() as file:
            if unpack:
                # Measured first, which also finds damage now, and not hours into the work.
                with task(f"Checking {path.name}, in MB") as advance:
                    while (start or size <= room) and (part := file.read(1 << 20)):
                        size += len(part) + ROW_BYTES * part.count(b"\n")
                        advance(1)
            check_size(0 if start else size, path, room)
            file.seek(0)
            data = file.read(start)
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError):
        kind = "gzip" if unpack is gzip.open else "Zstandard"
        raise InputError(f"{path.name} is a damaged {kind} file: copy it again.") from None
    data = _whole_characters(data) if len(data) == start else data
    return Content(path, kind_of(data, path), data, stream if start else None, options)


def _whole_characters(start: bytes) -> bytes:
    """A file's start, up to two bytes of ASCII, so that no character is cut in half."""
    ends = (end for end in range(len(start), 0, -2) if start[end - 2 : end].isascii())
    return start[: next(ends, None)]


def unpacker_of(path: Path) -> Callable[..., Any] | None:
    """What opens a compressed file."""
    if not path.is_file():
        raise InputError(f"There is no file {path}: check its name and folder.")
    with path.open("rb") as file:
        magic = file.read(4)
    return gzip.open if magic[:2] == b"\x1f\x8b" else open_zstd if magic in _ZSTD else None


def kind_of(data: bytes, path: Path) -> Kind:
    # Without its NULs and its byte-order mark, UTF-16 begins as any other text does.
    head = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")
    if len(data) <= 4096 and not head.strip():
        raise InputError(f"{path.name} is empty: check that it was saved or exported whole.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if data.startswith(b"PAR1"):
        return "parquet"
    if JSON_START.match(head) or (is_named_json_lines(path) and '{"' in head):
        return "json"
    if _NO_TABLE.match(head):
        raise InputError(f'{path.name} is not text that Saring can read: save it as "CSV UTF-8".')
    return "text"


def is_named_json_lines(path: Path) -> bool:
    return not {".jsonl", ".ndjson"}.isdisjoint(map(str.lower, path.suffixes))


def _json_lines(frame: DataFrame) -> bytes:
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    if frame.empty:
        raise InputError("The DataFrame is empty: check how it was made.")
    columns = column_names([*map(str, frame.columns)])
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    encode = json.JSONEncoder(default=lambda cell: getattr(cell, "tolist", cell.__str__)()).encode
    return "\n".join(encode(dict(zip(columns, row, strict=True))) for row in rows).encode()


def text_of(file: BinaryIO, encoding: str, newline: str | None = None) -> io.TextIOWrapper:
    """A file's text, in which a byte that cannot be decoded becomes a lone surrogate."""
    encoding = re.sub(r"(?i)^utf[-_]?8$", "utf-8-sig", encoding)
    errors = "replace" if re.search("16|32", encoding) else "surrogateescape"
    return io.TextIOWrapper(file, encoding, errors, newline)


def has_broken_character(text: str) -> bool:
    return not text.isascii() and bool(re.search(r"[\udc80-\udcff]", text))


def parse_json(text: str) -> Any:
    if has_broken_character(text):
        raise UnicodeError
    return _DECODER.decode(text)


def lines_of(text: io.TextIOWrapper) -> Iterator[str]:
    return iter(partial(text.readline, MAX_LINE_CHARACTERS), "")


def checked_lines(lines: Iterable[str], path: Path, *, strict: bool = False) -> Iterator[str]:
    for number, line in enumerate(lines, start=1):
        if line.count("\0") > 3:
            fault = "a run of NUL bytes, so the file is damaged or not UTF-8: use another copy"
        elif len(line) == MAX_LINE_CHARACTERS:
            fault = f"over {MAX_LINE_CHARACTERS:,} characters: give each post a line of its own"
        elif strict and has_broken_character(line):
            fault = "a broken character: mend it"
        else:
            yield line
            continue
        raise InputError(f"Line {number} of {path.name} has {fault}, or delete that line.")


def decode(data: bytes, path: Path) -> str:
    return "".join(Content(path, "text", data).lines())
