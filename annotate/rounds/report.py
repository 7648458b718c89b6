"""A round's report, which answers "kappa is 0.4, now what?"."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ...core import Project
from ...core.files import remove, write_text
from ...core.posts.store import keywords_of
from ...core.questions import LABEL_QUESTION, Question
from ...core.reports import data_url, literal, new_plot, render
from ...core.store import Database
from ...core.tables import write_table
from ...core.text import mask
from .. import figures, store
from ..decisions import Count, count_votes, gold_answers
from ..figures import Mark, PersonProgress, Ratio
from ..questions import QuestionKind, kinds_of
from ..stats import (
    Agreement,
    Coefficients,
    Figure,
    ModelAgreement,
    Vote,
    coefficients_of,
    votes_by_item,
)
from ..store import ModelRun, Round
from ..votes import Task, by_post, examples_in, first_votes, latest_votes, read_tasks
from .advice import advice
from .agreement import model_agreement
from .models import answers_by_model
from .sampling import SUSPECT

REPORT = "report.html"
# In a folder of its own, because `pull` takes the tables beside the workbooks for answers.
REVIEW_LIST = "models/review.xlsx"
_MOST_SHOWN = 30


@dataclass(frozen=True)
class Dispute:
    """A post whose first votes differ, with its final label if it has one."""

    id: str
    text: str
    tasks: list[Task]
    label: str | None


@dataclass(frozen=True)
class QuestionReport:
    """The figures of a question after the label."""

    question: Question
    figures: list[Figure]
    answers: int
    none_of_these: int | None
    decided: int
    open: int
    on_gold: dict[str, tuple[float, int]]


@dataclass(frozen=True)
class ModelReport:
    """Models `compared` with the people, by question and model, and how they were `asked`.

    `doubted` has, by post, the models whose label no person gives it. `shown` are some of those.
    """

    compared: dict[str, dict[str, ModelAgreement]]
    asked: list[tuple[ModelRun, dict[str, Any]]]
    doubted: dict[str, dict[str, str]]
    shown: list[tuple[str, str, dict[str, str]]]
    review_list: str = REVIEW_LIST


def write_report(project: Project, name: str) -> Path:
    """Write rounds/NAME/report.html. It names people and shows votes, so it is for the lead."""
    with project.read() as db:
        round_ = store.get_round(db, name)
        kinds = kinds_of(project, db, round_)
        tasks = read_tasks(db, round_, kinds)
        count = count_votes(project, db, round_, tasks=tasks)
        marks = figures.marks_on_gold(db, round_, kinds, tasks)
        people = figures.progress(db, round_, tasks, marks)
        label = kinds.get(LABEL_QUESTION)
        on_label: dict[str, Any] = {"labels": ()}
        if label:
            on_label = _on_label(project, db, round_, label, tasks, count, people)
        questions = [
            _on_question(db, round_, kind, tasks, count, marks)
            for kind in kinds.values()
            if kind is not label
        ]
        quoted = figures.count_quoted(db, round_.first_question, [round_])
        quoted_gold = {task.post for task in tasks if task.role == "gold"} & examples_in(db, round_)
    page = render(
        Path(__file__).with_name("report.html.jinja"),
        round=round_,
        people=people,
        quoted=quoted,
        quoted_gold=len(quoted_gold),
        questions=questions,
        models=_on_models(project, round_, label, tasks),
        mask=mask,
        **on_label,
    )
    path = round_.folder(project) / REPORT
    write_text(path, page)
    return path


def _on_label(
    project: Project,
    db: Database,
    round_: Round,
    kind: QuestionKind,
    tasks: Sequence[Task],
    count: Count,
    people: Sequence[PersonProgress],
) -> dict[str, Any]:
    votes, trend = first_votes(db, round_, tasks, kind.name), dict[str, Coefficients]()
    for earlier in store.rounds_asking(db, kind.name, round_.kind):
        if earlier.number < round_.number:
            given = figures.independent_votes(db, kind, [earlier])
            trend[earlier.name] = coefficients_of(
                given, figures.offered_options(kind, [earlier], given)
            )
    agreement = trend[round_.name] = cast(Agreement, figures.measure(kind, [round_], votes, {}))
    labels, split = [*agreement.by_label], _split_posts(votes)
    held = keywords_of(db, {post for post, _, _ in votes}, project.settings.keywords)
    keywords = _by_keyword(held, votes, labels)
    if round_.kind == "training":
        finals = {post: gold.answer for post, gold in gold_answers(db, kind).items()}
    else:
        finals = {outcome.post: outcome.answer for outcome in count.on(kind.name)}
    return {
        "labels": labels,
        "agreement": agreement,
        "methods": count.methods(kind.name),
        "reasons": Counter(outcome.reason for outcome in count.on(kind.name) if outcome.reason),
        "pairs": sorted(agreement.pairs, key=lambda pair: pair.same)[:_MOST_SHOWN],
        "advice": advice(agreement, people, keywords),
        "trend": trend,
        "trend_plot": _plot(trend) if len(trend) > 1 else None,
        "keywords": keywords,
        "disputes": _disputes(db, tasks, split, finals),
        "disputed": len(split),
    }


def _on_question(
    db: Database,
    round_: Round,
    kind: QuestionKind,
    tasks: Sequence[Task],
    count: Count,
    marks: Sequence[Mark],
) -> QuestionReport:
    answers = Counter(answer for _, _, answer in latest_votes(tasks, kind.name))
    votes, texts = (
        first_votes(db, round_, tasks, kind.name),
        figures.marked_texts(db, [kind], [round_]),
    )
    tested = Counter(mark.task.annotator for mark in marks if mark.question == kind.name)
    return QuestionReport(
        kind.question,
        figures.measure(kind, [round_], votes, texts).figures(),
        answers=answers.total(),
        none_of_these=answers[kind.nothing] if kind.nothing else None,
        decided=count.methods(kind.name).total(),
        open=sum(outcome.question == kind.name for outcome in count.open),
        on_gold={
            name: (figures.nearness(marks, name, kind.name) or 0, tested[name]) for name in tested
        },
    )


def _by_keyword(
    keywords: Mapping[str, list[str]], votes: list[Vote], labels: Sequence[str]
) -> dict[str, tuple[Coefficients, Ratio]]:
    """Agreement and the split posts for each keyword, most split first."""
    grouped: dict[str, list[Vote]] = {}
    for vote in votes:
        for keyword in keywords.get(vote[0], ()):
            grouped.setdefault(keyword, []).append(vote)
    rows = {}
    for keyword, given in grouped.items():
        if (measured := coefficients_of(given, labels)).items:
            rows[keyword] = measured, Ratio(len(_split_posts(given)), measured.items)
    return dict(sorted(rows.items(), key=lambda row: -row[1][1].count / row[1][1].of))


def _split_posts(votes: list[Vote]) -> dict[str, float]:
    """The posts whose votes differ, each with the share of its commonest label."""
    cast_on = {post: [*given.values()] for post, given in votes_by_item(votes).items()}
    split = {post: labels for post, labels in cast_on.items() if len({*labels}) > 1}
    return {post: max(map(labels.count, labels)) / len(labels) for post, labels in split.items()}


def _disputes(
    db: Database,
    tasks: Sequence[Task],
    split: Mapping[str, float],
    finals: Mapping[str, str | None],
) -> list[Dispute]:
    """The most evenly split posts. Among equals, those with notes come first."""
    voted = (task for task in tasks if task.post in split and LABEL_QUESTION in task.answers)
    given = by_post(
        sorted((task for task in voted if not task.excluded), key=lambda task: task.annotator)
    )
    posts = sorted(split, key=lambda post: (split[post], not any(map(Task.note, given[post]))))
    return [
        Dispute(post, mask(store.text_of(db, post) or ""), given[post], finals.get(post))
        for post in posts[:_MOST_SHOWN]
    ]


def _on_models(
    project: Project, round_: Round, label: QuestionKind | None, tasks: Sequence[Task]
) -> ModelReport | None:
    """This also writes the list for a review. None if no model and person share a post."""
    compared = {
        name: model_agreement(project, round_.name, question=name) for name in round_.questions
    }
    review_list = round_.folder(project) / REVIEW_LIST
    remove(review_list)
    if not any(compared.values()):
        return None
    votes = votes_by_item(latest_votes(tasks, LABEL_QUESTION))
    with project.read() as db:
        doubted = _doubted_posts(db, round_, label, votes) if label else {}
        posts = [*doubted][:_MOST_SHOWN]
        shown = [(post, mask(store.text_of(db, post) or ""), votes[post]) for post in posts]
        runs = (run for run in store.model_runs(db) if run.round == round_ and run.prompts)
        asked = [
            (run, model.settings) for run in runs if (model := store.find_model(db, run.model))
        ]
    if doubted:
        # They are suspects, so a release marks those that the review changes.
        rows = (
            {"id": post, "kind": SUSPECT, "models": ", ".join(doubted[post])} for post in doubted
        )
        write_table(review_list, ["id", "kind", "models"], rows)
    return ModelReport(compared, asked, doubted, shown)


def _doubted_posts(
    db: Database, round_: Round, kind: QuestionKind, votes: Mapping[str, Mapping[str, str]]
) -> dict[str, dict[str, str]]:
    """Corrections count here, and gold is left out, since no vote can change it."""
    doubted, gold = dict[str, dict[str, str]](), gold_answers(db, kind)
    for name, answers in answers_by_model(db, kind, [round_]).items():
        for post in (post for post in votes if post in answers and post not in gold):
            if answers[post].label not in ("", *votes[post].values()):
                doubted.setdefault(post, {})[name] = answers[post].label
    return dict(sorted(doubted.items(), key=lambda entry: -len(entry[1])))


def _plot(trend: Mapping[str, Coefficients]) -> str:
    axes = new_plot()
    kappas = [measured.fleiss_kappa for measured in trend.values()]
    places = range(len(kappas))
    values = [float("nan") if kappa.value is None else kappa.value for kappa in kappas]
    axes.plot(places, values, "o-", color="#2166ac")
    for place, kappa in enumerate(kappas):
        if kappa.low is not None and kappa.high is not None:
            axes.vlines(place, kappa.low, kappa.high, color="#2166ac")
    axes.set_xticks(places, map(literal, trend), rotation=45 if len(trend) > 6 else 0)
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)
    axes.set_ylabel("Fleiss' kappa")
    return data_url(axes)
