"""Immutable Parquet results, their records, and the DuckDB catalog over them."""
