"""The one lifecycle of every fit and update: validate, plan, drive, finish, adopt."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from itertools import count
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeAlias, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from stickbreak import validation
from stickbreak.arrays import Array, Counts, Floats, Ints
from stickbreak.errors import StickbreakWarning
from stickbreak.fitted.items import Items
from stickbreak.fitted.protocol import Explanation, FittedModel, Scoring
from stickbreak.gpu import checked_device
from stickbreak.inference import driver
from stickbreak.inference.driver import Hooks, Run, Sampler
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.held_out.structure import Structure
from stickbreak.inference.schedule import Budget, Stage, Step
from stickbreak.models.support.inputs import InputForm
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive

Fitted = TypeVar("Fitted", bound=FittedModel)
_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class RunSettings:
    """The parameters that say how long and where a fit runs. A caller may give its own."""

    max_iter: int = 1
    tol: float | None = 0
    max_time: float | None = None
    n_jobs: int | None = None
    random_state: validation.RandomState = None
    device: str = "cpu"

    @classmethod
    def of(cls, estimator: BaseEstimator) -> Self:
        given = estimator.get_params(deep=False)
        return cls(
            **{field.name: given[field.name] for field in fields(cls) if field.name in given}
        )

    def threads(self) -> Threads:
        return Threads(validation.n_threads(self.n_jobs), checked_device("device", self.device))

    def budget(self, **schedule: Any) -> Budget:
        return Budget(
            validation.whole_number("max_iter", self.max_iter),
            validation.number("tol", self.tol, 0),
            None if self.max_time is None else validation.number("max_time", self.max_time, 0),
            **schedule,
        )


class Screening(NamedTuple):
    """What a caller knows of some documents, and their counts no longer show."""

    structure: Structure | None = None  # None if it was not tested.
    full_lengths: Ints | None = None  # Their tokens before they were thinned.
    least_new: int = 0  # An update leaves out a new component with fewer, as they will come again.


@dataclass(frozen=True)
class FitRequest(Generic[Fitted]):
    items: Items
    y: Any
    form: InputForm  # In which the items were given.
    previous: Fitted | None  # The model to update.
    settings: RunSettings
    rng: np.random.Generator
    threads: Threads
    resources: ExitStack  # Closed when the fit ends.
    screening: Screening


class Outcome(NamedTuple, Generic[Fitted]):
    model: Fitted
    left_out_fits: Callable[[Ints, Threads], Floats]  # Of fitted items, as if each were new.
    row_attributes: Mapping[str, Any]  # Such as `labels_`, which are never saved.


def lookup(left_out: Floats) -> Callable[[Ints, Threads], Floats]:
    """`Outcome.left_out_fits`, for a fit that has worked them all out."""
    return lambda rows, _: left_out[rows]


class Plan(NamedTuple, Generic[Fitted]):
    chains: Sequence[Sampler]
    budget: Budget
    finish: Callable[[Run], Outcome[Fitted]]


class Estimator(BaseEstimator, ABC, Generic[Fitted]):  # type: ignore[misc]
    _form: InputForm
    _fitted: Fitted

    n_jobs: int | None
    random_state: validation.RandomState

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to X. Only a classifier and `NGramMixture` use the labels `y`.

        After Ctrl-C the estimator holds the fit so far, and KeyboardInterrupt is raised.
        """
        learn(self, X, y)
        return self

    @abstractmethod
    def _plan(self, request: FitRequest[Fitted]) -> Plan[Fitted]:
        """Validate the parameters and start the chains, without changing the estimator."""

    @abstractmethod
    def _read(self, archive: Archive) -> Fitted:
        """Rebuild the fitted model from a file, or raise ValueError."""

    def _adopt(self, model: Fitted) -> None:
        """Hold a fitted model, and show it as scikit-learn's attributes."""
        self._fitted, self.n_features_in_ = model, model.n_features
        self.n_components_, self.weights_ = model.n_components, model.weights
        self.n_iter_, self.stop_reason_ = model.history.n_iter, model.history.stop_reason
        self.trace_ = model.history.trace
        for cached in ("components_", "topic_word_", "doc_topic_"):
            self.__dict__.pop(cached, None)

    def _warnings(self, model: Fitted) -> Iterable[str]:
        return ()

    def _fresh_form(self) -> InputForm:
        return type(self)._form

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _new_items(self, X: Any) -> Items:
        check_is_fitted(self)
        return self._form.check(X, self)

    def _explain(self, items: Items) -> Explanation:
        with self._threads() as threads:
            return self._fitted.explain(items, threads)

    def _likelihoods(self, items: Items, scoring: Scoring) -> Likelihoods:
        with self._threads() as threads:
            return self._fitted.likelihoods(items, threads, scoring)

    def _threads(self) -> Threads:
        return RunSettings.of(self).threads()

    def _generator(self, random_state: validation.RandomState = None) -> np.random.Generator:
        return validation.generator(self.random_state if random_state is None else random_state)

    def _request(
        self,
        X: Any,
        y: Any = None,
        previous: Fitted | None = None,
        settings: RunSettings | None = None,
        screening: Screening | None = None,
    ) -> FitRequest[Fitted]:
        form, items = self._form.learn(X, self) if previous else self._fresh_form().learn(X)
        settings, resources = settings or RunSettings.of(self), ExitStack()
        rng = validation.generator(settings.random_state)
        threads = resources.enter_context(settings.threads())
        screening = screening or Screening()
        return FitRequest(items, y, form, previous, settings, rng, threads, resources, screening)


