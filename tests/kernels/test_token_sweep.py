"""The token kernel against a slow, obvious twin."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.kernels.randomness import random_bits
from stickbreak.kernels.topics.dense_sweep import STREAMS
from stickbreak.kernels.topics.draws import draw, weigh
from stickbreak.kernels.vectors import padded
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

REPEATS, WORD_PRIOR = 3000, 0.2
ALMOST_ONE = np.float32(1 - 2.0**-24)


def visiting_order(tokens, docs, words, n_streams):
    """Round robin over a few documents at a time, with no word twice in a turn."""
    in_range = (words[0] <= tokens.words) & (tokens.words < words[1])
    spans = (range(tokens.doc_starts[d], tokens.doc_starts[d + 1]) for d in range(*docs))
    waiting = [queue for span in spans if (queue := [i for i in span if in_range[i]])]
    streams = [[] for _ in range(n_streams)]
    while waiting or any(streams):
        taken = set()
        for stream in streams:
            if not stream and waiting:
                stream += waiting.pop(0)
            if stream and tokens.words[stream[0]] not in taken:
                taken.add(tokens.words[stream[0]])
                yield stream.pop(0)


def twin_sweeps(tokens, start, prior, rng, n_streams, smoothing_error=1):
    """One textbook sweep, many times over. Other blocks' moves are unseen within a round."""
    topics = np.tile(np.eye(len(prior), dtype=np.int8)[start], (REPEATS, 1, 1))
    owners = np.repeat(np.arange(tokens.n_docs), tokens.lengths)
    smoothing = len(tokens.frequencies) * WORD_PRIOR * smoothing_error
    for shift in range(tokens.n_blocks):
        at_start = topics.sum(axis=1)
        for b, words in enumerate(tokens.word_ranges):
            totals = at_start.copy()
            for i in visiting_order(
                tokens, tokens.doc_ranges[(b + shift) % tokens.n_blocks], words, n_streams
            ):
                totals -= topics[:, i]
                topics[:, i] = 0
                in_doc = topics[:, owners == owners[i]].sum(axis=1)
                of_word = topics[:, tokens.words == tokens.words[i]].sum(axis=1)
                weights = (in_doc + prior) * (of_word + WORD_PRIOR) / (totals + smoothing)
                topics[:, i] = rng.multinomial(1, weights / weights.sum(axis=1, keepdims=True))
                totals += topics[:, i]
    return topics.sum(axis=0)


def smallest_p_value(n_topics, n_blocks, kernel, **twin):
    """Test each token's topic after one sweep, with a Bonferroni correction."""
    rng = np.random.default_rng(n_topics)
    tokens = Tokens.from_counts(word_counts(rng.poisson(0.6, (12, 9))), n_blocks)
    prior = rng.uniform(0.5, 1.5, n_topics) / n_topics
    # Large topics have floors above zero, and the last one sits at the edge of the padding.
    start = rng.choice([0, n_topics // 2, n_topics - 1], len(tokens.words)).astype(np.uint16)
    ours = np.zeros((len(start), n_topics), int)
    for _ in range(REPEATS):
        topics = start.copy()
        counts = TopicCounts.of(tokens, topics, prior, WORD_PRIOR, kernel=kernel)
        ThreadSweeper(tokens, topics).sweep(counts, NewTopics(), rng, Threads())
        ours[np.arange(len(start)), topics] += 1
    tables = np.stack(
        [ours, twin_sweeps(tokens, start, prior, rng, STREAMS if kernel == "dense" else 1, **twin)],
        axis=1,
    )
    return len(start) * min(chi2_contingency(t[:, t.any(axis=0)]).pvalue for t in tables)


@pytest.mark.parametrize(
    ("n_topics", "n_blocks"),
    [
        (9, 1),
        pytest.param(33, 4, marks=pytest.mark.portable),
        *[pytest.param(n, 1, marks=pytest.mark.thorough) for n in (7, 8, 16, 17, 33, 100)],
        pytest.param(7, 2, marks=pytest.mark.thorough),
        pytest.param(9, 3, marks=pytest.mark.thorough),
    ],
)
@pytest.mark.parametrize("kernel", ["dense", "sparse"])
def test_a_sweep_agrees_with_its_twin(n_topics, n_blocks, kernel):
    assert smallest_p_value(n_topics, n_blocks, kernel) > 1e-3


@pytest.mark.parametrize("kernel", ["dense", "sparse"])
def test_the_comparison_notices_a_wrong_denominator(kernel):
    assert smallest_p_value(33, 4, kernel, smoothing_error=1.5) < 1e-3


@pytest.mark.portable
@settings(deadline=None, derandomize=True, max_examples=300)
@given(
    weights=st.lists(
        st.just(0.0) | st.integers(-90, 60).map(lambda power: 1.37 * 2.0**power),
        min_size=1,
        max_size=100,
    ).filter(any),
    uniforms=st.tuples(
        *[st.sampled_from([0, ALMOST_ONE]) | st.floats(0, float(ALMOST_ONE), width=32)] * 2
    ),
)
def test_no_uniform_draws_a_topic_of_zero_weight(weights, uniforms):
    width = padded(len(weights))
    factors, running = np.zeros((2, width), np.float32)
    factors[: len(weights)] = weights
    weigh(factors, 0, running, width, np.zeros(width, np.int32), 0, 0, np.float32(1))
    topic, total = draw(running, width, tuple(map(np.float32, uniforms)))
    assert 0 <= topic < len(weights)
    assert weights[topic] > 0
    assert total == pytest.approx(sum(weights), rel=1e-5)


def test_the_generator_is_splitmix64():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [random_bits(0, position) for position in (1, 2, 3)] == published
