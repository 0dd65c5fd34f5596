"""Reaching a cluster, and checking that its workers can do the job."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from stickbreak._version import __version__
from stickbreak.distributed.shards import worker_addresses
from stickbreak.distributed.sweeper import DaskSweeper
from stickbreak.errors import InputError
from stickbreak.inference.topics.sweeper import Backend

PATIENCE = 10.0  # Seconds to wait for the scheduler, and then for a first worker.

_LOST = CancelledError, CommClosedError, ConnectionError, KilledWorker
_ENCRYPTED = "tls://", "wss://"


@contextmanager
def connect(scheduler: Any, n_shards: int | None) -> Iterator[Backend]:
    """Take an address or a `Client`. One that the caller made stays open."""
    with ExitStack() as own:
        client = scheduler
        if not isinstance(scheduler, Client):
            own.enter_context(_without_log())
            client = own.enter_context(_open(scheduler))
        try:
            n_workers = _check_workers(client)
            yield partial(DaskSweeper, client, n_shards or n_workers)
        except Exception as fault:
            # A client that has lost its scheduler fails in whatever way the next call happens to.
            if client.status == "running" and not isinstance(fault, _LOST):
                raise
            raise InputError(
                "The cluster was lost, or its workers keep dying; start it again, and resume the "
                "fit from its last checkpoint."
            ) from fault


@contextmanager
def _without_log() -> Iterator[None]:
    """The client would log a traceback for each loss that one sentence reports here."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


def _open(address: Any) -> Any:
    if not isinstance(address, str):
        raise InputError("The scheduler must be an address, or a dask.distributed.Client.")
    try:
        return Client(address, timeout=PATIENCE, set_as_default=False, direct_to_workers=False)
    except (OSError, RuntimeError, TypeError, ValueError):
        if address.lower().startswith(_ENCRYPTED):
            raise InputError(
                f"No encrypted connection to {address} could be made; check that the scheduler "
                "runs, and name its certificates in Dask's settings under distributed.comm.tls."
            ) from None
        raise InputError(
            f"No Dask scheduler answers at {address}; start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from None


def _check_workers(client: Any) -> int:
    def version() -> str:  # Local, so that it travels whole to a worker without this package.
        try:
            import stickbreak
        except ImportError:
            return "no stickbreak"
        return f"stickbreak {stickbreak.__version__}"

    deadline = time.monotonic() + PATIENCE
    while not worker_addresses(client):
        if time.monotonic() > deadline:
            raise InputError("The scheduler has no workers; start some with `dask worker ADDRESS`.")
        time.sleep(0.1)
    versions = client.run(version)
    for worker, found in versions.items():
        if found != f"stickbreak {__version__}":
            raise InputError(
                f"The worker at {worker} has {found}, and this is stickbreak {__version__}; "
                "install the same version everywhere."
            )
    return len(versions)
