"""A file's votes with no project, for agreement: the file alone says what its labels are."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import eq

from ....core import InputError, Project, Tabular
from ....core.errors import some, suggest
from ....core.intervals import Estimate
from ....core.labels import SKIP, fold, warn_of_unused
from ....core.questions import MAX_OPTIONS, Question
from ....core.tables import TableSource
from ...questions import KINDS, Measured, Texts, kind_of, kinds_of
from ...stats import (
    Agreement,
    AltTest,
    ModelAgreement,
    ModelAnswers,
    Similarity,
    Vote,
    alternative_annotator_test,
    beside_people,
    measure_agreement,
)
from .answers import answer_reader, read_answers, read_model_answers
from .base import LABEL_ONLY, Columns, FileVote, VoteFile
from .reading import file_votes

log = logging.getLogger("saring")


@dataclass(frozen=True)
class ReadVotes(Tabular):
    """A file's (item, annotator, answer) `votes` by people, each person's first on an item.

    `columns` has those taken for each role, and `left_out` counts votes by cause. `question` has
    the options that the file uses, if it is no choice. `anonymous` votes were rebuilt from counts.
    """

    votes: list[Vote]
    columns: dict[str, list[str]]
    left_out: dict[str, int]
    question: Question = LABEL_ONLY
    texts: dict[str, str] = field(default_factory=dict)
    models: dict[str, ModelAnswers] = field(default_factory=dict)
    format: str | None = None
    anonymous: bool = False

    def measure(self) -> Measured:
        kind = KINDS[self.question.kind]
        if kind.single and not self.question.options:
            measured = measure_agreement(self.votes)
        else:
            measured = kind_of(self.question).measure(self.votes, self.texts)
        if self.anonymous and isinstance(measured, Agreement):
            return replace(measured, annotators=[], pairs=[])
        if self.anonymous and kind.several:
            alpha = Estimate(reason="counts do not show which options each person chose together")
            return replace(measured, krippendorff_alpha=alpha)  # pyright: ignore[reportArgumentType]
        return measured

    def compare_models(self) -> dict[str, ModelAgreement]:
        single = KINDS[self.question.kind].single
        return {
            name: beside_people(name, answers, self.votes, self._similarity(), single=single)
            for name, answers in self.models.items()
        }

    def alt_test(self, model: str, epsilon: float) -> AltTest:
        answers, similarity = self.models[model], self._similarity()
        return alternative_annotator_test(model, answers, self.votes, similarity, epsilon)

    def _similarity(self) -> Similarity:
        return eq if KINDS[self.question.kind].single else kind_of(self.question).similarity


def read_vote_file(
    file: TableSource,
    *,
    item_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    annotator_column: str | None = None,
    annotators: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
    offsets: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    question: Question = LABEL_ONLY,
    project: Project | None = None,
) -> ReadVotes:
    """Read the votes of a file or a DataFrame, whose `.measure()` is their agreement.

    Labels that differ only in case or spacing are one, under their first spelling. If a `project`
    has a question of that name, its kind and condition are the file's.
    """
    kinds = None
    if project and question.name in project.settings.all_questions:
        with project.read() as db:
            kinds = kinds_of(project, db)
        defined = kinds[question.name].question
        question = replace(defined, options=defined.options if defined.ordered else ())
    if question.kind not in KINDS:
        raise InputError(f"There is no kind {question.kind!r}: {suggest(question.kind, KINDS)}")
    roles = item_column, text_column, annotators, label_column, annotator_column, models
    columns = Columns(*roles, offsets, encoding, delimiter, sheet)
    renamed = {fold(old): new for old, new in (mapping or {}).items()}
    source = file_votes(file, columns, renamed.get, question, kinds, from_counts=True)
    path, texts = source.path, {}
    if not source.votes:
        raise InputError(f"{path.name} holds only models' votes: people's are the measure of them.")
    if KINDS[question.kind].single:
        typed = [*dict.fromkeys(vote.label for vote in source.votes)]
        _check_single_choices(source, typed)
        meant = _spellings(typed, renamed, question.options)
        _warn_of_stray_labels(source, meant)
        by_models = (vote.label for vote in chain(*source.models.values()))
        warn_of_unused(mapping, [*meant, *by_models], path.name)
        source.votes = [vote._replace(label=meant[vote.label]) for vote in source.votes]
        # Only people say what the labels are: a model's refusal must not become one.
        labels = (*renamed.values(), *meant.values(), *question.options)
        options = {fold(label): label for label in labels if fold(label) != SKIP}

        def read(vote: FileVote, /) -> str:
            return options.get(fold(renamed.get(fold(vote.label), vote.label)), "")
    else:
        texts = {vote.item: vote.text for vote in reversed(source.votes) if vote.text}
        question = _read_as_stored(source, question, mapping or {}, texts)
        read = answer_reader(kind_of(question, [mapping] if mapping else ()), texts)
    answers: dict[str, ModelAnswers] = {
        name: read_model_answers(path, name, ((vote.item, vote) for vote in votes), read)
        for name, votes in source.models.items()
    }
    votes, taken = _first_votes(source), source.columns
    return ReadVotes(
        votes, taken, source.left_out, question, texts, answers, source.format, source.anonymous
    )


def _first_votes(file: VoteFile) -> list[Vote]:
    first: dict[tuple[str, str], str] = {}
    dropped: dict[str, list[FileVote]] = {}
    for vote in file.votes:
        pair = vote.item, vote.annotator
        if vote.label.lower() == SKIP:
            dropped.setdefault("skipped", []).append(vote)
        elif pair in first:
            again = "repeating" if first[pair] == vote.label else "differing from"
            dropped.setdefault(f"{again} that person's first vote on the item", []).append(vote)
        else:
            first[pair] = vote.label
    for cause, votes in dropped.items():
        file.count_left_out(cause, votes)
    return [(*pair, label) for pair, label in first.items()]


def _spellings(
    typed: Iterable[str], renamed: Mapping[str, str], known: Iterable[str]
) -> dict[str, str]:
    """What each name means: its new one, if any, under the first spelling of that."""
    first, meant = {fold(name): name for name in known}, {}
    for name in typed:
        new = renamed.get(fold(name), name)
        meant[name] = first.setdefault(fold(new), new)
    return meant


def _read_as_stored(
    file: VoteFile, question: Question, mapping: Mapping[str, str], texts: Texts
) -> Question:
    """Put the votes in their kind's stored form, and give the question the file's options."""
    name, typed = file.path.name, (vote.label for vote in file.votes if fold(vote.label) != SKIP)
    names = [*dict.fromkeys(KINDS[question.kind].options_in(typed))]
    # Forms join options with commas, which an option's own name may have too.
    alone = {*map(fold, names)}
    joined = [cell for cell in names if "," in cell and alone & {*map(fold, cell.split(","))}]
    names = [
        part.strip() for cell in names for part in (cell.split(",") if cell in joined else [cell])
    ]
    meant = _spellings(filter(None, names), {fold(old): new for old, new in mapping.items()}, ())
    warn_of_unused(mapping, meant, name)
    if len(options := sorted({*meant.values()})) > MAX_OPTIONS:
        raise InputError(
            f"{name} has {len(options):,} options under {question.name}, past the limit of "
            f"{MAX_OPTIONS}: check which column is which, and that ';' separates them."
        )
    kind = kind_of(replace(question, options=(*options,)), [meant])
    if kind.marks_text and not texts:
        raise InputError(f"{name} has no text for its spans: name it with --text-column.")
    cells = (
        (vote.row, [vote.label], texts.get(vote.item, ""), vote.text or texts.get(vote.item, ""))
        for vote in file.votes
    )
    answers = zip(file.votes, read_answers(kind, cells, file.path), strict=True)
    file.votes = [vote._replace(label=answer) for vote, answer in answers if answer]
    return kind.question


def _check_single_choices(file: VoteFile, typed: Sequence[str]) -> None:
    """Sets of options, taken for labels, would differ by their order alone."""
    fault = f"{file.path.name} has answers such as "
    cure = "give --kind multi if they are several options, or --kind spans for parts of the text."
    if nested := [cell for cell in typed if cell.startswith(("[[", "[{", '{"', "{'"))]:
        raise InputError(f"{fault}{nested[0][:40]!r}: {cure}")
    parts = {fold(cell): frozenset(map(fold, re.split("[;#|,]", cell))) for cell in typed}
    several = [cell for cell in typed if len(parts[fold(cell)]) > 1]
    if len({*parts.values()}) < len(parts) and several:
        raise InputError(f"{fault}{several[0][:40]!r}: {cure}")
    if several := [cell for cell in several if ";" in cell or parts[fold(cell)] & parts.keys()]:
        log.warning("%s%r, each counted as one label: %s", fault, several[0][:40], cure)


def _warn_of_stray_labels(file: VoteFile, meant: Mapping[str, str]) -> None:
    """With no project to list the labels, a typo or a row of totals would pass for one more."""
    by_label: dict[str, list[FileVote]] = {}
    by_annotator: dict[str, Counter[str]] = {}
    for vote in file.votes:
        if (label := meant[vote.label]).lower() != SKIP:
            by_label.setdefault(label, []).append(vote)
            by_annotator.setdefault(vote.annotator, Counter())[label] += 1
    users = Counter(chain(*by_annotator.values()))
    apart = [
        f"{name} ({some(labels, 3)})"
        for name, labels in by_annotator.items()
        if labels.total() >= 3 and all(users[label] == 1 for label in labels)
    ]
    if apart and len(by_annotator) > 1:
        message = "In %s, the values of %s meet nobody else's: if they are the same labels, %s"
        log.warning(message, file.path.name, some(apart, 3), "translate them with --map.")
    stray = [
        f"{label!r} (row {votes[0].row})"
        for label, votes in by_label.items()
        if len({vote.item for vote in votes}) in (1, len(votes))
    ]
    if stray and len(by_label) > 2:
        log.warning(
            "%s: counted as a label, though it is on one item only or nobody agrees on it: %s. "
            "If it is a slip, correct it, or give --map OLD=NEW or --map OLD=skip.",
            file.path.name,
            some(stray),
        )
