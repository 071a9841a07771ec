"""Simulated function datasets, whose true groups are known."""

from typing import Literal

import polars as pl
from pydantic import Field
from scipy.sparse import csr_matrix

from mb_assets.sources.regimes import simulate_regimes
from mb_assets.sources.source import RawTables, Source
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
