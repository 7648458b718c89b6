"""Recipes, the detectors trained from them, and their predictions. Importing needs no torch."""

from .adapt import Adaptation, adapt
from .distil import distil
from .fit import fit
from .inference.exports import export
from .inference.predictions import Prediction, predict
from .inference.service import serve
from .metrics import Intervals, Scores
from .model.ensembles import ensemble
from .model.model import Model, ModelInfo, list_models, load_model
from .model.provenance import release_of
from .recipes.catalogue import list_recipes, load_recipe
from .recipes.recipe import Recipe

__all__ = [
    "Adaptation",
    "Intervals",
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
    "list_models",
    "list_recipes",
    "load_model",
    "load_recipe",
    "predict",
    "release_of",
    "serve",
]
