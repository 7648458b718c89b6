"""Training, validation and test posts: a release's own splits, or resampled ones."""

import dataclasses
import hashlib
import json
from bisect import bisect
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np

from ...annotate import kind_of
from ...core import InputError
from ...core.errors import suggest
from ...core.questions import LABEL_QUESTION, Question
from ...core.text import mask
from ...core.text.cleaning import clean
from ...core.text.duplicates import near_duplicate_groups
from ...corpus import BY_MODEL, SPLITS, Release, Unit, columns_of, is_balanced, leakage, place
from ..metrics import Multiclass, problem_of

SHARES = (0.8, 0.1, 0.1)
DEFAULT_SPLITS = 10
MOST_RESAMPLES = 100


@dataclass(frozen=True)
class Example:
    """A labelled post.

    `label` and each of `votes` index the list of labels. `weight` is for learning only. These
    fields are part of the digest by which a stored model finds its Hub or public data again.
    """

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
    """A post with its answer to a multi: for each option, whether it has it. `label` is unused."""

    chosen: tuple[bool, ...] = ()

    @property
    def answer(self) -> tuple[bool, ...]:
        return self.chosen


@dataclass(frozen=True)
class Origin:
    """The data that a model learned from: its digest and, if it is a release, its `version`.

    Data from elsewhere has its `dataset` and, from the Hub, its commit as `revision`. That of a
    general detector is the public corpora of a `task`. `labelled_by` names a model that gave the
    labels, where people did not. `credits` names the corpora in a release, with their terms, and
    `languages` has the codes on its card.
    """

    version: str | None
    digest: str
    dataset: str | None = None
    revision: str | None = None
    masked: bool = False
    task: str | None = None
    labelled_by: str | None = None
    credits: tuple[str, ...] = field(default=(), compare=False)
    languages: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, release: Release) -> "Origin":
        credits = tuple(
            " ".join(filter(None, (f"{name}:", source["credit"], source["terms"])))
            for name, source in release.manifest.get("credits", {}).items()
            if source["credit"] or source["terms"]
        )
        masked, languages = not release.manifest["as_given"], (*release.manifest["languages"],)
        return cls(
            release.version, release.digest, masked=masked, credits=credits, languages=languages
        )

    @classmethod
    def unknown(cls) -> "Origin":
        """That of a model which was trained elsewhere. It has no digest."""
        return cls(None, "")

    def as_released(self, text: str) -> str:
        """Mask a raw post if this data was masked."""
        return mask(text) if self.masked else text

    def __str__(self) -> str:
        if not self.digest:
            return "unknown data"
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
    """The posts that answer a `question`, in three splits. The `unanswered` ones were left out.

    `threads` has each post's video or thread, where that is known. A release that is read apart
    from its project has none, and only the `stated_leakage` of its manifest. `near_copies`
    says so if splits that were kept as their authors made them share posts.
    """

    question: Question
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    origin: Origin
    unanswered: int = 0
    threads: Mapping[str, str] = field(default_factory=dict)
    stated_leakage: str | None = None
    near_copies: str | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.question.options

    @property
    def problem(self) -> Multiclass:
        return problem_of(self.question)

    @property
    def held_out(self) -> list[str]:
        return [post.text for post in (*self.validation, *self.test)]

    @property
    def leakage(self) -> str | None:
        statements = (self.near_copies, leakage_in([self]) or self.stated_leakage)
        return " ".join(filter(None, statements)) or None

    def unrelated(self, texts: Sequence[str]) -> list[bool]:
        """Say of each text whether it is no copy or near copy of a validation or test post."""
        return [not copied for copied in are_copies(texts, of=self.held_out)]

    def check(self) -> None:
        lack = f"has no answer to {self.question.name}" if self.unanswered else "is empty"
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


def leakage_in(parts: Sequence[Splits]) -> str | None:
    """Say so, if test posts share videos or threads with the posts that were learned from."""
    pairs = [
        ([post.id for post in part.test], [post.id for post in (*part.train, *part.validation)])
        for part in parts
    ]
    return leakage(pairs, parts[0].threads)


def split_posts(
    posts: Sequence[Example],
    groups: Sequence[Hashable],
    seed: str,
    fixed: Mapping[int, str],
    untestable: Container[int] = (),
    *,
    shuffled: bool = False,
) -> list[str]:
    """Give each post a split: stratified 80/10/10, with each of `groups` in one split.

    `fixed` and `untestable` go by index, and hold for the post's whole group.
    """
    units = [
        Unit(post.id, str(post.label), "no" if at in untestable else None, fixed.get(at))
        for at, post in enumerate(posts)
    ]
    placed = place(units, _ties(groups), SHARES, seed, shuffled=shuffled).splits
    return [placed[at] for at in range(len(posts))]


def _ties(groups: Sequence[Hashable]) -> list[tuple[int, int]]:
    first: dict[Hashable, int] = {}
    return [(first.setdefault(group, at), at) for at, group in enumerate(groups)]


