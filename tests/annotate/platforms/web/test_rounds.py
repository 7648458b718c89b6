"""Rounds on the web page, through its requests."""

import html
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saring import annotate, collect, workflow
from saring.annotate import platforms
from saring.annotate.platforms.web import api
from saring.annotate.platforms.web.guideline import as_html, wordings
from saring.annotate.store import get_round
from saring.core import open_project
from saring.core.questions import Question
from saring.guidelines import SCHEMES, guideline_for


def watched(project, name="r"):
    with project.read() as db:
        round_ = get_round(db, name)
    return api.monitor(project, round_)


def test_status_leads_through_a_round(stocked, saring, phone, truth, monkeypatch):
    def run(*arguments):
        return saring("-C", stocked.root, "annotate", *arguments, "--json").json

    def step():
        return workflow.status(stocked).next.removeprefix("saring annotate ")

    run("new", "r", "--via", "web", "--size", 4)
    assert step() == "push r"
    assert (run("push", "r")["added"], run("push", "r")["added"], step()) == (12, 0, "serve")
    monkeypatch.setattr(platforms, "is_served", lambda _: True)
    assert step() == "links r"
    phones = [*map(phone, run("links", "r")["links"].values())]
    monkeypatch.undo()
    for device in phones:
        device.label(truth)
    assert step() == "close r"
    assert (run("pull", "r")["waiting"], step()) == ({}, "close r")

    post = phones[0].state["posts"][0]
    phones[0].send(post, "hate" if truth(post["text"]) == "non-hate" else "non-hate", after=11)
    assert run("close", "r")["methods"] == {"unanimous": 3, "majority": 1}
    assert annotate.agreement(stocked).unanimous == 4


def test_a_resent_answer_is_not_doubled_and_undoes_no_later_one(stocked, team, query):
    ali = team()["ali"]
    post = ali.open[0]
    for name, label in [("firstfirst", "hate"), ("secondsecond", "non-hate")] * 2:
        assert ali.send(post, label, id=name, note=name) == "saved"
    ali.send(post, "hate", id="firstfirst")
    assert ali.state["posts"][0]["answers"] == {"label": ["non-hate"]}
    votes = query(stocked, "SELECT answer, note FROM votes")
    assert votes == [("hate", "firstfirst"), ("non-hate", "secondsecond")]


ANSWERS = [
    {"label": "skip"},
    {"label": ["non-hate"]},
    {"label": ["hate"], "target": ["race"], "words": [[0, 3]]},
    {"label": ["hate"], "target": [], "words": "skip"},
    {"label": ["hate"], "target": ["faith", "race"], "words": []},
]


def test_in_whatever_order_answers_arrive_the_last_one_given_stands(asking, team, exported):
    ali = team(size=60)["ali"]
    posts = iter(ali.open)

    @settings(max_examples=25)
    @given(st.lists(st.sampled_from(ANSWERS), min_size=1, max_size=4), st.randoms())
    def check(given_in_turn, rng):
        post, last = next(posts), given_in_turn[-1]
        for minute, answers in rng.sample([*enumerate(given_in_turn)], len(given_in_turn)):
            assert ali.send(post, answers, after=7 * minute - 60) in ("saved", "superseded")
        (shown,) = [held for held in ali.state["posts"] if held["key"] == post["key"]]
        assert shown["answers"] == last
        rows = exported(asking)
        item = rows[-1]["item"]
        standing = [row for row in rows if row["item"] == item and not row["superseded"]]
        assert {row.get("question", "label") for row in standing if row["label"] != "skip"} == {
            name for name in last if last[name] != "skip"
        }

    check()


@pytest.mark.parametrize(
    "answers",
    [
        {},
        {"label": []},
        {"label": ["maybe"]},
        {"label": ["hate", "non-hate"]},
        {"label": [[0, 1]]},
        {"label": ["hate"], "target": ["age"], "words": []},
        {"label": ["hate"], "target": [], "words": [[0, 9999]]},
        {"label": ["hate"], "target": [], "words": ["tak"]},
        {"label": 7},
    ],
)
def test_an_answer_that_does_not_fit_the_questions_is_refused(asking, team, query, answers):
    ali = team()["ali"]
    assert ali.send(ali.open[0], answers) == "unreadable"
    assert query(asking, "SELECT * FROM votes") == []


def test_spans_of_the_masked_text_are_stored_for_the_original(asking, team, write_csv, query):
    text = "@kawan_lama 😡 kau memang bodoh betul tak tahu apa"
    collect.import_posts(asking, [write_csv("more.csv", ["id", "text"], [("x", text)])])
    collect.filter_posts(asking)
    ali = team(posts=write_csv("ids.csv", ["id"], [["x"]]))["ali"]
    (post,) = ali.open
    span = [post["text"].index("bodoh"), post["text"].index(" betul")]
    ali.send(post, {"label": ["hate"], "target": [], "words": [span]}, note="cut \ud83d")
    annotate.pull_round(asking, "r")
    assert post["text"].startswith("@USER") and ali.state["posts"][0]["answers"]["words"] == [span]
    assert query(asking, "SELECT answer, note FROM votes") == [
        ("hate", "cut ?"),
        ("none", ""),
        (f"[[{text.index('bodoh')},{text.index(' betul')}]]", ""),
    ]


