"""One way to score any tool's topics, so that no tool grades itself. It uses none of our code."""

import numpy as np
from scipy import sparse


def perplexity(topic_word: np.ndarray, train: sparse.csr_matrix, test: sparse.csr_matrix) -> float:
    """Document completion: fit each test document's mixture on half its tokens, predict the rest.

    Only the topics come from the tool. The prior over mixtures is learned here, and its strength
    is the best of a small grid. A trace of the unigram keeps an exact zero from scoring infinity.
    """
    unigram = np.asarray(train.sum(0)).ravel() / train.sum()
    topics = np.asarray(topic_word, np.float64)
    topics = ((1 - 1e-4) * topics / topics.sum(1, keepdims=True) + 1e-4 * unigram).T.astype(
        np.float32
    )
    seen, hidden = halves(test)
    seen_rows, hidden_rows = _rows(seen, topics), _rows(hidden, topics)
    shares = _mixtures(seen_rows, np.full(topics.shape[1], 1 / topics.shape[1])).mean(0)
    best = max(
        sum(
            count @ np.log(rows @ mixture)
            for (rows, count), mixture in zip(hidden_rows, mixtures, strict=True)
        )
        for mixtures in (_mixtures(seen_rows, strength * shares) for strength in (1, 2, 4, 8, 16))
    )
    return float(np.exp(-best / hidden.sum()))


def halves(counts: sparse.csr_matrix) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    seen, hidden = counts.copy(), counts.copy()
    seen.data = np.random.default_rng(0).binomial(counts.data, 0.5)
    hidden.data = counts.data - seen.data
    seen.eliminate_zeros()
    hidden.eliminate_zeros()
    return seen, hidden


def npmi(topic_word: np.ndarray, counts: sparse.csr_matrix, top: int = 10) -> float:
    """Mean normalised pointwise mutual information of each topic's top words, over documents."""
    present, pairs, scores = (counts > 0).astype(float).tocsc(), np.triu_indices(top, 1), []
    for topic in topic_word:
        columns = present[:, np.argsort(-topic)[:top]]
        joint = (columns.T @ columns).toarray() / counts.shape[0] + 1e-12
        pmi = np.log(joint / np.outer(joint.diagonal(), joint.diagonal()))
        scores.append((pmi / -np.log(joint))[pairs].mean())
    return float(np.mean(scores))


def _rows(counts: sparse.csr_matrix, topics: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    spans = zip(counts.indptr[:-1], counts.indptr[1:], strict=True)
    return [(topics[counts.indices[a:b]], counts.data[a:b].astype(np.float32)) for a, b in spans]


def _mixtures(documents: list[tuple[np.ndarray, np.ndarray]], prior: np.ndarray) -> np.ndarray:
    prior = prior.astype(np.float32)
    mixtures = np.empty((len(documents), len(prior)), np.float32)
    for d, (rows, count) in enumerate(documents):
        weight = prior + count.sum() / len(prior)
        for _ in range(30):
            weight = prior + weight * ((count / (rows @ weight)) @ rows)
        mixtures[d] = weight / weight.sum()
    return mixtures
