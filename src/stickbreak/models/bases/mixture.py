"""What every estimator with one cluster for each item answers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.fitted import novelty
from stickbreak.fitted.items import item_lengths
from stickbreak.fitted.protocol import Scoring
from stickbreak.models.base import Estimator, FitRequest, Fitted, Outcome, learn
from stickbreak.parallel.threads import Threads


class Mixture(Estimator[Fitted]):
    labels_: Array

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more items, at a cost that follows their size. The first call fits.

        Earlier items keep their assignments, which approximates a fit to all of them. The
        clusters keep their order, and new ones follow. If it fails, the model is as it was.
        """
        learn(self, X, y, previous=getattr(self, "_fitted", None))
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, and return each item's cluster."""
        return self.fit(X, y).labels_

    def predict(self, X: Any) -> Array:
        """Return each item's likeliest cluster."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities over the existing clusters, of shape (n_samples, n_clusters).

        An empty document gets the clusters' weights.
        """
        return self._explain(self._new_items(X)).shares

    def score_samples(self, X: Any) -> Floats:
        """Return each item's log probability, or log density."""
        return self._likelihoods(self._new_items(X), Scoring()).log_probabilities

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def novelty(self, X: Any) -> Floats:
        """Return the share of the fitted items that the model explains better, from 0 to 1.

        Items like the fitted ones are spread evenly over that range. An empty document gets NaN.
        """
        items, model = self._new_items(X), self._fitted
        assert model.novelty is not None
        return model.novelty(novelty.surprises(model, items, self._explain(items).log_fits))


def with_novelty(
    model: Fitted,
    request: FitRequest[Fitted],
    left_out_fits: Callable[[Ints, Threads], Floats],
    most_rows: int = novelty.MOST_ROWS,
    **row_attributes: Array,
) -> Outcome[Fitted]:
    """Complete a mixture's fit with its scale of novelty."""
    items, earlier = request.items, request.previous.novelty if request.previous else None
    scale = novelty.learn_scale(
        model, items, item_lengths(items), left_out_fits, earlier, request.threads, most_rows
    )
    return Outcome(replace(model, novelty=scale), left_out_fits, row_attributes)
