"""Rows of numbers: modelled as points, and described by their columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch, source_rows
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.projection import Projection
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.by_columns import ByColumns
from stickbreak.analysis.describe.description import Description, WordRanking
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.fitted import novelty
from stickbreak.fitted.items import as_points
from stickbreak.fitted.protocol import FittedModel
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.threads import Threads
from stickbreak.memory import stretches
from stickbreak.sources import Numbers
from stickbreak.storage import Archive, nested, within
from stickbreak.wording import counted

# A full covariance has d²/2 entries, so past some width few clusters have the rows to fill one.
_WIDE, _REDUCED = 40, 20
_PLOTTED = 5000


@dataclass(frozen=True)
class NumberColumns(DataKind):
    needs = "a number in every column"

    columns: tuple[str, ...]
    shared_unit: bool  # As the nameless columns of an array have.
    reduction: Projection | None  # Of wide columns, to those that are modelled.
    plane: Projection | None  # Of those that are modelled, to two that are drawn.

    @classmethod
    def learn(
        cls, numbers: Numbers, width: int | None, work: Workspace
    ) -> tuple[Self, Batch, dict[str, Any]]:
        """Choose projections for the first rows; return them too, and facts about them."""
        batch = Batch.of_numbers(source_rows(numbers.ids, numbers.columns), numbers.values)
        names, values = tuple(numbers.names), batch.values[batch.usable]
        if not len(values):
            raise InputError("No row has a number in every column; choose fewer with --columns.")
        if n_invalid := len(batch) - len(values):
            work.say(f"A value is missing or is not a number in {counted(n_invalid, 'row')}.")
        reduction = plane = None
        if (width := width or (_REDUCED if len(names) > _WIDE else len(names))) < len(names):
            reduction = Projection.principal(values, width, numbers.is_array)
            kept, values = reduction.kept_variance(values), reduction(values)
            work.say(
                f"Reduced {len(names):,} columns to their first {values.shape[1]:,} principal "
                f"components, with {kept:.0%} of the variance; --dimensions changes that."
            )
        if values.shape[1] == 2:
            plane = Projection.identity(2)
        elif min(values.shape) >= 2:
            plane = Projection.principal(values, 2, numbers.is_array or reduction is not None)
        facts = {"columns": len(names), "dimensions": values.shape[1], "invalid_rows": n_invalid}
        return cls(names, numbers.is_array, reduction, plane), batch, facts

    @staticmethod
    def from_archive(archive: Archive) -> "NumberColumns":
        columns, reduction, plane = tuple(map(str, archive.manifest["columns"])), None, None
        if parts := within("reduction", archive.arrays):
            reduction = Projection.from_arrays(parts, len(columns))
        if parts := within("plane", archive.arrays):
            plane = Projection.from_arrays(parts, len(reduction.axes if reduction else columns))
        return NumberColumns(columns, bool(archive.manifest["shared_unit"]), reduction, plane)

    def to_archive(self) -> Archive:
        manifest = {"preparation": None, "columns": self.columns, "shared_unit": self.shared_unit}
        arrays = nested("reduction", self.reduction._asdict() if self.reduction else {})
        arrays |= nested("plane", self.plane._asdict() if self.plane else {})
        return Archive(manifest, arrays)

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        numbers = reader.numbers(None if self.shared_unit or reader.is_array else self.columns)
        return self, self.batch(source_rows(numbers.ids, numbers.columns), numbers.values)

    def batch(self, rows: pd.DataFrame, values: Floats) -> Batch:
        if values.shape[1] != len(self.columns):
            raise InputError(
                f"The model takes {counted(len(self.columns), 'number')} a row and these rows "
                f"have {values.shape[1]:,}; give the same columns as it was fitted to."
            )
        return Batch.of_numbers(rows, values)

    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        shape = len(rows), len(self.columns)
        return Batch.of_numbers(rows, archive.arrays["values"].astype(float).reshape(shape))

    def encode(self, batch: Batch) -> tuple[Floats, Batch]:
        batch = batch.take(np.flatnonzero(batch.usable))
        return self._points(batch.values), batch

    def explain(
        self, batch: Batch, model: FittedModel, threads: Threads
    ) -> Iterator[ExplainedRows]:
        all_usable = batch.usable
        for rows in stretches(len(batch), model.n_components):
            usable = all_usable[rows]
            shares = np.full((len(usable), model.n_components), np.nan)
            surprises = np.full(len(usable), np.nan)
            if len(points := self._points(batch.values[rows][usable])):
                shares[usable], log_fits = model.explain(points, threads)
                surprises[usable] = novelty.surprises(model, points, log_fits)
            yield ExplainedRows(rows, shares, shares, surprises)

    def fit_scores(self, batch: Batch, likelihoods: Likelihoods) -> dict[str, Any]:
        mean, error = quality.per_token(likelihoods.log_probabilities, likelihoods.n_tokens)
        return {"log_density": mean, "log_density_error": error}

    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        if length is not None:
            raise InputError("This model makes numbers, which have no length; drop --length.")
        items, components = model.generate(n, None, rng)
        values = self.reduction.restore(as_points(items)) if self.reduction else as_points(items)
        return pd.DataFrame(values, columns=self.columns), pd.Series(components, dtype="Int64")

    def describe(self, model: FittedModel, ranking: WordRanking) -> Description:
        means, covariances = model.point_profile
        spreads = np.sqrt(np.einsum("kii->ki", covariances))
        if self.reduction:
            means = self.reduction.restore(means)
            spreads = self.reduction.restore_spreads(covariances)
        return ByColumns(model.weights, means, spreads, self.columns, nameless=self.shared_unit)

    def account(self, batch: Batch, facts: dict[str, Any]) -> dict[str, Any]:
        return {name: facts[name] for name in ("columns", "invalid_rows", "dimensions")}

    def plotted(
        self, batch: Batch, ids: np.ndarray, earlier: pd.DataFrame | None
    ) -> pd.DataFrame | None:
        if not self.plane:
            return None
        rows = np.sort(
            np.random.default_rng(0).permutation(np.flatnonzero(batch.usable))[:_PLOTTED]
        )
        x, y = self.plane(self._points(batch.values[rows])).T
        new = pd.DataFrame({"id": ids[rows], "x": x, "y": y})
        points = pd.concat([earlier, new], ignore_index=True)
        return points.sample(min(len(points), _PLOTTED), random_state=0).sort_index()

    def scatter_plot(self, model: FittedModel, points: pd.DataFrame | None) -> dict[str, Any]:
        if points is None or not self.plane:
            return {}
        (means, covariances), turn = model.point_profile, self.plane.axes / self.plane.scale
        (x, y), flat = self.plane(means).T, turn @ covariances @ turn.T
        spreads = {"xx": flat[:, 0, 0].clip(0), "xy": flat[:, 0, 1], "yy": flat[:, 1, 1].clip(0)}
        ellipses = pd.DataFrame({"id": range(len(x)), "x": x, "y": y, **spreads})
        own = len(self.columns) == 2 and not self.reduction
        axes = self.columns if own else ("principal component 1", "principal component 2")
        return {"axes": axes, "points": points, "ellipses": ellipses}

    def _points(self, values: Floats) -> Floats:
        return self.reduction(values) if self.reduction else values