def copy_groups(texts: Iterable[str]) -> list[int]:
    """Give each text the index of the first of which, once masked, it is a copy or near copy."""
    return near_duplicate_groups([mask(text) for text in texts])


def are_copies(texts: Sequence[str], *, of: Sequence[str]) -> list[bool]:
    return [first < len(of) for first in copy_groups([*of, *texts])[len(of) :]]


def label_question(labels: Iterable[str]) -> Question:
    return Question(LABEL_QUESTION, options=tuple(labels))


def questions_of(release: Release) -> dict[str, Question]:
    return {LABEL_QUESTION: label_question(release.labels), **release.questions}


def question_in(release: Release, name: str) -> Question:
    """Find the release's question of this name, which must have options."""
    if name not in (questions := questions_of(release)):
        raise InputError(
            f"Release {release.version} has no question {name!r}: {suggest(name, questions)}"
        )
    if kind_of(questions[name]).marks_text:
        raise InputError(
            f"The answers to {name} are parts of the text, and detectors and their scores take "
            "whole posts: name a choice or a multi."
        )
    return questions[name]


def splits_of(release: Release, question: str = LABEL_QUESTION) -> Splits:
    """Give the posts that answer `question`, in the release's own splits."""
    asked, rows = question_in(release, question), [release.records(name) for name in SPLITS]
    train, validation, test = parts = [examples_in(part, asked) for part in rows]
    unanswered = sum(map(len, rows)) - sum(map(len, parts))
    findings = release.manifest["audit"]["findings"]
    copies = next((finding["message"] for finding in findings if finding["kind"] == "leak"), None)
    origin, threads = Origin.of(release), release.threads
    return Splits(asked, train, validation, test, origin, unanswered, threads, near_copies=copies)


def examples_in(rows: Iterable[Mapping[str, Any]], question: Question) -> list[Example]:
    return [_example(row, question) for row in rows if row[question.name] is not None]


def _example(row: Mapping[str, Any], question: Question) -> Example:
    answer, group = row[question.name], row.get("group") or row["id"]
    if kind_of(question).several:
        chosen = tuple(option in answer for option in question.options)
        return MultiExample(row["id"], row["text"], -1, group, chosen=chosen)
    return Example(row["id"], row["text"], answer, group, _votes(row, question))


def _votes(row: Mapping[str, Any], question: Question) -> tuple[int, ...]:
    """Give the votes for a soft label: none, where an expert has overruled them.

    A release lists each vote on the label, and who decided. For other questions it has counts, and
    an answer that most did not give is an expert's.
    """
    if question.name == LABEL_QUESTION:
        votes = [vote["label"] for vote in row.get("votes") or ()]
        overruled = row.get("decided_by") in ("expert", "gold")
    else:
        answer, counts, _ = (row[column] for column in columns_of(question))
        votes = []
        for count in counts:
            votes += [question.options.index(count["option"])] * count["votes"]
        overruled = 2 * votes.count(answer) <= len(votes)
    return () if overruled else tuple(votes)


def truth_of(posts: Iterable[Example]) -> np.ndarray:
    return np.array([post.answer for post in posts])


def cleaned(posts: Iterable[Example], steps: Sequence[str]) -> list[Example]:
    return [dataclasses.replace(post, text=clean(post.text, steps)) for post in posts]


def fingerprint(*things: object) -> str:
    """Digest dataclasses and plain values, to name what was computed from them."""
    return hashlib.sha256(json.dumps(things, default=dataclasses.asdict).encode()).hexdigest()


def resamples(
    release: Release,
    splits: int | None,
    folds: int | None,
    *,
    grouped: bool,
    question: str = LABEL_QUESTION,
) -> list[Splits]:
    """Split a release anew, in stratified random 80/10/10 `splits` or in stratified `folds`.

    Split number n is the same however many are asked for. A fold's validation part is the next
    fold. Gold and model-drawn posts, with their groups, are never tested on, and model-labelled
    ones are only trained on. If `grouped`, threads stay whole too, where there are enough.
    """
    count = folds or splits or DEFAULT_SPLITS
    if None not in (splits, folds) or 0 in (splits, folds):
        raise InputError("Give either --splits N or --folds K, and not 0.")
    if not (3 if folds else 1) <= count <= MOST_RESAMPLES:
        raise InputError(f"Ask for 1 to {MOST_RESAMPLES} splits, or 3 to {MOST_RESAMPLES} folds.")
    rows = sorted(release.records(), key=lambda row: row["position"])
    group_of = {row["id"]: row["group" if grouped else "id"] for row in rows}
    asked, origin = question_in(release, question), Origin.of(release)
    posts = examples_in(rows, asked)
    train_only = {group_of[row["id"]] for row in rows if row["decided_by"] == BY_MODEL}
    free = [post for post in posts if group_of[post.id] not in train_only]
    groups = [group_of[post.id] for post in free]
    untestable = {group_of[row["id"]] for row in rows if not row["testable"]} & {*groups}
    assignments = (_folds if folds else _random)(free, groups, untestable, count)
    threads, unanswered = release.threads, len(rows) - len(posts)
    whole = None
    if grouped and release.manifest["split"].get("by_thread", True):
        whole = _by_thread(free, groups, untestable, threads, assignments, folds=bool(folds))
    resampled = []
    for assignment in whole or assignments:
        split_of = {post.id: split for post, split in zip(free, assignment, strict=True)}
        held_out = (post for post, split in split_of.items() if split in SPLITS[1:])
        unseen = {*map(threads.get, held_out)} - {None} if whole else set()
        split_of = {
            post.id: "train" for post in posts if threads.get(post.id) not in unseen
        } | split_of
        train, validation, test = (
            [post for post in posts if split_of.get(post.id) == name] for name in SPLITS
        )
        resampled.append(Splits(asked, train, validation, test, origin, unanswered, threads))
        resampled[-1].check()
    return resampled


