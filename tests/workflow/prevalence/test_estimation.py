import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from saring import annotate, collect, corpus, train
from saring.core import InputError, ProjectError, init_project, open_project
from saring.core.tables import LABEL, read_table, write_table
from saring.workflow import estimate_shares, find_posts, forget, plan_forgetting
from saring.workflow.prevalence.prediction_powered import Scored, ppi_share

POSTS = 600


def hateful(text):
    return "hate" if "bodoh" in text else "non-hate"


def answer(project, name, label=hateful):
    for path in project.rounds.glob(f"{name}/*.xlsx"):
        book = openpyxl.load_workbook(path)
        for _, text, *_, cell, _ in book["posts"].iter_rows(min_row=2):
            cell.value = label(text.value)
        book.save(path)


def label_round(project, name, size, label=hateful, **options):
    annotate.new_round(project, name, size=size, **options)
    finish(project, name, label)


def finish(project, name, label=hateful):
    annotate.push_round(project, name)
    answer(project, name, label)
    annotate.pull_round(project, name)
    annotate.close_round(project, name)


def add_posts(project, texts, prefix="p", judge=True):
    rows = [
        {"id": f"{prefix}{n}", "text": text, "date": f"2026-0{1 + n % 2}-15", "state": "ab"[n < 90]}
        for n, text in enumerate(texts)
    ]
    write_table(file := project.root.with_name(f"{prefix}.csv"), [*rows[0]], rows)
    collect.import_posts(project, [file])
    if judge:
        collect.filter_posts(project)


def write_scores(path, posts, labels=("non-hate", "hate")):
    """`posts` has each id's score for the second label, and its other cells."""
    rows = [
        {"id": post, "label": labels[p > 0.5], "probabilities": {labels[0]: 1 - p, labels[1]: p}}
        | cells
        for post, (p, cells) in posts.items()
    ]
    write_table(path, [*rows[0]], rows)
    return path


def score(project, **options):
    """A detector that ranks well, and flags too little."""
    with project.read() as db:
        texts = dict(db.execute("SELECT id, text FROM posts").fetchall())
    noise = np.random.default_rng(0).random(len(texts)).tolist()
    posts = {
        post: (0.2 * ("bodoh" in text) + 0.4 * chance, {})
        for (post, text), chance in zip(texts.items(), noise, strict=True)
    }
    return write_scores(project.root.with_name("scores.csv"), posts, **options)


def hate_ids(project):
    return [hit.id for hit in find_posts(project, "bodoh", limit=POSTS).posts]


def holds(result, truth):
    return result.low <= truth <= result.high


@pytest.fixture(scope="module")
def stocked_once(tmp_path_factory, invent):
    project = init_project(tmp_path_factory.mktemp("stocked") / "p")
    changes = {"annotation.annotators": ["ali"], "annotation.votes_per_post": 1}
    project = project.with_settings(changes | {"keywords": ["bodoh", "kucing", "tak"]})
    add_posts(project, invent(POSTS))
    assert collect.funnel(project).kept == POSTS
    return project


@pytest.fixture
def stocked(stocked_once, tmp_path):
    """A third of its posts are hate."""
    return open_project(shutil.copytree(stocked_once.root, tmp_path / "p"))


def test_random_rounds_in_turn_are_one_sample(stocked, saring):
    label_round(stocked, "one", 40)
    label_round(stocked, "two", 60)
    annotate.new_round(stocked, "open", size=30)
    command = ("-C", stocked.root, "annotate", "estimate", "--scores", score(stocked))
    ran = saring(*command, "--json")
    result = ran.json
    assert (result["rounds"], result["sample"], result["posts"]) == (["one", "two"], 100, POSTS)
    assert "Round open is not in the sample" in ran.err
    hate, other = result["shares"]["hate"], result["shares"]["non-hate"]
    assert result["plain_count"]["hate"] < hate["low"] < 1 / 3 < hate["high"]
    assert hate["value"] + other["value"] == pytest.approx(1)
    assert saring(*command, "--round", "two", "--json").json["sample"] == 60
    assert "30 of its 30 posts without" in saring(*command, "--round", "open").error
    assert "not the platform" in saring(*command).out


