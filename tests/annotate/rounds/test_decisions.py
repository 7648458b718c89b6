import json

import openpyxl
import pytest

from saring import annotate
from saring.core import InputError, ProjectError, init_project

VOTES = {
    "all": ["hate", "hate", "hate"],
    "two": ["hate", "neither", "hate"],
    "three-way": ["hate", "offensive", "neither"],
    "tie": ["hate", "neither", ""],
    "alone": ["hate", "", ""],
}


@pytest.fixture
def voted(tmp_path, write_csv):
    project = init_project(tmp_path / "three", ["neither", "offensive", "hate"])
    rows = [(item, f"hantaran {item}", *votes) for item, votes in VOTES.items()]
    file = write_csv("votes.csv", ["item", "text", "ali", "mei", "siva"], rows)
    annotate.import_votes(project, file, "r1")
    return project


def methods(project):
    return {
        post: (decision.label, decision.method)
        for post, decision in annotate.final_labels(project).items()
    }


def test_majority_decides_and_the_rest_are_listed(voted):
    closed = annotate.close_round(voted, "r1")
    assert methods(voted) == {"all": ("hate", "unanimous"), "two": ("hate", "majority")}
    assert {left.id: left.reason for left in closed.open} == {
        "three-way": "tie",
        "tie": "tie",
        "alone": "too-few-votes",
    }
    assert annotate.close_round(voted, "r1") == closed


def test_the_expert_sees_the_votes_and_has_the_last_word(voted, fill):
    annotate.close_round(voted, "r1")
    assert annotate.round_state(voted, "r1").next == "saring annotate adjudicate r1"
    sent = annotate.adjudicate(voted, "r1", expert="aminah", splits=True)
    assert sent.posts == 4
    assert annotate.adjudicate(voted, "r1", expert="aminah", splits=True).posts == 0
    rows = openpyxl.load_workbook(sent.workbooks[0])["posts"].iter_rows(values_only=True)
    assert {row[1]: row[2] for row in rows}["hantaran two"] == "hate ×2, neither ×1"
    before = annotate.agreement(voted)
    fill(sent.workbooks[0], lambda _: "Menghina")
    annotate.pull_round(voted, "r1")
    assert annotate.round_state(voted, "r1").next == "saring annotate close r1"
    assert annotate.close_round(voted, "r1").methods == {"unanimous": 1, "expert": 4}
    assert methods(voted)["two"] == ("offensive", "expert")
    assert annotate.agreement(voted) == before
    assert annotate.round_state(voted, "r1").next is None


def test_all_split_votes_go_to_the_expert_by_choice(voted):
    closed = annotate.close_round(voted.with_setting("annotation.to_expert", "splits"), "r1")
    assert closed.decided == 1
    assert {left.id: left.reason for left in closed.open}["two"] == "split"


def test_rulings_from_a_file(voted, write):
    with pytest.raises(InputError, match="not in round r1"):
        annotate.import_rulings(voted, "r1", write("bad.csv", "item,label\nother,hate\n"))
    annotate.import_rulings(voted, "r1", write("rulings.csv", "item,label\ntie,neither\n"))
    annotate.close_round(voted, "r1")
    assert methods(voted)["tie"] == ("neither", "expert")


def test_dawid_skene_settles_what_has_differing_votes(voted):
    closed = annotate.close_round(voted, "r1", method="dawid-skene")
    assert closed.methods == {"unanimous": 1, "dawid-skene": 3}
    assert annotate.close_round(voted, "r1").methods == closed.methods


def test_one_vote_of_three_decides_nothing_but_two_do(stocked, pushed, fill, truth):
    with pytest.raises(ProjectError, match="no votes yet"):
        annotate.close_round(stocked, "r1")
    fill(pushed["ali"], truth)
    annotate.pull_round(stocked, "r1")
    assert [left.reason for left in annotate.close_round(stocked, "r1").open] == ["waiting"] * 12
    fill(pushed["mei"], truth)
    annotate.pull_round(stocked, "r1")
    assert annotate.close_round(stocked, "r1").methods == {"majority": 12}
    fill(pushed["siva"], truth)
    assert annotate.pull_round(stocked, "r1").added == 12


