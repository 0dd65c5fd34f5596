"""Exact posteriors of tiny problems, by summing the joint over every latent state.

Results are label-free: `p_k[j]` is the probability of j + 1 occupied components, and
`co_assignment[i][j]` that items i and j share one. Nothing here uses the package.
"""

from functools import cache
from itertools import accumulate, product
from math import lgamma, log, pi

import numpy as np
from scipy.special import gammaln, logsumexp, multigammaln, softmax
from scipy.stats import multivariate_normal

# No prior equals 1 and word 4 never occurs, so that the usual slips change the answers.
CORPUS = [[0, 0, 1], [2, 2, 3], [0, 3]]
VOCABULARY_SIZE, WORD_PRIOR = 5, 0.3


def as_counts(docs, vocab_size=VOCABULARY_SIZE):
    return np.array([np.bincount(doc, minlength=vocab_size) for doc in docs])


@cache
def partitions(n):
    """Every set partition of n items, labelled in order of first appearance."""
    if n == 0:
        return ((),)
    return tuple((*p, k) for p in partitions(n - 1) for k in range(max(p, default=-1) + 2))


def blocks(labels):
    """The item indices of each block of a partition."""
    for k in sorted(set(labels)):
        yield tuple((i for i, label in enumerate(labels) if label == k))


def log_crp(labels, concentration):
    """Log probability of a partition under the Chinese restaurant process."""
    seats = sum(log(concentration) + lgamma(len(b)) for b in blocks(labels))
    return seats + lgamma(concentration) - lgamma(concentration + len(labels))


