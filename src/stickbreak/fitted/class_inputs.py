"""What all of a classifier's models share, so that their likelihoods can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from stickbreak.arrays import Floats
from stickbreak.corpus import Corpus
from stickbreak.fitted.items import (
    EmbeddedCounts,
    Items,
    as_corpus,
    as_counts,
    as_embedded,
    as_points,
    as_table,
)
from stickbreak.fitted.protocol import FittedModel, PointProfile, WordProfile
from stickbreak.fitted.units import column_scales
from stickbreak.inference.dp_mixture.embedded.frame import VectorFrame
from stickbreak.inference.moments import outer


class ClassInputs:
    """By default the models share the columns of a matrix of counts."""

    parameters: ClassVar[dict[str, Any]] = {}  # That the models need in order to take the items.

    def encode(self, items: Items) -> Items:
        return as_counts(items)

    def log_volume(self) -> float:
        """What encoding adds to a log density."""
        return 0.0

    def join(self, parts: list[Items]) -> Items:
        """Put together what the models generated."""
        corpora = list(map(as_corpus, parts))
        words = np.concatenate([corpus.words for corpus in corpora])
        lengths = np.concatenate([corpus.row_lengths for corpus in corpora])
        return Corpus.of_words(words, lengths, corpora[0].n_words)

    def profile(self, models: Sequence[FittedModel]) -> WordProfile | PointProfile:
        counts = [model.word_profile.counts.sum(axis=0) for model in models]
        return WordProfile(sparse.csr_array(np.array(counts)))

    def described(self) -> dict[str, Any]:
        return {}

    def to_json(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class SharedTokens(ClassInputs):
    tokens: tuple[str | int, ...]

    def encode(self, items: Items) -> Items:
        return items

    def to_json(self) -> dict[str, Any]:
        return {"tokens": list(self.tokens)}


@dataclass(frozen=True)
class SharedScale(ClassInputs):
    parameters: ClassVar[dict[str, Any]] = {"scale": 1.0}
    scale: Floats  # (n_features,)

    def encode(self, items: Items) -> Items:
        return as_points(items) / self.scale

    def log_volume(self) -> float:
        return float(np.log(self.scale).sum())

    def join(self, parts: list[Items]) -> Items:
        return np.vstack(list(map(as_points, parts))) * self.scale

    def profile(self, models: Sequence[FittedModel]) -> PointProfile:
        means, covariances = [], []
        for model in models:
            profile = model.point_profile
            mean = model.weights @ profile.means
            gaps = profile.means - mean
            within = np.tensordot(model.weights, profile.covariances, 1)
            means.append(mean * self.scale)
            covariances.append(within + gaps.T * model.weights @ gaps)
        return PointProfile(np.array(means), np.array(covariances) * outer(self.scale))

    def described(self) -> dict[str, Any]:
        return {"scaling": "by column" if np.ptp(self.scale) else "shared"}

    def to_json(self) -> dict[str, Any]:
        return {"scale": self.scale.tolist()}


class SharedColumns(ClassInputs):
    """The rows of a table carry their schema."""

    def encode(self, items: Items) -> Items:
        return items

    def join(self, parts: list[Items]) -> Items:
        return replace(as_table(parts[0]), values=np.vstack([as_table(p).values for p in parts]))

    def profile(self, models: Sequence[FittedModel]) -> PointProfile:
        return SharedScale(np.ones(1)).profile(models)

    def to_json(self) -> dict[str, Any]:
        return {"table": True}


@dataclass(frozen=True)
class SharedFrame(ClassInputs):
    parameters: ClassVar[dict[str, Any]] = {"standardise": False}
    frame: VectorFrame

    def encode(self, items: Items) -> Items:
        texts = as_embedded(items)
        return replace(texts, vectors=self.frame(texts.vectors)[:, : self.frame.width])

    def join(self, parts: list[Items]) -> Items:
        counts = sparse.csr_array(sparse.vstack(list(map(as_counts, parts))))
        vectors = np.vstack([as_embedded(part).vectors for part in parts])
        return EmbeddedCounts.of(counts, self.frame.restore(vectors))

    def to_json(self) -> dict[str, Any]:
        return self.frame._asdict() | {"centre": self.frame.centre.tolist()}


def scalings(points: Floats, given: float | None) -> list[SharedScale]:
    """Columns may share a unit, as pixels do, or each have its own; held-out folds tell which."""
    own = column_scales(points, given)
    if given is not None or len(own) == 1:
        return [SharedScale(own)]
    shared = np.sqrt(points.var(axis=0).mean()) or 1
    return [SharedScale(own), SharedScale(np.full(len(own), shared))]


def from_json(data: dict[str, Any]) -> ClassInputs:
    if "tokens" in data:
        return SharedTokens(tuple(data["tokens"]))
    if "table" in data:
        return SharedColumns()
    if "radius" in data:
        return SharedFrame(VectorFrame.checked(data))
    if "scale" not in data:
        return ClassInputs()
    scale = np.asarray_chkfinite(data["scale"], float).ravel()
    if scale.min() <= 0:
        raise ValueError("a scale is out of range")
    return SharedScale(scale)
