"""What is asked about each post. annotate/questions has what each kind of question does."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from .errors import InputError, some, suggest
from .labels import SKIP, LabelReader, fold
from .results import Tabular

# The question whose options are the project's `labels`.
LABEL_QUESTION = "label"
NONE = "none"  # "None of these", which is an answer.
MAX_OPTIONS = 50
_NAME = re.compile(r"[^\W\d_]\w{0,31}")
# The columns that workbooks, releases and files of votes have already.
_TAKEN = """
    id item key text context label note votes annotator group split round source date keywords
    position testable decided_by changed_as_suspect from_x context_shown probabilities platform
    answer_shown
    metadata notes nota catatan remarks
"""


@dataclass(frozen=True)
class Question(Tabular):
    """A question about a post, asked only `when` earlier questions have the listed answers."""

    name: str
    kind: str = "choice"
    options: tuple[str, ...] = ()
    ordered: bool = False
    when: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    malay: str = ""
    english: str = ""

    @property
    def wording(self) -> str:
        return " / ".join(filter(None, (self.malay, self.english))) or self.name

    @property
    def condition(self) -> str:
        """As in "label is hate or offensive"."""
        return " and ".join(
            f"{name} is {' or '.join(answers)}" for name, answers in self.when.items()
        )

    def applies(self, chosen: Mapping[str, Collection[str]]) -> bool:
        """Whether it is asked after these answers. A question not among them is no obstacle."""
        return all(
            name not in chosen or {*answers} & {*chosen[name]}
            for name, answers in self.when.items()
        )

    def values(self) -> dict[str, Any]:
        """As saring.toml has it."""
        return {key: value for key, value in asdict(self).items() if value}


def check_questions(labels: Sequence[str], questions: Sequence[Question]) -> None:
    options = {LABEL_QUESTION: tuple(labels)}
    for question in questions:
        taken = {*map(fold, (*_TAKEN.split(), *options))}
        counts = question.name.casefold().endswith(("_votes", "_voters"))
        if not _NAME.fullmatch(question.name) or fold(question.name) in taken or counts:
            raise InputError(
                f"{question.name!r} cannot name a question, as it becomes a column: use a letter "
                "and up to 31 more letters, digits or underscores, and a name that no column has "
                "yet and that does not end in _votes or _voters."
            )
        folded = {*map(fold, question.options)}
        if len(folded) < len(question.options) or folded & {"", SKIP} or len(folded) > MAX_OPTIONS:
            raise InputError(
                f"The options of {question.name} ({some(question.options, 12)}) will not do: name "
                f"up to {MAX_OPTIONS} different ones, none of them empty or {SKIP!r}."
            )
        for name, answers in question.when.items():
            if name not in options:
                cure = suggest(name, options)
                raise InputError(
                    f"{question.name} depends on {name!r}, no earlier question: {cure}"
                )
            if strange := [answer for answer in answers or [""] if answer not in options[name]]:
                # The nearest name may be its opposite, as "non-hate" is to "hate".
                raise InputError(
                    f"{question.name} waits for {name} to be {strange[0]!r}, which is none of its "
                    f"options ({some(options[name], 12)}): mend that condition."
                )
        options[question.name] = question.options


def parts_of(cell: str, reader: LabelReader | None = None) -> list[str]:
    """The options in a cell. A comma parts them too, unless it is part of an option's name."""
    with suppress(ValueError):
        if cell.startswith("[") and isinstance(listed := json.loads(cell), list):
            return [*map(str, listed)]
    parts = (part.strip() for part in re.split(r"[;\n]", cell))
    split = (part.split(",") if reader and not reader.read(part) else [part] for part in parts)
    return [name.strip() for names in split for name in names if name.strip()]
