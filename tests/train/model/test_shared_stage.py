import shutil
from functools import partial
from itertools import count

import numpy as np
import pytest

from saring import corpus, train
from saring.core import InputError, open_project
from saring.core.files import user_cache
from saring.core.tables import read_table
from saring.core.text.cleaning import clean
from saring.train.experiments import compare, evaluate, sweep
from saring.train.model.provenance import source_splits


def stages():
    return [path for path in (user_cache() / "stages").glob("*") if path.is_dir()]


@pytest.fixture
def shown(small, monkeypatch):
    """Every text that a shared stage is trained or validated on."""
    from saring.train.neural.objectives import MultiTask

    texts, original = [], MultiTask.__init__

    def record(self, network, train, validation, seed):
        texts.extend(
            post.text for part in (train, validation) for posts in part.values() for post in posts
        )
        original(self, network, train, validation, seed)

    monkeypatch.setattr(MultiTask, "__init__", record)
    return texts


def test_transfer_shares_the_abuse_stage_and_models_outlive_theirs(released, small):
    abuse = train.fit(released, "general-abuse", settings=small)
    hate = train.fit(released, "general-hate", settings=small)
    transfer = train.fit(released, "transfer", release="1.0.0", settings=small)
    assert len(stages()) == 2
    assert (abuse.labels, hate.labels) == (("non-abusive", "abusive"), ("non-hate", "hate"))
    shutil.rmtree(user_cache())
    for info in (abuse, hate, transfer):
        assert info.test.macro_f1 > 0.9
        model = train.load_model(None, info.folder)
        held_out = source_splits(released, model).test
        saved = [row["label"] for row in info.predictions() if row["split"] == "test"]
        assert model.label([post.text for post in held_out]) == saved
        card = (info.folder / "README.md").read_text(encoding="utf-8")
        assert "forbids commercial use" in card and "Vidgen" in card
        assert ("Alamsyah" if info is hate else "Haber") in card
        texts = [
            file for file in info.folder.rglob("*") if file.suffix in (".json", ".toml", ".md")
        ]
        assert not [file for file in texts if "user cache" in file.read_text(encoding="utf-8")]


def test_each_task_has_its_own_head(project, small):
    # Hate is here a column that is 1 for the very posts that abuse calls harmless.
    from saring.train.data import public

    original = public._examples

    def opposed(entry, posts):
        for post in original(entry, posts):
            yield public.replace(post, label=1 - post.label) if entry.task == "hate" else post

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(public, "_examples", opposed)
        for task in ("abuse", "hate"):
            head = {"detector": "task-head", "stage.task": task}
            train.fit(project, "general-abuse", name=task, settings=small | head)
    labels = [
        train.load_model(project, name).label(["kopi bodoh rumah"]) for name in ("abuse", "hate")
    ]
    assert labels == [["abusive"], ["non-hate"]] and len(stages()) == 1


def test_no_public_test_post_is_learned(project, small, shown):
    train.fit(project, "general-abuse", settings=small)
    posts = [post for name in ("soa", "hatem", "dynahate") for post in corpus.public_posts(name)]
    assert {post.split for post in posts if clean(post.text) in shown} == {"train", "validation"}


def test_near_copies_of_a_release_stay_out_of_the_stage(project, small, shown, write_csv, caplog):
    theirs = [post for post in corpus.public_posts("soa") if post.split == "train"]
    rows = [
        [f"@ali {post.text.upper()} weh", post.label.replace("abusive", "hate")] for post in theirs
    ]
    corpus.import_corpus(project, write_csv("ours.csv", ["text", "label"], rows[:100]))
    corpus.make_release(project, "1.0.0")
    compared = compare(project, ["transfer"], release="1.0.0", splits=3, settings=small)
    assert compared.results[0].runs == 3 and len(stages()) == 1
    assert [clean(post.text) in shown for post in theirs] == [False] * 100 + [True] * 60
    assert "leaves out 100 public posts" in caplog.text


def test_noise_hides_no_copy(project, released, small, shown, write_csv):
    theirs = [post for post in corpus.public_posts("ibrohim") if post.split == "train"]
    rows = [[rf"RT USER USER {post.text} \xf0\x9f\x98\x82 URL", post.label] for post in theirs]
    fetched = write_csv("fetched.csv", ["text", "label"], rows)
    corpus.import_corpus(project, fetched)
    corpus.make_release(project, "1.0.0")
    train.fit(project, "transfer", release="1.0.0", settings=small)
    assert shown and not {clean(post.text) for post in theirs} & {*shown}
    train.fit(released, "transfer", release="1.0.0", settings=small)
    assert evaluate(released, "transfer", fetched, mistakes=0).seen == len(theirs)


def test_a_corpus_is_left_out_with_its_parts(released, small):
    info = train.fit(released, "transfer", release="1.0.0", settings=small | {"without": "soa"})
    assert {source.name for source in info.corpora} == {"hatem", "ibrohim", "dynahate"}


