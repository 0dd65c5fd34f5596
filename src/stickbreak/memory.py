"""Refusing, at once, a job that cannot fit."""

import psutil

from stickbreak.errors import InputError


def require_memory(n_bytes: float, job: str, cure: str = "use a machine with more") -> None:
    installed = psutil.virtual_memory().total
    if n_bytes > installed:
        raise InputError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory and this machine has "
            f"{installed / 1e9:,.1f} GB; {cure}."
        )
