"""Ways into an estimator that only tests need."""

from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.models import catalogue


def first_chain(estimator, X, previous=None, backend=ThreadSweeper):
    """The sampler that a fit would start with."""
    request = estimator._request(X, previous=previous)
    with request.resources:
        if hasattr(estimator, "_samplers"):
            return estimator._samplers(request, backend)[0]
        return estimator._start(request)


def from_archive(archive):
    return catalogue.holding(catalogue.read_model(archive))
