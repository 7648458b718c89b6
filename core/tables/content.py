"""What a file holds, judged by its bytes, because file endings lie."""

import codecs
import gzip
import io
import json
import logging
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, TextIO

from charset_normalizer import from_bytes

from ..errors import InputError

log = logging.getLogger("saring")

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 16_384  # Excel's own limit
Kind = Literal["workbook", "parquet", "json", "text"]

# An object or a list, perhaps assigned to a variable as in X's own archive.
JSON_START = re.compile(r'\s*(?:window\.[\w.]+\s*=\s*)?(?=\{\s*["}]|\[\s*["{\[\]])')
_JSON_FROM_LINE_TWO = re.compile(r'[^\r\n]*[\r\n]+\{"')
# What Python makes of a byte that the encoding lacks, when asked to carry on.
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
GZIP_FAULTS = (EOFError, gzip.BadGzipFile, zlib.error)
_NO_TABLE = (b"%PDF", b"{\\rtf", b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml", b"SQLite format")


@dataclass(frozen=True)
class Content:
    """With a `stream`, which opens the whole anew, `data` is only the start."""

    path: Path
    kind: Kind
    data: bytes
    stream: Callable[[], BinaryIO] | None = None

    def open(self) -> BinaryIO:
        return self.stream() if self.stream else io.BytesIO(self.data)

    def lines(self) -> TextIO:
        """The text, with every kind of line end read as a line feed.

        A stream goes on past a broken character, which `has_stray_byte` then finds.
        """
        encoding = _encoding_of(self.data, self.path, strict=not self.stream)
        if encoding == "cp1252":
            log.warning(
                "%s is not UTF-8, so it is read as Windows-1252, which has no emoji. "
                'Excel keeps them in "CSV UTF-8".',
                self.path.name,
            )
        return text_of(self.open(), encoding)


def text_of(file: BinaryIO, encoding: str) -> TextIO:
    errors = "replace" if encoding.startswith(("utf_16", "utf-16", "utf-32")) else "surrogateescape"
    return io.TextIOWrapper(file, encoding=encoding, errors=errors)


def has_stray_byte(text: str) -> bool:
    return not text.isascii() and bool(_STRAY_BYTE.search(text))


def open_content(path: Path) -> Content:
    """Read a file, unpacking it if it is gzipped."""
    check_exists(path)
    check_size(path.stat().st_size, path)
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, path)
    return Content(path, kind_of(data, path), data)


def check_exists(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}: check its name and folder.")


def kind_of(data: bytes, path: Path) -> Kind:
    head = data[:4096].decode(json.detect_encoding(data[:4]), errors="ignore")
    if len(data) <= 4096 and not head.strip():
        raise InputError(f"{path.name} is empty: check that it was saved or exported whole.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if data.startswith(b"PAR1"):
        return "parquet"
    if JSON_START.match(head) or _JSON_FROM_LINE_TWO.match(head):
        return "json"
    has_mark = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if data.startswith(_NO_TABLE) or (not has_mark and 8 * data[:4096].count(0) > len(data[:4096])):
        raise _not_text(path)
    return "text"


def check_size(size: int, path: Path, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"{path.name} is over {limit // 1_000_000:,} MB when unpacked, the most that Saring "
            "reads at once: split it into smaller files."
        )


def check_width(columns: list[str], content: Content) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InputError(
            f"{content.path.name} has {len(columns):,} columns, and Saring reads up to "
            f"{MAX_COLUMNS:,}: check that it holds a post to a row."
        )


def decode(data: bytes, path: Path) -> str:
    return data.decode(_encoding_of(data, path))


def _encoding_of(data: bytes, path: Path, *, strict: bool = True) -> str:
    # With no sample to judge, the first of these that decodes every byte wins. Judged by
    # plausibility, short UTF-8 posts with emoji are now and then taken for Windows-1252.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if (match is None or match.encoding == "cp1252") and (line := _damaged_line(data)):
        if strict:
            raise InputError(
                f"Line {line} of {path.name} has a broken character: mend or delete it."
            )
        return "utf_8_sig"
    if match is None:
        raise _not_text(path)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _damaged_line(data: bytes) -> int | None:
    """Where UTF-8 has a broken character. Read as Windows-1252, all its emoji would be garbled."""
    text = data.decode("utf-8", errors="replace")
    broken = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", errors="ignore")) > 2 * broken:
        return text.count("\n", 0, text.index("\ufffd")) + 1
    return None


def _not_text(path: Path) -> InputError:
    return InputError(f'{path.name} is not text that Saring can read: save it as "CSV UTF-8".')


def _gunzip(data: bytes, path: Path) -> bytes:
    try:
        # Measured first, so that a small file cannot fill the memory.
        with gzip.open(io.BytesIO(data)) as file:
            check_size(file.seek(MAX_BYTES + 1), path)
        return gzip.decompress(data)
    except GZIP_FAULTS:
        raise damaged_gzip(path) from None


def damaged_gzip(path: Path) -> InputError:
    return InputError(f"{path.name} is a damaged gzip file: copy it again.")
