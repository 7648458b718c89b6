"""Videos stay in one split, and where they cannot, every test score says so."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring import collect, corpus, train, workflow
from saring.corpus.selection import select_rows
from saring.corpus.splits import SPLITS, Unit, place
from saring.corpus.threads import place_by_thread, threads_of
from saring.train.data.hub import hub_splits
from saring.train.data.splits import resamples
from saring.train.experiments import compare, evaluate

USUAL = (0.8, 0.1, 0.1)
SAME = "are from the same videos or threads"


@pytest.fixture
def comments(add, invent):
    """comments(n, videos) imports n labelled comments, whose ids start with their video's."""

    def import_comments(count, videos, batch="a"):
        rows = [
            (f"v{n % videos}-{batch}{n}", text, "hate" if "bodoh" in text else "non-hate")
            for n, text in enumerate(invent(count, seed=batch))
        ]
        add([(*row, video(row[0])) for row in rows], ["id", "text", "label", "video_id"])

    return import_comments


def video(post):
    return post.partition("-")[0]


def splits_by_video(rows):
    return Counter(name for name, _ in {(video(post), row["split"]) for post, row in rows.items()})


def test_videos_stay_whole_as_the_corpus_grows(project, comments, release):
    comments(300, videos=20)
    first = release("1.0.0")
    assert Counter(row["split"] for row in first.values()) == {
        "train": 240,
        "validation": 30,
        "test": 30,
    }
    comments(200, videos=25, batch="b")
    second = release("1.1.0")
    assert set(splits_by_video(second).values()) == {1} and len(second) == 500
    assert all(second[post]["split"] == row["split"] for post, row in first.items())
    assert "same-thread" not in {f.kind for f in corpus.audit_release(project, "1.1.0").findings}
    card = (project.releases / "1.1.0" / "README.md").read_text(encoding="utf-8")
    assert "No test post shares its video" in card
    assert train.fit(project, "ngram", release="1.1.0").leakage is None


@pytest.mark.parametrize(("splits", "folds"), [(5, None), (None, 5)])
def test_resamples_keep_videos_whole_and_differ(project, comments, release, splits, folds):
    comments(300, videos=14)
    release("1.0.0")
    parts = resamples(corpus.open_release(project, "1.0.0"), splits, folds, grouped=True)
    for part in parts:
        videos = [{video(post.id) for post in getattr(part, name)} for name in SPLITS]
        assert sum(map(len, videos)) == 14 and part.leakage is None
    assert len({frozenset(part.test) for part in parts}) > 3


def test_with_too_few_videos_every_score_says_so(project, comments, saring):
    comments(200, videos=3)
    at = ["-C", project.root]
    printed = saring(*at, "corpus", "release", "1.0.0").out
    assert f"20 of the 20 test posts {SAME}" in printed
    findings = corpus.audit_release(project, "1.0.0").findings
    assert [finding.rows for finding in findings if finding.kind == "same-thread"] == [20]
    assert SAME in saring(*at, "train", "fit", "ngram", "--release", "1.0.0").out
    assert SAME in saring(*at, "train", "models").out
    assert SAME in saring(*at, "train", "models", "--json").json["models"][0]["leakage"]
    assert SAME in saring(*at, "train", "evaluate", "ngram").out
    assert SAME in evaluate(project, "ngram").leakage
    other = train.load_recipe("ngram", settings={"name": "other", "ngram.c": 4})
    comparison = compare(project, ["ngram", other], release="1.0.0", splits=2)
    assert f"40 of the 40 test posts over 2 runs {SAME}" in comparison.notes[0]
    for path in (
        project.releases / "1.0.0" / "README.md",
        *(project.models / "ngram" / name for name in ("README.md", "report.html")),
        *(comparison.folder / name for name in ("table.md", "table.tex", "table.csv")),
        *(comparison.folder / name for name in ("tests.csv", "report.html")),
    ):
        assert SAME in path.read_text(encoding="utf-8"), path


