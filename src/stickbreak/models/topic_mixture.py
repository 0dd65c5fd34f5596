"""The topic mixture of unigrams, with the document-level and word-level mixtures as cases."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.inference.em.topic_mixture_em import (
    TopicMixtureCounts,
    TopicMixtureProblem,
    TopicMixtureRestart,
)
from stickbreak.inference.schedule import FitPosition
from stickbreak.memory import require_memory
from stickbreak.models import generating
from stickbreak.models.count_model import BYTES_A_CELL, CountModel
from stickbreak.models.generating import given_weights
from stickbreak.models.mixture import Mixture
from stickbreak.storage import Archive, checked

_USUAL_LENGTH = 100
_REFERENCE_ROWS = 200  # For novelty. Leaving one out costs a pass over the topics.


class TopicMixture(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountModel, Mixture):  # type: ignore[misc]
    """Clusters of documents that share topics, fitted by EM.

    A document draws one mixing vector, a row of `mixture_topic_`, by `mixture_weights_`. Each
    token then draws a topic from that vector, and a word from that topic. `score_samples`
    is the exact log probability of a document's tokens, given their number.
    Parameters
    ----------
    n_mixtures : int or None
        The number of mixing vectors, which are the clusters. None gives each topic its own: the
        document-level mixture. 1 is the word-level mixture, which cannot cluster.
    n_components : int
        The number of topics.
    topic_word_prior : float
        Added to each topic's count of each word.
    n_init : int
        Annealed restarts. The one with the best objective is kept.
    max_iter, tol, max_time, n_jobs, random_state
        As in `NGramMixture`, but the fit runs on one thread.

    Attributes
    ----------
    components_, topic_word_ : arrays of shape (n_components_, n_words)
        Expected counts plus the prior, and the same with rows that sum to 1.
    weights_ : array of shape (n_components_,)
        Each topic's share of the tokens, largest first; without `n_mixtures`, of the documents.
    mixture_weights_ : array of shape (n_mixtures,)
        Each cluster's share of the documents, largest first.
    mixture_topic_ : array of shape (n_mixtures, n_components_)
    labels_ : array of shape (n_docs,)
        The clusters of the documents last fitted. A saved model leaves it out.
    trace_ : DataFrame
        Per token. Once `unsettled` is 0, `objective` never falls. `chain` 0 is the one kept.
    """

    _priors = ("topic_word_prior",)

    def __init__(
        self,
        n_mixtures: int | None = None,
        n_components: int = 10,
        *,
        topic_word_prior: float = 0.1,
        n_init: int = 5,
        max_iter: int = 300,
        tol: float = 1e-5,
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.n_mixtures = n_mixtures
        self.n_components = n_components
        self.topic_word_prior = topic_word_prior
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def transform(self, X: Any) -> Floats:
        """Return each document's expected mixing vector, of shape (n_docs, n_components_)."""
        return np.asarray(np.einsum("dm,mk->dk", self.predict_proba(X), self.mixture_topic_))

    def sample(
        self,
        n_samples: int = 1,
        *,
        mean_length: float | None = None,
        topic_word: ArrayLike | None = None,
        mixture_topic: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        random_state: validation.RandomState = None,
    ) -> tuple[CountMatrix, Ints]:
        """Generate documents of Poisson length; return their word counts and their clusters.

        In place of a fit, give `topic_word`. Unless they are given too, `mixture_topic` is then
        the identity, `weights` are equal and `mean_length` is 100.
        """
        rng = self._generator(random_state)
        usual_length: float = _USUAL_LENGTH
        if topic_word is None:
            check_is_fitted(self, msg="Fit %(name)s first, or give topic_word.")
            topic_word, usual_length = self.topic_word_, self._mean_length
            mixture_topic = self.mixture_topic_ if mixture_topic is None else mixture_topic
            weights = self.mixture_weights_ if weights is None else weights
        topics = generating.given_distributions("topic_word", topic_word)
        vectors = generating.given_distributions(
            "mixture_topic", np.eye(len(topics)) if mixture_topic is None else mixture_topic
        )
        if vectors.shape[1] != len(topics):
            raise InputError(f"mixture_topic must have {len(topics)} columns, one for each topic.")
        length = usual_length if mean_length is None else mean_length
        lengths = generating.draw_lengths(n_samples, length, rng)
        clusters = rng.choice(
            len(vectors), len(lengths), p=given_weights("weights", weights, len(vectors))
        )
        sources = generating.draw_choices(vectors, clusters.repeat(lengths), rng)
        words = generating.draw_choices(topics, sources, rng)
        return generating.tally(lengths, words, topics.shape[1]), clusters

    def _optimises(self) -> bool:
        return True

    def _fit(self, X: Any, hooks: Hooks) -> None:
        counts, tied = self._counts(X), self.n_mixtures is None
        n_topics = validation.whole_number("n_components", self.n_components)
        n_mixtures = n_topics if tied else validation.whole_number("n_mixtures", self.n_mixtures)
        prior = validation.prior("topic_word_prior", self.topic_word_prior)
        n_init = validation.whole_number("n_init", self.n_init, most=1000)
        require_memory(
            BYTES_A_CELL * n_init * (n_mixtures + n_topics) * (sum(counts.shape) + n_topics),
            f"A model of {n_mixtures:,} mixtures and {n_topics:,} topics",
            "ask for fewer of them, or fewer restarts",
        )
        problem = TopicMixtureProblem(
            _without_empty(counts), n_mixtures, n_topics, tied, prior, None
        )
        (sizes, vectors, topics), place = self._train(problem, n_init, hooks)
        validate_data(self, X, skip_check_array=True)  # Only now: a failed refit changes nothing.
        rows = np.argsort(-sizes, kind="stable")
        columns = rows if tied else np.argsort(-topics.sum(axis=1), kind="stable")
        self.topic_word_prior_, self._tied = prior, tied
        ordered = TopicMixtureCounts(sizes[rows], vectors[rows][:, columns], topics[columns])
        self._adopt(ordered, counts, place, updating=False)
        if place.reason == "interrupt":
            raise KeyboardInterrupt

    def _update(self, counts: CountMatrix, hooks: Hooks) -> None:
        shape, prior = (len(self._mixture_sizes), self.n_components_), self.topic_word_prior_
        problem = TopicMixtureProblem(
            _without_empty(counts), *shape, self._tied, prior, self._statistics()
        )
        statistics, place = self._train(problem, 1, hooks)
        if place.reason == "interrupt":
            raise KeyboardInterrupt
        self._adopt(statistics, counts, place, updating=True)

    def _train(
        self, problem: TopicMixtureProblem, n_init: int, hooks: Hooks
    ) -> tuple[TopicMixtureCounts, FitPosition]:
        seeds = self._generator().integers(2**63, size=n_init).tolist()
        restarts = [TopicMixtureRestart(problem, seed) for seed in seeds]
        place, (best, *_) = self._run(restarts, hooks)
        return restarts[best].statistics(), place.led_by(best)

    def _adopt(
        self,
        statistics: TopicMixtureCounts,
        counts: CountMatrix,
        place: FitPosition,
        updating: bool,
    ) -> None:
        self._mixture_sizes, self._mixture_topics, topics = statistics
        n_docs = round(self._mixture_sizes.sum())
        self._set_components(sparse.csr_array(topics), topics.sum(axis=1), n_docs)
        self._record(place)
        self.labels_ = self._explain(counts)[0].argmax(axis=1)
        self._set_scale(counts, updating, _REFERENCE_ROWS)

    def _set_components(self, word_counts: CountMatrix, sizes: Floats, n_docs: int) -> None:
        super()._set_components(word_counts, sizes, n_docs)
        self.mixture_weights_ = self._mixture_sizes / self._mixture_sizes.sum()
        self.mixture_topic_ = self._statistics().mixing_vectors()
        if self._tied:
            self.weights_, self.mixture_topic_ = self.mixture_weights_, np.eye(len(sizes))

    def _statistics(self) -> TopicMixtureCounts:
        topics = self._word_counts.astype(np.float64).toarray()
        return TopicMixtureCounts(self._mixture_sizes, self._mixture_topics, topics)

    def _word_prior(self) -> Array:
        return np.full(self.n_features_in_, self.topic_word_prior_)

    def _explain(self, counts: CountMatrix) -> tuple[Floats, Floats]:
        return self._statistics().explain(counts, self.topic_word_prior_)

    def _held_out_fits(self, counts: CountMatrix, rows: Ints) -> Floats:
        """An approximation: each document's expected counts come out, with no refit after."""
        whole, prior, fits = self._statistics(), self.topic_word_prior_, []
        for row in rows:
            document = counts[[row]]
            shares = whole.explain(document, prior)[0][0]
            own = whole.shared_out(shares, shares[:, None] * document.toarray(), prior)
            rest = whole._replace(topic_words=(whole.topic_words - own.topic_words).clip(min=0))
            fits.append(rest.explain(document, prior)[1][0])
        return np.array(fits)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest |= {"topic_word_prior": self.topic_word_prior_, "tied": self._tied}
        arrays |= {"mixture_sizes": self._mixture_sizes, "mixture_topics": self._mixture_topics}
        return Archive(manifest, arrays)

    def _take_up(self, archive: Archive) -> None:
        manifest, arrays = archive
        self._mixture_sizes = checked(arrays["mixture_sizes"], np.float64, (None,), below=2**40)
        shape = len(self._mixture_sizes), len(arrays["sizes"])
        self._mixture_topics = checked(arrays["mixture_topics"], np.float64, shape, below=2**40)
        self.topic_word_prior_ = float(manifest["topic_word_prior"])
        self._tied, (least, most) = bool(manifest["tied"]), validation.PRIOR_RANGE
        if not (self._mixture_sizes.any() and least <= self.topic_word_prior_ <= most):
            raise ValueError("the mixtures are empty, or the prior is out of range")
        if self._tied and shape[0] != shape[1]:
            raise ValueError("the mixtures do not match the topics")
        super()._take_up(archive)


def _without_empty(counts: CountMatrix) -> CountMatrix:
    return counts[np.flatnonzero(np.diff(counts.indptr))].astype(np.float64)
