"""What every model with one cluster for each item answers."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.models.base import Model
from stickbreak.novelty import MOST_ROWS, NoveltyScale, reference_rows
from stickbreak.storage import Archive


class Mixture(Model):
    labels_: Array
    _scale: NoveltyScale
    _left_out: Floats  # The log density of each item last fitted, given all the others.

    def _lengths(self, data: Any) -> Floats:
        """What a log density is divided by, to compare items."""
        return np.ones(data.shape[0])

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        return self.fit(X, y).labels_

    def predict(self, X: Any) -> Array:
        """Return each item's likeliest cluster."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities over the existing clusters, of shape (n_samples, n_clusters).

        An empty document gets the clusters' weights.
        """
        return self._explain(self._new_data(X))[0]

    def score_samples(self, X: Any) -> Floats:
        """Return each item's log probability, or log density."""
        return self._explain(self._new_data(X))[1]

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def novelty(self, X: Any) -> Floats:
        """Return the share of the fitted items that the model explains better, from 0 to 1.

        Items like the fitted ones are spread evenly over that range. An empty document gets NaN.
        """
        check_is_fitted(self)
        data = self._new_data(X)
        lengths = self._lengths(data)
        return self._scale(-self._explain(data)[1] / np.where(lengths > 0, lengths, np.nan))

    def _held_out_fits(self, data: Any, rows: Ints) -> Floats:
        return self._left_out[rows]

    def _set_scale(self, data: Any, updating: bool, most_rows: int = MOST_ROWS) -> None:
        """Set or widen the scale of novelty, given the items that were just fitted."""
        lengths = self._lengths(data)
        rows = reference_rows(lengths, most_rows)
        surprises = -self._held_out_fits(data, rows) / lengths[rows]
        scale = NoveltyScale.of(surprises, int(np.count_nonzero(lengths)))
        self._scale = self._scale.pooled(scale) if updating else scale

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        return Archive(manifest, arrays | {"own_novelty": self._scale.to_array()})

    def _take_up(self, archive: Archive) -> None:
        super()._take_up(archive)
        self._scale = NoveltyScale.from_array(archive.arrays["own_novelty"])
