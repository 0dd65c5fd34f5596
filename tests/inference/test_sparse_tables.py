"""The listed table: its memory, and that the HDP's search sees it as it sees a dense one."""

import tracemalloc

import numpy as np
import pytest
from generated import planted, recovered
from internals import first_chain
from scipy import sparse

import stickbreak as sb
from stickbreak.inference.topics import word_tables
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp import search
from stickbreak.models.base import fitted_model
from stickbreak.parallel.threads import Threads


def test_many_topics_and_words_need_no_dense_table():
    n_topics, n_words = 2000, 100_000
    counts = sparse.random_array((200, n_words), density=1e-3, format="csr", rng=0).ceil()
    model = sb.LDA(n_topics, max_iter=25, random_state=0)
    model.fit(counts[:2]).transform(counts[:2])  # Compiling is not to be counted.
    tracemalloc.start()
    model.fit(counts).transform(counts[:5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_topics * n_words * 4 / 10


def test_the_evidence_for_a_merge_is_the_same_in_slabs(monkeypatch):
    chain = first_chain(sb.HDP(n_components_init=5, random_state=0), planted(3)[0])
    dense, sweeper = chain.counts, chain.sweeper
    listed = TopicCounts.of(dense.tokens, sweeper.topics, dense.doc_prior, 0.05, kernel="sparse")
    monkeypatch.setattr(word_tables, "_SLAB_CELLS", 1000)
    pairs = np.array([[0, 1], [2, 4]])
    whole, parts = (
        search.evidence_apart(counts, sweeper, counts.table.to_sparse(), pairs, Threads())
        for counts in (dense, listed)
    )
    assert parts == pytest.approx(whole)


@pytest.mark.parametrize("settings", [{"kernel": "sparse"}, {"n_components_init": 600}])
def test_the_hdp_finds_planted_topics_with_lists_or_leaving_them(settings):
    counts, topics = planted(6)
    model = sb.HDP(random_state=0, **settings).fit(counts)
    assert (
        recovered(topics, model.topic_word_[fitted_model(model).major])
        == fitted_model(model).major.sum()
        == 6
    )
