"""LDA's speed."""

import time

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

import stickbreak as sb
from benchmarks import rivals
from benchmarks.rivals import timed
from benchmarks.scoring import halves, perplexity
from stickbreak.fitted.documents.topics import Topics
from stickbreak.models.base import fitted_model
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

_LADDER = 60, 80, 100, 130, 160, 200, 250, 320, 400, 500, 650, 800, 1000, 1400


def sweep_speed(data, n_topics, threads=1, sweeps=200):
    """200 sweeps of LDA on 20ng; document-completion perplexity of the last sample"""
    train, test = data.split("20ng")
    ours = None
    for tool in (
        rivals.stickbreak,
        *rivals.installed(rivals.mallet, rivals.tomotopy, rivals.topica),
    ):
        topics, seconds = tool(train, n_topics, sweeps, threads)
        ours = ours or seconds
        yield {
            "tool": tool.__name__,
            "topics": n_topics,
            "threads": threads,
            "million tokens/s": f"{train.sum() * sweeps / seconds / 1e6:.1f}",
            "stickbreak is faster by": f"{seconds / ours:.2f}×",
            "perplexity": round(perplexity(topics, train, test)),
        }


def time_to_quality(data, name):
    """our time to each rival's document-completion perplexity after 1000 sweeps, 100 topics"""
    train, test = data.split(name)
    ladder, ours = iter(_LADDER), []
    for rival in rivals.installed(rivals.mallet, rivals.tomotopy, rivals.topica):
        topics, seconds = rival(train, 100, 1000, 1, learn=True)
        goal = perplexity(topics, train, test)
        while not any(run[2] <= goal for run in ours) and (sweeps := next(ladder, None)):
            topics, taken = rivals.stickbreak(train, 100, sweeps, 1, learn=True)
            ours.append((sweeps, taken, perplexity(topics, train, test)))
        sweeps, taken, reached = next((run for run in ours if run[2] <= goal), ours[-1])
        yield {
            "corpus": name,
            "rival": rival.__name__,
            "its seconds": round(seconds),
            "its perplexity": round(goal),
            "our sweeps": sweeps,
            "our perplexity": round(reached),
            "sooner by": f"{seconds / taken:.1f}×" if reached <= goal else "not reached",
        }


def transform_speed(data):
    """shares of half of each held-out 20ng document, under one set of 100 topics; one thread"""
    if not rivals.installed(rivals.tomotopy):
        return
    import tomotopy

    train, test = data.split("20ng")
    seen, hidden = halves(test)
    seen, hidden = seen[seen.getnnz(1) > 0], hidden[seen.getnnz(1) > 0].tocoo()
    rival = tomotopy.LDAModel(k=100, alpha=rivals.DOC_PRIOR, eta=rivals.WORD_PRIOR, seed=1)
    rival.optim_interval = 0
    for document in rivals.token_lists(train):
        rival.add_doc(document)
    rival.train(50, workers=1)
    topics = [rival.get_topic_word_dist(k) for k in range(100)]
    topics = rivals.in_column_order(topics, rival.used_vocabs)

    def row(tool, shares, seconds):
        logs = np.log(np.einsum("ck,kc->c", shares[hidden.row], topics[:, hidden.col]))
        fit = np.exp(-logs @ hidden.data / hidden.sum())
        return {"tool": tool, "seconds": f"{seconds:.2f}", "completion perplexity": round(fit)}

    class RivalsTopics(Topics):  # So that only the inference differs.
        def word_probabilities(self, words):
            return topics[:, words]

    ours = sb.LDA(100, doc_topic_prior=rivals.DOC_PRIOR, max_iter=1, n_jobs=1).fit(train)
    ours = RivalsTopics(**vars(fitted_model(ours)))

    def transform():
        return ours.explain(word_counts(seen), Threads()).shares

    yield row("stickbreak", transform(), timed(transform))
    for together in (False, True):
        documents = [rival.make_doc(words) for words in rivals.token_lists(seen)]
        started = time.perf_counter()
        shares = np.array(rival.infer(documents, workers=1, together=together)[0])
        yield row(f"tomotopy, {together=}", shares, time.perf_counter() - started)


def variational(data):
    """variational LDA on ap, 100 topics, one thread; document-completion perplexity"""
    train, test = data.split("ap")
    ours = sb.LDA(100, method="variational", n_jobs=1, random_state=0).fit(train[:200])
    priors = {"doc_topic_prior": rivals.DOC_PRIOR, "topic_word_prior": rivals.WORD_PRIOR}
    for model in (ours, LatentDirichletAllocation(100, max_iter=30, random_state=0, **priors)):
        seconds = timed(model.fit, train)
        yield {
            "tool": type(model).__module__.split(".")[0],
            "iterations": model.n_iter_,
            "seconds": f"{seconds:.1f}",
            "perplexity": round(perplexity(model.components_, train, test)),
        }
