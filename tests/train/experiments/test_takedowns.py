import pytest

from saring import corpus, train, workflow
from saring.core import ProjectError
from saring.train.experiments import evaluate


def forget_one(project, split):
    """Erase a post of that split, and give the release that then stands."""

    def standing():
        (version,) = (release.version for release in corpus.list_releases(project) if release.rows)
        return corpus.open_release(project, version)

    post = standing().records(split)[0]["id"]
    workflow.forget(project, workflow.plan_forgetting(project, [post]))
    return standing()


def test_evaluate_follows_the_chain_of_patches_and_says_so(noisy, saring):
    info = train.fit(noisy, "ngram", release="1.0.0")
    for split in ("test", "train", "test"):
        patch = forget_one(noisy, split)
        ran = saring("-C", noisy.root, "train", "evaluate", "ngram", "--json")
        assert (ran.json["release"], ran.json["seen"]) == (patch.version, 0)
        assert f"its patch {patch.version}" in ran.err
    assert ran.json["scores"]["posts"] == len(patch.records("test")) < info.test.posts
    assert train.release_of(noisy, info) is None


@pytest.mark.parametrize("notice", ["today's", "that of Saring 0.1", "reworded"])
def test_a_withdrawn_patch_stays_in_the_list_and_in_the_chain(noisy, notice):
    digest = corpus.open_release(noisy, "1.0.0").digest
    forget_one(noisy, "test")
    forget_one(noisy, "train")
    path = noisy.releases / "1.0.0" / "WITHDRAWN.md"
    front_matter, prose = path.read_text(encoding="utf-8").split("# Release")
    if notice == "that of Saring 0.1":
        path.write_text(f"# Release{prose}\nIts data digest was `{digest}`.\n", encoding="utf-8")
    elif notice == "reworded":
        path.write_text(f"{front_matter}Ditarik balik.\n", encoding="utf-8")
    listed = [(release.version, release.replaced_by) for release in corpus.list_releases(noisy)]
    assert listed == [("1.0.0", "1.0.1"), ("1.0.1", "1.0.2"), ("1.0.2", None)]
    assert corpus.patch_of(noisy, digest) == "1.0.2"


def test_another_projects_release_of_that_number_is_no_patch(noisy, released):
    foreign = train.fit(released, "ngram", release="1.0.0")
    forget_one(noisy, "test")
    with pytest.raises(ProjectError, match="is not here"):
        evaluate(noisy, foreign.folder)


def test_an_ensemble_is_tested_on_the_patch_and_names_what_was_learned(noisy):
    old = train.fit(noisy, "ngram", release="1.0.0", name="old")
    forget_one(noisy, "train")
    patch = forget_one(noisy, "test")
    train.fit(noisy, "ngram", release=patch.version, name="new")
    both = train.ensemble(noisy, ["new", "old"])
    assert (both.release, both.training_posts) == (old.release, old.training_posts)
    assert both.test.posts == len(patch.records("test")) < old.test.posts


def test_an_export_is_checked_on_the_patch_and_names_what_was_learned(released, torch, monkeypatch):
    pytest.importorskip("onnxruntime")
    with monkeypatch.context() as then:
        then.setattr("saring.train.model.storage.encoder_commits", lambda _: {"encoder": "a1"})
        info = train.fit(released, "fasttext-svm", release="1.0.0", settings={"dimensions": 8})
    patch = forget_one(released, "test")
    copy = train.export(released, info.name)
    assert (copy.release, copy.encoder_commits) == (info.release, {"encoder": "a1"})
    assert copy.test.posts == len(patch.records("test"))


@pytest.mark.parametrize("columns", [(), ("--text-column", "text")])
def test_a_withdrawn_folder_names_the_patch_that_stands(noisy, saring, columns):
    forget_one(noisy, "test")
    forget_one(noisy, "train")
    fit = ["-C", noisy.root, "train", "fit", "ngram"]
    for source in (["--dataset", noisy.releases / "1.0.0", *columns], ["--release", "1.0.0"]):
        assert saring(*fit, *source).error == (
            "Error: Release 1.0.0 was withdrawn because posts in it were erased: "
            "use its patch 1.0.2."
        )
