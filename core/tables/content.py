"""What a file holds, judged by its bytes, because file endings lie."""

import codecs
import gzip
import io
import json
import logging
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TextIO

from charset_normalizer import from_bytes

from ..errors import InputError

log = logging.getLogger("saring")

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 16_384  # Excel's own limit
Kind = Literal["workbook", "parquet", "json", "text"]

# An object or a list, perhaps assigned to a variable as in X's own archive.
JSON_START = re.compile(r'\s*(?:window\.[\w.]+\s*=\s*)?(?=\{\s*["}]|\[\s*["{\[\]])')
_JSON_FROM_LINE_TWO = re.compile(r'[^\r\n]*[\r\n]+\{"')
_NO_TABLE = (b"%PDF", b"{\\rtf", b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml", b"SQLite format")


@dataclass(frozen=True)
class Content:
    path: Path
    kind: Kind
    data: bytes

    def lines(self) -> TextIO:
        """The text, with every kind of line end read as a line feed."""
        encoding = _encoding_of(self.data, self.path)
        if encoding == "cp1252":
            log.warning(
                "%s is not UTF-8, so it is read as Windows-1252, which has no emoji. "
                'Excel keeps them in "CSV UTF-8".',
                self.path.name,
            )
        return io.TextIOWrapper(io.BytesIO(self.data), encoding=encoding)


def open_content(path: Path) -> Content:
    """Read a file, unpacking it if it is gzipped."""
    if not path.is_file():
        raise InputError(f"There is no file {path}: check its name and folder.")
    check_size(path.stat().st_size, path)
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, path)
    head = data[:4096].decode(json.detect_encoding(data[:4]), errors="ignore")
    if len(data) <= 4096 and not head.strip():
        raise InputError(f"{path.name} is empty: check that it was saved or exported whole.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Content(path, "workbook", data)
    if data.startswith(b"PAR1"):
        return Content(path, "parquet", data)
    if JSON_START.match(head) or _JSON_FROM_LINE_TWO.match(head):
        return Content(path, "json", data)
    has_mark = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if data.startswith(_NO_TABLE) or (not has_mark and 8 * data[:4096].count(0) > len(data[:4096])):
        raise _not_text(path)
    return Content(path, "text", data)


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


def _encoding_of(data: bytes, path: Path) -> str:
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
    if match is None or match.encoding == "cp1252":
        _check_not_damaged(data, path)
    if match is None:
        raise _not_text(path)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _check_not_damaged(data: bytes, path: Path) -> None:
    """Refuse UTF-8 with a broken character, all of whose emoji would otherwise be garbled."""
    text = data.decode("utf-8", errors="replace")
    broken = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", errors="ignore")) > 2 * broken:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"Line {line} of {path.name} has a broken character: mend or delete it.")


def _not_text(path: Path) -> InputError:
    return InputError(f'{path.name} is not text that Saring can read: save it as "CSV UTF-8".')


def _gunzip(data: bytes, path: Path) -> bytes:
    try:
        # Measured first, so that a small file cannot fill the memory.
        with gzip.open(io.BytesIO(data)) as file:
            check_size(file.seek(MAX_BYTES + 1), path)
        return gzip.decompress(data)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path.name} is a damaged gzip file: copy it again.") from None