def test_the_daily_cap_spans_rounds_and_refuses_no_answer(stocked, team, truth, monkeypatch):
    first, second = team("r")["ali"], team("s")["ali"]
    in_hand = second.open
    stocked.with_setting("annotation.daily_cap", 8)
    first.label(truth)
    assert (len(second.open), second.state["capped"], first.state["capped"]) == (2, True, False)
    assert {second.send(post, "hate") for post in in_hand[:3]} == {"saved"}
    assert (second.open, second.state["left"]) == ([], 3)
    monkeypatch.setattr(api, "_midnight", lambda: "9999")
    assert (len(second.open), second.state["capped"]) == (3, False)


def test_a_person_finishes_by_workbook(stocked, team, truth, fill, saring):
    ali = team()["ali"]
    ali.label(truth, most=2)
    sent = saring("-C", stocked.root, "annotate", "push", "r", "--workbook", "Ali", "--json").json
    assert (sent["added"], [*sent["places"]]) == (4, ["ali"])
    fill(Path(sent["places"]["ali"][0]), truth)
    pulled = annotate.pull_round(stocked, "r")
    assert (pulled.added, pulled.held_back, pulled.waiting) == (4, 0, {"mei": 6, "siva": 6})
    assert (ali.state["left"], len(ali.state["posts"])) == (0, 6)


def test_a_workbook_round_can_be_finished_on_the_page(stocked, pushed, phone, truth):
    phone(annotate.round_links(stocked, "r1").links["mei"]).label(truth)
    assert len(annotate.current_votes(stocked)) == 12


def test_a_leaver_keeps_their_votes_and_sees_no_more_posts(stocked, team, truth, phone):
    ali = team()["ali"]
    ali.label(truth, most=2)
    assert annotate.leave(stocked, "ali", to=["zul"]).withdrawn == 4
    links = annotate.round_links(stocked, "r").links
    assert [*links] == ["mei", "siva", "zul"] and len(phone(links["zul"]).open) == 4
    assert ali.state["has_left"] and ali.state["posts"] == []
    assert len(annotate.current_votes(stocked)) == 2


def test_a_relabelling_reaches_saved_and_unsent_answers(stocked, team):
    ali = team()["ali"]
    early, late, *_ = ali.open
    ali.send(early, "hate")
    annotate.relabel(stocked, {"hate": "toxic"})
    assert ali.send(late, "hate") == "saved"
    annotate.pull_round(project := open_project(stocked.root), "r")
    assert [label for *_, label in annotate.current_votes(project)] == ["toxic"] * 2


def test_the_expert_gets_no_post_that_a_saved_answer_settles(stocked, team):
    for device in team(size=2).values():
        device.label(lambda _: "hate")
    assert annotate.adjudicate(stocked, "r", unfinished=True).posts == 0


def test_a_discarded_round_keeps_its_answers_on_record(stocked, team, truth, tmp_path):
    team()["ali"].label(truth)
    annotate.discard_round(stocked, "r")
    assert annotate.export_votes(stocked, tmp_path / "votes.csv") == 6


def test_a_round_whose_question_is_lost_can_be_discarded(stocked, team):
    before = (settings := stocked.root / "saring.toml").read_bytes()
    annotate.add_question(stocked, "words", "spans")
    team()
    settings.write_bytes(before)
    annotate.discard_round(stocked, "r")
    assert annotate.overview(stocked).discarded == ["r"]


def test_the_expert_can_correct_a_ruling_until_it_is_decided(stocked, team, phone):
    phones = team(size=1)
    for device, picked in zip(phones.values(), (["hate"], ["non-hate"], "skip"), strict=True):
        device.send(device.open[0], {"label": picked})
    annotate.close_round(stocked, "r")
    annotate.adjudicate(stocked, "r")
    expert = phone(annotate.round_links(stocked, "r").links["expert"])
    expert.label(lambda _: "hate")
    annotate.pull_round(stocked, "r")
    assert (expert.state["closed"], phones["ali"].state["closed"]) == (False, True)
    expert.send(expert.state["posts"][0], "non-hate")
    assert workflow.status(stocked).next == "saring annotate close r"
    assert annotate.close_round(stocked, "r").labels == {"non-hate": 1}
    assert expert.send(expert.state["posts"][0], "hate") == "held"
    assert expert.state["closed"] and watched(stocked).held == 1


