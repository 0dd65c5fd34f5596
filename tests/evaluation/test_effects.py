import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.evaluation.comparisons.effects import effects
from stickbreak.evaluation.comparisons.outcomes import (
    MAX_LEVELS,
    OutcomeColumn,
    as_adjustments,
    as_outcome,
)

RUNS = 60
MOST_FALSE_CLAIMS = stats.binom.ppf(0.99, RUNS, 0.05)
NAN = np.nan


def column(cells, name="score"):
    return pd.Series(cells, name=name)


def regress(shares, values, units=None, *adjustments):
    return effects(
        pd.DataFrame(shares),
        OutcomeColumn("score", np.asarray(values, float)),
        None if units is None else pd.Series(units),
        as_adjustments([column(cells) for cells in adjustments]),
    )


def one_hot(*sizes):
    return np.eye(len(sizes)).repeat(sizes, axis=0)


def claims(draw):
    rng = np.random.default_rng(0)
    return sum(regress(*draw(rng))["differs"].any() for _ in range(RUNS))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_clusters_effect_is_its_mean_less_that_of_the_other_rows(rng):
    shares, values = one_hot(30, 20, 10), rng.normal(size=60)
    table = regress(shares, values)
    inside = shares.T.astype(bool)
    assert table["mean"].tolist() == pytest.approx([values[rows].mean() for rows in inside])
    assert table["effect"].tolist() == pytest.approx(
        [values[rows].mean() - values[~rows].mean() for rows in inside]
    )
    assert table["rows"].tolist() == table["units"].tolist() == [30, 20, 10]


def test_a_planted_coefficient_comes_back_with_or_without_the_smallest_topics(rng):
    shares = rng.dirichlet(np.full(6, 0.3), 500).round(6)
    for n_shown in (6, 3, 1):
        table = regress(shares[:, :n_shown], 3 + 2 * shares[:, 0])
        assert table["effect"][0] == pytest.approx(2, abs=1e-4)
        assert table["differs"][0]
        assert len(table) == n_shown


def test_a_unit_counts_once_however_many_rows_it_has(rng):
    shares, values, units = rng.dirichlet(np.ones(3), 40), rng.normal(size=40), np.arange(40)
    repeated = np.r_[units, [0] * 30]
    once, often = regress(shares, values), regress(shares[repeated], values[repeated], repeated)
    for name in ("mean", "effect"):
        assert often[name].tolist() == pytest.approx(once[name].tolist())


def test_rows_match_by_position_and_those_without_an_answer_are_left_out():
    shares = pd.DataFrame({7: [1, 1, NAN, 0, 0], 3: [0, 0, NAN, 1, 1]}, index=[5] * 5)
    table = effects(shares, as_outcome(pd.Series([1, 2, 5, 4, None], index=[4, 3, 2, 1, 0])))
    assert table[["id", "rows", "mean"]].to_numpy().tolist() == [[7, 2, 1.5], [3, 1, 4]]


@pytest.mark.parametrize("sizes", [[1] * 200, [1, 2, 9] * 40])
def test_the_error_is_that_of_the_textbook_sandwich_where_spreads_differ(rng, sizes):
    units = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    shares = rng.dirichlet([0.2, 2], len(units))
    values = rng.normal(0, shares[:, 0])
    roots = np.bincount(units)[units] ** -0.5
    design = shares * roots[:, None]
    inverse = np.linalg.pinv(design)
    maker = np.eye(len(units)) - design @ inverse
    residuals, influence = maker @ (roots * values), inverse[0] - inverse[1]
    variance = sum(
        (influence[own] @ linalg.inv(linalg.sqrtm(maker[np.ix_(own, own)])) @ residuals[own]) ** 2
        for own in units == np.arange(len(sizes))[:, None]
    )
    row = regress(shares, values, units).iloc[0]
    assert row["effect"] == pytest.approx(influence @ (roots * values))
    # The interval and the p-value imply the same degrees of freedom only with the right error.
    freedom = np.geomspace(2, 200, 2000)
    t_values = np.array([abs(row["effect"]), row["high"] - row["effect"]]) / variance**0.5
    best = freedom[np.abs(stats.t.isf(0.025, freedom) - t_values[1]).argmin()]
    assert 2 * stats.t.sf(t_values[0], best) == pytest.approx(row["p_value"], rel=1e-3)


