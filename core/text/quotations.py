"""Where a guideline quotes posts, as examples that Saring added or as pasted by hand."""

import re
from collections.abc import Iterable
from functools import lru_cache

from .masking import mask
from .words import EMOJI, SHARED_WORDS_TO_DROP, bare, words_of

# A shorter text may stand inside other writing by chance.
DISTINCTIVE_LENGTH = 20
# Markdown acts on nothing in an indented line, so a post needs no escapes, and can be found again.
EXAMPLE_INDENT = " " * 4
EXAMPLE = re.compile(
    rf"^(?P<verdict>\*\*[^*\n]+\*\*\..*(?:\n.+)*)\n\n{EXAMPLE_INDENT}(?P<post>.+)\n{{0,2}}",
    re.MULTILINE,
)
WITHHELD = "[withheld]"

_OPENING_MARKUP = re.compile(r"(?:[\s>|]|[-*+] |\d+\. )*")
_SETS_APART = re.compile(r"""[|"“”‘’'`*_«»:()]| [-–—] """)
_FEWEST_WORDS = 3


class Quotations:
    """The lines of some Markdown, by the posts that they quote.

    As in an erasure, case, punctuation, emoji, handles and links make no difference. Seven words
    in a row are a quotation, and so is all of a shorter post. One that is not distinctive must be
    set apart, as by quotation marks, or with one or two words be an indented or quoted line.
    """

    def __init__(self, writing: str) -> None:
        self._lines = writing.split("\n")
        self._runs: dict[tuple[str, ...], set[int]] = {}
        self._apart: dict[tuple[str, ...], set[int]] = {}
        self._blocks: dict[str, set[int]] = {}
        words, numbers = list[str](), list[int]()
        for number, line in enumerate(self._lines):
            content = line.removeprefix(_opening(line))
            words += _words(line)
            numbers += [number] * (len(words) - len(numbers))
            is_block = line.startswith((EXAMPLE_INDENT, "\t", ">"))
            if is_block:
                self._blocks.setdefault(" ".join(line.lstrip(">").split()), set()).add(number)
            for part in map(_words, (content, *_SETS_APART.split(content))):
                if len(part) >= _FEWEST_WORDS or (part and is_block and part == _words(content)):
                    self._apart.setdefault(part, set()).add(number)
        for length in range(1, SHARED_WORDS_TO_DROP + 1):
            for start in range(len(words) - length + 1):
                run = slice(start, start + length)
                self._runs.setdefault((*words[run],), set()).update(numbers[run])

    def of(self, post: str) -> set[int]:
        """The numbers of the lines that quote `post`, from 0."""
        if not (words := _words(post)):
            forms = (" ".join(form.split()) for form in (post, mask(post)) if form.strip())
            return {number for form in forms for number in self._blocks.get(form, ())}
        if len(" ".join(words)) < DISTINCTIVE_LENGTH:
            return {*self._apart.get(words, ())}
        length = min(len(words), SHARED_WORDS_TO_DROP)
        runs = zip(*(words[start:] for start in range(length)), strict=False)
        return {number for run in self._runs.keys() & runs for number in self._runs[run]}

    def example_lines(self) -> set[int]:
        writing = "\n".join(self._lines)
        return {writing.count("\n", 0, found.start("post")) for found in EXAMPLE.finditer(writing)}

    def withholding(self, numbers: Iterable[int]) -> str:
        """The writing without what these lines say."""
        lines = [*self._lines]
        for number in numbers:
            lines[number] = _opening(lines[number]) + WITHHELD
        return "\n".join(lines)


def _opening(line: str) -> str:
    if line.startswith(EXAMPLE_INDENT):
        return EXAMPLE_INDENT
    return found[0] if (found := _OPENING_MARKUP.match(line)) else ""


# Each version of a guideline is asked about a post in turn.
@lru_cache(maxsize=1)
def _words(text: str) -> tuple[str, ...]:
    words = words_of(bare(text.strip()))
    while words and EMOJI.match(words[-1]):  # They come last.
        words.pop()
    return (*words,)
