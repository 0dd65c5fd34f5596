"""The finite mixture of Gaussians."""

from dataclasses import KW_ONLY
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.gaussians import FiniteGaussians
from stickbreak.fitted.generating import draw_gaussian_mixture
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_points
from stickbreak.fitted.units import Units
from stickbreak.inference.dp_mixture.rows.start import nearest_centres, too_wide
from stickbreak.inference.driver import Run
from stickbreak.inference.em.gaussian_em import GaussianEM
from stickbreak.inference.moments import Moments
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, lookup, parameters
from stickbreak.models.bases.mixture import Mixture, with_novelty
from stickbreak.models.support.gaussian_start import is_diagonal, units_of
from stickbreak.models.support.inputs import Points
from stickbreak.storage import Archive

_CENTRE_TRIALS = 30  # More than usual, because EM cannot move a centre to another cluster.


@parameters
class GaussianMixture(Mixture[FiniteGaussians]):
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

    n_components: int = 1
    _: KW_ONLY
    covariance_type: str = "full"
    reg_covar: float = 1e-6
    scale: float | None = None
    n_init: int = 4
    max_iter: int = 300
    tol: float = 1e-5
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    _form = Points()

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
            model = fitted_model(self, or_give="weights, means and covariances")
            points, labels = model.generate(n_samples, None, rng)
        else:
            diagonal = is_diagonal(self.covariance_type)
            points, labels = draw_gaussian_mixture(
                weights, means, covariances, diagonal, n_samples, rng
            )
        return as_points(points), labels

    def _ridge(self) -> float:
        return validation.number("reg_covar", self.reg_covar, 1e-12, 1e12)

    def _starts(self, points: Floats, rng: np.random.Generator) -> list[Moments]:
        k = validation.whole_number("n_components", self.n_components)
        n_init = validation.whole_number("n_init", self.n_init, most=1000)
        if k > len(points):
            raise InputError(f"{len(points):,} points cannot form {k:,} clusters; ask for fewer.")
        require_memory(8 * (n_init + 4) * len(points) * k, "This mixture", "ask for fewer clusters")
        require_memory(80 * k * points[0].size * points.shape[2], *too_wide(points))
        labellings = (nearest_centres(points, k, rng, _CENTRE_TRIALS) for _ in range(n_init))
        return [Moments.labelled(points, labels, k) for labels in labellings]

    def _plan(self, request: FitRequest[FiniteGaussians]) -> Plan[FiniteGaussians]:
        X, previous = as_points(request.items), request.previous
        units = previous.units if previous else units_of(X, self.scale, self.covariance_type)
        points = units.standardised(X)
        anchors = previous.moments if previous else Moments.empty(0, units.shape)
        starts = [anchors] if previous else self._starts(points, request.rng)
        restarts = [GaussianEM(points, moments, anchors, self._ridge()) for moments in starts]
        budget = request.settings.budget(optimises=True)
        return Plan(restarts, budget, partial(self._finish, restarts, units, request))

    def _finish(
        self,
        restarts: list[GaussianEM],
        units: Units,
        request: FitRequest[FiniteGaussians],
        run: Run,
    ) -> Outcome[FiniteGaussians]:
        best = restarts[run.ranking[0]]
        sizes = best.moments.counts
        order = np.arange(len(sizes)) if request.previous else np.argsort(-sizes, kind="stable")
        moments, history = best.moments.take(order), History.of(self, run.position)
        model = FiniteGaussians(history=history, units=units, moments=moments, ridge=best.ridge)
        # Not truly left out: with many points to a component, one changes it little.
        left_out = lookup(best.log_densities - units.log_volume)
        labels = best.responsibilities[:, order].argmax(axis=1)
        return with_novelty(model, request, left_out, labels_=labels)

    def _read(self, archive: Archive) -> FiniteGaussians:
        diagonal = is_diagonal(self.covariance_type)
        return FiniteGaussians.from_archive(archive, diagonal, self._ridge())

    def _adopt(self, model: FiniteGaussians) -> None:
        super()._adopt(model)
        self.means_, self.covariances_ = model.means, model.covariances
