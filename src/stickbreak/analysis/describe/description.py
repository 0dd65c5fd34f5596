"""What the tables and the report ask of a description of a model's components."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.describe.quotations import Quoter
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.text import Preparation

WordRanking: TypeAlias = Callable[[CountMatrix, Preparation], list[Ints]]


class Description(ABC):
    """Every list and array is by id. The defaults suit components that have no words."""

    @abstractmethod
    def names(
        self, given: Sequence[str], batch: Batch, shares: Callable[[], CountMatrix]
    ) -> list[str]:
        """Fill in the names that are empty. `shares` are of the passages."""

    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """Those that follow `major` in the table of components."""

    @abstractmethod
    def terms(self) -> list[set[str]]:
        """What each is described by, so that an update can tell what changed."""

    @abstractmethod
    def for_report(self, components: pd.DataFrame) -> dict[str, Any]:
        """Its parts of `report.Content`, for these rows of the table of components."""

    def word_counts(self) -> CountMatrix | None:
        return None

    def words_table(self) -> pd.DataFrame | None:
        return None

    def profiles_table(self) -> pd.DataFrame | None:
        return None

    def separations(self) -> dict[str, float]:
        """How well each column tells the components apart, from the best down."""
        return {}

    def coherence(self, batch: Batch, ids: Sequence[int]) -> list[float]:
        """That of some components, in some rows."""
        return []

    def word_scores(self, batch: Batch) -> dict[str, Floats]:
        return {}

    def quoter(self, batch: Batch, ids: Ints) -> Quoter | None:
        return None
