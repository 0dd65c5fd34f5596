"""Word weights, and thinning by them."""

import numpy as np
import pytest
from scipy import sparse

from stickbreak import corpus as corpus_module
from stickbreak.corpus import Corpus
from stickbreak.text.weights import thinned, weighted_counts, word_weights

WEIGHTS = np.array([1, 0.5, 0.05, 0.3])


def random_corpus(seed, n_docs=200):
    rng = np.random.default_rng(seed)
    lengths = rng.poisson(8, n_docs)
    return Corpus.of_words(rng.integers(4, size=lengths.sum()), lengths, 4)


def test_a_weight_is_the_square_of_a_words_information_within_limits():
    shares = np.eye(4).repeat(10, axis=0)
    holds = [shares[:, 0], shares[:, :3].sum(axis=1), np.ones(40), np.zeros(40)]
    counts = sparse.csr_array(np.column_stack([*holds, 50 * shares]).astype(np.int32))
    weights = word_weights(counts, shares)
    assert weights[:4] == pytest.approx([1, (np.log(4 / 3) / np.log(2)) ** 2, 0.05, 1], rel=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_thinning_keeps_each_words_share_however_the_corpus_is_cut(seed, monkeypatch):
    corpus = random_corpus(seed)
    whole, kept = corpus.counts().toarray(), thinned(corpus, WEIGHTS).counts().toarray()
    assert np.abs(kept - weighted_counts(corpus, WEIGHTS).toarray()).max() < 1
    assert np.abs(kept.sum(axis=0) - whole.sum(axis=0) * WEIGHTS).max() <= 1
    monkeypatch.setattr(corpus_module, "STRETCH", 50)
    assert np.array_equal(thinned(corpus, WEIGHTS).counts().toarray(), kept)


def test_small_batches_keep_the_right_share_too_and_never_nothing():
    batches = [random_corpus(seed, 1 + seed % 7) for seed in range(300)]
    kept = sum(np.bincount(thinned(each, WEIGHTS).words, minlength=4) for each in batches)
    whole = sum(np.bincount(each.words, minlength=4) for each in batches)
    assert kept / whole == pytest.approx(WEIGHTS, abs=0.05)
    assert len(thinned(Corpus.of_words(np.array([2]), np.array([1]), 4), WEIGHTS / 1e3).words) == 1
