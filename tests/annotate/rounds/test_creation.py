import json
from collections import Counter
from random import Random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring import annotate
from saring.annotate.rounds.assignments import spread
from saring.annotate.rounds.sampling import draw_posts
from saring.core import InputError, ProjectError


@given(st.integers(1, 40), st.integers(3, 8), st.integers(0, 99))
def test_each_post_gets_three_people_and_loads_are_even(posts, people, seed):
    team = [f"a{number}" for number in range(people)]
    work = spread([str(number) for number in range(posts)], team, 3, Random(seed))
    assert len(set(work)) == len(work)
    assert set(Counter(post for post, _, _ in work).values()) == {3}
    loads = [sum(name == person for _, name, _ in work) for person in team]
    assert max(loads) - min(loads) <= 1


def test_rounds_grow_and_never_share_a_post(stocked, query):
    project = stocked.with_setting("annotation.first_round", 4)
    project = project.with_setting("annotation.largest_round", 20)
    assert [annotate.new_round(project, f"r{n}").posts for n in range(4)] == [4, 8, 16, 20]
    assert query(project, "SELECT count(DISTINCT post) FROM items") == [(48,)]


def test_a_short_supply_is_warned_of_and_an_empty_one_refused(stocked, caplog):
    assert annotate.new_round(stocked, "all", size=100).posts == 60
    assert "Only 60 posts" in caplog.text
    with pytest.raises(ProjectError, match="collect import"):
        annotate.new_round(stocked, "more")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("r", {"annotators": ["ali", "mei"]}, "3 votes, but 2"),
        ("r", {"annotators": ["ali", "ALI", "mei"]}, "named twice"),
        ("r", {"annotators": ["ali", "mei", "../x"]}, "cannot name an annotator"),
        ("../r", {}, "cannot name a round"),
        ("r", {"size": 0}, "--size"),
        ("r", {"draw": "uncertain"}, "--scores"),
    ],
)
def test_a_refused_round_leaves_nothing(stocked, query, name, options, message):
    with pytest.raises(InputError, match=message):
        annotate.new_round(stocked, name, **options)
    assert (
        query(stocked, "SELECT * FROM rounds") == query(stocked, "SELECT * FROM annotators") == []
    )


def test_drawing_by_keyword_lifts_the_rare_one():
    pool = {f"p{n}": ["bangsat" if n < 5 else "gila"] for n in range(100)}
    drawn = draw_posts(pool, 10, "keyword", Random(0), keywords=pool)
    assert sum("bangsat" in pool[post] for post in drawn) == 5


def test_running_out_of_keywords_is_said(caplog):
    pool = {f"p{n}": ["gila"] * (n < 4) for n in range(100)}
    assert set(draw_posts(pool, 4, "keyword", Random(0), keywords=pool)) == {"p0", "p1", "p2", "p3"}
    assert not caplog.text
    assert len(draw_posts(pool, 10, "keyword", Random(0), keywords=pool)) == 10
    assert "6 of those drawn have none" in caplog.text


@pytest.mark.parametrize(
    ("draw", "expected"),
    [("uncertain", {"p29", "p30", "p31"}), ("likeliest", {"p57", "p58", "p59"})],
)
def test_drawing_by_score_is_remembered(stocked, write_csv, query, draw, expected):
    rows = [(f"p{n}", json.dumps({"non-hate": 1 - n / 60, "hate": n / 60})) for n in range(60)]
    scores = write_csv("scores.csv", ["id", "probabilities"], rows)
    annotate.new_round(stocked, "r", size=3, draw=draw, scores=scores)
    assert set(query(stocked, "SELECT post, drawn FROM items")) == {(p, draw) for p in expected}


def test_the_harmless_score_is_not_guessed_from_its_place():
    with pytest.raises(InputError, match="no label 'non-hate'"):
        draw_posts(["p"], 1, "likeliest", Random(0), {"p": {"toxic": 0.9, "OK": 0.1}}, "non-hate")


def test_hidden_gold_looks_like_any_post_and_stays_out_of_agreement(
    stocked, write_csv, fill, truth, invent
):
    rows = [(f"p{n}", truth(text)) for n, text in enumerate(invent(10))]
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label"], rows))
    project = stocked.with_setting("annotation.gold_share", 0.2)
    made = annotate.new_round(project, "r1", size=20)
    assert (made.hidden_gold, set(made.tasks.values())) == (4, {24})
    orders = set()
    for (path,) in annotate.push_round(project, "r1").places.values():
        cells = list(openpyxl.load_workbook(path)["posts"].iter_rows(min_row=2, values_only=True))
        assert {(len(key), label, note) for key, _, label, note in cells} == {(15, None, None)}
        orders.add(tuple(text for _, text, _, _ in cells))
        fill(path, truth)
    assert len(orders) == 3
    assert annotate.pull_round(project, "r1").added == 72
    assert (
        annotate.agreement(project, "r1").items == annotate.close_round(project, "r1").decided == 20
    )


