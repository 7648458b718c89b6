"""Finding keywords: the commonest words, collocations, spelling variants, and a label's words."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, compress, islice, pairwise
from operator import not_

from ..collect import known_status
from ..core import InputError, Project, Tabular
from ..core.labels import known_label
from ..core.progress import track
from ..core.text import KeywordMatcher
from ..core.text.cleaning import stop_words
from ..core.text.queries import phrases_of, tokens_of
from ..core.text.slang import expand_short_forms
from ..corpus import labels_by_post
from ..guidelines import GROUPS
from . import store

# An association that rests on fewer posts says nothing.
_FEWEST_POSTS = 3
# Function words of speech, which the lists of stop words lack.
_COLLOQUIAL = "kau nak ni tu la ke kat dekat ya nya kena ga gak aja gue udah im dont"
# Those lists hold some words that matter here, such as islam, and the dasar that opens an insult.
_TELLING = {*GROUPS, "dasar"}
_LOOKALIKES = {"a": "4", "e": "3", "i": "1", "o": "0", "s": "5"}


@dataclass(frozen=True)
class WordCount:
    """A word or a pair, the `posts` that have it, and how many of those have no keyword yet.

    `together` of them have the word or the label that was asked about, and `g2` is the
    log-likelihood ratio of that association (Dunning 1993).
    """

    word: str
    posts: int
    new: int
    together: int | None = None
    g2: float | None = None


@dataclass(frozen=True)
class WordCounts(Tabular):
    """The chief words and pairs of some `posts`, and the other `spellings` of a given word.

    `chosen` of the posts have the word or the label that was asked about.
    """

    main_table = "words"

    posts: int
    chosen: int | None
    words: list[WordCount]
    pairs: list[WordCount]
    spellings: list[WordCount]


def count_words(
    project: Project,
    *,
    near: str | None = None,
    label: str | None = None,
    status: str | None = None,
    limit: int = 20,
) -> WordCounts:
    """Count the commonest words and pairs, or those that go with the word `near` or with a `label`.

    It reads the posts with `status`, or else all that no filter has dropped. With a `label` it
    reads only labelled ones. Function words are left out.
    """
    phrases = phrases_of([near] if near is not None else [])
    status = status and known_status(status)
    label = label and known_label(label, project.settings.labels)
    texts, labelled = _texts(project, status, label)
    # Joined, because a list for each post would take several times the memory.
    posts = [" ".join(tokens_of(text)) for text in track(texts, "Reading posts")]
    asked = {token for phrase in phrases for token in phrase.tokens}
    keywords = project.settings.keywords
    content = _content_words(posts, kept={*_TELLING, *keywords, *asked})
    has_keyword = [*map(KeywordMatcher(keywords).find, texts)]
    new = _count(compress(posts, map(not_, has_keyword)), content)
    everywhere = new.copy()
    everywhere.update(_count(compress(posts, has_keyword), content))
    counts = {
        term: count
        for term, count in everywhere.items()
        if count > 1 and (term in content or " " in term)
    }
    chosen, together, g2 = None, Counter[str](), dict[str, float]()
    if phrases or label:
        chosen = [
            post
            for post in compress(posts, labelled)
            if all(phrase.places(post.split()) for phrase in phrases)
        ]
        together = _count(chosen, content)
        others = {term: counts[term] for term in counts if not {*term.split()} <= asked}
        g2 = _associated(others, together, len(chosen), len(posts))
    rank = counts if chosen is None else g2
    ranked = sorted(rank, key=rank.__getitem__, reverse=True)

    def chief(terms: Iterable[str]) -> list[WordCount]:
        return [
            WordCount(term, counts[term], new[term], together.get(term), g2.get(term))
            for term in islice(terms, limit)
        ]

    spellings = _spellings(min(asked), everywhere) if len(asked) == 1 else []
    return WordCounts(
        len(posts),
        None if chosen is None else len(chosen),
        chief(term for term in ranked if " " not in term),
        chief(term for term in ranked if " " in term),
        [WordCount(word, everywhere[word], new[word]) for word in spellings[:limit]],
    )


def _texts(project: Project, status: str | None, label: str | None) -> tuple[list[str], list[bool]]:
    """The texts to count in, and whether each has the label. With no label, each does."""
    with project.read() as db:
        texts = dict(store.texts_to_count(db, status))
        if not label:
            return [*texts.values()], [True] * len(texts)
        labels = labels_by_post(project, db)
    if not labels:
        raise InputError("No post has a label yet: close a round, or leave out --label.")
    labelled = [post for post in texts if post in labels]
    return [texts[post] for post in labelled], [label in labels[post] for post in labelled]


def _content_words(posts: Iterable[str], kept: set[str]) -> set[str]:
    """The words that are no function words, numbers or single letters, and all that are `kept`."""
    function_words = {*_COLLOQUIAL.split(), *chain(*map(stop_words, ("ms", "id", "en")))}
    return kept | {
        word
        for word in {word for post in posts for word in post.split()}
        if not (word.isdigit() or (len(word) == 1 and word.isascii()))
        and not function_words.issuperset(expand_short_forms(word).split())
    }


def _count(posts: Iterable[str], content: Container[str]) -> Counter[str]:
    """Count the posts that have each word, and each pair of content words."""
    counts = Counter[str]()
    for words in map(str.split, posts):
        pairs = (f"{a} {b}" for a, b in pairwise(words) if a in content and b in content)
        # Not a set, so that ties keep one order from run to run.
        counts.update(dict.fromkeys([*words, *pairs]).keys())
    return counts


def _associated(
    counts: Mapping[str, int], together: Counter[str], chosen: int, posts: int
) -> dict[str, float]:
    """G² of the terms that are commoner in the chosen posts than in the rest."""
    return {
        term: log_likelihood_ratio(both, count, chosen, posts)
        for term, count in counts.items()
        if (both := together[term]) >= _FEWEST_POSTS and both * posts > count * chosen
    }


def log_likelihood_ratio(both: int, first: int, second: int, total: int) -> float:
    """G² = 2 Σ O ln(O / E) for two things that `first` and `second` of `total` posts have."""
    cells = (
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    )
    return 2 * sum(n * math.log(n * total / (row * column)) for n, row, column in cells if n)


def _spellings(word: str, counts: Counter[str]) -> list[str]:
    """The commonest first. People drop vowels and a last h, stretch letters, and add particles."""
    letters = []
    for place, letter in enumerate(re.sub(r"(.)\1+", r"\1", word)):
        alike = f"[{re.escape(letter + _LOOKALIKES.get(letter, ''))}]"
        letters.append(alike + ("*" if place and letter in "aeiou" else "+"))
    if word.endswith(("a", "h")):
        letters[-1] = "(?:[a4]*|e+r?)" if word.endswith("a") else "h*"
    pattern = re.compile("".join(letters) + "(?:[2hkw]|nya|nye|lah?)?")
    spellings = (
        other
        for other in counts
        if other != word
        and len(other) > 2
        and pattern.fullmatch(other)
        # bdk is short for budak, and not for bodoh.
        and (other.endswith("2") or expand_short_forms(other) in (other, expand_short_forms(word)))
    )
    return sorted(spellings, key=counts.__getitem__, reverse=True)
