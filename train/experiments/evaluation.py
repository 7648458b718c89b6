"""A trained model on labelled posts: where it fails, how sure it is, and on which words."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...annotate import kind_of, says_none
from ...core import InputError, Project, ProjectError, Settings, Tabular
from ...core.errors import some
from ...core.labels import LabelReader, fold, harmless_label, is_harmless, warn_of_unused
from ...core.posts.ids import post_of_row
from ...core.posts.store import field_values
from ...core.questions import LABEL_QUESTION, NONE, Question, parts_of
from ...core.tables import ID, LABEL, TEXT, Role, Row, TableSource, path_of, read_table
from ...core.text import KeywordMatcher, mask
from ...corpus import Release, leakage, open_release, options_in, threads_of
from ..data.public import TASK_LABELS
from ..data.splits import label_question, question_in, questions_of
from ..detectors.imported import ImportedSettings
from ..metrics import Intervals, Multiclass, Scores
from ..model.model import Model, load_model, recipe_to_train
from ..model.provenance import exposure_of, source_release

log = logging.getLogger("saring")

KEYWORDS = "keywords"
_NO_VALUE = "(none)"
_NO_OPTION, _NO_ANSWER = "(no option)", "(not asked or undecided)"

Answer = int | tuple[bool, ...]
_BINS = 10
_WORDS_TRIED, _WORDS_SHOWN = 100, 3


@dataclass(frozen=True)
class Case:
    """A labelled post to evaluate on. `values` has what it counts under, for each `--by` column."""

    id: str
    text: str
    label: Answer
    values: dict[str, list[str]]


@dataclass(frozen=True)
class _Target:
    """What a model answers. A general detector's is known before it is trained."""

    question: Question
    imported: ImportedSettings | None = None

    @property
    def several(self) -> bool:
        return kind_of(self.question).several


def _cases_in_file(
    project: Project | None,
    file: TableSource,
    target: _Target,
    by: Sequence[str],
    text_column: str | None,
    label_column: str | None,
    mapping: Mapping[str, str] | None,
) -> list[Case]:
    path, table = path_of(file), read_table(file, TEXT.named(text_column))
    settings = project.settings if project else Settings()
    further = None if target.question.name == LABEL_QUESTION else target.question
    role = LABEL.named(label_column or (further and further.name))
    text, label = table.column(TEXT.named(text_column)), table.column(role)
    columns = {name: table.column(Role(name, "", chosen=name)) for name in by if name != KEYWORDS}
    post, everything = table.first(ID), table.all_rows()
    if not (rows := [row for row in everything if row.cells[label].strip()]):
        raise InputError(f"No row of {path.name} has a label under {label!r}: fill some in.")
    if unlabelled := len(everything) - len(rows):
        hint = f" Write {NONE} where no option applies." if target.several else ""
        log.warning(
            "%s: left out %s rows that have no label.%s", path.name, f"{unlabelled:,}", hint
        )
    rows, reader = _with_text(rows, text, path), _label_reader(target, mapping)
    typed = [(number, _names(cells[label], reader, target.question)) for number, cells in rows]
    matcher = KeywordMatcher(settings.keywords)
    questions = {
        fold(question.name): question for question in (*settings.questions, further) if question
    }
    return [
        Case(
            cells[post] if post else f"row {number}",
            cells[text],
            answer,
            {
                name: _in_cell(cells[column], questions.get(fold(column)))
                for name, column in columns.items()
            }
            | {KEYWORDS: matcher.find(cells[text]) or [_NO_VALUE]},
        )
        for (number, cells), answer in zip(
            rows, _answers(typed, target, mapping, path.name), strict=True
        )
    ]


def _with_text(rows: list[Row], column: str, path: Path) -> list[Row]:
    if not (kept := [row for row in rows if row.cells[column].strip()]):
        raise InputError(
            f"No labelled row of {path.name} has a text under {column!r}: name another column with "
            "--text-column or, for posts from X, run `saring corpus export` with --with-text."
        )
    if blank := len(rows) - len(kept):
        log.warning("%s: left out %s rows that have no text.", path.name, f"{blank:,}")
    return kept


