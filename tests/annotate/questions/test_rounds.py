import json
import re
from functools import partial
from pathlib import Path

import openpyxl
import pytest

from saring import annotate, collect, corpus, workflow
from saring.annotate.store import get_round
from saring.annotate.votes import latest_votes, read_tasks
from saring.core import InputError, ProjectError, init_project, open_project
from saring.core.tables import read_table


def released(project, version="1.0.0"):
    corpus.make_release(project, version)
    return corpus.open_release(project, version).records()


def hateful(rows):
    return [row for row in rows if "bodoh" in row["text"]]


def changed(says, **cells):
    """As `says`, with other cells on hateful posts."""
    return lambda row: says(row) | (cells if "bodoh" in row["text"] else {})


def test_a_targets_round_from_init_to_a_dataset(tmp_path, saring, write_csv, invent, run_round):
    import datasets

    assert saring("init", tmp_path / "p", "--scheme", "targets").status == 0
    run, project = partial(saring, "-C", tmp_path / "p"), open_project(tmp_path / "p")
    assert "parasit sejak lahir" in project.guideline.read_text(encoding="utf-8")
    assert [
        question["name"]
        for question in run("annotate", "question", "list", "--json").json["questions"]
    ] == [
        "label",
        "target",
        "words",
    ]
    texts = [
        [f"😡 @pengguna_{n} https://t.co/bodoh{n} {text}"] for n, text in enumerate(invent(60))
    ]
    run("collect", "import", write_csv("posts.csv", ["text"], texts))
    run("collect", "filter")
    run("annotate", "new", "r", "--annotators", "ali,mei,siva")

    def says(row, target="race", second=None):
        if "bodoh" not in row["text"]:
            return {"label": "bukan benci"}
        return {"label": "hate", "target": target, "target 2": second, "words": "bodoh"}

    people = {"ali": partial(says, target="gender; race"), "mei": partial(says, second="gender")}
    pulled = run_round(project, "r", **people, siva=says)
    assert (pulled.added, pulled.problems, pulled.unanswered_rows) == (180 + 120, [], {})
    assert run("annotate", "close", "r", "--json").json["answers"] == {"target": 20, "words": 20}
    measured = run("annotate", "agreement", "--question", "target", "--json").json
    assert (measured["items"], measured["options"]["gender"]["fleiss_kappa"]["value"]) == (
        20,
        pytest.approx(-0.5),
    )
    assert "Question: words" in (project.rounds / "r/report.html").read_text(encoding="utf-8")

    run("corpus", "release", "1.0.0")
    loaded = datasets.load_dataset(str(project.releases / "1.0.0"), cache_dir=str(tmp_path / "c"))
    rows = [row for split in loaded.values() for row in split]
    for row in hateful(rows):
        assert row["text"].startswith("😡 @USER [URL]") and row["target"] == ["race", "gender"]
        assert [row["text"][start:end] for start, end in row["words"]] == ["bodoh"]
        assert row["target_votes"] == [
            {"option": "race", "votes": 3},
            {"option": "gender", "votes": 2},
        ]
    assert {(row["target_voters"], row["target"] is None) for row in rows} == {
        (3, False),
        (0, True),
    }
    card = (project.releases / "1.0.0/README.md").read_text(encoding="utf-8")
    assert "| gender | 20 |" in card and "alpha (Jaccard) | 20 |" in card.replace("\\", "")
    run("corpus", "export", "1.0.0", tmp_path / "out.csv")
    assert {row.cells["target"] for row in read_table(tmp_path / "out.csv").rows} == {
        "",
        "race;gender",
    }
    run("annotate", "export", tmp_path / "votes.csv")
    again = ["annotate", "agreement", "--file", tmp_path / "votes.csv", "--json"]
    assert saring(*again).json["items"] == 60
    assert saring(*again, "--question", "target", "--kind", "multi").json["krippendorff_alpha"][
        "value"
    ] == pytest.approx(measured["krippendorff_alpha"]["value"])


