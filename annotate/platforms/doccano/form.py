"""A round's questions as Doccano's labels.

A Doccano project has one row of categories, so each bears its question's name, as in
"target: race". A round that asks only the label has bare names.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from string import ascii_lowercase
from typing import NamedTuple

from ....core import InputError
from ....core.errors import some
from ....core.labels import SKIP
from ....core.questions import LABEL_QUESTION, NONE
from ...questions import Kinds, Unreadable
from ..base import answer_in

log = logging.getLogger("saring")

_LONGEST_NAME = 100
_COLOURS = ("#1b7837", "#b2182b", "#2166ac", "#762a83", "#b35806", "#01665e")
_GREY = "#777777"
_HOW_TO_CLICK = "Klik semua yang berkenaan, atau none. / Click all that apply, or none."
_HOW_TO_MARK = (
    "Pilih perkataannya dengan tetikus, atau klik none. / "
    "Select the words with the mouse, or click none."
)


class LabelType(NamedTuple):
    """A button in Doccano."""

    text: str
    shortcut: str | None
    colour: str


class Form:
    """A round's questions as Doccano shows them. It is `exclusive` if one click answers it.

    `marking` names the questions on spans.
    """

    def __init__(self, kinds: Kinds) -> None:
        self.kinds, self.first = kinds, next(iter(kinds))
        self.only_label = [*kinds] == [LABEL_QUESTION]
        self.marking = [name for name, kind in kinds.items() if kind.marks_text]
        self.exclusive = len(kinds) == 1 and not (self.marking or kinds[self.first].several)

    @property
    def project_type(self) -> str:
        return "IntentDetectionAndSlotFilling" if self.marking else "DocumentClassification"

    @property
    def page(self) -> str:
        return "intent-detection-and-slot-filling" if self.marking else "text-classification"

    def categories(self) -> Iterator[LabelType]:
        """A bare "skip" skips the post, and each later question has a skip of its own."""
        shortcuts = iter("123456789" + ("" if self.only_label else ascii_lowercase))
        for number, (name, kind) in enumerate(self.kinds.items()):
            prefix = "" if self.only_label else f"{name}: "
            for place, option in enumerate([NONE] if kind.marks_text else kind.choices):
                colour = _colour(place if len(self.kinds) == 1 else number)
                yield LabelType(prefix + option, next(shortcuts, None), colour)
            if name != self.first:
                yield LabelType(prefix + SKIP, next(shortcuts, None), _GREY)
        yield LabelType(SKIP, "0", _GREY)

    def span_types(self) -> list[LabelType]:
        return [LabelType(name, None, _colour([*self.kinds].index(name))) for name in self.marking]

    def meaning(self, category: str) -> tuple[str, str] | None:
        """Its question, and its option by today's name."""
        bare = self.only_label or category == SKIP
        name, _, option = (self.first, "", category) if bare else category.partition(": ")
        with suppress(Unreadable):
            if name in self.kinds and (answer := answer_in(self.kinds[name], [option])):
                return name, answer
        return None

    def guideline(self, text: str) -> str:
        """With the instructions that speak of a workbook's cells replaced."""
        for kind in self.kinds.values():
            if kind.marks_text or kind.several:
                text = text.replace(kind.how, _HOW_TO_MARK if kind.marks_text else _HOW_TO_CLICK)
        return text

    def check(self) -> None:
        """Refuse what Doccano cannot ask, and warn of what it cannot enforce."""
        kinds = self.kinds
        if free := [name for name, kind in kinds.items() if not (kind.choices or kind.marks_text)]:
            raise InputError(
                f"Doccano offers options to click and words to mark, so it cannot ask {some(free)}:"
                " leave that out with --questions, or use `--via sheets`."
            )
        if long := [label.text for label in self.categories() if len(label.text) > _LONGEST_NAME]:
            raise InputError(
                f"Doccano's labels have up to {_LONGEST_NAME} characters, and {long[0]!r} has "
                f"{len(long[0])}: shorten it with `saring annotate relabel`, or use `--via sheets`."
            )
        if conditional := [name for name in kinds if kinds[name].question.when.keys() & kinds]:
            log.warning(
                "Doccano cannot hide a question, so it offers %s on every post. The guideline says "
                "when to answer, and `pull` names the answers that are missing or do not count.",
                some(conditional),
            )
        single = [name for name, kind in kinds.items() if not (kind.several or kind.marks_text)]
        if single and not self.exclusive:
            log.warning(
                "Doccano cannot stop anyone from clicking two answers to %s: `pull` names those, "
                "and takes neither.",
                some(single),
            )
        if len(self.marking) > 1:
            log.warning(
                "Doccano lets a word be marked for only one of %s. If their spans may overlap, "
                "discard this round, and ask them in separate rounds or `--via sheets`.",
                some(self.marking),
            )


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]
