"""The public corpora that Saring knows: their files, their posts, and importing them."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core import InputError, Project, init_project
from ..core.config import build, read_toml
from ..core.errors import some, suggest
from ..core.files import user_cache, write_json
from ..core.labels import fold
from ..core.posts.reading import Reading
from ..core.progress import task
from ..core.project import PathLike
from ..core.tables import LABEL, TEXT, Role, Row, Table, open_content, read_table
from ..core.text import mask
from . import store
from .downloads import Pinned, given_copy, is_here, obtain
from .given_labels import ImportedCorpus, adopt_labels
from .imports import SPLIT_NAMES, import_table
from .selection import select_rows

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Known(Pinned):
    """A public corpus that Saring can fetch. public.toml explains the keys."""

    credit: str
    terms: str
    language: str
    text: str
    label: str
    labels: dict[str, str]
    header: bool = True
    caution: str = ""
    held_out: dict[str, Pinned] = field(default_factory=dict)
    samples: dict[str, Pinned] = field(default_factory=dict)
    only: dict[str, str] = field(default_factory=dict)
    test_only: bool = False
    recode: str = ""
    noise: str = ""

    @property
    def files(self) -> dict[str, Pinned]:
        """By split, where the authors give a file for each, and then any further samples."""
        return {"train": self} | self.held_out | self.samples

    @property
    def roles(self) -> tuple[Role, Role]:
        return TEXT.named(self.text), LABEL.named(self.label)

    def table(self, paths: Mapping[str, Path]) -> Table:
        """The rows of all its `files`, with a `split` column if those are the splits."""
        tables = {split: self._read(path) for split, path in paths.items()}
        rows = [
            Row(number, cells | {"split": split} if self.held_out else cells)
            for split, table in tables.items()
            for number, cells in table.all_rows()
            if all(word in cells[column] for column, word in self.only.items())
        ]
        if self.samples:
            rows = [*{row.cells[self.text]: row for row in rows}.values()]
        return Table(paths["train"], [*rows[0].cells], iter(rows))

    def _read(self, path: Path) -> Table:
        content = open_content(path)
        if self.recode:
            text = content.data.decode(self.recode).replace("\r", " ")
            content = replace(content, data=text.encode())
        columns = None if self.header else [self.text, self.label]
        return read_table(content, TEXT.named(self.text), columns=columns)


def known_corpora() -> dict[str, Known]:
    path = Path(__file__).with_suffix(".toml")
    entries = read_toml(path)
    return {
        name: build(Known, entries.get(entry.pop("part_of", ""), {}) | entry, path.name)
        for name, entry in entries.items()
    }


def known_corpus(name: str) -> Known:
    if name not in (corpora := known_corpora()):
        raise InputError(f"Saring knows no corpus {name!r}: {suggest(name, corpora)}")
    return corpora[name]


def corpora_to_download(names: Iterable[str]) -> list[str]:
    """Name those that are in neither SARING_CORPORA nor the cache. Parts of one count once."""
    by_file: dict[str, str] = {}
    for name in sorted(names, key=lambda name: bool(known_corpus(name).only)):
        by_file.setdefault(known_corpus(name).sha256, name)
    return [
        name
        for name in by_file.values()
        if not all(map(is_here, known_corpus(name).files.values()))
    ]


def without_noise(texts: Iterable[str]) -> list[str]:
    """The texts as those of a public corpus are given for training, not as they are fetched."""
    patterns = dict.fromkeys(known.noise for known in known_corpora().values() if known.noise)
    noise = re.compile("|".join(patterns))
    return [noise.sub(" ", text).strip() or text for text in texts]


@dataclass(frozen=True)
class Fetched(ImportedCorpus):
    """A public corpus that was imported, with its credit and its terms of use."""

    name: str
    credit: str
    terms: str


def fetch_corpus(
    project: Project,
    name: str,
    *,
    file: PathLike | None = None,
    mapping: Mapping[str, str] | None = None,
    mirror: str | None = None,
) -> Fetched:
    """Download a known corpus, or take it from `file`, check its digest, and import it.

    A project that has not used its labels yet takes on the corpus's. Otherwise `mapping` can
    translate them into the project's. The authors' own splits, where they give any, are kept.
    """
    name = name.lower()
    known = known_corpus(name)
    if file and mirror:
        raise InputError("With --from nothing is downloaded: leave out either it or --mirror.")
    labels = dict(known.labels)
    for old, new in (mapping or {}).items():
        meant = [
            raw for raw, label in known.labels.items() if fold(old) in (fold(label), fold(raw))
        ]
        if not meant:
            cure = suggest(old, known.labels.values())
            raise InputError(f"--map {old}={new} names no label of {name}: {cure}")
        labels |= dict.fromkeys(meant, new)
    with project.read() as db:
        in_use = store.labels_in_use(db)
    lacking = [label for label in labels.values() if label not in project.settings.labels]
    if lacking and (in_use or mapping):
        raise InputError(
            f"{name} has the label {some(lacking)}, which this project lacks: translate it with "
            f"--map {lacking[0]}=LABEL, or fetch it into a new project."
        )
    paths = {
        split: given_copy(pinned, Path(file), beside=len(known.files) > 1)
        if file
        else obtain(pinned, mirror)
        for split, pinned in known.files.items()
    }
    if lacking:
        project = adopt_labels(project, list(labels.values()))
    table, credit = known.table(paths), (known.credit, known.terms, known.language)
    (text, label), has_splits = known.roles, "split" in table.columns
    imported = import_table(
        project, table, name, Reading(text), label, labels, credit, keep_splits=has_splits
    )
    if known.caution:
        log.warning("%s Take care before you mix it with other labels.", known.caution)
    return Fetched(**vars(imported), name=name, credit=known.credit, terms=known.terms)


@dataclass(frozen=True)
class PublicPost:
    """A post of a public corpus.

    `text` is masked, `label` has our name for it, and `cells` are the row as published.
    """

    id: str
    text: str
    label: str
    split: str
    cells: dict[str, str]


def public_posts(name: str) -> list[PublicPost]:
    """Each post, in its authors' split or else in the one that a new project's release gives it."""
    known = known_corpus(name)
    with task(f"Reading {name}"):
        table = known.table({split: obtain(file) for split, file in known.files.items()})
        rows, text, label = table.all_rows(), *map(table.column, known.roles)
        texts = [mask(row.cells[text]) for row in rows]
        if known.test_only or "split" in table.columns:
            splits = [SPLIT_NAMES[row.cells.get("split", "test")] for row in rows]
        else:
            splits = _released_splits(known, replace(table, rows=iter(rows)), texts)
    labels = {fold(raw): ours for raw, ours in known.labels.items()}
    texts = [re.sub(known.noise, " ", masked) for masked in texts] if known.noise else texts
    return [
        PublicPost(f"{name}-{at + 1}", texts[at], labels[fold(cells[label])], split, cells)
        for at, ((_, cells), split) in enumerate(zip(rows, splits, strict=True))
        if split and texts[at].strip()
    ]


def _released_splits(known: Known, table: Table, texts: list[str]) -> list[str | None]:
    """Split as a release does, so that every model is tested on the same posts.

    A release has one row for copies, and none for a text whose labels conflict: those get None.
    """
    kept = user_cache() / "corpora" / known.sha256[:16] / f"splits-{version('saring')}.json"
    if not kept.is_file():
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            project = init_project(Path(scratch)).with_setting("labels", [*known.labels.values()])
            text, label = known.roles
            import_table(
                project, table, "corpus", Reading(text), label, known.labels, ("", "", None)
            )
            with project.write() as db:
                rows = select_rows(project, db, era=1, as_given=False).rows
        split_of = {row["text"]: row["split"] for row in rows}
        write_json(kept, [split_of.pop(text, None) for text in texts])
    return json.loads(kept.read_bytes())
