"""An output folder that a release wrote must open, report and update in every later one.

Never rewrite its files. A release wrote them from `generated.texts(n_each=12, length=20)`, with
`topics --time year --by team --sweeps 60` and then `rename 1 "Given name"`.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from generated import texts
from pandas.testing import assert_frame_equal

import stickbreak as sb
from stickbreak.analysis.documents import AnswerColumns
from stickbreak.cli import main

SAVED = sorted(Path(__file__).parent.glob("format_*/folder"))
TABLES = "topics", "words", "documents", "trends", "groups"


@pytest.fixture(params=SAVED, ids=lambda path: path.parent.name)
def saved(request):
    return request.param


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "out")


def table(folder, name):
    return pd.read_csv(folder / f"{name}.csv", dtype={"id": str})


def report(folder):
    return json.loads((folder / "report.json").read_bytes())


def test_there_is_a_folder_of_the_first_format():
    assert SAVED[0].parent.name == "format_1"


def test_it_opens_with_every_table_and_its_summary(saved, folder, tmp_path):
    analysis = sb.load(folder)
    analysis.save(tmp_path / "copy")
    for name in TABLES:
        expected = table(saved, name)
        assert_frame_equal(table(tmp_path / "copy", name)[list(expected)], expected)
    summary = json.loads((saved / "summary.json").read_bytes())
    del summary["versions"]
    assert {name: analysis.summary[name] for name in summary} == summary


def test_its_report_is_built_again_with_its_quotations_and_other_groups(saved, folder):
    (folder / "report.html").unlink()
    assert main(["report", str(folder), "--by", "subject"]) == 0
    assert set(table(folder, "groups")["group"]) == {"fruit", "travel", "music"}
    assert_frame_equal(table(folder, "trends"), table(saved, "trends"))
    assert report(folder)["quotations"] == report(saved)["quotations"]
    assert "Given name" in (folder / "report.html").read_text("utf-8")


def test_times_that_it_took_for_years_do_not_stop_it(folder, monkeypatch):
    read = AnswerColumns.read  # As if its rows had come with these.
    monkeypatch.setattr(AnswerColumns, "read", lambda *a: read(*a).assign(year="March 10"))
    with pytest.warns(sb.StickbreakWarning, match="missing their year"):
        assert sb.load(folder).trends is None


def test_it_updates_and_keeps_its_rows_names_and_comparisons(saved, folder, tmp_path):
    new = texts(["space"], n_each=20, seed=1).assign(year=2009, team="red")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert main(["update", str(folder), str(tmp_path / "new.csv")]) == 0

    before, after = table(saved, "documents"), table(folder, "documents")
    assert_frame_equal(after[: len(before)][list(before)], before)
    assert len(after) == len(before) + len(new)
    assert not set(after["topic"][len(before) :]) & set(before["topic"])
    names = [table(place, "topics").set_index("id")["name"] for place in (saved, folder)]
    assert names[1][names[0].index].equals(names[0])
    assert table(folder, "trends")["end"].max() > table(saved, "trends")["end"].max()
    assert set(report(saved)["quotations"]["text"]) <= set(report(folder)["quotations"]["text"])


def test_its_rows_are_recognised_and_the_users_files_are_not_taken_for_its_own(saved, folder):
    (folder / "clusters.csv").write_text("id,name\n1,mine\n")
    analysis = sb.load(folder)
    assert analysis.update(texts(n_each=12, length=20)[6:]).empty
    analysis.rename(0, "Other")
    analysis.save(folder)
    assert (folder / "clusters.csv").read_text() == "id,name\n1,mine\n"
    assert len(table(folder, "documents")) == len(table(saved, "documents"))
