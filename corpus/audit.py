"""The faults that make a benchmark's figures mislead. No check knows any particular corpus."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..collect import malay_scores
from ..core import InputError, Tabular
from ..core.errors import counted, some, suggest
from ..core.progress import track
from ..core.project import PathLike
from ..core.tables import write_table
from ..core.text import LINK, MENTION, PLACEHOLDER, mask, personal_data_in
from ..core.text.duplicates import near_duplicate_groups, repeat_key
from ..core.text.ngrams import MOST_LEARNT, suspects_among
from .answers import chosen_in, questions_in
from .labelled_posts import BY_MODEL
from .splits import SPLITS
from .threads import in_seen_threads, leakage_among, tested_and_seen

# The chance that a check reports anything on a corpus whose labels are random.
FALSE_ALARM = 1e-4
KINDS = (
    "shortcut",
    "conflicting-labels",
    "leak",
    "same-thread",
    "label-run",
    "language",
    "personal-data",
    "suspect-label",
    "missing-answer",
    "rare-option",
)
# The columns that the checks read, besides the split.
AUDITED = ["id", "text", "label", "keywords", "source", "date", "position", "decided_by"]
_EXAMPLES = 3
_LEAST_POSTS = 50  # to look for suspect labels in
_LEAST_GAP = 0.2
_LEAST_COVERAGE = 0.01
_FOLDS = 5
_LINK_OR_STUMP = re.compile(  # The lookahead lets the search pass over most characters at once.
    rf"(?=[hwtbyp\[])(?:{LINK.pattern}|\[URL\]|\btco\b|\bhttps?\b)", re.IGNORECASE
)
_MOST_VALUES = 40


@dataclass(frozen=True)
class Finding:
    """One fault of a corpus. `ids` are the posts to look at, the clearest first."""

    kind: str
    rows: int
    message: str
    ids: list[str] = field(default_factory=list)
    examples: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Corpus:
    """A release's rows, in the order in which they arrived, its manifest, and its threads."""

    rows: Sequence[Mapping[str, Any]]
    facts: Mapping[str, Any]
    threads: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        return self.facts["labels"]

    @cached_property
    def texts(self) -> list[str]:
        return [row["text"] for row in self.rows]

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([row["label"] for row in self.rows])

    @cached_property
    def groups(self) -> np.ndarray:
        """Near-duplicates, found afresh and not taken from the release's word."""
        return np.array(near_duplicate_groups([mask(text) for text in self.texts]))

    @cached_property
    def independent(self) -> np.ndarray:
        """One row of each group, since a hundred copies are no more evidence than one."""
        return np.unique(self.groups)

    def ids(self, places: Sequence[int] | np.ndarray) -> list[str]:
        return [self.rows[place]["id"] for place in places]


@dataclass(frozen=True)
class Audit(Tabular):
    """The faults that were found in a release.

    `keyword_macro_f1` is how well the keywords alone predict the labels, out of fold.
    """

    main_table = "findings"

    rows: int
    findings: list[Finding]
    keyword_macro_f1: float | None
    chance_macro_f1: float


def audit_rows(
    rows: Sequence[Mapping[str, Any]],
    facts: Mapping[str, Any],
    malay_threshold: float,
    threads: Mapping[str, str] | None = None,
) -> Audit:
    corpus = Corpus(sorted(rows, key=lambda row: row["position"]), facts, threads or {})
    checks = [
        shortcuts,
        conflicting_labels,
        leaks,
        same_threads,
        label_runs,
        lambda corpus: language(corpus, malay_threshold),
        personal_data,
        suspect_labels,
        answers,
    ]
    findings = [finding for check in track(checks, "Auditing") for finding in check(corpus)]
    by_id = {row["id"]: row for row in rows}

    def example(post: str) -> dict[str, str]:
        row = by_id[post]
        return {"id": post, "label": corpus.names[row["label"]], "text": mask(row["text"])}

    def with_examples(finding: Finding) -> Finding:
        shown = [post for post in finding.ids[:_EXAMPLES] if post in by_id]
        return replace(finding, examples=[*map(example, shown)])

    return Audit(
        len(rows),
        [*map(with_examples, findings)],
        keyword_macro_f1(corpus),
        chance_macro_f1=1 / len(set(corpus.labels.tolist())),
    )


