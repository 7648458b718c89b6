"""The one training loop, and the device and precision that it runs with."""

import dataclasses
import logging
import math
import os
import time
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ...core import InputError
from ...core.files import aside
from ...core.progress import task
from ..recipes.recipe import Recipe
from .batches import by_length, shuffled_batches
from .schedule import Epoch, Position, Schedule

log = logging.getLogger("saring")

CHECKPOINT_SECONDS = 120


class Objective(Protocol):
    """A training objective: the posts, their loss, and a validation."""

    lengths: list[int]  # Of each training post, in tokens.

    def loss(self, places: list[int]) -> Tensor:
        """Sum the loss over those training posts."""
        ...

    def validate(self) -> tuple[float, float]:
        """Give the mean loss on validation posts, and a score of which more is better."""
        ...


class _Diverged(InputError):
    """The error of a loss that is no longer finite."""


class Trainer:
    """The loop that trains `network` in place, and leaves it with the kept epoch's weights."""

    def __init__(
        self, network: nn.Module, objective: Objective, recipe: Recipe, checkpoint: Path
    ) -> None:
        self.network, self.objective, self.checkpoint = network, objective, checkpoint
        self.settings = settings = recipe.training
        self.seed, self.lengths = recipe.seed, objective.lengths
        self.device = next(network.parameters()).device
        self.precision = choose_precision(settings.precision, self.device)
        self.parameters = [weights for weights in network.parameters() if weights.requires_grad]
        # By custom, biases and normalisation's scales do not decay.
        groups = [
            {"params": [weights for weights in self.parameters if weights.ndim > 1]},
            {
                "params": [weights for weights in self.parameters if weights.ndim <= 1],
                "weight_decay": 0,
            },
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.scaler = torch.GradScaler("cuda", enabled=self.precision == torch.float16)
        self.schedule = Schedule(settings, math.ceil(len(self.lengths) / settings.batch_size))
        self.position = Position()
        self.best: list[Tensor] = []
        self.average = [weights.detach().clone() for weights in self.parameters if settings.average]

    def run(self) -> list[Epoch]:
        self._resume()
        try:
            while not self.schedule.is_over(self.position):
                self._epoch()
        except _Diverged as error:
            if not self.best:
                raise
            log.warning("%s Training stops here, and its best epoch is kept.", error)
        if self.best:
            self._set_parameters(self.best)
        else:
            self._swap_average()
        self.network.zero_grad()
        kept = self.schedule.kept_epoch(self.position.history)
        return [
            dataclasses.replace(epoch, kept=epoch.epoch == kept) for epoch in self.position.history
        ]

    def _epoch(self) -> None:
        position, settings = self.position, self.settings
        number = len(position.history) + 1
        batches = shuffled_batches(self.lengths, settings.batch_size, self.seed, number)
        first = (number - 1) * len(batches)
        remaining = batches[position.step - first : self.schedule.steps - first]
        started = saved = time.monotonic()
        earlier = position.seconds
        self.network.train()
        with task(self._title(number), len(remaining)) as advance:
            for done, batch in enumerate(remaining, start=1):
                self.step(batch)
                advance(1)
                # The epoch's last step is saved with its validation, below.
                if time.monotonic() - saved >= CHECKPOINT_SECONDS and done < len(remaining):
                    position.seconds = earlier + time.monotonic() - started
                    self._checkpoint()
                    saved = time.monotonic()
        self._swap_average()
        loss, macro_f1 = self.objective.validate()
        self._swap_average()
        epoch = Epoch(
            epoch=number,
            steps=position.step,
            train_loss=position.loss / position.posts,
            validation_loss=_finite(loss),
            validation_macro_f1=macro_f1,
            learning_rate=self.optimizer.param_groups[0]["lr"],
            seconds=round(earlier + time.monotonic() - started, 1),
        )
        self.position = Position(position.step, history=[*position.history, epoch])
        if settings.keep == "best" and self.schedule.kept_epoch(self.position.history) == number:
            self.best.clear()
            self.best += [
                weights.detach().to("cpu", copy=True) for weights in self.average or self.parameters
            ]
        self._checkpoint()

    def step(self, batch: list[int]) -> None:
        """One update. A batch of long posts goes through in parts, whose gradients add up."""
        settings, position = self.settings, self.position
        self.optimizer.zero_grad()
        for part in by_length(self.lengths, batch):
            mixed = self.precision != torch.float32
            with torch.autocast(self.device.type, self.precision, enabled=mixed):
                loss = self.objective.loss(part)
            self.scaler.scale(loss / len(batch)).backward()
            position.loss += _finite(loss.item())
        if settings.clip:
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.parameters, settings.clip)
        for group in self.optimizer.param_groups:
            group["lr"] = self.schedule.learning_rate(position)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        position.step += 1
        position.posts += len(batch)
        self._update_average()

    @torch.no_grad()
    def _swap_average(self) -> None:
        """Exchange the weights with their running average, if one is kept."""
        for parameter, mean in zip(self.parameters, self.average, strict=False):
            latest = parameter.clone()
            parameter.copy_(mean)
            mean.copy_(latest)

    @torch.no_grad()
    def _update_average(self) -> None:
        # Early on it is the plain mean, so that the untrained start counts for nothing.
        share = max(1 - self.settings.average, 1 / self.position.step)
        for mean, parameter in zip(self.average, self.parameters, strict=False):
            mean.lerp_(parameter, share)

    def _title(self, number: int) -> str:
        title = (
            f"Epoch {number} of {math.ceil(self.schedule.steps / self.schedule.steps_per_epoch)}"
        )
        if not self.position.history:
            return title
        last = self.position.history[-1]
        epochs_left = (self.schedule.steps - self.position.step) / self.schedule.steps_per_epoch
        minutes = math.ceil(epochs_left * last.seconds / 60)
        return f"{title} (last score {last.validation_macro_f1:.3f}, all within {minutes} min)"

    def _checkpoint(self) -> None:
        state = {
            "parameters": [weights.detach() for weights in self.parameters],
            "best": self.best,
            "average": self.average,
            "optimizer": self.optimizer.state_dict(),
            "scaler": self.scaler.state_dict(),
            "position": dataclasses.asdict(self.position),
            "random": random_states(self.device),
        }
        with aside(self.checkpoint) as draft:
            torch.save(state, draft)

    def _resume(self) -> None:
        if not self.checkpoint.is_file():
            return
        state: dict[str, Any]
        try:
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except (EOFError, OSError, RuntimeError, UnpicklingError):
            state = {"parameters": []}
        shapes = [weights.shape for weights in self.parameters]
        if [weights.shape for weights in state["parameters"]] != shapes:
            log.warning("The checkpoint of an earlier try cannot be used, so this starts afresh.")
            return
        self._set_parameters(state["parameters"])
        self.best = state["best"]
        self.average = [weights.to(self.device) for weights in state["average"]]
        self.optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        history = [Epoch(**epoch) for epoch in state["position"].pop("history")]
        self.position = Position(**state["position"], history=history)
        restore_random_states(state["random"], self.device)
        log.warning("An earlier try was interrupted: going on from step %d.", self.position.step)

    @torch.no_grad()
    def _set_parameters(self, values: list[Tensor]) -> None:
        for parameter, value in zip(self.parameters, values, strict=True):
            parameter.copy_(value)


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise _Diverged("The loss has grown beyond any number: lower learning_rate, or set clip=1.")
    return loss


def choose_device(wanted: str = "auto") -> torch.device:
    if wanted == "auto":
        wanted = os.environ.get("SARING_DEVICE") or wanted
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return torch.device(next(name for name, there in available.items() if there))
    if not available.get(wanted):
        raise InputError(f"PyTorch finds no {wanted} device here: choose cpu, or auto.")
    return torch.device(wanted)


def choose_precision(wanted: str, device: torch.device) -> torch.dtype:
    """Half precision pays on NVIDIA's tensor cores, and with "fastest" on CPUs that have it.

    Other CPUs only emulate it, and slowly.
    """
    if wanted not in ("auto", "fastest"):
        return getattr(torch, wanted)
    if wanted == "fastest" and device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    generation = torch.cuda.get_device_capability(device)[0] if device.type == "cuda" else 0
    if generation >= 8:
        return torch.bfloat16
    return torch.float16 if generation == 7 else torch.float32


def random_states(device: torch.device) -> dict[str, Tensor]:
    states = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        states[device.type] = getattr(torch, device.type).get_rng_state()
    return states


def restore_random_states(states: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(states["cpu"])
    if device.type != "cpu" and device.type in states:
        getattr(torch, device.type).set_rng_state(states[device.type])
