"""Whether there is a GPU to use, and arrays in its memory."""

import math

import numpy as np
from numba import config, cuda
from numba.cuda.cudadrv import driver
from numba.cuda.cudadrv.error import CudaSupportError
from numpy.typing import DTypeLike

from stickbreak.arrays import Array
from stickbreak.errors import InputError
from stickbreak.kernels.cuda.compiler import DeviceArray, compiled_width
from stickbreak.memory import scratch
from stickbreak.wording import installing

MOST_TOPICS = 6144  # A block's shared memory holds two counts of each.
_OUT_OF_MEMORY = 2  # The driver's code.
_CURE = "or use the processor, which is the default device"


def require_gpu() -> None:
    if config.ENABLE_CUDASIM:
        return
    try:
        cuda.current_context()
    except (CudaSupportError, driver.CudaAPIError, RuntimeError) as error:
        said = " ".join(str(error).split())
        if "NO_DEVICE" in said:
            cause = "NVIDIA's driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        elif "not be found" in said or "not find" in said or "Failed to dlopen" in said:
            cause = "NVIDIA's driver is not installed; install it"
        else:
            cause = f"The GPU cannot be used ({said}); check `nvidia-smi`"
        raise InputError(f"{cause}, {_CURE}.") from error
    if not cuda.is_available():
        raise InputError(f"CUDA's compiler is missing; {installing('cuda')}.")


def checked_width(n_topics: int) -> int:
    if n_topics > MOST_TOPICS:
        raise InputError(f"A GPU holds at most {MOST_TOPICS:,} topics; ask for fewer, {_CURE}.")
    return compiled_width(n_topics)


def require_device_memory(n_bytes: float, job: str) -> None:
    if n_bytes > (free := _free_bytes()):
        raise _too_large(job, n_bytes, free)


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
    try:
        return cuda.device_array(shape, dtype)
    except driver.CudaAPIError as error:  # The topics have multiplied, or another program has come.
        if error.code != _OUT_OF_MEMORY:
            raise
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        raise _too_large("The next step", n_bytes, _free_bytes()) from error


def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
    if (array := empty(shape, dtype)).nbytes:
        driver.device_memset(array, 0, array.nbytes)
    return array


def uploaded(array: Array, dtype: DTypeLike | None = None) -> DeviceArray:
    array = np.ascontiguousarray(array, dtype)
    if (copy := empty(array.shape, array.dtype)).nbytes:
        # `copy_to_device` would add a tenth to a sweep, in checks.
        driver.host_to_device(copy, array, array.nbytes)
    return copy


def downloaded(array: DeviceArray) -> Array:
    """It waits for the kernels that have been started. A large copy goes to a scratch file."""
    copy = scratch(tuple(array.shape), array.dtype)
    array.copy_to_host(copy)
    return copy


def _free_bytes() -> float:
    context = cuda.current_context()
    if not config.ENABLE_CUDASIM:
        context.deallocations.clear()  # Numba puts them off.
    return float(context.get_memory_info().free)


def _too_large(job: str, n_bytes: float, free: float) -> InputError:
    return InputError(
        f"{job} needs about {n_bytes / 1e9:,.1f} GB of the GPU's memory and {free / 1e9:,.1f} GB "
        f"is free; ask for fewer topics, {_CURE}."
    )
