"""A project: the folder that holds one corpus."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from ..guidelines import BACKGROUND, CONSENT, SCHEMES, guideline_for
from .config import build
from .errors import InputError, ProjectError, StorageError, suggest
from .files import write_text
from .questions import Question
from .settings import Settings, read_settings, settings_text
from .statement import write_statement
from .store import WAIT_SECONDS, Database, lock, migrate, transaction
from .tables import decode

SETTINGS = "saring.toml"
DATABASE = "corpus.db"
GUIDELINE = "guideline.md"
LOCK = ".lock"
USE_LOCK = ".use.lock"

PathLike = str | Path


@dataclass(frozen=True)
class Project:
    """A project's folder with its settings, and the way to its database."""

    root: Path
    settings: Settings

    @property
    def database(self) -> Path:
        return self.root / DATABASE

    @property
    def guideline(self) -> Path:
        return self.root / GUIDELINE

    @property
    def consent(self) -> Path:
        return self.root / "consent.md"

    @property
    def background(self) -> Path:
        return self.root / "background.toml"

    @property
    def statement(self) -> Path:
        return self.root / "statement.xlsx"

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
    def encoders(self) -> Path:
        return self.root / "encoders"

    @property
    def experiments(self) -> Path:
        return self.root / "experiments"

    @property
    def cache(self) -> Path:
        """What can be computed again. It is left out of backups, and safe to delete."""
        return self.root / "cache"

    @property
    def transfers(self) -> Path:
        """Files on their way to or from the researcher's browser."""
        return self.cache / "transfers"

    def read(self) -> AbstractContextManager[Database]:
        return transaction(self.database, write=False)

    def write(self, *, patient: bool = False) -> AbstractContextManager[Database]:
        """A transaction that commits if its block ends without an exception.

        One that holds something which cannot be had again is `patient`, and outwaits other writers.
        """
        return transaction(self.database, write=True, patient=patient)

    @contextmanager
    def alone(self) -> Generator[None]:
        """For work that spans transactions and files: one such command runs at a time."""
        from filelock import FileLock, Timeout

        try:
            held = FileLock(self.root / LOCK, is_singleton=True).acquire(timeout=WAIT_SECONDS)
        except Timeout:
            raise ProjectError(
                "Another command is working on this project: run this one when it has finished."
            ) from None
        with held:
            yield

    def in_use(self) -> AbstractContextManager[object]:
        """For work that reads posts and writes files from them. Nothing is erased meanwhile."""
        busy = "Posts are being erased from this project: run this again when that has finished."
        try:
            return lock(self.root / USE_LOCK, shared=True, busy=busy)
        except StorageError:
            # Where the lock cannot be made, nothing can be erased either.
            return nullcontext()

    def out_of_use(self) -> AbstractContextManager[object]:
        """For erasing: wait until nothing has the project `in_use`, and keep it so."""
        busy = (
            "Another command, such as a training, is using this project: "
            "stop it or let it finish, and run this again."
        )
        return lock(self.root / USE_LOCK, shared=False, busy=busy)

    def with_setting(self, key: str, value: object) -> "Project":
        return self.with_settings({key: value})

    def with_settings(self, changes: Mapping[str, object]) -> "Project":
        """Change dotted keys in saring.toml, keeping its comments, and open the project anew."""
        import tomlkit

        path = self.root / SETTINGS
        document = tomlkit.parse(decode(path.read_bytes(), path))
        for key, value in changes.items():
            section, (*parents, name) = document, key.split(".")
            for parent in parents:
                section = section.setdefault(parent, {})
            section[name] = value
        write_text(path, tomlkit.dumps(document))
        return Project(self.root, read_settings(path))


def init_project(
    folder: PathLike,
    labels: Sequence[str] | None = None,
    questions: Sequence[Question] = (),
    *,
    scheme: str | None = None,
) -> Project:
    """Make `folder` a project. Files that are already in it are left alone.

    A built-in `scheme` brings its labels and its questions.
    """
    if scheme is not None:
        if labels is not None:
            raise InputError("A scheme brings its own labels: give --scheme or --labels, not both.")
        if scheme not in SCHEMES:
            raise InputError(f"There is no scheme {scheme!r}: {suggest(scheme, SCHEMES)}")
        labels, listed = SCHEMES[scheme].names, SCHEMES[scheme].questions
        questions = [*(build(Question, entry, "The scheme") for entry in listed), *questions]
    root = Path(folder).resolve()
    settings = Settings(
        Settings.labels if labels is None else tuple(labels), questions=(*questions,)
    )
    if (root / SETTINGS).exists():
        raise ProjectError(f"{root} is already a project: see `saring status` there.")
    root.mkdir(parents=True, exist_ok=True)
    migrate(root / DATABASE)
    project = Project(root, settings)
    texts = {
        project.guideline: guideline_for(
            settings.labels, [question.name for question in questions]
        ),
        project.consent: CONSENT,
        project.background: BACKGROUND,
    }
    for path, text in texts.items():
        if not path.exists():
            write_text(path, text)
    if not project.statement.exists():
        write_statement(project.statement)
    # Last, because this file is what marks a project.
    write_text(root / SETTINGS, settings_text(settings))
    return project


def project_root(folder: PathLike | None = None) -> Path | None:
    """The folder that `open_project` would open, if there is one."""
    start = Path(folder or ".").resolve()
    places = [start] if folder else [start, *start.parents]
    return next((place for place in places if (place / SETTINGS).is_file()), None)


def open_project(folder: PathLike | None = None) -> Project:
    """Open the project in `folder`; by default the current folder or the nearest above it."""
    if (root := project_root(folder)) is None:
        raise ProjectError(
            f"{Path(folder or '.').resolve()} is not a Saring project: make one with "
            "`saring init DIR`, or name one with `saring -C DIR`."
        )
    if not (root / DATABASE).is_file():
        raise ProjectError(f"{root} has lost its {DATABASE}: bring it back with `saring restore`.")
    project = Project(root, read_settings(root / SETTINGS))
    # A project on a read-only or full disk can still be read and backed up.
    with suppress(StorageError):
        migrate(root / DATABASE, labels=project.settings.labels)
    return project
