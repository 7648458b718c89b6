"""What the loop minimises: classification, multi-task learning and masked language modelling."""

import logging
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.progress import task, track
from ..data.job import Job
from ..data.splits import Example, truth_of
from ..metrics import score, score_options
from .batches import by_length, lengths_of
from .network import Network
from .transformer import TransformerEncoder
from .vocabularies import Tokens

log = logging.getLogger("saring")

ByTask = Mapping[str, Sequence[Example]]
_MASKED_SHARE = 0.15


class Classification:
    """The objective for one label a post: cross-entropy, and its variants."""

    def __init__(self, network: Network, job: Job, posts: Sequence[Example]) -> None:
        self.network, self.job, self.settings = network, job, job.recipe.training
        self.train = network.tokenize([post.text for post in posts])
        self.validation = network.tokenize([post.text for post in job.validation])
        self.lengths = lengths_of(self.train)
        targets = targets_of(posts, job.classes, soft=self.settings.soft_labels)
        shares = torch.tensor([float(post.weight) for post in posts])[:, None]
        balanced = self.settings.class_weights
        self.weights = class_weights(targets * shares) if balanced else torch.ones(job.classes)
        smoothing = self.settings.label_smoothing
        self.targets = shares * (targets * (1 - smoothing) + smoothing / job.classes)

    def loss(self, places: list[int]) -> Tensor:
        logits = self.network([self.train[place] for place in places])
        return self._losses(logits, self.targets[places]).sum()

    def validate(self) -> tuple[float, float]:
        with task("Validating", len(self.validation)) as advance:
            logits = torch.from_numpy(self.network.outputs(self.validation, advance))
        posts, classes = self.job.validation, self.job.classes
        scores = score([post.label for post in posts], logits.argmax(1).numpy(), [""] * classes)
        return self._losses(logits, targets_of(posts, classes)).mean().item(), scores.macro_f1 or 0

    def _losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        on_device = targets.to(logits.device), self.weights.to(logits.device)
        return losses(logits, *on_device, self.settings.focal_gamma, self.settings.robust_q)


def losses(
    logits: Tensor, targets: Tensor, weights: Tensor, gamma: float = 0, q: float = 0
) -> Tensor:
    """Each post's -Σ w t (1 - p)^gamma log p, summed over the classes (Lin et al. 2017).

    With `q`, (1 - p^q) / q stands for -log p. That is bounded, so a wrong label can pull only so
    hard (Zhang and Sabuncu 2018).
    """
    log_p = logits.float().log_softmax(dim=1)
    # Clamped, because for a gamma below 1 the slope at p = 1 is infinite.
    focus = (1 - log_p.exp()).clamp(min=1e-12) ** gamma if gamma else 1
    surprise = -(q * log_p).expm1() / q if q else -log_p
    return (weights * targets * focus * surprise).sum(dim=1)


def targets_of(posts: Sequence[Example], classes: int, *, soft: bool = False) -> Tensor:
    """Each post's label as a distribution. With `soft`, its votes' shares, if it has votes."""
    if soft and not any(post.votes for post in posts):
        log.warning("No training post has votes, so soft_labels changes nothing.")
    votes = [post.votes if soft and post.votes else (post.label,) for post in posts]
    return torch.tensor(
        [[given.count(label) / len(given) for label in range(classes)] for given in votes]
    )


def class_weights(targets: Tensor) -> Tensor:
    """Against class imbalance: posts / (classes * posts of the class), or 1 if it has none."""
    counts = targets.sum(dim=0)
    present = counts > 0
    return torch.where(present, counts.sum() / (present.sum() * counts), 1)


class EachOption:
    """The objective for a multi: the mean, over the options, of a two-class classifier's loss."""

    def __init__(self, network: Network, job: Job, posts: Sequence[Example]) -> None:
        self.network, self.settings = network, job.recipe.training
        self.train = network.tokenize([post.text for post in posts])
        self.validation = network.tokenize([post.text for post in job.validation])
        self.lengths, self.truth = lengths_of(self.train), truth_of(job.validation)
        targets = torch.eye(2)[truth_of(posts).astype(int)]
        balanced = torch.stack([class_weights(option) for option in targets.unbind(1)])
        self.weights = balanced if self.settings.class_weights else torch.ones_like(balanced)
        smoothing = self.settings.label_smoothing
        self.targets = targets * (1 - smoothing) + smoothing / 2

    def loss(self, places: list[int]) -> Tensor:
        logits = self.network([self.train[place] for place in places])
        return self._losses(logits, self.targets[places]).sum()

    def validate(self) -> tuple[float, float]:
        with task("Validating", len(self.validation)) as advance:
            logits = self.network.outputs(self.validation, advance)
        predicted = logits[:, 1::2] > logits[:, ::2]
        scores = score_options(self.truth, predicted, [""] * len(self.weights))
        loss = self._losses(torch.from_numpy(logits), torch.eye(2)[self.truth.astype(int)])
        return loss.mean().item(), scores.macro_f1 or 0

    def _losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        weighted = (targets * self.weights).reshape(-1, 2).to(logits.device)
        gamma, q = self.settings.focal_gamma, self.settings.robust_q
        by_option = losses(logits.reshape(-1, 2), weighted, weighted.new_ones(2), gamma, q)
        return by_option.reshape(len(logits), -1).mean(dim=1)


