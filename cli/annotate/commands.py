"""`saring annotate`: the life of a round."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ...core import InputError
from ...core.errors import counted, some
from ...core.questions import LABEL_QUESTION
from ..options import (
    LabelMap,
    current_project,
    names,
    pairs,
    table_options,
    vote_options,
    with_options,
)
from ..output import command_group, listed, report, table
from ..stages import annotate
from . import agreement, consent, guideline, questions, server, training, web
from .models import app as model_commands
from .shared import (
    AnnotatorColumns,
    Annotators,
    Models,
    Push,
    RoundName,
    Seed,
    Size,
    Via,
    columns_line,
    next_line,
    places_lines,
    report_new_round,
    run_line,
    tally_line,
)

app = command_group("Have people label posts, and measure inter-annotator agreement.")
app.add_typer(agreement.app)
app.add_typer(model_commands)
app.add_typer(questions.app, name="question")
app.command()(questions.relabel)
app.add_typer(guideline.app, name="guideline")
app.add_typer(consent.app, name="consent")
app.add_typer(consent.background, name="background")
app.add_typer(training.gold, name="gold")
app.add_typer(training.qualify, name="qualify")
app.add_typer(server.app, name="server")
app.add_typer(web.app)

Pilot = Annotated[
    bool,
    typer.Option(
        "--pilot", help="Make it a pilot, which tries the guideline and decides no label."
    ),
]
Url = Annotated[str | None, typer.Option(metavar="ADDRESS", help="An existing Doccano server.")]


@app.command()
def new(
    name: RoundName,
    size: Size = None,
    annotators: Annotators = None,
    via: Via = None,
    draw: Annotated[
        Literal["random", "keyword", "uncertain", "likeliest"],
        typer.Option(
            help="The sampling strategy. uncertain and likeliest (active learning) need --scores."
        ),
    ] = "random",
    scores: Annotated[
        Path | None, typer.Option(help="The posts' probabilities, as `train predict` writes them.")
    ] = None,
    posts: Annotated[
        Path | None, typer.Option(help="A table of the ids to annotate, in place of sampling.")
    ] = None,
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="As --posts, for one post. Repeatable."),
    ] = None,
    seed: Seed = 0,
    asked: Annotated[
        str | None,
        typer.Option(
            "--questions",
            metavar="Q,Q",
            help="Ask only these. Without label, they are asked of labelled posts.",
        ),
    ] = None,
    stratify: Annotated[
        str | None,
        typer.Option(
            metavar="C", help="Draw in proportion by platform, thread, month or a metadata column."
        ),
    ] = None,
    push: Push = False,
    pilot: Pilot = False,
) -> None:
    """Sample posts for a round, and assign them to annotators."""
    project = current_project()
    made = annotate.new_round(
        project,
        name,
        size=size,
        annotators=names(annotators),
        via=via,
        draw=draw,
        scores=scores,
        posts=posts,
        ids=ids or (),
        seed=seed,
        questions=names(asked),
        stratify=stratify,
        push=push,
        pilot=pilot,
    )
    report_new_round(project, made)


@app.command()
def push(
    name: RoundName,
    url: Url = None,
    workbook: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Write this person a workbook of what they have left."),
    ] = None,
) -> None:
    """Write the annotators' workbooks, or send their posts to the web page or to Doccano."""
    project = current_project()
    sent = annotate.push_round(project, name, url=url, workbook=workbook)
    report(
        sent,
        f"Sent out {counted(sent.added, 'post')} to label.",
        *places_lines(sent.places, sent.accounts),
        next_line(project, name),
    )


@app.command()
def pull(
    name: RoundName,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="The workbooks to read. Default: those in the round's folder."),
    ] = None,
    annotator: Annotated[str | None, typer.Option(help="Take only this person's answers.")] = None,
    url: Url = None,
) -> None:
    """Record the answers given so far. Exits with status 1 if a file was refused."""
    project = current_project()
    pulled = annotate.pull_round(project, name, files or (), annotator=annotator, url=url)
    report(pulled, *_pulled_lines(pulled), next_line(project, name))
    raise typer.Exit(bool(pulled.refused))


