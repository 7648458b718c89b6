"""Language identification by naive Bayes over words: Malay, Indonesian, English or another.

Two questions are asked of a post. Is it Malay or Indonesian at all, rather than English, Tagalog or
something else? And which of the two? They share so much that many short posts could be either, and
those get the benefit of the doubt. The score is the product of the two answers.
"""

import gzip
import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import compress, repeat
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from ....core.text.vocabulary import Words

Floats = NDArray[np.float64]

# A word's edge is 0, a to z are 1 to 26, and any other letter is 27.
_SYMBOLS = 28
WEIGHTS = Path(__file__).with_name("weights")
TWEET_COUNTS = WEIGHTS / "words.tsv.gz"

MALAY, INDONESIAN, ENGLISH, TAGALOG, OTHER = range(5)
COUNTED = ("ms", "id", "en")
# "Other" knows the commonest words of these, and expects any spelling at all.
_OTHERS = ("es", "pt", "fr", "de", "nl", "it", "tr")
_LISTS, _TWEETS, _SPELLING = 0.25, 0.65, 0.1
_DIALECT_WORD, _NEIGHBOURS_WORD = 2e-4, 5e-3
# Each language borrows this share of its words from English, and a little from all the others.
_ENGLISH_SHARE, _STRAY_SHARE = 0.2, 0.01
# In log odds: the prior for the pair, that for Malay within it, and the most a word can say.
_FOR_THE_PAIR, _FOR_MALAY = 0.7, 2.3
_MOST_BY_A_WORD, _MOST_BY_SPELLING, _BY_ANOTHER_SCRIPT = 5.0, 2.0, 3.0
_BATCH = 2_000

_DIGITS = re.compile(r"\d+")
_STRETCHED = re.compile(r"(.)\1\1+")
_ANOTHER_SCRIPT = re.compile(r"[^\x00-\u024f\u1e00-\u1eff]")


class Spellings:
    """The letter trigrams of some words, for a language model of out-of-vocabulary words."""

    def __init__(self, words: Sequence[str]) -> None:
        text = "\n" * 2 + "".join(f"{word}\n\n" for word in words)
        points = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").astype(np.intp)
        symbols = np.where((points >= ord("a")) & (points <= ord("z")), points - ord("a") + 1, 27)
        symbols[points == ord("\n")] = 0
        trigrams = (symbols[:-2] * _SYMBOLS + symbols[1:-1]) * _SYMBOLS + symbols[2:]
        sizes = np.fromiter(map(len, words), np.intp, len(words)) + 2
        within = trigrams % _SYMBOLS**2 != 0
        self._trigrams = trigrams[within]
        self._word = np.repeat(np.arange(len(words)), sizes)[within]
        self._count = len(words)

    def learn(self, weights: Floats, *, order: int = 3, smoothing: float = 5) -> Floats:
        """The chance of each trigram's last letter after the `order` - 1 letters before it.

        Each word counts by its weight. Every order is smoothed toward the one below it.
        """
        chance = np.full(1, 1 / _SYMBOLS)
        for size in (_SYMBOLS**length for length in range(1, order + 1)):
            seen = np.bincount(self._trigrams % size, weights[self._word], size)
            seen = (seen + smoothing * np.resize(chance, size)).reshape(-1, _SYMBOLS)
            chance = (seen / seen.sum(axis=1, keepdims=True)).ravel()
        return np.resize(chance, _SYMBOLS**3)

    def chances(self, learned: Floats) -> Floats:
        """The chance of each word under a model from `learn`; a very long one's is tiny, not 0."""
        logs = np.bincount(self._word, np.log(learned)[self._trigrams], self._count)
        return np.exp(np.maximum(logs, -600))


ANY_SPELLING = np.full(_SYMBOLS**3, 1 / _SYMBOLS)


class WordFrequencies:
    """How often each language uses each word.

    Four sources are mixed: wordfreq's lists, counts from tweets, short lists of dialect words, and,
    for a word that none of them has, its spelling. `counts` has a row for each of `COUNTED` and a
    column for each of `words`.
    """

    def __init__(self, words: Sequence[str], counts: Floats) -> None:
        self._places = dict(zip(words, range(len(words)), strict=True))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        self._shares = np.pad(shares, ((0, 0), (0, 1)))  # a last column for unknown words
        # Each word counts once, because a new word is spelled like a rare one.
        spellings, once = Spellings(words), counts / np.maximum(counts.sum(axis=0), 1)
        self._spellings = [spellings.learn(row) for row in once]
        self._latin = spellings.learn(once.sum(axis=0), order=2, smoothing=200)

    def of(self, words: Sequence[str]) -> tuple[Floats, Floats]:
        """A row for each language, from the lists and counts, and another from spelling alone."""
        spellings = Spellings(words)
        latin = spellings.chances(self._latin)
        spelled = [_SPELLING * spellings.chances(learned) for learned in self._spellings]
        spelled += [0.2 * latin, 0.7 * latin + 0.3 * spellings.chances(ANY_SPELLING)]

        places = dict(zip(words, range(len(words)), strict=True))
        known = np.zeros((OTHER + 1, len(words) + 1))  # a last column for the words not asked for

        def add(language: int, listed: Iterable[str], weights: Floats | float) -> None:
            known[language, np.fromiter(map(places.get, listed, repeat(-1)), np.intp)] += weights

        for language, code in enumerate(COUNTED):
            add(language, *_word_list(code, _LISTS))
        add(TAGALOG, *_word_list("fil", 0.8))
        for code in _OTHERS:
            add(OTHER, *_word_list(code, 0.7 / len(_OTHERS), rarest=1e-5))
        add(MALAY, _dialects("malay"), _DIALECT_WORD)
        add(INDONESIAN, _dialects("indonesian"), _DIALECT_WORD)
        add(OTHER, _dialects("other"), _NEIGHBOURS_WORD)
        counted = np.fromiter(map(self._places.get, words, repeat(-1)), np.intp, len(words))
        known[: len(COUNTED), :-1] += _TWEETS * self._shares[:, counted]
        return known[:, :-1], np.array(spelled)


