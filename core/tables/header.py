"""Finding the header of a grid of cells, below any title."""

from collections import Counter
from collections.abc import Sequence

from .columns import Role

NumberedCells = tuple[int, list[str]]
HEAD_ROWS = 30


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def header_index(head: Sequence[NumberedCells], key: Role) -> int:
    """Which of the first filled rows is the header: the one that names the `key` column."""
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]

    def below_a_gap(index: int) -> bool:
        return head[index][0] > head[index - 1][0] + 1

    def is_data(index: int) -> bool:
        """Whether the cell that looks like a name is a value, as "tweet" in a column of types."""
        cells = head[index][1]
        place = cells.index(key.candidates(cells)[0])
        column = [row[place] for _, row in head if len(row) > max(place, 1)]
        return index > 0 and widths[index - 1] >= widths[index] and column.count(cells[place]) > 1

    # Under rows of data, a cell that says just "post" is a post, and they are no title.
    naming = [
        index
        for index, (_, cells) in enumerate(head)
        if key.candidates(cells)
        and not is_data(index)
        and (
            index <= 2 or max(widths[:index]) < widths[index] or (index <= 8 and below_a_gap(index))
        )
    ]
    if not naming:
        usual = Counter(widths).most_common(1)[0][0]
        return next(index for index, width in enumerate(widths) if width >= usual)
    # A title such as "Tweets" names a column too, but is narrower or has a gap below it.
    best = naming[0]
    for index in naming[1:]:
        if widths[best] == 1 and (widths[index] > 1 or (index == best + 1 and below_a_gap(index))):
            best = index
    return best


def column_names(header: list[str]) -> list[str]:
    """The header's cells, each made non-empty and unique."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = cell.strip() or f"column {position}"
        names[f"{name} ({position})" if name in names else name] = None
    return list(names)
