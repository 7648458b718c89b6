"""A tap is a vote: slips, second devices, closed rounds and relabellings."""

import html
import re

import pytest

from saring import annotate, corpus, workflow
from saring.core import InputError, open_project
from saring.core.tables import read_table

OTHER = {"hate": "non-hate", "non-hate": "hate"}


def report_of(project, name="r"):
    page = annotate.write_report(project, name).read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def progress_page(project, phone, name="r"):
    page = phone(annotate.round_links(project, name).progress).get("figures").json["html"]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_every_figure_sees_a_saved_answer_without_a_pull(stocked, team, truth, saring):
    ali, mei, siva = team(size=60).values()
    ali.label(truth)
    mei.label(truth, most=59)
    assert "over the 59 posts" in report_of(stocked)
    assert len(saring("-C", stocked.root, "annotate", "aggregate", "--json").json["labels"]) == 60
    assert annotate.close_round(stocked, "r").decided == 59
    siva.label(truth)
    assert len(annotate.final_labels(stocked)) == 60
    assert sum(corpus.make_release(stocked, "1.0.0").rows.values()) == 60


@pytest.mark.parametrize(("minutes", "is_slip"), [(0.1, True), (9.9, True), (10.1, False)])
def test_a_slip_put_right_within_ten_minutes_is_no_correction(
    stocked, team, truth, exported, minutes, is_slip
):
    ali, mei, siva = team(size=20).values()
    mei.label(truth)
    siva.label(truth)
    # All of it arrives at once, as from a phone that was offline.
    for post in ali.open[:5]:
        ali.send(post, OTHER[truth(post["text"])], after=-30)
        ali.send(post, truth(post["text"]), after=-30 + minutes)
    ali.label(truth)
    assert annotate.close_round(stocked, "r").methods == {"unanimous": 20}
    assert (annotate.agreement(stocked).fleiss_kappa.value == 1) == is_slip
    assert sum(row["role"] == "slip" for row in exported(stocked)) == 5 * is_slip


def test_the_ten_minutes_run_from_the_first_answer(stocked, team, exported):
    ali = team()["ali"]
    post = ali.open[0]
    for minute, label in enumerate(["hate", "non-hate", "hate"]):
        ali.send(post, label, after=-30 + 6 * minute)
    assert [row["role"] for row in exported(stocked)] == ["slip", "vote", "vote"]


def test_a_candidates_slips_do_not_cost_them_their_rank(golden, phone):
    annotate.new_phase(golden, annotators=["ali", "mei"], size=10, via="web")
    ali, mei = map(phone, annotate.round_links(golden, "training-1").links.values())
    for post in ali.open[:4]:
        ali.send(post, "non-hate")
        ali.send(post, "hate")
    ali.label(lambda _: "hate")
    mei.label(lambda _: "non-hate", most=1)
    mei.label(lambda _: "hate")
    ranked = annotate.rank_candidates(golden)
    assert [(person.name, person.accuracy.value) for person in ranked] == [("ali", 1), ("mei", 0.9)]


def test_an_offline_phones_older_answer_does_not_override_the_laptops(stocked, team, exported):
    ali = team()["ali"]
    post = ali.open[0]
    assert ali.send(post, "hate") == "saved"
    assert ali.send(post, "non-hate", after=-60) == "superseded"
    assert [label for *_, label in annotate.current_votes(stocked)] == ["hate"]
    rows = [(row["label"], row["superseded"]) for row in exported(stocked)]
    assert rows == [("non-hate", True), ("hate", False)]


def test_a_skip_on_a_device_that_had_not_seen_the_answer_drops_no_vote(stocked, team):
    ali = team()["ali"]
    post = ali.open[0]
    ali.send(post, "hate")
    assert ali.send(post, {"label": "skip"}, knew=False) == "superseded"
    assert [label for *_, label in annotate.current_votes(stocked)] == ["hate"]


def test_an_offline_phones_older_answer_does_not_override_a_workbooks(stocked, pushed, phone, fill):
    ali = phone(annotate.round_links(stocked, "r1").links["ali"])
    in_hand = ali.open[0]
    fill(pushed["ali"], lambda _: "hate")
    annotate.pull_round(stocked, "r1")
    assert ali.send(in_hand, "non-hate", after=-60) == "superseded"
    assert {label for *_, label in annotate.current_votes(stocked)} == {"hate"}


