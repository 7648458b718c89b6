"""The public corpora of a recipe's shared stage, as posts that are harmless (0) or harmful (1)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from operator import or_
from random import Random

from ...core import InputError
from ...core.errors import some, suggest
from ...core.labels import is_harmless
from ...core.text import mask
from ...corpus import PublicPost, known_corpus, public_posts, without_noise
from ..neural.settings import Stage, Task, TaskCorpus
from .splits import Example, Origin, Splits, are_copies, fingerprint, label_question
from .substitutions import as_hate_speech

TASK_LABELS = {"abuse": ("non-abusive", "abusive"), "hate": ("non-hate", "hate")}
# Of each corpus, in each of validation and test. More would cost minutes and settle little.
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class Learned:
    """A public corpus that a model has learned from, for its card."""

    name: str
    task: Task
    posts: int
    credit: str
    terms: str


@dataclass(frozen=True)
class TaskData:
    """One entry of `stage.corpora`, with its posts."""

    corpus: TaskCorpus
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]

    @property
    def learned(self) -> Learned:
        known, corpus = known_corpus(self.corpus.name), self.corpus
        return Learned(corpus.name, corpus.task, len(self.train), known.credit, known.terms)

    @property
    def for_task(self) -> Sequence[Example]:
        """The training posts with their labels for the task, which may not be the corpus's own."""
        if not self.corpus.name_groups:
            return self.train
        return [*filter(None, (as_hate_speech(post, Random(post.text)) for post in self.train))]

    def without(self, texts: set[str]) -> "TaskData":
        train, validation = (
            [post for post in part if post.text not in texts]
            for part in (self.train, self.validation)
        )
        return replace(self, train=train, validation=validation)


def task_data(stage: Stage) -> list[TaskData]:
    """Load the stage's corpora. No training post is a copy of a held-out post of any of them."""
    left_out = {known_corpus(name).sha256 for name in stage.without}
    in_use = (
        corpus for corpus in stage.corpora if known_corpus(corpus.name).sha256 not in left_out
    )
    if not (corpora := tuple(corpus for corpus in in_use if corpus.weight)):
        raise InputError("Every corpus of the shared stage is left out: keep one.")
    return _task_data(corpora)


def general_splits(stage: Stage) -> Splits:
    """Give a general detector the posts of its task. It is scored on the Malay ones, if any."""
    if not (corpora := [data for data in task_data(stage) if data.corpus.task == stage.task]):
        raise InputError(f"No corpus of the shared stage has the task {stage.task}: add one.")
    if not (held_out := for_evaluation(corpora)):
        raise InputError(
            f"No corpus of the shared stage can test the task {stage.task}: keep one that does "
            "not have name_groups."
        )
    parts = (
        merged([post for data in corpora for post in data.for_task]),
        [post for data in held_out for post in data.validation],
        [post for data in held_out for post in data.test],
    )
    origin = Origin(None, fingerprint(*parts), masked=True, task=stage.task)
    return Splits(label_question(TASK_LABELS[stage.task]), *parts, origin)


def are_public_copies(texts: Sequence[str], *, of: Sequence[str]) -> list[bool]:
    """Say of each text whether it is a copy, as it stands or without a corpus's noise."""
    blanked = are_copies(without_noise(map(mask, texts)), of=without_noise(map(mask, of)))
    return [*map(or_, are_copies(texts, of=of), blanked)]


def for_evaluation(data: Sequence[TaskData]) -> Sequence[TaskData]:
    """Of the corpora with held-out posts, choose the Malay ones or, with none, all."""
    tests = [part for part in data if part.test]
    return [part for part in tests if known_corpus(part.corpus.name).language == "ms"] or tests


def merged(posts: Sequence[Example]) -> list[Example]:
    """Keep one post for each text and label, whose weight is the sum of its copies'."""
    distinct: dict[tuple[str, int], Example] = {}
    for post in posts:
        same = distinct.get((post.text, post.label))
        distinct[post.text, post.label] = (
            replace(same, weight=same.weight + post.weight) if same else post
        )
    return list(distinct.values())


@lru_cache(1)
def _task_data(corpora: tuple[TaskCorpus, ...]) -> list[TaskData]:
    read = {name: public_posts(name) for name in dict.fromkeys(corpus.name for corpus in corpora)}
    posts = [post for corpus in read.values() for post in corpus]
    train = [post.text for post in posts if post.split == "train"]
    held_out = [post.text for post in posts if post.split != "train"]
    leaks = {*compress(train, are_copies(train, of=held_out))}
    data = []
    for corpus in corpora:
        if known_corpus(corpus.name).test_only:
            raise InputError(f"{corpus.name} is a test, which nothing may learn from: remove it.")
        published = read[corpus.name]
        fresh = [post for post in published if post.split == "train" and post.text not in leaks]
        validation, test = (
            sorted(
                (post for post in published if post.split == part),
                key=lambda post: fingerprint(post.text),
            )
            for part in ("validation", "test")
        )
        # Their labels are for abuse, so they would test the wrong thing.
        most = 0 if corpus.name_groups else _MOST_HELD_OUT
        data.append(
            TaskData(
                corpus,
                [replace(post, weight=corpus.weight) for post in _examples(corpus, fresh)],
                [*_examples(corpus, validation)][:most],
                [*_examples(corpus, test)][:most],
            )
        )
    return data


def _examples(corpus: TaskCorpus, posts: Sequence[PublicPost]) -> Iterator[Example]:
    if posts and (absent := [name for name in corpus.columns if name not in posts[0].cells]):
        cure = suggest(absent[0], posts[0].cells)
        raise InputError(f"{corpus.name} has no column {some(absent)}: {cure}")
    for post in posts:
        if not 0 < corpus.max_words < len(post.text.split()):
            marked = any(post.cells[name] == "1" for name in corpus.columns)
            harmful = marked if corpus.columns else not is_harmless(post.label)
            yield Example(post.id, post.text, int(harmful))
