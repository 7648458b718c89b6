import dataclasses
import json
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

torch = pytest.importorskip("torch")

from saring import train  # noqa: E402
from saring.core import InputError  # noqa: E402
from saring.train.neural.encoders import EmbeddingEncoder, FastTextEncoder  # noqa: E402
from saring.train.neural.heads import make_head  # noqa: E402
from saring.train.neural.settings import (  # noqa: E402
    Channel,
    Embedding,
    FastText,
    Transformer,
    encoder_commits,
)
from saring.train.neural.transformer import TransformerEncoder  # noqa: E402

TEXTS = ["kopi", "kereta bodoh rumah hujan pasar", "buku sedap"]


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "xlnet"])
def test_states_and_summary_match_the_tokenizers_own_padding(family, tiny):
    encoder = TransformerEncoder.create(Transformer(tiny(family))).eval()
    assert encoder.tokenizer.padding_side == ("left" if family == "xlnet" else "right")
    theirs = encoder.tokenizer(TEXTS, padding=True, return_tensors="pt")
    expected = encoder.model(theirs.input_ids, theirs.attention_mask).last_hidden_state
    posts = encoder.tokenize(TEXTS, 128)
    assert [len(post) for post in posts] == [3, 7, 4]
    states, mask = encoder(posts), encoder.mask(posts)
    torch.testing.assert_close(states[mask], expected[theirs.attention_mask.bool()])
    head = make_head(Channel(head="first"), 32, summary_is_last=encoder.summary_is_last)
    torch.testing.assert_close(head(states, mask), expected[:, -1 if family == "xlnet" else 0])


def test_training_only_the_rows_in_use_gives_the_same_weights(tiny, toy_splits, run, monkeypatch):
    def weights():
        done = run("xlm-roberta", toy_splits(), encoder=tiny("xlm-roberta"), epochs=1, lr=1e-2)
        return done.detector.network.encoders[0].model.get_input_embeddings().weight

    partial = weights()
    monkeypatch.setattr(TransformerEncoder, "_only_rows_of", lambda *_: nullcontext())
    torch.testing.assert_close(partial, weights(), atol=1e-5, rtol=0)
    start = TransformerEncoder.create(Transformer(tiny("xlm-roberta"))).model
    assert not torch.allclose(partial, start.get_input_embeddings().weight, atol=1e-3)


def test_frozen_states_are_computed_once_for_all_recipes_and_splits(
    tiny, toy_splits, run, monkeypatch
):
    encoded, encode = [], TransformerEncoder.states
    monkeypatch.setattr(
        TransformerEncoder, "states", lambda *args: encoded.extend(args[1]) or encode(*args)
    )
    splits = toy_splits()
    run("xlnet-cnn", splits, encoder=tiny("xlnet"), epochs=2)
    distinct = {post.text for post in [*splits.train, *splits.validation, *splits.test]}
    assert len(encoded) == len(distinct)
    swapped = dataclasses.replace(splits, validation=splits.test, test=splits.validation)
    run("xlnet-svm", swapped, encoder=tiny("xlnet"))
    assert len(encoded) == len(distinct)
    run("xlnet-svm", splits, encoder=tiny("xlnet"), layers=1)
    assert len(encoded) == 2 * len(distinct)


def test_any_channels_combine(tiny, toy_splits, run):
    channels = [
        {"encoder": "transformer", "head": "mean"},
        {"encoder": tiny("bert"), "head": "gru", "hidden": 4},
        {"encoder": "embedding", "head": "capsules"},
        {"encoder": "transformer", "head": "cnn"},
    ]
    done = run("roberta", toy_splits(classes=3), encoder=tiny("xlnet"), channels=channels, epochs=1)
    assert done.detector.network.sources == [0, 1, 2, 0]
    assert done.test.probabilities.shape == (12, 3)


def test_the_vocabulary_does_not_depend_on_the_order_of_the_posts():
    for texts in (["d a", "c d", "b"], ["b", "c d", "d a"]):
        assert list(EmbeddingEncoder.create(Embedding(max_words=3), texts).vocabulary.ids) == [
            "d",
            "a",
            "b",
        ]


