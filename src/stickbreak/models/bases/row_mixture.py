"""What the mixtures of points and of tables share: their start, and from components to clusters."""

import math
import time
from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints
from stickbreak.fitted.partition import PartitionSummary, distribution
from stickbreak.inference.dp_mixture.rows import start
from stickbreak.inference.dp_mixture.rows.borders import are_halos, cut_halos
from stickbreak.inference.dp_mixture.rows.frozen_rows import FrozenRows
from stickbreak.inference.dp_mixture.rows.gaussian_grouping import clusters_of, largest_first
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, PartitionSampler
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.groups import find_groups
from stickbreak.inference.held_out.structure import Structure
from stickbreak.inference.moments import one_hot
from stickbreak.major import is_major_among_rows
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Fitted, Outcome, Plan
from stickbreak.models.bases.dp_mixture import Consensus, DPMixture

_LARGE_ROWS, _LARGE_WORK = 20_000, 2_000_000  # From either on, the slice sampler is the faster.
_KEPT_NUMBERS, _KEPT_COMPONENTS = 500_000, 2000  # The room for the samples behind the density.
_GROUPED_SAMPLES = 20
_FINER = 0.8


class Grouped(NamedTuple):
    """What a finished chain says of its rows."""

    frozen: FrozenRows  # Averaged over the samples.
    clusters: Ints  # Each component's.
    samples: list[FrozenRows]
    partition: PartitionSummary
    n_components: pd.Series  # The share of the samples with each number.
    memberships: CountMatrix  # (n_rows, n_components)
    labels: Counts  # Each row's component in the last state.
    left_out: Floats  # As in `Consensus`.


class RowMixture(DPMixture[Fitted]):
    _possible_moves = "gibbs", "slice", "split_merge"

    detail: float
    n_components_init: int

    @abstractmethod
    def _finish(
        self, sampler: PartitionSampler, request: FitRequest[Fitted], run: Run
    ) -> Outcome[Fitted]: ...

    def _started(
        self,
        components: RowComponents,
        previous: float | None,
        request: FitRequest[Fitted],
    ) -> PartitionSampler:
        points, rng = components.latents, request.rng
        validation.number("detail", self.detail, 1e-4, 1e4)
        n_fresh = min(
            validation.whole_number("n_components_init", self.n_components_init), len(points)
        )
        work = points[0].size * points.shape[2]
        require_memory(80 * n_fresh * work, *start.too_wide(points))
        labels: Array
        if self.learn_priors and not previous:
            max_time = request.settings.budget().max_time
            deadline = time.monotonic() + (math.inf if max_time is None else max_time / 3)
            labels = start.best_start(components, n_fresh, deadline, rng, request.threads)
        else:
            start.fill_from_neighbours(components)
            places = start.coordinates(components)
            labels = len(components.anchor_sizes) + start.nearest_centres(places, n_fresh, rng)
        large = len(points) >= _LARGE_ROWS or len(points) * work >= _LARGE_WORK
        moves = "slice" if large else "gibbs", "split_merge"
        return self._sampler(components, labels, moves, previous, rng)

    def _plan(self, request: FitRequest[Fitted]) -> Plan[Fitted]:
        request.settings.budget()  # A bad limit is refused before the start is sought.
        started, sampler = time.monotonic(), self._start(request)
        # Few rows make a noisier trace, and cheap sweeps.
        stride = SEARCH_EVERY * (2 if len(sampler.labels) < _LARGE_ROWS else 1)
        budget = request.settings.budget(stride=stride)
        if budget.max_time is not None:
            budget = replace(budget, max_time=max(budget.max_time + started - time.monotonic(), 0))
        return Plan([sampler], budget, partial(self._finish, sampler, request))

    def _grouped(
        self, sampler: PartitionSampler, earlier: Ints | None, request: FitRequest[Fitted], run: Run
    ) -> Grouped:
        """`earlier` are the clusters of the components that the model had before an update."""
        components, threads = sampler.components, request.threads
        assert isinstance(components, RowComponents)
        found = Consensus.of(sampler, run)
        averaged = components.under(_mean_hyperparameters(sampler))
        weights = _as_latents_allow(found.memberships, sampler, components)
        labels = _columns_of(sampler.labels, weights)
        frozen = FrozenRows.of(averaged, weights, found.concentration)
        samples = _kept_samples(sampler, components, frozen)
        group = partial(clusters_of, rows=components.completed, threads=threads, earlier=earlier)

        detail, clusters = self.detail, group(frozen, labels=labels, detail=self.detail)
        while detail > 1 and _n_major(clusters, frozen) == 1:  # It must not pass for "no groups".
            detail = max(detail * _FINER, 1)
            clusters = group(frozen, labels=labels, detail=detail)

        if (
            sampler.learn_priors
            and not run.interrupted
            and _n_major(clusters, frozen) > 1
            and find_groups(components, sampler.labels, sampler.seed, threads) is Structure.NONE
        ):
            clusters, sampled_sizes = np.zeros_like(clusters), [frozen.sizes.sum(keepdims=True)]
        else:
            sampled_sizes = [
                _sizes(group(sample, labels=own, detail=detail), sample)
                for sample, own in _thinned(samples, _GROUPED_SAMPLES)
            ]

        halos = are_halos(clusters, frozen.gaussians.expected(), frozen.marks)
        halos[: len(components.anchor_sizes)] = False
        if halos.any():
            nearest = frozen.log_joints(components.cells, threads)[:, ~halos].argmax(axis=1)
            homes = clusters[~halos][nearest]
            weights, labels, clusters = cut_halos(halos, homes, weights, labels, clusters)
            frozen = FrozenRows.of(averaged, weights, found.concentration)
            clusters = largest_first(clusters, frozen.sizes, earlier)

        return Grouped(
            frozen=frozen,
            clusters=clusters,
            samples=[sample for sample, _ in samples],
            partition=PartitionSummary.of(
                found.concentration, _sizes(clusters, frozen), sampled_sizes, is_major_among_rows
            ),
            n_components=distribution(list(map(len, found.sampled_sizes))),
            memberships=weights,
            labels=labels,
            left_out=found.left_out,
        )


