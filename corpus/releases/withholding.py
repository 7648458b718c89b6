"""What of a release may leave the project: the one rule for exports, the Hub and packages.

X and YouTube let ids be shared but not text, and chats are private, so by default their posts go
out without it: in their rows, in any row's metadata, and wherever other writing quotes them.
A digest of what is withheld or masked goes out only under the project's key.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...annotate import pseudonyms, without_consent
from ...core import InputError, Project, ProjectError
from ...core.errors import counted, some
from ...core.posts.erased import may_quote
from ...core.posts.ids import post_of_row
from ...core.posts.platforms import YOUTUBE, is_chat, is_id_of, shares_text
from ...core.posts.public_ids import PublicIds, holds_digest
from ...core.tables import plain
from ...core.text import mask
from ...core.text.quotations import EXAMPLE, EXAMPLE_INDENT, WITHHELD, Quotations
from .. import store
from ..selection import Row, group_led_by
from .release import Release, manifests, require_intact

log = logging.getLogger("saring")

_NUMBERED_ID = re.compile(r"\S*\d\S*")


def release_to_share(project: Project, version: str) -> Release:
    """The release, unless it is withdrawn or damaged, or holds what must not go out any more."""
    release = require_intact(project, version)
    if patches := [
        facts["version"] for facts in manifests(project) if facts["replaces"] == version
    ]:
        raise ProjectError(
            f"Release {version} holds posts that were to be erased: run that `saring corpus "
            f"forget` again if it did not finish, and use the patch {patches[0]}."
        )
    rows = release.records(columns=["id", "votes"])
    ids = [row["id"] for row in rows]
    voters = {vote["annotator"] for row in rows for vote in row["votes"]}
    voters.update(release.manifest.get("campaign", {}).get("annotators", ()))
    with project.read() as db:
        unwilling = without_consent(db, voters)
        here = {post["id"] for post in store.rows_of(db, {*ids, *map(post_of_row, ids)})}
        erased = store.any_erased(db) and [i for i in ids if here.isdisjoint({i, post_of_row(i)})]
    if erased:
        raise ProjectError(
            f"Release {version} holds {counted(len(erased), 'erased post')} ({some(erased, 3)}): "
            "make a new release, and delete this one."
        )
    if unwilling:
        raise ProjectError(
            f"Release {version} has votes of {some(unwilling)}, whose last word on consent is no: "
            f"run `saring annotate exclude {unwilling[0]}`, and make a new release. If they agree "
            "to these votes going out, record that with `saring annotate consent import`."
        )
    return release


@dataclass(frozen=True)
class Withholding:
    """The rule for one copy: `with_text` withholds no post's text, and `ids_only` every one."""

    project: Project
    with_text: bool = False
    ids_only: bool = False

    def __post_init__(self) -> None:
        if self.with_text and self.ids_only:
            raise InputError("--with-text and --ids-only contradict each other: give only one.")

    def rows(self, rows: Sequence[Row]) -> tuple[list[Row], Counter[str]]:
        """The rows as they go out, and by platform how many of them have no text."""
        # The project may have learned where a post is from since the release was made.
        with self.project.read() as db:
            posts = store.rows_of(db, {post_of_row(row["id"]) for row in rows})
            known = {post["id"]: post["platform"] for post in posts}
        shared, withheld = [], Counter[str]()
        for row in rows:
            platform = row.get("platform") or known.get(post_of_row(row["id"]))
            if self.withholds(row["from_x"], platform):
                withheld[platform or ""] += 1
                row = _without_text(row)
            shared.append(row)
        if lost := sum(row["text"] is None and row["id"].startswith("s-") for row in shared):
            log.warning(
                "%s rows go out with no text and an id that Saring made, so nobody can look them "
                "up. If their posts have links, make a new release with --metadata url.",
                f"{lost:,}",
            )
        return self._with_public_ids(self._without_quoting_metadata(shared)), withheld

    def facts(self, manifest: Mapping[str, Any]) -> dict[str, Any]:
        """The manifest, with the writing in it as it goes out."""
        guidelines = manifest.get("guideline_texts", {})
        others = [
            *(manifest.get("model") or {}).get("prompts", ()),
            *(
                question.get(language, "")
                for question in manifest.get("questions", ())
                for language in ("malay", "english")
            ),
        ]
        writings = [*dict.fromkeys([*guidelines.values(), *others])]
        shared = dict(zip(writings, self.without_quotations(writings), strict=True))
        if quoting := [version for version, text in guidelines.items() if shared[text] != text]:
            log.warning(
                "The guideline (version %s) quotes posts whose text is withheld, so those lines go "
                "out as %s.",
                some(quoting),
                WITHHELD,
            )
        ids = [*manifest["left_out"], *(post for ids in manifest["conflicts"] for post in ids)]
        shared |= self._public_ids(ids)
        return replaced(manifest, lambda text: shared.get(text, text))

    def digest(self, private: str, public: str) -> str:
        """The release's own digest as it goes out. It covers all that the public copy lacks."""
        return private if private == public else self._public.keyed(private)

    @cached_property
    def _public(self) -> PublicIds:
        with self.project.read() as db:
            return PublicIds(db)

    def _public_ids(self, names: Iterable[str]) -> dict[str, str]:
        """For those of `names` whose digest covers something that does not go out."""
        names = {*filter(holds_digest, names)}
        with self.project.read() as db:
            whole = {
                post["id"]
                for post in store.rows_of(db, map(post_of_row, names))
                if not self.withholds(post["from_x"], post["platform"])
                and not is_chat(post["platform"])  # A message's digest covers its sender too.
                and mask(post["text"]) == post["text"]
            }
        return {name: self._public.of(name) for name in names if post_of_row(name) not in whole}

    def _with_public_ids(self, rows: list[Row]) -> list[Row]:
        """A group is named for one post's id, and metadata may name a parent or a thread."""
        public = self._public
        cells = (value for row in rows for value in row.get("metadata", {}).values() if value)
        ids = self._public_ids([*(row["id"] for row in rows), *cells])
        ids |= {row["id"]: public.of(row["id"]) for row in rows if row["text"] is None}
        harmless = {
            group_led_by(row["id"]) for row in rows if ids.get(row["id"]) in (None, row["id"])
        }

        def cell(row: Row, name: str) -> str | None:
            value = row["metadata"][name]
            if value and is_chat(row.get("platform")) and plain(name) == "thread":
                return public.keyed(value, 8)  # It may be a digest of the chat's first message.
            return ids.get(value, value)

        def shared(row: Row) -> Row:
            changes: Row = {"id": ids.get(row["id"], row["id"])}
            if row["group"] not in harmless:
                changes["group"] = public.keyed(row["group"])
            if "metadata" in row:
                changes["metadata"] = {name: cell(row, name) for name in row["metadata"]}
            return row | changes

        return [*map(shared, rows)]

    def withholds(self, from_x: bool, platform: str | None) -> bool:
        return self.ids_only or not (self.with_text or (not from_x and shares_text(platform)))

    def _without_quoting_metadata(self, rows: list[Row]) -> list[Row]:
        cells = {cell: None for row in rows for cell in row.get("metadata", {}).items() if cell[1]}
        # An indented line counts as a quotation however short it is, which a state's name must not.
        lines = [
            (EXAMPLE_INDENT if _may_be_a_post(name, value) else "") + " ".join(value.split())
            for name, value in cells
        ]
        if not lines:
            return rows
        (shared,) = self.without_quotations(["\n".join(lines)])
        outcomes = zip(cells, lines, shared.split("\n"), strict=True)
        quoting = {cell for cell, before, after in outcomes if before != after}
        return [_without_cells(row, lambda *cell: cell in quoting) for row in rows]

    def without_quotations(self, writings: Sequence[str]) -> list[str]:
        """Any post of the project may be quoted, whether or not the release has it."""
        if self.with_text or not writings:
            return [*writings]
        quotations = [*map(Quotations, writings)]
        withheld = [set[int]() for _ in writings]
        # Nothing says where an example is from once its post has left the project.
        unknown = [found.example_lines() for found in quotations]
        with self.project.read() as db:
            for text, from_x, platform in store.texts_with_platforms(db):
                for found, lines, examples in zip(quotations, withheld, unknown, strict=True):
                    if self.withholds(from_x, platform):
                        lines |= found.of(text)
                    elif examples:
                        examples -= found.of(text)
        return [
            EXAMPLE.sub(_without_reason, found.withholding(lines | examples))
            for found, lines, examples in zip(quotations, withheld, unknown, strict=True)
        ]


