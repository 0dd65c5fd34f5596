"""What the Dirichlet-process mixtures share: the sampler, and the summary of its samples."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Counts, Floats
from stickbreak.errors import InputError
from stickbreak.fitted.items import item_lengths
from stickbreak.fitted.partition import PartitionSummary
from stickbreak.inference.dp_mixture.consensus import memberships
from stickbreak.inference.dp_mixture.sampler import Components, PartitionSampler
from stickbreak.inference.driver import Run
from stickbreak.kernels.mixtures.scores import score_left_out
from stickbreak.models.base import FitRequest, Fitted, endless_sweeps
from stickbreak.models.bases.mixture import Mixture
from stickbreak.table.repeats import Repeats


class DPMixture(Mixture[Fitted]):
    _possible_moves: ClassVar[tuple[str, ...]] = "gibbs", "split_merge"

    concentration: float
    moves: Sequence[str] | None
    learn_priors: bool
    probabilities_: Floats

    @abstractmethod
    def _start(self, request: FitRequest[Fitted]) -> PartitionSampler: ...

    def chain(self, X: Any) -> Iterator[Counts]:
        """Yield, without end, every row's component after each sweep of the exact moves."""
        request = self._request(X)
        rows = self._repeats(request).stand_ins
        return (labels[rows] for labels in endless_sweeps(self._start(request), request))

    def _repeats(self, request: FitRequest[Fitted]) -> Repeats:
        return Repeats.none(len(item_lengths(request.items)))

    def _sampler(
        self,
        components: Components,
        labels: Array,
        usual_moves: tuple[str, ...],
        previous: float | None,
        rng: np.random.Generator,
    ) -> PartitionSampler:
        """`previous` is the concentration of a model that is being updated."""
        moves, possible = self.moves, self._possible_moves
        moves = (moves,) if isinstance(moves, str) else usual_moves if moves is None else moves
        if not (isinstance(moves, Sequence) and moves):
            raise InputError(f"moves must name some of {', '.join(possible)}.")
        given = validation.prior("concentration", self.concentration)
        return PartitionSampler(
            components,
            labels.astype(np.int32),
            previous or given,
            tuple(validation.one_of("Each of moves", move, possible) for move in moves),
            learn_priors=self.learn_priors and not previous,
            seed=int(rng.integers(2**63)),
        )

    def _show_partition(self, partition: PartitionSummary) -> None:
        self.concentration_, self.n_major_interval_, self.n_clusters_distribution_ = partition


class Consensus(NamedTuple):
    """What a finished chain says of its items."""

    memberships: CountMatrix  # (n_items, n_components); rows sum to 1
    left_out: Floats  # (n_items,) each one's log density given the others
    concentration: float
    sampled_sizes: list[Floats]  # Of the components of each sample.

    @classmethod
    def of(cls, sampler: PartitionSampler, run: Run, pooled: bool = False) -> Self:
        if pooled:
            sampler.pool()
        elif not run.interrupted:
            sampler.polish()
        labels = [sample.labels for sample in sampler.samples]
        mean = float(np.mean([sample.concentration for sample in sampler.samples]))
        return cls(
            memberships(sampler.labels, labels, sampler.partition.n_anchored),
            score_left_out(sampler.family, sampler.partition, sampler.concentration),
            mean if sampler.learn_priors else sampler.concentration,
            [sizes[sizes > 0] for sizes in map(sampler.sizes_of, labels)],
        )

    def of_all(self, repeats: Repeats) -> Self:
        """Give each row what was found of its stand-in."""
        rows = repeats.stand_ins
        return self._replace(memberships=self.memberships[rows], left_out=self.left_out[rows])
