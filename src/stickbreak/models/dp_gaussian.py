"""The Dirichlet-process mixture of Gaussians."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.fitted import generating
from stickbreak.fitted.gaussians import InfiniteGaussians
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_points
from stickbreak.fitted.partition import PartitionSummary, distribution
from stickbreak.fitted.units import Units
from stickbreak.inference.dp_mixture.frozen_gaussians import FrozenGaussians
from stickbreak.inference.dp_mixture.gaussian_components import GaussianComponents, GaussianPrior
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, PartitionSampler
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.gaussian_evidence import log_evidence
from stickbreak.inference.held_out.likelihood import log_mean
from stickbreak.inference.moments import Moments
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, lookup, parameters
from stickbreak.models.bases.dp_mixture import Consensus, DPMixture
from stickbreak.models.bases.mixture import with_novelty
from stickbreak.models.support import gaussian_start
from stickbreak.models.support.inputs import Points
from stickbreak.storage import Archive

_LARGE_ROWS, _LARGE_WORK = 20_000, 2_000_000  # From either on, the slice sampler is the faster.
_KEPT_NUMBERS, _KEPT_GAUSSIANS = 500_000, 2000  # The room for the samples behind the density.
_GROUPED_SAMPLES = 20


class Evidence(NamedTuple):
    log_evidence: float
    standard_error: float


@parameters
class DPGaussianMixture(DPMixture[InfiniteGaussians]):
    """A Dirichlet-process mixture of Gaussians: clusters of points, however many.

    A stick is broken, with `concentration`, into weights for endlessly many Gaussians. Each draws
    its covariance Σ from InverseWishart(`degrees_of_freedom_prior`, `covariance_prior`), and its
    mean from Normal(`mean_prior`, Σ / `mean_precision_prior`). Each point draws one Gaussian, and
    is drawn from that. Gaussians with no valley between them are reported as one cluster.
    `score_samples` is the log posterior predictive density, a mean over samples of the posterior.

    Parameters
    ----------
    concentration : float
    covariance_type : "full" or "diag"
        "diag" treats each column as a model of one dimension.
    mean_prior, mean_precision_prior, degrees_of_freedom_prior, covariance_prior
        In the units of X. By default they follow from its columns.
    scale : float or None
        One unit for all columns, as suits pixels or embeddings. By default each column is measured
        in its own standard deviations, and the result does not depend on their units.
    n_components_init : int
        Gaussians to start from. Burn-in splits and merges them greedily, which is not exact.
    moves : sequence of "gibbs", "slice" and "split_merge", or None
        By default split-merge, with collapsed Gibbs or, for large data, the threaded slice sampler.
    learn_priors : bool
        Sample the concentration and the base measure, except its degrees of freedom, from the
        values given. Columns with tied values then get a little noise.
    max_iter, tol, max_time, n_jobs, random_state
        As for `LDA`.

    Attributes
    ----------
    labels_, probabilities_ : arrays of shape (n_samples,)
        Each point's likeliest cluster, and the share of the samples in which it is there.
    n_components_, weights_, means_, covariances_
        Of the clusters, largest first.
    n_clusters_distribution_, n_gaussians_distribution_ : Series
        The share of the samples with each number of clusters, and of Gaussians.
    n_major_interval_ : (int, int)
        The range that holds 90% of this one chain's numbers of major clusters.
    concentration_, mean_prior_, mean_precision_prior_, covariance_prior_, n_iter_, trace_
    """

    _: KW_ONLY
    concentration: float = 1.0
    covariance_type: str = "full"
    mean_prior: ArrayLike | None = None
    mean_precision_prior: float | None = None
    degrees_of_freedom_prior: float | None = None
    covariance_prior: ArrayLike | None = None
    scale: float | None = None
    n_components_init: int = 100
    moves: Sequence[str] | None = None
    learn_priors: bool = True
    max_iter: int = 400
    tol: float = 1e-2
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    _form = Points()
    _possible_moves = "gibbs", "slice", "split_merge"

    def log_evidence(self, X: Any, *, n_particles: int = 200, n_runs: int = 10) -> Evidence:
        """Estimate ln p(X) by sequential Monte Carlo, with a jackknife error over the runs.

        The priors are held at their fitted values or, before a fit, at those given. The estimate
        of p(X) is unbiased, so its log is low on average, and the more so the larger the error.
        """
        request = self._request(X, previous=getattr(self, "_fitted", None))
        units, base = self._units_and_base(request)
        points = units.standardised(as_points(request.items))
        given = self.concentration_ if request.previous else self.concentration
        concentration = validation.prior("concentration", given)
        n_particles = validation.whole_number("n_particles", n_particles)
        n_bytes = 2000 * n_particles * base.scatter.size
        require_memory(n_bytes, "This estimate", "use fewer particles")
        streams = request.rng.spawn(validation.whole_number("n_runs", n_runs, 2, 10**6))
        one_run = partial(log_evidence, points, base, concentration, n_particles)
        with request.resources:
            mean, error = log_mean(np.array(request.threads.map(one_run, streams)))
        return Evidence(float(mean - len(points) * units.log_volume), float(error))

    def sample(
        self,
        n_samples: int = 1,
        *,
        n_features: int | None = None,
        random_state: validation.RandomState = None,
    ) -> tuple[Floats, Ints]:
        """Generate points and their clusters.

        A fitted model uses its own. Given `n_features`, sticks are broken and Gaussians drawn from
        the given priors, which by default are those for standardised columns.
        """
        rng = self._generator(random_state)
        if n_features is None:
            points, labels = fitted_model(self, or_give="n_features").generate(n_samples, None, rng)
            return as_points(points), labels
        n_features = validation.whole_number("n_features", n_features, most=10_000)
        diagonal = gaussian_start.is_diagonal(self.covariance_type)
        units = Units(np.zeros(n_features), np.ones(n_features), diagonal)
        n_samples = generating.checked_n_points(n_samples, n_features)
        labels = generating.break_sticks(n_samples, self.concentration, rng)
        no_points = Moments.empty(int(labels.max()) + 1, units.shape)
        points = generating.draw_from_posterior(self._base(units), no_points, labels, rng)
        return units.means(points), labels

    def _base(self, units: Units) -> GaussianPrior:
        return gaussian_start.base_measure(
            units,
            self.mean_prior,
            self.mean_precision_prior,
            self.degrees_of_freedom_prior,
            self.covariance_prior,
        )

    def _units_and_base(
        self, request: FitRequest[InfiniteGaussians]
    ) -> tuple[Units, GaussianPrior]:
        if request.previous:
            return request.previous.units, request.previous.gaussians.base
        units = gaussian_start.units_of(as_points(request.items), self.scale, self.covariance_type)
        return units, self._base(units)

    def _start(self, request: FitRequest[InfiniteGaussians]) -> PartitionSampler:
        (units, base), previous, rng = self._units_and_base(request), request.previous, request.rng
        points = units.standardised(as_points(request.items))
        n_fresh = validation.whole_number("n_components_init", self.n_components_init)
        anchors = previous.gaussians.anchors() if previous else Moments.empty(0, units.shape)
        labels = gaussian_start.nearest_centres(points, min(n_fresh, len(points)), rng)
        points = gaussian_start.blurred(points, rng) if self.learn_priors else points
        components = GaussianComponents(points, base.packed(), anchors, self.scale is not None)
        large = len(points) >= _LARGE_ROWS or points.size * units.shape[1] >= _LARGE_WORK
        moves = "slice" if large else "gibbs", "split_merge"
        partition = previous.partition if previous else None
        return self._sampler(components, len(anchors.counts) + labels, moves, partition, rng)

    def _plan(self, request: FitRequest[InfiniteGaussians]) -> Plan[InfiniteGaussians]:
        sampler = self._start(request)
        # Few points make a noisier trace, and cheap sweeps.
        stride = SEARCH_EVERY * (2 if len(sampler.labels) < _LARGE_ROWS else 1)
        budget = request.settings.budget(stride=stride)
        return Plan([sampler], budget, partial(self._finish, sampler, request))

    def _finish(
        self, sampler: PartitionSampler, request: FitRequest[InfiniteGaussians], run: Run
    ) -> Outcome[InfiniteGaussians]:
        components = sampler.components
        assert isinstance(components, GaussianComponents)
        found, samples, threads = Consensus.of(sampler, run), list(sampler.samples), request.threads
        units, _ = self._units_and_base(request)
        moments = Moments.weighted(components.points, found.memberships).plus(components.anchors)
        first = samples[0].hyperparameters  # Means are taken about it, so fixed priors stay exact.
        mean = first + np.mean([sample.hyperparameters - first for sample in samples], axis=0)
        base = GaussianPrior.unpacked(mean, units.shape)
        gaussians = FrozenGaussians(base, moments, sampler.concentration)

        room = min(_KEPT_NUMBERS // moments.scatters.size, _KEPT_GAUSSIANS // len(moments.counts))
        kept = [FrozenGaussians.of(sample, components) for sample in _thinned(samples, room)]
        earlier = request.previous.clusters if request.previous else None
        clusters = gaussians.clusters(threads, earlier)
        sampled_sizes = [
            np.bincount(state.clusters(threads, earlier), state.moments.counts).astype(float)
            for state in _thinned(kept, _GROUPED_SAMPLES)
        ]
        sizes = gaussians.pooled(clusters).counts
        model = InfiniteGaussians(
            history=History.of(self, run.position),
            units=units,
            gaussians=gaussians,
            clusters=clusters,
            samples=kept,
            partition=PartitionSummary.of(found.concentration, sizes, sampled_sizes),
            n_gaussians=distribution(list(map(len, found.sampled_sizes))),
        )

        labels = model.explain(request.items, threads).shares.argmax(axis=1)
        shares = (found.memberships @ model.cluster_of_gaussian())[np.arange(len(labels)), labels]
        left_out = lookup(found.left_out - units.log_volume)
        return with_novelty(model, request, left_out, labels_=labels, probabilities_=shares)

    def _read(self, archive: Archive) -> InfiniteGaussians:
        diagonal = gaussian_start.is_diagonal(self.covariance_type)
        return InfiniteGaussians.from_archive(archive, diagonal)

    def _adopt(self, model: InfiniteGaussians) -> None:
        super()._adopt(model)
        self._show_partition(model.partition)
        self.means_, self.covariances_ = model.means, model.covariances
        self.n_gaussians_distribution_, priors = model.n_gaussians, model.priors
        self.mean_prior_, self.covariance_prior_ = priors["mean_prior"], priors["covariance_prior"]
        self.mean_precision_prior_ = priors["mean_precision_prior"]


def _thinned(items: list[Any], n: int) -> list[Any]:
    """Pick at most n, and at least one, evenly and ending with the last."""
    return items[:: -math.ceil(len(items) / max(n, 1))][::-1]
