"""The one sampler for Dirichlet-process mixtures, whatever their components."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

import numpy as np
from scipy.special import gammaln

from stickbreak.arrays import Array, Counts, Floats, Ints
from stickbreak.corpus import stable_order
from stickbreak.inference.concentrations import resample_concentration
from stickbreak.inference.dp_mixture.compiling import expect_moves
from stickbreak.inference.dp_mixture.many_documents import ManyDocuments
from stickbreak.inference.schedule import STALE_SEARCH, Measures, Stage, Step
from stickbreak.kernels.mixtures import partition_moves, partition_search
from stickbreak.kernels.mixtures.partition_moves import Partition
from stickbreak.major import is_major
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

SEARCH_EVERY = 4
_PROPOSALS = 3
_SPARE_SLOTS = 16
_POLISHING_ROUNDS = 10
_SMALL = 200  # Items of a cluster, among very many.
_KEPT_LABELS, _KEPT_SAMPLES = 20_000_000, (16, 4000)  # In all; and the range of their number.


class Components(Protocol):
    """A component family's items and prior, outside the kernels."""

    anchor_sizes: Floats  # Items that the first slots hold from an earlier fit.
    hyperparameters: Floats  # What `learn` changes.
    search_budget: int  # Items whose clusters one round of the search may try to move.

    def family(self, labels: Counts, n_slots: int) -> Any:
        """Count the items into slots."""

    def log_marginal(self, family: Any) -> float: ...

    def learn(self, family: Any, rng: np.random.Generator) -> Any:
        """Redraw the hyperparameters, and return the family under the new ones."""


@runtime_checkable
class Sliceable(Protocol):
    def slice_step(
        self,
        family: Any,
        labels: Counts,
        concentration: float,
        rng: np.random.Generator,
        threads: Threads,
    ) -> Counts:
        """Redraw all labels at once, given drawn components. The labels must have no gaps."""


@runtime_checkable
class Tunable(Protocol):
    def tune(self, family: Any) -> float:
        """Set the prior that suits the present clusters; return what choosing it costs."""


@runtime_checkable
class Composite(Protocol):
    def part(self, family: Any) -> Any:
        """A family on the same arrays that heeds only what the rest would drown in a split."""


class Augmented(Protocol):
    """Components whose items, if `is_augmented`, have latent values."""

    is_augmented: bool

    @property
    def latents(self) -> Floats: ...

    def redraw_latents(
        self, family: Any, labels: Counts, rng: np.random.Generator, threads: Threads
    ) -> None:
        """In place, and some labels with them. The labels must have no gaps, and get none."""


class PartitionSample(NamedTuple):
    labels: Counts
    concentration: float
    hyperparameters: Floats


