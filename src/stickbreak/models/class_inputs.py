"""One vocabulary or one scaling for all the classes of a classifier."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.models import token_lists
from stickbreak.models.base import Model
from stickbreak.models.count_model import CountModel
from stickbreak.models.point_model import PointModel, column_scales


class Inputs(ABC):
    """Turns X into the data that every class's model takes."""

    log_volume = 0.0  # What that adds to a log density.

    parameters: ClassVar[dict[str, Any]] = {}  # That the models need in order to take it so.

    @abstractmethod
    def encode(self, X: Any, fitted: Model | None = None) -> Any:
        """Validate X, against a fitted classifier if there is one."""

    @abstractmethod
    def decode(self, parts: list[Any]) -> Any:
        """Join the models' samples, in the form of X."""

    @abstractmethod
    def lengths(self, data: Any) -> Floats: ...

    def take(self, data: Any, rows: Ints) -> Any:
        return data[rows]

    def described(self) -> dict[str, Any]:
        return {}

    def to_json(self) -> dict[str, Any]:
        return {}


class Counts(Inputs):
    def encode(self, X: Any, fitted: Model | None = None) -> Any:
        return validation.word_counts(_checked(X, fitted, accept_sparse="csr"))

    def decode(self, parts: list[Any]) -> Any:
        return sparse.vstack(parts, "csr")

    def lengths(self, data: Any) -> Floats:
        return np.asarray(data.sum(axis=1), float)


@dataclass
class Points(Inputs):
    scale: Floats  # (n_features,)
    parameters: ClassVar[dict[str, Any]] = {"scale": 1.0}

    def __post_init__(self) -> None:
        self.log_volume = float(np.log(self.scale).sum())

    def encode(self, X: Any, fitted: Model | None = None) -> Any:
        return _checked(X, fitted, dtype=np.float64) / self.scale

    def decode(self, parts: list[Any]) -> Any:
        return np.vstack(parts) * self.scale

    def described(self) -> dict[str, Any]:
        return {"scaling": "by column" if np.ptp(self.scale) else "shared"}

    def lengths(self, data: Any) -> Floats:
        return np.ones(len(data))

    def to_json(self) -> dict[str, Any]:
        return {"scale": self.scale.tolist()}


@dataclass
class TokenLists(Inputs):
    vocabulary: token_lists.Vocabulary

    def decode(self, parts: list[Any]) -> Any:
        tokens = list(self.vocabulary)
        return [[tokens[word] for word in document] for part in parts for document in part]

    def encode(self, X: Any, fitted: Model | None = None) -> Any:
        words, lengths = token_lists.encode(token_lists.token_lists(X), self.vocabulary)
        return Corpus.of_words(words, lengths, len(self.vocabulary))

    def lengths(self, data: Any) -> Floats:
        return np.asarray(data.row_lengths, float)

    def take(self, data: Any, rows: Ints) -> Any:
        return data.take(rows)

    def to_json(self) -> dict[str, Any]:
        return {"tokens": list(self.vocabulary)}


def ways_to_encode(estimator: Model, X: Any) -> list[Inputs]:
    """Columns may share a unit, as pixels do, or each have its own; held-out folds tell which."""
    if isinstance(estimator, CountModel):
        return [Counts()]
    if not isinstance(estimator, PointModel):
        return [TokenLists(token_lists.learn(X, {})[1])]
    points = check_array(X, dtype=np.float64)
    own = column_scales(points, estimator.scale)
    if estimator.scale is not None or len(own) == 1:
        return [Points(own)]
    return [Points(own), Points(np.full(len(own), np.sqrt(points.var(axis=0).mean()) or 1))]


def from_json(data: dict[str, Any]) -> Inputs:
    if "tokens" in data:
        return TokenLists({token: column for column, token in enumerate(data["tokens"])})
    if "scale" not in data:
        return Counts()
    scale = np.asarray_chkfinite(data["scale"], float).ravel()
    if scale.min() <= 0:
        raise ValueError("a scale is out of range")
    return Points(scale)


def _checked(X: Any, fitted: Model | None, **rules: Any) -> Any:
    return validate_data(fitted, X, reset=False, **rules) if fitted else check_array(X, **rules)
