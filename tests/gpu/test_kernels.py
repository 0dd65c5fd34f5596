"""Each kernel beside its slow twin, or beside the processor's, from the same state."""

import gpu_twin
import numpy as np
import pytest
from gpu_twin import TwinSweeper, table_of
from internals import first_chain
from numba import config
from scipy import sparse

import stickbreak as sb
from stickbreak.gpu import fold_in as gpu_fold_in
from stickbreak.gpu import sweeper
from stickbreak.gpu.driver import downloaded, uploaded
from stickbreak.gpu.sweeper import CudaSweeper
from stickbreak.gpu.table import DeviceTable
from stickbreak.inference.held_out.fold_in import fold_in
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.topics.hdp.search import evidence_apart
from stickbreak.inference.topics.hdp.splits import HALVES_PRIOR, SplitProposal
from stickbreak.inference.topics.polya import log_joint
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.inference.topics.word_tables import DenseTable
from stickbreak.kernels.cuda import sweep
from stickbreak.kernels.cuda.compiler import WARP, compiled_width
from stickbreak.kernels.randomness import random_bits, uniform
from stickbreak.parallel.threads import ONE_THREAD

pytestmark = pytest.mark.usefixtures("everything_is_large")

N_DOCS, N_WORDS = (4, 10) if config.ENABLE_CUDASIM else (60, 70)
X = np.random.default_rng(0).poisson(0.4, (N_DOCS, N_WORDS))
X[0, :2], X[1] = (25, 10), 0  # One is longer than a warp, and one is empty.
MODELS = {
    "lda": sb.LDA(40, doc_topic_prior=np.geomspace(0.01, 1, 40), random_state=0),
    "seeded": sb.LDA(3, seed_words=[[1], [3, 4]], random_state=0),
    "hdp": sb.HDP(n_components_init=3, corpus_concentration=20, random_state=0),
}


def chains(name, other=ThreadSweeper):
    return [first_chain(MODELS[name], X, backend=backend) for backend in (CudaSweeper, other)]


def assert_counted(chain):
    counts = chain.counts
    table = table_of(counts.tokens, chain.assignments(), counts.width)
    table[:, : len(counts.anchors)] += counts.anchors.counts.T.toarray().astype(int)
    assert np.array_equal(counts.table.to_sparse().toarray(), table)
    assert np.array_equal(counts.topic_totals, table.sum(axis=0))


@pytest.mark.parametrize("name", MODELS)
def test_stale_and_exact_sweeps_give_the_twins_topics(name):
    ours, twin = chains(name, TwinSweeper)
    for step in map(Step, (2, 3, 4), (Stage.SEARCH, Stage.SAMPLE, Stage.SAMPLE)):
        before = twin.assignments().copy()
        ours.sweep(step, ONE_THREAD)
        twin.sweep(step, ONE_THREAD)
        assert np.array_equal(ours.assignments(), twin.assignments())
        assert np.array_equal(ours.counts.doc_prior, twin.counts.doc_prior)  # So the tables agree.
        assert not np.array_equal(twin.assignments(), before)
        assert_counted(ours)


def test_a_small_corpus_has_exact_sweeps_in_the_search_too(monkeypatch):
    monkeypatch.setattr("stickbreak.inference.tokens._LARGE", X.sum() + 1)
    ours, twin = chains("lda", TwinSweeper)
    ours.sweep(Step(2, Stage.SEARCH), ONE_THREAD)
    twin.sweep(Step(2, Stage.SAMPLE), ONE_THREAD)
    assert np.array_equal(ours.assignments(), twin.assignments())


def test_large_counts_are_totalled_exactly():
    table = DenseTable.empty((2, 16))
    table.layout[:, 0] = 2**24 + 1, 100_000_003
    assert DeviceTable(table).recount()[0] == 2**24 + 100_000_004


@pytest.mark.parametrize(("seed", "bits", "expected"), [(0, 0, 35), (4375518, 2**24 - 1, 9)])
def test_at_the_edges_of_rounding_a_topic_with_weight_is_taken(seed, bits, expected):
    assert random_bits(seed, 0) >> 40 == bits
    prior, table = np.zeros(64, np.float32), np.zeros((1, 64), np.int32)
    prior[[35, 5, 9]], table[0, 5] = (1e-12, 1 / 3, 0.7), 1
    topics = uploaded([5], np.uint16)
    tokens = uploaded([0], np.uint32), uploaded([0, 1]), uploaded([0], np.uint32), topics
    frozen = uploaded(np.ones((1, 64), np.float32)), uploaded(np.ones(64)), uploaded(prior)
    sweep.resampler(64)(1, *tokens, uploaded(table), *frozen, *np.float32([0, 0]), seed)
    assert downloaded(topics).tolist() == [expected]


@pytest.mark.parametrize("name", ["lda", "seeded"])
def test_the_likelihood_and_the_evidence_are_the_processors(name):
    ours, theirs = chains(name)
    sweeper._resident(ours.counts)
    pairs = np.array([[0, 1], [0, 2], [1, 2]])
    found = [
        [
            log_joint(chain.counts, chain.sweeper, ONE_THREAD),
            *evidence_apart(
                chain.counts, chain.sweeper, chain.counts.table.to_sparse(), pairs, ONE_THREAD
            ),
        ]
        for chain in (ours, theirs)
    ]
    assert found[0] == pytest.approx(found[1], abs=1e-4)
    docs, topics = gpu_twin.documents(ours.counts.tokens), ours.assignments()
    largest = np.max([np.bincount(topics[doc], minlength=48) for doc in docs], axis=0)
    assert np.array_equal(ours.sweeper.largest_counts(48, ONE_THREAD), largest)


def test_averages_follow_restarts_and_moves_as_on_the_processor():
    found = []
    for chain in chains("lda"):
        counts = chain.counts
        chain.collect(ONE_THREAD)
        chain.averages.restart(np.arange(counts.width) % 3 == 0)
        counts.merge(targets := np.r_[0, 0, 2 : counts.width], ONE_THREAD)
        chain.sweeper.relabel(targets, ONE_THREAD)
        chain.sweeper.relabel(counts.keep(slots := np.r_[0, 2:40], 64, ONE_THREAD), ONE_THREAD)
        chain.averages.keep(slots, 64)
        chain.collect(ONE_THREAD)
        assert_counted(chain)
        found.append(chain.snapshot())
    np.testing.assert_equal(*found)


def test_a_split_gives_the_twins_halves(monkeypatch):
    monkeypatch.setattr(sweeper, "_HALVING_SWEEPS", 2)
    chain = chains("hdp")[0]
    counts, topics = chain.counts, chain.assignments()
    proposals = [SplitProposal(0, 5, False, 7), SplitProposal(2, 6, True, 8)]
    chain.sweeper.split(counts, proposals, ONE_THREAD)

    first, *seeds = np.random.default_rng(7).integers(2**63, size=3).tolist()
    topics[(topics == 0) & [uniform(first, i) < 0.5 for i in range(len(topics))]] = 5
    topics[topics == 2], partners = 6, np.r_[5, 1:5, 0, 6 : counts.width]
    for seed in seeds:
        priors = HALVES_PRIOR, counts.word_prior
        topics = gpu_twin.halved(counts.tokens, topics, partners, *priors, seed)
    assert np.array_equal(chain.assignments(), topics)
    assert_counted(chain)


def test_a_split_leaves_seed_words_in_their_topic(monkeypatch):
    monkeypatch.setattr(sweeper, "_HALVING_SWEEPS", 2)
    chain = first_chain(
        sb.HDP(n_components_init=1, seed_words=[[0]], random_state=0), X, backend=CudaSweeper
    )
    chain.sweeper.split(chain.counts, [SplitProposal(0, 5, False, 7)], ONE_THREAD)
    assert not chain.assignments()[chain.counts.tokens.words == 0].any()
    assert_counted(chain)


def test_folding_in_is_the_processors_in_any_parts(monkeypatch):
    rng = np.random.default_rng(0)
    model = rng.dirichlet(np.full(N_WORDS, 0.1), 35) + 1e-9, rng.uniform(0.3, 1, 35)
    counts = sparse.csr_array(X[1:] * rng.choice([0.5, 1.0], N_WORDS))
    ours, theirs = gpu_fold_in.fold_in(counts, *model), fold_in(counts, *model, ONE_THREAD)
    assert ours.shares == pytest.approx(theirs.shares, abs=1e-5)
    assert ours.log_fits == pytest.approx(theirs.log_fits, rel=1e-5)
    monkeypatch.setattr(gpu_fold_in, "_SHARES_AT_ONCE", 3 * 64)
    np.testing.assert_equal(gpu_fold_in.fold_in(counts, *model), ours)


def test_few_widths_are_compiled_and_none_wastes_much():
    widths = {n: compiled_width(n) for n in range(1, 6145)}
    assert all(n <= w < max(1.5 * n, n + WARP) and w % WARP == 0 for n, w in widths.items())
    assert len(set(widths.values())) <= 15
