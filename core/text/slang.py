"""Malay as it is typed on social media, brought nearer to its dictionary spelling."""

import re
from functools import cache, lru_cache
from pathlib import Path

_LOOKALIKES = str.maketrans("@40!13$57", "aaoiiesst")
_DISGUISED = re.compile(r"(?<![\w@$*])(?=[a-z]*[\d@$!*])[a-z\d@$!*]{3,20}(?<!!)(?![\w@$*])", re.I)
_SPELT_OUT = re.compile(r"(?<!\w)[a-z]([ .\-_])(?:[a-z]\1){2,12}[a-z](?!\w)", re.I)
_RUN = re.compile(r"([a-z])\1+")
_STRETCH = re.compile(r"([a-z])\1{2,}")
_LATIN_WORD = re.compile(r"\b[a-z]+\b", re.I)
_DOUBLED = re.compile(r"\b([a-z]{2,})2(nya)?\b", re.I)
_PARTICLE = re.compile(r"(?:ny[ae]|lah?|kah)$")
# A star could hide any letter, so it is read only in the words that people star out.
_STARRED = (
    *("babi", "bodoh", "sial", "gila", "anjing", "bangsat", "celaka", "setan", "bangang"),
    *("pukimak", "puki", "lancau", "butoh", "pantat", "keling", "sundal", "pondan", "kafir"),
)


def undo_disguises(text: str) -> str:
    """b@bi, b0d0h, b*bi and b.a.b.i, wherever the reading is a Malay word."""
    text = _SPELT_OUT.sub(lambda match: _if_malay(match[0][::2].lower()) or match[0], text)
    return _DISGUISED.sub(lambda match: _undisguised(match[0].lower()) or match[0], text)


def reads_as_word(typed: str) -> bool:
    """Whether it is a Malay or English word, however disguised or stretched."""
    letters = typed.lower().translate(_LOOKALIKES)
    readings = {letters, _STRETCH.sub(r"\1", letters)}
    readings |= {_PARTICLE.sub("", reading) for reading in readings}
    return any(_if_malay(word) or word in _frequencies("en") for word in readings)


def shorten_stretches(text: str) -> str:
    """bodohhhh becomes bodoh, while maaaaf keeps the two letters of maaf."""
    return _LATIN_WORD.sub(lambda match: _unstretched(match[0].lower()) or match[0], text)


def expand_short_forms(text: str) -> str:
    """yg becomes yang, and budak2 becomes budak-budak."""
    text = _DOUBLED.sub(r"\1-\1\2", text)
    return _LATIN_WORD.sub(lambda match: _short_forms().get(match[0].lower(), match[0]), text)


def _undisguised(word: str) -> str | None:
    # Amounts and times, such as rm50 and 10am, are no disguises.
    if sum(map(str.isalpha, word)) < 2 or re.search(r"\d\d|^\d+[a-z]{2}$|^rm\d", word):
        return None
    reading = word.translate(_LOOKALIKES)
    if "*" not in reading:
        return _if_malay(reading)
    pattern = reading.replace("*", ".")
    return next((known for known in _STARRED if re.fullmatch(pattern, known)), None)


@lru_cache(maxsize=65_536)
def _unstretched(word: str) -> str | None:
    if not _STRETCH.search(word):
        return None
    readings = [_STRETCH.sub(r"\1", word), _STRETCH.sub(r"\1\1", word), _RUN.sub(r"\1", word)]
    return max(readings, key=lambda reading: _frequencies().get(reading, 0))


def _if_malay(word: str) -> str | None:
    return word if word in _frequencies() or word in _STARRED else None


@cache
def _frequencies(language: str = "ms") -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language, "small")


@cache
def _short_forms() -> dict[str, str]:
    lines = Path(__file__).with_name("short_forms.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(":") for line in lines if not line.startswith("#"))
    return {short: full for full, shorts in entries for short in shorts.split()}