def _cases_in_release(
    project: Project,
    release: Release,
    split: str,
    target: _Target,
    by: Sequence[str],
    mapping: Mapping[str, str] | None,
) -> list[Case]:
    rows, matcher = release.records(split), KeywordMatcher(project.settings.keywords)
    for row in rows:
        row[KEYWORDS] = matcher.find(row["text"])
    for column in [name for name in by if name not in rows[0]]:
        for row, value in zip(rows, _known_values(project, rows, column), strict=True):
            row[column] = value
    questions = {name: question_in(release, name) for name in by if name in questions_of(release)}
    asked = question_in(release, target.question.name)
    rows = _answered(rows, asked, target.question, f"{split} split of release {release.version}")
    names = [options_in(row, asked) or () for row in rows]
    answers = _answers([*enumerate(names, 1)], target, mapping, f"Release {release.version}")
    return [
        Case(
            row["id"],
            row["text"],
            answer,
            {name: _in_row(row, name, questions.get(name)) for name in by},
        )
        for row, answer in zip(rows, answers, strict=True)
    ]


def _known_values(project: Project, rows: list[dict[str, Any]], column: str) -> list[str | None]:
    """Give what the release, or else the project, knows of each row under that name."""
    if column in rows[0].get("metadata", ()):
        return [row["metadata"][column] for row in rows]
    posts = [post_of_row(row["id"]) for row in rows]
    with project.read() as db:
        return [*map(field_values(db, column, posts, [*rows[0]]).get, posts)]


def _answered(
    rows: list[dict[str, Any]], asked: Question, learned: Question, where: str
) -> list[dict[str, Any]]:
    if asked.kind != learned.kind:
        raise InputError(
            f"{asked.name} is a {asked.kind} in the {where}, and the model learned a "
            f"{learned.kind}: choose another --release."
        )
    if not (answered := [row for row in rows if row[asked.name] is not None]):
        raise InputError(f"No post in the {where} has an answer to {asked.name}: choose another.")
    if left_out := len(rows) - len(answered):
        why = f"{asked.name} was not asked or is undecided"
        log.warning("Left out %s posts of the %s, where %s.", f"{left_out:,}", where, why)
    return answered


def _label_reader(target: _Target, mapping: Mapping[str, str] | None) -> LabelReader:
    """An imported classifier's own labels still count, if a post has just one of them."""
    labels, imported, own = target.question.options, target.imported, {}
    if imported and imported.harmful and not imported.multi_label:
        own = {label: labels[label in imported.harmful] for label in imported.labels}
    return LabelReader(labels, mapping, former=[own])


def _answers(
    typed: Sequence[tuple[int, Sequence[str]]],
    target: _Target,
    mapping: Mapping[str, str] | None,
    source: str,
) -> list[Answer]:
    """Read each row's answer from its number and the names in it."""
    cells = [(number, name) for number, names in typed for name in names]
    reader, given = _label_reader(target, mapping), [name for _, name in cells]
    warn_of_unused(mapping, given, source)
    if target.imported and target.imported.harmful:
        reader = _by_harm(reader, given, source)
    reader.require(cells, source, whose="the model's")
    read = [[reader.read(name) or "" for name in names] for _, names in typed]
    if target.several:
        return [tuple(label in names for label in reader.labels) for names in read]
    return [reader.labels.index(name) for (name,) in read]


def _by_harm(reader: LabelReader, typed: Sequence[str], source: str) -> LabelReader:
    """Match two labels, of which one says that it is harmless, to an imported model's two."""
    names = sorted(
        {fold(name): name.strip() for name in typed}.values(), key=is_harmless, reverse=True
    )
    if all(map(reader.read, names)) or [*map(is_harmless, names)] != [True, False]:
        return reader
    mapping = dict(zip(names, reader.labels, strict=True))
    if any(reader.read(name) not in (None, label) for name, label in mapping.items()):
        return reader
    matches = " and ".join(f"{name} as {label}" for name, label in mapping.items())
    log.warning("%s: read %s.", source, matches)
    return LabelReader(reader.labels, mapping)


def _names(cell: str, reader: LabelReader, question: Question) -> list[str]:
    if not kind_of(question).several:
        return [cell]
    names = parts_of(cell, reader)
    return [] if all(map(says_none, names)) else names


def _in_cell(cell: str, question: Question | None) -> list[str]:
    if not (question and question.options):
        return [cell.strip() or _NO_VALUE]
    if not cell.strip():
        return [_NO_ANSWER]
    reader = LabelReader(question.options)
    names = (reader.read(name) or name for name in _names(cell.strip(), reader, question))
    return [*dict.fromkeys(names)] or [_NO_OPTION]


def _in_row(row: dict[str, Any], column: str, question: Question | None) -> list[str]:
    if question:
        options = options_in(row, question)
        return [_NO_ANSWER] if options is None else [*options] or [_NO_OPTION]
    values = row[column] if isinstance(row[column], list) else [row[column]]
    return [str(value) for value in values if value is not None] or [_NO_VALUE]


