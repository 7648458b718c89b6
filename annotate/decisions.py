"""From votes to final answers, for any question: what a round decides, and which round stands."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from ..core import Project, errors
from ..core.questions import LABEL_QUESTION
from ..core.store import Database
from . import store
from .questions import Kinds, QuestionKind, kinds_of, questions_asked
from .stats import dawid_skene
from .store import PILOT, Decision, Decisions, Round, TaskRole
from .votes import Task, by_post, examples_in, latest_votes, read_tasks

log = logging.getLogger("saring")

OpenReason = Literal["tie", "split", "too-few-votes", "waiting", "with-expert", "unasked"]
FOR_THE_EXPERT = ("tie", "split", "too-few-votes")
Decide = Callable[[Sequence[str], int], str | None]


class Outcome(NamedTuple):
    """What a post's votes on a question come to: an `answer` by a `method`, or a `reason` why not.

    With neither, the question does not apply to the post. `expert_asked` means that an expert has
    had it too, so that nobody is left to ask.
    """

    post: str
    question: str
    votes: Mapping[str, int]
    answer: str | None = None
    method: str | None = None
    reason: OpenReason | None = None
    expert_asked: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.post, self.question

    @property
    def basis(self) -> str:
        return ", ".join(f"{answer} {count}" for answer, count in sorted(self.votes.items()))

    def repeats(self, decision: Decision) -> bool:
        return (self.answer, self.method) == (decision.answer, decision.method)

    def bears_out(self, decision: Decision) -> bool:
        weighed = decision.method == "dawid-skene" and self.method != "expert"
        same_votes = decision.basis in (None, self.basis)
        return same_votes and (decision.answer in self.votes if weighed else self.repeats(decision))


@dataclass(frozen=True)
class Count:
    """A count of a round's votes: the `outcomes` now, beside what is on record as `decided`."""

    decided: Decisions
    outcomes: Sequence[Outcome]

    def on(self, question: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.question == question]

    def methods(self, question: str) -> Counter[str]:
        """How many posts each method decides."""
        return Counter(outcome.method for outcome in self.on(question) if outcome.method)

    @property
    def open(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.reason]

    @property
    def new(self) -> list[Outcome]:
        return [now for now in self.outcomes if now.answer and now.key not in self.decided]

    @property
    def stale(self) -> list[Outcome]:
        return [now for now, then in self._redecided() if not now.repeats(then)]

    def record(self, db: Database, round_: Round) -> None:
        """Store the decisions that differ, and note that every vote so far has been counted."""
        rebased = [now for now, then in self._redecided() if then.basis not in (None, now.basis)]
        news = {now.key: now for now in (*self.new, *self.stale, *rebased)}
        rows = ((*key, now.answer, now.method, now.basis) for key, now in news.items())
        store.add_decisions(db, round_, () if round_.is_pilot else rows)

    def _redecided(self) -> Iterable[tuple[Outcome, Decision]]:
        return ((now, self.decided[now.key]) for now in self.outcomes if now.key in self.decided)


