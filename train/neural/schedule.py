"""Where a training stands: its learning rate, its best epoch, and whether it is over."""

from dataclasses import dataclass, field

from .settings import Training


@dataclass(frozen=True)
class Epoch:
    """The record of one finished epoch. The model has the weights of the one that is `kept`."""

    epoch: int
    steps: int
    train_loss: float
    validation_loss: float
    validation_macro_f1: float
    learning_rate: float
    seconds: float
    kept: bool = False


@dataclass
class Position:
    """The progress of a training.

    `loss`, `posts` and `seconds` are sums over the epoch that is under way.
    """

    step: int = 0
    loss: float = 0
    posts: int = 0
    seconds: float = 0
    history: list[Epoch] = field(default_factory=list)


@dataclass(frozen=True)
class Schedule:
    """The rules for the learning rate, early stopping and the epoch to keep.

    Everything follows from the step and the history, so a resumed run needs nothing more.
    """

    settings: Training
    steps_per_epoch: int

    @property
    def steps(self) -> int:
        every_epoch = self.settings.epochs * self.steps_per_epoch
        return min(every_epoch, self.settings.max_steps or every_epoch)

    def learning_rate(self, position: Position) -> float:
        settings, step = self.settings, position.step
        warm_up = round(settings.warm_up * self.steps)
        if step < warm_up:
            share = (step + 1) / warm_up
        elif settings.decay == "linear":
            share = (self.steps - step) / (self.steps - warm_up)
        else:
            share = 1
        patience = settings.plateau_patience
        waits = self._epochs_since_best(position.history)
        cuts = sum(1 for wait in waits if patience and wait and wait % patience == 0)
        return settings.learning_rate * share * settings.plateau_factor**cuts

    def is_over(self, position: Position) -> bool:
        waited = (self._epochs_since_best(position.history) or [0])[-1]
        return position.step >= self.steps or 0 < self.settings.patience <= waited

    def kept_epoch(self, history: list[Epoch]) -> int:
        if self.settings.keep == "last":
            return len(history)
        return len(history) - self._epochs_since_best(history)[-1]

    def _epochs_since_best(self, history: list[Epoch]) -> list[int]:
        merits = [self._merit(epoch) for epoch in history]
        return [at - merits.index(max(merits[: at + 1])) for at in range(len(merits))]

    def _merit(self, epoch: Epoch) -> tuple[float, ...]:
        if self.settings.monitor == "loss":
            return (-epoch.validation_loss,)
        # F1 often stands still in the first epochs, while the loss shows that learning goes on.
        return (epoch.validation_macro_f1, -epoch.validation_loss)