def test_intervals_and_p_values_are_corrected_for_their_number(rng):
    table = regress(one_hot(*[1000] * 10), rng.normal(np.linspace(0, 0.3, 10).repeat(1000)))
    error, critical = (1 / 1000 + 1 / 9000) ** 0.5, stats.norm.isf(0.025 / 10)
    assert (table["high"] - table["effect"]).mean() == pytest.approx(critical * error, rel=0.03)
    assert table.eval("mean_high - mean_low").mean() == pytest.approx(
        2 * critical / 1000**0.5, rel=0.03
    )
    assert 0 < table["differs"].sum() < 10
    assert table["differs"].equals(table.eval("low > 0 or high < 0"))
    assert table["differs"].equals(table["p_value"] < 0.05)


def test_two_clusters_make_one_comparison(rng):
    values = rng.normal([0] * 500 + [0.15] * 500)
    expected = stats.ttest_ind(values[:500], values[500:]).pvalue
    p_values = regress(one_hot(500, 500), values)["p_value"]
    assert np.log(p_values.to_numpy()) == pytest.approx(np.log([expected] * 2), rel=0.03)


def test_a_rare_yes_among_small_clusters_seldom_claims_an_effect():
    shares = one_hot(100, *[8] * 20)
    assert claims(lambda rng: (shares, rng.random(260) < 0.1)) <= MOST_FALSE_CLAIMS


def test_unequal_spread_is_not_taken_for_an_effect():
    shares, spreads = one_hot(200, 15, 15), np.repeat([1, 5], [200, 30])
    assert claims(lambda rng: (shares, rng.normal(0, spreads))) <= MOST_FALSE_CLAIMS


def test_alike_rows_of_one_unit_are_not_taken_for_evidence():
    def draw(rng):
        units = np.arange(20).repeat(rng.choice([2, 8, 40], 20))
        shares = rng.dirichlet(np.ones(6), 20)[units] + rng.dirichlet(np.ones(6), len(units))
        return shares / 2, rng.normal(rng.normal(size=20)[units], 0.5), units

    assert claims(draw) <= MOST_FALSE_CLAIMS
    assert claims(lambda rng: draw(rng)[:2]) > RUNS * 0.7


def test_intervals_cover_a_planted_effect_together_and_find_it(rng):
    missed = found = 0
    for _ in range(RUNS):
        shares = rng.dirichlet(1 / np.arange(1, 16), 800)
        table = regress(shares, rng.random(800) < 0.05 + 0.8 * shares[:, 1])
        usual = shares.mean(axis=0)
        truth = np.where(np.arange(15) == 1, 0.8, -0.8 * usual[1] / (1 - usual))
        missed += ((table["low"] > truth) | (table["high"] < truth)).any()
        found += table["differs"][1]
    assert missed <= MOST_FALSE_CLAIMS
    assert found > RUNS * 0.9


@pytest.mark.parametrize("kind", ["number", "label", "date"])
def test_an_adjustment_removes_what_it_explains(rng, kind):
    era = rng.integers(3, size=400)
    shares, values = rng.dirichlet(np.ones(3), 400) / 2 + np.eye(3)[era] / 2, rng.normal(era)
    cells = {
        "number": [1, 2, 3],
        "label": list("abc"),
        "date": [f"{y}-05-17" for y in (2001, 2002, 2003)],
    }
    assert regress(shares, values)["differs"].any()
    assert not regress(shares, values, None, np.take(cells[kind], era))["differs"].any()


def test_a_cluster_of_one_or_two_rows_or_units_has_no_effect(rng):
    shares = one_hot(50, 50, 2, 1, 0, 40)
    values = rng.normal(shares @ [0, 2, 9, 9, 0, 9])
    table = regress(shares, values, np.r_[:103, [200, 201] * 20])
    assert table["effect"].notna().tolist() == [True, True, False, False, False, False]
    assert table["differs"].tolist() == [True, True, False, False, False, False]
    assert table["units"].tolist() == [50, 50, 2, 1, 0, 2]
    assert table["mean_low"].notna().tolist() == [True, True, True, False, False, True]


