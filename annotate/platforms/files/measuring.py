"""A file's votes with no project, for agreement: the file alone says what its labels are."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import eq
from pathlib import Path

from ....core import InputError, Project
from ....core.errors import some, suggest
from ....core.labels import SKIP, fold, warn_of_unused
from ....core.project import PathLike
from ....core.questions import MAX_OPTIONS, Question, parts_of
from ...questions import KINDS, kind_of
from ...questions.asked import kinds_of
from ...questions.base import Measured, Texts
from ...stats.agreement import measure_agreement
from ...stats.alt_test import AltTest, alternative_annotator_test
from ...stats.ballots import Ballots, ModelAgreement, Similarity, beside_people
from ...stats.vote_matrix import Vote
from .answers import read_answers
from .base import LABEL_ONLY, Columns, FileVote, VoteFile
from .models import answer_reader, read_model_answers
from .reading import file_votes, leave_out

log = logging.getLogger("saring")


@dataclass(frozen=True)
class ReadVotes:
    """`columns` has those taken for each role. `left_out` counts votes by cause.

    `question` has the options that the file uses, if it is no choice. `votes` are the people's.
    """

    votes: list[Vote]
    columns: dict[str, list[str]]
    left_out: dict[str, int]
    question: Question = LABEL_ONLY
    texts: dict[str, str] = field(default_factory=dict)
    models: dict[str, Ballots] = field(default_factory=dict)

    def measure(self) -> Measured:
        if KINDS[self.question.kind].single and not self.question.options:
            return measure_agreement(self.votes)
        return kind_of(self.question).measure(self.votes, self.texts)

    def compare_models(self) -> dict[str, ModelAgreement]:
        single = KINDS[self.question.kind].single
        return {
            name: beside_people(name, ballots, self.votes, self._similarity(), single=single)
            for name, ballots in self.models.items()
        }

    def alt_test(self, model: str, epsilon: float) -> AltTest:
        ballots, similarity = self.models[model], self._similarity()
        return alternative_annotator_test(model, ballots, self.votes, similarity, epsilon)

    def _similarity(self) -> Similarity:
        return eq if KINDS[self.question.kind].single else kind_of(self.question).similarity


def read_votes(
    file: PathLike,
    *,
    item_column: str | None = None,
    text_column: str | None = None,
    annotators: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
    label_column: str | None = None,
    annotator_column: str | None = None,
) -> list[Vote]:
    """The (item, annotator, label) votes in a file, with no project: each person's first.

    Labels and names that differ only in case or spacing are one, under their first spelling.
    """
    columns = Columns(item_column, text_column, annotators, label_column, annotator_column)
    return read_vote_file(Path(file), columns, mapping).votes


def read_vote_file(
    path: Path,
    columns: Columns,
    mapping: Mapping[str, str] | None,
    question: Question = LABEL_ONLY,
    project: Project | None = None,
) -> ReadVotes:
    """If a `project` has a question of that name, its kind and condition are the file's."""
    kinds = None
    if project and question.name in project.settings.all_questions:
        with project.read() as db:
            kinds = kinds_of(project, db)
        defined = kinds[question.name].question
        question = replace(defined, options=defined.options if defined.ordered else ())
    renamed = {fold(old): new for old, new in (mapping or {}).items()}
    if question.kind not in KINDS:
        raise InputError(f"There is no kind {question.kind!r}: {suggest(question.kind, KINDS)}")
    found, texts = file_votes(path, columns, renamed.get, question=question, kinds=kinds), {}
    if not found.votes:
        raise InputError(f"{path.name} holds only models' votes: people's are the measure of them.")
    by_models = [vote for own in found.models.values() for vote in own]
    typed = [*dict.fromkeys(vote.label for vote in found.votes)]
    if not KINDS[question.kind].single:
        texts = {vote.item: vote.text for vote in reversed(found.votes) if vote.text}
        question = _read_as_stored(path, found, question, mapping or {}, texts)
        meant = {vote.label: vote.label for vote in found.votes}
        read = answer_reader(kind_of(question, [mapping] if mapping else ()), texts)
    else:
        _check_single_choices(path, typed)
        meant = _spellings(typed, renamed, question.options)
        _check_shared_labels(path, found, meant)
        _warn_of_stray_labels(path, found, meant)
        warn_of_unused(mapping, [*meant, *(vote.label for vote in by_models)], path.name)
        # Only people say what the labels are: a model's refusal must not become one.
        labels = (*renamed.values(), *meant.values(), *question.options)
        options = {fold(label): label for label in labels if fold(label) != SKIP}

        def read(vote: FileVote, /) -> str:
            return options.get(fold(renamed.get(fold(vote.label), vote.label)), "")

    names: dict[str, str] = {}
    first: dict[tuple[str, str], str] = {}
    dropped: dict[str, list[FileVote]] = {}
    for vote in found.votes:
        pair = vote.item, names.setdefault(vote.annotator.casefold(), vote.annotator)
        label = meant[vote.label]
        if label.lower() == SKIP:
            dropped.setdefault("skipped", []).append(vote)
        elif pair in first:
            again = "repeating" if first[pair] == label else "differing from"
            dropped.setdefault(f"{again} that person's first vote on the item", []).append(vote)
        else:
            first[pair] = label
    for cause, votes in dropped.items():
        leave_out(path, found, cause, votes)
    votes = [(*pair, label) for pair, label in first.items()]
    models: dict[str, Ballots] = {
        name: read_model_answers(path, name, ((vote.item, vote) for vote in own), read)
        for name, own in found.models.items()
    }
    return ReadVotes(votes, found.columns, found.left_out, question, texts, models)


