"""Finding a recipe by name or in a file, and changing its values as `--set` and variants do."""

import copy
import dataclasses
import logging
import os
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.config import read_toml
from ...core.errors import some, suggest
from .recipe import Recipe, build_recipe, default_sections, files_in

log = logging.getLogger("saring")

_FOLDER = Path(__file__).with_name("builtin")
_ALIASES = {
    "encoder": "transformer.name",
    "lr": "training.learning_rate",
    "outside": "outside.files",
}


def list_recipes() -> list[Recipe]:
    """List the recipes that come with Saring, paper by paper."""
    return sorted(_built_in().values(), key=lambda recipe: recipe.paper)


def load_recipe(
    recipe: str | Path | Recipe, *, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """Load a recipe by name, as FILE.toml, or as FILE.toml#VARIANT.

    `settings` change its keys as `--set` does, as in {"epochs": 2}.
    """
    original = recipe if isinstance(recipe, Recipe) else _find(str(recipe))
    changed = override(original, settings or {})
    before = dict(leaves(original.all_values()))
    # The seed aside, a changed recipe is no longer quite what its description and paper say.
    after = leaves(changed.values() | {"seed": original.seed})
    if listed := in_words({key: value for key, value in after if before.get(key) != value}):
        description = f"{changed.description} Changed: {listed}.".strip()
        return dataclasses.replace(changed, description=description)
    return changed


def in_words(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {without_folders(value)}" for key, value in settings.items())


def without_folders(value: Any) -> Any:
    """Show a setting to others, who need not know where a file lay."""
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def read_recipes(path: Path) -> dict[str, Recipe]:
    """Read a file's own recipe, under the empty name, and its variants under theirs."""
    values = {"name": path.stem} | read_toml(path)
    variants = values.pop("variants", {})
    if "base" in values:
        name = str(values.pop("base"))
        base = read_recipes(path.with_stem(name))[""] if path.parent == _FOLDER else _named(name)
        # A changed recipe is no longer the paper's.
        credit = {"paper": "", "description": f"Based on {name}."}
        values = _merged(base.all_values() | credit, values)
    shared = build_recipe(values, path.name)
    if not isinstance(variants, dict) or not all(
        isinstance(table, dict) for table in variants.values()
    ):
        raise InputError(f"{path.name}: write each variant as a table, [variants.NAME].")
    return {"": shared} | {
        name: override(shared, {"name": name, **_changes(changes)}, f"{path.name}, {name}")
        for name, changes in variants.items()
    }


def _changes(variant: dict[str, Any]) -> dict[str, Any]:
    """A variant's dotted keys. An array of tables, such as channels, replaces the file's whole."""
    whole = {key: value for key, value in variant.items() if is_array(value)}
    return whole | dict(leaves({key: variant[key] for key in variant if key not in whole}))


def _find(typed: str) -> Recipe:
    file, _, variant = typed.rpartition("#") if ".toml#" in typed else (typed, "", "")
    path = Path(file).expanduser()
    if path.suffix.lower() != ".toml":
        return _named(typed)
    if not path.is_file():
        raise InputError(f"There is no recipe file {path}: check the path.")
    recipes = read_recipes(path)
    if variant not in recipes:
        raise InputError(
            f"{path.name} has no variant {variant!r}: {suggest(variant, [*recipes][1:])}"
        )
    return _anchored(recipes[variant], path.parent)


def _anchored(recipe: Recipe, folder: Path) -> Recipe:
    """`recipe` with the paths that stand beside its file made to work from anywhere."""

    def beside(name: Any) -> Any:
        if isinstance(name, tuple):
            return tuple(map(beside, name))
        return str(folder / name) if name and (folder / name).exists() else name

    def anchored(section: Any) -> Any:
        paths = {key: beside(name) for key, name in files_in(section).items()}
        return dataclasses.replace(section, **paths) if paths else section

    sections = {key: anchored(getattr(recipe, key)) for key in default_sections()}
    return dataclasses.replace(anchored(recipe), **sections)


def _named(name: str) -> Recipe:
    if name not in _built_in():
        raise InputError(
            f"There is no recipe {name!r} in `saring train recipes`: {suggest(name, _built_in())}"
        )
    return _built_in()[name]


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: base[key] | value
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


@cache
def _built_in() -> dict[str, Recipe]:
    files = sorted(_FOLDER.glob("*.toml"))
    # Where one of our files has variants, its own settings are only what those share.
    listed = ([*read_recipes(file).values()] for file in files)
    return {recipe.name: recipe for shared, *variants in listed for recipe in variants or [shared]}


def override(recipe: Recipe, settings: Mapping[str, Any], where: str = "--set") -> Recipe:
    """Change each dotted key of `recipe`. A string is read as the key's kind of value.

    The end of a key will do where it fits only one setting in use: `epochs`, `dropout`.
    """
    values, changed = recipe.all_values(), []
    for typed, value in settings.items():
        key = _full_key(recipe, typed, where)
        *parents, last = (int(part) if part.isdigit() else part for part in key.split("."))
        holder: Any = values
        for parent in parents:
            holder = holder[parent]
        holder[last] = _read(value, holder[last], key)
        changed.append(key)
    result = build_recipe(values, where)
    effective = dict(leaves(result.values_in_effect()))
    if idle := [key for key in changed if key not in effective and not is_array(values.get(key))]:
        log.warning("%s does not use %s, so that changes nothing.", recipe.name, some(idle))
    return result


def value_of(recipe: Recipe, typed: str, where: str) -> Any:
    values = recipe.all_values()
    return (values | dict(leaves(values)))[_full_key(recipe, typed, where)]


def is_array(value: Any) -> bool:
    """Whether it is an array of tables, as [[channels]] is."""
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def leaves(values: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key with its value. An array's tables are numbered from 0."""
    for key, value in values.items() if isinstance(values, dict) else enumerate(values):
        if isinstance(value, dict) or is_array(value):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _full_key(recipe: Recipe, typed: str, where: str) -> str:
    known = dict(leaves(values := recipe.all_values()))
    typed = typed.strip().replace("-", "_")
    key = _ALIASES.get(typed, typed)
    if key in known or is_array(values.get(key)):
        return key
    for keys in (dict(leaves(recipe.values())), known):
        matches = [full for full in keys if full.endswith(f".{key}")]
        # Of the trainer's epochs and fastText's, people mean the trainer's.
        if f"training.{key}" in matches:
            return f"training.{key}"
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{where} {typed} could be {some(matches)}: write the whole key.")
    names = [*known, *_ALIASES] if "." in key else [full.split(".")[-1] for full in known]
    raise InputError(f"A recipe has no key {typed!r}: {suggest(key, [*names, 'encoder'])}")


def _read(value: Any, present: Any, key: str) -> Any:
    if isinstance(value, Path):
        return [str(value)] if isinstance(present, list) else str(value)
    if isinstance(value, list | tuple):
        return [str(item) if isinstance(item, Path) else copy.deepcopy(item) for item in value]
    if not isinstance(value, str):
        return copy.deepcopy(value)
    if isinstance(present, list) and not is_array(present):
        if "," in value and os.path.isfile(value):  # noqa: PTH113, as Path fails on a long name
            return [value]
        # Shells eat the quotes of ["a", "b"], so a, b will do.
        parts = [part.strip(" \"'") for part in value.strip().strip("[]").split(",")]
        return [int(part) if part.isdecimal() else part for part in parts if part]
    if key == "calibrate":
        return {"true": True, "false": False}.get(value.lower(), value.lower())
    if isinstance(present, str):
        return value.strip("\"'")
    try:
        if isinstance(present, float):
            return float(value)
        return tomllib.loads(f"value = {value if is_array(present) else value.lower()}")["value"]
    except ValueError:
        example = {bool: "true or false", float: "a number such as 0.001", int: "a whole number"}
        wanted = example.get(type(present), "a TOML value")
        raise InputError(f"{key} cannot be {value!r}: write {wanted}.") from None