def test_corrections_need_a_reopening_and_leave_the_first_votes(stocked, pushed, fill, tmp_path):
    for name, path in pushed.items():
        fill(path, lambda _, name=name: "non-hate" if name == "siva" else "hate")
    annotate.pull_round(stocked, "r1")
    annotate.close_round(stocked, "r1")
    before = annotate.agreement(stocked, "r1")
    fill(pushed["ali"], lambda _: "non-hate")
    assert annotate.pull_round(stocked, "r1").held_back == 12
    assert annotate.close_round(stocked, "r1").labels == {"hate": 12}

    annotate.reopen_round(stocked, "r1")
    assert annotate.pull_round(stocked, "r1").changed == 12
    assert annotate.close_round(stocked, "r1").labels == {"non-hate": 12}
    assert annotate.agreement(stocked, "r1") == before
    annotate.export_votes(stocked, tmp_path / "votes.jsonl")
    rows = map(json.loads, (tmp_path / "votes.jsonl").read_text(encoding="utf-8").splitlines())
    ali = [(row["label"], row["superseded"]) for row in rows if row["annotator"] == "ali"]
    assert ali == [("hate", True)] * 12 + [("non-hate", False)] * 12


def test_a_correction_that_makes_a_tie_takes_the_label_back(voted, write):
    annotate.close_round(voted, "r1")
    annotate.reopen_round(voted, "r1")
    annotate.import_votes(
        voted, write("fix.csv", "item,annotator,label\ntwo,ali,offensive\n"), "r1"
    )
    annotate.close_round(voted, "r1")
    assert "two" not in methods(voted)


def test_each_vote_records_the_guideline_that_it_was_given_under(
    stocked, pushed, fill, truth, query
):
    stocked.guideline.write_text("# Baharu\n\nPeraturan baharu.\n", encoding="utf-8")
    annotate.new_round(stocked, "r2", size=1)
    (second,) = annotate.push_round(stocked, "r2").places["ali"]
    assert openpyxl.load_workbook(second)["guideline"]["A3"].value == "Peraturan baharu."
    for name, path in (("r1", pushed["ali"]), ("r2", second)):
        annotate.pull_round(stocked, name, [fill(path, truth)])
    counts = "SELECT guideline, count(*) FROM votes GROUP BY guideline"
    assert query(stocked, counts) == [(1, 12), (2, 1)]


def test_hs_brexit_has_its_known_kappa_and_ties(data, tmp_path, saring):
    project = init_project(tmp_path / "brexit", ["0", "1"])
    file = data / "votes" / "hs-brexit-long.csv"
    run = ("-C", project.root, "annotate")
    assert saring(*run, "import", file, "--round", "r", "--json").json["added"] == 6720
    assert saring(*run, "import", file, "--round", "r", "--json").json["added"] == 0
    measured = saring(*run, "agreement", "r", "--json").json
    assert (round(measured["fleiss_kappa"]["value"], 4), measured["unanimous"]) == (0.3474, 775)
    closed = saring(*run, "close", "r", "--json").json
    assert (len(closed["open"]), closed["labels"]["1"]) == (84, 65)


def test_rulings_asked_for_after_closing_are_waited_for(stocked, pushed, fill):
    for name, path in pushed.items():
        fill(path, lambda _, name=name: "hate" if name == "ali" else "non-hate")
    annotate.pull_round(stocked, "r1")
    annotate.close_round(stocked, "r1")
    annotate.adjudicate(stocked, "r1", splits=True)
    assert annotate.round_state(stocked, "r1").why == "waiting for expert"


def test_the_export_gives_the_projects_own_agreement(stocked, write, fill, truth, tmp_path):
    annotate.import_gold(stocked, write("gold.csv", "id,label\np0,hate\n"))
    annotate.new_round(stocked, "r", size=12)
    for name, (path,) in annotate.push_round(stocked, "r").places.items():
        fill(path, (lambda _: "hate") if name == "ali" else truth)
    annotate.pull_round(stocked, "r")
    annotate.export_votes(stocked, tmp_path / "votes.csv")
    from_file = annotate.measure_agreement(annotate.read_vote_file(tmp_path / "votes.csv").votes)
    assert from_file.items == 12
    assert from_file.fleiss_kappa.value == pytest.approx(
        annotate.agreement(stocked).fleiss_kappa.value
    )
    with pytest.raises(InputError, match="cannot overrule gold"):
        annotate.new_round(stocked, "review", posts=write("ids.csv", "id\np0\n"))
