"""The sizes past which a file is refused. docs/formats.md lists them."""

from dataclasses import dataclass

from mb_assets.errors import InputError


@dataclass
class Limit:
    """An upper bound, and what it counts."""

    most: int
    unit: str

    def check(self, amount: int, name: str) -> None:
        """Refuse the file called `name` if `amount` is past the bound."""
        if amount > self.most:
            raise InputError(
                f"{name} is past the limit of {self.most:,} {self.unit}. "
                "Remove rare features, or split the file."
            )


TEXT = Limit(8_000_000_000, "bytes of text, decompressed")
LINE = Limit(200_000_000, "characters in a line")
IN_MEMORY = Limit(1_000_000_000, "bytes, decompressed, for a file of this format")
SHEET = Limit(200_000_000, "characters in a metadata, taxonomy or per-sample file")
IDS = Limit(5_000_000, "rows or columns")
ENTRIES = Limit(200_000_000, "cells other than zero")
TEXT_CELLS = Limit(10_000_000, "cells of text")
SHEET_CELLS = Limit(50_000_000, "cells in a sheet")
PARQUET_CELLS = Limit(1_000_000_000, "cells in a Parquet file")
