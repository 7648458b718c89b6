"""`saring train`."""

import os
import sys
from contextlib import redirect_stdout
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core import InputError
from ..core.errors import counted
from .options import (
    LabelColumn,
    Scheduler,
    TextColumn,
    current_project,
    names,
    pairs,
    project_for_model,
    table_options,
    with_options,
)
from .output import command_group, report, table, wants_json
from .stages import train

if TYPE_CHECKING:
    from ..core.intervals import Estimate

app = command_group("Train detectors on a release, and use them.")

ModelName = Annotated[str, typer.Argument(help="A model's name or folder, or a general detector.")]
RecipeName = Annotated[str, typer.Argument(help="A name from `train recipes`, or a TOML file.")]
Replace = Annotated[
    bool,
    typer.Option(
        "--replace", help="Replace the model of this name, once the new one has succeeded."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a hyperparameter or other recipe key. Repeatable.",
    ),
]
Precision = Annotated[
    float | None,
    typer.Option(
        metavar="P", help="Choose the threshold that reaches this precision on validation."
    ),
]


@app.command()
def fit(
    recipe: RecipeName,
    release: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION", help="The release to train on. A general detector takes none."
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The model's name. Default: RECIPE, or RECIPE-Q.")
    ] = None,
    question: Annotated[
        str | None,
        typer.Option(metavar="Q", help="Learn this choice or multi, in place of the label."),
    ] = None,
    settings: Settings = None,
    replace: Replace = False,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Hub dataset, in place of a release.")
    ] = None,
    revision: Annotated[
        str | None, typer.Option(metavar="R", help="The dataset's tag, branch or commit.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
) -> None:
    """Train a detector and score it. After an interruption, run it again to go on."""
    info = train.fit(
        current_project(),
        recipe,
        release=release,
        name=name,
        settings=pairs(settings, "--set"),
        replace=replace,
        dataset=dataset,
        revision=revision,
        text_column=text_column,
        label_column=label_column,
        question=question,
    )
    _report_model(info)


@app.command()
def ensemble(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Models trained on one release.")
    ],
    name: Annotated[str, typer.Option(help="The new model's name.")] = "ensemble",
    method: Annotated[
        Literal["mean", "vote", "stack"],
        typer.Option(help="Weighted mean, majority vote, or weights learned on validation."),
    ] = "mean",
    weights: Annotated[
        list[float] | None,
        typer.Option(
            "--weight", help="A weight, given once for each model. Default: validation macro F1."
        ),
    ] = None,
    replace: Replace = False,
) -> None:
    """Combine several models into an ensemble."""
    project = current_project()
    info = train.ensemble(
        project, models, name=name, method=method, weights=weights, replace=replace
    )
    _report_model(info)


@app.command()
def adapt(
    encoder: Annotated[str, typer.Argument(help="A Hugging Face encoder's name or folder.")],
    release: Annotated[
        str,
        typer.Option(
            metavar="VERSION", help="The release whose posts are left out, against data leakage."
        ),
    ],
    unlabelled: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Posts to train on. Repeatable. Default: the project's kept posts."
        ),
    ] = None,
    name: Annotated[str, typer.Option(help="The encoder is saved in encoders/NAME.")] = "adapted",
    settings: Settings = None,
) -> None:
    """Adapt an encoder to unlabelled posts by masked language modelling."""
    done = train.adapt(
        current_project(),
        encoder,
        release=release,
        unlabelled=unlabelled or (),
        name=name,
        settings=pairs(settings, "--set"),
    )
    here = Path.cwd()
    place = done.folder.relative_to(here) if done.folder.is_relative_to(here) else done.folder
    report(
        done,
        f"Adapted {encoder} to {counted(done.posts, 'post')}, "
        f"leaving out {done.copies:,} that are in {done.release}.",
        f"On held-out posts it predicts {done.guessed_after:.1%} of masked tokens, against "
        f"{done.guessed_before:.1%} before.",
        f"Next: saring train fit best --release {release} --name best-{name} "
        f'--set "encoder={place.as_posix()}"',
    )


@app.command()
def distil(
    model: Annotated[str, typer.Argument(help="The teacher: a model's name, or its folder.")],
    file: Annotated[Path, typer.Argument(help="Unlabelled posts, like those you will label.")],
    name: Annotated[str | None, typer.Option(help="Default: MODEL-student.")] = None,
    text_column: TextColumn = None,
    settings: Settings = None,
    replace: Replace = False,
) -> None:
    """Distil a model into a fast n-gram student, which predicts without torch."""
    info = train.distil(
        current_project(),
        model,
        file,
        name=name,
        text_column=text_column,
        settings=pairs(settings, "--set"),
        replace=replace,
    )
    _report_model(info)


