"""A finite mixture of N-gram language models."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from stickbreak import validation
from stickbreak.arrays import Array, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.inference.em import annealing
from stickbreak.inference.em.ngram_em import NGramProblem, NGramRestart
from stickbreak.inference.em.ngram_index import Sequences
from stickbreak.inference.em.ngram_models import MAX_ORDER, NGramModels, NGramSmoothing
from stickbreak.inference.schedule import FitPosition
from stickbreak.kernels.smoothing import presence, witten_bell_mass
from stickbreak.memory import require_memory
from stickbreak.models import ngram_sampling, token_lists
from stickbreak.models.count_model import BYTES_A_CELL
from stickbreak.models.mixture import Mixture
from stickbreak.models.token_lists import Token, Vocabulary, numbered
from stickbreak.storage import Archive

_BYTES_AN_EVENT = 100  # For each order, while the grams are numbered.


class NGramMixture(Mixture):
    """A given number of clusters, each with its own N-gram model, and one cluster a document.

    A document draws its cluster from `weights_`. Starting from `order - 1` start symbols, it then
    draws each word given the symbols before it, until it draws the end symbol.

    X is a list of documents, each a list of strings or whole numbers. In new documents, tokens
    outside `vocabulary_` are dropped, so probabilities sum to 1 over the sequences of known words.
    `score_samples` is the exact log probability of those words and of the end.

    Parameters
    ----------
    n_components : int
        The number of clusters. One that empties is dropped. With labels there is one a class.
    order : int
        From 1, for single words, to 4.
    assignment : "soft" or "hard"
        EM, or Viterbi-style training that gives each document to its likeliest cluster.
    smoothing : "witten-bell" or "additive"
        Interpolation with ever shorter histories, or `pseudo_count` added to every count.
    pseudo_count : float
    init : "anneal" or "documents"
        Anneal on single words and then leave each document out of its own cluster, for 60
        iterations in all; or start EM from one random document a cluster.
    n_init : int
        Restarts. The one with the best leave-one-document-out likelihood is kept.
    max_iter : int
        The most iterations, with those of `init`.
    tol : float
        EM ends once the log likelihood changes by less than this fraction and no hard label
        changes. With 0, all `max_iter` iterations run.
    max_time : float or None
        Seconds after which to stop. Results then depend on the machine's speed.
    n_jobs : int or None
        Threads; -1 is all cores. It never changes the result.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    vocabulary_ : dict
        Each token's column.
    components_ : array of shape (n_components_, n_words)
        Each cluster's expected counts of single words, plus their smoothing.
    topic_word_ : array of shape (n_components_, n_words)
        The same, with rows that sum to 1.
    weights_ : array of shape (n_components_,)
        Each cluster's share of the documents: largest first, or in the order of `classes_`.
    classes_ : array of shape (n_components_,)
        The labels in `y`, sorted; without labels, the clusters' numbers.
    labels_ : array of shape (n_docs,)
        Of the documents last fitted: as given, or else predicted. A saved model leaves it out.
    n_components_, n_iter_ : int
    stop_reason_ : "plateau", "max_iter", "max_time" or "interrupt"
    trace_ : DataFrame
        Every iteration of every restart; `chain` 0 is the one kept. `log_likelihood` is per word
        or end symbol, `objective` adds the penalty of additive smoothing, and EM is `phase` 2.
    """

    _priors = ("pseudo_count",)

    def __init__(
        self,
        n_components: int = 10,
        *,
        order: int = 1,
        assignment: str = "soft",
        smoothing: str = "witten-bell",
        pseudo_count: float = 0.1,
        init: str = "anneal",
        n_init: int = 5,
        max_iter: int = 200,
        tol: float = 1e-4,
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.n_components = n_components
        self.order = order
        self.assignment = assignment
        self.smoothing = smoothing
        self.pseudo_count = pseudo_count
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to token lists. `y` may give each one's class, with -1 or None where it is unknown.

        After Ctrl-C the estimator holds the fit so far, and KeyboardInterrupt is raised.
        """
        self._fit(X, Hooks(), y)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more documents, and add their new tokens. The first call fits.

        Earlier documents keep their assignments, which approximates a fit to all of them. The
        clusters keep their order. If it fails, the model is as it was.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        self._partial_fit(X, Hooks(), y)
        return self

    def extend_vocabulary(self, n: int) -> Self:
        """Add `n` words that no fitted document holds, as the last columns.

        If every token is its own column, so are these. Otherwise they are nameless, and None in
        samples, until `partial_fit` meets new tokens.
        """
        check_is_fitted(self)
        n_words = self.n_features_in_ + validation.whole_number("n", n, 0, 2**30)
        require_memory(BYTES_A_CELL * self.n_components_ * n_words, "This vocabulary", "add fewer")
        smoothing = self._models.smoothing._replace(n_outcomes=n_words + 1)
        vocabulary = numbered(n_words) if self._is_numbered() else self.vocabulary_
        self._adopt(replace(self._models, smoothing=smoothing), vocabulary)
        return self

    def predict(self, X: Any) -> Array:
        """Return each document's likeliest cluster, as one of `classes_`."""
        best = super().predict(X)
        return np.asarray(self.classes_[best])

    def sample(
        self,
        n_samples: int = 1,
        *,
        mean_length: float | None = None,
        transitions: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        n_features: int | None = None,
        random_state: validation.RandomState = None,
    ) -> tuple[list[list[Token | None]], Array]:
        """Generate documents; return their token lists and their clusters.

        Each runs to its end symbol. With `mean_length`, lengths are Poisson instead, and a
        cluster's texts are joined and cut to them.

        In place of a fit, give `transitions`, whose entry [k, *history, outcome] is a probability,
        with the start and end symbols last on each axis; or give `n_features`, to draw those from
        Dirichlet(`pseudo_count`). Tokens are then numbers, and `weights` are equal unless given.
        """
        if transitions is None and n_features is None:
            documents, clusters = self._draw(n_samples, mean_length, random_state, weights)
            tokens, clusters = list(self.vocabulary_), self.classes_[clusters]
            names = np.array(tokens + [None] * (self.n_features_in_ - len(tokens)), object)
            words = names[documents.words]
        else:
            order, rng = self._order(), self._generator(random_state)
            if transitions is None:
                given = self.n_components, n_features, self.pseudo_count
                transitions = ngram_sampling.draw_transitions(*given, order, rng)
                mean_length = ngram_sampling.USUAL_LENGTH if mean_length is None else mean_length
            models = ngram_sampling.given_models(transitions, order)
            documents, clusters = ngram_sampling.draw_documents(
                models, weights, n_samples, mean_length, rng
            )
            words = documents.words
        return [
            part.tolist() for part in np.split(words, documents.lengths.cumsum()[:-1])
        ], clusters

    def _generate(
        self, n_samples: int, mean_length: float | None, random_state: validation.RandomState
    ) -> tuple[Ints, Ints, Ints, tuple[int, ...]]:
        (words, lengths), clusters = self._draw(n_samples, mean_length, random_state, None)
        return lengths, words, clusters.repeat(lengths), self.components_.shape

    def _draw(
        self, n: int, mean_length: float | None, seed: validation.RandomState, weights: Any
    ) -> tuple[Sequences, Ints]:
        check_is_fitted(self, msg="Fit %(name)s first, or give transitions or n_features.")
        shares, rng = self.weights_ if weights is None else weights, self._generator(seed)
        return ngram_sampling.draw_documents(
            self._models, shares, n, mean_length, rng, self._mean_length
        )

    def _optimises(self) -> bool:
        return True

    def _order(self) -> int:
        return validation.whole_number("order", self.order, most=MAX_ORDER)

    def _smoothing(self, n_words: int) -> NGramSmoothing:
        method = validation.one_of("smoothing", self.smoothing, ("witten-bell", "additive"))
        prior = validation.prior("pseudo_count", self.pseudo_count)
        return NGramSmoothing(n_words + 1, method == "witten-bell", prior)

    def _fit(self, X: Any, hooks: Hooks, y: Any = None) -> None:
        if isinstance(X, Corpus):
            documents, vocabulary = Sequences(X.words, X.passage_lengths), numbered(X.n_words)
        else:
            documents, vocabulary = token_lists.learn(X, {})
        labels, classes = token_lists.read_labels(y, len(documents.lengths))
        n_clusters = validation.whole_number("n_components", self.n_components)
        n_clusters = n_clusters if classes is None else len(classes)
        smoothing = self._smoothing(len(vocabulary))
        models, shares, place = self._train(documents, labels, n_clusters, smoothing, None, hooks)
        if classes is None:
            sizes = shares.sum(axis=0)
            kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
            models, shares = replace(models, row_counts=models.row_counts[:, kept]), shares[:, kept]
        self.classes_ = np.arange(shares.shape[1]) if classes is None else classes
        self._conclude(models, vocabulary, documents, labels, shares, place)
        self._set_scale(documents, updating=False)
        if place.reason == "interrupt":
            raise KeyboardInterrupt

    def _partial_fit(self, X: Any, hooks: Hooks, y: Any = None) -> None:
        check_is_fitted(self)
        if isinstance(X, Corpus):
            documents, vocabulary = self._new_data(X), self.vocabulary_
        else:
            documents, vocabulary = token_lists.learn(X, self.vocabulary_)
        labels, _ = token_lists.read_labels(y, len(documents.lengths), self.classes_)
        n_words = max(self.n_features_in_, len(vocabulary))
        smoothing = self._models.smoothing._replace(n_outcomes=n_words + 1)
        models, shares, place = self._train(
            documents, labels, self.n_components_, smoothing, self._models, hooks
        )
        if place.reason == "interrupt":
            raise KeyboardInterrupt
        self._conclude(models, vocabulary, documents, labels, shares, place)
        self._set_scale(documents, updating=True)

    def _train(
        self,
        documents: Sequences,
        labels: Ints,
        n_clusters: int,
        smoothing: NGramSmoothing,
        earlier: NGramModels | None,
        hooks: Hooks,
    ) -> tuple[NGramModels, Floats, FitPosition]:
        """Return the best restart's models, and every document's responsibilities in them."""
        order = self._order() if earlier is None else earlier.grams.order
        hard = validation.one_of("assignment", self.assignment, ("soft", "hard")) == "hard"
        anneal = validation.one_of("init", self.init, ("anneal", "documents")) == "anneal"
        n_init = validation.whole_number("n_init", self.n_init, most=1000)
        rng, rows = self._generator(), np.flatnonzero(documents.lengths)
        if not len(rows):
            raise InputError("X holds no words, so there is nothing to fit.")
        if earlier is None:
            token_lists.check_enough(len(rows), labels, labels[rows], n_clusters)
        n_events = len(documents.words) + len(rows) + (len(earlier.grams.rows) if earlier else 0)
        require_memory(
            order * n_events * _BYTES_AN_EVENT
            + BYTES_A_CELL * n_clusters * (n_init * len(rows) + smoothing.n_outcomes),
            f"A model of {n_clusters:,} clusters and {len(rows):,} documents at order {order}",
            "ask for fewer clusters or restarts, or a lower order",
        )
        problem = NGramProblem.of(
            documents.take(rows), labels[rows], n_clusters, order, smoothing, earlier, hard
        )
        require_memory(
            BYTES_A_CELL * n_clusters * len(problem.training.grams.gram_keys),
            f"A model of {n_clusters:,} clusters at order {order}",
            "ask for fewer clusters or a lower order",
        )
        seeds = rng.integers(2**63, size=1 if problem.is_guided else n_init).tolist()
        restarts = [NGramRestart(problem, anneal, seed) for seed in seeds]
        place, (best, *_) = self._run(restarts, hooks)
        shares = np.zeros((len(labels), n_clusters))
        shares[rows] = restarts[best].responsibilities()
        return problem.training.models(shares[rows]), shares, place.led_by(best)

    def _conclude(
        self,
        models: NGramModels,
        vocabulary: Vocabulary,
        documents: Sequences,
        labels: Ints,
        shares: Floats,
        place: FitPosition,
    ) -> None:
        self._adopt(models, vocabulary)
        self._record(place)
        self._shares = shares
        predicted = self._posterior(documents)[0].argmax(axis=1)
        self.labels_ = self.classes_[np.where(labels < 0, predicted, labels)]

    def _adopt(self, models: NGramModels, vocabulary: Vocabulary) -> None:
        counts, smoothing = models.symbol_counts(), models.smoothing
        sizes, word_counts = counts[:, 0], counts[:, 1:]  # Each document ends once.
        self._models, self.vocabulary_ = models, vocabulary
        self._word_counts = sparse.csr_array(word_counts)
        self._n_docs = round(sizes.sum())
        self._mean_length = float(word_counts.sum() / sizes.sum())
        self.n_components_, self.n_features_in_ = word_counts.shape
        self.weights_, self.pseudo_count_ = sizes / sizes.sum(), smoothing.pseudo_count
        masses = witten_bell_mass(presence(counts).sum(axis=1, keepdims=True))
        added = masses / smoothing.n_outcomes if smoothing.witten_bell else smoothing.pseudo_count
        self.components_ = word_counts + added
        self.topic_word_ = self.components_ / self.components_.sum(axis=1, keepdims=True)

    def _new_data(self, X: Any) -> Sequences:
        check_is_fitted(self)
        if isinstance(X, Sequences):
            return X
        if not isinstance(X, Corpus):
            return token_lists.encode(token_lists.token_lists(X), self.vocabulary_)
        if X.n_words != self.n_features_in_:
            raise InputError(
                f"The corpus has {X.n_words:,} words and the model has {self.n_features_in_:,}; "
                "encode it with the model's own vocabulary."
            )
        return Sequences(X.words, X.passage_lengths)

    def _lengths(self, data: Sequences) -> Floats:
        return data.lengths.astype(float)

    def _explain(self, X: Any) -> tuple[Floats, Floats]:
        return self._posterior(self._new_data(X))

    def _held_out_fits(self, X: Any, rows: Ints) -> Floats:
        """The log probability of some of the documents last fitted, each left out of the counts."""
        return self._posterior(self._new_data(X).take(rows), self._shares[rows])[1]

    def _posterior(
        self, documents: Sequences, left_out: Floats | None = None
    ) -> tuple[Floats, Floats]:
        if not len(documents.lengths):
            return np.zeros((0, self.n_components_)), np.zeros(0)
        with self._threads() as threads:
            scores = self._models.score(documents, threads, left_out)
        probabilities, fits = annealing.posterior(scores + annealing.log_weights(self.weights_))
        # No fitted document is empty, so an immediate end tells of the smoothing alone.
        probabilities[documents.lengths == 0] = self.weights_
        return probabilities, fits

    def _is_numbered(self) -> bool:
        return list(self.vocabulary_) == list(range(self.n_features_in_))

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest |= {
            "n_words": self.n_features_in_,
            "tokens": None if self._is_numbered() else list(self.vocabulary_),
            "classes": self.classes_.tolist(),
            "witten_bell": self._models.smoothing.witten_bell,
            "pseudo_count": self.pseudo_count_,
        }
        return Archive(manifest, arrays | self._models.to_arrays())

    def _take_up(self, archive: Archive) -> None:
        super()._take_up(archive)
        manifest, arrays = archive
        n_words, tokens, classes = int(manifest["n_words"]), manifest["tokens"], manifest["classes"]
        prior, (least, most) = float(manifest["pseudo_count"]), validation.PRIOR_RANGE
        if not (least <= prior <= most and n_words > 0):
            raise ValueError("a setting is out of range")
        require_memory(BYTES_A_CELL * (len(classes) + 4) * n_words, "This model")
        vocabulary = numbered(n_words) if tokens is None else {t: n for n, t in enumerate(tokens)}
        if tokens is not None and not len(vocabulary) == len(tokens) <= n_words:
            raise ValueError("the vocabulary is malformed")
        self.classes_ = token_lists.as_classes(classes)
        smoothing = NGramSmoothing(n_words + 1, bool(manifest["witten_bell"]), prior)
        self._adopt(NGramModels.from_arrays(arrays, len(classes), smoothing), vocabulary)
