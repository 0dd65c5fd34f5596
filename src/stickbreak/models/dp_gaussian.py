"""The Dirichlet-process mixture of Gaussians."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logsumexp
from sklearn.utils.validation import check_is_fitted

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.inference.dp_mixture.frozen_gaussians import FrozenGaussians
from stickbreak.inference.dp_mixture.gaussian_components import BaseMeasure, GaussianComponents
from stickbreak.inference.dp_mixture.sampler import PartitionSampler
from stickbreak.inference.driver import Hooks
from stickbreak.inference.held_out import gaussian_evidence
from stickbreak.inference.moments import Moments
from stickbreak.memory import require_memory
from stickbreak.models import generating
from stickbreak.models.dp_mixture import DPMixture, distribution, sizes_of
from stickbreak.models.gaussian_priors import base_measure, blurred
from stickbreak.models.point_model import PointModel, Units, draw_points, nearest_seeds
from stickbreak.storage import Archive, checked, nested, within

_LARGE_ROWS, _LARGE_WORK = 20_000, 2_000_000  # From either on, the slice sampler is the faster.
_KEPT_NUMBERS, _KEPT_GAUSSIANS = 500_000, 2000  # The room for the samples behind the density.
_GROUPED_SAMPLES = 20


class Evidence(NamedTuple):
    log_evidence: float
    standard_error: float


class DPGaussianMixture(DPMixture, PointModel):
    """A Dirichlet-process mixture of Gaussians: clusters of points, however many.

    A stick is broken, with `concentration`, into weights for endlessly many Gaussians. Each draws
    its covariance Σ from InverseWishart(`degrees_of_freedom_prior`, `covariance_prior`), and its
    mean from Normal(`mean_prior`, Σ / `mean_precision_prior`). Each point draws one Gaussian, and
    is drawn from that. Gaussians with no valley between them are reported as one cluster.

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
        values given. Columns with tied values are then blurred by half their rounding step.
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

    _priors = "concentration", "mean_prior", "mean_precision_prior", "covariance_prior"
    _moves = "gibbs", "slice", "split_merge"

    def __init__(
        self,
        *,
        concentration: float = 1.0,
        covariance_type: str = "full",
        mean_prior: ArrayLike | None = None,
        mean_precision_prior: float | None = None,
        degrees_of_freedom_prior: float | None = None,
        covariance_prior: ArrayLike | None = None,
        scale: float | None = None,
        n_components_init: int = 100,
        moves: Sequence[str] | None = None,
        learn_priors: bool = True,
        max_iter: int = 400,
        tol: float = 1e-2,
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.concentration = concentration
        self.covariance_type = covariance_type
        self.mean_prior = mean_prior
        self.mean_precision_prior = mean_precision_prior
        self.degrees_of_freedom_prior = degrees_of_freedom_prior
        self.covariance_prior = covariance_prior
        self.scale = scale
        self.n_components_init = n_components_init
        self.moves = moves
        self.learn_priors = learn_priors
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def score_samples(self, X: Any) -> Floats:
        """Return the log posterior predictive density, a mean over samples of the posterior."""
        points = self._new_data(X)
        with self._threads() as threads:
            total = np.full(len(points), -np.inf)
            for sample in self._kept:
                total = np.logaddexp(total, sample.log_density(points, threads))
        return np.asarray(total - np.log(len(self._kept)) - self._units.log_volume)

    def log_evidence(self, X: Any, *, n_particles: int = 200, n_runs: int = 10) -> Evidence:
        """Estimate ln p(X) by sequential Monte Carlo, with its standard error over the runs.

        The priors are held at their fitted values or, before a fit, at those given. The estimate
        of p(X) is unbiased, so its log is low on average, and the more so the larger the error.
        """
        if self.__sklearn_is_fitted__():
            points, units = self._new_data(X), self._units
            base, concentration = self._gaussians.base, self.concentration_
        else:
            points, units = self._standardised(X)
            base = self._base(units)
            concentration = validation.prior("concentration", self.concentration)
        n_particles = validation.whole_number("n_particles", n_particles)
        require_memory(
            2000 * n_particles * base.scatter.size, "This estimate", "use fewer particles"
        )
        streams = self._generator().spawn(validation.whole_number("n_runs", n_runs, 2, 10**6))
        with self._threads() as threads:
            logs = np.array(
                threads.map(
                    lambda rng: gaussian_evidence.log_evidence(
                        points, base, concentration, n_particles, rng
                    ),
                    streams,
                )
            )
        mean = logsumexp(logs) - np.log(len(logs))
        error = np.exp(logs - mean).std(ddof=1) / np.sqrt(len(logs))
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
        n_samples = validation.whole_number("n_samples", n_samples)
        if n_features is None:
            check_is_fitted(self, msg="Fit %(name)s first, or give n_features.")
            units, (base, moments, _) = self._units, self._gaussians
        else:
            n_features = validation.whole_number("n_features", n_features, most=10_000)
            units = Units(np.zeros(n_features), np.ones(n_features), self._blocks(n_features))
            base = self._base(units)
        require_memory(32 * n_samples * len(units.scale), "This sample", "draw fewer")
        if n_features is None:
            gaussians = rng.choice(
                len(moments.counts), n_samples, p=moments.counts / moments.counts.sum()
            )
            labels = self._clusters[gaussians]
        else:
            labels = gaussians = generating.break_sticks(
                n_samples, validation.prior("concentration", self.concentration), rng
            )
            moments = Moments.empty(int(labels.max()) + 1, units.shape)
        means, whiteners = base.draw(moments, rng)
        roots = np.asarray(np.linalg.inv(whiteners), float)
        return units.means(draw_points(means, roots, gaussians, rng)), labels

    def _base(self, units: Units) -> BaseMeasure:
        given = self.mean_prior, self.mean_precision_prior, self.degrees_of_freedom_prior
        return base_measure(units, *given, self.covariance_prior)

    def _new_chain(self, X: Any) -> PartitionSampler:
        return self._start(*self._standardised(X), updating=False)

    def _start(self, points: Floats, units: Units, updating: bool) -> PartitionSampler:
        rng = self._generator()
        n_fresh = min(
            validation.whole_number("n_components_init", self.n_components_init), len(points)
        )
        base = self._gaussians.base if updating else self._base(units)
        anchors = self._gaussians.anchors() if updating else Moments.empty(0, units.shape)
        labels = len(anchors.counts) + nearest_seeds(points, n_fresh, rng)
        points = blurred(points, rng) if self.learn_priors else points
        components = GaussianComponents(points, base.packed(), anchors, self.scale is not None)
        large = len(points) >= _LARGE_ROWS or points.size * units.shape[1] >= _LARGE_WORK
        usual = "slice" if large else "gibbs", "split_merge"
        return self._sampler(components, labels, int(rng.integers(2**63)), usual, updating)

    def _stride(self, sampler: PartitionSampler) -> int:
        """Few points make a noisier trace, and cheap sweeps."""
        return super()._stride(sampler) * (2 if len(sampler.labels) < _LARGE_ROWS else 1)

    def _learn(self, points: Floats, units: Units, hooks: Hooks, updating: bool) -> None:
        posterior = self._posterior(self._start(points, units, updating), hooks, updating)
        samples, components = list(posterior.sampler.samples), posterior.sampler.components
        assert isinstance(components, GaussianComponents)
        moments = Moments.weighted(components.points, posterior.memberships).plus(
            components.anchors
        )
        packed = samples[0].hyperparameters
        base = BaseMeasure.unpacked(
            packed + np.mean([s.hyperparameters - packed for s in samples], axis=0), units.shape
        )
        gaussians = FrozenGaussians(base, moments, posterior.sampler.concentration)
        room = min(_KEPT_NUMBERS // moments.scatters.size, _KEPT_GAUSSIANS // len(moments.counts))
        kept = [FrozenGaussians.of(sample, components) for sample in _spread(samples, room)]
        earlier = self._clusters if updating else None
        with self._threads() as threads:
            clusters = gaussians.clusters(threads, earlier)
            sizes = [
                np.bincount(s.clusters(threads, earlier), s.moments.counts).astype(float)
                for s in _spread(kept, _GROUPED_SAMPLES)
            ]
        self._set_gaussians(units, gaussians, clusters, kept)
        self.labels_ = self._explain(points)[0].argmax(axis=1)
        shares = posterior.memberships @ self._cluster_of
        self.probabilities_ = shares[np.arange(len(points)), self.labels_]
        self._left_out = posterior.left_out - units.log_volume
        self._set_scale(points, updating)
        self._conclude(posterior, sizes)
        counts = [
            int(np.count_nonzero(sizes_of(s.labels, components.anchor_sizes))) for s in samples
        ]
        self.n_gaussians_distribution_ = distribution(counts)

    def _set_gaussians(
        self, units: Units, gaussians: FrozenGaussians, clusters: Ints, kept: list[FrozenGaussians]
    ) -> None:
        self._gaussians, self._clusters, self._kept = gaussians, clusters, kept
        n_gaussians, base = len(clusters), gaussians.base
        self._cluster_of = sparse.csr_array(
            (np.ones(n_gaussians), clusters, np.arange(n_gaussians + 1))
        )
        counts, means, scatters = gaussians.expected().pooled(clusters, int(clusters.max()) + 1)
        self._set_clusters(units, counts, means, scatters / counts[:, None, None, None])
        self.mean_prior_ = units.means(base.mean)[0]
        self.mean_precision_prior_ = base.mean_precision
        self.covariance_prior_ = units.covariances(base.scatter[None])[0]

    def _explain(self, data: Floats) -> tuple[Floats, Floats]:
        with self._threads() as threads:
            shares, log_densities = self._gaussians.score(data, threads)
        return np.asarray(shares @ self._cluster_of), log_densities - self._units.log_volume

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest["n_gaussians"] = list(self.n_gaussians_distribution_.items())
        arrays |= nested("summary", FrozenGaussians.to_arrays([self._gaussians]))
        arrays |= nested("samples", FrozenGaussians.to_arrays(self._kept))
        return Archive(manifest, arrays | {"clusters": self._clusters})

    def _take_up(self, archive: Archive) -> None:
        super()._take_up(archive)
        units, arrays = self._stored_units(archive), archive.arrays
        (gaussians,) = FrozenGaussians.from_arrays(within("summary", arrays), units.shape)
        n = len(gaussians.moments.counts)
        clusters = checked(arrays["clusters"], np.int64, (n,), below=n)
        if not np.bincount(clusters).all():
            raise ValueError("a cluster has no Gaussian")
        self._set_gaussians(
            units,
            gaussians,
            clusters,
            FrozenGaussians.from_arrays(within("samples", arrays), units.shape),
        )
        self.n_gaussians_distribution_ = pd.Series(
            dict(archive.manifest["n_gaussians"]), dtype=float
        )


def _spread(items: list[Any], n: int) -> list[Any]:
    """Pick at most n, and at least one, evenly and ending with the last."""
    return items[:: -math.ceil(len(items) / max(n, 1))][::-1]
