"""What needs no server: the questions as Doccano's labels, and what cannot be asked or read."""

import json
import random

import pytest

from saring import annotate
from saring.annotate.platforms.doccano.answers import _in_post
from saring.annotate.platforms.doccano.form import Form
from saring.annotate.questions import Unreadable, kind_of
from saring.core import InputError, open_project
from saring.core.questions import Question

LABEL = Question("label", options=("non-hate", "hate"))


def form_of(*questions):
    return Form({question.name: kind_of(question) for question in questions})


def test_each_category_has_its_own_key_and_meaning():
    form = form_of(
        LABEL,
        Question("target", "multi", ("race: Malay", "age, sex")),
        Question("words", "spans"),
        Question("tone", options=("none", "hate")),
    )
    assert [(key, *form.meaning(text)) for text, key, _ in form.categories()] == [
        ("1", "label", "non-hate"),
        ("2", "label", "hate"),
        ("3", "target", "race: Malay"),
        ("4", "target", "age, sex"),
        ("5", "target", "none"),
        ("6", "target", "skip"),
        ("7", "words", "[]"),
        ("8", "words", "skip"),
        ("9", "tone", "none"),
        ("a", "tone", "hate"),
        ("b", "tone", "skip"),
        ("0", "label", "skip"),
    ]
    assert not any(map(form.meaning, ["hate", "target: age", "words: bodoh", "age: old", "tone: "]))


@pytest.mark.parametrize(
    ("questions", "exclusive", "page"),
    [
        ([LABEL], True, "text-classification"),
        ([Question("tone", options=("a", "b"))], True, "text-classification"),
        ([Question("target", "multi", ("a", "b"))], False, "text-classification"),
        ([Question("words", "spans")], False, "intent-detection-and-slot-filling"),
    ],
)
def test_a_question_alone_gets_the_plainest_project(questions, exclusive, page, caplog):
    form = form_of(*questions)
    form.check()
    assert (form.exclusive, form.page, caplog.text) == (exclusive, page, "")


def test_new_says_what_doccano_cannot_do(stocked, saring):
    new = ("-C", stocked.root, "annotate", "new", "--size", 3, "--via", "doccano")
    for name in ("words", "group_words"):
        annotate.add_question(open_project(stocked.root), name, "spans", when={"label": ["hate"]})
    made = saring(*new, "r")
    assert made.status == 0
    for limit in ("offers words, group_words on every post", "two answers to label", "only one of"):
        assert limit in " ".join(made.err.split())
    annotate.add_question(open_project(stocked.root), "why", options=["x" * 96, "y"])
    assert "up to 100 characters" in saring(*new, "s").error
    assert [state.name for state in annotate.overview(open_project(stocked.root)).rounds] == ["r"]


def test_a_kind_with_nothing_to_click_or_mark_is_refused():
    kind = kind_of(Question("why", "spans"))
    kind.marks_text = False
    with pytest.raises(InputError, match="cannot ask why"):
        Form({"why": kind}).check()


def test_a_browsers_mark_stays_on_its_word():
    rng = random.Random(0)
    for _ in range(300):
        words = rng.choices(["😡", "🇲🇾", "👩‍👧", "𝐛𝐚𝐛𝐢", "é", "@USER", "kau", "猪"], k=8)
        text, at = " ".join(words), rng.randrange(8)
        start, end = (len(" ".join(words[:n]).encode("utf-16-le")) // 2 for n in (at, at + 1))
        first = len(" ".join(words[:at])) + bool(at)
        assert _in_post([(start, end)], text, text) == [(first, first + len(words[at]))]
    assert _in_post([(13, 18)], "😡 @pengguna bodoh", "😡 @USER bodoh") == [(8, 13)]


@pytest.mark.parametrize(
    ("mark", "text", "why"),
    [
        ((0, 3), "kau  bodoh", "edited"),
        ((4, 10), "kau bodoh", "beyond"),
        ((3, 4), "kau bodoh", "space"),
    ],
)
def test_a_mark_that_cannot_be_placed_is_not_guessed(mark, text, why):
    with pytest.raises(Unreadable, match=why):
        _in_post([mark], text, "kau bodoh")


@pytest.mark.parametrize(
    "row",
    [
        {"label": ["label: hate", "target: race"], "saring_ask": "label, target"},
        {"cats": ["hate"], "entities": [[4, 9, "words"]]},
        {"label": [[4, 9, "words"]], "Comments": []},
    ],
)
def test_an_export_of_more_than_a_label_is_refused(stocked, tmp_path, row):
    (folder := tmp_path / "export").mkdir()
    (folder / "ali.jsonl").write_text(json.dumps({"id": 1, "text": "kau bodoh"} | row), "utf-8")
    with pytest.raises(InputError, match="only a label alone"):
        annotate.import_votes(stocked, folder, "d")
    with pytest.raises(InputError, match="only a label alone"):
        annotate.read_vote_file(folder)
