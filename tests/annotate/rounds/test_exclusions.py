import pytest

from saring import annotate


@pytest.fixture
def careless(stocked, pushed, fill, truth):
    """Siva has called everything hate, and the round is closed."""
    for name, path in pushed.items():
        fill(path, (lambda _: "hate") if name == "siva" else truth)
    annotate.pull_round(stocked, "r1")
    annotate.close_round(stocked, "r1")
    return stocked


@pytest.mark.parametrize("scope", [(), ("--round", "r1")])
def test_excluded_votes_count_for_nothing_until_that_is_undone(careless, saring, scope):
    before = annotate.agreement(careless), annotate.final_labels(careless)
    command = ("-C", careless.root, "annotate", "exclude", "Siva", *scope, "--json")
    assert saring(*command).json["votes"] == {"r1": 12}
    assert annotate.agreement(careless).fleiss_kappa.value == 1
    state = annotate.round_state(careless, "r1")
    assert (state.next, state.excluded) == ("saring annotate close r1", ["siva"])
    assert state.stale == sum(decision.method == "unanimous" for decision in before[1].values()) > 0
    assert annotate.close_round(careless, "r1").methods == {"majority": 12}

    assert saring(*command, "--undo").json["excluded"] is False
    annotate.close_round(careless, "r1")
    assert (annotate.agreement(careless), annotate.final_labels(careless)) == before


def test_the_posts_go_to_a_spare_member_of_the_team(careless):
    project = careless.with_setting("annotation.annotators", ["ali", "mei", "siva", "zul"])
    assert annotate.exclude(project, "siva").handed_on == {"r1": 12}
    assert annotate.round_state(project, "r1").waiting == {"zul": 12}


def test_new_work_for_an_excluded_person_is_warned_of(careless, caplog):
    annotate.exclude(careless, "siva")
    annotate.new_round(careless, "r2", size=3)
    assert "siva is excluded" in caplog.text


def test_agreement_among_some_annotators_or_merged_labels(careless, saring):
    command = ("-C", careless.root, "annotate", "agreement", "r1", "--json")
    two = saring(*command, "--annotators", "ali,Mei").json
    assert (two["annotators"], two["fleiss_kappa"]["value"]) == (["ali", "mei"], 1)
    assert saring(*command, "--map", "hate=non-hate").json["unanimous"] == 12
    assert "did you mean 'mei'" in saring(*command, "--annotators", "ali,mey").error


@pytest.mark.parametrize(
    "line",
    [
        "agreement --item-column id",
        "aggregate --label-column vote",
        "pull r1 --url http://127.0.0.1:1",
        "adjudicate r1 --file x.csv --splits",
    ],
)
def test_an_option_that_would_do_nothing_is_refused(careless, saring, line):
    flag = [word for word in line.split() if word.startswith("--")][-1]
    assert flag in saring("-C", careless.root, "annotate", *line.split()).error
