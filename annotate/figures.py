"""Agreement, accuracy on gold, mistakes and progress: counted once, for every page and report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, median
from typing import Any, NamedTuple

from ..core.labels import SKIP
from ..core.questions import Question
from ..core.store import Database
from ..core.text import mask
from . import store
from .decisions import Gold, gold_answers
from .questions import Kinds, Measured, QuestionKind, Texts, kind_of, relabelled_kind
from .stats import Estimate, Vote, coefficients_of, majority, share, votes_by_item
from .store import Round
from .votes import Task, all_first_votes, examples_in, first_votes, read_tasks

# Rules of thumb. Few read 600 words a minute, but the first line may settle a long post.
_WORDS_A_SECOND, _SHORTEST_SECONDS, _ENOUGH_SECONDS = 10, 0.6, 3
_FEWEST_POSTS, _RECENT_POSTS = 10, 20


def independent_votes(db: Database, kind: QuestionKind, rounds: Iterable[Round]) -> list[Vote]:
    """The people's first votes on a question in `rounds`."""
    return earliest_votes(
        vote
        for round_ in rounds
        for vote in first_votes(db, round_, read_tasks(db, round_, {kind.name: kind}), kind.name)
    )


def earliest_votes(votes: Iterable[Vote]) -> list[Vote]:
    """Someone who meets a post again in a later round is not independent of themselves."""
    earliest: dict[tuple[str, str], Vote] = {}
    for vote in votes:
        earliest.setdefault(vote[:2], vote)
    return [*earliest.values()]


def count_quoted(db: Database, question: str, rounds: Iterable[Round]) -> int:
    """How many posts with votes count for no agreement, because the guideline quotes them."""
    posts = set[str]()
    for round_ in rounds:
        if examples := examples_in(db, round_):
            votes = all_first_votes(round_, read_tasks(db, round_, {}, examples), question)
            posts.update(post for post, _, _ in votes)
    return len(posts)


def offered_options(
    kind: QuestionKind, rounds: Sequence[Round], votes: Iterable[Vote]
) -> tuple[str, ...]:
    """The options that `rounds` offered, by today's names. One added later must not move AC1."""
    question = kind.question
    offers = (round_.offered.get(kind.name, vars(question))["options"] for round_ in rounds)
    offered = dict.fromkeys(kind.today(str(option)) for offer in offers for option in offer)
    known = {*(offered or question.options), *(answer for _, _, answer in votes)}
    return tuple(name for name in dict.fromkeys([*question.options, *offered]) if name in known)


def marked_texts(db: Database, kinds: Iterable[QuestionKind], rounds: Iterable[Round]) -> Texts:
    """The posts' texts, if agreement on any of `kinds` needs them."""
    texts: dict[str, str] = {}
    for round_ in rounds if any(kind.marks_text for kind in kinds) else ():
        texts |= store.texts_in(db, round_)
    return texts


def measure(
    kind: QuestionKind,
    rounds: Sequence[Round],
    votes: list[Vote],
    texts: Texts,
    options: tuple[str, ...] | None = None,
) -> Measured:
    """Agreement among `votes` from `rounds`, by default over the options that those offered."""
    as_offered = kind_of(kind.question)
    options = options or offered_options(kind, rounds, votes)
    as_offered.question = replace(kind.question, options=options)
    return as_offered.measure(*kind.as_shown(votes, texts))


@dataclass(frozen=True)
class Ratio:
    """A share with its base: so many posts `of` so many."""

    count: int = 0
    of: int = 0

    @property
    def share(self) -> Estimate:
        return share(self.count, self.of)


class Mark(NamedTuple):
    """A first answer beside the gold one, with its `score` from 0 to 1. `given` may be lacking."""

    task: Task
    question: str
    given: str | None
    gold: Gold
    score: float


def marks_on_gold(db: Database, round_: Round, kinds: Kinds, tasks: Sequence[Task]) -> list[Mark]:
    """In training, a post that a candidate leaves out is wrong: avoiding hard ones must not pay.

    A post that the round's guideline quotes tests nobody.
    """
    tested = [task for task in tasks if task.role == "gold"]
    candidates = {task.annotator for task in tested if task.answers and round_.kind == "training"}
    examples = examples_in(db, round_) if tested else ()
    tested = [task for task in tested if task.post not in examples]
    marks = []
    for name, kind in kinds.items() if tested else ():
        gold = gold_answers(db, kind)
        for task in (task for task in tested if task.post in gold):
            right = gold[task.post]
            if given := task.first_vote(name):
                marks.append(Mark(task, name, given, right, kind.similarity(given, right.answer)))
            elif name == round_.first_question and task.annotator in candidates:
                marks.append(Mark(task, name, None, right, 0))
    return marks


