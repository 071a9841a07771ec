"""Arithmetic that does not depend on the number of cores."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS, OpenMP and torch to one thread. A shared sum rounds by the number of threads.

    Only libraries that are already loaded are limited, so code without torch never waits for it.
    """
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(_pools(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(maxsize=1)
def _pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small job, and only an import can bring a new one."""
    return ThreadpoolController()
