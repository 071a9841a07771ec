"""The SQL that makes a declared table a view over Parquet files, or a real table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import duckdb
import polars as pl

from mb_assets.warehouse.connections import identifier, literal
from mb_assets.warehouse.schema import TableSpec
from mb_assets.workspace import digest_text


@dataclass(frozen=True)
class Relation:
    """A table or view of ours.

    Attributes
    ----------
    source
        The rows, or a query for them. Any declared column that they lack is null.
    """

    spec: TableSpec
    kind: Literal["TABLE", "VIEW"]
    source: pl.DataFrame | str | None

    @property
    def name(self) -> str:
        return identifier(self.spec.schema, self.spec.name)

    def digest(self) -> str:
        rows = self.source.write_json() if isinstance(self.source, pl.DataFrame) else self.source
        return digest_text(repr((self.spec, self.kind, rows)))

    def create(self, connection: duckdb.DuckDBPyConnection) -> None:
        if not isinstance(self.source, pl.DataFrame):
            connection.execute(self._statements(self.source))
            return
        with TemporaryDirectory(prefix="mb-") as folder:
            file = Path(folder, "rows.parquet")
            self.source.write_parquet(file)
            connection.execute(self._statements(read_files([file])))

    def _statements(self, query: str | None) -> str:
        name, declared = self.name, self.spec.all_columns
        typed = [(identifier(column.name), column.type) for column in declared]
        # An empty row set of the declared types stands in for no files, and gives null for a
        # column that an earlier version did not store.
        nulls = ", ".join(f"NULL::{type_} AS {column}" for column, type_ in typed)
        rows = f"SELECT {nulls} WHERE false"
        if query:
            columns = ", ".join(f"{column}::{type_} AS {column}" for column, type_ in typed)
            rows = f"SELECT {columns} FROM ({rows} UNION ALL BY NAME {query})"
        statements = [
            f"CREATE OR REPLACE {self.kind} {name} AS {rows}",
            f"COMMENT ON {self.kind} {name} IS {literal(self.spec.description)}",
            *(
                f"COMMENT ON COLUMN {name}.{identifier(c.name)} IS {literal(c.description)}"
                for c in declared
            ),
        ]
        return ";".join(statements)


def create_all(connection: duckdb.DuckDBPyConnection, relations: Sequence[Relation]) -> None:
    """With their schemas, in one transaction."""
    connection.execute("BEGIN")
    for schema in sorted({relation.spec.schema for relation in relations}):
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(schema)}")
    for relation in relations:
        relation.create(connection)
    connection.execute("COMMIT")


def read_files(files: Sequence[Path], *, with_filename: bool = False) -> str | None:
    """A query for the rows of Parquet files, if there are any."""
    if not files:
        return None
    # DuckDB reads every path as a pattern, and a folder named like `a=b` as a column.
    paths = ", ".join(literal(re.sub(r"[*?\[]", r"[\g<0>]", str(file))) for file in files)
    options = f"hive_partitioning = false, union_by_name = true, filename = {with_filename}"
    return f"FROM read_parquet([{paths}], {options})"
