import json
import shutil
import subprocess
import sys
from collections import Counter
from itertools import count

import pytest

from saring import annotate, collect, corpus
from saring.core import InputError, ProjectError, open_project


def vote(project, write_csv, name, rows, kind=""):
    """Run round `name` on the posts of `rows`, with three people agreeing on each label."""
    listed = write_csv(f"{name}.csv", ["id", "kind"], [(post, kind) for post, _ in rows])
    annotate.new_round(project, name, annotators=["ali", "mei", "siva"], posts=listed)
    cast = [(post, label, label, label) for post, label in rows]
    annotate.import_votes(project, write_csv("v.csv", ["item", "ali", "mei", "siva"], cast), name)
    annotate.close_round(project, name)


def test_stratified_80_10_10_and_masked(add, labelled, release):
    add([*labelled(149), ("m", "@ali tengok https://t.co/x atau emel a@b.my", "non-hate")])
    rows = release("1.0.0")
    assert Counter((row["split"], row["label"]) for row in rows.values()) == {
        ("train", 0): 80, ("train", 1): 40,
        ("validation", 0): 10, ("validation", 1): 5,
        ("test", 0): 10, ("test", 1): 5,
    }  # fmt: skip
    assert rows["m"]["text"] == "@USER tengok [URL] atau emel [EMAIL]"