@dataclass
class PartitionSampler:
    components: Components
    labels: Counts  # (n_items,)
    concentration: float
    moves: tuple[str, ...]  # Any of "gibbs", "slice" and "split_merge".
    learn_priors: bool
    seed: int
    keeps_concentration: bool = False  # Even if the other priors are learned.
    samples: deque[PartitionSample] = field(init=False)  # The latest ones.
    family: Any = field(init=False)
    partition: Partition = field(init=False)

    def __post_init__(self) -> None:
        self.samples = deque(maxlen=int(np.clip(_KEPT_LABELS // len(self.labels), *_KEPT_SAMPLES)))
        self._recount()
        expect_moves(self.family, self.moves)

    @property
    def n_clusters(self) -> int:
        return int(np.count_nonzero(self.partition.sizes))

    def assignments(self) -> Counts:
        return self.labels

    def sizes_of(self, labels: Counts) -> Floats:
        """The items in each slot, with those that anchor it."""
        anchors = self.components.anchor_sizes
        sizes = np.bincount(labels, minlength=len(anchors)).astype(float)
        sizes[: len(anchors)] += anchors
        return sizes

    def sweep(self, step: Step, threads: Threads) -> None:
        rng = np.random.default_rng([self.seed, step.number])
        self._recount()  # So a resumed fit has the same slots, and no rounding error builds up.
        if augmented := self._augmented:
            augmented.redraw_latents(self.family, self.labels, rng, threads)
            self._recount()
        if "gibbs" in self.moves and isinstance(self.components, ManyDocuments):
            self._reseat_many(self.components, step.stage, rng, threads)
        elif "gibbs" in self.moves:
            self._reseat(_seed(rng))
        if "slice" in self.moves:
            assert isinstance(self.components, Sliceable)
            if "gibbs" in self.moves:  # It may have emptied a slot, and the step allows no gaps.
                self._recount()
            self.labels = self.components.slice_step(
                self.family, self.labels, self.concentration, rng, threads
            )
            self._recount()
        if "split_merge" in self.moves:
            self._make_room(_PROPOSALS)
            partition_moves.split_merge(*self._state, _PROPOSALS, _seed(rng))
        if step.stage is not Stage.SAMPLE and step.number % SEARCH_EVERY == 0:
            if step.stage is Stage.SEARCH:
                self.tune()
                self._split(rng, threads)
                if isinstance(self.components, Composite):  # The merges undo what the rest rejects.
                    self._split(rng, threads, self.components.part)
            are_many = isinstance(self.components, ManyDocuments)
            self._merge(rng, thrifty=are_many and step.stage is Stage.SEARCH)
        if self.learn_priors and not self.keeps_concentration:
            n_items = np.array([self.partition.sizes.sum()])
            self.concentration = resample_concentration(
                self.concentration, self.n_clusters, n_items, rng
            )
        if self.learn_priors:
            self.family = self.components.learn(self.family, rng)

    def tune(self) -> float:
        """As `Tunable.tune`, if the priors are learned. It is not exact."""
        if not (self.learn_priors and isinstance(self.components, Tunable)):
            return 0.0
        cost = self.components.tune(self.family)
        self._recount()
        return cost

    def polish(self) -> None:
        """Reseat and merge greedily, from the present sample towards a local mode.

        A chain without the Gibbs move has too many items to reseat one by one, and only merges.
        """
        rng = np.random.default_rng([self.seed, 0])
        for _ in range(_POLISHING_ROUNDS if "gibbs" in self.moves else 0):
            self._recount()
            before = self.labels.copy()
            self._reseat(0, greedy=True)
            if not self._merge(rng) and np.mean(before != self.labels) < 1e-3:
                break
        else:
            self._recount()
            self._merge(rng)
        self._recount()

    def pool(self) -> None:
        """Put all items in one cluster, in the samples too."""
        self.labels = np.zeros_like(self.labels)
        self.samples = deque(sample._replace(labels=self.labels) for sample in self.samples)
        self._recount()

    @property
    def _augmented(self) -> Augmented | None:
        is_augmented = getattr(self.components, "is_augmented", False)
        return cast(Augmented, self.components) if is_augmented else None

    @property
    def _state(self) -> tuple[Any, Partition, float]:
        return self.family, self.partition, self.concentration

    def _reseat(self, seed: int, greedy: bool = False) -> None:
        item = 0
        while item < len(self.labels):
            self._make_room(1)
            item = partition_moves.gibbs_sweep(*self._state, item, greedy, seed)

    def _reseat_many(
        self, documents: ManyDocuments, stage: Stage, rng: np.random.Generator, threads: Threads
    ) -> None:
        if stage is Stage.SEARCH:
            documents.stale_step(*self._state, rng, threads)
        elif documents.is_worth_drawing:
            sizes = self.partition.sizes[: self.n_clusters]
            weights = documents.weights(sizes, self.concentration, rng)
            self._make_room(len(weights) - self.n_clusters)
            documents.drawn_step(self.family, self.partition, weights, rng, threads)
        else:
            self._reseat(_seed(rng))

    def _split(
        self,
        rng: np.random.Generator,
        threads: Threads,
        view: Callable[[Any], Any] = lambda family: family,
    ) -> None:
        self._make_room(self.n_clusters)
        members, starts = self._members()
        slots = np.flatnonzero((sizes := np.diff(starts)) > 2)
        if isinstance(self.components, ManyDocuments):
            large = [members[starts[k] : starts[k + 1]] for k in slots[sizes[slots] >= _SMALL]]
            self.components.split(*self._state, large, rng, threads)
            slots = slots[sizes[slots] < _SMALL]
        slots = self._affordable(slots, sizes, rng)
        state = view(self.family), self.partition, self.concentration
        partition_search.split_greedily(*state, members, starts, slots, _seed(rng))

    def _merge(self, rng: np.random.Generator, thrifty: bool = False) -> int:
        members, starts = self._members()
        slots = np.argsort(self.partition.sizes, kind="stable")
        slots = slots[(self.partition.sizes[slots] > 0) & (slots >= self.partition.n_anchored)]
        if thrifty:  # The round tries the small ones, and only some others.
            sizes = np.diff(starts)
            slots = slots[
                np.isin(slots, self._affordable(slots, sizes, rng)) | (sizes[slots] < _SMALL)
            ]
        return partition_search.merge_greedily(*self._state, members, starts, slots, _seed(rng))

    def _affordable(self, slots: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
        """As many as the search's budget allows, in a random order."""
        slots = rng.permutation(slots)
        before = sizes[slots].cumsum() - sizes[slots]
        return slots.compress(before < self.components.search_budget)

    def _members(self) -> tuple[Ints, Ints]:
        sizes = np.bincount(self.labels, minlength=len(self.partition.sizes))
        return stable_order(self.labels), np.r_[0, sizes.cumsum()]

    def _make_room(self, n_empty: int) -> None:
        if len(self.partition.sizes) - self.n_clusters < n_empty:
            self._recount(n_empty + self.n_clusters // 8)

    def _recount(self, n_empty: int = 0) -> None:
        """Number the clusters from 0, in their present order, and count them afresh."""
        anchors, sizes = self.components.anchor_sizes, self.sizes_of(self.labels)
        self.labels = (np.cumsum(sizes > 0, dtype=np.int32) - 1)[self.labels]
        sizes = np.concatenate([sizes[sizes > 0], np.zeros(n_empty + _SPARE_SLOTS)])
        self.family = self.components.family(self.labels, len(sizes))
        self.partition = Partition(
            self.labels, sizes, np.zeros(len(sizes), bool), len(anchors), 2**31
        )

    def measure(self, threads: Threads) -> Measures:
        sizes, alpha = self.partition.sizes[self.partition.sizes > 0], self.concentration
        log_prior = len(sizes) * np.log(alpha) + gammaln(sizes).sum()
        log_prior += gammaln(alpha) - gammaln(alpha + sizes.sum())
        return {
            "log_likelihood": float(log_prior + self.components.log_marginal(self.family))
            / sizes.sum(),
            "n_components": len(sizes),
            "n_major": int(is_major(sizes).sum()),
            "concentration": alpha,
            **(STALE_SEARCH if isinstance(self.components, ManyDocuments) else {}),
        }

    def collect(self, threads: Threads) -> None:
        self.samples.append(self.present())

    def present(self) -> PartitionSample:
        return PartitionSample(
            self.labels.copy(), self.concentration, self.components.hyperparameters
        )

    def snapshot(self) -> dict[str, Array]:
        columns = zip(*self.samples, self.present(), strict=True)
        arrays = {
            name: np.array(column)
            for name, column in zip(PartitionSample._fields, columns, strict=True)
        }
        if augmented := self._augmented:
            arrays["latents"] = augmented.latents.copy()
        return arrays | {"seed": np.array(self.seed)}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        concentrations = checked(snapshot["concentration"], np.float64, (None,))
        n, shape = len(concentrations), self.components.hyperparameters.shape
        most = len(self.labels) + len(self.components.anchor_sizes) + 2**16
        labels = checked(snapshot["labels"], np.int32, (n, len(self.labels)), below=2 * most)
        hyperparameters = snapshot["hyperparameters"].astype(float).reshape(n, *shape)
        if not (concentrations.all() and np.isfinite(hyperparameters).all()):
            raise ValueError("a prior is out of range")
        *samples, present = map(PartitionSample, labels, concentrations.tolist(), hyperparameters)
        self.samples.extend(samples)
        self.labels, self.concentration, self.components.hyperparameters = present
        if augmented := self._augmented:
            latents = np.asarray_chkfinite(snapshot["latents"], float)
            augmented.latents[:] = latents.reshape(augmented.latents.shape)
        self.seed = int(checked(snapshot["seed"], np.int64, ()))
        self._recount()


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