def test_a_few_rows_that_agree_are_not_certain(rng):
    row = regress(one_hot(200, 200, 4), np.r_[rng.integers(3, 6, 400), [5] * 4]).iloc[2]
    assert row["low"] < 0 < row["effect"]
    assert row["mean_low"] < 4 < row["mean"] == row["mean_high"] == 5


def test_a_perfect_fit_to_a_few_rows_is_not_certain():
    row = regress(one_hot(4, 4), [1] * 4 + [0] * 4).iloc[0]
    assert row["effect"] == pytest.approx(1)
    assert row["low"] < 0.6


def test_a_cluster_that_is_an_adjustments_level_does_not_spoil_the_others(rng):
    shares = one_hot(100, 100, 10)
    values = rng.normal(shares @ [0, 1, 50])
    table = regress(shares, values, None, ["a"] * 200 + ["b"] * 10)
    gap = values[100:200].mean() - values[:100].mean()
    assert table["effect"].tolist() == pytest.approx([-gap, gap, NAN], nan_ok=True)


def test_adjustments_that_repeat_each_other_change_nothing(rng):
    shares, values, ages = rng.dirichlet(np.ones(4), 80), *rng.normal(size=(2, 80))
    pd.testing.assert_frame_equal(
        regress(shares, values, None, ages), regress(shares, values, None, ages, 12 * ages)
    )


@pytest.mark.parametrize(
    ("shares", "values", "others"),
    [
        (np.ones((20, 1)), range(20), ()),
        (np.random.default_rng(0).dirichlet(np.ones(30), 20), range(20), ()),
        (one_hot(10, 10), range(20), (["one unit"] * 20,)),
        (one_hot(10, 10), range(20), (None, list("a" * 10 + "b" * 10))),
        (one_hot(10, 10), [3] * 20, ()),
        (one_hot(1, 0), [3], ()),
    ],
)
def test_what_cannot_be_estimated_is_missing(shares, values, others):
    table = regress(shares, values, *others)
    assert table[["effect", "low", "high", "p_value"]].isna().all(axis=None)
    assert not table["differs"].any()
    assert table["mean"].notna().any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, NAN], [NAN, 1]), "No row has both"),
        (([1, 1], [1]), "differ in length"),
        (([1, 1], [1, 2], None, [1, 2, 3]), "differ in length"),
        (([[0.8, 0.8]], [1]), "sum to more than 1"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        regress(*arguments)


@pytest.mark.parametrize(
    ("cells", "values", "positive"),
    [
        (["1", " 4,5", "", "n/a", "3"], [1, 4.5, NAN, NAN, 3], None),
        (["1 star", "4 Stars", "2 stars"], [1, 4, 2], None),
        (["4/5", "2.5 out of 5", "1"], [4, 2.5, 1], None),
        (["Yes", "n", "TRUE", "0", "1", "yes", "None"], [1, 0, 1, 0, 1, 1, NAN], "Yes"),
        ([True, None, False], [1, NAN, 0], "True"),
        (["yes"] * 9 + ["nope"], [1] * 9 + [0], "yes"),
        (["churned", "Retained", "CHURNED ", "-"], [0, 1, 0, NAN], "Retained"),
        (["PASS", "FAIL", "NA"], [1, 0, NAN], "PASS"),
        (["2.0", "1.0"], [1, 0], "2"),
        (["Good", "poor", "Excellent", ""] * 2, [2, 1, 3, NAN] * 2, None),
    ],
)
def test_outcomes_are_read_as_people_type_them(cells, values, positive):
    outcome = as_outcome(column(cells))
    assert outcome.values.tolist() == pytest.approx(values, nan_ok=True)
    assert outcome.positive == positive


def test_ordered_labels_are_numbered_from_one():
    cells = pd.Categorical(["L", "S", None, "M"] * 2, ["S", "M", "L"], ordered=True)
    outcome = as_outcome(column(cells))
    assert outcome.values.tolist() == pytest.approx([3, 1, NAN, 2] * 2, nan_ok=True)
    assert outcome.levels == ("S", "M", "L")


@pytest.mark.parametrize("dtype", [None, "category", "object", "convert"])
@pytest.mark.parametrize("cells", [[1, 5, None, 3], [True, False, None], [0, 1], ["b", None, "a"]])
def test_a_dtype_does_not_change_the_reading(cells, dtype):
    typed = column(["" if cell is None else str(cell) for cell in cells * 3])
    native = column(cells * 3)
    native = native.convert_dtypes() if dtype == "convert" else native.astype(dtype or native.dtype)
    np.testing.assert_equal(vars(as_outcome(native)), vars(as_outcome(typed)))
    np.testing.assert_equal(as_adjustments([native]).terms, as_adjustments([typed]).terms)


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        ("1 2 3", "five"),
        ("1 2 3", "99"),
        ("1 2 3", "no"),
        ("y n", "maybe"),
        ("poor fair good", "unsure"),
    ],
)
def test_a_cell_that_gives_no_value_is_reported(cells, stray):
    with pytest.warns(StickbreakWarning, match=f"1 cell.*'{stray}'"):
        outcome = as_outcome(column([*cells.split() * 5, stray]))
    assert np.isnan(outcome.values).nonzero()[0].tolist() == [len(outcome.values) - 1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["", "n/a"], "is empty"),
        (["5", "5.0", ""], "only the value '5'"),
        (["yes", "Y", "true", ""], "only the value 'yes'"),
        (["red", "green", "blue"] * 5, "3 labels in no known order"),
        (["none", "mild", "severe"] * 5, "3 labels in no known order"),
        ([f"We waited for {n} long hours" for n in range(20)], "no known order"),
        (pd.date_range("2020", periods=20), "no known order"),
        (["1", "2", "3", "4+"], "such as '4\\+'"),
        (["4/5", "7/10", "3/5"], "no known order"),
    ],
)
def test_a_column_that_is_no_outcome_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        as_outcome(column(cells))


