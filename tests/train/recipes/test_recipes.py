import re
from pathlib import Path

import pytest

from saring.core import InputError
from saring.core.text.cleaning import STEPS
from saring.train import list_recipes, load_recipe
from saring.train.recipes.catalogue import leaves


def test_every_row_of_the_papers_is_there(saring):
    listed = saring("train", "recipes", "--json").json["recipes"]
    papers = [recipe["paper"].partition(" ")[0] for recipe in listed]
    counts = {paper: papers.count(paper) for paper in papers}
    assert counts == {"": 6, "Maity": 26, "Abd": 3, "Yousaf": 2, "Daouadi": 3}
    assert all(recipe["description"] for recipe in listed)
    for recipe in listed:
        del recipe["name"], recipe["description"]
    assert len({str(recipe) for recipe in listed}) == len(listed)


@pytest.mark.parametrize("name", ["ngram", "xlcaps", "text-cnn", "fasttext-svm", "bert-cnn-caps"])
def test_a_printed_recipe_is_a_recipe(name, saring, write):
    file = write("mine.toml", saring("train", "recipes", name).out)
    credit = {"name": "mine", "paper": "", "description": f"Based on {name}."}
    assert load_recipe(file).values() == load_recipe(name).values() | credit


@pytest.mark.parametrize(
    ("typed", "value", "key", "expected"),
    [
        ("encoder", "some/model", "transformer.name", "some/model"),
        ("epochs", "2", "training.epochs", 2),
        ("fasttext.epochs", "2", "fasttext.epochs", 2),
        ("learning-rate", "3e-5", "training.learning_rate", 3e-5),
        ("lr", ".001", "training.learning_rate", 0.001),
        ("frozen", "False", "transformer.frozen", False),
        ("class_weights", "true", "training.class_weights", True),
        ("dense", "[8, 4]", "classifier.dense", [8, 4]),
        ("widths", "3", "channels.0.widths", [3]),
        ("cleaning", "[]", "cleaning", []),
        ("cleaning", "links,lower-case", "cleaning", ["links", "lower-case"]),
        ("revision", "2024", "transformer.revision", "2024"),
        ("file", r"C:\vectors\new.bin", "fasttext.file", r"C:\vectors\new.bin"),
        ("channels.1.head", "cnn", "channels.1.head", "cnn"),
        ("channels", '[{head = "mean"}]', "channels.0.head", "mean"),
    ],
)
def test_set(typed, value, key, expected):
    changed = load_recipe("xlcaps", settings={typed: value})
    assert dict(leaves(changed.values()))[key] == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epohcs": "2"}, "did you mean 'epochs'"),
        ({"training.bach_size": "2"}, "did you mean 'training.batch_size'"),
        ({"head": "cnn"}, "could be channels.0.head, channels.1.head"),
        ({"epochs": "many"}, "write a whole number"),
        ({"epochs": "0"}, "training.epochs"),
        ({"lr": "nan"}, "learning_rate"),
        ({"cleaning": "lowercase"}, "did you mean 'lower-case'"),
        ({"channels.0.head": "capsule"}, "did you mean 'capsules'"),
        ({"channels.1.encoder": "fastext"}, "did you mean 'fasttext'"),
        ({"detector": "classical"}, "only the heads"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_recipe("xlcaps", settings=settings)


def test_a_setting_without_effect_is_pointed_out(caplog):
    load_recipe("ngram", settings={"epochs": 2, "c": 3})
    assert caplog.messages == ["ngram does not use training.epochs, so that changes nothing."]


def test_a_users_file_with_a_base_variants_and_a_path(write):
    posts = write("posts.txt", "satu\n")
    text = 'base = "xlcaps"\nunlabelled = ["posts.txt"]\n[training]\nepochs = 4\n'
    mine = load_recipe(write("mine.toml", text))
    assert (mine.name, mine.training.epochs, mine.training.learning_rate) == ("mine", 4, 1e-4)
    assert (mine.unlabelled, mine.paper) == ((str(posts),), "")
    file = write("two.toml", text + "[variants.a]\nseed = 1\n[variants.b]\ntraining.epochs = 9\n")
    assert load_recipe(f"{file}#b").training.epochs == 9
    with pytest.raises(InputError, match="choose from a, b"):
        load_recipe(f"{file}#c")


def test_misspelt_names_and_keys(write):
    with pytest.raises(InputError, match="did you mean 'xlcaps'"):
        load_recipe("xlcap")
    with pytest.raises(InputError, match=r"'channels\.filtres': did you mean 'filters'"):
        load_recipe(write("mine.toml", "[[channels]]\nfiltres = 3\n"))


def test_the_docs_name_every_key_and_step_and_count_the_recipes():
    page = (Path(__file__).parents[3] / "docs/reference/recipes.md").read_text(encoding="utf-8")
    keys = [key.split(".")[-1] for key, _ in leaves(load_recipe("ngram").all_values())]
    names = [
        *keys,
        *STEPS,
        *(recipe.name for recipe in list_recipes() if "Maity" not in recipe.paper),
    ]
    assert f"lists all {sum(bool(recipe.paper) for recipe in list_recipes())}." in page
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_file_with_variants_runs_its_own_settings_by_default(write):
    file = write("mine.toml", "[training]\nepochs = 2\n[variants.short]\ntraining.epochs = 1\n")
    recipes = [load_recipe(file), load_recipe(f"{file}#short")]
    assert [(recipe.name, recipe.training.epochs) for recipe in recipes] == [
        ("mine", 2),
        ("short", 1),
    ]


def test_a_changed_recipe_says_what_changed():
    described = load_recipe("xlcaps", settings={"epochs": 2, "seed": 5}).description
    assert described.endswith("Changed: training.epochs = 2.")
