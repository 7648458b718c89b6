"""Grids of text as the tables of a Word document."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import cast

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Mm, Pt, RGBColor
from docx.styles.style import ParagraphStyle

from ..files import timeless_member

_A4, _MARGIN = (210, 297), 20  # millimetres
_LETTER_WIDTH = 1.5  # millimetres, at 9 points
_BOLD = 1.25  # times as wide
_LONGEST_LINE = 70
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

Grid = list[list[str]]


def word_document(tables: Sequence[tuple[Grid, str, bool]]) -> bytes:
    """Each is a grid, its caption, and whether it holds prose. The same give the same bytes."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    (page,), (width, height) = document.sections, _A4
    if any(sum(_widths(grid)) > width - 2 * _MARGIN for grid, _, _ in tables):
        page.orientation, width, height = WD_ORIENT.LANDSCAPE, height, width
    page.page_width, page.page_height = Mm(width), Mm(height)
    page.left_margin = page.right_margin = Mm(_MARGIN)
    body, heading = (cast(ParagraphStyle, document.styles[name]) for name in ("Normal", "Caption"))
    body.font.name = "Times New Roman"
    body.font.size, heading.font.bold, heading.font.color.rgb = Pt(9), False, RGBColor(0, 0, 0)
    heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(18), Pt(4)
    heading.paragraph_format.keep_with_next = True
    for number, (grid, caption, prose) in enumerate(tables, start=1):
        document.add_paragraph(f"Table {number}. {_plain(caption)}", heading)
        _add_table(document, grid, prose, room=width - 2 * _MARGIN)
    document.save(saved := io.BytesIO())
    return _without_times(saved)


def _add_table(document: Document, grid: Grid, prose: bool, room: float) -> None:
    table, widths = document.add_table(0, 0, "Table Grid"), _widths(grid)
    for width in widths:
        table.add_column(Mm(width * min(1, room / sum(widths))))
    for texts in grid:
        row, is_header = table.add_row(), texts is grid[0]
        if is_header:  # It repeats on each page.
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            (paragraph,) = cell.paragraphs
            paragraph.add_run(_plain(text)).bold = is_header or None
            if place and not prose:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT


def _widths(grid: Grid) -> list[float]:
    """In millimetres, enough for a column's cells on one line. Its heading may take several."""
    longest = (
        max(_BOLD * max(map(len, heading.split()), default=0), *map(len, cells), 1)
        for heading, *cells in zip(*grid, strict=True)
    )
    return [6 + _LETTER_WIDTH * min(letters, _LONGEST_LINE) for letters in longest]


def _plain(text: str) -> str:
    return " ".join(_NOT_IN_XML.sub(" ", text).split())


def _without_times(saved: io.BytesIO) -> bytes:
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(timeless_member(name), old.read(name), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
