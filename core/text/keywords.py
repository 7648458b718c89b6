"""Which of a project's keywords a post holds."""

import re
from collections.abc import Sequence

from .markup import LINK, may_hold_link


class KeywordMatcher:
    """A finder of whole words and phrases, in any letter case, outside links and handles."""

    def __init__(self, keywords: Sequence[str]) -> None:
        self._patterns = [
            (keyword, words[0], _pattern(words))
            for keyword in dict.fromkeys(keywords)
            if (words := keyword.lower().split())
        ]
        firsts = "|".join(re.escape(first) for _, first, _ in self._patterns)
        self._any = re.compile(firsts or "(?!)")

    def find(self, text: str) -> list[str]:
        text = text.lower()
        if not self._any.search(text):
            return []
        if may_hold_link(text):
            text = LINK.sub(" ", text)
        return [
            keyword
            for keyword, first, pattern in self._patterns
            if first in text and pattern.search(text)
        ]


def _pattern(words: list[str]) -> re.Pattern[str]:
    phrase = r"\s+".join(map(re.escape, words))
    return re.compile(rf"(?<![\w@]){phrase}(?!\w)")