def test_a_releases_folder_and_its_export_say_so_too(project, comments, write_csv, caplog):
    comments(200, videos=3)
    made = corpus.make_release(project, "1.0.0")
    assert SAME in made.leakage
    assert train.fit(project, "ngram", dataset=str(made.folder)).leakage == made.leakage
    assert hub_splits(str(made.folder), None).leakage == made.leakage
    rows = corpus.open_release(project, "1.0.0").records("test")
    same = write_csv("same.csv", ["text", "label"], [(row["text"], "hate") for row in rows])
    assert evaluate(project, "ngram", same).leakage == made.leakage
    other = write_csv("other.csv", ["id", "text", "label"], [(rows[0]["id"], "lain", "hate")])
    assert evaluate(project, "ngram", other).leakage is None

    workflow.forget(project, workflow.plan_forgetting(project, [rows[0]["id"]]))
    for file in (None, same):
        caplog.clear()
        evaluate(project, "ngram", file)
        assert caplog.text.count("which was withdrawn") == 1


@pytest.mark.parametrize("column", ["parent", "title"])
def test_parents_or_titles_alone_keep_threads_whole(add, labelled, release, column):
    rows = []
    for n, (_, text, label) in enumerate(labelled(300)):
        parent = f"v{n % 20}-{n - 20}" if n >= 20 else ""
        detail = parent if column == "parent" else f"Tajuk {n % 20}"
        rows.append((f"v{n % 20}-{n}", text, label, detail))
    add(rows, ["id", "text", "label", column])
    assert [*splits_by_video(release("1.0.0")).values()] == [1] * 20


def test_threads_are_found_through_chains_cycles_and_titles(project, add):
    posts = [
        *((f"long-{n}", f"long-{n + 1}", "", "", "") for n in range(1500)),
        *((f"cycle-{n}", f"cycle-{(n + 1) % 3}", "", "", "") for n in range(5)),
        ("self-1", "self-1", "", "", ""),
        ("orphans-1", "missing", "", "", ""),
        ("orphans-2", "missing", "", "", ""),
        ("named-1", "", "", "", "tiktok"),
        ("named-2", "named-1", "video", "Tajuk", "tiktok"),
        ("named-3", "named-2", "", "", "tiktok"),
        ("named-4", "", "", "Tajuk", "tiktok"),
        ("elsewhere-1", "", "", "Tajuk", "facebook"),
        ("alone-1", "", "", "", ""),
    ]
    header = ["id", "parent", "thread", "title", "platform", "text", "label"]
    add([(*post, f"komen {post[0]}", "hate") for post in posts], header)
    threads = threads_of(project, [post[0] for post in posts])
    assert len(threads) == len(posts) - 1 and "alone-1" not in threads
    pairs = {(video(post), thread) for post, thread in threads.items()}
    assert len(pairs) == len({*threads.values()}) == 6
    assert len({*threads_of(project, ["long-0", "long-1499"]).values()}) == 1


def test_posts_of_a_leaking_release_keep_their_splits(project, comments, release):
    comments(200, videos=20)
    first = release("1.0.0", on=project.with_setting("split.by_thread", False))
    assert max(splits_by_video(first).values()) == 3
    comments(200, videos=40, batch="b")
    second = release("1.1.0", on=project.with_setting("split.by_thread", True))
    assert all(second[post]["split"] == row["split"] for post, row in first.items())
    trained = {video(post) for post, row in second.items() if row["split"] == "train"}
    tested = [post for post in second.keys() - first if second[post]["split"] == "test"]
    assert tested and trained.isdisjoint(map(video, tested))


def test_a_models_labels_bring_no_held_out_video_into_train(
    project, comments, release, invent, write_csv
):
    comments(200, videos=20)
    trained = {video(post) for post, row in release("1.0.0").items() if row["split"] == "train"}
    more = [(f"v{n}-m", text, f"v{n}") for n, text in enumerate(invent(20, seed="m"))]
    collect.import_posts(project, write_csv("more.csv", ["id", "text", "video_id"], more))
    labels = {post: ("hate", "models") for post, _, _ in more}
    with project.write() as db:
        rows = select_rows(project, db, 1, as_given=False, by_model=labels).rows
    assert {video(row["id"]) for row in rows if row["id"] in labels} == trained


