"""The driver, on a sampler that only takes notes and a clock that it moves."""

import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from stickbreak.inference import driver
from stickbreak.inference.driver import Hooks
from stickbreak.inference.schedule import Budget
from stickbreak.parallel.threads import Threads


class Recorder:
    """Each sweep takes a second. The likelihood climbs for 100 sweeps and then is level."""

    def __init__(self, monkeypatch, interrupt_at=None):
        self.stages, self.collected, self.interrupt_at = [], [], interrupt_at
        monkeypatch.setattr(driver, "time", SimpleNamespace(monotonic=lambda: len(self.stages)))

    def sweep(self, step, threads):
        self.stages.append(step.stage.value)
        assert step.number == len(self.stages)
        if step.number == self.interrupt_at:
            signal.raise_signal(signal.SIGINT)

    def measure(self, threads):
        return {"log_likelihood": min(len(self.stages), 100) - 200, "n_components": 3}

    def collect(self, threads):
        self.collected.append(len(self.stages))

    def snapshot(self):
        return {"stages": np.array(self.stages)}

    def restore(self, snapshot):
        self.stages = snapshot["stages"].tolist()

    def run(self, budget, **hooks):
        return driver.run([self], budget, Threads(), Hooks(**hooks)).position


@pytest.mark.parametrize("sweeps", [1, 2, 3, 10, 37, 100])
def test_without_a_tolerance_every_sweep_runs_and_the_last_is_collected(monkeypatch, sweeps):
    chain = Recorder(monkeypatch)
    position = chain.run(Budget(sweeps, 0))
    assert (len(chain.stages), position.reason, chain.collected[-1]) == (sweeps, "max_iter", sweeps)
    assert len(set(chain.collected)) == len(chain.collected)
    assert all(chain.stages[sweep - 1] == "sample" for sweep in chain.collected)
    assert [row[0]["iteration"] for row in position.trace] == [*range(0, sweeps, 10), sweeps]


def test_a_plateau_ends_the_search_and_the_rest_follows_in_proportion(monkeypatch):
    chain = Recorder(monkeypatch)
    assert chain.run(Budget(5000, 1e-3)).reason == "plateau"
    assert chain.stages == ["search"] * 190 + ["settle"] * 31 + ["sample"] * 95


def test_a_search_for_the_major_components_does_not_wait_for_the_tail(monkeypatch):
    def search_end(**major):
        chain = Recorder(monkeypatch)
        usual = chain.measure
        chain.measure = lambda t: usual(t) | {n: f(len(chain.stages)) for n, f in major.items()}
        return chain.run(Budget(5000, 1e-3, heeds_tail=False)).search_end

    assert search_end(major_fit=lambda n: -7 - n / 100, n_major=lambda n: 9) == 100
    assert search_end(major_fit=lambda n: min(n, 50) - 99, n_major=lambda n: 9) == 140
    assert search_end(major_fit=lambda n: -7, n_major=lambda n: min(n, 70)) == 150


def test_an_optimiser_is_measured_at_every_step_and_ends_at_the_top(monkeypatch):
    chain = Recorder(monkeypatch)
    position = chain.run(Budget(5000, 1e-6, optimises=True))
    assert (position.reason, len(position.trace), chain.stages) == (
        "plateau",
        102,
        ["search"] * 101,
    )
    assert Recorder(monkeypatch).run(Budget(50, 1e-6, optimises=True)).reason == "max_iter"


def test_a_time_limit_still_averages_and_resumes_as_if_it_had_not_been(monkeypatch):
    chain, checkpoints = Recorder(monkeypatch), []
    position = chain.run(Budget(200, 0, max_time=50), on_checkpoint=checkpoints.append)
    assert (position.reason, position.iteration, len(chain.collected)) == ("max_time", 50, 8)
    resumed, whole = Recorder(monkeypatch), Recorder(monkeypatch)
    assert resumed.run(Budget(200, 0), resume_from=checkpoints[-1]) == whole.run(Budget(200, 0))
    assert resumed.stages == whole.stages


def test_checkpoints_come_periodically_and_progress_knows_the_time_left(monkeypatch):
    chain, checkpoints, progress = Recorder(monkeypatch), [], []
    chain.run(Budget(20, 0), on_checkpoint=checkpoints.append, on_progress=progress.append)
    assert [checkpoint.position.iteration for checkpoint in checkpoints] == [5, 10, 15, 20, 12]
    assert [step.seconds_left for step in progress] == list(range(19, -1, -1))


def test_ctrl_c_finishes_the_sweep_and_saves(monkeypatch):
    chain, checkpoints = Recorder(monkeypatch, interrupt_at=3), []
    assert chain.run(Budget(100, 0), on_checkpoint=checkpoints.append).reason == "interrupt"
    assert [checkpoint.position.iteration for checkpoint in checkpoints] == [3]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_it_runs_outside_the_main_thread(monkeypatch):
    chain = Recorder(monkeypatch)
    thread = threading.Thread(target=chain.run, args=[Budget(4, 0)])
    thread.start()
    thread.join()
    assert len(chain.stages) == 4


def test_restarts_are_ranked_by_merit_and_samplers_keep_their_order(monkeypatch):
    chains = [Recorder(monkeypatch) for _ in range(4)]
    assert driver.run(chains, Budget(0, 0), Threads(), Hooks()).ranking == [0, 1, 2, 3]
    for chain, merit in zip(chains, [-3, 5, -1, 5], strict=True):
        chain.merit = lambda threads, merit=merit: merit
    assert driver.run(chains, Budget(0, 0), Threads(), Hooks()).ranking == [1, 3, 2, 0]


def test_ctrl_c_abandons_an_atomic_step_and_saves_those_before_it(monkeypatch):
    chain, checkpoints = Recorder(monkeypatch, interrupt_at=3), []
    with pytest.raises(KeyboardInterrupt):
        chain.run(Budget(9, 0, optimises=True, atomic_steps=True), on_checkpoint=checkpoints.append)
    assert [checkpoint.position.iteration for checkpoint in checkpoints] == [2]
