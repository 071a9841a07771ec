"""A cluster as an executor. Dask is imported, and the cluster reached, only for the first job."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from mb_assets.errors import InputError

if TYPE_CHECKING:
    from mb_assets.engine.dask.connection import Connection

_LOCAL = re.compile(r"local(?::(?P<workers>[1-9]\d{0,2}))?", re.IGNORECASE)
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):(?P<port>\d{1,5})")


def default_cluster() -> str:
    """The choice of a run that makes none, such as one that a sensor launches."""
    return os.environ.get("MB_DASK", "")


def is_remote(executor: Executor | None) -> bool:
    """Whether the workers are on other machines, with other GPUs."""
    return isinstance(executor, DaskExecutor) and not executor.is_local


class DaskExecutor(Executor):
    """Serves `map` over one iterable. `notify` hears what the user should know meanwhile."""

    def __init__(self, choice: str, notify: Callable[[str], None]) -> None:
        self._local, address = _LOCAL.fullmatch(choice), _ADDRESS.fullmatch(choice)
        if not (self._local or (address and 0 < int(address["port"]) < 2**16)):
            raise InputError(
                f"{choice!r} names no Dask cluster. Use 'local', 'local:N' for N workers, or a "
                "scheduler's address, such as tcp://node7:8786."
            )
        if not (find_spec("distributed") and find_spec("cryptography")):
            raise InputError(
                "A cluster needs the extra `dask`. In the source folder: pip install '.[dask]'"
            )
        self._choice, self._notify = choice, notify
        self._stack = ExitStack()
        self._connection: Connection | None = None

    @property
    def is_local(self) -> bool:
        return bool(self._local)

    def map(  # type: ignore[override]
        self, function: Callable[[Any], Any], jobs: Iterable[Any]
    ) -> Iterator[Any]:
        self._connection = self._connection or self._connect()
        return self._connection.outcomes(function, jobs)

    def _connect(self) -> "Connection":
        from mb_assets.engine.dask.connection import connect
        from mb_assets.engine.dask.local import local_cluster

        if not self._local:
            return self._stack.enter_context(connect(self._choice, self._notify))
        cluster = self._stack.enter_context(local_cluster(int(self._local["workers"] or 0)))
        return self._stack.enter_context(connect(cluster, self._notify))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._connection = None
        self._stack.close()
