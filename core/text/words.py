"""Posts as words: the one reading that the filters and the search share."""

import re
import unicodedata

import regex

from .markup import RETWEET, decode_entities, may_hold_link
from .masking import PERSONAL, PLACEHOLDER, hide

# In a post of fewer words, an emoji can be the whole point.
FEW_WORDS = 5
# Dropping a post needs more evidence than keeping two posts in one split.
SHARED_WORDS_TO_DROP = 7
SHARED_WORDS_TO_GROUP = 5

_LINK, _BARE_LINK, _ADDRESS, _HANDLE, _CARD, _PHONE = (pattern for pattern, _ in PERSONAL.values())
_MAY_HOLD_ADDRESS = re.compile(r"@[\w-]+\.")
_MAY_HOLD_NUMBER = re.compile(r"[0-9](?:\W{0,4}[0-9]){7}")
_INVISIBLE = regex.compile(r"\p{Cf}+")
WORD = regex.compile(
    r"(?V1)[[\p{L}\p{N}]--\p{Han}][[\p{L}\p{M}\p{N}]--[\p{Han}\ufe0f\u20e3]]*|\p{Han}"
)
EMOJI = regex.compile(r"\p{So}")
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128))) * 2


def bare(text: str) -> str:
    """What the author wrote: `text` without links, mentions, contact details or a leading RT."""
    # Each pattern runs only where a far cheaper test says that it might match.
    if "&" in text:
        text = decode_entities(text)
    if text.startswith(("RT", "rt")):
        text = RETWEET.sub("", text)
    if may_hold_link(text):
        text = _LINK.sub(" ", text)
        text = _BARE_LINK.sub(" ", text) if "/" in text else text
    if "@" in text or "＠" in text:
        if _MAY_HOLD_ADDRESS.search(text):
            text = _ADDRESS.sub(" ", text)
        text = hide(_HANDLE, " ", text)
    if _MAY_HOLD_NUMBER.search(text):
        text = _PHONE.sub(" ", _CARD.sub(" ", text))
    if "[" in text:
        text = PLACEHOLDER.sub(" ", text)
    return text


def words_of(bare_text: str) -> list[str]:
    """The words in lower case. A Chinese character is a word, and so is a short post's emoji."""
    if bare_text.isascii():
        return bare_text.encode().translate(_ASCII_WORDS).decode().split()
    text = folded(bare_text)
    words = WORD.findall(text)
    if 0 < len(words) < FEW_WORDS:
        words += dict.fromkeys(EMOJI.findall(text))
    return words


def folded(text: str) -> str:
    """`text` in lower case and plain letters, without invisible characters."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
