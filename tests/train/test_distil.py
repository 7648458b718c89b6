import subprocess
import sys

import pytest

from saring import corpus, train
from saring.core import InputError


@pytest.fixture
def posts(write_csv, invent):
    return write_csv("posts.csv", ["komen", "lain"], [[text, "x"] for text in invent(150, seed=5)])


def distil(project, model, posts, **options):
    return train.distil(project, model, posts, text_column="komen", **options)


def test_a_student_learns_what_only_its_teacher_knows(released, write, write_csv):
    # No labelled post has "haprak", so only the teacher's lexicon can teach it.
    lexicon = write("words.toml", 'insults = "bodoh bangsat celaka haprak"')
    settings = {"detector": "lexicon", "lexicon.file": lexicon}
    train.fit(released, "ngram", release="1.0.0", name="teacher", settings=settings)
    rows = [[f"{word} {a}{b}"] for word in ("haprak", "mantap") for a in "wxyzq" for b in "wxyzqv"]
    student = distil(released, "teacher", write_csv("posts.csv", ["komen"], rows))
    assert (student.name, student.unlabelled_posts) == ("teacher-student", 60)
    assert train.load_model(released, student.name).label(["haprak", "mantap"]) == [
        "hate",
        "non-hate",
    ]


def test_a_student_knows_its_teachers_words_that_no_post_had(released, write, posts):
    lexicon = write("words.toml", 'insults = "bodoh bangsat celaka xyzzy"')
    settings = {"detector": "lexicon", "lexicon.file": lexicon}
    train.fit(released, "ngram", release="1.0.0", name="teacher", settings=settings)
    lexicon.unlink()
    student = distil(released, "teacher", posts)
    model = train.load_model(released, student.name)
    assert model.label(["kopi xyzzy", "kopi qzzyx"]) == ["hate", "non-hate"]


def test_a_general_detectors_student_keeps_its_credits_and_needs_no_torch(project, small, posts):
    teacher = train.fit(project, "general-abuse", settings=small | {"wanted_precision": 0.99})
    student = distil(project, "general-abuse", posts, name="quick")
    assert (student.corpora, student.release) == (teacher.corpora, teacher.release)
    assert not train.load_model(project, "quick").recipe.wanted_precision
    assert student.test.posts == teacher.test.posts and student.test.macro_f1 > 0.9
    script = (
        "import sys; sys.modules['torch'] = None; from saring.train import load_model;"
        "print(load_model(None, sys.argv[1]).label(['kau bodoh']))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, student.folder], encoding="utf-8"
    )
    assert output.strip() == "['abusive']"


def test_held_out_posts_are_not_taught_and_an_ensemble_teaches(noisy, write_csv, invent):
    for name in ("one", "two"):
        train.fit(noisy, "ngram", release="1.0.0", name=name)
    train.ensemble(noisy, ["one", "two"])
    held_out = [row["text"] for row in corpus.open_release(noisy, "1.0.0").records("test")]
    rows = [[text] for text in (*invent(60, seed=5), *(f"{post} ni" for post in held_out))]
    assert distil(noisy, "ensemble", write_csv("posts.csv", ["komen"], rows)).unlabelled_posts == 60


def test_without_the_teachers_data_the_score_is_called_model_labelled(noisy, project, posts):
    teacher = train.fit(noisy, "ngram", release="1.0.0")
    student = distil(project, teacher.folder, posts)
    assert str(student.release) == "posts.csv, model-labelled by ngram"
    assert student.training_posts + student.validation.posts + student.test.posts == 150


def test_a_teacher_that_gives_one_label_leaves_nothing_to_score(released, project, write_csv):
    teacher = train.fit(released, "ngram", release="1.0.0")
    rows = [[f"cantik sedap {a}{b}{a}"] for a in "bdfghjkl" for b in "aeiouwxy"]
    with pytest.raises(InputError, match=r"calls every post of posts\.csv non-hate"):
        distil(project, teacher.folder, write_csv("posts.csv", ["komen"], rows))


def test_refusals(noisy, posts, write, saring):
    train.fit(noisy, "ngram", release="1.0.0")
    with pytest.raises(InputError, match="would replace ngram itself"):
        distil(noisy, "ngram", posts, name="ngram", replace=True)
    with pytest.raises(InputError, match="does not use epochs"):
        distil(noisy, "ngram", posts, settings={"epochs": 2})
    command = ("-C", noisy.root, "train", "distil", "ngram")
    assert "has 1" in saring(*command, write("few.csv", "text\nsatu dua\n")).error
    assert (
        saring(*command, posts, "--text-column", "komen", "--json").json["unlabelled_posts"] == 150
    )


def test_a_card_has_the_terms_of_the_corpora_in_its_release(noisy, project, posts):
    corpus.import_corpus(noisy, noisy.root / "corpus.csv", credit="Ali 2020.", terms="No sale.")
    corpus.make_release(noisy, "1.1.0")
    teacher = train.fit(noisy, "ngram", release="1.1.0")
    abroad = distil(project, teacher.folder, posts)
    assert abroad.unlabelled_posts == 0
    for model in (teacher, distil(noisy, "ngram", posts), abroad):
        assert "Ali 2020. No sale." in (model.folder / "README.md").read_text(encoding="utf-8")
