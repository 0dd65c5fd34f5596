"""Where a fit is, and when it moves on.

A fit searches, then settles for a sixth as long, then samples for half as long as it searched.
Only the end of the search is ever decided; the rest follows from it. A fit that optimises,
as EM does, is all search.
"""

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Literal, NamedTuple, Self

import numpy as np

Reason = Literal["plateau", "max_iter", "max_time", "interrupt"]
Measures = dict[str, float]

MEASURE_EVERY = 10
STALE_SEARCH = {"stale_search": 1}  # Among the measures of such a fit, so that reports can say so.
_SEARCH, _BURN_IN, _WHOLE = 6, 7, 10  # Tenths of a fit.
_WINDOW = 5  # Measurements. A plateau is two windows whose means agree.
_COUNT_LEEWAY = 30  # The number of components wanders this much more than the likelihood.


class Stage(Enum):
    SEARCH = "search"  # Any move that helps, exact or not.
    SETTLE = "settle"  # Greedy merges, but no splits.
    SAMPLE = "sample"  # No greedy moves. These sweeps are averaged.


class Step(NamedTuple):
    number: int  # From 1.
    stage: Stage


@dataclass(frozen=True)
class Budget:
    max_iter: int
    tol: float  # The relative change in log likelihood that counts as level; 0 never does.
    max_time: float | None = None
    optimises: bool = False  # As EM does; otherwise the fit samples.
    stride: int = MEASURE_EVERY  # Sweeps between a sampler's measurements.
    atomic_steps: bool = False  # Whether a step that is cut short leaves the state as it was.
    step_name: str = "Sweep"
    heeds_tail: bool = True  # Otherwise the search ends once the major components stop improving.

    @property
    def measure_every(self) -> int:
        return 1 if self.optimises else self.stride


@dataclass
class FitPosition:
    """A fit's position in the schedule. It is plain data, and goes into checkpoints."""

    iteration: int = 0
    search_end: int | None = None
    reason: Reason | None = None
    trace: list[list[Measures]] = field(default_factory=list)  # By measurement, then by chain.

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild a position from its fields, or raise ValueError."""
        position = cls(**data)
        rows = [chain for row in position.trace for chain in row]
        if not (
            all(
                isinstance(n, int) and n >= 0
                for n in (position.iteration, position.search_end or 0)
            )
            and rows
            and all(isinstance(x, int | float) for row in rows for x in row.values())
            and all({"iteration", "log_likelihood", "n_components"} <= row.keys() for row in rows)
        ):
            raise ValueError("the position in the schedule is malformed")
        return position

    def led_by(self, chain: int) -> Self:
        """The same position, with one chain moved to the front of the trace."""
        trace = [[row[chain], *row[:chain], *row[chain + 1 :]] for row in self.trace]
        return replace(self, trace=trace)

    def end(self, budget: Budget) -> int:
        """The last sweep; while the search goes on, a bound on it."""
        if budget.optimises:
            return budget.max_iter if self.search_end is None else self.search_end
        shortened = self.reason == "max_time" or (self.reason == "plateau" and budget.tol > 0)
        if self.search_end is None or not shortened:
            return budget.max_iter
        return min(max(self.search_end * _WHOLE // _SEARCH, self.search_end + 1), budget.max_iter)

    def stage_of(self, sweep: int) -> Stage:
        if self.search_end is None or sweep <= self.search_end:
            return Stage.SEARCH
        return Stage.SETTLE if sweep <= self.search_end * _BURN_IN // _SEARCH else Stage.SAMPLE

    def next_step(self) -> Step:
        return Step(self.iteration + 1, self.stage_of(self.iteration + 1))

    def reason_to_end_search(self, budget: Budget, seconds: float) -> Reason | None:
        if budget.optimises:
            return "plateau" if budget.tol > 0 and self._has_converged(budget.tol) else None
        if self.iteration >= budget.max_iter * _SEARCH // _WHOLE:
            return "max_iter"
        if budget.tol > 0 and self.iteration % budget.stride == 0 and self._is_level(budget):
            return "plateau"
        if budget.max_time is not None and seconds >= budget.max_time * _SEARCH / _WHOLE:
            return "max_time"
        return None

    def _has_converged(self, tol: float) -> bool:
        """A chain that is still annealing, say, keeps the fit going by measuring `unsettled`."""
        return len(self.trace) > 2 and all(
            not now.get("unsettled")
            and abs(now["log_likelihood"] - then["log_likelihood"])
            <= tol * abs(now["log_likelihood"])
            for then, now in zip(*self.trace[-2:], strict=True)
        )

    def _is_level(self, budget: Budget) -> bool:
        if len(self.trace) <= 2 * _WINDOW:
            return False
        recent, tol = self.trace[-2 * _WINDOW :], budget.tol

        def rise(name: str) -> float:
            values = [[chain.get(name, np.nan) for chain in row] for row in recent]
            before, after = np.reshape(values, (2, -1)).mean(axis=1)
            return float((after - before) / max(abs(after), 1e-12))

        if budget.heeds_tail:
            fit, count = abs(rise("log_likelihood")), rise("n_components")
        else:  # Their fit also falls, whenever a vague topic becomes one of them.
            fit, count = rise("major_fit"), rise("n_major")
        return fit <= tol and abs(count) <= _COUNT_LEEWAY * tol
