"""All that the layers above may ask of a fitted model."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, cast

import numpy as np

from stickbreak.arrays import CountMatrix, Flags, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.history import History, plain
from stickbreak.fitted.items import Items, item_lengths
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive


class Explanation(NamedTuple):
    shares: Floats  # (n_items, n_components); rows sum to 1
    log_fits: Floats  # (n_items,) log probabilities, except that topics give only a score


class Generated(NamedTuple):
    items: Items  # A corpus, or points.
    components: Ints  # (n_items,) the one behind each item, or behind most of its tokens


class Scoring(NamedTuple):
    """How to estimate a likelihood that has no closed form. Other models ignore it."""

    estimator: str = "left-to-right"
    effort: int | None = None
    seed: int = 0


class WordProfile(NamedTuple):
    counts: CountMatrix  # (n_components, n_words)
    probabilities: Callable[[Ints], Floats] | None = None  # Of some words, if they are smoothed.


class PointProfile(NamedTuple):
    means: Floats  # (n_components, n_features)
    covariances: Floats  # (n_components, n_features, n_features)


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedModel(Protocol):
    """It holds nothing about single rows. Each family has a `from_archive` that validates."""

    likelihood_name: ClassVar[str] = "exact"

    history: History
    stability: Floats | None = None  # Of each component, if there were several chains.
    novelty: NoveltyScale | None = None  # Of items, for a mixture's own `novelty` method.

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """Each component's share of the tokens or of the items."""

    @property
    @abstractmethod
    def profile(self) -> WordProfile | PointProfile:
        """What each component is like, for describing it."""

    @abstractmethod
    def explain(self, items: Items, threads: Threads) -> Explanation:
        """An item's answer must not depend on the other items."""

    @abstractmethod
    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        """Follow the generative story. Documents have the fitted mean length by default."""

    @property
    def n_components(self) -> int:
        return len(self.weights)

    @property
    def word_profile(self) -> WordProfile:
        return cast(WordProfile, self.profile)

    @property
    def point_profile(self) -> PointProfile:
        return cast(PointProfile, self.profile)

    @property
    def major(self) -> Flags:
        """Which components are major. When their number was given, all are."""
        return np.ones(self.n_components, bool)

    @property
    def priors(self) -> dict[str, Any]:
        return {}

    def likelihoods(self, items: Items, threads: Threads, scoring: Scoring) -> Likelihoods:
        logs = self.explain(items, threads).log_fits
        return Likelihoods(logs, np.zeros(len(logs)), item_lengths(items), self.likelihood_name)

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        """Share a component out among parts, given some of its items and the part of each.

        Part 0 keeps the id, and the others follow the last component. No other component changes.
        """
        raise InputError("A model of this kind cannot be divided.")

    def without_words(self, words: Ints) -> Self:
        """Their columns stay, and are empty."""
        return self

    def summary(self) -> dict[str, Any]:
        """Its part of summary.json."""
        return {
            "n_components": self.n_components,
            "n_major": int(self.major.sum()),
            "n_features": self.n_features,
            "sweeps": self.history.n_iter,
            "stop_reason": self.history.stop_reason,
            "priors": plain(self.priors),
            "trace": self.history.trace.to_dict("list"),
        }

    def to_archive(self) -> Archive:
        arrays = {"own_novelty": self.novelty.to_array()} if self.novelty else {}
        return Archive(self.history.to_json(), arrays)
