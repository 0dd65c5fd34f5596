"""What a batch brings: a new subject, a few rows at a time, rows again, and other shares."""

import copy

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, as_texts, planted, texts
from pandas.testing import assert_frame_equal
from scipy import sparse

import stickbreak as sb
from stickbreak.inference.anchors import Anchors, taken_over
from stickbreak.inference.dp_mixture.consensus import with_new_clusters
from stickbreak.inference.topics.chain import TopicEstimate
from stickbreak.models.base import Screening, fitted_model

TASKS = pytest.mark.parametrize("task", [sb.topics, sb.cluster], ids=["topics", "cluster"])


def reviews(products, n_each, seed):
    """Each has a word or two on its product, among words that any might hold."""
    rng, counts = np.random.default_rng(seed), []
    common = 1 / np.arange(1, 201)
    for product in np.repeat(products, n_each):
        counts.append(row := np.r_[rng.multinomial(5, common / common.sum()), np.zeros(100, int)])
        row[200 + 10 * product :][:10] = rng.multinomial(2, common[:10] / common[:10].sum())
    return as_texts(sparse.csr_array(np.array(counts)))


@TASKS
def test_one_text_at_a_time_learns_what_one_batch_does(task, tmp_path):
    task(texts().drop(columns="id"), min_count=3, output=tmp_path)
    new, whole = texts(["space"], 8, seed=1).drop(columns="id"), sb.load(tmp_path)
    whole.update(new)
    for row in range(len(new)):
        parts = sb.load(tmp_path)
        parts.update(new[row : row + 1])
        parts.save(tmp_path)
    parts = sb.load(tmp_path)
    assert set(parts.vocabulary) == set(whole.vocabulary) > set(SUBJECTS["space"].split())
    same = ["id", "status", "tokens", parts.kind, "subject"]
    assert_frame_equal(parts.documents[same], whole.documents[same])
    assert set(parts.documents[parts.kind][90:]) == {3}
    counts = [fitted_model(each.model).word_counts.sum(axis=1) for each in (parts, whole)]
    assert counts[0] == pytest.approx(counts[1], rel=0.02)


def test_a_reordered_table_of_documents_keeps_its_answers(tmp_path):
    analysis = sb.cluster(texts(), min_count=1)
    analysis.update(texts(["space"], 3, seed=1).assign(id=["a", "b", "c"]))
    analysis.save(tmp_path)
    pd.read_csv(tmp_path / "documents.csv", dtype=str)[::-1].to_csv(
        tmp_path / "documents.csv", index=False
    )
    analysis = sb.load(tmp_path)
    before = analysis.documents
    analysis.update(texts(["space"], 3, seed=2).assign(id=["d", "e", "f"]))
    assert_frame_equal(analysis.documents[:93], before)


def test_rows_that_come_again_are_skipped_and_the_others_count_on(capsys):
    table = texts(n_each=40).drop(columns="id")
    analysis = sb.topics(table[:90], k=3)
    analysis.update(table)
    assert "Skipped 90 rows" in capsys.readouterr().err
    assert analysis.documents["id"].tolist() == [str(n) for n in range(1, 121)]
    assert analysis.documents["subject"].tolist() == table["subject"].tolist()
    assert fitted_model(analysis.model).word_counts.sum() == pytest.approx(120 * 30)


@pytest.mark.filterwarnings("ignore::stickbreak.StickbreakWarning")
def test_bags_of_words_are_recognised_after_the_vocabulary_has_grown(tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(f"word{n}" for n in range(300)))
    for name, seed in (("a", 0), ("b", 1)):
        rows = planted(2, seed, n_docs=30)[0].toarray()
        lines = [" ".join(f"{w}:{row[w]}" for w in np.flatnonzero(row)) for row in rows]
        (tmp_path / f"{name}.ldac").write_text("".join(f"{x.count(':')} {x}\n" for x in lines))
    words = {"vocabulary": tmp_path / "words.txt"}
    analysis = sb.topics(tmp_path / "a.ldac", k=2, max_share=1, sweeps=20, **words)
    n_words = len(analysis.vocabulary)
    for name in "bab":
        analysis.update(tmp_path / f"{name}.ldac", sweeps=20, **words)
    assert (len(analysis.documents), len(analysis.vocabulary) > n_words) == (60, True)


def test_only_another_subject_takes_a_component_over():
    anchored = np.array([[50, 50, 0, 0, 0, 0], [0, 0, 2, 1, 0, 0], [0, 0, 0, 0, 3, 0]])
    joined = np.array([[0, 0, 0, 0, 0, 9], [0, 0, 60, 40, 0, 0], [0, 0, 0, 0, 0, 80]])
    taken = taken_over(sparse.csr_array(anchored), sparse.csr_array(joined))
    assert taken.tolist() == [False, False, True]
    shares = with_new_clusters(sparse.csr_array(np.eye(4)[[0, 2, 2, 3]]), taken, least=2)
    assert shares.toarray().tolist() == [[1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]]


def test_ordinary_words_do_not_take_a_weak_component_over():
    rng, common = np.random.default_rng(0), 1 / np.arange(1, 1001)
    clusters = rng.dirichlet(3000 * common / common.sum(), 6)  # They hardly differ.
    anchored, joined = (sparse.csr_array(rng.multinomial(3000, clusters)) for _ in range(2))
    assert not taken_over(anchored, joined).any()