def accuracy(marks: Iterable[Mark], annotator: str, question: str) -> Ratio:
    scores = _scores(marks, annotator, question)
    return Ratio(scores.count(1), len(scores))


def nearness(marks: Iterable[Mark], annotator: str, question: str) -> float | None:
    """The mean similarity to gold, which gives credit for an answer that is partly right."""
    return fmean(scores) if (scores := _scores(marks, annotator, question)) else None


def _scores(marks: Iterable[Mark], annotator: str, question: str) -> list[float]:
    return [
        mark.score
        for mark in marks
        if (mark.task.annotator, mark.question) == (annotator, question)
    ]


class WrongAnswer(NamedTuple):
    """A wrong, skipped or empty answer on gold, as a person would type it, with the masked post."""

    text: str
    given: str
    gold: str
    explanation: str
    question: str


def mistakes(
    marks: Iterable[Mark], annotator: str, kinds: Kinds, texts: Mapping[str, str]
) -> list[WrongAnswer]:
    wrong = []
    for task, question, given, gold, score in marks:
        if task.annotator == annotator and score < 1:
            kind, text = kinds[question], texts[task.post]
            answer = kind.written(given, text) if given else task.answers.get(question, "")
            right = kind.written(gold.answer, text)
            wrong.append(WrongAnswer(mask(text), answer, right, mask(gold.explanation), question))
    return wrong


@dataclass(frozen=True)
class Pace:
    """How fast someone's first answers on the web page came. `flag` says if that is suspect."""

    median_seconds: float | None
    hasty: Ratio
    flag: str | None
    last_at: str | None


@dataclass(frozen=True)
class PersonProgress:
    """One person's work in a round. `state` says why they get no more posts, if so.

    `given` then leaves out their unanswered posts, of which those are `stranded` that have not
    been handed on. `labels` counts their first votes, and `outvoted` those that went against a
    majority of three votes or more.
    """

    name: str
    state: str
    given: int
    stranded: int
    answered: int
    skipped: int
    changed: int
    labels: Counter[str]
    outvoted: Ratio
    gold: Ratio
    pace: Pace

    @property
    def done(self) -> int:
        return self.answered + self.skipped


def absent_from(db: Database, round_: Round) -> dict[str, str]:
    """The people who get no more posts in a round, each with the reason."""
    links = store.links_of(db, round_)
    absent = {name: "revoked" for name, link in links.items() if link.revoked_at}
    absent |= dict.fromkeys(store.excluded_from(db, round_), "excluded")
    return absent | dict.fromkeys(store.leavers(db), "left")


def progress(
    db: Database, round_: Round, tasks: Sequence[Task], marks: Sequence[Mark]
) -> list[PersonProgress]:
    question, absent = round_.first_question, absent_from(db, round_)
    against, compared = Counter[str](), Counter[str]()
    for votes in votes_by_item(first_votes(db, round_, tasks, question)).values():
        if len(votes) > 2 and (winner := majority(votes.values())):
            compared.update(votes.keys())
            against.update(name for name, vote in votes.items() if vote != winner)
    by_person: dict[str, list[Task]] = {}
    for task in tasks:
        by_person.setdefault(task.annotator, []).append(task)
    texts = store.texts_in(db, round_) if store.links_of(db, round_) else {}

    def of(name: str, given: list[Task]) -> PersonProgress:
        done = [task for task in given if task.answers]
        # An expert's task may start at a later question.
        answers = [task.answers.get(task.questions[0]) for task in done]
        firsts = [task.first_vote(task.questions[0]) for task in done]
        awaited = sum(task.awaited for task in given)
        voted = zip(done, firsts, strict=True)
        return PersonProgress(
            name,
            absent.get(name, ""),
            given=len(done) if name in absent else len(done) + awaited,
            stranded=awaited if name in absent else 0,
            answered=len(done) - answers.count(SKIP),
            skipped=answers.count(SKIP),
            changed=sum(old not in (None, new) for old, new in zip(firsts, answers, strict=True)),
            labels=Counter(first for task, first in voted if first and task.role != "ruling"),
            outvoted=Ratio(against[name], compared[name]),
            gold=accuracy(marks, name, question),
            pace=_pace(done, texts),
        )

    return [of(name, given) for name, given in sorted(by_person.items())]