def test_an_interrupted_stage_goes_on_to_the_same_weights(project, small, monkeypatch, caplog):
    from saring.train.neural import loop

    train.fit(project, "general-hate", name="whole", settings=small)
    shutil.rmtree(user_cache() / "stages")
    steps, step = count(), loop.Trainer.step

    def interrupted(self, batch):
        if next(steps) == 12:
            raise KeyboardInterrupt
        step(self, batch)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop.Trainer, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train.fit(project, "general-hate", settings=small)
    assert not stages()
    train.fit(project, "general-hate", settings=small)
    assert "going on from step 12" in caplog.text
    answers = [
        train.load_model(project, name).probabilities(["bola"])
        for name in ("whole", "general-hate")
    ]
    assert np.allclose(*answers, atol=1e-6)


def test_transfer_takes_any_labels_and_can_fine_tune(small, run, toy_splits):
    tuned = {"transformer.frozen": False, "training.learning_rate": 0.003}
    for more in ({}, tuned):
        done = run("transfer", toy_splits(90, classes=3), **small, **more)
        assert done.test.scores.macro_f1 > 0.9
    assert len(stages()) == 1 and done.detector.members[-1].history


@pytest.mark.slow
def test_transfer_sweeps_and_exports(released, small):
    small |= {"layers": 1, "tuned_layers": 1}
    sweep(released, "transfer", release="1.0.0", choices={"classical.c": [0.1, 1]}, settings=small)
    original = train.fit(released, "transfer", release="1.0.0", settings=small)
    exported = train.export(released, "transfer")
    assert (exported.test, exported.corpora) == (original.test, original.corpora)
    assert len(stages()) == 1


def test_evaluating_on_a_public_file_says_what_was_seen(project, small, public):
    train.fit(project, "general-abuse", settings=small)
    mapping = {"0": "non-abusive", "1": "abusive"}
    seen = [
        evaluate(project, "general-abuse", public / name, mapping=mapping, mistakes=0).seen
        for name in ("soa.csv", "test.csv")
    ]
    assert seen == [160, 0]


@pytest.mark.parametrize(
    ("recipe", "release", "settings", "message"),
    [
        ("general-hate", "1.0.0", {}, "use the recipe `transfer`"),
        ("general-hate", None, {"stage.task": "abuse"}, "has the task abuse"),
        ("general-hate", None, {"without": "dynahate,ibrohim,alamsyah"}, "not have name_groups"),
        ("general-hate", None, {"stage.corpora.3.task": "abuse"}, 'needs task = "hate"'),
        ("transfer", "1.0.0", {"without": "hatme"}, "hatem"),
        ("transfer", "1.0.0", {"stage.corpora.0.name": "sghatecheck"}, "is a test"),
        ("transfer", "1.0.0", {"stage.corpora.0.columns": "HS"}, "no column HS"),
        ("transfer", "1.0.0", {"without": "soa,hatem,ibrohim,dynahate"}, "keep one"),
    ],
)
def test_mistakes_are_named_before_any_training(
    released, small, recipe, release, settings, message
):
    with pytest.raises(InputError, match=message):
        train.fit(open_project(released.root), recipe, release=release, settings=small | settings)
    assert not stages()


def test_a_general_detector_is_not_compared_as_if_it_had_learned_the_release(released, small):
    compared = compare(released, ["general-abuse"], release="1.0.0", splits=1, settings=small)
    assert "public corpora alone" in compared.results[0].failures[0]


def test_a_general_detector_seeds_the_first_round(project, small, write_csv, invent, saring):
    posts = write_csv(
        "posts.csv", ["id", "text"], [[f"p{n}", text] for n, text in enumerate(invent(60))]
    )
    run = partial(saring, "-C", project.root)
    run("collect", "import", posts)
    run("collect", "filter")
    assert "general-hate" in run("status").out
    train.fit(project, "general-abuse", settings=small)
    kept, scores = posts.with_name("kept.csv"), posts.with_name("scored.xlsx")
    run("collect", "export", kept, "--status", "kept")
    run("train", "predict", "general-abuse", kept, "--output", scores, "--sort")
    shares = [float(row.cells["probability_abusive"]) for row in read_table(scores).all_rows()]
    assert shares == sorted(shares, reverse=True) and len(shares) == 60
    draw = ["--draw", "likeliest", "--scores", scores, "--size", 10, "--annotators", "a,b,c"]
    assert run("annotate", "new", "first", *draw, "--json").json["posts"] == 10
    run("annotate", "push", "first")
    rows = read_table(project.rounds / "first" / "first-a.xlsx").all_rows()
    assert ["bodoh" in row.cells["text"] for row in rows] == [True] * 10


def test_status_recommends_transfer_until_it_is_trained(released, small, saring):
    def steps():
        return [
            step["command"] for step in saring("-C", released.root, "status", "--json").json["also"]
        ]

    assert "saring train fit transfer --release 1.0.0" in steps()
    train.fit(released, "transfer", release="1.0.0", settings=small)
    assert "saring train fit transfer --release 1.0.0" not in steps()