def test_gold_under_every_video_and_copies_between_them_cause_no_leak():
    units = [Unit(str(n), "ab"[n % 2], "gold" if n % 20 == 0 else None) for n in range(400)]
    threads = [str(n // 20) for n in range(400)]
    copies = [(n, n + 21) for n in range(1, 380, 20)]
    placed = place_by_thread(units, copies, threads, USUAL, "")
    assert len({(threads[index], split) for index, split in placed.splits.items()}) == 20
    assert Counter(placed.splits.values())["test"] >= 30
    assert set(placed.held_out.values()) == {"gold", "ties-splits"}


def test_a_clean_test_split_is_kept_clean_however_lopsided():
    earlier = [*["train"] * 8, "validation", "test"]
    units = [Unit(str(n), "a", split=split) for n, split in enumerate(earlier)]
    units += [Unit(str(n), "a") for n in range(10, 110)]
    placed = place_by_thread(units, [], [*"0123456789", *"0" * 100], USUAL, "")
    assert {placed.splits[index] for index in range(10, 110)} == {"train"}


@pytest.mark.parametrize("videos", [2, 4])
@pytest.mark.parametrize("earlier_thread", [lambda n: None, str, lambda n: str(n // 10)])
def test_too_few_new_videos_are_split_by_post_after_any_release(videos, earlier_thread):
    earlier = [*["train"] * 80, *["validation"] * 10, *["test"] * 10]
    units = [Unit(str(n), "a", split=split) for n, split in enumerate(earlier)]
    units += [Unit(str(n), "a") for n in range(100, 800)]
    threads = [*map(earlier_thread, range(100)), *(f"v{n % videos}" for n in range(700))]
    placed = place_by_thread(units, [], threads, USUAL, "")
    assert Counter(placed.splits.values()) == {"train": 640, "validation": 80, "test": 80}


def test_the_card_speaks_only_of_the_threads_that_are_known(
    project, add, invent, comments, release
):
    def card(version):
        return (project.releases / version / "README.md").read_text(encoding="utf-8")

    tweets = [(f"t{n}", text, ("hate", "non-hate")[n % 2]) for n, text in enumerate(invent(100))]
    add(tweets, ["id", "text", "label"])
    release("1.0.0")
    comments(4, videos=1)
    release("1.1.0")
    assert "video or thread" not in card("1.0.0") + card("1.1.0")
    comments(200, videos=20, batch="b")
    rows = release("1.2.0")
    tested = sum(row["split"] == "test" for post, row in rows.items() if post.startswith("v"))
    assert f"known for {tested} of the test posts and {204 - tested} of the rest" in card("1.2.0")
    assert "No test post shares" not in card("1.2.0")


@given(st.data())
def test_threads_move_no_placed_post_and_part_no_copies(data):
    size = data.draw(st.integers(2, 40))
    earlier = st.sampled_from([None, None, None, *SPLITS])
    units = [Unit(str(n), "ab"[n % 2], None, data.draw(earlier)) for n in range(size)]
    threads = [data.draw(st.sampled_from([None, *"abcdefghijkl"])) for _ in units]
    index = st.integers(0, size - 1)
    ties = data.draw(st.lists(st.tuples(index, index), max_size=size // 3))
    placed, plain = place_by_thread(units, ties, threads, USUAL, ""), place(units, ties, USUAL, "")
    assert sorted([*placed.splits, *placed.held_out]) == list(range(size))
    assert all(placed.splits.get(n) == plain.splits.get(n) for n in range(size) if units[n].split)
    assert all(len({*map(placed.splits.get, tie)} - {None}) <= 1 for tie in ties)