def test_not_asked_not_answered_and_none_differ(asking, run_round, honest):
    annotate.new_round(asking, "r")
    pulled = run_round(
        asking,
        "r",
        ali=changed(honest, target="none"),
        mei=changed(honest, target="tiada", words="tak ada dalam teks"),
        siva=lambda row: honest(row) | {"target": None if "bodoh" in row["text"] else "race"},
    )
    assert len(pulled.unanswered_rows["r-siva.xlsx (target)"]) == 20
    assert sum("is not in the post" in problem for problem in pulled.problems) == 20
    assert "40 answers to target do not count" in pulled.problems[-1]
    measured = annotate.agreement_on(asking, "target")
    assert (measured.items, measured.votes) == (20, 40)
    annotate.close_round(asking, "r")
    rows = released(asking)
    assert {str(row["target"]) for row in hateful(rows)} == {"[]"}
    assert sum(row["target"] is None for row in rows) == 40
    assert {row["severity"] for row in rows} == {0, 2}


def test_the_card_tells_split_votes_from_a_majority_for_none(asking, run_round, honest):
    def says(target, words):
        return changed(honest, target=target, words=words)

    annotate.new_round(asking, "r")
    people = {"ali": says("race", "none"), "mei": says("religion", "none")}
    run_round(asking, "r", **people, siva=says("none", "bodoh"))
    annotate.close_round(asking, "r")
    row = hateful(released(asking))[0]
    assert row["target"] == row["words"] == []
    assert row["target_votes"][-1] == {"option": "none", "votes": 1}
    assert row["words_votes"][-1] == {"start": 0, "end": 0, "votes": 2}
    card = (asking.releases / "1.0.0/README.md").read_text(encoding="utf-8")
    counts = re.findall(r"For 20 it is `\[\]`: no (\w+) had a majority.*\nOn (\d+) of those", card)
    assert counts == [("option", "0"), ("character", "20")]


def test_an_open_question_goes_to_the_expert_and_keeps_no_label_out(
    asking, run_round, honest, answer
):
    annotate.new_round(asking, "r")
    dissent = changed(honest, label="non-hate", target=None, words=None)
    run_round(asking, "r", ali=honest, mei=changed(honest, target="religion"), siva=dissent)
    closed = annotate.close_round(asking, "r")
    assert (closed.decided, {(left.question, left.reason) for left in closed.open}) == (
        60,
        {("target", "tie")},
    )
    assert annotate.round_state(asking, "r").next == "saring annotate adjudicate r"
    (workbook,) = annotate.adjudicate(asking, "r").workbooks
    assert [(row["label"], row["target"]) for row in hateful(released(asking))] == [(1, None)] * 20
    findings = {
        finding.kind: finding.rows for finding in corpus.audit_release(asking, "1.0.0").findings
    }
    assert findings["missing-answer"] == 20

    shown = read_table(workbook).all_rows()[0].cells
    assert (shown["label"], shown["words votes"]) == ("(settled)", "bodoh ×2")
    answer(workbook, lambda _: {"target": "religion", "note": "jelas"})
    pulled = annotate.pull_round(asking, "r")
    assert (pulled.added, pulled.problems, pulled.waiting) == (20, [], {})
    annotate.close_round(asking, "r")
    assert annotate.round_state(asking, "r").next is None
    rows = hateful(released(asking, "1.1.0"))
    assert {(row["decided_by"], *row["target"]) for row in rows} == {("majority", "religion")}
    changes = corpus.diff_releases(asking, "1.0.0", "1.1.0").answers
    assert [(change.cause, change.before, change.after) for change in changes] == [
        ("target", None, "religion")
    ] * 20


def test_an_expert_is_told_why_an_answer_to_a_settled_question_does_not_count(
    asking, run_round, honest, answer
):
    annotate.new_round(asking, "r", size=9)
    dissent = changed(honest, label="non-hate", target=None, words=None)
    run_round(asking, "r", ali=honest, mei=changed(honest, words="none"), siva=dissent)
    annotate.close_round(asking, "r")
    (workbook,) = annotate.adjudicate(asking, "r").workbooks
    answer(workbook, lambda _: {"target": "religion", "words": "bodoh"})
    (problem,) = annotate.pull_round(asking, "r").problems
    assert "to target do not count" in problem and "the votes leave it open" in problem


