"""Looking up rows."""

import io

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, mixed, prose

import stickbreak as sb


def test_a_topics_rows_come_by_their_share_and_by_id_or_name(analysis, reviews, ids):
    found = analysis.find(topic=ids["space"], n="all")
    assert set(found["id"]) == set(reviews["id"][reviews["subject"] == "space"])
    shares = analysis.documents.set_index("id")[f"topic_{ids['space']}"]
    assert found["score"].tolist() == shares[found["id"]].tolist() == sorted(found["score"])[::-1]
    assert found["text"].tolist() == reviews.set_index("id")["text"][found["id"]].tolist()
    assert len(analysis.find(topic=[ids["space"], ids["music"]], n="all")) >= 80
    analysis.rename(ids["space"], "Outer Space")
    assert analysis.find(topic="outer  space")["id"].tolist() == found["id"][:10].tolist()


def test_a_row_is_found_by_any_of_its_passages_and_that_one_is_shown():
    table = prose(lasting=False, n_rows=60)
    analysis = sb.topics(table, k=4, passages="sentence", sweeps=60, max_share=1)
    id = analysis.words.query("word == 'guitar'").sort_values("probability")["id"].iloc[-1]
    found, music = analysis.find(topic=id, n="all"), SUBJECTS["music"].replace(" ", "|")
    assert sorted(found["text"]) == sorted(table["text"][table["text"].str.contains(music)])
    assert set(found["passage"].str.count(music)) == {4}
    assert set(found["passage"].str.count(r"\.")) == {1}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("SHOP = a", "shop == 'A'"),
        (["shop=A", "shop=C", "rating>=4"], "shop != 'B' and rating >= 4"),
        (["shop!=B", "year<2002"], "shop != 'B' and year < 2002"),
        ({"rating": [1.0, 2], "subject": "Fruit"}, "rating < 3 and subject == 'fruit'"),
    ],
)
def test_conditions_choose_rows_in_their_order(analysis, reviews, where, expected):
    assert (
        analysis.find(where=where, n="all")["id"].tolist() == reviews.query(expected)["id"].tolist()
    )


def test_a_date_stands_for_its_whole_period_and_the_users_columns_are_not_taken_for_ours(
    run, reviews
):
    times = pd.date_range("2020-01-13", periods=len(reviews), freq="6h").strftime("%d/%m/%Y %H:%M")
    table = reviews.assign(when=times, area=reviews["shop"], score="high", label="mine")
    analysis = sb.cluster(table, sweeps=10, output="own")
    assert analysis.documents["area"].tolist() == table["area"].tolist()
    assert set(sb.load("own").documents["broad_area"]) == set(analysis.areas["id"])
    assert len(analysis.find(where="when<=2020-01", n="all")) == 19 * 4
    found = analysis.find(where=["when>=2020-01-14", "when<=2020-01-14", "area!=A"])
    assert found["id"].tolist() == ["r4", "r5", "r7"]
    assert set(found["source_score"]) == {"high"}
    assert run("find own --where score=high -n 1").out.startswith("r0 · cluster ")


def test_a_query_finds_rare_and_removed_words_and_prefers_rows_with_more_of_it(analysis, reviews):
    assert analysis.find(query="the STRADIVARIUS")["id"].tolist() == ["r6"]
    assert analysis.find(query="zebra").empty
    best = analysis.find(query="lemon airport", n=1)["text"].item()
    assert {"lemon", "airport"} <= set(best.strip(".").split())
    analysis.remove_words("lemon")
    found = analysis.find(query="lemon", n="all")
    assert set(found["id"]) == set(reviews["id"][reviews["text"].str.contains("lemon")])


def test_the_rows_like_one_share_its_subjects_and_leave_it_out(analysis):
    found = analysis.find(like="r0", n=5)  # It is on fruit and travel, as every twentieth is.
    assert [int(id[1:]) % 20 for id in found["id"]] == [0] * 5
    assert "r0" not in set(found["id"])


def test_rows_of_a_table_are_found_by_cluster_and_by_nearness():
    table = mixed()
    table.loc[7] = table.loc[4].to_dict() | {"x": table["x"][4] + 0.01}
    analysis = sb.cluster(table, k=3, sweeps=10, ignore="subject")
    assert analysis.find(like=5, n=1)["id"].tolist() == ["8"]
    assert set(analysis.find(cluster=1, n="all")["cluster"]) == {1}
    with pytest.raises(sb.InputError, match="hold no words"):
        analysis.find(query="east")


def test_the_command_lists_ten_and_gives_csv_of_all(run, place, reviews, ids):
    listed = run(f"find out --topic {ids['music']}")
    assert (listed.out.count(f"topic {ids['music']}:"), "Found 40 rows" in listed.err) == (10, True)
    table = pd.read_csv(io.StringIO(run("find out --where shop=B --csv").out))
    assert len(table) == np.sum(reviews["shop"] == "B")
    assert run("find out --where shop=B --csv found.csv").status == 0
    assert pd.read_csv("found.csv").equals(table)
    assert "already exists" in run("find out --csv found.csv").err
    assert "belongs to a saved analysis" in run("find out --csv out/topics.csv --force").err
    areas = pd.read_csv(io.StringIO(run("find out --area 1 -n 5 --csv").out))["area"]
    assert areas.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--topic Nothing", "No topic is called 'Nothing'"),
        ("--area 7", "no area '7'"),
        ("--where shop", "COLUMN=VALUE"),
        ("--where shop=D", "it holds 'A', 'B', 'C'"),
        ("--where store=A", "no column called 'store'"),
        ("--where shop>A", "compares numbers, or dates"),
        ("--like 7", "No row has the id '7'"),
        ("--like r1 --query plum", "drop --query"),
        ("--csv found.xlsx", "end its name in .csv"),
        ("-n 0", "1 or more"),
    ],
)
def test_a_search_that_cannot_be_made_says_why(run, place, options, cause):
    status, _, error = run(f"find out {options}")
    assert (status, cause in error) == (2, True)


def test_areas_are_chosen_as_topics_are(analysis):
    name = analysis.areas.set_index("id")["name"][1]
    one, other, both = (
        set(analysis.find(area=area, n="all")["id"]) for area in (0, name.upper(), [0, name])
    )
    assert one != other
    assert one | other == both
