"""Giving a release to others: as one table, or on the Hugging Face Hub.

X and YouTube let ids be shared but not text, and chats are private, so by default their posts go
out without it, in the rows and wherever a guideline quotes them.
"""

import logging
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, Project, ServerError, Tabular
from ...core.copies import copying, record_copy
from ...core.errors import some
from ...core.posts.platforms import shares_text
from ...core.project import PathLike
from ...core.tables import check_format, write_table
from ...core.text.quotations import WITHHELD, Quotations
from .. import store
from ..answers import ANSWER_SHOWN, CONTEXT_SHOWN, columns_of, named_answers
from ..selection import Row
from .card import check_licence, write_card
from .release import MANIFEST, Release, data_digest, require_intact, write_manifest, write_splits

log = logging.getLogger("saring")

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
    release = require_intact(project, version)
    rows, withheld = _shareable(release.records(split), with_text, ids_only)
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
    release = require_intact(project, version)
    check_licence(release.manifest["licence"], version)
    original = release.records()
    rows, withheld = _shareable(original, with_text, ids_only)
    stored = release.manifest.get("guideline_texts", {})
    guidelines = stored if with_text else _shareable_guidelines(project, stored, ids_only)
    with tempfile.TemporaryDirectory() as scratch:
        folder = release.folder
        if withheld or guidelines != stored:
            folder = Path(scratch)
            write_splits(folder, rows, release.manifest)
            manifest = release.manifest | {
                "digest": data_digest(folder),
                "guideline_texts": guidelines,
            }
            write_card(folder, manifest, original, withheld=withheld.total())
            write_manifest(folder, manifest)
        files = sorted([*release.manifest["files"], MANIFEST])
        url = None
        if not dry_run:
            url = _upload(project, folder, files, repository, version, public, endpoint)
    return Published(
        repository, version, not public, len(rows), withheld.total(), files, url, {**withheld}
    )


def _shareable(rows: list[Row], with_text: bool, ids_only: bool) -> tuple[list[Row], Counter[str]]:
    if with_text and ids_only:
        raise InputError("--with-text and --ids-only contradict each other: give only one.")

    def is_withheld(row: Row) -> bool:
        return ids_only or not (with_text or _may_share(row["from_x"], row.get("platform")))

    shared = [row | {"text": None} if is_withheld(row) else row for row in rows]
    if lost := sum(row["text"] is None and str(row["id"]).startswith("s-") for row in shared):
        log.warning(
            "%s rows go out with no text and an id that Saring made, so nobody can look them up. "
            "If their posts have links, make a new release with --metadata url.",
            f"{lost:,}",
        )
    return shared, Counter(row.get("platform") or "" for row in shared if row["text"] is None)


def _may_share(from_x: bool, platform: str | None) -> bool:
    return not from_x and shares_text(platform)


def _shareable_guidelines(
    project: Project, guidelines: Mapping[str, str], ids_only: bool
) -> dict[str, str]:
    """Any post of the project may be quoted, whether or not the release has it."""
    quotations = {version: Quotations(text) for version, text in guidelines.items()}
    withheld = {version: set[int]() for version in guidelines}
    # Nothing says where an example is from once its post has left the project.
    unknown = {version: found.example_lines() for version, found in quotations.items()}
    with project.read() as db:
        for text, from_x, platform in store.texts_with_platforms(db) if guidelines else ():
            for version, found in quotations.items():
                if ids_only or not _may_share(from_x, platform):
                    withheld[version] |= found.of(text)
                elif unknown[version]:
                    unknown[version] -= found.of(text)
    lines = {version: withheld[version] | unknown[version] for version in guidelines}
    if quoting := [version for version in guidelines if lines[version]]:
        log.warning(
            "The guideline (version %s) quotes posts whose text is withheld, so those lines go "
            "out as %s.",
            some(quoting),
            WITHHELD,
        )
    return {version: found.withholding(lines[version]) for version, found in quotations.items()}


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
            delete_patterns=["data/*", "plots/*"],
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