def count_votes(
    project: Project,
    db: Database,
    round_: Round,
    *,
    posts: Sequence[str] | None = None,
    keep_decisions: bool | None = None,
    weigh: Collection[str] = (),
    unanimous: bool = False,
    tasks: Sequence[Task] | None = None,
) -> Count:
    """The outcomes of a round's items, or of `posts`.

    With `keep_decisions`, which is the default for a closed round, a decision stands as long as its
    votes do. Dawid-Skene decides the disputes on the questions to `weigh`.
    `tasks` are the round's, if those have been read already.
    """
    kinds, decided = kinds_of(project, db, round_), store.decisions_of(db, round_, posts)
    on_post = by_post(read_tasks(db, round_, kinds, posts) if tasks is None else tasks)
    if keep_decisions is None:
        keep_decisions = round_.closed_at is not None
    standing = decided if keep_decisions else {}
    # A pilot's split votes are what there is to discuss.
    unanimous |= round_.kind in ("gold", PILOT) or project.settings.annotation.to_expert == "splits"
    items = store.items_of(db, round_) if posts is None else posts
    answers: dict[str, dict[str, str | None]] = {post: {} for post in items}
    outcomes: list[Outcome] = []
    for name, kind in kinds.items():
        rule = _Rule(kinds, name, round_.votes_per_post, unanimous)
        counted = [
            rule.outcome(post, on_post.get(post, []), standing.get((post, name)))
            if not earlier or name in questions_asked(kinds, earlier)
            else Outcome(post, name, {})
            for post, earlier in answers.items()
        ]
        # Dawid-Skene weighs single choices. Other kinds are decided part by part.
        if name in weigh and kind.single:
            counted = _weighed(db, round_, kind, counted, standing)
        if any(outcome.reason == "unasked" for outcome in counted):
            followed_up = store.asked_later(db, round_, name)
            counted = [
                outcome._replace(reason=None)
                if outcome.reason == "unasked" and outcome.post in followed_up
                else outcome
                for outcome in counted
            ]
        for outcome in counted:
            answers[outcome.post][name] = outcome.answer
        outcomes += counted
    return Count(decided, outcomes)


class _Rule:
    """How a round decides one question: by the expert's ruling, or else by a majority."""

    def __init__(self, kinds: Kinds, question: str, wanted: int, unanimous: bool) -> None:
        self._kinds, self._question, self._unanimous = kinds, question, unanimous
        conditions = [kinds[name] for name in kinds[question].question.when if name in kinds]
        # Only those whose earlier answer led to it have voted on it.
        self._wanted = min(wanted, 2) if conditions else wanted
        self._widened = any(kind.was_merged for kind in conditions)

    def outcome(self, post: str, tasks: Sequence[Task], decision: Decision | None) -> Outcome:
        question = self._question
        tasks = [task for task in tasks if question in task.questions]
        cast = tuple((task.role, vote) for task in tasks if (vote := task.vote(question)))
        counted = Outcome(
            post, question, *_by_votes_alone(cast, self._wanted, self._kinds[question].decide)
        )
        if decision and counted.bears_out(decision):
            return Outcome(post, question, counted.votes, decision.answer, decision.method)
        if counted.method == "expert" or not (reason := self._why_open(counted, tasks)):
            return counted
        expert_asked = any(task.role == "ruling" for task in tasks)
        return Outcome(post, question, counted.votes, reason=reason, expert_asked=expert_asked)

    def _why_open(self, counted: Outcome, tasks: Sequence[Task]) -> OpenReason | None:
        awaited, votes = [task.role for task in tasks if task.awaited], counted.votes
        if "ruling" in awaited:
            return "with-expert"
        if coming := awaited.count("vote"):
            lead = 2 * votes.get(counted.answer or "", 0) - sum(votes.values())
            if self._unanimous or not counted.answer or lead <= coming:
                return "waiting"
        if counted.answer:
            return "split" if self._unanimous and len(votes) > 1 else None
        if counted.reason == "too-few-votes" and self._widened and any(map(self._missed, tasks)):
            return "unasked"
        return counted.reason

    def _missed(self, task: Task) -> bool:
        """Whether the person's answers lead to the question now that options have been merged."""
        return self._question in {*task.asked(self._kinds)} - task.answers.keys()


@lru_cache(4096)  # A few patterns of votes cover nearly all posts.
def _by_votes_alone(
    cast: tuple[tuple[TaskRole, str], ...], wanted: int, decide: Decide
) -> tuple[dict[str, int], str | None, str | None, OpenReason | None]:
    """What anyone would find from the votes alone, knowing how many the post should get."""
    votes = [vote for role, vote in cast if role == "vote"]
    counts = dict(Counter(votes).most_common())
    if rulings := [vote for role, vote in cast if role == "ruling"]:
        return counts, rulings[-1], "expert", None
    if (answer := decide(votes, wanted)) is None:
        return counts, None, None, "tie" if len(counts) > 1 else "too-few-votes"
    if len(counts) > 1 or len(votes) < wanted:
        return counts, answer, "majority", None
    return counts, answer, "unanimous" if len(votes) > 1 else "single", None


