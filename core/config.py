"""TOML files as dataclasses, for settings and recipes."""

import dataclasses
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from .errors import InputError, suggest
from .tables import decode

T = TypeVar("T")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(path.read_bytes(), path))
    except tomllib.TOMLDecodeError as error:
        escaped = any(word in str(error) for word in ("hex value", "Unescaped"))
        cure = "write paths with / or in single quotes" if escaped else "mend that line"
        raise InputError(f"{path.name} is not valid TOML: {error}; {cure}.") from None


def build(shape: type[T], values: Mapping[str, Any], where: str) -> T:
    """Make the dataclass `shape` from `values`, refusing unknown keys and wrong types."""
    _check_keys(shape, values, where, "")
    try:
        return msgspec.convert(values, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {str(error).replace('`$.', '`')}; mend that value.") from None


def _keys_of(shape: Any) -> list[str]:
    return (
        [field.name for field in dataclasses.fields(shape)]
        if dataclasses.is_dataclass(shape)
        else []
    )


def _check_keys(shape: Any, value: Any, where: str, prefix: str) -> None:
    if get_origin(shape) in (list, tuple) and isinstance(value, list):
        for element in value:
            _check_keys(get_args(shape)[0], element, where, prefix)
    elif get_origin(shape) is Literal and value not in (choices := get_args(shape)):
        cure = suggest(str(value), choices)
        raise InputError(f"{where}: {prefix.rstrip('.')} cannot be {value!r}: {cure}")
    elif dataclasses.is_dataclass(shape) and isinstance(value, Mapping):
        fields = get_type_hints(shape)
        for key, inner in value.items():
            if key not in fields:
                homes = [
                    f"[{name}]" for name, section in fields.items() if key in _keys_of(section)
                ]
                cure = f"put it under {' or '.join(homes)}." if homes else suggest(key, fields)
                raise InputError(f"{where} has an unknown key {prefix + key!r}: {cure}")
            _check_keys(fields[key], inner, where, f"{prefix}{key}.")
