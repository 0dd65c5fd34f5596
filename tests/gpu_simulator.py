"""Numba's simulator of a GPU, made quick and repeatable enough for tests."""

import sys
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np


@contextmanager
def steadied():
    from numba.cuda.simulator.kernelapi import FakeCUDAShared

    usual, interval = FakeCUDAShared.array, sys.getswitchinterval()

    def shared_array(memory, shape, dtype):
        """In the simulator's own, two threads that ask at once can get different arrays."""
        if shape == 0:
            return usual(memory, shape, dtype)
        caller, fresh = sys._getframe(1), np.empty(shape, str(dtype))
        return memory._allocations.setdefault((caller.f_code, caller.f_lineno), fresh)

    sys.setswitchinterval(1e-5)  # Its manager spins while it waits, and would starve its threads.
    try:
        with patch.object(FakeCUDAShared, "array", shared_array):
            yield
    finally:
        sys.setswitchinterval(interval)
