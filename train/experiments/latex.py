"""A grid of text as a LaTeX table that fits a paper's page."""

import re
from collections.abc import Iterator

_NAMED = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
_BEFORE_INTERVAL = re.compile(r"(?<=\.\d{3}) (?=\[[^\]]*\]$)")
_MOST_UNSCALED_COLUMNS = 5


def latex_table(grid: list[list[str]], caption: str, label: str) -> str:
    header, *rows = grid
    wide = len(header) > _MOST_UNSCALED_COLUMNS
    if wide:
        rows = [line for row in rows for line in _with_intervals_below(row)]
    lines = [
        r"\begin{table*}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\centering",
        *([r"\resizebox{\textwidth}{!}{% needs \usepackage{graphicx}"] if wide else []),
        rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
        r"\hline",
        _line(header),
        r"\hline",
        *map(_line, rows),
        r"\hline",
        r"\end{tabular}" + "}" * wide,
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _with_intervals_below(row: list[str]) -> Iterator[list[str]]:
    parts = [[*_BEFORE_INTERVAL.split(cell), ""] for cell in row]
    yield [one[0] for one in parts]
    if any(intervals := [one[1] for one in parts]):
        yield intervals


def _line(row: list[str]) -> str:
    text = " & ".join(map(_escaped, row)) + r" \\"
    # The line break before it would take either mark as its own option.
    return "{}" + text if text.lstrip().startswith(("[", "*")) else text


def _escaped(text: str) -> str:
    text = re.sub(
        r"[\\~^<>|&%$#_{}]",
        lambda mark: rf"\{_NAMED[mark[0]]}{{}}" if mark[0] in _NAMED else "\\" + mark[0],
        " ".join(text.split()),
    )
    return re.sub(r"(?<![\w.])-(?=\d)", "$-$", text)
