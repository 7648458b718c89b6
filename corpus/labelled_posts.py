"""The labelled posts that a release can be made of, and what to do with copies among them."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from sqlite3 import Row

from ..annotate import BY_DETECTOR, SUSPECT, FinalAnswers, FinalLabel, QuestionKind, pseudonyms
from ..core import Project
from ..core.posts.platforms import is_chat, title_of
from ..core.questions import LABEL_QUESTION
from ..core.store import Database
from ..core.text.duplicates import repeat_key
from . import store

BY_MODEL = "model"  # as a row's `decided_by`


@dataclass(slots=True)
class LabelledPost:
    """A post with its label, and the `copies` that were merged into it.

    `untestable` says why it must stay out of the test split. `packaged` is what a package said of
    it under this label.
    """

    id: str
    text: str
    label: str
    position: int
    source: str
    decided_by: str = "imported"
    round: str | None = None
    votes: dict[str, str] = field(default_factory=dict)
    author: str | None = None
    date: str | None = None
    from_x: bool = False
    platform: str | None = None
    reviewed: bool = False
    changed_as_suspect: bool = False
    untestable: str | None = None
    copies: tuple[str, ...] = ()
    packaged: store.PackageRow | None = None


@dataclass
class Merged:
    """Posts with their copies merged. `conflicts` has the ids of each text under several labels."""

    kept: list[LabelledPost] = field(default_factory=list)
    conflicts: list[list[str]] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def labelled_posts(
    project: Project,
    db: Database,
    answers: FinalAnswers,
    *,
    as_given: bool,
    only: Set[str] | None = None,
) -> list[LabelledPost]:
    """Every label that stands, in the order in which the posts arrived.

    A round's decision replaces an imported label, unless the import is wanted `as_given`.
    """
    final = answers.decided_labels()
    imported: dict[str, list[tuple[str, str]]] = {}
    for (source, post), labels in store.labels_by_source(project, db, only).items():
        imported.setdefault(post, []).extend((source, label) for label in labels)
    posts = []
    for row in store.labelled_rows(db, only):
        decided, given = final.get(row["id"]), imported.get(row["id"], [])
        post = post_of(row)
        post.source = given[0][0] if given else post.source
        post.untestable = decided and _untestable(project, decided)
        if decided and not (as_given and given):
            _decide(db, post, decided, [label for _, label in given])
            posts.append(post)
        else:
            posts += [replace(post, source=source, label=label) for source, label in given]
    if packaged := store.package_rows(db, only):
        names = pseudonyms(db)
        for post in (post for post in posts if post.id in packaged):
            _take_over(post, packaged[post.id], answers.kinds[LABEL_QUESTION], names)
    return posts


def labels_by_post(
    project: Project, db: Database, only: Set[str] | None = None
) -> dict[str, list[str]]:
    """Each labelled post's label as it stands, or several where its imports disagree."""
    labels: dict[str, list[str]] = {}
    answers = FinalAnswers(project, db, only=only)
    for post in labelled_posts(project, db, answers, as_given=False, only=only):
        if post.label not in labels.setdefault(post.id, []):
            labels[post.id].append(post.label)
    return labels


def post_of(row: Row) -> LabelledPost:
    """Make the post of a database row. Its label is yet to be given."""
    return LabelledPost(
        row["id"],
        row["text"],
        label="",
        position=row["seq"],
        # The name of a chat's file often says whose chat it is.
        source=title_of(row["platform"]) if is_chat(row["platform"]) else row["source"],
        author=row["author_id"] or (row["author"] or "").lower() or None,
        date=row["created_at"] and row["created_at"][:10],
        from_x=bool(row["from_x"]),
        platform=row["platform"],
    )


