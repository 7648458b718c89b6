"""A paper's table, and the one way to write it as Markdown, LaTeX, Word or CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import aside, check_writable, write_text
from ..tables import write_table
from ..tables.table import column_names
from . import markdown_text
from .latex import latex_table

# Markdown leaves these brackets alone, and they read better in its source without backslashes.
_FIGURE = re.compile(r"[-A-Za-z\d. ]+ \[[-a-z\d.,% ]+\]")
ENDINGS = (".docx", ".tex", ".md")


@dataclass(frozen=True)
class PaperTable:
    """A `grid` of text under its header row. With `prose`, its last column is running text.

    `name` serves as its LaTeX label and its file's name.
    """

    name: str
    caption: str
    grid: list[list[str]]
    prose: bool = False

    def markdown(self) -> str:
        header, *rows = (
            " | ".join(cell if _FIGURE.fullmatch(cell) else markdown_text(cell) for cell in row)
            for row in self.grid
        )
        rule = "|---|" + ("---|" if self.prose else "--:|") * (len(self.grid[0]) - 1)
        lines = [f"| {header} |", rule, *(f"| {row} |" for row in rows)]
        return "\n".join([markdown_text(self.caption), "", *lines, ""])

    def latex(self) -> str:
        return latex_table(self.grid, self.caption, self.name, prose=self.prose)

    def write_csv(self, path: Path) -> None:
        columns = column_names(self.grid[0])
        write_table(path, columns, (dict(zip(columns, row, strict=True)) for row in self.grid[1:]))


def check_document(path: Path) -> None:
    """Refuse, before any work is done, a file that `write_document` could not write."""
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"Saring cannot write {path.name}: end it in one of {', '.join(ENDINGS)}.")
    check_writable(path)


def write_document(path: Path, tables: Sequence[PaperTable]) -> None:
    """Write the tables with their captions, in the format that the file's ending names."""
    match path.suffix.lower():
        case ".docx":
            from .word import word_document

            with aside(path) as draft:
                draft.write_bytes(word_document([(t.grid, t.caption, t.prose) for t in tables]))
        case ".tex":
            write_text(path, "\n".join(table.latex() for table in tables))
        case _:
            write_text(path, "\n".join(table.markdown() for table in tables))
