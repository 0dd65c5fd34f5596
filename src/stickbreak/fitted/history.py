"""How a model was fitted: by which estimator, for how long, and with what trace."""

import statistics
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from stickbreak.inference.schedule import STALE_SEARCH, FitPosition

_MACHINE_PARAMETERS = "n_jobs", "scheduler", "device"  # Where a fit ran is no part of the model.


@dataclass(frozen=True, eq=False)
class History:
    recipe: dict[str, Any]  # The estimator's `class` and `parameters`.
    n_iter: int
    stop_reason: str | None
    trace: pd.DataFrame

    @classmethod
    def of(cls, estimator: BaseEstimator, position: FitPosition) -> Self:
        trace = pd.DataFrame(
            {"chain": chain, "stage": position.stage_of(int(row["iteration"])).value, **row}
            for by_chain in position.trace
            for chain, row in enumerate(by_chain)
        )
        # A fit that another release or device began has not measured all the same things.
        trace = trace.fillna(dict.fromkeys(STALE_SEARCH, 0)).dropna(axis=1)
        return cls(recipe_of(estimator), position.iteration, position.reason, trace)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        recipe = {"class": data["class"], "parameters": data["parameters"]}
        return cls(recipe, int(data["n_iter"]), data["stop_reason"], pd.DataFrame(data["trace"]))

    def to_json(self) -> dict[str, Any]:
        run = {"n_iter": self.n_iter, "stop_reason": self.stop_reason}
        return self.recipe | run | {"trace": self.trace.to_dict("list")}

    def with_room_for(self, n_components: int) -> Self:
        """Raise any set number of components, or cap on it, so that updates still work."""
        given = self.recipe["parameters"]
        limits = filter(given.get, ("n_components", "max_components"))
        raised = {name: max(given[name], n_components) for name in limits}
        return replace(self, recipe=self.recipe | {"parameters": given | raised})

    @property
    def samples(self) -> pd.DataFrame:
        """The rows of the trace from its last stage, which is after burn-in in a finished fit."""
        stages = self.trace["stage"].to_numpy()
        return self.trace.take(np.flatnonzero(stages == stages[-1]))

    def posterior_mean(self, column: str) -> float:
        samples = self.samples
        return float(statistics.mean(samples[column][samples["chain"] == 0]))


def recipe_of(estimator: BaseEstimator) -> dict[str, Any]:
    given = estimator.get_params(deep=False)
    parameters = {name: given[name] for name in given if name not in _MACHINE_PARAMETERS}
    return {"class": type(estimator).__name__, "parameters": plain(parameters)}


def plain(value: Any) -> Any:
    """Return a parameter as JSON can hold it. A live random generator cannot be kept."""
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, BaseEstimator):
        return recipe_of(value)
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
