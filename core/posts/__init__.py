"""Posts: reading them from files, and keeping them in the project."""

from ..tables.limits import MAX_POST_CHARACTERS
from .erased import tombstones
from .store import (
    ImportKind,
    Post,
    Stored,
    add_details,
    extend_import,
    is_forgotten,
    record_import,
    store_posts,
)

__all__ = [
    "MAX_POST_CHARACTERS",
    "ImportKind",
    "Post",
    "Stored",
    "add_details",
    "extend_import",
    "is_forgotten",
    "record_import",
    "store_posts",
    "tombstones",
]
