"""The Dirichlet-process mixture of word distributions."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.fitted import generating
from stickbreak.fitted.documents.word_clusters import WordClusters
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL
from stickbreak.fitted.items import as_counts
from stickbreak.inference.dp_mixture.many_documents import ManyDocuments, are_many
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, PartitionSampler
from stickbreak.inference.dp_mixture.word_components import WordComponents
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.structure import Structure
from stickbreak.memory import require_memory
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, lookup, parameters
from stickbreak.models.bases.dp_mixture import Consensus
from stickbreak.models.bases.mixture import with_novelty
from stickbreak.models.bases.word_counts import training_counts
from stickbreak.models.bases.word_mixture import WordMixture, settled, updated
from stickbreak.storage import Archive

_USUAL_LENGTH = 10


@parameters
class DPMultinomialMixture(WordMixture):
    """A Dirichlet-process mixture of unigram models: one cluster a document, however many.

    A stick is broken, with `concentration`, into weights for endlessly many clusters, each a
    distribution over words from Dirichlet(`word_prior`). Each document draws one cluster, and
    then all of its words from that.

    Parameters
    ----------
    concentration : float
    word_prior : float, array of shape (n_words,), or None
        Per word. By default it is proportional to the square root of a word's frequency, with a
        mean that is 0.05 for short texts and grows with their length.
    word_prior_scale : float
        Multiplies that default. Larger gives fewer, broader clusters.
    n_components_init : int
        The number of clusters to start from. Greedy splits and merges during burn-in, which are
        not exact, make the result nearly independent of it.
    moves : sequence of "gibbs" and "split_merge", or None for both
    learn_priors : bool
        Sample the concentration, from the value given, under a Gamma(1, rate 0.1) prior; and
        let the data raise the default word prior up to threefold.
    max_iter, tol, max_time, n_jobs, random_state
        As for `LDA`. Sweeps use several threads from about 50,000 documents.

    Attributes
    ----------
    labels_, probabilities_ : arrays of shape (n_docs,)
        Each document's likeliest cluster, and the share of the samples in which it is there.
    components_, topic_word_ : arrays of shape (n_components_, n_words)
        Word counts averaged over the samples, plus the prior; and the same as probabilities.
        New documents are scored with these, which approximates averaging their scores.
    weights_ : array of shape (n_components_,)
        Each cluster's share of the documents, largest first.
    n_clusters_distribution_ : Series
        The share of the samples with each number of clusters.
    n_major_interval_ : (int, int)
        The range that holds 90% of this one chain's numbers of major clusters.
    concentration_, word_prior_, n_components_, n_iter_, stop_reason_, trace_
    """

    _: KW_ONLY
    concentration: float = 1.0
    word_prior: ArrayLike | None = None
    word_prior_scale: float = 1.0
    n_components_init: int = 300
    moves: Sequence[str] | None = None
    learn_priors: bool = True
    max_iter: int = 500
    tol: float = 1e-3
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    @property
    def mean_word_prior_(self) -> float:
        return float(self.word_prior_.mean())

    def sample(
        self,
        n_samples: int = 1,
        *,
        mean_length: float | None = None,
        n_features: int | None = None,
        random_state: validation.RandomState = None,
    ) -> tuple[CountMatrix, Ints]:
        """Generate documents; return their sparse word counts and their clusters.

        Lengths are Poisson, by default with the fitted mean, or else 10. A fitted model uses its
        clusters. Given `n_features`, sticks are broken and clusters drawn from the given priors.
        """
        rng = self._generator(random_state)
        if n_features is None:
            model = fitted_model(self, or_give="n_features")
            words, labels = model.generate(n_samples, mean_length, rng)
            return self._form.as_given(words), labels
        lengths = generating.draw_lengths(n_samples, mean_length, _USUAL_LENGTH, rng)
        labels = generating.break_sticks(len(lengths), self.concentration, rng)
        n_clusters, n_words = labels.max() + 1, validation.whole_number("n_features", n_features)
        require_memory(BYTES_A_CELL * n_clusters * n_words, "This sample", "use fewer words")
        rows = rng.dirichlet(self._prior_for(np.ones(n_words), lengths.mean()), n_clusters)
        words = generating.draw_words(rows, labels.repeat(lengths), lengths, rng)
        return self._form.as_given(words), labels

    def _start(self, request: FitRequest[WordClusters]) -> PartitionSampler:
        counts = training_counts(request)
        components = self._word_components(counts, request.previous)
        if are_many(words := components.tokens):
            components = ManyDocuments(
                words, components.least_prior, components.anchors, components.learns
            )
        labels = request.rng.integers(self._n_first_clusters(counts), size=counts.shape[0])
        return self._sampler_from(components, labels, request)

    def _plan(self, request: FitRequest[WordClusters]) -> Plan[WordClusters]:
        counts = as_counts(request.items)
        rows = np.flatnonzero(np.diff(counts.indptr))  # An empty document says nothing.
        sampler = self._start(replace(request, items=validation.word_counts(counts[rows])))
        budget = request.settings.budget(stride=SEARCH_EVERY)
        return Plan([sampler], budget, partial(self._finish, sampler, rows, request))

    def _finish(
        self, sampler: PartitionSampler, rows: Ints, request: FitRequest[WordClusters], run: Run
    ) -> Outcome[WordClusters]:
        words = cast(WordComponents, sampler.components)
        counts, pooled = as_counts(request.items), request.screening.structure is Structure.NONE
        found, worded = Consensus.of(sampler, run, pooled), counts[rows]
        if request.previous:
            found = updated(found, words.anchors, worded, request.screening.least_new)
        clusters = partial(self._word_clusters, sampler, words, worded, request.previous, run)
        model, found, chosen = settled(clusters, found, worded, len(words.anchors), request.threads)

        labels = np.full(counts.shape[0], model.weights.argmax())
        probabilities, left_out = np.full(len(labels), model.weights.max()), np.zeros(len(labels))
        labels[rows], left_out[rows] = chosen, found.left_out
        probabilities[rows] = found.memberships[np.arange(len(rows)), chosen]
        return with_novelty(
            model, request, lookup(left_out), labels_=labels, probabilities_=probabilities
        )

    def _read(self, archive: Archive) -> WordClusters:
        return WordClusters.from_archive(archive)