def log_polya(counts, prior):
    """Log Dirichlet-categorical probability of a sequence; counts on the last axis."""
    per_symbol = (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
    total = prior.sum()
    return np.asarray(per_symbol + gammaln(total) - gammaln(total + counts.sum(axis=-1)))


def text_score(items, vocab_size, eta):
    """Marginal likelihood of token sequences that share one word distribution."""
    counts = np.array([[list(item).count(v) for v in range(vocab_size)] for item in items])
    prior = np.full(vocab_size, eta)
    return cache(lambda block: float(log_polya(counts[list(block)].sum(axis=0), prior)))


def gaussian_score(x, m0, kappa0, nu0, psi0):
    """Marginal likelihood of points that share one Normal-inverse-Wishart Gaussian."""

    @cache
    def score(block):
        points = x[list(block)]
        n, d = points.shape
        centred, shift = (points - points.mean(axis=0), points.mean(axis=0) - m0)
        kappa, nu = (kappa0 + n, nu0 + n)
        psi = psi0 + centred.T @ centred + kappa0 * n / kappa * np.outer(shift, shift)
        return float(
            d / 2 * (log(kappa0 / kappa) - n * log(pi))
            + multigammaln(nu / 2, d)
            - multigammaln(nu0 / 2, d)
            + nu0 / 2 * np.linalg.slogdet(psi0)[1]
            - nu / 2 * np.linalg.slogdet(psi)[1]
        )

    return score


def spherical_score(x, n_effective, variance, shrinkage):
    """Tempered marginal likelihood of points around one mean, which is drawn around 0."""

    @cache
    def score(block):
        points, n = x[list(block)], len(block)
        covariance = variance / x.shape[1] * (np.eye(n) + 1 / shrinkage)  # Of each column.
        logs = multivariate_normal(np.zeros(n), covariance).logpdf(points.T)
        return float(n_effective * np.mean(logs))

    return score


def summarise(labels, log_joint, max_k):
    """Label-free summaries, given one row of labels and one log joint per state."""
    posterior = softmax(log_joint)
    occupied = 1 + (np.diff(np.sort(labels, axis=1), axis=1) > 0).sum(axis=1)
    together = [posterior @ (labels == column[:, None]) for column in labels.T]
    co_assignment = np.triu(np.minimum(together, 1.0), 1)
    return {
        "log_evidence": float(logsumexp(log_joint)),
        "p_k": np.bincount(occupied - 1, posterior, max_k).tolist(),
        "co_assignment": (co_assignment + co_assignment.T + np.eye(labels.shape[1])).tolist(),
    }


def assignments(n_tokens, n_topics):
    """Every topic assignment: as labels (state, token) and one-hot (state, topic, token)."""
    z = np.array(list(product(range(n_topics), repeat=n_tokens)), dtype=np.int64)
    return (z, (z[:, None, :] == np.arange(n_topics)[:, None]).astype(np.int64))


def dp_mixture(n, alpha, score):
    """Posterior over items 0..n-1, and the predictive of item n as a ratio of evidences."""

    def log_joint(size):
        return np.array([log_crp(p, alpha) + sum(map(score, blocks(p))) for p in partitions(size)])

    results = summarise(np.array(partitions(n)), log_joint(n), n)
    results["log_predictive"] = float(logsumexp(log_joint(n + 1))) - results["log_evidence"]
    return results


def lda(docs, vocab_size, alpha, eta, seeds=()):
    """LDA with both the topic proportions and the topics integrated out.

    Topic k has already produced the word `seeds[k]` once, and all of its tokens are that topic's.
    """
    words = [w for doc in docs for w in doc]
    owners = [d for d, doc in enumerate(docs) for _ in doc]
    z, one_hot = assignments(len(words), len(alpha))
    doc_topic = (one_hot @ np.eye(len(docs), dtype=np.int64)[owners]).transpose(0, 2, 1)
    topic_word = one_hot @ np.eye(vocab_size, dtype=np.int64)[words]
    log_prior = log_polya(doc_topic, np.array(alpha)).sum(axis=1)
    for topic, seed in enumerate(seeds):
        topic_word[:, topic, seed] += 1
        log_prior[(z[:, np.equal(words, seed)] != topic).any(axis=1)] = -np.inf
    log_likelihood = log_polya(topic_word, np.full(vocab_size, eta)).sum(axis=1)
    return summarise(z, log_prior + log_likelihood, len(alpha))


def dp_multinomial(docs, new_doc, vocab_size, alpha, eta):
    """Dirichlet-process mixture of unigram models, one cluster per document."""
    return dp_mixture(len(docs), alpha, text_score([*docs, new_doc], vocab_size, eta))


def dp_gaussian(points, new_point, alpha, m0, kappa0, nu0, psi0):
    """Dirichlet-process mixture of Gaussians with a Normal-inverse-Wishart base."""
    x = np.array([*points, new_point])
    score = gaussian_score(x, np.array(m0), kappa0, nu0, np.array(psi0))
    return dp_mixture(len(points), alpha, score)


def hdp(docs, vocab_size, alpha, gamma, eta, seeds=()):
    """HDP topic model: every seating of tokens at tables, then of tables at dishes.

    Each seed has a dish of its own, which an earlier table serves, and all of its tokens eat that.
    """
    n_tokens, docs = sum(map(len, docs)), [*docs, *([seed] for seed in seeds)]
    words = [w for doc in docs for w in doc]
    score = text_score([[w] for w in words], vocab_size, eta)
    states, log_joint, table_counts = ([], [], [])
    for seating in product(*(partitions(len(doc)) for doc in docs)):
        log_seating = sum(log_crp(tables, alpha) for tables in seating)
        *offsets, n_tables = accumulate((len(set(t)) for t in seating), initial=0)
        table_of = [o + t for o, tables in zip(offsets, seating, strict=True) for t in tables]
        for dish_of in partitions(n_tables):
            z = tuple(dish_of[t] for t in table_of)
            eaten = {(w, k) for w, k in zip(words, z, strict=True) if w in seeds}
            if not len(eaten) == len({k for _, k in eaten}) == len(seeds):
                continue
            states.append(z[:n_tokens])
            table_counts.append(n_tables)
            log_joint.append(log_seating + log_crp(dish_of, gamma) + sum(map(score, blocks(z))))
    results = summarise(np.array(states), np.array(log_joint), n_tokens)
    results["mean_tables"] = float(softmax(log_joint) @ table_counts)
    return results


def lda_document(doc, alpha, topics):
    """log P(doc | alpha, topics), each log P(w_n | earlier words), and E[theta | doc]."""
    prior, phi = (np.array(alpha), np.array(topics))
    log_prefix = [0.0]
    for n in range(1, len(doc) + 1):
        z, one_hot = assignments(n, len(prior))
        counts = one_hot.sum(axis=2)
        log_joint = log_polya(counts, prior) + np.log(phi[z, list(doc[:n])]).sum(axis=1)
        log_prefix.append(float(logsumexp(log_joint)))
    mean_theta = (softmax(log_joint) @ counts + prior) / (len(doc) + prior.sum())
    return {
        "log_evidence": log_prefix[-1],
        "log_conditionals": np.diff(log_prefix).tolist(),
        "mean_theta": mean_theta.tolist(),
    }


def lda_topic_count(docs, vocab_size, alphas, eta):
    """Posterior over candidate LDA models, one per alpha vector, under a uniform prior."""
    log_evidence = [lda(docs, vocab_size, alpha, eta)["log_evidence"] for alpha in alphas]
    return {"log_evidences": log_evidence, "posterior": softmax(log_evidence).tolist()}