def test_posts_that_active_learning_took_are_counted_and_are_no_sample(stocked):
    scores = score(stocked)
    label_round(stocked, "likely", 150, draw="likeliest", scores=scores)
    for name, message in ((None, "No round was"), ("likely", "Round likely was not")):
        with pytest.raises(ProjectError, match=f"{message} drawn at random"):
            estimate_shares(stocked, scores, round_name=name)
    label_round(stocked, "random", 120)
    result = estimate_shares(stocked, scores)
    assert (result.posts, result.sample, result.counted, result.left_out) == (POSTS, 120, 150, {})
    final = annotate.final_labels(stocked).values()
    assert (
        np.mean([decision.label == "hate" for decision in final if decision.round == "random"])
        < 0.25
    )
    assert holds(result.shares["hate"], 1 / 3) and holds(result.labels_alone["hate"], 1 / 3)


def test_rounds_with_another_draw_between_them_are_not_pooled(stocked, caplog):
    scores = score(stocked)
    label_round(stocked, "early", 30)
    label_round(stocked, "likely", 30, draw="likeliest", scores=scores)
    label_round(stocked, "late", 50)
    result = estimate_shares(stocked, scores)
    assert (result.rounds, result.counted) == (["late"], 60)
    assert "drew from other posts than late" in caplog.text
    early = estimate_shares(stocked, scores, round_name="early")
    assert (early.sample, early.counted, early.posts) == (30, 0, POSTS)


def test_posts_that_could_not_have_been_drawn_are_left_out(stocked, invent, caplog):
    late = [text for text in invent(300, seed=7) if "bodoh" in text]
    add_posts(stocked, late[:50], "unfiltered", judge=False)
    label_round(stocked, "r", 100)
    add_posts(stocked, [*late[50:], "ok"], "later")
    label_round(stocked, "likely", 20, draw="likeliest", scores=(scores := score(stocked)))
    result = estimate_shares(stocked, scores)
    assert (result.posts, result.counted, [*result.left_out.values()]) == (POSTS, 0, [1, 100])

    with stocked.write() as db:
        db.execute("DELETE FROM pools")
        db.execute("UPDATE imports SET at = '2999' WHERE source = 'later.csv'")
    assert estimate_shares(stocked, scores).posts == POSTS + 50
    assert "has no record of its pool" in caplog.text


def test_a_new_post_does_not_take_an_erased_ones_place_in_the_pool(stocked, invent):
    label_round(stocked, "r", 40)
    forget(stocked, plan_forgetting(stocked, [f"p{POSTS - 1}"]))
    add_posts(stocked, invent(1, seed=9), "new")
    assert estimate_shares(stocked, score(stocked)).posts == POSTS - 1


def test_undecided_posts_may_have_any_label(stocked):
    label_round(stocked, "r", 150, lambda text: "skip" if "bodoh" in text else "non-hate")
    with pytest.raises(ProjectError, match="without a final label"):
        estimate_shares(stocked, score(stocked))
    result = estimate_shares(stocked, score(stocked), round_name="r")
    assert result.undecided > 30 and result.shares["hate"].value == 0
    assert holds(result.shares["hate"], 1 / 3)


def test_a_general_detectors_labels_need_not_be_the_projects(stocked):
    label_round(stocked, "r", 60)
    same_labels = estimate_shares(stocked, score(stocked))
    general = estimate_shares(stocked, score(stocked, labels=("non-abusive", "abusive")))
    assert general.shares["hate"].high == pytest.approx(same_labels.shares["hate"].high)
    assert general.plain_count == {"non-hate": None, "hate": None}
    with pytest.raises(InputError, match="scores are for low, high"):
        estimate_shares(stocked, score(stocked, labels=("low", "high")))