def _weighed(
    db: Database, round_: Round, kind: QuestionKind, outcomes: list[Outcome], standing: Decisions
) -> list[Outcome]:
    """Let Dawid-Skene decide the posts with differing votes, learning from all but pilots."""
    disputed = {
        outcome.post
        for outcome in outcomes
        if len(outcome.votes) > 1
        and (outcome.method == "majority" or outcome.reason in ("tie", "split"))
        and not (outcome.key in standing and outcome.bears_out(standing[outcome.key]))
    }
    if not disputed:
        return outcomes
    answers = dawid_skene(
        (f"{other.number} {post}", annotator, vote)
        for other in store.rounds_asking(db, kind.name)
        for post, annotator, vote in latest_votes(
            read_tasks(db, other, {kind.name: kind}), kind.name
        )
    ).labels
    return [
        outcome._replace(
            answer=answers[f"{round_.number} {outcome.post}"], method="dawid-skene", reason=None
        )
        if outcome.post in disputed
        else outcome
        for outcome in outcomes
    ]


def recount(
    project: Project, db: Database, round_: Round, *, weigh: bool = True, every_post: bool = False
) -> Count | None:
    """Count the posts that are open or have new votes. None for a round that was never closed.

    Where Dawid-Skene has decided a question, it may `weigh` the new votes too.
    """
    if (in_doubt := store.posts_in_doubt(db, round_)) is None:
        return None
    posts = None if every_post else in_doubt
    weighed = store.weighed_questions(db, round_) if weigh else ()
    return count_votes(project, db, round_, posts=posts, keep_decisions=True, weigh=weighed)


class Gold(NamedTuple):
    """The right answer about a post, and the experts' reasons."""

    answer: str
    explanation: str


def explanation_of(answer: str, question: str, tasks: Iterable[Task]) -> str:
    """The notes of those who gave a post this answer."""
    notes = dict.fromkeys(task.note(question) for task in tasks if task.vote(question) == answer)
    return " / ".join(filter(None, notes))


def gold_answers(db: Database, kind: QuestionKind) -> dict[str, Gold]:
    """Gold by post. A file's word stands over a round's, so that a file can correct gold."""
    gold, question = {}, kind.name
    for round_ in store.rounds_asking(db, question, "gold"):
        tasks = by_post(read_tasks(db, round_, {question: kind}))
        for (post, asked), (answer, _, _) in store.decisions_of(db, round_).items():
            if asked == question:
                gold[post] = Gold(answer, explanation_of(answer, question, tasks.get(post, ())))
    for post, answer, relabellings, explanation in store.imported_gold(db, question):
        gold[post] = Gold(kind.today(answer, relabellings), explanation)
    return gold


class FinalAnswer(NamedTuple):
    """A post's answer to one question, which is None while the votes of its `round` leave it open.

    `method` is unanimous, majority, single, expert, dawid-skene or gold.
    """

    answer: str | None = None
    method: str | None = None
    round: Round | None = None
    post: str = ""


@dataclass(frozen=True, slots=True)
class FinalLabel:
    """A post's label. `method` is unanimous, majority, single, expert, dawid-skene or gold.

    `drawn` has how each round came by the post, earliest first. `votes` are those of the deciding
    round, under pseudonyms.
    """

    label: str
    method: str
    round: str | None
    reviewed: bool
    drawn: tuple[str, ...]
    votes: dict[str, str]


