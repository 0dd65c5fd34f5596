"""What LDA and the HDP share. Once fitted they are alike: topics, and a prior over them."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from stickbreak import distributed, validation
from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.inference import convergence
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.driver import Hooks
from stickbreak.inference.held_out import fold_in, likelihood
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.chain import TopicChain, TopicEstimate, TopicStart
from stickbreak.inference.topics.counts import KERNELS, TopicCounts, uses_sparse_table
from stickbreak.inference.topics.sampler import TopicSampler
from stickbreak.inference.topics.sweeper import Sweeper, ThreadSweeper
from stickbreak.kernels.vectors import LANES
from stickbreak.memory import in_memory, require_memory, scratch, stretches
from stickbreak.models import generating, seeding
from stickbreak.models.count_model import BYTES_A_CELL, CountModel, enlarged
from stickbreak.storage import Archive, checked

_BYTES_A_TOKEN = 12
_USUAL_LENGTH = 100
_MOST_EFFORT = 100_000
_TOKEN_KERNEL_METHODS = "gibbs", "direct"


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountModel):  # type: ignore[misc]
    topic_word_prior: float
    seed_words: seeding.SeedWords | None
    learn_priors: bool
    average: bool
    n_blocks: int | None
    n_chains: int
    method: str
    kernel: str
    scheduler: Any
    n_shards: int | None

    @abstractmethod
    def _starting_prior(self, n_seeded: int, updating: bool) -> Floats:
        """The document prior of the topics that a chain starts with; anchored ones are first."""

    @abstractmethod
    def _sampler(
        self, state: TopicCounts, sweeper: Sweeper, seed: int, updating: bool
    ) -> TopicSampler: ...

    @abstractmethod
    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        """Draw each token's topic from the given priors; say how many topics there are."""

    @property
    def diagnostics_(self) -> pd.DataFrame:
        """R-hat and effective sample size after burn-in, for quantities that have no labels."""
        return convergence.diagnostics(self._samples())

    def transform(self, X: Any) -> Floats:
        """Return each document's topic shares, of shape (n_docs, n_components_).

        X holds word counts, of shape (n_docs, n_words). The topics stay frozen, no random number
        is drawn, and a document's answer does not depend on the others. It is a variational
        approximation to the posterior mean; an empty document gets the prior mean.
        """
        return self._explain(self._new_data(X))[0]

    def log_likelihood(
        self, X: Any, estimator: str = "left-to-right", *, effort: int | None = None, seed: int = 0
    ) -> likelihood.Likelihoods:
        """Estimate each document's log probability under the frozen topics and document prior.

        "left-to-right" (a particle filter) and "annealed" (importance sampling) score every
        token, and are unbiased for the probability, so their logarithms are a little low.
        "completion" scores a random half of the tokens given the rest. `effort` is the number of
        particles or of annealing steps. A document's answer depends only on its words and `seed`.
        """
        counts = self._new_data(X)
        estimator = validation.one_of("estimator", estimator, likelihood.ESTIMATORS)
        seed = validation.whole_number("seed", seed, least=0)
        if effort is not None:
            effort = validation.whole_number("effort", effort, most=_MOST_EFFORT)
            require_memory(4 * effort * self.n_components_, "That effort", "ask for less")
        model = self.topic_word_, self.doc_topic_prior_
        with self._threads() as threads:
            return likelihood.estimate(counts, *model, estimator, effort, seed, threads)

    def score_samples(self, X: Any) -> Floats:
        """Return each document's log probability, by the left-to-right estimator."""
        return self.log_likelihood(X).log_probabilities

    def score(self, X: Any, y: Any = None) -> float:
        """Return the sum of `score_samples`. `y` is ignored."""
        return float(self.score_samples(X).sum())

    def chain(self, X: Any) -> Iterator[Counts]:
        """Yield, without end, every token's topic after each sweep of the exact moves.

        Tokens come by row, and within a row by ascending column. The estimator is not changed.
        """
        sampler = self._start(self._counts(X))[0]

        def sweeps() -> Iterator[Counts]:
            with self._threads() as threads:
                for number in count(1):
                    sampler.sweep(Step(number, Stage.SAMPLE), threads)
                    yield sampler.assignments().astype(np.int32)

        return sweeps()

    def sample(
        self,
        n_samples: int = 1,
        *,
        mean_length: float | None = None,
        topic_word: ArrayLike | None = None,
        n_features: int | None = None,
        random_state: validation.RandomState = None,
    ) -> tuple[CountMatrix, CountMatrix]:
        """Generate documents; return their word counts and their topic counts, both sparse.

        Lengths are Poisson, by default with the fitted mean, or else 100. A fitted model uses
        its topics and document prior. An unfitted one uses the priors that it was given, with
        either `topic_word`, of shape (n_topics, n_words), or topics drawn over `n_features` words.
        """
        lengths, words, topics, shape = self._generate(
            n_samples, mean_length, random_state, topic_word, n_features
        )
        by_word = generating.tally(lengths, words, shape[1])
        return by_word, generating.tally(lengths, topics, shape[0])

    def _generate(
        self,
        n_samples: int,
        mean_length: float | None,
        random_state: validation.RandomState,
        topic_word: ArrayLike | None = None,
        n_features: int | None = None,
    ) -> tuple[Ints, Ints, Ints, tuple[int, ...]]:
        rng = self._generator(random_state)
        from_fit = topic_word is None and n_features is None
        if from_fit:
            check_is_fitted(self, msg="Fit %(name)s first, or give topic_word or n_features.")
        if mean_length is None:
            mean_length = self._mean_length if from_fit else _USUAL_LENGTH
        lengths = generating.draw_lengths(n_samples, mean_length, rng)
        if from_fit:
            topics = generating.dirichlet_topics(self.doc_topic_prior_, lengths, rng)
            rows = self.topic_word_
        else:
            topics, n_topics = self._prior_topics(lengths, rng)
            rows = generating.prior_topics(
                n_topics, topic_word, n_features, self.topic_word_prior, rng
            )
        return lengths, generating.draw_choices(rows, topics, rng), topics, rows.shape

    def _prepare(self, counts: CountMatrix, updating: bool, cell_bytes: int) -> TopicStart:
        (n_docs, n_words), n_tokens = counts.shape, int(counts.data.sum(dtype=np.int64))
        n_chains = 1 if updating else validation.whole_number("n_chains", self.n_chains, most=100)
        seeds = [] if updating else seeding.checked_seeds(self.seed_words, n_words)
        prior = self._starting_prior(len(seeds), updating)
        n_cells = len(prior) * n_words
        if not self._optimises() and uses_sparse_table(self._kernel(), len(prior)):
            n_cells = min(n_cells, n_tokens + LANES * n_words)
        by_document = 3 * in_memory(4 * len(prior) * n_docs) * (1 + 4 * self._optimises())
        require_memory(
            n_chains * (cell_bytes * n_cells + by_document + in_memory(_BYTES_A_TOKEN * n_tokens)),
            f"A model of {len(prior):,} topics, {n_words:,} words and {n_docs:,} documents",
            "ask for fewer topics or keep fewer words",
        )
        if updating:
            anchors = Anchors.rounding(self._word_counts, self._anchor_tables())
            word_prior = self.topic_word_prior_
        else:
            anchors = seeding.anchors(seeds, counts)
            word_prior = validation.prior("topic_word_prior", self.topic_word_prior)
        rng = self._generator()
        streams = [int(rng.integers(2**63)) for _ in range(n_chains)]
        return TopicStart(prior, word_prior, anchors, seeds, streams)

    def _start(
        self, counts: CountMatrix, updating: bool = False, cluster: Any = None
    ) -> list[TopicSampler]:
        prior, word_prior, anchors, seeds, streams = self._prepare(counts, updating, BYTES_A_CELL)
        n_blocks = self.n_blocks
        if n_blocks is not None:
            n_blocks = validation.whole_number("n_blocks", n_blocks, most=1024)
        tokens = Tokens.from_counts(counts, n_blocks)

        def start(seed: int) -> TopicSampler:
            rng, topics = np.random.default_rng(seed), scratch(tokens.words.shape, np.uint16)
            for part in stretches(len(topics)):
                topics[part] = rng.integers(len(prior), size=len(topics[part]), dtype=np.uint16)
                seeding.plant(seeds, tokens.words[part], topics[part])
            state = TopicCounts.of(tokens, topics, prior, word_prior, anchors, self._kernel())
            return self._sampler(state, (cluster or ThreadSweeper)(tokens, topics), seed, updating)

        return [start(seed) for seed in streams]

    def _chains(
        self, counts: CountMatrix, updating: bool, cluster: Any = None
    ) -> Sequence[TopicChain]:
        return self._start(counts, updating, cluster)

    def _kernel(self) -> str:
        kernel = validation.one_of("kernel", self.kernel, KERNELS)
        if self.method in _TOKEN_KERNEL_METHODS and self.scheduler is None:
            return kernel
        if kernel == "sparse":
            raise InputError(
                f"The sparse kernel serves {' and '.join(_TOKEN_KERNEL_METHODS)} sampling on one "
                "machine; leave the kernel at auto."
            )
        return "dense"

    def _cluster(self) -> AbstractContextManager[Any]:
        if self.scheduler is None:
            return nullcontext()
        if self.method not in _TOKEN_KERNEL_METHODS:
            raise InputError(f"The method {self.method!r} runs on one machine; drop the scheduler.")
        n_shards = self.n_shards
        if n_shards is not None:
            n_shards = validation.whole_number("The number of shards", n_shards, most=4096)
        return distributed.connected(self.scheduler, n_shards)

    def __sklearn_clone__(self) -> Self:
        with self._using(scheduler=None):  # A live client cannot be copied.
            twin: Self = super().__sklearn_clone__()
        twin.scheduler = self.scheduler
        return twin

    def _anchor_tables(self) -> Floats:
        return np.ones(self.n_components_)

    def _fit(self, X: Any, hooks: Hooks) -> None:
        counts = self._counts(X)
        with self._cluster() as cluster:
            chains = self._chains(counts, False, cluster)
            place, ranking = self._run(chains, hooks)
            chains = [chains[number] for number in ranking]
            state, finished = _state(chains[0]), place.reason != "interrupt"
            estimate, *others = (self._estimate(chain, finished) for chain in chains)
        validate_data(self, X, skip_check_array=True)  # Only now: a failed refit changes nothing.
        self._adopt(estimate, state, state.anchors.counts, np.zeros(0), n_docs=0)
        self._record(place)
        self.stability_ = None
        if others:
            own = self._word_counts - enlarged(state.anchors.counts, self.n_components_)
            self.stability_ = convergence.stability(own, [other.word_counts for other in others])
        self._conclude([other.sizes for other in others])
        if not finished:
            raise KeyboardInterrupt
        self._warn()

    def _update(self, counts: CountMatrix, hooks: Hooks) -> None:
        with self._cluster() as cluster:
            chain = self._chains(counts, True, cluster)[0]
            place = self._run([chain], hooks).position
            if place.reason == "interrupt":
                raise KeyboardInterrupt
            estimate = chain.estimate(self.average)
        self._adopt(estimate, _state(chain), self._word_counts, self._sizes, self._n_docs)
        self._record(place)
        if self.stability_ is not None:
            n_new = self.n_components_ - len(self.stability_)
            self.stability_ = np.pad(self.stability_, (0, n_new), constant_values=np.nan)
        self._conclude([])
        self._warn()

    def _estimate(self, chain: TopicChain, finished: bool) -> TopicEstimate:
        return chain.estimate(self.average)

    def _conclude(self, other_chains: list[Floats]) -> None:
        """Set any further attributes, given the sizes of the other chains' topics."""

    def _warn(self) -> None:
        if self.trace_["chain"].any():
            assert self.stability_ is not None
            if doubt := convergence.doubt(self.diagnostics_, self.stability_[self._major()]):
                warnings.warn(doubt, StickbreakWarning, stacklevel=4)

    def _summary(self) -> dict[str, Any]:
        summary = {"chains": int(self.trace_["chain"].max()) + 1}
        diagnostics = json.loads(self.diagnostics_.to_json(orient="records"))
        return summary | {"diagnostics": diagnostics} | super()._summary()

    def _adopt(
        self,
        estimate: TopicEstimate,
        state: Any,
        counts: CountMatrix,
        sizes: Floats,
        n_docs: int,
    ) -> None:
        """Add an estimate to earlier counts, sizes and documents. Anchored topics keep ids."""
        n_topics, n_fixed = len(estimate.sizes), self._n_fixed(len(state.anchors))
        order = np.r_[:n_fixed, n_fixed + np.argsort(-estimate.sizes[n_fixed:], kind="stable")]
        self.doc_topic_prior_, self.topic_word_prior_ = estimate.doc_prior[order], state.word_prior
        self._set_components(
            estimate.word_counts[order] + enlarged(counts, n_topics),
            estimate.sizes[order] + np.pad(sizes, (0, n_topics - len(sizes))),
            n_docs + int(np.count_nonzero(estimate.doc_counts.sum(axis=1))),
        )
        self._unsorted_doc_counts = estimate.doc_counts, order
        self.__dict__.pop("doc_topic_", None)

    def _doc_pseudo_counts(self) -> Floats:
        counts, order = self._unsorted_doc_counts
        return np.asarray(counts[:, order] + self.doc_topic_prior_)

    @cached_property
    def doc_topic_(self) -> Floats:
        pseudo_counts = self._doc_pseudo_counts()
        return np.asarray(pseudo_counts / pseudo_counts.sum(axis=1, keepdims=True))

    def _n_fixed(self, n_anchored: int) -> int:
        """How many topics keep their place; the others are sorted by size."""
        return n_anchored

    def _word_prior(self) -> Array:
        return np.full(self.n_features_in_, self.topic_word_prior_)

    def _explain(self, counts: CountMatrix) -> fold_in.FoldedIn:
        return self._fold_in(counts, self._word_probabilities)

    def _fold_in(self, counts: CountMatrix, columns: Callable[[Ints], Floats]) -> fold_in.FoldedIn:
        with self._threads() as threads:
            parts = [
                fold_in.fold_in(part, columns(words), self.doc_topic_prior_, threads)
                for words, part in fold_in.pieces(counts, self.n_components_)
            ]
        return fold_in.FoldedIn(*map(np.concatenate, zip(*parts, strict=True)))

    def _held_out_fits(self, counts: CountMatrix, rows: Ints) -> Floats:
        fitted = self._pseudo_totals(), self.doc_topic_prior_, self.topic_word_prior_
        with self._threads() as threads:
            parts = [
                fold_in.held_out_fits(part, self._pseudo_counts(words), *fitted, threads)
                for words, part in fold_in.pieces(counts[rows], self.n_components_)
            ]
        return np.concatenate(parts)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest["topic_word_prior"] = self.topic_word_prior_
        arrays["doc_topic_prior"] = self.doc_topic_prior_
        if self.stability_ is not None:
            arrays["stability"] = self.stability_
        return Archive(manifest, arrays)

    def _take_up(self, archive: Archive) -> None:
        manifest, arrays = archive
        shape = arrays["sizes"].shape
        self.doc_topic_prior_ = checked(arrays["doc_topic_prior"], np.float64, shape, below=1e12)
        self.topic_word_prior_ = float(manifest["topic_word_prior"])
        least, most = validation.PRIOR_RANGE
        if not (self.doc_topic_prior_.min() > 1e-20 and least <= self.topic_word_prior_ <= most):
            raise ValueError("a prior is out of range")
        self.stability_ = (
            arrays["stability"].reshape(shape).astype(float) if "stability" in arrays else None
        )
        super()._take_up(archive)


def _state(chain: Any) -> Any:
    return chain.counts if isinstance(chain, TopicSampler) else chain.state