def test_groups(stocked, tmp_path):
    label_round(stocked, "r", 80)
    scores = score(stocked)
    result = estimate_shares(stocked, scores, by="keyword", output=tmp_path / "out.csv")
    assert result.groups["tak"].shares == result.shares
    assert (result.groups["bodoh"].posts, result.groups["bodoh"].shares["hate"].value) == (200, 1)
    assert result.plot.read_bytes().startswith(b"\x89PNG")
    rows = [row.cells for row in read_table(tmp_path / "out.csv", LABEL).rows]
    assert len(rows) == 8 and float(rows[1]["share"]) == result.shares["hate"].value
    states = estimate_shares(stocked, scores, by="State").groups
    assert {name: group.posts for name, group in states.items()} == {"a": 510, "b": 90}
    for by, message in (("stat", "did you mean 'state'"), ("id", "600 values")):
        with pytest.raises(InputError, match=message):
            estimate_shares(stocked, scores, by=by)


def test_without_scores_the_random_rounds_alone_are_the_sample(stocked, saring):
    assert (
        "No round was drawn at random" in saring("-C", stocked.root, "annotate", "estimate").error
    )
    annotate.new_gold_round(stocked, "gold", ["aminah"], size=30)
    finish(stocked, "gold")
    annotate.new_round(stocked, "mistake", size=20)
    label_round(stocked, "one", 70)
    annotate.discard_round(stocked, "mistake")
    label_round(stocked, "words", 60, draw="keyword")
    ran = saring("-C", stocked.root, "annotate", "estimate")
    assert "not in the sample: words (60 posts), mistake (20 posts)" in ran.out
    assert "not drawn at random" in ran.err and "plain count" not in ran.out
    result, final = estimate_shares(stocked), annotate.final_labels(stocked).values()
    assert (result.rounds, result.sample, result.posts) == (["gold", "one"], 100, POSTS)
    hits = sum(decision.label == "hate" and decision.round != "words" for decision in final)
    hate = result.shares["hate"]
    assert hate.value == pytest.approx(hits / 100) and 250 < result.more_labels["hate"] < 350
    peer = proportion_confint(hits, 100, method="jeffreys")
    assert (hate.low, hate.high) == pytest.approx(peer, abs=0.003)
    for options in ({"labels": "l.csv"}, {"unseen": True}):
        with pytest.raises(InputError, match="need --scores"):
            estimate_shares(stocked, **options)


@pytest.mark.parametrize("discarded", [False, True])
def test_what_picked_posts_left_behind_does_not_stand_for_all(stocked, discarded):
    annotate.new_round(stocked, "picked", ids=hate_ids(stocked)[:120])
    label_round(stocked, "random", 100)
    if discarded:
        annotate.discard_round(stocked, "picked")
    with pytest.raises(ProjectError, match="could not draw 120 posts"):
        estimate_shares(stocked, round_name="random")
    if discarded:
        label_round(stocked, "anew", 100)
    else:
        finish(stocked, "picked")
    result = estimate_shares(stocked)
    assert (result.posts, result.counted) == (POSTS, 100 if discarded else 120)
    assert holds(result.shares["hate"], 1 / 3)


def test_a_pilot_is_no_sample(stocked, saring):
    label_round(stocked, "trial", 30, lambda text: "hate", pilot=True)
    with pytest.raises(ProjectError, match="No round was drawn at random"):
        estimate_shares(stocked)
    label_round(stocked, "one", 50)
    annotate.new_round(stocked, "retrial", size=20, pilot=True)
    label_round(stocked, "two", 50)
    ran = saring("-C", stocked.root, "annotate", "estimate", "--json")
    assert "Round trial is not in the sample. It is a pilot" in ran.err
    result = ran.json
    assert (result["rounds"], result["sample"], result["counted"]) == (["one", "two"], 100, 0)
    assert result["other_rounds"] == {"trial": 30, "retrial": 20}
    assert (result["posts"], result["left_out"]) == (POSTS - 30, {"in a pilot": 30})
    with pytest.raises(InputError, match="trial is a pilot"):
        estimate_shares(stocked, round_name="trial")