@dataclass(frozen=True)
class Slice:
    """The scores of the posts that have one `value`.

    `false_alarms` is the share of its harmless posts that were given another label.
    """

    value: str
    posts: int
    accuracy: float | None
    macro_f1: float | None
    false_alarms: float | None


@dataclass(frozen=True)
class Bin:
    """The posts whose confidence lies in one tenth of the range."""

    posts: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    """The match of confidence to accuracy. `error` is the expected calibration error."""

    error: float
    brier: float
    bins: list[Bin]


@dataclass(frozen=True)
class Mistake:
    """A post that the model got wrong.

    `words` are those without which the wrong label's probability falls most, and by how much. For a
    multi, `probability` is that of the option about which it is most wrong: given, or missed.
    """

    id: str
    text: str
    label: str
    predicted: str
    probability: float
    words: dict[str, float]


@dataclass(frozen=True)
class Evaluation(Tabular):
    """A model's scores on labelled posts, overall and `by` column, with its worst `mistakes`.

    `seen` counts posts that the model was trained or tuned on; None if that cannot be told. They
    are left out, unless a split was named or there are no others.
    `harmless` is the label whose posts `false_alarms` counts. `release` is the version whose posts
    were scored, unless they were a file's. A question's model has no harmless label, and a multi's
    no `calibration`. `leakage` says so if the scored posts share videos or threads with those that
    the model learned from.
    """

    model: str
    scores: Scores
    by: dict[str, list[Slice]]
    calibration: Calibration | None
    mistakes: list[Mistake]
    seen: int | None
    harmless: str | None
    intervals: Intervals
    release: str | None
    leakage: str | None


def evaluate(
    project: Project | None,
    model: str | Path,
    file: TableSource | None = None,
    *,
    release: str | None = None,
    split: str | None = None,
    by: Sequence[str] = (),
    text_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
    mistakes: int = 10,
) -> Evaluation:
    """Score `model` on a labelled `file`, or on a release's `split`: by default, its test split.

    `by` names columns to break the scores down by; `keywords` works for any file.
    """
    if file is not None and release:
        raise InputError("A file and a release are two sets of posts: give one of them.")
    if file is not None and split is not None:
        raise InputError("--split names a part of a release, and a file is scored whole: drop one.")
    flags = {"--text-column": text_column, "--label-column": label_column}
    if file is None and (idle := [flag for flag, value in flags.items() if value is not None]):
        raise InputError(f"{some(idle)} names a column of a file: give a FILE, or leave it out.")
    if mistakes < 0:
        raise InputError(f"--mistakes {mistakes} is no count: give 0 or more.")
    loaded = source = scored = None
    # Its first use trains it for long, so every mistake in the posts is found before that.
    if general := recipe_to_train(project, model):
        target = _Target(label_question(TASK_LABELS[general.stage.task]))
    else:
        loaded = load_model(project, model)
        target = _Target(loaded.info.task, loaded.info.imported)
        # `_unseen` warns if this is a patch.
        source = source_release(project, loaded.info, warn=False) if project else None
    # A split that is named, or the model's own test split, is scored whole.
    whole = split is not None or (file is None and not release)
    if file is not None:
        cases = _cases_in_file(project, file, target, by, text_column, label_column, mapping)
    elif project and (scored := open_release(project, release) if release else source):
        split = "test" if split is None else split
        cases = _cases_in_release(project, scored, split, target, by, mapping)
    else:
        raise ProjectError(
            f"The release that {model} learned from is not here, or it had none: give a "
            "labelled FILE or a project's --release, or run `saring train benchmark`."
        )
    loaded = loaded or load_model(project, model)
    info, problem = loaded.info, loaded.info.problem
    cases, seen = _unseen(project, loaded, cases, whole=whole)
    probabilities = loaded.probabilities_with_progress([case.text for case in cases])
    truth = np.array([case.label for case in cases])
    if not problem.several and (truth == truth[0]).all():
        log.warning(
            "Every scored post is %s, so precision and macro F1 mean nothing: quote its recall.",
            problem.named(truth[0]),
        )
    predicted = problem.decide(probabilities, info.threshold)
    confidence = _confidence(problem, probabilities, truth, predicted)
    worst = [
        row
        for row in np.argsort(-confidence, kind="stable")
        if (predicted[row] != truth[row]).any()
    ]
    scores = problem.score(truth, predicted)
    harmless = None if info.question else harmless_label(info.labels)
    return Evaluation(
        info.name,
        scores,
        {column: _slices(cases, column, truth, predicted, problem, harmless) for column in by},
        None if problem.several else calibration_of(probabilities, truth),
        [
            _mistake(loaded, cases[row], predicted[row], float(confidence[row]))
            for row in worst[:mistakes]
        ],
        seen,
        harmless,
        scores.intervals(),
        scored.version if scored else None,
        _leakage(project, source, cases, in_file=file is not None) if project and source else None,
    )


