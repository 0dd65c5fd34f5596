"""The topic mixture of unigrams, with the document-level and word-level mixtures as cases."""

from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.fitted import generating
from stickbreak.fitted.documents.word_clusters import SharedTopics
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_counts
from stickbreak.inference.driver import Run
from stickbreak.inference.em.topic_mixture_em import TopicMixtureProblem, TopicMixtureRestart
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, parameters
from stickbreak.models.bases.mixture import Mixture, with_novelty
from stickbreak.models.bases.word_counts import WordCountsMixin, training_counts
from stickbreak.storage import Archive

_NOVELTY_ROWS = 200  # Few, because leaving one out costs a pass over the topics.


@parameters
class TopicMixture(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    WordCountsMixin[SharedTopics],
    Mixture[SharedTopics],
):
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

    n_mixtures: int | None = None
    n_components: int = 10
    _: KW_ONLY
    topic_word_prior: float = 0.1
    n_init: int = 5
    max_iter: int = 300
    tol: float = 1e-5
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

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
        usual_length: float = generating.USUAL_LENGTH
        if topic_word is None:
            model = fitted_model(self, or_give="topic_word")
            topic_word, usual_length = model.topic_word, model.mean_length
            mixture_topic = self.mixture_topic_ if mixture_topic is None else mixture_topic
            weights = model.mixture_weights if weights is None else weights
        rng = self._generator(random_state)
        lengths = generating.draw_lengths(n_samples, mean_length, usual_length, rng)
        drawn = generating.draw_topic_mixture(topic_word, mixture_topic, weights, lengths, rng)
        return self._form.as_given(drawn.items), drawn.components

    def _plan(self, request: FitRequest[SharedTopics]) -> Plan[SharedTopics]:
        counts = training_counts(request)
        counts = counts[np.flatnonzero(np.diff(counts.indptr))].astype(np.float64)
        if previous := request.previous:
            n_init, (n_mixtures, n_topics) = 1, previous.mixture_topics.shape
            tied, prior, earlier = previous.tied, previous.word_prior, previous.expected_counts()
        else:
            n_init = validation.whole_number("n_init", self.n_init, most=1000)
            n_mixtures = n_topics = validation.whole_number("n_components", self.n_components)
            if not (tied := self.n_mixtures is None):
                n_mixtures = validation.whole_number("n_mixtures", self.n_mixtures)
            prior, earlier = validation.prior("topic_word_prior", self.topic_word_prior), None
        require_memory(
            BYTES_A_CELL * n_init * (n_mixtures + n_topics) * (sum(counts.shape) + n_topics),
            f"A model of {n_mixtures:,} mixtures and {n_topics:,} topics",
            "ask for fewer of them, or fewer restarts",
        )
        problem = TopicMixtureProblem(counts, n_mixtures, n_topics, tied, prior, earlier)
        seeds = request.rng.integers(2**63, size=n_init).tolist()
        restarts = [TopicMixtureRestart(problem, seed) for seed in seeds]
        budget = request.settings.budget(optimises=True)
        return Plan(restarts, budget, partial(self._finish, restarts, request))

    def _finish(
        self, restarts: list[TopicMixtureRestart], request: FitRequest[SharedTopics], run: Run
    ) -> Outcome[SharedTopics]:
        best, counts = restarts[run.ranking[0]], as_counts(request.items)
        (sizes, vectors, topics), tied = best.statistics(), best.problem.tied
        if not request.previous:
            rows = np.argsort(-sizes, kind="stable")
            columns = rows if tied else np.argsort(-topics.sum(axis=1), kind="stable")
            sizes, vectors, topics = sizes[rows], vectors[rows][:, columns], topics[columns]
        model = SharedTopics(
            history=History.of(self, run.position.led_by(run.ranking[0])),
            word_counts=sparse.csr_array(topics),
            sizes=topics.sum(axis=1),
            n_docs=round(sizes.sum()),
            mixture_sizes=sizes,
            mixture_topics=vectors,
            word_prior=best.problem.prior,
            tied=tied,
        )
        return with_novelty(
            model,
            request,
            lambda rows, _: model.left_out_fits(counts[rows]),
            _NOVELTY_ROWS,
            labels_=model.explain(counts, request.threads).shares.argmax(axis=1),
        )

    def _read(self, archive: Archive) -> SharedTopics:
        return SharedTopics.from_archive(archive)

    def _adopt(self, model: SharedTopics) -> None:
        super()._adopt(model)
        self.mixture_weights_, self.mixture_topic_ = model.mixture_weights, model.mixing_vectors()
        self.topic_word_prior_, self._n_features_out = model.word_prior, model.n_components
