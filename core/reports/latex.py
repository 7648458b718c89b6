"""A grid of text as a LaTeX table that fits a paper's page."""

import re
from collections.abc import Iterator

_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
        "`": "{}`",
    }
)
_BEFORE_INTERVAL = re.compile(r"(?<=\.\d{3}) (?=\[[^\]]*\]$)")
_MOST_ONE_LINE_COLUMNS = 5
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\textwidth\textwidth\else\width\fi}{!}{"


def latex_table(grid: list[list[str]], caption: str, label: str, *, prose: bool = False) -> str:
    """With `prose`, the last column is running text, which breaks into lines."""
    header, *rows = grid
    columns = (
        "l" * (len(header) - 1) + r"p{0.75\textwidth}" if prose else "l" + "c" * len(header[1:])
    )
    if len(header) > _MOST_ONE_LINE_COLUMNS:
        rows = [line for row in rows for line in _with_intervals_below(row)]
    lines = [
        r"\begin{table*}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\centering",
        _SHRINK_TO_FIT + r"% needs \usepackage{graphicx}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        _line(header),
        r"\hline",
        *map(_line, rows),
        r"\hline",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _with_intervals_below(row: list[str]) -> Iterator[list[str]]:
    parts = [[*_BEFORE_INTERVAL.split(cell), ""] for cell in row]
    yield [part[0] for part in parts]
    if any(intervals := [part[1] for part in parts]):
        yield intervals


def _line(row: list[str]) -> str:
    text = " & ".join(map(_escaped, row)) + r" \\"
    # The line break before it would take either mark as its own option.
    return "{}" + text if text.lstrip().startswith(("[", "*")) else text


def _escaped(text: str) -> str:
    text = " ".join(text.split()).translate(_ESCAPES)
    # Two hyphens would join into a dash, and one before a number is a minus.
    return re.sub(r"(?<![\w.}])-(?=\d)", "$-$", re.sub("-(?=-)", "-{}", text))
