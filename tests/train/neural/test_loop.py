import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from saring.core import InputError, ProjectError  # noqa: E402
from saring.train import load_recipe  # noqa: E402
from saring.train.data.splits import Example  # noqa: E402
from saring.train.model.run import run_recipe  # noqa: E402
from saring.train.neural import batches, loop  # noqa: E402
from saring.train.neural.objectives import class_weights, losses, targets_of  # noqa: E402
from saring.train.neural.schedule import (  # noqa: E402
    Epoch,
    Position,
    Schedule,
)
from saring.train.neural.settings import Training  # noqa: E402

SMALL = {"filters": 4, "dimensions": 8, "batch_size": 8, "epochs": 3}


def history(*validation_losses):
    return [Epoch(n, n, 0, loss, 0.5, 0, 0) for n, loss in enumerate(validation_losses, start=1)]


def test_losses_by_hand():
    logits = torch.tensor([[0.0, math.log(3)]])  # Probabilities of 1/4 and 3/4.
    hard, soft, ones = torch.tensor([[0.0, 1]]), torch.tensor([[0.5, 0.5]]), torch.ones(2)
    plain = -math.log(0.75)
    assert losses(logits, hard, ones).item() == pytest.approx(plain)
    assert losses(logits, hard, torch.tensor([1, 5])).item() == pytest.approx(5 * plain)
    assert losses(logits, hard, ones, gamma=2).item() == pytest.approx(plain / 16)
    assert losses(logits, soft, ones).item() == pytest.approx((plain + math.log(4)) / 2)


def test_class_weights_are_those_of_yousaf_for_davidson():
    labels = torch.tensor([0] * 1430 + [1] * 19190 + [2] * 4163)
    weights = class_weights(torch.eye(4)[labels])
    assert weights.tolist() == pytest.approx([5.78, 0.43, 1.98, 1], abs=0.005)


def test_soft_labels_are_the_shares_of_the_votes():
    posts = [Example("a", "", 1, votes=(1, 1, 1, 0)), Example("b", "", 0)]
    assert targets_of(posts, 2, soft=True).tolist() == [[0.25, 0.75], [1, 0]]
    assert targets_of(posts, 2).tolist() == [[0, 1], [1, 0]]


def test_a_model_learns_the_doubt_in_the_votes(toy_splits, run):
    splits = toy_splits()
    voted = [dataclasses.replace(p, votes=(p.label, p.label, 1 - p.label)) for p in splits.train]
    settings = SMALL | {"epochs": 10, "lr": 0.02, "dropout": 0, "keep": "last", "patience": 0}
    done = run("text-cnn", dataclasses.replace(splits, train=voted), soft_labels=True, **settings)
    assert done.test.probabilities.max(axis=1).mean() == pytest.approx(2 / 3, abs=0.05)


def test_the_rate_warms_up_and_decays():
    schedule = Schedule(Training(epochs=2, learning_rate=1, warm_up=0.25, decay="linear"), 4)
    rates = [schedule.learning_rate(Position(step)) for step in range(8)]
    assert rates == pytest.approx([1 / 2, 1, 1, 5 / 6, 4 / 6, 3 / 6, 2 / 6, 1 / 6])


def test_a_plateau_cuts_the_rate_and_then_stops():
    settings = Training(epochs=99, learning_rate=1, monitor="loss", plateau_patience=2, patience=3)
    schedule, epochs = Schedule(settings, 1), history(5, 6, 6, 4, 4, 5, 5)
    positions = [Position(n, history=epochs[:n]) for n in range(8)]
    assert [schedule.learning_rate(at) for at in positions] == [1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25]
    assert [schedule.is_over(at) for at in positions] == [False] * 7 + [True]
    assert schedule.kept_epoch(epochs) == 4


def test_the_best_epochs_weights_are_the_ones_kept(toy_splits, run):
    splits = toy_splits()
    opposed = [dataclasses.replace(post, label=1 - post.label) for post in splits.validation]
    splits = dataclasses.replace(splits, validation=opposed)
    settings = SMALL | {"lr": 0.05, "monitor": "loss", "patience": 2}
    stopped = run("text-cnn", splits, **settings | {"epochs": 20})
    assert [epoch.kept for epoch in stopped.detector.history] == [True, False, False]
    first = run("text-cnn", splits, **settings | {"epochs": 1})
    assert np.array_equal(stopped.test.probabilities, first.test.probabilities)


def test_the_seed_decides_the_result_and_test_labels_do_not(toy_splits, run):
    splits = toy_splits()
    other = dataclasses.replace(splits, test=[dataclasses.replace(p, label=0) for p in splits.test])
    first, again, reseeded = (
        run("text-cnn", rows, seed=seed, tune_threshold=True, **SMALL)
        for rows, seed in [(splits, 1), (other, 1), (splits, 2)]
    )
    assert np.array_equal(first.test.probabilities, again.test.probabilities)
    assert first.threshold == again.threshold
    assert not np.array_equal(first.test.probabilities, reseeded.test.probabilities)


@pytest.mark.parametrize("killed_at", [3, 7, 16])
def test_a_resumed_run_ends_as_it_would_have(killed_at, tiny, toy_splits, run, monkeypatch):
    settings = {"encoder": tiny("bert"), "epochs": 3, "batch_size": 8, "lr": 5e-3, "warm_up": 0.3}
    settings["average"] = 0.8 * (killed_at % 2)
    whole = run("bert-cnn-caps", toy_splits(), **settings)
    step, steps = loop.Trainer.step, []

    def mortal(trainer, batch):
        steps.append(batch)
        if len(steps) == killed_at:
            raise KeyboardInterrupt
        step(trainer, batch)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop.Trainer, "step", mortal)
    with pytest.raises(KeyboardInterrupt):
        run("bert-cnn-caps", toy_splits(), **settings)
    resumed = run("bert-cnn-caps", toy_splits(), **settings)
    assert len(steps) == whole.detector.history[-1].steps + 1
    assert np.array_equal(resumed.test.probabilities, whole.test.probabilities)
    assert [epoch.train_loss for epoch in resumed.detector.history] == [
        epoch.train_loss for epoch in whole.detector.history
    ]


