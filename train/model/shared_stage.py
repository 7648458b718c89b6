"""The shared stage: an encoder trained on public corpora, once for all of a user's projects."""

import logging
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from filelock import FileLock

from ...core.files import aside, drafts_of, remove, user_cache, write_json
from ...core.progress import task
from ..data.job import Job
from ..data.public import (
    Learned,
    TaskData,
    are_public_copies,
    for_evaluation,
    merged,
    task_data,
)
from ..data.splits import Example, Splits, cleaned, fingerprint
from ..data.substitutions import augmented
from ..detectors.neural import RECORD, StageRecord, stage_recipe
from ..recipes.recipe import Recipe
from .checkpoints import workspace

log = logging.getLogger("saring")

# A shorter post so often has a copy in a release that the stage could seldom be shared.
_LEAST_WORDS = 3
_MOST_VALIDATED = 200


def shared_stage(recipe: Recipe, splits: Splits) -> tuple[Path | None, list[Learned]]:
    """Give the folder of the recipe's stage, trained if need be, and what it learned from."""
    if "stage" not in recipe.values():
        return None, []
    recipe, data = stage_recipe(recipe), _apart_from(splits, task_data(recipe.stage))
    names = sorted({corpus.corpus.task for corpus in data})
    tasks = {name: [corpus for corpus in data if corpus.corpus.task == name] for name in names}
    train = {
        name: _posts([augmented(corpus.corpus, corpus.train) for corpus in corpora], recipe)
        for name, corpora in tasks.items()
    }
    validation = {
        name: _posts(
            [corpus.validation[:_MOST_VALIDATED] for corpus in for_evaluation(corpora)], recipe
        )
        for name, corpora in tasks.items()
    }
    key = fingerprint(recipe.values(), recipe.file_digests(), train)
    folder = user_cache() / "stages" / key[:24]
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Runs in parallel wait for the one that trains it.
        with task("Shared stage"), FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                _train(recipe, train, validation, folder)
    return folder, [*dict.fromkeys(corpus.learned for corpus in data)]


def _apart_from(splits: Splits, data: list[TaskData]) -> list[TaskData]:
    """If the corpora overlap the held-out posts, they lose their copies of any post of `splits`.

    That is more than one run needs, and lets every resample of a release share one stage.
    """
    data = [
        corpus.without({post.text for post in _all(corpus) if _is_short(post)}) for corpus in data
    ]
    texts = [post.text for corpus in data for post in _all(corpus)]
    if not splits.origin.task and any(are_public_copies(texts, of=splits.held_out)):
        ours = [post.text for post in (*splits.train, *splits.validation, *splits.test)]
        copies = {*compress(texts, are_public_copies(texts, of=ours))}
        log.warning(
            "Against data leakage, the shared stage leaves out %s public posts that are copies or "
            "near copies of posts in %s.",
            f"{len(copies):,}",
            splits.origin,
        )
        data = [corpus.without(copies) for corpus in data]
    return [corpus for corpus in data if corpus.train]


def _all(data: TaskData) -> list[Example]:
    return [*data.train, *data.validation]


def _is_short(post: Example) -> bool:
    return len(post.text.split()) < _LEAST_WORDS


def _posts(parts: Sequence[Sequence[Example]], recipe: Recipe) -> list[Example]:
    posts = merged(cleaned((post for part in parts for post in part), recipe.cleaning))
    return [post for post in posts if post.text]


def _train(
    recipe: Recipe,
    train: dict[str, list[Example]],
    validation: dict[str, list[Example]],
    folder: Path,
) -> None:
    from ..neural.loop import Trainer
    from ..neural.network import Network
    from ..neural.objectives import MultiTask

    log.warning(
        "First the shared stage is trained, which takes a laptop up to an hour. It is kept in %s "
        "for all your projects. If it is interrupted, run this again to go on.",
        folder,
    )
    cache = user_cache()
    with workspace(cache, folder.name) as checkpoint:
        network = Network.create(Job(recipe, 2, (), (), (), cache, checkpoint), 2 * len(train))
        objective = MultiTask(network, train, validation, recipe.seed)
        with network.prepared(objective.train, [], cache):
            history = Trainer(network, objective, recipe, checkpoint).run()
        remove(*drafts_of(folder))
        with aside(folder) as draft:
            write_json(draft / RECORD, StageRecord(list(train), history))
            network.save(draft)