def _without_text(row: Row) -> Row:
    """Its keywords are words of the text, and its metadata may repeat it or what it answers."""
    text = row["text"].casefold().split()
    return _without_cells(
        row | {"text": None, "keywords": None},
        lambda name, value: _may_be_a_post(name, value) or value.casefold().split() == text,
    )


def _without_cells(row: Row, is_withheld: Callable[[str, str], bool]) -> Row:
    if "metadata" not in row:
        return row
    metadata = {
        name: WITHHELD if value and is_withheld(name, value) else value
        for name, value in row["metadata"].items()
    }
    return row | {"metadata": metadata}


def _may_be_a_post(column: str, value: str) -> bool:
    return may_quote(column) and not (_NUMBERED_ID.fullmatch(value) or is_id_of(YOUTUBE, value))


def _without_reason(example: re.Match[str]) -> str:
    """The reason for an example's label tends to quote a few of its words."""
    if example["post"] != WITHHELD:
        return example[0]
    label, _, _ = example["verdict"].partition("**.")
    return f"{label}**.{example[0].removeprefix(example['verdict'])}"


def without_annotators(project: Project, names: Iterable[str | None]) -> dict[str, str]:
    """Those of `names`, such as of rounds and files, that name an annotator: with a pseudonym."""
    with project.read() as db:
        people = {name.casefold(): alias for name, alias in pseudonyms(db).items()}
    # An initial, a number or a role gives nobody away, and stands in many names by chance.
    telling = (name for name in people if re.search(r"[^\W\d_]{3}", name) and name != "expert")
    if not (either := "|".join(map(re.escape, sorted(telling, key=len, reverse=True)))):
        return {}
    person = re.compile(rf"(?<![^\W\d_])(?:{either})(?![^\W\d_])", re.IGNORECASE)
    return {
        name: person.sub(lambda found: people.get(found[0].casefold(), "annotator"), name)
        for name in {*names}
        if name and person.search(name)
    }


def without_chat_names(rows: Sequence[Row]) -> dict[str, str]:
    """New names for the files of chats, which are named after a group, a person or their number."""
    others = {row["source"] for row in rows if not is_chat(row.get("platform"))}
    chats = dict.fromkeys(row["source"] for row in rows if row["source"] not in others)
    return {source: f"chat {number}" for number, source in enumerate(chats, start=1)}


def replaced(value: Any, change: Callable[[str], str]) -> Any:
    """JSON with every string in it changed."""
    if isinstance(value, Mapping):
        return {change(key): replaced(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [replaced(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