def test_a_skipped_post_goes_to_someone_who_has_not_had_it(stocked, fill, truth):
    annotate.new_round(stocked, "r1", size=8, annotators=["ali", "mei", "siva", "zul"])
    for name, (path,) in annotate.push_round(stocked, "r1").places.items():
        fill(path, (lambda _: "Langkau") if name == "ali" else truth)
    pulled = annotate.pull_round(stocked, "r1")
    assert (pulled.skipped, pulled.handed_on) == (6, 6)
    assert annotate.round_state(stocked, "r1").next == "saring annotate push r1"
    second = annotate.push_round(stocked, "r1")
    assert second.added == 6 and "ali" not in second.places
    for (path,) in second.places.values():
        fill(path, truth)
    annotate.pull_round(stocked, "r1")
    assert annotate.close_round(stocked, "r1").methods == {"unanimous": 8}


def test_a_leaver_keeps_their_votes_and_hands_on_the_rest(stocked, pushed, fill, truth):
    done = iter(range(12))
    fill(pushed["ali"], lambda text: truth(text) if next(done) < 5 else None)
    stuck = annotate.leave(stocked, "Ali")
    assert (stuck.withdrawn, stuck.handed_on, stuck.unplaced) == (7, {}, 7)
    left = annotate.leave(stocked, "ali", to=["zul"])
    assert (left.handed_on, left.unplaced) == ({"r1": 7}, 0)
    for (path,) in annotate.push_round(stocked, "r1").places.values():
        fill(path, truth)
    annotate.pull_round(stocked, "r1")
    annotate.close_round(stocked, "r1")
    assert [len(final.votes) for final in annotate.final_labels(stocked).values()] == [3] * 12
    assert '["mei", "siva", "zul"]' in (stocked.root / "saring.toml").read_text(encoding="utf-8")


def test_a_leavers_late_workbook_cancels_the_replacement(stocked, pushed, fill, truth):
    assert annotate.leave(stocked, "ali", to=["zul"]).handed_on == {"r1": 12}
    fill(pushed["ali"], truth)
    assert annotate.pull_round(stocked, "r1").waiting == {"mei": 12, "siva": 12}


def test_an_experts_skip_never_goes_to_the_team(stocked, fill):
    annotate.new_gold_round(stocked, "gold", ["aminah", "boon"], size=4)
    fill(annotate.push_round(stocked, "gold").places["boon"][0], lambda _: "skip")
    assert annotate.pull_round(stocked, "gold").handed_on == 0


def test_a_list_of_new_and_labelled_posts_is_refused(stocked, write):
    annotate.new_round(stocked, "r1", posts=write("one.csv", "id\np1\n"))
    with pytest.raises(InputError, match=r"new ones \(p2\)"):
        annotate.new_round(stocked, "r2", posts=write("two.csv", "id\np1\np2\n"))
    assert annotate.new_round(stocked, "r2", posts=write("one.csv", "id\np1\n")).kind == "review"


def test_a_round_with_adjudication_takes_four_commands(stocked, saring, fill):
    def run(*arguments):
        return saring("-C", stocked.root, "annotate", *arguments, "--json").json

    places = run("new", "r", "--size", 4, "--push")["places"]
    for (workbook,), label in zip(places.values(), ("hate", "non-hate", "skip"), strict=True):
        fill(workbook, lambda _, label=label: label)
    assert len(run("close", "r")["open"]) == 4
    fill(run("adjudicate", "r")["workbooks"][0], lambda _: "hate")
    assert run("close", "r")["methods"] == {"expert": 4}


def test_a_push_that_failed_is_finished_by_the_same_command(stocked, saring):
    guideline = stocked.guideline.rename(stocked.root / "elsewhere.md")
    command = ("-C", stocked.root, "annotate", "new", "r", "--size", 4, "--push", "--json")
    assert "has lost its guideline.md" in saring(*command).error
    guideline.rename(stocked.guideline)
    assert len(saring(*command).json["places"]) == 3
    assert "already a round" in saring(*command).error


def test_a_round_closes_although_a_stray_file_cannot_be_read(stocked, pushed, fill, caplog):
    for workbook in pushed.values():
        fill(workbook, lambda _: "hate")
    (stocked.rounds / "r1" / "shopping.csv").write_text("item,price\ntelur,5\n", encoding="utf-8")
    assert annotate.close_round(stocked, "r1").decided == 12
    assert "shopping.csv has no key column" in caplog.text
