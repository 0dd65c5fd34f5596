import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from stickbreak.errors import InputError
from stickbreak.evaluation.comparisons.groups import MAX_GROUPS, groups

RUNS = 150
MOST_FALSE_CLAIMS = stats.binom.ppf(0.99, RUNS, 0.05)


def compare(shares, labels, units=None):
    return groups(
        pd.DataFrame(shares), pd.Series(labels), None if units is None else pd.Series(units)
    )


def claims(draw):
    rng = np.random.default_rng(0)
    return sum(compare(*draw(rng))["differs"].any() for _ in range(RUNS))


def test_a_unit_counts_once_however_many_rows_it_has():
    table = compare([0.1] * 9 + [0.5, 0.2, 0.4], ["a"] * 10 + ["b"] * 2, ["x"] * 9 + list("yxz"))
    assert table["share"].tolist() == pytest.approx([0.3, 0.3])
    assert table[["rows", "units"]].to_numpy().tolist() == [[10, 2], [2, 2]]


def test_spellings_of_a_label_are_one_group_and_blanks_are_left_out():
    labels = [" new  york", "New York", "New York ", "E\u0301cole", "École", None, " ", "Ohio"]
    table = compare([0.1, 0.2, 0.3, 0.4, 0.6, 0.9, 0.9, np.nan], labels)
    assert table["group"].tolist() == ["New York", "École"]
    assert table["share"].tolist() == pytest.approx([0.2, 0.5])
    assert table["difference"].tolist() == pytest.approx([-0.3, 0.3])


def test_rows_match_by_position_and_keep_their_ids():
    shares = pd.DataFrame({7: [0.2, 0.4], 3: [0.8, 0.6]}, index=[5, 5])
    table = groups(shares, pd.Series([2, 1], index=[1, 0]), pd.Series([None, None]))
    assert table[["id", "group", "share"]].to_numpy().tolist() == [
        [3, "1", 0.6],
        [3, "2", 0.8],
        [7, "1", 0.4],
        [7, "2", 0.2],
    ]


def test_the_interval_of_many_memberships_is_clopper_and_pearsons():
    row = compare([1.0] * 100 + [0.0] * 900, ["a"] * 1000).iloc[0]
    exact = stats.binomtest(100, 1000).proportion_ci()
    assert (row["low"], row["high"]) == pytest.approx(exact, rel=1e-3)


def test_a_cluster_that_a_group_lacks_still_has_an_upper_bound():
    row = compare([0.0] * 30, ["a"] * 30).iloc[0]
    assert row["low"] == 0
    assert 0.11 < row["high"] < 0.13


def test_intervals_cover_skewed_shares():
    shares = np.random.default_rng(0).beta(0.5, 9.5, (20, 2000))
    table = compare(shares, ["a"] * 20)
    assert 0.93 < ((table["low"] < 0.05) & (table["high"] > 0.05)).mean() < 0.97


def test_p_values_are_near_welchs_with_holms_correction():
    rng = np.random.default_rng(0)
    few, many = rng.normal([0.51, 0.503], 0.004, (20, 2)), rng.normal(0.5, 0.001, (200, 2))
    welch = stats.ttest_ind(few, many, equal_var=False)
    freedom = (1 / 19 + 1 / 199) ** 2 / (1 / 20 / 19**2 + 1 / 200 / 199**2) - 1
    table = compare(np.vstack([few, many]), ["few"] * 20 + ["many"] * 200)
    expected = 2 * stats.t.sf(welch.statistic, freedom) * [2, 1]
    assert np.log(table["p_value"].to_numpy()) == pytest.approx(
        np.log(expected.repeat(2)), rel=0.02
    )


