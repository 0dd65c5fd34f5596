"""Latent Dirichlet allocation."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.documents.topics import Topics
from stickbreak.fitted.generating import dirichlet_topics
from stickbreak.fitted.items import as_counts
from stickbreak.inference.schedule import Budget
from stickbreak.inference.smoothing import Method
from stickbreak.inference.topics.chain import TopicChain, TopicEstimate
from stickbreak.inference.topics.counts import MAX_TOPICS, TopicCounts
from stickbreak.inference.topics.lda_gibbs import LDAGibbs
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.inference.variational.e_step import CompactCounts, expect
from stickbreak.inference.variational.lda_batch import LDAVariational, VariationalState
from stickbreak.inference.variational.lda_online import LDAOnline, LearningRate
from stickbreak.models.base import FitRequest, fitted_model, parameters
from stickbreak.models.bases.topic_model import TopicModel
from stickbreak.models.support.seed_words import SeedWords
from stickbreak.storage import Archive

METHODS = "gibbs", "variational", "online"
_TOLERANCES = {"gibbs": 1e-3, "variational": 1e-4, "online": 3e-4}
_LEAST_STABILITY = 0.7


class VariationalPosterior(NamedTuple):
    parameters: Floats  # (n_docs, n_topics) of each document's Dirichlet over its topic shares
    bounds: Floats  # (n_docs,) lower bounds on the log probabilities


@parameters
class LDA(TopicModel[Topics]):
    """Latent Dirichlet allocation: a given number of topics, and several in each document.

    Each topic draws a distribution over words from Dirichlet(`topic_word_prior`), and each
    document draws its topic shares from Dirichlet(`doc_topic_prior`). Each token then draws a
    topic from its document's shares, and a word from that topic.

    Parameters
    ----------
    n_components : int
        The number of topics.
    method : "gibbs", "variational" or "online"
        Collapsed Gibbs sampling, variational EM, or variational steps on minibatches.
    doc_topic_prior : float, or array of shape (n_components,)
        Per topic. Topics come largest first, unless this is an array, whose order they keep.
    topic_word_prior : float
        Per word.
    smoothing : "dirichlet", "interpolated" or "witten-bell"
        How the fitted counts become `topic_word_`. The first adds the prior; the others back off
        to the corpus's word frequencies, by `smoothing_weight` or by a topic's number of words.
    smoothing_weight : float
        The share of each topic that "interpolated" gives to those frequencies.
    seed_words : list of lists of int, or None
        Column indices. Each list's words always belong to one of the first topics, in order.
    learn_priors : bool
        Optimise both priors as the fit runs. The document prior becomes asymmetric. The
        variational methods fit only that one.
    average : bool
        Average the counts over the last 30% of Gibbs sweeps. False keeps the last sample alone.
    n_chains : int
        The first chain gives the topics, and the others say how far to trust them. Of variational
        restarts, the one with the highest bound gives them.
    max_iter : int
        The most sweeps to run.
    tol : float or None
        Burn-in ends once the log likelihood changes by less than this fraction in 50 sweeps
        (by default 1e-3). A variational fit ends once its bound does in one sweep (1e-4, and
        3e-4 online). With 0, all `max_iter` sweeps run.
    max_time : float or None
        Seconds within which to finish sampling. Results then depend on the machine's speed.
    batch_size, learning_offset, learning_decay : int, float, float
        Online step t takes this many documents, at the rate (offset + t) ** -decay.
    n_blocks : int or None
        Run every Gibbs sweep in this many blocks. 1 is exact; with more, a block sees topic totals
        that are stale within a round. By default a corpus under 80,000 tokens has one. A larger
        one is searched against the last sweep's counts, an approximation, on any number of threads.
    kernel : "auto", "dense" or "sparse"
        Two layouts of the processor's exact Gibbs step. With many topics the second is the better.
    n_jobs : int or None
        Threads; -1 is all cores. It never changes the result.
    scheduler : str, dask.distributed.Client or None
        Sweep on this cluster.
    n_shards : int or None
        By default one for each worker. It never changes the result.
    device : "cpu" or "cuda"
        Where to sweep and to `transform`. A GPU makes other draws, and a saved model forgets it.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    components_ : array of shape (n_components_, n_words)
        Pseudo-counts: each topic's mean word counts, plus the prior.
    topic_word_ : array of shape (n_components_, n_words)
        Each topic's smoothed word probabilities; by default the same, with rows that sum to 1.
    doc_topic_ : array of shape (n_docs, n_components_)
        The chain's own estimate of the fitted documents' shares. A saved model leaves it out.
    doc_topic_posterior_ : array of shape (n_docs, n_components_), or None after Gibbs sampling
        The parameters of their variational Dirichlet posteriors. Likewise left out.
    bound_ : float, or None after Gibbs sampling
        The variational lower bound on the log probability of the documents last fitted.
    weights_ : array of shape (n_components_,)
        Each topic's share of the tokens.
    doc_topic_prior_ : array of shape (n_components_,)
    topic_word_prior_ : float
    stability_ : array of shape (n_components_,), or None with one chain
        From 0 to 1, how closely the other chains reproduce each topic.
    diagnostics_ : DataFrame
        R-hat and effective sample size.
    n_components_, n_iter_ : int
    stop_reason_ : "plateau", "max_iter", "max_time" or "interrupt"
    trace_ : DataFrame
        The starting state, every tenth sweep and the last. `log_likelihood` is per token, and is
        of the words and their topics together. A variational fit has every sweep, and there
        it is the bound per token.
    """

    n_components: int = 10
    _: KW_ONLY
    method: str = "gibbs"
    doc_topic_prior: ArrayLike = 0.1
    topic_word_prior: float = 0.05
    smoothing: str = "dirichlet"
    smoothing_weight: float = 0.1
    seed_words: SeedWords | None = None
    learn_priors: bool = True
    average: bool = True
    n_chains: int = 1
    max_iter: int = 2000
    tol: float | None = None
    max_time: float | None = None
    batch_size: int = 256
    learning_offset: float = 1.0
    learning_decay: float = 0.6
    n_blocks: int | None = None
    kernel: str = "auto"
    n_jobs: int | None = -1
    scheduler: Any = None
    n_shards: int | None = None
    device: str = "cpu"
    random_state: validation.RandomState = None

    @property
    def bound_(self) -> float | None:
        return fitted_model(self).bound

    @property
    def doc_topic_posterior_(self) -> Floats | None:
        return None if self.method == "gibbs" else self._doc_pseudo_counts()

    def variational_posterior(self, X: Any) -> VariationalPosterior:
        """Run the E-step on documents under `topic_word_`, whichever method fitted it."""
        batch, topics = CompactCounts.of(as_counts(self._new_items(X))), self._fitted
        logs = np.log(topics.word_probabilities(batch.words).T)
        with self._threads() as threads:
            found = expect(batch, logs, topics.doc_prior, threads)
        return VariationalPosterior(found.doc_counts + topics.doc_prior, found.bounds)

    def _smoothing(self) -> tuple[Method, float]:
        method = validation.one_of("smoothing", self.smoothing, get_args(Method))
        weight = validation.number("smoothing_weight", self.smoothing_weight, 1e-6, 1)
        return cast(Method, method), weight

    def _budget(self, request: FitRequest[Topics]) -> Budget:
        settings, method = request.settings, validation.one_of("method", self.method, METHODS)
        if settings.tol is None:
            settings = replace(settings, tol=_TOLERANCES[method])
        if method == "online" and request.previous:  # A stream is read once.
            settings = replace(settings, max_iter=1, max_time=None)
        return settings.budget(optimises=method != "gibbs")

    def _chains(self, request: FitRequest[Topics]) -> Sequence[TopicChain]:
        self._smoothing()  # A mistake in it must not come to light only after the fit.
        return super()._chains(request) if self.method == "gibbs" else self._restarts(request)

    def _restarts(self, request: FitRequest[Topics]) -> list[LDAVariational]:
        start, previous = self._topic_start(request, variational=True), request.previous
        batch = CompactCounts.of(as_counts(request.items))
        learns = self.learn_priors and not previous
        if previous:  # Only a sampler needs whole counts.
            start = start._replace(anchors=replace(start.anchors, counts=previous.word_counts))

        def restart(seed: int) -> LDAVariational:
            state = VariationalState.initialise(batch, start, None if previous else seed)
            if self.method == "variational":
                return LDAVariational(state, seed, learns)
            rate = LearningRate(
                validation.whole_number("batch_size", self.batch_size),
                validation.number("learning_offset", self.learning_offset, 1, 1e9),
                validation.number("learning_decay", self.learning_decay, 0.5, 1),
            )
            return LDAOnline(state, seed, learns, rate, previous.n_docs if previous else 0)

        return [restart(seed).start(request.threads) for seed in start.random_seeds]

    def _starting_prior(self, n_seeded: int) -> Floats:
        n_topics = validation.whole_number("n_components", self.n_components, most=MAX_TOPICS)
        if n_seeded > n_topics:
            raise InputError(f"There are seeds for {n_seeded} topics; ask for at least that many.")
        given = np.asarray(self.doc_topic_prior, object)
        if given.shape not in ((), (n_topics,)):
            raise InputError(
                f"doc_topic_prior must be one number, or one for each of the {n_topics} topics."
            )
        values = np.broadcast_to(given, n_topics)
        return np.array([validation.prior("doc_topic_prior", value) for value in values])

    def _resuming_prior(self, previous: Topics) -> tuple[Floats, Floats]:
        return previous.doc_prior, np.ones(previous.n_components)

    def _sampler(
        self, counts: TopicCounts, sweeper: Sweeper, seed: int, previous: Topics | None
    ) -> LDAGibbs:
        if validation.one_of("method", self.method, METHODS) != "gibbs":
            raise InputError(f"method={self.method!r} draws no samples; `chain` needs 'gibbs'.")
        return LDAGibbs(counts, sweeper, seed, self.learn_priors and not previous)

    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        prior = self._starting_prior(0)
        return dirichlet_topics(prior, lengths, rng), len(prior)

    def _n_unsorted(self, estimate: TopicEstimate) -> int:
        return len(estimate.doc_prior if np.ndim(self.doc_topic_prior) else estimate.anchors)

    def _topics(self, others: list[TopicEstimate], **fields: Any) -> Topics:
        return Topics(**fields, smoothing=self._smoothing())

    def _read(self, archive: Archive) -> Topics:
        return Topics.from_archive(archive, smoothing=self._smoothing())

    def _warnings(self, model: Topics) -> Iterator[str]:
        if self.method == "gibbs":
            yield from super()._warnings(model)
        elif model.stability is not None and model.stability.mean() < _LEAST_STABILITY:
            yield (
                f"The restarts disagree (mean stability {model.stability.mean():.2f}), as is "
                "usual for real text, so rely on the topics of high stability."
            )
