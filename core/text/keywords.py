"""Which of a project's keywords a post holds."""

import re
from collections.abc import Sequence


class KeywordMatcher:
    """Matches whole words and phrases in any letter case, as X's search does."""

    def __init__(self, keywords: Sequence[str]) -> None:
        self._patterns = [
            (keyword, lower, re.compile(rf"(?<!\w){re.escape(lower)}(?!\w)"))
            for keyword in dict.fromkeys(keywords)
            if (lower := keyword.strip().lower())
        ]

    def find(self, text: str) -> list[str]:
        text = text.lower()
        return [
            keyword
            for keyword, lower, pattern in self._patterns
            if lower in text and pattern.search(text)
        ]
