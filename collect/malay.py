"""How likely a text is to be Malay."""

from collections.abc import Iterable


def malay_scores(texts: Iterable[str]) -> list[float]:
    """For each text, from 0 to 1, how likely it is to be Malay, alone or mixed with English.

    >>> [score > 0.5 for score in malay_scores(["aku tak nak pergi", "gue gak mau pergi"])]
    [True, False]
    """
    # Imported here, so that whoever only imports or counts posts does not wait for NumPy.
    from ..core.text.words import Words, bare, words_of
    from .language import word_scores

    return word_scores(Words.of(words_of(bare(text)) for text in texts)).tolist()
