"""Putting a round's posts to a language model. Each answer is stored as it comes."""

import hashlib
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from ...core import InputError, Project, ProjectError, ServerError
from ...core.errors import some
from ...core.files import check_name
from ...core.progress import Advance, task
from ...core.store import Database
from ...core.text import mask
from ...core.text.duplicates import near_duplicate_groups
from .. import store
from ..decisions import gold_answers
from ..platforms.llm import (
    CUT_OFF,
    KEY,
    LIMITS,
    MOST_AT_ONCE,
    Endpoint,
    Message,
    Prompt,
    RequestFailed,
    base_url,
    instructions_for,
    part_in,
    part_to_send,
)
from ..questions import Kinds, QuestionKind, kinds_of
from ..stats import ModelAnswer
from ..store import ModelAnnotator, ModelRun, Round
from ..votes import add_model_answers
from .exchange import current_guideline
from .models import UNANSWERED, RunAnswers, RunState, enrol_model, round_to_label, state_of

log = logging.getLogger("saring")

# A model that reasons spends most of its tokens before it answers.
PARAMETERS = {"temperature": 0, "max_tokens": 2000}
MOST_EXAMPLES = 50
_OURS = ("model", "messages", "stream", "response_format", "n")
_SECRET = re.compile(r"(?i)(x.)?(api.?|access.?|auth.?)?(key|token|secret|password)|authorization")
_UNANSWERED_IN_A_ROW = 3
_TRIES_FOR_A_FIRST_VOTE = 10


@dataclass(frozen=True)
class Requests:
    """What a run is to send. The model's answers decide how many of `most` it takes.

    `contexts` is how many of the `posts` go with their title or parent post. `guideline` names the
    part of it that is sent. `first` has the messages of its first request.
    """

    url: str
    model: str
    posts: int
    most: int
    examples: int
    first: list[Message]
    contexts: int
    guideline: str


@dataclass(frozen=True)
class Asked(RunState):
    """Where a model stands after a run, of whose `requests` it `answered` so many, votes or not."""

    requests: Requests
    settings: dict[str, Any]
    answered: int

    @property
    def advice(self) -> str | None:
        """What to do about replies that were cut off."""
        return _more_room(self.settings) if CUT_OFF in self.no_vote else None


def ask_model(
    project: Project,
    round_name: str,
    name: str,
    *,
    url: str,
    model: str,
    examples: int | None = None,
    parameters: Mapping[str, Any] | None = None,
    concurrency: int = 4,
    new: int | None = None,
    retry: bool = False,
    dry_run: bool = False,
    announce: Callable[[Requests], None] = lambda _: None,
) -> Asked:
    """Ask `model`, at an OpenAI-compatible `url`, what `name` has not yet answered in a round.

    The API key comes from SARING_MODEL_KEY. `examples` is how many gold posts the prompt shows,
    and `parameters` go into each request, where None takes one out: both stay as `name` last had
    them. `new` makes the round, of that many posts for models alone. `retry` asks again where it
    gave no vote. `announce` hears what will be sent before anything is.
    """
    url = base_url(url)
    if not 1 <= concurrency <= MOST_AT_ONCE:
        raise InputError(f"Give a --concurrency from 1 to {MOST_AT_ONCE}, not {concurrency}.")
    # A post that is erased meanwhile would still be sent.
    with project.in_use(), _only_run(project, check_name(name, "a model")):
        # What is written in a reading transaction is taken back.
        with project.read() if dry_run else project.write() as db:
            annotator = enrol_model(project, db, _described(db, name, model, examples, parameters))
            chosen = "temperature" in (parameters or ()) or store.has_voted(db, annotator.name)
            endpoint = Endpoint(
                url, model, annotator.settings["parameters"], keep_temperature=chosen
            )
            asker = _Asker(
                project, db, round_to_label(project, db, round_name, new), annotator, url, retry
            )
            state = state_of(project, db, asker.run)
        announce(asker.requests)
        with closing(endpoint):
            if not dry_run:
                asker.ask(endpoint, concurrency)
                with project.read() as db:
                    state = state_of(project, db, asker.run)
    settings = asker.model.settings
    return Asked(**vars(state), requests=asker.requests, settings=settings, answered=asker.answered)