def model_posts(
    project: Project,
    db: Database,
    labels: Mapping[str, tuple[str, str]],
    by_people: Sequence[LabelledPost],
    held_out: Container[str],
) -> Merged:
    """One post for each text that only a model has labelled. `labels` has each label and round."""
    taken, posts, left_out = {repeat_key(post.text) for post in by_people}, [], {}
    for row in store.rows_of(db, labels):
        post = post_of(row)
        post.label, post.round = labels[post.id]
        post.decided_by = post.untestable = BY_MODEL
        if post.id in held_out:
            left_out[post.id] = "near-held-out"
        elif repeat_key(post.text) in taken:
            left_out[post.id] = "labelled-by-people"
        else:
            posts.append(post)
    merged = merge_copies(posts, project.settings.split.conflicts, [])
    return Merged(merged.kept, left_out=left_out | merged.left_out)


def merge_copies(posts: Sequence[LabelledPost], rule: str, placed: Sequence[str]) -> Merged:
    """One row for each text. Of its copies, the one that was `placed` in a split first stays."""
    same: dict[str, list[LabelledPost]] = {}
    for post in posts:
        same.setdefault(repeat_key(post.text), []).append(post)
    order = {post: number for number, post in enumerate(placed)}
    merged = Merged([copies[0] for copies in same.values() if len(copies) == 1])
    for copies in (copies for copies in same.values() if len(copies) > 1):
        label = _settled(copies, rule)
        ids = list(dict.fromkeys(copy.id for copy in copies))
        if len({copy.label for copy in copies}) > 1 and not _reviewed_label(copies):
            merged.conflicts.append(ids)
        agreeing = [copy for copy in copies if copy.label == label]
        merged.left_out |= dict.fromkeys(ids, "conflicting-labels")
        merged.left_out |= {copy.id: "copy" for copy in agreeing}
        if agreeing:
            kept = min(
                agreeing, key=lambda copy: (not copy.reviewed, order.get(copy.id, len(order)))
            )
            del merged.left_out[kept.id]
            untestable = next(filter(None, (copy.untestable for copy in copies)), None)
            others = tuple(id_ for id_ in ids if id_ != kept.id)
            merged.kept.append(replace(kept, untestable=untestable, copies=others))
    merged.kept.sort(key=lambda post: post.position)
    return merged


def _settled(copies: list[LabelledPost], rule: str) -> str | None:
    (label, most), *rest = Counter(copy.label for copy in copies).most_common()
    if not rest:
        return label
    return _reviewed_label(copies) or (label if rule == "majority" and most > rest[0][1] else None)


def _reviewed_label(copies: list[LabelledPost]) -> str | None:
    reviewed = {copy.label for copy in copies if copy.reviewed}
    return reviewed.pop() if len(reviewed) == 1 else None


def _decide(db: Database, post: LabelledPost, final: FinalLabel, imported: list[str]) -> None:
    post.label, post.decided_by, post.round = final.label, final.method, final.round
    post.votes, post.reviewed = final.votes, final.reviewed
    if SUSPECT in final.drawn:
        post.changed_as_suspect = len({*imported, *store.decided_labels(db, post.id)}) > 1


def _take_over(
    post: LabelledPost, row: store.PackageRow, kind: QuestionKind, names: Mapping[str, str]
) -> None:
    """Keep how a package's label was reached, unless a round here has decided the post since."""
    then = row.relabellings[LABEL_QUESTION]
    if kind.today(row.label, then) != post.label:
        return
    post.packaged = row
    if not (row.testable or post.untestable):
        post.untestable = "gold" if row.decided_by == "gold" else "model-drawn"
    if post.decided_by == "imported":
        post.decided_by, post.round = row.decided_by, row.round
        post.changed_as_suspect = row.changed_as_suspect
        post.votes = {
            names.get(who, who): kind.today(vote, then) for who, vote in row.votes.items()
        }


def _untestable(project: Project, final: FinalLabel) -> str | None:
    if final.method == "gold":
        return "gold"
    by_detector = bool(final.drawn) and final.drawn[0] in BY_DETECTOR
    return "model-drawn" if by_detector and not project.settings.split.test_on_model_drawn else None
