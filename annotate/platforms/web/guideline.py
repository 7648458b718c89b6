"""The guideline as the page shows it, and what it says that each option means."""

import re
from functools import lru_cache
from typing import NamedTuple

from ....core.questions import LABEL_QUESTION, Question
from ....guidelines import guideline_for, has_placeholders

# What a top heading says, if its part is in one language.
_LANGUAGES = {"ms": re.compile("melayu|malay\\b", re.I), "en": re.compile("english|inggeris", re.I)}


class Wording(NamedTuple):
    """What a button says beside an option's name: its name in another language, and its meaning."""

    gloss: str = ""
    meaning: str = ""


@lru_cache(8)
def as_html(guideline: str) -> dict[str, str]:
    """By language. HTML in it stays text, and no picture is loaded."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return {
        # The content security policy allows no inline style, which aligns a table's column.
        language: re.sub(r'(<t[hd]) style="[^"]*"', r"\1", markdown.render(text))
        for language, text in _by_language(guideline).items()
    }


def wordings(guideline: str, question: Question) -> dict[str, dict[str, Wording]]:
    """By language and option, from lines such as `- **hate** (benci): attacks ...`.

    A built-in label for which the guideline has no such line keeps its scheme's.
    """
    built_in = guideline_for(question.options) if question.name == LABEL_QUESTION else ""
    edited, usual = _by_language(guideline), _by_language(built_in)
    return {
        language: {
            option: _wording(option, f"{text}\n{usual[language]}") for option in question.options
        }
        for language, text in edited.items()
    }


def _wording(option: str, text: str) -> Wording:
    line = re.compile(
        rf"^[-*|] \**{re.escape(option)}\**(?=:| \()(?: \(([^()\n]+)\))?(?::(.+(?:\n +\S.*)*))?",
        re.MULTILINE,
    )
    match = line.search(text)
    if not match or has_placeholders(match[0]):
        return Wording()
    meaning = " ".join((match[2] or "").replace("*", "").split())
    return Wording(match[1] or "", meaning[:1].upper() + meaning[1:])


def _by_language(guideline: str) -> dict[str, str]:
    """Each language's parts with those in no language, or the whole if it has none of its own."""
    parts = re.split(r"^(?=# )", guideline, flags=re.MULTILINE)
    marked = [
        (part, {code for code, name in _LANGUAGES.items() if name.search(part.partition("\n")[0])})
        for part in parts
    ]
    return {
        language: "".join(part for part, marks in marked if language in marks or not marks)
        if any(language in marks for _, marks in marked)
        else guideline
        for language in _LANGUAGES
    }
