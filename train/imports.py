"""Making a model of a text classifier on the Hugging Face Hub or in a folder."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..core import InputError, Project
from ..core.errors import some
from ..core.extras import require_extra
from ..core.labels import check_labels, fold, is_harmless
from ..core.questions import LABEL_QUESTION, Question, check_questions
from ..core.store import now
from .data.splits import Origin
from .detectors.imported import ImportedDetector, ImportedSettings
from .detectors.neural import CONFIG
from .metrics import Threshold
from .model.record import RECORD, Expectations, ModelInfo
from .model.storage import free_folder, save_imported
from .recipes.recipe import Recipe

log = logging.getLogger("saring")

_HARMFUL = "harmful"
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


def import_model(
    project: Project,
    source: str | Path,
    *,
    name: str,
    harmful: Sequence[str] = (),
    revision: str | None = None,
    multi_label: bool = False,
    question: str | None = None,
    replace: bool = False,
) -> ModelInfo:
    """Keep a text classifier from the Hub, at a `revision`, or from a folder, as models/NAME.

    It gets two labels, the harmless one first. The second has the probability of the classifier's
    `harmful` labels: their sum or, if each has a sigmoid, the highest. `multi_label` says that each
    has, where its config.json does not. With a `question` in place of `harmful`, it keeps all its
    labels, as the options of that. No code that comes with it is run.
    """
    require_extra("neural", "Importing a model")
    from .neural.classifier import MULTI_LABEL, SINGLE_LABEL, SequenceClassifier
    from .neural.pretrained import classifier_config, commit_of, load_classifier

    folder, local = free_folder(project, name, replace), _local(source, revision)
    place = str(local or source)
    commit = None if local else commit_of(place, revision)
    config, shown = classifier_config(place, commit), local.name if local else place
    own = tuple(str(label) for _, label in sorted(config.id2label.items()))
    sigmoid = multi_label or len(own) == 1 or config.problem_type == MULTI_LABEL
    if not multi_label:
        _check_problem_type(config, shown)
    config.problem_type = MULTI_LABEL if sigmoid else SINGLE_LABEL
    several = sigmoid and len(own) > 1
    # One logit's sigmoid is a softmax of two labels.
    own = (f"non-{own[0]}", *own) if len(own) == 1 else own
    chosen = _chosen([harmful] if isinstance(harmful, str) else harmful, own, shown)
    expected = _expectations(config, shown)
    settings = ImportedSettings(shown, commit or "", own, chosen, several, raw=expected is None)
    task = _own_question(settings, question) if question else _harm_question(settings)
    classifier = SequenceClassifier(*load_classifier(place, config, commit))
    recipe = Recipe(
        "imported",
        f"A classifier imported from {settings}.",
        detector="pretrained",
        cleaning=expected.cleaning if expected else (),
        imported=settings,
    )
    info = ModelInfo(
        name=folder.name,
        folder=folder,
        recipe=recipe.name,
        release=Origin.unknown(),
        labels=task.options,
        training_posts=None,
        validation=None,
        test=None,
        collapsed=None,
        threshold=_threshold(expected.threshold, settings) if expected else None,
        history=[],
        seconds=None,
        created=now(),
        versions={},
        files={},
        question=None if task.name == LABEL_QUESTION else task,
        imported=settings,
    )
    with project.in_use():
        return save_imported(info, recipe, ImportedDetector(classifier, settings), replace=replace)


def _local(source: str | Path, revision: str | None) -> Path | None:
    """Give the source's folder, or None if it names a model on the Hub."""
    folder = Path(source).expanduser()
    if not folder.exists():
        if isinstance(source, Path) or not _HUB_NAME.fullmatch(source):
            raise InputError(
                f"There is no folder {source}: check the path or, for a model on the Hub, "
                "give only its name, as in OWNER/MODEL."
            )
        return None
    if (folder / RECORD).is_file() and not (folder / CONFIG).is_file():
        raise InputError(
            f"{source} is a Saring model already: give its path in place of a model's name, "
            "or copy it into the project's models folder."
        )
    if not (folder / CONFIG).is_file():
        raise InputError(
            f"{source} is no folder with a {CONFIG}: name the one that save_pretrained wrote."
        )
    if revision:
        raise InputError(f"{source} is a folder, which has no revisions: leave out --revision.")
    return folder.resolve()


