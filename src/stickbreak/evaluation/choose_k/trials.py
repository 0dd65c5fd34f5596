"""Fits of LDA with several numbers of topics, compared on the same held-out documents."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.fitted.documents.topics import Topics
from stickbreak.fitted.protocol import Scoring
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.models.base import fitted_model
from stickbreak.models.lda import LDA
from stickbreak.parallel.threads import Threads
from stickbreak.validation import n_threads

NEGLIGIBLE = 0.01  # A difference in perplexity, as a share of it.
_ERRORS = 2
_HELD_OUT_SHARE, _ENOUGH_TOKENS, _ENOUGH_GROUPS = 0.2, 50_000, 30
_LEAST_GROUPS = 10
_PARTICLES_A_TOPIC, _MOST_PARTICLES = 16, 1024  # Too few would count against larger models.


class Trial(NamedTuple):
    model: Topics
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
    _mergers: set[tuple[int, int]] = field(default_factory=set)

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
        """Fit K topics. A fit can be stuck with two topics in one and another wasted, so the K
        below the fewest that will do also gets a second chance, as a merger of that one."""
        estimator = clone(self.template).set_params(n_components=k).fit(self.train)
        self.by_k[k] = self._trial(fitted_model(estimator))
        while (below := max((k for k in self.by_k if k < self.fewest), default=0)) > 1:
            if (pair := (self.fewest, below)) in self._mergers:
                break
            self._mergers.add(pair)
            merger = self._trial(_merged(self.by_k[self.fewest].model, below))
            self.by_k[below] = max(self.by_k[below], merger, key=_total)

    def _trial(self, model: Topics) -> Trial:
        scoring = Scoring(effort=min(_PARTICLES_A_TOPIC * model.n_components, _MOST_PARTICLES))
        with Threads(n_threads(self.template.n_jobs)) as threads:
            values, errors, n_tokens, estimator = model.likelihoods(self.test, threads, scoring)
        by_group = Likelihoods(
            self._by_group(values),
            np.sqrt(self._by_group(errors**2)),
            self._by_group(n_tokens).astype(np.int64),
            estimator,
        )
        coherences = quality.coherence(model.topic_word, self.train)
        priors = float(model.doc_prior.sum()), model.word_prior
        return Trial(model, by_group, float((coherences * model.weights).sum()), priors)

    def _by_group(self, values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(self.test_groups, values), float)

    @property
    def best(self) -> int:
        return max(self.by_k, key=lambda k: _total(self.by_k[k]))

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


def _total(trial: Trial) -> float:
    return float(trial.likelihoods.log_probabilities.sum())


def _merged(model: Topics, k: int) -> Topics:
    """Join topics until k are left, by Ward's criterion on the square roots of their words."""
    roots, sizes = np.sqrt(model.topic_word), model.weights
    products, members = roots @ roots.T, np.eye(len(sizes))
    while len(members) > k:
        totals = members @ sizes + 1e-12
        shares = members * sizes / totals[:, None]
        inner = shares @ products @ shares.T
        costs = inner.diagonal() + inner.diagonal()[:, None] - 2 * inner
        costs /= 1 / totals + 1 / totals[:, None]
        np.fill_diagonal(costs, np.inf)
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        members[kept] += members[gone]
        members = np.delete(members, gone, axis=0)
    return replace(
        model,
        word_counts=sparse.csr_array(sparse.csr_array(members) @ model.word_counts),
        sizes=members @ model.sizes,
        doc_prior=members @ model.doc_prior,
    )
