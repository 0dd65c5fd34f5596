"""What the Dirichlet-process mixtures of texts share, with embeddings or without."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.documents.word_clusters import WordClusters
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL, enlarged
from stickbreak.fitted.history import History
from stickbreak.fitted.items import EmbeddedCounts
from stickbreak.fitted.partition import PartitionSummary
from stickbreak.fitted.protocol import FittedModel
from stickbreak.inference.anchors import Anchors, taken_over
from stickbreak.inference.dp_mixture.consensus import with_new_clusters, without_unchosen
from stickbreak.inference.dp_mixture.sampler import Components, PartitionSampler
from stickbreak.inference.dp_mixture.word_components import WordComponents
from stickbreak.inference.driver import Run
from stickbreak.inference.tokens import Tokens
from stickbreak.memory import require_memory, stretches
from stickbreak.models.base import FitRequest
from stickbreak.models.bases.dp_mixture import Consensus, DPMixture
from stickbreak.models.bases.word_counts import WordCountsMixin
from stickbreak.parallel.threads import Threads

_SHORT_TEXT_PRIOR = 0.05
_BURSTY_LENGTH = 80  # Tokens, from which a document's words are far from independent.


class WordMixture(WordCountsMixin[WordClusters], DPMixture[WordClusters]):
    word_prior: ArrayLike | None
    word_prior_scale: float
    n_components_init: int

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

    def _n_first_clusters(self, counts: CountMatrix) -> int:
        n_docs, n_words = counts.shape
        n = min(validation.whole_number("n_components_init", self.n_components_init), n_docs)
        require_memory(
            BYTES_A_CELL * n * n_words,
            f"A model of {n:,} clusters and {n_words:,} words",
            "start from fewer clusters or keep fewer words",
        )
        return n

    def _word_components(
        self, counts: CountMatrix, previous: WordClusters | None
    ) -> WordComponents:
        tokens = Tokens.from_counts(counts, n_blocks=1)
        if previous:
            anchors = Anchors.rounding(previous.word_counts, np.maximum(previous.sizes.round(), 1))
            anchors, prior = anchors.for_batch(previous.n_docs, tokens.n_docs), previous.word_prior
        else:
            anchors = Anchors.none(len(tokens.frequencies))
            prior = self._prior_for(tokens.frequencies, len(tokens.words) / tokens.n_docs)
        learns = self.learn_priors and self.word_prior is None and not previous
        return WordComponents(tokens, prior, anchors, learns)

    def _sampler_from(
        self, components: Components, labels: Ints, request: FitRequest[WordClusters]
    ) -> PartitionSampler:
        """`labels` count from the first slot that has no anchor."""
        earlier = request.previous.partition.concentration if request.previous else None
        labels = labels + len(components.anchor_sizes)
        return self._sampler(components, labels, self._possible_moves, earlier, request.rng)

    def _word_clusters(
        self,
        sampler: PartitionSampler,
        words: WordComponents,
        counts: CountMatrix,
        previous: WordClusters | None,
        run: Run,
        found: Consensus,
    ) -> WordClusters:
        word_counts: CountMatrix = sparse.csr_array(found.memberships.T @ counts)
        sizes, n_docs = np.asarray(found.memberships.sum(axis=0), float), counts.shape[0]
        if previous:
            word_counts = sparse.csr_array(word_counts + enlarged(previous.word_counts, len(sizes)))
            sizes[: previous.n_components] += previous.sizes
            n_docs += previous.n_docs
        factor = np.mean([sample.hyperparameters[0] for sample in sampler.samples])
        return WordClusters(
            history=History.of(self, run.position),
            word_counts=word_counts,
            sizes=sizes,
            n_docs=n_docs,
            word_prior=words.least_prior * factor,
            partition=PartitionSummary.of(found.concentration, sizes, found.sampled_sizes),
        )

    def _adopt(self, model: WordClusters) -> None:
        super()._adopt(model)
        self._show_partition(model.partition)
        self.word_prior_ = model.word_prior


def likeliest(model: FittedModel, items: CountMatrix | EmbeddedCounts, threads: Threads) -> Ints:
    parts = stretches(items.shape[0], model.n_components)
    return np.concatenate([model.explain(items[part], threads).shares.argmax(1) for part in parts])


def settled(
    clusters: Callable[[Consensus], WordClusters],
    found: Consensus,
    items: CountMatrix | EmbeddedCounts,
    n_anchored: int,
    threads: Threads,
) -> tuple[WordClusters, Consensus, Ints]:
    """Return clusters that are each some item's likeliest, their members, and those choices.

    Identical documents spread over many clusters, yet all choose the same.
    """
    while True:
        chosen = likeliest(model := clusters(found), items, threads)
        memberships = without_unchosen(found.memberships, chosen, n_anchored)
        if memberships.shape == found.memberships.shape:
            return model, found, chosen
        found = found._replace(memberships=memberships)


def updated(found: Consensus, anchors: Anchors, counts: CountMatrix, least_new: int) -> Consensus:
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
