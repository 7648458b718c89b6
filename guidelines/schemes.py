"""Label schemes, and the guideline that goes with a list of labels."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Label:
    """A label of a scheme, with its Malay name and its meaning in both languages."""

    name: str
    malay: str
    meaning_ms: str
    meaning_en: str


@dataclass(frozen=True)
class Scheme:
    """A built-in set of labels, with any further questions.

    `choose_*` is the last step of the decision procedure: from a finding to a label.
    """

    labels: tuple[Label, ...]
    choose_ms: str
    choose_en: str
    questions: tuple[dict[str, Any], ...] = ()  # as [[questions]] in saring.toml

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


CONSENT, BACKGROUND = _read("consent.md"), _read("background.toml")
STATEMENT: dict[str, str] = tomllib.loads(_read("statement.toml"))
KEYWORDS = tuple(_read("keywords.txt").split())
# Words for the groups that hate is most often aimed at in Malaysia.
GROUPS = tuple(_read("groups.txt").split())
SCHEMES = {
    name: Scheme(tuple(Label(**label) for label in scheme.pop("labels")), **scheme)
    for name, scheme in tomllib.loads(_read("schemes.toml")).items()
}
SCHEMES["targets"] = replace(
    SCHEMES["binary"], questions=tuple(tomllib.loads(_read("targets.toml"))["questions"])
)
_TO_DEFINE = {
    "ms": "(ketua projek: takrifkan label ini)",
    "en": "(project lead: define this label)",
}
_BOLD = re.compile(r"\*\*([^*]+)\*\*")


def has_placeholders(guideline: str) -> bool:
    return any(placeholder in guideline for placeholder in _TO_DEFINE.values())


def scheme_of(labels: Sequence[str]) -> Scheme | None:
    return next((scheme for scheme in SCHEMES.values() if set(scheme.names) == set(labels)), None)


def guideline_for(labels: Sequence[str], questions: Sequence[str] = ()) -> str:
    """The guideline in Malay and then English. Labels of no known scheme are left to define."""
    malay, english = _about_labels(labels)
    targets = [*questions] == [question["name"] for question in SCHEMES["targets"].questions]
    return "\n".join(
        _read(f"guideline.{language}.md").replace("{labels}", "\n".join(lines))
        + (f"\n{_read(f'targets.{language}.md')}" if targets else "")
        for language, lines in (("ms", malay), ("en", english))
    )


def relabelled(guideline: str, names: Mapping[str, str]) -> str:
    """A guideline with the labels' new names in the built-in lines that nobody has reworded."""
    built_in = {
        _BOLD.sub("", line)
        for labels in (*(scheme.names for scheme in SCHEMES.values()), ["any"])
        for lines in _about_labels(labels)
        for line in lines
    }
    return "\n".join(
        _BOLD.sub(lambda bold: f"**{names.get(bold[1], bold[1])}**", line)
        if _BOLD.sub("", line) in built_in
        else line
        for line in guideline.split("\n")
    )


def _about_labels(labels: Sequence[str]) -> tuple[list[str], list[str]]:
    if scheme := scheme_of(labels):
        malay = [
            f"- **{label.name}** ({label.malay}): {label.meaning_ms}" for label in scheme.labels
        ]
        english = [f"- **{label.name}**: {label.meaning_en}" for label in scheme.labels]
        malay += ["", scheme.choose_ms]
        english += ["", scheme.choose_en]
    else:
        malay = [f"- **{name}**: {_TO_DEFINE['ms']}" for name in labels]
        english = [f"- **{name}**: {_TO_DEFINE['en']}" for name in labels]
    return malay, english
