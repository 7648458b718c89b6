"""The SQL of how far each video and thread has been read."""

from collections.abc import Iterable, Sequence
from sqlite3 import Row
from typing import NamedTuple

from ....core.posts.platforms import YOUTUBE
from ....core.posts.store import held_as
from ....core.store import Database

_HELD = "(SELECT count(*) FROM posts WHERE platform = 'youtube' AND thread = youtube_videos.id)"


class Bookmark(NamedTuple):
    """How far a video has been read.

    `counted` comments stood before that page, and `held` is how many the project has.
    """

    page_token: str | None = None
    counted: int | None = None
    complete: bool = False
    held: int = 0


def waiting_videos(db: Database, request: str | None = None) -> list[str]:
    """Those that this request, or any, has yet to finish."""
    query = "SELECT id FROM youtube_videos WHERE waiting_for = coalesce(?, waiting_for)"
    return [video for (video,) in db.execute(f"{query} ORDER BY rowid", [request])]


def known_videos(db: Database) -> list[str]:
    query = f"SELECT id FROM youtube_videos WHERE {_HELD} OR NOT held ORDER BY rowid"
    return [video for (video,) in db.execute(query)]


def set_waiting(db: Database, videos: Iterable[str], request: str | None) -> None:
    db.executemany(
        "INSERT INTO youtube_videos (id, waiting_for) VALUES (?1, ?2)"
        " ON CONFLICT (id) DO UPDATE SET waiting_for = ?2",
        ((video, request) for video in videos),
    )


def give_up(db: Database, videos: Sequence[str]) -> None:
    """One that has been read before is tried again later, since it may be hidden only for now."""
    set_waiting(db, videos, None)
    db.executemany("DELETE FROM youtube_videos WHERE id = ? AND NOT held", zip(videos))


def bookmark(db: Database, video: str) -> Bookmark:
    """The video's bookmark, or a new one if an undone import or an erasure took posts away."""
    query = f"SELECT page_token, counted, complete, held FROM youtube_videos WHERE held <= {_HELD}"
    row = db.execute(f"{query} AND id = ?", [video]).fetchone()
    return Bookmark(*row) if row else Bookmark()


def set_bookmark(db: Database, video: str, place: Bookmark) -> None:
    query = "UPDATE youtube_videos SET page_token = ?, counted = ?, complete = ? WHERE id = ?"
    db.execute(query, (place.page_token, place.counted, place.complete, video))


def count_held(db: Database, video: str) -> None:
    db.execute(f"UPDATE youtube_videos SET held = {_HELD} WHERE id = ?", [video])


def threads_read(db: Database, video: str) -> dict[str, tuple[int, str | None]]:
    """By thread, its number of replies then, and where an unfinished reading of them goes on."""
    rows = db.execute("SELECT * FROM youtube_threads WHERE video = ?", [video])
    return {row["id"]: (row["replies"], row["page_token"]) for row in rows}


def set_thread(db: Database, thread: str, video: str, replies: int, token: str | None) -> None:
    query = "INSERT OR REPLACE INTO youtube_threads VALUES (?, ?, ?, ?)"
    db.execute(query, (thread, video, replies, token))


def drop_threads(db: Database, video: str) -> None:
    db.execute("DELETE FROM youtube_threads WHERE video = ?", [video])


def newest_version(db: Database, post: str) -> Row | None:
    """The last to arrive of a comment and its versions, `post~HASH`."""
    return db.execute(
        "SELECT posts.id, text, thread, title, url, digest NOT NULL AS from_file"
        " FROM posts JOIN imports ON imports.id = import"
        " WHERE posts.id = :held OR posts.id BETWEEN :post || '~' AND :post || '~g'"
        " ORDER BY posts.id IS NOT :held DESC, seq DESC",
        {"post": post, "held": held_as(db, post, YOUTUBE)},
    ).fetchone()


def drop_import(db: Database, number: int) -> None:
    db.execute("DELETE FROM imports WHERE id = ?", [number])
