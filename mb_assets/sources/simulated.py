"""Simulated datasets, whose true groups and markers are known."""

from collections.abc import Iterator
from typing import Literal

import polars as pl
from pydantic import Field
from scipy.sparse import csr_matrix

from mb_assets.sources.biomes import simulate_biomes
from mb_assets.sources.regimes import simulate_regimes
from mb_assets.sources.source import RawTables, Source
from mb_assets.sources.studies import BiomeSource, Run, StudyTable
from mb_assets.tables.table import Table
from mb_assets.workspace import Workspace


class RegimesSource(Source):
    type: Literal["simulated-regimes"] = "simulated-regimes"
    samples: int = Field(default=1000, ge=10, le=100_000, description="Number of communities.")
    species: int = Field(default=10, ge=10, le=2000, description="Number of species.")
    seed: int = Field(default=0, ge=0, description="Fixes the simulation.")

    def load(self, workspace: Workspace) -> RawTables:
        abundances, function, groups = simulate_regimes(
            self.samples, self.species, random_state=self.seed
        )
        samples = [f"sample{number:04}" for number in range(self.samples)]
        table = Table(
            samples=samples,
            features=[f"species{number:03}" for number in range(self.species)],
            counts=csr_matrix(abundances),
            descriptions=[f"planted in {'ABC'[group]}" for group in groups],
        )
        return RawTables.from_frame(table, pl.DataFrame({"sample": samples, "function": function}))


class BiomesSource(BiomeSource):
    type: Literal["simulated-biomes"] = "simulated-biomes"
    n_biomes: int = Field(default=4, ge=2, le=20, description="Number of classes.")
    studies_per_biome: int = Field(default=4, ge=1, le=100, description="Studies of each class.")
    samples_per_study: int = Field(default=12, ge=1, le=100, description="Samples in each study.")
    n_taxa: int = Field(default=128, ge=60, le=200_000, description="Number of taxa.")
    n_entries: int = Field(default=64, ge=60, le=50_000, description="Number of InterPro entries.")
    seed: int = Field(default=0, ge=0, description="Fixes the simulation.")

    def tables(self, workspace: Workspace) -> Iterator[StudyTable]:
        data = simulate_biomes(**self.model_dump(exclude={"type"}))
        runs = [
            Run(study=s, label=label) for s, label in zip(data.studies, data.labels, strict=True)
        ]
        yield StudyTable(file="simulated taxa", table=data.taxa, runs=runs)
        yield StudyTable(file="simulated InterPro entries", table=data.interpro, runs=runs)