def calibration_of(probabilities: np.ndarray, truth: np.ndarray) -> Calibration:
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bin_of = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = [
        Bin(int(within.sum()), float(confidence[within].mean()), float(right[within].mean()))
        for within in (bin_of == number for number in np.unique(bin_of))
    ]
    error = sum(part.posts * abs(part.confidence - part.accuracy) for part in bins) / len(truth)
    misses = probabilities - np.eye(probabilities.shape[1])[truth]
    return Calibration(error, float((misses**2).sum(axis=1).mean()), bins)


def _slices(
    cases: list[Case],
    column: str,
    truth: np.ndarray,
    predicted: np.ndarray,
    problem: Multiclass,
    harmless: str | None,
) -> list[Slice]:
    members: dict[str, list[int]] = {}
    for place, case in enumerate(cases):
        for value in case.values[column]:
            members.setdefault(value, []).append(place)
    slices = []
    for value, places in sorted(members.items()):
        scores = problem.score(truth[places], predicted[places])
        recall = next((row.recall for row in scores.labels if row.label == harmless), None)
        # With one true label, macro F1 would count a class that cannot be got right.
        macro_f1 = scores.macro_f1 if len(np.unique(truth[places], axis=0)) > 1 else None
        alarms = None if recall is None else 1 - recall
        slices.append(Slice(value, len(places), scores.accuracy, macro_f1, alarms))
    return slices


def _confidence(
    problem: Multiclass, probabilities: np.ndarray, truth: np.ndarray, predicted: np.ndarray
) -> np.ndarray:
    """Give the probability of each row's wrong answer."""
    if problem.several:
        return abs(probabilities - truth).max(axis=1)
    return probabilities[np.arange(len(probabilities)), predicted]


def _mistake(model: Model, case: Case, predicted: np.ndarray, confidence: float) -> Mistake:
    words, problem = case.text.split(), model.info.problem
    tried = list(dict.fromkeys(words))[:_WORDS_TRIED]
    without = model.probabilities(
        [" ".join(other for other in words if other != word) for word in tried]
    )
    left = _confidence(problem, without, np.array(case.label), predicted)
    falls = sorted(zip((confidence - left).tolist(), tried, strict=True))[::-1]
    driving = {mask(word): fall for fall, word in falls[:_WORDS_SHOWN] if fall > 0}
    true, given = problem.named(case.label), problem.named(predicted)
    return Mistake(case.id, mask(case.text), true, given, confidence, driving)


def _leakage(project: Project, source: Release, cases: list[Case], *, in_file: bool) -> str | None:
    """Posts that the model learned from itself are left to `_unseen`."""
    rows, ids = source.records(columns=["id", "text"]), [case.id for case in cases]
    if in_file:
        # A file's ids may be its own, so its posts are known by their text.
        by_text = {mask(row["text"]).strip(): row["id"] for row in rows if row["text"]}
        ids = [by_text.get(mask(case.text).strip(), "") for case in cases]
    seen = {row["id"] for row in rows if row["split"] != "test"}
    tested = [post for post in ids if post not in seen]
    return leakage([(tested, seen)], threads_of(project, [*tested, *seen]))


def _unseen(
    project: Project | None, model: Model, cases: list[Case], *, whole: bool
) -> tuple[list[Case], int | None]:
    """Give the cases to score, and the number that the model has seen."""
    exposure = exposure_of(project, model)
    has_seen = exposure.has_seen([case.text for case in cases])
    unseen = [case for case, known in zip(cases, has_seen, strict=True) if not known]
    scored = cases if whole or not unseen else unseen
    if seen := sum(has_seen):
        log.warning(
            "%s was trained or tuned on %s of these %s posts or near copies, %s.",
            model.info.name,
            f"{seen:,}",
            f"{len(cases):,}",
            "which flatters it" if scored is cases else "so those are left out",
        )
    return scored, seen if exposure.whole else None
