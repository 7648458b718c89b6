"""A model on the public Malay test sets. Any label but its harmless one counts as a flag."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from ...core import InputError, Project, Tabular
from ...core.errors import suggest
from ...core.intervals import Estimate
from ...core.labels import harmless_label, is_harmless
from ...corpus import PublicPost, public_posts
from ..data.public import TASK_LABELS
from ..metrics import intervals_of, score
from ..model.model import Model, load_model, recipe_to_train
from ..model.provenance import Exposure, exposure_of

log = logging.getLogger("saring")

TEST_SETS = ("soa-ms", "hatem", "sghatecheck")
_LABELS = ("harmless", "harmful")
_FUNCTION, _GROUP = "t_function", "p_target"
# SGHateCheck's neutral and positive statements about a group.
_MENTIONS = ("ident_neutral_nh", "ident_pos_nh")
# Unrelated corpora share a few short posts. More than this share is no coincidence.
_CHANCE_OVERLAP = 0.02

Flagged = list[tuple[PublicPost, bool]]


@dataclass(frozen=True)
class SetScores:
    """A model's scores on one public test set.

    `seen` is whether the model learned from this corpus, or None if that cannot be told. `left_out`
    counts test posts that it was trained or tuned on. Precision and recall are of harmful posts.
    """

    posts: int
    macro_f1: Estimate
    precision: Estimate
    recall: Estimate
    seen: bool | None
    left_out: int


@dataclass(frozen=True)
class FunctionScores:
    """A model's accuracy on the cases of one of SGHateCheck's functions."""

    cases: int
    accuracy: Estimate


@dataclass(frozen=True)
class GroupAlarms:
    """A group's false alarms: the share flagged of its mentions, and of all its harmless cases."""

    mentions: int
    false_alarms: Estimate
    harmless_cases: int
    all_false_alarms: Estimate


@dataclass(frozen=True)
class Benchmark(Tabular):
    """A model's scores on each public test set, and on SGHateCheck's `functions` and `groups`."""

    main_table = "sets"

    model: str
    harmless: str
    sets: dict[str, SetScores]
    functions: dict[str, FunctionScores]
    groups: dict[str, GroupAlarms]


def benchmark(
    project: Project | None,
    model: str | Path,
    *,
    sets: Sequence[str] = (),
    harmless: str | None = None,
) -> Benchmark:
    """Score `model` on the public Malay test sets. Any label but its `harmless` one is a flag.

    `sets` are by default all of "soa-ms", "hatem" and "sghatecheck". Test posts that the model was
    trained or tuned on are left out.
    """
    sets = sets or TEST_SETS
    if strange := [name for name in sets if name not in TEST_SETS]:
        raise InputError(f"There is no test set {strange[0]!r}: {suggest(strange[0], TEST_SETS)}")
    if general := recipe_to_train(project, model):
        _harmless(TASK_LABELS[general.stage.task], harmless)
    loaded = load_model(project, model)
    if question := loaded.info.question:
        raise InputError(
            f"The public test sets say whether a post is harmful, and {loaded.info.name} answers "
            f"{question.name}: score it with `saring train evaluate`."
        )
    harmless = _harmless(loaded.info.labels, harmless)
    corpora = {name: public_posts(name) for name in sets}
    exposure, scores, cases = exposure_of(project, loaded), {}, []
    for name, posts in corpora.items():
        scores[name], flagged = _score_set(loaded, harmless, exposure, posts)
        cases += [(post, flag) for post, flag in flagged if _FUNCTION in post.cells]
    functions = {
        name: FunctionScores(
            len(members), _share([flag != is_harmless(case.label) for case, flag in members])
        )
        for name, members in _by(_FUNCTION, cases).items()
    }
    harmless_cases = [(post, flag) for post, flag in cases if is_harmless(post.label)]
    groups = {name: _alarms(members) for name, members in _by(_GROUP, harmless_cases).items()}
    return Benchmark(loaded.info.name, harmless, scores, functions, groups)


def _harmless(labels: Sequence[str], chosen: str | None) -> str:
    if chosen is None and not is_harmless(harmless_label(labels)):
        log.warning("No label says that it is the harmless one, so %s is taken for it.", labels[0])
    if chosen is not None and chosen not in labels:
        raise InputError(f"The model has no label {chosen!r}: {suggest(chosen, labels)}")
    return chosen or harmless_label(labels)


def _score_set(
    model: Model, harmless: str, exposure: Exposure, posts: list[PublicPost]
) -> tuple[SetScores, Flagged]:
    copied = exposure.has_seen([post.text for post in posts])
    seen: bool | None = bool(np.mean(copied) > _CHANCE_OVERLAP)
    if not (seen or exposure.whole):
        seen = None
    left_out = sum(post.split == "test" for post in compress(posts, copied))
    test = [
        post for post, copy in zip(posts, copied, strict=True) if post.split == "test" and not copy
    ]
    if not test:
        nothing = Estimate(reason="it was trained or tuned on every test post")
        return SetScores(0, nothing, nothing, nothing, seen, left_out), []
    labels = model.labels_for(model.probabilities_with_progress([post.text for post in test]))
    flags = [label != harmless for label in labels]
    truth = [int(not is_harmless(post.label)) for post in test]
    intervals = score(truth, np.array(flags, dtype=int), _LABELS).intervals()
    precision, recall = (intervals.labels[_LABELS[1]][key] for key in ("precision", "recall"))
    scores = SetScores(len(test), intervals.macro_f1, precision, recall, seen, left_out)
    return scores, list(zip(test, flags, strict=True))


def _by(column: str, cases: Flagged) -> dict[str, Flagged]:
    values = sorted({post.cells[column] for post, _ in cases} - {""}, key=str.casefold)
    return {value: [case for case in cases if case[0].cells[column] == value] for value in values}


def _alarms(cases: Flagged) -> GroupAlarms:
    mentions = [flag for post, flag in cases if post.cells[_FUNCTION] in _MENTIONS]
    every = [flag for _, flag in cases]
    return GroupAlarms(len(mentions), _share(mentions), len(every), _share(every))


def _share(hits: Sequence[bool]) -> Estimate:
    if not hits:
        return Estimate(reason="nothing to count")
    confusion = [[sum(hits), len(hits) - sum(hits)], [0, 0]]
    return intervals_of(confusion, _LABELS).labels[_LABELS[0]]["recall"]
