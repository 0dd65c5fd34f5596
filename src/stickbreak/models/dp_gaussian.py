"""The Dirichlet-process mixture of Gaussians."""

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
from stickbreak.fitted.units import Units
from stickbreak.inference.dp_mixture.rows.gaussian_components import GaussianComponents
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.sampler import PartitionSampler
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.gaussian_evidence import log_evidence
from stickbreak.inference.held_out.likelihood import log_mean
from stickbreak.inference.moments import Moments, one_hot
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Outcome, fitted_model, lookup, parameters
from stickbreak.models.bases.mixture import with_novelty
from stickbreak.models.bases.row_mixture import RowMixture
from stickbreak.models.support import gaussian_start
from stickbreak.models.support.inputs import Points
from stickbreak.storage import Archive
from stickbreak.table.repeats import Repeats


class Evidence(NamedTuple):
    log_evidence: float
    standard_error: float


@parameters
class DPGaussianMixture(RowMixture[InfiniteGaussians]):
    """A Dirichlet-process mixture of Gaussians: clusters of points, however many.

    A stick is broken, with `concentration`, into weights for endlessly many Gaussians. Each draws
    its covariance Σ from InverseWishart(`degrees_of_freedom_prior`, `covariance_prior`), and its
    mean from Normal(`mean_prior`, Σ / `mean_precision_prior`). Each point draws one Gaussian, and
    is drawn from that. Gaussians with no valley between them are reported as one cluster, and so
    are all of them if they predict held-out points no better than one does.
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
    detail : float
        Below 1, shallower valleys part clusters; above 1, only deeper ones do.
    n_components_init : int
        Gaussians to start from. With `learn_priors` that is one of several starts, and the best
        is kept. Burn-in splits and merges them greedily, which is not exact.
    moves : sequence of "gibbs", "slice" and "split_merge", or None
        By default split-merge, with collapsed Gibbs or, for large data, the threaded slice sampler.
    learn_priors : bool
        Choose the structure of the covariances from the data, and sample the concentration and the
        base measure. Repeated rows then count once, and columns with ties get a little noise.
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
    detail: float = 1.0
    n_components_init: int = 100
    moves: Sequence[str] | None = None
    learn_priors: bool = True
    max_iter: int = 400
    tol: float = 1e-2
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    _form = Points()

    def log_evidence(self, X: Any, *, n_particles: int = 200, n_runs: int = 10) -> Evidence:
        """Estimate ln p(X) by sequential Monte Carlo, with a jackknife error over the runs.

        The priors are held at their fitted values or, before a fit, at those given. The estimate
        of p(X) is unbiased, so its log is low on average, and the more so the larger the error.
        """
        request = self._request(X, previous=getattr(self, "_fitted", None))
        units, base = self._units_and_base(request, self._repeats(request).kept)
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
        return Evidence(
            float(mean + units.log_remainders(as_points(request.items)).sum()), float(error)
        )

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
        self, request: FitRequest[InfiniteGaussians], kept: Ints
    ) -> tuple[Units, GaussianPrior]:
        if request.previous:
            return request.previous.units, request.previous.gaussians.base
        X = as_points(request.items)[kept]
        units = gaussian_start.units_of(X, self.scale, self.covariance_type)
        given = self.mean_prior, self.degrees_of_freedom_prior, self.covariance_prior
        if self.learn_priors and all(prior is None for prior in given):
            units = gaussian_start.with_subspace(units, X)
        return units, self._base(units)

    def _repeats(self, request: FitRequest[InfiniteGaussians]) -> Repeats:
        X = as_points(request.items)
        return Repeats.among(X) if self.learn_priors else Repeats.none(len(X))

    def _start(self, request: FitRequest[InfiniteGaussians]) -> PartitionSampler:
        kept, previous = self._repeats(request).kept, request.previous
        (units, base), X = self._units_and_base(request, kept), as_points(request.items)[kept]
        X = gaussian_start.blurred(X, units, request.rng) if self.learn_priors else X
        anchors = previous.gaussians.anchors() if previous else Moments.empty(0, units.shape)
        gaussians = GaussianComponents(
            units.standardised(X),
            base,
            anchors,
            one_unit=self.scale is not None,
            freedom=self.degrees_of_freedom_prior,
        )
        earlier = previous.partition.concentration if previous else None
        return self._started(RowComponents.of_points(gaussians), earlier, request)

    def _finish(
        self, sampler: PartitionSampler, request: FitRequest[InfiniteGaussians], run: Run
    ) -> Outcome[InfiniteGaussians]:
        previous, (kept, stand_ins) = request.previous, self._repeats(request)
        found = self._grouped(sampler, previous.clusters if previous else None, request, run)
        units, _ = self._units_and_base(request, kept)
        model = InfiniteGaussians(
            history=History.of(self, run.position),
            units=units,
            gaussians=found.frozen.gaussians,
            clusters=found.clusters,
            samples=[sample.gaussians for sample in found.samples],
            partition=found.partition,
            n_gaussians=found.n_components,
        )
        labels = model.explain(request.items, request.threads).shares.argmax(axis=1)
        shares = (found.memberships @ one_hot(model.clusters))[stand_ins, labels]
        remainders = units.log_remainders(as_points(request.items)[kept], left_out=not previous)
        left_out = lookup((found.left_out + remainders)[stand_ins])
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
