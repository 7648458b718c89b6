"""Character and word TF-IDF with logistic regression, for the ngram detector and the audit."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from ..progress import track
from ..weighting import balanced
from .cleaning import clean

Vocabulary = dict[str, int]
Matrix = Any  # SciPy's sparse matrices have no usable type.
_BATCH = 2_000
Length = Annotated[int, Meta(ge=1, le=10)]
# In cross-validation, the most posts that a fold's model learns from.
MOST_LEARNT = 20_000


@dataclass(frozen=True)
class NgramCounts:
    """Sparse counts: posts by word n-grams, posts by words, and words by character n-grams.

    Character n-grams stay within a word, so a post's are the product of the last two. It is many
    times their size, and so is made a batch at a time.
    """

    phrases: Matrix
    words: Matrix
    pieces: Matrix

    def document_frequencies(self, posts: np.ndarray) -> list[np.ndarray]:
        """How many of `posts` have each word n-gram, and how many each character n-gram."""
        of_pieces = sum(
            (self.words[batch] @ self.pieces).getnnz(axis=0) for batch in _batches(posts)
        )
        return [self.phrases[posts].getnnz(axis=0), np.asarray(of_pieces)]

    def keeping(self, phrases: np.ndarray, pieces: np.ndarray) -> "NgramCounts":
        return NgramCounts(self.phrases[:, phrases], self.words, self.pieces[:, pieces])

    def tf_idf(self, posts: np.ndarray, idf: np.ndarray) -> Iterator[Matrix]:
        """Sublinear TF-IDF, in batches. Scaled apart, characters do not drown words."""
        from scipy import sparse

        idfs = np.split(idf, [self.phrases.shape[1]])
        for batch in _batches(posts):
            blocks = self.phrases[batch], self.words[batch] @ self.pieces
            yield sparse.hstack([*map(_unit_tf_idf, blocks, idfs)], format="csr")


def count_ngrams(
    texts: Sequence[str],
    lengths: tuple[tuple[int, int], tuple[int, int]],
    vocabularies: tuple[Vocabulary, Vocabulary],
) -> NgramCounts:
    """Each pair is for words and then characters. N-grams outside a vocabulary are not counted."""
    distinct = open_vocabulary()
    words = _tally(map(str.split, texts), distinct)
    phrases = (_phrases(text.split(), lengths[0]) for text in texts)
    pieces = (_pieces(f" {word} ", lengths[1]) for word in distinct)
    return NgramCounts(_tally(phrases, vocabularies[0]), words, _tally(pieces, vocabularies[1]))


def open_vocabulary() -> Vocabulary:
    """A vocabulary that takes in every term that is counted."""
    return defaultdict(count().__next__)


def _batches(posts: np.ndarray) -> list[np.ndarray]:
    return np.array_split(posts, len(posts) // _BATCH + 1)


def _phrases(words: Sequence[str], lengths: tuple[int, int]) -> Iterator[str]:
    return map(" ".join, map(words.__getitem__, _windows(len(words), lengths)))


def _pieces(word: str, lengths: tuple[int, int]) -> Iterator[str]:
    return map(word.__getitem__, _windows(len(word), lengths))


def _windows(size: int, lengths: tuple[int, int]) -> list[slice]:
    """Where the n-grams of `size` items are. Those of the usual sizes are worked out once."""
    return (_kept_slices if size < 100 else _slices)(size, *lengths)


def _slices(size: int, shortest: int, longest: int) -> list[slice]:
    return [slice(at, at + n) for n in range(shortest, longest + 1) for at in range(size - n + 1)]


_kept_slices = cache(_slices)


def _tally(rows: Iterable[Iterable[str]], vocabulary: Vocabulary) -> Matrix:
    from scipy import sparse

    columns, ends = array("i"), [0]
    is_open = isinstance(vocabulary, defaultdict)
    for terms in rows:
        if is_open:
            columns.fromlist([*map(vocabulary.__getitem__, terms)])
        else:
            columns.fromlist([at for at in map(vocabulary.get, terms) if at is not None])
        ends.append(len(columns))
    ones = np.ones(len(columns), dtype=np.float32)
    counts = sparse.csr_matrix((ones, columns, ends), shape=(len(ends) - 1, len(vocabulary)))
    counts.sum_duplicates()
    return counts


def _unit_tf_idf(counts: Matrix, idf: np.ndarray) -> Matrix:
    weights = (1 + np.log(counts.data, dtype=np.float64)) * idf[counts.indices]
    posts = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    weights /= np.sqrt(np.bincount(posts, weights**2))[posts]
    return type(counts)((weights, counts.indices, counts.indptr), shape=counts.shape)


@dataclass(frozen=True)
class NgramSettings:
    """The lengths of n-grams, and how the logistic regression is fitted."""

    words: tuple[Length, Length] = (1, 2)
    characters: tuple[Length, Length] = (2, 5)
    min_posts: Annotated[int, Meta(ge=1)] = 2
    c: Annotated[float, Meta(gt=0)] = 1.0
    class_weights: bool = True

    def __post_init__(self) -> None:
        if self.words[0] > self.words[1] or self.characters[0] > self.characters[1]:
            raise ValueError("words and characters are [shortest, longest]")

    @property
    def lengths(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return self.words, self.characters


@dataclass(frozen=True)
class NgramModel:
    """A fitted TF-IDF and logistic regression.

    `idf` and the columns of `weights` run over `words` and then `characters`. Any further columns
    are for `extra` features, which the caller works out.
    """

    settings: NgramSettings
    words: list[str]
    characters: list[str]
    idf: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def probabilities(self, texts: Sequence[str], extra: np.ndarray | None = None) -> np.ndarray:
        """A row for each cleaned text, a column for each class."""
        counts = count_ngrams(texts, self.settings.lengths, self._vocabularies)
        weights, for_extra = np.split(self.weights, [len(self.idf)], axis=1)
        bias = self.bias if extra is None else self.bias + extra @ for_extra.T
        return _predict(counts, np.arange(len(texts)), self.idf, weights, bias)

    @cached_property
    def _vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        return _numbered(self.words), _numbered(self.characters)


def fit_ngrams(
    texts: Sequence[str], labels: Sequence[int], *, classes: int, settings: NgramSettings
) -> NgramModel:
    """Learn from cleaned texts."""
    return fit_ngrams_to(texts, np.eye(classes)[list(labels)], settings)


def fit_ngrams_to(
    texts: Sequence[str],
    targets: np.ndarray,
    settings: NgramSettings,
    extra: np.ndarray | None = None,
) -> NgramModel:
    """`targets` says how much each cleaned text (a row) counts toward each class (a column)."""
    words, characters = open_vocabulary(), open_vocabulary()
    counts = count_ngrams(texts, settings.lengths, (words, characters))
    kept, idf, weights, bias = _learn(counts, np.arange(len(texts)), targets, settings, extra)
    all_words, all_characters = list(words), list(characters)
    return NgramModel(
        settings,
        [all_words[column] for column in kept[0]],
        [all_characters[column] for column in kept[1]],
        idf,
        weights,
        bias,
    )


def out_of_fold_probabilities(
    texts: Sequence[str],
    labels: Sequence[int],
    groups: Sequence[Hashable],
    *,
    classes: int,
    folds: int | None = None,
    seed: int = 0,
) -> np.ndarray:
    """Each raw text's probabilities, from a model that saw no post of its group.

    Classes are weighted equally. One that a fold's model never saw gets no probability, and
    where there is nothing to learn from, all classes get the same. By default there are five
    `folds`, or as few as two where that still leaves `MOST_LEARNT` posts to learn from.
    """
    settings = NgramSettings()
    counts = count_ngrams(
        [*map(clean, texts)], settings.lengths, (open_vocabulary(), open_vocabulary())
    )
    truth = np.asarray(labels, dtype=int)
    folds = folds or next((k for k in (2, 3, 4) if len(truth) * (k - 1) / k >= MOST_LEARNT), 5)
    fold_of = _assign_folds(truth, groups, folds, seed)
    probabilities = np.full((len(truth), classes), 1 / classes)
    for fold in track(np.unique(fold_of), "Cross-validating n-grams"):
        held, seen = np.flatnonzero(fold_of == fold), np.flatnonzero(fold_of != fold)
        if len(seen):
            seen = seen[_sample(truth[seen], seed)]
            kept, *learnt = _learn(counts, seen, np.eye(classes)[truth[seen]], settings)
            probabilities[held] = _predict(counts.keeping(*kept), held, *learnt)
    return probabilities


def _sample(labels: np.ndarray, seed: int) -> np.ndarray:
    """The places of up to `MOST_LEARNT` posts. Large classes are thinned first."""
    rng, rank = np.random.default_rng(seed), np.empty(len(labels))
    for label, size in zip(*np.unique(labels, return_counts=True), strict=True):
        rank[labels == label] = rng.permutation(size)
    return np.sort(np.argsort(rank, kind="stable")[:MOST_LEARNT])


def _assign_folds(
    labels: np.ndarray, groups: Sequence[Hashable], folds: int, seed: int
) -> np.ndarray:
    """Each post's fold. Groups are dealt out class by class, so that rare classes spread."""
    label_of = dict(zip(groups, labels, strict=True))
    names = list(label_of)
    shuffled = [names[place] for place in np.random.default_rng(seed).permutation(len(names))]
    rank = _numbered(sorted(shuffled, key=label_of.__getitem__))
    return np.array([rank[group] % folds for group in groups], dtype=int)


