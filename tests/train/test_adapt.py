import json
import random
import sys

import pytest

from saring import collect, train
from saring.core import InputError
from saring.corpus import make_release, open_release
from saring.train.neural.settings import Transformer

PAIRS = ["kereta rumah", "sekolah hujan", "pasar kucing", "jalan buku", "kopi bola"]
QUICK = {"epochs": 6, "lr": 0.005, "batch_size": 16}


@pytest.fixture
def posts(write):
    """Posts in which each word gives its neighbour away."""
    chance = random.Random(0)
    return write("more.txt", "\n".join(" ".join(chance.choices(PAIRS, k=5)) for _ in range(150)))


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_an_adapted_encoder_predicts_masked_tokens_better_and_serves_a_recipe(
    released, tiny, posts, family
):
    done = train.adapt(released, tiny(family), release="1.0.0", unlabelled=[posts], settings=QUICK)
    assert done.loss_after < done.loss_before - 0.8
    record = json.loads((done.folder / "adaptation.json").read_text(encoding="utf-8"))
    assert (record["posts"], record["release"]["version"]) == (done.posts, "1.0.0")
    info = train.fit(released, "xlnet-svm", release="1.0.0", settings={"encoder": done.folder})
    assert info.test.posts == 12


def test_no_post_of_the_release_is_read(released, tiny, posts, saring, monkeypatch):
    adapting = sys.modules[train.adapt.__module__]

    in_release = [row["text"] for row in open_release(released, "1.0.0").records()]
    posts.write_text(
        "\n".join([posts.read_text(encoding="utf-8"), *map(str.upper, in_release)]), "utf-8"
    )
    seen, real = [], adapting._train

    def spy(recipe, texts, held_out, *rest):
        seen.extend([*texts, *held_out])
        return real(recipe, texts, held_out, *rest)

    monkeypatch.setattr(adapting, "_train", spy)
    command = ["-C", released.root, "train", "adapt", tiny("bert"), "--release", "1.0.0"]
    assert "import and filter more" in saring(*command).error
    assert saring(*command, "--unlabelled", posts, "--json").json["copies"] >= len(in_release)
    assert len(seen) > 100 and not set(seen) & set(in_release)
    assert "already an encoder" in saring(*command, "--unlabelled", posts).error


def test_by_default_it_reads_the_projects_kept_posts(released, tiny, write, invent):
    english = "this one is plainly written in English"
    collect.import_posts(released, [write("posts.txt", "\n".join([*invent(80), english]))])
    kept = collect.filter_posts(released).kept
    done = train.adapt(released, tiny("bert"), release="1.0.0")
    assert kept <= 80 and done.posts == kept - kept // 10


def test_an_interrupted_adaptation_ends_as_it_would_have(released, tiny, posts, monkeypatch):
    from saring.train.neural import loop

    def adapt(name):
        return train.adapt(released, tiny("bert"), release="1.0.0", unlabelled=[posts], name=name)

    whole, step, steps = adapt("whole"), loop.Trainer.step, []

    def mortal(trainer, batch):
        steps.append(batch)
        if len(steps) == 3:
            raise KeyboardInterrupt
        step(trainer, batch)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop.Trainer, "step", mortal)
    with pytest.raises(KeyboardInterrupt):
        adapt("resumed")
    assert (adapt("resumed").loss_after, len(steps)) == (whole.loss_after, 6)


def test_another_release_is_warned_of_and_xlnet_is_refused(released, tiny, posts, caplog):
    with pytest.raises(InputError, match="cannot be adapted"):
        train.adapt(released, tiny("xlnet"), release="1.0.0", unlabelled=[posts])
    done = train.adapt(released, tiny("bert"), release="1.0.0", unlabelled=[posts])
    make_release(released, "2.0.0", as_given=True, resplit=True)
    info = train.fit(released, "xlnet-svm", release="2.0.0", settings={"encoder": done.folder})
    assert "may have read the test posts of release 2.0.0" in caplog.text
    assert released.root.name not in (info.folder / "README.md").read_text(encoding="utf-8")


def test_only_the_upper_layers_move(run, toy_splits, tiny, torch):
    from saring.train.neural.transformer import TransformerEncoder

    before = TransformerEncoder.create(Transformer(tiny("bert"))).model.state_dict()
    done = run("xlm-roberta", toy_splits(), encoder=tiny("bert"), tuned_layers=1, epochs=1)
    after = done.detector.network.encoders[0].model.state_dict()
    moved = {
        ".".join(name.split(".")[:3]) for name in before if not before[name].equal(after[name])
    }
    assert moved == {"encoder.layer.1"}
    with pytest.raises(InputError, match="tuned_layers"):
        run("xlm-roberta", toy_splits(), encoder=tiny("bert"), tuned_layers=3)


@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "xlnet"])
def test_trimming_drops_arabic_and_leaves_malay_as_it_was(tiny, torch, family, tmp_path):
    from saring.train.neural.transformer import TransformerEncoder

    whole, trimmed = (
        TransformerEncoder.create(Transformer(tiny(family), trim=cut)) for cut in (False, True)
    )
    trimmed.save(tmp_path)
    loaded = TransformerEncoder.load(tmp_path)
    assert (
        len(loaded.model.get_input_embeddings().weight)
        == len(loaded.tokenizer)
        < len(whole.tokenizer) - 15
    )
    texts = ["kereta bodoh asing", "zzz kopi"]
    states = [encoder.eval()(encoder.tokenize(texts, 16)) for encoder in (whole, trimmed, loaded)]
    assert states[0].allclose(states[1], atol=1e-6) and states[0].allclose(states[2], atol=1e-6)


def test_a_trimmed_encoder_can_be_adapted(released, tiny, posts):
    settings = QUICK | {"trim": True, "tuned_layers": 1}
    done = train.adapt(
        released, tiny("xlm-roberta"), release="1.0.0", unlabelled=[posts], settings=settings
    )
    assert done.loss_after < done.loss_before
    assert train.fit(released, "xlnet-svm", release="1.0.0", settings={"encoder": done.folder})


def test_a_byte_pair_vocabulary_is_not_trimmed(tiny):
    from saring.train.neural.pretrained import load_pretrained

    with pytest.raises(InputError, match="trim to false"):
        load_pretrained(Transformer(tiny("roberta"), trim=True))
