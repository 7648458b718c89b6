"""A general detector by its name alone, with no project."""

import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from saring import corpus, train
from saring.core import InputError
from saring.core.config import read_toml
from saring.core.files import user_cache
from saring.core.tables import read_table
from saring.corpus.downloads import _in_cache, obtain
from saring.train.experiments import evaluate
from saring.train.model import general
from saring.train.recipes import catalogue

NAMES = [*general.general_recipes()]


@pytest.fixture
def recipes(small, monkeypatch, tmp_path):
    """The built-in recipes by name, of which the general ones are tiny. No project is near."""
    tiny = {name: train.load_recipe(name, settings=small) for name in NAMES}
    listed = catalogue._built_in() | tiny
    monkeypatch.setattr(catalogue, "_built_in", lambda: listed)
    monkeypatch.chdir(tmp_path)
    return listed


@pytest.fixture
def trainings(recipes, monkeypatch):
    """The name of each general detector that is trained."""
    names, run_recipe = [], general.run_recipe

    def counted(recipe, *arguments, **options):
        names.append(recipe.name)
        return run_recipe(recipe, *arguments, **options)

    monkeypatch.setattr(general, "run_recipe", counted)
    return names


@pytest.fixture
def comments(public, write_csv):
    """A harmless post and a harmful one, which nothing has learned from."""
    posts = corpus.public_posts("sghatecheck")[:2]
    return write_csv("comments.csv", ["id", "text"], [(post.id, post.text) for post in posts])


@pytest.mark.parametrize("name", NAMES)
def test_a_file_is_all_that_it_needs(name, trainings, comments, saring, tmp_path):
    command = ["train", "predict", name, comments, "--output", "out.xlsx", "--json"]
    first, second = saring(*command), saring(*command)
    assert trainings == [name] and first.json == second.json
    assert f"first use of {name}" in first.err.splitlines()[0] and "first use" not in second.err
    info = train.load_model(None, name).info
    labels = [row.cells["label"] for row in read_table(tmp_path / "out.xlsx").all_rows()]
    assert labels == [*info.labels]
    assert {path.name for path in tmp_path.iterdir()} == {"comments.csv", "out.xlsx", "user cache"}

    quality = second.json["quality"]
    assert quality["summary"] in second.err.splitlines()
    assert (quality["posts"], quality["macro_f1"]["value"]) == (info.test.posts, info.test.macro_f1)
    tested = {row["id"].rpartition("-")[0] for row in info.predictions()}
    assert {*quality["source"].split(" and ")} == tested
    assert {*quality["languages"]} == {corpus.known_corpus(name).language for name in tested}
    assert ("None of them is Malay" in quality["summary"]) == ("ms" not in quality["languages"])


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, ["out.xlsx"], "There is no file"),
        ("id,text\n", ["out.xlsx"], "has no posts"),
        ("id,text\n1,\n", ["out.xlsx"], "has no posts"),
        ("id,date\n1,2\n", ["out.xlsx"], "--text-column"),
        (f"text,note\nkopi,{'x' * 40_000}\n", ["out.xlsx"], "does not fit in a workbook"),
        ("text\nkopi\n", ["out.docx"], "cannot write out.docx"),
        ("text\nkopi\n", ["posts.csv"], "would replace posts.csv"),
        ("text\nkopi\n", ["posts.csv/out.csv"], "cannot be written"),
        ("text\nkopi\n", ["folder.csv"], "cannot be written"),
        ("text\nkopi\n", ["out.csv", "--precision", "80"], "not a percentage"),
        ("text\nkopi\n", ["out.csv", "--scheduler", "no://scheme"], "No Dask scheduler"),
    ],
    ids=range(11),
)
def test_mistakes_are_named_before_any_training(
    content, arguments, message, trainings, write, saring, tmp_path
):
    (tmp_path / "folder.csv").mkdir()
    if content:
        write("posts.csv", content)
    done = saring("train", "predict", "general-hate", "posts.csv", "--output", *arguments)
    assert message in done.error and not trainings


def test_other_commands_name_theirs_first_too(trainings, comments, released, saring):
    assert "general-hate" in saring("train", "serve", "general_hate", "--port", 0).error
    assert "train import" in saring("train", "serve", "owner/model", "--port", 0).error
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert "another --port" in saring("train", "serve", "general-hate", "--port", port).error
    assert "give a labelled FILE" in saring("train", "evaluate", "general-hate").error
    assert "--label-column" in saring("train", "evaluate", "general-hate", comments).error
    assert "non-hate" in saring("train", "benchmark", "general-hate", "--harmless", "nope").error
    with pytest.raises(InputError, match="learns from no release"):
        train.ensemble(released, NAMES)
    assert not trainings