def write_findings(audit: Audit, out: PathLike, kinds: Sequence[str] = ()) -> int:
    """Write the ids of the findings of `kinds`, as `annotate new --posts` reads them.

    By default they are the two kinds that a round can settle: conflicting and suspect labels.
    """
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"The audit has no kind {kind!r}: {suggest(kind, KINDS)}")
    records = [
        {"id": post, "kind": finding.kind}
        for finding in audit.findings
        if finding.kind in (kinds or ("conflicting-labels", "suspect-label"))
        for post in finding.ids
    ]
    return write_table(Path(out), ["id", "kind"], records)


def conflicting_labels(corpus: Corpus) -> Iterator[Finding]:
    same: dict[str, list[int]] = {}
    for place, text in enumerate(corpus.texts):
        same.setdefault(repeat_key(text), []).append(place)
    repeated = [places for places in same.values() if len(places) > 1]
    conflicting = [places for places in repeated if len(set(corpus.labels[places])) > 1]
    if conflicting:
        rows = sum(map(len, conflicting))
        yield Finding(
            "conflicting-labels",
            rows,
            f"{len(conflicting):,} of the {len(repeated):,} repeated texts stand under more than "
            f"one label, in {rows:,} rows.",
            corpus.ids([places[0] for places in conflicting]),
        )
    if settled := corpus.facts["conflicts"]:
        rows = sum(map(len, settled))
        yield Finding(
            "conflicting-labels",
            rows,
            f"{counted(len(settled), 'text')} ({counted(rows, 'post')}) had more than one "
            f"label, dealt with by the rule “{corpus.facts['split']['conflicts']}”. "
            "A round can settle them.",
            [ids[0] for ids in settled],
        )


def leaks(corpus: Corpus) -> Iterator[Finding]:
    splits: dict[int, set[str]] = {}
    for group, row in zip(corpus.groups.tolist(), corpus.rows, strict=True):
        splits.setdefault(group, set()).add(row["split"])
    leaked = [
        place
        for place, row in enumerate(corpus.rows)
        if row["split"] != "train" and len(splits[corpus.groups[place]]) > 1
    ]
    if leaked:
        message = f"{len(leaked):,} validation and test posts have a near copy in another split."
        if len(leaked) == 1:
            message = "1 validation or test post has a near copy in another split."
        yield Finding("leak", len(leaked), message, corpus.ids(leaked))


def same_threads(corpus: Corpus) -> Iterator[Finding]:
    if message := leakage_among(corpus.rows, corpus.threads):
        leaked = in_seen_threads(*tested_and_seen(corpus.rows), corpus.threads)
        yield Finding("same-thread", len(leaked), message, leaked)


def label_runs(corpus: Corpus) -> Iterator[Finding]:
    """A run of length L is too long when n p^L, which bounds its chance, is under the alarm."""
    places, labels = corpus.independent, corpus.labels[corpus.independent]
    shares = np.bincount(labels) / len(labels)
    runs = []
    for label, run in groupby(places.tolist(), key=corpus.labels.__getitem__):
        members = list(run)
        if len(labels) * shares[label] ** len(members) < FALSE_ALARM / len(shares):
            runs.append(members)
    if runs:
        runs.sort(key=len, reverse=True)
        rows = sum(map(len, runs))
        yield Finding(
            "label-run",
            rows,
            f"{rows:,} posts stand in {counted(len(runs), 'run')} of one label too long for "
            f"chance. The longest is {len(runs[0]):,} labelled "
            f"{corpus.names[corpus.labels[runs[0][0]]]} from "
            f"row {runs[0][0] + 1:,}: the file was sorted, or its parts were labelled differently.",
            corpus.ids([place for run in runs for place in run]),
        )


def language(corpus: Corpus, threshold: float) -> Iterator[Finding]:
    if corpus.facts["languages"] != ["ms"]:
        return
    scores = np.asarray(malay_scores(corpus.texts))
    foreign = [place for place in np.argsort(scores, kind="stable") if scores[place] < threshold]
    if foreign:
        yield Finding(
            "language",
            len(foreign),
            f"{counted(len(foreign), 'post')} ({len(foreign) / len(scores):.1%}) would not pass "
            "the Malay filter, which also rejects some dialect.",
            corpus.ids(foreign),
        )


