"""What the Dirichlet-process mixtures share: the sampler, and the summary of its samples."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Counts, Flags, Floats
from stickbreak.errors import InputError
from stickbreak.inference import convergence
from stickbreak.inference.dp_mixture.consensus import memberships
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, Components, PartitionSampler
from stickbreak.inference.driver import Hooks
from stickbreak.inference.schedule import FitPosition, Stage, Step
from stickbreak.kernels.mixtures.scores import score_left_out
from stickbreak.major import is_major
from stickbreak.models.mixture import Mixture
from stickbreak.storage import Archive


class Posterior(NamedTuple):
    sampler: PartitionSampler
    place: FitPosition
    memberships: CountMatrix  # (n_items, n_components); rows sum to 1
    left_out: Floats  # (n_items,) each one's log density given the others


class DPMixture(Mixture):
    _moves: ClassVar[tuple[str, ...]] = "gibbs", "split_merge"

    concentration: float
    moves: Sequence[str] | None
    learn_priors: bool

    @abstractmethod
    def _new_chain(self, X: Any) -> PartitionSampler: ...

    def chain(self, X: Any) -> Iterator[Counts]:
        """Yield, without end, every row's component after each sweep of the exact moves."""
        sampler = self._new_chain(X)

        def sweeps() -> Iterator[Counts]:
            with self._threads() as threads:
                for number in count(1):
                    sampler.sweep(Step(number, Stage.SAMPLE), threads)
                    yield sampler.labels.copy()

        return sweeps()

    def _sampler(
        self,
        components: Components,
        labels: Array,
        seed: int,
        usual: tuple[str, ...],
        updating: bool,
    ) -> PartitionSampler:
        moves = (self.moves,) if isinstance(self.moves, str) else self.moves
        if moves is not None and not (isinstance(moves, Sequence) and moves):
            raise InputError(f"moves must name some of {', '.join(self._moves)}.")
        moves = tuple(
            validation.one_of("Each of moves", move, self._moves) for move in moves or usual
        )
        given = validation.prior("concentration", self.concentration)
        concentration = self.concentration_ if updating else given
        learn = self.learn_priors and not updating
        return PartitionSampler(
            components, labels.astype(np.int32), concentration, moves, learn, seed
        )

    def _stride(self, sampler: PartitionSampler) -> int:
        """Sweeps between measurements, of which a plateau takes ten."""
        return SEARCH_EVERY

    def _posterior(self, sampler: PartitionSampler, hooks: Hooks, updating: bool) -> Posterior:
        place = self._run([sampler], hooks, self._stride(sampler)).position
        if place.reason != "interrupt":
            sampler.polish()
        elif updating:
            raise KeyboardInterrupt
        samples = [sample.labels for sample in sampler.samples]
        shares = memberships(sampler.labels, samples, sampler.partition.n_anchored)
        left_out = score_left_out(sampler.family, sampler.partition, sampler.concentration)
        return Posterior(sampler, place, shares, left_out)

    def _conclude(self, posterior: Posterior, cluster_sizes: list[Floats]) -> None:
        """Record the run, given the sizes of the clusters in some samples."""
        self._record(posterior.place)
        self.concentration_ = float(np.mean([s.concentration for s in posterior.sampler.samples]))
        if not posterior.sampler.learn_priors:
            self.concentration_ = posterior.sampler.concentration
        self.n_clusters_distribution_ = distribution([len(sizes) for sizes in cluster_sizes])
        draws = np.array([[is_major(sizes).sum() for sizes in cluster_sizes]])
        self.n_major_interval_ = convergence.count_interval([int(self._major().sum())], draws)

    def _major(self) -> Flags:
        return is_major(self.weights_)

    def _summary(self) -> dict[str, Any]:
        shares = {str(n): share for n, share in self.n_clusters_distribution_.items()}
        counts = {
            "n_major_interval": list(self.n_major_interval_),
            "n_clusters_distribution": shares,
        }
        return counts | super()._summary()

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest |= {
            "concentration": self.concentration_,
            "n_major_interval": self.n_major_interval_,
            "n_clusters": list(self.n_clusters_distribution_.items()),
        }
        return Archive(manifest, arrays)

    def _take_up(self, archive: Archive) -> None:
        manifest = archive.manifest
        self.concentration_ = float(manifest["concentration"])
        low, high = manifest["n_major_interval"]
        if not 0 < self.concentration_ < np.inf:
            raise ValueError("the concentration is out of range")
        self.n_major_interval_ = int(low), int(high)
        self.n_clusters_distribution_ = pd.Series(dict(manifest["n_clusters"]), dtype=float)
        super()._take_up(archive)


def distribution(draws: Sequence[int]) -> pd.Series:
    values, counts = np.unique(draws, return_counts=True)
    return pd.Series(counts / len(draws), values)


def sizes_of(labels: Counts, anchor_sizes: Floats) -> Floats:
    """The sizes of a sample's components, by slot."""
    sizes = np.bincount(labels, minlength=len(anchor_sizes))
    return np.asarray(sizes + np.pad(anchor_sizes, (0, len(sizes) - len(anchor_sizes))))
