"""The one loop that runs every model: burn-in, stopping, restarts, checkpoints and Ctrl-C."""

import copy
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Protocol, runtime_checkable

from stickbreak import interrupts
from stickbreak.arrays import Array
from stickbreak.inference.schedule import Budget, FitPosition, Measures, Stage, Step
from stickbreak.parallel.threads import Threads
from stickbreak.storage import reporting_damage

_COLLECT_EVERY = 2
_STEPS_TO_PACE = 10
_CHECKPOINT_SECONDS = 5.0
_CHECKPOINT_SHARE = 0.02  # Of a fit's time, at most.


class Sampler(Protocol):
    """One chain or restart. Its random numbers follow from its seed and the step alone."""

    def sweep(self, step: Step, threads: Threads) -> None: ...

    def measure(self, threads: Threads) -> Measures:
        """Label-free quantities, among them `log_likelihood` and `n_components`."""

    def collect(self, threads: Threads) -> None:
        """Add the present state to the averages."""

    def snapshot(self) -> dict[str, Array]:
        """Copies of all that `restore` needs."""

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Validate a snapshot and load it; raise ValueError if it is not one."""


@runtime_checkable
class Restart(Sampler, Protocol):
    """A chain that optimises. Samplers cannot be ranked, but of these the best is kept."""

    def merit(self, threads: Threads) -> float: ...


class Run(NamedTuple):
    """How a fit ended."""

    position: FitPosition
    ranking: list[int]  # The chains' numbers, with the one to keep first.

    @property
    def interrupted(self) -> bool:
        return self.position.reason == "interrupt"

    def raise_if_interrupted(self) -> None:
        """Pass on the Ctrl-C that was held back, once the caller has kept what it can."""
        if self.interrupted:
            raise KeyboardInterrupt


class Checkpoint(NamedTuple):
    position: FitPosition
    snapshots: Sequence[Mapping[str, Array]]  # By chain.


class Progress(NamedTuple):
    iteration: int
    end: int
    end_is_known: bool  # Otherwise `end` and `seconds_left` are bounds.
    seconds_left: float
    pace_is_known: bool  # Otherwise `seconds_left` still includes compiling.
    n_components: int
    step_name: str  # What `iteration` counts.


@dataclass(frozen=True)
class Hooks:
    """How a caller follows a fit, and where it resumes one."""

    on_progress: Callable[[Progress], None] | None = None
    on_checkpoint: Callable[[Checkpoint], None] | None = None
    resume_from: Checkpoint | None = None


def run(chains: Sequence[Sampler], budget: Budget, threads: Threads, hooks: Hooks) -> Run:
    """Sweep the chains in step until the schedule ends, and rank them.

    Ctrl-C ends it after the present sweep, with a checkpoint and the reason "interrupt". With
    `atomic_steps` it abandons the present step instead, and is raised after the checkpoint.

    The last checkpoint of a finished fit is from the end of its search. Up to there nothing
    depends on the budget, so resuming with a larger one gives what that would have given at once.
    """
    position = _start(chains, hooks.resume_from, threads)
    saver = _Saver(chains, position, hooks.on_checkpoint)
    started, collected, durations = time.monotonic(), False, deque[float](maxlen=21)
    guard = _immediate_interrupt(saver) if budget.atomic_steps else interrupts.deferred()
    with guard as interrupted:
        while position.iteration < position.end(budget):
            seconds = time.monotonic() - started
            if position.search_end is None and (
                why := position.reason_to_end_search(budget, seconds)
            ):
                saver.keep_end_of_search()
                position.search_end, position.reason = position.iteration, why
                continue
            if budget.max_time is not None and seconds >= budget.max_time:
                position.reason = "max_time"
                break
            step = position.next_step()
            collected = step.stage is Stage.SAMPLE and step.number % _COLLECT_EVERY == 0
            for chain in chains:
                chain.sweep(step, threads)
                if collected:
                    chain.collect(threads)
            position.iteration = step.number
            if position.iteration % budget.measure_every == 0:
                position.trace.append(_measure(chains, position, threads))
            if hooks.on_progress:
                durations.append(time.monotonic() - started - seconds)
                # The median, because the first sweeps of their kind may include compiling.
                hooks.on_progress(
                    _progress(position, budget, median(durations), seconds + durations[-1])
                )
            if interrupted.is_set():
                break
            saver.save_if_due()
        saver.save(final=not interrupted.is_set())
    position.reason = "interrupt" if interrupted.is_set() else position.reason or "max_iter"
    if position.iteration % budget.measure_every:
        position.trace.append(_measure(chains, position, threads))
    if not collected:
        for chain in chains:
            chain.collect(threads)
    return Run(position, _ranking(chains, threads))


def _ranking(chains: Sequence[Sampler], threads: Threads) -> list[int]:
    restarts = [chain for chain in chains if isinstance(chain, Restart)]
    if len(restarts) < 2:
        return list(range(len(chains)))
    merits = [restart.merit(threads) for restart in restarts]
    return sorted(range(len(restarts)), key=lambda number: -merits[number])


def _start(
    chains: Sequence[Sampler], checkpoint: Checkpoint | None, threads: Threads
) -> FitPosition:
    if checkpoint is None:
        return FitPosition(trace=[_measure(chains, FitPosition(), threads)])
    with reporting_damage("The checkpoint"):
        for chain, snapshot in zip(chains, checkpoint.snapshots, strict=True):
            chain.restore(snapshot)
    return copy.deepcopy(checkpoint.position)


def _measure(chains: Sequence[Sampler], position: FitPosition, threads: Threads) -> list[Measures]:
    return [{"iteration": position.iteration, **chain.measure(threads)} for chain in chains]


def _progress(position: FitPosition, budget: Budget, pace: float, seconds: float) -> Progress:
    end = position.end(budget)
    left = (end - position.iteration) * pace
    if budget.max_time is not None:
        left = min(left, max(budget.max_time - seconds, 0))
    known = position.search_end is not None or (budget.tol == 0 and budget.max_time is None)
    n_components = int(position.trace[-1][0]["n_components"])
    paced = budget.atomic_steps or position.iteration > _STEPS_TO_PACE
    return Progress(position.iteration, end, known, left, paced, n_components, budget.step_name)


class _Saver:
    """Decides when a checkpoint is made, and of which state."""

    def __init__(
        self,
        chains: Sequence[Sampler],
        position: FitPosition,
        write: Callable[[Checkpoint], None] | None,
    ) -> None:
        self._chains, self._position, self._write = chains, position, write
        self._end_of_search: Checkpoint | None = None
        self._due = time.monotonic() + _CHECKPOINT_SECONDS

    def keep_end_of_search(self) -> None:
        if self._write:
            self._end_of_search = self._present()

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self, final: bool = False) -> None:
        if self._write:
            started = time.monotonic()
            hurried = self._position.reason == "max_time"
            self._write(
                self._end_of_search
                if self._end_of_search and (final or hurried)
                else self._present()
            )
            now = time.monotonic()
            self._due = now + max(_CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)

    def _present(self) -> Checkpoint:
        return Checkpoint(
            copy.deepcopy(self._position), [chain.snapshot() for chain in self._chains]
        )


@contextmanager
def _immediate_interrupt(saver: _Saver) -> Iterator[threading.Event]:
    """Let Ctrl-C raise in mid-step, and save the steps before it."""
    try:
        yield threading.Event()
    except KeyboardInterrupt:
        saver.save()
        raise
