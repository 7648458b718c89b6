"""Domain-adaptive pretraining: masked language modelling on posts that nobody has labelled."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import msgspec

from ..collect import kept_texts
from ..core import InputError, Project, ProjectError, Tabular
from ..core.errors import some
from ..core.extras import require_extra
from ..core.files import aside, check_name, drafts_of, remove, write_json
from ..core.tables import TableSource
from ..corpus import open_release
from .data.job import distinct_cleaned, texts_in
from .data.splits import Origin, are_copies, fingerprint
from .model.checkpoints import workspace
from .neural.schedule import Epoch
from .neural.settings import Training, Transformer
from .recipes.catalogue import leaves, load_recipe
from .recipes.recipe import Recipe

log = logging.getLogger("saring")

RECORD = "adaptation.json"
LEAST_POSTS = 50
_MOST_HELD_OUT = 500
_ADAPTING_USES = re.compile(
    r"description|seed|cleaning|max_tokens|transformer\.(revision|layers|tuned_layers|trim)"
    r"|training\.(?!class_weights|focal_gamma|soft_labels|label_smoothing|robust_q)\w+"
)
_TRAINING = Training(
    epochs=1,
    batch_size=32,
    learning_rate=1e-4,
    weight_decay=0.01,
    clip=1,
    warm_up=0.06,
    decay="linear",
    monitor="loss",
)


@dataclass(frozen=True)
class Adaptation(Tabular):
    """An encoder that `adapt` has saved in `folder`, and how much it learned.

    `copies` counts the posts left out for being in `release`. The losses are on held-out posts, as
    is `guessed`, the accuracy on masked tokens.
    """

    folder: Path
    encoder: str
    release: Origin
    posts: int
    copies: int
    loss_before: float
    loss_after: float
    guessed_before: float
    guessed_after: float
    seconds: float


def adapt(
    project: Project,
    encoder: str | Path,
    *,
    release: str,
    unlabelled: Sequence[TableSource] = (),
    name: str = "adapted",
    settings: Mapping[str, Any] | None = None,
) -> Adaptation:
    """Go on pretraining `encoder` as a masked language model, and keep it as encoders/NAME.

    It reads the `unlabelled` files, or else the project's kept posts. No post of `release` is among
    them, so that any split of it stays a fair test. An interrupted call goes on where it was.
    """
    require_extra("neural", "Adapting")
    base = Recipe("adapt", max_tokens=64, transformer=Transformer(str(encoder)), training=_TRAINING)
    recipe = load_recipe(base, settings=settings)
    unchanged = dict(leaves(base.all_values()))
    changed = (key for key, value in leaves(recipe.all_values()) if unchanged.get(key) != value)
    if idle := [key for key in changed if not _ADAPTING_USES.fullmatch(key)]:
        raise InputError(f"Adapting does not use {some(idle)}: give that to `saring train fit`.")
    folder = project.encoders / check_name(name, "an encoder (see --name)")
    if folder.exists():
        raise ProjectError(f"There is already an encoder named {name}: choose another --name.")
    with project.in_use():
        done = _adapt(project, recipe, release, unlabelled, folder)
    if done.guessed_after <= done.guessed_before:
        log.warning("%s predicts masked tokens no better: give it more posts or steps.", name)
    return done


def _adapt(
    project: Project, recipe: Recipe, release: str, files: Sequence[TableSource], folder: Path
) -> Adaptation:
    opened = open_release(project, release)
    origin = Origin.of(opened)
    read = texts_in(files) if files else kept_texts(project)
    copied = are_copies(read, of=[row["text"] for row in opened.records()])
    fresh = [origin.as_released(text) for text in compress(read, (not copy for copy in copied))]
    texts = sorted(distinct_cleaned(fresh, recipe.cleaning), key=fingerprint)
    if len(texts) < LEAST_POSTS:
        raise InputError(
            f"Adapting needs {LEAST_POSTS} posts that are not in {origin}, and there are "
            f"{len(texts)}: import and filter more, or name a file with --unlabelled."
        )
    held = min(len(texts) // 10, _MOST_HELD_OUT)
    owner = f"encoders/{folder.name}"
    with workspace(project.cache, recipe, texts, owner=owner) as checkpoint, aside(folder) as draft:
        remove(*drafts_of(folder))
        before, history = _train(recipe, texts[held:], texts[:held], checkpoint, draft)
        last = next(epoch for epoch in history if epoch.kept)
        done = Adaptation(
            folder,
            recipe.transformer.name,
            origin,
            posts=len(texts) - held,
            copies=sum(copied),
            loss_before=before[0],
            loss_after=last.validation_loss,
            guessed_before=before[1],
            guessed_after=last.validation_macro_f1,
            seconds=sum(epoch.seconds for epoch in history),
        )
        record = msgspec.to_builtins(done, enc_hook=str)
        del record["folder"]
        write_json(draft / RECORD, record | {"format": 1, "settings": recipe.values()})
    return done


def adapted_for(folder: Path) -> Origin | None:
    """Give the release that was kept out, if `folder` is an encoder that `adapt` wrote."""
    if not (folder / RECORD).is_file():
        return None
    return msgspec.convert(msgspec.json.decode((folder / RECORD).read_bytes())["release"], Origin)


def _train(
    recipe: Recipe, train: list[str], validation: list[str], checkpoint: Path, folder: Path
) -> tuple[tuple[float, float], list[Epoch]]:
    import torch

    from .neural.loop import Trainer, choose_device
    from .neural.objectives import MaskedLanguageModelling
    from .neural.pretrained import load_pretrained, quiet
    from .neural.transformer import TransformerEncoder, freeze_all_but_top

    torch.manual_seed(recipe.seed)
    model, tokenizer = load_pretrained(recipe.transformer, masked_lm=True)
    encoder = TransformerEncoder(model.base_model, tokenizer, frozen=False)
    if recipe.transformer.tuned_layers:
        freeze_all_but_top(model.base_model, recipe.transformer.tuned_layers)
    for module in (model, encoder):
        module.to(choose_device(recipe.training.device))
    tokens = (encoder.tokenize(texts, recipe.max_tokens) for texts in (train, validation))
    objective = MaskedLanguageModelling(model, encoder, *tokens)
    before = objective.validate()
    history = Trainer(model, objective, recipe, checkpoint).run()
    with quiet():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return before, history
