"""Python's collector of cycles, in the processes that are ours."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def collect_rarely() -> None:
    """Collecting among the objects of Dagster and torch would otherwise cost a second."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
