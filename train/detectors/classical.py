"""Classical methods over fixed features, such as a frozen encoder's pooled vectors.

scikit-learn's classifiers are kept as plain arrays. A pickle would run code on loading. It would
also hold for one version of scikit-learn only, as would a skops file.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from ...core.progress import task
from ...core.weighting import balanced
from ..data.job import Job
from ..recipes.recipe import Rate, Recipe, Size
from .neural import NetworkDetector, load_network

Arrays = dict[str, np.ndarray]
Labelled = tuple[np.ndarray, np.ndarray]
_LEAF = -1
ESTIMATOR = "estimator.safetensors"


@dataclass(frozen=True)
class Classical:
    """The recipe's [classical] section."""

    method: Literal["naive-bayes", "svm", "decision-tree", "random-forest", "logistic"] = "svm"
    c: Rate = 1.0
    trees: Size = 100
    class_weights: bool = False
    standardise: bool = False


def fit_to_features(settings: Classical, job: Job, features: Callable[..., np.ndarray]) -> Arrays:
    """Fit to the job's posts. `features` gives a row for each of a list of texts."""
    train, validation = (
        (features([post.text for post in posts]), np.array([post.label for post in posts]))
        for posts in (job.labelled, job.validation)
    )
    weights = np.array([post.weight for post in job.labelled], dtype=float)
    return fit_estimator(settings, train, validation, job.recipe.seed, weights)


def fit_estimator(
    settings: Classical,
    train: Labelled,
    validation: Labelled,
    seed: int,
    weights: np.ndarray | None = None,
) -> Arrays:
    """Fit scikit-learn's classifier, and give its arrays. `weights` are the training posts'."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.naive_bayes import GaussianNB
    from sklearn.tree import DecisionTreeClassifier

    features, labels = train
    shares = np.ones(len(labels)) if weights is None else weights
    if settings.class_weights:
        shares = balanced(labels, shares)
    # A forest draws its samples differently once it is given weights, even equal ones.
    weights = None if (shares == 1).all() else shares
    with task(f"Fitting the {settings.method}"):
        match settings.method:
            case "naive-bayes":
                bayes: Any = GaussianNB().fit(features.astype(float), labels, weights)
                arrays = {"means": bayes.theta_, "variances": bayes.var_}
                arrays["priors"] = bayes.class_prior_
            case "svm":
                arrays = _fit_svm(settings, train, validation, weights)
            case "logistic":
                arrays = _fit_logistic(settings.c, train, shares)
            case "decision-tree":
                tree = DecisionTreeClassifier(random_state=seed).fit(features, labels, weights)
                arrays = _nodes([tree])
            case "random-forest":
                forest = RandomForestClassifier(settings.trees, random_state=seed, n_jobs=-1)
                arrays = _nodes(forest.fit(features, labels, weights).estimators_)
    arrays["classes"] = np.unique(labels)
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def probabilities_from(
    method: str, arrays: Arrays, features: np.ndarray, classes: int
) -> np.ndarray:
    """Predict from stored arrays. A class that had no training posts gets no probability."""
    from scipy.special import softmax

    if method == "naive-bayes":
        densities = [
            -0.5 * (np.log(variance) + (features - mean) ** 2 / variance).sum(axis=1)
            for mean, variance in zip(arrays["means"], arrays["variances"], strict=True)
        ]
        known = softmax(np.transpose(densities) + np.log(arrays["priors"]), axis=1)
    elif method == "logistic":
        known = softmax(features @ arrays["slopes"].T + arrays["biases"], axis=1)
    elif method == "svm":
        known = softmax(_margins(arrays, features) * arrays["sharpness"], axis=1)
    else:
        known = np.mean([_leaves(arrays, root, features) for root in arrays["roots"]], axis=0)
    probabilities = np.zeros((len(features), classes))
    probabilities[:, arrays["classes"]] = known
    return probabilities


def _fit_logistic(c: float, train: Labelled, weights: np.ndarray) -> Arrays:
    """Fit to standardised features of about unit length, so that `c` suits any encoder."""
    from sklearn.linear_model import LogisticRegression

    features, labels = train
    middle = features.mean(axis=0, dtype=float)
    scale = np.maximum(features.std(axis=0, dtype=float), 1e-6) * np.sqrt(features.shape[1])
    # C multiplies the loss, as weights do. scikit-learn 1.10 deprecates it as an argument.
    fitted: Any = LogisticRegression(max_iter=1000)
    fitted.fit((features - middle) / scale, labels, c * weights)
    slopes = fitted.coef_ / scale
    biases = fitted.intercept_ - slopes @ middle
    # With two classes there is one row: the second class against the first.
    first = len(fitted.classes_) - len(slopes)
    return {"slopes": np.pad(slopes, ((first, 0), (0, 0))), "biases": np.pad(biases, (first, 0))}


def _fit_svm(settings: Classical, train: Labelled, validation: Labelled, weights: Any) -> Arrays:
    """An RBF machine for each class against the rest; with two classes, one serves both.

    A transformer's states share one large offset, which the kernel's default width mistakes for
    spread, so that all posts look alike. Standardised, they have none.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax
    from sklearn.svm import SVC

    features, labels = train
    scaling: Arrays = {}
    if settings.standardise:
        scaling = {"middle": features.mean(axis=0), "scale": np.maximum(features.std(axis=0), 1e-6)}
    features, present = _scaled(scaling, features), np.unique(labels)
    gamma: Any = 1 / (features.shape[1] * (features.var(dtype=float) or 1))
    duals, biases = np.zeros((len(labels), len(present))), np.zeros(len(present))
    for column in range(1 if len(present) == 2 else 0, len(present)):
        machine: Any = SVC(C=settings.c, gamma=gamma)
        machine.fit(features, labels == present[column], weights)
        duals[machine.support_, column] = machine.dual_coef_[0]
        biases[column] = machine.intercept_[0]
    used = duals.any(axis=1)
    arrays = {"supports": features[used], "duals": duals[used], "biases": biases, **scaling}
    arrays["gamma"] = np.array([gamma])
    # Margins become probabilities by one factor, fitted on validation posts. It changes no label.
    margins, truth = _margins(arrays, validation[0]), validation[1][:, None] == present
    best: Any = minimize_scalar(
        lambda sharpness: -log_softmax(margins * sharpness, axis=1)[truth].sum(), bounds=(0.05, 10)
    )
    return arrays | {"sharpness": np.array([best.x])}


