"""A command touches only files that it wrote, and never one that it reads."""

import os
import shutil
import stat
from pathlib import Path

import pandas as pd
import pytest
from generated import texts

import stickbreak as sb
from stickbreak.analysis import job

FIT = "--sweeps 20 --jobs 1"
posix = pytest.mark.skipif(os.name == "nt", reason="needs links and permissions")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("topics mine/documents.csv -o mine", "is an input"),
        ("topics mine/documents.csv -o mine/../mine --force", "is an input"),
        ("topics in.csv -o mine --force", "documents.csv was not written by stickbreak"),
        ("topics in.csv -o theirs --force", "summary.json was not written by stickbreak"),
        ("topics in.csv -o lists --stop-words lists/words.csv", "is an input"),
        ("choose-k in.csv -o theirs --force", "choose_k.csv was not written by stickbreak"),
        ("topics out/documents.csv --text name -o out --force", "is an input"),
        ("update out out/documents.csv --text subject", "is an input"),
        ("report out --by subject", "groups.csv was not written by stickbreak"),
        ("apply out in.csv -o in.csv --force", "is an input"),
        ("apply out mine -o mine/documents.csv --force", "is an input"),
        ("apply out in.csv -o out/documents.csv --force", "belongs to a saved analysis"),
        ("sample out -o out/topics.csv --force", "belongs to a saved analysis"),
        ("topics in.csv --output=", "--output is empty"),
        ("choose-k in.csv --output=", "--output is empty"),
        ("apply out in.csv --output=", "--output is empty"),
        ("rename mine 0 Name", "holds no model"),
    ],
)
def test_a_refusal_changes_no_file(run, line, message):
    for name in ("mine/documents.csv", "theirs/summary.json", "theirs/choose_k.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy("in.csv", name)
    Path("lists").mkdir()
    Path("lists/words.csv").write_text("apple\n")
    Path("out/groups.csv").write_text("my,groups\n")
    before, outcome = everything(), run(line)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert everything() == before


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_any_name(run, link):
    link("in.csv", "other.csv")
    assert "is an input" in run("apply out in.csv -o other.csv --force").err


def test_a_redirected_input_is_an_input(run, monkeypatch):
    with Path("in.csv").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert "is an input" in run("apply out - -o in.csv --force").err


def test_the_users_files_outlast_every_command(run):
    theirs = [Path("out", name) for name in ("groups.csv", "clusters.csv", "notes.txt")]
    for path in theirs:
        path.write_text("mine")
    refit = f"topics in.csv {FIT} -o out --force"
    for line in ("rename out 0 A", "update out more.csv", "report out", refit):
        assert run(line).status == 0
        assert [path.read_text() for path in theirs] == ["mine"] * 3


def test_our_stale_tables_go_but_edited_ones_are_kept(run):
    assert run("report out --by subject").status == 0
    for name in ("topics", "groups"):
        Path(f"out/{name}.csv").write_text(f"my notes on {name}")
    Path("out/topics.edited.csv").write_text("earlier notes")
    assert "topics.edited-2.csv" in run("rename out 0 A").err
    assert Path("out/topics.edited.csv").read_text() == "earlier notes"
    assert Path("out/topics.edited-2.csv").read_text() == "my notes on topics"
    assert Path("out/groups.edited.csv").read_text() == "my notes on groups"

    Path("out/groups.csv").write_text("more notes")
    assert run(f"cluster in.csv {FIT} -o out --force").status == 0
    assert not Path("out/topics.csv").exists()
    assert Path("out/groups.csv").read_text() == "more notes"


def test_results_within_a_folder_of_texts_are_not_read_as_texts(run):
    Path("texts").mkdir()
    for n, text in enumerate(texts(n_each=8)["text"]):
        Path(f"texts/{n}.txt").write_text(text)
    for output in ("texts/results", "texts", "texts"):
        outcome = run(f"topics texts {FIT} -o {output} --force")
        assert (outcome.status, "Read 24 rows" in outcome.err) == (0, True)
        assert "Only the text files" not in outcome.err


@posix
def test_permissions_are_kept(run):
    Path("table.csv").touch()
    modes = {"out/model.sbk": 0o600, "out/documents.csv": 0o440, "table.csv": 0o640}
    for name, mode in modes.items():
        Path(name).chmod(mode)
    assert run("rename out 0 A").status == run("apply out in.csv -o table.csv --force").status == 0
    assert {name: stat.S_IMODE(Path(name).stat().st_mode) for name in modes} == modes


def test_lengthening_a_fit_keeps_its_groups_and_title(run):
    run("report out --by subject --title Mine")
    assert run("resume out --sweeps 30").status == 0
    assert set(pd.read_csv("out/groups.csv")["group"]) == {"fruit", "travel", "music"}
    assert "<title>Mine</title>" in Path("out/report.html").read_text("utf-8")


def test_an_interrupted_refit_outlasts_an_update_and_does_not_silently_undo_it(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(job.ModelFile, "having_fitted", interrupt)
        stopped = run(f"topics in.csv -k 2 {FIT} -o out --force")
    assert (stopped.status, "stickbreak resume out" in stopped.err) == (130, True)
    checkpoint = Path("out/checkpoint.sbk").read_bytes()
    assert run("update out more.csv").status == 0
    assert Path("out/checkpoint.sbk").read_bytes() == checkpoint
    assert "rows that `update` added" in run("resume out").err
    assert run("resume out --force").out.startswith("2 topics")


def test_an_analysis_notices_that_its_folder_has_moved_on(run):
    first, second = sb.load("out"), sb.load("out")
    first.rename(0, "First")
    assert run("update out more.csv").status == 0
    with pytest.raises(sb.InputError, match="load it again"):
        first.save("out")
    with pytest.raises(sb.InputError, match="load it again"):
        second.documents  # noqa: B018
    first.save("elsewhere")
    assert len(sb.load("elsewhere").documents) == 36


def test_a_report_of_an_unsaved_update_leaves_the_folder_usable(run):
    (analysis := sb.load("out")).update("more.csv")
    analysis.report("out")
    assert "comet" in Path("out/report.html").read_text("utf-8")
    assert run("rename out 0 A").status == 0
