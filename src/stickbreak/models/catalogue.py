"""From a model file to an estimator. Only those in `HOMES` can be named."""

from importlib import import_module
from typing import Any

from stickbreak.fitted.protocol import FittedModel
from stickbreak.models import HOMES
from stickbreak.models.base import Estimator
from stickbreak.storage import Archive


def unfitted(recipe: dict[str, Any]) -> Estimator[FittedModel]:
    module = import_module(f"stickbreak.models.{HOMES[recipe['class']]}")
    parameters = dict(recipe["parameters"])
    if parameters.get("estimator") is not None:
        parameters["estimator"] = unfitted(parameters["estimator"])
    estimator: Estimator[FittedModel] = getattr(module, recipe["class"])(**parameters)
    return estimator


def holding(model: FittedModel) -> Estimator[FittedModel]:
    """An estimator like the one that fitted a model, with that model."""
    estimator = unfitted(model.history.recipe)
    estimator._adopt(model)
    return estimator


def read_model(archive: Archive) -> FittedModel:
    """Validate and rebuild a fitted model, or raise ValueError."""
    return unfitted(archive.manifest)._read(archive)
