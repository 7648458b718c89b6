"""Train detectors from recipes, and label posts with them. Importing needs no torch."""

from .adapt import Adaptation, adapt
from .distil import distil
from .fit import fit
from .imports import import_model
from .inference.exports import export
from .inference.predictions import Prediction, predict
from .inference.service import serve
from .metrics import Scores
from .model.ensembles import ensemble
from .model.model import Model, list_models, load_model
from .model.provenance import release_of as release_of
from .model.provenance import source_release as source_release
from .model.record import ModelInfo
from .recipes.catalogue import list_recipes, load_recipe
from .recipes.recipe import Recipe

__all__ = [
    "Adaptation",
    "Model",
    "ModelInfo",
    "Prediction",
    "Recipe",
    "Scores",
    "adapt",
    "distil",
    "ensemble",
    "export",
    "fit",
    "import_model",
    "list_models",
    "list_recipes",
    "load_model",
    "load_recipe",
    "predict",
    "serve",
]
