"""Recipes side by side, on the same splits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...annotate import kind_of
from ...core import InputError, Project
from ...core.files import check_name
from ...core.questions import LABEL_QUESTION
from ...corpus import open_release
from ..data.splits import leakage_in, question_in, resamples
from ..recipes.catalogue import in_words, load_recipe
from ..recipes.recipe import Recipe
from .report import write_comparison
from .results import (
    Comparison,
    Result,
    combined,
    majority_class,
    paired_tests,
    result_of,
    succeeded,
)
from .trials import Augmentation, Trial, TrialResult, run_trials

Entries = Mapping[str, tuple[Recipe, Augmentation | None]]


@dataclass(frozen=True)
class Plan:
    """The design of a comparison: how to split the release, where to run, and its tables' name."""

    release: str
    splits: int | None
    folds: int | None
    grouped: bool
    name: str
    jobs: int
    scheduler: str | None
    question: str = LABEL_QUESTION


def compare(
    project: Project,
    recipes: Sequence[str | Path | Recipe],
    *,
    release: str,
    splits: int | None = None,
    folds: int | None = None,
    grouped: bool = True,
    settings: Mapping[str, Any] | None = None,
    ensembles: bool = False,
    name: str = "comparison",
    jobs: int = 1,
    scheduler: str | None = None,
    question: str | None = None,
) -> Comparison:
    """Run each recipe on ten random splits, or as many `splits` or `folds` as asked for.

    `settings` change every recipe. `ensembles` adds rows for their vote and their weighted mean.
    Runs that have been done before are not done again. The tables go to experiments/NAME.
    With a `question`, which must be a choice, the recipes learn that in place of the label.
    """
    chosen = [load_recipe(recipe, settings=settings) for recipe in recipes]
    names = Counter(recipe.name for recipe in chosen)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"Two recipes are named {twice[0]}: give each a `name` of its own.")
    if len(chosen) < 1 + ensembles:
        raise InputError("Name a recipe to compare, or two or more for --ensembles.")
    plan = Plan(release, splits, folds, grouped, name, jobs, scheduler, question or LABEL_QUESTION)
    entries = {recipe.name: (recipe, None) for recipe in chosen}
    return compare_entries(project, entries, plan, changes(settings), ensembles)


def changes(settings: Mapping[str, Any] | None) -> list[str]:
    return [f"Changed in every recipe: {in_words(settings)}."] if settings else []


def compare_entries(
    project: Project, entries: Entries, plan: Plan, notes: list[str], ensembles: bool = False
) -> Comparison:
    if check_name(plan.name, "a comparison").lower() == "runs":
        raise InputError("experiments/runs holds the finished runs: choose another --name.")
    for recipe, _ in entries.values():
        recipe.kind.check_installed(recipe)
    release = open_release(project, plan.release)
    question = question_in(release, plan.question)
    if kind_of(question).several:
        raise InputError(
            f"A comparison takes one label for each post, and {question.name} may have several: "
            f"train each recipe with `saring train fit RECIPE --question {question.name}`."
        )
    parts = resamples(
        release, plan.splits, plan.folds, grouped=plan.grouped, question=question.name
    )
    if question.name != LABEL_QUESTION:
        notes = [
            f"The recipes answer the question {question.name}. {parts[0].unanswered:,} posts where "
            "it was not asked or is undecided are left out.",
            *notes,
        ]
    # Split by split, so that an interrupted comparison has something of every recipe.
    trials = [
        Trial(replace(recipe, seed=recipe.seed + number), splits, augmentation)
        for number, splits in enumerate(parts)
        for recipe, augmentation in entries.values()
    ]
    done = run_trials(project, trials, jobs=plan.jobs, scheduler=plan.scheduler)
    outcomes = {name: done[place :: len(entries)] for place, name in enumerate(entries)}
    for name, given in outcomes.items():
        collapsed = [run for run in given if isinstance(run, TrialResult) and run.collapsed]
        # To leave them out would flatter an unstable recipe. One that never trains has no scores.
        if collapsed and any(map(succeeded, given)):
            outcomes[name] = [
                run if isinstance(run, str) else replace(run, collapsed=None) for run in given
            ]
            notes = [
                *notes,
                f"{len(collapsed)} of {len(given)} runs of {name} gave every post one label, and "
                "count in its figures.",
            ]
    if ensembles:
        outcomes |= {
            "majority vote": combined(outcomes, parts, "vote"),
            "weighted mean": combined(outcomes, parts, "mean"),
        }
    results = [result_of(name, given, parts) for name, given in outcomes.items()]
    augmented = {name for name, (_, augmentation) in entries.items() if augmentation}
    kind = "stratified folds" if plan.folds else "stratified random 80/10/10 splits"
    leakage, copies = leakage_in(parts), "kept together" if plan.grouped else "not kept together"
    threads = " and threads" if parts[0].threads and plan.grouped and not leakage else ""
    comparison = Comparison(
        parts[0].origin,
        f"{len(parts)} {kind}, with near-duplicates{threads} {copies}",
        results,
        result_of("majority class", list(map(majority_class, parts)), parts),
        paired_tests(results, parts, against_first=bool(augmented)),
        project.experiments / plan.name,
        splits=None if plan.folds else len(parts),
        folds=plan.folds,
        grouped=plan.grouped,
        notes=[*notes, *filter(None, [leakage]), *_notes_on(results, augmented)],
        question=None if question.name == LABEL_QUESTION else question.name,
    )
    write_comparison(comparison)
    return comparison


def _notes_on(results: list[Result], augmented: set[str]) -> Iterator[str]:
    for result in results:
        if result.runs and result.recipe in augmented:
            yield f"{result.recipe} added {result.added:,.0f} posts to a run."
        if result.failures:
            yield (
                f"{len(result.failures)} of {len(result.by_run)} runs of {result.recipe} failed, "
                f"and its figures leave them out: {result.failures[0]}"
            )
