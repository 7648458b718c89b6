"""The kinds of detector. Only the one that is asked for is imported, since two need torch."""

from importlib.util import find_spec

from ...core import InputError
from ...core.errors import some
from ..recipe import Recipe
from .contract import Detector, Epoch, Job

__all__ = ["Detector", "Epoch", "Job", "detector_for"]


def detector_for(recipe: Recipe) -> type[Detector]:
    if recipe.detector == "ngram":
        from .ngram import NgramDetector

        return NgramDetector
    if recipe.detector == "ensemble":
        from .ensemble import EnsembleDetector

        return EnsembleDetector
    if missing := [name for name in ("torch", "transformers", "gensim") if not find_spec(name)]:
        raise InputError(
            f"{recipe.name} needs Saring's neural extra ({some(missing)}): "
            'run `pip install ".[neural]"` in your clone of Saring.'
        )
    if recipe.detector == "classical":
        from .classical import ClassicalDetector

        return ClassicalDetector
    from .neural import NeuralDetector

    return NeuralDetector
