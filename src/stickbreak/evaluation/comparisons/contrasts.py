"""Mean shares of sets of rows, and their differences, counted in independent units.

A unit's rows within a set are averaged first, into a *cell*, so a prolific author weighs no more
than any other. A unit may have a cell in several sets. Intervals and p-values are approximate.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.sources import number_labels

LEVEL = 0.95
_ROUNDING = 1e-9  # A difference or a spread of shares below this is none.
_LEAST_MEAN = 1e-6  # On the scale of log odds. Shares are saved to this precision.
_SEPARATED = 0.9  # Of the pairs of a cell from each side: the share that lie the same way round.


class Rows(NamedTuple):
    shares: Floats  # (n_rows, n_components)
    units: Ints  # (n_rows,)
    usable: Flags  # (n_rows,) whether the row has both an answer and a time or group


def checked_rows(shares: pd.DataFrame, known: Flags, units: pd.Series | None) -> Rows:
    """Match rows by position. Those that name no unit count as one unit together."""
    if len(known) != len(shares) or (units is not None and len(units) != len(shares)):
        raise InputError("The columns differ in length; give one value for each row of shares.")
    values = shares.to_numpy(float, na_value=np.nan)
    if ((values < 0) | (values > 1 + 1e-4)).any():
        raise InputError("Some shares are outside 0 to 1; give each row's proportions.")
    codes = np.arange(len(shares)) if units is None else number_labels(units)[0] + 1
    return Rows(values, codes, known & ~np.isnan(values).any(axis=1))


@dataclass(frozen=True)
class Cells:
    shares: Floats  # (n_cells, n_components), in order of set
    starts: Ints  # (n_sets + 1,) each set's first cell
    units: Ints  # (n_cells,) numbered from 0 without gaps
    n_rows: Ints  # (n_sets,)

    @classmethod
    def of(cls, rows: Rows, sets: Ints) -> Self:
        """Average the rows. `sets` numbers theirs from 0 without gaps, or is -1 to skip one."""
        kept = np.flatnonzero(sets >= 0)
        pairs = np.column_stack([sets[kept], rows.units[kept]])
        pairs, cells, sizes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        cells = cells.ravel()
        averaging = sparse.csr_array((1 / sizes[cells], (cells, kept)), (len(pairs), len(sets)))
        return cls(
            np.asarray(averaging @ rows.shares),
            np.r_[0, np.bincount(pairs[:, 0]).cumsum()],
            np.unique(pairs[:, 1], return_inverse=True)[1],
            np.bincount(sets[kept]),
        )

    @cached_property
    def means(self) -> Floats:
        """Of shape (n_sets, n_components)."""
        return np.array([part.mean(axis=0) for part in np.split(self.shares, self.starts[1:-1])])

    def estimates(self) -> dict[str, Array]:
        """Columns with a row for each set and, within it, each component.

        The interval is Korn and Graubard's: Clopper-Pearson at the sample size that would give
        the observed variance. It leans as skewed shares do, and stays within 0 and 1. A set of
        one unit has none.
        """
        means, n = self.means.clip(0, 1), np.diff(self.starts)[:, None]
        spreads = np.array([part.var(axis=0) for part in np.split(self.shares, self.starts[1:-1])])
        freedom, tail = np.where(n > 1, n - 1, np.nan), (1 - LEVEL) / 2
        varies = spreads > _ROUNDING**2
        size = np.where(varies, means * (1 - means) * freedom / np.where(varies, spreads, 1), n)
        size *= (stats.norm.isf(tail) / stats.t.isf(tail, freedom)) ** 2
        hits, misses = np.maximum(size * means, 1e-12), np.maximum(size * (1 - means), 1e-12)
        return {
            "rows": self.n_rows.repeat(means.shape[1]),
            "units": n.repeat(means.shape[1]),
            "share": means.ravel(),
            "low": np.minimum(stats.beta.ppf(tail, hits, misses + 1), means).ravel(),
            "high": np.maximum(stats.beta.isf(tail, hits + 1, misses), means).ravel(),
        }

    def differences(self) -> tuple[Floats, Floats]:
        """Each set's mean less that of all other cells, and its p-value after Holm's correction.

        Both have shape (n_sets, n_components), and NaN where there is nothing to compare.
        """
        n_sets = len(self.n_rows)
        gaps, p_values = np.full((2, *self.means.shape), np.nan)
        if n_sets == 1:
            return gaps, p_values
        pool = _Pool(self.shares, self.units)
        ranks = _Pool(stats.rankdata(self.shares, axis=0), self.units)
        for index in range(n_sets):
            side = slice(*self.starts[index : index + 2])
            gaps[index] = pool.gap(side)
            if index == 0 or n_sets > 2:  # Two sets make one comparison, not two.
                p_values[index] = pool.p_values(side, ranks)
        p_values = _holm(p_values)
        return gaps, p_values[[0, 0]] if n_sets == 2 else p_values


class _Pool:
    """Sums over all cells, so that comparing one set with the rest costs only that set's size."""

    def __init__(self, values: Floats, units: Ints) -> None:
        self.mean, self.units = values.mean(axis=0), units
        self.values = values - self.mean
        self.n, self.sizes = len(units), np.bincount(units)
        self.sums = sparse.csr_array((np.ones(self.n), (self.units, range(self.n)))) @ self.values
        self.squared_sums = np.einsum("uk,uk->k", self.sums, self.sums)
        self.sized_sums = np.einsum("u,uk->k", self.sizes, self.sums)

        self.squares = squares = np.einsum("ck,ck->k", self.values, self.values)
        cubes = np.einsum("ck,ck,ck->k", self.values, self.values, self.values)
        self.skew = cubes / self.n / np.maximum(squares / self.n, _ROUNDING**2) ** 1.5
        explained = np.einsum("u,uk,uk->k", 1 / self.sizes, self.sums, self.sums)
        self.within = np.maximum(squares - explained, 0) / max(self.n - len(self.sizes), 1)
        self.between = np.maximum(squares / (self.n - 1) - self.within, 0)

    def gap(self, side: slice) -> Floats:
        values = self.values[side]
        return np.asarray(values.mean(axis=0) * self.n / (self.n - len(values)))

    def p_values(self, side: slice, ranks: Self) -> Floats:
        """A difference must pass two tests, because each is too eager where the other is sound.

        A side with a few huge shares hides even a complete separation from both. So where the
        sides hardly overlap, the tests may also be passed on ranks and on the means' log odds.
        Ranks also show how long the documents are, so a third test then guards the means.
        """
        inside = np.bincount(self.units[side], minlength=len(self.sizes))
        outside, gap = self.sizes - inside, self.gap(side)
        if min(np.count_nonzero(inside), np.count_nonzero(outside)) < 2:
            return np.full(len(gap), np.nan)
        tail = np.maximum(
            self._shuffling_tail(gap, inside, outside), self._welch_tail(gap, side, inside, outside)
        )
        rank_gap = ranks.gap(side)
        ordered = 0.5 + np.sign(gap) * rank_gap / self.n
        if (is_separated := ordered >= _SEPARATED).any():
            tails = (
                ranks._shuffling_tail(rank_gap, inside, outside),
                self._log_odds_tail(side, inside, outside),
                self._unseen_tail(side, inside, outside, ordered > 1 - _ROUNDING),
            )
            by_order = np.max(tails, axis=0)
            tail = np.where(is_separated, np.minimum(tail, by_order), tail)
        return np.where(np.abs(gap) > _ROUNDING, np.minimum(2 * tail, 1), 1)

    def _shuffling_tail(self, gap: Floats, inside: Ints, outside: Ints) -> Floats:
        """The chance of such a gap were labels dealt at random, from its first three moments.

        This allows for skew, but assumes that both sides vary alike.
        """
        n, n_in, n_out = self.n, int(inside.sum()), int(outside.sum())
        unit_weights = inside / n_in - outside / n_out
        variance = self.within * (1 / n_in + 1 / n_out) + self.between * (unit_weights**2).sum()
        z = np.abs(gap) / np.maximum(np.sqrt(variance), _ROUNDING)
        skew = self.skew * (n_out - n_in) / (n - 2) * ((n - 1) / (n_in * n_out)) ** 0.5
        # The fitted curve ends too soon on its short side, so the normal one sets a floor.
        return np.asarray(np.maximum(stats.pearson3.sf(z, skew * np.sign(gap)), stats.norm.sf(z)))

    def _welch_tail(self, gap: Floats, side: slice, inside: Ints, outside: Ints) -> Floats:
        """A t test whose variance adds up by unit. It allows unequal spreads, and mild skew."""
        variance, freedom = self._variance(side, inside, outside, np.ones((2, 1)))
        error = np.maximum(np.sqrt(variance * self._inflation(gap, side)), _ROUNDING)
        return np.asarray(stats.t.sf(np.abs(gap) / error, freedom))

    def _log_odds_tail(self, side: slice, inside: Ints, outside: Ints) -> Floats:
        """The same test on a scale where spreads that grow with their means are alike."""
        means = (self.mean + self._offsets(side)).clip(_LEAST_MEAN, 1 - _LEAST_MEAN)
        variance, freedom = self._variance(side, inside, outside, 1 / (means * (1 - means)))
        error = np.maximum(np.sqrt(variance), _ROUNDING)
        return np.asarray(stats.t.sf(np.ptp(special.logit(means), axis=0) / error, freedom))

    def _unseen_tail(self, side: slice, inside: Ints, outside: Ints, is_complete: Flags) -> Floats:
        """The chance that one side merely drew some rare large shares, and the other none.

        A side's own spread cannot show those, so each is given the dispersion that it has over all
        components. On the arcsine scale that makes a variance which holds for any mean. Where
        the separation is complete, the higher side owes nothing to a few, and adds no variance.
        """
        means = (self.mean + self._offsets(side)).clip(0, 1)
        most = np.maximum((means * (1 - means)).sum(axis=1), _ROUNDING)
        dispersions = self._spreads(side).sum(axis=1) / most
        variances = dispersions / np.count_nonzero([inside, outside], axis=1) / 4
        errors = np.sqrt(np.where(is_complete, variances[means.argmin(axis=0)], variances.sum()))
        gap = np.ptp(np.arcsin(np.sqrt(means)), axis=0)
        return np.asarray(stats.norm.sf(gap / np.maximum(errors, _ROUNDING)))

    def _spreads(self, side: slice) -> Floats:
        """The variance of a side's cells, and that of the rest."""
        values, rest = self.values[side], self._offsets(side)[1]
        other = (self.squares - (values**2).sum(axis=0)) / (self.n - len(values)) - rest**2
        return np.array([values.var(axis=0), np.maximum(other, 0)])

    def _offsets(self, side: slice) -> Floats:
        """The mean of a side and that of the rest, each less the mean of all."""
        total, n_in = self.values[side].sum(axis=0), len(self.units[side])
        return np.array([total / n_in, -total / (self.n - n_in)])

    def _variance(
        self, side: slice, inside: Ints, outside: Ints, slopes: Floats
    ) -> tuple[Floats, float]:
        """That of the gap, with each side's mean times its slope; and its degrees of freedom."""
        values, units, (own, rest) = self.values[side], self.units[side], self._offsets(side)
        n_in, n_out = len(values), self.n - len(values)
        # Residuals are scaled so that a unit wholly on one side gives the unbiased variance.
        leverage = (outside**2).sum() / n_out**2
        scale_in, scale_out = (n_in * (n_in - 1)) ** -0.5, (1 - leverage) ** -0.5 / n_out
        weight_in, weight_out = slopes * [[scale_in], [scale_out]]
        whole = self.sums[units] - self.sizes[units, None] * rest
        present = (values - own) * weight_in - (whole - values + rest) * weight_out
        everyone = self.squared_sums - 2 * rest * self.sized_sums + rest**2 * (self.sizes**2).sum()
        absent = np.maximum(everyone - (whole**2).sum(axis=0), 0) * weight_out**2

        # Satterthwaite's degrees of freedom, from the design alone: a few spreads can mislead.
        parts = inside * scale_in**2 + (outside * scale_out) ** 2
        return (present**2).sum(axis=0) + absent, max(parts.sum() ** 2 / (parts**2).sum() - 1, 1)

    def _inflation(self, gap: Floats, side: slice) -> Floats:
        """A side that fell near 0 or 1 by chance also shows too little spread.

        So, as in a score test, scale its variance to the mean that both would share were there no
        difference. Each side moves towards that mean by its part of the variance.
        """
        n_in = len(self.units[side])
        variances = self._spreads(side) / [[n_in], [self.n - n_in]]
        parts = variances / np.maximum(variances.sum(axis=0), _ROUNDING**2)
        means = self.mean + self._offsets(side)
        to_bound = np.where(np.array([gap, -gap]) < 0, means, 1 - means)
        return np.asarray(
            1 + (parts**2 * np.abs(gap) / np.maximum(to_bound, _ROUNDING)).sum(axis=0)
        )


def _holm(p_values: Floats) -> Floats:
    tested = np.flatnonzero(~np.isnan(p_values))
    tested = tested[np.argsort(p_values.flat[tested], kind="stable")]
    adjusted = p_values.copy()
    steps = p_values.flat[tested] * np.arange(len(tested), 0, -1)
    adjusted.flat[tested] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted
