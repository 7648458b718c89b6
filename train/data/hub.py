"""A dataset on the Hugging Face Hub, as splits to train on."""

import logging
import re
from collections.abc import Container
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...core import InputError, Project, ServerError
from ...core.errors import some
from ...core.tables import ID, LABEL, TEXT, Table
from ...corpus import list_releases, read_release, refuse_withdrawn
from .splits import (
    Example,
    Origin,
    Splits,
    copy_groups,
    fingerprint,
    label_question,
    split_posts,
    splits_of,
)

log = logging.getLogger("saring")
_MOST_LABELS = 100
_CARD = "README.md"
_WITH_CONFIG = re.compile(r"(..+):([^:/\\]+)")
# Pairs of a post's id and its split.
Placed = Container[tuple[str, str]]


def hub_splits(
    dataset: str,
    revision: str | None,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    known: Placed = (),
    project: Project | None = None,
) -> Splits:
    """Load the splits of a Hub dataset or a folder. A published release keeps its digest.

    `dataset` may end in a colon and the name of a configuration. `known` gives the posts that a
    stored model set aside, in place of splitting anew. A `project` knows its own releases' threads.
    """
    named = None if Path(dataset).expanduser().is_dir() else _WITH_CONFIG.fullmatch(dataset)
    source, config = named.groups() if named else (dataset, None)
    local = Path(source).expanduser()
    if local.is_dir():
        refuse_withdrawn(local.resolve())
        if revision:
            raise InputError(f"{source} is a folder, which has no revisions: leave out --revision.")
        folder, name, commit = local, local.resolve().name + dataset.removeprefix(source), None
        chosen = _configuration(folder, source, config)
    else:
        card = _download(source, revision, [_CARD])
        # A download's folder is named after its commit, which, unlike a branch, cannot move.
        name, commit, chosen = dataset, card.name, _configuration(card, source, config)
        folder = _download(source, commit, _needed(chosen.get("data_files")))
    if _is_release(folder) and not (text_column or label_column):
        release = read_release(folder)
        if project and any(listed.digest == release.digest for listed in list_releases(project)):
            release = replace(release, project=project)
        splits = splits_of(release)
        origin = replace(splits.origin, dataset=name, revision=commit)
        return replace(splits, origin=origin, stated_leakage=release.manifest.get("leakage"))
    labels, parts = _read(folder, name, chosen, text_column, label_column)
    (train, validation, test), copies = _completed(parts, name, known)
    origin = Origin(None, fingerprint(labels, train, validation, test), name, commit)
    return Splits(label_question(labels), train, validation, test, origin, near_copies=copies)


def _is_release(folder: Path) -> bool:
    manifest = folder / "manifest.json"
    return manifest.is_file() and b'"seal"' in manifest.read_bytes()


def _configuration(folder: Path, dataset: str, name: str | None) -> dict[str, Any]:
    """The arguments with which `load_dataset` reads one of the configurations on the card."""
    from datasets.data_files import sanitize_patterns
    from datasets.utils.metadata import MetadataConfigs
    from huggingface_hub import DatasetCard
    from yaml import YAMLError

    configs, default = MetadataConfigs(), None
    try:
        if (folder / _CARD).is_file():
            metadata: Any = DatasetCard.load(folder / _CARD).data
            configs = MetadataConfigs.from_dataset_card_data(metadata)
            default = configs.get_default_config_name()
    except (ValueError, YAMLError) as error:
        raise _unloadable(dataset, error) from error
    if name is None and len(configs) < 2:
        return {}
    if not configs:
        raise InputError(f"{dataset} has no configurations: leave out :{name}.")
    if (name := name or default or "") not in configs:
        raise InputError(
            f"{dataset} has the configurations {some(configs, 30)}: name one, as in "
            f"--dataset {dataset}:{next(iter(configs))}."
        )
    # Where any configuration names a folder in place of its files, datasets needs them all.
    if any("data_files" not in config or "data_dir" in config for config in configs.values()):
        return {"name": name}
    return {"name": name, "data_files": sanitize_patterns(configs[name]["data_files"])}


def _needed(data_files: dict[str, list[str]] | None) -> list[str] | None:
    """Patterns of the files to download, or None for all. The client's globs differ past a `*`."""
    if not data_files:
        return None
    paths = (path.removeprefix("./") for split in data_files.values() for path in split)
    return [_CARD, *(re.sub(r"[*?\[].*", "*", path) for path in paths)]


def _unloadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be loaded ({str(error).splitlines()[0]}): "
        "download one of its files, and use `saring corpus import`."
    )


def _download(dataset: str, revision: str | None, patterns: list[str] | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(
                dataset, repo_type="dataset", revision=revision, allow_patterns=patterns
            )
        )
    except Exception as error:  # The Hub's client has no one base for its errors.
        raise ServerError(
            f"The dataset {dataset} could not be downloaded at {revision or 'main'} "
            f"({type(error).__name__}): check its name, the revision and the connection, "
            "and set HF_TOKEN if it is private or gated."
        ) from error


def _read(
    folder: Path,
    name: str,
    config: dict[str, Any],
    text_column: str | None,
    label_column: str | None,
) -> tuple[tuple[str, ...], dict[str, list[Example]]]:
    import datasets
    from datasets.exceptions import DatasetsError

    datasets.disable_progress_bars()
    # A cache of its own, because datasets would give a changed folder's old rows.
    with TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        try:
            loaded: Any = datasets.load_dataset(
                str(folder), cache_dir=cache, keep_in_memory=True, **config
            )
        except (OSError, ValueError, RuntimeError, DatasetsError) as error:
            raise _unloadable(name, error) from error
    if "train" not in loaded:
        raise InputError(f"{name} has no train split, only {some(loaded)}: choose another.")
    header = Table(Path(name), loaded["train"].column_names, iter(()))
    text, label = header.column(TEXT.named(text_column)), header.column(LABEL.named(label_column))
    key = header.first(ID) or ""
    rows = {split: part.to_list() for split, part in loaded.items()}
    names = getattr(loaded["train"].features[label], "names", None)
    # Unlabelled rows, such as those of a hidden test set, are None or, under names, -1.
    given = {row[label] for part in rows.values() for row in part} - {None}
    values = range(len(names)) if names else sorted(given)
    if len(values) > _MOST_LABELS:
        raise InputError(
            f"The column {label} of {name} has over {_MOST_LABELS} values: "
            "name the labels' column with --label-column."
        )
    index = {value: place for place, value in enumerate(values)}
    return tuple(map(str, names or values)), {
        split: [
            Example(str(row.get(key, f"{split}-{number}")), str(row[text]), index[row[label]])
            for number, row in enumerate(part)
            if row[label] in index and row[text] is not None
        ]
        for split, part in rows.items()
    }


def _completed(
    parts: dict[str, list[Example]], name: str, known: Placed
) -> tuple[list[list[Example]], str | None]:
    """Give train, validation and test, and any leakage between them.

    The authors' splits stay, so that their figures compare.
    """
    train = sorted(parts["train"], key=lambda post: (post.label, fingerprint(post.text)))
    given = {"validation": parts.get("validation") or parts.get("dev"), "test": parts.get("test")}
    held_out = [post.text for posts in given.values() for post in posts or ()]
    groups = copy_groups([*held_out, *(post.text for post in train)])[len(held_out) :]
    copies = None
    if leaks := {at: "train" for at, first in enumerate(groups) if first < len(held_out)}:
        copies = f"{len(leaks):,} training posts are copies or near copies of held-out ones."
        log.warning(
            "Data leakage in the splits of %s: %s `saring corpus import` and a release would keep "
            "them together.",
            name,
            copies,
        )
    drawn = dict(zip(train, split_posts(train, groups, "hub", leaks), strict=True))
    for part in [part for part, posts in given.items() if not posts]:
        log.warning("%s has no %s split, so a tenth of train is set aside.", name, part)
        if known:
            aside = {post for post in train if (post.id, part) in known}
        else:
            aside = {post for post in train if drawn[post] == part}
        given[part] = [post for post in train if post in aside]
        train = [post for post in train if post not in aside]
    return [train, given["validation"] or [], given["test"] or []], copies