class _Asker:
    """The requests of one run. Making it puts on record all that may leave the computer."""

    def __init__(
        self,
        project: Project,
        db: Database,
        round_: Round,
        model: ModelAnnotator,
        url: str,
        retry: bool,
    ) -> None:
        self._project, self.answered, self._faults = project, 0, list[RequestFailed]()
        self.model, self._failures = model, Counter[str]()
        kinds, self._texts = _askable(project, db, round_), store.posts_for_models(db, round_)
        self.run = _begin(project, db, round_, model, url, kinds, self._texts)
        shown = project.settings.annotation.show_context
        self._contexts = store.contexts_to_show(db, round_, self._texts, by_default=shown)
        guideline = store.guidelines(db)[self.run.guideline or 0]
        examples = {post: store.text_of(db, post) or "" for post in store.examples_of(db, self.run)}
        self._prompts: dict[str, Prompt] = {}
        part = _part_of(self.run)
        for name, kind in kinds.items():
            gold = gold_answers(db, kind) if examples else {}
            solved = [(text, gold[post].answer) for post, text in examples.items() if post in gold]
            self._prompts[name] = Prompt(kind, guideline, solved, part)

        self._kinds, self._answers = kinds, RunAnswers(db, self.run, kinds)
        by_question, failed = self._answers.by_question.values(), set[str]()
        for answers in by_question:
            for post in [post for post, answer in answers.items() if answer.failure]:
                failed.add(post)
                if retry:
                    del answers[post]
        # Posts that a server chokes on come last, so that they cannot hold up the rest.
        due = sorted(filter(self._answers.due, self._texts), key=failed.__contains__)
        most = sum(
            not answers.get(post, ModelAnswer()).label for post in due for answers in by_question
        )
        first = self._request(due[0])[1] if due else []
        contexts = sum(post in self._contexts for post in due)
        self.requests = Requests(
            url, model.settings["model"], len(due), most, len(examples), first, contexts, part
        )
        self._has_voted = any(
            answer.label for answers in by_question for answer in answers.values()
        )
        self._queue = deque(due)
        sent = dict.fromkeys(examples if due else (), False)
        store.add_disclosures(db, url, sent | {post: post in self._contexts for post in due})

    def ask(self, endpoint: Endpoint, concurrency: int) -> None:
        under_way: dict[Future[ModelAnswer], str] = {}
        endpoint.longest = self._longest_with_examples()
        with (
            task(f"Asking {self.run.model}", len(self._queue)) as advance,
            ThreadPoolExecutor(concurrency) as pool,
        ):
            try:
                while self._queue or under_way:
                    # One at a time until a vote comes, so that a wrong key or model costs little.
                    at_once = concurrency if self.answered and self._has_voted else 1
                    while self._queue and len(under_way) < at_once:
                        post = self._queue.popleft()
                        under_way[pool.submit(endpoint.ask, *self._request(post))] = post
                    for done in wait(under_way, 1, FIRST_COMPLETED).done:
                        self._take(under_way.pop(done), done, endpoint, advance)
                    self._check_it_votes()
            finally:
                # What is under way has been paid for.
                endpoint.stopped.set()
                if under_way:
                    log.warning("Stopping, once %s requests under way have ended.", len(under_way))
                for future, post in under_way.items():
                    if future.exception() is None:
                        self._take(post, future, endpoint, advance)

    def _request(self, post: str) -> tuple[Prompt, list[Message]]:
        prompt = self._prompts[self._answers.due(post) or ""]
        return prompt, prompt.messages(self._texts[post], self._contexts.get(post, ""))

    def _longest_with_examples(self) -> tuple[Prompt, list[Message]] | None:
        if not (self.requests.examples and self._queue):
            return None
        texts = ((self._texts[post], self._contexts.get(post, "")) for post in self._queue)
        longest = max(texts, key=lambda pair: len("".join(pair).encode()))
        requests = [(prompt, prompt.messages(*longest)) for prompt in self._prompts.values()]
        with_examples = [request for request in requests if len(request[1]) > 2]
        return max(with_examples, key=lambda request: len(str(request[1])), default=None)

    def _check_it_votes(self) -> None:
        if self._has_voted or not self._queue or self._failures.total() < _TRIES_FOR_A_FIRST_VOTE:
            return
        counts = ", ".join(f"{count} {failure}" for failure, count in self._failures.items())
        cure = "Under a new --name, try another model or, if you have gold posts, --examples 4."
        if CUT_OFF in self._failures:
            cure = _more_room(self.model.settings)
        raise ServerError(
            f"None of the first {self._failures.total()} replies is a vote ({counts}), so the rest "
            f"was not asked. {cure}"
        )

    def _take(
        self, post: str, done: Future[ModelAnswer], endpoint: Endpoint, advance: Advance
    ) -> None:
        question = self._answers.due(post) or ""
        try:
            answer = done.result()
            self.answered += 1
            self._faults.clear()
            if answer.failure:
                self._failures[answer.failure] += 1
            else:
                self._has_voted = True
        except RequestFailed as fault:
            answer = ModelAnswer(failure=UNANSWERED)
            self._faults.append(fault)
            log.warning("No answer about post %s (%s).", post, fault)
        with self._project.write(patient=True) as db:
            if (accepted := endpoint.parameters) != self.model.settings["parameters"]:
                log.warning(
                    "The model refuses the usual parameters, and is asked with %s.", accepted
                )
                settings = self.model.settings | {"parameters": accepted}
                self.model = self.model._replace(settings=settings)
                store.set_model_settings(db, self.model)
            add_model_answers(db, self.run, self._kinds[question], {post: answer})
        self._answers.by_question[question][post] = answer
        if not self._faults and self._answers.due(post):
            self._queue.appendleft(post)
        else:
            advance(1)
        if len(self._faults) >= _UNANSWERED_IN_A_ROW:
            raise ServerError(
                f"{self.requests.url} keeps failing ({self._faults[-1]}): check the server, "
                "--model and --set, and run this again, which goes on from here."
            )