def _scaled(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    return (features - arrays["middle"]) / arrays["scale"] if "scale" in arrays else features


def _margins(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    scaled = _scaled(arrays, features).astype(float)
    kernel = rbf_kernel(scaled, arrays["supports"], gamma=arrays["gamma"][0])
    return kernel @ arrays["duals"] + arrays["biases"]


def _nodes(estimators: list[Any]) -> Arrays:
    """The nodes of all the trees, end to end. A child's number counts from its tree's root."""
    trees = [estimator.tree_ for estimator in estimators]
    fields = ("children_left", "children_right", "feature", "threshold", "value")
    arrays = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in fields}
    return arrays | {"roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])])}


def _leaves(arrays: Arrays, root: int, features: np.ndarray) -> np.ndarray:
    """The class shares in the leaf that each post reaches."""
    left, right = arrays["children_left"], arrays["children_right"]
    nodes = np.full(len(features), root)
    while len(moving := np.flatnonzero(left[nodes] != _LEAF)):
        at = nodes[moving]
        goes_left = features[moving, arrays["feature"][at]] <= arrays["threshold"][at]
        nodes[moving] = root + np.where(goes_left, left[at], right[at])
    return arrays["value"][nodes, 0]


@dataclass(frozen=True)
class ClassicalDetector(NetworkDetector):
    """A classical method over the pooled vectors of frozen encoders."""

    sections = {**NetworkDetector.sections, "classical": Classical()}

    method: str
    arrays: Arrays
    classes: int

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        super().check(recipe)
        if {channel.head for channel in recipe.channels} - {"first", "mean"}:
            raise ValueError('a classical detector takes only the heads "first" and "mean"')
        if "embedding" in recipe.encoders:
            raise ValueError("a classical detector cannot learn an embedding from scratch")

    @classmethod
    def fit(cls, job: Job) -> Self:
        from ..neural.network import Network

        recipe = replace(job.recipe, transformer=replace(job.recipe.transformer, frozen=True))
        network = Network.create(replace(job, recipe=recipe), classes=None)
        arrays = fit_to_features(recipe.classical, job, partial(network.read, cache=job.cache))
        return cls(network, recipe.classical.method, arrays, job.classes)

    def probabilities(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        features = self.network.read(texts, cache)
        return probabilities_from(self.method, self.arrays, features, self.classes)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file(self.arrays, folder / ESTIMATOR)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int) -> Self:
        network = load_network(folder, recipe, classes=None)
        return cls(network, recipe.classical.method, load_file(folder / ESTIMATOR), classes)
