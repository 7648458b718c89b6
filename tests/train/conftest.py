"""Toy corpora, and tiny encoders of each family built from configs."""

import random
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest

from saring import corpus
from saring.core import init_project, open_project
from saring.core.files import sha256_of
from saring.core.tables import write_table
from saring.corpus import import_corpus, make_release
from saring.train import load_recipe
from saring.train.data.public import _task_data
from saring.train.data.splits import Example, Origin, Splits, label_question
from saring.train.model.run import run_recipe

FILLER = ["kereta", "rumah", "sekolah", "hujan", "pasar", "kucing", "jalan", "buku", "kopi", "bola"]
CUES = [["cantik", "seronok", "sedap"], ["bodoh", "bangsat", "celaka"], ["bising", "lambat"]]
ARABIC = str.maketrans("abcdeghijklmnoprstu", "ابتثجحخدذرزسشصضطظعغ")


def toy_posts(count, classes=2, seed=0, arabic=False):
    """Posts of filler words, among which one word gives the label away."""
    chance = random.Random(seed)
    posts = []
    for number in range(count):
        label = number % classes
        words = [chance.choice(CUES[label]), *chance.sample(FILLER, chance.randint(1, 5))]
        chance.shuffle(words)
        text = " ".join(words)
        posts.append(Example(f"{seed}-{number}", text.translate(ARABIC) if arabic else text, label))
    return posts


@pytest.fixture(scope="session")
def toy_splits():
    def make(count=48, classes=2, arabic=False):
        parts = [toy_posts(n, classes, seed, arabic) for seed, n in enumerate((count, 12, 12))]
        labels = ("non-hate", "hate", "rude")[:classes]
        return Splits(label_question(labels), *parts, Origin("1.0.0", "digest"))

    return make


