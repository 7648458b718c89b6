"""A post's keywords follow the settings, also when those change after the import."""

import json

import pytest

from saring import annotate, collect, corpus, train
from saring.train.experiments import evaluate

PEOPLE = ["ali", "mei", "siva"]


@pytest.fixture
def texts(invent):
    """Every fifth post has the new keyword. Some have an old one."""
    return {f"p{n}": text + " Cina" * (n % 5 == 0) for n, text in enumerate(invent(200))}


@pytest.fixture
def changed(project, texts, write_csv):
    project = project.with_setting("filters.language", "off")
    collect.import_posts(project, write_csv("posts.csv", ["id", "text"], texts.items()))
    collect.filter_posts(project)
    return project.with_setting("keywords", ["cina"])


def test_draws_and_exports_follow_the_settings(changed, texts, tmp_path):
    wanted = {post for post, text in texts.items() if "Cina" in text}
    annotate.new_round(changed, "r", size=40, annotators=PEOPLE, draw="keyword")
    assert set(annotate.round_draws(changed)[0].posts) == wanted
    collect.export_posts(changed, tmp_path / "posts.jsonl")
    rows = map(json.loads, (tmp_path / "posts.jsonl").read_text(encoding="utf-8").splitlines())
    expected = {post: ["cina"] * (post in wanted) for post in texts}
    assert {row["id"]: row["keywords"] for row in rows} == expected
    kept = collect.kept_keywords(changed)
    assert {post: json.loads(keywords) for post, keywords in kept.items()} == expected


def test_reports_cards_and_scores_follow_the_settings(changed, texts, write_csv):
    votes = [
        (post, *["hate" if "bodoh" in text else "non-hate"] * 3) for post, text in texts.items()
    ]
    annotate.import_votes(changed, write_csv("votes.csv", ["id", *PEOPLE], votes), "r")
    annotate.close_round(changed, "r")
    report = annotate.write_report(changed, "r").read_text(encoding="utf-8")
    assert "<tr><td>cina</td><td>40</td>" in report and "<td>bodoh</td>" not in report
    card = (corpus.make_release(changed, "1.0.0").folder / "README.md").read_text(encoding="utf-8")
    assert "40 posts hold one of the" in card and "| cina |" in card and "| bodoh |" not in card
    train.fit(changed, "ngram", release="1.0.0")
    again = changed.with_setting("keywords", ["bodoh"])
    slices = evaluate(again, "ngram", by=["keywords"]).by["keywords"]
    assert [part.value for part in slices] == ["(none)", "bodoh"]
    assert corpus.verify_release(again, "1.0.0").ok
