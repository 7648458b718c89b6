"""The catalogue of public corpora, and how each one's files are read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...core import InputError
from ...core.config import build, read_toml
from ...core.errors import suggest
from ...core.tables import LABEL, TEXT, Role, Row, Table, open_content, read_table


@dataclass(frozen=True)
class Pinned:
    """A file on GitHub, as OWNER/REPOSITORY/COMMIT/PATH."""

    path: str
    sha256: str


@dataclass(frozen=True)
class Known(Pinned):
    """A public corpus that Saring can fetch. known.toml explains the keys."""

    credit: str
    terms: str
    language: str
    text: str
    label: str
    labels: dict[str, str]
    header: bool = True
    caution: str = ""
    held_out: dict[str, Pinned] = field(default_factory=dict)
    only: dict[str, str] = field(default_factory=dict)
    test_only: bool = False
    recode: str = ""
    noise: str = ""

    @property
    def files(self) -> dict[str, Pinned]:
        """By split, where the authors give a file for each."""
        return {"train": self} | self.held_out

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


def without_noise(texts: Iterable[str]) -> list[str]:
    """The texts as those of a public corpus are given for training, not as they are fetched."""
    patterns = dict.fromkeys(known.noise for known in known_corpora().values() if known.noise)
    noise = re.compile("|".join(patterns))
    return [noise.sub(" ", text).strip() or text for text in texts]
