"""A finite mixture of N-gram language models."""

from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Array, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.documents.ngrams import NGrams, Token, numbered
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL
from stickbreak.fitted.generating import USUAL_LENGTH, draw_sequences
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_corpus
from stickbreak.inference.driver import Run
from stickbreak.inference.em.ngram_em import NGramProblem, NGramRestart
from stickbreak.inference.em.ngram_models import MAX_ORDER, NGramSmoothing
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, parameters
from stickbreak.models.bases.mixture import Mixture, with_novelty
from stickbreak.models.support.inputs import TokenLists, require_words
from stickbreak.models.support.labels import partial_labels
from stickbreak.models.support.ngram_transitions import draw_transitions, given_models
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive

_BYTES_AN_EVENT = 100  # For each order, while the grams are numbered.


@parameters
class NGramMixture(Mixture[NGrams]):
    """A given number of clusters, each with its own N-gram model, and one cluster a document.

    A document draws its cluster from `weights_`. Starting from `order - 1` start symbols, it then
    draws each word given the symbols before it, until it draws the end symbol.

    X is a list of documents, each a list of strings or whole numbers. In new documents, tokens
    outside `vocabulary_` are dropped, so probabilities sum to 1 over the sequences of known words.
    `score_samples` is the exact log probability of those words and of the end. In a fit, `y` may
    give each document's class, with -1 or None where it is unknown. `partial_fit` adds new tokens.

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

    n_components: int = 10
    _: KW_ONLY
    order: int = 1
    assignment: str = "soft"
    smoothing: str = "witten-bell"
    pseudo_count: float = 0.1
    init: str = "anneal"
    n_init: int = 5
    max_iter: int = 200
    tol: float = 1e-4
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    _form = TokenLists({}, 0)

    def extend_vocabulary(self, n: int) -> Self:
        """Add `n` words that no fitted document holds, as the last columns.

        If every token is its own column, so are these. Otherwise they are nameless, and None in
        samples, until `partial_fit` meets new tokens.
        """
        model, n = fitted_model(self), validation.whole_number("n", n, 0, 2**30)
        self._adopt(model.with_vocabulary_size(model.n_features + n))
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
        rng = self._generator(random_state)
        if transitions is None and n_features is None:
            model = fitted_model(self, or_give="transitions or n_features")
            documents, clusters = model.generate(n_samples, mean_length, rng, weights)
            return self._form.as_given(documents), model.classes[clusters]
        if transitions is None:
            transitions = draw_transitions(
                self.n_components, n_features, self.pseudo_count, self._order(), rng
            )
            mean_length = USUAL_LENGTH if mean_length is None else mean_length
        models = given_models(transitions, self._order())
        drawn = draw_sequences(models, weights, n_samples, mean_length, USUAL_LENGTH, rng)
        n_words = models.smoothing.n_outcomes - 1
        return TokenLists(numbered(n_words), n_words).as_given(drawn.items), drawn.components

    def _order(self) -> int:
        return validation.whole_number("order", self.order, most=MAX_ORDER)

    def _plan(self, request: FitRequest[NGrams]) -> Plan[NGrams]:
        corpus, previous = as_corpus(request.items), request.previous
        known = previous.classes if previous else None
        labels, classes = partial_labels(request.y, corpus.n_rows, known)
        hard = validation.one_of("assignment", self.assignment, ("soft", "hard")) == "hard"
        anneal = validation.one_of("init", self.init, ("anneal", "documents")) == "anneal"
        n_init = validation.whole_number("n_init", self.n_init, most=1000)
        k = validation.whole_number("n_components", self.n_components)
        k, rows = k if classes is None else len(classes), np.flatnonzero(corpus.row_lengths)
        require_words(len(rows))
        if previous:
            earlier, order = previous.models, previous.models.grams.order
            smoothing = earlier.smoothing._replace(n_outcomes=corpus.n_words + 1)
        else:
            _require_documents(labels, rows, k)
            earlier, order = None, self._order()
            method = validation.one_of("smoothing", self.smoothing, ("witten-bell", "additive"))
            prior = validation.prior("pseudo_count", self.pseudo_count)
            smoothing = NGramSmoothing(corpus.n_words + 1, method == "witten-bell", prior)

        job = f"A model of {k:,} clusters and {len(rows):,} documents at order {order}"
        cure = "ask for fewer clusters or restarts, or a lower order"
        n_events = len(corpus.words) + len(rows) + (len(earlier.grams.rows) if earlier else 0)
        n_cells = k * (n_init * len(rows) + smoothing.n_outcomes)
        require_memory(_BYTES_AN_EVENT * order * n_events + BYTES_A_CELL * n_cells, job, cure)
        problem = NGramProblem.of(
            corpus.take(rows), labels[rows], k, order, smoothing, earlier, hard
        )
        require_memory(BYTES_A_CELL * k * len(problem.training.grams.gram_keys), job, cure)
        seeds = request.rng.integers(2**63, size=1 if problem.is_guided else n_init).tolist()
        restarts = [NGramRestart(problem, anneal, seed) for seed in seeds]
        budget = request.settings.budget(optimises=True)
        return Plan(restarts, budget, partial(self._finish, restarts, labels, classes, request))

    def _finish(
        self,
        restarts: list[NGramRestart],
        labels: Ints,
        classes: Array | None,
        request: FitRequest[NGrams],
        run: Run,
    ) -> Outcome[NGrams]:
        assert isinstance(request.form, TokenLists)
        best, corpus = restarts[run.ranking[0]], as_corpus(request.items)
        models = best.problem.training.models(responsibilities := best.responsibilities())
        shares = np.zeros((corpus.n_rows, responsibilities.shape[1]))
        shares[corpus.row_lengths > 0] = responsibilities
        if classes is None:  # Largest first, and without those that emptied.
            sizes = shares.sum(axis=0)
            kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
            models, shares = replace(models, row_counts=models.row_counts[:, kept]), shares[:, kept]
            classes = np.arange(len(kept))
        model = NGrams(
            history=History.of(self, run.position.led_by(run.ranking[0])),
            models=models,
            vocabulary=request.form.vocabulary,
            classes=classes,
        )

        def left_out_fits(rows: Ints, threads: Threads) -> Floats:
            return model.explain_without(corpus.take(rows), shares[rows], threads).log_fits

        predicted = model.explain(corpus, request.threads).shares.argmax(axis=1)
        found = classes[np.where(labels < 0, predicted, labels)]
        return with_novelty(model, request, left_out_fits, labels_=found)

    def _read(self, archive: Archive) -> NGrams:
        return NGrams.from_archive(archive)

    def _adopt(self, model: NGrams) -> None:
        super()._adopt(model)
        self._form = TokenLists(model.vocabulary, model.n_features)
        self.vocabulary_, self.classes_ = model.vocabulary, model.classes
        self.components_, self.pseudo_count_ = model.pseudo_counts(), model.priors["pseudo_count"]
        self.topic_word_ = self.components_ / self.components_.sum(axis=1, keepdims=True)


def _require_documents(labels: Ints, rows_with_words: Ints, n_clusters: int) -> None:
    if np.setdiff1d(labels[labels >= 0], labels[rows_with_words]).size:
        raise InputError("All the documents of one class are empty; add some, or drop its label.")
    if n_clusters > (n_docs := len(rows_with_words)):
        raise InputError(
            f"{n_clusters:,} clusters need as many documents with words, and there "
            f"{'is' if n_docs == 1 else 'are'} {n_docs:,}; ask for fewer clusters."
        )
