import openpyxl
import pytest

from saring import corpus, workflow
from saring.core import InputError
from saring.core.statement import write_statement
from saring.guidelines import STATEMENT


def type_in(project, **cells):
    book = openpyxl.load_workbook(project.statement)
    for cell, value in cells.items():
        book.active[cell] = value
    book.save(project.statement)


def test_a_new_project_has_the_questions_and_an_older_one_gets_them(project, saring):
    blank = project.statement.read_bytes()
    project.statement.unlink()
    assert corpus.unanswered_topics(project) == [*STATEMENT]
    found = saring("-C", project.root, "corpus", "statement", "--json").json
    assert (found["answers"], found["unanswered"]) == ({}, STATEMENT)
    assert project.statement.read_bytes() == blank


def test_answers_are_read_as_people_type_them(project):
    type_in(project, C2=" One.\r\n\r\n  Two. ", C3="  ", C4=STATEMENT["Language variety"], C10=2026)
    type_in(project, A30=" purpose: ", C30="Three.")
    answers = corpus.data_statement(project).answers
    assert answers == {"Purpose": "One.\nTwo.\nThree.", "Ethics review": "2026"}
    assert corpus.unanswered_topics(project) == [t for t in STATEMENT if t not in answers]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [({"A2": "Porpose", "C2": "Lost"}, r"Row 2 .* 'Purpose'"), ({"C1": "mine"}, "heading")],
)
def test_no_answer_is_dropped_in_silence(project, caplog, cells, cause):
    type_in(project, **cells)
    with pytest.raises(InputError, match=cause):
        corpus.data_statement(project)
    assert corpus.unanswered_topics(project) == [*STATEMENT]
    assert "statement.xlsx" in caplog.text


def test_erasing_a_post_takes_it_out_of_the_answers(project, add, labelled):
    add(rows := labelled(3))
    assert not workflow.plan_forgetting(project, ["p1"]).elsewhere
    write_statement(project.statement, {"Purpose": f"Such as {rows[1][1]}.", "Funding": "Own."})
    assert not workflow.forget(project, workflow.plan_forgetting(project, ["p1"])).elsewhere
    answers = corpus.data_statement(project).answers
    assert answers == {"Purpose": "Such as [erased].", "Funding": "Own."}
