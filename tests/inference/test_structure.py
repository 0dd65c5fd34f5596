"""The test for structure, on planted subjects and on noise."""

import numpy as np
import pytest
from generated import planted

from stickbreak.inference.held_out.structure import Structure, find_structure
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

ZIPF = 1 / np.arange(5, 505) / (1 / np.arange(5, 505)).sum()


def verdict(counts):
    return find_structure(word_counts(counts), Threads())


def noise(seed, lengths):
    return np.random.default_rng(seed).multinomial(lengths, ZIPF)


@pytest.mark.parametrize(("n_docs", "length"), [(60, 60), (150, 5), (2000, 30)])
def test_planted_topics_are_found(n_docs, length):
    for seed in range(3):
        assert verdict(planted(4, seed, n_docs, length=length)[0]) is Structure.FOUND


@pytest.mark.parametrize("lengths", [[4] * 200, [60] * 20, [3, 10, 30, 300] * 15])
def test_noise_has_none_whatever_its_lengths(lengths):
    assert {verdict(noise(seed, lengths)) for seed in range(8)} == {Structure.NONE}


def test_a_word_that_repeats_within_a_document_is_no_structure():
    counts = noise(0, [20] * 100)
    bursts = np.random.default_rng(1).geometric(0.3, counts.shape)
    assert verdict(counts * bursts) is Structure.NONE


def test_copies_are_structure_only_where_they_are_most_of_the_documents():
    counts = noise(0, [30] * 100)
    assert verdict(np.r_[counts, counts[:30]]) is Structure.NONE
    assert verdict(counts[:5].repeat(20, axis=0)) is Structure.FOUND


def test_too_little_text_decides_nothing_unless_it_is_all_alike():
    assert verdict(np.array([[2, 1, 0, 0], [1, 2, 0, 0], [0, 0, 1, 3]])) is Structure.UNDECIDED
    assert verdict(np.array([[2, 1, 0], [1, 2, 0], [1, 1, 0]])) is Structure.NONE
    assert verdict(np.array([[2, 1, 0]])) is Structure.NONE
