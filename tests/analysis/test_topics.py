"""From texts to tables, and through the output folder."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, texts
from pandas.testing import assert_frame_equal

import stickbreak as sb


@pytest.fixture(scope="module")
def table():
    table = texts()
    table.loc[[0, 40, 89], "text"] = ["", None, "   "]
    table.loc[5, "text"] = "the of and"
    return table


@pytest.fixture(scope="module", params=[None, 3], ids=["HDP", "LDA"])
def analysis(request, table):
    return sb.topics(table, k=request.param)


def test_the_subjects_are_found(analysis):
    topics = analysis.topics
    assert list(topics) == [
        "id",
        "name",
        "share",
        "major",
        "words",
        "general",
        "narrow",
        "documents",
        "area",
    ]
    assert topics["id"].tolist() == list(range(len(topics)))
    assert topics["share"].sum() == pytest.approx(1)
    found = {frozenset(words.split()[:8]) for words in topics["words"][topics["major"]]}
    assert found == {frozenset(SUBJECTS[name].split()) for name in ("fruit", "travel", "music")}
    words = analysis.words
    columns = list(map(analysis.vocabulary.index, words["word"]))
    assert np.array_equal(words["probability"], analysis.model.topic_word_[words["id"], columns])


def test_every_row_keeps_its_place_and_only_ok_rows_get_an_answer(analysis, table):
    documents = analysis.documents
    assert list(documents)[:5] == ["id", "status", "tokens", "topic", "probability"]
    assert documents["id"].tolist() == table["id"].tolist()
    assert documents["subject"].tolist() == table["subject"].tolist()
    ok = documents["status"] == "ok"
    assert documents["status"][~ok].to_dict() == {
        0: "empty",
        5: "no_known_words",
        40: "empty",
        89: "empty",
    }
    shares = documents.filter(regex=r"^topic_\d+$")
    assert shares[~ok].join(documents[["topic", "probability"]]).isna().all(axis=None)
    assert shares[ok].sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert (documents[ok].groupby("subject")["topic"].nunique() == 1).all()


def test_a_saved_model_gives_its_own_input_the_same_table(analysis, table, tmp_path):
    analysis.save(tmp_path)
    loaded = sb.load(tmp_path)
    assert_frame_equal(loaded.apply(table), analysis.documents, check_exact=True)
    assert_frame_equal(loaded.documents, analysis.documents, check_exact=True)
    assert_frame_equal(loaded.topics, analysis.topics, check_exact=True)
    assert loaded.summary == analysis.summary == json.loads((tmp_path / "summary.json").read_text())
    assert np.array_equal(loaded.model.components_, analysis.model.components_)


def test_new_text_gets_the_fitted_preparation(analysis):
    applied = analysis.apply(["The APPLE, and the Pear!", "apple pear", "zebra quagga"])
    assert applied["status"].tolist() == ["ok", "ok", "no_known_words"]
    assert applied.iloc[0, 1:].equals(applied.iloc[1, 1:])


def test_the_model_file_holds_no_documents_and_works_alone(analysis, tmp_path):
    analysis.save(tmp_path)
    alone = (tmp_path / "model.sbk").rename(tmp_path / "shared.sbk")
    with zipfile.ZipFile(alone) as file:
        assert not any(b'"0042"' in file.read(name) for name in file.namelist())
        assert not any("corpus" in name or "rows" in name for name in file.namelist())
    assert sb.load(alone).apply(["apple"])["status"].tolist() == ["ok"]
    with pytest.raises(sb.InputError, match="without its documents"):
        _ = sb.load(alone).documents


def test_a_long_text_is_fitted_in_passages_and_reported_as_one_row():
    table = texts()
    table.loc[1, "text"] = (SUBJECTS["fruit"] + " ") * 300 + (SUBJECTS["music"] + " ") * 100
    analysis = sb.topics(table, k=3)
    assert analysis.summary["input"]["passages"] > len(analysis.documents) == 90
    row = analysis.documents.iloc[1]
    assert row["tokens"] == 3200
    assert sorted(row.filter(regex=r"^topic_\d+$")) == pytest.approx([0, 0.25, 0.75], abs=0.01)


def test_clashing_columns_are_renamed_and_formulas_stay_text(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-5", "'=kept", " +cmd", "a\rb", "NA", "", "-x"]
    table = texts(n_each=3).assign(topic=cells, source_topic="x", topic_0="y", **{"=name": "z"})
    analysis = sb.topics(table, k=3, output=tmp_path)
    assert list(analysis.documents)[-4:] == [
        "source_source_topic",
        "source_topic",
        "source_topic_0",
        "=name",
    ]
    written = pd.read_csv(tmp_path / "documents.csv", dtype=str, keep_default_na=False)
    assert list(written)[-1] == "'=name"
    assert written["source_source_topic"].tolist() == [
        "'=1+1", "'@SUM(A1)", "-5", "''=kept", "' +cmd", "a\rb", "NA", "", "'-x",
    ]  # fmt: skip
    assert_frame_equal(sb.load(tmp_path).documents, analysis.documents)


def test_only_its_own_model_is_replaced_without_force(analysis, tmp_path):
    analysis.save(tmp_path)
    analysis.save(tmp_path)
    sb.load(tmp_path).save(tmp_path)
    other = sb.topics(texts(), k=2, sweeps=5)
    with pytest.raises(sb.InputError, match="already holds a model"):
        other.save(tmp_path)
    other.save(tmp_path, force=True)
    assert len(sb.load(tmp_path).topics) == 2


def test_a_failed_save_leaves_the_folder_as_it_was(analysis, tmp_path, monkeypatch):
    sb.topics(texts(), k=2, sweeps=5, output=tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("stickbreak.analysis.output.spreadsheet.spelled_rows", full_disk)
    with pytest.raises(OSError, match="No space"):
        analysis.save(tmp_path, force=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("first", [{"sweeps": 30}, {"sweeps": 80, "max_time": 0}])
def test_resuming_gives_the_files_of_a_fit_that_was_never_stopped(table, tmp_path, k, first):
    sb.topics(table, k=k, sweeps=80, output=tmp_path / "whole")
    sb.topics(table, k=k, output=tmp_path / "parts", **first)
    sb.resume(tmp_path / "parts", sweeps=80 if first["sweeps"] < 80 else None)
    for whole in (tmp_path / "whole").iterdir():
        assert (tmp_path / "parts" / whole.name).read_bytes() == whole.read_bytes(), whole.name


def test_a_finished_fit_is_not_shortened(table, tmp_path):
    sb.topics(table, sweeps=30, output=tmp_path)
    assert sb.resume(tmp_path).model.n_iter_ == 30
    with pytest.raises(sb.InputError, match="has run 30 sweeps"):
        sb.resume(tmp_path, sweeps=20)
