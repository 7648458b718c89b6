"""Hyperparameter search. Only the release's validation posts have a say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from statistics import fmean
from typing import Any

from ...core import InputError, Project
from ...core.tables import write_table
from ...corpus import open_release
from ..data.splits import splits_of
from ..recipes.catalogue import load_recipe, override, value_of
from ..recipes.recipe import Recipe
from .report import check_destination
from .results import failure_of, scores_of, succeeded
from .trials import Trial, carry_out

MOST_RUNS = 1000


@dataclass(frozen=True)
class Tried:
    """The score is a mean over seeds, and None if any of them failed."""

    settings: dict[str, Any]
    validation_macro_f1: float | None
    failures: list[str]


@dataclass(frozen=True)
class Sweep:
    """`tried` is best first. No test score is given, so that none can sway the choice.

    `noise` is the most that one standard error of an accuracy can be on `validation_posts`.
    """

    recipe: str
    best: dict[str, Any] | None
    tried: list[Tried]
    validation_posts: int
    noise: float


def sweep(
    project: Project,
    recipe: str | Path | Recipe,
    choices: Mapping[str, Sequence[Any]],
    *,
    release: str,
    one_at_a_time: bool = False,
    seeds: int = 1,
    settings: Mapping[str, Any] | None = None,
    output: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Sweep:
    """Try every combination of `choices`; or, `one_at_a_time`, each key with the best so far.

    `output` gets the ranking as a table.
    """
    base = load_recipe(recipe, settings=settings)
    sizes = [len(values) for values in choices.values()]
    runs = seeds * (sum(sizes) if one_at_a_time else prod(sizes))
    if not (sizes and all(sizes) and 1 <= runs <= MOST_RUNS):
        raise InputError(f"A sweep takes 1 to {MOST_RUNS:,} runs: give values as --try KEY=A,B,C.")
    choices = {key: [_parsed(base, key, one) for one in values] for key, values in choices.items()}
    for key in choices:
        if key in (settings or {}) and not one_at_a_time:
            raise InputError(f"--try {key} would overrule --set {key}: leave out one of them.")
        if _is_idle(base, key, choices):
            raise InputError(f"Every value of --try {key} gives the same model: leave it out.")
    if output:
        singly = [override(base, {key: one}) for key in choices for one in choices[key]]
        sources = [file for one in (base, *singly) for file in one.files]
        check_destination(project, Path(output), sources)
    splits = splits_of(open_release(project, release))

    def judged(changes: list[dict[str, Any]]) -> list[Tried]:
        recipes = [load_recipe(base, settings=change) for change in changes]
        trials = [
            Trial(replace(one, seed=one.seed + n), splits) for one in recipes for n in range(seeds)
        ]
        outcomes = iter(carry_out(project, trials, jobs=jobs, scheduler=scheduler))
        found = []
        for change in changes:
            given = [next(outcomes) for _ in range(seeds)]
            good = [one for one in given if succeeded(one)]
            failures = [failure_of(one) for one in given if one not in good]
            scores = (scores_of(one, splits, "validation").macro_f1 or 0 for one in good)
            found.append(Tried(change, None if failures else fmean(scores), failures))
        return found

    tried: list[Tried] = []
    if one_at_a_time:
        for key, values in choices.items():
            so_far = _ranked(tried)[0].settings if tried else {}
            tried += judged([so_far | {key: value} for value in values])
    else:
        tried = judged([dict(zip(choices, one, strict=True)) for one in product(*choices.values())])
    best, *_ = tried = _ranked(tried)
    if output:
        _write(Path(output), tried, {key: value_of(base, key, key) for key in choices})
    posts = len(splits.validation)
    return Sweep(
        base.name, None if best.failures else best.settings, tried, posts, 0.5 / posts**0.5
    )


def _parsed(base: Recipe, key: str, typed: Any) -> Any:
    """The value as the recipe takes it: 0.3 for "0.3"."""
    where = f"--try {key}={typed}"
    changed = override(base, {key: typed}, where)
    changed.kind.check_installed(changed)
    return value_of(changed, key, where)


def _is_idle(base: Recipe, key: str, choices: Mapping[str, Sequence[Any]]) -> bool:
    """Whether its values all train alike, also beside any one value of another key."""
    first, *rest = choices[key]
    others = [{other: one} for other in choices if other != key for one in choices[other]]

    def in_effect(beside: dict[str, Any], value: Any) -> dict[str, Any]:
        return override(base, beside | {key: value}).values_in_effect()

    return bool(rest) and all(
        in_effect(beside, first) == in_effect(beside, one)
        for beside in ({}, *others)
        for one in rest
    )


def _write(path: Path, tried: list[Tried], unchanged: dict[str, Any]) -> None:
    rows = (
        unchanged
        | one.settings
        | {"validation_macro_f1": one.validation_macro_f1, "failure": next(iter(one.failures), "")}
        for one in tried
    )
    write_table(path, [*unchanged, "validation_macro_f1", "failure"], rows)


def _ranked(tried: list[Tried]) -> list[Tried]:
    return sorted(tried, key=lambda one: (bool(one.failures), -(one.validation_macro_f1 or 0)))