def test_rulings_from_a_file_settle_any_question(asking, run_round, honest, write_csv):
    annotate.new_round(asking, "r")
    run_round(asking, "r", ali=honest, mei=honest, siva=honest)
    rows = [["p0", "", "gender; race"], ["p3", "non-hate", ""]]
    annotate.import_rulings(asking, "r", write_csv("x.csv", ["item", "label", "target"], rows))
    annotate.close_round(asking, "r")
    by_post = {row["id"]: (row["decided_by"], row["target"]) for row in released(asking)}
    assert (by_post["p0"], by_post["p3"]) == (("unanimous", ["race", "gender"]), ("expert", None))


def test_a_corrected_label_takes_its_later_answers_back(asking, run_round, honest, answer):
    annotate.new_round(asking, "r")
    run_round(asking, "r", ali=honest, mei=honest, siva=changed(honest, target="race; gender"))
    annotate.close_round(asking, "r")
    annotate.reopen_round(asking, "r")
    for person in ("ali", "mei"):
        cleared = changed(honest, label="non-hate", target=None, words=None)
        answer(asking.rounds / f"r/r-{person}.xlsx", cleared)
    assert annotate.pull_round(asking, "r").changed == 40
    assert annotate.round_state(asking, "r").stale == 60
    assert annotate.pull_round(asking, "r").changed == 0
    assert annotate.close_round(asking, "r").answers == {"target": 0, "words": 0, "severity": 60}
    assert annotate.agreement_on(asking, "target").votes == 60


@pytest.mark.parametrize(
    ("lacking", "read_first"), [("label", True), ("severity", True), ("label", False)]
)
def test_an_older_copy_changes_no_answer_to_any_question(
    asking, honest, answer, lacking, read_first
):
    annotate.new_round(asking, "r")
    friday = Path(annotate.push_round(asking, "r").places["ali"][0])
    monday = friday.with_name("z-monday.xlsx")
    blank = friday.read_bytes()
    answer(friday, honest)
    if read_first:
        annotate.pull_round(asking, "r")
    monday.write_bytes(blank)
    begun = changed(honest, target="gender")
    answer(monday, lambda row: begun(row) | ({} if "bodoh" in row["text"] else {lacking: None}))
    pulled = annotate.pull_round(asking, "r")
    assert (pulled.refused, pulled.held_back) == ([], 20 * read_first)
    with asking.read() as db:
        targets = latest_votes(read_tasks(db, get_round(db, "r"), {}), "target")
        assert [target for _, _, target in targets] == ["race"] * 20


def test_gold_trains_and_tests_on_each_question(asking, run_round, honest, write_csv, invent):
    rows = [[f"p{n}", "hate", "race; gender", "bodoh", "kerana"] for n in (0, 3)]
    rows += [["p1", "non-hate", "", "", ""]]
    gold = write_csv("gold.csv", ["id", "label", "target", "words", "explanation"], rows)
    assert annotate.import_gold(asking, gold).added == annotate.import_gold(asking, gold).known == 3
    assert annotate.list_gold(asking)[0].answers == {"target": "gender; race", "words": "bodoh"}
    annotate.new_phase(asking, annotators=["ali", "mei"], size=3)
    run_round(asking, "training-1", ali=honest, mei=changed(honest, target="gender;race"))
    mistakes = annotate.close_round(asking, "training-1").mistakes[0]
    wrong = {
        (row["question"], row["your label"], row["gold label"])
        for _, row in read_table(mistakes).rows
    }
    assert wrong == {("target", "race", "gender; race")}
    scores = {candidate.name: candidate.questions for candidate in annotate.rank_candidates(asking)}
    assert scores == {"ali": {"target": 0.5, "words": 1}, "mei": {"target": 1, "words": 1}}


