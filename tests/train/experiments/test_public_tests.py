import pytest
from sklearn.metrics import f1_score

from saring import corpus, train
from saring.core import open_project
from saring.train.experiments import benchmark


@pytest.mark.slow
def test_real_sets_are_scored_as_scikit_learn_scores_them(project, data, monkeypatch):
    monkeypatch.setenv("SARING_CORPORA", str(data / "labelled"))
    corpus.fetch_corpus(project, "hatem")
    project = open_project(project.root)
    corpus.make_release(project, "1.0.0")
    info = train.fit(project, "ngram", release="1.0.0")
    assert info.test.macro_f1 == pytest.approx(0.67, abs=0.05)
    done = benchmark(project, "ngram")
    counts = {
        name: (scores.posts, scores.seen, scores.left_out) for name, scores in done.sets.items()
    }
    assert counts == {
        "soa-ms": (296, False, 0),
        "hatem": (info.test.posts, True, 0),
        "sghatecheck": (5366, False, 0),
    }
    assert done.sets["hatem"].macro_f1.value == pytest.approx(info.test.macro_f1)
    cases = corpus.public_posts("sghatecheck")
    predicted = train.load_model(project, "ngram").label([case.text for case in cases])
    expected = f1_score([case.label for case in cases], predicted, average="macro")
    assert done.sets["sghatecheck"].macro_f1.value == pytest.approx(expected)
    assert (len(done.functions), len(done.groups)) == (22, 14)


def test_functions_and_groups_are_counted(noisy, public, write, saring):
    # It flags the harmless word "cantik", which a third of the harmless cases have.
    settings = {"detector": "lexicon", "lexicon.file": write("w.toml", 'a = "bodoh cantik"')}
    train.fit(noisy, "ngram", release="1.0.0", settings=settings)
    done = saring("-C", noisy.root, "train", "benchmark", "ngram", "--json").json
    assert [scores["seen"] for scores in done["sets"].values()] == [False] * 3
    cases = corpus.public_posts("sghatecheck")
    slurs = ["bodoh" in case.text for case in cases if case.cells["t_function"] == "slur_h"]
    assert done["functions"]["slur_h"]["accuracy"]["value"] == pytest.approx(sum(slurs) / 60)
    malay = [
        case for case in cases if case.cells["p_target"] == "Malay" and case.label == "non-hate"
    ]
    mentions = [
        "cantik" in case.text for case in malay if case.cells["t_function"] == "ident_pos_nh"
    ]
    group = done["groups"]["Malay"]
    assert (group["mentions"], group["harmless_cases"]) == (len(mentions), len(malay)) == (20, 40)
    alarms = group["false_alarms"]
    assert alarms["value"] == pytest.approx(sum(mentions) / 20)
    assert alarms["low"] < alarms["value"] < alarms["high"]
    file = write("scores.md", "")
    assert "Malay" in saring("-C", noisy.root, "train", "benchmark", "ngram", "--output", file).out
    assert f"| Malay | 20 | {alarms['value']:.3f} [" in file.read_text(encoding="utf-8")


def test_test_posts_that_were_trained_or_tuned_on_are_left_out(project, public):
    corpus.fetch_corpus(project, "sghatecheck")
    corpus.make_release(project, "1.0.0")
    info = train.fit(project, "ngram", release="1.0.0")
    (scores,) = benchmark(project, "ngram", sets=["sghatecheck"]).sets.values()
    assert (scores.seen, scores.posts) == (True, info.test.posts)
    assert scores.left_out == 120 - info.test.posts > info.training_posts
    assert benchmark(None, info.folder, sets=["sghatecheck"]).sets["sghatecheck"].seen is None


def test_a_stages_corpora_count_as_seen_also_in_an_ensemble(released, small):
    train.fit(released, "transfer", release="1.0.0", settings=small | {"without": "hatem"})
    train.fit(released, "ngram", release="1.0.0")
    train.ensemble(released, ["transfer", "ngram"])
    seen = {name: scores.seen for name, scores in benchmark(released, "ensemble").sets.items()}
    assert seen == {"soa-ms": True, "hatem": False, "sghatecheck": False}
