"""The comments that people attach to cells, which the table reader does not see."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from ....core.tables import Content

log = logging.getLogger("saring")

# Excel keeps a threaded comment for older programs under a notice of its own.
_NOTICE = re.compile(r"\A\[Threaded comment\].*?\nComment:", re.DOTALL)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}%s"

Commented = tuple[list[str], list[str]]  # a row's cells, and its comments


def cell_comments(content: Content) -> dict[str, list[str]]:
    """The comments on each row, under every value in that row, and so under its key."""
    if content.kind != "workbook":
        return {}
    if not zipfile.is_zipfile(io.BytesIO(content.data)):
        log.warning(
            "%s: if it has cell comments, save it as .xlsx to keep them.", content.path.name
        )
        return {}
    with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
        parts = archive.namelist()
        if "content.xml" in parts:
            rows = _in_ods(archive.read("content.xml"))
        else:
            rows = _in_xlsx(content.data) if any("comment" in part for part in parts) else ()
    return {cell.strip().lower(): comments for cells, comments in rows for cell in cells}


def _in_xlsx(data: bytes) -> Iterator[Commented]:
    from openpyxl import load_workbook

    for sheet in load_workbook(io.BytesIO(data)):
        for row in sheet.iter_rows():
            if comments := [
                _NOTICE.sub("", cell.comment.text).strip() for cell in row if cell.comment
            ]:
                yield [str(cell.value) for cell in row], comments


def _in_ods(document: bytes) -> Iterator[Commented]:
    def text_of(element: ElementTree.Element) -> str:
        return "\n".join("".join(line.itertext()) for line in element.findall(_ODS % ("text", "p")))

    for row in ElementTree.fromstring(document).iter(_ODS % ("table", "table-row")):
        if comments := [text_of(note) for note in row.iter(_ODS % ("office", "annotation"))]:
            yield [text_of(cell) for cell in row], comments