@cache
def shipped_frequencies() -> WordFrequencies:
    cells = gzip.decompress(TWEET_COUNTS.read_bytes()).decode("utf-8").split()
    width = 1 + len(COUNTED)
    columns = [cells[width + place :: width] for place in range(width)]
    return WordFrequencies(
        columns[0], np.array([list(map(int, column)) for column in columns[1:]], float)
    )


@cache
def _word_list(code: str, weight: float, rarest: float = 1e-6) -> tuple[list[str], Floats]:
    # After a header, band n holds the words whose frequency is 10 ** (-n / 100).
    packed = gzip.decompress(_wordfreq_file(code).read_bytes())
    _, *every_band = msgspec.msgpack.decode(packed, type=list[msgspec.Raw])
    bands = list(map(msgspec.msgpack.decode, every_band[: round(-100 * np.log10(rarest))]))
    frequencies = weight * 10 ** (np.arange(len(bands)) / -100)
    words = [word for band in bands for word in band]
    return words, np.repeat(frequencies, [len(band) for band in bands])


def _wordfreq_file(code: str) -> Path:
    """Where wordfreq keeps a list. Importing wordfreq to ask takes longer than reading them all."""
    package = find_spec("wordfreq")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'")
    return Path(package.origin).with_name("data") / f"small_{code}.msgpack.gz"


@cache
def _dialects(side: str) -> list[str]:
    lists = tomllib.loads((WEIGHTS / "dialects.toml").read_text(encoding="utf-8"))
    return " ".join(lists[side].values()).split()


def word_scores(words: Words) -> Floats:
    """For each post, from 0 to 1, how likely it is to be Malay."""
    return language_chances(words, shipped_frequencies())[MALAY]


def language_chances(
    words: Words, frequencies: WordFrequencies, for_malay: float = _FOR_MALAY
) -> Floats:
    """A row for each language and a column for each post. A post without letters has zeros."""
    forms = Words.of([plain_forms(words.vocabulary)])
    evidence = _evidence(forms.vocabulary, frequencies)[:, forms.ids]
    totals = np.zeros((len(evidence), len(words)))
    for start in range(0, len(words), _BATCH):
        posts = np.arange(start, min(start + _BATCH, len(words)))
        batch = words.take(posts)
        # A word said twice is no more evidence than a word said once.
        pairs = np.sort(np.repeat(posts - start, batch.lengths) << 32 | batch.ids)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        post, word = pairs >> 32, pairs & 0xFFFFFFFF
        totals[:, posts] = [np.bincount(post, row[word], len(posts)) for row in evidence]
    logs, (malay_over_indonesian, has_letters) = totals[:-2], totals[-2:]
    logs[[MALAY, INDONESIAN]] += _FOR_THE_PAIR
    chances = np.exp(logs - logs.max(axis=0))
    chances /= chances.sum(axis=0)
    pair = np.minimum(chances[MALAY] + chances[INDONESIAN], 1)
    chances[MALAY] = pair * np.exp(-np.logaddexp(0, -malay_over_indonesian - for_malay))
    chances[INDONESIAN] = pair - chances[MALAY]
    return chances * (has_letters > 0)


def plain_forms(words: Sequence[str]) -> list[str]:
    """Each word without its digits ("kawan2") and stretched letters ("gilaaa")."""
    text = _STRETCHED.sub(r"\1", _DIGITS.sub("", "\n".join(words)))
    return text.split("\n") if words else []


def _evidence(words: list[str], frequencies: WordFrequencies) -> Floats:
    """Each word's log-likelihood in each language, its vote for Malay, and whether it counts."""
    known, spelled = frequencies.of(words)
    chance = known + spelled
    # An English word says nothing of which language borrowed it.
    borrowed = 0.05 * chance[ENGLISH]
    most = np.where(known[MALAY] + known[INDONESIAN] > 0, _MOST_BY_A_WORD, _MOST_BY_SPELLING)
    vote = np.clip(
        np.log((chance[MALAY] + borrowed) / (chance[INDONESIAN] + borrowed)), -most, most
    )

    stray = _STRAY_SHARE * chance.mean(axis=0)
    for language in (MALAY, INDONESIAN, TAGALOG):
        chance[language] += _ENGLISH_SHARE * (chance[ENGLISH] - chance[language])
    logs = np.log(chance + stray)
    logs -= logs.max(axis=0, initial=-np.inf)
    # Names, codes and typing slips are in no list, and look foreign in any language.
    unlisted = ~known.any(axis=0)
    logs[:, unlisted] = np.maximum(logs[:, unlisted], -_MOST_BY_SPELLING)

    foreign = np.array([bool(_ANOTHER_SCRIPT.match(word)) for word in words], bool)
    logs[:OTHER, foreign], logs[OTHER, foreign], vote[foreign] = -_BY_ANOTHER_SCRIPT, 0, 0
    # Thai, Japanese and others put no spaces between words, so a long run is several of them.
    logs[:, foreign] *= [max(1, len(word) / 4) for word in compress(words, foreign)]
    counts = np.array([word[:1].isalpha() for word in words], bool)
    return np.vstack([logs, vote, np.ones(len(words))]) * counts
