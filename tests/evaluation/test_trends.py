import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from stickbreak.errors import InputError
from stickbreak.evaluation.comparisons.periods import MAX_PERIODS
from stickbreak.evaluation.comparisons.trends import shifts, trends


def periods(times, units=None):
    times = pd.Series(times)
    return trends(pd.DataFrame({0: np.full(len(times), 0.5)}), times, units)


def dates(start, end, step):
    return pd.date_range(start, end, freq=step).repeat(5)


@pytest.mark.parametrize(
    ("times", "first", "last", "n"),
    [
        (np.arange(1793.0, 2027), "1793–1799", "2020–2026", 24),
        (np.repeat([2019, 2020, 2023], 9), "2019", "2023", 3),
        (np.linspace(0, 0.99, 100), "0 to 0.05", "0.95 to 1", 20),
        (dates("2024-03-01", "2024-03-20", "D"), "2024-03-01", "2024-03-20", 20),
        (
            dates("2024-01-03", "2024-03-31", "D"),
            "2024-01-03 to 2024-01-07",
            "2024-03-25 to 2024-03-31",
            13,
        ),
        (dates("2023-01-01", "2024-12-31", "D"), "2023-01", "2024-12", 24),
        (dates("2024-01-01", "2024-04-01", "MS"), "2024-01", "2024-04", 4),
        (dates("2020-01-01", "2024-12-01", "MS"), "2020-01 to 2020-03", "2024-10 to 2024-12", 20),
        (dates("1903-06-01", "1999-06-01", "YS-JUN"), "1903–1904", "1995–1999", 20),
    ],
)
def test_periods_are_round_and_claim_no_time_beyond_the_data(times, first, last, n):
    names = periods(times)["period"].tolist()
    assert (names[0], names[-1], len(names)) == (first, last, n)


def test_periods_widen_until_they_hold_several_units():
    years = pd.Series(np.arange(1800, 2000))
    assert periods(years, years // 4)["units"].tolist() == [5] * 10


def test_zoned_times_keep_their_own_date():
    times = pd.to_datetime(["2024-01-01 00:00", "2024-01-02 00:00"]).tz_localize("Asia/Tokyo")
    assert periods(times)["period"].tolist() == ["2024-01-01", "2024-01-02"]


def test_rows_without_a_time_or_an_answer_are_left_out():
    shares = pd.DataFrame({4: [0.2, 0.4, 0.9, np.nan, 0.9, 0.6]})
    table = trends(shares, pd.Series([2000, 2000, np.nan, 1066, np.inf, 2001]))
    assert table["period"].tolist() == ["2000", "2001"]
    assert table["share"].tolist() == pytest.approx([0.3, 0.6])
    assert table["low"].isna().tolist() == [False, True]


def test_one_period_has_a_share_and_no_shift():
    shares, times = pd.DataFrame({0: [0.2, 0.4]}), pd.Series([1999, 1999])
    assert trends(shares, times)["share"].tolist() == pytest.approx([0.3])
    assert shifts(shares, times).empty


def test_shifts_rank_the_rise_first_and_the_fall_last():
    years, noise = np.arange(2000, 2009).repeat(10), np.random.default_rng(0).random((90, 3)) / 20
    slope = (years - 2000) / 20
    shares = pd.DataFrame(noise + np.column_stack([0.5 - slope, slope, 0 * slope]))
    table = shifts(shares, pd.Series(years))
    assert table["id"].tolist() == [1, 2, 0]
    assert table["change"].tolist() == pytest.approx([0.3, 0, -0.3], abs=0.015)
    assert table["differs"].tolist() == [True, False, True]
    assert table.loc[0, ["early", "late"]].tolist() == ["2000–2002", "2006–2008"]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_change_is_clear_if_every_late_unit_is_beyond_every_early_one(sign):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(45), 24) / 2
    late = [0.004, 0.005, 0.005, 0.007, 0.01, 0.012, 0.02, 0.02, 0.05, 0.09, 0.3, 0.45]
    shares[:, 0] = np.r_[rng.uniform(0, 0.003, 12), late][::sign]
    table = shifts(pd.DataFrame(shares), pd.Series(np.repeat([1800, 2000], 12)))
    assert table["id"][table["differs"]].tolist() == [0]


def test_units_that_span_periods_seldom_give_a_false_shift():
    rng, runs, n_claims = np.random.default_rng(0), 150, 0
    units = np.arange(40).repeat(6)
    for _ in range(runs):
        shares = rng.dirichlet(np.ones(10), 40)[units] + rng.dirichlet(np.ones(10), 240)
        years = pd.Series(1900 + units * 2 + rng.integers(40, size=240))
        n_claims += shifts(pd.DataFrame(shares / 2), years, pd.Series(units))["differs"].any()
    assert n_claims <= stats.binom.ppf(0.99, runs, 0.05)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1)
    | st.lists(st.integers(-(10**7), 10**7).map(lambda n: n / 1000), min_size=1)
    | st.lists(st.datetimes(), min_size=1).map(lambda times: np.array(times, "datetime64[s]"))
)
@example([-0.07])
def test_every_time_falls_in_the_one_period_that_counts_it(times):
    table, times = periods(times), pd.Series(times)
    assert len(table) <= MAX_PERIODS
    assert table["period"].is_unique
    inside = [times.between(row.start, row.end, "left").sum() for row in table.itertuples()]
    assert inside == table["rows"].tolist()
    assert sum(inside) == len(times)


@pytest.mark.parametrize(
    ("times", "cause"), [([None, None], "No row has both"), (["spring", "fall"], "neither numbers")]
)
def test_bad_times_are_refused(times, cause):
    with pytest.raises(InputError, match=cause):
        periods(times)
