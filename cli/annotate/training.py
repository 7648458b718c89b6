"""`saring annotate gold` and `saring annotate qualify`."""

from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import counted
from ..options import LabelColumn, LabelMap, TextColumn, current_project, names, pairs
from ..output import command_group, excerpt, report, table
from ..stages import annotate
from .shared import Annotators, Push, RoundName, Seed, Size, Via, report_new_round

gold = command_group("Posts with a known answer, for training annotators and tracking them.")
qualify = command_group("Train candidates on gold, and choose the best.")


@gold.command("new")
def new_gold(
    name: RoundName,
    annotators: Annotators = None,
    size: Size = None,
    via: Via = None,
    seed: Seed = 0,
    push: Push = False,
    pilot: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="PILOT", help="Take this pilot's posts, in place of a draw."
        ),
    ] = None,
) -> None:
    """Make a round in which experts label gold. Their notes become its explanations."""
    project, experts = current_project(), names(annotators) or ()
    made = annotate.new_gold_round(
        project, name, experts, size=size, via=via, seed=seed, push=push, pilot=pilot
    )
    report_new_round(project, made)


@gold.command()
def adopt(name: Annotated[str, typer.Argument(metavar="PILOT", help="The pilot's name.")]) -> None:
    """Close a pilot, and make gold of the posts on which all agree or an expert has ruled."""
    done = annotate.adopt_gold(current_project(), name)
    report(
        done,
        f"Gold: {done.added:,} added, {done.known:,} already known.",
        f"Left out: {counted(done.elsewhere, 'post')} labelled elsewhere."
        if done.elsewhere
        else None,
        f"Not settled: {counted(done.unsettled, 'post')}. To have an expert rule on those, run "
        f"`saring annotate adjudicate {name} --unfinished`, and then this again."
        if done.unsettled
        else None,
        "Next: saring status",
    )


@gold.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="The table of gold posts.")],
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    mapping: LabelMap = None,
) -> None:
    """Read gold from a table: id or text, label, and explanation."""
    done = annotate.import_gold(
        current_project(),
        file,
        text_column=text_column,
        label_column=label_column,
        mapping=pairs(mapping, "--map"),
    )
    line = f"Gold: {done.added:,} added, {done.changed:,} changed, {done.known:,} already known."
    report(done, line, "Next: saring status")


@gold.command("list")
def list_() -> None:
    """Show all gold."""
    posts = annotate.list_gold(current_project())
    more = [*dict.fromkeys(name for post in posts for name in post.answers)]
    rows = [
        (
            post.id,
            post.label,
            *map(post.answers.get, more),
            excerpt(post.text, 50),
            excerpt(post.explanation),
        )
        for post in posts
    ]
    shown = table(["id", "label", *more, "text", "explanation"], rows) if rows else None
    report({"gold": posts}, shown, f"{counted(len(posts), 'post')} of gold.")


@qualify.command("new")
def new_training(
    name: Annotated[
        str | None, typer.Argument(metavar="ROUND", help="Default: training-N.")
    ] = None,
    annotators: Annotators = None,
    size: Size = None,
    via: Via = None,
    seed: Seed = 0,
    push: Push = False,
) -> None:
    """Make the next phase of training. Closing it writes each candidate's mistakes."""
    project = current_project()
    made = annotate.new_phase(
        project, name=name, annotators=names(annotators), size=size, via=via, seed=seed, push=push
    )
    report_new_round(project, made)


@qualify.command()
def rank() -> None:
    """Rank the candidates by their balanced accuracy on gold."""
    ranked = annotate.rank_candidates(current_project())
    line = "Next, after the last phase: saring annotate qualify choose"
    report({"candidates": ranked}, _ranking(ranked), line)


def _ranking(ranked: "list[annotate.Candidate]") -> str:
    labels = [*dict.fromkeys(label for person in ranked for label in person.recall)]
    questions = [*dict.fromkeys(name for person in ranked for name in person.questions)]
    header = ["rank", "candidate", "answered", "marked", "balanced accuracy [95% interval]"]
    header += [*(f"recall {label}" for label in labels), "accuracy", *ranked[0].phases, *questions]
    rows = [
        (
            *(person.rank, person.name, person.answered, person.marked, person.balanced_accuracy),
            *(person.recall[label].value if label in person.recall else None for label in labels),
            *(
                person.accuracy.value,
                *person.phases.values(),
                *map(person.questions.get, questions),
            ),
        )
        for person in ranked
    ]
    base = "In a phase that someone began, every post is marked, and a skipped one is wrong."
    return f"{table(header, rows)}\n{base}"


@qualify.command()
def choose(
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="How many to choose. Default: votes_per_post in saring.toml."
        ),
    ] = None,
) -> None:
    """Show the ranking, and make the best candidates the team."""
    project = current_project()
    team, ranked = annotate.choose_team(project, top=top), annotate.rank_candidates(project)
    line = f"The team in saring.toml is now {', '.join(team)}."
    report({"annotators": team}, _ranking(ranked), line, "Next: saring status")
