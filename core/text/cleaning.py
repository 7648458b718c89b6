"""Cleaning as a list of named steps, so that a model can record how it was done.

Saved models name these steps. What a step does must therefore stay as it is: add a new one.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import regex

from ..errors import InputError, suggest
from .markup import LINK, MENTION
from .masking import PLACEHOLDER, mask
from .slang import expand_short_forms, shorten_stretches, undo_disguises

Step = Callable[[str], str]

# An earlier cleaner's leavings. "t.co/Ab3dEf9hIj" became "tco ab def hij", and "&amp;" "amp".
_STUMP = re.compile(r"\btco\b(?: (?:(?!\btco\b)[a-z ]){0,9}[a-z]\b)?|\b(?:amp|gt|lt)\b")
# A mark belongs to the letter before it. After an emoji it goes with the emoji.
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_REPEATS = regex.compile(r"(\p{L})\1{2,}")
# Most posts are ASCII, for which these do the same in a fraction of the time.
_ASCII_LETTERS = bytes(code if bytes([code]).isalpha() else 32 for code in range(256))
_ASCII_REPEATS = re.compile(r"([A-Za-z])\1\1+")
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u2060\ufeff]")
_ARABIC_MARKS = re.compile("[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0640]")
# The forms of alef become bare alef, teh marbuta becomes heh, and alef maksura becomes yeh.
_ARABIC_VARIANTS = str.maketrans(
    "\u0622\u0623\u0625\u0671\u0629\u0649", "\u0627\u0627\u0627\u0627\u0647\u064a"
)


def _repair(text: str) -> str:
    """Undo HTML entities, UTF-8 that was read as Windows-1252, and decorative alphabets."""
    text = html.unescape(text)
    if text.isascii():
        return text
    import ftfy

    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", ftfy.fix_encoding(text)))


def _letters_only(text: str) -> str:
    if text.isascii():
        return b" ".join(text.encode().translate(_ASCII_LETTERS).split()).decode()
    return " ".join(_WORD.findall(text))


def _without_repeats(text: str) -> str:
    return (_ASCII_REPEATS if text.isascii() else _REPEATS).sub(r"\1", text)


def _arabic_forms(text: str) -> str:
    return _ARABIC_MARKS.sub("", text).translate(_ARABIC_VARIANTS)


@cache
def stop_words(language: str) -> frozenset[str]:
    from stopwordsiso import stopwords

    if language == "en":
        # The stopwords-iso list has 1,300 English entries, many of them content words.
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    listed = stopwords(language)
    return frozenset(listed | {_arabic_forms(word) for word in listed})


def _without_stop_words(language: str, text: str) -> str:
    unwanted = stop_words(language)
    return " ".join(word for word in text.split() if word.lower() not in unwanted)


def _blank(pattern: str) -> Step:
    return partial(regex.compile(pattern).sub, " ")


STEPS: dict[str, Step] = {
    "repair": _repair,
    "mask": mask,
    "links": lambda text: LINK.sub(" ", text).replace("[URL]", " "),
    "mentions": partial(MENTION.sub, " "),
    "placeholders": partial(PLACEHOLDER.sub, " "),
    "stumps": partial(_STUMP.sub, " "),
    "retweets": _blank(r"\bRT\b"),
    "hash-signs": _blank("[#＃]"),
    "lower-case": str.lower,
    "digits": _blank(r"\p{N}+"),
    "punctuation": _blank(r"[\p{P}$+<=>^`|~]+"),
    "letters-only": _letters_only,
    "a-z-only": _blank("[^a-z]+"),
    "arabic-only": _blank(r"[^\u0621-\u065f\u0670-\u06d3]+"),
    "arabic-forms": _arabic_forms,
    "repeats": _without_repeats,
    "disguises": undo_disguises,
    "stretches": shorten_stretches,
    "short-forms": expand_short_forms,
    "malay-stop-words": partial(_without_stop_words, "ms"),
    "english-stop-words": partial(_without_stop_words, "en"),
    "arabic-stop-words": partial(_without_stop_words, "ar"),
}

# Masking first makes a raw post clean to the same words as its masked copy in a release.
DEFAULT_STEPS = ("repair", "mask", "placeholders", "stumps", "lower-case", "letters-only")


def check_steps(steps: Iterable[str]) -> None:
    for step in steps:
        if step not in STEPS:
            raise InputError(f"There is no cleaning step {step!r}: {suggest(step, STEPS)}")


def clean(text: str, steps: Sequence[str] = DEFAULT_STEPS) -> str:
    """Apply `steps` in order. Words come back with one space between them.

    >>> clean("@ali Dah 3 KALI!!! https://t.co/x")
    'dah kali'
    """
    check_steps(steps)
    for step in steps:
        text = STEPS[step](text)
    return " ".join(text.split())
