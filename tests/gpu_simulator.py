"""Numba's simulator of a GPU, made quick and repeatable enough for tests.

It gives each lane a thread of the system's, which is slow, and its own bookkeeping has races. Here
the lanes take turns instead, from one barrier to the next, in an order that is shuffled with a
fixed seed. So a missing barrier still shows, and does so every time.
"""

import random
import sys
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from greenlet import getcurrent, greenlet


class Lane(greenlet):
    def syncthreads(self):
        self.parent.switch()


@contextmanager
def steadied():
    from numba.cuda.simulator import kernel, kernelapi

    usual, shuffle = kernelapi.FakeCUDAShared.array, random.Random(0).shuffle

    def run_block(manager, block, *arguments):
        lanes = []
        for place in np.ndindex(*manager._block_dim):
            lanes.append(lane := Lane(partial(manager._f, *arguments)))
            lane.blockIdx, lane.threadIdx = kernelapi.Dim3(*block), kernelapi.Dim3(*place)
        while lanes := [lane for lane in lanes if not lane.dead]:
            shuffle(lanes)
            for lane in lanes:
                lane.switch()

    def shared_array(memory, shape, dtype):
        """The simulator's own reads the source of the whole stack, to find the calling line."""
        if shape == 0:
            return usual(memory, shape, dtype)
        caller, fresh = sys._getframe(1), np.empty(shape, str(dtype))
        return memory._allocations.setdefault((caller.f_code, caller.f_lineno), fresh)

    with (
        patch.object(kernel.BlockManager, "run", run_block),
        patch.object(kernelapi, "threading", SimpleNamespace(current_thread=getcurrent)),
        patch.object(kernelapi.FakeCUDAShared, "array", shared_array),
    ):
        yield
