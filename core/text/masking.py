"""Hiding what identifies a person, in everything that annotators see and in releases."""

import re
from collections.abc import Callable

from .markup import LINK, MENTION, may_hold_link
from .slang import reads_as_word

_BIRTH_DATE = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_GAP = r"[ .\-–]{0,3}"
_SITES = (
    r"(?<![\w.@-])(?:[a-z-]{1,9}\.)?(?:(?:youtube|tiktok|facebook|fb|instagram|reddit"
    r"|twitter|x)\.com|fb\.(?:watch|me)|redd\.it)/\S+"
)
# Outside X a handle may have dots, hyphens and any script. Reddit writes u/name.
_HANDLE = (
    r"(?=[@＠/u])"  # lets the search pass over most characters at once
    rf"(?:(?:[@＠]?(?:{MENTION.pattern}|[@＠](?<!\w.)[^\W_])|(?P<joined>[@＠][A-Za-z_]\w{{3}}))"
    r"\w*(?:[.·-]\w+|[@＠][A-Za-z0-9_]+)*"
    r"|(?<![\w/])/?u/[\w-]{3,20})"
)
_WORD_BEFORE = re.compile(r"[^\W_]+(?:[@＠][^\W_]+)*$")
_NAME = re.compile(r"[\w@＠]+")
_UNLIKE_A_WORD = re.compile(r"[@＠]\w*?(?:_|\d\d)")
_PRICE = re.compile(r"RM\d+", re.IGNORECASE)
_LONGEST_WORD = 30
_EIGHT_DIGITS = re.compile(r"\d(?:\D*+\d){7}")

# In this order: an address holds a mention, and a link may hold any of the others.
PERSONAL = {
    "link": (LINK, "[URL]"),
    "bare link": (re.compile(_SITES, re.IGNORECASE), "[URL]"),
    "e-mail address": (
        re.compile(r"(?<![\w.+-])[\w.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}"),
        "[EMAIL]",
    ),
    "handle": (re.compile(_HANDLE), "@USER"),
    "identity-card number": (
        re.compile(rf"(?<![\d+])(?!601\d{{9}}){_BIRTH_DATE}[ -]?\d\d[ -]?\d{{4}}(?!\d)"),
        "[IC]",
    ),
    "phone number": (
        re.compile(
            rf"(?<!\d)(?!\d\d[.-]\d\d[.-](?:19|20)\d\d(?!\d))"
            rf"(?:\(?\+?6\)? ?\(?0\)?{_GAP}\(?0?|\(?0)"
            rf"(?:1\d\)?(?:{_GAP}\d){{7,8}}|[3-9]\)?(?:[ \-–]{{0,3}}\d){{7,8}})(?!\d)"
        ),
        "[PHONE]",
    ),
}
PLACEHOLDER = re.compile("|".join(re.escape(mark) for _, mark in PERSONAL.values()))
# For each kind, a test far cheaper than its pattern, and true wherever that matches.
_MAY_HOLD: dict[str, Callable[[str], object]] = {
    "link": may_hold_link,
    "bare link": lambda text: "/" in text,
    "e-mail address": re.compile(r"@[A-Za-z0-9-]+\.").search,
    "handle": lambda text: "@" in text or "＠" in text or "u/" in text,
    "identity-card number": _EIGHT_DIGITS.search,
    "phone number": _EIGHT_DIGITS.search,
}


def mask(text: str) -> str:
    return _masked(text)[0]


def personal_data_in(text: str) -> list[str]:
    """The kinds of personal data that `mask` would hide."""
    return _masked(text)[1]


def hide(pattern: re.Pattern[str], placeholder: str, text: str) -> str:
    """One step of `mask`."""
    return pattern.sub(lambda match: placeholder if is_personal(match) else match[0], text)


def is_personal(match: re.Match[str]) -> bool:
    """Whether to hide a match. An @ against a word may be an "a" (b@ngsat) or "or" (cina@india)."""
    if match.lastgroup != "joined":
        return True
    at = match.start()
    before = _WORD_BEFORE.search(match.string, max(0, at - _LONGEST_WORD), at)
    name = _NAME.findall(match[0])[0][1:].replace("＠", "@")
    if _PRICE.fullmatch(name):
        return False
    if not before or _UNLIKE_A_WORD.search(match[0]):
        return True
    if len(before[0]) == 1 or reads_as_word(f"{before[0]}@{name}"):
        return False
    return not all(map(reads_as_word, name.split("@")))


def _masked(text: str) -> tuple[str, list[str]]:
    kinds = []
    for kind, (pattern, placeholder) in PERSONAL.items():
        if _MAY_HOLD[kind](text) and (masked := hide(pattern, placeholder, text)) != text:
            kinds.append(kind)
            text = masked
    return text, kinds
