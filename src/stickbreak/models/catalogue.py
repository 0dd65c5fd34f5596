"""The estimators that a model file may name."""

from stickbreak.models.base import Model
from stickbreak.models.hdp import HDP
from stickbreak.models.lda import LDA

MODELS: dict[str, type[Model]] = {model.__name__: model for model in (HDP, LDA)}