def test_a_later_question_is_asked_of_labelled_posts(stocked, run_round, truth, saring):
    annotate.new_round(stocked, "r")
    run_round(
        stocked,
        "r",
        **dict.fromkeys(["ali", "mei", "siva"], lambda row: {"label": truth(row["text"])}),
    )
    annotate.close_round(stocked, "r")
    before, run = annotate.agreement(stocked), partial(saring, "-C", stocked.root)
    corpus.make_release(stocked, "1.0.0")
    options = ["--kind", "multi", "--options", "race,gender", "--when", "label=hate"]
    assert run("annotate", "question", "add", "target", *options).status == 0
    assert "saring annotate new target-1 --questions target" in run("status").out
    assert run("annotate", "new", "t", "--questions", "target", "--json").json["posts"] == 20
    project = open_project(stocked.root)
    run_round(project, "t", **dict.fromkeys(["ali", "mei", "siva"], lambda _: {"target": "gender"}))
    assert annotate.close_round(project, "t").labels == {"gender": 20}
    assert "corpus release" in run("status", "--json").json["next"]
    rows = released(project, "1.1.0")
    assert [(row["label"], row["round"], row["target"]) for row in hateful(rows)] == [
        (1, "r", ["gender"])
    ] * 20
    assert annotate.agreement(project) == before
    assert (
        "No labelled post is waiting" in run("annotate", "new", "u", "--questions", "target").error
    )
    assert "did not ask label" in run("annotate", "agreement", "t").error


def test_a_merged_copy_gives_its_answers_to_the_post_that_stays(project, write_csv, invent, truth):
    texts = ["kau memang bodoh", "dia pun bodoh", *invent(60)]
    rows = [[f"p{n}", text, truth(text)] for n, text in enumerate(texts)]
    rows += [["same", texts[0], "hate"], ["shifted", f"@ali {texts[1]}", "hate"]]
    corpus.import_corpus(project, write_csv("all.csv", ["id", "text", "label"], rows))
    annotate.add_question(project, "target", "multi", options=["race", "gender"])
    annotate.add_question(open_project(project.root), "words", "spans")
    project = open_project(project.root)
    votes = [[post, name, "race", "bodoh"] for post in ("same", "shifted") for name in "abc"]
    file = write_csv("votes.csv", ["item", "annotator", "target", "words"], votes)
    annotate.import_votes(project, file, "t", question="target")
    annotate.close_round(project, "t")
    by_post = {
        row["id"]: (row["target"], row["target_voters"], row["words"]) for row in released(project)
    }
    assert (by_post["p0"], by_post["p1"]) == ((["race"], 3, [[11, 16]]), (["race"], 3, None))


def test_questions_that_do_not_go_together_or_have_gone_are_named(asking):
    with pytest.raises(InputError, match="not asked of the same posts"):
        annotate.new_round(asking, "r", questions=["target", "severity"])
    annotate.new_round(asking, "r")
    with pytest.raises(ProjectError, match="put it back, or discard"):
        annotate.push_round(asking.with_setting("questions", []), "r")


def test_context_is_shown_masked_recorded_and_erased(tmp_path, write_csv, invent, run_round, truth):
    project = init_project(tmp_path / "p").with_setting("annotation.annotators", ["a", "b", "c"])
    rows = [[f"p{n}", text, "", ""] for n, text in enumerate(invent(60))]
    rows[1][2], rows[2][3], rows[4][2] = "top", "Video oleh @aminah", "tiada-di-sini"
    posts = write_csv(
        "posts.csv", ["id", "text", "parent_id", "title"], [*rows, ["top", "hi @ali", "", ""]]
    )
    collect.import_posts(project, [posts])
    collect.filter_posts(project)
    annotate.new_round(project, "r")
    pulled = run_round(
        project, "r", **dict.fromkeys("abc", lambda row: {"label": truth(row["text"])})
    )
    assert (pulled.added, pulled.notes) == (180, 0)

    def contexts():
        sheet = openpyxl.load_workbook(project.rounds / "r/r-a.xlsx")["posts"]
        return {cell.value for cell in sheet["B"]} - {None}

    assert contexts() == {"context", "hi @USER", "Video oleh @USER"}
    guideline = openpyxl.load_workbook(project.rounds / "r/r-a.xlsx")["guideline"]
    assert "Konteks / Context" in [cell.value for cell in guideline["A"]]
    annotate.close_round(project, "r")
    assert {row["id"] for row in released(project) if row["context_shown"]} == {"p1", "p2"}
    erased = workflow.forget(project, workflow.plan_forgetting(project, ["top"]))
    assert erased.elsewhere["sent_workbooks"] == ["r"]
    assert contexts() == {"context", "Video oleh @USER"}
    assert annotate.pull_round(project, "r").known == 180


