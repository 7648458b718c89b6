"""What the guideline's examples mean for agreement, and what a new label means for them."""

from saring import annotate, workflow
from saring.core import open_project


def test_votes_on_a_post_whose_answer_was_shown_count_for_no_agreement(stocked, fill, truth):
    annotate.new_round(stocked, "r1", size=60)
    annotate.add_example(stocked, "p0", "hate")
    for (path,) in annotate.push_round(stocked, "r1").places.values():
        fill(path, truth)
    annotate.pull_round(stocked, "r1")
    assert annotate.agreement(stocked).items == 59
    annotate.add_example(stocked, "p1", "hate")
    assert annotate.agreement(stocked).items == 59


def test_a_new_name_reaches_the_lines_that_saring_wrote_and_no_others(stocked, caplog):
    annotate.add_example(stocked, "p1", "non-hate", "Biasa")
    own = "I say **non-hate** when in doubt.\n"
    annotate.save_guideline(stocked, own + annotate.read_guideline(stocked).text)
    annotate.relabel(stocked, {"non-hate": "fine"})
    annotate.relabel(open_project(stocked.root), {"fine": "ok"})
    text = annotate.read_guideline(stocked).text
    assert text.startswith(own) and text.count("non-hate") == 1 and "**fine**" not in text
    assert "Otherwise choose **ok**" in text and "**ok**. Biasa" in text
    assert "may still use the old names" in caplog.text


def test_the_supervisor_hears_of_an_undefined_kappa_before_the_rounds(stocked, fill, tmp_path):
    annotate.new_round(stocked, "pelik", size=1)
    for (path,) in annotate.push_round(stocked, "pelik").places.values():
        fill(path, lambda _: "hate")
    annotate.pull_round(stocked, "pelik")
    page = workflow.report_project(stocked, tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("In pelik, kappa is undefined: 1 post had") < page.index("<h2>Rounds")
    assert "<title>project" in page and "1 posts" not in page
