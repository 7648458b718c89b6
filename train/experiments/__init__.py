"""Compare, tune and evaluate detectors, on one machine or a cluster."""

from .augmentation import augment
from .comparison import compare
from .evaluation import Evaluation, evaluate
from .public_tests import Benchmark, benchmark
from .report import check_destination as check_destination
from .results import Comparison
from .sweeps import Sweep, sweep
from .tables import write_scores

__all__ = [
    "Benchmark",
    "Comparison",
    "Evaluation",
    "Sweep",
    "augment",
    "benchmark",
    "compare",
    "evaluate",
    "sweep",
    "write_scores",
]