def test_the_expert_gets_open_posts_with_votes_and_notes(stocked, team, phone):
    phones = team(size=1)
    phones["ali"].label(lambda _: "hate", note="tanya @kawan_lama")
    phones["mei"].label(lambda _: "non-hate")
    phones["siva"].label(lambda _: {"label": "skip"})
    annotate.pull_round(stocked, "r")
    annotate.adjudicate(stocked, "r")
    expert = phone(annotate.round_links(stocked, "r").links["expert"])
    (post,) = expert.open
    assert dict(post["votes"]["label"]) == {"hate": 1, "non-hate": 1, "skip": 1}
    assert post["notes"] == ["tanya @USER"] and "votes" not in phones["mei"].state["posts"][0]
    expert.send(post, "hate")
    annotate.pull_round(stocked, "r")
    assert annotate.close_round(stocked, "r").methods == {"expert": 1}


def test_the_expert_sees_no_skip_from_someone_who_changed_their_label(asking, team, phone):
    phones = team(size=1)
    (post,) = phones["ali"].open
    for name, target in {"ali": ["race"], "mei": ["faith"], "siva": "skip"}.items():
        phones[name].send(phones[name].open[0], {"label": ["hate"], "target": target, "words": []})
    annotate.pull_round(asking, "r")
    phones["ali"].send(post, "non-hate")
    annotate.pull_round(asking, "r")
    annotate.adjudicate(asking, "r", splits=True)
    (post,) = phone(annotate.round_links(asking, "r").links["expert"]).open
    assert dict(post["votes"]["target"]) == {"faith": 1, "skip": 1}


def test_mistakes_are_shown_once_the_phase_is_closed(golden, phone):
    annotate.new_phase(golden, annotators=["ali", "mei"], size=3, via="web")
    ali, mei = map(phone, annotate.round_links(golden, "training-1").links.values())
    mei.label(lambda _: "non-hate")
    ali.label(lambda _: "non-hate", most=1)
    ali.label(lambda _: "hate")
    assert ali.state["marking"] is None
    annotate.close_round(golden, "training-1")
    marking = ali.state["marking"]
    (mistake,) = marking["mistakes"]
    assert (marking["right"], marking["marked"], mistake["gold"]) == (2, 3, "hate")
    assert re.fullmatch(r"sebab \d+", mistake["explanation"])


def test_hidden_gold_looks_like_any_post_even_when_the_round_is_closed(golden, team, truth):
    ali = team()["ali"]
    ali.label(truth)
    annotate.pull_round(golden, "r")
    annotate.close_round(golden, "r")
    posts = ali.state["posts"]
    assert len(posts) == 7 and ali.state["marking"] is None
    assert {(*post,) for post in posts} == {("answers", "asks", "context", "key", "note", "text")}


def test_the_leads_figures(golden, team, truth, phone):
    phones = team(size=24)
    phones["ali"].label(truth)
    annotate.pull_round(golden, "r")
    phones["mei"].label(lambda _: "hate", seconds=0.4)
    phones["mei"].send(phones["mei"].state["posts"][0], "non-hate")
    phones["siva"].label(lambda _: {"label": "skip"}, most=12, seconds=0.1)
    phones["siva"].label(truth, most=5, seconds=7)
    monitored = watched(golden)
    ali, mei, siva = monitored.people
    assert (ali.pace.flag, siva.pace.flag, mei.pace.hasty.count, mei.gold.of) == (None, None, 26, 2)
    assert (siva.done, siva.given, siva.skipped, siva.pace.median_seconds) == (17, 26, 12, 7)
    page = phone(annotate.round_links(golden, "r").progress).get("figures").json["html"]
    assert page.count("tapping without reading") == 1 and "26 of their 26" in page
    annotate.pull_round(golden, "r")
    assert monitored.agreement["label"].estimate == annotate.agreement(golden, "r").fleiss_kappa
    assert "Fleiss' kappa" in html.unescape(page)


def test_someone_who_tires_is_flagged(stocked, team, truth):
    ali = team(size=40)["ali"]
    ali.label(truth, most=28)
    ali.label(truth, seconds=0.3)
    assert watched(stocked).people[0].pace.flag.startswith("12 of their last 20")


@pytest.mark.parametrize("scheme", SCHEMES.values(), ids=SCHEMES)
def test_buttons_take_their_meanings_from_the_guideline(scheme):
    label = Question("label", options=scheme.names)
    for guideline in (guideline_for(scheme.names), "# Ours\n\nNo list of labels."):
        worded = wordings(guideline, label)
        for option in scheme.labels:
            assert worded["ms"][option.name].gloss == option.malay
            assert worded["en"][option.name].meaning.lower() == option.meaning_en.lower()


def test_a_guideline_of_ones_own():
    text = "# Ours\n\n- **a+b** (ab): first\n  and more\n\n<script>x</script> ![p](http://x/p.png)"
    custom = Question("label", options=("a+b", "c"))
    assert wordings(text, custom)["en"] == {"a+b": ("ab", "First and more"), "c": ("", "")}
    assert wordings(guideline_for(custom.options), custom)["ms"]["c"] == ("", "")
    assert not re.search("<script|<img", as_html(text)["ms"])
    both = as_html(guideline_for(custom.options))
    assert "Amaran" not in both["en"] and "Content warning" not in both["ms"]
