"""Label names, and the ways people type them."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from ..guidelines import scheme_of
from .errors import InputError, some, suggest

log = logging.getLogger("saring")

SKIP = "skip"
_YES = ("yes", "y", "ya", "true", "betul")
_NO = ("no", "n", "tidak", "tak", "bukan", "false")
_NEGATION = re.compile(r"^(non|not|no|bukan|tidak|tak) ?")
_NEGATED = re.compile(r"(not|no|bukan|tidak|tak) |non")
_HARMLESS = ("neither", "normal", "neutral", "nothate", "tiada", "biasa")


def fold(typed: str) -> str:
    """`typed` without the differences that people do not mean: case, spacing, a final stop."""
    plain = unicodedata.normalize("NFKC", typed).casefold().strip().rstrip(".")
    whole = re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain)
    return " ".join(re.sub(r"(?<=\w)[-_‐–]+(?=\w)", " ", whole).split())


def check_labels(labels: Sequence[str]) -> None:
    folded = {fold(label) for label in labels}
    if len(labels) < 2 or len(folded) < len(labels) or folded & {"", SKIP}:
        raise InputError(
            f"The labels [{some(labels, 12)}] will not do: name two or more different ones, "
            f"none of them empty or {SKIP!r}."
        )


def harmless_label(labels: Sequence[str]) -> str:
    """The label of posts that nobody should flag: one that says so by its name, or the first."""
    return next(filter(is_harmless, labels), labels[0])


def is_harmless(label: str) -> bool:
    return fold(label) in _HARMLESS or bool(_NEGATED.match(fold(label)))


def known_label(typed: str, labels: Sequence[str]) -> str:
    if not (label := LabelReader(labels, answers=True).read(typed)):
        raise InputError(f"This project has no label {typed!r}: {suggest(typed, labels)}")
    return label


def warn_of_unused(mapping: Mapping[str, str] | None, typed: Iterable[str], source: str) -> None:
    """A mistyped --map would otherwise pass unseen."""
    present = {*map(fold, typed)}
    if unused := [repr(old) for old in mapping or () if fold(old) not in present]:
        log.warning("%s has no label %s, so that --map did nothing.", source, some(unused))


class LabelReader:
    """A reader that turns what a person typed into one of `labels`.

    `mapping` renames first. With `answers`, the scheme's Malay names count too, and so do yes
    and no where one of two labels is the negation of the other. Each of `former` gives today's
    names for the labels of an earlier time, which still count.
    """

    def __init__(
        self,
        labels: Sequence[str],
        mapping: Mapping[str, str] | None = None,
        *,
        answers: bool = False,
        former: Sequence[Mapping[str, str]] = (),
    ) -> None:
        self.labels = labels
        names = {fold(label): label for label in labels}
        self._known: dict[str, str] = {}
        for renamed in former:
            then = LabelReader([*renamed], answers=answers)._known
            self._known |= {
                typed: renamed[old] for typed, old in then.items() if renamed[old] in labels
            }
        self._known |= (_answers(labels) if answers else {}) | names
        for old, new in (mapping or {}).items():
            if fold(new) not in names:
                raise InputError(f"--map {old}={new} names no label: {suggest(new, labels)}")
            self._known[fold(old)] = names[fold(new)]

    def read(self, typed: str) -> str | None:
        return self._known.get(fold(typed))

    def require(
        self,
        cells: Iterable[tuple[int, str]],
        file_name: str,
        how: str = "--map OLD=NEW",
        whose: str = "the project's",
    ) -> None:
        """Refuse a file in which some (row number, cell) is no label."""
        unknown: dict[str, int] = {}
        for number, typed in cells:
            if self.read(typed) is None:
                unknown.setdefault(typed.strip()[:40], number)
        if unknown:
            named = some(f"{typed!r} (row {number})" for typed, number in unknown.items())
            raise InputError(
                f"{file_name} has the unknown label {named}, while {whose} labels are "
                f"{some(self.labels, 12)}: correct the file, or translate each with {how}."
            )


def _answers(labels: Sequence[str]) -> dict[str, str]:
    answers: dict[str, str] = {}
    if scheme := scheme_of(labels):
        answers |= {fold(label.malay): label.name for label in scheme.labels}
    if len(labels) == 2:
        for yes, no in (labels, labels[::-1]):
            if _NEGATION.sub("", fold(no)) == fold(yes):
                answers |= dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no)
                answers |= {f"{word}{fold(yes)}": no for word in ("non", "non ", "not ", "bukan ")}
    return answers