@pytest.mark.slow
def test_plain_datasets_opens_it_with_names_and_pseudonymous_votes(
    project, write_csv, labelled, tmp_path
):
    project = project.with_setting("labels", ["no", "yes"])
    rows = [
        (p, text, *["yes" if label == "hate" else "no"] * 2, "no")
        for p, text, label in labelled(60)
    ]
    annotate.import_votes(
        project, write_csv("v.csv", ["item", "text", "ali", "mei", "siva"], rows), "r"
    )
    annotate.close_round(project, "r")
    folder = corpus.make_release(project, "1.0.0").folder
    script = (
        "import datasets, json, sys; d = datasets.load_dataset(sys.argv[1], cache_dir=sys.argv[2]);"
        "assert not any(name.startswith('saring') for name in sys.modules);"
        "print(json.dumps([d.num_rows, d['test'].features['label'].names, d['test'].to_list()]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, folder, tmp_path / "cache"])
    sizes, names, test = json.loads(printed)
    assert (sizes, names) == ({"train": 48, "validation": 6, "test": 6}, ["no", "yes"])
    for row in test:
        assert row["label"] == ("bodoh" in row["text"])
        assert [(v["annotator"], v["label"]) for v in row["votes"]] == [
            ("annotator-1", row["label"]), ("annotator-2", row["label"]), ("annotator-3", 0),
        ]  # fmt: skip
    written = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert b"siva" not in written


def test_growth_moves_no_post_and_a_resplit_says_so(project, add, labelled, release):
    add(labelled(60))
    first = release("1.0.0")
    add(labelled(90, "q"))
    second = release("1.1.0")
    assert all(second[post]["split"] == row["split"] for post, row in first.items())
    changes = corpus.diff_releases(project, "1.0.0", "1.1.0")
    assert [len(some) for some in vars(changes).values()] == [90, 0, 0, 0, 0]
    assert {change.cause for change in changes.added} == {"imported from labelled-1.csv"}
    release("2.0.0", resplit=True)
    assert {change.cause for change in corpus.diff_releases(project, "1.1.0", "2.0.0").moved} == {
        "full re-split"
    }
    cards = [
        (project.releases / version / "README.md").read_text("utf-8")
        for version in ("1.1.0", "2.0.0")
    ]
    assert ["re-split** since version 1.1.0" in card for card in cards] == [False, True]


def test_near_copies_and_by_choice_authors_share_a_split(project, add, labelled, release):
    rows = [(*row, f"author{n % 40}") for n, row in enumerate(labelled(120))]
    rows += [(f"c{post}", f"{text} weh", label, "") for post, text, label, _ in rows[:30]]
    add(rows, ("id", "text", "label", "author"))
    made = release("1.0.0", project.with_setting("split.by_author", True))
    together = [(f"p{n}", f"cp{n}") for n in range(30)] + [
        (f"p{n}", f"p{n + 40}") for n in range(80)
    ]
    for post, other in together:
        assert (made[post]["split"], made[post]["group"]) == (
            made[other]["split"],
            made[other]["group"],
        )


def test_a_test_post_that_becomes_gold_is_held_out(project, add, labelled, release, write_csv):
    add(labelled(60))
    tested = [post for post, row in release("1.0.0").items() if row["split"] == "test"]
    add(fresh := labelled(30, "q"))
    gold = [(tested[0], "hate"), *((post, label) for post, _, label in fresh)]
    annotate.import_gold(project, write_csv("gold.csv", ["id", "label"], gold))
    rows = release("1.1.0")
    assert [post for post, row in rows.items() if row["split"] == "test"] == tested[1:]
    (removed,) = corpus.diff_releases(project, "1.0.0", "1.1.0").removed
    assert (removed.id, "is gold" in removed.cause) == (tested[0], True)


def test_model_drawn_posts_stay_out_of_test(project, add, labelled, release, write_csv):
    add(labelled(40))
    drawn = labelled(30, "q")
    collect.import_posts(
        project, [write_csv("raw.csv", ["id", "text"], [row[:2] for row in drawn])]
    )
    collect.filter_posts(project)
    scores = [(post, '{"non-hate": 0.5, "hate": 0.5}') for post, _, _ in drawn]
    scores = write_csv("scores.csv", ["id", "probabilities"], scores)
    annotate.new_round(project, "r", annotators=["a", "b", "c"], draw="uncertain", scores=scores)
    cast = [(post, label, label, label) for post, _, label in drawn]
    annotate.import_votes(project, write_csv("v.csv", ["item", "a", "b", "c"], cast), "r")
    annotate.close_round(project, "r")
    splits = Counter((post[0], row["split"]) for post, row in release("1.0.0").items())
    assert (splits["q", "test"], splits["p", "test"], splits.total()) == (0, 7, 70)


def test_conflicts_are_reported_and_a_round_settles_them(
    project, add, labelled, release, write_csv, tmp_path
):
    rows = labelled(60)
    add(
        [
            *rows,
            ("same", rows[1][1], "non-hate"),
            ("x", rows[0][1].upper(), "non-hate"),
            ("y", rows[0][1], "hate"),
        ]
    )
    made = corpus.make_release(project, "1.0.0")
    assert (made.left_out, made.conflicts) == ({"conflicting-labels": 3, "copy": 1}, 1)
    assert release("1.0.1", project.with_setting("split.conflicts", "majority"))["p0"]["label"] == 1
    assert len(release("1.0.2", as_given=True)) == 63

    corpus.write_findings(
        corpus.audit_release(project, "1.0.0"), tmp_path / "ids.csv", ["conflicting-labels"]
    )
    assert (tmp_path / "ids.csv").read_text("utf-8-sig").split() == [
        "id,kind",
        "p0,conflicting-labels",
    ]
    vote(project, write_csv, "review", [("p0", "non-hate")])
    assert release("1.1.0")["p0"]["label"] == 0
    assert corpus.open_release(project, "1.1.0").manifest["conflicts"] == []
    (change,) = corpus.diff_releases(project, "1.0.1", "1.1.0").relabelled
    assert (change.before, change.after, change.cause) == (
        "hate",
        "non-hate",
        "unanimous in round review",
    )


def test_a_test_label_changed_as_a_suspect_is_flagged(project, add, labelled, release, write_csv):
    add(labelled(60))
    post = next(p for p, row in release("1.0.0").items() if row["split"] == "test" and row["label"])
    vote(project, write_csv, "review", [(post, "non-hate")], kind="suspect-label")
    assert [p for p, row in release("1.1.0").items() if row["changed_as_suspect"]] == [post]
    assert "1 test label was changed" in (project.releases / "1.1.0" / "README.md").read_text(
        "utf-8"
    )


def test_as_given_keeps_every_row_as_it_was(project, add, labelled, release):
    rows = [*labelled(40), ("d", "@ali  SAMA", "hate"), ("d", "@ali  SAMA", "non-hate")]
    add(rows)
    made = sorted(release("1.0.0", as_given=True).values(), key=lambda row: row["position"])
    assert [(row["text"], ["non-hate", "hate"][row["label"]]) for row in made] == [
        r[1:] for r in rows
    ]
    assert "Released as given" in (project.releases / "1.0.0" / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("rows", "message"), [(0, "No post has a label"), (6, "too small to split: its 6 usable posts")]
)
def test_too_little_to_release(project, add, labelled, rows, message):
    if rows:
        add(labelled(rows))
    before = project.database.read_bytes()
    with pytest.raises(ProjectError, match=message):
        corpus.make_release(project, "1.0.0")
    assert (project.database.read_bytes(), corpus.list_releases(project)) == (before, [])


def test_the_card_leaves_out_what_is_not_known(project, add, labelled):
    add(labelled(40))
    card = (corpus.make_release(project, "1.0.0").folder / "README.md").read_text("utf-8")
    assert not any(
        word in card for word in ("kappa", "icen", "Citation", "funnel", "dated", "None")
    )
    project = project.with_setting("dataset.title", "<b>Korpus</b> | *satu*")
    project = project.with_setting("dataset.licence", "cc-by-4.0")
    card = (corpus.make_release(project, "1.0.1").folder / "README.md").read_text("utf-8")
    assert "license:" not in card and r"# \<b\>Korpus\</b\> \| \*satu\*" in card


@pytest.mark.slow
def test_killed_at_each_write_it_leaves_nothing_and_gives_the_same_bytes(
    project, add, labelled, killed_at, tmp_path
):
    add(labelled(40))
    digests = set()
    for write in count(1):
        copy = open_project(shutil.copytree(project.root, tmp_path / f"project-{write}"))
        killed = killed_at(write, "-C", copy.root, "corpus", "release", "1.0.0")
        if not corpus.list_releases(copy):
            corpus.make_release(copy, "1.0.0")
        assert [path.name for path in copy.releases.iterdir()] == ["1.0.0"]
        assert corpus.verify_release(copy, "1.0.0").ok
        digests.add(corpus.open_release(copy, "1.0.0").digest)
        if not killed:
            break
    assert write > 3 and len(digests) == 1


def test_a_resplit_that_was_interrupted_takes_no_effect(add, labelled, release, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    add(labelled(40))
    first = release("1.0.0")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("saring.corpus.releases.builder.audit_rows", interrupt)
        release("2.0.0", resplit=True)
    assert release("1.1.0") == first


def test_as_given_still_masks_what_was_not_imported(project, add, labelled, release, write):
    add(labelled(40))
    votes = write("v.csv", "item,text,a,b\nown,@ali 012-3456789,hate,hate\n")
    annotate.import_votes(project, votes, "r")
    annotate.close_round(project, "r")
    assert release("1.0.0", as_given=True)["own"]["text"] == "@USER [PHONE]"


def test_a_mistyped_licence_is_refused_before_it_is_sealed(project, add, labelled):
    add(labelled(40))
    with pytest.raises(InputError, match=r"did you mean 'cc-by-4\.0'"):
        corpus.make_release(project.with_setting("dataset.licence", "CC BY 4.0"), "1.0.0")
    assert corpus.list_releases(project) == []