class MultiTask:
    """The objective for several tasks, with one encoder and two logits for each task.

    A post's weight is how often an epoch shows it. One pass serves every task that it has.
    """

    def __init__(self, network: Network, train: ByTask, validation: ByTask, seed: int) -> None:
        self.network, self.held_out = network, validation
        repeats: dict[tuple[str, int], np.ndarray] = {}
        for head, posts in enumerate(train.values()):
            for post in posts:
                for repeat in range(int(post.weight + Random(f"{seed} {post.text}").random())):
                    target = repeats.setdefault((post.text, repeat), np.zeros((len(train), 2), "f"))
                    target[head, post.label] = 1
        self.train = network.tokenize([text for text, _ in repeats])
        self.lengths = lengths_of(self.train)
        self.targets = torch.from_numpy(np.stack(list(repeats.values())))
        self.targets *= torch.stack([class_weights(head) for head in self.targets.unbind(1)])

    def loss(self, places: list[int]) -> Tensor:
        logits = self.network([self.train[place] for place in places]).reshape(-1, 2)
        targets = self.targets[places].reshape(-1, 2).to(logits.device)
        return losses(logits, targets, targets.new_ones(2)).sum()

    def validate(self) -> tuple[float, float]:
        """Means over the tasks."""
        figures = []
        for head, (name, posts) in enumerate(self.held_out.items()):
            if not posts:
                continue
            with task(f"Validating {name}", len(posts)) as advance:
                tokens = self.network.tokenize([post.text for post in posts])
                logits = self.network.outputs(tokens, advance)[:, 2 * head : 2 * head + 2]
            loss = losses(torch.from_numpy(logits), targets_of(posts, 2), torch.ones(2)).mean()
            scores = score([post.label for post in posts], logits.argmax(1), ["", ""])
            figures.append((loss.item(), scores.macro_f1 or 0))
        loss, macro_f1 = np.mean(figures or [(0, 0)], axis=0).tolist()
        return loss, macro_f1


class MaskedLanguageModelling:
    """The objective of masked language modelling (Devlin et al. 2019).

    `model` has the head, and `encoder` its body. The score is the masked tokens' accuracy.
    """

    def __init__(
        self,
        model: Any,
        encoder: TransformerEncoder,
        train: Sequence[Tokens],
        validation: Sequence[Tokens],
    ) -> None:
        self.model, self.encoder, self.train, self.validation = model, encoder, train, validation
        self.lengths = [len(post) for post in train]
        self.special = torch.tensor(encoder.tokenizer.all_special_ids)

    def loss(self, places: list[int]) -> Tensor:
        logits, truth = self._predict([self.train[place] for place in places])
        return functional.cross_entropy(logits.float(), truth) * len(places)

    @torch.no_grad()
    def validate(self) -> tuple[float, float]:
        self.model.eval()
        # The same tokens are masked each time, so that the figures can be compared.
        rng, loss, right, count = torch.Generator().manual_seed(0), 0.0, 0, 0
        for places in track(by_length([len(post) for post in self.validation]), "Validating"):
            logits, truth = self._predict([self.validation[place] for place in places], rng)
            loss += functional.cross_entropy(logits, truth, reduction="sum").item()
            right, count = right + int((logits.argmax(1) == truth).sum()), count + len(truth)
        return loss / count, right / count

    def _predict(
        self, posts: Sequence[Tokens], rng: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        tokenizer, device = self.encoder.tokenizer, self.encoder.device
        mask = self.encoder.mask(posts).cpu()
        ids = self.encoder.padded(posts).cpu().masked_fill(~mask, tokenizer.pad_token_id)
        draws, treatments = torch.rand((2, *ids.shape), generator=rng)
        draws = draws + torch.isin(ids, self.special)
        # Each post masks one token at least.
        masked = draws <= draws.min(dim=1, keepdim=True).values.clamp(min=_MASKED_SHARE)
        others = torch.randint(len(tokenizer), ids.shape, generator=rng)
        shown = torch.where(masked & (treatments < 0.9), others, ids)
        shown = shown.masked_fill(masked & (treatments < 0.8), tokenizer.mask_token_id)

        # The head costs most, so it is given the masked places only.
        def only_masked(_module: object, _inputs: object, output: Any) -> None:
            output["last_hidden_state"] = output["last_hidden_state"][masked.to(device)][None]

        with self.model.base_model.register_forward_hook(only_masked):
            output = self.model(input_ids=shown.to(device), attention_mask=mask.long().to(device))
        return output.logits[0], ids[masked].to(device)
