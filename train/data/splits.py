"""Training, validation and test posts: a release's own splits, or resampled ones."""

import dataclasses
import hashlib
import json
from bisect import bisect
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np

from ...annotate.questions import kind_of
from ...core import InputError
from ...core.errors import suggest
from ...core.questions import LABEL_QUESTION, Question
from ...core.text import mask
from ...core.text.cleaning import clean
from ...core.text.duplicates import near_duplicate_groups
from ...corpus import SPLITS, Release
from ...corpus.answers import columns_of
from ...corpus.model_labels import BY_MODEL
from ...corpus.splits import Unit, place
from ..metrics import Multiclass, problem_of

SHARES = (0.8, 0.1, 0.1)
DEFAULT_SPLITS = 10
MOST_RESAMPLES = 100


@dataclass(frozen=True)
class Example:
    """`label` and each of `votes` index the list of labels. `weight` is for learning only."""

    id: str
    text: str
    label: int
    group: str = ""
    votes: tuple[int, ...] = ()
    weight: float = 1

    @property
    def answer(self) -> int | tuple[bool, ...]:
        return self.label


@dataclass(frozen=True)
class MultiExample(Example):
    """`chosen` says of each option whether the post has it. `label` is not used."""

    chosen: tuple[bool, ...] = ()

    @property
    def answer(self) -> tuple[bool, ...]:
        return self.chosen


@dataclass(frozen=True)
class Origin:
    """A release's `version`, if it is one, and the data's digest.

    Data from elsewhere has its `dataset` and, from the Hub, its commit as `revision`. That of a
    general detector is the public corpora of a `task`. `labelled_by` names a model that gave the
    labels, where people did not. `credits` names the corpora in a release, with their terms.
    """

    version: str | None
    digest: str
    dataset: str | None = None
    revision: str | None = None
    masked: bool = False
    task: str | None = None
    labelled_by: str | None = None
    credits: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, release: Release) -> "Origin":
        credits = tuple(
            " ".join(filter(None, (f"{name}:", one["credit"], one["terms"])))
            for name, one in release.manifest.get("credits", {}).items()
            if one["credit"] or one["terms"]
        )
        masked = not release.manifest["as_given"]
        return cls(release.version, release.digest, masked=masked, credits=credits)

    def as_released(self, text: str) -> str:
        """A raw post as it would stand in this data."""
        return mask(text) if self.masked else text

    def __str__(self) -> str:
        if self.task:
            return f"the public corpora on {self.task}"
        if self.labelled_by:
            return f"{self.dataset}, model-labelled by {self.labelled_by}"
        if not self.dataset:
            return f"release {self.version}"
        at = self.version or self.revision
        return f"{self.dataset} at {at}" if at else self.dataset


