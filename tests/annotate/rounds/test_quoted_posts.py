"""A post that the guideline quotes tests nobody, and every figure agrees on that."""

from pathlib import Path

import pytest

from saring import annotate, corpus, guidelines, workflow
from saring.core import InputError, ProjectError
from saring.core.tables import read_table
from saring.core.text.quotations import Quotations


def label(project, name, fill, answer):
    """The third person differs on some posts."""
    for person, (path,) in annotate.push_round(project, name).places.items():
        fill(
            path,
            lambda text, p=person: "hate" if p == "siva" and len(text) % 4 == 0 else answer(text),
        )
    annotate.pull_round(project, name)


def paste(project, *texts):
    annotate.save_guideline(project, "\n\n".join([annotate.read_guideline(project).text, *texts]))


@pytest.fixture
def gold(stocked, write_csv, invent, truth):
    rows = [(f"p{number}", truth(text)) for number, text in enumerate(invent(3))]
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label"], rows))
    return invent(3)


def test_one_kappa_everywhere_and_what_it_leaves_out(stocked, fill, truth, saring, tmp_path):
    annotate.new_round(stocked, "r1", size=60)
    annotate.add_example(stocked, "p0", "hate")
    annotate.add_example(stocked, "p1", "non-hate")
    label(stocked, "r1", fill, truth)
    annotate.close_round(stocked, "r1")
    corpus.make_release(stocked, "1.0.0")
    release, measured = corpus.open_release(stocked, "1.0.0"), annotate.agreement(stocked)
    kappa = pytest.approx(measured.fleiss_kappa.value)
    assert measured.items == 58 and measured.fleiss_kappa.value < 1
    assert release.manifest["agreement"]["fleiss_kappa"]["value"] == kappa

    files = [tmp_path / name for name in ("votes.csv", "a.csv", "a.xlsx", "a.jsonl", "a.parquet")]
    annotate.export_votes(stocked, files[0])
    marked = [
        row.cells["item"] for row in read_table(files[0]).rows if row.cells["role"] == "example"
    ]
    assert sorted(marked) == ["p0"] * 3 + ["p1"] * 3
    for path in files[1:]:
        corpus.export_release(stocked, "1.0.0", path)
    for path in (*files, release.folder):
        read = annotate.read_vote_file(path)
        assert read.left_out == {"on posts that the guideline quotes": 6}, path
        assert read.measure().fleiss_kappa.value == kappa

    said = saring("-C", stocked.root, "annotate", "agreement")
    assert "Left out: 2 items that the guideline quotes." in said.out
    assert "Left out: 2 posts that the guideline" in annotate.view_round(stocked, "r1").figures
    whole = workflow.report_project(stocked, tmp_path / "report.html")
    for page in (whole, annotate.write_report(stocked, "r1"), release.folder / "README.md"):
        assert "Agreement leaves out 2 posts that the guideline" in page.read_text(encoding="utf-8")


def test_a_file_of_examples_alone_has_no_kappa(stocked, fill, truth, invent, tmp_path):
    paste(stocked, *invent(2))
    annotate.new_round(stocked, "r1", ids=["p0", "p1"])
    label(stocked, "r1", fill, truth)
    annotate.export_votes(stocked, tmp_path / "votes.csv")
    with pytest.raises(InputError):
        annotate.read_vote_file(tmp_path / "votes.csv")


def test_a_quoted_post_is_not_drawn_to_test_anyone(stocked, gold, invent, query):
    paste(stocked, gold[0], invent(4)[3])
    with pytest.raises(ProjectError, match="there are 2"):
        annotate.new_phase(stocked, annotators=["ali"], size=3)
    assert annotate.new_gold_round(stocked, "g", ["x", "y"], size=60).posts == 56
    annotate.discard_round(stocked, "g")
    annotate.new_round(stocked, "r1", size=57)
    assert {*query(stocked, "SELECT post FROM tasks WHERE role = 'gold'")} == {("p1",), ("p2",)}


def test_gold_that_is_quoted_after_the_draw_counts_for_no_accuracy(stocked, gold, fill, truth):
    annotate.new_phase(stocked, annotators=["ali", "mei"], size=3)
    paste(stocked, gold[1])
    label(stocked, "training-1", fill, lambda text: "hate" if text == gold[1] else truth(text))
    assert [one.balanced_accuracy.value for one in annotate.rank_candidates(stocked)] == [1, 1]
    page = annotate.write_report(stocked, "training-1").read_text(encoding="utf-8")
    assert "Accuracy on gold leaves out 1 post that" in page


@pytest.mark.parametrize("post", ["bodoh", "orang Melayu", "Bodoh!! 😂", "kaum", "ucapan benci"])
def test_a_short_post_is_quoted_only_as_an_example(post):
    for path in Path(guidelines.__file__).parent.glob("*.md"):
        prose = f'{path.read_text(encoding="utf-8")}\nKata {post} sahaja, atau "{post}", tak cukup.'
        assert not Quotations(prose).of(post)
        assert Quotations(f"{prose}\n\n    {post}").of(post)


def test_a_release_leaves_out_only_the_questions_that_were_asked_after_the_quotation(
    stocked, fill, truth, tmp_path
):
    annotate.new_round(stocked, "r1", size=60)
    label(stocked, "r1", fill, truth)
    annotate.close_round(stocked, "r1")
    annotate.add_example(stocked, "p0", "hate")
    project = stocked.with_setting("questions", [{"name": "tone", "options": ["calm", "angry"]}])
    annotate.new_round(project, "r2", size=60, questions=["tone"])
    for (path,) in annotate.push_round(project, "r2").places.values():
        fill(path, lambda text: "angry" if len(text) % 2 else "calm")
    annotate.close_round(project, "r2")
    corpus.make_release(project, "1.0.0")
    folder = corpus.open_release(project, "1.0.0").folder
    assert annotate.read_vote_file(folder).measure().items == 60
    tone = annotate.read_vote_file(folder, question=project.settings.questions[0])
    assert tone.measure().items == annotate.agreement_on(project, "tone").items == 59
    assert "leaves out 1 post that" in (folder / "README.md").read_text(encoding="utf-8")
