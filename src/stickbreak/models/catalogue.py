"""From a model file to an estimator. Only those that are listed can be named."""

from importlib import import_module
from typing import Any

from stickbreak.fitted.protocol import FittedModel
from stickbreak.models import HOMES
from stickbreak.models.base import AnyEstimator
from stickbreak.storage import Archive

_HOMES = HOMES | {"DPEmbeddedMixture": "dp_embedded"}  # Only the commands make that one.


def unfitted(recipe: dict[str, Any]) -> AnyEstimator:
    module = import_module(f"stickbreak.models.{_HOMES[recipe['class']]}")
    parameters = dict(recipe["parameters"])
    if parameters.get("estimator") is not None:
        parameters["estimator"] = unfitted(parameters["estimator"])
    estimator: AnyEstimator = getattr(module, recipe["class"])(**parameters)
    return estimator


def holding(model: FittedModel) -> AnyEstimator:
    """An estimator like the one that fitted a model, with that model."""
    estimator = unfitted(model.history.recipe)
    estimator._adopt(model)
    return estimator


def read_model(archive: Archive) -> FittedModel:
    """Validate and rebuild a fitted model, or raise ValueError."""
    return unfitted(archive.manifest)._read(archive)