AnyEstimator: TypeAlias = Estimator[FittedModel]


def learn(
    estimator: Estimator[Fitted],
    X: Any,
    y: Any = None,
    previous: Fitted | None = None,
    *,
    hooks: Hooks | None = None,
    settings: RunSettings | None = None,
    screening: Screening | None = None,
) -> Outcome[Fitted]:
    """Fit afresh, or add to a `previous` model. If that fails, the estimator is as it was."""
    request = estimator._request(X, y, previous, settings, screening)
    with request.resources:
        chains, budget, finish = estimator._plan(request)
        run = driver.run(chains, budget, request.threads, hooks or Hooks())
        if previous:  # An unfinished fit is worth keeping, and an unfinished update is not.
            run.raise_if_interrupted()
        outcome = finish(run)
    if not previous:
        validate_data(estimator, X, skip_check_array=True)  # Notes the names of the columns.
    estimator._adopt(outcome.model)
    estimator.__dict__.update(outcome.row_attributes)
    run.raise_if_interrupted()
    for message in estimator._warnings(outcome.model):
        warnings.warn(message, StickbreakWarning, stacklevel=3)
    return outcome


def fitted_model(estimator: Estimator[Fitted], or_give: str | None = None) -> Fitted:
    """`or_give` names the arguments with which an unfitted estimator would do."""
    check_is_fitted(estimator, msg=or_give and f"Fit %(name)s first, or give {or_give}.")
    return estimator._fitted


class Chain(Sampler, Protocol):
    def assignments(self) -> Array: ...


def endless_sweeps(chain: Chain, request: FitRequest[Fitted]) -> Iterator[Counts]:
    with request.resources:
        for number in count(1):
            chain.sweep(Step(number, Stage.SAMPLE), request.threads)
            yield chain.assignments().astype(np.int32)


@dataclass_transform(eq_default=False)
def parameters(cls: _Class) -> _Class:
    """Give an estimator the `__init__` of a dataclass, which stores each argument as it is.

    Nothing else of the dataclass stays: to Dask, say, its fields would be its whole state.
    """
    names = [field.name for field in fields(dataclass(cls, repr=False, eq=False, match_args=False))]
    for name in (*names, "__dataclass_fields__", "__dataclass_params__"):
        delattr(cls, name)
    return cls
