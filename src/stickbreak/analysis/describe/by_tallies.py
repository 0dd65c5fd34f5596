"""Describing the clusters or classes of a table by what their rows hold, beside the whole table."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.describe.description import Description
from stickbreak.analysis.describe.tallies import Tallies, Tally
from stickbreak.analysis.describe.traits import RANGE, ColumnContrast, Trait
from stickbreak.arrays import CountMatrix
from stickbreak.table.columns import Column

_NOTABLE, _BESIDE_STRONGEST = 0.25, 0.4  # The least strength of a trait in a name.
_NAMED, _MOST_NAMED, _LISTED = 2, 3, 5
_OWNS_NAME, _DOMINANT = 0.85, 0.97  # Shares: of the rows that a name fits, and of all rows.
_REPORTED_COLUMNS, _REPORTED_CELLS = 40, 3000  # The report has room for either.


class ByTallies(Description):
    def __init__(self, tallies: Tallies, columns: Sequence[Column], nameless: bool) -> None:
        self._rows, self._nameless = tallies.rows, nameless
        self._contrasts = [
            ColumnContrast(column, whole, [part[place] for part in tallies.parts])
            for place, (column, whole) in enumerate(zip(columns, tallies.whole, strict=True))
        ]

    def names(
        self, given: Sequence[str], batch: Batch, shares: Callable[[], CountMatrix]
    ) -> list[str]:
        """Such as "high income, plan = Plus". Names that clash get more, or figures."""
        choices = [_names(traits) for traits in self._traits]
        if self._is_dominated:
            choices[self._rows.argmax()] = (
                "nearly all rows" if len(choices) > 1 else "all rows",
            ) * 3
        names = [name or own[0] for name, own in zip(given, choices, strict=True)]
        for turn in (1, 2):
            rows = pd.Series(self._rows).groupby(names).transform("sum")
            for id in np.flatnonzero(self._rows < _OWNS_NAME * rows).tolist():
                names[id] = given[id] or choices[id][turn]
        return names

    def columns(self) -> dict[str, Any]:
        """The words are like "high income (81,200), plan = Plus (87%)"."""
        words = [", ".join(f"{t.label} ({t.figure})" for t in traits) for traits in self._traits]
        table = {"share": self._rows / self._rows.sum(), "words": words, "rows": self._rows}
        for contrast in self._contrasts:
            name, parts = contrast.column.name, contrast.parts
            if contrast.column.levels:
                table[f"commonest_{name}"] = list(map(contrast.typical, parts))
            if (moments := contrast.moments()) is not None:
                table[f"centre_{name}"], table[f"spread_{name}"] = moments.T
        return table

    def terms(self) -> list[set[str]]:
        return [
            {trait.label for trait in traits if trait.strength > _NOTABLE}
            for traits in self._traits
        ]

    def separations(self) -> dict[str, float]:
        return {each.column.name: each.separation for each in self._ranked}

    def profiles_table(self) -> pd.DataFrame:
        rows = []
        for id in np.argsort(-self._rows, kind="stable"):
            for contrast in self._ranked:
                own, whole = (
                    self._figures(contrast, t) for t in (contrast.parts[id], contrast.whole)
                )
                missing = round(self._rows[id] - contrast.parts[id].n)
                row = {"id": id, "column": contrast.column.name, "missing": missing}
                rows.append(row | own | {f"all_{name}": figure for name, figure in whole.items()})
        return pd.DataFrame(rows)

    def for_report(self, components: pd.DataFrame) -> dict[str, Any]:
        n_columns, rows = max(_REPORTED_COLUMNS, _REPORTED_CELLS // len(self._rows)), []
        for each in self._ranked[:n_columns]:
            shared = {"column": each.column.name, "overall": each.typical(each.whole)}
            for id, part in enumerate(each.parts):
                own = {"id": id, "typical": each.typical(part), "strength": each.trait(id).strength}
                rows.append(shared | own | each.outline(part))
        return {"portraits": pd.DataFrame(rows)}

    @property
    def _is_dominated(self) -> bool:
        return bool(self._rows.max() >= _DOMINANT * self._rows.sum())

    @cached_property
    def _ranked(self) -> list[ColumnContrast]:
        return sorted(self._contrasts, key=lambda each: -each.separation)

    @cached_property
    def _traits(self) -> list[list[Trait]]:
        """Each component's strongest. A column that follows from others would only repeat them."""
        told = [] if self._nameless else [c for c in self._contrasts if not c.column.formula]
        traits = [[each.trait(id) for each in told] for id in range(len(self._rows))]
        if self._is_dominated:  # It could only be told from a few outliers.
            traits[self._rows.argmax()] = []
        ranked = (sorted(own, key=lambda trait: -round(trait.strength, 2)) for own in traits)
        return [
            [t for t in own[:_LISTED] if t.is_clear] or [t for t in own[:_NAMED] if t.strength > 0]
            for own in ranked
        ]

    @staticmethod
    def _figures(contrast: ColumnContrast, tally: Tally) -> dict[str, Any]:
        levels = {"median": 0.5, "low": RANGE[0], "high": RANGE[1], "least": 0, "most": 1}
        values, column = tally.quantiles(list(levels.values())), contrast.column
        if column.levels:
            return dict.fromkeys(levels, np.nan) | {"commonest": contrast.typical(tally)}
        return dict(zip(levels, column.cells(values), strict=True)) | {"commonest": ""}


def _names(traits: list[Trait]) -> tuple[str, str, str]:
    """A component's usual name, a longer one, and one with figures."""
    least = max(_NOTABLE, _BESIDE_STRONGEST * traits[0].strength) if traits else 0
    notable = [trait for trait in traits if trait.strength >= least] or traits[:1]
    return (
        ", ".join(trait.label for trait in notable[:_NAMED]),
        ", ".join(trait.label for trait in notable[:_MOST_NAMED]),
        ", ".join(trait.exact_label for trait in traits[:_NAMED]),
    )
