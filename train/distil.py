"""Knowledge distillation: any trained model becomes an n-gram student, which needs no torch."""

import dataclasses
import logging
import time
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ..core import InputError, Project
from ..core.errors import some
from ..core.text.cleaning import DEFAULT_STEPS, clean
from ..corpus import SPLITS
from .data.job import texts_in
from .data.splits import Example, Origin, Splits, cleaned, copy_groups, fingerprint, split_posts
from .data.word_lists import ABUSE
from .detectors.blend import centred
from .detectors.lexicon import LEXICON, Lexicon
from .detectors.ngram import DistilledDetector
from .model.model import load_model, recipe_to_train
from .model.provenance import source_splits
from .model.record import ModelInfo
from .model.run import evaluate_detector
from .model.storage import free_folder, save_model
from .recipes.catalogue import load_recipe
from .recipes.recipe import Recipe

log = logging.getLogger("saring")

_LEAST_POSTS = 50
# A fit that is close enough for the teacher's probabilities would overfit people's noisy labels.
_LABEL_WEIGHT = 0.1


def distil(
    project: Project,
    model: str | Path,
    file: str | Path,
    *,
    name: str | None = None,
    text_column: str | None = None,
    settings: Mapping[str, Any] | None = None,
    replace: bool = False,
) -> ModelInfo:
    """Train a fast n-gram student of `model`, and keep it as models/NAME or MODEL-student.

    It learns the model's probabilities for the posts of `file`, beside the labels of the model's
    own training posts, and is scored on the same test posts. Where those are not to be had, it is
    scored against the model's labels for a part of `file`.
    """
    file, settings = Path(file), settings or {}
    if general := recipe_to_train(project, model):
        free_folder(project, name or f"{general.name}-student", replace)
        recipe = _student_of(general.name, general, file, settings)
        _unlabelled(file, text_column, recipe, None, Origin.unknown())
    teacher, started = load_model(project, model), time.monotonic()
    info, recipe = teacher.info, _student_of(teacher.info.name, teacher.recipe, file, settings)
    if info.collapsed:
        raise InputError(f"{info.name} failed to train: distil one that did not.")
    if info.problem.several:
        raise InputError(
            f"A student gives each post one label, and {info.name} may give several: for a fast "
            "model of a multi, use `saring train fit ngram --question Q`."
        )
    folder = free_folder(project, name or f"{info.name}-student", replace)
    if folder.exists() and folder.samefile(info.folder):
        raise InputError(f"The student would replace {info.name} itself: choose another --name.")
    with project.in_use():
        splits = source_splits(project, teacher)
        texts = _unlabelled(file, text_column, recipe, splits, info.release)
        texts = _at_most(recipe.student.max_posts, texts)
        targets = centred(teacher.probabilities_with_progress(texts), info.threshold)
        if splits:
            labelled = cleaned(splits.train, recipe.cleaning)
        else:
            splits, labelled = _model_labelled(texts, targets, info, file), []
            learned = [int(post.id) for post in splits.train]
            texts, targets = [texts[at] for at in learned], targets[learned]
        classes = np.eye(len(info.labels)) * _LABEL_WEIGHT
        truth = [classes[post.label] * post.weight for post in labelled]
        student = DistilledDetector.fit_to(
            [*(post.text for post in labelled), *(clean(text, recipe.cleaning) for text in texts)],
            np.vstack([*truth, targets]),
            recipe.student,
            _lexicon_of(info),
        )
        run = evaluate_detector(student, recipe, splits, time.monotonic() - started)
        # Model-labelled posts are counted already, as its training posts.
        unlabelled = 0 if splits.origin.labelled_by else len(texts)
        run = dataclasses.replace(run, unlabelled_posts=unlabelled, corpora=info.corpora)
        # Its card must not name a patch, when the teacher has learned from the erased posts.
        origin = splits.origin if splits.origin.labelled_by else info.release
        known = {"release": origin, "encoder_commits": info.encoder_commits}
        return save_model(folder, recipe, splits, run, replace=replace, **known)


def _student_of(name: str, teacher: Recipe, file: Path, settings: Mapping[str, Any]) -> Recipe:
    if idle := [key for key in settings if not key.startswith("student.")]:
        raise InputError(f"Distilling does not use {some(idle)}: its keys begin with `student.`")
    recipe = dataclasses.replace(
        teacher,
        description=f"An n-gram student of {name}, which predicts without torch.",
        paper="",
        distil=True,
        unlabelled=(str(file),),
        cleaning=teacher.cleaning or DEFAULT_STEPS,
        # A student learns where its teacher's threshold lies. To be as precise on public posts,
        # which are unlike those of `file`, it would have to flag almost nothing.
        wanted_precision=0 if teacher.stage.task else teacher.wanted_precision,
    )
    return load_recipe(recipe, settings=settings)


def _lexicon_of(teacher: ModelInfo) -> Lexicon:
    """Give the word list of the teacher or of a member of it, or else Saring's."""
    saved = min(teacher.folder.rglob(LEXICON), default=None)
    return Lexicon.load(saved.parent) if saved else Lexicon.read(ABUSE)


def _unlabelled(
    file: Path, column: str | None, recipe: Recipe, splits: Splits | None, origin: Origin
) -> list[str]:
    """Read distinct raw posts, less copies of held-out ones, in the order of their digests."""
    read = map(origin.as_released, texts_in([file], column, flag="--text-column"))
    distinct = {words: text for text in read if (words := clean(text, recipe.cleaning))}
    texts = sorted(distinct.values(), key=fingerprint)
    texts = [*compress(texts, splits.unrelated(texts))] if splits else texts
    if len(texts) < _LEAST_POSTS:
        raise InputError(
            f"A student needs {_LEAST_POSTS} different posts that its teacher was not tested on, "
            f"and {file.name} has {len(texts)}: give a larger file."
        )
    return texts


def _at_most(most: int, texts: list[str]) -> list[str]:
    if len(texts) > most:
        log.warning(
            "The teacher labels %s of the %s posts: --set student.max_posts=N takes more.",
            f"{most:,}",
            f"{len(texts):,}",
        )
    return texts[:most]


def _model_labelled(
    texts: Sequence[str], targets: np.ndarray, teacher: ModelInfo, file: Path
) -> Splits:
    log.warning(
        "%s is not here, so the student is scored against the labels of %s. That measures how "
        "well it imitates, and not how often it is right.",
        "Its teacher's training data" if teacher.imported else teacher.release,
        teacher.name,
    )
    posts = [Example(str(at), text, int(targets[at].argmax())) for at, text in enumerate(texts)]
    if len({post.label for post in posts}) == 1:
        raise InputError(
            f"{teacher.name} calls every post of {file.name} {teacher.labels[posts[0].label]}, so "
            "a student could learn nothing from them: give a file with other posts too."
        )
    placed = split_posts(posts, copy_groups(texts), "distil", {})
    train, validation, test = (
        [*compress(posts, (split == name for split in placed))] for name in SPLITS
    )
    origin = Origin(
        None,
        fingerprint(posts),
        file.name,
        masked=teacher.release.masked,
        labelled_by=teacher.name,
        credits=teacher.release.credits,
    )
    splits = Splits(teacher.task, train, validation, test, origin)
    splits.check()
    return splits
