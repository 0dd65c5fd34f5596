"""Counts, averages, priors and the block schedule."""

import numpy as np
import pytest
from enumeration import log_polya
from generated import planted
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from internals import first_chain

import stickbreak as sb
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.tokens import Tokens, default_n_blocks
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.lda_gibbs import LDAGibbs
from stickbreak.inference.topics.polya import Polya, log_joint
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

small_counts = arrays(
    np.int64, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4)
).filter(np.any)


def recount(sampler, owners):
    counts = np.zeros((owners.max() + 1, sampler.counts.width), int)
    np.add.at(counts, (owners, sampler.assignments()), 1)
    return counts


def swept(model, counts, sweeps):
    sampler = first_chain(model, counts)
    with Threads(2) as threads:
        for number in range(1, sweeps + 1):
            sampler.sweep(Step(number, Stage.SAMPLE), threads)
    return sampler


def assert_consistent(sampler):
    state = sampler.counts
    counted = recount(sampler, state.tokens.words)
    assert (state.table.to_sparse().toarray()[: len(counted)] == counted).all()
    assert (state.topic_totals == counted.sum(axis=0)).all()
    assert (state.doc_prior[state.topic_totals > 0] > 0).all()
    assert np.isfinite(log_joint(state, sampler.sweeper, Threads()))


@settings(deadline=None, derandomize=True, max_examples=60)
@given(small_counts, st.integers(1, 6))
def test_each_token_is_in_one_block_and_a_round_shares_nothing(counts, n_blocks):
    tokens = Tokens.from_counts(word_counts(counts), n_blocks)
    visits = np.zeros_like(counts)
    for number in range(n_blocks):
        covered = np.zeros_like(counts)
        for block in tokens.round(number):
            docs = slice(block.next_doc[0], block.end_doc)
            words = slice(block.first_word, block.end_word)
            if covered[docs, words].size:
                assert not covered[docs].any()
                assert not covered[:, words].any()
            covered[docs, words] = 1
        visits += covered
    assert (visits == 1).all()


def test_blocks_grow_with_the_corpus():
    sizes = [default_n_blocks(n, n // 1000 + 1) for n in (8, 50_000, 400_000, 7_000_000)]
    assert sizes == [1, 1, 4, 16]


@pytest.mark.portable
@settings(deadline=None, derandomize=True, max_examples=60)
@given(
    small_counts,
    st.integers(1, 4),
    st.integers(1, 40),
    st.sampled_from([1e-10, 0.1, 1e8]),
    st.booleans(),
    st.sampled_from(["dense", "sparse"]),
)
def test_counts_equal_a_recount(counts, n_blocks, n_topics, prior, hierarchical, kernel):
    shared = {"n_blocks": n_blocks, "topic_word_prior": prior, "kernel": kernel, "random_state": 0}
    if hierarchical:
        model = sb.HDP(n_components_init=n_topics, doc_concentration=prior, **shared)
    else:
        model = sb.LDA(n_topics, doc_topic_prior=prior, **shared)
    assert_consistent(swept(model, counts, 21))


@pytest.mark.portable
def test_tables_grow_and_shrink_over_thousands_of_sweeps():
    counts = np.random.default_rng(0).poisson(0.3, (30, 40))
    lively = {"doc_concentration": 100, "corpus_concentration": 60, "learn_priors": False}
    grown = swept(sb.HDP(n_components_init=1, n_blocks=3, random_state=0, **lively), counts, 2000)
    assert grown.counts.n_topics > 50
    assert_consistent(grown)
    shrunk = swept(sb.HDP(n_components_init=500, random_state=0), planted(3)[0][:20], 2000)
    assert shrunk.counts.width < 200
    assert_consistent(shrunk)
    assert shrunk.counts.doc_prior.sum() + shrunk.unused == pytest.approx(shrunk.doc_concentration)


def test_the_log_joint_is_the_textbook_formula_and_fitting_priors_raises_it():
    sampler = swept(sb.LDA(5, random_state=0), planted(3, n_docs=40)[0], 15)
    state = sampler.counts
    owners = np.repeat(np.arange(40), state.tokens.lengths)
    prior, word_prior = state.doc_prior[:5], np.array([state.word_prior])
    documents = log_polya(recount(sampler, owners)[:, :5], prior).sum()
    topics = log_polya(state.table.layout.T, np.full(300, state.word_prior)).sum()
    assert log_joint(state, sampler.sweeper, Threads()) * len(owners) == pytest.approx(
        documents + topics
    )
    for polya, start in (
        (Polya.of_documents(state, sampler.sweeper, Threads()), prior),
        (Polya.of_topics(state), word_prior),
    ):
        fitted = start
        for _ in range(30):
            previous, fitted = fitted, polya.fit(fitted)
            assert polya.log_probability(fitted) >= polya.log_probability(previous) - 1e-9
        best = polya.log_probability(fitted)
        assert all(polya.log_probability(fitted * scale) < best for scale in (0.98, 1.02))


@pytest.mark.parametrize("kernel", ["dense", "sparse"])
def test_a_reused_slot_starts_its_average_afresh(kernel):
    tokens, averages = Tokens.from_counts(word_counts([[3]])), None
    for topics in ([0, 1, 1], [0, 0, 1]):
        state = TopicCounts.of(tokens, np.uint16(topics), np.ones(2), 0.1, kernel=kernel)
        sampler = LDAGibbs(state, ThreadSweeper(tokens, np.uint16(topics)), 0, False)
        sampler.averages = averages
        sampler.collect(Threads())
        averages = sampler.averages
        counts = averages.n_samples[:2].copy()
        averages.restart(np.arange(state.width) == 1)
    assert (np.ones(1) @ averages.word_sums[:, :2] / counts).tolist() == [1.5, 1]
    assert (averages.doc_sums[:, :2] / counts).tolist() == [[1.5, 1]]