def test_the_words_of_open_rows_arrive_whatever_comes_next():
    analysis = sb.cluster(texts(n_each=40), min_count=1)
    analysis.update(texts(["space"], 2, seed=1).assign(id=["a", "b"]))
    assert len(analysis.clusters) == 3
    analysis.update(texts(n_each=40, seed=2))
    assert fitted_model(analysis.model).word_counts.sum() == pytest.approx(242 * 30)
    assert analysis.documents["cluster"][120:122].tolist() == [3, 3]


def test_the_franchise_keeps_every_earlier_topic_in_its_place():
    counts = planted(8, n_docs=260, length=20)[0]
    model = sb.HDP(method="franchise", max_iter=30, tol=0, random_state=0).fit(counts[:200])
    before = fitted_model(model).word_counts.toarray()
    for seed in range(4):
        after = fitted_model(
            copy.copy(model).set_params(random_state=seed).partial_fit(counts[200:])
        )
        assert (after.word_counts.toarray()[: len(before)] >= before - 1e-3).all()


def test_an_export_is_recognised_with_its_columns_moved_or_retyped():
    table = texts().drop(columns="id").assign(stars=3)
    analysis = sb.cluster(table)
    assert analysis.update(table[["stars", "text", "subject"]].astype({"stars": float})).empty
    with pytest.warns(sb.StickbreakWarning, match="90 rows repeat earlier ones"):
        analysis.update(table.assign(wave=2))


def test_the_ledger_of_another_model_is_not_used(tmp_path, capsys):
    for k in (2, 3):
        analysis = sb.topics(texts(), k=k, sweeps=20)
        analysis.update(texts(n_each=1, seed=1))
        analysis.save(tmp_path / str(k))
    (tmp_path / "3/ledger.sbk").replace(tmp_path / "2/ledger.sbk")
    (analysis := sb.load(tmp_path / "2")).update(texts(n_each=1, seed=2))
    assert len(analysis.topics) == 2
    assert "The ledger lacks 93 earlier rows" in capsys.readouterr().err


def test_the_tokens_that_took_a_topic_over_become_a_new_one():
    model = sb.HDP(max_iter=30, random_state=0).fit(planted(3)[0])
    previous = fitted_model(model)
    n, old_words = previous.n_components, previous.word_counts.toarray()
    joined, by_doc = np.zeros((n, 300), np.float32), np.zeros((5, n), np.float32)
    joined[1, old_words[1].argmin()], by_doc[:, 1] = 50_000, 10_000
    anchors = Anchors.rounding(previous.word_counts, np.ones(n))
    found = TopicEstimate(sparse.csr_array(joined), by_doc, previous.doc_prior, 0.05, anchors)
    settled = model._updated(found, previous, Screening())
    assert settled.sizes.tolist() == settled.doc_counts.sum(axis=0).tolist() == [0] * n + [50_000]
    assert settled.doc_prior.sum() == pytest.approx(previous.doc_prior.sum())


def test_a_named_speck_keeps_its_subject():
    def rows(n_subjects, seed, n_docs):
        return as_texts(planted(n_subjects, seed, n_docs, n_words=3000, length=200)[0])

    lines = [line for seed in range(3) for line in rows(1, seed, 60)]
    analysis = sb.cluster([*lines, *rows(1, 3, 2)], min_count=1)
    speck = analysis.documents["cluster"].iloc[-1]
    analysis.rename(speck, "Mine")
    words = analysis.clusters.set_index("id")["words"][speck]
    changes = analysis.update(rows(1, 4, 30))
    assert changes["change"].tolist() == ["new"]
    assert analysis.clusters.set_index("id")["words"][speck] == words


def test_a_fixed_number_of_topics_says_when_one_changes_its_subject():
    analysis = sb.topics(texts(), k=3)
    with pytest.warns(sb.StickbreakWarning, match="taken in another subject"):
        analysis.update(texts(["space"], 60))


@TASKS
def test_a_new_product_in_a_fifth_of_a_batch_is_new_and_a_usual_batch_brings_nothing(
    task, tmp_path, capsys
):
    task(reviews(range(4), 600, seed=0), output=tmp_path)
    usual = reviews(range(4), 20, seed=1)
    capsys.readouterr()
    changes = sb.load(tmp_path).update(usual + reviews(range(4), 5, seed=2))
    assert changes[changes["batch_share"] > 0.03].empty
    assert "in these rows" not in capsys.readouterr().err

    changes = sb.load(tmp_path).update(usual + reviews([4], 20, seed=2))
    new = changes[changes["change"] == "new"].iloc[0]
    assert new["share"] < 0.015
    assert new["batch_share"] == pytest.approx(0.2, abs=0.06)
    assert f"from  0.0%  {new['name']}" in capsys.readouterr().err


def test_apply_compares_its_rows_with_the_fitted_ones(capsys):
    analysis = sb.cluster(texts())
    analysis.rename(analysis.documents["cluster"][2], "Music")
    capsys.readouterr()
    assert not analysis.compare(analysis.apply(texts(seed=1)))["differs"].any()
    assert "No cluster is clearly commoner" in capsys.readouterr().err
    answers = analysis.apply(texts(["music"] * 8 + ["fruit", "travel"], 10, seed=1))
    assert "80.0%, from 33.3%  Music" in capsys.readouterr().err
    shares = analysis.compare(answers).set_index("name")
    assert shares.loc["Music", "earlier_share":].tolist() == [pytest.approx(1 / 3), 0.8, True]


def test_a_refit_is_advised_once_updates_have_outgrown_the_fit():
    analysis = sb.cluster(texts(n_each=10))
    analysis.update(texts(n_each=10, seed=1))
    with pytest.warns(sb.StickbreakWarning, match="fitted to 30 rows and now holds 90.*refit"):
        analysis.update(texts(n_each=10, seed=2))
