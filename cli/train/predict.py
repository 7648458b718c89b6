"""`saring train predict` and `serve`."""

import os
import sys
from contextlib import redirect_stdout
from dataclasses import astuple
from typing import Annotated, Any

import typer

from ...core import InputError
from ..options import Scheduler, TextColumn, project_for_model, table_options, with_options
from ..output import command_group, counted, report, table, wants_json
from ..stages import train
from .commands import ModelName

app = command_group("")

Precision = Annotated[
    float | None,
    typer.Option(
        metavar="P", help="Choose the threshold that reaches this precision on validation."
    ),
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
    """Label the posts of a file or a stream. A model's folder needs no project."""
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
            f"Skipped {counted(done.skipped, 'row')}." if done.skipped else None,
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
    """Answer POST /predict over HTTP, until Ctrl+C. A model's folder needs no project."""

    def ready(url: str) -> None:
        report(
            {"url": url},
            f"Serving {model} until Ctrl+C. Try a sentence at {url}",
            f'Programs POST {{"texts": [...]}} to {url}predict',
        )

    project = project_for_model(model)
    train.serve(project, model, host=host, port=port, precision=precision, ready=ready)
