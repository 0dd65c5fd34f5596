"""How one column tells the components apart, and what it says of each."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from stickbreak.analysis.describe.tallies import Tally
from stickbreak.arrays import Floats
from stickbreak.table.columns import Column, Role

RANGE = 0.1, 0.9

_LEAST_BINS, _MOST_BINS = 10, 40
_OFF_CENTRE = 0.12  # From ½, of a component's mean rank among all rows.
_CHANCE, _SLIGHT = 1.6, 0.1  # Strengths: times the root of 1/rows + 1/other rows, and outright.
_SHOWN_LEVELS, _DRAWN_LEVELS = 3, 6


class Trait(NamedTuple):
    strength: float  # From 0 to 1: how much of the component's distribution the others lack.
    label: str  # Such as "high income", or "plan = Plus".
    figure: str  # Its median, or its share with that value.
    exact_label: str  # For components that their labels do not tell apart.
    is_clear: bool  # Whether chance would seldom give it.


class ColumnContrast:
    def __init__(self, column: Column, whole: Tally, parts: list[Tally]) -> None:
        self.column, self.whole, self.parts = column, whole, parts
        n_bins = int(np.clip(2 * len(parts), _LEAST_BINS, _MOST_BINS))
        edges = whole.values
        if len(edges) > n_bins and not column.is_categorical:
            edges = np.unique(whole.quantiles(np.arange(1, n_bins) / n_bins))
        self._edges, self._counts = edges, np.array([part.between(edges) for part in parts])

    @cached_property
    def separation(self) -> float:
        """The share of the doubt about a row's component that this column removes.

        It is their mutual information, less what chance would give, over the components' entropy.
        """
        sizes, totals = self._counts.sum(axis=1), self._counts.sum(axis=0)
        doubt = _entropy(sizes)
        chance = (np.count_nonzero(sizes >= 5) - 1) * (np.count_nonzero(totals) - 1) / 2
        shared = doubt + _entropy(totals) - _entropy(self._counts)
        gain = shared - max(chance, 0) / max(sizes.sum(), 1) * (1 - shared / max(doubt, 1e-9))
        return float(np.clip(gain / doubt, 0, 1)) if doubt > 1e-9 else 0.0

    def trait(self, id: int) -> Trait:
        own, totals, name = self._counts[id], self._counts.sum(axis=0), self.column.name
        n, n_others = own.sum(), (totals - own).sum()
        if n < 0.5 or n_others < 0.5:
            return Trait(0, "", "", "", False)
        excess = own / n - (totals - own) / n_others
        chance = _CHANCE * np.sqrt(1 / n + 1 / n_others)
        if self.column.is_categorical:
            place = int(np.argmax(excess * own))
            label = f"{name} = {self.spelled(self._edges[place])}"
            strength, share = float(excess[place]), f"{own[place] / n:.0%}"
            return Trait(strength, label, share, label, strength > max(chance, _SLIGHT))
        rank = own @ (totals.cumsum() - totals / 2) / (n * totals.sum()) - 0.5
        margin = _OFF_CENTRE * n_others / totals.sum()
        level = "high" if rank > margin else "low" if rank < -margin else "mid"
        part, (least, usual, most) = self.parts[id], self.whole.quantiles([0, 0.5, 1])
        if (median := part.quantiles([0.5])[0]) in (least, most) and level == "mid":
            level = "low" if median == least else "high"
        figure = self.spelled(median, part.spread)
        if median == usual and level != "mid" and not self.column.levels and len(part.values) > 1:
            figure = f"mean {self.spelled(part.mean, part.spread)}"  # As when most pay nothing.
        gaps = np.r_[0, excess.cumsum()]  # Kuiper's distance, in which noise does not add up.
        strength = float(np.ptp(gaps)) * (1 if level != "mid" else 0.8)
        is_clear = strength > max(chance, _SLIGHT)
        return Trait(strength, f"{level} {name}", figure, f"{name} about {figure}", is_clear)

    def moments(self) -> Floats | None:
        """Each component's mean and standard deviation, if the cells are numbers."""
        found = [(part.mean, part.spread) for part in self.parts]
        if levels := self.column.levels:
            if self.column.role is not Role.FLAG or not all(map(str.isdecimal, levels[1:])):
                return None
            numbers = np.array(["nan", *levels[1:]], float)
            cells = (numbers[p.values.astype(int)].repeat(p.counts.astype(int)) for p in self.parts)
            found = [Tally.of(each)[2:] for each in cells]
        is_empty = np.array([[not part.n] for part in self.parts])
        return None if self.column.role is Role.DATE else np.where(is_empty, np.nan, found)

    def typical(self, tally: Tally) -> str:
        """Such as "41 (30 to 52)", or "web 87%, shop 9%"."""
        if not tally.n:
            return ""
        if self.column.levels:
            order = np.argsort(-tally.counts, kind="stable")[:_SHOWN_LEVELS]
            shares = zip(tally.values[order], tally.counts[order] / tally.n, strict=True)
            return ", ".join(f"{self.spelled(value)} {share:.0%}" for value, share in shares)
        median, low, high = (self.spelled(x, tally.spread) for x in tally.quantiles([0.5, *RANGE]))
        return f"{median} ({low} to {high})"

    def outline(self, tally: Tally) -> dict[str, Any]:
        """To draw: a number's median and range, or the shares of the commonest values of all."""
        drawn = self.whole.values[:0]
        if self.column.levels:
            drawn = self.whole.values[np.argsort(-self.whole.counts, kind="stable")[:_DRAWN_LEVELS]]
            drawn = drawn if self.column.is_categorical else np.sort(drawn)
        parts = [
            float(tally.counts[tally.values == value].sum() / (tally.n or 1)) for value in drawn
        ]
        middle, low, high = [np.nan] * 3 if self.column.levels else tally.quantiles([0.5, *RANGE])
        levels = list(map(self.spelled, drawn))
        return {"middle": middle, "low": low, "high": high, "levels": levels, "parts": parts}

    def spelled(self, value: float, spread: float = 0) -> str:
        """A number is given to three digits, or to the second digit of the spread."""
        if self.column.levels:
            return self.column.levels[int(value)]
        if self.column.role is Role.DATE:
            return f"{self.column.cells(np.array([value]))[0]:%Y-%m-%d}"
        unit = max(min(spread / 10 or math.inf, abs(value) / 100), abs(value) * 1e-9, 1e-100)
        digits = -math.floor(math.log10(max(unit, spread / 1000)))
        is_year = 1800 < value < 2200 and spread < 50
        return f"{round(float(value), max(digits, 0)) + 0:{'' if is_year else ','}.12g}"


def _entropy(counts: Floats) -> float:
    shares = counts / max(counts.sum(), 1e-300)
    return float(-xlogy(shares, shares).sum())
