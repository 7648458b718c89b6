"""A function that takes a table takes a DataFrame too."""

from pandas import DataFrame

from saring import annotate, collect, corpus, train, workflow
from saring.train.experiments import evaluate


def test_a_campaign_from_a_notebook(project, invent):
    posts = DataFrame({"id": [f"p{n}" for n in range(150)], "text": invent(150)})
    posts["label"] = ["hate" if "bodoh" in text else "non-hate" for text in posts.text]
    posts["probabilities"] = [{"hate": n / 150, "non-hate": 1 - n / 150} for n in range(150)]
    assert collect.import_posts(project, posts[["id", "text"]]).added == 150
    collect.filter_posts(project)
    assert annotate.import_gold(project, posts[:2]).added == 2
    team = {"annotators": ["a", "b", "c"], "size": 3}
    assert annotate.new_round(project, "listed", posts=posts[2:5], **team).posts == 3
    assert annotate.new_round(project, "ranked", scores=posts, draw="likeliest", **team).posts == 3
    rulings = posts[2:4].rename(columns={"id": "item"})
    assert annotate.import_rulings(project, "listed", rulings).added == 2
    sample = posts[["id", "label"]].sample(60, random_state=0)
    assert workflow.estimate_shares(None, posts, labels=sample).sample == 60
    assert workflow.plan_forgetting(project, [], file=posts[:1]).posts == ["p0"]
    on_x = DataFrame({"id": [1294030472427835393], "platform": ["x"]})
    assert collect.plan_lookup(project, on_x).ids["x"] == ["1294030472427835393"]

    corpus.import_corpus(project, posts[10:140][["text", "label"]])
    corpus.make_release(project, "1.0.0")
    model = train.fit(project, "ngram", release="1.0.0").folder
    assert evaluate(project, model, file=posts[140:]).scores.accuracy > 0.5
