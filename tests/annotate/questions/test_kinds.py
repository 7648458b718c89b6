import json
import re
from itertools import permutations

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import fleiss_kappa

from saring.annotate.questions import Unreadable, kind_of
from saring.core import InputError, Settings
from saring.core.questions import Question

MULTI = kind_of(Question("target", "multi", ("race", "religion", "old, frail")))
SPANS = kind_of(Question("words", "spans"))
POST = "😡 @ali Bodoh; kau memang bodoh, bodohnya  tak sudah"
SHOWN = POST.replace("@ali", "@USER")


@pytest.mark.parametrize(
    "cells",
    [
        ["race; religion"],
        ["Religion;RACE"],
        ["religion", "race"],
        ["race, religion"],
        ["race\nreligion", "race"],
        ['["race", "religion"]'],
    ],
)
def test_a_multi_is_a_set_however_it_is_typed(cells):
    assert MULTI.read(cells, "", "") == "race;religion"


def test_a_multi_tells_none_from_mistakes():
    assert [MULTI.read([cell], "", "") for cell in ("Tiada", "old, frail")] == [
        "none",
        "old, frail",
    ]
    for cells, why in ((["race", "none"], "contradicts"), (["rase"], "'rase' is none of")):
        with pytest.raises(Unreadable, match=why):
            MULTI.read(cells, "", "")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("bodoh", ["Bodoh", "bodoh"]),
        ("Bodoh; kau", ["Bodoh; kau"]),
        ('sudah; "kau memang"', ["kau memang", "sudah"]),
        ("bodohnya tak", ["bodohnya  tak"]),
        ("nya", ["nya"]),
        ("kau memang.", ["kau memang"]),
        ("sudah, kau memang", ["kau memang", "sudah"]),
        ("@USER bodoh", ["@ali Bodoh"]),
        ("none", []),
    ],
)
def test_copied_words_are_marked_wherever_they_stand(typed, words):
    assert [POST[a:b] for a, b in json.loads(SPANS.read([typed], POST, SHOWN))] == words


@pytest.mark.parametrize(
    "typed", ["kau; bangang", "kau, bangang", "ya", "[[3, 99]]", "[[5, 2]]", "[[1, 2, 3]]", "ali"]
)
def test_words_that_are_not_there_are_refused(typed):
    with pytest.raises(Unreadable):
        SPANS.read([typed], POST, SHOWN)


@pytest.mark.parametrize(
    ("votes", "wanted", "decided"),
    [
        (["race", "race;religion", "religion"], 3, "race;religion"),
        (["race", "religion", "none"], 3, "none"),
        (["race", "race;religion"], 2, "race"),
        (["race", "religion"], 2, None),
        (["race", "none"], 3, None),
        (["none"], 2, None),
        ([], 3, None),
    ],
)
def test_each_option_has_its_own_majority(votes, wanted, decided):
    assert MULTI.decide(votes, wanted) == decided


def test_each_character_has_its_own_majority():
    votes = ["[[0,5]]", "[[3,9]]", "[[4,6],[8,12]]"]
    assert SPANS.decide(votes, 3) == "[[3,6],[8,9]]"
    counts = [tuple(stretch.values()) for stretch in SPANS.counts(votes, "x" * 12, masked=True)]
    assert counts == [(0, 3, 1), (3, 4, 2), (4, 5, 3), (5, 6, 2), (6, 8, 1), (8, 9, 2), (9, 12, 1)]


def votes_of(items):
    return [
        (str(n), str(who), vote) for n, item in enumerate(items) for who, vote in enumerate(item)
    ]


sets = st.frozensets(st.sampled_from(["race", "religion", "gender"]))


@given(st.lists(st.lists(sets, min_size=2, max_size=4), min_size=2, max_size=8))
def test_jaccard_alpha_is_its_definition(items):
    def apart(a, b):
        return 1 - len(a & b) / len(a | b) if a or b else 0

    every = [vote for item in items for vote in item]
    within = sum(
        sum(apart(*two) for two in permutations(item, 2)) / (len(item) - 1) for item in items
    )
    between = sum(apart(*two) for two in permutations(every, 2)) / (len(every) - 1)
    stored = [[";".join(sorted(vote)) or "none" for vote in item] for item in items]
    alpha = MULTI.measure(votes_of(stored), {}).krippendorff_alpha
    assert alpha.value == (pytest.approx(1 - within / between) if between else None)


