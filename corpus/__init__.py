"""Labelled corpora, and the releases made from them."""

from .answers import columns_of as columns_of
from .answers import options_in as options_in
from .audit import Audit, Finding, write_findings
from .given_labels import ImportedCorpus
from .imports import import_corpus
from .labelled_posts import BY_MODEL as BY_MODEL
from .labelled_posts import labels_by_post as labels_by_post
from .package_imports import ImportedPackage
from .public import (
    Fetched,
    Known,
    PublicPost,
    fetch_corpus,
    known_corpora,
    known_corpus,
    public_posts,
)
from .public import corpora_to_download as corpora_to_download
from .public import without_noise as without_noise
from .releases.builder import Released, make_release
from .releases.exports import ExportedRelease, Published, export_release, publish_release
from .releases.history import (
    Change,
    Difference,
    Listed,
    diff_releases,
    has_unreleased_labels,
    list_releases,
)
from .releases.packages import Packaged, VerifiedPackage, package_release, verify_package
from .releases.release import (
    Release,
    Verification,
    audit_release,
    next_version,
    open_release,
    read_release,
    verify_release,
)
from .releases.release import file_digests as file_digests
from .releases.release import refuse_withdrawn as refuse_withdrawn
from .releases.withdrawal import Withdrawn
from .releases.withdrawal import patch_of as patch_of
from .releases.withdrawal import record_versions as record_versions
from .splits import SPLITS
from .splits import Unit as Unit
from .splits import place as place
from .statement import DataStatement, answer_statement, data_statement, unanswered_topics
from .threads import is_balanced as is_balanced
from .threads import leakage as leakage
from .threads import threads_of as threads_of

__all__ = [
    "SPLITS",
    "Audit",
    "Change",
    "DataStatement",
    "Difference",
    "ExportedRelease",
    "Fetched",
    "Finding",
    "ImportedCorpus",
    "ImportedPackage",
    "Known",
    "Listed",
    "Packaged",
    "PublicPost",
    "Published",
    "Release",
    "Released",
    "Verification",
    "VerifiedPackage",
    "Withdrawn",
    "answer_statement",
    "audit_release",
    "data_statement",
    "diff_releases",
    "export_release",
    "fetch_corpus",
    "has_unreleased_labels",
    "import_corpus",
    "known_corpora",
    "known_corpus",
    "list_releases",
    "make_release",
    "next_version",
    "open_release",
    "package_release",
    "public_posts",
    "publish_release",
    "read_release",
    "unanswered_topics",
    "verify_package",
    "verify_release",
    "write_findings",
]
