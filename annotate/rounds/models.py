"""Models in rounds: who they are, which posts they get, and how far they have come."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from ...core import InputError, Project, Tabular
from ...core.errors import some, suggest
from ...core.store import Database
from .. import store
from ..platforms.llm import LIMITS
from ..questions import Kinds, QuestionKind, kinds_of, questions_asked
from ..stats import EMPTY, ModelAnswer, ModelAnswers, failures_in
from ..store import FOR_MODELS, IMPORTED, ModelAnnotator, ModelRun, Round
from ..votes import add_model_answers, model_answers
from .creation import add_round
from .sampling import draw_posts

# The one failure that is the server's and not the model's. It is asked again unbidden.
UNANSWERED = "unanswered"
_ORIGINS = {
    "endpoint": "a language model at an endpoint",
    "detector": "a detector",
    "import": "a model whose votes were imported",
}


@dataclass(frozen=True)
class RunState(Tabular):
    """How far a model has come in a round. `next` is the command that asks what is `waiting`.

    `votes` and `no_vote` count answers to all questions.
    """

    round: str
    name: str
    source: str
    votes: int
    no_vote: dict[str, int]
    waiting: int
    next: str | None


class RunAnswers:
    """A model's answers so far in one round, `by_question` and post."""

    def __init__(self, db: Database, run: ModelRun, kinds: Kinds) -> None:
        self._kinds = kinds
        self.by_question = {name: model_answers(db, run, kind) for name, kind in kinds.items()}

    def asked(self, post: str) -> list[str]:
        """The questions to which, as for a person, its own answers about a post lead."""
        given = {
            name: posts[post].label for name, posts in self.by_question.items() if post in posts
        }
        asked = questions_asked(self._kinds, given)
        return asked if asked and given.get(asked[0]) else asked[:1]

    def due(self, post: str) -> str | None:
        """The next question about a post."""
        for name in self.asked(post):
            if (answer := self.by_question[name].get(post)) is None or answer.failure == UNANSWERED:
                return name
        return None


def list_model_runs(project: Project) -> list[RunState]:
    """Each model's part in each round that counts."""
    with project.read() as db:
        return [state_of(project, db, run) for run in store.model_runs(db)]


def state_of(project: Project, db: Database, run: ModelRun) -> RunState:
    kinds = kinds_of(project, db, run.round)
    prompted = RunAnswers(db, run, {name: kinds[name] for name in run.prompts})
    waiting = sum(bool(prompted.due(post)) for post in store.posts_for_models(db, run.round))
    command = None
    if waiting and (model := store.find_model(db, run.model)):
        options = ["--name", model.name, "--url", run.source, "--model", model.settings["model"]]
        command = f"saring annotate model {run.round.name} {shlex.join(options)}"
    answers = [
        answer for kind in kinds.values() for answer in model_answers(db, run, kind).values()
    ]
    votes = sum(bool(answer.label) for answer in answers)
    return RunState(
        run.round.name, run.model, run.source, votes, failures_in(answers), waiting, command
    )


def model_named(db: Database, name: str) -> str:
    known = {run.model.casefold(): run.model for run in store.model_runs(db)}
    if name.casefold() in known:
        return known[name.casefold()]
    if store.rounds_as_person(db, name):
        raise InputError(
            f"{name} is on record as a person: if those votes are a model's, discard their round "
            "and import it with --models."
        )
    cure = suggest(name, known.values()) if known else "start with `saring annotate model`."
    raise InputError(f"No model {name!r} has labelled a round: {cure}")


def answers_by_model(
    db: Database, kind: QuestionKind, rounds: Sequence[Round]
) -> Mapping[str, ModelAnswers]:
    """Each model's vote on a post in `rounds` or, failing that, its first in any other."""
    by_model: dict[str, dict[str, ModelAnswer]] = {}
    for run in sorted(store.model_runs(db), key=lambda run: run.round not in rounds):
        answers = by_model.setdefault(run.model, {})
        for post, answer in model_answers(db, run, kind).items():
            if not answers.get(post, ModelAnswer()).label:
                answers[post] = answer
    return by_model


def enrol_model(project: Project, db: Database, model: ModelAnnotator) -> ModelAnnotator:
    """Put it on record. Once a name has voted, it stands for that model and those settings."""
    if model.name.casefold() in map(str.casefold, project.settings.annotation.annotators):
        raise InputError(f"{model.name} is on the team in saring.toml: name the model otherwise.")
    if rounds := store.rounds_as_person(db, model.name):
        raise InputError(
            f"{model.name} is on record as a person, in {some(rounds)}: give the model another "
            "name or, if those votes are a model's, discard that round and import it with --models."
        )
    known = store.find_model(db, model.name)
    if known and (known.origin, known.settings) == (model.origin, model.settings):
        return known
    if known and store.has_voted(db, known.name):
        if known.origin == model.origin and _unlimited(known) == _unlimited(model):
            store.set_model_settings(db, known := known._replace(settings=model.settings))
            return known
        changed = [
            f"{key} {old}" for key, old in known.settings.items() if model.settings.get(key) != old
        ]
        how = (
            f"with {some(changed)}"
            if known.origin == model.origin
            else f"as {_ORIGINS[known.origin]}"
        )
        raise InputError(
            f"{known.name} has voted {how}, and a test of it holds for that alone: give this "
            "model another name."
        )
    return store.replace_model(db, model)


def _unlimited(model: ModelAnnotator) -> dict[str, Any]:
    """Its settings without the limit on a reply, which can cut an answer off but not change it."""
    parameters = model.settings.get("parameters", {})
    return model.settings | {
        "parameters": {key: parameters[key] for key in parameters.keys() - LIMITS}
    }


def round_to_label(project: Project, db: Database, name: str, new: int | None) -> Round:
    """With `new`, a round of that many unlabelled posts, for models alone."""
    if new is None:
        return store.get_round(db, name, for_models=True)
    if new < 1:
        raise InputError(f"A round cannot have {new} posts: give --new 1 or more.")
    taken = store.drawn_for_models(db)
    pool = [post for post in store.unlabelled(db) if post not in taken]
    if round_ := store.find_round(db, name):
        # The same command goes on after a kill.
        size = len(store.posts_for_models(db, round_))
        if round_.kind == FOR_MODELS and (size == new or (size < new and not pool)):
            return round_
        raise InputError(f"There is already a round {name}, of {size:,} posts: leave out --new.")
    round_ = add_round(project, db, name, FOR_MODELS, IMPORTED, 0)
    store.add_model_items(db, round_, draw_posts(pool, new, "random", Random(name)))
    return round_


def record_from_file(
    db: Database, run: ModelRun, kind: QuestionKind, answers: ModelAnswers
) -> None:
    """Add the answers that are news. A model's vote is never changed."""
    known = model_answers(db, run, kind)
    news = {
        post: answer
        for post, answer in answers.items()
        if post not in known or (known[post] != answer and answer.failure != EMPTY)
    }
    if changed := [post for post in news if post in known and known[post].label]:
        raise InputError(
            f"{run.source} differs from what {run.model} has answered in {run.round.name}, "
            f"on {some(changed, 3)}: give this run of the model a name of its own."
        )
    add_model_answers(db, run, kind, news)
