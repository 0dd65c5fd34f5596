"""Where a mixture of rows starts: at the best of several short chains on a sample of them.

The partition and the structure of the covariances reinforce each other, so one chain stays near
its start. Chains from 1, 2, 4 and more clusters are therefore ranked by their evidence.
"""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import sklearn  # Its parts load on first use, which spares `apply` a second.
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from stickbreak.arrays import Array, Counts, Floats, Ints
from stickbreak.inference.dp_mixture.rows.frozen_rows import FrozenRows
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, PartitionSampler
from stickbreak.inference.moments import one_hot
from stickbreak.inference.schedule import Stage, Step
from stickbreak.memory import STRETCH
from stickbreak.parallel.threads import Threads

PILOT_ROWS = 3000
_SAMPLED_POINTS = 20_000  # Among which centres are chosen.
_SWEEPS = 3 * SEARCH_EVERY
_LLOYD_STEPS, _CENTRE_TRIALS = 8, 10
_ROWS_A_CLUSTER = 4  # In a start, at least.
_SETTLED_ROWS = 10
_LADDER = 1, 2, 3, 4, 6, 8, 16, 32, 64
_PATIENCE = 3  # Starts that find no more clusters worth having, before the ladder is left.
_CLIPPED = 0.01  # At each end of a column, so that one wild value does not flatten it.
_MOST_LEVELS = 200  # Among the coordinates, which are dense.
_STRAYS, _STRAY_CLUSTERS = 0.01, 20


class ShortChain(NamedTuple):
    components: RowComponents
    labels: Counts
    evidence: float


def best_start(
    components: RowComponents,
    also_from: int,
    deadline: float,
    rng: np.random.Generator,
    threads: Threads,
) -> Counts:
    """Return the rows' first labels, and give `components` the prior and latent values to match.

    No further chain is begun after the `deadline`, which is by the monotonic clock.
    """
    n_rows = len(components.latents)
    rows = np.sort(rng.permutation(n_rows)[:PILOT_ROWS])
    chains = []
    for chain in _short_chains(components.take(rows), also_from, rng, threads):
        chains.append(chain)
        if time.monotonic() > deadline:
            break
    best = max(chains, key=lambda chain: chain.evidence)
    components.hyperparameters = best.components.hyperparameters
    if len(rows) == n_rows:
        components.latents[:] = best.components.latents
        return best.labels
    labels, log_densities = seated(components, FrozenRows.labelled(*best[:2]), rng, threads)
    # A group too rare to be in the sample is among the rows that fit worst.
    strays = np.argsort(log_densities, kind="stable")[: int(_STRAYS * n_rows)]
    apart = k_means(coordinates(components.take(strays)), _STRAY_CLUSTERS, rng)
    labels[strays] = labels.max() + 1 + apart
    return labels


def seated(
    components: RowComponents, frozen: FrozenRows, rng: np.random.Generator, threads: Threads
) -> tuple[Counts, Floats]:
    """Put rows in their likeliest components, latent values too. Also return their densities."""
    log_joints = frozen.log_joints(components.cells, threads)
    labels = log_joints.argmax(axis=1).astype(np.int32)
    if components.is_augmented:
        components.latents[:] = frozen.completed(components.cells, labels, rng)
    return labels, logsumexp(log_joints, axis=1)


