import re
import shlex
from pathlib import Path

import pytest

from saring import annotate, collect, corpus, train, workflow
from saring.core import InputError, init_project
from saring.core.tables import read_table
from saring.train.data.splits import resamples


def rows_of(project, version):
    return {row["id"]: row for row in corpus.open_release(project, version).records()}


def card_of(project, version):
    return (project.releases / version / "README.md").read_text(encoding="utf-8")


def test_the_report_lists_what_a_model_doubts(voted, ask, server, texts, truth, browser):
    doubts = {texts["p1"]: "hate", texts["p2"]: "hate", texts["p10"]: "hate", texts["p4"]: "sorry"}
    server.answer = lambda post, _: doubts.get(post) or truth(post)
    report, listed = (
        voted.rounds / "round-1" / name for name in ("report.html", "models/review.xlsx")
    )
    assert "Models" not in report.read_text(encoding="utf-8") and not listed.exists()
    ask("round-1", "--model", "<b>tiny</b>")
    page = browser.new_page()
    page.goto(annotate.write_report(voted, "round-1").as_uri())
    assert page.locator("tr", has_text="1 refused").locator("td").nth(2).inner_text() == "90"
    assert "<b>tiny</b> at" in page.locator("details").text_content()
    assert [row.cells["id"] for row in read_table(listed).rows] == ["p1", "p2"]

    workflow.forget(voted, workflow.plan_forgetting(voted, ["p1"]))
    assert annotate.list_model_runs(voted)[0].votes == 88
    made = annotate.new_round(voted, "again", posts=listed)
    assert (made.kind, made.posts) == ("review", 1)


def test_model_labels_join_train_alone_and_only_on_request(voted, ask, server, tmp_path):
    first = corpus.make_release(voted, "1.0.0")
    ask("round-1")
    with pytest.raises(InputError, match="--new N"):
        corpus.make_release(voted, "1.1.0", model_labels="tiny")
    assert "--model-labels tiny" in ask("extra", "--new", 60).out
    assert corpus.make_release(voted, "1.0.1").digest == first.digest
    assert "odel-labelled" not in card_of(voted, "1.0.1")

    made = corpus.make_release(voted, "1.1.0", model_labels="tiny")
    before, after = rows_of(voted, "1.0.0"), rows_of(voted, "1.1.0")
    added = [after.pop(post) for post in after.keys() - before.keys()]
    assert after == before and made.model_labelled == len(added) == 60
    marks = {(row["split"], row["decided_by"], row["testable"], len(row["votes"])) for row in added}
    assert marks == {("train", "model", False, 0)}
    card, release = card_of(voted, "1.1.0"), corpus.open_release(voted, "1.1.0")
    assert "**It passed the alternative annotator test**" in card and "Choose exactly one" in card
    assert server.url not in card + str(release.manifest) and "siva" not in str(release.manifest)
    assert (
        release.manifest["agreement"] == corpus.open_release(voted, "1.0.0").manifest["agreement"]
    )
    for parts in (
        *resamples(release, 3, None, grouped=True),
        *resamples(release, None, 3, grouped=False),
    ):
        assert {row["id"] for row in added} <= {post.id for post in parts.train}
    assert corpus.make_release(voted, "1.2.0").digest == first.digest

    exported = corpus.export_release(voted, "1.1.0", tmp_path / "corpus.csv").output
    imported = corpus.import_corpus(init_project(tmp_path / "other"), exported)
    assert (imported.added, imported.skipped) == (90, 60)

    done = workflow.forget(voted, workflow.plan_forgetting(voted, [added[0]["id"]]))
    (patch,) = [withdrawn.replaced_by for withdrawn in done.withdrawn]
    assert "**59 training posts" in card_of(voted, patch)


@pytest.mark.parametrize(("tested", "verdict"), [(90, "did not pass"), (0, "is untested")])
def test_copies_stay_out_and_the_card_gives_a_bad_result(voted, texts, write_csv, tested, verdict):
    corpus.make_release(voted, "1.0.0")
    split = {row["split"]: row for row in rows_of(voted, "1.0.0").values()}
    copies = [(name, f"{row['text']} haha") for name, row in split.items()]
    copies += [("same", split["train"]["text"].upper()), ("p200", texts["p200"])]
    rows = [(*post, "hate") for post in [*copies, *[*texts.items()][:tested]]]
    annotate.import_votes(
        voted, write_csv("m.csv", ["id", "text", "gpt"], rows), "m", models=["gpt"]
    )
    made = corpus.make_release(voted, "1.1.0", model_labels="gpt")
    assert made.left_out == {"near-held-out": 2, "labelled-by-people": 1}
    released = rows_of(voted, "1.1.0")
    assert {post for post, row in released.items() if row["decided_by"] == "model"} == {
        "train",
        "p200",
    }
    assert released["train"]["group"] == released[split["train"]["id"]]["group"]
    assert verdict in card_of(voted, "1.1.0")

    # A detector may have learned from it, so people's label cannot take it to another split.
    votes = write_csv("v.csv", ["id", "ali", "mei"], [("p200", "non-hate", "non-hate")])
    annotate.import_votes(voted, votes, "round-2")
    annotate.close_round(voted, "round-2")
    corpus.make_release(voted, "1.2.0", model_labels="gpt")
    row = rows_of(voted, "1.2.0")["p200"]
    assert (row["decided_by"], row["label"], row["split"]) == ("unanimous", 0, "train")


@pytest.mark.slow
def test_the_how_to_runs(voted, saring, server, texts, write_csv, monkeypatch):
    monkeypatch.chdir(voted.root)
    corpus.make_release(voted, "1.0.0")
    train.fit(voted, "ngram", release="1.0.0")
    collect.export_posts(voted, "posts.csv")
    train.predict(voted, "ngram", "posts.csv", output="scores.csv")
    write_csv("project/votes.csv", ["id", "gpt"], [(post, "hate") for post in [*texts][:9]])
    page = Path(__file__).parents[3].joinpath("docs/how-to/models.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```sh\n(.*?)```", re.sub(r"http://\S+/v1", server.url, page), re.DOTALL)
    for line in "".join(blocks).splitlines():
        ran = saring(*shlex.split(line)[1:])
        assert ran.status == 0, (line, ran.err)
    assert sum(row["decided_by"] == "model" for row in rows_of(voted, "1.1.0").values()) == 200
