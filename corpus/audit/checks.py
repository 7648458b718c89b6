"""The checks of labels, splits, language, personal data and further questions."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from ...collect import malay_scores
from ...core.errors import some
from ...core.text import personal_data_in
from ...core.text.duplicates import repeat_key
from ...core.text.ngrams import MOST_LEARNT, suspects_among
from ..answers import chosen_in, questions_in
from ..labelled_posts import BY_MODEL
from ..splits import SPLITS
from .finding import FALSE_ALARM, Corpus, Finding

_LEAST_POSTS = 50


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
            f"{len(settled):,} texts ({rows:,} posts) had more than one label, and were dealt with "
            f"by the rule “{corpus.facts['split']['conflicts']}”. A round can settle them.",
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
        yield Finding("leak", len(leaked), message, corpus.ids(leaked))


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
            f"{rows:,} posts stand in {len(runs):,} runs of one label too long for chance. The "
            f"longest is {len(runs[0]):,} labelled {corpus.names[corpus.labels[runs[0][0]]]} from "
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
            f"{len(foreign):,} posts ({len(foreign) / len(scores):.1%}) would not pass the Malay "
            "filter, which also rejects some dialect.",
            corpus.ids(foreign),
        )


def personal_data(corpus: Corpus) -> Iterator[Finding]:
    held = {
        place: kinds for place, text in enumerate(corpus.texts) if (kinds := personal_data_in(text))
    }
    if held:
        counts = Counter(kind for kinds in held.values() for kind in kinds)
        listed = ", ".join(f"{kind} in {count:,}" for kind, count in counts.most_common())
        message = f"{len(held):,} posts hold unmasked personal data: {listed}."
        yield Finding("personal-data", len(held), message, corpus.ids(list(held)))


def suspect_labels(corpus: Corpus) -> Iterator[Finding]:
    if len(corpus.independent) < _LEAST_POSTS:
        return
    labels = corpus.labels.tolist()
    ranked = suspects_among(corpus.texts, labels, corpus.groups.tolist(), len(corpus.names))
    # A review is of people's labels.
    ranked = [at for at in ranked if corpus.rows[at].get("decided_by") != BY_MODEL]
    message = (
        f"Out-of-fold predictions contradict the labels of {len(ranked):,} posts "
        f"({len(ranked) / len(labels):.1%}). Many are only hard: a round can tell which."
    )
    if len(labels) > MOST_LEARNT:
        message += f" Each fold's model learnt from at most {MOST_LEARNT:,} posts."
    if len(ranked):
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
                f"{name} applies to {len(due):,} posts, and {len(missing):,} of them have no "
                "answer, because it was not asked or not decided.",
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
