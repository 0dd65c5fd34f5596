"""Reaching a cluster, and checking that its workers can do the job."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from stickbreak._version import __version__
from stickbreak.distributed.shards import gathered, submitted, worker_addresses
from stickbreak.distributed.sweeper import DaskSweeper
from stickbreak.errors import InputError
from stickbreak.inference.topics.sweeper import Backend
from stickbreak.parallel.processes import Pending, attempt

PATIENCE = 10.0  # Seconds to wait for the scheduler, and then for a first worker.

_LOST = CancelledError, CommClosedError, ConnectionError, KilledWorker
_ENCRYPTED = "tls://", "wss://"


@dataclass
class Cluster:
    """Its workers sweep shards, and serve as `Helpers`."""

    client: Any
    size: int

    @property
    def is_in_process(self) -> bool:
        return str(self.client.scheduler.address).startswith("inproc:")

    def backend(self, n_shards: int | None) -> Backend:
        return partial(DaskSweeper, self.client, n_shards or self.size)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Pending:
        # Packed, or Dask would search a long list of texts for tasks.
        future = submitted(self.client, _unpacked_attempt, pickle.dumps((function, *arguments)))
        return SimpleNamespace(result=lambda: gathered(self.client, [future])[0])


def _unpacked_attempt(task: bytes) -> list[Any]:
    return attempt(*pickle.loads(task))


@contextmanager
def connect(scheduler: Any) -> Iterator[Cluster]:
    """Take an address or a `Client`. One that the caller made stays open."""
    with ExitStack() as own:
        client = scheduler
        if not isinstance(scheduler, Client):
            own.enter_context(_without_log())
            client = own.enter_context(_open(scheduler))
        try:
            yield Cluster(client, _check_workers(client))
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
