import pytest

from saring import annotate, corpus, workflow
from saring.core import InputError, open_project
from saring.core.tables import read_table

THREE = ["neither", "offensive", "hate"]


def voting(label):
    return lambda row: {"label": label if "bodoh" in row["text"] else "neither"}


@pytest.fixture
def pilot(stocked, run_round):
    """On every hateful post, one says each of three labels. Siva's workbook is still out."""
    project = stocked.with_setting("labels", THREE)
    annotate.new_round(project, "r")
    run_round(project, "r", ali=voting("hate"), mei=voting("offensive"), siva=lambda _: {})
    annotate.close_round(project, "r")
    return project


def test_merging_decides_ties_erases_no_vote_and_takes_old_workbooks(
    pilot, saring, answer, tmp_path
):
    done = saring(
        "-C", pilot.root, "annotate", "relabel", "offensive=abusive", "HATE=abusive", "--json"
    )
    assert done.json == {"question": "label", "options": ["neither", "abusive"], "votes": 40}
    project = open_project(pilot.root)
    assert len(annotate.final_labels(project)) == 60
    answer(project.rounds / "r/r-siva.xlsx", voting("menghina"))
    pulled = annotate.pull_round(project, "r")
    assert (pulled.added, pulled.known, pulled.changed, pulled.problems) == (60, 120, 0, [])
    assert annotate.agreement(project).fleiss_kappa.value == 1
    annotate.export_votes(project, tmp_path / "votes.csv")
    rows = [row.cells for row in read_table(tmp_path / "votes.csv").rows]
    given = {(row["annotator"], row["given"]) for row in rows if row["label"] == "abusive"}
    assert given == {("ali", "hate"), ("mei", "offensive"), ("siva", "")}
    corpus.make_release(project, "1.0.0")
    card = (project.releases / "1.0.0/README.md").read_text(encoding="utf-8")
    assert "offensive became abusive, hate became abusive" in card


def test_a_rename_moves_no_figure_and_reaches_conditions_and_imports(pilot, write_csv):
    annotate.add_question(pilot, "words", "spans", when={"label": ["hate"]})
    corpus.import_corpus(pilot, write_csv("more.csv", ["text", "label"], [["satu dua", "hate"]]))
    before = annotate.agreement(pilot)
    annotate.relabel(open_project(pilot.root), {"hate": "benci"})
    project = open_project(pilot.root)
    assert project.settings.questions[0].when == {"label": ("benci",)}
    assert annotate.agreement(project).gwet_ac1.value == pytest.approx(before.gwet_ac1.value)
    assert annotate.overview(project).unasked == {"words": 1}
    with pytest.raises(InputError, match="hate would mean one thing in earlier workbooks"):
        annotate.relabel(project, {"offensive": "hate"})


def test_a_killed_relabelling_is_finished_by_running_it_again(pilot, monkeypatch, query):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            type(pilot), "with_settings", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        annotate.relabel(pilot, {"offensive": "hate"})
    assert annotate.relabel(open_project(pilot.root), {"offensive": "hate"}).options == (
        "neither",
        "hate",
    )
    assert len(query(pilot, "SELECT * FROM relabellings")) == 1


def test_an_option_that_was_put_back_can_be_merged_again(pilot, answer, query):
    annotate.relabel(pilot, {"offensive": "hate"})
    project = open_project(pilot.root).with_setting("labels", THREE)
    answer(project.rounds / "r/r-siva.xlsx", voting("offensive"))
    annotate.pull_round(project, "r", annotator="siva")
    assert annotate.relabel(project, {"offensive": "hate"}).votes == 20
    assert {label for _, _, label in annotate.current_votes(project)} == {"neither", "hate"}
    assert len(query(project, "SELECT * FROM relabellings")) == 2


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"hat": "x"}, "did you mean 'hate'"),
        ({"hate": "hate"}, "changes no name"),
        ({"hate": "skip"}, "will not do"),
        ({"hate": "offensive", "offensive": "hate"}, "would mean one thing"),
        ({"hate": "neither", "offensive": "neither"}, "two options or more"),
    ],
)
def test_a_relabelling_that_cannot_be_meant_changes_nothing(pilot, mapping, message):
    with pytest.raises(InputError, match=message):
        annotate.relabel(pilot, mapping)
    assert open_project(pilot.root).settings.labels == (*THREE,)


def test_an_unused_label_does_not_move_an_old_rounds_ac1(pilot):
    before = annotate.agreement(pilot, "r")
    project = pilot.with_setting("labels", [*THREE, "spam"])
    assert annotate.agreement(project, "r") == before
    assert annotate.agreement(project).by_round["r"].gwet_ac1 == before.gwet_ac1


def test_nor_in_a_project_of_the_first_format(request, tmp_path):
    project = workflow.restore(request.config.rootpath / "tests/formats/1.zip", tmp_path / "old")
    before = annotate.agreement(project).gwet_ac1
    assert (
        annotate.agreement(project.with_setting("labels", ["non-hate", "hate", "spam"])).gwet_ac1
        == before
    )
