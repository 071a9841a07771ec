"""What every source of a biome dataset provides."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from mb_assets.sources.source import Origin
from mb_assets.tables.table import Table
from mb_assets.workspace import Workspace

# More would only wait for the interpreter.
_READERS = 2

Item = TypeVar("Item")
Read = TypeVar("Read")


@dataclass(frozen=True, kw_only=True)
class Run:
    """What is known about one sample of a table.

    Attributes
    ----------
    study
        Its study or other unit of replication. None leaves it out of training.
    label
        Its class. With None, `biome_lineage` decides.
    biosample
        The specimen that was sequenced. Studies that share one are scored together.
    """

    study: str | None
    label: str | None = None
    biome_lineage: str | None = None
    biosample: str | None = None
    experiment_type: str | None = None


@dataclass(frozen=True, kw_only=True)
class StudyTable:
    """Taxa or InterPro entries, with a `Run` for each sample, and a `file` that no other has."""

    file: str
    table: Table
    runs: Sequence[Run]
    pipeline_version: str | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    """A study as a whole.

    Attributes
    ----------
    digest
        Changes when its tables or its description do.
    problem
        Why its newest state could not be fetched.
    metadata
        The values of each biosample's variables.
    """

    name: str
    digest: str | None
    title: str | None = None
    biome_lineage: str | None = None
    problem: str | None = None
    metadata: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


class BiomeSource(Origin):
    """Where a biome dataset comes from."""

    @abstractmethod
    def tables(self, workspace: Workspace) -> Iterator[StudyTable]:
        """One at a time, so that memory never holds them all."""

    def studies(self, workspace: Workspace) -> Iterator[Study]:
        """The studies that have tables of their own. Each becomes a Dagster partition."""
        return iter(())


def read_ahead(read: Callable[[Item], Read], items: Iterable[Item]) -> Iterator[Read]:
    """`map`, with the next few items being read while the caller works on one."""
    with ThreadPoolExecutor(_READERS) as pool:
        pending: deque[Future[Read]] = deque()
        for item in items:
            pending.append(pool.submit(read, item))
            if len(pending) > _READERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
