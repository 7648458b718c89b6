"""Results that show as tables in a notebook, and give pandas DataFrames."""

import html
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import msgspec

from .errors import InputError, some, suggest

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")

_ROWS_SHOWN = 30
_VALUES_SHOWN = 5
# Or a notebook would take what stands between two dollar signs in a post for a formula.
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


class Tabular:
    """The base of the dataclasses that commands return.

    A result that is chiefly a list names that field in `main_table`.
    """

    __slots__ = ()
    main_table: ClassVar[str | None] = None

    def to_frame(self, field: str | None = None) -> "DataFrame":
        """One field as a table. By default the main table or, if there is none, one row of all."""
        fields = _as_builtins(self)
        if (field := field or self.main_table) is None:
            return _frame([fields])
        if field not in fields:
            raise InputError(f"This result has no field {field!r}: {suggest(field, fields)}")
        return _frame(fields[field], field)

    def _repr_html_(self) -> str:
        import pandas as pd

        fields = _as_builtins(self)
        tables = {name: value for name, value in fields.items() if _holds_records(value)}
        figures = _flattened({name: fields[name] for name in fields if name not in tables})
        summary = pd.Series(dict(figures), dtype=object)
        parts = [_html(type(self).__name__, summary.to_frame(), header=False, max_rows=None)]
        parts += [_html(name, _frame(value)) for name, value in tables.items()]
        return "\n".join(parts)


class TabularList(list[T]):
    """A list of results, which shows as one table."""

    def to_frame(self) -> "DataFrame":
        """A row for each result."""
        return _frame(_as_builtins(self))

    def _repr_html_(self) -> str:
        return _html(f"{len(self):,} in all", self.to_frame())


def json_value(value: object) -> object:
    """What stands in JSON for a path, or for one of NumPy's numbers or arrays."""
    to_list = getattr(value, "tolist", None)
    return to_list() if to_list else str(value)


def _as_builtins(result: object) -> Any:
    """The same keys and values as `--json` prints."""
    return msgspec.json.decode(msgspec.json.encode(result, enc_hook=json_value))


def _holds_records(value: object) -> bool:
    members = [*value.values()] if isinstance(value, dict) else value
    if not isinstance(members, list) or not members:
        return False
    return all(isinstance(member, dict) for member in members)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _frame(value: Any, name: str = "value") -> "DataFrame":
    """A row for each member of a list or a mapping, whose keys become the index."""
    import pandas as pd

    index = [*value] if isinstance(value, dict) else None
    members = [*value.values()] if isinstance(value, dict) else value
    records = [
        dict(_flattened(member)) if isinstance(member, dict) else {name: member}
        for member in (members if isinstance(members, list) else [members])
    ]
    return pd.DataFrame(records, index=index)


def _shortened(value: object) -> object:
    return some(value, _VALUES_SHOWN) if isinstance(value, list | dict) else value


def _html(
    caption: str, frame: "DataFrame", *, header: bool = True, max_rows: int | None = _ROWS_SHOWN
) -> str:
    shown = frame.map(_shortened)
    table = shown.to_html(header=header, max_rows=max_rows, border=0, classes=_NO_FORMULAS)
    return f"<p><b>{html.escape(caption)}</b></p>\n{table}"


def shown_in_table(value: object) -> str:
    """A figure, a count or a name as a table shows it."""
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case _:
            return str(value)