def test_a_cluster_that_one_group_lacks_is_a_difference():
    assert compare([0.0] * 40 + [0.0, 1.0] * 20, np.arange(80) // 40)["differs"].all()


def test_a_group_of_one_has_a_share_and_nothing_more():
    lone = compare([0.9, 0.1, 0.11, 0.12], list("abbb")).set_index("group").loc["a"]
    assert lone["share"] == 0.9
    assert lone[["low", "high", "p_value"]].isna().all()
    assert not lone["differs"]


@pytest.mark.parametrize("sizes", [(50, 50), (8, 8), (12, 88), (2, 5, 20, 60)])
@pytest.mark.parametrize("prior", [1, 0.03])
def test_shuffled_labels_seldom_claim_a_difference(sizes, prior):
    def draw(rng):
        labels = rng.permutation(np.arange(len(sizes)).repeat(sizes))
        return rng.dirichlet(np.full(20, prior), sum(sizes)), labels

    assert claims(draw) <= MOST_FALSE_CLAIMS


def test_alike_rows_of_one_unit_are_not_taken_for_evidence():
    def draw(rng):
        units = np.arange(20).repeat(rng.integers(5, 30, 20))
        shares = rng.dirichlet(np.ones(10), 20)[units] + rng.dirichlet(np.ones(10), len(units))
        return shares / 2, rng.permutation(20)[units] % 2, units

    assert claims(draw) <= MOST_FALSE_CLAIMS
    assert claims(lambda rng: draw(rng)[:2]) > RUNS * 0.9


def test_unequal_spread_is_not_taken_for_a_difference():
    def draw(rng):
        shares = rng.dirichlet(np.full(10, 2), 10), rng.dirichlet(np.full(10, 50), 90)
        return np.vstack(shares), np.arange(100) < 10

    assert claims(draw) <= MOST_FALSE_CLAIMS


def test_longer_documents_are_not_taken_for_a_difference():
    """Their shares of the topics that they lack are lower, so their ranks do differ."""

    def draw(rng):
        is_long = np.arange(220) < 20
        lengths = rng.lognormal(np.log(np.where(is_long, 240, 40)), 0.5)[:, None]
        return (rng.dirichlet(np.full(20, 0.03), 220) * lengths + 0.1) / (lengths + 2), is_long

    assert claims(draw) <= MOST_FALSE_CLAIMS


def test_units_in_several_groups_keep_the_error_rate():
    def draw(rng):
        units = rng.integers(30, size=120)
        shares = 2 * rng.dirichlet(np.ones(10), 30)[units] + rng.dirichlet(np.ones(10), 120)
        return shares / 3, rng.choice(3, 120, p=[0.6, 0.3, 0.1]), units

    assert claims(draw) <= MOST_FALSE_CLAIMS


def test_units_in_both_groups_are_compared_with_themselves():
    rng = np.random.default_rng(0)
    units, labels = np.tile(np.arange(30), 2), np.arange(60) // 30
    shares = rng.uniform(0.1, 0.8, 30)[units] + 0.02 * labels + rng.normal(0, 0.01, 60)
    assert compare(shares, labels, units)["differs"].all()
    assert not compare(shares, labels)["differs"].any()


def test_twice_the_share_in_one_of_two_groups_of_50_is_found():
    rng, units = np.random.default_rng(0), np.arange(100).repeat(5)
    means = [0.1] + [0.9 / 19] * 19, [0.05] * 20
    found = []
    for _ in range(RUNS):
        shares = np.vstack([rng.dirichlet(5 * np.array(mean), 250) for mean in means])
        row = compare(shares, units // 50, units).iloc[0]
        found.append(row["differs"] and row["difference"] > 0)
    assert np.mean(found) >= 0.8


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.floats(0, 1), st.sampled_from("abc"), st.integers(0, 4)), min_size=1))
def test_any_small_table_gives_ordered_bounds_and_probabilities(rows):
    table = compare(*map(list, zip(*rows, strict=True)))
    bounded = table[table["units"] > 1]
    assert bounded.eval("0 <= low <= share <= high <= 1").all()
    assert table["p_value"].dropna().between(0, 1).all()
    assert table["rows"].sum() == len(rows)


@pytest.mark.parametrize(
    ("shares", "labels", "cause"),
    [
        ([0.1, 0.2], [None, ""], "No row has both"),
        ([0.1, 0.2], [np.nan, np.nan], "No row has both"),
        ([0.1, 0.2], ["a"], "differ in length"),
        ([0.1, 20], ["a", "b"], "outside 0 to 1"),
        ([0.1] * (MAX_GROUPS + 1), range(MAX_GROUPS + 1), "limit is 1,000"),
    ],
)
def test_bad_input_is_refused(shares, labels, cause):
    with pytest.raises(InputError, match=cause):
        compare(shares, labels)
