"""What a dataset card says of the work behind its labels and its kappa."""

import pytest

from saring import annotate, corpus, workflow


@pytest.fixture
def run(stocked, fill, truth):
    """run(name) has a round labelled and closed. `answers` replaces some people's true ones."""

    def run_round(name, answers=None, **options):
        annotate.new_round(stocked, name, **options)
        for person, (path,) in annotate.push_round(stocked, name).places.items():
            fill(path, (answers or {}).get(person, truth))
        annotate.close_round(stocked, name)
        return annotate.round_draws(stocked)[-1].posts

    return run_round


def card_of(project, version="1.0.0"):
    return (project.releases / version / "README.md").read_text(encoding="utf-8")


def test_the_card_names_every_guideline_behind_its_kappa(stocked, run, write_csv, truth):
    def opposite(text):
        return "non-hate" if truth(text) == "hate" else "hate"

    first = run("r1", dict.fromkeys(["ali", "mei"], opposite), size=10)
    stocked.guideline.write_text("Versi kedua.", encoding="utf-8")
    run("r2", size=50)
    run("review", posts=write_csv("ids.csv", ["id"], zip(first)))
    released = corpus.make_release(stocked, "1.0.0")
    card = card_of(stocked)
    assert "on 60 posts, under version 1 and version 2 of the guideline, Fleiss' kappa" in card
    assert f"| version 1 | 10 | {annotate.agreement(stocked, 'r1').fleiss_kappa} |" in card
    assert "| version 2 | 50 | 1.000 " in card
    assert (released.folder / "guidelines" / "version-1.md").is_file()
    assert "> 10 posts were re-annotated, which changed the labels of 10." in card


def test_the_card_counts_discarded_rounds_and_undecided_posts(stocked, run):
    split = {"ali": lambda _: "hate", "mei": lambda _: "non-hate"}
    run("bad", split, size=12)
    kappa = annotate.agreement(stocked, "bad").fleiss_kappa
    annotate.discard_round(stocked, "bad")
    annotate.new_round(stocked, "empty", size=5)
    annotate.discard_round(stocked, "empty")
    labelled = run("r1", size=50)
    run("tied", split | {"siva": lambda _: "skip"}, size=4)
    annotate.new_round(stocked, "waiting", size=3)
    corpus.make_release(stocked, "1.0.0")
    workflow.forget(stocked, workflow.plan_forgetting(stocked, labelled[:1]))
    card = card_of(stocked, "1.0.1")
    assert "**Round bad was discarded**, and its 36 votes" in card and "empty" not in card
    assert f"On its 12 posts, Fleiss' kappa was {kappa}." in card
    assert "> 36 votes in 1 round were discarded" in card
    assert "**4 posts with votes are undecided**" in card
    assert "3 posts were drawn for annotation, and have no vote" in card
    assert "were re-annotated" not in card
