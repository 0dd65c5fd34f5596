"""Folders of other kinds and checkpoints that a release wrote. Never rewrite their files.

At a release with a new format, run this file as a script, with `tests` on the path.
"""

import shutil
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from generated import texts
from kinds import KINDS
from pandas.testing import assert_frame_equal

import stickbreak as sb
from stickbreak.storage import FORMAT_VERSION

HERE = Path(__file__).parent
PRESENT = HERE / f"format_{FORMAT_VERSION}"
FOLDER_KINDS = "table", "meaning", "table_classes"


def saved(pattern):
    paths = sorted(HERE.glob(f"format_*/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parts[-3]}/{p.stem}")


def test_the_present_format_has_its_folders():
    assert {path.name for path in PRESENT.glob("folders/*")} == {
        *FOLDER_KINDS,
        "curated",
        "encoder",
    }


@saved("folders/*")
def test_a_folder_opens_with_every_table_and_its_report_is_built_again(path, tmp_path, run):
    shutil.copytree(path, "out")
    sb.load("out").save("copy")
    for table in path.glob("*.csv"):
        expected = pd.read_csv(table)
        assert_frame_equal(pd.read_csv(tmp_path / "copy" / table.name)[list(expected)], expected)
    assert run("report out --title Again").status == 0
    assert "Again" in Path("out/report.html").read_text("utf-8")


@saved("folders/curated")
def test_a_curated_folder_remembers_its_rows_and_takes_back_every_edit(path, tmp_path):
    analysis = sb.load(shutil.copytree(path, tmp_path / "out"))
    assert analysis.update(texts(["space"], n_each=12, seed=1)).empty
    assert len(analysis.find(query="rocket", n="all")) == 12
    assert (len(analysis.topics), "apple" in set(analysis.words["word"])) == (3, False)
    for _ in range(5):
        analysis.undo()
    assert (len(analysis.topics), "apple" in set(analysis.words["word"])) == (4, True)


@saved("checkpoints/*.sbk")
def test_a_checkpoint_resumes_and_finds_the_three_groups(path, run):
    Path("out").mkdir()
    shutil.copy(path, "out/checkpoint.sbk")
    assert run("resume out --sweeps 60").status == 0
    analysis = sb.load("out")
    answers = analysis.documents.groupby("subject")[analysis.kind]
    assert (analysis.summary["sweeps"], answers.first().nunique()) == (60, 3)
    assert answers.nunique().max() == 1


def test_a_checkpoint_that_cannot_be_resumed_is_refused_and_left_in_place(run):
    Path("out").mkdir()
    with (
        zipfile.ZipFile(HERE / "format_1" / "checkpoints" / "hdp.sbk") as whole,
        zipfile.ZipFile("out/checkpoint.sbk", "w") as stateless,
    ):
        for name in (name for name in whole.namelist() if not name.startswith("chain")):
            stateless.writestr(name, whole.read(name))
    before, outcome = Path("out/checkpoint.sbk").read_bytes(), run("resume out --sweeps 60 --quiet")
    assert (outcome.status, "fit again" in outcome.err) == (2, True)
    assert Path("out/checkpoint.sbk").read_bytes() == before


def freeze():
    for name in FOLDER_KINDS:
        KINDS[name].fit(KINDS[name].make(n_each=12), sweeps=40, output=f"folders/{name}")
    sb.cluster(texts(n_each=12), embed=True, sweeps=40, output="folders/encoder")
    analysis = sb.topics(texts(n_each=12).assign(rating=lambda t: t.index % 5), outcome="rating")
    analysis.update(texts(["space"], n_each=12, seed=1))
    analysis.remove_words("apple")
    analysis.split(0, k=2)
    analysis.merge(1, 2)
    analysis.drop(4)
    analysis.rename(0, "Given name")
    analysis.save("folders/curated")
    table = texts(n_each=12, length=20)
    table = table.assign(year=2000 + table.index % 9, team=["red", "red", "blue", "blue"] * 9)
    analysis = sb.topics(table, time="year", by="team", sweeps=60)
    analysis.rename(1, "Given name")
    analysis.save("folder")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place, chdir(place):
        freeze()
        for page in Path("folders").glob("*/report.html"):
            page.unlink()  # It is large, and is never read back.
        locks = shutil.ignore_patterns(".stickbreak.lock", ".stickbreak.writer")
        for name in ("folder", "folders"):
            shutil.copytree(name, PRESENT / name, ignore=locks)
