"""The kinds of detector. None of them imports torch until it needs a network."""

from ..data.job import Job
from ..neural.schedule import Epoch
from ..recipes.recipe import Recipe
from .base import Detector, named_in, register
from .classical import ClassicalDetector
from .imported import ImportedDetector
from .lexicon import LexiconDetector
from .neural import NeuralDetector, TaskHeadDetector
from .ngram import DistilledDetector, NgramDetector
from .stack import StackDetector

register("ngram", NgramDetector)
register("lexicon", LexiconDetector)
register("classical", ClassicalDetector)
register("neural", NeuralDetector)
register("stack", StackDetector)
register("task-head", TaskHeadDetector)
register("pretrained", ImportedDetector)


def detector_for(recipe: Recipe) -> type[Detector]:
    """The detector that `recipe` names or, if it distils that one, the student."""
    return DistilledDetector if recipe.distil else named_in(recipe)
