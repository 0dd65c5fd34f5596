"""The finite mixture of Gaussians."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.inference.em.gaussian_em import GaussianEM, covariances, expectation
from stickbreak.inference.moments import Moments
from stickbreak.memory import require_memory
from stickbreak.models import generating
from stickbreak.models.point_model import PointModel, Units, draw_points, nearest_seeds
from stickbreak.storage import Archive

_SEEDING_TRIALS = 30  # More than usual, because EM cannot move a centre to another cluster.


class GaussianMixture(PointModel):
    """A mixture of a given number of Gaussians, fitted by EM.

    Each point draws a component by the weights, and is then drawn from that Gaussian.

    Parameters
    ----------
    n_components : int
    covariance_type : "full" or "diag"
    reg_covar : float
        Added to the diagonal of each component's scatter, in standardised units, so that none
        can shrink onto a point.
    scale : float or None
        One unit for all columns. By default each is measured in its own standard deviations.
    n_init : int
        Restarts, from k-means++ seeds. The best is kept.
    max_iter, tol, max_time, n_jobs, random_state
        As for `LDA`, except that `tol` applies to the change in one step.

    Attributes
    ----------
    weights_, means_, covariances_
        As in scikit-learn, largest first.
    labels_, n_components_, n_iter_, stop_reason_, trace_
    """

    _priors = ()

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        reg_covar: float = 1e-6,
        scale: float | None = None,
        n_init: int = 4,
        max_iter: int = 300,
        tol: float = 1e-5,
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.reg_covar = reg_covar
        self.scale = scale
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def sample(
        self,
        n_samples: int = 1,
        *,
        weights: ArrayLike | None = None,
        means: ArrayLike | None = None,
        covariances: ArrayLike | None = None,
        random_state: validation.RandomState = None,
    ) -> tuple[Floats, Ints]:
        """Generate points and their components, from the fit or from the three given parameters."""
        rng = self._generator(random_state)
        if weights is None and means is None and covariances is None:
            check_is_fitted(self, msg="Fit %(name)s first, or give weights, means and covariances.")
            weights, means, covariances = self.weights_, self.means_, self.covariances_
        shares = generating.given_weights("weights", weights, np.size(np.asarray(weights)))
        try:
            centres = np.array(means, float)
            centres = centres.reshape(len(shares), *self._blocks(centres.shape[1]))
            roots = np.linalg.cholesky(
                np.array(covariances, float).reshape(*centres.shape, centres.shape[-1])
            )
        except (ValueError, IndexError):
            raise InputError(
                "Each weight needs a mean and a positive definite covariance."
            ) from None
        n_samples = validation.whole_number("n_samples", n_samples)
        require_memory(32 * n_samples * centres[0].size, "This sample", "draw fewer")
        labels = rng.choice(len(shares), n_samples, p=shares)
        return draw_points(centres, roots, labels, rng).reshape(n_samples, -1), labels

    def _optimises(self) -> bool:
        return True

    @property
    def _ridge(self) -> float:
        return validation.number("reg_covar", self.reg_covar, 1e-12, 1e12)

    def _starts(self, points: Floats) -> list[Moments]:
        n_components = validation.whole_number("n_components", self.n_components)
        n_init = validation.whole_number("n_init", self.n_init, most=1000)
        if n_components > len(points):
            raise InputError(
                f"{len(points):,} points cannot form {n_components:,} clusters; ask for fewer."
            )
        require_memory(
            8 * (n_init + 4) * len(points) * n_components, "This mixture", "ask for fewer clusters"
        )
        rng = self._generator()
        seedings = (
            nearest_seeds(points, n_components, rng, _SEEDING_TRIALS) for _ in range(n_init)
        )
        return [Moments.labelled(points, labels, n_components) for labels in seedings]

    def _learn(self, points: Floats, units: Units, hooks: Hooks, updating: bool) -> None:
        anchors = self._moments if updating else Moments.empty(0, units.shape)
        starts = [anchors] if updating else self._starts(points)
        restarts = [GaussianEM(points, moments, anchors, self._ridge) for moments in starts]
        place, ranking = self._run(restarts, hooks)
        if updating and place.reason == "interrupt":
            raise KeyboardInterrupt
        best = restarts[ranking[0]]
        counts = best.moments.counts
        order = np.arange(len(counts)) if updating else np.argsort(-counts, kind="stable")
        self._set_moments(units, best.moments.take(order))
        self.labels_ = best.responsibilities[:, order].argmax(axis=1)
        # Not left out: with many points to a component, one changes it little.
        self._left_out = best.log_densities - units.log_volume
        self._set_scale(points, updating)
        self._record(place)

    def _set_moments(self, units: Units, moments: Moments) -> None:
        self._moments = moments
        self._set_clusters(units, moments.counts, moments.means, covariances(moments, self._ridge))

    def _explain(self, data: Floats) -> tuple[Floats, Floats]:
        with self._threads() as threads:
            shares, log_densities = expectation(data, self._moments, self._ridge, threads)
        return shares, log_densities - self._units.log_volume

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        return Archive(manifest, arrays | self._moments._asdict())

    def _take_up(self, archive: Archive) -> None:
        super()._take_up(archive)
        units = self._stored_units(archive)
        self._set_moments(units, Moments.from_arrays(archive.arrays, units.shape))
