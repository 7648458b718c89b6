"""A release's columns for the label and the other questions, and for the context that was shown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from ..annotate import FinalAnswers, QuestionKind, kind_of, shown_with_context
from ..core import ProjectError
from ..core.errors import some
from ..core.questions import LABEL_QUESTION, Question
from ..core.store import Database
from .labelled_posts import LabelledPost

CONTEXT_SHOWN, ANSWER_SHOWN = "context_shown", "answer_shown"


class AnswerColumns:
    """The columns of a release that hold answers. One is null where a post has no final answer."""

    def __init__(self, db: Database, final: FinalAnswers, posts: Iterable[LabelledPost]) -> None:
        self._final, self._texts = final, {post.id: post.text for post in posts}
        self._with_context = shown_with_context(db)

    def of(self, post: LabelledPost, *, masked: bool) -> dict[str, Any]:
        def column(question: str, answer: str | None) -> Any:
            kind = _checked(self._final.kinds[question], [answer])
            return kind.released(answer, post.text, masked=masked) if answer else None

        labels = self._final.kinds[LABEL_QUESTION].question.options
        row: dict[str, Any] = {
            LABEL_QUESTION: column(LABEL_QUESTION, post.label),
            "votes": [
                {"annotator": name, "label": column(LABEL_QUESTION, vote)}
                for name, vote in post.votes.items()
                if vote in labels
            ],
        }
        same_text = [copy for copy in post.copies if self._texts[copy] == post.text]
        further = self._final.for_release(post.id, post.label, post.copies, same_text)
        for name, final in further.items():
            answer, votes = final.answer, [*self._final.votes(final, name).values()]
            if not (answer or votes) and post.packaged and name in post.packaged.answers:
                today, then = self._final.kinds[name].today, post.packaged.relabellings[name]
                answer, votes = post.packaged.answers[name]
                answer, votes = answer and today(answer, then), [today(v, then) for v in votes]
            kind = _checked(self._final.kinds[name], votes)
            values = (
                column(name, answer),
                kind.counts(votes, post.text, masked=masked),
                len(votes),
            )
            row |= zip(columns_of(kind.question), values, strict=True)
        if any(self._final.examples.values()):
            label = self._final.by_post.get(post.id, {}).get(LABEL_QUESTION) if post.votes else None
            row[ANSWER_SHOWN] = [
                name
                for name, final in {LABEL_QUESTION: label, **further}.items()
                if final and self._final.was_shown(final)
            ]
        return row | ({CONTEXT_SHOWN: post.id in self._with_context} if self._with_context else {})


def _checked(kind: QuestionKind, answers: Iterable[str | None]) -> QuestionKind:
    chosen = {option for answer in answers if answer for option in kind.chosen(answer)}
    if strange := chosen.difference(kind.question.options):
        raise ProjectError(
            f"Answers to {kind.name} say {some(sorted(strange))}, which saring.toml no longer "
            "lists: put that back, and then merge it into another with `saring annotate relabel`."
        )
    return kind


def questions_in(manifest: Mapping[str, Any]) -> list[Question]:
    """A release's questions after the label."""
    return msgspec.convert(manifest.get("questions", []), list[Question])


def columns_of(question: Question) -> tuple[str, str, str]:
    return question.name, f"{question.name}_votes", f"{question.name}_voters"


def answer_features(questions: Iterable[Question]) -> dict[str, Any]:
    from datasets import Value

    return {
        column: feature
        for question in questions
        for column, feature in zip(
            columns_of(question), (*kind_of(question).features(), Value("int32")), strict=True
        )
    }


def named_answers(row: dict[str, Any], questions: Iterable[Question]) -> dict[str, Any]:
    """A row's answers with the options' names, as a table has them."""
    return {
        kind.name: None if row[kind.name] is None else kind.named(row[kind.name])
        for kind in map(kind_of, questions)
    }


def chosen_in(
    row: Mapping[str, Any], labels: Sequence[str], questions: Iterable[Question]
) -> dict[str, Sequence[str]]:
    """By question, the options that a release's row has."""
    chosen = {question.name: options_in(row, question) or () for question in questions}
    return {LABEL_QUESTION: [labels[int(row["label"])]], **chosen}


def options_in(row: Mapping[str, Any], question: Question) -> Sequence[str] | None:
    """The options of a release's row. None where the question was not asked, or is undecided."""
    kind, value = kind_of(question), row[question.name]
    return None if value is None else kind.chosen(kind.named(value))
