"""A fitted classifier: one model for each class, and a temperature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.fitted import class_inputs
from stickbreak.fitted.documents.topics import Topics
from stickbreak.fitted.history import History, plain
from stickbreak.fitted.items import Items, item_lengths
from stickbreak.fitted.protocol import (
    Explanation,
    FittedModel,
    Generated,
    PointProfile,
    Scoring,
    WordProfile,
)
from stickbreak.inference.calibration import Temperature
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, checked, nested

IMPOSSIBLE = -1e300  # Finite, so that differences are too.

_SCORING = Scoring(effort=16)  # So few particles add little noise beside the temperature.


@dataclass(frozen=True, kw_only=True, eq=False)
class Classes(FittedModel):
    likelihood_name: ClassVar[str] = _SCORING.estimator

    labels: Array
    sizes: Floats  # Each class's rows.
    class_prior: Floats
    models: Sequence[FittedModel]
    inputs: class_inputs.ClassInputs
    temperature: Temperature
    chosen: dict[str, Any]  # The candidate parameters that won.
    cross_validation: pd.DataFrame
    confusion: Ints  # (n_classes, n_classes) held-out rows, by true and then predicted class

    @classmethod
    def from_archive(
        cls, archive: Archive, models: list[FittedModel], prior_of: Callable[[Floats], Floats]
    ) -> Self:
        manifest, arrays = archive
        labels, n = np.array(manifest["classes"]), len(models)
        temperature = Temperature(*map(float, manifest["temperature"]))
        if labels.shape != (n,) or len({model.n_features for model in models}) != 1:
            raise ValueError("the classes and their models differ")
        if not (temperature.base > 0 and 0 <= temperature.power <= 1):
            raise ValueError("the temperature is out of range")
        sizes = checked(arrays["sizes"], np.float64, (n,))
        recipe = {"class": manifest["class"], "parameters": manifest["parameters"]}
        return cls(
            history=joint_history(recipe, models),
            labels=labels,
            sizes=sizes,
            class_prior=prior_of(sizes),
            models=with_one_background(models),
            inputs=class_inputs.from_json(manifest["inputs"]),
            temperature=temperature,
            chosen=dict(manifest["chosen"]),
            cross_validation=pd.DataFrame(manifest["cross_validation"]),
            confusion=checked(arrays["confusion"], np.int64, (n, n)),
        )

    def to_archive(self) -> Archive:
        parts = [model.to_archive() for model in self.models]
        manifest = self.history.recipe | {
            "classes": self.labels.tolist(),
            "estimators": [part.manifest for part in parts],
            "inputs": self.inputs.to_json(),
            "temperature": self.temperature,
            "chosen": plain(self.chosen),
            "cross_validation": plain(self.cross_validation.to_dict("list")),
        }
        arrays: dict[str, Array] = {"sizes": self.sizes, "confusion": self.confusion}
        for number, part in enumerate(parts):
            arrays |= nested(f"class{number}", part.arrays)
        return Archive(manifest, arrays)

    @property
    def n_features(self) -> int:
        return self.models[0].n_features

    @property
    def weights(self) -> Floats:
        return np.asarray(self.sizes / self.sizes.sum())

    @cached_property
    def profile(self) -> WordProfile | PointProfile:
        return self.inputs.profile(self.models)

    def summary(self) -> dict[str, Any]:
        return {
            "n_components": self.n_components,
            "n_features": self.n_features,
            "estimator": self.models[0].history.recipe,
            "chosen": plain(self.chosen),
            "temperature": self.temperature._asdict(),
            "cross_validation": plain(self.cross_validation.to_dict("records")),
        }

    def explain(self, items: Items, threads: Threads) -> Explanation:
        items, log_prior = self.inputs.encode(items), safe_log(self.class_prior)
        scores = class_log_likelihoods(self.models, items, threads)
        log_posterior = self.temperature.log_posterior(scores, log_prior, item_lengths(items))
        log_fits = logsumexp(scores + log_prior, axis=1) - self.inputs.log_volume()
        return Explanation(np.exp(log_posterior), log_fits)

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        sizes = rng.multinomial(n, self.class_prior)
        drawn = zip(self.models, sizes, strict=True)
        parts = [model.generate(size, mean_length, rng).items for model, size in drawn if size]
        return Generated(self.inputs.join(parts), np.arange(len(sizes)).repeat(sizes))


def class_log_likelihoods(models: Sequence[FittedModel], items: Items, threads: Threads) -> Floats:
    """Return shape (n_items, n_models)."""
    # The threads share the models if there are enough, and otherwise each model's items.
    outer, inner = (
        (threads, Threads()) if len(models) >= threads.n_threads else (Threads(), threads)
    )
    found = outer.map(lambda model: model.likelihoods(items, inner, _SCORING), models)
    return np.maximum(np.column_stack([each.log_probabilities for each in found]), IMPOSSIBLE)


def with_one_background(models: Sequence[FittedModel]) -> Sequence[FittedModel]:
    """Smooth every class's topics towards all classes' words, so that a rare word counts little."""
    topics = [model for model in models if isinstance(model, Topics)]
    total = np.sum([each.word_counts.sum(axis=0, dtype=np.float64) for each in topics], axis=0)
    return [replace(each, background=total) for each in topics] or models


def joint_history(recipe: dict[str, Any], models: Sequence[FittedModel]) -> History:
    """A classifier has no trace of its own. It ran out of time if any of its models did."""
    hurried = any(model.history.stop_reason == "max_time" for model in models)
    n_iter = max(model.history.n_iter for model in models)
    return History(recipe, n_iter, "max_time" if hurried else "max_iter", pd.DataFrame())


def safe_log(shares: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(shares, 1e-300)))
