"""Data augmentation that takes an English corpus to Malaysia: other groups, and Malay words."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random

from ...core.config import read_toml
from .public import TaskData
from .splits import Example

# The least share of a code-switched statement's known words that become Malay.
_LEAST_SWITCHED = 0.5
# These kinds of word decide the label, so they always do.
_ALWAYS_SWITCHED = ("slurs", "negation")
# Words with no punctuation between them. Masking's placeholders are none.
_CLAUSE = re.compile(r"(?<![\w@\[])\w+(?:[ ']\w+)*")


def augmented(data: TaskData) -> list[Example]:
    """Give the corpus's training posts, changed anew for each time that an epoch shows one."""
    corpus, posts = data.corpus, []
    for post in data.train:
        rng = Random(post.text)
        showings = math.ceil(post.weight)
        for _ in range(showings):
            text = post.text
            if rng.random() < corpus.swap_groups:
                text = swap_groups(text, rng)
            if rng.random() < corpus.code_switch:
                text = code_switch(text, rng)
            posts.append(replace(post, text=text, weight=post.weight / showings))
    return posts


def swap_groups(text: str, rng: Random) -> str:
    """Replace each group that `text` names by another, the same one throughout.

    This is counterfactual augmentation (Dixon et al. 2018). A detector that sees each group in
    hateful and in harmless statements alike cannot take a mention for hate, and it meets groups
    that English corpora never name.
    """
    pattern, groups = _names()
    drawn: dict[str, str] = {}

    def other(name: re.Match[str]) -> str:
        return drawn.setdefault(name[0].lower(), rng.choice(rng.choice(groups)))

    return pattern.sub(other, text)


@cache
def _names() -> tuple[re.Pattern[str], list[list[str]]]:
    listed = read_toml(Path(__file__).with_name("group_names.toml"))
    adjectives, plurals = ("|".join(listed[kind].split()) for kind in ("adjectives", "plurals"))
    whole = rf"(?:{adjectives}) (?:people|folks?|men|women|immigrants|refugees)|{plurals}"
    return re.compile(rf"\b(?:{whole})\b", re.IGNORECASE), listed["groups"]


@dataclass(frozen=True)
class Gloss:
    """An entry of the glossary: the kind of word, and the Malay to choose from."""

    kind: str
    malay: list[str]


def code_switch(text: str, rng: Random) -> str:
    """Put Malay for most of the English words that the glossary has (Qin et al. 2020).

    Malay has English's order of subject, verb and object, and no inflection. So with modifiers
    moved behind their nouns, the result is near the mixed Malay that people post. Letter case is
    not kept.
    """
    share = rng.uniform(_LEAST_SWITCHED, 1)
    return _CLAUSE.sub(lambda clause: _switched(clause[0], share, rng), text.replace("’", "'"))


def _switched(clause: str, share: float, rng: Random) -> str:
    tokens, glossary = _glossary()
    words: list[str] = []
    modifiers: list[str] = []
    for token in tokens.findall(clause.lower()):
        gloss = glossary.get(token)
        if not gloss or (gloss.kind not in _ALWAYS_SWITCHED and rng.random() > share):
            gloss = Gloss("english", [token])
        word = rng.choice(gloss.malay)
        if gloss.kind == "modifiers":
            modifiers.append(word)
            continue
        is_noun = gloss.kind in ("nouns", "slurs")
        words += [word, *reversed(modifiers)] if is_noun else [*modifiers, word]
        modifiers = []
    return " ".join(filter(None, [*words, *modifiers]))


@cache
def _glossary() -> tuple[re.Pattern[str], dict[str, Gloss]]:
    """Give the pattern of a token, which is the longest phrase known or else a word, and each."""
    glossary = {
        phrase: Gloss(kind, [choice.strip() for choice in malay.split(",")])
        for kind, entries in read_toml(Path(__file__).with_name("glossary.toml")).items()
        for english, malay in entries.items()
        for phrase in english.split(", ")
    }
    inflected = {
        f"{phrase}s": gloss
        for phrase, gloss in glossary.items()
        if gloss.kind in ("slurs", "nouns", "verbs")
    }
    glossary = inflected | glossary
    phrases = sorted(
        (re.escape(phrase) for phrase in glossary if " " in phrase), key=len, reverse=True
    )
    return re.compile(rf"(?:{'|'.join(phrases)})(?!\S)|\S+"), glossary
