import json
from dataclasses import replace

import pytest

from saring import corpus, train
from saring.train.inference.quality import quality_of


@pytest.fixture
def posts(write_csv, invent):
    return write_csv("posts.csv", ["text"], [[text] for text in invent(90, seed=1)])


def test_the_line_goes_to_standard_error_and_into_json(noisy, posts, saring, tmp_path):
    info = train.fit(noisy, "ngram", release="1.0.0")
    line = (
        f"ngram has macro F1 {info.test.intervals().macro_f1} (95% interval) on "
        f"{info.test.posts} test posts of release 1.0.0, in Malay."
    )
    command = ["-C", noisy.root, "train", "predict", "ngram", posts, "--output"]
    piped = saring(*command, "-")
    assert piped.err.splitlines()[0] == line
    assert len([*map(json.loads, piped.out.splitlines())]) == 90
    done = saring(*command, tmp_path / "out.csv", "--json")
    assert done.err.splitlines() == [line] == [done.json["quality"]["summary"]]
    assert done.json["quality"]["macro_f1"].keys() >= {"value", "low", "high"}


def test_the_score_is_that_of_the_threshold_in_use(noisy, posts, tmp_path):
    plain = train.fit(noisy, "ngram", release="1.0.0")
    settings = {"wanted_precision": 0.5}
    lenient = train.fit(noisy, "ngram", release="1.0.0", name="lenient", settings=settings)
    done = train.predict(noisy, "ngram", posts, output=tmp_path / "out.csv", precision=0.5)
    assert done.quality.macro_f1.value == lenient.test.macro_f1 != plain.test.macro_f1


def test_model_labelled_test_posts_are_called_so(noisy, project, posts):
    teacher = train.fit(noisy, "ngram", release="1.0.0")
    quality = quality_of(train.distil(project, teacher.folder, posts))
    assert quality.labelled_by == "ngram"
    assert "model-labelled by ngram" in quality.summary and "imitates" in quality.summary


@pytest.mark.parametrize("source", ["release", "dataset"])
def test_leaky_test_posts_are_called_so(source, project, write_csv, invent, tmp_path):
    rows = [[text, "hate" if "bodoh" in text else "non-hate"] for text in invent(80)]
    parts = {"train": rows[:60], "validation": rows[60:70], "test": rows[50:60] + rows[70:]}
    if source == "release":
        placed = [[*row, split] for split, part in parts.items() for row in part]
        file = write_csv("corpus.csv", ["text", "label", "split"], placed)
        corpus.import_corpus(project, file, keep_splits=True)
        corpus.make_release(project, "1.0.0", as_given=True)
        info = train.fit(project, "ngram", release="1.0.0")
    else:
        (tmp_path / "data").mkdir()
        for split, part in parts.items():
            write_csv(f"data/{split}.csv", ["text", "label"], part)
        info = train.fit(project, "ngram", dataset=str(tmp_path / "data"))
    quality = quality_of(info)
    assert quality.leakage.startswith("10 ") and "near cop" in quality.leakage
    assert quality.summary.endswith(quality.leakage)


def test_a_model_without_a_score_is_given_none(released):
    info = train.fit(released, "ngram", release="1.0.0")
    untested = quality_of(replace(info, test=None))
    failed = quality_of(replace(info, test=info.test.withheld(), collapsed="hate"))
    assert "is untested here" in untested.summary and "failed to train" in failed.summary
    assert untested.macro_f1 is failed.macro_f1 is None