def _learn(
    counts: NgramCounts,
    posts: np.ndarray,
    targets: np.ndarray,
    settings: NgramSettings,
    extra: np.ndarray | None = None,
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
    """The columns kept of each block, their idf, and each class's weights and bias."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    posts_with = counts.document_frequencies(posts)
    kept = [np.flatnonzero(block >= settings.min_posts) for block in posts_with]
    frequency = np.concatenate([block[at] for block, at in zip(posts_with, kept, strict=True)])
    idf = np.log((1 + len(targets)) / (1 + frequency)) + 1
    totals = targets.sum(axis=0)
    classes, present = len(totals), np.flatnonzero(totals)
    columns = len(idf) + (0 if extra is None else extra.shape[1])
    weights, bias = np.zeros((classes, columns)), np.full(classes, -np.inf)
    bias[present] = 0
    if len(present) > 1 and len(idf):
        places, labels = targets.nonzero()
        features = sparse.vstack([*counts.keeping(*kept).tf_idf(posts[places], idf)], format="csr")
        if extra is not None:
            features = sparse.hstack([features, extra[places]], format="csr")
        shares = targets[places, labels]
        if settings.class_weights:
            shares = balanced(labels, shares)
        # C multiplies the loss, as weights do. scikit-learn 1.10 deprecates it as an argument.
        fitted = LogisticRegression(solver="newton-cg")
        fitted.fit(features, labels, settings.c * shares)
        # With two classes there is one row of weights: the second class against the first.
        rows = present[-len(fitted.coef_) :]
        weights[rows], bias[rows] = fitted.coef_, fitted.intercept_
    return kept, idf, weights, bias


def _predict(
    counts: NgramCounts, posts: np.ndarray, idf: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    from scipy.special import softmax

    logits = np.vstack([batch @ weights.T for batch in counts.tf_idf(posts, idf)])
    return softmax(logits + bias, axis=1)


def _numbered(things: Iterable[Any]) -> dict[Any, int]:
    return {thing: place for place, thing in enumerate(things)}


def suspects_among(
    texts: Sequence[str], labels: Sequence[int], groups: Sequence[Hashable], classes: int
) -> np.ndarray:
    """The places of the labels that a model which never saw the post contradicts, worst first.

    As in confident learning (Northcutt, Jiang and Chuang 2021), a post is suspect when the model
    prefers another label, and is as sure of it as it is on average for posts that do have that
    label.
    """
    probabilities = out_of_fold_probabilities(texts, labels, groups, classes=classes)
    # The detector weighs all labels alike. Undo that, or every rare label would accuse the others.
    counts = np.bincount(labels, minlength=classes)
    probabilities = probabilities * counts
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    given = probabilities[np.arange(len(labels)), labels]
    usual = np.bincount(labels, weights=given, minlength=classes) / np.maximum(counts, 1)
    preferred, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    suspect = np.flatnonzero((preferred != labels) & (confidence >= usual[preferred]))
    return suspect[np.argsort((given - confidence)[suspect], kind="stable")]