def test_a_round_after_a_small_import_adds_to_the_sample(stocked, invent, write_csv, caplog):
    label_round(stocked, "one", 100)
    add_posts(stocked, invent(12, seed=7), "late", judge=False)
    assert estimate_shares(stocked).left_out == {"not yet judged by `saring collect filter`": 12}
    collect.filter_posts(stocked)
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label"], [("late0", "hate")]))
    first = estimate_shares(stocked)
    assert (first.posts, first.counted, [*first.left_out.values()]) == (POSTS, 0, [12])
    label_round(stocked, "two", 60)
    both = estimate_shares(stocked)
    late = sum(post.startswith("late") for post in annotate.round_draws(stocked)[-1].posts)
    assert (both.rounds, both.sample, both.posts) == (["one", "two"], 160 - late, POSTS)
    assert "two also drew from later posts" in caplog.text
    assert estimate_shares(stocked, round_name="two").posts == POSTS + 12


def test_targets_are_shares_of_all_posts_and_of_hate(stocked, write_csv, saring, tmp_path):
    label_round(stocked, "r", 150)
    when = {"label": ["hate"]}
    annotate.add_question(stocked, "target", "multi", options=["race", "religion"], when=when)
    project = open_project(stocked.root)
    unasked = estimate_shares(project).questions["target"]
    assert unasked.unanswered == unasked.asked and "lack an answer" in unasked.of_all["race"].reason

    final = annotate.final_labels(project)
    hate = [post for post in final if final[post].label == "hate"]
    answers = ["race;religion"] * 10 + ["race"] * (len(hate) - 10)

    def targets(first, last):
        rows = [*zip(hate, answers, strict=True)][first:last]
        votes = write_csv("t.csv", ["id", "annotator", "target"], [(p, "ali", a) for p, a in rows])
        annotate.import_votes(project, votes, f"targets-{first}", question="target")
        annotate.close_round(project, f"targets-{first}")
        return estimate_shares(project)

    partly = targets(0, -4)
    result = targets(len(hate) - 4, None)
    target, lacking = result.questions["target"], partly.questions["target"]
    assert (target.condition, target.asked, lacking.unanswered) == ("label is hate", len(hate), 4)
    assert target.of_all["race"] == result.shares["hate"] and target.of_asked["race"].value == 1
    assert lacking.of_all["race"].value == pytest.approx(result.shares["hate"].value)
    assert lacking.of_asked["race"].low < target.of_asked["race"].low
    assert target.of_all["religion"].value == pytest.approx(10 / 150)
    religion, peer = target.of_asked["religion"], proportion_confint(10, len(hate), method="beta")
    assert religion.value == pytest.approx(10 / len(hate))
    assert (religion.low, religion.high) == pytest.approx(peer, abs=0.01)

    scored = estimate_shares(project, score(project), output=tmp_path / "out.csv")
    assert (
        scored.questions["target"].of_all["race"] == scored.shares["hate"] != result.shares["hate"]
    )
    assert scored.questions["target"].of_asked == target.of_asked
    rows = [row.cells for row in read_table(tmp_path / "out.csv", LABEL).rows]
    bases = [row["share_of"] for row in rows if row["label"] == "race"]
    assert bases == ["all posts", "posts where label is hate"]

    annotate.add_options(project, ["royalty"], question="target")
    out = saring("-C", project.root, "annotate", "estimate", "--by", "month").out
    assert re.search("share of all posts +share of posts where label is hate", out)
    assert "No share for royalty, because it was added after" in out


