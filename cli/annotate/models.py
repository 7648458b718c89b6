"""The `saring annotate` commands about models as annotators."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core import InputError
from ...core.errors import counted, some
from ...core.questions import LABEL_QUESTION, Question
from ..options import (
    LabelMap,
    current_project,
    names,
    pairs,
    table_options,
    vote_options,
    with_options,
)
from ..output import command_group, report, table
from ..stages import annotate
from .agreement import SomeRound, VotesFile, how_read, read_file
from .shared import (
    AnnotatorColumns,
    Models,
    RoundName,
    no_vote_line,
    run_line,
)

if TYPE_CHECKING:
    from ...annotate import Requests

app = command_group("")
log = logging.getLogger("saring")


@app.command()
def model(
    round_name: RoundName,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The model's name as an annotator.")
    ],
    url: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="An OpenAI-compatible endpoint. Its key, if any, comes from SARING_MODEL_KEY.",
        ),
    ] = None,
    served: Annotated[
        str | None, typer.Option("--model", metavar="M", help="The model's name at the endpoint.")
    ] = None,
    examples: Annotated[
        int | None, typer.Option(metavar="N", help="Show it this many gold posts (few-shot).")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A parameter of each request, such as max_tokens. null takes it out. Repeatable.",
        ),
    ] = None,
    concurrency: Annotated[int, typer.Option(metavar="N", help="Requests at once, at most.")] = 4,
    retry: Annotated[
        bool, typer.Option("--retry", help="Ask again where its answer was no vote.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the first request, and send nothing.")
    ] = False,
    new: Annotated[
        int | None,
        typer.Option(metavar="N", help="Make ROUND, of N unlabelled posts, for models alone."),
    ] = None,
    scores: Annotated[
        Path | None,
        typer.Option(
            help="A detector's labels, as `train predict` writes them, in place of --url."
        ),
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="Q", help="The question that the detector learned.")
    ] = None,
    mapping: LabelMap = None,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The detector learned from none of the round's posts.")
    ] = False,
) -> None:
    """Have a language model or a detector label a round. Its votes never count as a person's."""
    to_ask = {"--url": url, "--model": served, "--examples": examples, "--set": changes}
    to_ask |= {"--retry": retry, "--dry-run": dry_run}
    to_read = {"--question": question, "--map": mapping, "--unseen": unseen}
    if not (scores or (url and served)):
        raise InputError("Give --url and --model for a language model, or a detector's --scores.")
    if idle := [flag for flag, given in (to_ask if scores else to_read).items() if given]:
        other = "--scores" if scores else "--url"
        raise InputError(f"With {other}, {some(idle)} would do nothing: leave that out.")
    project = current_project()
    if scores:
        done = annotate.seat_detector(
            project,
            round_name,
            name,
            scores,
            question=question or LABEL_QUESTION,
            mapping=pairs(mapping, "--map"),
            unseen=unseen,
            new=new,
        )
    else:
        done = annotate.ask_model(
            project,
            round_name,
            name,
            url=url or "",
            model=served or "",
            examples=examples,
            parameters={key: _value(typed) for key, typed in pairs(changes, "--set").items()},
            concurrency=concurrency,
            new=new,
            retry=retry,
            dry_run=dry_run,
            announce=lambda requests: typer.echo(_announcement(requests, dry_run), err=True),
        )
        if dry_run:
            report(
                done,
                *(
                    f"--- {message['role']}\n{message['content']}"
                    for message in done.requests.first
                ),
            )
            return
        if done.advice:
            log.warning("%s", done.advice)
    report(done, run_line(done), _next_step(done, alone=new is not None))
    raise typer.Exit(bool(done.waiting))


@app.command("alt-test")
@with_options(vote_options, table_options)
def alt_test(
    tested: Annotated[str, typer.Option("--model", metavar="NAME", help="The model to test.")],
    name: SomeRound = None,
    epsilon: Annotated[
        float,
        typer.Option(
            metavar="E",
            help="The model's allowance: 0.2 against experts, 0.15 against trained annotators, "
            "0.1 against crowd workers.",
        ),
    ] = 0.15,
    file: VotesFile = None,
    models: Models = None,
    annotators: AnnotatorColumns = None,
    mapping: LabelMap = None,
    question: Annotated[
        str, typer.Option(metavar="Q", help="The question, which in a file is also its column.")
    ] = LABEL_QUESTION,
    kind: Annotated[
        str | None, typer.Option(help="A file's kind: choice or multi. Default: as in the project.")
    ] = None,
    **file_options: Any,
) -> None:
    """Test whether a model may stand in for an annotator (the alternative annotator test)."""
    if not file and (models or annotators or mapping or kind):
        raise InputError("--models, --annotators, --map and --kind describe a --file: give one.")
    others = [other for other in names(models) or () if other.casefold() != tested.casefold()]
    asked, renamed = Question(question, kind or Question.kind), pairs(mapping, "--map")
    voters = {"annotators": names(annotators), "models": [tested, *others], "mapping": renamed}
    if read := read_file(name, file, file_options, asked, bool(kind), **voters):
        test = read.alt_test(tested, epsilon)
    else:
        test = annotate.alt_test(
            current_project(), tested, name, question=question, epsilon=epsilon
        )
    report(test, how_read(read), *_verdict(test))


def _next_step(done: "annotate.RunState", *, alone: bool) -> str:
    if done.next:
        return f"Next: {done.next} ({counted(done.waiting, 'post')} unanswered)"
    if not done.votes:
        return "With no vote there is nothing to test: try another model, or other settings."
    if alone:
        return f"Next: saring corpus release VERSION --model-labels {done.name}"
    return f"Next, once people have voted too: saring annotate alt-test --model {done.name}"


def _verdict(test: "annotate.AltTest") -> list[str | None]:
    failed = no_vote_line(test.model, test)
    if test.passed is None:
        return [f"There is too little data to test {test.model}.", failed, test.needed]
    rows = [[*vars(person).values()] for person in test.annotators]
    header = ["left out", "posts", "advantage probability", "corrected p", "model wins"]
    return [
        f"{test.model} {'passes' if test.passed else 'does not pass'} at epsilon {test.epsilon:g}, "
        f"on {counted(test.items, 'post')}: winning rate {test.winning_rate:.2f} (0.5 passes), "
        f"advantage probability {test.advantage_probability:.3f}.\n",
        table(header, rows) + "\n",
        failed,
        f"Not tested, with under 30 shared posts: {some(test.too_few)}." if test.too_few else None,
        "The test is meant for three people or more." if len(rows) < 3 else None,
        "Giving every post the commonest answer passes too, so this says little about the rare "
        "ones: test on posts where those are common, as from `annotate new --draw likeliest`."
        if test.passed and test.constant_passes
        else None,
        test.needed,
    ]


def _announcement(requests: "Requests", dry_run: bool) -> str:
    if not requests.posts:
        return "Nothing is left to ask."
    sent = counted(requests.posts, "post")
    if requests.contexts:
        sent += f" ({requests.contexts:,} with a title or parent post)"
    checks = ""
    if requests.examples:
        sent += f" and {counted(requests.examples, 'gold example')}"
        checks = " Two more may check that it reads all the examples."
    return (
        f"{'Would send' if dry_run else 'Sending'} {sent}, masked, to {requests.model} at "
        f"{requests.url}: {'up to ' if requests.most > requests.posts else ''}"
        f"{counted(requests.most, 'request')}. Each holds the {requests.guideline}.{checks}"
    )


def _value(typed: str) -> Any:
    try:
        return json.loads(typed, parse_constant=str)
    except ValueError:
        return typed