def _more_room(settings: Mapping[str, Any]) -> str:
    parameters = settings["parameters"]
    key = next((key for key in LIMITS if key in parameters), LIMITS[0])
    limit = parameters.get(key)
    more = max(4 * limit, 8000) if isinstance(limit, int) else 8000
    return f"Replies were cut off: run this again with --set {key}={more} --retry"


@contextmanager
def _only_run(project: Project, name: str) -> Generator[None]:
    """A second run at the same time would pay for the same answers."""
    from filelock import FileLock, Timeout

    project.cache.mkdir(exist_ok=True)
    try:
        held = FileLock(project.cache / f"model-{name.lower()}.lock").acquire(timeout=0)
    except Timeout:
        raise ProjectError(f"{name} is being asked by another command: let that finish.") from None
    with held:
        yield


def _described(
    db: Database, name: str, model: str, examples: int | None, changes: Mapping[str, Any] | None
) -> ModelAnnotator:
    if ours := [key for key in changes or () if key in _OURS]:
        raise InputError(f"Saring itself sets {some(ours)} in each request: leave out that --set.")
    if secret := [key for key in changes or () if _SECRET.fullmatch(key)]:
        raise InputError(
            f"--set {some(secret)} would go on record, and on a release's card: put the API key "
            f"in {KEY} instead."
        )
    if not 0 <= (examples or 0) <= MOST_EXAMPLES:
        raise InputError(f"Give --examples from 0 to {MOST_EXAMPLES}, not {examples}.")
    before = known.settings if (known := store.find_model(db, name)) else {}
    parameters = dict(before.get("parameters", PARAMETERS))
    if any(key in LIMITS for key in changes or ()):
        parameters |= dict.fromkeys(LIMITS)
    parameters |= changes or {}
    settings = {
        "model": model,
        "examples": before.get("examples", 0) if examples is None else examples,
        "parameters": {key: value for key, value in parameters.items() if value is not None},
    }
    return ModelAnnotator(name, "endpoint", settings)


def _askable(project: Project, db: Database, round_: Round) -> Kinds:
    kinds = kinds_of(project, db, round_)
    if marking := [name for name, kind in kinds.items() if kind.marks_text]:
        if len(marking) == len(kinds):
            raise InputError(
                f"Round {round_.name} only has parts of the text marked, which a model is not "
                "asked: choose a round with a choice or a multi."
            )
        log.warning("A model is not asked to mark parts of the text, as in %s.", some(marking))
    return {name: kind for name, kind in kinds.items() if name not in marking}


def _begin(
    project: Project,
    db: Database,
    round_: Round,
    model: ModelAnnotator,
    url: str,
    kinds: Kinds,
    texts: Mapping[str, str],
) -> ModelRun:
    """All its answers in a round are given under one prompt."""
    guideline = round_.guideline or store.guideline_version(db, current_guideline(project))
    earlier = [run for run in store.model_runs(db) if run.model == model.name]
    begun = [run for run in earlier if run.round == round_]
    # A test of the model holds only for the part of the guideline that it was shown.
    if alike := begun or [run for run in earlier if run.guideline == guideline]:
        part = _part_of(alike[-1])
    else:
        part = part_to_send(store.guidelines(db)[guideline], project.settings.labels)
    prompts = {name: instructions_for(kind, part) for name, kind in kinds.items()}
    run = store.put_run(db, round_, model.name, url, guideline, prompts)
    if run.prompts != prompts:
        raise InputError(
            f"The questions have changed since {model.name} began {round_.name}: to ask them as "
            "they are now, give another --name."
        )
    if run.guideline != guideline:
        message = (
            "%s keeps the guideline with which it began %s. For a later one, use a new --name."
        )
        log.warning(message, model.name, round_.name)
    if not begun and (count := model.settings["examples"]):
        store.add_examples(db, run, _examples(db, next(iter(kinds.values())), texts, count))
    return run


def _part_of(run: ModelRun) -> str:
    return part_in(next(iter(run.prompts.values())))


def _examples(db: Database, kind: QuestionKind, tested: Mapping[str, str], count: int) -> list[str]:
    """Gold with each answer in turn, the same in every round that has none of it or its copies."""
    gold = gold_answers(db, kind)
    posts = sorted(gold.keys() - tested, key=lambda post: hashlib.sha256(post.encode()).digest())
    texts = [*tested.values(), *(store.text_of(db, post) or "" for post in posts)]
    firsts = near_duplicate_groups([*map(mask, texts)])[len(tested) :]
    by_answer: dict[str, list[str]] = {}
    for post, first in zip(posts, firsts, strict=True):
        if first >= len(tested):
            by_answer.setdefault(gold[post].answer, []).append(post)
    in_turn = zip_longest(*(by_answer[answer] for answer in sorted(by_answer)))
    if len(usable := [*filter(None, chain.from_iterable(in_turn))]) < count:
        raise InputError(
            f"Only {len(usable)} gold posts are not under test in this round: give fewer "
            "--examples, or add gold with `saring annotate gold`."
        )
    return usable[:count]
