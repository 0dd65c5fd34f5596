"""What the rest of the analysis asks of a kind of data."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.encoders import KeptVectors
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.description import Description, WordRanking
from stickbreak.analysis.edits import Pools
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Array, Floats, Ints
from stickbreak.fitted.items import Items
from stickbreak.fitted.protocol import FittedModel, Scoring
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.models.base import AnyEstimator
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive
from stickbreak.text import Preparation


class ExplainedRows(NamedTuple):
    rows: slice
    by_row: Floats  # (n_rows, n_components) shares; NaN for a row that is not usable
    by_passage: Floats
    surprises: Floats  # (n_rows,)


class DataKind(ABC):
    """It is saved with the model, so that later rows are read and encoded as the first were."""

    needs: ClassVar[str]  # What a usable row has.

    @property
    def text_preparation(self) -> Preparation | None:
        return None

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.text_preparation.vocabulary if self.text_preparation else ()

    @abstractmethod
    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        """When `learning`, the kind that is returned has gained any new categories."""

    @abstractmethod
    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        """Rebuild a batch from a checkpoint, or raise ValueError."""

    @abstractmethod
    def encode(self, batch: Batch) -> tuple[Items, Batch]:
        """Return what a model is fitted to, and the rows that it stands for."""

    @abstractmethod
    def explain(
        self, batch: Batch, model: FittedModel, threads: Threads
    ) -> Iterator[ExplainedRows]:
        """Explain the rows in runs that are small enough to work on at once."""

    @abstractmethod
    def fit_scores(self, batch: Batch, likelihoods: Likelihoods) -> dict[str, Any]: ...

    @abstractmethod
    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Return made-up rows in the user's terms, and the id of each one's component."""

    @abstractmethod
    def describe(self, pools: Pools, ranking: WordRanking) -> Description:
        """Raise ValueError if the model is not of this data."""

    @abstractmethod
    def account(self, batch: Batch, facts: dict[str, Any]) -> dict[str, Any]:
        """What a dry run shows."""

    @abstractmethod
    def to_archive(self) -> Archive: ...

    def full_lengths(self, batch: Batch) -> Ints | None:
        """Each item's tokens, if `encode` thins them."""
        return None

    def likelihoods(
        self, batch: Batch, model: FittedModel, threads: Threads, scoring: Scoring
    ) -> Likelihoods:
        return model.likelihoods(self.encode(batch)[0], threads, scoring)

    def contents(self, batch: Batch, n_words: int) -> Iterator[bytes]:
        """What is modelled of each row. It stays the same while the first `n_words` do."""
        return (
            np.where(np.isnan(row), np.nan, row).astype("<f8").tobytes() for row in batch.values
        )

    def extended(self, batch: Batch, rare_words: Counter[str]) -> tuple[Self, Batch]:
        """Gain words from a batch to learn from, as `Preparation.extend`, and read it with them."""
        return self, batch

    def additions(self, batch: Batch, earlier: "DataKind", work: Workspace) -> dict[str, int]:
        """Say and return what an update adds, beyond its rows."""
        return {}

    def with_room(self, estimator: AnyEstimator) -> AnyEstimator:
        """An estimator like this one that takes the words gained."""
        return estimator

    def after_fit(
        self, batch: Batch, labels: Array | None, n_components: int, is_first: bool
    ) -> Self:
        """Keep whatever `describe` needs of the fitted rows, given their clusters or classes."""
        return self

    def recounted(self, batch: Batch, ids: Ints, n_components: int) -> Self:
        """Keep the same afresh, given all of the model's rows and the component of each."""
        return self

    def preparing(self, preparation: Preparation) -> Self:
        """The same, but for how its text is prepared."""
        return self

    def without_removed(self, batch: Batch) -> Batch:
        """Take the words that have been removed since out of some earlier rows."""
        return batch

    def kept_vectors(self, batch: Batch) -> KeptVectors | None:
        """What an encoder made of some of the model's rows, for another fit to reuse."""
        return None

    def plotted(
        self, batch: Batch, ids: np.ndarray, earlier: pd.DataFrame | None
    ) -> pd.DataFrame | None:
        """Add some rows, with their components' ids, to the points of a scatter plot."""
        return None

    def scatter_plot(self, model: FittedModel, points: pd.DataFrame | None) -> dict[str, Any]:
        """Its parts of `report.Content`."""
        return {}
