"""Data augmentation that makes Malaysian hate speech, and its harmless twins, of other corpora."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from ...core.config import read_toml
from ..neural.settings import TaskCorpus
from .splits import Example
from .word_lists import ABUSE, GLOSSARY, GROUP_NAMES

# The least share of a code-switched statement's known words that become Malay.
_LEAST_SWITCHED = 0.5
# These kinds of word decide the label, so they always do.
_ALWAYS_SWITCHED = ("slurs", "negation")
# Words with no punctuation between them. Masking's placeholders are none.
_CLAUSE = re.compile(r"(?<![\w@\[])\w+(?:[ ']\w+)*")
# People write "Cina" as often as "orang Cina". "Orang tua" has no such short form.
_BEFORE_NAME = re.compile(r"^(?:golongan |(?:orang|penganut) (?=[A-Z]))")


def augmented(corpus: TaskCorpus, train: Iterable[Example]) -> list[Example]:
    """Give the corpus's training posts, changed anew for each time that an epoch shows one."""
    posts = []
    for post in train:
        rng = Random(post.text)
        showings = math.ceil(post.weight)
        for _ in range(showings):
            shown = as_hate_speech(post, rng) if corpus.name_groups else post
            if shown is None:
                continue
            text = shown.text
            if rng.random() < corpus.swap_groups:
                text = swap_groups(text, rng)
            if rng.random() < corpus.code_switch:
                text = code_switch(text, rng)
            posts.append(replace(shown, text=text, weight=post.weight / showings))
    return posts


def as_hate_speech(post: Example, rng: Random) -> Example | None:
    """Relabel a post of a corpus of abuse: it is hate if it is abusive and names a group.

    Few posts name one, so each harmless post and half of the abusive ones are given a name. That
    makes harmless mentions and attacks in the language of real posts, which no public corpus has
    for Malay. Labels are noisy, so one that the lexicon contradicts is never used with a group.
    """
    words = _malay_words()
    is_clear = bool(post.label) == bool(words.abusive.search(post.text))
    if words.groups.search(post.text):
        return post if is_clear else None
    if not is_clear or (post.label and rng.random() < 0.5):
        return replace(post, label=0)
    name = rng.choice(_names()[1])[1]
    if rng.random() < 0.5:
        name = _BEFORE_NAME.sub("", name)
    # An insult is seldom aimed at its speaker.
    pronouns = words.others if post.label else words.pronouns
    text, replaced = pronouns.subn(name, post.text, count=1)
    return replace(post, text=text if replaced else f"{name} {text}")


@dataclass(frozen=True)
class _MalayWords:
    """A pattern for each kind of word."""

    abusive: re.Pattern[str]
    groups: re.Pattern[str]
    others: re.Pattern[str]
    pronouns: re.Pattern[str]


@cache
def _malay_words() -> _MalayWords:
    listed = {kind: words.split() for kind, words in read_toml(GROUP_NAMES)["malay"].items()}
    slurs = (slur for malay in read_toml(GLOSSARY)["slurs"].values() for slur in malay.split(", "))
    names = (name for _, name in _names()[1])
    return _MalayWords(
        abusive=_any_of(" ".join(read_toml(ABUSE).values()).split()),
        groups=_any_of([*listed["groups"], *names, *slurs]),
        others=_any_of(listed["others"]),
        pronouns=_any_of(listed["others"] + listed["speakers"]),
    )


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words)})\b", re.IGNORECASE)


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
    listed = read_toml(GROUP_NAMES)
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
        for kind, entries in read_toml(GLOSSARY).items()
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
