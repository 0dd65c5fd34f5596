"""From a column's numbers to bounds on a latent value, whose spread is about 1."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from scipy.special import ndtri

from stickbreak.arrays import Flags, Floats

FURTHEST = 1e30  # Standard deviations. Beyond it, a new row's squares could overflow.

_NARROW = 0.02  # A latent interval that is no wider is taken as its middle.
_MOST_GRADES = 100


@dataclass(frozen=True)
class Stretch:
    """The latent value is a straight or a logarithmic function of the number before rounding."""

    knee: float  # The function is asinh(x / knee), which is straight below it. 0 for x itself.
    step: float  # To which numbers are rounded, or 0.
    least: float
    most: float
    centre: float
    spread: float

    @classmethod
    def of(cls, values: Floats, knee: float, step: float) -> Self:
        stretched = stretch(values, knee)
        limits = float(values.min()), float(values.max())
        return cls(knee, step, *limits, float(stretched.mean()), float(stretched.std()) or 1.0)

    def widened(self, values: Floats) -> Self:
        every = np.r_[self.least, self.most, values]
        return replace(self, least=float(np.nanmin(every)), most=float(np.nanmax(every)))

    def middles(self, values: Floats) -> Floats:
        latents = (stretch(values, self.knee) - self.centre) / self.spread
        return np.asarray(latents.clip(-FURTHEST, FURTHEST))

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        middles, is_rounded = self.middles(values), self._is_rounded(values)
        lower, upper = (self.middles(values + side * self.step / 2) for side in (-1, 1))
        lower[(values == 0) & (self.least == 0)] = -np.inf  # A count cannot be less.
        return np.where(is_rounded, lower, middles), np.where(is_rounded, upper, middles)

    def log_widths(self, values: Floats) -> Floats:
        """What turns an exact latent value's density into the number's, or into its probability."""
        logs = np.log(self._slopes(values) * (self.step or 1))
        return np.where(self._is_rounded(values) | np.isnan(values), 0, logs)

    def values(self, latents: Floats) -> Floats:
        """The numbers that latent values stand for, kept within the column's range."""
        stretched = latents * self.spread + self.centre
        values = self.knee * np.sinh(stretched.clip(-700, 700)) if self.knee else stretched
        return rounded(values.clip(self.least, self.most), self.step, self.least)

    def _slopes(self, values: Floats) -> Floats:
        run = np.hypot(values, self.knee) if self.knee else np.ones(len(values))
        return np.asarray(1 / (run * self.spread))

    def _is_rounded(self, values: Floats) -> Flags:
        return self._slopes(values) * self.step > _NARROW


@dataclass(frozen=True)
class Grades:
    """Only the order of the numbers counts. Each grade takes its share of a standard normal.

    So no heap or gap in this one column can make a cluster.
    """

    marks: tuple[float, ...]  # A number in each grade.
    edges: tuple[float, ...]  # The column's least number, those between grades, and its greatest.
    shares_below: tuple[float, ...]  # Of the column, at each edge between grades.

    @classmethod
    def of(cls, values: Floats) -> Self:
        distinct, counts = np.unique(values, return_counts=True)
        ends = np.arange(len(distinct))
        if len(distinct) > _MOST_GRADES:
            hundredths = (counts.cumsum() - counts / 2) * _MOST_GRADES // len(values)
            ends = np.flatnonzero(np.diff(hundredths, append=np.inf))
        marks = distinct[(np.r_[0, ends[:-1] + 1] + ends) // 2]
        edges = np.r_[
            distinct[0], (distinct[ends[:-1]] + distinct[ends[:-1] + 1]) / 2, distinct[-1]
        ]
        below = counts.cumsum()[ends[:-1]] / len(values)
        return cls(*(tuple(part.tolist()) for part in (marks, edges, below)))

    def middles(self, values: Floats) -> Floats:
        shares, grades = np.r_[0, self.shares_below, 1], self._grades(values)
        return np.asarray(ndtri((shares[grades] + shares[grades + 1]) / 2) + self._beyond(values))

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        cuts, grades = np.asarray(ndtri(np.r_[0, self.shares_below, 1])), self._grades(values)
        return cuts[grades] + self._beyond(values), cuts[grades + 1] + self._beyond(values)

    def log_widths(self, values: Floats) -> Floats:
        return np.zeros(len(values))

    def values(self, latents: Floats) -> Floats:
        return np.asarray(np.take(self.marks, ndtri(self.shares_below).searchsorted(latents)))

    def _grades(self, values: Floats) -> Any:
        return np.searchsorted(self.edges[1:-1], values)

    def _beyond(self, values: Floats) -> Floats:
        """A new number outside the column's range lies further out in the tail."""
        least, most = self.edges[0], self.edges[-1]
        excess = (values - values.clip(least, most)) / (most - least)
        return np.asarray(2 * np.arcsinh(excess))


Scale: TypeAlias = Stretch | Grades


def scale_from_json(data: dict[str, Any]) -> Scale:
    """Rebuild a scale from its fields, or raise ValueError."""
    parts = {name: np.asarray_chkfinite(part, float) for name, part in data.items()}
    if "marks" not in parts:
        scale = Stretch(**{name: float(part) for name, part in parts.items()})
        if min(scale.knee, scale.step) < 0 or scale.spread <= 0:
            raise ValueError("a scale is out of range")
        return scale
    grades = Grades(**{name: tuple(part.tolist()) for name, part in parts.items()})
    if not (
        len(grades.edges) - 1 == len(grades.marks) == len(grades.shares_below) + 1
        and (np.diff([0, *grades.shares_below, 1]) > 0).all()
        and grades.edges[0] < grades.edges[-1]
    ):
        raise ValueError("the grades are out of order")
    return grades


def stretch(values: Floats, knee: float) -> Floats:
    return np.arcsinh(values / knee) if knee else values


def rounded(values: Floats, step: float, origin: float) -> Floats:
    if not step:
        return values
    return np.asarray((origin + ((values - origin) / step).round() * step).round(6) + 0.0)
