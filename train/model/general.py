"""The general detectors need no project: each is trained at its first use, in the user's cache."""

import logging
from collections.abc import Generator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from ...core import InputError
from ...core.config import read_toml
from ...core.files import remembered_sha256, remove, user_cache
from ...corpus import corpora_to_download, known_corpus
from ..data.public import general_splits
from ..data.splits import fingerprint
from ..data.word_lists import WORD_LISTS
from ..neural.settings import Transformer
from ..recipes.catalogue import list_recipes
from ..recipes.recipe import Recipe
from .record import PREDICTIONS, damaged_files, read_info
from .run import run_recipe
from .storage import save_model

log = logging.getLogger("saring")

FIRST_USE = Path(__file__).with_name("first_use.toml")


def general_recipes() -> dict[str, Recipe]:
    """Give the built-in recipes that learn from public corpora alone, by name."""
    return {recipe.name: recipe for recipe in list_recipes() if recipe.stage.task}


def cached_folder(recipe: Recipe) -> Path:
    """Give the model's place in the cache, which changes with anything that it is made from."""
    corpora = [*map(known_corpus, _corpora(recipe))]
    digests = [*recipe.file_digests(), *map(remembered_sha256, WORD_LISTS)]
    key = fingerprint(version("saring"), recipe.values(), digests, corpora)
    return user_cache() / "models" / key[:24] / recipe.name


def is_trained(recipe: Recipe) -> bool:
    """Whether all of the model is there. A system may clear any part of a cache."""
    folder = cached_folder(recipe)
    with suppress(InputError, OSError):
        return not damaged_files(read_info(folder)) and (folder / PREDICTIONS).is_file()
    return False


def trained_folder(recipe: Recipe) -> Path:
    """Give the model's folder, after training it if need be."""
    folder = cached_folder(recipe)
    if is_trained(recipe):
        return folder
    recipe.kind.check_installed(recipe)
    with _one_at_a_time(folder):
        if not is_trained(recipe):
            log.warning("%s", _plan(recipe))
            remove(folder)
            splits = general_splits(recipe.stage)
            with run_recipe(recipe, splits, user_cache(), owner=f"models/{recipe.name}") as run:
                save_model(folder, recipe, splits, run, replace=False)
            log.info("%s is trained. Its card has the corpora's terms: %s", recipe.name, folder)
    return folder


@contextmanager
def _one_at_a_time(folder: Path) -> Generator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.parent.with_suffix(".lock"))
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        log.warning("Another command is training %s. This one goes on after that.", folder.name)
        held = lock.acquire()
    with held:
        yield


def _plan(recipe: Recipe) -> str:
    """Say what training will download, and how long it will take."""
    costs = read_toml(FIRST_USE)
    sizes = costs["megabytes"]
    encoders = [
        encoder.name
        for encoder in recipe.encoders.values()
        if isinstance(encoder, Transformer) and not _is_downloaded(encoder)
    ]
    downloads = [
        f"{name} ({sizes[name]:,} MB)" if name in sizes else name
        for name in (*encoders, *corpora_to_download(_corpora(recipe)))
    ]
    fetches = f"downloads {', '.join(downloads)}" if downloads else "downloads nothing"
    minutes = costs["minutes"].get(recipe.name)
    trains = f"for about {minutes} minutes on two cores" if minutes else "on this computer"
    return (
        f"This is the first use of {recipe.name}. It {fetches}, and trains {trains}, or less if "
        f"its shared stage is begun. It is then kept in {user_cache()}, and starts at once."
    )


def _is_downloaded(encoder: Transformer) -> bool:
    """Its weights tell, since an interrupted download leaves the small files."""
    from huggingface_hub import try_to_load_from_cache

    return Path(encoder.name).expanduser().is_dir() or any(
        isinstance(try_to_load_from_cache(encoder.name, weights, revision=encoder.revision), str)
        for weights in ("model.safetensors", "pytorch_model.bin")
    )


def _corpora(recipe: Recipe) -> list[str]:
    return [*dict.fromkeys(corpus.name for corpus in recipe.stage.corpora)]