def test_evaluate_reads_its_posts_first(trainings, released, write_csv):
    file = write_csv("labelled.csv", ["text", "label"], [["kopi", "no"], ["bodoh", "hate"]])
    for model, options, message in [
        ("general-hate", {"file": file}, "unknown label 'no'.* are non-hate, hate"),
        ("general-hate", {"file": file, "mapping": {"no": "fine"}}, "names no label"),
        ("general-hate", {"file": file, "by": ["target"]}, "'target'"),
        ("general-hate", {"release": "1.0.0", "split": "tests"}, "'tests'"),
        ("general-abuse", {"release": "1.0.0"}, "unknown label.* are non-abusive, abusive"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(released, model, **options)
    assert not trainings


def test_distil_and_export_name_theirs_first_too(trainings, comments, project, saring):
    (project.models / "taken").mkdir(parents=True)
    for arguments, message in [
        (["distil", "general-hate", "absent.csv"], "There is no file"),
        (["distil", "general-hate", comments], "give a larger file"),
        (["distil", "general-hate", comments, "--text-column", "post"], "'post'"),
        (["distil", "general-hate", comments, "--set", "epochs=2"], "does not use epochs"),
        (["distil", "general-hate", comments, "--name", "taken"], "another --name"),
        (["export", "general-hate", "--transformers", "--name", "taken"], "another --name"),
        (["export", "general-abuse", "--transformers"], "is not one fine-tuned encoder"),
    ]:
        assert message in saring("-C", project.root, "train", *arguments).error
    assert not trainings


def test_a_missing_extra_is_named_before_any_download(recipes, comments, monkeypatch, caplog):
    monkeypatch.setattr("saring.core.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install ".\[neural\]"'):
        train.predict(None, "general-hate", comments, output="out.csv")
    assert not caplog.text and not user_cache().exists()


@pytest.mark.parametrize("name", NAMES)
def test_it_says_the_size_of_only_what_it_lacks(name, monkeypatch, tmp_path, public):
    recipe, costs = train.load_recipe(name), read_toml(general.FIRST_USE)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    encoder = recipe.transformer.name
    repository = tmp_path / "hub" / f"models--{encoder.replace('/', '--')}"
    commit = recipe.transformer.revision if len(recipe.transformer.revision) == 40 else "b2" * 20
    for folder in ("refs", f"snapshots/{commit}"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs" / "main").write_text(commit, encoding="utf-8")
    # An interrupted download leaves this.
    (repository / "snapshots" / commit / "config.json").touch()
    plan = general._plan(recipe)
    assert f"downloads {encoder} ({costs['megabytes'][encoder]:,} MB), and trains" in plan
    assert f"about {costs['minutes'][name]} minutes" in plan

    (repository / "snapshots" / commit / "model.safetensors").touch()
    assert "downloads nothing" in general._plan(recipe)

    known = (corpus.known_corpus(entry.name) for entry in recipe.stage.corpora)
    copies = {_in_cache(file): obtain(file) for entry in known for file in entry.files.values()}
    monkeypatch.delenv("SARING_CORPORA")
    needed = {corpus.known_corpus(entry.name).sha256 for entry in recipe.stage.corpora}
    assert general._plan(recipe).count(" MB)") == len(needed)
    for kept, copy in copies.items():
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(copy, kept)
    assert "downloads nothing" in general._plan(recipe)


def test_it_is_trained_again_only_if_its_recipe_changed_or_a_file_is_lost(recipes, trainings):
    first = train.load_model(None, "general-hate").info
    (first.folder / max(first.files)).unlink()
    assert train.load_model(None, "general-hate").info.folder == first.folder
    recipes["general-hate"] = replace(recipes["general-hate"], seed=1)
    changed = [train.load_model(None, "general-hate") for _ in range(2)]
    assert all(model.recipe.seed == 1 for model in changed) and len(trainings) == 3


def test_an_interrupted_first_use_leaves_no_half_model(trainings, comments, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("saring.train.model.storage.write_reports", interrupt)
        patch.setattr("saring.core.files.remove", lambda *_: None)  # A kill clears nothing.
        train.predict(None, "general-hate", comments, output="out.csv")
    assert train.predict(None, "general-hate", comments, output="out.csv").rows == 2
    assert [path.name for path in user_cache().glob("models/*/*")] == ["general-hate"]
    assert len(trainings) == 2


def test_two_at_once_train_once(trainings, monkeypatch, caplog):
    both_found_none, lock = threading.Barrier(2), general._one_at_a_time

    def together(folder):
        both_found_none.wait()
        return lock(folder)

    monkeypatch.setattr(general, "_one_at_a_time", together)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(train.load_model, [None] * 2, ["general-hate"] * 2)
    assert first.info == second.info and trainings == ["general-hate"]
    assert "Another command is training general-hate" in caplog.text


def test_every_command_takes_the_same_one_unless_the_project_has_its_own(
    trainings, released, comments, write_csv, invent, saring, monkeypatch
):
    labelled = write_csv("labelled.csv", ["text", "label"], [["kopi bodoh", "hate"]])
    assert saring("train", "evaluate", "general-hate", labelled, "--json").json["scores"]["posts"]
    assert saring("train", "benchmark", "general-hate", "--on", "hatem", "--json").json["sets"]
    monkeypatch.setattr("saring.train.inference.service.serve_app", lambda *_, **__: None)
    assert saring("train", "serve", "general-hate", "--port", 0).status == 0
    posts = write_csv("posts.csv", ["text"], [[text] for text in invent(60)])
    train.distil(released, "general-hate", posts)
    assert trainings == ["general-hate"]
    assert [info.name for info in train.list_models(released)] == ["general-hate-student"]

    train.fit(released, "ngram", release="1.0.0", name="general-hate")
    monkeypatch.chdir(released.root)
    command = ["train", "predict", "general-hate", comments, "--output", "out.csv", "--json"]
    assert saring(*command).json["quality"]["source"] == "release 1.0.0"
    # A damaged project is no reason to answer with another model.
    released.database.unlink()
    assert "has lost" in saring(*command).error


@pytest.mark.slow
def test_it_is_exported_into_a_project(trainings, project):
    exported = train.export(project, "general-hate")
    assert exported.folder.parent == project.models
    assert exported.test == train.load_model(None, "general-hate").info.test
    assert trainings == ["general-hate"]