def _pulled_lines(pulled: "annotate.Pulled") -> Iterator[str]:
    yield tally_line(pulled)
    if pulled.problems:
        yield f"{counted(len(pulled.problems), 'answer')} could not be read."
    if pulled.handed_on:
        yield f"{counted(pulled.handed_on, 'skipped post')} went to others."
    if pulled.waiting:
        yield f"Unanswered: {listed(pulled.waiting)}."
    elif pulled.unanswered_rows:
        yield "Unanswered, on further questions:"
    for file, rows in pulled.unanswered_rows.items():
        yield f"  {file}: row {some(rows, 20)}"


@app.command("import")
@with_options(vote_options, table_options)
def import_(
    file: Annotated[
        Path, typer.Argument(help="The file of votes, or the folder of a Doccano export.")
    ],
    name: Annotated[
        str,
        typer.Option(
            "--round", metavar="ROUND", help="The round to record them in. It is made if it is new."
        ),
    ],
    annotators: AnnotatorColumns = None,
    mapping: LabelMap = None,
    question: Annotated[
        str, typer.Option(metavar="Q", help="The first question that the file answers.")
    ] = "label",
    models: Models = None,
    pilot: Pilot = False,
    **file_options: Any,
) -> None:
    """Record votes gathered elsewhere: a table, a form's responses or a tool's export."""
    project = current_project()
    done = annotate.import_votes(
        project,
        file,
        name,
        annotators=names(annotators),
        mapping=pairs(mapping, "--map"),
        question=question,
        models=names(models),
        pilot=pilot,
        **file_options,
    )
    who = f"{counted(len(done.annotators), 'annotator')} on {counted(done.posts, 'post')}"
    report(
        done,
        columns_line(done.columns),
        f"From {who}: {tally_line(done)}" if done.annotators else None,
        *map(run_line, done.models),
        next_line(project, name) if done.annotators else "Next: saring status",
    )


@app.command()
def close(
    name: RoundName,
    method: Annotated[
        Literal["majority", "dawid-skene"], typer.Option(help="How votes are aggregated.")
    ] = "majority",
) -> None:
    """Pull what has come in, and turn the votes into final labels. Open posts are listed."""
    project = current_project()
    closed = annotate.close_round(project, name, method=method)
    still_open = [(post.id, _why_open(post), listed(post.votes)) for post in closed.open]
    reasons = listed(Counter(map(_why_open, closed.open)))
    pulled = closed.pulled
    has_news = pulled and pulled != annotate.Pulled(known=pulled.known)
    open_posts = counted(len({post.id for post in closed.open}), "post")
    decided = f"Decided {counted(closed.decided, 'post')}"
    report(
        closed,
        *(_pulled_lines(pulled) if pulled and has_news else ()),
        table(["open post", "why", "votes"], still_open) + "\n" if still_open else None,
        f"{decided}: {listed(closed.labels) or 'all'} ({listed(closed.methods)})."
        if closed.decided
        else None,
        f"Decided on further questions: {listed(closed.answers)}."
        if any(closed.answers.values())
        else None,
        f"{name} is a pilot, and decides no label." if closed.pilot else None,
        f"{'To discuss' if closed.pilot else 'Still open'}: {open_posts} ({reasons})."
        if still_open
        else None,
        *(
            f"To ask {question} of those: saring annotate new NAME --questions {question}"
            for question in {
                post.question: None for post in closed.open if post.reason == "unasked"
            }
        ),
        *(f"Mistakes to go through: {path}" for path in closed.mistakes),
        f"Report: {closed.report}",
        next_line(project, name),
    )


def _why_open(post: "annotate.OpenPost") -> str:
    return post.reason if post.question == LABEL_QUESTION else f"{post.reason} on {post.question}"


@app.command()
def adjudicate(
    name: RoundName,
    expert: Annotated[str, typer.Option(metavar="NAME", help="Who adjudicates.")] = "expert",
    splits: Annotated[
        bool, typer.Option("--splits", help="Also send every post whose votes are not unanimous.")
    ] = False,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also send posts that still lack votes.")
    ] = False,
    file: Annotated[
        Path | None,
        typer.Option(help="Record rulings from a table with the columns item and label."),
    ] = None,
) -> None:
    """Send the posts that the votes did not settle to an expert, for adjudication."""
    project = current_project()
    if file and (splits or unfinished):
        raise InputError("--file brings its own posts: leave out --splits and --unfinished.")
    if file:
        tally = annotate.import_rulings(project, name, file, expert=expert)
        report(tally, tally_line(tally), next_line(project, name))
        return
    sent = annotate.adjudicate(project, name, expert=expert, splits=splits, unfinished=unfinished)
    report(
        sent,
        f"Sent {counted(sent.posts, 'post')} to {sent.expert}.",
        *(f"To be filled in: {path}" for path in sent.workbooks),
        f"Or on the web page: saring annotate links {name} --annotator {sent.expert}"
        if sent.workbooks
        else None,
        next_line(project, name),
    )


