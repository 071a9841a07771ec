"""What every source of a biome dataset provides."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mb_assets.sources.source import Origin
from mb_assets.tables.table import Table
from mb_assets.workspace import Workspace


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
        """One at a time, so that memory holds only one."""

    def studies(self, workspace: Workspace) -> Iterator[Study]:
        """The studies that have tables of their own. Each becomes a Dagster partition."""
        return iter(())