@pytest.fixture(scope="session")
def released_once(tmp_path_factory):
    project = init_project(tmp_path_factory.mktemp("released"))
    rows = [f"{post.text},{project.settings.labels[post.label]}" for post in toy_posts(120)]
    (project.root / "corpus.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    import_corpus(project, project.root / "corpus.csv")
    make_release(project, "1.0.0", as_given=True)
    return project


@pytest.fixture
def released(released_once, tmp_path):
    """A project with release 1.0.0 of the toy corpus."""
    return open_project(shutil.copytree(released_once.root, tmp_path / "released"))


@pytest.fixture(scope="session")
def toy_corpora(tmp_path_factory):
    """A folder of invented files in the shapes of the public corpora, and their catalogue."""
    folder, catalogue = tmp_path_factory.mktemp("corpora"), corpus.known_corpora()

    def pinned(name, entry, count, **columns):
        chance, (harmless, harmful) = random.Random(name), entry.labels
        rows = [
            {
                entry.text: " ".join(
                    [
                        chance.choice(CUES[n % 2]),
                        *chance.sample(FILLER, 3),
                        f"{name[:3]}{name[-2:]}",
                    ]
                    + ["".join(chance.choices("aiueo", k=9)) for _ in range(2)]
                ),
                entry.label: harmful if n % 2 else harmless,
            }
            | {column: values[n % len(values)] for column, values in columns.items()}
            for n in range(count)
        ]
        write_table(folder / "deep" / f"{name}.csv", [*rows[0]], rows)
        return {"sha256": sha256_of(folder / "deep" / f"{name}.csv")}

    soa, languages = catalogue["soa"], {"final_label_language": ["Malay"] * 2 + ["Indonesian"] * 2}
    held_out = {
        split: replace(file, **pinned(split, soa, 40, **languages))
        for split, file in soa.held_out.items()
    }
    for name in ("soa", "soa-ms"):
        changes = pinned("soa", soa, 160, **languages)
        catalogue[name] = replace(catalogue[name], **changes, held_out=held_out)
    targets = ["Abusive", "HS_Religion", "HS_Race", "HS_Gender", "HS_Physical"]
    for name, columns in {
        "hatem": {},
        "ibrohim": {column: ["0", "1"] for column in targets},
        "alamsyah": {},
        "dynahate": {"split": ["train"] * 8 + ["dev"] * 2 + ["test"] * 2},
        "sghatecheck": {
            "t_function": ["ident_pos_nh", "slur_h", "counter_ref_nh", "slur_h"],
            "p_target": ["Women", "Malay", "Malay"],
        },
    }.items():
        entry = replace(catalogue[name], recode="")
        catalogue[name] = replace(entry, **pinned(name, entry, 120, **columns))
    second = catalogue["dynahate-all"].samples["second"]
    more = pinned("second", catalogue["dynahate"], 60, split=["train"])
    catalogue["dynahate-all"] = replace(
        catalogue["dynahate"], samples={"second": replace(second, **more)}
    )
    return folder, catalogue


@pytest.fixture
def public(toy_corpora, monkeypatch, tmp_path):
    """The public corpora are the toy ones, and the user's cache is empty."""
    folder, catalogue = toy_corpora
    monkeypatch.setenv("SARING_CORPORA", str(folder))
    monkeypatch.setenv("SARING_CACHE", str(tmp_path / "user cache"))
    monkeypatch.setattr(corpus.public, "known_corpora", lambda: catalogue)
    yield folder / "deep"
    _task_data.cache_clear()


@pytest.fixture
def small(public, tiny):
    """Settings with which a shared stage takes a second."""
    stage = {"stage.epochs": 4, "stage.learning_rate": 0.005, "stage.precision": "float32"}
    return {"encoder": tiny("bert"), "tuned_layers": 2, "trim": False, **stage}


@pytest.fixture(scope="session")
def torch():
    """PyTorch on one thread, which is quickest for tiny models."""
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield torch
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def tiny(torch, tmp_path_factory):
    """tiny("xlnet") is the folder of a random encoder of that family, with its real tokenizer."""
    import transformers

    @cache
    def make(family):
        tokenizer = tiny_tokenizer(transformers, family)
        sizes = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
        sizes["initializer_range"] = 0.15
        if family == "xlnet":
            sizes |= {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 32}
        else:
            sizes |= {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
            sizes |= {"intermediate_size": 32, "max_position_embeddings": 66}
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(family, **sizes)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture
def classifier(torch, tmp_path):
    """classifier(labels, family, **config) is the folder of a random one that reads 20 tokens."""
    import transformers

    def make(labels=("toxic", "OK"), family="bert", head="SequenceClassification", **changes):
        like = {"gpt2": "roberta", "bart": "roberta", "xlm": "bert"}.get(family, family)
        tokenizer = tiny_tokenizer(transformers, like)
        if family == "gpt2":
            tokenizer = transformers.GPT2Tokenizer().train_new_from_iterator(
                [" ".join(FILLER)] * 3, 300, show_progress=False
            )
        sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        sizes |= {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
        sizes |= {"max_position_embeddings": 22 if "roberta" in family else 20}
        sizes |= {"intermediate_size": 32, "initializer_range": 0.3, "init_std": 0.3}
        sizes["id2label"] = dict(enumerate(labels))
        config = transformers.AutoConfig.for_model(family, **sizes | changes)
        folder = Path(mkdtemp(dir=tmp_path))
        torch.manual_seed(0)
        getattr(transformers, f"AutoModelFor{head}").from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def piped(torch):
    """piped(folder, texts) has, by label, what transformers' pipeline gives each text."""
    from transformers import pipeline

    def scores(folder, texts, **options):
        classify = pipeline("text-classification", str(folder), top_k=None, truncation=True)
        rows = [{s["label"]: s["score"] for s in row} for row in classify(texts, **options)]
        return {label: np.array([row[label] for row in rows]) for label in rows[0]}

    return scores


def tiny_tokenizer(transformers, family):
    words = [*FILLER, *(word for cues in CUES for word in cues), "asing"]
    words += [word.translate(ARABIC) for word in words]
    if family in ("bert", "distilbert", "electra", "modernbert", "mpnet"):
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
        return transformers.BertTokenizer({piece: at for at, piece in enumerate(pieces)})
    if family == "roberta":
        return transformers.RobertaTokenizer(add_prefix_space=True).train_new_from_iterator(
            [" ".join(words[: len(words) // 2])] * 3, 400, show_progress=False
        )
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "xlnet":
        marks = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    vocabulary = [(mark, 0.0) for mark in marks] + [(f"▁{word}", -1.0) for word in ["", *words]]
    kind = transformers.XLNetTokenizer if family == "xlnet" else transformers.XLMRobertaTokenizer
    return kind(vocabulary)


@pytest.fixture
def run(tmp_path):
    """run(recipe name, splits, **settings) trains, and returns the Run."""

    def train(recipe, splits, cache=tmp_path / "cache", **settings):
        with run_recipe(load_recipe(recipe, settings=settings), splits, cache) as done:
            return done

    return train


@pytest.fixture(scope="session")
def noisy_once(tmp_path_factory, invent):
    project = init_project(tmp_path_factory.mktemp("noisy"))
    rng = random.Random(0)
    texts = invent(180)
    texts += [f"{text} weh" for text in texts[:20]]
    rows = [
        {"text": text, "label": "hate" if ("bodoh" in text) != (rng.random() < 0.1) else "non-hate"}
        for text in texts
    ]
    write_table(project.root / "corpus.csv", ["text", "label"], rows)
    import_corpus(project, project.root / "corpus.csv")
    make_release(project, "1.0.0")
    return project


@pytest.fixture
def noisy(noisy_once, tmp_path):
    """Release 1.0.0 of 200 posts, in which "bodoh" means hate nine times in ten."""
    return open_project(shutil.copytree(noisy_once.root, tmp_path / "noisy"))


@pytest.fixture
def variant(write):
    """variant(name, toml) is the file of an n-gram recipe with those changes."""
    return lambda name, changes: write(f"{name}.toml", f'base = "ngram"\n[ngram]\n{changes}\n')
