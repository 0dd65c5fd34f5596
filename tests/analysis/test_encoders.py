"""A model's encoder: what is embedded, when, and by which."""

import pickle
import shutil
import socket
import zlib

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, texts
from pandas.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score
from tiny_encoder import tiny_encoder

import stickbreak as sb

SYNONYMS = {"banjo": "guitar", "mango": "apple"}


class WordMeans:
    """A text's vector is the sum of its words'. Those of a subject are near each other."""

    def __init__(self, seed=0):
        self.seed, self.seen = seed, []

    def encode(self, texts):
        self.seen += [text for text in texts if not text.startswith("The same encoder")]
        return [sum(map(self._vector, text.lower().split())) for text in texts]

    def _vector(self, word):
        word = SYNONYMS.get(word, word)
        subject = next((name for name, words in SUBJECTS.items() if word in words.split()), "")
        rngs = (np.random.default_rng([self.seed, zlib.crc32(x.encode())]) for x in (word, subject))
        return sum(rng.normal(size=32) for rng in rngs)


@pytest.fixture(scope="module")
def table():
    return texts(length=6).drop(columns="id")


@pytest.fixture(scope="module")
def analysis(table):
    return sb.cluster(table, embed=WordMeans())


def test_a_text_with_no_known_word_is_placed_by_its_meaning(analysis):
    found = analysis.apply(["banjo", "<p>mango</p>", "", "n/a"])
    assert found["status"].tolist() == ["ok", "ok", "empty", "empty"]
    assert found["cluster"][:2].tolist() == analysis.documents["cluster"][[2, 0]].tolist()
    assert analysis.apply(["", " ", "\u200b", "?!"])["cluster"].isna().all()
    with pytest.raises(sb.InputError, match="ready vectors as `embeddings`"):
        analysis.apply(["banjo", "mango"], embed=np.ones((2, 32)))


def test_a_query_and_a_likeness_go_by_meaning(analysis):
    found = analysis.find(query="banjo", n="all")
    assert len(found) > 25
    assert set(found["subject"]) == {"music"}
    assert set(analysis.find(like=1)["subject"]) == {"fruit"}


def test_a_refit_and_a_resume_embed_nothing_again(table, tmp_path):
    twice, encoder = pd.concat([table, table[:5]]), WordMeans()
    first = sb.cluster(twice, embed=encoder, output=tmp_path, sweeps=8)
    assert sorted(encoder.seen) == sorted(set(table["text"]))
    assert sb.resume(tmp_path, sweeps=12).summary["sweeps"] == 12  # It has no encoder at all.

    again, more = WordMeans(), pd.concat([twice, pd.DataFrame({"text": ["plum drum"]})])
    sb.cluster(more, embed=again, output=tmp_path, force=True, sweeps=8)
    second = sb.cluster(twice, embed=again, output=tmp_path, force=True, sweeps=8)
    assert again.seen == ["plum drum"]
    assert_frame_equal(second.documents, first.documents, check_exact=True)

    sb.cluster(twice, embed=(other := WordMeans(seed=1)), output=tmp_path, force=True, sweeps=8)
    assert len(other.seen) == len(encoder.seen)


def test_a_saved_model_asks_for_its_object_and_refuses_another(analysis, table, tmp_path):
    analysis.save(tmp_path)
    for reopened in (sb.load(tmp_path), pickle.loads(pickle.dumps(analysis))):
        with pytest.raises(sb.InputError, match="give it again as embed="):
            reopened.apply(table)
        with pytest.raises(sb.InputError, match="does not give the vectors"):
            reopened.apply(table, embed=WordMeans(seed=1))
        assert_frame_equal(reopened.apply(table, embed=WordMeans()), analysis.documents)
        with pytest.warns(sb.StickbreakWarning, match="Only words were searched"):
            assert reopened.find(query="guitar")["text"].str.contains("guitar").all()


def test_a_few_texts_at_a_time_still_form_a_cluster(table, tmp_path):
    sb.cluster(table, embed=WordMeans(), output=tmp_path)
    new = texts(["space"], n_each=12, length=6).drop(columns="id")
    for start in range(0, 12, 3):
        analysis, encoder = sb.load(tmp_path), WordMeans()
        analysis.update(new[start : start + 3], embed=encoder, sweeps=12)
        analysis.save(tmp_path)
        assert len(encoder.seen) == 3
    assert analysis.documents["cluster"][90:].tolist() == [3] * 12


