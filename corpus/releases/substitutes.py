"""A release has one row for a text's copies. If its post is erased, one that stays takes over."""

from collections.abc import Sequence
from contextlib import suppress

from ...annotate import FinalAnswers
from ...core import InputError, Project
from ...core.posts.store import field_values
from ...core.store import Database
from ...core.text import KeywordMatcher, mask
from ...core.text.duplicates import repeat_key
from .. import store
from ..answers import AnswerColumns
from ..labelled_posts import LabelledPost, labelled_posts, merge_copies
from ..selection import Row, row_of
from .release import Release


def copies_left(db: Database, release: Release, erased: frozenset[str]) -> dict[str, list[str]]:
    """By erased post that has a row, the posts that stay and were left out for having its text."""
    left_out = release.manifest["left_out"]
    merged = (post for post, why in left_out.items() if why in ("copy", "conflicting-labels"))
    by_text: dict[str, list[str]] = {}
    for post in store.rows_of(db, {*merged} - erased):
        by_text.setdefault(repeat_key(post["text"]), []).append(post["id"])
    with_rows = erased & {row["id"] for row in release.records(columns=["id"])}
    return {
        post["id"]: copies
        for post in store.rows_of(db, with_rows)
        if (copies := by_text.get(repeat_key(post["text"])))
    }


def substitutes(
    project: Project, db: Database, release: Release, copies: dict[str, list[str]]
) -> dict[str, Row]:
    """By erased row, that of a copy, as the release would have had it without the erased post.

    There is none where the copies' labels no longer settle on the row's, or have changed since.
    """
    if not copies or not _asks_the_same(project, db, release):
        return {}
    facts, rows, final = release.manifest, release.records(), FinalAnswers(project, db)
    changed = store.labelled_since(db, facts["record"], facts["snapshot"]["vote"])
    posts = labelled_posts(project, db, final, as_given=False)
    answers, replaced = AnswerColumns(db, final, posts), {}
    # The card credits these sources, and has the guidelines of these rounds.
    on_card = {(row["source"], row["round"]) for row in rows}
    for row in rows:
        if (ids := copies.get(row["id"])) and changed.isdisjoint(ids):
            same = [post for post in posts if post.id in ids]
            for post in merge_copies(same, facts["split"]["conflicts"], []).kept:
                agrees = post.label == release.labels[row["label"]]
                if agrees and (post.source, post.round) in on_card:
                    new = _columns(db, post, row, rows, facts["keywords"])
                    new |= answers.of(post, masked=True)
                    replaced[row["id"]] = {key: new.get(key) for key in row}
    return replaced


def _asks_the_same(project: Project, db: Database, release: Release) -> bool:
    """Whether the labels, the questions and the people who count are still the release's."""
    then, now = release.manifest["record"], store.label_record(db)
    return (
        "snapshot" in release.manifest
        and project.settings.labels == release.labels
        and project.settings.questions == (*release.questions.values(),)
        and all(then.get(table, 0) == now[table] for table in ("exclusions", "relabellings"))
    )


def _columns(
    db: Database, post: LabelledPost, erased: Row, rows: Sequence[Row], keywords: Sequence[str]
) -> Row:
    """Give all but the answers. The text's split, group and fitness for testing stay."""
    metadata = dict.fromkeys(erased.get("metadata", ()))
    for name in metadata:
        # It is an error if none of the posts has a value any more.
        with suppress(InputError):
            values = field_values(db, name, [post.id, *(row["id"] for row in rows)])
            metadata[name] = values.get(post.id)
    return row_of(post, mask(post.text), erased["split"], "") | {
        "group": erased["group"],
        "testable": erased["testable"],
        "keywords": KeywordMatcher(keywords).find(post.text),
        "platform": post.platform,
        "metadata": metadata,
    }
