from xml.etree import ElementTree

import numpy as np
import pytest
from generated import planted

import stickbreak as sb
from stickbreak.evaluation.choose_k import search
from stickbreak.evaluation.choose_k.search import choose_k
from stickbreak.evaluation.choose_k.trials import Trials
from stickbreak.validation import word_counts

COUNTS, _ = planted(6)
TINY = np.tile([[2, 1, 0, 0], [0, 0, 1, 2]], (6, 1))


@pytest.fixture(autouse=True)
def little_annealing(monkeypatch):
    monkeypatch.setattr(search, "_ANNEALING_WORK", 2e7)


def labels(choice):
    return " | ".join(ElementTree.fromstring(choice.to_svg()).itertext())


def test_the_search_closes_in_on_the_planted_number():
    said = []
    choice = choose_k(COUNTS, sweeps=200, n_jobs=1, on_progress=said.append)
    low, high = choice.recommended
    assert low <= 6 <= high <= 1.5 * low
    assert choice.basis == "held-out fit"
    assert choice.table["posterior"].isna().all()
    assert f"from {low} to {high}" in choice.explanation
    assert "No posterior" in choice.explanation
    assert len(said) == 1 + 2 * len(choice.table)
    assert f"Recommended: {low} to {high}" in labels(choice)
    assert "Posterior" not in labels(choice)


def test_a_tiny_corpus_gets_a_posterior_and_the_same_answer_on_any_threads():
    choice, again = (choose_k(TINY, [3, 1, 2], sweeps=40, n_jobs=n) for n in (1, 3))
    assert choice.basis == "posterior"
    assert choice.table["k"].tolist() == [1, 2, 3]
    assert choice.table["posterior"].sum() == pytest.approx(1)
    assert choice.recommended[0] == 2
    assert "Posterior" in labels(choice)
    assert choice.table.equals(again.table)


def test_a_range_that_is_too_low_says_so():
    choice = choose_k(COUNTS, [1, 3], sweeps=40)
    assert choice.recommended == (3, 3)
    assert "more topics may do better" in choice.explanation


def test_text_without_topics_gets_one():
    counts = np.random.default_rng(0).poisson(0.5, (100, 60))
    assert choose_k(counts, sweeps=40).recommended[0] == 1


def test_groups_are_held_out_together():
    groups = np.arange(60) // 3
    counts = word_counts(np.c_[np.ones(60), groups + 1])
    trials = Trials.splitting(counts, groups, sb.LDA(), np.random.default_rng(0))
    train, test = (set(part.toarray()[:, 1]) for part in (trials.train, trials.test))
    assert (len(train), len(test), train & test) == (16, 4, set())


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (TINY[:9], {}, "at least 10 documents"),
        (np.eye(12), {}, "share no words"),
        (TINY, {"ks": [3, 3]}, "from 2 to 100"),
        (TINY, {"ks": 3}, "from 2 to 100"),
        (TINY, {"ks": range(1, 10**9)}, "from 2 to 100"),
        (TINY, {"ks": [0, 2]}, "whole number"),
        (TINY, {"groups": [1, 2]}, "groups"),
        (TINY / 3, {}, "fractions"),
    ],
)
def test_bad_input(counts, options, message):
    with pytest.raises(sb.InputError, match=message):
        choose_k(counts, **options)


def test_a_stuck_fit_is_replaced_by_a_merger_of_a_larger_one():
    counts, _ = planted(4)
    model = sb.LDA(random_state=0)
    trials = Trials.splitting(word_counts(counts), np.arange(300), model, np.random.default_rng(0))
    model.set_params(max_iter=1)
    trials.add(4)
    model.set_params(max_iter=sb.LDA().max_iter)
    stuck = trials.table()["perplexity"][0]
    trials.add(7)
    assert trials.fewest == 4
    assert trials.by_k[4].model.n_components == 4
    assert trials.table()["perplexity"][0] < 0.9 * stuck
