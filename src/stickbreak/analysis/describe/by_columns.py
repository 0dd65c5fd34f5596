"""Describing clusters and classes of numbers by their Gaussians, for models without tallies."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.describe.description import Description
from stickbreak.arrays import CountMatrix, Floats

_NOTABLE = 0.5  # Standard deviations of the whole, between a centre and the mean.
_NAMED, _LISTED = 2, 5
_REPORTED_COLUMNS = 40


class ByColumns(Description):
    def __init__(
        self,
        weights: Floats,
        centres: Floats,
        spreads: Floats,
        names: tuple[str, ...],
        nameless: bool,
    ) -> None:
        """`centres` and `spreads` have a row for each component, and a column for each name."""
        if centres.shape[1] != len(names):
            raise ValueError("the model is of other columns")
        self._weights, self._centres, self._spreads = weights, centres, spreads
        self._names, self._nameless = names, nameless
        gaps = centres - weights @ centres
        overall = np.sqrt(weights @ (np.square(gaps) + np.square(spreads)))
        self._z_scores = gaps / np.maximum(overall, 1e-300)

    def names(
        self, given: Sequence[str], batch: Batch, shares: Callable[[], CountMatrix]
    ) -> list[str]:
        """Such as "high income, low age"."""
        names = []
        for name, columns in zip(given, self._telling(_NAMED), strict=True):
            notable = [f"{level} {self._names[c]}" for c, level in columns if level != "mid"]
            names.append(name or ", ".join(notable) or ("" if self._nameless else "near the mean"))
        return names

    def columns(self) -> dict[str, Any]:
        """The words are like "high income (81,200), mid age (43.5)"."""
        rows = zip(self._telling(_LISTED), self._centres, self._spreads, strict=True)
        words = [
            ", ".join(
                f"{level} {self._names[c]} ({_rounded(at[c], spread[c])})" for c, level in row
            )
            for row, at, spread in rows
        ]
        table: dict[str, Any] = {"words": words}
        for name, centre, spread in zip(self._names, self._centres.T, self._spreads.T, strict=True):
            table |= {f"centre_{name}": centre, f"spread_{name}": spread}
        return table

    def terms(self) -> list[set[str]]:
        return [
            {term for column, level in row for term in (level, self._names[column])}
            for row in self._telling(_LISTED)
        ]

    def for_report(self, components: pd.DataFrame) -> dict[str, Any]:
        """Profiles of the columns in which the components differ most."""
        telling, n = self._weights @ np.square(self._z_scores), len(self._weights)
        shown = np.sort(np.argsort(-telling, kind="stable")[:_REPORTED_COLUMNS])
        profiles = {
            "id": np.arange(n).repeat(len(shown)),
            "column": np.tile(np.array(self._names, object)[shown], n),
            "centre": self._centres[:, shown].ravel(),
            "spread": self._spreads[:, shown].ravel(),
        }
        return {"profiles": pd.DataFrame(profiles)}

    def _telling(self, n: int) -> list[list[tuple[int, str]]]:
        """Each component's n columns that are furthest from the mean, with their levels."""
        z, n = self._z_scores, 0 if self._nameless else n
        furthest = np.sort(np.argsort(-np.abs(z), kind="stable")[:, :n]).tolist()
        levels = np.select([z >= _NOTABLE, z <= -_NOTABLE], ["high", "low"], "mid").tolist()
        return [[(column, levels[id][column]) for column in row] for id, row in enumerate(furthest)]


def _rounded(centre: float, spread: float) -> str:
    """To the second digit of the spread."""
    digits = 1 - math.floor(math.log10(max(spread, abs(centre) * 1e-6, 1e-100)))
    return f"{round(float(centre), digits) + 0:,.12g}"
