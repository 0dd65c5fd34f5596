"""Latent Dirichlet allocation."""

import numpy as np
from numpy.typing import ArrayLike

from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.blocks import Tokens
from stickbreak.inference.lda_gibbs import LDAGibbs
from stickbreak.inference.token_state import MAX_TOPICS
from stickbreak.models import validation
from stickbreak.models.topic_model import TopicModel


class LDA(TopicModel):
    """Latent Dirichlet allocation: a given number of topics, and several in each document.

    Each topic draws a distribution over words from Dirichlet(`topic_word_prior`), and each
    document draws its topic shares from Dirichlet(`doc_topic_prior`). Each token then draws a
    topic from its document's shares, and a word from that topic.

    Parameters
    ----------
    n_components : int
        The number of topics.
    method : "gibbs"
        Collapsed Gibbs sampling.
    doc_topic_prior : float, or array of shape (n_components,)
        Per topic. Topics come largest first, unless this is an array, whose order they keep.
    topic_word_prior : float
        Per word.
    learn_priors : bool
        Fit both priors, from the values given. The document prior becomes asymmetric.
    average : bool
        Average the counts over the last 30% of the sweeps. False keeps the last sample alone.
    max_iter : int
        The most sweeps to run.
    tol : float
        Burn-in ends once the log likelihood changes by less than this fraction in 50 sweeps.
        With 0, all `max_iter` sweeps run.
    max_time : float or None
        Seconds within which to finish sampling. Results then depend on the machine's speed.
    n_blocks : int or None
        How many blocks can run at once; by default it grows with the corpus. 1 is exact. With
        more, a block sees topic totals that are stale within a round.
    n_jobs : int or None
        Threads; -1 is all cores. It never changes the result.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    components_ : array of shape (n_components_, n_words)
        Pseudo-counts: each topic's mean word counts, plus the prior.
    topic_word_ : array of shape (n_components_, n_words)
        The same, with rows that sum to 1.
    doc_topic_ : array of shape (n_docs, n_components_)
        The chain's own estimate of the fitted documents' shares. A saved model leaves it out.
    weights_ : array of shape (n_components_,)
        Each topic's share of the tokens.
    doc_topic_prior_ : array of shape (n_components_,)
    topic_word_prior_ : float
    n_components_, n_iter_ : int
    stop_reason_ : "plateau", "max_iter", "max_time" or "interrupt"
    trace_ : DataFrame
        The starting state, every tenth sweep and the last. `log_likelihood` is per token, and is
        of the words and their topics together.
    """

    _priors = "doc_topic_prior", "topic_word_prior"

    def __init__(
        self,
        n_components: int = 10,
        *,
        method: str = "gibbs",
        doc_topic_prior: ArrayLike = 0.1,
        topic_word_prior: float = 0.05,
        learn_priors: bool = True,
        average: bool = True,
        max_iter: int = 2000,
        tol: float = 1e-3,
        max_time: float | None = None,
        n_blocks: int | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.learn_priors = learn_priors
        self.average = average
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_blocks = n_blocks
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _n_initial_topics(self) -> int:
        return validation.whole_number("n_components", self.n_components, most=MAX_TOPICS)

    def _doc_prior(self) -> Floats:
        n_topics, given = self._n_initial_topics(), np.asarray(self.doc_topic_prior, object)
        if given.shape not in ((), (n_topics,)):
            raise InputError(
                f"doc_topic_prior must be one number, or one for each of the {n_topics} topics."
            )
        values = np.broadcast_to(given, n_topics)
        return np.array([validation.prior("doc_topic_prior", value) for value in values])

    def _initialise(self, tokens: Tokens, seed: int) -> LDAGibbs:
        validation.one_of("method", self.method, ("gibbs",))
        word_prior = validation.prior("topic_word_prior", self.topic_word_prior)
        return LDAGibbs.initialise(tokens, self._doc_prior(), word_prior, self.learn_priors, seed)

    def _order(self, sizes: Floats) -> Ints:
        return np.arange(len(sizes)) if np.ndim(self.doc_topic_prior) else super()._order(sizes)
