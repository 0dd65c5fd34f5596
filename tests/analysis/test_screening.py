"""What the commands settle before a fit: passages, word weights, duplicates and structure."""

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, as_texts, prose, texts
from pandas.testing import assert_frame_equal
from scipy import sparse

import stickbreak as sb

FILLERS = [f"filler{letter}" for letter in "abcdefghijklmnopqrst"]
SUBJECT_WORDS = {frozenset(words.split()) for words in SUBJECTS.values()}


def padded(table, seed=0):
    rng = np.random.default_rng(seed)
    return table.assign(text=[f"{t} {' '.join(rng.choice(FILLERS, 15))}" for t in table["text"]])


def listed(table, n=8):
    return {frozenset(words.split()[:n]) for words in table["words"][table["major"]]}


@pytest.mark.parametrize(("lasting", "cut"), [(True, "whole documents"), (False, "sentences")])
def test_the_data_choose_the_passages_and_a_text_stays_one_row(lasting, cut, capsys):
    table = prose(lasting).assign(team=["red", "blue"] * 60)
    analysis = sb.topics(table, by="team")
    assert f"Passages: {cut}" in capsys.readouterr().err
    assert f"fitted to {cut}, because" in analysis.report()
    assert listed(analysis.topics) == SUBJECT_WORDS
    assert set(analysis.groups["units"]) == {60}
    assert_frame_equal(analysis.apply(table), analysis.documents)


@pytest.mark.parametrize(
    ("asked", "n"), [("Sentence", 600), ("whole", 120), (11, 600), ("27", 240)]
)
def test_passages_can_be_asked_for(asked, n):
    assert sb.topics(prose(True), passages=asked, dry_run=True)["passages"] == n


@pytest.mark.parametrize(
    "option", [{"passages": "page"}, {"passages": 0}, {"passages": 2.5}, {"common_words": "drop"}]
)
def test_bad_choices_are_refused(option):
    with pytest.raises(sb.InputError, match=r"--passages|--common-words"):
        sb.topics(texts(), **option)


@pytest.fixture(scope="module")
def weighted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weighted")
    sb.topics(padded(texts(length=15)), output=folder, sweeps=100)
    return folder


def filler_share(analysis):
    counts = analysis.model.components_ - analysis.model.topic_word_prior_
    return counts[:, np.isin(analysis.vocabulary, FILLERS)].sum() / counts.sum()


def test_words_that_say_little_count_for_little_unless_kept(weighted):
    analysis, table = sb.load(weighted), padded(texts(length=15))
    assert filler_share(analysis) < 0.1
    assert filler_share(sb.topics(table, common_words="keep", sweeps=20)) == pytest.approx(0.5)
    assert listed(analysis.topics) <= SUBJECT_WORDS
    assert_frame_equal(analysis.apply(table), analysis.documents)
    assert_frame_equal(sb.resume(weighted, sweeps=100).documents, analysis.documents)


def test_an_update_uses_the_stored_weights_and_counts_its_rows(weighted):
    analysis = sb.load(weighted)
    analysis.update(padded(texts(["space"], length=15, seed=1)))
    assert filler_share(analysis) < 0.1
    assert listed(analysis.topics) == SUBJECT_WORDS
    counted = analysis.topics.set_index("id")["documents"]
    assert counted[counted > 0].to_dict() == analysis.documents["topic"].value_counts().to_dict()


def test_every_word_is_scored_under_a_proper_distribution(weighted):
    analysis = sb.load(weighted)
    alone = [analysis.evaluate([word], quiet=True) for word in analysis.vocabulary]
    assert sum(np.exp(scores["log_likelihood"]) for scores in alone) == pytest.approx(1, abs=1e-4)
    scores = analysis.evaluate(padded(texts(length=15, seed=2), seed=2))
    assert scores["tokens"] == 90 * 30
    ideal, unigram = 2 * (8 * 20) ** 0.5, 2 * (24 * 20) ** 0.5
    assert ideal < scores["perplexity"] < (ideal * unigram) ** 0.5
    assert "Every known word is scored" in scores["distribution"]
    made = " ".join(analysis.sample(100)["text"]).split()
    assert np.isin(made, FILLERS).mean() == pytest.approx(0.5, abs=0.06)


def test_a_subject_that_fills_most_texts_keeps_its_share():
    table = padded(texts(["fruit"] * 6 + ["travel", "music"], n_each=15, length=15))
    largest = sb.topics(table).topics.iloc[0]
    assert (largest["share"], largest["documents"]) == (pytest.approx(0.75, abs=0.03), 90)