def _pace(tasks: Sequence[Task], texts: Mapping[str, str]) -> Pace:
    seconds, hasty, times = [], [], []
    for task in tasks if texts else ():
        timed = [record for record in task.records if record.seconds is not None]
        times += (record.at for record in timed)
        # Anyone may skip a post unread.
        if timed and timed[0].answer != SKIP:
            seconds.append(timed[0].seconds)
            hasty.append(seconds[-1] < _reading_seconds(texts[task.post]))
    flag = None
    for which, posts in (("their last", hasty[-_RECENT_POSTS:]), ("their", hasty)):
        if len(posts) >= _FEWEST_POSTS and 2 * sum(posts) > len(posts):
            flag = f"{sum(posts):,} of {which} {len(posts):,} answers came too fast for reading"
    usual = median(seconds) if seconds else None
    return Pace(usual, Ratio(sum(hasty), len(hasty)), flag, max(times, default=None))


def _reading_seconds(text: str) -> float:
    return min(max(len(text.split()) / _WORDS_A_SECOND, _SHORTEST_SECONDS), _ENOUGH_SECONDS)


def count_voted(tasks: Iterable[Task]) -> int:
    """How many of `tasks` have a vote or a ruling, which is what an exclusion sets aside."""
    return sum(task.role != "gold" and any(map(task.first_vote, task.questions)) for task in tasks)


def count_held_changes(db: Database, round_: Round, kinds: Kinds) -> int:
    tasks = read_tasks(db, round_, kinds, store.posts_with_held_votes(db, round_))
    return sum(bool(task.held_change()) for task in tasks)


def campaign_figures(db: Database, label: Question) -> dict[str, Any]:
    """Who worked on the label, where and how well, for a card. People appear under pseudonyms.

    `annotators` voted in the main rounds, whose sizes are `rounds`, and `others` only elsewhere.
    Excluded work is in no count. `seen_gold` counts the answers on hidden gold by someone who had
    answered that post in an earlier round.
    """
    kind, names = relabelled_kind(db, label), store.pseudonyms(db)
    kinds, marks, work = {kind.name: kind}, list[Mark](), list[PersonProgress]()
    voted, took_part, trained_on = list[Round](), set[str](), set[str]()
    first_met: dict[tuple[str, str], int] = {}
    for round_ in store.all_rounds(db):
        tasks = [task for task in read_tasks(db, round_, kinds) if task.answers]
        took_part.update(task.annotator for task in tasks)
        for task in tasks:
            first_met.setdefault((task.annotator, task.post), task.number)
        if round_.kind == "training":
            trained_on.update(task.post for task in tasks)
        if round_.kind == "main" and kind.name in round_.questions:
            tasks = [task for task in tasks if not task.excluded]
            marks += marks_on_gold(db, round_, kinds, tasks)
            if votes := [task for task in tasks if task.role == "vote"]:
                work += progress(db, round_, votes, ())
                voted.append(round_)
    annotators = {person.name for person in work if person.answered}
    on_gold = {names[name]: accuracy(marks, name, kind.name) for name in names}
    return {
        "annotators": [names[name] for name in names if name in annotators],
        "others": [names[name] for name in names if name in took_part - annotators],
        "rounds": [store.count_posts(db, round_) for round_ in voted],
        "via": [*dict.fromkeys(round_.via for round_ in voted)],
        "votes": sum(person.answered for person in work),
        "skipped": sum(person.skipped for person in work),
        "changed": sum(person.changed for person in work),
        "training_posts": len(trained_on),
        "hidden_gold": {
            name: asdict(right) | {"share": asdict(right.share)}
            for name, right in on_gold.items()
            if right.of
        },
        "seen_gold": sum(first_met[task.annotator, task.post] != task.number for task, *_ in marks),
        "experts": _experts_agreement(db, kind),
    }


def _experts_agreement(db: Database, kind: QuestionKind) -> dict[str, Any] | None:
    rounds = store.rounds_asking(db, kind.name, "gold")
    votes = independent_votes(db, kind, rounds)
    measured = coefficients_of(votes, offered_options(kind, rounds, votes))
    people = len({expert for _, expert, _ in votes})
    return asdict(measured) | {"people": people} if measured.items else None
