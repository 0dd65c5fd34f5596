"""The clusters of a mixture of texts with embeddings."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from stickbreak.arrays import Flags, Floats, Ints, squared_lengths
from stickbreak.errors import InputError
from stickbreak.fitted.division import divided_values, places
from stickbreak.fitted.documents.word_clusters import WordClusters
from stickbreak.fitted.items import EmbeddedCounts, Items, as_counts, as_embedded
from stickbreak.fitted.protocol import Explanation, Generated
from stickbreak.inference.dp_mixture.embedded.components import Spheres
from stickbreak.inference.dp_mixture.embedded.frame import VectorFrame
from stickbreak.inference.dp_mixture.word_components import score_documents
from stickbreak.inference.moments import one_hot
from stickbreak.kernels.mixtures.embedded import WordsAndVector
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.vectors import padded
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, nested, within

_SETTINGS = "n_effective", "variance", "shrinkage"


@dataclass(frozen=True, kw_only=True, eq=False)
class EmbeddedClusters(WordClusters):
    likelihood_name: ClassVar[str] = "tempered posterior predictive, which is not normalised"

    frame: VectorFrame
    spheres: Spheres

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        words, arrays = WordClusters.from_archive(archive), archive.arrays
        frame = VectorFrame.checked(within("frame", arrays))
        shape = words.n_components, padded(frame.width)
        sums = np.asarray_chkfinite(arrays["vector_sums"], np.float32).reshape(shape)
        n_effective, variance, shrinkage = (float(archive.manifest[name]) for name in _SETTINGS)
        if not (0 <= n_effective < 1e9 and 1e-9 < variance < 1e18 and 1e-9 < shrinkage < 1e9):
            raise ValueError("a setting of the vectors is out of range")
        spheres = Spheres(sums, words.sizes, n_effective, variance, shrinkage)
        return cls.of(words, frame, spheres)

    @classmethod
    def of(cls, words: WordClusters, frame: VectorFrame, spheres: Spheres) -> Self:
        return cls(**vars(words), frame=frame, spheres=spheres._replace(sizes=words.sizes))

    def to_archive(self) -> Archive:
        arrays = nested("frame", {n: np.asarray(x) for n, x in self.frame._asdict().items()})
        settings = {name: getattr(self.spheres, name) for name in _SETTINGS}
        return super().to_archive().adding(settings, arrays | {"vector_sums": self.spheres.sums})

    @property
    def uses_words(self) -> bool:
        """Otherwise they only describe the clusters."""
        return bool(self.history.recipe["parameters"]["use_words"])

    @property
    def is_count_given(self) -> bool:
        return self.history.recipe["parameters"]["n_components"] is not None

    @property
    def major(self) -> Flags:
        return super().major | self.is_count_given

    @property
    def priors(self) -> dict[str, Any]:
        _, _, n_effective, variance, _ = self.spheres
        return super().priors | {"effective_dimensions": n_effective, "within_variance": variance}

    def summary(self) -> dict[str, Any]:
        unasked = self.partition.summary() if self.is_count_given else {}
        return {name: value for name, value in super().summary().items() if name not in unasked}

    def explain(self, items: Items, threads: Threads) -> Explanation:
        embedded, spheres = as_embedded(items), self.spheres.with_slots(self.n_components + 1)
        if (width := embedded.vectors.shape[1]) != self.frame.width:
            raise InputError(f"The vectors must have {self.frame.width} numbers, not {width}.")

        def with_vectors(words: Multinomial, rows: slice) -> WordsAndVector:
            vectors = self.frame(embedded.vectors[rows])
            return spheres.family(words, vectors, squared_lengths(vectors))

        counts = (embedded if self.uses_words else embedded.without_words()).counts
        clusters = self.word_counts, self.word_prior, self.sizes, self.partition.concentration
        return Explanation(*score_documents(counts, *clusters, threads, with_vectors))

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        """The vectors are drawn without tempering."""
        words, clusters = super().generate(n, mean_length, rng)
        width, variance = self.frame.width, self.spheres.variance
        noise = rng.normal(0, np.sqrt(variance / width), (len(clusters), width))
        vectors = self.frame.restore(self.spheres.means[clusters, :width] + noise)
        return Generated(EmbeddedCounts.of(as_counts(words), vectors), clusters)

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        sizes = divided_values(self.sizes, id, np.bincount(parts).astype(float))
        ids, vectors = places(id, self.n_components, parts.max() + 1), as_embedded(items).vectors
        sums = self.spheres.with_slots(len(sizes)).sums
        means: Floats = one_hot(parts).T @ self.frame(vectors) / np.bincount(parts)[:, None]
        sums[ids] = means * sizes[ids, None]
        spheres = self.spheres._replace(sums=sums, sizes=sizes)
        return replace(super().divided(id, items, parts), spheres=spheres)
