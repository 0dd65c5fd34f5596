"""Latent Dirichlet allocation."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.inference import smoothing
from stickbreak.inference.driver import Hooks
from stickbreak.inference.held_out import fold_in
from stickbreak.inference.schedule import Budget
from stickbreak.inference.topics.chain import TopicChain
from stickbreak.inference.topics.counts import MAX_TOPICS, TopicCounts
from stickbreak.inference.topics.lda_gibbs import LDAGibbs
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.inference.variational.e_step import CompactCounts, expect
from stickbreak.inference.variational.lda_batch import LDAVariational, VariationalState
from stickbreak.inference.variational.lda_online import LDAOnline, LearningRate
from stickbreak.models.generating import dirichlet_topics
from stickbreak.models.seeding import SeedWords
from stickbreak.models.topic_model import TopicModel

METHODS = "gibbs", "variational", "online"
_TOLERANCES = {"gibbs": 1e-3, "variational": 1e-4, "online": 3e-4}
_VARIATIONAL_BYTES_A_CELL = 64
_LEAST_STABILITY = 0.7


class VariationalPosterior(NamedTuple):
    parameters: Floats  # (n_docs, n_topics) of each document's Dirichlet over its topic shares
    bounds: Floats  # (n_docs,) lower bounds on the log probabilities


class LDA(TopicModel):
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
        Column indices. The first topics each get a lasting, larger prior for one list's words.
    learn_priors : bool
        Fit both priors, from the values given. The document prior becomes asymmetric. The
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
        How many Gibbs blocks can run at once; by default it grows with the corpus. 1 is exact. With
        more, a block sees topic totals that are stale within a round.
    kernel : "auto", "dense" or "sparse"
        Two layouts of the same exact Gibbs step. With many topics the second is the better.
    n_jobs : int or None
        Threads; -1 is all cores. It never changes the result.
    scheduler : str, dask.distributed.Client or None
        Sweep on this cluster. Shards then see each other's counts a sweep late, an approximation.
    n_shards : int or None
        By default one for each worker.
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

    _priors = "doc_topic_prior", "topic_word_prior"
    _smoothed: Floats | None

    def __init__(
        self,
        n_components: int = 10,
        *,
        method: str = "gibbs",
        doc_topic_prior: ArrayLike = 0.1,
        topic_word_prior: float = 0.05,
        smoothing: str = "dirichlet",
        smoothing_weight: float = 0.1,
        seed_words: SeedWords | None = None,
        learn_priors: bool = True,
        average: bool = True,
        n_chains: int = 1,
        max_iter: int = 2000,
        tol: float | None = None,
        max_time: float | None = None,
        batch_size: int = 256,
        learning_offset: float = 1.0,
        learning_decay: float = 0.6,
        n_blocks: int | None = None,
        kernel: str = "auto",
        n_jobs: int | None = -1,
        scheduler: Any = None,
        n_shards: int | None = None,
        random_state: validation.RandomState = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.smoothing = smoothing
        self.smoothing_weight = smoothing_weight
        self.seed_words = seed_words
        self.learn_priors = learn_priors
        self.average = average
        self.n_chains = n_chains
        self.max_iter = max_iter
        self.tol = tol  # type: ignore[assignment]  # `_budget` settles None.
        self.max_time = max_time
        self.batch_size = batch_size
        self.learning_offset = learning_offset
        self.learning_decay = learning_decay
        self.n_blocks = n_blocks
        self.kernel = kernel
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.n_shards = n_shards
        self.random_state = random_state

    @property
    def bound_(self) -> float | None:
        samples = self._samples()
        return float(samples["bound"].max()) if "bound" in samples else None

    @property
    def doc_topic_posterior_(self) -> Floats | None:
        return self._doc_pseudo_counts() if self._optimises() else None

    def variational_posterior(self, X: Any) -> VariationalPosterior:
        """Run the E-step on documents under `topic_word_`, whichever method fitted it."""
        batch = CompactCounts.of(self._new_data(X))
        logs = np.log(self._word_probabilities(batch.words).T)
        with self._threads() as threads:
            found = expect(batch, logs, self.doc_topic_prior_, threads)
        return VariationalPosterior(found.doc_counts + self.doc_topic_prior_, found.bounds)

    def _optimises(self) -> bool:
        return validation.one_of("method", self.method, METHODS) != "gibbs"

    def _budget(self) -> Budget:
        with self._using(tol=_TOLERANCES[self.method] if self.tol is None else self.tol):
            return super()._budget()

    def _smoothing(self) -> tuple[smoothing.Method, float]:
        method = validation.one_of("smoothing", self.smoothing, get_args(smoothing.Method))
        weight = validation.number("smoothing_weight", self.smoothing_weight, 1e-6, 1)
        return cast(smoothing.Method, method), weight

    def _learning_rate(self) -> LearningRate:
        return LearningRate(
            validation.whole_number("batch_size", self.batch_size),
            validation.number("learning_offset", self.learning_offset, 1, 1e9),
            validation.number("learning_decay", self.learning_decay, 0.5, 1),
        )

    def _chains(
        self, counts: CountMatrix, updating: bool, cluster: Any = None
    ) -> Sequence[TopicChain]:
        self._smoothing()  # A mistake in these must not come to light only after the fit.
        self._kernel()
        if not self._optimises():
            return super()._chains(counts, updating, cluster)
        start, batch = (
            self._prepare(counts, updating, _VARIATIONAL_BYTES_A_CELL),
            CompactCounts.of(counts),
        )
        if updating:  # Only a sampler needs whole counts.
            start = start._replace(anchors=replace(start.anchors, counts=self._word_counts))

        def chain(seed: int) -> LDAVariational:
            state = VariationalState.initialise(batch, start, None if updating else seed)
            if self.method == "variational":
                return LDAVariational(state, seed, self.learn_priors and not updating)
            n_earlier = self._n_docs if updating else 0
            return LDAOnline(state, seed, self.learn_priors, self._learning_rate(), n_earlier)

        with self._threads() as threads:
            return [chain(seed).start(threads) for seed in start.random_seeds]

    def _update(self, counts: CountMatrix, hooks: Hooks) -> None:
        one_pass = {"max_iter": 1, "max_time": None} if self.method == "online" else {}
        with self._using(**one_pass):
            super()._update(counts, hooks)

    def _given_prior(self) -> Floats:
        n_topics = validation.whole_number("n_components", self.n_components, most=MAX_TOPICS)
        given = np.asarray(self.doc_topic_prior, object)
        if given.shape not in ((), (n_topics,)):
            raise InputError(
                f"doc_topic_prior must be one number, or one for each of the {n_topics} topics."
            )
        values = np.broadcast_to(given, n_topics)
        return np.array([validation.prior("doc_topic_prior", value) for value in values])

    def _starting_prior(self, n_seeded: int, updating: bool) -> Floats:
        prior = self.doc_topic_prior_ if updating else self._given_prior()
        if n_seeded > len(prior):
            raise InputError(f"There are seeds for {n_seeded} topics; ask for at least that many.")
        return prior

    def _sampler(self, state: TopicCounts, sweeper: Sweeper, seed: int, updating: bool) -> LDAGibbs:
        if self._optimises():
            raise InputError(f"method={self.method!r} draws no samples; `chain` needs 'gibbs'.")
        return LDAGibbs(state, sweeper, seed, self.learn_priors and not updating)

    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        prior = self._given_prior()
        return dirichlet_topics(prior, lengths, rng), len(prior)

    def _n_fixed(self, n_anchored: int) -> int:
        return self.n_components if np.ndim(self.doc_topic_prior) else n_anchored

    def _set_components(self, word_counts: CountMatrix, sizes: Floats, n_docs: int) -> None:
        super()._set_components(word_counts, sizes, n_docs)
        self._back_off_to(self._word_counts.sum(axis=0, dtype=np.float64))

    def _back_off_to(self, frequencies: Floats) -> None:
        """A classifier gives each class's model the frequencies of the whole corpus."""
        (method, weight), self._smoothed = self._smoothing(), None
        if method != "dirichlet":
            unigram = (frequencies + 1) / (frequencies + 1).sum()
            self._smoothed = smoothing.smooth_rows(
                self._word_counts.toarray(), method, unigram, weight
            )
        self.__dict__.pop("topic_word_", None)

    def _word_probabilities(self, words: Ints) -> Floats:
        if self._smoothed is None:
            return super()._word_probabilities(words)
        return self._smoothed[:, words]

    def _explain(self, counts: CountMatrix) -> fold_in.FoldedIn:
        explained = super()._explain(counts)
        if self._smoothed is None:
            return explained
        # Novelty compares these fits with left-out ones, which take counts out of `components_`.
        return explained._replace(
            log_fits=self._fold_in(counts, super()._word_probabilities).log_fits
        )

    def _samples(self) -> pd.DataFrame:
        """A climb has no samples to diagnose, only the end of each restart."""
        samples = super()._samples()
        return samples.groupby("chain").tail(1) if self._optimises() else samples

    def _warn(self) -> None:
        if not self._optimises():
            super()._warn()
        elif self.stability_ is not None and self.stability_.mean() < _LEAST_STABILITY:
            message = (
                f"The restarts disagree (mean stability {self.stability_.mean():.2f}), as is "
                "usual for real text, so rely on the topics of high stability."
            )
            warnings.warn(message, StickbreakWarning, stacklevel=4)
