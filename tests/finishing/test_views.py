"""Areas, outcomes, several groupings and charts, from the options to the files."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from generated import points
from pandas.testing import assert_frame_equal

import stickbreak as sb


def test_topics_that_share_documents_form_an_area_and_every_table_follows_a_new_cut(run, place):
    for n in (3, 1, 4):
        assert f"{n} area" in run(f"report out --areas {n}").out
        analysis = sb.load(place / "out")
        areas, topics = analysis.areas.set_index("id"), analysis.topics.set_index("id")
        assert sorted(areas.index) == list(range(n))
        assert areas["name"].is_unique
        for area, members in areas["topics"].items():
            assert set(map(int, members.split())) == set(topics.index[topics["area"] == area])
        documents = analysis.documents
        assert documents["area"].tolist() == topics["area"][documents["topic"]].tolist()
        assert documents["area"].equals(analysis.apply("in.csv")["area"])
        for stem, key in (("groups", "group"), ("trends", "period")):
            summed = pd.read_csv(f"out/{stem}.csv").groupby(["area", key])["share"].sum()
            own = pd.read_csv(f"out/area_{stem}.csv").set_index(["id", key])["share"]
            assert dict(own) == pytest.approx(dict(summed))
    assert set(areas["name"]) == set(topics["name"])
    assert "only 4 areas" in run("report out --areas 9").err


def test_a_longer_fit_keeps_the_cut_and_a_report_ahead_of_its_folder_writes_no_table(run, place):
    run("report out --areas 3")
    analysis = sb.resume("out", sweeps=70)
    assert len(analysis.areas) == 3
    before = (place / "out" / "effects.csv").read_bytes()
    analysis.merge(0, 1)
    analysis.report("out")
    assert (place / "out" / "effects.csv").read_bytes() == before


def test_as_many_areas_as_were_asked_for_remain_after_one_is_dropped(analysis):
    analysis.report(areas=3)
    sizes = analysis.topics.groupby("area")["id"].agg(list)
    analysis.drop(min(sizes, key=len))
    assert len(analysis.areas) == 3


def test_numbers_have_no_areas_and_keep_a_column_of_that_name():
    table = points().rename(columns={"x": "area"})
    analysis = sb.cluster(table, k=3, ignore="subject")
    assert analysis.areas is None
    assert analysis.documents["area"].tolist() == table["area"].tolist()
    with pytest.raises(sb.InputError, match="Areas come from shared words"):
        sb.cluster(table, areas=2, ignore="subject")


def test_the_subject_that_is_rated_low_has_a_clear_negative_effect(run, place, analysis, ids):
    effects = analysis.effects.set_index("id")
    fruit = effects.loc[ids["fruit"]]
    assert fruit["differs"]
    assert fruit["low"] < -2.6 < fruit["high"] < 0
    assert effects["mean"].idxmin() == ids["fruit"]
    assert_frame_equal(pd.read_csv("out/effects.csv"), analysis.effects, check_dtype=False)
    assert "What goes with <bdi>rating</bdi>" in (place / "out" / "report.html").read_text("utf-8")

    assert "0 of 4 topics" in run("report out --adjust subject --adjust year").out
    assert "cannot be held fixed" in run("report out --adjust Rating").err
    sb.load("out").report("out", outcome="")
    assert not list(place.glob("out/*effects.csv"))
    assert "no --outcome" in run("report out --adjust year").err


def test_an_outcome_is_checked_before_the_fit_and_is_not_clustered(reviews):
    with pytest.raises(sb.InputError, match="no known order"):
        sb.topics(reviews, outcome="subject", dry_run=True)
    table = points().assign(left=lambda t: np.where(t["subject"] == "east", "yes", "No"))
    analysis = sb.cluster(table.drop(columns="subject"), k=3, outcome="left")
    assert "left" not in set(analysis.columns["column"][analysis.columns["modelled"]])
    assert sorted(analysis.effects["mean"]) == pytest.approx([0, 0, 1])


def test_several_groupings_share_a_table_and_numbers_keep_their_order(run, place, reviews):
    reviews.assign(size=np.tile([10, 9, 100, 9], 40)).to_csv("sized.csv", index=False)
    assert run("cluster sized.csv --by size --by shop --sweeps 20 -o both").status == 0
    analysis = sb.load("both")
    groups = analysis.groups.query("id == 0")
    assert groups["group"].tolist() == ["9", "10", "100", "A", "B", "C"]
    assert groups["by"].tolist() == ["size"] * 3 + ["shop"] * 3
    page = (place / "both" / "report.html").read_text("utf-8")
    assert page.count("<h2>Who differs") == 2
    command = json.loads((place / "both" / "report.json").read_bytes())["command"]
    assert shlex.split(command)[3:7] == ["--by", "size", "--by", "shop"]

    together = analysis.groups.query("by == 'size'")["p_value"].to_numpy()
    analysis.report(by="size")
    assert together == pytest.approx(np.minimum(2 * analysis.groups["p_value"], 1))


def test_two_named_groups_are_compared_with_each_other_alone(analysis, ids):
    analysis.report(by="subject", between="Fruit,space")
    groups = analysis.groups.set_index(["id", "group"]).loc[ids["fruit"]]
    assert list(groups.index) == ["fruit", "space"]
    assert groups["difference"]["fruit"] == pytest.approx(-np.diff(groups["share"])[0])
    analysis.report(by="rating", between=[1.0, 5])
    assert set(analysis.groups["group"]) == {"1", "5"}
    with pytest.raises(sb.InputError, match="choose two of"):
        analysis.report(between="1,6")
    analysis.report(by="shop")
    assert analysis.groups["group"].nunique() == 3


def test_a_chart_is_written_as_its_name_says_and_replaces_nothing_unasked(run, place):
    for line, opening in {
        "topics -o a.PNG": b"\x89PNG",
        "effects --by-area -o a.pdf": b"%PDF",
    }.items():
        assert run(f"plot out {line}").status == 0
        assert (place / line.split()[-1]).read_bytes().startswith(opening)
    assert "already exists" in run("plot out map -o a.pdf").err
    assert "must end in .png" in run("plot out map -o a.jpg").err
    assert "must be one of" in run("plot out pie -o b.png").err


def test_a_figure_shows_the_edits_and_a_missing_extra_is_named(analysis, monkeypatch):
    analysis.merge(0, 1)
    analysis.rename(0, "Both")
    widths = [bar.get_width() for bar in analysis.plot().axes[0].patches]
    assert widths == pytest.approx(analysis.topics["share"].tolist())
    monkeypatch.setattr("stickbreak.analysis.plotting.find_spec", lambda _: None)
    with pytest.raises(sb.InputError, match=r"stickbreak\[plot\]"):
        analysis.plot("trends")
