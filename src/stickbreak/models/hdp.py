"""The hierarchical Dirichlet process."""

import warnings
from typing import Any

import numpy as np

from stickbreak import validation
from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.inference import convergence
from stickbreak.inference.topics.chain import TopicChain, TopicEstimate
from stickbreak.inference.topics.counts import MAX_TOPICS, TopicCounts
from stickbreak.inference.topics.hdp import HDPDirect, HDPSampler
from stickbreak.inference.topics.hdp_franchise import HDPFranchise
from stickbreak.inference.topics.search import has_structure
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.major import is_major
from stickbreak.models.seeding import SeedWords
from stickbreak.models.topic_model import TopicModel
from stickbreak.probability.restaurant import serve
from stickbreak.storage import Archive

_SAMPLERS: dict[str, type[HDPSampler]] = {"direct": HDPDirect, "franchise": HDPFranchise}
_FRESH_TOPICS = 20  # An update starts with these beside the old ones.
_NEAR_CAP = 0.95  # Tiny topics keep dying, so a count held down by the cap hovers just below it.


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
        The number of topics to start from. A search during burn-in, which splits and merges whole
        topics and is not exact, makes the result nearly independent of it.
    max_components : int or None
        A cap on the number of topics. It changes the model, so there is a warning when it binds.
    method : "direct" or "franchise"
        Gibbs sampling by direct assignment, or in the Chinese restaurant franchise with table
        steps and split-merge. The second is slower, and runs on one thread.
    learn_priors : bool
        Sample both concentrations, from the values given, under Gamma(1, rate 0.1) priors.
    seed_words, average, n_chains, max_iter, tol, max_time, n_blocks, kernel
    n_jobs, scheduler, n_shards, random_state
        As for `LDA`.

    Attributes
    ----------
    doc_concentration_, corpus_concentration_ : float
        Their means after burn-in.
    n_major_interval_ : (int, int)
        A 90% interval for the number of major topics. With several chains it predicts what
        another would find. With one it is only that chain's own spread, which is far narrower.

    It also has the attributes of a Gibbs `LDA`, for the topics in use, largest first. If the
    documents turn out not to differ in their topics, those are pooled into one, with a warning.
    """

    _priors = "doc_concentration", "corpus_concentration", "topic_word_prior"

    def __init__(
        self,
        *,
        doc_concentration: float = 5.0,
        corpus_concentration: float = 1.0,
        topic_word_prior: float = 0.05,
        n_components_init: int = 100,
        max_components: int | None = None,
        method: str = "direct",
        seed_words: SeedWords | None = None,
        learn_priors: bool = True,
        average: bool = True,
        n_chains: int = 1,
        max_iter: int = 2000,
        tol: float = 1e-3,
        max_time: float | None = None,
        n_blocks: int | None = None,
        kernel: str = "auto",
        n_jobs: int | None = -1,
        scheduler: Any = None,
        n_shards: int | None = None,
        random_state: validation.RandomState = None,
    ) -> None:
        self.doc_concentration = doc_concentration
        self.corpus_concentration = corpus_concentration
        self.topic_word_prior = topic_word_prior
        self.n_components_init = n_components_init
        self.max_components = max_components
        self.method = method
        self.seed_words = seed_words
        self.learn_priors = learn_priors
        self.average = average
        self.n_chains = n_chains
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_blocks = n_blocks
        self.kernel = kernel
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.n_shards = n_shards
        self.random_state = random_state

    @property
    def doc_concentration_(self) -> float:
        return self._posterior_mean("doc_concentration")

    @property
    def corpus_concentration_(self) -> float:
        return self._posterior_mean("corpus_concentration")

    def _major(self) -> Flags:
        major = is_major(self.weights_)
        major[: len(self.seed_words) if self.seed_words is not None else 0] = True  # Asked for.
        return major

    def _cap(self) -> int:
        cap = MAX_TOPICS if self.max_components is None else self.max_components
        return validation.whole_number("max_components", cap, most=MAX_TOPICS)

    def _concentrations(self, fitted: bool = False) -> tuple[float, float]:
        if fitted:
            return self.doc_concentration_, self.corpus_concentration_
        return (
            validation.prior("doc_concentration", self.doc_concentration),
            validation.prior("corpus_concentration", self.corpus_concentration),
        )

    def _starting_prior(self, n_seeded: int, updating: bool) -> Floats:
        if updating:
            n_fresh = min(_FRESH_TOPICS, max(self._cap() - self.n_components_, 0))
            return np.pad(self.doc_topic_prior_, (0, n_fresh), mode="mean")
        if n_seeded > self._cap():
            raise InputError(f"There are seeds for {n_seeded} topics; raise max_components.")
        n_free = validation.whole_number(
            "n_components_init", self.n_components_init, most=MAX_TOPICS
        )
        return np.ones(min(n_seeded + n_free, self._cap()))

    def _sampler(
        self, state: TopicCounts, sweeper: Sweeper, seed: int, updating: bool
    ) -> HDPSampler:
        sampler = _SAMPLERS[validation.one_of("method", self.method, tuple(_SAMPLERS))]
        learn = self.learn_priors and not updating  # The earlier documents can no longer vote.
        return sampler(state, sweeper, seed, learn, *self._concentrations(updating), self._cap())

    def _anchor_tables(self) -> Floats:
        weights = self.doc_topic_prior_ / self.doc_topic_prior_.sum()
        return np.asarray(np.maximum(weights * self._posterior_mean("n_tables"), 1).round())

    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        topics = serve(lengths, *self._concentrations(), rng)
        return topics, int(topics.max(initial=0)) + 1

    def _estimate(self, chain: TopicChain, finished: bool) -> TopicEstimate:
        assert isinstance(chain, HDPSampler)
        estimate = chain.estimate(self.average)
        if finished and self.average and not chain.counts.anchors:
            with self._threads() as threads:
                return (
                    estimate
                    if has_structure(chain.counts, chain.sweeper, threads)
                    else estimate.pooled()
                )
        return estimate

    def _conclude(self, other_chains: list[Floats]) -> None:
        finals = [int(major.sum()) for major in (self._major(), *map(is_major, other_chains))]
        draws = convergence.by_chain(self._samples(), "n_major")
        if self.n_components_ == 1:  # The draws counted topics that were then pooled.
            draws = np.ones_like(draws)
        self.n_major_interval_ = convergence.count_interval(finals, draws)

    def _warn(self) -> None:
        if self._samples()["n_components"].max() >= _NEAR_CAP * self._cap():
            message = (
                f"The cap of {self._cap():,} topics binds, so the data would take more; "
                "raise or drop max_components."
            )
            warnings.warn(message, StickbreakWarning, stacklevel=4)
        elif self.n_components_ == 1:
            message = (
                "Found no structure: the documents do not differ in their topics, so there is "
                "just one. With few documents or few sweeps, more of them may help."
            )
            warnings.warn(message, StickbreakWarning, stacklevel=4)
        super()._warn()

    def _summary(self) -> dict[str, Any]:
        return {"n_major_interval": list(self.n_major_interval_)} | super()._summary()

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        return Archive(manifest | {"n_major_interval": self.n_major_interval_}, arrays)

    def _take_up(self, archive: Archive) -> None:
        super()._take_up(archive)
        low, high = archive.manifest["n_major_interval"]
        self.n_major_interval_ = int(low), int(high)