def _mean_hyperparameters(sampler: PartitionSampler) -> Floats:
    """The mean is taken about the first sample's, so that fixed priors stay exact."""
    every = np.array([sample.hyperparameters for sample in sampler.samples])
    return np.asarray(every[0] + (every - every[0]).mean(axis=0))


def _kept_samples(
    sampler: PartitionSampler, components: RowComponents, like: FrozenRows
) -> list[tuple[FrozenRows, Counts]]:
    """As many as there is room for, each with its rows' components."""
    n_numbers, n_anchored = like.gaussians.moments.scatters.size, len(components.anchor_sizes)
    room = min(_KEPT_NUMBERS // max(n_numbers, 1), _KEPT_COMPONENTS // len(like.sizes))
    # Only the last sample's latent values are known, and missing ones suit no other.
    samples = [sampler.present()] if len(components.incomplete) else list(sampler.samples)
    return [
        (
            FrozenRows.labelled(components.under(hyperparameters), labels, concentration),
            np.union1d(np.arange(n_anchored), labels).searchsorted(labels).astype(np.int32),
        )
        for labels, concentration, hyperparameters in _thinned(samples, room)
    ]


def _sizes(clusters: Ints, frozen: FrozenRows) -> Floats:
    return np.bincount(clusters, frozen.sizes).astype(float)


def _n_major(clusters: Ints, frozen: FrozenRows) -> int:
    return int(is_major_among_rows(_sizes(clusters, frozen)).sum())


def _as_latents_allow(
    memberships: CountMatrix, sampler: PartitionSampler, components: RowComponents
) -> CountMatrix:
    """A row with a missing number counts only in the component in which that was drawn."""
    if not len(components.incomplete):
        return memberships
    wholly = one_hot(_columns_of(sampler.labels, memberships), memberships.shape[1])
    share = np.full((len(sampler.labels), 1), 1.0)
    share[components.incomplete] = 1e-9  # Not none, so that every component keeps its place.
    return sparse.csr_array(memberships * share + wholly * (1 - share))


def _columns_of(labels: Counts, memberships: CountMatrix) -> Counts:
    """Renumber labels as the components that their rows mostly belong to."""
    return np.asarray((one_hot(labels).T @ memberships).argmax(axis=1), np.int32)[labels]


def _thinned(items: list[Any], n: int) -> list[Any]:
    """Pick at most n, and at least one, evenly and ending with the last."""
    return items[:: -math.ceil(len(items) / max(n, 1))][::-1]
