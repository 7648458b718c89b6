"""What a dataset card says about annotation. People appear under pseudonyms, or not at all."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any, cast

from ...core import InputError, Project
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database
from .. import store
from ..figures import (
    count_quoted,
    count_voted,
    independent_votes,
    marked_texts,
    measure,
    offered_options,
)
from ..questions import Kinds, QuestionKind, kinds_of, relabelled_kind
from ..stats import EPSILON, Agreement, Coefficients, coefficients_of
from ..store import FOR_MODELS, PILOT, ModelRun, Round
from ..votes import all_first_votes, model_answers, read_tasks
from .agreement import tested_on
from .models import model_named
from .qualification import ranking

_FIGURES = ("fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
_OF_THE_TEST = (
    *("epsilon", "items", "no_vote", "winning_rate", "advantage_probability"),
    *("passed", "constant_passes"),
)


def summary(db: Database, questions: Sequence[Question], posts: Set[str]) -> dict[str, Any]:
    """`drawn` counts `posts` by how each first came to a round. The rest is about all rounds."""
    kinds = {question.name: relabelled_kind(db, question) for question in questions}
    measured, quoted = {}, {}
    for name, kind in kinds.items():
        rounds = store.chosen_rounds(db, None, name)
        votes, texts = independent_votes(db, kind, rounds), marked_texts(db, [kind], rounds)
        measured[name] = measure(kind, rounds, votes, texts)
        quoted[name] = count_quoted(db, name, rounds)
    label = cast(Agreement, measured.pop(LABEL_QUESTION))
    agreement = _figures(label) | {
        "items": label.items,
        "annotators": len(label.annotators),
        "by_label": {name: _figures(figures) for name, figures in label.by_label.items()},
    }
    drawn = Counter(how for post, how in store.first_draws(db).items() if post in posts)
    return {
        "agreement": agreement if label.items else None,
        "quoted_items": {name: count for name, count in quoted.items() if count},
        "guideline_agreement": _by_guideline(db, kinds[LABEL_QUESTION]),
        "drawn": dict(drawn.most_common()),
        "exclusions": _exclusions(db),
        "qualification": _qualification(db, kinds),
        "question_agreement": {
            name: [[title, items, asdict(estimate)] for title, items, estimate in further.figures()]
            for name, further in measured.items()
            if further.items
        },
        "relabellings": [
            {"question": name, "renamed": {old: new for old, new in renamed.items() if old != new}}
            for name, renamed in store.relabellings(db)
        ],
    }


def set_aside(db: Database, label: Question, posts: Set[str]) -> dict[str, Any]:
    """The work that a release's labels do not show.

    `undecided` posts have votes and no label, and `unvoted` ones have neither. `reannotated` are
    those of `posts` that a round labelled anew, and `changed` those of them that had another label.
    A pilot's posts are in none of these, and `pilots` counts them.
    """
    kind = relabelled_kind(db, label)
    rounds = [
        round_ for round_ in store.rounds_asking(db, LABEL_QUESTION) if round_.kind != "training"
    ]
    drawn = {post for round_ in rounds for post in store.items_of(db, round_)}
    unlabelled, undecided = drawn - {*store.labelled(db)}, set[str]()
    imported = store.imported_labels(db)
    labels = {post: {kind.today(given, relabellings)} for post, given, relabellings in imported}
    times = Counter(labels.keys())
    for round_ in rounds:
        tasks = read_tasks(db, round_, {kind.name: kind})
        voted = {post for post, _, _ in all_first_votes(round_, tasks, kind.name)}
        undecided |= voted & unlabelled
        times.update(voted)
        for (post, question), decision in store.decisions_of(db, round_).items():
            if question == LABEL_QUESTION:
                labels.setdefault(post, set()).add(decision.answer)
    again = [post for post in posts if times[post] > 1]
    return {
        "undecided": len(undecided),
        "unvoted": len(unlabelled - undecided),
        "reannotated": len(again),
        "changed": sum(len(labels.get(post, ())) > 1 for post in again),
        "discarded": _discarded(db, kind),
        "pilots": [_on_round(db, kind, pilot) for pilot in store.all_rounds(db, PILOT)],
    }


def agreement_by_round(db: Database, label: Question) -> list[dict[str, Any]]:
    """Each main, pilot and gold round that has any agreement on the label, oldest first.

    Each has its `name`, `kind`, `guideline` version (None for imported votes), `posts`, `votes`,
    `annotators`, the `items` that count, and the three coefficients.
    """
    kind = relabelled_kind(db, label)
    rounds = (round_ for round_ in store.all_rounds(db) if round_.kind in ("main", PILOT, "gold"))
    return [part for round_ in rounds if (part := _on_round(db, kind, round_))["items"]]


def _on_round(db: Database, kind: QuestionKind, round_: Round) -> dict[str, Any]:
    votes = independent_votes(db, kind, [round_])
    measured = coefficients_of(votes, offered_options(kind, [round_], votes))
    return {
        "name": round_.name,
        "kind": round_.kind,
        "guideline": round_.guideline,
        "posts": store.count_posts(db, round_),
        "votes": count_voted(read_tasks(db, round_, {})),
        "annotators": len({annotator for _, annotator, _ in votes}),
        "items": measured.items,
        **_figures(measured),
    }


def _discarded(db: Database, kind: QuestionKind) -> list[dict[str, Any]]:
    """The discarded rounds that had votes, each with its own agreement on the label."""
    return [
        {"name": round_.name, "votes": votes, **_kappa_in(db, kind, [round_])}
        for round_ in store.every_round(db)
        if round_.discarded_at
        and round_.kind != FOR_MODELS
        and (votes := count_voted(read_tasks(db, round_, {})))
    ]


def _by_guideline(db: Database, kind: QuestionKind) -> list[dict[str, Any]]:
    """Agreement in the main rounds of each version. That of imported votes is None."""
    rounds: dict[int | None, list[Round]] = {}
    for round_ in store.chosen_rounds(db, None):
        rounds.setdefault(round_.guideline, []).append(round_)
    parts = ({"version": version, **_kappa_in(db, kind, rounds[version])} for version in rounds)
    return [part for part in parts if part["items"]]


def _kappa_in(db: Database, kind: QuestionKind, rounds: Sequence[Round]) -> dict[str, Any]:
    votes = independent_votes(db, kind, rounds)
    measured = coefficients_of(votes, offered_options(kind, rounds, votes))
    return {"items": measured.items, "fleiss_kappa": asdict(measured.fleiss_kappa)}


def guideline_texts(db: Database, rounds: Set[str]) -> dict[int, str]:
    """By version, the guidelines behind the labels from `rounds`, and behind the agreement."""
    rounds = {*rounds, *(round_.name for round_ in store.all_rounds(db, "main"))}
    versions = {version for name, version in store.guidelines_voted_under(db) if name in rounds}
    return {version: text for version, text in store.guidelines(db).items() if version in versions}


def _figures(measured: Coefficients) -> dict[str, Any]:
    return {name: asdict(getattr(measured, name)) for name in _FIGURES}


def _exclusions(db: Database) -> dict[str, dict[str, int]]:
    """The votes that are set aside, by person and round."""
    names, excluded = store.pseudonyms(db), {}
    for round_ in store.all_rounds(db):
        for name in sorted(store.excluded_from(db, round_)):
            if votes := count_voted(
                task for task in read_tasks(db, round_, {}) if task.annotator == name
            ):
                excluded.setdefault(names[name], {})[round_.name] = votes
    return excluded


def _qualification(db: Database, kinds: Kinds) -> dict[str, Any] | None:
    if not (candidates := [candidate for candidate in ranking(db, kinds) if candidate.answered]):
        return None
    names, voters = store.pseudonyms(db), store.main_voters(db)
    return {
        "phases": sum(
            any(candidate.phases[phase.name] is not None for candidate in candidates)
            for phase in store.all_rounds(db, "training")
        ),
        "candidates": [
            {
                "name": names[candidate.name],
                "answered": candidate.answered,
                "annotated": candidate.name in voters,
                "balanced_accuracy": asdict(candidate.balanced_accuracy),
                "recall": {label: recall.value for label, recall in candidate.recall.items()},
            }
            for candidate in candidates
        ],
    }


@dataclass(frozen=True)
class StandIn:
    """A model's `labels`, each with its round, for posts that no person was given.

    `facts` are for the card, and name no person and no address.
    """

    labels: dict[str, tuple[str, str]]
    facts: dict[str, Any]
    guidelines: dict[int, str]


def stand_in(project: Project, db: Database, name: str, epsilon: float | None) -> StandIn:
    name, rounds = model_named(db, name), store.chosen_rounds(db, None)
    kind = kinds_of(project, db)[LABEL_QUESTION]
    by_people = {post for post, _, _ in independent_votes(db, kind, rounds)}
    labels: dict[str, tuple[str, str]] = {}
    labelling, tested, offered, served = list[ModelRun](), list[ModelRun](), set[str](), set[str]()
    for run in (run for run in store.model_runs(db) if run.model == name):
        answers = model_answers(db, run, kind)
        free = [post for post in answers if post not in labels and not store.is_taken(db, post)]
        offered.update(free)
        served |= {answer.served for answer in answers.values() if answer.served}
        if voted := [post for post in free if answers[post].label]:
            labels |= {post: (answers[post].label, run.round.name) for post in voted}
            labelling.append(run)
        if not by_people.isdisjoint(answers):
            tested.append(run)
    if not labels:
        raise InputError(
            f"{name} has labelled no post that people were not given, and theirs are for them to "
            "decide: have it label others with `saring annotate model ROUND --new N`."
        )

    def prompt_of(run: ModelRun) -> tuple[object, ...]:
        return run.guideline, run.prompts.get(LABEL_QUESTION), *store.examples_of(db, run)

    model = store.find_model(db, name)
    assert model
    test = tested_on(db, name, kind, rounds, EPSILON if epsilon is None else epsilon)
    versions = sorted({run.guideline for run in labelling if run.guideline})
    facts = model._asdict() | {
        "served": sorted(served),
        "prompts": list(
            dict.fromkeys(run.prompts[LABEL_QUESTION] for run in labelling if run.prompts)
        ),
        "guidelines": versions,
        "no_vote": len(offered - labels.keys()),
        "test": {key: getattr(test, key) for key in _OF_THE_TEST}
        | {"people": len(test.annotators)}
        | {
            "no_vote_by_label": {
                label: vars(counts) for label, counts in test.no_vote_by_label.items()
            }
        },
        "same_prompt": len({*map(prompt_of, labelling + tested)}) == 1,
    }
    return StandIn(labels, facts, {version: store.guidelines(db)[version] for version in versions})
