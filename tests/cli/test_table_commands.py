"""Clustering a table, as a user types it and reads the result."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import mixed
from sklearn.metrics import adjusted_rand_score

import stickbreak as sb

ROWS = mixed(n_each=60)
CUSTOMERS = ROWS.drop(columns="subject").assign(
    spend=np.exp(4 + ROWS["x"] / 15 + np.random.default_rng(1).normal(0, 0.5, 180)).round(2),
    shoe=np.random.default_rng(2).normal(41, 3, 180).round(1),
    customer=[f"C{n:04}" for n in range(180)],
)


@pytest.fixture(autouse=True)
def sample(tmp_path):
    CUSTOMERS.to_csv(tmp_path / "in.csv", index=False)


def test_a_dry_run_shows_each_columns_role(run):
    def roles(options=""):
        facts = json.loads(run(f"cluster in.csv --dry-run --json {options}").out)
        return {row["column"]: row["role"] for row in facts["column_roles"]}

    usual = roles()
    assert [usual[name] for name in ("shoe", "spend", "visits", "rating", "plan", "customer")] == [
        *("number", "amount", "count", "rating", "category", "id")
    ]
    overruled = roles("--ignore shoe --categories rating")
    assert overruled == usual | {"shoe": "ignored", "rating": "category"}
    assert "category" in run("cluster in.csv --dry-run").out


def test_segments_are_explained(run):
    fit = run("cluster in.csv -o out")
    assert (fit.status, "Warning" in fit.err) == (0, False)
    analysis = sb.load("out")
    labels, clusters = analysis.documents["cluster"], analysis.clusters
    assert adjusted_rand_score(ROWS["subject"], labels) == 1
    assert (clusters["rows"].tolist(), clusters["name"].nunique()) == ([60] * 3, 3)
    assert clusters.set_index("id")["name"][labels[2]].startswith("high y")

    profiles = pd.read_csv("out/column_profiles.csv").set_index(["column", "id"])
    spend, own = profiles.loc["spend"].sort_index(), CUSTOMERS["spend"].groupby(labels)
    assert spend["median"].to_numpy() == pytest.approx(own.median(), rel=0.02)
    assert spend["most"].to_numpy() == pytest.approx(own.max())
    assert spend["all_median"].to_numpy() == pytest.approx(CUSTOMERS["spend"].median(), rel=0.02)
    assert profiles["commonest"]["plan", labels[0]].startswith("Basic")
    assert profiles.loc["rating"]["missing"].sum() == CUSTOMERS["rating"].isna().sum()
    for name in ("spend", "visits", "rating"):
        assert clusters[f"centre_{name}"].between(*CUSTOMERS[name].agg(["min", "max"])).all()

    separations = analysis.columns.set_index("column")["separation"]
    assert separations["shoe"] < 0.05 < separations["visits"] < separations["y"]
    assert run("apply out in.csv -o applied.csv").status == 0
    assert Path("applied.csv").read_bytes() == Path("out/documents.csv").read_bytes()


def test_a_column_that_is_mostly_zero_is_described_by_its_mean():
    rng = np.random.default_rng(0)
    owes = (ROWS["subject"] == "north") & (rng.random(180) < 0.45)
    table = ROWS[["x", "y"]].assign(debt=owes * rng.integers(500, 3000, 180))
    analysis = sb.cluster(table, sweeps=40, quiet=True)
    words = analysis.clusters.set_index("id")["words"][analysis.documents["cluster"][2]]
    assert "high debt (mean " in words
    assert "mid debt" not in analysis.clusters["words"].sum()
    assert analysis.columns.set_index("column")["role"]["debt"] == "amount"


def test_a_workbook_and_a_european_export_give_the_same_segments(run):
    CUSTOMERS.to_excel("in.xlsx", index=False)
    CUSTOMERS.to_csv("export.csv", index=False, sep=";", decimal=",", na_rep="#N/A")
    listed = [
        run(f"cluster {name} --sweeps 20").out for name in ("in.csv", "in.xlsx", "export.csv")
    ]
    assert len({text.partition("Stopped")[0] for text in listed}) == 1


def test_no_groups_are_said_in_those_words(run):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.integers(1, 6, (200, 4)), columns=list("abcd")).to_csv("n.csv", index=False)
    assert "Found no groups" in run("cluster n.csv -o out").err
    assert sb.load("out").clusters["name"].tolist() == ["all rows"]
    assert "Found no groups" in Path("out/report.html").read_text("utf-8")


def test_a_result_that_restates_one_column_gets_a_warning(run):
    table = CUSTOMERS[["y", "shoe"]].assign(age=np.random.default_rng(3).normal(40, 9, 180))
    table.to_csv("one.csv", index=False)
    assert "merely restate the column 'y'" in run("cluster one.csv").err


def test_only_a_row_without_any_value_is_left_out():
    table = CUSTOMERS.copy()
    table.loc[0, table.columns != "customer"] = None
    table.loc[1, ~table.columns.isin(["customer", "x"])] = None
    documents = sb.cluster(table, quiet=True).documents
    assert documents["status"].tolist() == ["invalid"] + ["ok"] * 179
    assert documents["cluster"][1] == documents["cluster"][4]


def test_cells_that_mean_nothing_to_a_model_are_reported(run):
    run("cluster in.csv --sweeps 10 -o out")
    CUSTOMERS[:4].assign(spend="lots", plan="Platinum").to_csv("odd.csv", index=False)
    said = run("apply out odd.csv").err
    assert "In 'spend': an unknown value in 4 cells, taken as missing." in said
    assert "In 'plan': an unknown value in 4 cells, counted as rare." in said


def test_a_model_takes_the_array_that_it_was_fitted_to():
    array = CUSTOMERS[["x", "y"]].assign(constant=7).to_numpy()
    analysis = sb.cluster(array, sweeps=20, quiet=True)
    assert analysis.apply(array, quiet=True)["cluster"].equals(analysis.documents["cluster"])
    analysis = sb.cluster(CUSTOMERS, columns="visits,x,y", sweeps=20, quiet=True)
    labels = analysis.model.predict(CUSTOMERS[["visits", "x", "y"]].to_numpy())
    assert np.array_equal(labels, analysis.documents["cluster"])
    assert analysis.model.sample(5)[0][:, 0].min() >= 0


def test_ids_are_not_clustered_when_nothing_else_is_left(run):
    CUSTOMERS[["customer", "x"]].rename(columns={"customer": "id"}).to_csv("i.csv", index=False)
    assert "has anything to model" in run("cluster i.csv --ignore x").err


def test_a_row_that_names_groups_of_columns_is_skipped(run):
    Path("two.csv").write_text("Place,,Habits,,,,,\n" + Path("in.csv").read_text())
    assert run("cluster two.csv --dry-run").out == run("cluster in.csv --dry-run").out


def test_a_fit_with_almost_nothing_to_model_is_refused(run):
    pd.DataFrame({"id": range(300), "x": [1.5, 2.5, 4] + [None] * 297}).to_csv("e.csv", index=False)
    refused = run("cluster e.csv -o out")
    assert (refused.status, "3 of" in refused.err, Path("out").exists()) == (2, True, False)


def test_an_option_that_names_columns_may_be_repeated(run):
    run("example customers -o c.csv")
    repeated, listed = (
        run(f"cluster c.csv --dry-run --ignore age{between}region").out
        for between in (" --ignore ", ",")
    )
    assert repeated == listed != run("cluster c.csv --dry-run --ignore region").out
