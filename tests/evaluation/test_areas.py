"""The tree of areas, on components whose areas are planted."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from stickbreak.arrays import Array, CountMatrix, Flags, Floats, Ints
from stickbreak.evaluation.areas import AreaTree, grow_tree, links, nearest
from stickbreak.evaluation.areas.graph import LinkGraph
from stickbreak.evaluation.areas.growing import MOST_AREAS
from stickbreak.evaluation.areas.tree import average_linkage


class Inputs(NamedTuple):
    word_counts: CountMatrix
    shares: CountMatrix
    row_words: CountMatrix
    weights: Floats
    major: Flags


def csr(values: Array) -> CountMatrix:
    return sparse.csr_array(values.astype(np.float32))


def planted(areas: Ints, by_words: float = 0.3, by_rows: float = 0.8, seed: int = 0) -> Inputs:
    """Each topic has words of its own, of its area and of all. Each row mixes two topics."""
    rng, n = np.random.default_rng(seed), len(areas)
    blocks = np.hstack([np.eye(n), by_words * np.eye(areas.max() + 1)[areas], np.full((n, 1), 0.3)])
    topics = blocks.repeat(20, axis=1) * rng.gamma(2, size=(n, 20 * blocks.shape[1]))
    topics /= topics.sum(axis=1, keepdims=True)
    first = rng.choice(n, 40 * n, p=rng.dirichlet(np.full(n, 8)))
    mate = (rng.random((len(first), n)) + (areas[first, None] == areas)).argmax(axis=1)
    second = np.where(rng.random(len(first)) < by_rows, mate, rng.integers(n, size=len(first)))
    shares = 0.7 * np.eye(n)[first] + 0.3 * np.eye(n)[second]
    counts, rows = rng.poisson(30 * shares.sum(axis=0)[:, None] * topics), shares @ topics
    return Inputs(
        csr(counts), csr(shares), csr(rng.poisson(30 * rows)), shares.mean(axis=0), np.ones(n, bool)
    )


def check(tree: AreaTree, given: Inputs) -> None:
    n_leaves = max(int(given.major.sum()), 1)
    assert len(tree.parents) == n_leaves
    assert 1 <= tree.n_chosen <= min(n_leaves, MOST_AREAS)
    assert len(set(tree.leaves[given.major])) == given.major.sum()
    assert tree.parents[0] == 0
    assert not tree.cut(1).any()
    assert np.array_equal(tree.cut(n_leaves + 3), tree.leaves)
    for new in range(1, n_leaves):
        coarse, fine, parent = tree.cut(new), tree.cut(new + 1), tree.parents[new]
        assert parent < new
        assert set(fine) == set(range(new + 1))
        assert np.array_equal(np.where(fine == new, parent, fine), coarse)
        assert given.weights[fine == parent].sum() >= given.weights[fine == new].sum() - 1e-12


@pytest.mark.parametrize("sizes", [[10, 10], [2, 2, 2, 2], [12, 6, 3, 3], [3] * 12])
@pytest.mark.parametrize(("by_words", "by_rows"), [(0.3, 0), (0, 0.8), (0.3, 0.8)])
def test_planted_areas_are_found(sizes: list[int], by_words: float, by_rows: float) -> None:
    areas = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    given = planted(areas, by_words, by_rows)
    check(tree := grow_tree(*given), given)
    assert tree.n_chosen == len(sizes)
    assert adjusted_rand_score(areas, tree.cut(len(sizes))) == 1


@pytest.mark.parametrize("n", [12, 30])
def test_unrelated_topics_make_one_area(n: int) -> None:
    assert grow_tree(*planted(np.arange(n), 0, 0)).n_chosen == 1


def test_two_strong_areas_do_not_hide_finer_ones() -> None:
    areas = np.arange(6).repeat(6)
    given, eras = planted(areas), np.eye(2)[areas // 3].repeat(20, axis=1)
    tree = grow_tree(
        csr(np.hstack([given.word_counts.toarray(), 100 * eras])),
        given.shares,
        csr(np.hstack([given.row_words.toarray(), given.shares @ eras > 0.5])),
        given.weights,
        given.major,
    )
    assert adjusted_rand_score(areas // 3, tree.cut(2)) == 1
    assert adjusted_rand_score(areas, tree.cut(tree.n_chosen)) == 1


def test_minor_components_join_a_leaf_of_their_area() -> None:
    areas = np.arange(4).repeat(5)
    given = planted(areas)._replace(major=np.arange(20) % 5 < 3)
    check(tree := grow_tree(*given), given)
    assert adjusted_rand_score(areas, tree.cut(tree.n_chosen)) == 1


def test_a_sample_of_rows_repeats_and_spares_the_input(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(links, "MOST_ROWS", 300)
    areas = np.arange(3).repeat(5)
    given, twin = planted(areas, 0), planted(areas, 0)
    first, second = grow_tree(*given), grow_tree(*given)
    np.testing.assert_equal(first, second)
    for ours, theirs in zip(given[:3], twin[:3], strict=True):
        np.testing.assert_equal(ours.toarray(), theirs.toarray())
    np.testing.assert_equal(given[3:], twin[3:])
    assert adjusted_rand_score(areas, first.cut(3)) == 1


@pytest.mark.parametrize("n", [1, 2, 3, 9])
@pytest.mark.parametrize("kind", ["empty", "identical", "disjoint", "one empty", "one word"])
def test_degenerate_components(n: int, kind: str) -> None:
    counts = {
        "empty": np.zeros((n, 4)),
        "identical": np.ones((n, 4)),
        "disjoint": np.eye(n),
        "one empty": np.tri(n, k=-1),
        "one word": np.ones((n, 1)),
    }[kind]
    given = Inputs(csr(counts), csr(np.eye(n)), csr(counts), counts.sum(axis=1), np.ones(n, bool))
    check(tree := grow_tree(*given), given)
    assert kind == "one empty" or tree.n_chosen == (n if n < 9 else 1)
    bare = given._replace(shares=csr(np.zeros((0, n))), row_words=csr(counts[:0]))
    check(grow_tree(*bare), bare)
    none_major = given._replace(major=~given.major)
    check(grow_tree(*none_major), none_major)


def test_of_three_components_the_related_two_stay_together() -> None:
    tree = grow_tree(*planted(np.array([0, 1, 0])))
    assert adjusted_rand_score([0, 1, 0], tree.cut(2)) == 1


def test_linkage_matches_its_slow_twin() -> None:
    values = np.random.default_rng(0).gamma(0.5, size=(14, 14))
    graph = LinkGraph.of(values + values.T)
    tree, groups = average_linkage(graph), np.arange(14)

    def lift(pair: tuple[int, int]) -> float:
        block = np.ix_(groups == pair[0], groups == pair[1])
        return float(graph.observed[block].sum() / graph.expected[block].sum())

    for n in range(13, 0, -1):
        kept, gone = max(combinations(np.unique(groups), 2), key=lift)
        groups[groups == gone] = kept
        assert adjusted_rand_score(groups, tree.cut(n)) == 1


def test_moves_return_a_stray_component() -> None:
    areas = np.arange(3).repeat(4)
    graph = LinkGraph.of(1.0 + 5 * (areas[:, None] == areas))
    assert np.array_equal(graph.corrected(np.r_[2, areas[1:]], np.ones(12, bool)), areas)


def test_shared_words_match_the_formula() -> None:
    counts = np.random.default_rng(0).poisson(np.geomspace(0.01, 3, 60), (40, 60))
    expected = (counts / counts.sum(axis=0).clip(1)) @ counts.T / counts.sum()
    np.testing.assert_allclose(links.shared_words(csr(counts)), expected)


def test_nearest_goes_by_proportions_and_not_by_size() -> None:
    counts = csr(np.array([[0, 0, 0], [900, 900, 0], [0, 3, 1], [0, 9, 2], [5, 4, 0], [0, 0, 0]]))
    assert nearest(counts, np.array([3, 4, 5]), np.array([2, 1, 0])).tolist() == [2, 1, 2]
    assert not len(nearest(counts, np.arange(0), np.arange(3)))
