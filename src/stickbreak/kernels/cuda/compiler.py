"""The decorators that compile kernels for a GPU, and the one way to launch them.

A block is always one warp, whose lanes share their work through shared memory. No kernel uses a
warp instruction, so all of them also run in Numba's simulator.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import config, cuda

from stickbreak.kernels.compiler import DIGEST, Forgiving

DeviceArray: TypeAlias = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])

WARP = 32
_MOST_BLOCKS = 1 << 14  # Of a kernel that strides over its items. They fill any device.

if not config.ENABLE_CUDASIM:
    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = 0  # A small corpus is no mistake.
    if not hasattr(np, "row_stack"):  # NumPy 2.5 removed it, and numba-cuda 0.30 still asks for it.
        vars(np)["row_stack"] = np.vstack
        try:
            import_module("numba.cuda.np.arrayobj")
        finally:
            del vars(np)["row_stack"]


@dataclass
class Kernel:
    """Compiled on first use, and kept on disk. `variant` tells apart those of one source."""

    function: Callable[..., None]
    variant: int = 0

    def __call__(self, n_blocks: int | tuple[int, int], *arguments: Any, n_shared: int = 0) -> None:
        """Start it, without waiting. A block gets `n_shared` cells of 32 bits."""
        if n_blocks:
            self._compiled[n_blocks, WARP, 0, 4 * n_shared](*arguments)

    @cached_property
    def _compiled(self) -> Any:
        self.function.__qualname__ = f"{self.function.__name__}_{self.variant}_{DIGEST}"
        compiled = cuda.jit(self.function)
        if not config.ENABLE_CUDASIM:
            cache = type("Cache", (Forgiving, cuda.dispatcher.CUDACache), {})
            with suppress(RuntimeError):  # No folder is writable.
                compiled._cache = cache(self.function)  # noqa: SLF001
        return compiled


def device_function(function: _Function) -> _Function:
    return cast(_Function, cuda.jit(function, device=True))


def blocks_for(n_items: int, each: int) -> int:
    """For a kernel that strides over items, and whose blocks should have at least `each`."""
    return min(-(-int(n_items) // each), _MOST_BLOCKS)


def compiled_width(n_topics: int) -> int:
    """Round up to whole warps, and coarsely, since each width is compiled on its own."""
    step = max(WARP, 1 << max(int(n_topics - 1).bit_length() - 2, 0))
    return -(-int(n_topics) // step) * step
