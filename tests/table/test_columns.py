"""What each column of a table is taken to hold, and the scale on which it is modelled."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import stickbreak as sb
from stickbreak.table.prose import is_mainly_text
from stickbreak.table.repeats import Repeats
from stickbreak.table.roles import Choices
from stickbreak.table.scales import Grades, Stretch
from stickbreak.table.scaling import choose_scale, rounding_step
from stickbreak.table.schema import Schema

N, RNG = 400, np.random.default_rng(0)
HEIGHT, WEIGHT = RNG.normal([170, 70], 9, (N, 2)).round(1).T
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(700, size=N), "D")
COLUMNS = {
    "weight": (WEIGHT, "number"),
    "age": (RNG.integers(18, 80, N), "number"),
    "spend": (RNG.lognormal(5, 1, N).round(2), "amount"),
    "price": ([f"${x:,.2f}" for x in RNG.normal(1500, 90, N)], "amount"),
    "visits": (RNG.poisson(3, N), "count"),
    "stars": (RNG.integers(1, 6, N), "rating"),
    "opinion": (RNG.choice(AGREEMENT, N), "rating"),
    "active": (RNG.choice(["Yes", "no", "YES ", "No"], N), "flag"),
    "churned": (RNG.integers(2, size=N), "flag"),
    "ticked": (RNG.choice(["x", ""], N), "flag"),
    "region": (RNG.choice(["North East", "South West", "Middle"], N), "category"),
    "children": (RNG.choice(["0", "1", "2", "3+"], N), "category"),
    "store_id": (RNG.integers(101, 106, N), "category"),
    "height": ([f"{x} cm" for x in HEIGHT], "number"),
    "exact": ([Decimal(f"{x:.2f}") for x in RNG.normal(50, 5, N)], "number"),
    "asked": (RNG.choice([*AGREEMENT, "Don't know"], N), "rating"),
    "scored": (RNG.choice(["1 - Never", "2", "3", "4", "5 - Always"], N), "rating"),
    "market": (RNG.choice(["NA", "EU", "APAC"], N), "category"),
    "CustomerNo": (RNG.choice(10**6, N, replace=False), "id"),
    "opened": (DAYS.strftime("%Y%m%d").astype(int), "date"),
    "customer": ([f"C{n:05}" for n in RNG.permutation(N)], "id"),
    "account": (5000 + RNG.permutation(N), "id"),
    "zip": (RNG.integers(10_000, 99_999, N), "id"),
    "joined": (DAYS.strftime("%d/%m/%Y"), "date"),
    "country": (["NZ"] * N, "ignored"),
    "notes": ([""] * N, "ignored"),
}


def learn(choices=None, **columns):
    return Schema.learn(pd.DataFrame(columns), Choices(**choices or {}))


def uses(choices=None, **columns):
    return learn(choices, **columns).schema.uses().set_index("column")


@pytest.mark.parametrize("as_typed", [False, True])
def test_roles(as_typed):
    table = pd.DataFrame({name: cells for name, (cells, _) in COLUMNS.items()})
    found = uses(**table.astype(str) if as_typed else table)
    assert found["role"].to_dict() == {name: role for name, (_, role) in COLUMNS.items()}
    assert (found["modelled"] == ~found["role"].isin(["id", "date", "ignored"])).all()


def test_the_user_overrules_the_roles():
    table = {name: COLUMNS[name][0] for name in ("weight", "stars", "account", "joined")}
    assert uses({"categories": "STARS", "ignore": ["weight"]}, **table)["role"].tolist() == [
        *("ignored", "category", "id", "date")
    ]
    assert uses({"columns": "account,joined"}, **table)["modelled"].to_dict() == {
        "account": True,
        "joined": True,
        "weight": False,
        "stars": False,
    }
    with pytest.raises(sb.InputError, match="both chosen and ignored"):
        learn({"columns": "stars", "ignore": "stars"}, **table)
    with pytest.raises(sb.InputError, match="has anything to model"):
        learn({"ignore": "weight,stars"}, **table)


@pytest.mark.parametrize("cell", ["NA", "nan", "NULL", "inf", "#N/A", "#DIV/0!", "?", "-", "n/a"])
def test_a_stray_cell_is_a_missing_number(cell):
    table = pd.DataFrame({"height": HEIGHT, "weight": [cell, "9.5e-05", *WEIGHT[2:]]}).astype(str)
    assert not is_mainly_text(table)
    assert np.array_equal(learn(**table).values[:, 1], [np.nan, 9.5e-5, *WEIGHT[2:]], True)


def test_units_limits_and_codes_among_numbers():
    def read(*cells, rest=WEIGHT[3:]):
        rows = learn(weight=[*cells, *rest])
        assert np.array_equal(rows.schema.read(rows.to_frame()).values, rows.values, True)
        return rows.values[:3, 0], rows.schema.used[0].note

    values, note = read("70kg", "1,070.5 KG", "150 lb", rest=[f"{x} kg" for x in WEIGHT[3:]])
    assert np.array_equal(values, [70, 1070.5, np.nan], True)
    assert note == "no number in 1 cell, taken as missing"
    assert read("<40", ">= 120", "70")[0].tolist() == [40, 120, 70]
    values, note = read(-999, 99, 70)
    assert np.array_equal(values, [np.nan, 99, 70], True)
    assert note == "the code -999, taken as missing"
    assert read(*pd.to_timedelta([1, 1.5, 9], "D"), rest=[])[0].tolist() == [1, 1.5, 9]


def test_labels_are_not_the_text_but_prose_is():
    numbers = pd.DataFrame({"height": HEIGHT, "weight": WEIGHT})
    assert not is_mainly_text(numbers.assign(region=COLUMNS["region"][0]))
    assert not is_mainly_text(numbers.assign(address=[f"{n} Old Mill Road" for n in range(N)]))
    schooling = np.resize(["some college but no degree", "a degree or its equivalent"], N)
    assert not is_mainly_text(numbers.assign(schooling=schooling))
    assert not is_mainly_text(numbers.astype(str) + " metres")
    assert is_mainly_text(numbers.assign(review=[f"the {n} flights were late" for n in range(N)]))


def test_worded_ratings_are_in_order():
    (column,) = learn(opinion=COLUMNS["opinion"][0]).schema.used
    assert list(column.levels[1:]) == AGREEMENT


DERIVED = {
    "inches": ((HEIGHT / 2.54).round(1), "height"),
    "total": (HEIGHT + 2 * WEIGHT, "height, weight"),
    "index": ((WEIGHT / np.square(HEIGHT / 100)).round(1), "height, weight"),
    "logarithm": (np.log(WEIGHT - 30), "weight"),
    "band": (np.array(["short", "middling", "tall"])[np.digitize(HEIGHT, [165, 175])], "height"),
}


@pytest.mark.parametrize("name", DERIVED)
def test_a_column_that_follows_from_others_is_not_modelled(name):
    cells, sources = DERIVED[name]
    found = uses(height=HEIGHT, weight=WEIGHT, derived=cells)
    assert found["modelled"].tolist() == [True, True, False]
    assert found["note"]["derived"] == f"follows from {sources}"


def test_formulas_survive_zeros_and_slips_but_one_wild_row_makes_none():
    visits, towns = COLUMNS["visits"][0], np.arange(N) % 5
    assert not uses(visits=visits, weight=WEIGHT, total=visits * WEIGHT)["modelled"]["total"]
    regions = np.array(["north", "north", "south", "south", "west"])[towns]
    regions[:2] = "west"
    assert not uses(town=np.array(list("abcde"))[towns], region=regions)["modelled"]["region"]
    assert uses(height=[765_432, *HEIGHT], weight=[765_432, *WEIGHT])["modelled"].all()


def test_a_missing_number_is_known_from_a_column_that_follows_from_it():
    gappy = np.where(np.arange(N) % 3, HEIGHT, np.nan)
    rows = learn(height=gappy, weight=WEIGHT, total=HEIGHT + WEIGHT)
    expected = (HEIGHT - HEIGHT.mean()) / HEIGHT.std()
    assert rows.schema.middles(rows.values)[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("n_rows", [5, 12, 40, 400])
def test_unrelated_and_merely_correlated_columns_are_all_modelled(n_rows):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        table = dict(zip("abcdef", rng.normal(50, 9, (6, n_rows)).round(2), strict=True))
        table["near"] = (table["a"] + rng.normal(0, 2, n_rows)).round(2)
        table["label"] = rng.permutation(np.resize(["red", "blue"], n_rows))
        assert uses(**table)["modelled"].all()


def test_a_category_spread_over_flags_is_one_variable():
    flags = pd.get_dummies(COLUMNS["region"][0]).astype(int)
    rows = learn(**flags)
    assert len(rows.schema.categories) == 1
    levels = rows.schema.levels(rows.values)
    assert np.array_equal(rows.schema.values(np.zeros((N, 0)), levels), rows.values)


def test_copies_count_once_unless_chance_would_make_them():
    again = np.r_[:N, :50]
    precise = np.random.default_rng(1).normal(size=(N, 3))
    assert np.array_equal(Repeats.among(precise[again]).stand_ins, again)
    ratings = np.random.default_rng(1).integers(1, 6, (N, 4)).astype(float)
    assert len(Repeats.among(ratings[again]).kept) == len(again)


def test_customers_who_did_nothing_are_no_copies():
    amounts = np.random.default_rng(1).lognormal(size=(3, N)) * (np.arange(N) % 3 > 0)
    rows = learn(**dict(zip("abc", amounts, strict=True)), plan=np.resize(["x", "y"], N))
    assert len(rows.repeats().kept) == N


def test_the_scale_follows_from_the_values():
    rng = np.random.default_rng(1)
    assert choose_scale(HEIGHT).knee == 0
    assert choose_scale(rng.lognormal(5, 1, N)).knee > 0
    assert choose_scale(rng.normal(10 + 8 * (rng.random(N) < 0.1))).knee == 0  # Unequal groups.
    assert isinstance(choose_scale(rng.integers(1, 6, N) + 0.0), Grades)
    assert isinstance(choose_scale(WEIGHT * (rng.random(N) < 0.7)), Grades)  # A heap at zero.
    assert isinstance(choose_scale(rng.choice([3.0, 4, 5, 36, 37, 38], N)), Stretch)  # A gulf.
    steps = [rounding_step(np.array(x)) for x in ([0.5, 2, 4.5], [10.0, 25, 40], [1, np.pi])]
    assert steps == [0.5, 15, 0]


@pytest.mark.parametrize("name", ["weight", "age", "spend", "visits", "stars"])
def test_a_scale_brackets_each_value_and_leads_back_to_it(name):
    values = np.sort(COLUMNS[name][0]).astype(float)
    scale = choose_scale(values)
    (lower, upper), middles = scale.bounds(values), scale.middles(values)
    assert (lower <= middles).all()
    assert (middles <= upper).all()
    assert (upper[:-1] <= lower[1:] + 1e-9)[np.diff(values) > 0].all()
    assert scale.values(middles) == pytest.approx(values)
    assert scale.values(np.array([-99.0, 99])) == pytest.approx(values[[0, -1]])
    assert isinstance(scale, Grades) == (name in ("visits", "stars")) != isinstance(scale, Stretch)


def test_a_schema_survives_json():
    table = {name: cells for name, (cells, _) in (COLUMNS | DERIVED).items()}
    schema = learn(**table).schema
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema
