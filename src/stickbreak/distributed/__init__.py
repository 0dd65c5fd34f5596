"""The same sweeps on Dask workers. Dask is an extra, so it is imported only on connecting."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from stickbreak.errors import InputError
from stickbreak.parallel.processes import helped_by
from stickbreak.wording import installing

if TYPE_CHECKING:
    from stickbreak.distributed.connection import Cluster


def connected(scheduler: Any) -> AbstractContextManager["Cluster"]:
    if find_spec("distributed") is None:
        raise InputError(
            f"--scheduler needs Dask, here and on every worker; {installing('cluster')}."
        )
    from stickbreak.distributed.connection import connect

    return connect(scheduler)


@contextmanager
def reading_on(scheduler: Any) -> Iterator[None]:
    """Have a cluster's workers read and prepare the texts, if there is a cluster."""
    if scheduler is None:
        yield
        return
    # Workers that are threads of this process would catch its warnings, and save no time.
    with connected(scheduler) as cluster, helped_by(None if cluster.is_in_process else cluster):
        yield
