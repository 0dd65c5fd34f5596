"""An ESTIMATE of a job's time on more cores than there are.

The job is cut into tasks as it would be for that many workers, but each runs alone and is timed.
Each group of tasks is then dealt out to whichever worker is free first, and is charged the measured
cost of waking them. All else counts as serial. Shared memory bandwidth and the interpreter lock
are ignored, so a real machine does worse.

    python -m benchmarks.schedule WORKERS ARGUMENTS...   # a command; it prints the seconds saved
"""

import heapq
import sys
import time
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import groupby
from timeit import timeit
from unittest.mock import patch

from stickbreak import cli
from stickbreak.parallel.processes import Processes
from stickbreak.parallel.threads import Threads


class Schedule:
    def __init__(self, n_workers):
        self.n_workers, self._groups, self._helped = n_workers, [], []
        with Threads(2) as threads:
            self._waking = timeit(lambda: threads.map(abs, [0, 0]), number=200) / 200

    @contextmanager
    def recording(self):
        def one_by_one(threads, function, items):
            results, seconds = [], []
            for item in items:
                started = time.perf_counter()
                results.append(function(item))
                seconds.append(time.perf_counter() - started)
            if threads.n_threads > 1:
                self._groups.append(seconds)
            return results

        def at_once(_, function, *arguments):
            started, future = time.perf_counter(), Future()
            future.set_result([function(*arguments)])
            self._helped.append((function, time.perf_counter() - started))
            return future

        with patch.object(Threads, "map", one_by_one), patch.object(Processes, "submit", at_once):
            yield

    @property
    def saved(self):
        """The seconds that the workers would take off the recorded run."""
        helped = ([s for _, s in tasks] for _, tasks in groupby(self._helped, lambda t: id(t[0])))
        return sum(sum(group) - self._length(group) for group in (*self._groups, *helped))

    def _length(self, seconds):
        ends = [n * self._waking for n in range(min(self.n_workers, len(seconds)))]
        for task in seconds:
            heapq.heapreplace(ends, ends[0] + task)
        return max(ends, default=0)


if __name__ == "__main__":
    schedule = Schedule(int(sys.argv[1]))
    sys.argv[1:] = [*sys.argv[2:], "--jobs", sys.argv[1]]
    with schedule.recording():
        status = cli.launch()
    print(schedule.saved)
    sys.exit(status)
