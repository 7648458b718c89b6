"""Each collected post's status, as the filters or the user gave it, and the funnel of them all."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ..core import InputError, Project, Tabular, TabularList
from ..core.copies import copying
from ..core.errors import some, suggest
from ..core.posts.store import status_counts
from ..core.progress import track
from ..core.project import PathLike
from ..core.tables import check_format, write_table
from ..core.text import KeywordMatcher
from . import store
from .filters import DOUBTFUL, FILTERS
from .memory import gc_paused


@dataclass(frozen=True)
class Funnel(Tabular):
    """How many posts were collected, and what the filters made of them.

    `collected` is the sum of `new` (not yet filtered), `kept` and all `dropped`.
    """

    collected: int
    new: int
    kept: int
    dropped: dict[str, int]
    restored: int = 0  # kept only because the user said so


@dataclass(frozen=True)
class Reject(Tabular):
    """A dropped post. Its `status` is the filter's reason."""

    id: str
    text: str
    status: str
    malay_score: float | None
    repeat_of: str | None


@dataclass(frozen=True)
class Exported(Tabular):
    """A file of posts that was written."""

    path: Path
    posts: int


@dataclass(frozen=True)
class Restored(Tabular):
    """How many posts a restoring changed, and how many needed no change."""

    changed: int
    unchanged: int


def filter_posts(project: Project) -> Funnel:
    """Judge every collected post by the project's settings, and return the funnel.

    Nothing is deleted. All verdicts are reached afresh, so they do not depend on when the filters
    ran. Of an edited post, the newest version is kept, unless another is in a round or labelled.
    """
    from .filters.base import Collected, judge  # NumPy, which importing and counting do without

    with project.write() as db, gc_paused():
        rows, total = store.collected_texts(db)
        retweets, superseded = store.retweets(db), store.superseded(db)
        posts = Collected(track(rows, "Reading posts", total), retweets, superseded)
        store.replace_verdicts(db, judge(posts, project.settings))
    return funnel(project)


def funnel(project: Project) -> Funnel:
    """How many posts were collected, and what became of them."""
    with project.read() as db:
        counts, restored = status_counts(db), store.restored_count(db)
    return _funnel(counts, restored)


def funnel_by_platform(project: Project) -> dict[str | None, Funnel]:
    """A funnel for each platform, and under None for the rest. `restored` is not counted."""
    counts: dict[str | None, dict[str, int]] = {}
    with project.read() as db:
        for platform, status, posts in store.status_counts_by_platform(db):
            counts.setdefault(platform, {})[status] = posts
    return {platform: _funnel(by_status) for platform, by_status in counts.items()}


def _funnel(counts: dict[str, int], restored: int = 0) -> Funnel:
    collected = sum(counts.values())
    new, kept = counts.pop("new", 0), counts.pop("kept", 0)
    return Funnel(collected, new, kept, dict.fromkeys(FILTERS, 0) | counts, restored)


def doubtful_rejects(
    project: Project, *, reason: str = DOUBTFUL, limit: int = 20
) -> TabularList[Reject]:
    """The posts dropped for `reason`, those that look most like Malay first."""
    _check_status(reason, [*FILTERS])
    with project.read() as db:
        return TabularList(Reject(*row) for row in store.rejects(db, reason, limit))


def restore_posts(project: Project, ids: str | Sequence[str], *, undo: bool = False) -> Restored:
    """Keep these posts whatever the filters say, now and later; with `undo`, stop doing so."""
    asked = [ids] if isinstance(ids, str) else ids
    with project.write() as db:
        seqs = {post: store.seq_of(db, post.strip()) for post in asked}
        if missing := [post for post, seq in seqs.items() if seq is None]:
            raise InputError(
                f"No collected post has the id {some(missing)}: "
                "take ids from `saring collect rejects` or `saring collect export`."
            )
        changed = store.set_restored(db, seqs.values(), not undo)
    return Restored(changed, len(seqs) - changed)


def kept_texts(project: Project) -> list[str]:
    with project.read() as db:
        return [text for (text,) in store.judged_posts(db, ["text"], "kept")]


def kept_keywords(project: Project) -> dict[str, str]:
    """The id of each kept post, with its keywords as JSON."""
    find = KeywordMatcher(project.settings.keywords).find
    with project.read() as db:
        kept = store.judged_posts(db, ["id", "text"], "kept")
        return {post: json.dumps(find(text)) for post, text in kept}


def export_posts(project: Project, out: PathLike, *, status: str | None = None) -> Exported:
    """Write every collected post, or those with one `status`, in the format that `out` ends in."""
    path = Path(out)
    check_format(path)
    if status is not None:
        status = known_status(status)
    columns, find = list(store.EXPORTED), KeywordMatcher(project.settings.keywords).find
    with copying(project, "export", path), project.read() as db:
        rows = store.judged_posts(db, columns, status)
        # Parquet needs the same keys in every row, so there the metadata stays JSON text.
        parse = str if path.suffix.lower() == ".parquet" else json.loads
        records = (
            dict(row, keywords=find(row["text"]), metadata=parse(row["metadata"] or "{}"))
            for row in rows
        )
        # After a failure, a cursor that was not read to its end would keep writers out.
        with closing(rows):
            return Exported(path, write_table(path, columns, track(records, "Exporting")))


def all_statuses() -> list[str]:
    return ["new", "kept", *FILTERS]


def known_status(typed: str) -> str:
    _check_status(status := typed.lower(), all_statuses())
    return status


def _check_status(status: str, known: Sequence[str]) -> None:
    if status not in known:
        raise InputError(f"No post is {status!r}: {suggest(status, known)}")
