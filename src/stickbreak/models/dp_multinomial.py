"""The Dirichlet-process mixture of word distributions."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted import generating
from stickbreak.fitted.documents.word_clusters import WordClusters
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL, enlarged
from stickbreak.fitted.history import History
from stickbreak.fitted.items import as_counts
from stickbreak.fitted.partition import PartitionSummary
from stickbreak.inference.anchors import Anchors, taken_over
from stickbreak.inference.dp_mixture.consensus import with_new_clusters, without_unchosen
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, PartitionSampler
from stickbreak.inference.dp_mixture.word_components import WordComponents
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.structure import Structure
from stickbreak.inference.tokens import Tokens
from stickbreak.memory import require_memory, stretches
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, lookup, parameters
from stickbreak.models.bases.dp_mixture import Consensus, DPMixture
from stickbreak.models.bases.mixture import with_novelty
from stickbreak.models.bases.word_counts import WordCountsMixin, training_counts
from stickbreak.storage import Archive

_SHORT_TEXT_PRIOR = 0.05
_BURSTY_LENGTH = 80  # Tokens, from which a document's words are far from independent.
_USUAL_LENGTH = 10


@parameters
class DPMultinomialMixture(WordCountsMixin[WordClusters], DPMixture[WordClusters]):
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
        As for `LDA`. Sweeps run on one thread, and predictions on `n_jobs`.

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

    def _prior_for(self, frequencies: Array, mean_length: float) -> Floats:
        if self.word_prior is not None:
            given = np.asarray(self.word_prior, object)
            if given.shape not in ((), frequencies.shape):
                raise InputError("word_prior must be one number, or one for each word.")
            values = [validation.prior("word_prior", value) for value in given.ravel()]
            return np.broadcast_to(values, frequencies.shape).copy()
        # A long document repeats its own words, which a small prior takes for a cluster's mark.
        x = mean_length / _BURSTY_LENGTH
        mean = _SHORT_TEXT_PRIOR + x**3 / (1 + x**2)
        mean *= validation.number("word_prior_scale", self.word_prior_scale, 1e-4, 1e4)
        roots = np.sqrt(np.maximum(frequencies, 1))
        return np.asarray(np.minimum(roots * (mean / roots.mean()), validation.PRIOR_RANGE[1]))

    def _start(self, request: FitRequest[WordClusters]) -> PartitionSampler:
        tokens = Tokens.from_counts(training_counts(request), n_blocks=1)
        n_docs, n_words, previous = tokens.n_docs, len(tokens.frequencies), request.previous
        n_fresh = min(validation.whole_number("n_components_init", self.n_components_init), n_docs)
        require_memory(
            BYTES_A_CELL * n_fresh * n_words,
            f"A model of {n_fresh:,} clusters and {n_words:,} words",
            "start from fewer clusters or keep fewer words",
        )
        if previous:
            anchors = Anchors.rounding(previous.word_counts, np.maximum(previous.sizes.round(), 1))
            anchors, prior = anchors.for_batch(previous.n_docs, n_docs), previous.word_prior
        else:
            anchors = Anchors.none(n_words)
            prior = self._prior_for(tokens.frequencies, len(tokens.words) / n_docs)
        learns = self.learn_priors and self.word_prior is None and not previous
        components = WordComponents(tokens, prior, anchors, learns)
        labels = len(anchors) + request.rng.integers(n_fresh, size=n_docs)
        earlier = previous.partition.concentration if previous else None
        return self._sampler(components, labels, self._possible_moves, earlier, request.rng)

    def _plan(self, request: FitRequest[WordClusters]) -> Plan[WordClusters]:
        counts = as_counts(request.items)
        rows = np.flatnonzero(np.diff(counts.indptr))  # An empty document says nothing.
        sampler = self._start(replace(request, items=validation.word_counts(counts[rows])))
        budget = request.settings.budget(stride=SEARCH_EVERY)
        return Plan([sampler], budget, partial(self._finish, sampler, rows, request))

    def _finish(
        self, sampler: PartitionSampler, rows: Ints, request: FitRequest[WordClusters], run: Run
    ) -> Outcome[WordClusters]:
        counts, pooled = as_counts(request.items), request.screening.structure is Structure.NONE
        found, n_anchored = Consensus.of(sampler, run, pooled), sampler.partition.n_anchored
        worded = counts[rows]
        if request.previous:
            assert isinstance(sampler.components, WordComponents)
            found = _updated(found, sampler.components.anchors, worded, request.screening.least_new)
        while True:  # Identical documents spread over many clusters, yet all choose the same.
            model = self._clusters(sampler, found, worded, request.previous, run)
            parts = stretches(len(rows), model.n_components)
            chosen = np.concatenate(
                [model.explain(worded[part], request.threads).shares.argmax(1) for part in parts]
            )
            memberships = without_unchosen(found.memberships, chosen, n_anchored)
            if memberships.shape == found.memberships.shape:
                break
            found = found._replace(memberships=memberships)

        labels = np.full(counts.shape[0], model.weights.argmax())
        probabilities, left_out = np.full(len(labels), model.weights.max()), np.zeros(len(labels))
        labels[rows], left_out[rows] = chosen, found.left_out
        probabilities[rows] = found.memberships[np.arange(len(rows)), chosen]
        return with_novelty(
            model, request, lookup(left_out), labels_=labels, probabilities_=probabilities
        )

    def _clusters(
        self,
        sampler: PartitionSampler,
        found: Consensus,
        counts: CountMatrix,
        previous: WordClusters | None,
        run: Run,
    ) -> WordClusters:
        assert isinstance(sampler.components, WordComponents)
        word_counts: CountMatrix = sparse.csr_array(found.memberships.T @ counts)
        sizes, n_docs = np.asarray(found.memberships.sum(axis=0), float), counts.shape[0]
        if previous:
            word_counts = sparse.csr_array(word_counts + enlarged(previous.word_counts, len(sizes)))
            sizes[: previous.n_components] += previous.sizes
            n_docs += previous.n_docs
        factor = np.mean([sample.hyperparameters for sample in sampler.samples])
        return WordClusters(
            history=History.of(self, run.position),
            word_counts=word_counts,
            sizes=sizes,
            n_docs=n_docs,
            word_prior=sampler.components.least_prior * factor,
            partition=PartitionSummary.of(found.concentration, sizes, found.sampled_sizes),
        )

    def _read(self, archive: Archive) -> WordClusters:
        return WordClusters.from_archive(archive)

    def _adopt(self, model: WordClusters) -> None:
        super()._adopt(model)
        self._show_partition(model.partition)
        self.word_prior_ = model.word_prior


def _updated(found: Consensus, anchors: Anchors, counts: CountMatrix, least_new: int) -> Consensus:
    """Settle which clusters an update adds, and give the earlier ones their full sizes again."""
    taken = taken_over(anchors.counts, sparse.csr_array(found.memberships.T @ counts))
    unweighed = anchors.sizes - anchors.weighted_sizes
    return found._replace(
        memberships=with_new_clusters(found.memberships, taken, least_new),
        sampled_sizes=[
            sizes + np.pad(unweighed, (0, len(sizes) - len(anchors)))
            for sizes in found.sampled_sizes
        ],
    )
