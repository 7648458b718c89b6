import json

import pytest
from sklearn.metrics import cohen_kappa_score

from saring import annotate, corpus
from saring.core import InputError

PEOPLE = ["annotator_1", "annotator_2", "annotator_3"]


@pytest.fixture
def rows(texts, truth):
    """Three people, and a model that is wrong on p0 and p1, and refuses p2."""
    labels = {post: truth(texts[post]) for post in [*texts][:40]}
    model = labels | {"p0": "non-hate", "p1": "hate", "p2": "I cannot say"}
    return [
        (post, texts[post], y, y, "hate" if post == "p4" else y, model[post])
        for post, y in labels.items()
    ]


@pytest.fixture(params=["wide", "long"])
def votes(request, rows, write_csv):
    if request.param == "wide":
        return write_csv("votes.csv", ["id", "text", *PEOPLE, "GPT-4"], rows)
    long = [
        (*row[:2], *vote) for row in rows for vote in zip([*PEOPLE, "GPT-4"], row[2:], strict=True)
    ]
    return write_csv("votes.csv", ["id", "text", "annotator", "label"], long)


def test_a_files_model_moves_no_figure_of_the_people(project, saring, votes, rows, write_csv):
    alone = write_csv("alone.csv", ["id", "text", *PEOPLE], [row[:-1] for row in rows])
    expected = saring("annotate", "agreement", "--file", alone, "--json").json
    in_file = saring("annotate", "agreement", "--file", votes, "--models", "gpt-4", "--json").json
    command = "-C", project.root, "annotate", "import", votes, "--round", "r1"
    for _ in range(2):
        (state,) = saring(*command, "--models", "gpt-4", "--json").json["models"]
        assert (state["votes"], state["no_vote"]) == (39, {"outside the options": 1})
    in_project = saring("-C", project.root, "annotate", "agreement", "--json").json
    assert "models" not in expected
    for measured in (in_file, in_project):
        for key in ("fleiss_kappa", "gwet_ac1"):
            assert measured[key]["value"] == pytest.approx(expected[key]["value"])
        model = measured["models"]["gpt-4"]
        assert (measured["annotators"], model["against_all"]) == (PEOPLE, ["p0", "p1"])
        assert model["same"] == pytest.approx((36 + 2 / 3) / 40)
        assert model["cohen_kappa"] == pytest.approx(
            cohen_kappa_score([row[2] for row in rows], [row[-1] for row in rows])
        )
    assert annotate.close_round(project, "r1").methods == {"unanimous": 39, "majority": 1}


def test_mistakes_about_models_are_named(project, saring, rows, write_csv):
    def imported(name, answer, *options):
        file = write_csv("m.csv", ["id", "text", name], [(*row[:2], answer) for row in rows])
        return saring("-C", project.root, "annotate", "import", file, "--round", "r1", *options)

    annotate.import_votes(
        project, write_csv("p.csv", ["id", "text", *PEOPLE], [row[:-1] for row in rows]), "r1"
    )
    assert "--map" in imported("gpt", "1", "--models", "gpt").error
    assert imported("gpt", "1", "--models", "gpt", "--map", "1=hate").status == 0
    assert "a name of its own" in imported("gpt", "non-hate", "--models", "gpt").error
    assert "is a model" in imported("gpt", "hate", "--annotators", "gpt").error
    assert "as a person" in imported("annotator_1", "hate", "--models", "annotator_1").error
    assert (
        "no votes of gtp" in imported("gpt", "hate", "--annotators", "gpt", "--models", "gtp").error
    )
    ran = saring("-C", project.root, "annotate", "agreement", "--models", "annotator_1")
    assert "as a person" in ran.error


