"""The Dirichlet-process mixture of texts with embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Array, Floats, Ints, Singles
from stickbreak.fitted.documents.embedded_clusters import EmbeddedClusters
from stickbreak.fitted.documents.word_clusters import WordClusters
from stickbreak.fitted.items import EmbeddedCounts, as_embedded
from stickbreak.inference.dp_mixture.embedded.components import (
    EmbeddedComponents,
    Spheres,
)
from stickbreak.inference.dp_mixture.embedded.fixed_count import in_clusters
from stickbreak.inference.dp_mixture.embedded.frame import VectorFrame
from stickbreak.inference.dp_mixture.embedded.near_repeats import near_repeats
from stickbreak.inference.dp_mixture.embedded.tempering import usual_spheres
from stickbreak.inference.dp_mixture.sampler import SEARCH_EVERY, PartitionSampler
from stickbreak.inference.driver import Run
from stickbreak.inference.held_out.structure import Structure
from stickbreak.inference.moments import one_hot
from stickbreak.inference.tokens import Tokens
from stickbreak.kernels.mixtures.scores import score_left_out
from stickbreak.memory import stretches
from stickbreak.models.base import FitRequest, Outcome, Plan, fitted_model, lookup, parameters
from stickbreak.models.bases.dp_mixture import Consensus
from stickbreak.models.bases.mixture import with_novelty
from stickbreak.models.bases.word_mixture import WordMixture, likeliest, settled, updated
from stickbreak.models.support.inputs import CountsWithVectors
from stickbreak.storage import Archive
from stickbreak.table.repeats import Repeats

_PRIOR_SHARE, _PRIOR_ROWS = 0.025, 15  # The word prior is worth at least so many of the texts.
_ROWS_A_CELL, _MANY_ROWS = 5, 2000
_REASSIGNMENTS = 10


@parameters
class DPEmbeddedMixture(WordMixture):
    """A Dirichlet-process mixture of texts, by their words and their embeddings together.

    X is a pair: a matrix of word counts, and one of vectors. Once it is fitted, vectors alone will
    do. A cluster draws its words as in `DPMultinomialMixture`, and its vectors from a spherical
    Gaussian, whose variance all clusters share. The Gaussian is tempered, so `score_samples` is no
    normalised density. Of a few texts that nearly repeat each other only one is sampled, and the
    others follow it.

    Parameters
    ----------
    n_components : int or None
        If given, the detail rises until there are so many clusters, or they are cut or joined.
    effective_dimensions : float or None
        How many independent numbers a vector counts as. By default it follows from the rows.
    signal : float
        The share of the vectors' variance that is not noise. With 0 they are ignored.
    use_words : bool
        If not, the words only describe the clusters.
    standardise : bool
        If not, the vectors must have a mean of 0 and a mean squared length of 1 already.
    word_prior_scale : float
        Larger gives fewer, broader clusters, by the words and by the vectors.
    concentration : float
        It is never learned.
    word_prior, n_components_init, moves, learn_priors
    max_iter, tol, max_time, n_jobs, random_state
        As for `DPMultinomialMixture`, whose attributes it has, with `means_` and `covariances_`.
    """

    _form = CountsWithVectors()

    n_components: int | None = None
    _: KW_ONLY
    effective_dimensions: float | None = None
    signal: float = 1.0
    use_words: bool = True
    standardise: bool = True
    concentration: float = 1.0
    word_prior: ArrayLike | None = None
    word_prior_scale: float = 1.0
    n_components_init: int = 300
    moves: Sequence[str] | None = None
    learn_priors: bool = True
    max_iter: int = 500
    tol: float = 2e-3
    max_time: float | None = None
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    @property
    def means_(self) -> Floats:
        model = cast(EmbeddedClusters, fitted_model(self))
        return model.frame.restore(model.spheres.means)

    @property
    def covariances_(self) -> Floats:
        model = cast(EmbeddedClusters, fitted_model(self))
        width, variance = model.frame.width, model.spheres.variance * model.frame.radius**2
        return np.broadcast_to(np.eye(width) * variance / width, (model.n_components, width, width))

    def sample(
        self, n_samples: int = 1, *, random_state: validation.RandomState = None
    ) -> tuple[Array, Ints]:
        """Generate vectors from the fitted clusters; return them and their clusters."""
        n, rng = validation.whole_number("n_samples", n_samples), self._generator(random_state)
        items, labels = fitted_model(self).generate(n, None, rng)
        return as_embedded(items).vectors, labels

    def _prior_for(self, frequencies: Array, mean_length: float) -> Floats:
        """With the usual prior, any few texts that share rare words would make a cluster."""
        prior = super()._prior_for(frequencies, mean_length)
        if self.word_prior is not None or not self.signal:
            return prior
        least = max(_PRIOR_SHARE * frequencies.sum(), _PRIOR_ROWS * mean_length)
        least *= self.signal * self.word_prior_scale
        return np.asarray(
            np.minimum(prior * max(least / prior.sum(), 1), validation.PRIOR_RANGE[1])
        )

    def _no_spheres(self, vectors: Singles, width: int) -> Spheres:
        signal = validation.number("signal", self.signal, 0, 1)
        usual = usual_spheres(vectors, width, signal, self.use_words)
        if (given := self.effective_dimensions) is None:
            return usual._replace(n_effective=usual.n_effective / self.word_prior_scale**0.4)
        given = validation.number("effective_dimensions", given, 0)
        return usual._replace(n_effective=float(min(given, width)))

    def _frame(self, request: FitRequest[WordClusters]) -> VectorFrame:
        vectors = as_embedded(request.items).vectors
        if request.previous:
            return cast(EmbeddedClusters, request.previous).frame
        return (
            VectorFrame.of(vectors) if self.standardise else VectorFrame.identity(vectors.shape[1])
        )

    def _start(self, request: FitRequest[WordClusters]) -> PartitionSampler:
        vectors = self._frame(request)(as_embedded(request.items).vectors)
        return self._started(request, vectors, self._cells(request, vectors))

    def _cells(self, request: FitRequest[WordClusters], vectors: Singles) -> Ints:
        """Label each row by the nearest of some random rows."""
        n_cells = self._n_first_clusters(as_embedded(request.items).counts)
        n_cells = max(min(n_cells, len(vectors) // _ROWS_A_CELL), 1)
        centres = vectors[request.rng.choice(len(vectors), n_cells, replace=False)]
        parts = stretches(len(vectors), n_cells)
        return np.concatenate([(vectors[rows] @ centres.T).argmax(axis=1) for rows in parts])

    def _started(
        self, request: FitRequest[WordClusters], vectors: Singles, cells: Ints
    ) -> PartitionSampler:
        items, previous = as_embedded(request.items), cast(EmbeddedClusters, request.previous)
        words = self._word_components(items.counts, previous)
        if not self.use_words:
            words.tokens = Tokens.from_counts(items.without_words().counts, n_blocks=1)
        anchors = (
            previous.spheres if previous else self._no_spheres(vectors, items.vectors.shape[1])
        )
        learns = self.learn_priors and not previous
        wanted = self.n_components if self.effective_dimensions is None else None
        components = EmbeddedComponents(words, vectors, anchors, learns, wanted or 0)
        # If it were learned from few texts, it would grow until each had a cluster of its own.
        return replace(self._sampler_from(components, cells, request), keeps_concentration=True)

    def _plan(self, request: FitRequest[WordClusters]) -> Plan[WordClusters]:
        if self.n_components is not None:
            validation.whole_number("n_components", self.n_components)
        items, frame = as_embedded(request.items), self._frame(request)
        cells = self._cells(request, vectors := frame(items.vectors))
        repeats = near_repeats(items.counts, vectors, cells)
        kept = replace(request, items=items[repeats.kept])
        sampler = self._started(kept, vectors[repeats.kept], cells[repeats.kept])
        finish = partial(self._finish_embedded, sampler, repeats, frame, request)
        # With many rows the likelihood is steady, so a plateau shows in fewer sweeps.
        stride = SEARCH_EVERY // 2 if len(items) > _MANY_ROWS else SEARCH_EVERY
        return Plan([sampler], request.settings.budget(stride=stride), finish)

    def _finish_embedded(
        self,
        sampler: PartitionSampler,
        repeats: Repeats,
        frame: VectorFrame,
        request: FitRequest[WordClusters],
        run: Run,
    ) -> Outcome[WordClusters]:
        components = cast(EmbeddedComponents, sampler.components)
        items, previous, words = as_embedded(request.items), request.previous, components.words
        vectors = frame(items.vectors)
        variance = float(np.mean([sample.hyperparameters[1] for sample in sampler.samples]))

        def clusters(found: Consensus) -> EmbeddedClusters:
            by_words = self._word_clusters(sampler, words, items.counts, previous, run, found)
            spheres = components.anchors.adding(found.memberships, vectors)
            spheres = spheres._replace(variance=variance, n_effective=components.n_effective)
            return EmbeddedClusters.of(by_words, frame, spheres)

        is_pooled = request.screening.structure is Structure.NONE and not self.n_components
        found = Consensus.of(sampler, run, is_pooled).of_all(repeats)
        left_out = np.c_[found.left_out, _left_out_vectors(sampler)[repeats.stand_ins]]
        if self.n_components:
            found = self._with_count(self.n_components, clusters, found, items, vectors, request)
        elif previous:
            found = updated(found, words.anchors, items.counts, request.screening.least_new)
        n_kept = found.memberships.shape[1] if self.n_components else len(words.anchors)
        model, found, labels = settled(clusters, found, items, n_kept, request.threads)
        probabilities = found.memberships[np.arange(len(labels)), labels]
        return with_novelty(
            model, request, lookup(left_out), labels_=labels, probabilities_=probabilities
        )

    def _with_count(
        self,
        n: int,
        clusters: Callable[[Consensus], EmbeddedClusters],
        found: Consensus,
        items: EmbeddedCounts,
        vectors: Singles,
        request: FitRequest[WordClusters],
    ) -> Consensus:
        """Cut or join clusters, and move rows to their likeliest, until both leave n."""
        if request.previous:
            labels = likeliest(request.previous, items, request.threads)
            return found._replace(memberships=one_hot(labels, request.previous.n_components))
        moved, settled_labels = found.memberships.argmax(axis=1), None
        for _ in range(_REASSIGNMENTS):
            labels = in_clusters(n, moved, items.counts, vectors, self.signal, request.rng)
            model = clusters(found._replace(memberships=one_hot(labels)))
            moved = likeliest(model, items, request.threads)
            if len(np.unique(moved)) == model.n_components:
                settled_labels = labels
            if np.array_equal(moved, labels):
                break
        labels = labels if settled_labels is None else settled_labels
        by_size = np.argsort(-np.bincount(labels), kind="stable")
        return found._replace(memberships=one_hot(by_size.argsort()[labels]))

    def _read(self, archive: Archive) -> EmbeddedClusters:
        return EmbeddedClusters.from_archive(archive)


def _left_out_vectors(sampler: PartitionSampler) -> Floats:
    """The log density of each item's vector alone, given the other items."""
    words = sampler.family.words
    wordless = words._replace(item_starts=np.zeros_like(words.item_starts))
    family = sampler.family._replace(words=wordless)
    return score_left_out(family, sampler.partition, sampler.concentration)
