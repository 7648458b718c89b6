"""Bringing posts in, from files, YouTube or X, and filtering them.

The searches are in `saring.collect.youtube` and `.x`, so that nobody else waits for them to load.
"""

from .filters.language import malay_scores
from .imports import Imported, ImportedFile, Source, Undone, import_posts, list_imports, undo_import
from .imports import Preview as Preview
from .imports import preview_file as preview_file
from .keywords import change_keywords
from .lookup import LookedUp, LookupPlan, look_up, plan_lookup
from .search import SEARCH_CACHE as SEARCH_CACHE
from .search import matching_posts as matching_posts
from .statuses import (
    Exported,
    Funnel,
    Reject,
    Restored,
    doubtful_rejects,
    export_posts,
    filter_posts,
    funnel,
    funnel_by_platform,
    kept_keywords,
    kept_texts,
    restore_posts,
)
from .statuses import all_statuses as all_statuses
from .statuses import known_status as known_status

__all__ = [
    "Exported",
    "Funnel",
    "Imported",
    "ImportedFile",
    "LookedUp",
    "LookupPlan",
    "Reject",
    "Restored",
    "Source",
    "Undone",
    "change_keywords",
    "doubtful_rejects",
    "export_posts",
    "filter_posts",
    "funnel",
    "funnel_by_platform",
    "import_posts",
    "kept_keywords",
    "kept_texts",
    "list_imports",
    "look_up",
    "malay_scores",
    "plan_lookup",
    "restore_posts",
    "undo_import",
]
