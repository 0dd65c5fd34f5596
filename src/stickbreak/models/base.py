"""What every estimator shares: running the driver, and going into and out of a model file."""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from stickbreak import validation
from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.inference import driver
from stickbreak.inference.driver import Hooks, Sampler
from stickbreak.inference.schedule import MEASURE_EVERY, Budget, FitPosition
from stickbreak.inference.threads import Threads
from stickbreak.storage import Archive

_MACHINES = "n_jobs", "scheduler"  # Where a fit ran is no part of the model.


class Model(BaseEstimator, ABC):  # type: ignore[misc]
    """Methods with one leading underscore are for the rest of the package, not for users."""

    _priors: ClassVar[tuple[str, ...]]  # Each has a fitted attribute.

    n_components_: int
    n_features_in_: int
    weights_: Floats
    trace_: pd.DataFrame

    max_iter: int
    tol: float
    max_time: float | None
    n_jobs: int | None
    random_state: validation.RandomState

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to X, of shape (n_samples, n_features). `y` is ignored.

        After Ctrl-C the estimator holds the fit so far, and KeyboardInterrupt is raised.
        """
        self._fit(X, Hooks())
        return self

    @abstractmethod
    def _fit(self, X: Any, hooks: Hooks) -> None: ...

    @abstractmethod
    def _new_data(self, X: Any) -> Any:
        """Validate items against the fitted model, and give them the form that it works on."""

    @abstractmethod
    def _explain(self, data: Any) -> tuple[Floats, Floats]:
        """Return each item's weights over the components, and a log score of how it fits."""

    @abstractmethod
    def _held_out_fits(self, data: Any, rows: Ints) -> Floats:
        """That score for some of the items last fitted, as if each had been left out."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def _threads(self) -> Threads:
        return Threads(validation.n_threads(self.n_jobs))

    def _generator(self, random_state: validation.RandomState = None) -> np.random.Generator:
        return validation.generator(self.random_state if random_state is None else random_state)

    @contextmanager
    def _using(self, **parameters: Any) -> Iterator[None]:
        usual = {name: getattr(self, name) for name in parameters}
        self.set_params(**parameters)
        try:
            yield
        finally:
            self.set_params(**usual)

    def _optimises(self) -> bool:
        """Whether the fit ends at an optimum, as EM does, and not by averaging samples."""
        return False

    def _budget(self) -> Budget:
        max_time = self.max_time
        return Budget(
            validation.whole_number("max_iter", self.max_iter),
            validation.number("tol", self.tol, 0),
            None if max_time is None else validation.number("max_time", max_time, 0),
            self._optimises(),
        )

    def _run(
        self, chains: Sequence[Sampler], hooks: Hooks, stride: int = MEASURE_EVERY
    ) -> driver.Run:
        with self._threads() as threads:
            return driver.run(chains, replace(self._budget(), stride=stride), threads, hooks)

    def _record(self, place: FitPosition) -> None:
        self.n_iter_, self.stop_reason_ = place.iteration, place.reason
        self.trace_ = pd.DataFrame(
            {"chain": chain, "stage": place.stage_of(int(measures["iteration"])).value, **measures}
            for row in place.trace
            for chain, measures in enumerate(row)
        )

    def _samples(self) -> pd.DataFrame:
        """The rows of the trace from its last stage, which is after burn-in in a finished fit."""
        check_is_fitted(self)
        stages = self.trace_["stage"].to_numpy()
        return self.trace_.take(np.flatnonzero(stages == stages[-1]))

    def _posterior_mean(self, column: str) -> float:
        samples = self._samples()
        return float(statistics.mean(samples[column][samples["chain"] == 0]))

    def _major(self) -> Flags:
        """Which components are major. When their number was given, all are."""
        return np.ones(self.n_components_, bool)

    def _recipe(self) -> dict[str, Any]:
        """The class and its parameters, as plain data."""
        given = self.get_params(deep=False)
        parameters = {name: plain(value) for name, value in given.items() if name not in _MACHINES}
        return {"class": type(self).__name__, "parameters": parameters}

    def _summary(self) -> dict[str, Any]:
        return {
            "n_components": self.n_components_,
            "n_major": int(self._major().sum()),
            "n_features": self.n_features_in_,
            "sweeps": self.n_iter_,
            "stop_reason": self.stop_reason_,
            "priors": {name: plain(getattr(self, f"{name}_")) for name in self._priors},
            "trace": self.trace_.to_dict("list"),
        }

    def _to_archive(self) -> Archive:
        """All that new data needs, and nothing about the rows that were fitted."""
        check_is_fitted(self)
        manifest = {
            **self._recipe(),
            "n_iter": self.n_iter_,
            "stop_reason": self.stop_reason_,
            "trace": self.trace_.to_dict("list"),
        }
        return Archive(manifest, {})

    def _take_up(self, archive: Archive) -> None:
        """Validate and set the fitted attributes, or raise ValueError."""
        manifest = archive.manifest
        self.n_iter_, self.stop_reason_ = int(manifest["n_iter"]), manifest["stop_reason"]
        self.trace_ = pd.DataFrame(manifest["trace"])


def plain(value: Any) -> Any:
    """Return a parameter as JSON can hold it. A live random generator cannot be kept."""
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, Model):
        return value._recipe()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