def _check_problem_type(config: Any, source: str) -> None:
    if config.problem_type == "regression":
        raise InputError(
            f"{source} is a regression model, whose scores are no probabilities: choose a "
            "classifier or, if its card says to take the sigmoid of them, add --multi-label."
        )
    in_doubt = config.num_labels > 2 or getattr(config, "function_to_apply", None) == "sigmoid"
    if in_doubt and config.num_labels > 1 and not config.problem_type:
        log.warning(
            "%s does not say whether a post can have several labels, so it gets one, as in "
            "transformers. If its card says multi-label, import it with --multi-label.",
            source,
        )


def _chosen(typed: Sequence[str], labels: Sequence[str], source: str) -> tuple[str, ...]:
    """Give the labels that were typed, in any case, and without a comma that is part of one."""
    known = {fold(label.replace(",", " ")): label for label in labels}
    read = {name: name if name in labels else known.get(fold(name)) for name in typed}
    if strange := [repr(name) for name, label in read.items() if label is None]:
        raise InputError(
            f"{source} has no label {some(strange)}: give --harmful some of {some(labels, 30)}. "
            "Its card should say what they mean."
        )
    return tuple(label for label in labels if label in read.values())


def _harm_question(settings: ImportedSettings) -> Question:
    """Name the two labels so that a file of scores says by itself which is the harmless one.

    One of the classifier's own keeps its name if it keeps its probability, and the name fits.
    """
    harmful = settings.harmful
    others = [label for label in settings.labels if label not in harmful]
    if not harmful:
        raise InputError(
            f"{settings.source} has the labels {some(settings.labels, 30)}: name those to flag "
            "with --harmful LABEL,..., or keep them all with --question Q."
        )
    if not (others or settings.multi_label):
        raise InputError(
            f"{settings.source} gives every post one of {some(harmful, 30)}, so it would flag them "
            "all: leave the harmless ones out of --harmful or, if a post can have several labels "
            "or none, add --multi-label."
        )
    if doubtful := [*filter(is_harmless, harmful)]:
        log.warning(
            "--harmful names the labels to flag, and %s sounds harmless. If it is, import again "
            "without it, and with --replace.",
            some(doubtful),
        )
    # A name such as "not_safe" would be taken for the harmless label's.
    second = harmful[0] if len(harmful) == 1 and not is_harmless(harmful[0]) else _HARMFUL
    keeps_name = len(others) == 1 and not settings.multi_label and is_harmless(others[0])
    first = others[0] if keeps_name else f"non-{second}"
    return Question(LABEL_QUESTION, options=(first, second))


def _own_question(settings: ImportedSettings, name: str) -> Question:
    if settings.harmful:
        raise InputError("--question keeps every label, and --harmful makes two: give only one.")
    check_labels(settings.labels)
    question = Question(name, "multi" if settings.multi_label else "choice", settings.labels)
    if name != LABEL_QUESTION:
        check_questions(settings.labels, [question])
    elif settings.multi_label or not any(map(is_harmless, settings.labels)):
        raise InputError(
            f"A post has one label, and one label's name says that it is harmless. That is not so "
            f"for {settings.source}: use --harmful, or name another --question."
        )
    return question


def _expectations(config: Any, source: str) -> Expectations | None:
    """Only one that Saring exported has any."""
    try:
        return msgspec.convert(getattr(config, "saring", None), Expectations | None)
    except msgspec.ValidationError as error:
        raise InputError(
            f'The key "saring" in the {CONFIG} of {source} is damaged ({error}): export it again.'
        ) from None


def _threshold(threshold: Threshold, settings: ImportedSettings) -> Threshold:
    """A threshold holds only as long as no labels are merged."""
    if not settings.harmful:
        return threshold
    if not isinstance(threshold, float):
        return None
    return threshold if settings.harmful == settings.labels[1:] else 1 - threshold