@dataclass(frozen=True)
class Splits:
    """With a `question`, `labels` are its options, and `unanswered` posts were left out."""

    labels: tuple[str, ...]
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    origin: Origin
    question: Question | None = None
    unanswered: int = 0

    @property
    def problem(self) -> Multiclass:
        return problem_of(self.labels, self.question)

    @property
    def held_out(self) -> list[str]:
        return [post.text for post in (*self.validation, *self.test)]

    def unrelated(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether it is no copy or near copy of a validation or test post."""
        return [not copied for copied in are_copies(texts, of=self.held_out)]

    def check(self) -> None:
        lack = f"has no answer to {self.question.name}" if self.question else "is empty"
        for name in SPLITS:
            if not getattr(self, name):
                raise InputError(f"The {name} split of {self.origin} {lack}: label more posts.")
        if any(post.text is None for post in (*self.train, *self.validation, *self.test)):
            raise InputError(
                f"{self.origin} has ids in place of the text of posts from X: "
                "ask its authors for a copy with the text."
            )
        if len(answers := {post.answer for post in self.train}) < 2:
            raise InputError(
                f"Every training post of {self.origin} is {self.problem.named(*answers)!r}: "
                "a detector needs posts of two labels or more."
            )


def split_posts(
    posts: Sequence[Example],
    groups: Sequence[Hashable],
    seed: str,
    fixed: Mapping[int, str],
    untestable: Container[int] = (),
) -> list[str]:
    """Each post's split: stratified 80/10/10, with each of `groups` in one split.

    `fixed` and `untestable` go by index, and hold for the post's whole group.
    """
    first: dict[Hashable, int] = {}
    ties = [(first.setdefault(group, at), at) for at, group in enumerate(groups)]
    units = [
        Unit(post.id, str(post.label), "no" if at in untestable else None, fixed.get(at))
        for at, post in enumerate(posts)
    ]
    placed = place(units, ties, SHARES, seed).splits
    return [placed[at] for at in range(len(posts))]


def copy_groups(texts: Iterable[str]) -> list[int]:
    """For each text, the index of the first of which, once masked, it is a copy or near copy."""
    return near_duplicate_groups([mask(text) for text in texts])


def are_copies(texts: Sequence[str], *, of: Sequence[str]) -> list[bool]:
    return [first < len(of) for first in copy_groups([*of, *texts])[len(of) :]]


def splits_of(release: Release) -> Splits:
    train, validation, test = ([*map(example_of, release.records(name))] for name in SPLITS)
    return Splits(release.labels, train, validation, test, Origin.of(release))


def example_of(row: dict[str, Any]) -> Example:
    # Votes that an expert has overruled must not come back as a soft label.
    ruled = row.get("decided_by") in ("expert", "gold")
    votes = () if ruled else tuple(vote["label"] for vote in row.get("votes") or ())
    return Example(row["id"], row["text"], row["label"], row.get("group") or row["id"], votes)


def truth_of(posts: Iterable[Example]) -> np.ndarray:
    return np.array([post.answer for post in posts])


def cleaned(posts: Iterable[Example], steps: Sequence[str]) -> list[Example]:
    return [dataclasses.replace(post, text=clean(post.text, steps)) for post in posts]


def fingerprint(*things: object) -> str:
    """A digest of dataclasses and plain values, to name what was computed from them."""
    return hashlib.sha256(json.dumps(things, default=dataclasses.asdict).encode()).hexdigest()


def question_in(release: Release, name: str) -> Question:
    """The release's question of this name, which must have options."""
    if name not in release.questions:
        cure = suggest(name, [LABEL_QUESTION, *release.questions])
        raise InputError(f"Release {release.version} has no question {name!r}: {cure}")
    if kind_of(question := release.questions[name]).marks_text:
        raise InputError(
            f"The answers to {name} are parts of the text, and detectors and their scores take "
            "whole posts: name a choice or a multi."
        )
    return question


def to_learn(release: Release, name: str | None) -> Question | None:
    """None stands for the label."""
    return None if name in (None, LABEL_QUESTION) else question_in(release, str(name))


def splits_for(release: Release, question: Question | None) -> Splits:
    """The posts that have an answer to `question` or, without one, all with their labels."""
    if question is None:
        return splits_of(release)
    rows = [release.records(name) for name in SPLITS]
    train, validation, test = parts = [examples_in(part, question) for part in rows]
    unanswered = sum(map(len, rows)) - sum(map(len, parts))
    origin = Origin.of(release)
    return Splits(question.options, train, validation, test, origin, question, unanswered)


def examples_in(rows: Iterable[dict[str, Any]], question: Question | None) -> list[Example]:
    if question is None:
        return [*map(example_of, rows)]
    return [_example(row, question) for row in rows if row[question.name] is not None]


def _example(row: Mapping[str, Any], question: Question) -> Example:
    post, group = (row["id"], row["text"]), row.get("group") or row["id"]
    answer, counts, _ = (row[column] for column in columns_of(question))
    if kind_of(question).several:
        return MultiExample(*post, -1, group, chosen=tuple(x in answer for x in question.options))
    votes = [question.options.index(one["option"]) for one in counts for _ in range(one["votes"])]
    # An answer that most did not give is an expert's: those votes must not become a soft label.
    ruled = 2 * votes.count(answer) <= len(votes)
    return Example(*post, answer, group, () if ruled else tuple(votes))


def resamples(
    release: Release,
    splits: int | None,
    folds: int | None,
    *,
    grouped: bool,
    question: Question | None = None,
) -> list[Splits]:
    """Stratified random 80/10/10 `splits`, or stratified `folds`, by the label or a `question`.

    Split number n is the same however many are asked for. A fold's validation part is the next
    fold. Gold and model-drawn posts, with their groups, are never tested on, and model-labelled
    ones are only trained on.
    """
    count = folds or splits or DEFAULT_SPLITS
    if None not in (splits, folds) or 0 in (splits, folds):
        raise InputError("Give either --splits N or --folds K, and not 0.")
    if not (3 if folds else 1) <= count <= MOST_RESAMPLES:
        raise InputError(f"Ask for 1 to {MOST_RESAMPLES} splits, or 3 to {MOST_RESAMPLES} folds.")
    rows = sorted(release.records(), key=lambda row: row["position"])
    group_of = {row["id"]: row["group" if grouped else "id"] for row in rows}
    posts, origin = examples_in(rows, question), Origin.of(release)
    groups = [group_of[post.id] for post in posts]
    barred = {group_of[row["id"]] for row in rows if not row["testable"]} & {*groups}
    labels, unanswered = question.options if question else release.labels, len(rows) - len(posts)
    train_only = {group_of[row["id"]] for row in rows if row["decided_by"] == BY_MODEL}
    free = [at for at, group in enumerate(groups) if group not in train_only]
    to_deal = [posts[at] for at in free], [groups[at] for at in free], barred - train_only
    made = []
    for dealt in (_folds if folds else _random)(*to_deal, count):
        placed = dict(zip(free, dealt, strict=True))
        part_of = [placed.get(at, "train") for at in range(len(posts))]
        train, validation, test = (
            [post for post, part in zip(posts, part_of, strict=True) if part == name]
            for name in SPLITS
        )
        made.append(Splits(labels, train, validation, test, origin, question, unanswered))
        made[-1].check()
    return made


def _random(
    posts: Sequence[Example], groups: Sequence[str], barred: set[str], count: int
) -> list[list[str]]:
    members: dict[str, list[int]] = {}
    for index, group in enumerate(groups):
        members.setdefault(group, []).append(index)
    # These would be dealt the same way each time. Those too big for a test part still are.
    most = len(posts) / 20
    several = [one for key, one in members.items() if 1 < len(one) <= most and key not in barred]
    untestable = {index for group in barred for index in members[group]}
    return [
        split_posts(posts, groups, f"resample {n}", _by_lot(several, posts, Random(n)), untestable)
        for n in range(count)
    ]


def _by_lot(groups: list[list[int]], posts: Sequence[Example], chance: Random) -> dict[int, str]:
    """Each label's groups are laid round a circle in random order, and that is cut 80/10/10."""
    drawn = {}
    for label in sorted({posts[group[0]].label for group in groups}):
        own = [group for group in groups if posts[group[0]].label == label]
        at, total = chance.random(), sum(map(len, own))
        for group in chance.sample(own, len(own)):
            middle, at = at + len(group) / total / 2, at + len(group) / total
            drawn |= dict.fromkeys(group, SPLITS[bisect([*accumulate(SHARES[:2])], middle % 1)])
    return drawn


def _folds(
    posts: Sequence[Example], groups: Sequence[str], barred: set[str], count: int
) -> list[list[str]]:
    from sklearn.model_selection import StratifiedGroupKFold

    free = [index for index, group in enumerate(groups) if group not in barred]
    labels, tied = [posts[index].label for index in free], [groups[index] for index in free]
    try:
        dealt = list(
            StratifiedGroupKFold(count, shuffle=True, random_state=0).split(free, labels, tied)
        )
    except ValueError:
        raise InputError(f"There are too few posts for {count} folds: ask for fewer.") from None
    fold_of = {free[place]: fold for fold, (_, held) in enumerate(dealt) for place in held}
    return [
        [names.get(fold_of.get(index, -1), "train") for index in range(len(posts))]
        for names in ({fold: "test", (fold + 1) % count: "validation"} for fold in range(count))
    ]
