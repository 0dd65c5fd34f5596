"""The record of a user's edits, and the components that they leave.

A split and a removal of words change the fitted model. A merge and a drop do not: they only say
how its components are reported, so an update needs to know nothing of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Flags, Floats, Ints
from stickbreak.fitted.protocol import FittedModel, WordProfile
from stickbreak.inference.moments import one_hot

Action: TypeAlias = Literal["rename", "merge", "split", "separate", "drop", "remove-words"]


class Edit(NamedTuple):
    action: Action  # To separate is to split what was merged.
    ids: tuple[int, ...] = ()  # The one that stays comes first.
    names: tuple[str, ...] = ()  # Theirs, just after the edit.
    were: tuple[str, ...] = ()  # The names that a rename replaced.
    words: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any], n_components: int) -> Self:
        """Rebuild what `to_json` returned, or raise ValueError."""
        texts = (tuple(map(str, data.get(field, ()))) for field in ("names", "were", "words"))
        edit = cls(data["action"], tuple(map(int, data.get("ids", ()))), *texts)
        if (
            edit.action not in get_args(Action)
            or not (edit.ids or edit.action == "remove-words")
            or not all(0 <= id < n_components for id in edit.ids)
            or len(edit.names) != len(edit.ids)
            or len(edit.were) != len(edit.ids) * (edit.action == "rename")
        ):
            raise ValueError("an edit is malformed")
        return edit

    def to_json(self) -> dict[str, Any]:
        lists = {name: list(value) for name, value in self._asdict().items() if value}
        return lists | {"action": self.action}

    @property
    def changes_the_model(self) -> bool:
        return self.action in ("split", "remove-words")


@dataclass(frozen=True)
class Pools:
    """How a model's components are reported. Every array is by id, and ids are never reused."""

    model: FittedModel
    leaders: Ints  # The id that each was merged into, or else its own.
    dropped: Flags
    asked_for: Flags  # The parts of a split, which are major whatever their size.

    @classmethod
    def after(cls, edits: Sequence[Edit], model: FittedModel) -> Self:
        leaders = np.arange(model.n_components)
        dropped, asked_for = np.zeros((2, len(leaders)), bool)
        for edit in edits:
            ids = list(edit.ids)
            match edit.action:
                case "merge":
                    leaders[np.isin(leaders, ids)] = ids[0]
                case "separate":
                    leaders[ids] = ids
                case "drop":
                    dropped[ids] = True
                case "split":
                    asked_for[ids] = True
        return cls(model, leaders, dropped, asked_for)

    @cached_property
    def live(self) -> Flags:
        """Which ids are in use."""
        return np.asarray((self.leaders == np.arange(len(self.leaders))) & ~self.dropped)

    @cached_property
    def n_members(self) -> Ints:
        return np.bincount(self.leaders, minlength=len(self.leaders))

    @cached_property
    def weights(self) -> Floats:
        weights = self.summed(self.model.weights) * self.live
        return weights / max(weights.sum(), 1e-300) if self.dropped.any() else weights

    @cached_property
    def major(self) -> Flags:
        major = self.live & (self.summed(self.model.major | self.asked_for) > 0)
        return np.asarray(major if major.any() else self.live)

    def summed(self, by_id: Array) -> Floats:
        """Add the first axis up by pool. What was merged away becomes 0."""
        return np.asarray(self._summing @ by_id if self._has_merges else by_id, float)

    def summed_counts(self, by_id: CountMatrix) -> CountMatrix:
        if not self._has_merges:
            return by_id
        return sparse.csr_array((self._summing @ by_id).astype(by_id.dtype)).sorted_indices()

    def word_profile(self) -> WordProfile:
        counts, probabilities = self.model.word_profile
        if not (probabilities and self._has_merges):
            return WordProfile(self.summed_counts(counts), probabilities)
        tokens = counts.sum(axis=1) + 1e-12
        mixing = (tokens / self.summed(tokens)[self.leaders])[:, None]
        return WordProfile(
            self.summed_counts(counts), lambda words: self.summed(mixing * probabilities(words))
        )

    @property
    def _has_merges(self) -> bool:
        return bool(self.n_members.max() > 1)

    @cached_property
    def _summing(self) -> CountMatrix:
        return sparse.csr_array(one_hot(self.leaders, len(self.leaders)).T)
