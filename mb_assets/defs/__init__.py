"""Everything that imports Dagster. The code location is `mb_assets.defs.definitions`."""