@app.command()
def reopen(name: RoundName) -> None:
    """Let a closed round take corrections. Earlier votes stay on record."""
    taken = annotate.reopen_round(current_project(), name)
    report(
        {"round": name, "changed": taken},
        f"Round {name} is open.",
        f"It now counts {counted(taken, 'change')} that it had held back." if taken else None,
        f"Next, once the answers are corrected: saring annotate close {name}",
    )


@app.command()
def pilot(
    name: RoundName,
    undo: Annotated[
        bool,
        typer.Option("--undo", help="Make it a main round, if nobody has discussed its posts."),
    ] = False,
) -> None:
    """Turn an open round into a pilot, which is reported apart and decides no label."""
    project = current_project()
    done = annotate.make_pilot(project, name, undo=undo)
    counts = "count" if undo else "are reported apart, and decide no label"
    report(
        done,
        f"{name} is a {done.kind} round. Its votes on {counted(done.posts, 'post')} {counts}.",
        f"Took back {counted(done.decisions, 'decision')}." if done.decisions else None,
        next_line(project, name),
    )


@app.command()
def discard(name: RoundName) -> None:
    """Set a mistaken round aside. Its votes stay on record, and its posts can be drawn again."""
    annotate.discard_round(current_project(), name)
    line = f"Round {name} no longer counts. `saring annotate export` still shows its votes."
    report({"round": name}, line, "Next: saring status")


@app.command()
def team(
    annotators: Annotated[str, typer.Argument(metavar="A,B,C", help="The annotators' names.")],
) -> None:
    """Name the team, which gets the rounds that are made without --annotators."""
    chosen = annotate.set_team(current_project(), names(annotators) or ())
    report({"annotators": chosen}, f"The team is now {', '.join(chosen)}.", "Next: saring status")


@app.command()
def leave(
    annotator: Annotated[str, typer.Argument(help="The annotator's name.")],
    to: Annotated[
        str | None, typer.Option(metavar="A,B", help="The annotators who take over.")
    ] = None,
) -> None:
    """Take an annotator off the team, pull their answers, and hand on the rest."""
    left = annotate.leave(current_project(), annotator, to=names(to) or ())
    report(
        left,
        f"{left.annotator} has left, with {counted(left.withdrawn, 'post')} unanswered.",
        f"Handed on: {listed(left.handed_on)}." if left.handed_on else None,
        f"Nobody is free for {counted(left.unplaced, 'post')}: run this again with --to NAME, "
        "or let the other votes and the expert decide."
        if left.unplaced
        else None,
        "Next: saring status",
    )


@app.command()
def exclude(
    annotator: Annotated[str, typer.Argument(help="The annotator's name.")],
    name: Annotated[
        str | None, typer.Option("--round", metavar="ROUND", help="Default: every round.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Let the votes count again.")] = False,
) -> None:
    """Set a careless annotator's votes aside. They stay on record, and cards say so."""
    project = current_project()
    done = annotate.exclude(project, annotator, name, undo=undo)
    state = "are set aside" if done.excluded else "count"
    report(
        done,
        f"The votes of {done.annotator} {state}: {listed(done.votes) or 'there are none yet'}.",
        f"Handed on: {listed(done.handed_on)}." if done.handed_on else None,
        next_line(project, *done.votes),
    )


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="Ends in .csv, .tsv, .xlsx, .jsonl or .parquet.")],
    name: Annotated[
        str | None, typer.Option("--round", metavar="ROUND", help="Default: every round.")
    ] = None,
    models: Annotated[
        bool, typer.Option("--models", help="Write the models' answers, in place of the people's.")
    ] = False,
) -> None:
    """Write every answer on record, superseded ones too, under real names."""
    write = annotate.export_model_votes if models else annotate.export_votes
    rows = write(current_project(), out, name)
    report({"output": out, "rows": rows}, f"Wrote {counted(rows, 'answer')} to {out}.")