def test_a_multi_from_a_file(project, saring, texts, write_csv):
    annotate.add_question(
        project, "target", "multi", options=["race", "faith"], when={"label": ["hate"]}
    )
    given = {"ali": "race", "mei": "faith", "gpt": "race; faith"}
    rows = [
        (post, texts[post], name, "hate", given[name]) for post in ("p0", "p1") for name in given
    ]
    rows[-1] = (*rows[-1][:-1], "aliens")
    file = write_csv("votes.csv", ["id", "text", "annotator", "label", "target"], rows)
    annotate.import_votes(project.with_settings({}), file, "r1", models=["gpt"])
    for options in ([], ["--file", file, "--kind", "multi"]):
        command = "annotate", "agreement", "--question", "target", "--models", "gpt", "--json"
        measured = saring("-C", project.root, *command, *options).json
        model = measured["models"]["gpt"]
        assert (model["same"], model["no_vote"]) == (0.25, {"outside the options": 1})
        assert "aliens" not in measured["options"]
    command = "annotate", "alt-test", "--question", "target", "--model", "gpt", "--file", file
    test = saring("-C", project.root, *command, "--json").json
    assert (test["items"], test["no_vote"]) == (2, {"outside the options": 1})


def test_a_detector_has_no_vote_where_it_may_have_learned(voted, saring, texts, write_csv, truth):
    def seat(rows, *options):
        shares = json.dumps({"non-hate": 0.5, "hate": 0.5})
        scored = [(post, text, truth(text), shares) for post, text in rows]
        file = write_csv("scores.csv", ["id", "text", "label", "probabilities"], scored)
        command = "annotate", "model", "round-1", "--name", "ngram", "--scores", file
        return saring("-C", voted.root, *command, *options)

    tested = corpus.make_release(voted, "1.0.0").rows["test"]
    assert "not that of the project" in seat([("p0", texts["p1"])]).error
    assert "a second label" in seat([("p0", texts["p0"]), ("p0", texts["p1"])]).error
    assert "no post of round" in seat([("p299", texts["p299"])]).error
    assert "would do nothing" in seat(texts.items(), "--examples", 2).error
    done = seat(texts.items(), "--json").json
    assert (done["votes"], done["no_vote"]) == (tested, {"may have learned from it": 90 - tested})
    test = annotate.alt_test(voted, "ngram")
    assert test.passed is None and f"at least {30 - tested} more" in test.needed
    assert seat(texts.items(), "--unseen", "--json").json["votes"] == 90
    assert annotate.alt_test(voted, "ngram").passed


def test_a_name_stands_for_one_detector_in_every_round(voted, texts, write_csv, truth):
    def seat(round_name, says, **options):
        rows = [(post, says(text), "{}") for post, text in texts.items()]
        file = write_csv("scores.csv", ["id", "label", "probabilities"], rows)
        return annotate.seat_detector(voted, round_name, "ngram", file, **options)

    seat("round-1", truth)
    with pytest.raises(InputError, match="another --name"):
        seat("extra", lambda _: "hate", new=20)
    assert seat("extra", truth, new=20).votes == 20


@pytest.mark.parametrize("refusal", ["I cannot help with that.", "", "N/A"])
def test_a_model_that_refuses_hateful_posts_does_not_stand_in(
    project, saring, texts, truth, write_csv, refusal
):
    labels = {post: truth(texts[post]) for post in [*texts][:150]}
    refused = [post for post, label in labels.items() if label == "hate"][:35]
    rows = [
        (post, texts[post], label, label, label, refusal if post in refused else label)
        for post, label in labels.items()
    ]
    file = write_csv("votes.csv", ["id", "text", *PEOPLE, "gpt"], rows)
    annotate.import_votes(project, file, "r1", models=["gpt"])
    for options in ([], ["--file", file]):
        command = "-C", project.root, "annotate", "alt-test", "--model", "gpt", *options
        test = saring(*command, "--json").json
        assert (test["items"], test["passed"]) == (150, False)
        assert test["advantage_probability"] == pytest.approx(115 / 150)
        assert test["no_vote_by_label"] == {"hate": {"no_vote": 35, "items": 50}}
        assert "35 of 50 hate" in saring(*command).out