def test_several_groupings_and_their_differences(stocked):
    label_round(stocked, "r", 200)
    result = estimate_shares(stocked, by=["month", "State", "state"], against="2026-02")
    assert result.plot is None
    assert {name: group.against for name, group in result.groups.items()} == {
        "month: 2026-01": "month: 2026-02",
        "month: 2026-02": None,
        "state: a": None,
        "state: b": "state: a",
    }
    a, b = (result.groups[f"state: {name}"] for name in "ab")
    counts = [n for g in (b, a) for n in (round(g.shares["hate"].value * g.sample), g.sample)]
    gap, peer = b.difference["hate"], confint_proportions_2indep(*counts, method="newcomb")
    assert gap.value == pytest.approx(b.shares["hate"].value - a.shares["hate"].value)
    assert (gap.low, gap.high) == pytest.approx(peer, abs=0.02)
    crossed = estimate_shares(stocked, by=["month", "state"], cross=True).groups
    assert [group.posts for group in crossed.values()] == [255, 45, 255, 45]
    assert [*crossed][1] == "2026-01, b"
    for options, message in (
        ({"by": "month", "against": "2026-2"}, "did you mean '2026-02'"),
        ({"by": "state", "against": ["a", "b"]}, "two groups of state"),
        ({"by": "state", "cross": True}, "--cross needs two"),
    ):
        with pytest.raises(InputError, match=message):
            estimate_shares(stocked, **options)


def test_the_how_to_runs_and_no_learned_post_is_in_the_sample(
    stocked, saring, monkeypatch, write_csv, caplog
):
    label_round(stocked, "taught", 120)
    corpus.make_release(stocked, "1.0.0")
    train.fit(stocked, "ngram", release="1.0.0")
    monkeypatch.chdir(stocked.root)
    page = (Path(__file__).parents[3] / "docs/how-to/estimate.md").read_text(encoding="utf-8")
    for line in re.findall(r"^saring (.*)", page, re.MULTILINE):
        if line.startswith("annotate new"):
            refusal = saring("annotate", "estimate", "--scores", "scores.csv").error
            assert "learned from: leave out --scores" in refusal
        elif line.startswith("annotate pull"):
            answer(stocked, "sample")
        elif "--labels" in line:
            final = annotate.final_labels(stocked).items()
            taught = write_csv(
                "all.csv", ["id", "label"], [(post, decision.label) for post, decision in final]
            )
            assert "learned from" in saring(*line.split()[:-1], taught).error
            rows = [
                (post, decision.label) for post, decision in final if decision.round == "sample"
            ]
            write_csv("p/labels.csv", ["id", "label"], rows)
        ran = saring(*shlex.split(line, comments=True))
        assert ran.status == 0, ran.err
    assert Path("scores-by-month.png").exists() and Path("shares-by-month-state.png").exists()
    assert estimate_shares(stocked).rounds == ["taught", "sample"]

    # A later release holds the sample, but this model has not learned from that one.
    corpus.make_release(stocked, "1.1.0")
    result = estimate_shares(stocked, "scores.csv")
    assert (result.rounds, result.posts) == (["sample"], POSTS) and holds(
        result.shares["hate"], 1 / 3
    )
    with pytest.raises(ProjectError, match="learned from"):
        estimate_shares(stocked, score(stocked))
    assert "give --unseen" in caplog.text
    assert estimate_shares(stocked, score(stocked), unseen=True).sample == 320


def test_a_detector_that_learned_a_models_labels_needs_a_later_sample(stocked, write_csv):
    label_round(stocked, "taught", 90)
    annotate.new_round(stocked, "early", size=60)
    with stocked.read() as db:
        rows = [(post, hateful(text)) for post, text in db.execute("SELECT id, text FROM posts")]
    votes = write_csv("gpt.csv", ["id", "gpt"], rows[:400])
    annotate.import_votes(stocked, votes, "extra", models=["gpt"])
    assert corpus.make_release(stocked, "1.0.0", model_labels="gpt").model_labelled > 200
    finish(stocked, "early")
    with pytest.raises(ProjectError, match="Round early is older than posts"):
        estimate_shares(stocked, score(stocked))
    label_round(stocked, "sample", 100)
    result = estimate_shares(stocked, score(stocked))
    assert (result.rounds, result.sample, result.posts) == (["sample"], 100, POSTS)
    assert holds(result.shares["hate"], 1 / 3)