def test_a_patch_keeps_the_columns_and_recounts_them(asking, run_round, honest):
    annotate.new_round(asking, "r")
    run_round(asking, "r", ali=honest, mei=honest, siva=changed(honest, target="gender"))
    annotate.close_round(asking, "r")
    corpus.make_release(asking, "1.0.0")
    annotate.relabel(asking, {"gender": "race"}, question="target")
    project = open_project(asking.root)
    workflow.forget(project, workflow.plan_forgetting(project, ["p0"]))
    patch = corpus.open_release(project, "1.0.1")
    assert [row["target"] for row in hateful(patch.records())] == [["race"]] * 19
    (_, items, alpha), *_ = patch.manifest["question_agreement"]["target"]
    assert items == 19 and alpha["value"] < 0 and not patch.manifest["relabellings"]


def test_pull_and_close_speak_of_answers_as_they_were_typed(asking, run_round, honest, saring):
    annotate.new_round(asking, "r")

    def sloppy(row):
        return {"target": "N/A", "words": "-"} | changed(honest, words="n/a")(row)

    pulled = run_round(asking, "r", ali=honest, mei=sloppy, siva=sloppy)
    assert (pulled.problems, len(pulled.unanswered_rows["r-mei.xlsx (words)"])) == ([], 20)
    assert "Unanswered, on further" in saring("-C", asking.root, "annotate", "pull", "r").out
    assert [left.votes for left in annotate.close_round(asking, "r").open] == [{"bodoh": 1}] * 20


@pytest.mark.parametrize(
    ("shares", "answers"),
    [
        ({"race": 0.5, "religion": 0.3, "gender": 0.2}, "target"),
        ({"low": 0.5, "mid": 0.3, "high": 0.2}, "severity"),
        ({"women": 0.9, "none": 0.8}, "another question"),
    ],
)
@pytest.mark.parametrize("draw", ["uncertain", "likeliest"])
def test_scores_for_another_question_draw_no_round(asking, write_csv, shares, answers, draw):
    scores = write_csv("scores.csv", ["id", "probabilities"], [["p0", json.dumps(shares)]])
    with pytest.raises(InputError, match=f"their model answers {answers}"):
        annotate.new_round(asking, "r", draw=draw, scores=scores)


def test_a_file_is_measured_as_the_project_asks(asking, saring, write_csv):
    rows = [[n, person, "hate", "race;gender"] for n in (1, 2) for person in "ab"]
    rows += [[3, person, "non-hate", ""] for person in "ab"]
    votes = write_csv("votes.csv", ["item", "annotator", "label", "target"], rows)
    command = "annotate", "agreement", "--file", votes, "--question", "target", "--json"
    measured = saring("-C", asking.root, *command).json
    assert (measured["items"], [*measured["options"]]) == (2, ["gender", "race"])


def test_a_mistaken_condition_in_the_settings_takes_no_answer_back(asking, run_round, honest):
    annotate.new_round(asking, "r")
    run_round(asking, "r", ali=honest, mei=honest, siva=honest)
    annotate.close_round(asking, "r")
    right = [question.values() for question in asking.settings.questions]
    wrong = [question | {"when": {"label": ["non-hate"]}} for question in right]
    annotate.pull_round(asking.with_setting("questions", wrong), "r")
    mended = open_project(asking.root).with_setting("questions", right)
    assert annotate.pull_round(mended, "r").held_back == 0
    assert annotate.round_state(mended, "r").stale == 0