def test_the_robust_loss_is_bounded_and_meets_cross_entropy():
    logits, wrong, ones = torch.tensor([[0.0, 50.0]]), torch.tensor([[1.0, 0.0]]), torch.ones(2)
    assert losses(logits, wrong, ones, q=0.5).item() == pytest.approx(2)
    assert losses(logits, wrong, ones, q=1e-6).item() == pytest.approx(50, rel=1e-3)


def test_a_recipe_can_ask_for_the_robust_loss(toy_splits, run):
    first = run("text-cnn", toy_splits(), robust_q=1, lr=1e-9, **SMALL).detector.history[0]
    assert first.train_loss == pytest.approx(0.5, abs=0.03)


def test_smoothing_caps_how_sure_a_network_gets(toy_splits, run):
    settings = SMALL | {"epochs": 25, "lr": 0.02, "dropout": 0, "keep": "last"}
    plain, smoothed = (
        run("text-cnn", toy_splits(), label_smoothing=share, **settings).test.probabilities.max(1)
        for share in (0, 0.4)
    )
    assert plain.mean() > 0.97 and 0.7 < smoothed.mean() < 0.82


@pytest.mark.parametrize("keep", ["best", "last"])
def test_the_kept_weights_are_the_running_average(toy_splits, run, monkeypatch, keep):
    step, after_steps = loop.Trainer.step, []

    def watched(trainer, batch):
        step(trainer, batch)
        after_steps.append(trainer.parameters[-1].detach().clone())

    monkeypatch.setattr(loop.Trainer, "step", watched)
    done = run("text-cnn", toy_splits(), **SMALL, lr=0.01, average=0.999, keep=keep)
    steps = next(epoch.steps for epoch in done.detector.history if epoch.kept)
    kept = done.detector.network.classifier[-1].bias
    assert kept.allclose(torch.stack(after_steps[:steps]).mean(0), atol=1e-6)
    assert not kept.allclose(after_steps[steps - 1], atol=1e-4)


def test_the_same_run_cannot_start_twice(toy_splits, run, tmp_path):
    with (
        run_recipe(load_recipe("ngram"), toy_splits(), tmp_path / "cache"),
        pytest.raises(ProjectError, match="running elsewhere"),
    ):
        run("ngram", toy_splits())


def test_a_batch_in_parts_makes_the_same_update(toy_splits, run, monkeypatch):
    whole = run("text-cnn", toy_splits(), dropout=0, **SMALL)
    monkeypatch.setattr(batches, "TOKEN_BUDGET", 10)
    parted = run("text-cnn", toy_splits(), dropout=0, **SMALL)
    assert np.allclose(whole.test.probabilities, parted.test.probabilities, atol=1e-5)


def test_mixed_precision_trains_every_head(tiny, toy_splits, run):
    channels = [{"head": head, "attention": True} for head in ("cnn", "capsules", "gru", "mean")]
    settings = {"encoder": tiny("bert"), "channels": channels, "lr": 5e-3, "clip": 1}
    done = run("xlm-roberta", toy_splits(), precision="bfloat16", epochs=4, **settings)
    assert done.detector.history[-1].train_loss < done.detector.history[0].train_loss / 2


def test_a_loss_that_explodes_is_explained(toy_splits, run):
    with pytest.raises(InputError, match="lower learning_rate"):
        run("text-cnn", toy_splits(), lr=1e6, weight_decay=1e6, **SMALL)


@pytest.mark.parametrize(
    ("cuda", "mps", "generation", "device", "precision"),
    [
        (True, False, 8, "cuda", torch.bfloat16),
        (True, False, 7, "cuda", torch.float16),
        (True, False, 6, "cuda", torch.float32),
        (False, True, 0, "mps", torch.float32),
        (False, False, 0, "cpu", torch.float32),
    ],
)
def test_the_choice_of_hardware(cuda, mps, generation, device, precision, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (generation, 0))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    chosen = loop.choose_device()
    assert (chosen.type, loop.choose_precision("auto", chosen)) == (device, precision)


@given(st.lists(st.integers(1, 2000), min_size=1, max_size=300), st.integers(1, 40))
def test_batches_hold_every_post_once(lengths, size):
    epoch, passes = batches.shuffled_batches(lengths, size, 0, 1), batches.by_length(lengths)
    for groups in (epoch, passes):
        assert sorted(place for group in groups for place in group) == list(range(len(lengths)))
    assert len(epoch) == math.ceil(len(lengths) / size)
    for places in passes:
        padded = len(places) * max(lengths[place] for place in places)
        assert len(places) == 1 or padded <= batches.TOKEN_BUDGET


def test_batches_waste_little_and_differ_by_epoch():
    lengths = np.random.default_rng(0).integers(5, 80, 4000).tolist()
    first, second = (batches.shuffled_batches(lengths, 16, 0, epoch) for epoch in (1, 2))
    assert sum(len(b) * max(lengths[at] for at in b) for b in first) < 1.05 * sum(lengths)
    assert not {frozenset(batch) for batch in first} & {frozenset(batch) for batch in second}
