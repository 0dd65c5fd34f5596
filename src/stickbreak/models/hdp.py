"""The hierarchical Dirichlet process."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, replace
from statistics import fmean
from typing import Any

import numpy as np

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.documents.topics import HDPTopics
from stickbreak.fitted.items import as_counts
from stickbreak.inference import convergence
from stickbreak.inference.anchors import taken_over
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.structure import Structure, find_structure
from stickbreak.inference.schedule import Budget
from stickbreak.inference.topics.chain import TopicEstimate
from stickbreak.inference.topics.counts import MAX_TOPICS, TopicCounts
from stickbreak.inference.topics.hdp.franchise import HDPFranchise
from stickbreak.inference.topics.hdp.sampler import HDPDirect, HDPSampler
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.major import is_major, n_borderline
from stickbreak.models.base import FitRequest, Screening, fitted_model, parameters
from stickbreak.models.bases.topic_model import TopicModel
from stickbreak.models.support.seed_words import SeedWords
from stickbreak.probability.restaurant import serve
from stickbreak.storage import Archive

_SAMPLERS: dict[str, type[HDPSampler]] = {"direct": HDPDirect, "franchise": HDPFranchise}
_FRESH_TOPICS = 20  # An update starts with these beside the old ones.
_NEAR_CAP = 0.95  # Tiny topics keep dying, so a count held down by the cap hovers just below it.


@parameters
class HDP(TopicModel[HDPTopics]):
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
    stop_on : "all" or "major"
        Whose fit and number must level off, within `tol`, to end the search. The major topics
        settle far sooner; the tail still improves prediction a little.
    seed_words, average, n_chains, max_iter, tol, max_time, n_blocks, kernel
    n_jobs, scheduler, n_shards, device, random_state
        As for `LDA`.

    Attributes
    ----------
    doc_concentration_, corpus_concentration_ : float
        Their means after burn-in.
    n_major_interval_ : (int, int)
        A 90% interval for the number of major topics. With several chains it predicts what
        another would find. With one it is only that chain's own spread, which is far narrower.

    It also has the attributes of a Gibbs `LDA`, for the topics in use, largest first. If held-out
    prediction finds that the documents do not differ, the topics are pooled, with a warning.
    That is not tested with `seed_words` or `average=False`, or in an update.
    """

    _: KW_ONLY
    doc_concentration: float = 5.0
    corpus_concentration: float = 1.0
    topic_word_prior: float = 0.05
    n_components_init: int = 100
    max_components: int | None = None
    method: str = "direct"
    seed_words: SeedWords | None = None
    learn_priors: bool = True
    average: bool = True
    n_chains: int = 1
    max_iter: int = 2000
    tol: float = 1e-3
    stop_on: str = "all"
    max_time: float | None = None
    n_blocks: int | None = None
    kernel: str = "auto"
    n_jobs: int | None = -1
    scheduler: Any = None
    n_shards: int | None = None
    device: str = "cpu"
    random_state: validation.RandomState = None

    @property
    def doc_concentration_(self) -> float:
        return fitted_model(self).history.posterior_mean("doc_concentration")

    @property
    def corpus_concentration_(self) -> float:
        return fitted_model(self).history.posterior_mean("corpus_concentration")

    def _budget(self, request: FitRequest[HDPTopics]) -> Budget:
        stop_on = validation.one_of("stop_on", self.stop_on, ("all", "major"))
        return request.settings.budget(heeds_tail=stop_on == "all")

    def _cap(self) -> int:
        cap = MAX_TOPICS if self.max_components is None else self.max_components
        return validation.whole_number("max_components", cap, most=MAX_TOPICS)

    def _n_seeded(self) -> int:
        return 0 if self.seed_words is None else len(self.seed_words)

    def _concentrations(self, previous: HDPTopics | None) -> tuple[float, float]:
        if previous:
            return previous.priors["doc_concentration"], previous.priors["corpus_concentration"]
        return (
            validation.prior("doc_concentration", self.doc_concentration),
            validation.prior("corpus_concentration", self.corpus_concentration),
        )

    def _starting_prior(self, n_seeded: int) -> Floats:
        if n_seeded > self._cap():
            raise InputError(f"There are seeds for {n_seeded} topics; raise max_components.")
        n = validation.whole_number("n_components_init", self.n_components_init, most=MAX_TOPICS)
        return np.ones(min(n_seeded + n, self._cap()))

    def _resuming_prior(self, previous: HDPTopics) -> tuple[Floats, Floats]:
        prior, n_tables = previous.doc_prior, previous.history.posterior_mean("n_tables")
        n_fresh = min(_FRESH_TOPICS, max(self._cap() - len(prior), 0))
        tables = np.maximum(prior / prior.sum() * n_tables, 1).round()
        return np.pad(prior, (0, n_fresh), mode="mean"), tables

    def _sampler(
        self, counts: TopicCounts, sweeper: Sweeper, seed: int, previous: HDPTopics | None
    ) -> HDPSampler:
        sampler = _SAMPLERS[validation.one_of("method", self.method, tuple(_SAMPLERS))]
        # Earlier documents are frozen, so an update does not resample the concentrations.
        learn = self.learn_priors and not previous
        return sampler(counts, sweeper, seed, learn, *self._concentrations(previous), self._cap())

    def _prior_topics(self, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        topics = serve(lengths, *self._concentrations(None), rng)
        return topics, int(topics.max(initial=0)) + 1

    def _is_pooled(self, estimate: TopicEstimate, request: FitRequest[HDPTopics], run: Run) -> bool:
        if run.interrupted or not self.average or request.previous or self._n_seeded():
            return False
        known = request.screening.structure
        found = known or find_structure(as_counts(request.items), request.threads)
        if found is Structure.UNDECIDED:  # A few documents cannot show more topics than themselves.
            n_docs = np.count_nonzero(estimate.doc_counts.any(axis=1))
            return bool(is_major(estimate.sizes).sum() > n_docs)
        return found is Structure.NONE

    def _updated(
        self, estimate: TopicEstimate, previous: HDPTopics, screening: Screening
    ) -> TopicEstimate:
        # The prior that is kept is of all documents, so the earlier ones regain their full weight.
        unweighed = (1 - estimate.anchors.weight) * previous.n_docs
        unweighed /= previous.n_docs + len(estimate.doc_counts)
        prior = (1 - unweighed) * estimate.doc_prior
        prior[: previous.n_components] += unweighed * previous.doc_prior
        estimate = estimate._replace(doc_prior=prior)
        taken = taken_over(estimate.anchors.counts, estimate.word_counts)
        taken &= taken.cumsum() <= self._cap() - len(estimate.doc_prior)
        if taken.any():
            estimate = estimate.freeing(taken)
        n_led = np.bincount(estimate.doc_counts.argmax(axis=1), minlength=len(estimate.doc_prior))
        stays = (np.arange(len(n_led)) < len(taken)) | (n_led >= screening.least_new)
        return estimate if stays.all() else estimate.only(np.flatnonzero(stays))

    def _topics(self, others: list[TopicEstimate], **fields: Any) -> HDPTopics:
        topics = HDPTopics(**fields, n_seeded=self._n_seeded())
        sizes = [topics.sizes, *(other.sizes for other in others)]
        majors = topics.major, *map(is_major, sizes[1:])
        draws = convergence.by_chain(topics.history.samples, "n_major")
        if topics.n_components == 1:  # The draws counted topics that were then pooled.
            draws = np.ones_like(draws)
        borderline = fmean(map(n_borderline, sizes))
        interval = convergence.count_interval([int(m.sum()) for m in majors], draws, borderline)
        return replace(topics, n_major_interval=interval)

    def _read(self, archive: Archive) -> HDPTopics:
        interval = tuple(map(int, np.reshape(archive.manifest["n_major_interval"], 2)))
        return HDPTopics.from_archive(archive, n_seeded=self._n_seeded(), n_major_interval=interval)

    def _adopt(self, model: HDPTopics) -> None:
        super()._adopt(model)
        self.n_major_interval_ = model.n_major_interval

    def _warnings(self, model: HDPTopics) -> Iterator[str]:
        if model.history.samples["n_components"].max() >= _NEAR_CAP * self._cap():
            yield (
                f"The cap of {self._cap():,} topics binds, so the data would take more; "
                "raise or drop max_components."
            )
        elif model.n_components == 1:
            yield (
                "Found no structure: the documents do not differ in their topics, so there is "
                "just one. With few documents or few sweeps, more of them may help."
            )
        if model.n_components > 1:
            yield from super()._warnings(model)
