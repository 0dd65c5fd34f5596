"""Splitting one component, by a fit to its own tokens or rows. No other component changes."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.model_file import ModelFile
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.corpus import Corpus, sampled
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.fitted.division import places
from stickbreak.fitted.items import EmbeddedCounts, Items, as_counts, take_rows
from stickbreak.fitted.protocol import FittedModel
from stickbreak.inference.held_out.structure import Structure, find_structure
from stickbreak.inference.held_out.weighing import weigh
from stickbreak.inference.moments import one_hot
from stickbreak.major import LEAST_ROWS, MAJOR_ALONE
from stickbreak.memory import stretches
from stickbreak.models import catalogue
from stickbreak.models.base import Screening, learn
from stickbreak.parallel.threads import Threads
from stickbreak.wording import counted

_MOST_TOKENS = 60_000  # A larger topic is sampled.
_LEAST_PART = 0.08  # Of the component. The long tail that such fits have is no part of its own.


class Splitter(NamedTuple):
    file: ModelFile
    batch: Batch  # The rows that hold any of it.
    id: int
    k: int | None
    seed: int
    threads: Threads

    def split(self) -> ModelFile:
        """The parts have no names yet, except that the largest has the component's."""
        return self._of_topic() if self.file.columns.mixed_membership else self._of_cluster()

    def _of_topic(self) -> ModelFile:
        file, id, batch = self.file, self.id, self.batch
        self._require_enough(len(batch.corpus.passage_lengths), "passage")
        shares = file.passage_shares(batch, self.threads)
        counts, own_share = as_counts(file.data.encode(batch)[0]), shares[:, [id]].toarray()[:, 0]
        passages = sampled(np.ceil(own_share * counts.sum(axis=1)).astype(np.int64), _MOST_TOKENS)
        own = self._own_tokens(counts[passages], shares[passages])
        words = np.unique(own.indices)
        self._require_enough(int(np.count_nonzero(np.diff(own.indptr))), "passage")
        found, kept = self._fitted_parts(items := validation.word_counts(own[:, words]), batch)

        widening = one_hot(words, counts.shape[1])
        evidence = sparse.csr_array(found.word_profile.counts[kept] @ widening)
        model = file.model.divided(id, evidence, np.arange(len(kept)))
        within = found.explain(items, self.threads).shares[:, kept]
        within *= (own_share[passages] / within.sum(axis=1))[:, None]
        by_passage = sparse.csr_array(one_hot(passages, len(own_share)).T @ within)
        survey = file.survey and file.survey.divided(id, batch.corpus, by_passage)
        return replace(file, estimator=catalogue.holding(model), survey=survey)

    def _own_tokens(self, counts: CountMatrix, shares: CountMatrix) -> CountMatrix:
        """Draw the tokens of some passages that the topic wrote, given their shares."""
        rng = np.random.default_rng(self.seed)
        cells, own = counts.tocoo(), counts.copy()
        words, columns = np.unique(cells.col, return_inverse=True)
        by_word = self.file.pools.word_profile().probabilities
        assert by_word is not None
        word_topic = by_word(words.astype(np.int64)).T
        for part in stretches(counts.nnz, shares.shape[1]):
            joint = shares[cells.row[part]].toarray() * word_topic[columns[part]]
            own.data[part] = rng.binomial(cells.data[part], joint[:, self.id] / joint.sum(axis=1))
        own.eliminate_zeros()
        return own

    def _of_cluster(self) -> ModelFile:
        file, id = self.file, self.id
        self._require_enough(len(self.batch), "row")
        items, own = file.data.encode(self.batch)
        found, kept = self._fitted_parts(items, own)
        parts = np.full(found.n_components, -1)
        parts[kept] = range(len(kept))
        parts = parts[found.explain(items, self.threads).shares.argmax(axis=1)]
        if len(np.unique(parts[parts >= 0])) < len(kept):
            raise self._too_alike(len(kept))
        rows = np.flatnonzero(parts >= 0)
        model = file.model.divided(id, take_rows(items, rows), parts[rows])
        if isinstance(items, EmbeddedCounts):  # Among all clusters, they may be too near to tell.
            chosen = model.explain(items, self.threads).shares.argmax(axis=1)
            if not np.isin(places(id, file.model.n_components, len(kept)), chosen).all():
                raise self._too_alike(len(kept))
        return replace(file, estimator=catalogue.holding(model))

    def _fitted_parts(self, items: Items, rows: Batch) -> tuple[FittedModel, Ints]:
        """Return a model of the items, and its components that are the parts, largest first."""
        structure = None if self.k else self._structure(items)
        if structure not in (None, Structure.FOUND):
            raise self._indivisible()
        found = self._fit(items, rows, self.k)
        if not self.k and len(self._large(found)) == 1:
            if structure is None and found.major.sum() == 1:
                raise self._indivisible()
            found = self._fit(items, rows, 2)  # They do differ, and so two is the fewest.
            return found, np.arange(2)
        return found, np.arange(self.k) if self.k else self._large(found)

    def _structure(self, items: Items) -> Structure | None:
        """None leaves it to the fit, as for numbers."""
        if not isinstance(items, Corpus | sparse.csr_array | EmbeddedCounts):
            return None
        in_words = find_structure(as_counts(items), self.threads)
        if not isinstance(items, EmbeddedCounts):
            return in_words
        signal, _, structure, _ = weigh(items.counts, items.vectors, in_words)
        return None if signal and structure is Structure.UNDECIDED else structure

    def _large(self, found: FittedModel) -> Ints:
        """A part of a small component must also be large enough to be major on its own."""
        least = max(_LEAST_PART, MAJOR_ALONE / max(self.file.pools.weights[self.id], 1e-12))
        order = np.argsort(-found.weights, kind="stable")
        return order[: max(np.count_nonzero(found.weights >= least), 1)]

    def _fit(self, items: Items, rows: Batch, k: int | None) -> FittedModel:
        file = self.file
        estimator = file.task.divider(Intake(file.data, rows, file.provenance), k)
        estimator.set_params(n_jobs=self.threads.n_threads, random_state=self.seed)
        with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
            found = learn(estimator, items, screening=Screening(Structure.FOUND)).model
        if k and found.n_components < k:
            raise self._too_alike(k)
        return found

    def _require_enough(self, n: int, noun: str) -> None:
        if n < (least := 2 * (self.k or LEAST_ROWS)):
            raise InputError(
                f"The {self.file.task.kind} {self.id} has {counted(n, noun)}, and this split "
                f"would take {least:,}."
            )

    def _indivisible(self) -> InputError:
        return InputError(
            f"Nothing shows that {self.file.task.kind} {self.id} has parts; to try cutting it all "
            "the same, give -k 2."
        )

    def _too_alike(self, k: int) -> InputError:
        return InputError(f"The rows of cluster {self.id} are too alike to make {k:,} clusters.")