def test_the_commands_remember_a_folder_and_follow_it(table, run):
    table.to_csv("rows.csv", index=False)
    tiny_encoder("tiny")
    assert run("cluster rows.csv --embed tiny -o out --no-text").status == 0
    fitted = pd.read_csv("out/documents.csv")
    assert adjusted_rand_score(table["subject"], fitted["cluster"]) == 1
    assert run("apply out rows.csv -o again.csv").status == 0
    assert_frame_equal(pd.read_csv("again.csv"), fitted, check_exact=True)
    assert run("merge out 0 1 --source rows.csv").status == 0

    shutil.move("tiny", "moved")
    assert "say where it is with --embed" in run("evaluate out rows.csv").err
    texts(seed=1, n_each=2).drop(columns="id").to_csv("more.csv", index=False)
    assert run("update out more.csv --embed moved --sweeps 8").status == 0
    assert "Estimator: tempered" in run("evaluate out rows.csv").out

    tiny_encoder("moved", seed=1)
    assert "does not give the vectors" in run("apply out rows.csv").err


def test_a_classifier_embeds_new_texts(table):
    analysis = sb.classify(table, label="subject", embed=WordMeans(), folds=2, sweeps=8)
    assert analysis.apply(["banjo", "mango"])["label"].tolist() == ["music", "fruit"]


def test_another_language_is_pointed_out(table, tmp_path):
    with pytest.warns(sb.StickbreakWarning, match="not trained on German.*multilingual"):
        sb.cluster(table, embed=tiny_encoder(tmp_path), language="de", sweeps=4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster rows.csv --embed --embeddings rows.npy", "already gives the vectors"),
        ("cluster rows.csv --embed -k 3 --order 2", "drop --order"),
        ("cluster rows.npy --embed", "drop --embed"),
        ("cluster rows.csv --embed ./nowhere/", "no encoder folder"),
        ("cluster rows.csv --embed rows.npy", "ready vectors with --embeddings"),
        ("cluster rows.csv --embed --dimensions 5", "drop --dimensions"),
        ("cluster --embed rows.csv --dry-run", "Read 90 rows"),
    ],
)
def test_nothing_is_fetched_for_a_mistake_or_a_dry_run(line, message, table, run, monkeypatch):
    table.to_csv("rows.csv", index=False)
    np.save("rows.npy", np.random.default_rng(0).normal(size=(90, 3)))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("It used the network."))
    status, _, said = run(line)
    assert (status, message in said) == (0 if "dry" in line else 2, True)
    assert "Encoder:" not in said


PARAPHRASES = {
    "delivery": "My parcel never arrived|The package is two weeks late|Still waiting on the courier"
    "|Shipping took far too long|Where is my order? Tracking shows nothing|Delivery was delayed",
    "password": "I cannot sign in|Forgot my password|Locked out of my account|Login keeps failing"
    "|How do I reset my credentials?|It rejects my username when I log on",
    "food": "The soup was delicious|What a tasty meal|Best pasta I have eaten|Dessert was superb"
    "|The chef cooks wonderful dishes|Loved the flavour of the curry",
}


def test_the_default_encoder_groups_texts_that_share_no_word(run, tmp_path, monkeypatch):
    """This fetches the real model, once."""
    rows = [(name, text) for name, each in PARAPHRASES.items() for text in each.split("|")]
    pd.DataFrame(rows, columns=["subject", "text"]).to_csv("rows.csv", index=False)
    assert run("cluster rows.csv --embed -o out").status == 0
    analysis = sb.load("out")
    documents, encoder = analysis.documents, analysis.summary["input"]["encoder"]
    assert adjusted_rand_score(documents["subject"], documents["cluster"]) == 1
    assert encoder["name"] == "sentence-transformers/all-MiniLM-L6-v2"
    assert encoder["revision"] in (tmp_path / "out/report.html").read_text("utf-8")

    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("It used the network."))
    found = analysis.apply(["Lunch was yummy", "Postage is slow"])
    assert found["cluster"].tolist() == documents["cluster"][[12, 0]].tolist()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    assert "give --embed to fetch it" in run("apply out rows.csv").err
