"""From a fit to its page: its passages, its counts, and the commands that it prints."""

import html
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import as_texts, mixed, planted, prose, texts

import stickbreak as sb
from stickbreak.cli import main
from stickbreak.report.payload.passages import PAGE_BYTES

QUICK = {"k": 3, "sweeps": 10, "quiet": True}


def library(page):
    found = re.search(r'id="library">(.*?)</script>', page, re.DOTALL)
    return found and json.loads(found[1])


def printed(folder):
    code = re.search(
        r"<pre><code>(.*?)</code>", Path(folder, "report.html").read_text("utf-8"), re.S
    )
    return html.unescape(re.sub("</?bdi>", "", code[1]))


@pytest.fixture(scope="module")
def table():
    table = texts(n_each=40).assign(year=np.arange(120) // 30 + 2001, team=["red", "blue"] * 60)
    return table.assign(Title="On " + table["id"])


@pytest.fixture(scope="module")
def analysis(table):
    return sb.topics(table, time="year", by="team", **QUICK)


def test_a_small_collection_is_there_whole_even_after_sorting(analysis, table, tmp_path):
    analysis.save(tmp_path)
    analysis.documents[::-1].to_csv(tmp_path / "documents.csv", index=False)
    held = library(sb.load(tmp_path).report())
    assert held["total"] == len(held["passages"]) == 120
    rows = table.assign(topic=analysis.documents["topic"]).set_index("Title")
    for text, id, title, details, (period, team), matches, _ in held["passages"]:
        row = rows.loc[title]
        assert (text, id, details) == (row["text"], row["id"], [str(row["year"])])
        assert (2001 + period, ["blue", "red"][team]) == (row["year"], row["team"])
        assert matches[0][0] == row["topic"]


def test_a_large_one_fills_the_budget_from_every_topic_period_and_group(table, monkeypatch):
    analysis = sb.topics(table.assign(text=table["text"] * 12), time="year", by="team", **QUICK)
    budget = len(analysis.report(documents="none").encode()) + 90_000
    monkeypatch.setitem(PAGE_BYTES, "sample", budget)
    page = analysis.report(documents="sample")
    held = library(page)["passages"]
    assert budget - 3000 < len(page.encode()) < budget + 200
    assert len({(each[4][0], each[5][0][0]) for each in held}) == 4 * 3 < len(held) < 60
    assert len(library(analysis.report(documents="ALL"))["passages"]) >= 120


def test_a_long_document_gives_passages_with_shares_of_their_own():
    table = prose(lasting=False, n_rows=40)
    held = library(sb.topics(table, passages="sentence", **QUICK | {"k": 4}).report())["passages"]
    assert len(held) == 200
    text, *_, (row, part, _) = held[0]
    assert text == table["text"][row - 1].split(". ")[part - 1].removesuffix(".") + "."
    assert np.median([each[5][0][1] for each in held]) > 80


def test_none_leaves_no_text_in_the_page_and_lasts(analysis, table, tmp_path):
    analysis.save(tmp_path)
    assert main(["report", str(tmp_path), "--documents", "none"]) == 0
    assert main(["rename", str(tmp_path), "0", "First"]) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert library(page) is None
    assert "<blockquote" not in page


def test_documents_that_cannot_be_shown_are_refused(analysis, table, tmp_path):
    with pytest.raises(sb.InputError, match="must be sample, all or none"):
        analysis.report(documents="some")
    with pytest.raises(sb.InputError, match="drop --no-text"):
        sb.topics(table, documents="all", no_text=True)
    with pytest.raises(sb.InputError, match="no rows to show"):
        sb.topics(table, no_text=True, **QUICK).report(documents="all")


def test_a_tables_rows_are_shown_only_if_asked_for_and_without_ignored_columns():
    rows = mixed().assign(secret="hush")
    analysis = sb.cluster(rows, columns="x,y,plan", sweeps=10, quiet=True)
    assert library(page := analysis.report()) is None
    assert not any(f"{value:.8g}" in page for value in rows["x"][:9])
    page = analysis.report(documents="all")
    assert len(library(page)["passages"]) == len(rows)
    assert (f"plan: {rows['plan'][0]}" in page, "hush" in page) == (True, False)


def test_no_quotation_nearly_repeats_another(table, tmp_path):
    copies = [table["text"], table["text"].str.upper() + "!", "Fwd: " + table["text"]]
    sb.topics(pd.concat(copies).tolist(), output=tmp_path, **QUICK)
    quoted = json.loads((tmp_path / "report.json").read_bytes())["quotations"]["text"]
    assert len({text.lower().removeprefix("fwd: ").rstrip("!") for text in quoted}) == 9
    held = library((tmp_path / "report.html").read_text("utf-8"))["passages"]
    first = sorted((each for each in held if each[5][0][0] == 0), key=lambda each: -each[5][0][2])
    assert len({each[0].lower().removeprefix("fwd: ").rstrip("!") for each in first[:5]}) == 5


def test_a_clusters_share_and_count_are_those_of_its_rows():
    rows = as_texts(planted(6, n_docs=260, length=6)[0])
    analysis = sb.cluster(rows[:200], **QUICK | {"k": 6})
    for change in (lambda: None, lambda: analysis.update(rows[200:]), lambda: analysis.merge(0, 1)):
        change()
        counts = analysis.documents["cluster"].value_counts()
        clusters = analysis.clusters.set_index("id")
        assert clusters["documents"].to_dict() == counts.to_dict()
        assert clusters["share"].tolist() == pytest.approx((counts / counts.sum()).tolist())


@pytest.mark.parametrize("columns", [None, ["text"]], ids=["shell", "python"])
def test_the_printed_commands_repeat_a_fit_and_its_update(table, tmp_path, monkeypatch, columns):
    (home := tmp_path / "analyst").mkdir()
    table.to_csv(home / "my texts.csv", index=False)
    texts(n_each=5, seed=1).drop(columns="id").to_csv(home / "-more.csv", index=False)
    (home / "lists").mkdir()
    (home / "lists/stop.txt").write_text("pear")
    monkeypatch.chdir(home if columns else "/")
    options = {"stop_words": home / "lists/stop.txt", "text": columns, "seed": 3}
    sb.topics(home / "my texts.csv", output=tmp_path / "out", **options, **QUICK)
    analysis = sb.load(tmp_path / "out")
    analysis.update(home / "-more.csv", sweeps=7, seed=2)
    analysis.report(by="team")
    analysis.save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<title>Topics of my texts.csv and -more.csv</title>" in page
    assert "analyst" not in page

    monkeypatch.chdir(home)
    if columns:
        exec(printed(tmp_path / "out"), {})
    else:
        for line in printed(tmp_path / "out").splitlines():
            assert main(shlex.split(line)[1:]) == 0
    for name in ("documents.csv", "words.csv", "groups.csv"):
        assert (home / "repeated" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


def test_the_command_for_data_in_memory_says_what_to_supply(analysis, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analysis.save("out")
    assert "# First set to what was given in Python: data" in printed("out")
    exec(printed("out"), {"data": table})
    assert Path("repeated/model.sbk").read_bytes() == Path("out/model.sbk").read_bytes()
