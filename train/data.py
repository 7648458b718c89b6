"""The posts that a detector learns from and is judged on."""

import dataclasses
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core import InputError
from ..core.text.cleaning import clean
from ..corpus import Release


@dataclass(frozen=True)
class Example:
    """`label` and each of `votes` index the list of labels."""

    id: str
    text: str
    label: int
    group: str = ""
    votes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Origin:
    """A release's version and digest. A Hub dataset has its name too, and its revision."""

    version: str
    digest: str
    dataset: str | None = None

    def __str__(self) -> str:
        return f"{self.dataset} at {self.version}" if self.dataset else f"release {self.version}"


@dataclass(frozen=True)
class Splits:
    labels: tuple[str, ...]
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    origin: Origin

    def check(self) -> None:
        for name in ("train", "validation", "test"):
            if not getattr(self, name):
                raise InputError(f"The {name} split of {self.origin} is empty: label more posts.")
        if any(post.text is None for post in (*self.train, *self.validation, *self.test)):
            raise InputError(
                f"{self.origin} has ids in place of the text of posts from X: "
                "ask its authors for a copy with the text."
            )
        if len(counts := Counter(post.label for post in self.train)) < 2:
            raise InputError(
                f"Every training post of {self.origin} is {self.labels[next(iter(counts))]!r}: "
                "a detector needs posts of two labels or more."
            )


def splits_of(release: Release) -> Splits:
    train, validation, test = (
        [example_of(row) for row in release.records(split)]
        for split in ("train", "validation", "test")
    )
    return Splits(release.labels, train, validation, test, Origin(release.version, release.digest))


def example_of(row: dict[str, Any]) -> Example:
    votes = tuple(vote["label"] for vote in row.get("votes") or ())
    return Example(row["id"], row["text"], row["label"], row.get("group") or row["id"], votes)


def cleaned(posts: Iterable[Example], steps: Sequence[str]) -> list[Example]:
    return [dataclasses.replace(post, text=clean(post.text, steps)) for post in posts]


def fingerprint(*things: object) -> str:
    """A digest of dataclasses and plain values, to name what was computed from them."""
    return hashlib.sha256(json.dumps(things, default=dataclasses.asdict).encode()).hexdigest()