def _spellings(
    typed: Iterable[str], renamed: Mapping[str, str], known: Iterable[str]
) -> dict[str, str]:
    """What each name means: its new one, if any, under the first spelling of that."""
    first = {fold(name): name for name in known}
    return {x: first.setdefault(fold(new := renamed.get(fold(x), x)), new) for x in typed}


def _read_as_stored(
    path: Path, found: VoteFile, question: Question, mapping: Mapping[str, str], texts: Texts
) -> Question:
    """Put the votes in their kind's stored form, and give the question the file's options."""
    typed = (vote.label for vote in found.votes if fold(vote.label) != SKIP)
    renamed = {fold(old): new for old, new in mapping.items()}
    meant = _spellings(KINDS[question.kind].options_in(typed), renamed, ())
    warn_of_unused(mapping, meant, path.name)
    if len(options := sorted({*meant.values()})) > MAX_OPTIONS:
        raise InputError(
            f"{path.name} has {len(options):,} options under {question.name}, past the limit of "
            f"{MAX_OPTIONS}: check which column is which, and that ';' separates them."
        )
    kind = kind_of(replace(question, options=(*options,)), [meant])
    if kind.marks_text and not texts:
        raise InputError(f"{path.name} has no text for its spans: name it with --text-column.")
    own = [texts.get(vote.item, "") for vote in found.votes]
    cells = (
        (x.row, [x.label], text, x.text or text) for x, text in zip(found.votes, own, strict=True)
    )
    answers = zip(found.votes, read_answers(kind, cells, path), strict=True)
    found.votes = [vote._replace(label=answer) for vote, answer in answers if answer]
    return kind.question


def _check_single_choices(path: Path, typed: Sequence[str]) -> None:
    if several := [one for one in typed if ";" in one or one.startswith("[[")]:
        fault = f"{path.name} has answers such as {several[0][:40]!r}"
        cure = (
            "give --kind multi if they are several options, or --kind spans for parts of the text."
        )
        sets = {frozenset(map(fold, parts_of(one))) for one in several}
        if len(sets) < len({*map(fold, several)}) or several[0].startswith("[["):
            raise InputError(f"{fault}: {cure}")
        log.warning("%s, each counted as one label: %s", fault, cure)


def _check_shared_labels(path: Path, found: VoteFile, meant: Mapping[str, str]) -> None:
    """A voter whose labels nobody else uses is a column of something else, or spells them apart."""
    given: dict[str, Counter[str]] = {}
    for vote in found.votes:
        given.setdefault(vote.annotator, Counter())[meant[vote.label]] += 1
    users = Counter(label for labels in given.values() for label in labels)
    apart = [
        f"{name} ({some(labels, 3)})"
        for name, labels in given.items()
        if len(given) > 1 and labels.total() >= 3 and all(users[label] == 1 for label in labels)
    ]
    if not apart:
        return
    fault = f"In {path.name}, the values of {some(apart, 3)} meet nobody else's"
    if found.voters_guessed:
        raise InputError(f"{fault}: name the votes with --annotators, or translate with --map.")
    log.warning("%s: if they are the same labels, translate them with --map.", fault)


def _warn_of_stray_labels(path: Path, found: VoteFile, meant: Mapping[str, str]) -> None:
    """With no project to list the labels, a typo or a row of totals would pass for one more."""
    given: dict[str, list[FileVote]] = {}
    for vote in found.votes:
        if (label := meant[vote.label]).lower() != SKIP:
            given.setdefault(label, []).append(vote)
    stray = [
        f"{label!r} (row {votes[0].row})"
        for label, votes in given.items()
        if len({vote.item for vote in votes}) in (1, len(votes))
    ]
    if stray and len(given) > 2:
        log.warning(
            "%s: counted as a label, though it is on one item only or nobody agrees on it: %s. "
            "If it is a slip, correct it, or give --map OLD=NEW or --map OLD=skip.",
            path.name,
            some(stray),
        )
