import openpyxl
import pytest

from saring import annotate
from saring.core import InputError, ProjectError, open_project


@pytest.fixture
def golden(stocked, write_csv, invent, truth):
    rows = [(text, truth(text), f"sebab {n}") for n, text in enumerate(invent(30))]
    file = write_csv("gold.csv", ["Teks", "Label", "Penjelasan"], rows)
    assert (
        annotate.import_gold(stocked, file).added == annotate.import_gold(stocked, file).known == 30
    )
    return stocked.with_setting("annotation.annotators", []).with_setting(
        "annotation.phase_size", 15
    )


def test_gold_from_a_file_is_matched_to_the_projects_posts(golden):
    assert [gold_post.id for gold_post in annotate.list_gold(golden)] == [
        f"p{n}" for n in range(30)
    ]
    assert annotate.overview(golden).unlabelled == 30


def test_gold_under_two_labels_is_refused(stocked, write):
    with pytest.raises(InputError, match=r"Row 3 .* second label"):
        annotate.import_gold(stocked, write("gold.csv", "id,label\np1,hate\np1,non-hate\n"))


def test_experts_must_all_agree_and_their_notes_explain(stocked, fill):
    annotate.new_gold_round(stocked, "gold", ["aminah", "boon", "chandra"], size=9)
    for name, (path,) in annotate.push_round(stocked, "gold").places.items():
        dissent = name == "boon"
        fill(path, lambda t, no=dissent: "hate" if no and "bodoh" in t else ("non-hate", "penegas"))
    annotate.pull_round(stocked, "gold")
    closed = annotate.close_round(stocked, "gold")
    assert {left.reason for left in closed.open} == {"split"}
    gold = annotate.list_gold(stocked)
    assert len(gold) == closed.decided > 0
    assert {gold_post.explanation for gold_post in gold} == {"penegas"}
    assert annotate.agreement(stocked).items == 0


def test_candidates_train_see_their_mistakes_and_are_ranked(golden, fill, truth):
    answers = {"ali": truth, "mei": truth, "siva": truth, "zul": lambda _: "non-hate"}
    seen = []
    for phase in (1, 2):
        name = annotate.new_phase(golden, annotators=list(answers) if phase == 1 else None).round
        for person, (path,) in annotate.push_round(golden, name).places.items():
            fill(path, answers[person])
        annotate.pull_round(golden, name)
        sheets = annotate.close_round(golden, name).mistakes
        mistakes = [list(openpyxl.load_workbook(path).active.values)[1:] for path in sheets]
        assert mistakes[:3] == [[], [], []]
        seen += mistakes[3]
    assert len({text for text, *_ in seen}) == 10
    assert all(row[1:3] == ("non-hate", "hate") and row[3].startswith("sebab") for row in seen)

    ranked = annotate.rank_candidates(golden)
    assert [(candidate.rank, candidate.name) for candidate in ranked] == [
        (1, "ali"),
        (1, "mei"),
        (1, "siva"),
        (4, "zul"),
    ]
    accuracy = ranked[3].accuracy
    assert (accuracy.value, accuracy.low, accuracy.high) == pytest.approx(
        (2 / 3, 0.488, 0.808), abs=1e-3
    )
    annotate.choose_team(golden)
    assert open_project(golden.root).settings.annotation.annotators == ("ali", "mei", "siva")
    with pytest.raises(ProjectError, match="there are 0"):
        annotate.new_phase(golden)


def test_skipping_the_hard_posts_does_not_win(golden, fill, truth):
    annotate.new_phase(golden, annotators=["skipper", "worker"], size=30)
    places = annotate.push_round(golden, "training-1").places
    fill(places["skipper"][0], lambda text: "skip" if "bodoh" in text else truth(text))
    turns = iter(range(30))
    fill(places["worker"][0], lambda text: truth(text if next(turns) > 2 else "bodoh"))
    annotate.pull_round(golden, "training-1")
    assert [candidate.name for candidate in annotate.rank_candidates(golden)] == [
        "worker",
        "skipper",
    ]


def test_never_saying_hate_does_not_win_on_gold_that_is_mostly_harmless(
    stocked, write_csv, fill, invent, saring
):
    hateful = {*invent(50)[:9]}
    rows = [(text, "hate" if text in hateful else "non-hate") for text in invent(50)]
    annotate.import_gold(stocked, write_csv("gold.csv", ["text", "label"], rows))
    annotate.new_phase(stocked, annotators=["finder", "idler"], size=50)
    places = annotate.push_round(stocked, "training-1").places
    fill(places["idler"][0], lambda _: "non-hate")
    fill(places["finder"][0], lambda text: "hate" if text in invent(19) else "non-hate")
    annotate.pull_round(stocked, "training-1")
    ranked = saring("-C", stocked.root, "annotate", "qualify", "rank", "--json").json
    finder, idler = ranked["candidates"]
    assert (finder["name"], finder["accuracy"]["value"], idler["accuracy"]["value"]) == (
        "finder",
        0.8,
        0.82,
    )
    assert (finder["recall"]["hate"]["value"], idler["balanced_accuracy"]["value"]) == (1, 0.5)
    assert annotate.choose_team(stocked, top=1) == ["finder"]


@pytest.mark.parametrize("remove", [annotate.leave, annotate.exclude])
def test_a_candidate_who_is_gone_is_neither_trained_nor_chosen(golden, fill, truth, caplog, remove):
    annotate.new_phase(golden, annotators=["best", "other"])
    places = annotate.push_round(golden, "training-1").places
    fill(places["best"][0], truth)
    fill(places["other"][0], lambda _: "hate")
    annotate.pull_round(golden, "training-1")
    remove(golden, "best")
    assert annotate.new_phase(golden).tasks == {"other": 15}
    assert annotate.choose_team(golden, top=1) == ["other"]
    assert "left or are excluded: best" in caplog.text


def test_a_training_round_takes_no_method(golden):
    annotate.new_phase(golden, annotators=["ali"])
    with pytest.raises(InputError, match="leave out --method"):
        annotate.close_round(golden, "training-1", method="dawid-skene")