def test_ordinal_alpha_equals_the_krippendorff_packages():
    rng, scale = np.random.default_rng(0), ("none", "low", "unused", "high")
    ranks = np.array([0, 1, 3])[
        np.clip(rng.integers(3, size=80) + rng.integers(-1, 2, (4, 80)), 0, 2)
    ]
    given = np.where(rng.random(ranks.shape) < 0.25, np.nan, ranks)
    items = [[scale[int(rank)] for rank in item if rank == rank] for item in given.T]
    agreement = kind_of(Question("q", options=scale, ordered=True)).measure(votes_of(items), {})
    peer = krippendorff.alpha(given, level_of_measurement="ordinal")
    assert agreement.ordinal_alpha.value == pytest.approx(peer)
    assert peer != pytest.approx(agreement.krippendorff_alpha.value, abs=0.01)


def marked(rng, posts, rate):
    """Three people, who each mark a post's hateful word three times in four, and some other."""
    hit = (rng.random((posts, 1)) < rate) & (rng.random((posts, 3)) < 0.75)
    slip = rng.random((posts, 3)) < 0.05
    return hit, slip


def spans_measured(hit, slip):
    items = [
        [
            json.dumps([[4, 10]] * int(a) + [[20, 24]] * int(b))
            for a, b in zip(is_hit, y, strict=True)
        ]
        for is_hit, y in zip(hit, slip, strict=True)
    ]
    return SPANS.measure(
        votes_of(items), {str(n): "x" * 40 for n in range(len(items))}
    ).fleiss_kappa


def test_kappa_over_characters_equals_statsmodels():
    hit, slip = marked(np.random.default_rng(0), 50, 0.5)
    marks = np.zeros((50, 40), dtype=int)
    marks[:, 4:10], marks[:, 20:24] = hit.sum(1, keepdims=True), slip.sum(1, keepdims=True)
    peer = fleiss_kappa(np.column_stack([marks.ravel(), 3 - marks.ravel()]))
    assert spans_measured(hit, slip).value == pytest.approx(peer)


def sets_measured(hit, slip):
    names = np.array(["none", "race", "religion", "race;religion"])
    return MULTI.measure(votes_of(names[hit + 2 * slip].tolist()), {}).krippendorff_alpha


def ranks_measured(hit, slip):
    scale = kind_of(Question("q", options=(*"abcd",), ordered=True))
    return scale.measure(votes_of(np.array([*"abcd"])[2 * hit + slip].tolist()), {}).ordinal_alpha


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.05, 0.4])
@pytest.mark.parametrize("measured", [spans_measured, sets_measured, ranks_measured])
def test_intervals_hold_the_truth(measured, rate):
    rng = np.random.default_rng(1)
    truth = measured(*marked(rng, 10_000, rate)).value
    estimates = [
        drawn for _ in range(80) if (drawn := measured(*marked(rng, 50, rate))).low is not None
    ]
    assert np.mean([estimate.low <= truth <= estimate.high for estimate in estimates]) >= 0.9
    assert np.mean([estimate.high - estimate.low for estimate in estimates]) < (
        0.4 if rate > 0.1 else 0.9
    )


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (Question("text", options=("a", "b")), "cannot name a question"),
        (Question("label_votes", options=("a", "b")), "cannot name a question"),
        (Question("target_votes", options=("a", "b")), "cannot name a question"),
        (Question("target_Voters", options=("a", "b")), "cannot name a question"),
        (Question("q", options=("a", "A")), "will not do"),
        (Question("q", options=("a",)), "two options or more"),
        (Question("q", "multi", ("a", "None")), "always offered"),
        (Question("q", "multi", ("a;b",)), "no ';'"),
        (Question("q", "spans", ("a",)), "have no options"),
        (Question("q", "span"), "did you mean 'spans'"),
        (Question("q", "spans", when={"q": ("a",)}), "no earlier question"),
        (Question("q", "spans", when={"label": ("hat",)}), "options .non-hate, hate"),
        (Question("catatan", options=("a", "b")), "cannot name a question"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(question, message):
    with pytest.raises(InputError, match=message):
        kind_of(Settings(questions=(question,)).questions[0])


@pytest.mark.parametrize("separator", ";,")
def test_a_repeated_phrase_is_looked_for_once(separator, monkeypatch):
    patterns, search = [], re.finditer
    monkeypatch.setattr(re, "finditer", lambda *given: patterns.append(given[0]) or search(*given))
    assert SPANS.read([f"kau{separator}" * 20_000], "kau ni", "kau ni") == "[[0,3]]"
    assert len(patterns) == 1