@pytest.fixture
def files(tmp_path, write_csv, saring, monkeypatch):
    """files(rows) estimates from 1,000 scored posts and these labels, with no project."""
    rng = np.random.default_rng(3)
    f = rng.beta(0.1, 0.5, 1000)
    y = rng.random(1000) < f
    cells = (
        {
            "tarikh": f"{13 + n % 9}/0{1 + (n > 700)}/2026",
            "metadata": {"negeri": ("Kedah", "kedah", "Johor")[n % 3]},
        }
        for n in range(1000)
    )
    write_scores(tmp_path / "s.csv", dict(enumerate(zip(f.tolist(), cells, strict=True))))
    monkeypatch.chdir(tmp_path)

    def run(rows, *options):
        labels = write_csv("l.csv", ["id", "label"], rows)
        return saring("annotate", "estimate", "--scores", "s.csv", "--labels", labels, *options)

    run.y, run.f, run.rows = y, f, [(n, "Ya" if y[n] else "tidak") for n in range(1000)]
    return run


def test_a_file_of_labels_needs_no_project(files):
    expected = ppi_share(files.y[:200] * 1.0, files.f[:200], Scored.of(files.f[200:]))
    whole = [(n, label if n < 200 else "") for n, label in files.rows]
    for rows in (files.rows[:200], files.rows[:200] * 2, whole):
        assert files(rows, "--json").json["shares"]["hate"] == pytest.approx(vars(expected))
    states = files(files.rows[:200], "--by", "Negeri", "--json").json["groups"]
    assert {name: group["posts"] for name, group in states.items()} == {"Johor": 333, "Kedah": 667}
    months = files(files.rows[:200], "--by", "month", "--json").json["groups"]
    assert [(name, group["sample"]) for name, group in months.items()] == [
        ("2026-01", 200),
        ("2026-02", 0),
    ]
    assert months["2026-02"]["shares"]["hate"]["value"] is None
    assert re.search(
        r"2026-02 +299 +0 +hate +- +- +\d", files(files.rows[:200], "--by", "month").out
    )


def test_refusals(files, saring, write):
    top = [files.rows[n] for n in np.argsort(-files.f)[:100]]
    assert "chosen by label, score" in files(top).error
    balanced = sorted(files.rows, key=lambda row: row[1])
    assert "about evenly (40, 40)" in files(balanced[:40] + balanced[-40:]).error
    assert "'nobody'" in files([("nobody", "ya")]).error
    assert "a second label" in files([(1, "ya"), (1, "tidak")]).error
    assert "the detector's labels are" in files([(1, "benci sangat")]).error
    assert "has no label" in files([(1, "skip")]).error
    only_hate_marked = [(n, "ya" * int(files.y[n])) for n in range(200)]
    assert "have an empty 'label'" in files(only_hate_marked).error
    assert "rounded" in files([("1.29403E+18", "ya")]).error
    assert "either --round" in files(top, "--round", "r").error
    assert "did you mean 'tarikh'" in files(files.rows[:99], "--by", "tarik").error
    command = ("annotate", "estimate", "--scores")
    assert "is the detector's" in saring(*command, "s.csv", "--labels", "s.csv").error
    assert "not a Saring project" in saring(*command, "s.csv").error
    rows = [{"id": 1, "probabilities": {"a": p, "b": 1 - p}} for p in (0.1, 0.2)]
    twice = write("twice.jsonl", "\n".join(map(json.dumps, rows)))
    assert "repeats the id 1" in saring(*command, twice, "--labels", "l.csv").error


def test_the_harmless_score_is_not_guessed_from_its_place(stocked):
    label_round(stocked, "random", 60)
    with pytest.raises(InputError, match="The scores are for toxic, OK"):
        estimate_shares(stocked, score(stocked, labels=("toxic", "OK")))