def test_a_missing_number_gets_a_dummy_and_keeps_its_row():
    assert as_adjustments([column(["10", "", "30"])]).terms.tolist() == [[0, -1], [1, 0], [0, 1]]


def test_dates_are_linear_whether_typed_or_native():
    dates = column(pd.to_datetime(["2020-01-13", "2020-01-14", None, "2020-01-30"]))
    typed = as_adjustments([dates.dt.strftime("%d/%m/%Y")]).terms
    assert typed == pytest.approx(as_adjustments([dates]).terms)
    assert typed[[0, 1, 3], 1] == pytest.approx(stats.zscore([13, 14, 30]))


def test_blanks_are_a_level_and_rare_labels_are_pooled():
    cells = ["a"] * 6 + ["B", "b "] * 2 + ["", None, "n/a"] + ["c", "d"]
    assert as_adjustments([column(cells)]).terms.sum(axis=0).tolist() == [4, 3, 2]


def test_numbered_stores_are_labels():
    assert as_adjustments([column([1, 2, 3, 4] * 3, "store_id")]).terms.shape == (12, 3)


def test_labels_beyond_the_limit_are_pooled_with_a_warning():
    cells = column([f"shop {chr(0x4E00 + n)}" for n in range(MAX_LEVELS + 5)] * 3)
    with pytest.warns(StickbreakWarning, match="other 15 rows"):
        assert as_adjustments([cells]).terms.shape[1] == MAX_LEVELS


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ([["", None]], "is empty"),
        ([["a"] * 5], "hardly varies"),
        ([[2, 2]], "hardly varies"),
        ([list("abcdefgh")], "too many different labels"),
        ([[chr(0x4E00 + n) for n in range(80)] * 3] * 4, "limit is 300"),
    ],
)
def test_a_column_that_cannot_be_held_fixed_is_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        as_adjustments([column(cells) for cells in columns])
