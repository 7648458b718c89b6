"""The corpora that detectors are measured on, each as a project in a work folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import data_file

from saring import collect, corpus
from saring.core import Project, init_project, open_project
from saring.core.text.cleaning import DEFAULT_STEPS

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STRICT = ["links", "stumps", "placeholders", "lower-case", "a-z-only"]


@dataclass(frozen=True)
class Section:
    """A corpus with a protocol.

    `as_given` keeps every row and lets near-duplicates fall on both sides, as the papers did.
    """

    corpus: str
    file: str
    as_given: bool
    settings: dict[str, Any] = field(default_factory=dict)
    folds: bool = False

    def commands(self) -> list[str]:
        """What a user types for the same release and protocol."""
        return [
            f"saring corpus fetch {self.corpus}",
            "saring corpus release 1.0.0" + " --as-given" * self.as_given,
            "saring train COMMAND --release 1.0.0"
            + " --ungrouped" * self.as_given
            + as_flags(self.settings),
        ]


def as_flags(settings: dict[str, Any]) -> str:
    def typed(value: Any) -> str:
        return ",".join(value) if isinstance(value, list) else str(value)

    return "".join(f" --set {key}={typed(value)}" for key, value in settings.items())


SECTIONS = {
    "hatem-published": Section("hatem", "hatem.csv", True, {"cleaning": ["lower-case"]}),
    "hatem-strict": Section("hatem", "hatem.csv", False, {"cleaning": STRICT}),
    "davidson": Section("davidson", "davidson.csv", True),
    "l-hsab": Section("l-hsab", "l-hsab.tsv", False, {"cleaning": list(DEFAULT_STEPS)}, folds=True),
}


def project_for(name: str, work: Path) -> Project:
    """It has the release 1.0.0."""
    section, folder = SECTIONS[name], work / name
    if not (folder / "releases" / "1.0.0").exists():
        project = open_project(folder) if folder.exists() else init_project(folder)
        corpus.fetch_corpus(project, section.corpus, file=data_file(f"labelled/{section.file}"))
        corpus.make_release(open_project(folder), "1.0.0", as_given=section.as_given)
    return open_project(folder)


def malay_posts(work: Path) -> Path:
    """A table of the raw tweets that the filters keep."""
    if not (path := work / "malay.csv").exists():
        folder = work / "raw"
        project = open_project(folder) if folder.exists() else init_project(folder)
        collect.import_posts(project, [data_file("raw/mixed-tweets.csv")])
        collect.filter_posts(project)
        collect.export_posts(project, path, status="kept")
    return path


def indonesian() -> dict[str, Any]:
    """The settings that add Ibrohim and Budi's corpus."""
    return {
        "outside.files": [str(data_file("labelled/indonesian-hate.csv"))],
        "outside.label_column": "HS",
        "outside.map": ["0=non-hate", "1=hate"],
    }
