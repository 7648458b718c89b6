"""Coverage and width of the interval of `annotate estimate`, by simulation.

    python benchmarks/prevalence.py [shares] [differences] [targets]

shares: each trial draws a sample from one of 20 simulated collections, whose own share is the
truth. The normal interval is that of PPI++, around the same figure. Further trials count how often
random samples, and balanced ones, are refused as not random.

differences, targets: from labels alone an interval depends only on the sample's counts, so each
count is worked out once and stands for all trials that drew it. The peer is statsmodels.
"""

import sys
from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np
from common import fill_page, markdown, save
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from saring.core.intervals import Estimate, difference
from saring.workflow.prevalence.prediction_powered import Scored, power_tuning, ppi_share
from saring.workflow.prevalence.proportions import Design, proportion, ratio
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
TRIALS = 4000
# Two groups, each with its share of hate and its number of labels.
PAIRS = (
    ((0.0, 50), (0.05, 200)),
    ((0.0, 200), (0.02, 200)),
    ((0.02, 100), (0.02, 100)),
    ((0.02, 50), (0.1, 700)),
    ((0.05, 375), (0.05, 375)),
    ((0.15, 200), (0.05, 550)),
    ((0.4, 100), (0.3, 100)),
)
# The share of hate, the target's share of that, the labels, and the posts that keywords took first.
TARGETS = (
    (0.02, 0.3, 200, 0),
    (0.05, 0.05, 750, 0),
    (0.05, 0.3, 750, 0),
    (0.15, 0.6, 750, 0),
    (0.02, 0.3, 200, 500),
    (0.05, 0.3, 750, 500),
)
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


def ends(shares: list[Estimate]) -> np.ndarray:
    return np.array([(share.low, share.high) for share in shares], dtype=float).T


def held(truth: float | np.ndarray, intervals: np.ndarray) -> dict[str, float]:
    """Coverage and mean width, in the trials that have an interval."""
    low, high = intervals
    shown = ~np.isnan(low)
    coverage, width = ((low <= truth) & (truth <= high))[shown].mean(), (high - low)[shown].mean()
    return {"coverage": round(coverage, 4), "width": round(width, 4), "shown": shown.mean()}


def by_counts(figure: Callable[..., Estimate], counts: np.ndarray) -> np.ndarray:
    """The ends of each trial's interval, from its row of `counts`."""
    distinct, trials = np.unique(counts, axis=0, return_inverse=True)
    return ends([figure(*row) for row in distinct.tolist()])[:, trials.ravel()]


@cache
def from_labels(hits: int, size: int) -> Estimate:
    return ppi_share((np.arange(size) < hits) * 1.0, np.zeros(size), Scored())


def with_scores(share: float, size: int, rng: np.random.Generator) -> tuple[list[Estimate], float]:
    """Each trial's estimate of a group's share with a good detector, and the true share."""
    labels, scores = good(max(share, 0.01), rng)
    labels, others = labels * float(share > 0), Scored.of(scores)
    samples = rng.integers(POSTS, size=(TRIALS, size))
    return [ppi_share(labels[drawn], scores[drawn], others) for drawn in samples], labels.mean()


def compare(*groups: tuple[float, int]) -> dict[str, dict[str, float]]:
    rng, (shares, (n, m)) = np.random.default_rng(1998), zip(*groups, strict=True)
    hits, truth = rng.binomial((n, m), shares, (TRIALS, 2)), shares[0] - shares[1]
    alone = by_counts(lambda a, b: difference(from_labels(a, n), from_labels(b, m)), hits)
    (first, first_truth), (second, second_truth) = (with_scores(*group, rng) for group in groups)
    peers = {
        method: np.array(confint_proportions_2indep(hits[:, 0], n, hits[:, 1], m, method=method))
        for method in ("newcomb", "wald")
    }
    return {
        "first_group": held(shares[0], by_counts(lambda a: from_labels(a, n), hits[:, :1])),
        "labels_alone": held(truth, alone),
        "with_scores": held(first_truth - second_truth, ends([*map(difference, first, second)])),
    } | {method: held(truth, intervals) for method, intervals in peers.items()}


def target(hate: float, share: float, size: int, taken: int) -> dict[str, dict[str, float]]:
    """Of the posts that keywords took, 40% are hate, and 80% of those have the target."""
    chances = np.array([hate * share, hate * (1 - share), 1 - hate])
    counted = (taken * np.array([0.32, 0.08, 0.6])).round().astype(int)
    design = Design(*np.split(np.arange(taken + POSTS), [size, size + taken]))
    totals = counted + POSTS * chances

    def outcomes(*drawn: int) -> tuple[np.ndarray, np.ndarray]:
        kinds = np.repeat([0, 1, 2] * 2, [*drawn, *counted])
        return (kinds == 0) * 1.0, (kinds < 2) * 1.0

    def of_all(*drawn: int) -> Estimate:
        bounded = proportion(design, outcomes(*drawn)[0])
        return bounded.estimate if bounded else Estimate()

    counts = np.random.default_rng(1934).multinomial(size, chances, TRIALS)
    of_hate = by_counts(lambda *drawn: ratio(design, *outcomes(*drawn)), counts)
    figures = {
        "of_all": held(totals[0] / totals.sum(), by_counts(of_all, counts)),
        "of_hate": held(totals[0] / totals[:2].sum(), of_hate),
    }
    if not taken:
        hits, misses, _ = counts[counts[:, :2].any(axis=1)].T
        figures["beta"] = held(
            share, np.array(proportion_confint(hits, hits + misses, 0.05, "beta"))
        )
    return figures


def shown(figures: dict[str, float] | None) -> str:
    return f"{figures['coverage']:.1%} ({100 * figures['width']:.1f})" if figures else "-"


def differences() -> None:
    results = {
        tuple(f"{share:.0%}, {size}" for share, size in groups): compare(*groups)
        for groups in PAIRS
    }
    settings = {" less ".join(groups): figures for groups, figures in results.items()}
    save("prevalence_differences", {"trials": TRIALS, "settings": settings}, "numpy", "statsmodels")
    header = ["First group", "Second group", "First group's share", "Difference", "With scores"]
    rows = [[*groups, *map(shown, figures.values())] for groups, figures in results.items()]
    fill_page("differences", markdown([*header, "Newcombe", "Wald"], rows))


def targets() -> None:
    results = {setting: target(*setting) for setting in TARGETS}
    settings = {" ".join(map(str, setting)): figures for setting, figures in results.items()}
    save("prevalence_targets", {"trials": TRIALS, "settings": settings}, "numpy", "statsmodels")
    rows = [
        [f"{hate:.0%}", f"{share:.0%}", size, taken]
        + [shown(figures.get(name)) for name in ("of_all", "of_hate", "beta")]
        for (hate, share, size, taken), figures in results.items()
    ]
    header = ["Hate", "Target in it", "Labels", "Taken by keyword", "Of all posts", "Of hate"]
    fill_page("target-shares", markdown([*header, "Clopper-Pearson"], rows))


def shares() -> None:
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
    PARTS = {part.__name__: part for part in (shares, differences, targets)}
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
