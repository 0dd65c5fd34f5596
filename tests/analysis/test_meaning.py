"""Clusters by words and meaning: what each source counts for, and how many clusters there are."""

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, as_texts, embedded, texts
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score

import stickbreak as sb
from stickbreak.inference.held_out.structure import Structure
from stickbreak.inference.held_out.weighing import weigh


def agreement(analysis, labels):
    return adjusted_rand_score(labels, analysis.documents["cluster"])


def unrelated_words(n_rows, n_words=60, seed=0):
    counts = np.random.default_rng(seed).multinomial(8, np.ones(n_words) / n_words, n_rows)
    return as_texts(sparse.csr_array(counts)), counts


def blobs(labels, width=48, noise=0.5, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(max(labels) + 1, width))
    return centres[labels] + rng.normal(0, noise, (len(labels), width))


def test_each_source_draws_a_line_that_the_other_cannot():
    table = texts(SUBJECTS, n_each=40, length=12)
    subject, tone = np.arange(160) % 4, np.arange(160) // 80
    # The vectors cannot tell the first two subjects apart, and the words know nothing of tone.
    analysis = sb.cluster(table, embeddings=blobs(2 * np.maximum(subject, 1) + tone))
    assert agreement(analysis, 2 * subject + tone) == 1


@pytest.mark.parametrize("spread", [0, 1])
def test_vectors_that_are_noise_or_all_zero_are_ignored(spread, capsys):
    table = texts()
    analysis = sb.cluster(table, embeddings=np.random.default_rng(0).normal(0, spread, (90, 300)))
    assert "rest on the words alone" in capsys.readouterr().err
    assert agreement(analysis, table["subject"]) == 1
    assert analysis.summary["priors"]["effective_dimensions"] == 0


@pytest.mark.parametrize(("width", "noise"), [(48, 0.5), (384, 3.3)])
def test_words_that_are_noise_are_ignored(width, noise, capsys):
    labels = np.arange(400) % 4
    analysis = sb.cluster(unrelated_words(400)[0], embeddings=blobs(labels, width, noise))
    assert "rest on the vectors alone" in capsys.readouterr().err
    assert agreement(analysis, labels) > 0.95


@pytest.mark.parametrize("restates", [True, False])
def test_noise_makes_one_cluster_even_if_the_vectors_restate_it(restates):
    (words, counts), rng = unrelated_words(300), np.random.default_rng(1)
    vectors = counts @ rng.normal(size=(60, 96)) if restates else rng.normal(size=(300, 96))
    with pytest.warns(sb.StickbreakWarning, match="Found no structure"):
        assert len(sb.cluster(words, embeddings=vectors).clusters) == 1


def test_a_few_words_that_are_written_together_are_no_structure():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(8, np.ones(1500) / 1500, 800)
    counts = np.c_[counts, counts[:, :30]]
    vectors = counts @ rng.normal(size=(1530, 96))
    assert weigh(sparse.csr_array(counts), vectors, Structure.NONE).structure is Structure.NONE


@pytest.mark.parametrize("width", [4, 48])
def test_one_wild_vector_changes_nothing_else(width):
    labels = np.arange(200) % 4
    vectors = blobs(labels, width, noise=0.15)
    vectors[0] = -999
    clusters = sb.cluster(unrelated_words(200)[0], embeddings=vectors).documents["cluster"]
    assert adjusted_rand_score(labels[1:], clusters[1:]) == 1


def test_the_lengths_of_wide_vectors_do_not_count():
    table = texts(length=4)
    lengths = np.random.default_rng(0).lognormal(0, 1, (90, 1))
    assert agreement(sb.cluster(table, embeddings=embedded(table) * lengths), table["subject"]) == 1


def test_the_estimator_still_takes_and_gives_vectors_alone():
    table = texts()
    analysis = sb.cluster(table, embeddings=(vectors := embedded(table, 8)))
    model, clusters = analysis.model, analysis.documents["cluster"].to_numpy()
    assert model.predict(vectors).tolist() == clusters.tolist()
    assert model.means_[0] == pytest.approx(vectors[clusters == 0].mean(axis=0), abs=0.1)
    assert model.covariances_.shape == (3, 8, 8)
    drawn, labels = model.sample(40, random_state=0)
    assert np.mean(model.predict(drawn) == labels) > 0.9
    with pytest.raises(sb.InputError, match="give the new ones with --embeddings"):
        analysis.apply(table, embed=True)