def personal_data(corpus: Corpus) -> Iterator[Finding]:
    held = {
        place: kinds for place, text in enumerate(corpus.texts) if (kinds := personal_data_in(text))
    }
    if held:
        counts = Counter(kind for kinds in held.values() for kind in kinds)
        listed = ", ".join(f"{kind} in {count:,}" for kind, count in counts.most_common())
        message = f"There is unmasked personal data in {counted(len(held), 'post')}: {listed}."
        yield Finding("personal-data", len(held), message, corpus.ids(list(held)))


def suspect_labels(corpus: Corpus) -> Iterator[Finding]:
    if len(corpus.independent) < _LEAST_POSTS:
        return
    labels = corpus.labels.tolist()
    ranked = suspects_among(corpus.texts, labels, corpus.groups.tolist(), len(corpus.names))
    # A review is of people's labels.
    ranked = [at for at in ranked if corpus.rows[at].get("decided_by") != BY_MODEL]
    message = (
        f"Out-of-fold predictions contradict the labels of {counted(len(ranked), 'post')} "
        f"({len(ranked) / len(labels):.1%}). Many are only hard: a round can tell which."
    )
    if len(labels) > MOST_LEARNT:
        message += f" Each fold's model learnt from at most {MOST_LEARNT:,} posts."
    if ranked:
        yield Finding("suspect-label", len(ranked), message, corpus.ids(ranked))


def answers(corpus: Corpus) -> Iterator[Finding]:
    """Faults in the columns of the questions after the label."""
    questions = questions_in(corpus.facts)
    chosen = [chosen_in(row, corpus.names, questions) for row in corpus.rows if questions]
    for question in questions:
        name, pairs = question.name, [*zip(corpus.rows, chosen, strict=True)]
        due = [row for row, options in pairs if question.applies(options)]
        due = [row for row in due if row.get("decided_by") != BY_MODEL]
        if missing := [row["id"] for row in due if row[name] is None]:
            yield Finding(
                "missing-answer",
                len(missing),
                f"{name} applies to {counted(len(due), 'post')}, and {len(missing):,} of them "
                f"{'has' if len(missing) == 1 else 'have'} no answer, "
                "because it was not asked or not decided.",
                missing,
            )
        held = {(option, row["split"]) for row, options in pairs for option in options[name]}
        splits_with = Counter(option for option, _ in held)
        if rare := [option for option in question.options if 0 < splits_with[option] < len(SPLITS)]:
            ids = [row["id"] for row, options in pairs if {*rare} & {*options[name]}]
            yield Finding(
                "rare-option",
                len(ids),
                f"Some split has no post whose {name} is {some(rare, 12)}, so a detector of that "
                "cannot be both trained and tested.",
                ids,
            )


class Feature(NamedTuple):
    """A yes-or-no property of posts' surface, which should say little about their label.

    `description` follows "the posts that". Only the strongest of a `family` is reported.
    """

    family: str
    description: str
    present: np.ndarray


def shortcuts(corpus: Corpus) -> Iterator[Finding]:
    """Find surface features that give the label away.

    A feature is a shortcut to a label when Fisher's exact test rejects chance, allowing for the
    number of features and labels tried, and the effect is large: the label is 20 points more common
    with the feature than without it, on at least 1% of the posts.
    """
    from scipy.stats import hypergeom

    features = list(surface_features(corpus))
    labels = corpus.labels[corpus.independent]
    total, overall = len(labels), np.bincount(labels)
    alarm = np.log(FALSE_ALARM / (len(features) * len(overall)))
    strongest: dict[str, tuple[float, Feature, int]] = {}
    for feature in features:
        within = np.bincount(labels[feature.present[corpus.independent]], minlength=len(overall))
        size = within.sum()
        if min(size, total - size) < max(1, _LEAST_COVERAGE * total):
            continue
        gaps = within / size - (overall - within) / (total - size)
        for label in np.flatnonzero(gaps >= _LEAST_GAP).tolist():
            chance = float(hypergeom.logsf(within[label] - 1, total, overall[label], size))
            if chance < min(alarm, strongest.get(feature.family, (0,))[0]):
                strongest[feature.family] = chance, feature, label
    for _, feature, label in sorted(strongest.values(), key=lambda entry: entry[0]):
        yield _shortcut(corpus, feature, label)