@pytest.mark.parametrize("command", [sb.topics, sb.cluster])
def test_dropping_duplicates_fits_each_text_once_and_answers_every_row(command, tmp_path):
    table = texts(n_each=10)
    repeated = pd.concat([table, table.iloc[[0] * 40 + [4]]], ignore_index=True)[["text"]]
    with pytest.warns(sb.StickbreakWarning, match="--drop-duplicates"):
        command(repeated, dry_run=True)
    command(repeated, drop_duplicates=True, sweeps=30, output=tmp_path)
    analysis, once = sb.resume(tmp_path, sweeps=40), command(table[["text"]], sweeps=40)
    assert np.array_equal(analysis.model.components_, once.model.components_)
    assert analysis.documents[analysis.kind].notna().sum() == len(repeated)
    before = analysis.model.components_.sum()
    analysis.update(repeated[-10:-1], sweeps=10)
    assert analysis.model.components_.sum() - before == pytest.approx(31, abs=8)


def test_non_answers_are_counted_apart_unless_kept():
    answers = prose(True, n_sentences=2)["text"].tolist() + ["No comment", "n/a", ""] * 10
    analysis = sb.cluster(answers)
    assert listed(analysis.clusters) == SUBJECT_WORDS
    assert analysis.summary["input"]["non_answers"] == 20
    assert set(analysis.documents["status"][120:]) == {"empty"}
    assert analysis.apply(["no comment."])["status"][0] == "empty"
    assert "comment" in sb.cluster(answers, keep_boilerplate=True, sweeps=10).vocabulary


@pytest.mark.parametrize("command", [sb.topics, sb.cluster])
def test_noise_gives_one_component_or_a_warning_that_the_asked_for_are_chance(command):
    zipf = 1 / np.arange(5, 305)
    noise = as_texts(
        sparse.csr_array(np.random.default_rng(0).multinomial(6, zipf / zipf.sum(), 300))
    )
    with pytest.warns(sb.StickbreakWarning, match="no structure"):
        analysis = command(noise, sweeps=40)
    assert analysis.model.n_components_ == 1
    assert "Found no structure" in analysis.report()
    analysis.update(texts(), sweeps=20)  # Of which the verdict says nothing.
    assert "Found no structure" not in analysis.report()
    with pytest.warns(sb.StickbreakWarning, match="these 3 .* are likely to be chance"):
        command(noise, k=3, sweeps=20)


def test_a_few_texts_never_give_more_topics_than_themselves():
    rows = np.random.default_rng(0).permutation(120).reshape(3, 40)
    with pytest.warns(sb.StickbreakWarning, match="no structure"):
        analysis = sb.topics([" ".join(f"w{word}" for word in row) for row in rows], detail=0.02)
    assert len(analysis.topics) == 1


def test_too_few_texts_are_fitted_with_a_warning():
    with pytest.warns(sb.StickbreakWarning, match="too little text to tell"):
        analysis = sb.cluster(texts(["fruit", "music"], n_each=2, length=8))
    assert analysis.documents["cluster"].nunique() == 2


@pytest.mark.parametrize("seed", range(5))
def test_three_word_answers_give_their_four_topics_with_any_seed(seed):
    rng, words = np.random.default_rng(0), [each.split() for each in SUBJECTS.values()]
    answers = [" ".join(rng.choice(words[row % 4], 3, replace=False)) for row in range(60)]
    assert listed(sb.topics(answers, seed=seed).topics) == SUBJECT_WORDS


def test_asking_for_more_clusters_than_the_rows_fill_is_warned_of():
    with pytest.warns(sb.StickbreakWarning, match=r"No row falls in \d of the 5 clusters"):
        sb.cluster(["agree", "disagree"] * 9, k=5)


@pytest.mark.filterwarnings("ignore:.*repeat an earlier one")
@pytest.mark.parametrize("seed", range(3))
def test_two_answers_make_two_clusters_and_none_is_empty(seed):
    analysis = sb.cluster(["agree"] * 80 + ["disagree"] * 70, seed=seed)
    assert analysis.clusters["name"].tolist() == ["agree", "disagree"]
    assert analysis.documents["cluster"].tolist() == [0] * 80 + [1] * 70


def test_long_passages_cut_only_long_texts_even_where_sentences_would_be_chosen():
    table = prose(lasting=False)
    table.loc[0, "text"] *= 20  # 1,100 words, which make four passages.
    fit = sb.topics(table, k=2, sweeps=1, passages="long", quiet=True)
    assert fit.model.doc_topic_.shape[0] == len(table) + 3
