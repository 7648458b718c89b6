"""What people's final answers say of each post, for the label and each question with options."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...annotate import FinalAnswers
from ...core.questions import LABEL_QUESTION, Question


@dataclass(frozen=True)
class FinalChoices:
    """The answers to one question, as sets of posts.

    It `applies` to some and is `ruled_out` for others. For the rest, an earlier answer is missing.
    Of the `answered`, some were given an option, and some were answered before it was offered.
    """

    question: Question
    applies: set[str]
    ruled_out: set[str]
    answered: set[str]
    given: dict[str, set[str]]
    not_offered: dict[str, set[str]] = field(default_factory=dict)


def choices_in_file(labels: Sequence[str], known: Mapping[str, str | None]) -> FinalChoices:
    given = {label: {post for post in known if known[post] == label} for label in labels}
    question = Question(LABEL_QUESTION, options=(*labels,))
    return FinalChoices(question, {*known}, set(), set().union(*given.values()), given)


def choices_in_project(final: FinalAnswers) -> dict[str, FinalChoices]:
    """By question, the label first."""
    choices: dict[str, FinalChoices] = {}
    for name, kind in final.kinds.items():
        if kind.marks_text:
            continue
        applies, ruled_out = {*final.labels}, set[str]()
        for earlier, options in kind.question.when.items():
            before = choices[earlier]
            leading = set[str]().union(*(before.given[option] for option in options))
            applies &= leading
            unoffered = set[str]().union(
                *(before.not_offered.get(option, ()) for option in options)
            )
            ruled_out |= before.ruled_out | (before.answered - leading - unoffered)
        answered, given = set[str](), {option: set[str]() for option in kind.choices}
        not_offered = defaultdict[str, set[str]](set)
        for post in applies:
            decided = final.by_post.get(post, {}).get(name)
            answer = final.labels[post] if name == LABEL_QUESTION else decided and decided.answer
            if not answer:
                continue
            answered.add(post)
            chosen = kind.chosen(answer) or [kind.nothing]
            for option in given.keys() & chosen:
                given[option].add(post)
            if decided and decided.round and (offer := decided.round.offered.get(name)):
                for option in {*kind.question.options} - {*map(kind.today, offer["options"])}:
                    not_offered[option].add(post)
        choices[name] = FinalChoices(
            kind.question, applies, ruled_out, answered, given, {**not_offered}
        )
    return choices
