import openpyxl
import pytest

from saring import annotate, collect

TEAM = ["ali", "mei", "siva"]


@pytest.fixture
def stocked(project, write_csv, invent):
    """A project with 60 kept posts, p0 to p59, and a team of three."""
    rows = [(f"p{number}", text) for number, text in enumerate(invent(60))]
    collect.import_posts(project, [write_csv("posts.csv", ["id", "text"], rows)])
    assert collect.filter_posts(project).kept == 60
    return project.with_setting("annotation.annotators", TEAM)


@pytest.fixture
def truth():
    return lambda text: "hate" if "bodoh" in text else "non-hate"


@pytest.fixture
def fill():
    """fill(workbook, answer) types answer(text) beside each post: a label, or (label, note)."""

    def fill_in(path, answer, save_as=None):
        book = openpyxl.load_workbook(path)
        for _key, text, *_, label, note in book["posts"].iter_rows(min_row=2):
            typed = answer(text.value)
            label.value, note.value = typed if isinstance(typed, tuple) else (typed, note.value)
        book.save(save_as or path)
        return save_as or path

    return fill_in


@pytest.fixture
def pushed(stocked):
    """The workbook of each person in round r1, of twelve posts."""
    annotate.new_round(stocked, "r1", size=12)
    return {name: path for name, (path,) in annotate.push_round(stocked, "r1").places.items()}
