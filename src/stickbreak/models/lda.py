"""Latent Dirichlet allocation."""

import numpy as np
from numpy.typing import ArrayLike

from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.lda_gibbs import LDAGibbs
from stickbreak.inference.token_state import MAX_TOPICS, TokenState
from stickbreak.models import validation
from stickbreak.models.seeding import SeedWords
from stickbreak.models.topic_model import TopicModel, dirichlet_topics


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
    seed_words : list of lists of int, or None
        Column indices. The first topics each get a lasting, larger prior for one list's words.
    learn_priors : bool
        Fit both priors, from the values given. The document prior becomes asymmetric.
    average : bool
        Average the counts over the last 30% of the sweeps. False keeps the last sample alone.
    n_chains : int
        The first chain gives the topics, and the others say how far to trust them.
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
    stability_ : array of shape (n_components_,), or None with one chain
        From 0 to 1, how closely the other chains reproduce each topic.
    diagnostics_ : DataFrame
        R-hat and effective sample size.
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
        seed_words: SeedWords | None = None,
        learn_priors: bool = True,
        average: bool = True,
        n_chains: int = 1,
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
        self.seed_words = seed_words
        self.learn_priors = learn_priors
        self.average = average
        self.n_chains = n_chains
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_blocks = n_blocks
        self.n_jobs = n_jobs
        self.random_state = random_state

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

    def _sampler(self, state: TokenState, seed: int, updating: bool) -> LDAGibbs:
        validation.one_of("method", self.method, ("gibbs",))
        return LDAGibbs(state, seed, self.learn_priors and not updating)

    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        prior = self._given_prior()
        return dirichlet_topics(prior, lengths, rng), len(prior)

    def _n_fixed(self, n_anchored: int) -> int:
        return self.n_components if np.ndim(self.doc_topic_prior) else n_anchored