def keyword_macro_f1(corpus: Corpus) -> float | None:
    """Out-of-fold macro F1 of a logistic regression that sees only which keywords a post has."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import MultiLabelBinarizer

    keywords = np.asarray(
        MultiLabelBinarizer().fit_transform(row["keywords"] for row in corpus.rows)
    )
    labels = corpus.labels
    fold = np.random.default_rng(0).permutation(len(labels))[corpus.groups] % _FOLDS
    predicted = np.zeros_like(labels)
    for held_out in (fold == number for number in np.unique(fold)):
        if not keywords.size or len(set(labels[~held_out])) < 2:
            return None
        model = LogisticRegression(class_weight="balanced", max_iter=200)
        predicted[held_out] = model.fit(keywords[~held_out], labels[~held_out]).predict(
            keywords[held_out]
        )
    return _macro_f1(labels, predicted)


def _shortcut(corpus: Corpus, feature: Feature, label: int) -> Finding:
    present, marked = feature.present, corpus.labels == label
    others = corpus.labels[~present & ~marked]
    rule = np.where(present, label, np.bincount(others).argmax())
    return Finding(
        "shortcut",
        int(present.sum()),
        f"{feature.family}: {marked[present].mean():.0%} of the {present.sum():,} posts that "
        f"{feature.description} are labelled {corpus.names[label]}, against "
        f"{marked[~present].mean():.0%} of the rest. That rule alone gives macro F1 "
        f"{_macro_f1(corpus.labels, rule):.3f}.",
        corpus.ids(np.flatnonzero(present & marked)),
    )


def _macro_f1(labels: np.ndarray, predicted: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(labels, predicted, average="macro"))


def surface_features(corpus: Corpus) -> Iterator[Feature]:
    # A placeholder's capitals and brackets are ours, not the writer's.
    written = [PLACEHOLDER.sub("", text) for text in corpus.texts]
    yield Feature(
        "case", "have a capital letter", _where(written, lambda text: text != text.lower())
    )
    yield Feature("case", "are all in capitals", _where(written, str.isupper))
    yield Feature("links", "have a link", _where(corpus.texts, _LINK_OR_STUMP.search))
    yield Feature("mentions", "have a mention", _where(corpus.texts, MENTION.search))
    yield from _characters(written)
    yield from _lengths(written)
    yield from _values("source", "come from {}", [[row["source"]] for row in corpus.rows])
    dates = [row["date"] or "" for row in corpus.rows]
    periods = [[date[:4], date[:7], date] if date else [] for date in dates]
    yield from _values("date", "are dated {}", periods)
    keywords = [row["keywords"] for row in corpus.rows]
    yield from _values("keywords", "have the keyword “{}”", keywords)


def _characters(texts: list[str]) -> Iterator[Feature]:
    marks = [{mark for mark in set(text) if not mark.isalpha() and mark != " "} for text in texts]
    yield Feature(
        "punctuation", "have a digit", _where(marks, lambda held: any(map(str.isdigit, held)))
    )
    yield Feature(
        "punctuation",
        "have an emoji or foreign sign",
        _where(marks, lambda held: not "".join(held).isascii()),
    )
    yield Feature("punctuation", "have anything but letters and spaces", _where(marks, bool))
    shown = [[repr(mark) for mark in sorted(held)] for held in marks]
    yield from _values("punctuation", "have the character {}", shown)
    # A corpus that was cleaned in part shows in what lies outside its commonest few marks.
    counts = Counter(mark for held in marks for mark in held)
    common = sorted(counts, key=lambda mark: (-counts[mark], mark))
    for count in range(1, min(4, len(common))):
        usual = set(common[:count])
        named = ", ".join(map(repr, common[:count]))
        outside = np.array([not held <= usual for held in marks])
        yield Feature("punctuation", f"have anything but letters, spaces and {named}", outside)


def _lengths(texts: list[str]) -> Iterator[Feature]:
    lengths = np.array([len(text) for text in texts])
    for limit in np.unique(np.quantile(lengths, [0.05, 0.2, 0.5]).astype(int)):
        yield Feature("length", f"have {limit} characters or fewer", lengths <= limit)
    for limit in np.unique(np.quantile(lengths, [0.8, 0.95]).astype(int)):
        yield Feature("length", f"have over {limit} characters", lengths > limit)


def _values(family: str, description: str, held: list[list[str]]) -> Iterator[Feature]:
    for value, _ in Counter(value for values in held for value in values).most_common(_MOST_VALUES):
        present = np.array([value in values for values in held])
        yield Feature(family, description.format(value), present)


def _where(things: Iterable[Any], test: Callable[[Any], object]) -> np.ndarray:
    return np.array([bool(test(thing)) for thing in things])
