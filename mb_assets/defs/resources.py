"""The settings of a run, as the Launchpad shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import dagster as dg
from pydantic import Field

from mb_assets.defs.liveness import alive
from mb_assets.workspace import Workspace


class Platform(dg.ConfigurableResource):
    """Where and how assets run. What they compute is set in each dataset's file."""

    home: str = Field(default="", description="The workspace. Leave it empty for MB_HOME.")
    device: str = Field(default="auto", description="Where models train: auto, cpu or cuda.")
    force: bool = Field(default=False, description="Compute again what is up to date.")

    def workspace(self) -> Workspace:
        return Workspace.open(self.home)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if context.run is None:
            yield self
        else:
            self.workspace().create()
            with alive(self.workspace(), context.run.run_id):
                yield self


class Listener:
    """Hears how far a step is. The command line puts its progress bar in this one's place."""

    def advanced(self, asset: str, done: int, total: int) -> None: ...

    def finished(self, asset: str, seconds: float | None) -> None:
        """`seconds` is None where the stored result was still up to date."""
