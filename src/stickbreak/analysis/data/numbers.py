"""Rows of numbers: modelled as points, and described by their columns."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from stickbreak.analysis.data.batch import Batch, source_rows
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.by_columns import ByColumns
from stickbreak.analysis.describe.by_tallies import ByTallies
from stickbreak.analysis.describe.description import Description, WordRanking
from stickbreak.analysis.describe.tallies import Tallies
from stickbreak.analysis.edits import Pools
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.fitted import novelty
from stickbreak.fitted.items import Items, as_points
from stickbreak.fitted.projection import Projection
from stickbreak.fitted.protocol import FittedModel
from stickbreak.fitted.subspace import WIDE
from stickbreak.fitted.units import column_scales
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.moments import Moments
from stickbreak.kernels.mixtures import intervals
from stickbreak.memory import stretches
from stickbreak.parallel.threads import Threads
from stickbreak.sources import Numbers
from stickbreak.storage import Archive, nested, within
from stickbreak.table.columns import Column, Role
from stickbreak.wording import counted

_REDUCED = 20
_PLOTTED = 5000


@dataclass(frozen=True)
class NumberColumns(DataKind):
    needs = "a number in every column"

    columns: tuple[str, ...]
    shared_unit: bool  # As the nameless columns of an array have.
    reduction: Projection | None  # Of wide columns, to those that are modelled.
    plane: Projection | None  # Of those that are modelled, to two that are drawn.
    _: KW_ONLY
    tallies: Tallies | None = None  # Not before the fit, nor of a model that was saved in format 1.

    @classmethod
    def learn(
        cls, numbers: Numbers, width: int | None, work: Workspace
    ) -> tuple[Self, Batch, dict[str, Any]]:
        """Choose projections for the first rows; return them too, and facts about them."""
        batch = Batch.of_numbers(source_rows(numbers.ids, numbers.columns), numbers.values)
        names, values = tuple(numbers.names), batch.values[batch.usable]
        if not len(values):
            raise InputError("No row has a number in these columns; choose others with --columns.")
        if n_invalid := len(batch) - len(values):
            work.say(f"There is no number in {counted(n_invalid, 'row')}.")
        means = np.ma.masked_invalid(values).mean(axis=0).filled(0)
        values, reduction = np.where(np.isnan(values), means, values), None
        if (width := width or (_REDUCED if len(names) > WIDE else len(names))) < len(names):
            reduction = _principal(values, width, numbers.is_array)
            kept, values = reduction.kept_variance(values), reduction(values)
            work.say(
                f"Reduced {len(names):,} columns to their first {values.shape[1]:,} principal "
                f"components, with {kept:.0%} of the variance; --dimensions changes that."
            )
        plane = plane_of(values, numbers.is_array or reduction is not None)
        facts = {"columns": len(names), "dimensions": values.shape[1], "invalid_rows": n_invalid}
        return cls(names, numbers.is_array, reduction, plane), batch, facts

    @staticmethod
    def from_archive(archive: Archive) -> "NumberColumns":
        columns, reduction, plane = tuple(map(str, archive.manifest["columns"])), None, None
        if parts := within("reduction", archive.arrays):
            reduction = Projection.from_arrays(parts, len(columns))
        if parts := within("plane", archive.arrays):
            plane = Projection.from_arrays(parts, len(parts["centre"]))
        parts = within("tallies", archive.arrays)
        tallies = Tallies.from_arrays(parts, len(columns)) if parts else None
        shared_unit = bool(archive.manifest["shared_unit"])
        return NumberColumns(columns, shared_unit, reduction, plane, tallies=tallies)

    def to_archive(self) -> Archive:
        manifest = {"preparation": None, "columns": self.columns, "shared_unit": self.shared_unit}
        arrays = nested("reduction", self.reduction._asdict() if self.reduction else {})
        arrays |= nested("plane", self.plane._asdict() if self.plane else {})
        arrays |= nested("tallies", self.tallies.to_arrays() if self.tallies else {})
        return Archive(manifest, arrays)

    @property
    def described(self) -> tuple[Column, ...]:
        return tuple(Column(name, Role.NUMBER) for name in self.columns)

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        numbers = reader.numbers(
            None if self.shared_unit or reader.table.is_array else self.columns
        )
        batch = self.batch(source_rows(numbers.ids, numbers.columns), numbers.values)
        if learning and (n := int((batch.usable & self._has_gaps(batch.values)).sum())):
            reader.work.say(f"The model cannot learn from {counted(n, 'row')} with empty cells.")
        return self, batch

    def batch(self, rows: pd.DataFrame, values: Floats) -> Batch:
        self.check_width(values.shape[1], len(self.columns))
        return Batch.of_numbers(rows, values)

    @staticmethod
    def check_width(given: int, wanted: int) -> None:
        if given != wanted:
            raise InputError(
                f"The model takes {counted(wanted, 'number')} a row and these rows "
                f"have {given:,}; give the same columns as it was fitted to."
            )

    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        shape = len(rows), len(self.columns)
        return Batch.of_numbers(rows, archive.arrays["values"].astype(float).reshape(shape))

    def encode(self, batch: Batch) -> tuple[Items, Batch]:
        batch = batch.take(np.flatnonzero(batch.usable & ~self._has_gaps(batch.values)))
        if not len(batch):
            raise InputError(f"None of these rows has {self.needs}, which this model needs.")
        return self._items(batch.values), batch

    def explain(
        self, batch: Batch, model: FittedModel, threads: Threads
    ) -> Iterator[ExplainedRows]:
        all_usable = batch.usable
        for rows in stretches(len(batch), model.n_components):
            usable, values = all_usable[rows], batch.values[rows]
            shares = np.full((len(usable), model.n_components), np.nan)
            surprises, gaps = np.full(len(usable), np.nan), usable & self._has_gaps(values)
            if (whole := usable & ~gaps).any():
                shares[whole], log_fits = model.explain(
                    items := self._items(values[whole]), threads
                )
                surprises[whole] = novelty.surprises(model, items, log_fits)
            if gaps.any():
                shares[gaps] = _shares_despite_gaps(model, values[gaps])
            yield ExplainedRows(rows, shares, shares, surprises)

    def fit_scores(self, batch: Batch, likelihoods: Likelihoods) -> dict[str, Any]:
        logs = likelihoods.log_probabilities
        mean, error = quality.per_token(logs, likelihoods.n_tokens)
        return {"scored_rows": len(logs), "log_density": mean, "log_density_error": error}

    def after_fit(
        self, batch: Batch, labels: Array | None, n_components: int, is_first: bool
    ) -> Self:
        if labels is None or not (is_first or self.tallies):
            return self
        tallies = Tallies.of(batch.values, labels, n_components)
        earlier = None if is_first else self.tallies
        return replace(self, tallies=tallies.plus(earlier) if earlier else tallies)

    def recounted(self, batch: Batch, ids: Ints, n_components: int) -> Self:
        if not (self.tallies or self.vocabulary):
            return self
        fitted = self.encode(batch.distinct())[1]
        return self.after_fit(fitted, ids[fitted.rows.index], n_components, is_first=True)

    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        if length is not None:
            raise InputError("This model makes numbers, which have no length; drop --length.")
        items, components = model.generate(n, None, rng)
        values = self.reduction.restore(as_points(items)) if self.reduction else as_points(items)
        return pd.DataFrame(values, columns=self.columns), pd.Series(components, dtype="Int64")

    def describe(self, pools: Pools, ranking: WordRanking) -> Description:
        if self.plane:  # Raises if it is of other columns.
            self.plane(self._drawn(np.zeros((1, len(self.columns)))))
        if self.tallies:
            if len(self.tallies.rows) != pools.model.n_components:
                raise ValueError("the tallies are of another model")
            return ByTallies(self.tallies, self.described, nameless=self.shared_unit)
        weights, (means, covariances) = pools.model.weights, pools.model.point_profile
        if pools.n_members.max() > 1:
            each = Moments(weights, means[:, None], (covariances.T * weights).T[:, None])
            weights, centres, scatters = each.pooled(pools.leaders, len(weights))
            means, covariances = centres[:, 0], (scatters[:, 0].T / weights.clip(1e-300)).T
        spreads = np.sqrt(np.einsum("kii->ki", covariances))
        if self.reduction:
            means = self.reduction.restore(means)
            spreads = self.reduction.restore_spreads(covariances)
        return ByColumns(weights, means, spreads, self.columns, nameless=self.shared_unit)

    def account(self, batch: Batch, facts: dict[str, Any]) -> dict[str, Any]:
        shown = "columns", "invalid_rows", "dimensions", "column_roles"
        return {name: facts[name] for name in shown if name in facts}

    def distances(self, batch: Batch, row: int) -> Floats:
        """From each row to one: the root mean square of the gaps in the cells that both have.

        A gap between numbers is in standard deviations, and one between categories is 1.
        """
        values = np.ma.masked_invalid(batch.values)
        variances = values.var(axis=0)
        gaps = (values - values[row]) / np.sqrt(variances.mean() if self.shared_unit else variances)
        is_category = np.array([column.is_categorical for column in self.described])
        gaps[:, is_category] = np.sign(gaps[:, is_category])
        return np.asarray(np.sqrt(np.square(gaps).mean(axis=1)).filled(np.inf))

    def plotted(
        self, batch: Batch, ids: np.ndarray, earlier: pd.DataFrame | None
    ) -> pd.DataFrame | None:
        if not self.plane:
            return None
        rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(ids >= 0))[:_PLOTTED])
        places = self._drawn(batch.values[rows])
        x, y = self.plane(places).T
        new = pd.DataFrame({"id": ids[rows], "x": x, "y": y}).dropna()
        points = pd.concat([earlier, new], ignore_index=True)
        return points.sample(min(len(points), _PLOTTED), random_state=0).sort_index()

    def scatter_plot(self, model: FittedModel, points: pd.DataFrame | None) -> dict[str, Any]:
        if points is None or points.empty or not self.plane:
            return {}
        ids, means, flat = self._ellipses(model, points)
        spreads = {"xx": flat[:, 0, 0].clip(0), "xy": flat[:, 0, 1], "yy": flat[:, 1, 1].clip(0)}
        ellipses = pd.DataFrame({"id": ids, "x": means[:, 0], "y": means[:, 1], **spreads})
        axes = self._own_axes or ("principal component 1", "principal component 2")
        return {"axes": axes, "points": points, "ellipses": ellipses}

    def _items(self, values: Floats) -> Items:
        return self._drawn(values)

    def _has_gaps(self, values: Floats) -> Flags:
        """Which rows the model cannot take as they are."""
        return np.asarray(np.isnan(values).any(axis=1) & (self.reduction is None))

    def _drawn(self, values: Floats) -> Floats:
        return self.reduction(values) if self.reduction else values

    @property
    def _own_axes(self) -> tuple[str, ...] | None:
        return self.columns if len(self.columns) == 2 and not self.reduction else None

    def _ellipses(self, model: FittedModel, points: pd.DataFrame) -> tuple[Array, Floats, Floats]:
        """Some components' ids, with their means and covariances in the plane."""
        assert self.plane is not None
        (means, covariances), turn = model.point_profile, self.plane.axes / self.plane.scale
        return np.arange(len(means)), self.plane(means), turn @ covariances @ turn.T


def plane_of(points: Floats, shared_unit: bool) -> Projection | None:
    if points.shape[1] == 2:
        return Projection.identity(2)
    return _principal(points, 2, shared_unit) if min(points.shape) >= 2 else None


def _shares_despite_gaps(model: FittedModel, points: Floats) -> Floats:
    """An approximation: each component is one Gaussian, whose missing values are integrated out."""
    means, covariances = (np.ascontiguousarray(part[:, None]) for part in model.point_profile)
    lower, upper = (
        np.ascontiguousarray(np.where(np.isnan(points), end, points)[:, None])
        for end in (-np.inf, np.inf)
    )
    logs = intervals.log_probabilities(lower, upper, means, covariances)
    return np.asarray(softmax(logs + np.log(model.weights + 1e-300), axis=1))


def _principal(values: Floats, n_dimensions: int, shared_unit: bool) -> Projection:
    return Projection.principal(
        values, n_dimensions, column_scales(values, 1 if shared_unit else None)
    )