@pytest.fixture
def closed(stocked, team):
    """Ali and Mei have called the one post hate, and Siva's phone still holds it."""
    phones = team(size=1)
    for name in ("ali", "mei"):
        phones[name].label(lambda _: "hate")
    annotate.close_round(stocked, "r")
    return phones


def test_a_slip_and_its_correction_that_both_arrive_after_closing(stocked, closed):
    (post,) = closed["siva"].open
    assert [closed["siva"].send(post, label) for label in ("non-hate", "hate")] == ["saved"] * 2
    assert annotate.close_round(stocked, "r").methods == {"unanimous": 1}
    assert annotate.agreement(stocked).unanimous == 1


def test_a_change_to_a_closed_round_is_held_and_everyone_is_told(stocked, closed, phone, exported):
    ali = closed["ali"]
    (post,) = ali.state["posts"]
    assert [ali.send(post, "non-hate", id="samechange") for _ in range(2)] == ["held"] * 2
    assert (ali.state["held"], ali.state["posts"][0]["answers"]) == (1, {"label": ["hate"]})
    status = workflow.status(stocked)
    assert (status.rounds[0].held, status.also[0].command) == (1, "saring annotate reopen r")
    assert "held back since it was closed: 1" in status.rounds[0].why
    assert "held back since it was closed: 1" in progress_page(stocked, phone)
    assert [row["role"] for row in exported(stocked)] == ["vote", "vote", "held"]
    assert [final.label for final in annotate.final_labels(stocked).values()] == ["hate"]

    assert [annotate.reopen_round(stocked, "r") for _ in range(2)] == [1, 0]
    assert (ali.state["held"], ali.state["posts"][0]["answers"]) == (0, {"label": ["non-hate"]})
    assert annotate.close_round(stocked, "r").decided == 0


def test_a_held_change_that_is_changed_back_is_held_no_more(stocked, closed):
    ali = closed["ali"]
    (post,) = ali.state["posts"]
    assert [ali.send(post, label) for label in ("non-hate", "hate")] == ["held", "saved"]
    assert annotate.round_state(stocked, "r").held == annotate.reopen_round(stocked, "r") == 0


def test_of_two_held_changes_the_one_given_later_is_taken(stocked, closed):
    ali = closed["ali"]
    (post,) = ali.state["posts"]
    assert (
        ali.send(post, "non-hate", after=20)
        == ali.send(post, {"label": "skip"}, after=15)
        == "held"
    )
    annotate.reopen_round(stocked, "r")
    assert ali.state["posts"][0]["answers"] == {"label": ["non-hate"]}


def test_a_note_from_the_laptop_does_not_undo_a_correction_on_the_phone(team):
    ali = team()["ali"]
    post = ali.open[0]
    ali.send(post, "hate", after=-60)
    ali.send(post, None, note="ragu")
    assert ali.send(post, "non-hate", after=-30) == "saved"


def test_a_candidate_cannot_copy_skipped_posts_from_the_sheet_of_mistakes(golden, fill):
    (workbook,) = annotate.new_phase(golden, annotators=["ali"], size=12, push=True).places["ali"]
    fill(workbook, lambda text: "skip" if "bodoh" in text else "hate")
    annotate.close_round(golden, "training-1")
    fill(workbook, lambda _: "hate")
    assert annotate.close_round(golden, "training-1").pulled.held_back == 4
    assert annotate.rank_candidates(golden)[0].accuracy.value == 8 / 12


def test_gold_that_a_merge_leads_to_a_question_keeps_its_later_answers(stocked, team, phone):
    project = stocked.with_setting("labels", ["neither", "offensive", "hate"])
    annotate.add_question(project, "target", "multi", options=["race"], when={"label": ["hate"]})
    annotate.new_gold_round(
        project := open_project(project.root), "gold", ["aminah"], size=3, via="web"
    )
    phone(annotate.round_links(project, "gold").links["aminah"]).label(lambda _: "offensive")
    annotate.close_round(project, "gold")
    annotate.relabel(project, {"offensive": "hate"})
    for person in team("more", questions=["target"]).values():
        person.label(lambda _: {"target": ["race"]})
    annotate.close_round(project := open_project(project.root), "more")
    with project.read() as db:
        final = annotate.FinalAnswers(project, db).by_post.values()
    assert [answers["target"].answer for answers in final] == ["race"] * 3


def test_hidden_gold_is_held_like_any_other_post(golden, team):
    phones = team()
    for person in phones.values():
        person.label(lambda _: "hate")
    annotate.close_round(golden, "r")
    ali = phones["ali"]
    assert [ali.send(post, "non-hate") for post in ali.state["posts"]] == ["held"] * 7


def test_a_note_needs_no_answer_and_can_be_emptied_or_changed_back(stocked, team, exported):
    ali = team()["ali"]
    post = ali.open[0]

    def note(text):
        assert ali.send(post, None, note=text) == "saved"
        (standing,) = [row for row in exported(stocked) if not row["superseded"]]
        assert (standing["note"] or "", ali.state["posts"][0]["note"]) == (text, text)

    note("ragu")
    assert len(ali.open) == 6
    ali.send(post, "hate", note="ragu")
    for text in ("yakin", "ragu", ""):
        note(text)
    assert [label for *_, label in annotate.current_votes(stocked)] == ["hate"]


def test_an_answer_that_is_saved_during_a_relabelling_gets_the_new_name(asking, team, monkeypatch):
    phones = team(size=60)

    def says(text):
        return (
            {"label": ["hate"], "target": ["race"], "words": []} if "bodoh" in text else "non-hate"
        )

    phones["ali"].label(says)
    with_settings = type(asking).with_settings

    def once_the_record_has_changed(project, changes):
        phones["mei"].label(says)
        return with_settings(project, changes)

    monkeypatch.setattr(type(asking), "with_settings", once_the_record_has_changed)
    annotate.relabel(asking, {"race": "ethnic"}, question="target")
    annotate.close_round(project := open_project(asking.root), "r")
    corpus.make_release(project, "1.0.0")
    rows = corpus.open_release(project, "1.0.0").records()
    assert [row["target"] for row in rows if row["label"]] == [["ethnic"]] * 20


def test_a_merge_that_widens_a_condition_loses_nothing_and_can_be_followed_up(stocked, team):
    project = stocked.with_setting("labels", ["neither", "offensive", "hate"])
    annotate.add_question(project, "target", "multi", options=["race"], when={"label": ["hate"]})
    ali, mei, siva = team(size=4).values()
    queued = siva.open
    for person in (ali, mei):
        person.label(lambda _: "offensive")
    annotate.relabel(open_project(project.root), {"offensive": "hate"})
    assert {siva.send(post, "offensive") for post in queued} == {"saved"}

    closed = annotate.close_round(project := open_project(project.root), "r")
    assert (closed.methods, {post.reason for post in closed.open}) == (
        {"unanimous": 4},
        {"unasked"},
    )
    status = workflow.status(project)
    assert "--questions target" in " ".join([status.next, *(step.command for step in status.also)])
    for person in team("more", questions=["target"]).values():
        person.label(lambda _: {"target": ["race"]})
    assert annotate.close_round(project, "more").labels == {"race": 4}
    assert annotate.overview(project).unasked == {"target": 0}
    assert annotate.close_round(project, "r").open == []


def test_a_review_gives_a_post_all_its_answers(asking, team, write_csv):
    def hate(target):
        return {"label": ["hate"], "target": target, "words": []}

    for person in team(size=60).values():
        person.label(lambda text: hate(["race"]) if "bodoh" in text else "non-hate")
    annotate.close_round(asking, "r")
    for name, post, answers in [
        ("cleared", "p0", ["non-hate"] * 3),
        ("changed", "p3", [hate(["faith"])] * 3),
        ("open", "p6", [hate(["faith"]), hate("skip"), hate("skip")]),
    ]:
        phones = team(name, posts=write_csv("ids.csv", ["id"], [[post]]))
        for person, answer in zip(phones.values(), answers, strict=True):
            person.send(person.open[0], answer)
        annotate.close_round(asking, name)
    corpus.make_release(asking, "1.0.0")
    rows = {
        row["id"]: (row["round"], row["target"], [[*part.values()] for part in row["target_votes"]])
        for row in corpus.open_release(asking, "1.0.0").records()
    }
    assert [rows[post] for post in ("p0", "p3", "p6", "p9")] == [
        ("cleared", None, []),
        ("changed", ["faith"], [["faith", 3]]),
        ("open", None, [["faith", 1]]),
        ("r", ["race"], [["race", 3]]),
    ]


