"""Hub datasets, through the real client and its download cache, with the network off."""

import dataclasses
import shutil

import pytest

from saring import train
from saring.core import InputError, ServerError
from saring.corpus import open_release
from saring.train.data.hub import hub_splits
from saring.train.model.provenance import source_splits

COMMIT = "a1" * 20


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """The folder in which the client keeps lab/posts at the tag v1."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository = tmp_path / "hub" / "datasets--lab--posts"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "v1").write_text(COMMIT, encoding="utf-8")
    (repository / "snapshots" / COMMIT).mkdir(parents=True)
    return repository / "snapshots" / COMMIT


def test_a_published_release_keeps_its_digest(released, snapshot):
    release = open_release(released, "1.0.0")
    shutil.copytree(release.folder, snapshot, dirs_exist_ok=True)
    origin = train.fit(released, "ngram", dataset="lab/posts", revision="v1").release
    assert (origin.dataset, origin.version, origin.digest) == ("lab/posts", "1.0.0", release.digest)
    with pytest.raises(ServerError, match="could not be downloaded at v2"):
        train.fit(released, "ngram", dataset="lab/posts", revision="v2", name="other")


def test_a_release_that_was_published_without_text(toy_splits, run):
    splits = toy_splits()
    hidden = [dataclasses.replace(post, text=None) for post in splits.test]
    with pytest.raises(InputError, match="ids in place of the text"):
        run("ngram", dataclasses.replace(splits, test=hidden))


def test_any_labelled_dataset(snapshot, toy_splits, caplog):
    rows = [f"{post.text},{'ab'[post.label]}" for post in toy_splits(200).train]
    (snapshot / "train.csv").write_text("\n".join(["ayat,jenis", *rows]), encoding="utf-8")
    with pytest.raises(InputError, match="--label-column"):
        hub_splits("lab/posts", "v1")
    splits = hub_splits("lab/posts", "v1", label_column="jenis")
    assert (splits.labels, splits.origin.revision) == (("a", "b"), COMMIT)
    assert "a tenth of train is set aside" in caplog.text
    parts = [splits.train, splits.validation, splits.test]
    assert [len(part) for part in parts] == pytest.approx([160, 20, 20], abs=8)
    texts = [{post.text for post in part} for part in parts]
    assert sum(map(len, texts)) == len(set.union(*texts))


def test_one_source_must_be_named(released):
    for source in ({}, {"release": "1.0.0", "dataset": "lab/posts"}):
        with pytest.raises(InputError, match="either --release"):
            train.fit(released, "ngram", **source)


@pytest.fixture
def families(invent):
    """Rows in threes: a post and two near copies. An id starts with its family's number."""
    return [
        (f"{number}-{copy}", text.format(post), "ab"["bodoh" in post])
        for number, post in enumerate(invent(100))
        for copy, text in enumerate(("{}", "{} weh", "@ali {} lah https://t.co/x"))
    ]


def publish(snapshot, **splits):
    for name, rows in splits.items():
        lines = map(",".join, [("id", "text", "label"), *rows])
        (snapshot / f"{name}.csv").write_text("\n".join(lines), encoding="utf-8")


def family_numbers(splits):
    parts = (splits.train, splits.validation, splits.test)
    return [{post.id.partition("-")[0] for post in part} for part in parts]


def test_no_near_copy_crosses_splits(snapshot, families):
    publish(snapshot, train=families)
    numbers = family_numbers(hub_splits("lab/posts", "v1"))
    assert sum(map(len, numbers)) == len(set.union(*numbers)) == 100
    assert list(map(len, numbers)) == pytest.approx([80, 10, 10], abs=2)


def test_the_authors_split_is_kept_and_its_leakage_is_named(snapshot, families, caplog):
    test = families[:150:3]
    publish(snapshot, train=[row for row in families if row not in test], test=test)
    splits = hub_splits("lab/posts", "v1")
    assert [post.id for post in splits.test] == [row[0] for row in test]
    assert "Data leakage in the splits of lab/posts: 100 training posts" in caplog.text
    trained, validated, tested = family_numbers(splits)
    assert validated and not validated & (trained | tested)


def test_a_stored_models_own_splits_are_found_again(snapshot, families, released, monkeypatch):
    publish(snapshot, train=families)
    with monkeypatch.context() as earlier:
        tenths = ["validation", "test", *["train"] * 8] * 30
        earlier.setattr("saring.train.data.hub.split_posts", lambda *_: tenths)
        info = train.fit(released, "ngram", dataset="lab/posts", revision="v1")
    assert hub_splits("lab/posts", "v1").origin.digest != info.release.digest
    model = train.load_model(released, info.name)
    assert source_splits(released, model).origin.digest == info.release.digest
