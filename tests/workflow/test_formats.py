"""What an earlier Saring stored opens whole in this one."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from saring import annotate, corpus, train, workflow
from saring.core import open_project
from saring.core.tables import read_table, write_table

BACKUPS = sorted((Path(__file__).parents[1] / "formats").glob("*.zip"))


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_a_project_with_its_release_and_model(backup, tmp_path):
    project = workflow.restore(backup, tmp_path / "project")
    release = corpus.open_release(project, "1.0.0")
    assert corpus.verify_release(project, "1.0.0").ok
    final = annotate.final_labels(project)
    released = {row["id"]: release.labels[row["label"]] for row in release.records()}
    assert released == {post: decided.label for post, decided in final.items()}
    pulled = annotate.pull_round(project, "round-1")
    labels = 3 * annotate.round_state(project, "round-1").decided
    more = sum(row[f"{name}_voters"] for name in release.questions for row in release.records())
    assert pulled.known + pulled.held_back == labels + more
    kappa = release.manifest["agreement"]["fleiss_kappa"]["value"]
    assert annotate.agreement(project).fleiss_kappa.value == pytest.approx(kappa)

    corpus.make_release(project, "1.1.0")
    assert not any(vars(corpus.diff_releases(project, "1.0.0", "1.1.0")).values())

    predicted = [row.cells for row in read_table(project.root / "predictions.csv").rows]
    shares = train.load_model(project, "ngram").probabilities([row["text"] for row in predicted])
    assert shares[:, 1] == pytest.approx([float(row["probability_hate"]) for row in predicted])


def test_a_late_vote_in_format_1_makes_its_decision_stale(tmp_path):
    with zipfile.ZipFile(BACKUPS[0]) as backup:
        backup.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "corpus.db")) as db, db:
        # As if the round had been closed before the third workbook came.
        db.execute("UPDATE decisions SET method = 'majority'")
        db.execute("UPDATE votes SET at = '2099' WHERE id > 780")
    project = open_project(tmp_path)
    assert annotate.round_state(project, "round-1").stale == 315
    assert annotate.close_round(project, "round-1").methods == {"unanimous": 315, "majority": 75}


def test_a_correction_and_an_exclusion_in_format_2_stand(tmp_path):
    project = workflow.restore(BACKUPS[1], tmp_path / "project")
    # The round's folder still has the workbook from before two answers were corrected.
    annotate.reopen_round(project, "round-1")
    pulled = annotate.pull_round(project, "round-1")
    assert (pulled.added, pulled.changed, pulled.held_back) == (0, 0, 2)

    state = annotate.round_state(project, "round-2")
    assert (state.excluded, state.decided, state.stale) == (["simulated-3"], 36, 0)
    assert annotate.exclude(project, "simulated-3", "round-2", undo=True).votes == {"round-2": 40}
    assert annotate.close_round(project, "round-2").decided == 40


def test_questions_context_and_a_relabelling_in_format_3_stand(tmp_path):
    project = workflow.restore(BACKUPS[2], tmp_path / "project")
    release = corpus.open_release(project, "1.0.0")
    hateful = [row for row in release.records() if row["label"]]
    assert [*release.questions] == ["target", "words"]
    assert {(*row["target"],) for row in hateful} == {("race",)}
    assert {row["text"][slice(*row["words"][0])] for row in hateful} == {"bodoh"}
    assert release.manifest["relabellings"][0]["renamed"] == {"nationality": "race"}
    assert sum(row["context_shown"] for row in release.records()) == 1
    (_, _, alpha), *_ = release.manifest["question_agreement"]["target"]
    measured = annotate.agreement_on(project, "target").krippendorff_alpha
    assert measured.value == pytest.approx(alpha["value"])


def test_platforms_metadata_and_unpulled_answers_in_format_4_stand(tmp_path):
    project = workflow.restore(BACKUPS[3], tmp_path / "project")
    rows = corpus.open_release(project, "1.0.0").records()
    assert {row["platform"] for row in rows} == {"tiktok", "youtube"}
    assert {row["metadata"]["negeri"] for row in rows} == {"Kedah", "Johor"}
    assert "tiktok:p0" in {row["id"] for row in rows}
    assert corpus.export_release(project, "1.0.0", tmp_path / "a.csv").withheld == {"youtube": 30}
    assert len(annotate.current_votes(project, "round-2")) == 2


def test_models_votes_and_a_pool_in_format_5_stand(tmp_path, caplog):
    project = workflow.restore(BACKUPS[4], tmp_path / "project")
    assert {
        (run.round, run.name): (run.votes, run.no_vote) for run in annotate.list_model_runs(project)
    } == {
        ("round-1", "ngram"): (6, {"may have learned from it": 54}),
        ("round-1", "simulated-import"): (59, {"outside the options": 1}),
        ("round-1", "simulated-llm"): (60, {}),
        ("extra", "simulated-llm"): (10, {}),
    }
    release = corpus.open_release(project, "1.0.1")
    assert corpus.make_release(project, "1.0.2", model_labels="simulated-llm").model_labelled == 10
    again = corpus.open_release(project, "1.0.2")
    assert again.records() == release.records()
    assert again.manifest["model"]["test"].pop("no_vote_by_label") == {}
    assert again.manifest["model"] == release.manifest["model"]
    assert (
        "model_endpoints"
        in workflow.plan_forgetting(project, [release.records()[0]["id"]]).elsewhere
    )

    # Four of the 94 posts came after the draw.
    rows = [{"id": f"p{n}", "probabilities": {"hate": 0.4, "non-hate": 0.6}} for n in range(104)]
    write_table(scores := tmp_path / "scores.csv", [*rows[0]], rows[:90] + rows[100:])
    estimate = workflow.estimate_shares(project, scores, unseen=True)
    assert (estimate.posts, estimate.sample, [*estimate.left_out.values()]) == (90, 60, [4])
    assert "no record of its pool" not in caplog.text


PENDING = BACKUPS[0].parent / "votes" / "5.zip"


def exported(write, project, path):
    write(project, path)
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def check_pending_answers(project, folder):
    """5.json has what the Saring that made the backup gave, once it had pulled both rounds."""
    pulled = json.loads(PENDING.with_suffix(".json").read_bytes())
    votes = exported(annotate.export_votes, project, folder / "votes.jsonl")
    standing = {
        " ".join(row[key] for key in ("round", "item", "annotator", "question")): row
        for row in votes
        if not row["superseded"]
    }
    latest = {key: [row["label"], row["given"] or "", row["note"]] for key, row in standing.items()}
    # An answer that a correction ruled out before it was pulled is now on record, as taken back.
    assert {latest[key][0] for key in latest.keys() - pulled["latest"]} <= {"skip"}
    for key, (label, given, note) in pulled["latest"].items():
        assert latest[key] == [label, given or latest[key][1], note]
    models = exported(annotate.export_model_votes, project, folder / "models.jsonl")
    columns = ("item", "question", "label", "failure")
    assert [[row[name] for name in columns] for row in models] == pulled["models"]
    gold = [[post.id, post.label, post.answers] for post in annotate.list_gold(project)]
    assert gold == pulled["gold"]
    # Quick corrections are slips in the open round, but the closed one keeps its figures.
    assert annotate.agreement(project, "closed").fleiss_kappa.value == pulled["kappa"]
    assert {row["round"] for row in votes if row["role"] == "slip"} == {"open"}
    assert annotate.round_state(project, "closed").held == 1
    assert corpus.make_release(project, "1.1.0").digest == pulled["digest"]


def test_unpulled_answers_a_models_votes_and_relabellings_in_format_5_stand(tmp_path):
    project = workflow.restore(PENDING, tmp_path / "project")
    check_pending_answers(project, tmp_path)

    # The release is from before the relabellings, and so is its patch.
    before = corpus.open_release(project, "1.0.0").manifest["agreement"]
    workflow.forget(project, workflow.plan_forgetting(project, ["p1"]))
    assert corpus.open_release(project, "1.0.1").manifest["agreement"] == before
    assert annotate.reopen_round(project, "closed") == 1


@pytest.mark.slow
@pytest.mark.parametrize("write", [1, 2])
def test_they_stand_when_the_migration_is_killed(tmp_path, killed_at, write):
    with zipfile.ZipFile(PENDING) as backup:
        backup.extractall(tmp_path / "project")
    assert killed_at(write, "-C", tmp_path / "project", "status")
    check_pending_answers(open_project(tmp_path / "project"), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("write", [1, 2])
def test_a_migration_that_is_killed_loses_nothing(tmp_path, killed_at, write):
    with zipfile.ZipFile(BACKUPS[0]) as backup:
        backup.extractall(tmp_path / "project")
    assert killed_at(write, "-C", tmp_path / "project", "status")
    with closing(sqlite3.connect(tmp_path / "project/corpus.db")) as db:
        assert (db.execute("PRAGMA user_version").fetchone() == (1,)) == (write == 1)
    whole = workflow.restore(BACKUPS[0], tmp_path / "whole")
    project = open_project(tmp_path / "project")
    assert annotate.final_labels(project) == annotate.final_labels(whole)
    assert annotate.agreement(project) == annotate.agreement(whole)


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_no_stored_vote_is_taken_for_one_on_an_example(backup, tmp_path):
    project = workflow.restore(backup, tmp_path / "project")
    assert annotate.export_votes(project, tmp_path / "votes.csv")
    assert "example" not in {row.cells["role"] for row in read_table(tmp_path / "votes.csv").rows}