def test_code_in_an_encoders_folder_is_not_run(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert"), tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')", encoding="utf-8")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    with pytest.raises(InputError, match="transformers' own code"):
        TransformerEncoder.load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_folder_without_its_tokenizer_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert"), tmp_path / "b", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(InputError, match="no tokenizer"):
        TransformerEncoder.create(Transformer(str(folder)))


@pytest.fixture(scope="module")
def bin_file(tmp_path_factory, toy_splits):
    """A model in Meta's format, and gensim's own reading of it."""
    from gensim.models import fasttext

    sentences = [post.text.split() for post in toy_splits().train] + [["café", "jarang"]]
    model = fasttext.FastText(sentences, vector_size=8, min_count=1, bucket=500, min_n=5, max_n=5)
    path = tmp_path_factory.mktemp("fasttext") / "cc.xx.8.bin"
    fasttext.save_facebook_model(model, str(path))
    return path, fasttext.load_facebook_vectors(str(path))


def test_vectors_from_a_bin_file_are_fasttexts_own(bin_file, tmp_path):
    path, source = bin_file
    words = ["bodoh", "café", "bodohlah", "cafénya"]
    FastTextEncoder.create(FastText(str(path)), words, 0, tmp_path).save(tmp_path)
    encoder = FastTextEncoder.load(tmp_path)
    vectors = encoder(encoder.tokenize([" ".join(words)], 9))[0].numpy()
    assert np.allclose(vectors, [source[word] for word in words], atol=1e-4)
    unseen, unlike = encoder(encoder.tokenize(["bodohnya zzzzzz"], 9))[0]
    assert unseen.any() and not unlike.any()


def test_a_cut_down_table_keeps_the_training_words(bin_file, tmp_path):
    settings = FastText(str(bin_file[0]), max_words=3, max_subwords=7)
    encoder = FastTextEncoder.create(settings, ["jarang"], 0, tmp_path)
    assert "jarang" in encoder.vocabulary.words
    assert encoder.vectors.shape == (10, 8)


def test_a_wrong_fasttext_file_is_named(bin_file, toy_splits, run, write):
    for file, cause in [
        (write("cc.ms.300.vec", "2 3\nkopi 1 2 3\n"), "not a fastText .bin"),
        (write("half.bin", bin_file[0].read_bytes()[:3000]), "cut short"),
        ("nowhere.bin", "no fastText file"),
    ]:
        with pytest.raises(InputError, match=cause):
            run("fasttext-svm", toy_splits(), file=file)


def test_unlabelled_text_teaches_words_but_held_out_posts_stay_out(toy_splits, run, write):
    splits = toy_splits()
    secret = dataclasses.replace(splits.test[0], text="Rahsia besar!")
    splits = dataclasses.replace(splits, test=[secret, *splits.test[1:]])
    file = write("more.csv", "text\nRAHSIA besar\ndurian runtuh\n")
    done = run("fasttext-svm", splits, unlabelled=[str(file)], min_count=1, max_subwords=500)
    words = done.detector.network.encoders[0].vocabulary.words
    assert "durian" in words
    assert "rahsia" not in words


@pytest.mark.slow
def test_a_real_encoder_is_trimmed_and_fine_tuned_and_its_commit_is_recorded(released):
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    settings = {"encoder": name, "trim": True, "layers": 2, "epochs": 3, "lr": 1e-4}
    info = train.fit(released, "xlm-roberta", release="1.0.0", settings=settings)
    assert info.history[-1].train_loss < info.history[0].train_loss
    assert info.test.accuracy > 0.9
    commit = hf_hub_download(name, "config.json", dry_run=True).commit_hash
    assert train.list_models(released)[0].encoder_commits == {name: commit}
    assert f"commit {commit}" in (info.folder / "README.md").read_text(encoding="utf-8")


def test_a_folder_has_no_commit(tmp_path):
    recipe = train.load_recipe("xlm-roberta", settings={"encoder": str(tmp_path)})
    assert encoder_commits(recipe) == {}
