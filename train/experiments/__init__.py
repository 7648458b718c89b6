"""Comparing recipes fairly: many runs, honest intervals, on one machine or a cluster."""

from .augmenting import augment
from .comparing import Comparison, compare
from .evaluating import Evaluation, evaluate
from .results import PairedTest, Result
from .sweeping import Sweep, sweep

__all__ = [
    "Comparison",
    "Evaluation",
    "PairedTest",
    "Result",
    "Sweep",
    "augment",
    "compare",
    "evaluate",
    "sweep",
]
