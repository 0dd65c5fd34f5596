"""Rows that are sent again are recognised, and rows that only coincide are not."""

import numpy as np
import pytest

from stickbreak.analysis.updating.seen_rows import SeenRows


def rows(contents, ids=None):
    contexts = [""] * len(contents) if ids is None else ids
    return SeenRows.of((str(x).encode() for x in contents), (str(x).encode() for x in contexts))


DRAWS = {
    "distinct": lambda rng, n: rng.integers(2**60, size=n),
    "short answers": lambda rng, n: rng.zipf(1.3, n),
    "five choices": lambda rng, n: rng.integers(5, size=n),
    "sorted choices": lambda rng, n: np.sort(rng.integers(12, size=n)),
    "nearly all alike": lambda rng, n: rng.geometric(0.9, n),
}


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("numbered", [False, True], ids=["no ids", "ids from 1 in each file"])
def test_fresh_rows_are_never_skipped(draw, numbered):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        earlier, later = (DRAWS[draw](rng, n) for n in (rng.integers(300, 2000), 200))
        earlier, later = (rows(x, range(len(x)) if numbered else None) for x in (earlier, later))
        assert not earlier.sent_again(later, numbered).any(), seed


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("n", [1, 500])
def test_the_same_batch_is_skipped_whatever_it_holds(draw, n):
    rng = np.random.default_rng(0)
    first, second = rows(DRAWS[draw](rng, 300)), rows(DRAWS[draw](rng, n))
    assert first.adding(second, np.arange(n)).sent_again(second, has_ids=False).all()


@pytest.mark.parametrize("draw", ["distinct", "short answers", "five choices"])
def test_an_export_that_has_grown_adds_only_its_new_rows(draw):
    values = DRAWS[draw](np.random.default_rng(1), 1200)
    skipped = rows(values[:1000]).sent_again(rows(values), has_ids=False)
    assert skipped.tolist() == [True] * 1000 + [False] * 200


@pytest.mark.parametrize(("draw", "has_ids"), [("distinct", False), ("five choices", True)])
def test_old_rows_are_found_among_new_ones_in_any_order(draw, has_ids):
    rng = np.random.default_rng(2)
    values, order = DRAWS[draw](rng, 1200), rng.permutation(np.arange(800, 1200))
    earlier = rows(values[:1000], range(1000) if has_ids else None)
    later = rows(values[order], order if has_ids else None)
    assert np.array_equal(earlier.sent_again(later, has_ids), order < 1000)


@pytest.mark.parametrize("draw", ["distinct", "short answers"])
def test_rows_are_known_by_their_ids_among_many_that_were_edited(draw):
    rng = np.random.default_rng(3)
    values, ids = DRAWS[draw](rng, 600), rng.permutation(600)
    edited = np.where(ids < 300, -1 - ids, values[ids])
    skipped = rows(values, range(600)).sent_again(rows(edited, ids), has_ids=True)
    assert np.array_equal(skipped, ids >= 300)
