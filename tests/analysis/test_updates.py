"""Updates, novelty, seeds, chains and samples, from texts."""

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, as_texts, planted, texts
from pandas.testing import assert_frame_equal

import stickbreak as sb


def test_an_update_adds_topics_and_rows_and_keeps_ids_and_names(tmp_path):
    sb.topics(texts().drop(columns="id"), output=tmp_path)
    analysis = sb.load(tmp_path)
    before, rows = analysis.topics, analysis.documents
    changes = analysis.update(texts(["space", "fruit"], n_each=20).drop(columns="id"))
    assert changes["change"].tolist() == ["new"]
    assert set(changes["words"][0].split()[:8]) == set(SUBJECTS["space"].split())
    after = analysis.topics.set_index("id")
    assert after.loc[before["id"], "name"].tolist() == before["name"].tolist()
    assert analysis.documents["id"].tolist() == [str(n) for n in range(1, 131)]
    assert_frame_equal(analysis.documents[:90][rows.columns], rows)
    assert (analysis.documents[:90][f"topic_{changes['id'][0]}"] == 0).all()
    assert (analysis.documents[90::2]["topic"] == changes["id"][0]).all()
    analysis.save(tmp_path)
    assert not (tmp_path / "checkpoint.sbk").exists()
    assert_frame_equal(sb.load(tmp_path).documents, analysis.documents)
    assert_frame_equal(sb.load(tmp_path).apply(["comet orbit"]), analysis.apply(["comet orbit"]))
    grown = analysis.update(texts(["music"], n_each=60))
    assert grown["change"].tolist() == ["grew"]
    assert "violin" in grown["words"][0]


def test_a_failed_update_changes_nothing(monkeypatch):
    analysis = sb.topics(texts())
    before = analysis.apply(texts(["space"])), analysis.summary, analysis.vocabulary
    with pytest.raises(sb.InputError, match="a word that"):
        analysis.update(["the", ""])
    monkeypatch.setattr("stickbreak.analysis.updating.changes.compare", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        analysis.update(texts(["space"]))
    assert_frame_equal(analysis.apply(texts(["space"])), before[0])
    assert (analysis.summary, analysis.vocabulary) == before[1:]


def test_novelty_is_spread_evenly_for_the_familiar_and_high_for_the_unseen():
    lines = as_texts(planted(5, n_docs=900)[0])
    analysis = sb.topics(lines[:500], max_share=1)
    familiar = analysis.apply(lines[500:])["novelty"]
    assert np.quantile(familiar, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.1)
    assert analysis.apply(as_texts(planted(1, seed=9, n_docs=30)[0]))["novelty"].min() > 0.95
    strange = analysis.apply([lines[600], lines[600] + " quagga" * 20, "quagga", ""])["novelty"]
    assert strange[0] < strange[1] <= strange[2] == 1
    assert np.isnan(strange[3])


@pytest.mark.parametrize("k", [None, 3])
def test_seed_words_name_their_topics(tmp_path, k):
    (tmp_path / "seeds.txt").write_text(
        "# mine\r\nSounds : Violin, piano; oboe\r\n\r\nFood:apple pear\r\n"
    )
    with pytest.warns(sb.StickbreakWarning, match="left out: oboe"):
        analysis = sb.topics(
            texts(), k=k, seed_words=tmp_path / "seeds.txt", output=tmp_path / "out"
        )
    topics = sb.load(tmp_path / "out").topics.set_index("id")
    assert topics["name"][[0, 1]].tolist() == ["Sounds", "Food"]
    assert set(topics["words"][0].split()[:8]) == set(SUBJECTS["music"].split())
    assert analysis.documents["topic"][:3].tolist() == [1, 2, 0]


def test_seeds_that_cannot_be_used_are_refused(tmp_path):
    with pytest.raises(sb.InputError, match=r"'Animals'.*zebra"):
        sb.topics(texts(), seed_words={"Animals": ["zebra"]})
    (tmp_path / "seeds.txt").write_text("Food: apple\nviolin piano\n")
    with pytest.raises(sb.InputError, match="Line 2"):
        sb.topics(texts(), seed_words=tmp_path / "seeds.txt")


@pytest.mark.parametrize(("detail", "prior"), [(None, 0.2), ("Fine", 0.05), ("0.4", 0.4), (1, 1)])
def test_detail_sets_the_topic_prior(detail, prior):
    assert sb.topics(texts(), detail=detail, sweeps=30).model.topic_word_prior_ == prior


@pytest.mark.filterwarnings("ignore:The chains")
@pytest.mark.parametrize("method", ["direct", "franchise"])
def test_chains_are_saved_and_resumed(tmp_path, method):
    whole = sb.topics(texts(), chains=3, sweeps=150, method=method)
    sb.topics(texts(), chains=3, sweeps=40, method=method, output=tmp_path)
    sb.resume(tmp_path, sweeps=150)
    assert_frame_equal(sb.load(tmp_path).topics, whole.topics)
    assert sb.load(tmp_path).summary == whole.summary
    assert (pd.read_csv(tmp_path / "topics.csv")["stability"][:3] > 0.99).all()


def test_samples_use_the_words_of_their_topic():
    analysis = sb.topics(texts())
    sample = analysis.sample(50, length=20, seed=1)
    assert sample.equals(analysis.sample(50, length=20, seed=1))
    assert (analysis.apply(sample["text"])["topic"] == sample["topic"]).mean() > 0.9
