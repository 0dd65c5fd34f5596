"""EM for a finite mixture of Gaussians."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp

from stickbreak.arrays import Array, Floats
from stickbreak.inference.moments import Moments
from stickbreak.inference.schedule import Measures, Step
from stickbreak.parallel.threads import Threads

_NEGLIGIBLE = 1e-12  # A smaller responsibility is not worth a pass over its point.
_LEAST_COUNT = 1e-10


def covariances(moments: Moments, ridge: float) -> Floats:
    """The ridge acts as scatter, so a component that shrinks onto one point keeps a width."""
    counts = np.maximum(moments.counts, _LEAST_COUNT)[:, None, None, None]
    return np.asarray((moments.scatters + ridge * np.eye(moments.means.shape[-1])) / counts)


def expectation(
    points: Floats, moments: Moments, ridge: float, threads: Threads
) -> tuple[Floats, Floats]:
    """Return the points' responsibilities and log densities."""
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances(moments, ridge)))
    weights = np.maximum(moments.counts, _LEAST_COUNT)
    log_peaks = np.log(weights / weights.sum()) - points[0].size * np.log(2 * np.pi) / 2
    log_peaks += np.log(np.einsum("kbii->kbi", whiteners)).sum(axis=(1, 2))

    def log_joint(k: int) -> Floats:
        whitened = np.einsum("bij,nbj->nbi", whiteners[k], points - moments.means[k])
        return np.asarray(log_peaks[k] - np.einsum("nbi,nbi->n", whitened, whitened) / 2)

    joints = np.column_stack(threads.map(log_joint, range(len(weights))))
    log_densities = logsumexp(joints, axis=1)
    return np.exp(joints - log_densities[:, None]), log_densities


@dataclass
class GaussianEM:
    points: Floats  # (n_items, n_blocks, size)
    moments: Moments
    anchors: Moments  # Those of earlier points, whose responsibilities stay as they were.
    ridge: float
    responsibilities: Floats = field(init=False)
    log_densities: Floats = field(init=False)

    def __post_init__(self) -> None:
        self._expect(Threads())

    def sweep(self, step: Step, threads: Threads) -> None:
        weights = np.where(self.responsibilities > _NEGLIGIBLE, self.responsibilities, 0)
        self.moments = Moments.weighted(self.points, weights).plus(self.anchors)
        self._expect(threads)

    def _expect(self, threads: Threads) -> None:
        self.responsibilities, self.log_densities = expectation(
            self.points, self.moments, self.ridge, threads
        )

    def measure(self, threads: Threads) -> Measures:
        """The likelihood includes the ridge's penalty, so that it never falls."""
        traces = np.einsum("kbii->", np.linalg.inv(covariances(self.moments, self.ridge)))
        penalised = (self.log_densities.sum() - self.ridge * traces / 2) / len(self.points)
        return {"log_likelihood": float(penalised), "n_components": len(self.moments.counts)}

    def merit(self, threads: Threads) -> float:
        return self.measure(threads)["log_likelihood"]

    def collect(self, threads: Threads) -> None:
        """There is nothing to average."""

    def snapshot(self) -> dict[str, Array]:
        return self.moments._asdict()

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self.moments = Moments.from_arrays(
            snapshot, self.points.shape[1:], len(self.moments.counts)
        )
        self._expect(Threads())
