"""Posts that are not Malay, by language identification.

The identifiers are imported on use, so that importing or counting posts does not wait for NumPy.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ....core import Settings
from ....core.progress import track

if TYPE_CHECKING:
    from ..base import Collected, Mask


def drops(posts: "Collected", settings: Settings) -> "Mask":
    identifier, threshold = settings.filters.language, settings.filters.malay_threshold
    if identifier == "langdetect":
        posts.malay_scores[:] = langdetect_scores(posts.texts)
    else:
        from .naive_bayes import word_scores

        posts.malay_scores[:] = word_scores(posts.words)
    return (posts.malay_scores < threshold) & (identifier != "off")


def malay_scores(texts: Iterable[str]) -> list[float]:
    """For each text, from 0 to 1, how likely it is to be Malay, alone or mixed with English.

    >>> [score > 0.5 for score in malay_scores(["aku tak nak pergi", "gue gak mau pergi"])]
    [True, False]
    """
    from ....core.text.vocabulary import Words
    from ....core.text.words import bare, words_of
    from .naive_bayes import word_scores

    return word_scores(Words.of(words_of(bare(text)) for text in texts)).tolist()


def langdetect_scores(texts: Sequence[str]) -> list[float]:
    """The usual baseline. langdetect has no Malay, so this is its chance of Indonesian."""
    from langdetect import DetectorFactory, LangDetectException
    from langdetect.detector_factory import PROFILES_DIRECTORY

    from ....core.text.words import bare

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)  # it samples at random

    def score(text: str) -> float:
        detector = factory.create()
        detector.append(bare(text))
        try:
            return sum(guess.prob for guess in detector.get_probabilities() if guess.lang == "id")
        except LangDetectException:  # no letters
            return 0.0

    return [score(text) for text in track(texts, "Running langdetect")]