class FinalAnswers:
    """Every post's final answers, as its votes now stand.

    Gold comes first, and then the latest round that decides the post. That round gives all the
    answers that it asks for, so that a review is never mixed with the round before it. With
    `only`, no round is asked about other posts. Pilots have no say.
    """

    def __init__(
        self, project: Project, db: Database, *, weigh: bool = True, only: Set[str] | None = None
    ) -> None:
        self._only = only
        self._db, self.kinds = db, kinds_of(project, db)
        rounds = (round_ for round_ in store.all_rounds(db) if not round_.is_pilot)
        self.counts = {round_: recount(project, db, round_, weigh=weigh) for round_ in rounds}
        self._votes: dict[Round, dict[tuple[str, str], dict[str, str]]] = {}

    def record(self) -> None:
        """Store what the votes of closed rounds now decide, and say what is still open."""
        for round_, count in self.counts.items():
            if round_.kind == "training" or round_.for_agreement_only:
                continue
            if count is None:
                undecided = dict.fromkeys(round_.questions, store.count_posts(self._db, round_))
            else:
                count.record(self._db, round_)
                undecided = Counter(outcome.question for outcome in count.open)
                if changed := {outcome.post for outcome in count.stale + count.new}:
                    log.warning(
                        "The votes of round %s have changed since it was closed, so %s posts were "
                        "decided afresh.",
                        round_.name,
                        len(changed),
                    )
            for question, posts in undecided.items():
                what = "a label" if question == LABEL_QUESTION else f"an answer to {question}"
                message = "Round %s leaves %s without %s: `saring status` says what is needed."
                log.warning(message, round_.name, errors.counted(posts, "post"), what)

    @cached_property
    def by_post(self) -> dict[str, dict[str, FinalAnswer]]:
        final: dict[str, dict[str, FinalAnswer]] = {}
        for round_ in sorted(self.counts, key=lambda round_: round_.kind == "gold"):
            for post, answers in self._answers_in(round_).items():
                known, first = final.setdefault(post, {}), round_.first_question
                if round_.kind == "gold":
                    # What the experts left open, a later round may have been made to ask.
                    known |= answers | known | _answered(answers)
                elif answers[first].answer:
                    known |= answers
                elif not known.get(first, FinalAnswer()).answer:
                    known |= answers | _answered(known)
        for name, kind in self.kinds.items():
            for post, given, relabellings, _ in store.imported_gold(self._db, name):
                answer, known = kind.today(given, relabellings), final.setdefault(post, {})
                voted = known.get(name, FinalAnswer())
                round_ = voted.round if voted.answer == answer else None
                known[name] = FinalAnswer(answer, "gold", round_, post)
        return final

    def _answers_in(self, round_: Round) -> dict[str, dict[str, FinalAnswer]]:
        count, stored = self.counts[round_], store.decisions_of(self._db, round_, self._only)
        decided: dict[tuple[str, str], tuple[str | None, str | None]] = {
            key: (decision.answer, decision.method) for key, decision in stored.items()
        }
        decided |= {now.key: (now.answer, now.method) for now in (count.outcomes if count else ())}

        def final(post: str, question: str) -> FinalAnswer:
            answer, method = decided.get((post, question), (None, None))
            is_gold = answer and round_.kind == "gold"
            return FinalAnswer(answer, "gold" if is_gold else method, round_, post)

        items = store.items_of(self._db, round_)
        posts = items if self._only is None else (post for post in items if post in self._only)
        return {post: {name: final(post, name) for name in round_.questions} for post in posts}

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each post's label, also where only a labelled corpus has given one."""
        kind, rows = self.kinds[LABEL_QUESTION], store.imported_labels(self._db)
        labels = {post: kind.today(label, relabellings) for post, label, relabellings in rows}
        for post, answers in self.by_post.items():
            if label := answers.get(LABEL_QUESTION, FinalAnswer()).answer:
                labels[post] = label
        return labels

    def decided_labels(self) -> dict[str, FinalLabel]:
        """The labels from gold and from rounds, with how each came about."""
        labels, drawn = {}, store.draws_by_post(self._db)
        for post, answers in self.by_post.items():
            label, method, round_, _ = final = answers.get(LABEL_QUESTION, FinalAnswer())
            if label and method:
                reviewed = method == "gold" or bool(round_ and round_.kind == "review")
                name, votes = round_ and round_.name, self.votes(final, LABEL_QUESTION)
                labels[post] = FinalLabel(label, method, name, reviewed, drawn.get(post, ()), votes)
        return labels

    def asked_of(self, post: str) -> list[str]:
        """The questions that a post's final answers lead to."""
        answers = {name: final.answer for name, final in self.by_post.get(post, {}).items()}
        return questions_asked(self.kinds, answers | {LABEL_QUESTION: self.labels.get(post)})

    def for_release(
        self, post: str, label: str, copies: Sequence[str], same_text: Sequence[str]
    ) -> dict[str, FinalAnswer]:
        """The answers to the questions after a post's `label`, or else those of its `copies`.

        Spans count in their own post's text, so they come only from a copy with the `same_text`.
        """
        answers: dict[str, FinalAnswer] = {}
        for name, kind in [*self.kinds.items()][1:]:
            posts = (post, *(same_text if kind.marks_text else copies))
            given = (final for id_ in posts if (final := self.by_post.get(id_, {}).get(name)))
            answers[name] = min(given, key=lambda final: not final.answer, default=FinalAnswer())
        chosen = {name: final.answer for name, final in answers.items()}
        asked = questions_asked(self.kinds, {LABEL_QUESTION: label, **chosen})
        labelled_in = self.by_post.get(post, {}).get(LABEL_QUESTION, FinalAnswer()).round
        for name in answers.keys() - asked:
            # The votes of a minority stay, but not those of a round that was overruled.
            same_round = answers[name].round == labelled_in
            answers[name] = answers[name]._replace(answer=None) if same_round else FinalAnswer()
        return answers

    def votes(self, final: FinalAnswer, question: str) -> dict[str, str]:
        """The votes behind a final answer, under pseudonyms."""
        if final.round is None:
            return {}
        if final.round not in self._votes:
            names = store.pseudonyms(self._db)
            tasks = read_tasks(self._db, final.round, self.kinds, self._only)
            votes = self._votes[final.round] = {}
            for name in final.round.questions:
                for post, annotator, vote in latest_votes(tasks, name):
                    votes.setdefault((post, name), {})[names[annotator]] = vote
        return dict(sorted(self._votes[final.round].get((final.post, question), {}).items()))

    def was_shown(self, final: FinalAnswer) -> bool:
        """Whether the guideline of the round behind a final answer quoted its post."""
        return final.post in self.examples.get(final.round, ())

    @cached_property
    def examples(self) -> dict[Round | None, set[str]]:
        """By round, the posts that its guideline quotes."""
        return {round_: examples_in(self._db, round_) for round_ in self.counts}

    def unasked(self, question: str) -> list[str]:
        """The labelled posts that lead to `question` and have not had it."""
        taken = {post for post, *_ in store.imported_gold(self._db, question)}
        for post, label, relabellings in store.answered_in_packages(self._db, question):
            if self.kinds[LABEL_QUESTION].today(label, relabellings) == self.labels.get(post):
                taken.add(post)
        for pilot in store.rounds_asking(self._db, question, PILOT):
            taken.update(store.items_of(self._db, pilot))
        for round_, count in self.counts.items():
            if question in round_.questions:
                outcomes = count.on(question) if count else ()
                unanswered = (outcome for outcome in outcomes if not outcome.answer)
                free = {now.post for now in unanswered if now.reason in (None, "unasked")}
                taken |= {*store.items_of(self._db, round_)} - free
        posts = store.labelled(self._db)
        return [post for post in posts if post not in taken and question in self.asked_of(post)]


def _answered(answers: Mapping[str, FinalAnswer]) -> dict[str, FinalAnswer]:
    return {question: final for question, final in answers.items() if final.answer}


def final_labels(project: Project) -> dict[str, FinalLabel]:
    """The label of every post that gold or a closed round decides, as its votes now stand."""
    with project.read() as db:
        return FinalAnswers(project, db).decided_labels()
