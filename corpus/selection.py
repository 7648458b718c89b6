"""From the project's labelled posts to the rows of a release."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..annotate import FinalAnswers, guidelines_shown
from ..core import Project, ProjectError
from ..core.errors import some
from ..core.posts.store import field_values
from ..core.store import Database
from ..core.text import KeywordMatcher, mask
from ..core.text.duplicates import near_duplicate_pairs
from ..core.text.quotations import Quotations
from . import store
from .answers import AnswerColumns
from .labelled_posts import LabelledPost, Merged, labelled_posts, merge_copies, model_posts
from .splits import SPLITS, Shares, Unit, groups_fit_for_train
from .threads import find_threads, place_by_thread

log = logging.getLogger("saring")

Row = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    """A release's rows. `left_out` gives the reason for each labelled post that has no row."""

    rows: list[Row]
    left_out: dict[str, str]
    conflicts: list[list[str]]


def select_rows(
    project: Project,
    db: Database,
    era: int,
    *,
    as_given: bool,
    metadata: Sequence[str] = (),
    by_model: Mapping[str, tuple[str, str]] | None = None,
) -> Selection:
    """Merge, group and split the labelled posts, and record the split of each new one.

    `by_model` has a model's label and round for further posts, which can only join train.
    """
    settings = project.settings.split
    shares: Shares = (settings.train, settings.validation, settings.test)
    final = FinalAnswers(project, db)
    final.record()
    posts = labelled_posts(project, db, final, as_given=as_given)
    if not posts:
        raise ProjectError(
            "No post has a label yet: close a round with `saring annotate close`, "
            "or bring labels in with `saring corpus import`."
        )
    guidelines = [*map(Quotations, guidelines_shown(project, db))]
    for post in posts:
        if not post.untestable and any(shown.of(post.text) for shown in guidelines):
            post.untestable = "example"
    placed = {row["id"]: row for row in store.placed_posts(db, era)}
    merged = Merged(posts) if as_given else merge_copies(posts, settings.conflicts, list(placed))

    def unit(post_id: str, label: str | None = None, untestable: str | None = None) -> Unit:
        if (row := placed.get(post_id)) is None:
            return Unit(post_id, label, untestable)
        then = (row["train"], row["validation"], row["test"])
        return Unit(post_id, label, untestable, row["split"], then)

    # A post that has left the corpus may have been trained on, so it still binds its copies.
    present = {post.id for post in merged.kept}
    gone = [row for post_id, row in placed.items() if post_id not in present]
    units = [unit(post.id, post.label, post.untestable) for post in merged.kept]
    units += [unit(row["id"]) for row in gone]
    masked = [mask(post.text) for post in merged.kept] + [mask(row["text"]) for row in gone]
    authors = [post.author for post in merged.kept] + [row["author"] for row in gone]
    ties = _ties(project, db, units, masked, authors)
    # A package's groups may rest on authors or metadata that it does not have.
    packaged = {at: post.packaged.group for at, post in enumerate(merged.kept) if post.packaged}
    ties += _alike([*map(packaged.get, range(len(units)))])
    known = find_threads(db, [*present, *placed, *(by_model or ())]) if settings.by_thread else {}
    threads = [known.get(unit.id) for unit in units]
    placement = place_by_thread(units, ties, threads, shares, seed=f"{settings.seed} {era}")

    chosen: list[tuple[int, LabelledPost, str]] = []
    for index, post in enumerate(merged.kept):
        if index in placement.held_out and not (as_given and post.decided_by == "imported"):
            merged.left_out[post.id] = placement.held_out[index]
        else:
            chosen.append(
                (index, post, placement.splits.get(index) or units[index].split or "train")
            )
    more = Merged()
    if by_model:
        held_out = {post_id for post_id, row in placed.items() if row["split"] != "train"}
        more = model_posts(project, db, by_model, posts, held_out)
        first = len(units)
        units = [
            replace(old, split=placement.splits.get(at, old.split)) for at, old in enumerate(units)
        ]
        units += [Unit(post.id, post.label) for post in more.kept]
        masked += [mask(post.text) for post in more.kept]
        authors += [post.author for post in more.kept]
        groups = groups_fit_for_train(units, _ties(project, db, units, masked, authors))
        placement.groups |= groups
        trained = {known.get(unit.id) for unit in units if unit.split == "train"}
        unseen = {known.get(unit.id) for unit in units if unit.split} - trained - {None}
        for index, post in enumerate(more.kept, first):
            if index in groups and known.get(post.id) not in unseen:
                chosen.append((index, post, "train"))
            else:
                more.left_out[post.id] = "near-held-out"
        merged.left_out |= more.left_out

    kept = [post for _, post, _ in chosen]
    named = {
        name: field_values(db, name, {*present, *(post.id for post in kept)}) for name in metadata
    }
    any_platform = any(post.platform for post in (*merged.kept, *kept))
    rows, splits, answers = [], [], AnswerColumns(db, final, posts + more.kept)
    matcher = KeywordMatcher(project.settings.keywords)
    for index, post, split in chosen:
        verbatim = as_given and post.decided_by == "imported"
        leader = placement.groups.get(index, index)
        rows.append(row_of(post, post.text if verbatim else masked[index], split, units[leader].id))
        rows[-1]["group"] = packaged.get(leader, rows[-1]["group"])
        rows[-1]["keywords"] = matcher.find(post.text)
        rows[-1] |= answers.of(post, masked=not verbatim)
        if any_platform:
            rows[-1]["platform"] = post.platform
        if named:
            rows[-1]["metadata"] = {name: values.get(post.id) for name, values in named.items()}
        # Its copies too, so that the text keeps its split if this post is erased.
        splits += [(post_id, split) for post_id in (post.id, *post.copies)]
    store.add_splits(db, era, splits, shares)
    if forced := len(placement.held_out) - len(merged.left_out) if as_given else 0:
        log.warning("To keep every row, %s posts are in that a release would hold out.", forced)
    _check_enough(rows, project.settings.labels, shares, settings.together)
    return Selection(_with_unique_ids(rows), merged.left_out, merged.conflicts)


