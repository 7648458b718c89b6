"""Hyperparameter search. Only the release's validation posts have a say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from statistics import fmean
from typing import Any

from ...core import InputError, Project, Tabular
from ...core.errors import counted
from ...core.reports.paper import ENDINGS, PaperTable, write_document
from ...core.tables import write_table
from ...corpus import open_release
from ..data.splits import splits_of
from ..recipes.catalogue import load_recipe, override, value_of
from ..recipes.recipe import Recipe
from .report import cell, check_destination
from .results import failure_of, scores_of, succeeded
from .trials import Trial, run_trials

MOST_RUNS = 1000


@dataclass(frozen=True)
class Tried:
    """One choice of settings. Its score is a mean over seeds, and None if any of them failed."""

    settings: dict[str, Any]
    validation_macro_f1: float | None
    failures: list[str]


@dataclass(frozen=True)
class Sweep(Tabular):
    """The ranking of a hyperparameter search.

    `tried` is best first. No test score is given, so that none can sway the choice. `noise` is the
    most that one standard error of an accuracy can be on `validation_posts`.
    """

    main_table = "tried"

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
    """Search hyperparameters, and rank them on the release's validation split.

    It tries every combination of `choices`, such as {"c": [0.3, 1, 3]}, or, `one_at_a_time`, each
    key with the best so far. `output` gets the ranking as a table, which may be a .docx or .tex.
    """
    base = load_recipe(recipe, settings=settings)
    sizes = [len(values) for values in choices.values()]
    runs = seeds * (sum(sizes) if one_at_a_time else prod(sizes))
    if not (sizes and all(sizes) and 1 <= runs <= MOST_RUNS):
        raise InputError(f"A sweep takes 1 to {MOST_RUNS:,} runs: give values as --try KEY=A,B,C.")
    choices = {
        key: [_parsed(base, key, value) for value in values] for key, values in choices.items()
    }
    for key in choices:
        if key in (settings or {}) and not one_at_a_time:
            raise InputError(f"--try {key} would overrule --set {key}: leave out one of them.")
        if _is_idle(base, key, choices):
            raise InputError(f"Every value of --try {key} gives the same model: leave it out.")
    if output:
        singly = [override(base, {key: value}) for key in choices for value in choices[key]]
        sources = [file for variant in (base, *singly) for file in variant.files]
        check_destination(project, Path(output), sources, document=_is_document(output))
    splits = splits_of(open_release(project, release))

    def scored(changes: list[dict[str, Any]]) -> list[Tried]:
        recipes = [load_recipe(base, settings=change) for change in changes]
        trials = [
            Trial(replace(variant, seed=variant.seed + offset), splits)
            for variant in recipes
            for offset in range(seeds)
        ]
        outcomes = iter(run_trials(project, trials, jobs=jobs, scheduler=scheduler))
        ranking = []
        for change in changes:
            given = [next(outcomes) for _ in range(seeds)]
            good = [outcome for outcome in given if succeeded(outcome)]
            failures = [failure_of(outcome) for outcome in given if outcome not in good]
            scores = (scores_of(outcome, splits, "validation").macro_f1 or 0 for outcome in good)
            ranking.append(Tried(change, None if failures else fmean(scores), failures))
        return ranking

    tried: list[Tried] = []
    if one_at_a_time:
        for key, values in choices.items():
            so_far = _ranked(tried)[0].settings if tried else {}
            tried += scored([so_far | {key: value} for value in values])
    else:
        tried = scored(
            [
                dict(zip(choices, combination, strict=True))
                for combination in product(*choices.values())
            ]
        )
    best, *_ = tried = _ranked(tried)
    posts = len(splits.validation)
    unchanged = {key: value_of(base, key, key) for key in choices}
    if output and _is_document(output):
        caption = (
            f"Settings of {base.name}, by macro F1 on the {counted(posts, 'validation post')} of "
            f"release {release}, as the mean of {counted(seeds, 'seed')}."
        )
        caption += "".join(
            f" {key} = {value}." for key, value in (settings or {}).items() if key not in choices
        )
        write_document(Path(output), [PaperTable("sweep", caption, _grid(tried, unchanged))])
    elif output:
        _write(Path(output), tried, unchanged)
    return Sweep(
        base.name, None if best.failures else best.settings, tried, posts, 0.5 / posts**0.5
    )


def _parsed(base: Recipe, key: str, typed: Any) -> Any:
    """Give the value as the recipe takes it: 0.3 for "0.3"."""
    where = f"--try {key}={typed}"
    changed = override(base, {key: typed}, where)
    changed.kind.check_installed(changed)
    return value_of(changed, key, where)


def _is_idle(base: Recipe, key: str, choices: Mapping[str, Sequence[Any]]) -> bool:
    """Say whether a key's values all train alike, also beside any one value of another key."""
    first, *rest = choices[key]
    others = [{other: value} for other in choices if other != key for value in choices[other]]

    def in_effect(beside: dict[str, Any], value: Any) -> dict[str, Any]:
        return override(base, beside | {key: value}).values_in_effect()

    return bool(rest) and all(
        in_effect(beside, first) == in_effect(beside, value)
        for beside in ({}, *others)
        for value in rest
    )


def _is_document(output: str | Path) -> bool:
    return Path(output).suffix.lower() in ENDINGS


def _grid(tried: list[Tried], unchanged: dict[str, Any]) -> list[list[str]]:
    rows = (
        [*map(str, (unchanged | choice.settings).values()), cell(choice.validation_macro_f1)]
        for choice in tried
    )
    return [[*unchanged, "Validation macro F1"], *rows]


def _write(path: Path, tried: list[Tried], unchanged: dict[str, Any]) -> None:
    rows = (
        unchanged
        | choice.settings
        | {
            "validation_macro_f1": choice.validation_macro_f1,
            "failure": next(iter(choice.failures), ""),
        }
        for choice in tried
    )
    write_table(path, [*unchanged, "validation_macro_f1", "failure"], rows)


def _ranked(tried: list[Tried]) -> list[Tried]:
    return sorted(
        tried, key=lambda choice: (bool(choice.failures), -(choice.validation_macro_f1 or 0))
    )
