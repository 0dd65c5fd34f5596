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
    def new_names(
        self, taken: Sequence[str], batch: Batch, shares: Callable[[], CountMatrix]
    ) -> list[str]:
        """Name the components that follow the named ones. `shares` are of the passages."""

    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """Those that follow `major` in the table of components."""

    @abstractmethod
    def terms(self) -> list[set[str]]:
        """What each is described by, so that an update can tell what changed."""

    @abstractmethod
    def for_report(self, components: pd.DataFrame) -> dict[str, Any]:
        """Its parts of `report.Content`, for these rows of the table of components."""

    def words_table(self) -> pd.DataFrame:
        raise AttributeError("This analysis is of numbers, so it has no words.")

    def profiles_table(self) -> pd.DataFrame:
        raise AttributeError("This analysis has kept no profiles of its columns.")

    def separations(self) -> dict[str, float]:
        """How well each column tells the components apart, from the best down."""
        return {}

    def coherence(self, batch: Batch, first: int) -> list[float]:
        """That of the components from `first` on, in some rows."""
        return []

    def word_scores(self, batch: Batch) -> dict[str, Floats]:
        return {}

    def quoter(self, batch: Batch, ids: Ints) -> Quoter | None:
        return None
