"""The N-gram and topic mixtures, against slow twins, enumeration and the guarantees of EM."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from monte_carlo import assert_mean
from sklearn.metrics import adjusted_rand_score

from stickbreak.errors import InputError
from stickbreak.models.base import fitted_model, learn
from stickbreak.models.ngram_mixture import NGramMixture
from stickbreak.models.topic_mixture import TopicMixture
from stickbreak.parallel.threads import Threads

RNG = np.random.default_rng(0)
DOCS = [RNG.choice(list("abc"), RNG.integers(1, 25)).tolist() for _ in range(20)]
COUNTS, CLUSTERS = TopicMixture().sample(
    150,
    topic_word=RNG.dirichlet(np.full(30, 0.2), 2),
    mixture_topic=[[1, 0], [0.5, 0.5], [0, 1]],
    random_state=0,
)


def plain_score(documents, new, order, smoothing):
    def events(doc):
        padded = ["<"] * (order - 1) + doc + [">"]
        return [tuple(padded[i : i + order]) for i in range(len(doc) + 1)]

    counts = Counter(e[i:] for doc in documents for e in events(doc) for i in range(order))

    def probability(gram):
        if not gram:
            return 1 / 4
        seen = [counts[(*gram[:-1], outcome)] for outcome in "abc>"]
        if smoothing == "additive":
            return (counts[gram] + 0.1) / (sum(seen) + 0.4)
        types = max(1, np.count_nonzero(seen))
        return (counts[gram] + types * probability(gram[1:])) / (sum(seen) + types)

    return sum(np.log(probability(event)) for event in events(new))


@pytest.mark.parametrize("smoothing", ["additive", "witten-bell"])
@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_one_cluster_is_a_plain_ngram_model(order, smoothing):
    model = NGramMixture(1, order=order, smoothing=smoothing).fit(DOCS[:5])
    update = learn(model, DOCS[5:9], previous=fitted_model(model))
    expected = [plain_score(DOCS[:9], doc, order, smoothing) for doc in [*DOCS, []]]
    assert model.score_samples([*DOCS, []]) == pytest.approx(expected)
    left_out = [plain_score(DOCS[:d] + DOCS[d + 1 : 9], DOCS[d], order, smoothing) for d in (6, 8)]
    assert update.left_out_fits(np.array([1, 3]), Threads()) == pytest.approx(left_out)


@pytest.mark.parametrize("smoothing", ["additive", "witten-bell"])
def test_samples_come_as_often_as_their_scores_say(smoothing):
    model = NGramMixture(2, order=3, smoothing=smoothing, n_init=1, random_state=0)
    drawn, _ = model.fit([doc[: 1 + d % 3] for d, doc in enumerate(DOCS)]).sample(8000)
    short = [list(doc) for n in range(3) for doc in product("abc", repeat=n)]
    hits = np.array([[doc == other for other in short] for doc in drawn])
    assert_mean(hits, np.exp(model.score_samples(short)))


@pytest.mark.parametrize("assignment", ["soft", "hard"])
def test_ngram_em_never_lowers_its_objective(assignment):
    model = NGramMixture(3, order=2, assignment=assignment, smoothing="additive", init="documents")
    trace = model.set_params(n_init=1, tol=0, max_iter=30, random_state=0).fit(DOCS).trace_
    assert np.diff(trace["objective"]).min() > -1e-12
    assert trace["objective"].iloc[-1] > trace["objective"].iloc[0]


def test_clusters_that_differ_only_in_word_order_are_found():
    transitions = np.zeros((2, 6, 6))
    transitions[:, 5, :5] = 0.2
    for k, shift in enumerate((1, 2)):
        transitions[k, :5, :5] = 0.04 + 0.78 * np.roll(np.eye(5), shift, axis=1)
    transitions[:, :5, 5] = 0.02
    model = NGramMixture(2, order=2, random_state=0)
    documents, clusters = model.sample(100, transitions=transitions, mean_length=30)
    assert adjusted_rand_score(clusters, model.fit_predict(documents)) > 0.95
    assert model.predict_proba([[0, 1] * 2500]).sum() == pytest.approx(1)


def test_labels_spread_and_documents_with_no_known_word_get_the_prior():
    documents = [list("aab"), list("aba"), list("xy"), list("yxx"), list("ab"), []]
    model = NGramMixture().fit(documents, ["p", None, "o", -1, None, None])
    assert model.labels_[:5].tolist() == list("ppoop")
    assert model.predict_proba([[], ["new"]]) == pytest.approx(np.tile(model.weights_, (2, 1)))


@pytest.mark.parametrize("X", [["a b"] * 3, [[0.5]] * 3, [], [[], []], [["a"]]])
def test_bad_input_leaves_the_fit_as_it_was(X):
    model = NGramMixture(2, n_init=1).fit([["a", "b"]] * 4)
    with pytest.raises(InputError):
        model.fit(X)
    assert model.vocabulary_ == {"a": 0, "b": 1}


def test_topic_mixture_climbs_to_the_planted_clusters():
    model = TopicMixture(3, 2, tol=0, max_iter=80, random_state=0).fit(COUNTS)
    assert adjusted_rand_score(CLUSTERS, model.labels_) > 0.95
    assert np.diff(model.trace_.query("chain == 0 and unsettled == 0")["objective"]).min() > -1e-12
    pairs = np.array([np.bincount(pair, minlength=30) for pair in product(range(30), repeat=2)])
    assert np.exp(model.score_samples(pairs)).sum() == pytest.approx(1)
    assert (fitted_model(model).left_out_fits(COUNTS[:5]) < model.score_samples(COUNTS[:5])).all()


def test_the_document_level_and_word_level_cases():
    model = TopicMixture(n_components=3, random_state=0).fit(COUNTS)
    joint = np.exp(COUNTS @ np.log(model.topic_word_).T) @ model.weights_
    assert model.score_samples(COUNTS) == pytest.approx(np.log(joint))
    model = TopicMixture(1, 3, topic_word_prior=1e-10, max_iter=1).fit(COUNTS)
    unigram = (model.mixture_topic_ @ model.topic_word_)[0]
    assert unigram == pytest.approx(COUNTS.sum(axis=0) / COUNTS.sum(), abs=1e-6)
