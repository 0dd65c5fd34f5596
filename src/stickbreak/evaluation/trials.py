"""Fits of LDA with several numbers of topics, compared on the same held-out documents."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.inference.likelihood import Likelihoods
from stickbreak.models.lda import LDA

NEGLIGIBLE = 0.01  # A difference in perplexity, as a share of it.
_ERRORS = 2
_HELD_OUT_SHARE, _ENOUGH_TOKENS, _ENOUGH_GROUPS = 0.2, 50_000, 30
_LEAST_GROUPS = 10
_PARTICLES_A_TOPIC, _MOST_PARTICLES = 16, 1024  # Too few would count against larger models.


class Trial(NamedTuple):
    likelihoods: Likelihoods  # By group.
    coherence: float
    priors: tuple[float, float]  # The sum of the document prior, and the word prior.


@dataclass
class Trials:
    template: LDA
    train: CountMatrix
    test: CountMatrix
    test_groups: Ints
    by_k: dict[int, Trial] = field(default_factory=dict)

    @classmethod
    def splitting(
        cls, counts: CountMatrix, groups: Ints, template: LDA, rng: np.random.Generator
    ) -> Self:
        """Hold out whole groups of documents, and drop the words that only they hold."""
        names, groups = np.unique(groups, return_inverse=True)
        if len(names) < _LEAST_GROUPS:
            raise InputError(
                f"Choosing the number of topics takes at least {_LEAST_GROUPS} documents with "
                f"words, so that some can be held out, and there are {len(names)}."
            )
        enough = max(_ENOUGH_GROUPS, _ENOUGH_TOKENS * len(names) / int(counts.sum()))
        groups = rng.permutation(len(names))[groups]
        held = groups < math.ceil(min(_HELD_OUT_SHARE * len(names), enough))
        counts = counts[:, np.unique(counts[~held].indices)]
        if counts[held].nnz == 0:
            raise InputError("The documents share no words, so no fit can predict held-out ones.")
        return cls(template, counts[~held], counts[held], groups[held])

    def add(self, k: int) -> None:
        model = clone(self.template).set_params(n_components=k).fit(self.train)
        effort = min(_PARTICLES_A_TOPIC * k, _MOST_PARTICLES)
        values, errors, n_tokens, estimator = model.log_likelihood(self.test, effort=effort)
        by_group = Likelihoods(
            self._by_group(values),
            np.sqrt(self._by_group(errors**2)),
            self._by_group(n_tokens).astype(np.int64),
            estimator,
        )
        coherences = quality.coherence(model.topic_word_, self.train)
        priors = float(model.doc_topic_prior_.sum()), model.topic_word_prior_
        self.by_k[k] = Trial(by_group, float((coherences * model.weights_).sum()), priors)

    def _by_group(self, values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(self.test_groups, values), float)

    @property
    def best(self) -> int:
        return max(self.by_k, key=lambda k: self.by_k[k].likelihoods.log_probabilities.sum())

    @property
    def fewest(self) -> int:
        """The smallest K that predicts as well as the best."""
        return min(k for k in self.by_k if self.rivals_best(k))

    def shortfall(self, k: int) -> tuple[float, float]:
        """Log perplexity above the best's, and its error, which pairing makes small."""
        own, best = self.by_k[k].likelihoods, self.by_k[self.best].likelihoods
        return quality.per_token(best.log_probabilities - own.log_probabilities, own.n_tokens)

    def rivals_best(self, k: int) -> bool:
        shortfall, error = self.shortfall(k)
        return shortfall <= math.log1p(NEGLIGIBLE) or shortfall <= _ERRORS * error

    def table(self) -> pd.DataFrame:
        rows = []
        for k, trial in sorted(self.by_k.items()):
            perplexity = quality.perplexity(trial.likelihoods)
            shortfall, error = self.shortfall(k)
            rows.append(
                {
                    "k": k,
                    "perplexity": perplexity.value,
                    "perplexity_error": perplexity.error,
                    "excess": math.expm1(shortfall),
                    "excess_error": math.exp(shortfall) * error,
                    "rivals_best": self.rivals_best(k),
                    "coherence": trial.coherence,
                }
            )
        return pd.DataFrame(rows)