def _by_thread(
    posts: Sequence[Example],
    groups: Sequence[str],
    barred: set[str],
    threads: Mapping[str, str],
    plain: Sequence[Sequence[str]],
    *,
    folds: bool,
) -> list[list[str | None]] | None:
    """Split as often as `plain` does, with whole threads. None if there are too few for that.

    A post gets no split where its thread would test on it though it is `barred`, or would part it
    from a near copy.
    """
    sizes = Counter(threads.get(post.id) for post in posts)
    keys = [
        f"thread {thread}" if (thread := threads.get(post.id)) and sizes[thread] > 1 else group
        for post, group in zip(posts, groups, strict=True)
    ]
    if keys == groups:
        return None
    if not folds:
        alone = {at for at, key in enumerate(keys) if key in barred}
        proposals = [
            split_posts(posts, keys, f"resample {seed}", {}, alone, shuffled=True)
            for seed in range(len(plain))
        ]
    elif len({*keys} - barred) >= len(plain):
        proposals = _folds(posts, keys, barred, len(plain))
    else:
        return None
    labels, assignments = [str(post.label) for post in posts], []
    for proposal, reference in zip(proposals, plain, strict=True):
        units = [
            Unit(post.id, label, "no" if group in barred else None, split)
            for post, label, group, split in zip(posts, labels, groups, proposal, strict=True)
        ]
        placed = place(units, _ties(groups), SHARES, "").splits
        if not is_balanced(labels, placed, dict(enumerate(reference))):
            return None
        assignments.append([*map(placed.get, range(len(posts)))])
    return assignments


def _random(
    posts: Sequence[Example], groups: Sequence[str], barred: set[str], count: int
) -> list[list[str]]:
    members: dict[str, list[int]] = {}
    for index, group in enumerate(groups):
        members.setdefault(group, []).append(index)
    # `split_posts` would place these the same way each time, as it does those too big to test on.
    most = len(posts) / 20
    drawn = [
        group for key, group in members.items() if 1 < len(group) <= most and key not in barred
    ]
    untestable = {index for group in barred for index in members[group]}
    return [
        split_posts(posts, groups, f"resample {seed}", _draw(drawn, posts, seed), untestable)
        for seed in range(count)
    ]


def _draw(groups: list[list[int]], posts: Sequence[Example], seed: int) -> dict[int, str]:
    """Lay each label's groups round a circle in random order, and cut that 80/10/10."""
    rng, cuts, split_of = Random(seed), [*accumulate(SHARES[:2])], {}
    for label in sorted({posts[group[0]].label for group in groups}):
        alike = [group for group in groups if posts[group[0]].label == label]
        start, total = rng.random(), sum(map(len, alike))
        for group in rng.sample(alike, len(alike)):
            middle = start + len(group) / total / 2
            split_of |= dict.fromkeys(group, SPLITS[bisect(cuts, middle % 1)])
            start += len(group) / total
    return split_of


def _folds(
    posts: Sequence[Example], groups: Sequence[str], barred: set[str], count: int
) -> list[list[str]]:
    from sklearn.model_selection import StratifiedGroupKFold

    free = [index for index, group in enumerate(groups) if group not in barred]
    labels, tied = [posts[index].label for index in free], [groups[index] for index in free]
    try:
        folds = list(
            StratifiedGroupKFold(count, shuffle=True, random_state=0).split(free, labels, tied)
        )
    except ValueError:
        raise InputError(f"There are too few posts for {count} folds: ask for fewer.") from None
    fold_of = {free[place]: fold for fold, (_, held) in enumerate(folds) for place in held}
    return [
        [names.get(fold_of.get(index, -1), "train") for index in range(len(posts))]
        for names in ({fold: "test", (fold + 1) % count: "validation"} for fold in range(count))
    ]