@app.command("import")
def import_model(
    source: Annotated[
        str, typer.Argument(help="A text classifier's name on the Hugging Face Hub, or its folder.")
    ],
    name: Annotated[str, typer.Option(help="The model's name.")],
    harmful: Annotated[
        str | None,
        typer.Option(metavar="LABEL,...", help="Its labels that count as harmful, in any case."),
    ] = None,
    revision: Annotated[
        str | None, typer.Option(metavar="R", help="Its tag, branch or commit. Default: main.")
    ] = None,
    multi_label: Annotated[
        bool,
        typer.Option("--multi-label", help="Take each label's sigmoid, whatever its config says."),
    ] = False,
    question: Annotated[
        str | None,
        typer.Option(
            metavar="Q", help="In place of --harmful, keep all its labels, as Q's options."
        ),
    ] = None,
    replace: Replace = False,
) -> None:
    """Make a model of anyone's text classifier. No code that comes with it is run."""
    info = train.import_model(
        current_project(),
        source,
        name=name,
        harmful=names(harmful) or (),
        revision=revision,
        multi_label=multi_label,
        question=question,
        replace=replace,
    )
    _report_model(info)


@app.command()
def export(
    model: ModelName,
    int8: Annotated[
        bool,
        typer.Option("--int8", help="Quantise the weights to 8 bits, for a quarter of the size."),
    ] = False,
    transformers: Annotated[
        bool,
        typer.Option(
            "--transformers", help="In place of ONNX, write a folder that transformers opens."
        ),
    ] = False,
    name: Annotated[
        str | None, typer.Option(help="Default: MODEL-onnx, MODEL-int8 or MODEL-transformers.")
    ] = None,
    replace: Replace = False,
) -> None:
    """Copy a model to ONNX, which predicts without torch, or for transformers' pipeline."""
    info = train.export(
        current_project(), model, int8=int8, transformers=transformers, name=name, replace=replace
    )
    _report_model(info)


@app.command()
def recipes(
    recipe: Annotated[str | None, typer.Argument(help="Print this recipe, as TOML.")] = None,
    settings: Settings = None,
) -> None:
    """List the recipes, or print one to start your own from."""
    if recipe:
        chosen = train.load_recipe(recipe, settings=pairs(settings, "--set"))
        report({"recipes": [chosen.values()]}, chosen.toml(named=False).rstrip())
        return
    if settings:
        raise InputError("--set changes one recipe: name it, as in `saring train recipes ngram`.")
    listed = train.list_recipes()
    rows = ([entry.name, entry.paper or None, entry.description] for entry in listed)
    report(
        {"recipes": [entry.values() for entry in listed]},
        table(["Recipe", "Paper", "What it is"], rows),
    )


@app.command()
def models() -> None:
    """List the project's models, with their test scores."""
    listed = train.list_models(current_project())
    rows = (
        [info.name, info.recipe, _source(info)]
        + ([info.test.macro_f1, info.test.accuracy] if info.test else [None, None])
        for info in listed
    )
    report(
        {"models": listed},
        table(["Model", "Recipe", "Learned from", "Macro F1", "Accuracy"], rows)
        if listed
        else "There are no models yet. Next: saring train fit ngram --release VERSION",
        *(f"{info.name}: {info.leakage}" for info in listed if info.leakage),
    )


def _source(info: "train.ModelInfo") -> str:
    data = f"{info.release} ({info.imported.source})" if info.imported else str(info.release)
    return f"{info.question.name} in {data}" if info.question else data


def _report_model(info: "train.ModelInfo") -> None:
    failed = f"{info.name} failed to train, and has no scores."
    report(
        info,
        *([failed] if info.collapsed else _imported(info) if info.imported else _scores(info)),
        info.test and f"Report: {info.folder / 'report.html'}",
        info.in_transformers
        and f"transformers opens {info.folder}, whose README.md says what text it expects.",
        None if info.collapsed else f"Next: saring train predict {info.name} FILE --output OUT.csv",
    )


def interval_cells(scores: dict[str, "Estimate"]) -> list[str | None]:
    return [None if score.value is None else str(score) for score in scores.values()]


def _made(info: "train.ModelInfo") -> str:
    if export := info.export:
        return (
            f"{info.name} gives {export.same_labels:.1%} of {counted(export.posts, 'post')} the "
            f"same label as {export.original}, and the largest gap is {export.largest_gap:.2g}."
        )
    assert info.training_posts
    return f"Trained {info.name} on {counted(info.training_posts, 'post')} of {info.release}."


