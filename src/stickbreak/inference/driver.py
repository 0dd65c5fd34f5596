"""The one loop that runs every model: burn-in, averaging, stopping, checkpoints and Ctrl-C."""

import copy
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Protocol

from stickbreak.arrays import Array
from stickbreak.inference.schedule import Budget, Measures, Place, Stage, Step
from stickbreak.inference.threads import Threads
from stickbreak.storage import reporting_damage

_COLLECT_EVERY = 2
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
        """Validate a snapshot and take it up; raise ValueError if it is not one."""


class Checkpoint(NamedTuple):
    place: Place
    snapshots: Sequence[Mapping[str, Array]]  # By chain.


class Progress(NamedTuple):
    iteration: int
    end: int
    end_is_known: bool  # Otherwise `end` and `seconds_left` are bounds.
    seconds_left: float
    n_components: int
    step: str = "Sweep"  # What `iteration` counts.


@dataclass(frozen=True)
class Hooks:
    """How a caller follows a fit, and where it picks one up."""

    on_progress: Callable[[Progress], None] | None = None
    on_checkpoint: Callable[[Checkpoint], None] | None = None
    resume_from: Checkpoint | None = None


def run(chains: Sequence[Sampler], budget: Budget, threads: Threads, hooks: Hooks) -> Place:
    """Sweep the chains in step until the schedule ends, and return where it did.

    Ctrl-C ends it after the present sweep, with a checkpoint and the reason "interrupt".

    The last checkpoint of a finished fit is from the end of its search. Up to there nothing
    depends on the budget, so resuming with a larger one gives what that would have given at once.
    """
    place = _start(chains, hooks.resume_from, threads)
    saver = _Saver(chains, place, hooks.on_checkpoint)
    started, collected, durations = time.monotonic(), False, deque[float](maxlen=21)
    with _deferred_interrupt() as interrupted:
        while place.iteration < place.end(budget):
            seconds = time.monotonic() - started
            if place.search_end is None and (why := place.reason_to_end_search(budget, seconds)):
                saver.hold()
                place.search_end, place.reason = place.iteration, why
                continue
            if budget.max_time is not None and seconds >= budget.max_time:
                place.reason = "max_time"
                break
            step = place.next_step()
            collected = step.stage is Stage.SAMPLE and step.number % _COLLECT_EVERY == 0
            for chain in chains:
                chain.sweep(step, threads)
                if collected:
                    chain.collect(threads)
            place.iteration = step.number
            if place.iteration % budget.measure_every == 0:
                place.trace.append(_measure(chains, place, threads))
            if hooks.on_progress:
                durations.append(time.monotonic() - started - seconds)
                # The median, because the first sweeps of their kind may include compiling.
                hooks.on_progress(
                    _progress(place, budget, median(durations), seconds + durations[-1])
                )
            if interrupted.is_set():
                break
            saver.save_if_due()
        saver.save(final=not interrupted.is_set())
    place.reason = "interrupt" if interrupted.is_set() else place.reason or "max_iter"
    if place.iteration % budget.measure_every:
        place.trace.append(_measure(chains, place, threads))
    if not collected:
        for chain in chains:
            chain.collect(threads)
    return place


def _start(chains: Sequence[Sampler], checkpoint: Checkpoint | None, threads: Threads) -> Place:
    if checkpoint is None:
        return Place(trace=[_measure(chains, Place(), threads)])
    with reporting_damage("The checkpoint"):
        for chain, snapshot in zip(chains, checkpoint.snapshots, strict=True):
            chain.restore(snapshot)
    return copy.deepcopy(checkpoint.place)


def _measure(chains: Sequence[Sampler], place: Place, threads: Threads) -> list[Measures]:
    return [{"iteration": place.iteration, **chain.measure(threads)} for chain in chains]


def _progress(place: Place, budget: Budget, pace: float, seconds: float) -> Progress:
    end = place.end(budget)
    left = (end - place.iteration) * pace
    if budget.max_time is not None:
        left = min(left, max(budget.max_time - seconds, 0))
    known = place.search_end is not None or (budget.tol == 0 and budget.max_time is None)
    return Progress(place.iteration, end, known, left, int(place.trace[-1][0]["n_components"]))


class _Saver:
    """Decides when a checkpoint is made, and of which state."""

    def __init__(
        self, chains: Sequence[Sampler], place: Place, write: Callable[[Checkpoint], None] | None
    ) -> None:
        self._chains, self._place, self._write = chains, place, write
        self._held: Checkpoint | None = None
        self._due = time.monotonic() + _CHECKPOINT_SECONDS

    def hold(self) -> None:
        """Keep the state at the end of the search."""
        if self._write:
            self._held = self._present()

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self, final: bool = False) -> None:
        if self._write:
            started = time.monotonic()
            hurried = self._place.reason == "max_time"
            self._write(self._held if self._held and (final or hurried) else self._present())
            now = time.monotonic()
            self._due = now + max(_CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)

    def _present(self) -> Checkpoint:
        return Checkpoint(copy.deepcopy(self._place), [chain.snapshot() for chain in self._chains])


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Note the first Ctrl-C instead of raising in mid-sweep. A second one raises at once."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours:
        signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
