"""Recipes, the detectors trained from them, and their predictions. Importing needs no torch."""

from .catalogue import list_recipes, load_recipe
from .ensembling import ensemble
from .fitting import fit
from .metrics import Scores
from .models import Model, ModelInfo, list_models, load_model, release_of
from .prediction import Prediction, predict
from .recipe import Recipe

__all__ = [
    "Model",
    "ModelInfo",
    "Prediction",
    "Recipe",
    "Scores",
    "ensemble",
    "fit",
    "list_models",
    "list_recipes",
    "load_model",
    "load_recipe",
    "predict",
    "release_of",
]
