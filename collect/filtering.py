"""Running the filters over a project, and recording why each post was dropped."""

from ..core import Project
from .bulk import insert_rows, without_cycle_collection
from .statuses import Funnel, funnel


def filter_posts(project: Project) -> Funnel:
    """Judge every collected post by the project's settings, and return the funnel.

    Nothing is deleted. All verdicts are reached afresh, so they depend on the posts and their
    order of arrival alone, and not on when the filters ran.
    """
    from .filters import Collected, judge  # NumPy, which importing and counting do without

    with project.write() as db, without_cycle_collection():
        db.execute("PRAGMA cache_size = -200000")
        (total,) = db.execute("SELECT count(*) FROM posts WHERE collected").fetchone()
        rows = db.cursor()
        rows.row_factory = None
        rows.execute("SELECT seq, text FROM posts WHERE collected ORDER BY seq")
        posts = Collected.of(rows, total)
        relatives = db.execute(
            # Each retweet or edit, and the post that it stems from, under that post's id.
            """
            WITH derived AS (
                SELECT seq, coalesce(retweet_of, edit_of) AS origin FROM posts
                WHERE collected AND origin IS NOT NULL
            )
            SELECT seq, origin FROM derived
            UNION SELECT posts.seq, origin FROM derived JOIN posts ON id = origin WHERE collected
            """
        ).fetchall()
        verdicts = judge(posts, relatives, project.settings)
        db.execute("DELETE FROM verdicts")
        insert_rows(db, "verdicts", "(?, ?, ?, nullif(?, 0))", verdicts)
    return funnel(project)
