"""Several detectors' probabilities as one: a vote, a mean, or a blend fitted to validation posts.

The blend is softmax(Σ weight · log p + bias). Of a single detector, that is Platt's calibration
or, with over two classes, bias-corrected temperature scaling (Alexandari et al. 2020).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np

from ...core.weighting import balanced
from ..metrics import Threshold, decide

Combination = Literal["vote", "mean"]
# A few hundred validation posts cannot rank members well, so the weights are drawn toward their
# mean, as by a normal prior with this deviation.
_SPREAD = 0.05
_FILE = "blend.json"
_LEAST_WEIGHT = 1e-3
_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True)
class Blend:
    """A weight for each member, and a bias for each class."""

    weights: tuple[float, ...]
    bias: tuple[float, ...]

    def of(self, probabilities: Sequence[np.ndarray]) -> np.ndarray:
        from scipy.special import softmax

        return softmax(np.tensordot(self.weights, _logs(probabilities), 1) + self.bias, axis=1)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=cls)


def fit_stack(probabilities: Sequence[np.ndarray], truth: Sequence[int]) -> Blend:
    """Fit a blend in which each class counts alike, as it does in macro F1."""
    # A class that no validation post has would otherwise be learned away.
    biased = len(set(truth)) == probabilities[0].shape[1]
    return _fit(probabilities, np.c_[truth], balanced(truth, np.ones(len(truth))), biased=biased)


def fit_calibration(outputs: np.ndarray, truth: np.ndarray) -> Blend:
    """Fit one detector's blend. A multi's `truth` has a column for each pair of outputs."""
    return _fit([outputs], np.c_[truth].astype(int), np.ones(len(truth)), biased=True)


def combine(
    probabilities: Sequence[np.ndarray],
    thresholds: Sequence[Threshold],
    method: Combination,
    weights: Sequence[float],
) -> np.ndarray:
    """Combine as Daouadi et al. (2024) do. `mean` is the weighted mean of the probabilities.

    `vote` gives (votes + that mean) / (members + 1), so most votes win, and the mean breaks ties.
    """
    mean = np.average([*map(centred, probabilities, thresholds)], axis=0, weights=weights)
    if method == "mean":
        return mean
    chosen = np.eye(mean.shape[1])[list(map(decide, probabilities, thresholds))]
    return (chosen.sum(axis=0) + mean) / (len(probabilities) + 1)


def centred(probabilities: np.ndarray, threshold: Threshold) -> np.ndarray:
    """Scale the odds so that, at a member's own threshold, all classes are equally likely."""
    if threshold is None:
        return probabilities
    factors = 1 / np.array(threshold) if isinstance(threshold, list) else [threshold, 1 - threshold]
    scaled = probabilities * factors + np.finfo(float).tiny
    return scaled / scaled.sum(axis=1, keepdims=True)


def _fit(
    probabilities: Sequence[np.ndarray], truth: np.ndarray, shares: np.ndarray, *, biased: bool
) -> Blend:
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    logs = _logs(probabilities)
    members, _, classes = logs.shape

    def loss(values: np.ndarray) -> float:
        weights, bias = values[:members], values[members:]
        logits = (np.tensordot(weights, logs, 1) + bias).reshape(*truth.shape, -1)
        log_p = np.take_along_axis(log_softmax(logits, axis=2), truth[..., None], 2).sum((1, 2))
        # The other two terms keep it finite where the validation posts are all got right.
        prior = ((weights - weights.mean()) ** 2).sum() / _SPREAD**2
        return (prior + (weights.sum() - 1) ** 2 + bias @ bias) / 2 - shares @ log_p

    bounds = [(_LEAST_WEIGHT, None)] * members + [(None, None) if biased else (0, 0)] * classes
    fitted = minimize(loss, np.array([1 / members] * members + [0] * classes), bounds=bounds).x
    return Blend(tuple(fitted[:members].tolist()), tuple(fitted[members:].tolist()))


def _logs(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
