"""The Dirichlet-process mixture of word distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted, validate_data

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.dp_mixture.sampler import PartitionSampler
from stickbreak.inference.dp_mixture.word_components import WordComponents, score_documents
from stickbreak.inference.driver import Hooks
from stickbreak.inference.tokens import Tokens
from stickbreak.memory import require_memory
from stickbreak.models import generating
from stickbreak.models.count_model import BYTES_A_CELL, CountModel, enlarged
from stickbreak.models.dp_mixture import DPMixture, sizes_of
from stickbreak.storage import Archive, checked

_SHORT_TEXT_PRIOR = 0.05
_BURSTY_LENGTH = 80  # Tokens, from which a document's words are far from independent.
_USUAL_LENGTH = 10
_ROWS_AT_ONCE = 50_000


class DPMultinomialMixture(CountModel, DPMixture):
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

    _priors = "concentration", "mean_word_prior"

    def __init__(
        self,
        *,
        concentration: float = 1.0,
        word_prior: ArrayLike | None = None,
        word_prior_scale: float = 1.0,
        n_components_init: int = 300,
        moves: Sequence[str] | None = None,
        learn_priors: bool = True,
        max_iter: int = 500,
        tol: float = 1e-3,
        max_time: float | None = None,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.concentration = concentration
        self.word_prior = word_prior
        self.word_prior_scale = word_prior_scale
        self.n_components_init = n_components_init
        self.moves = moves
        self.learn_priors = learn_priors
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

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
        lengths, words, labels, n_words = self._generate_rows(
            n_samples, mean_length, random_state, n_features
        )
        return generating.tally(lengths, words, n_words), labels

    def _generate_rows(
        self,
        n_samples: int,
        mean_length: float | None,
        random_state: validation.RandomState,
        n_features: int | None,
    ) -> tuple[Ints, Ints, Ints, int]:
        rng = self._generator(random_state)
        if n_features is None:
            check_is_fitted(self, msg="Fit %(name)s first, or give n_features.")
        usual = self._mean_length if n_features is None else _USUAL_LENGTH
        lengths = generating.draw_lengths(
            n_samples, usual if mean_length is None else mean_length, rng
        )
        if n_features is None:
            labels = rng.choice(self.n_components_, len(lengths), p=self.weights_)
            rows = self.topic_word_
        else:
            labels = generating.break_sticks(
                len(lengths), validation.prior("concentration", self.concentration), rng
            )
            n_words = validation.whole_number("n_features", n_features)
            n_clusters = labels.max() + 1
            require_memory(BYTES_A_CELL * n_clusters * n_words, "This sample", "use fewer words")
            rows = rng.dirichlet(self._prior_for(np.ones(n_words), lengths.mean()), n_clusters)
        return (
            lengths,
            generating.draw_choices(rows, labels.repeat(lengths), rng),
            labels,
            rows.shape[1],
        )

    def _generate(
        self, n_samples: int, mean_length: float | None, random_state: validation.RandomState
    ) -> tuple[Ints, Ints, Ints, tuple[int, ...]]:
        lengths, words, labels, _ = self._generate_rows(n_samples, mean_length, random_state, None)
        return lengths, words, labels.repeat(lengths), self.topic_word_.shape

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
        return _by_frequency(frequencies, mean)

    def _new_chain(self, X: Any) -> PartitionSampler:
        return self._start(self._counts(X), updating=False)

    def _start(self, counts: CountMatrix, updating: bool) -> PartitionSampler:
        tokens, (n_docs, n_words) = Tokens.from_counts(counts, n_blocks=1), counts.shape
        n_fresh = min(validation.whole_number("n_components_init", self.n_components_init), n_docs)
        require_memory(
            BYTES_A_CELL * n_fresh * n_words,
            f"A model of {n_fresh:,} clusters and {n_words:,} words",
            "start from fewer clusters or keep fewer words",
        )
        if updating:
            anchors = Anchors.rounding(self._word_counts, np.maximum(self._sizes.round(), 1))
            prior = self.word_prior_
            if self.word_prior is None:  # New words have frequencies too by now.
                prior = _by_frequency(
                    tokens.frequencies + self._word_counts.sum(axis=0), prior.mean()
                )
        else:
            anchors = Anchors.none(n_words)
            prior = self._prior_for(tokens.frequencies, len(tokens.words) / n_docs)
        rng = self._generator()
        learns = self.learn_priors and self.word_prior is None and not updating
        labels = len(anchors) + rng.integers(n_fresh, size=n_docs)
        components = WordComponents(tokens, prior, anchors, learns)
        return self._sampler(components, labels, int(rng.integers(2**63)), self._moves, updating)

    def _fit(self, X: Any, hooks: Hooks) -> None:
        self._learn(self._counts(X), hooks, updating=False)
        validate_data(self, X, skip_check_array=True)
        if self.stop_reason_ == "interrupt":
            raise KeyboardInterrupt

    def _update(self, counts: CountMatrix, hooks: Hooks) -> None:
        self._learn(counts, hooks, updating=True)

    def _learn(self, all_counts: CountMatrix, hooks: Hooks, updating: bool) -> None:
        rows = np.flatnonzero(np.diff(all_counts.indptr))  # An empty document says nothing.
        counts = validation.word_counts(all_counts[rows])
        posterior = self._posterior(self._start(counts, updating), hooks, updating)
        shares, components = posterior.memberships, posterior.sampler.components
        assert isinstance(components, WordComponents)
        word_counts: CountMatrix = sparse.csr_array(shares.T @ counts)
        sizes, n_docs = np.asarray(shares.sum(axis=0), float), len(rows)
        if updating:
            word_counts = sparse.csr_array(word_counts + enlarged(self._word_counts, len(sizes)))
            sizes[: self.n_components_] += self._sizes
            n_docs += self._n_docs
        factor = np.mean([sample.hyperparameters for sample in posterior.sampler.samples])
        self.word_prior_ = components.least_prior * factor
        self._set_components(word_counts, sizes, n_docs)
        sampled = (sizes_of(s.labels, components.anchor_sizes) for s in posterior.sampler.samples)
        self._conclude(posterior, [sizes[sizes > 0] for sizes in sampled])
        self.labels_ = np.full(all_counts.shape[0], self.weights_.argmax())
        self.probabilities_ = np.full(all_counts.shape[0], self.weights_.max())
        for part in np.array_split(np.arange(len(rows)), 1 + len(rows) // _ROWS_AT_ONCE):
            self.labels_[rows[part]] = self._explain(counts[part])[0].argmax(axis=1)
        self.probabilities_[rows] = shares[np.arange(len(rows)), self.labels_[rows]]
        self._left_out = np.zeros(all_counts.shape[0])
        self._left_out[rows] = posterior.left_out
        self._set_scale(all_counts, updating)

    def _set_components(self, word_counts: CountMatrix, sizes: Floats, n_docs: int) -> None:
        n_new_words = word_counts.shape[1] - len(self.word_prior_)
        self.word_prior_ = np.pad(self.word_prior_, (0, n_new_words), mode="minimum")
        super()._set_components(word_counts, sizes, n_docs)

    def _word_prior(self) -> Floats:
        return self.word_prior_

    @property
    def _mean_length(self) -> float:
        return float(self._word_counts.data.sum(dtype=np.float64) / self._n_docs)

    def _explain(self, data: CountMatrix) -> tuple[Floats, Floats]:
        fitted = self._word_counts, self.word_prior_, self._sizes, self.concentration_
        with self._threads() as threads:
            return score_documents(data, *fitted, threads)

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        return Archive(manifest, arrays | {"word_prior": self.word_prior_})

    def _take_up(self, archive: Archive) -> None:
        shape = (int(archive.manifest["n_words"]),)
        self.word_prior_ = checked(archive.arrays["word_prior"], np.float64, shape, below=1e9)
        if self.word_prior_.min() < validation.PRIOR_RANGE[0]:
            raise ValueError("the word prior is out of range")
        super()._take_up(archive)


def _by_frequency(frequencies: Array, mean: float) -> Floats:
    roots = np.sqrt(np.maximum(frequencies, 1))
    return np.asarray(np.minimum(roots * (mean / roots.mean()), validation.PRIOR_RANGE[1]))
