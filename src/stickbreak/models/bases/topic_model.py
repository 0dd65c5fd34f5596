"""What the estimators of LDA and the HDP share."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from stickbreak import distributed, validation
from stickbreak.arrays import CountMatrix, Counts, Floats, Ints, Singles
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.fitted import generating
from stickbreak.fitted.documents.topics import Topics
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL, enlarged
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_counts
from stickbreak.fitted.protocol import Scoring
from stickbreak.inference import convergence
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.schedule import Budget
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.chain import TopicChain, TopicEstimate, TopicStart
from stickbreak.inference.topics.counts import KERNELS, TopicCounts, uses_sparse_table
from stickbreak.inference.topics.sample_first import SampleFirst, sample_of
from stickbreak.inference.topics.sampler import TopicSampler
from stickbreak.inference.topics.sweeper import Backend, Sweeper, ThreadSweeper
from stickbreak.kernels.vectors import LANES
from stickbreak.memory import in_memory, require_memory, scratch, stretches
from stickbreak.models import base
from stickbreak.models.base import Estimator, FitRequest, Outcome, Plan, Screening, fitted_model
from stickbreak.models.bases.word_counts import WordCountsMixin, training_counts
from stickbreak.models.support import seed_words

_Topics = TypeVar("_Topics", bound=Topics)

_BYTES_A_TOKEN, _VARIATIONAL_BYTES_A_CELL = 14, 64
_SWEEPER_METHODS = "gibbs", "direct"  # The others run in one process, on the dense table.


class TopicModel(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    WordCountsMixin[_Topics],
    Estimator[_Topics],
):
    _doc_counts: tuple[Singles, Ints]  # Of the documents last fitted, and the order of the topics.

    @abstractmethod
    def _starting_prior(self, n_seeded: int) -> Floats:
        """The document prior of the topics that a fresh chain starts with."""

    @abstractmethod
    def _resuming_prior(self, previous: _Topics) -> tuple[Floats, Floats]:
        """The same for an update, and the tables that each earlier topic already serves."""

    @abstractmethod
    def _sampler(
        self, counts: TopicCounts, sweeper: Sweeper, seed: int, previous: _Topics | None
    ) -> TopicSampler: ...

    @abstractmethod
    def _topics(self, others: list[TopicEstimate], **fields: Any) -> _Topics:
        """Complete the fitted model, given the estimates of the chains that were not kept."""

    @abstractmethod
    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        """Draw each token's topic from the given priors; say how many topics there are."""

    @property
    def diagnostics_(self) -> pd.DataFrame:
        """R-hat and effective sample size after burn-in, for quantities that have no labels."""
        return fitted_model(self).diagnostics()

    @cached_property
    def doc_topic_(self) -> Floats:
        pseudo_counts = self._doc_pseudo_counts()
        return np.asarray(pseudo_counts / pseudo_counts.sum(axis=1, keepdims=True))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more documents, at a cost that follows their size. The first call fits.

        Earlier documents keep their assignments, which approximates a fit to all of them. The
        topics keep their order, and new ones follow. If it fails, the model is as it was.
        """
        base.learn(self, X, previous=getattr(self, "_fitted", None))
        return self

    def transform(self, X: Any) -> Floats:
        """Return each document's topic shares, of shape (n_docs, n_components_).

        X holds word counts, of shape (n_docs, n_words). The topics stay frozen, no random number
        is drawn, and a document's answer does not depend on the others. It is a variational
        approximation to the posterior mean; an empty document gets the prior mean.
        """
        return self._explain(self._new_items(X)).shares

    def log_likelihood(
        self, X: Any, estimator: str = "left-to-right", *, effort: int | None = None, seed: int = 0
    ) -> Likelihoods:
        """Estimate each document's log probability under the frozen topics and document prior.

        "left-to-right" (a particle filter) and "annealed" (importance sampling) score every
        token, and are unbiased for the probability, so their logarithms are a little low.
        "completion" scores a random half of the tokens given the rest. `effort` is the number of
        particles or of annealing steps. A document's answer depends only on its words and `seed`.
        """
        return self._likelihoods(self._new_items(X), Scoring(estimator, effort, seed))

    def score_samples(self, X: Any) -> Floats:
        """Return each document's log probability, by the left-to-right estimator."""
        return self.log_likelihood(X).log_probabilities

    def score(self, X: Any, y: Any = None) -> float:
        """Return the sum of `score_samples`. `y` is ignored."""
        return float(self.score_samples(X).sum())

    def chain(self, X: Any) -> Iterator[Counts]:
        """Yield, without end, every token's topic after each sweep, with no greedy moves.

        Tokens come by row, and within a row by ascending column. The estimator is not changed.
        The chain is exact with `n_blocks=1` and, for LDA, with `learn_priors=False`.
        """
        request = self._request(X)
        return base.endless_sweeps(self._samplers(request, _local_backend(request))[0], request)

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
        rng = self._generator(random_state)
        if topic_word is None and n_features is None:
            model = fitted_model(self, or_give="topic_word or n_features")
            words, topics = model.generate_tokens(n_samples, mean_length, rng)
        else:
            lengths = generating.draw_lengths(n_samples, mean_length, generating.USUAL_LENGTH, rng)
            drawn, n_topics = self._prior_topics(lengths, rng)
            rows = generating.prior_topics(
                n_topics, topic_word, n_features, self.topic_word_prior, rng
            )
            words = generating.draw_words(rows, drawn, lengths, rng)
            topics = Corpus.of_words(drawn, lengths, len(rows))
        return self._form.as_given(words), self._form.as_given(topics)

    def __sklearn_clone__(self) -> Self:
        without_client = copy.copy(self).set_params(scheduler=None)  # A live one cannot be copied.
        twin: Self = BaseEstimator.__sklearn_clone__(without_client)
        twin.scheduler = self.scheduler
        return twin

    def _plan(self, request: FitRequest[_Topics]) -> Plan[_Topics]:
        budget, chains = self._budget(request), self._chains(request)
        return Plan(chains, budget, partial(self._finish, chains, request))

    def _budget(self, request: FitRequest[_Topics]) -> Budget:
        return request.settings.budget()

    def _chains(self, request: FitRequest[_Topics]) -> Sequence[TopicChain]:
        backend, start = self._backend(request), self._topic_start(request)
        samplers = self._samplers(request, backend, start)
        may_sample = self.method in _SWEEPER_METHODS and not request.previous
        tokens = samplers[0].counts.tokens
        if not (sample := may_sample and sample_of(as_counts(request.items), tokens)):
            return samplers
        return [
            SampleFirst(
                whole,
                self._started(sample, start, whole.seed, ThreadSweeper, request),
                only_resumes=_is_on_gpu(request),
            )
            for whole in samplers
        ]

    def _backend(self, request: FitRequest[_Topics]) -> Backend:
        if self.scheduler is None:
            return _local_backend(request)
        self._kernel(request)  # Refuses what no cluster can do, before any is called.
        if (n_shards := self.n_shards) is not None:
            n_shards = validation.whole_number("The number of shards", n_shards, most=4096)
        return request.resources.enter_context(distributed.connected(self.scheduler)).backend(
            n_shards
        )

    def _kernel(self, request: FitRequest[_Topics]) -> str:
        kernel = validation.one_of("kernel", self.kernel, KERNELS)
        if _is_on_gpu(request):
            if self.scheduler is not None:
                raise InputError("A fit runs on a GPU or on a cluster; drop one of the two.")
            if self.method not in _SWEEPER_METHODS:
                raise InputError(f"The method {self.method!r} has no GPU form; drop the device.")
            return "dense"  # Whatever the processor had, in a fit that goes on here.
        if self.method in _SWEEPER_METHODS and self.scheduler is None:
            return kernel
        if self.method not in _SWEEPER_METHODS and self.scheduler is not None:
            raise InputError(f"The method {self.method!r} runs on one machine; drop the scheduler.")
        if kernel == "sparse":
            raise InputError(
                f"The sparse kernel serves {' and '.join(_SWEEPER_METHODS)} sampling on one "
                "machine; leave the kernel at auto."
            )
        return "dense"

    def _topic_start(self, request: FitRequest[_Topics], variational: bool = False) -> TopicStart:
        counts = training_counts(request)
        seeds = seed_words.checked_seeds(self.seed_words, n_words := counts.shape[1])
        if previous := request.previous:
            n_chains, (prior, tables) = 1, self._resuming_prior(previous)
        else:
            n_chains = validation.whole_number("n_chains", self.n_chains, most=100)
            prior = self._starting_prior(len(seeds))
        is_sparse = uses_sparse_table(self._kernel(request), len(prior))
        _require_memory(counts, len(prior), n_chains, is_sparse, variational)
        if _is_on_gpu(request):
            from stickbreak.gpu.sweeper import require_room

            require_room(counts, len(prior), n_chains)
        if previous:
            earlier = Anchors.rounding(previous.word_counts, tables).none_empty()
            earlier = earlier.for_batch(previous.n_docs, counts.shape[0])
            anchors = seed_words.anchors(seeds, n_words, earlier)
            word_prior = previous.word_prior
        else:
            anchors = seed_words.anchors(seeds, n_words)
            word_prior = validation.prior("topic_word_prior", self.topic_word_prior)
        random_seeds = [int(request.rng.integers(2**63)) for _ in range(n_chains)]
        return TopicStart(prior, word_prior, anchors, seeds, random_seeds)

    def _samplers(
        self, request: FitRequest[_Topics], backend: Backend, start: TopicStart | None = None
    ) -> list[TopicSampler]:
        start = start or self._topic_start(request)
        if (n_blocks := self.n_blocks) is not None:
            n_blocks = validation.whole_number("n_blocks", n_blocks, most=1024)
        tokens = Tokens.from_counts(as_counts(request.items), n_blocks)
        return [self._started(tokens, start, seed, backend, request) for seed in start.random_seeds]

    def _started(
        self,
        tokens: Tokens,
        start: TopicStart,
        seed: int,
        backend: Backend,
        request: FitRequest[_Topics],
    ) -> TopicSampler:
        prior, word_prior, anchors, seeds, _ = start
        rng, topics = np.random.default_rng(seed), scratch(tokens.words.shape, np.uint16)
        for part in stretches(len(topics)):
            topics[part] = rng.integers(len(prior), size=len(topics[part]), dtype=np.uint16)
            seed_words.plant(seeds, tokens.words[part], topics[part])
        counts = TopicCounts.of(tokens, topics, prior, word_prior, anchors, self._kernel(request))
        return self._sampler(counts, backend(tokens, topics), seed, request.previous)

    def _is_pooled(self, estimate: TopicEstimate, request: FitRequest[_Topics], run: Run) -> bool:
        """Whether all topics are to be given as one."""
        return False

    def _updated(
        self, estimate: TopicEstimate, previous: _Topics, screening: Screening
    ) -> TopicEstimate:
        """Settle which topics an update adds, if the model can add any."""
        return estimate

    def _n_unsorted(self, estimate: TopicEstimate) -> int:
        """How many of the first topics keep their place; the others are sorted by size."""
        return len(estimate.anchors)

    def _finish(
        self, chains: Sequence[TopicChain], request: FitRequest[_Topics], run: Run
    ) -> Outcome[_Topics]:
        lengths = request.screening.full_lengths
        found = [
            chains[n].estimate(self.average)._replace(full_lengths=lengths) for n in run.ranking
        ]
        kept, *others = (
            map(TopicEstimate.pooled, found) if self._is_pooled(found[0], request, run) else found
        )
        kept = (
            self._updated(kept, request.previous, request.screening) if request.previous else kept
        )
        sizes, n_topics, n_fixed = kept.sizes, len(kept.doc_prior), self._n_unsorted(kept)
        order = np.r_[:n_fixed, n_fixed + np.argsort(-sizes[n_fixed:], kind="stable")]
        sizes, n_docs = sizes[order], int(np.count_nonzero(kept.doc_counts.sum(axis=1)))
        earlier, stability = kept.anchors.counts, None
        if previous := request.previous:
            earlier, n_docs = previous.word_counts, n_docs + previous.n_docs
            sizes[: previous.n_components] += previous.sizes
            if previous.stability is not None:
                stability = np.r_[previous.stability, [np.nan] * (n_topics - len(previous.sizes))]
        earlier = enlarged(earlier, n_topics)
        word_counts = (kept.word_counts[order] + earlier).sorted_indices()
        if others:
            rivals = [other.word_counts for other in others]
            stability = convergence.stability(word_counts - earlier, rivals)
        model = self._topics(
            others,
            history=History.of(self, run.position),
            word_counts=word_counts,
            sizes=sizes,
            n_docs=n_docs,
            doc_prior=kept.doc_prior[order],
            word_prior=kept.word_prior,
            stability=stability,
        )
        counts = as_counts(request.items)
        return Outcome(
            model,
            lambda rows, threads: model.left_out_fits(counts[rows], threads),
            {"_doc_counts": (kept.doc_counts, order)},
        )

    def _adopt(self, model: _Topics) -> None:
        super()._adopt(model)
        self.doc_topic_prior_, self.topic_word_prior_ = model.doc_prior, model.word_prior
        self.stability_, self._n_features_out = model.stability, model.n_components

    def _warnings(self, model: _Topics) -> Iterator[str]:
        if model.stability is not None and model.history.trace["chain"].any():
            yield from convergence.doubts(model.diagnostics(), model.stability[model.major])

    def _doc_pseudo_counts(self) -> Floats:
        counts, order = self._doc_counts
        return np.asarray(counts[:, order] + self.doc_topic_prior_)


def _is_on_gpu(request: FitRequest[_Topics]) -> bool:
    return request.threads.device == "cuda"


def _local_backend(request: FitRequest[_Topics]) -> Backend:
    if not _is_on_gpu(request):
        return ThreadSweeper
    from stickbreak.gpu.sweeper import CudaSweeper

    return CudaSweeper


def _require_memory(
    counts: CountMatrix, n_topics: int, n_chains: int, is_sparse: bool, variational: bool
) -> None:
    (n_docs, n_words), n_tokens = counts.shape, int(counts.data.sum(dtype=np.int64))
    n_cells = min(n_topics * n_words, n_tokens + LANES * n_words if is_sparse else np.inf)
    by_word = (_VARIATIONAL_BYTES_A_CELL if variational else BYTES_A_CELL) * n_cells
    by_document = (15 if variational else 3) * in_memory(4 * n_topics * n_docs)
    require_memory(
        n_chains * (by_word + by_document + in_memory(_BYTES_A_TOKEN * n_tokens)),
        f"A model of {n_topics:,} topics, {n_words:,} words and {n_docs:,} documents",
        "ask for fewer topics or keep fewer words",
    )
