"""A project: the folder that holds one corpus."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from ..guidelines import guideline_for
from .errors import ProjectError
from .files import write_text
from .settings import Settings, read_settings, settings_text
from .store import Database, migrate, transaction

SETTINGS = "saring.toml"
DATABASE = "corpus.db"
GUIDELINE = "guideline.md"

PathLike = str | Path


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @property
    def database(self) -> Path:
        return self.root / DATABASE

    @property
    def guideline(self) -> Path:
        return self.root / GUIDELINE

    @property
    def rounds(self) -> Path:
        return self.root / "rounds"

    @property
    def releases(self) -> Path:
        return self.root / "releases"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def cache(self) -> Path:
        """What can be computed again. It is left out of backups, and safe to delete."""
        return self.root / "cache"

    def read(self) -> AbstractContextManager[Database]:
        return transaction(self.database, write=False)

    def write(self) -> AbstractContextManager[Database]:
        """A transaction that commits if its block ends without an exception."""
        return transaction(self.database, write=True)


def init_project(folder: PathLike, labels: Sequence[str] | None = None) -> Project:
    """Make `folder` a project. Files that are already in it are left alone."""
    root = Path(folder).resolve()
    settings = Settings() if labels is None else Settings(labels=tuple(labels))
    if (root / SETTINGS).exists():
        raise ProjectError(f"{root} is already a project: see `saring status` there.")
    root.mkdir(parents=True, exist_ok=True)
    migrate(root / DATABASE)
    if not (root / GUIDELINE).exists():
        write_text(root / GUIDELINE, guideline_for(settings.labels))
    # Last, because this file is what marks a project.
    write_text(root / SETTINGS, settings_text(settings))
    return Project(root, settings)


def open_project(folder: PathLike | None = None) -> Project:
    """Open the project in `folder`; by default the current folder or the nearest above it."""
    start = Path(folder or ".").resolve()
    places = [start] if folder else [start, *start.parents]
    root = next((place for place in places if (place / SETTINGS).is_file()), None)
    if root is None:
        raise ProjectError(
            f"{start} is not a Saring project: make one with `saring init DIR`, "
            "or name one with `saring -C DIR`."
        )
    if not (root / DATABASE).is_file():
        raise ProjectError(f"{root} has lost its {DATABASE}: bring it back with `saring restore`.")
    migrate(root / DATABASE)
    return Project(root, read_settings(root / SETTINGS))
