"""Labelled corpora, and the releases made from them."""

from .audit import Audit, audit_release, write_findings
from .building import make_release
from .fetching import fetch_corpus, known_corpora
from .history import diff_releases, has_unreleased_labels, list_releases
from .importing import import_corpus
from .releases import SPLITS, Release, next_version, open_release, read_release, verify_release
from .sharing import export_release, publish_release

__all__ = [
    "SPLITS",
    "Audit",
    "Release",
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