def row_of(post: LabelledPost, text: str, split: str, group: str) -> Row:
    return {
        "id": post.id,
        "text": text,
        "group": group_led_by(group),
        "decided_by": post.decided_by,
        "round": post.round,
        "changed_as_suspect": post.changed_as_suspect,
        "testable": post.untestable is None,
        "source": post.source,
        "date": post.date,
        "from_x": post.from_x,
        "position": post.position,
        "split": split,
    }


def group_led_by(post_id: str) -> str:
    return hashlib.sha256(post_id.encode()).hexdigest()[:12]


def _ties(
    project: Project,
    db: Database,
    units: Sequence[Unit],
    masked: Sequence[str],
    authors: Sequence[str | None],
) -> list[tuple[int, int]]:
    settings, ids = project.settings.split, [unit.id for unit in units]
    ties = near_duplicate_pairs(masked)
    if settings.by_author:
        ties += _alike(authors)
    for name in settings.together:
        ties += _alike([*map(field_values(db, name, ids).get, ids)])
    return ties


def _alike(values: Sequence[str | None]) -> Iterator[tuple[int, int]]:
    # To the first post with that value and to the one before, so a held-out post breaks no chain.
    seen: dict[str, tuple[int, int]] = {}
    for index, value in enumerate(values):
        if value:
            first, last = seen.get(value, (index, index))
            yield from ((earlier, index) for earlier in {first, last} - {index})
            seen[value] = first, index


def _with_unique_ids(rows: list[Row]) -> list[Row]:
    """A corpus as given may list one id twice."""
    seen, taken = Counter[str](), {row["id"] for row in rows}
    for row in rows:
        seen[post := row["id"]] += 1
        if seen[post] > 1:
            while f"{post}#{seen[post]}" in taken:  # That is another post's own id.
                seen[post] += 1
            row["id"] = f"{post}#{seen[post]}"
    return rows


def _check_enough(
    rows: list[Row], labels: Sequence[str], shares: Shares, together: Sequence[str]
) -> None:
    held = {split: {row["label"] for row in rows if row["split"] == split} for split in SPLITS}
    if empty := [split for split in SPLITS if not held[split]]:
        groups = len({row["group"] for row in rows})
        if together:
            raise ProjectError(
                f"Keeping each {some(together)} in one split makes {groups} groups, and leaves "
                f"{' and '.join(empty)} empty: label posts from more, or change `together` in "
                "saring.toml."
            )
        raise ProjectError(
            f"The corpus is too small to split: its {len(rows)} usable posts, in {groups} groups "
            f"of near copies, leave {' and '.join(empty)} empty; label more posts, about "
            f"{round(1 / min(shares))} for each label at the least, neither gold nor model-drawn."
        )
    if len(held["train"]) < 2:
        raise ProjectError(
            f"Every post to train on is labelled {labels[min(held['train'])]}: "
            "label some with another label before you release."
        )
    for split in SPLITS:
        if absent := [label for place, label in enumerate(labels) if place not in held[split]]:
            log.warning("The %s split has no post labelled %s.", split, some(absent))
