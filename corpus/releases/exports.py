"""Giving a release to others: as one table, or on the Hugging Face Hub."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, Project, ServerError, Tabular
from ...core.copies import copying, record_copy
from ...core.project import PathLike
from ...core.tables import check_format, write_table
from ..answers import ANSWER_SHOWN, CONTEXT_SHOWN, columns_of, named_answers
from ..selection import Row
from .card import check_licence
from .public_copy import write_public_copy
from .release import Release
from .withholding import Withholding, release_to_share

_COLUMNS = ("id", "text", "label", "split", "group", "votes", "decided_by")


@dataclass(frozen=True)
class ExportedRelease(Tabular):
    """A release as a table. `withheld` counts rows without text by platform, "" if unknown."""

    output: Path
    rows: int
    without_text: int
    withheld: dict[str, int]


@dataclass(frozen=True)
class Published(Tabular):
    """A release on the Hub. After a dry run, `url` is None."""

    repository: str
    tag: str
    private: bool
    rows: int
    without_text: int
    files: list[str]
    url: str | None
    withheld: dict[str, int]


def export_release(
    project: Project,
    version: str,
    out: PathLike,
    *,
    split: str | None = None,
    with_text: bool = False,
    ids_only: bool = False,
) -> ExportedRelease:
    """Write a release as one CSV, XLSX, JSON-lines or Parquet table, with label names."""
    path = Path(out).resolve()
    check_format(path)
    if path.is_relative_to(project.releases):
        raise InputError(f"A release is never changed: write {path.name} outside releases/.")
    release = release_to_share(project, version)
    rows, withheld = Withholding(project, with_text, ids_only).rows(release.records(split))
    with copying(project, "export", path, version):
        questions = [*release.questions.values()]
        columns = [*_COLUMNS, *(name for question in questions for name in columns_of(question))]
        optional = (ANSWER_SHOWN, CONTEXT_SHOWN, "platform", "metadata")
        columns += [name for name in optional if name in rows[0]]
        named = (_with_names(row, release) | named_answers(row, questions) for row in rows)
        write_table(path, columns, named)
    return ExportedRelease(path, len(rows), withheld.total(), {**withheld})


def publish_release(
    project: Project,
    version: str,
    repository: str,
    *,
    public: bool = False,
    with_text: bool = False,
    ids_only: bool = False,
    dry_run: bool = False,
    endpoint: str | None = None,
) -> Published:
    """Upload a release to the Hub and tag it with its version. The token comes from HF_TOKEN."""
    _check_repository(repository)
    rule, release = Withholding(project, with_text, ids_only), release_to_share(project, version)
    check_licence(release.manifest["licence"], version)
    with tempfile.TemporaryDirectory() as scratch:
        copy, url = write_public_copy(release, Path(scratch), rule), None
        if not dry_run:
            url = _upload(project, Path(scratch), copy.files, repository, version, public, endpoint)
    withheld = copy.withheld
    return Published(
        repository, version, not public, copy.rows, withheld.total(), copy.files, url, {**withheld}
    )


def _with_names(row: Row, release: Release) -> Row:
    votes = [vote | {"label": release.labels[vote["label"]]} for vote in row["votes"]]
    return row | {"label": release.labels[row["label"]], "votes": votes}


def _check_repository(repository: str) -> None:
    from huggingface_hub.utils import validate_repo_id  # pyright: ignore[reportPrivateImportUsage]

    try:
        validate_repo_id(repository)
        _owner, _name = repository.split("/")
    except ValueError:
        raise InputError(f"{repository!r} is no repository: name it as OWNER/NAME.") from None


def _upload(
    project: Project,
    folder: Path,
    files: Sequence[str],
    repository: str,
    tag: str,
    public: bool,
    endpoint: str | None,
) -> str:
    """Upload `files` of `folder` as one tagged commit in a dataset repository."""
    from huggingface_hub import HfApi, get_token
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import httpx  # pyright: ignore

    if not get_token():
        raise InputError("The Hub needs a login: set HF_TOKEN to a token that may write.")
    api = HfApi(endpoint=endpoint)
    try:
        url = api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
        if bool(api.dataset_info(repository, timeout=30).private) == public:
            now, flag = ("private", "without") if public else ("public", "with")
            raise InputError(
                f"{repository} is {now}, and Saring never changes that, because old commits keep "
                f"their text: publish {flag} --public, or choose another repository."
            )
        if tag in [ref.name for ref in api.list_repo_refs(repository, repo_type="dataset").tags]:
            raise InputError(
                f"{repository} already has version {tag}, and a version is never overwritten: "
                "make a new release."
            )
        record_copy(project, "hub", repository, tag)
        commit = api.upload_folder(
            repo_id=repository,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=list(files),
            delete_patterns=["data/*", "plots/*", "tables/*", "guidelines/*", "votes/*"],
            commit_message=f"Release {tag}",
        )
        api.create_tag(repository, repo_type="dataset", tag=tag, revision=commit.oid)
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403):
            raise ServerError(
                f"The Hub refused the token: set HF_TOKEN to one that may write to {repository}."
            ) from None
        raise ServerError(f"The Hub answered with status {status}: try again later.") from None
    except ValueError as error:  # How the client passes on the Hub's verdict on a card.
        if "Invalid metadata" not in str(error):
            raise
        raise InputError(
            f"The Hub refused the card of release {tag} ({' '.join(str(error).split())[:200]}): "
            "correct [dataset] in saring.toml, and make a new release."
        ) from None
    except httpx.TransportError:
        raise ServerError("The Hub does not answer: check the connection, and try again.") from None
    return f"{url}/tree/{tag}"
