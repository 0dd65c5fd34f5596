import numpy as np
import pytest

from stickbreak.inference.smoothing import smooth_rows

COUNTS = np.array([[3, 0.5, 0], [0, 0, 0], [1e-300, 0, 0]])
BACKGROUND = np.array([0.5, 0.3, 0.2])


@pytest.mark.parametrize(
    ("method", "strength", "first_row"),
    [
        ("dirichlet", 2, np.array([4, 1.1, 0.4]) / 5.5),
        ("interpolated", 0.3, [0.75, 0.19, 0.06]),
        ("witten-bell", 7, np.array([3.75, 0.95, 0.3]) / 5),
    ],
)
def test_rows_follow_the_formula_and_an_empty_one_gets_the_background(method, strength, first_row):
    rows = smooth_rows(COUNTS, method, BACKGROUND, strength)
    np.testing.assert_allclose(rows[:2], [first_row, BACKGROUND])
    np.testing.assert_allclose(rows.sum(axis=1), 1)


def test_a_trace_of_a_count_is_not_a_witten_bell_type():
    np.testing.assert_allclose(smooth_rows(COUNTS, "witten-bell", BACKGROUND, 1)[2], BACKGROUND)
