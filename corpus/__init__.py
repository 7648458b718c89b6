"""Labelled corpora, and the releases made from them."""

from .audit import Audit, Finding, audit_release, write_findings
from .building import Released, make_release
from .fetching import Fetched, Known, fetch_corpus, known_corpora
from .history import Change, Difference, Listed, diff_releases, has_unreleased_labels, list_releases
from .importing import ImportedCorpus, import_corpus
from .releases import (
    SPLITS,
    Release,
    Verification,
    next_version,
    open_release,
    read_release,
    verify_release,
)
from .sharing import ExportedRelease, Published, export_release, publish_release
from .withdrawal import Withdrawn

__all__ = [
    "SPLITS",
    "Audit",
    "Change",
    "Difference",
    "ExportedRelease",
    "Fetched",
    "Finding",
    "ImportedCorpus",
    "Known",
    "Listed",
    "Published",
    "Release",
    "Released",
    "Verification",
    "Withdrawn",
    "audit_release",
    "diff_releases",
    "export_release",
    "fetch_corpus",
    "has_unreleased_labels",
    "import_corpus",
    "known_corpora",
    "list_releases",
    "make_release",
    "next_version",
    "open_release",
    "publish_release",
    "read_release",
    "verify_release",
    "write_findings",
]