def _imported(info: "train.ModelInfo") -> list[object]:
    assert info.imported
    return [
        f"{info.name} is imported from {info.imported}.",
        f"Its labels are {', '.join(info.labels)}. {info.imported.reading}",
        info.purpose,
        not info.imported.raw and "Saring exported it, so posts are cleaned as they were then.",
        info.rule,
        "It has no scores here, and what it learned from is unknown. To measure it: saring train "
        + (f"evaluate {info.name} FILE" if info.question else f"benchmark {info.name}"),
    ]


def _scores(info: "train.ModelInfo") -> list[object]:
    assert info.test
    test, several = info.test, info.problem.several
    intervals = test.intervals()
    if info.question:
        # An option often has few posts, and its bare score would mislead.
        rows = [
            [row.label, row.posts, *interval_cells(intervals.labels[row.label])]
            for row in test.labels
        ]
    else:
        rows = [[row.label, row.posts, row.precision, row.recall, row.f1] for row in test.labels]
        rows.append(["macro average", test.posts, test.precision, test.recall, test.macro_f1])
    confusion = ([label, *row] for label, row in zip(info.labels, test.confusion, strict=True))
    weighted = "undefined" if test.weighted_f1 is None else f"{test.weighted_f1:.3f}"
    whole = " of whole answers" if several else ""
    return [
        _made(info),
        info.question
        and f"{info.purpose}\nLeft out {counted(info.unanswered_posts, 'post')} of the release, "
        "where that was not asked or is undecided.",
        *(
            f"It also had {count:,} {kind} posts that repeat no validation or test post."
            for kind, count in (
                ("outside", info.outside_posts),
                ("unlabelled", info.unlabelled_posts),
            )
            if count
        ),
        *(
            f"It learned {corpus.task} from {corpus.name}. {corpus.credit} {corpus.terms}"
            for corpus in info.corpora
        ),
        f"On the test posts: macro F1 {intervals.macro_f1} (95% interval), "
        f"weighted F1 {weighted}, accuracy {test.accuracy:.3f}{whole}.\n",
        info.leakage and f"{info.leakage}\n",
        table(["Label", "Posts", "Precision", "Recall", "F1"], rows) + "\n",
        info.rule and f"{info.rule}\n",
        not (info.calibration or info.in_transformers)
        and "Its probabilities are not calibrated, and may overstate rare labels.\n",
        test.caveat if several else table(["True \\ predicted", *info.labels], confusion) + "\n",
    ]


@app.command()
@with_options(table_options)
def predict(
    model: ModelName,
    file: Annotated[
        str, typer.Argument(help="Any file that `collect import` reads, or - for a pipe.")
    ],
    output: Annotated[
        str,
        typer.Option(
            metavar="OUT", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file, or - for a pipe."
        ),
    ],
    text_column: TextColumn = None,
    precision: Precision = None,
    scheduler: Scheduler = None,
    sort: Annotated[
        bool, typer.Option("--sort", help="Put the posts least likely to be harmless first.")
    ] = False,
    **file_options: Any,
) -> None:
    """Label a file or a stream of posts. A general detector or a folder needs no project."""
    if wants_json() and output == "-":
        raise InputError("--json and --output - both want standard output: leave out one.")
    done = train.predict(
        project_for_model(model),
        model,
        # Not sys.stdin, which Python could not close while a thread waits on it.
        os.fdopen(0, "rb", closefd=False) if file == "-" else file,
        output=sys.stdout if output == "-" else output,
        text_column=text_column,
        precision=precision,
        scheduler=scheduler,
        sort=sort,
        **file_options,
    )
    with redirect_stdout(sys.stdout if done.output else sys.stderr):
        report(
            done,
            f"Labelled {counted(done.rows, 'post')}{f' in {done.output}' if done.output else ''}.",
            done.skipped and f"Skipped {counted(done.skipped, 'row')}.",
            table(["Label", "Posts"], done.labels.items()),
            done.cut
            and "\nAt this threshold, on the model's test posts:\n"
            + table(["Threshold", "Label", "Precision", "Recall"], [astuple(done.cut)]),
        )


@app.command()
def serve(
    model: ModelName,
    host: Annotated[
        str, typer.Option(metavar="H", help="0.0.0.0 lets in other computers. Set SARING_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8790,
    precision: Precision = None,
) -> None:
    """Answer POST /predict over HTTP until Ctrl+C, with any model that `predict` takes."""

    def ready(url: str) -> None:
        report(
            {"url": url},
            f"Serving {model} until Ctrl+C. Try a sentence at {url}",
            f'Programs POST {{"texts": [...]}} to {url}predict',
        )

    project = project_for_model(model)
    train.serve(project, model, host=host, port=port, precision=precision, ready=ready)
