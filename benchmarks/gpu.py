"""A GPU beside all of its host's cores."""

import os

from scipy import sparse
from sklearn.base import clone

import stickbreak as sb
from benchmarks.datasets import MissingError
from benchmarks.rivals import DOC_PRIOR, WORD_PRIOR, timed
from benchmarks.scoring import perplexity
from stickbreak.gpu import checked_device
from stickbreak.models.base import fitted_model


def _require_gpu():
    try:
        checked_device("device", "cuda")
    except sb.InputError as error:
        raise MissingError(error) from None


def _on_both(model, train):
    """Yield the model fitted on each device, with its seconds once the kernels are loaded."""
    _require_gpu()
    for device, warming in (
        ("cpu", 30),
        ("cuda", model.max_iter),
    ):  # A GPU compiles for each width.
        ours = clone(model).set_params(device=device)
        clone(ours).set_params(max_iter=warming).fit(train).transform(train[:10])
        yield ours, timed(ours.fit, train)


def sweeps(data):
    """200 sweeps of ungd; the last sample's completion perplexity; target: 2,000 at 100 topics"""
    train, test = data.split("ungd")
    fixed = {"doc_topic_prior": DOC_PRIOR, "topic_word_prior": WORD_PRIOR, "learn_priors": False}
    for n_topics in (20, 100, 1000):
        model = sb.LDA(n_topics, max_iter=200, tol=0, average=False, random_state=0, **fixed)
        for fitted, seconds in _on_both(model, train):
            start_and_end = timed(clone(fitted).set_params(max_iter=1).fit, train)
            yield {
                "topics": n_topics,
                "device": fitted.device,
                "million tokens/s": round(train.sum() * 199 / (seconds - start_and_end) / 1e6),
                "with start and end": round(train.sum() * 200 / seconds / 1e6),
                "perplexity": round(perplexity(fitted.topic_word_, train, test)),
            }


def whole_fits(data):
    """default fits of ungd; document-completion perplexity; targets: LDA 15 times, the HDP 5"""
    train, test = data.split("ungd")
    for model in (sb.LDA(100, random_state=0), sb.HDP(random_state=0)):
        on_cores = None
        for fitted, seconds in _on_both(model, train):
            on_cores = on_cores or seconds
            yield {
                "model": type(model).__name__,
                "device": "cuda" if fitted.device == "cuda" else f"{os.cpu_count()} cores",
                "seconds": f"{seconds:.1f}",
                "faster by": f"{on_cores / seconds:.1f}×",
                "sweeps": fitted.n_iter_,
                "major topics": int(fitted_model(fitted).major.sum()),
                "perplexity": round(perplexity(fitted.topic_word_, train, test)),
                "transform, s": f"{timed(fitted.transform, train):.2f}",
            }


def large(data):
    """100 sweeps of a billion tokens, which are copies of ungd; document-completion perplexity"""
    _require_gpu()
    train, test = data.split("ungd")
    copies = sparse.vstack([train] * (1 + 10**9 // train.sum()), "csr")
    model = sb.LDA(100, max_iter=100, tol=0, device="cuda", random_state=0)
    clone(model).fit(train)
    yield {
        "million tokens": round(copies.data.sum() / 1e6),
        "seconds": round(timed(model.fit, copies)),
        "perplexity": round(perplexity(model.topic_word_, train, test)),
    }
