"""Coverage and width of the interval of `annotate estimate`, by simulation.

    python benchmarks/prevalence.py

Each trial draws a sample from one of 20 simulated collections, whose own share is the truth.
The normal interval is that of PPI++, around the same figure. Further trials count how often random
samples, and balanced ones, are refused as not random.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from common import fill_page, markdown, save
from scipy.special import expit

from saring.workflow.prevalence.prediction_powered import Scored, power_tuning, ppi_share
from saring.workflow.prevalence.randomness import not_random

POSTS, COLLECTIONS, SAMPLES = 20_000, 20, 200
SHARES, SIZES = (0.02, 0.05, 0.15), (200, 1000)
POOL = 5000
DRAWS = {
    "Random, from 2%": (0.02, 200, None),
    "Random, from 10%": (0.1, 200, None),
    "Random, from 40%": (0.4, 200, None),
    "Random, from 50%": (0.5, 200, None),
    "50% picked from 10%": (0.1, 200, 0.5),
    "48% picked from 10%": (0.1, 200, 0.48),
}
Collection = tuple[np.ndarray, np.ndarray]


def good(share: float, rng: np.random.Generator) -> Collection:
    """Calibrated scores that correlate 0.8 with the labels."""
    scores = rng.beta(*(np.array([share, 1 - share]) * (1 / 0.8**2 - 1)), POSTS)
    return rng.random(POSTS) < scores, scores


def blind(share: float, rng: np.random.Generator) -> Collection:
    """Sure of six harmful posts in ten, and blind to the others."""
    truth = rng.random(POSTS) < share
    return truth, np.where(truth & (rng.random(POSTS) < 0.6), 0.99, 0.01)


def overstating(share: float, rng: np.random.Generator) -> Collection:
    """Calibrated for balanced classes, as class weights leave a detector."""
    truth = rng.random(POSTS) < share
    return truth, expit(2 * rng.normal(2 * truth - 1))


def useless(share: float, rng: np.random.Generator) -> Collection:
    return rng.random(POSTS) < share, rng.random(POSTS)


def simulate(detector: Callable[..., Collection], share: float, size: int) -> dict[str, float]:
    rng, trials = np.random.default_rng(2023), []
    for _ in range(COLLECTIONS):
        labels, scores = detector(share, rng)
        truth = labels.mean()
        for _ in range(SAMPLES):
            drawn = rng.choice(POSTS, size, replace=False)
            y, f, u = labels[drawn] * 1.0, scores[drawn], Scored.of(np.delete(scores, drawn))
            powered, alone, weight = (
                ppi_share(y, f, u),
                ppi_share(y, f, Scored()),
                power_tuning(y, f, u),
            )
            error = np.sqrt(weight**2 * u.variance / u.count + (y - weight * f).var() / size)
            trials.append(
                (
                    powered.low <= truth <= powered.high,
                    abs(powered.value - truth) <= 1.96 * error,
                    powered.high - powered.low,
                    alone.high - alone.low,
                )
            )
    names = "coverage", "normal_coverage", "width", "labels_alone_width"
    return dict(zip(names, np.mean(trials, axis=0).round(4).tolist(), strict=True))


def refused(
    detector: Callable[..., Collection], share: float, size: int, harmful: float | None
) -> float:
    """The share of samples refused: random ones, or those picked to be so much `harmful`."""
    rng, refusals = np.random.default_rng(2023), []
    for _ in range(COLLECTIONS):
        labels, scores = (column[:POOL] for column in detector(share, rng))
        for _ in range(SAMPLES // 4):
            drawn = rng.permutation(POOL)
            if harmful:
                wanted = round(harmful * size)
                drawn = np.r_[drawn[labels[drawn]][:wanted], drawn[~labels[drawn]]]
            drawn = drawn[:size]
            counts = np.bincount(labels[drawn], minlength=2).tolist()
            rest = np.delete(scores, drawn)
            flagged = [(rest <= 0.5).mean(), (rest > 0.5).mean()]
            refusals.append(bool(not_random([(scores[drawn], rest)], counts, flagged)))
    return float(np.mean(refusals))


def main() -> None:
    detectors = (good, blind, overstating, useless)
    settings = {
        f"{detector.__name__} {share} {size}": simulate(detector, share, size)
        for detector, share, size in product(detectors, SHARES, SIZES)
    }
    refusals = {
        name: [refused(detector, *draw) for detector in detectors] for name, draw in DRAWS.items()
    }
    figures = {"trials": COLLECTIONS * SAMPLES, "settings": settings, "refusals": refusals}
    save("prevalence", figures, "numpy", "scipy")

    def cell(figures: dict[str, float]) -> str:
        narrowed = figures["width"] / figures["labels_alone_width"]
        return f"**{figures['coverage']:.1%}** ({figures['normal_coverage']:.0%}), ×{narrowed:.2f}"

    names = [detector.__name__ for detector in detectors]
    rows = [
        [f"{share:.0%}", f"{size:,}", *(cell(settings[f"{name} {share} {size}"]) for name in names)]
        for share, size in product(SHARES, SIZES)
    ]
    fill_page("prevalence", markdown(["Share", "Labels", *map(str.title, names)], rows))
    rows = [[name, *(f"{share:.1%}" for share in shares)] for name, shares in refusals.items()]
    fill_page("refusals", markdown(["Sample", *map(str.title, names)], rows))


if __name__ == "__main__":
    main()
