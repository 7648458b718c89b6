"""Statistics over plain (item, annotator, answer) votes, one method a file."""

from .aggregation import Aggregated, Method, aggregate, check_method, majority, write_aggregated
from .agreement import Agreement, coefficients_of, measure_agreement
from .alt_test import EPSILON, AltTest, alternative_annotator_test
from .coefficients import (
    Coefficients,
    Estimate,
    Figure,
    FigureTable,
    coefficients,
    kappa_over_parts,
    share,
)
from .cohen import Pair
from .dawid_skene import dawid_skene
from .distances import jaccard_alpha, ordinal_alpha
from .models import (
    EMPTY,
    OUTSIDE,
    SEEN,
    ModelAgreement,
    ModelAnswer,
    ModelAnswers,
    Similarity,
    beside_people,
    failures_in,
    votes_by_item,
)
from .vote_matrix import MAX_ANNOTATORS, MAX_LABELS, Vote, VoteMatrix
