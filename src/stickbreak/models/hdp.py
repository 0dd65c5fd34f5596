"""The hierarchical Dirichlet process."""

from stickbreak.arrays import Flags
from stickbreak.inference.blocks import Tokens
from stickbreak.inference.hdp_direct import HDPDirect
from stickbreak.inference.token_state import MAX_TOPICS
from stickbreak.models import validation
from stickbreak.models.topic_model import TopicModel
from stickbreak.weights import is_major


class HDP(TopicModel):
    """The hierarchical Dirichlet process: topics whose number is learned from the data.

    The corpus breaks a stick, with `corpus_concentration`, into weights for endlessly many
    topics, each a distribution over words from Dirichlet(`topic_word_prior`). Each document draws
    its own shares around those weights, more tightly the larger `doc_concentration` is. Each token
    then draws a topic from its document's shares, and a word from that topic.

    Parameters
    ----------
    doc_concentration, corpus_concentration : float
    topic_word_prior : float
        Per word. It sets the level of detail, and is never learned: smaller gives more topics.
    n_components_init : int
        The number of topics to start from.
    method : "direct"
        Gibbs sampling by direct assignment.
    learn_priors : bool
        Sample both concentrations, from the values given, under Gamma(1, rate 0.1) priors.
    average, max_iter, tol, max_time, n_blocks, n_jobs, random_state
        As for `LDA`.

    Attributes
    ----------
    doc_concentration_, corpus_concentration_ : float
        Their means after burn-in.

    It also has all the attributes of `LDA`, for the topics in use, largest first.
    """

    _priors = "doc_concentration", "corpus_concentration", "topic_word_prior"

    def __init__(
        self,
        *,
        doc_concentration: float = 5.0,
        corpus_concentration: float = 1.0,
        topic_word_prior: float = 0.05,
        n_components_init: int = 100,
        method: str = "direct",
        learn_priors: bool = True,
        average: bool = True,
        max_iter: int = 2000,
        tol: float = 1e-3,
        max_time: float | None = None,
        n_blocks: int | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.doc_concentration = doc_concentration
        self.corpus_concentration = corpus_concentration
        self.topic_word_prior = topic_word_prior
        self.n_components_init = n_components_init
        self.method = method
        self.learn_priors = learn_priors
        self.average = average
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_blocks = n_blocks
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def doc_concentration_(self) -> float:
        return self._posterior_mean("doc_concentration")

    @property
    def corpus_concentration_(self) -> float:
        return self._posterior_mean("corpus_concentration")

    def _major(self) -> Flags:
        return is_major(self.weights_)

    def _n_initial_topics(self) -> int:
        return validation.whole_number("n_components_init", self.n_components_init, most=MAX_TOPICS)

    def _initialise(self, tokens: Tokens, seed: int) -> HDPDirect:
        validation.one_of("method", self.method, ("direct",))
        return HDPDirect.initialise(
            tokens,
            self._n_initial_topics(),
            validation.prior("doc_concentration", self.doc_concentration),
            validation.prior("corpus_concentration", self.corpus_concentration),
            validation.prior("topic_word_prior", self.topic_word_prior),
            MAX_TOPICS,
            self.learn_priors,
            seed,
        )