def test_the_report_counts_unanimous_posts_as_close_does(stocked, team, truth):
    ali, mei, siva = team(size=12).values()
    ali.label(truth)
    mei.label(truth)
    siva.label(truth, most=5)
    assert annotate.close_round(stocked, "r").methods == {"unanimous": 5, "majority": 7}
    report = report_of(stocked)
    assert "decide 12 of the round's 12 posts: 5 are unanimous, 7 by majority" in report
    assert "Outvoted counts first votes that went against the majority" in report


def test_the_report_counts_a_ruling_on_a_later_question(asking, team, phone):
    for person, target in zip(team(size=3).values(), (["race"], ["faith"], "skip"), strict=True):
        person.label(lambda _, target=target: {"label": ["hate"], "target": target, "words": []})
    annotate.adjudicate(asking, "r")
    expert = phone(annotate.round_links(asking, "r").links["expert"])
    expert.label(lambda _: {"target": ["race"], "words": []})
    assert "expert 3 3 0 0" in report_of(asking)


def test_accuracy_on_gold_is_the_same_everywhere(golden, phone):
    annotate.new_phase(golden, annotators=["ali"], size=10, via="web")
    ali = phone(annotate.round_links(golden, "training-1").links["ali"])
    ali.label(lambda _: "hate", most=6)
    ali.label(lambda _: {"label": "skip"}, most=3)
    (sheet,) = annotate.close_round(golden, "training-1").mistakes
    (candidate,) = annotate.rank_candidates(golden)
    assert (candidate.accuracy.value, candidate.marked) == (0.6, 10)
    assert f"{candidate.accuracy} (6 of 10)" in report_of(golden, "training-1")
    assert "Right on gold (6 of 10) 60%" in progress_page(golden, phone, "training-1")
    marking = ali.state["marking"]
    assert (marking["right"], marking["marked"]) == (6, 10)
    assert [mistake["given"] for mistake in marking["mistakes"]] == ["skip"] * 3 + [""]
    assert len(read_table(sheet).all_rows()) == 3
    # The candidate has now seen the answers.
    assert ali.send(ali.open[0], "hate") == "held"


def test_a_candidate_who_begins_after_closing_is_marked_at_the_end(golden, phone):
    annotate.new_phase(golden, annotators=["ali", "mei"], size=3, via="web")
    ali, mei = map(phone, annotate.round_links(golden, "training-1").links.values())
    ali.label(lambda _: "hate")
    annotate.close_round(golden, "training-1")
    mei.label(lambda _: "hate", most=2)
    assert mei.state["marking"] is None
    mei.label(lambda _: "hate")
    assert mei.state["marking"]["right"] == 3


def test_advice_does_not_rest_on_one_post(golden, team, truth):
    phones = team(size=1)
    phones["ali"].label(lambda _: "non-hate")
    for name in ("mei", "siva"):
        phones[name].label(lambda _: "hate")
    advice = report_of(golden).partition("What to do next")[2].partition("The trend")[0]
    assert "ali" not in advice and "too few" in advice


@pytest.mark.parametrize("state", ["revoked", "excluded"])
def test_someone_absent_gets_no_more_posts_and_holds_up_no_total(stocked, team, phone, state):
    phones = team(size=8, annotators=["ali", "mei", "siva", "zul"])
    phones["zul"].label(lambda _: "hate", most=1)
    if state == "revoked":
        annotate.round_links(stocked, "r", revoke=["zul"])
    else:
        annotate.exclude(stocked, "zul")
        assert phones["zul"].state["posts"] == []
    for _ in range(2):
        assert "zul" not in annotate.round_links(stocked, "r").links
        for name, answer in {"ali": {"label": "skip"}, "mei": "hate", "siva": "hate"}.items():
            for post in phones[name].open:
                phones[name].send(post, answer)
    page = progress_page(stocked, phone)
    assert f"zul ({state}) 1 / 1" in page
    assert re.search(r"(\d+) of \1 answers are in", page)
    expected = {"revoked": ("leave zul", {"zul": 5}), "excluded": ("close r", {})}[state]
    round_ = annotate.round_state(stocked, "r")
    assert (round_.next.removeprefix("saring annotate "), round_.waiting) == expected


def test_an_excluded_person_is_left_out_of_a_new_round(stocked, team):
    team()
    annotate.exclude(stocked, "siva")
    assert annotate.new_round(stocked, "two", size=3).tasks == {"ali": 3, "mei": 3}
    annotate.exclude(stocked, "mei")
    with pytest.raises(InputError, match="no majority is left"):
        annotate.new_round(stocked, "one", size=3)
