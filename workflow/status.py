"""Where a project stands, and which command comes next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ..annotate import Overview, RoundState, RunState, list_model_runs, overview
from ..collect import Funnel, funnel
from ..collect.sources.youtube.store import waiting_videos
from ..core import Project, Tabular
from ..core.copies import is_deposited
from ..core.errors import counted
from ..corpus import (
    Listed,
    Release,
    has_unreleased_labels,
    list_releases,
    next_version,
    open_release,
    unanswered_topics,
)
from ..train import ModelInfo, list_models

# Those that the steps name, in their order.
RECOMMENDED_RECIPES = ("ngram", "transfer")
# A pilot takes a fifth of the posts, within these bounds.
_SMALLEST_PILOT, _LARGEST_PILOT = 10, 50


@dataclass(frozen=True)
class Step:
    """A command to run, and the reason for it."""

    command: str
    why: str


@dataclass(frozen=True)
class Status(Tabular):
    """Where a project stands. `next` is the command to run, `why`, and `also` other steps.

    `models` are the trained detectors, and `sittings` the runs of the models that annotate.
    """

    project: Path
    labels: tuple[str, ...]
    posts: Funnel
    unlabelled: int
    labelled: int
    gold: int
    rounds: list[RoundState]
    releases: list[str]
    models: list[str]
    next: str
    why: str
    also: list[Step]
    sittings: list[RunState]


def status(project: Project) -> Status:
    """Where the project stands, and which command comes next."""
    posts, work = funnel(project), overview(project)
    releases = [release for release in list_releases(project) if release.state == "released"]
    models = list_models(project)
    runs = list_model_runs(project)
    names = [*work.discarded, *(run.round for run in runs)]
    # A round for models alone takes up a name, as a discarded one does.
    latest, work = releases[-1] if releases else None, replace(work, discarded=names)
    first, *others = _steps(project, posts, work, latest, models)
    unasked = [
        Step(run.next, f"{run.name} has {counted(run.waiting, 'post')} left")
        for run in runs
        if run.next and run.votes
    ]
    held = [
        Step(f"saring annotate reopen {state.name}", f"to let {state.held:,} held changes count")
        for state in work.rounds
        if state.held and state.kind != "training"
    ]
    # A pilot comes before the other ways to begin, and hides none of them.
    room = 3 if "--pilot" in first.command else 2
    return Status(
        project.root,
        project.settings.labels,
        posts,
        work.unlabelled,
        work.labelled,
        work.gold,
        work.rounds,
        [release.version for release in releases],
        [model.name for model in models],
        first.command,
        first.why,
        [*[*held, *unasked, *others][:room], *_results(project, work, latest)],
        runs,
    )


def _steps(
    project: Project,
    posts: Funnel,
    work: Overview,
    latest: Listed | None,
    trained: list[ModelInfo],
) -> Iterator[Step]:
    """Every step that makes sense now, the most pressing first."""
    # A question's model takes up a name, but is no detector of the label.
    models = {model.name: None if model.question else model.release.digest for model in trained}
    detectors = [name for name, digest in models.items() if digest]
    if posts.new:
        yield Step("saring collect filter", f"{posts.new:,} posts have not been filtered")
    with project.read() as db:
        videos = len(waiting_videos(db))
    why = f"videos not read to their end: {videos:,}"
    unread = [Step("saring collect youtube", why)] if videos else []
    busy = [step for state in work.rounds for step in _round_steps(state)]
    if any(state.next for state in work.rounds if state.kind != "pilot"):
        # One `serve` is for all rounds.
        yield from {step.command: step for step in [*busy, *unread]}.values()
        return
    yield from busy  # A pilot holds nothing up.
    yield from unread
    yield from _training(project, work)
    if work.labelled > work.gold and has_unreleased_labels(project):
        yield Step(
            f"saring corpus release {next_version(project)}", "some labels are in no release"
        )
    elif latest and latest.digest not in models.values():
        name = f" --name ngram-{latest.version}" if "ngram" in models else ""
        command = f"saring train fit ngram --release {latest.version}{name}"
        yield Step(command, "no detector has learned from the latest release")
        yield from _transfer(latest, models)
    for question, posts_unasked in work.unasked.items():
        if posts_unasked:
            name = _free_name(work, f"{question}-{{}}", 1)
            command = f"saring annotate new {name} --questions {question}{_team(project)}"
            yield Step(command, f"{posts_unasked:,} labelled posts have not been asked {question}")
    if work.unlabelled:
        yield from _next_round(project, work)
        if not work.labelled and not detectors:
            yield Step("saring train fit general-hate", "or let a detector choose the posts")
    if detectors:
        *_, newest = detectors
        yield Step(f"saring train predict {newest} FILE --output OUT.csv", "label new posts")
    if latest and project.settings.questions:
        yield from _unlearned(open_release(project, latest.version), trained)
    if latest and latest.digest in models.values():
        yield from _transfer(latest, models)
    if not posts.new and not work.unlabelled:
        yield Step("saring collect import FILE", "bring in posts to label")
        yield Step("saring collect youtube LINK", "or fetch a video's comments, with a free key")
    if not posts.collected and not work.labelled:
        yield Step("saring corpus fetch hatem", "or start from the public HateM corpus")


def _results(project: Project, work: Overview, latest: Listed | None) -> Iterator[Step]:
    """What the labels so far can give. None is ever `next`, and a deposit of them ends them."""
    current = None if has_unreleased_labels(project) else latest
    # A closed round's last ties hold up no estimate and no deposit, as they hold up no release.
    voting = any(state.next and not state.closed for state in work.rounds if state.kind != "pilot")
    if voting or (current and is_deposited(project, current.version)):
        return
    if work.sampled:
        yield Step("saring annotate estimate", "say how common each label is")
    if current:
        if topics := unanswered_topics(project):
            why = f"the data statement has {counted(len(topics), 'open question')}, all optional"
            yield Step("saring corpus statement", why)
        command = f"saring corpus package {current.version} corpus-{current.version}.zip"
        yield Step(command, "write the one file to deposit, without the text that is withheld")


def _round_steps(state: RoundState) -> Iterator[Step]:
    if state.next:
        yield Step(state.next, state.why)
    if state.next == f"saring annotate pull {state.name}":
        yield Step(f"saring annotate close {state.name}", "or pull and decide in one step")


def _transfer(latest: Listed, models: dict[str, str | None]) -> Iterator[Step]:
    name = f"transfer-{latest.version}" if "transfer" in models else "transfer"
    if latest.digest not in (models.get("transfer"), models.get(name)):
        options = f"--release {latest.version}"
        if name != "transfer":
            options += f" --name {name}"
        why = "the recipe that measures best, whose first run takes up to an hour"
        yield Step(f"saring train fit transfer {options}", why)


def _unlearned(release: Release, trained: list[ModelInfo]) -> Iterator[Step]:
    learned = {model.task.name for model in trained if model.release.digest == release.digest}
    for name, question in release.questions.items():
        if question.options and name in {*release.manifest["question_agreement"]} - learned:
            options = f"--release {release.version} --question {name}"
            if any(model.name == f"ngram-{name}" for model in trained):
                options += f" --name ngram-{name}-{release.version}"
            why = f"no detector has learned {name} from the latest release"
            yield Step(f"saring train fit ngram {options}", why)


def _training(project: Project, work: Overview) -> Iterator[Step]:
    settings = project.settings.annotation
    phases = [state for state in work.rounds if state.kind == "training"]
    if settings.annotators or not work.gold or any(state.kind == "main" for state in work.rounds):
        return
    unseen = work.gold - work.piloted_gold - sum(phase.posts for phase in phases)
    if len(phases) < settings.training_phases and unseen > 0:
        options = "" if phases else " --annotators A,B,C,D"
        if unseen < settings.phase_size:
            options += f" --size {unseen}"
        why = f"train the candidates on gold, phase {len(phases) + 1} of {settings.training_phases}"
        yield Step(f"saring annotate qualify new{options}", why)
    if phases:
        yield Step("saring annotate qualify choose", "make the best candidates the team")


def _free_name(work: Overview, pattern: str, first: int) -> str:
    taken = {name.lower() for name in (*work.discarded, *(state.name for state in work.rounds))}
    return next(name for name in map(pattern.format, count(first)) if name.lower() not in taken)


def _team(project: Project) -> str:
    settings = project.settings.annotation
    return " --annotators A,B,C" if len(settings.annotators) < settings.votes_per_post else ""


def next_round_name(work: Overview) -> str:
    return _free_name(work, "round-{}", sum(state.kind == "main" for state in work.rounds) + 1)


def next_pilot_name(work: Overview) -> str:
    return _free_name(work, "pilot-{}", 1)


def pilot_size(work: Overview) -> int:
    return max(_SMALLEST_PILOT, min(work.unlabelled // 5, _LARGEST_PILOT))


def _next_round(project: Project, work: Overview) -> Iterator[Step]:
    name = next_round_name(work)
    why = f"{work.unlabelled:,} kept posts have no label"
    if not work.rounds and work.unlabelled >= 5 * _SMALLEST_PILOT:
        options = f"--pilot --size {pilot_size(work)}{_team(project)}"
        command = f"saring annotate new {next_pilot_name(work)} {options}"
        yield Step(command, "try the guideline in a pilot, whose votes decide no label")
        why = f"or go without a pilot: {why}"
    yield Step(f"saring annotate new {name}{_team(project)}", why)
    if all(state.kind == "pilot" for state in work.rounds) and not work.gold:
        why = "or first have experts make gold, to train and choose annotators with"
        yield Step("saring annotate gold new gold --annotators EXPERT,EXPERT", why)
