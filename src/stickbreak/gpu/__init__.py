"""The same sweeps on an NVIDIA GPU. CUDA is an extra, so its modules are imported only on use."""

from importlib.util import find_spec
from typing import Any

from stickbreak.errors import InputError
from stickbreak.validation import one_of
from stickbreak.wording import installing

DEVICES = "cpu", "cuda"


def checked_device(name: str, device: Any) -> str:
    """Refuse a device that cannot be used, and say what it lacks."""
    if one_of(name, device, DEVICES) == "cuda":
        if find_spec("numba_cuda") is None:
            raise InputError(f"A GPU needs numba-cuda, on Linux or Windows; {installing('cuda')}.")
        from stickbreak.gpu.driver import require_gpu

        require_gpu()
    return str(device)