def _short_chains(
    components: RowComponents, also_from: int, rng: np.random.Generator, threads: Threads
) -> Iterator[ShortChain]:
    fill_from_neighbours(components)
    views = [coordinates(components)]
    if components.latents.size and components.cells.levels.size:
        # k-means likes to cut along a category, whether or not it has to do with anything.
        views.append(number_coordinates(components))
    most = max(len(components.latents) // _ROWS_A_CLUSTER, 1)

    def chains_from(n_clusters: int) -> list[ShortChain]:
        starts = [k_means(view, n_clusters, rng) for view in views[: min(n_clusters, 2)]]
        seeds = rng.integers(2**63, size=len(starts)).tolist()
        return threads.map(
            lambda job: run_briefly(components, *job), zip(starts, seeds, strict=True)
        )

    best, n_idle, n_tried = -np.inf, 0, 0
    for n_clusters in _LADDER:
        if n_clusters > max(most, 2) or n_idle == _PATIENCE:
            break
        yield from (found := chains_from(n_clusters))
        n_tried, evidence = n_clusters, max(each.evidence for each in found)
        best, n_idle = max(best, evidence), 0 if evidence > best + 1 else n_idle + 1
    if (n_clusters := min(also_from, most)) > n_tried or n_clusters not in _LADDER:
        yield from chains_from(n_clusters)


def run_briefly(components: RowComponents, labels: Array, seed: int) -> ShortChain:
    """A short search from some labels, on a copy of the components."""
    own, threads = components.take(np.arange(len(labels))), Threads()
    chain = PartitionSampler(own, labels.astype(np.int32), 1.0, ("gibbs",), True, seed)
    chain.tune()
    for number in range(1, _SWEEPS + 1):
        chain.sweep(Step(number, Stage.SEARCH), threads)
    chain.polish()
    cost = chain.tune()
    return ShortChain(own, chain.labels, _log_evidence(chain, own, threads) - cost)


def _log_evidence(chain: PartitionSampler, components: RowComponents, threads: Threads) -> float:
    """Estimate it as Cheeseman and Stutz (1996) do.

    The joint of the rows with their labels and latent values is known. It is multiplied by how
    much likelier the rows are without those, under the fitted components. That takes the
    components as fixed, which small ones are not, so no row is freed to leave or join one.
    """
    frozen, labels = FrozenRows.labelled(components, chain.labels), chain.labels
    completed = frozen.log_joints(components.completed, threads)
    observed = (
        frozen.log_joints(components.cells, threads) if components.is_augmented else completed
    )
    own, is_large = (np.arange(len(labels)), labels), frozen.sizes >= _SETTLED_ROWS
    is_open = is_large & is_large[labels, None]
    is_open[own] = True
    freed = logsumexp(observed, axis=1, b=is_open).sum() - completed[own].sum()
    return float(chain.measure(threads)["log_likelihood"] * len(labels) + freed)


def coordinates(components: RowComponents) -> Floats:
    """Where the rows lie, for k-means: their numbers, and then indicators of their levels."""
    return np.hstack([number_coordinates(components), _common_levels(components)])


def number_coordinates(components: RowComponents) -> Floats:
    numbers = components.latents.reshape(len(components.latents), -1)
    clipped = numbers.clip(*np.quantile(numbers, [_CLIPPED, 1 - _CLIPPED], axis=0))
    spreads = 1 if components.gaussians.one_unit else clipped.std(axis=0)
    return np.asarray(clipped / np.where(spreads > 1e-9, spreads, 1))


def _common_levels(components: RowComponents) -> Floats:
    indicators = components.categories.indicators
    commonest = np.argsort(-indicators.sum(axis=0), kind="stable")[:_MOST_LEVELS]
    return np.asarray(indicators[:, np.sort(commonest)].toarray())


def fill_from_neighbours(components: RowComponents) -> None:
    """Start each missing value at a near row's. At the mean, they would look like a cluster."""
    if len(components.incomplete):
        numbers = components.latents.reshape(len(components.latents), -1)
        known = np.where(components.cells.missing.reshape(numbers.shape), np.nan, numbers)
        known = np.hstack([known, _common_levels(components)])
        imputer = sklearn.impute.KNNImputer(n_neighbors=1, keep_empty_features=True)
        imputer.fit(known[:: math.ceil(len(known) / PILOT_ROWS)])
        with sklearn.config_context(working_memory=64):
            numbers[:] = imputer.transform(known)[:, : numbers.shape[1]]


def too_wide(points: Floats) -> tuple[str, str]:
    """What does not fit in memory, and the cure."""
    cure = "reduce them first, or use diagonal covariances"
    return f"A mixture in {points[0].size:,} dimensions", cure


def nearest_centres(
    points: Floats, n_centres: int, rng: np.random.Generator, n_trials: int | None = None
) -> Ints:
    """Label points by the nearest of some centres that k-means++ picks."""
    flat = points.reshape(len(points), -1)
    some = flat[rng.permutation(len(flat))[: max(_SAMPLED_POINTS, n_centres)]]
    centres, _ = sklearn.cluster.kmeans_plusplus(
        some, n_centres, random_state=int(rng.integers(2**31)), n_local_trials=n_trials
    )
    return _nearest(flat, centres)


def _nearest(points: Floats, centres: Floats) -> Ints:
    """scikit-learn's takes longer to set up its threads than a small fit takes to sample."""
    parts = np.array_split(points, math.ceil(len(points) * len(centres) / STRETCH))
    return np.concatenate([cdist(part, centres, "sqeuclidean").argmin(axis=1) for part in parts])


def k_means(points: Floats, n_centres: int, rng: np.random.Generator) -> Ints:
    """A few steps of it. scikit-learn's own depends on the number of threads."""
    labels = nearest_centres(points, min(n_centres, len(points)), rng, _CENTRE_TRIALS)
    for _ in range(_LLOYD_STEPS):
        members = one_hot(np.unique(labels, return_inverse=True)[1]).T
        centres = members @ points / members.sum(axis=1)[:, None]
        labels = _nearest(points, centres)
    return labels