def test_vectors_in_another_order_are_noticed():
    table = texts(n_each=50)
    vectors = np.random.default_rng(0).permutation(embedded(table))
    with pytest.warns(sb.StickbreakWarning, match="in the order of the rows"):
        analysis = sb.cluster(table, embeddings=vectors, sweeps=8)
    assert "in the order of the rows" in analysis.report()


def test_near_repeats_do_not_make_a_cluster_each():
    posts, rng = texts(n_each=40, length=4), np.random.default_rng(0)
    own_words = as_texts(4 * sparse.eye_array(120, dtype=int))
    posts["text"] += " " + pd.Series(own_words)
    vectors = blobs(np.arange(120) % 3, noise=1.5).repeat(8, axis=0)
    posts = posts.loc[posts.index.repeat(8)].drop(columns="id").reset_index(drop=True)
    posts["text"] += np.tile([f" {word}" for word in SUBJECTS["space"].split()], 120)
    analysis = sb.cluster(posts, embeddings=vectors + rng.normal(0, 0.2, vectors.shape))
    assert agreement(analysis, posts["subject"]) == 1
    assert analysis.clusters["share"].tolist() == pytest.approx([1 / 3] * 3, abs=0.01)


def test_vectors_that_restate_a_few_words_do_not_cut_their_subjects_up():
    table = texts(length=6, n_each=100)
    counts = CountVectorizer().fit_transform(table["text"])
    vectors = counts @ np.random.default_rng(0).normal(size=(counts.shape[1], 96))
    assert agreement(sb.cluster(table, embeddings=vectors), table["subject"]) == 1


def test_detail_and_k_set_the_number_of_clusters():
    table = texts(SUBJECTS, n_each=60, length=5)
    vectors = blobs(np.arange(240) % 4, noise=0.7) + 0.5 * blobs(np.arange(240) % 12, seed=1)

    def found(**options):
        return sb.cluster(table, embeddings=vectors, **options)

    assert agreement(found(detail="coarse"), table["subject"]) == 1
    for fine in (found(detail=0.05), found(k=12)):
        assert len(fine.clusters) == 12
        assert agreement(fine, np.arange(240) % 12) > 0.95  # These overlap a little.
    two = found(k=2)
    assert two.documents.groupby("subject")["cluster"].nunique().tolist() == [1] * 4
    assert "n_major_interval" not in two.summary
    more = texts(SUBJECTS, n_each=3, length=5, seed=1).drop(columns="id")
    two.update(more, embeddings=vectors[:12])
    assert two.documents["cluster"].nunique() == len(two.clusters) == 2


def test_a_split_finds_the_parts_of_a_cluster_and_invents_none():
    table, part = texts(SUBJECTS, n_each=60, length=5), np.arange(240) % 8
    vectors = blobs(part % 4, noise=0.7) + 0.6 * blobs(part, seed=1) * (part % 4 == 0)[:, None]
    analysis = sb.cluster(table, embeddings=vectors, k=4)
    with_parts, without = analysis.documents["cluster"][:2]
    with pytest.raises(sb.InputError, match="Nothing shows"):
        analysis.split(without)
    analysis.split(with_parts)
    assert agreement(analysis, np.where(part == 4, 4, part % 4)) == 1
    assert analysis.clusters["share"].tolist() == pytest.approx([1 / 4] * 3 + [1 / 8] * 2)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_units_and_gaps_of_the_vectors_change_nothing(scale):
    table = texts()
    vectors = (embedded(table) + 5) * scale
    vectors[0, :3] = vectors[1] = np.nan
    documents = sb.cluster(table, embeddings=vectors).documents
    assert documents["status"].tolist() == ["ok", "invalid"] + ["ok"] * 88
    assert adjusted_rand_score(table["subject"].drop(1), documents["cluster"].drop(1)) == 1


@pytest.mark.filterwarnings("ignore::stickbreak.StickbreakWarning")
@pytest.mark.parametrize("n_rows", [1, 2, 30])
def test_rows_that_are_all_alike_make_one_cluster(n_rows):
    analysis = sb.cluster(["apple pear plum"] * n_rows, embeddings=np.ones((n_rows, 20)))
    assert analysis.documents["cluster"].tolist() == [0] * n_rows


def test_novelty_follows_the_subject_and_not_the_length():
    table = pd.concat([texts(length=n, seed=n) for n in (4, 40)], ignore_index=True)
    analysis = sb.cluster(table[["text"]], embeddings=embedded(table))
    for length in (3, 60):
        new = texts(SUBJECTS, length=length, seed=9)
        novelty = analysis.apply(new, embeddings=embedded(new))["novelty"]
        assert novelty[new["subject"] == "space"].min() > 0.99
        assert 0.25 < novelty[new["subject"] != "space"].mean() < 0.75
