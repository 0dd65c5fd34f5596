"""The same sweeps on Dask workers. Dask is an extra, so it is imported only on connecting."""

from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any

from stickbreak.errors import InputError
from stickbreak.inference.topics.sweeper import Backend


def connected(scheduler: Any, n_shards: int | None) -> AbstractContextManager[Backend]:
    if find_spec("distributed") is None:
        raise InputError(
            "A cluster needs Dask, here and on every worker; "
            "install it with `pip install 'stickbreak[cluster]'`."
        )
    from stickbreak.distributed.connection import connect

    return connect(scheduler, n_shards)
