"""From a model file's record of an estimator to the estimator."""

from importlib import import_module
from typing import Any

from stickbreak.models import HOMES
from stickbreak.storage import Archive


def unfitted(recipe: dict[str, Any]) -> Any:
    """Build what `Model._recipe` describes. Only the estimators in `HOMES` can be named."""
    module = import_module(f"stickbreak.models.{HOMES[recipe['class']]}")
    parameters = dict(recipe["parameters"])
    if parameters.get("estimator") is not None:
        parameters["estimator"] = unfitted(parameters["estimator"])
    return getattr(module, recipe["class"])(**parameters)


def fitted(archive: Archive) -> Any:
    model = unfitted(archive.manifest)
    model._take_up(archive)
    return model
