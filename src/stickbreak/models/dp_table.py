"""The Dirichlet-process mixture of a table's rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
import pandas as pd

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_table
from stickbreak.fitted.tables.encoding import Encoding
from stickbreak.fitted.tables.segments import Segments
from stickbreak.inference.dp_mixture.rows.category_components import CategoryComponents
from stickbreak.inference.dp_mixture.rows.fixed_count import with_count
from stickbreak.inference.dp_mixture.rows.gaussian_components import GaussianComponents
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.sampler import PartitionSampler
from stickbreak.inference.driver import Run
from stickbreak.inference.moments import Moments
from stickbreak.models.base import FitRequest, Outcome, fitted_model, lookup, parameters
from stickbreak.models.bases.mixture import with_novelty
from stickbreak.models.bases.row_mixture import RowMixture
from stickbreak.models.support import gaussian_start
from stickbreak.models.support.inputs import InputForm, Tables
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive
from stickbreak.table.repeats import Repeats
from stickbreak.table.roles import Choices

_TYPICAL_ROWS, _TYPICAL_COLUMNS = 300, 60


@parameters
class DPTableMixture(RowMixture[Segments]):
    """A Dirichlet-process mixture of a table's rows: numbers, categories and missing cells.

    X is a DataFrame or an array. Each column's role follows from what it holds, and ids, dates and
    columns that follow from others are not modelled. A component has a Gaussian over latent
    values, of which the numbers are rounded functions, and a distribution for each category.
    Components with no valley between them are reported as one cluster, and so are all of them if
    they predict held-out rows no better than one does.
    `score_samples` is an approximation, with each component's parameters held at their estimates.

    Parameters
    ----------
    n_components : int or None
        A number of clusters. Those that the mixture finds are joined or cut to make it.
    concentration : float
    columns, ignore, categories : sequences of names, or None
        The only columns to use, columns to leave out, and columns to take as categories.
    detail, n_components_init, moves, learn_priors
        As for `DPGaussianMixture`.
    max_iter, tol, max_time, n_jobs, random_state
        As for `LDA`.

    Attributes
    ----------
    labels_, probabilities_ : arrays of shape (n_samples,)
        Each row's likeliest cluster, and the probability of that.
    columns_ : DataFrame
        Each `column` with its `role`, whether it is `modelled`, and a `note`.
    n_components_, weights_
        Of the clusters, largest first.
    means_, covariances_
        Of the columns of numbers, in their own units, estimated from rows that the model generates.
    n_clusters_distribution_, n_major_interval_, concentration_
        As for `DPGaussianMixture`, unless `n_components` was given.
    n_iter_, trace_
    """

    n_components: int | None = None
    _: KW_ONLY
    concentration: float = 1.0
    columns: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    categories: Sequence[str] | None = None
    detail: float = 1.0
    n_components_init: int = 100
    moves: Sequence[str] | None = None
    learn_priors: bool = True
    max_iter: int = 400
    tol: float = 1e-2
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    @property
    def means_(self) -> Floats:
        return fitted_model(self).profile.means

    @property
    def covariances_(self) -> Floats:
        return fitted_model(self).profile.covariances

    def sample(
        self, n_samples: int = 1, *, random_state: validation.RandomState = None
    ) -> tuple[pd.DataFrame | Floats, Ints]:
        """Generate rows of the columns that are used, and their clusters.

        The rows are an array if they are all numbers and X was no DataFrame.
        """
        rows, labels = fitted_model(self).generate(n_samples, None, self._generator(random_state))
        frame = as_table(rows).to_frame()
        if not (hasattr(self, "feature_names_in_") or len(frame.select_dtypes("datetime").columns)):
            with suppress(ValueError):
                return frame.to_numpy(float), labels
        return frame, labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fresh_form(self) -> InputForm:
        return Tables(Choices(self.columns, self.ignore, self.categories))

    def _repeats(self, request: FitRequest[Segments]) -> Repeats:
        rows = as_table(request.items)
        return rows.repeats() if self.learn_priors else Repeats.none(len(rows))

    def _encoding(self, request: FitRequest[Segments], kept: Ints) -> Encoding:
        rows = as_table(request.items)
        if request.previous:
            return request.previous.encoding._replace(schema=rows.schema)
        return Encoding.of(rows[kept])

    def _start(self, request: FitRequest[Segments]) -> PartitionSampler:
        kept, previous = self._repeats(request).kept, request.previous
        encoding, values = self._encoding(request, kept), as_table(request.items).values[kept]
        if self.n_components is not None:
            n = validation.whole_number("n_components", self.n_components)
            if not previous and n > (n_rows := len(as_table(request.items))):
                raise InputError(f"{n_rows:,} rows cannot make {n:,} clusters; ask for fewer.")
        cells, n_levels = encoding.cells(values), encoding.schema.n_levels
        points = encoding.middles(values).clip(cells.lower, cells.upper)
        if previous:
            earlier = previous.components
            gaussians = GaussianComponents(
                points, earlier.gaussians.base, earlier.gaussians.anchors()
            )
            categories = CategoryComponents.after(
                earlier.categories, earlier.counts, cells.levels, n_levels
            )
        else:
            base = gaussian_start.usual_base_measure(encoding.shape)
            gaussians = GaussianComponents(points, base, Moments.empty(0, encoding.shape))
            categories = CategoryComponents.first(cells.levels, n_levels)
        components = RowComponents(cells, gaussians, categories)
        concentration = previous.priors["concentration"] if previous else None
        return self._started(components, concentration, request)

    def _finish(
        self, sampler: PartitionSampler, request: FitRequest[Segments], run: Run
    ) -> Outcome[Segments]:
        previous, threads, rows = request.previous, request.threads, as_table(request.items)
        earlier, (kept, stand_ins) = previous.clusters if previous else None, self._repeats(request)
        found, components = self._grouped(sampler, earlier, request, run), sampler.components
        assert isinstance(components, RowComponents)
        frozen, clusters = found.frozen, found.clusters
        if self.n_components:
            rng = np.random.default_rng(sampler.seed)
            frozen, clusters = with_count(
                self.n_components, components, frozen, found.labels, clusters, earlier, rng
            )
        model = Segments(
            history=History.of(self, run.position),
            encoding=self._encoding(request, kept),
            components=frozen,
            clusters=clusters,
            partition=None if self.n_components else found.partition,
            typical_logs=np.zeros(rows.values.shape[1]),
        )
        typical = previous.typical_logs if previous else _typical_logs(model, rows.values, threads)
        model = replace(model, typical_logs=typical)
        shares, fits = model.explain(rows, threads)

        # A row loses by being left out about what its latent values lose.
        losses = found.frozen.log_densities(components.completed, threads) - found.left_out
        losses += model.encoding.log_remainders(rows.values[kept])
        losses -= model.encoding.log_remainders(rows.values[kept], left_out=not previous)
        left_out = lookup(fits - losses[stand_ins])
        labels, probabilities = shares.argmax(axis=1), shares.max(axis=1)
        return with_novelty(model, request, left_out, labels_=labels, probabilities_=probabilities)

    def _read(self, archive: Archive) -> Segments:
        return Segments.from_archive(archive)

    def _adopt(self, model: Segments) -> None:
        super()._adopt(model)
        schema = model.encoding.schema
        self._form, self.columns_ = Tables(schema=schema), schema.uses()
        if model.partition:
            self._show_partition(model.partition)


def _typical_logs(model: Segments, values: Floats, threads: Threads) -> Floats:
    """What each column's cell adds to the log density of a row that has it, on average."""
    values = values[np.random.default_rng(0).permutation(len(values))[:_TYPICAL_ROWS]]
    whole, logs = model.log_densities(values, threads), np.zeros(values.shape[1])
    places = model.encoding.schema.modelled
    for place in places[:_TYPICAL_COLUMNS]:
        if (known := ~np.isnan(values[:, place])).any():
            without = np.where(np.arange(len(logs)) == place, np.nan, values[known])
            logs[place] = np.mean(whole[known] - model.log_densities(without, threads))
    logs[places[_TYPICAL_COLUMNS:]] = logs[places[:_TYPICAL_COLUMNS]].mean()
    return logs
