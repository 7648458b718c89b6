"""The `saring train` commands that compare and examine detectors."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import counted
from .options import (
    Jobs,
    LabelColumn,
    LabelMap,
    Scheduler,
    TextColumn,
    current_project,
    pairs,
    project_for_model,
    with_options,
)
from .output import command_group, excerpt, report, table
from .stages import experiments
from .train import ModelName, RecipeName, Settings, interval_cells

app = command_group("")

Release = Annotated[str, typer.Option(metavar="VERSION", help="The release to train on.")]
Name = Annotated[str, typer.Option(help="The tables go to experiments/NAME.")]
Document = Annotated[
    Path | None, typer.Option(help="Write the tables for a paper to this .docx, .tex or .md file.")
]


def _split_options(
    splits: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many stratified random 80/10/10 splits. Default: 10."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="Use K-fold cross-validation instead, validating on the next fold."
        ),
    ] = None,
    ungrouped: Annotated[
        bool,
        typer.Option(
            "--ungrouped",
            help="Let near-duplicates and threads leak across splits, as the papers did.",
        ),
    ] = False,
) -> dict[str, Any]:
    return {"splits": splits, "folds": folds, "grouped": not ungrouped}


def _run_options(
    settings: Settings = None, jobs: Jobs = 1, scheduler: Scheduler = None
) -> dict[str, Any]:
    return {"settings": pairs(settings, "--set"), "jobs": jobs, "scheduler": scheduler}


@app.command()
@with_options(_split_options, _run_options)
def compare(
    recipes: Annotated[
        list[str], typer.Argument(metavar="RECIPE...", help="Recipes' names, or TOML files.")
    ],
    release: Release,
    ensembles: Annotated[
        bool,
        typer.Option(
            "--ensembles", help="Add rows for the recipes' majority vote and weighted mean."
        ),
    ] = False,
    question: Annotated[
        str | None, typer.Option(metavar="Q", help="Learn this choice, in place of the label.")
    ] = None,
    name: Name = "comparison",
    **options: Any,
) -> None:
    """Run recipes on the same splits, with intervals and paired tests. Finished runs are kept."""
    done = experiments.compare(
        current_project(),
        recipes,
        release=release,
        ensembles=ensembles,
        question=question,
        name=name,
        **options,
    )
    _report(done)


@app.command()
@with_options(_split_options, _run_options)
def augment(
    recipe: RecipeName,
    release: Release,
    outside: Annotated[
        Path | None, typer.Option(help="A table of posts from another corpus.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    mapping: LabelMap = None,
    threshold: Annotated[
        float | None, typer.Option(help="The confidence that a pseudo-label needs. Default: 0.8.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", help="borrow, add, duplicate or shuffle. Default: all."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Write the rows that the first method adds to this table.")
    ] = None,
    keep: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Also train a model of this name with those rows."),
    ] = None,
    name: Name = "augmentation",
    **options: Any,
) -> None:
    """Compare a recipe with and without data augmentation."""
    done = experiments.augment(
        current_project(),
        recipe,
        release=release,
        outside=outside,
        text_column=text_column,
        label_column=label_column,
        mapping=pairs(mapping, "--map"),
        threshold=threshold,
        methods=methods or (),
        output=output,
        keep=keep,
        name=name,
        **options,
    )
    _report(
        done, output and f"Added rows: {output}", keep and f"Next: saring train evaluate {keep}"
    )


@app.command()
@with_options(_run_options)
def sweep(
    recipe: RecipeName,
    release: Release,
    tries: Annotated[
        list[str],
        typer.Option(
            "--try", metavar="KEY=A,B", help="A hyperparameter and the values to try. Repeatable."
        ),
    ],
    one_at_a_time: Annotated[
        bool,
        typer.Option(
            "--one-at-a-time",
            help="Try one key after another with the best values so far, not a full grid.",
        ),
    ] = False,
    seeds: Annotated[int, typer.Option(metavar="N", help="How many seeds to average over.")] = 1,
    output: Annotated[
        Path | None, typer.Option(help="Write the ranking to this table, or .docx or .tex file.")
    ] = None,
    **options: Any,
) -> None:
    """Search hyperparameters, and rank them on the validation split."""
    choices: dict[str, list[str]] = {}
    for typed in tries:
        ((key, values),) = pairs([typed], "--try").items()
        # A comma inside brackets belongs to a list.
        listed = re.findall(r"(?:\[[^\]]*\]|[^,])+", values)
        choices.setdefault(key, []).extend(value.strip() for value in listed)
    done = experiments.sweep(
        current_project(),
        recipe,
        choices,
        release=release,
        one_at_a_time=one_at_a_time,
        seeds=seeds,
        output=output,
        **options,
    )
    # As text, since a table would round a learning rate to 0.000.
    rows = [
        (
            *(str(choice.settings.get(key, "unchanged")) for key in choices),
            choice.validation_macro_f1,
        )
        for choice in done.tried
    ]
    fit = f"saring train fit {recipe} --release {release}"
    for key, value in (options["settings"] | (done.best or {})).items():
        fit += f" --set {shlex.quote(f'{key}={value}')}"
    shown = table([*choices, "Validation macro F1"], rows)
    posts = counted(done.validation_posts, "post")
    caution = f"On {posts}, a gap under about {done.noise:.2f} may be chance."
    ending = f"Next: {fit}" if done.best else "Every run failed."
    report(done, shown, caution, output and f"Ranking: {output}", ending)
    raise typer.Exit(done.best is None)


@app.command()
def evaluate(
    model: ModelName,
    file: Annotated[
        Path | None, typer.Argument(help="A labelled table, in place of a release.")
    ] = None,
    release: Annotated[
        str | None, typer.Option(help="The release to score on. Default: the model's own.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="The release's split. Default: test.")] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="Also score by a column, a question, metadata or `keywords`. Repeatable."
        ),
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    mapping: LabelMap = None,
    mistakes: Annotated[
        int, typer.Option(metavar="N", help="How many of the most confident errors to show.")
    ] = 10,
    output: Document = None,
) -> None:
    """Score a model on a release or a labelled file, and show its worst mistakes."""
    project = project_for_model(model)
    if output:
        experiments.check_destination(project, output, [Path(model)], document=True)
    done = experiments.evaluate(
        project,
        model,
        file,
        release=release,
        split=split,
        by=by or (),
        text_column=text_column,
        label_column=label_column,
        mapping=pairs(mapping, "--map"),
        mistakes=mistakes,
    )
    if output:
        experiments.write_scores(done, output)
    scores, calibration = done.scores.intervals(), done.calibration
    source = f" of release {done.release}" if done.release else ""
    by_label = ((label, *interval_cells(figures)) for label, figures in scores.labels.items())
    figures = ["Posts", "Accuracy", "Macro F1", "False alarms"]
    wrong = [
        (
            mistake.label,
            mistake.predicted,
            mistake.probability,
            " | ".join(mistake.words),
            excerpt(mistake.text, 60),
        )
        for mistake in done.mistakes
    ]
    report(
        done,
        f"On {counted(done.scores.posts, 'post')}{source}: macro F1 {scores.macro_f1}, "
        f"weighted F1 {scores.weighted_f1}, accuracy {scores.accuracy}.\n",
        table(["Label", "Precision", "Recall", "F1"], by_label),
        "\nBrackets are 95% intervals.",
        done.scores.caveat,
        done.leakage,
        f"Calibration error {calibration.error:.3f}, Brier score {calibration.brier:.3f} (0 to 2)."
        if calibration
        else "Accuracy counts the posts whose whole answer is right.",
        *(
            "\n" + table([column, *figures], (tuple(vars(part).values()) for part in slices))
            for column, slices in done.by.items()
        ),
        done.by
        and done.harmless
        and f"False alarms are {done.harmless} posts that got another label.",
        wrong and "\n" + table(["Is", "Called", "Sure", "Because of", "Post"], wrong),
        output and f"Tables: {output}",
    )


@app.command()
def benchmark(
    model: ModelName,
    sets: Annotated[
        list[str] | None,
        typer.Option("--on", metavar="SET", help="Only soa-ms, hatem or sghatecheck. Repeatable."),
    ] = None,
    harmless: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The model's harmless label, if its name does not say."),
    ] = None,
    output: Document = None,
) -> None:
    """Score a model on the public Malay test sets."""
    project = project_for_model(model)
    if output:
        experiments.check_destination(project, output, [Path(model)], document=True)
    done = experiments.benchmark(project, model, sets=sets or (), harmless=harmless)
    if output:
        experiments.write_scores(done, output)
    scores = (
        [name, row.posts, row.macro_f1, row.precision, row.recall, row.seen]
        for name, row in done.sets.items()
    )
    functions = [[name, *vars(row).values()] for name, row in done.functions.items()]
    groups = [[name, *vars(row).values()] for name, row in done.groups.items()]
    by_function = [
        "\n" + table(["SGHateCheck's function", "Cases", "Accuracy"], functions),
        "\n" + table(["Group", "Mentions", "Flagged", "Harmless cases", "Flagged"], groups),
        "\nMentions are neutral and positive statements. Harmless cases add counter speech "
        "and negated hate.\nCases share templates, so their intervals are too narrow.",
    ]
    report(
        done,
        table(["Test set", "Posts", "Macro F1", "Precision", "Recall", "Seen"], scores),
        f"\nAny label but {done.harmless} counts as a flag, and brackets are 95% intervals.",
        "Seen marks a corpus that the model has learned from, where its score flatters it.",
        *(
            f"{name}: left out {row.left_out:,} test posts that it was trained or tuned on, or "
            "near copies."
            for name, row in done.sets.items()
            if row.left_out
        ),
        functions and "\n".join(by_function),
        output and f"Tables: {output}",
    )


def _report(comparison: "experiments.Comparison", *more: object) -> None:
    from ..train.experiments.report import METHOD, scores_grid, tests_grid

    scores, tests = [row[:5] for row in scores_grid(comparison)], tests_grid(comparison)
    report(
        comparison,
        f"{comparison.protocol}, of {comparison.release}.\n",
        table(scores[0], scores[1:]),
        tests[1:] and "\n" + table(tests[0], tests[1:]),
        *(f"\n{note}" for note in comparison.notes),
        f"\n{METHOD}",
        f"Tables and report: {comparison.folder}",
        *more,
    )
    raise typer.Exit(not any(result.runs for result in comparison.results))
