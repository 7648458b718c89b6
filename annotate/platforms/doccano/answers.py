"""Reading what a person clicked and marked in Doccano as answers to a round's questions."""

import json
from collections.abc import Iterable, Sequence
from functools import cache

from ....core.labels import SKIP
from ....core.text import mask
from ....core.text.spans import Span, from_utf16, original_spans
from ...questions import Unreadable
from ...votes import Task
from ..base import Answer, Delivery, Work
from .archive import Annotation
from .form import Form


def deliveries_of(
    name: str, examples: Iterable[Annotation], work: Work, problems: list[str]
) -> list[Delivery]:
    """One for each question, from `name`'s examples. What cannot be read goes to `problems`."""
    form = Form(work.kinds)
    meaning = cache(form.meaning)
    tasks = {task.key: task for task in work.tasks if task.annotator == name}
    source = "Doccano" if form.only_label else f"{name}'s Doccano project"
    answers: dict[str, dict[str, Answer]] = {question: {} for question in work.kinds}

    def complain(example: Annotation, why: str) -> None:
        problems.append(
            f"{name} gave Doccano's example {example.id} the labels {example.labels}: "
            "have them choose one of the project's labels, and pull again."
            if form.only_label
            else f"{source}, row {example.line}: {why}; have them mend it, and pull again."
        )

    reached = None
    for example in examples:
        if (task := tasks.get(example.key or "")) is None:
            continue
        # Doccano saves each click, so the last post with any may still be getting more.
        if (example.labels or example.spans) and not form.exclusive:
            reached = task.key
        strange = [label for label in example.labels if not meaning(label)]
        strange += [label for _, _, label in example.spans if label not in form.marking]
        if strange:
            complain(example, f"{strange[0]!r} is no label of this round")
            continue
        # Two categories mean the same once their options have been merged.
        clicked = sorted({*filter(None, map(meaning, example.labels))})
        # An export is in the order of Doccano's pages, so its line is the number that people see.
        row = None if form.only_label else example.line
        for question, by_key in answers.items():
            options = [option for asked, option in clicked if asked == question]
            try:
                answer = _answer(question, options, example, task, work)
            except Unreadable as why:
                complain(example, f"{question}: {why}")
                if question == form.first:
                    break
                continue
            # A blank lets `pull` list the row, but over a recorded answer it means an older copy.
            awaited = row and question not in task.answers
            if answer or (awaited and task.key not in by_key):
                note = example.note if question == form.first else ""
                by_key[task.key] = Answer(task.key, answer, note, row)
    return [
        Delivery(source, [*by_key.values()], question=question, unfinished=reached)
        for question, by_key in answers.items()
    ]


def _answer(
    question: str, options: Sequence[str], example: Annotation, task: Task, work: Work
) -> str:
    if marked := [(start, end) for start, end, name in example.spans if name == question]:
        if options:
            raise Unreadable("words are marked, though none or skip is clicked")
        options = [json.dumps(_in_post(marked, example.text, work.text(task)))]
    elif len(options) > 1 and SKIP in options:
        raise Unreadable(f"{SKIP} is clicked beside an answer")
    return work.read(question, task, options)


def _in_post(marked: Sequence[Span], text: str, post: str) -> list[Span]:
    """Where the browser's spans of Doccano's `text` stand in the masked `post`."""
    # A later Saring may mask more than the one that sent it.
    if post != text and post != mask(text):
        raise Unreadable("its text has been edited, so the marks cannot be placed")
    spans = []
    for start, end in from_utf16(text, marked):
        if end > len(text):
            raise Unreadable("a mark lies beyond the end of the text")
        # The mouse often takes a space along with a word.
        if words := text[start:end].strip():
            start = text.index(words, start)
            spans.append((start, start + len(words)))
    if not spans:
        raise Unreadable("only a space is marked")
    return original_spans(post, text, spans)
