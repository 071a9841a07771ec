"""Carrying the tables, views and macros that users create in `mb.duckdb` into each new catalog.

A shell may go on writing to a catalog after it is superseded, so every catalog is watched for
edits. Where two hold an object of one name, the later edit wins. An edited catalog is never
deleted, so whatever could not be carried can still be read from it.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from mb_assets.warehouse.connections import (
    OFFLINE,
    identifier,
    literal,
    snapshot,
    write_ahead_log,
)

_SEEN = "seen"
_EDITED = "edited"
_HAS_USER_OBJECTS = "has-user-objects"

_log = logging.getLogger(__name__)


@dataclass
class Carried:
    """Which edits a new catalog has taken in, and whether it holds any user's object."""

    stamps: dict[Path, str] = field(default_factory=dict)
    any_objects: bool = False


def carry_over(
    connection: duckdb.DuckDBPyConnection, earlier: Sequence[Path], current: Path
) -> Carried:
    """Copy users' objects from the earlier catalogs into the database `mb` of `connection`."""
    carried = Carried({catalog: _stamp(catalog) for catalog in earlier if _has_new_edits(catalog)})
    sources = sorted(carried.stamps, key=_last_written, reverse=True)
    if current not in sources and current.with_name(_HAS_USER_OBJECTS).exists():
        sources.append(current)
    for source in sources:
        with _reporting_failure(source), snapshot(source) as copy:
            carried.any_objects |= _copy_objects(connection, copy, source)
    return carried


def mark_new(catalog: Path, carried: Carried) -> None:
    catalog.with_name(_SEEN).write_text(_stamp(catalog))
    if carried.any_objects:
        catalog.with_name(_HAS_USER_OBJECTS).touch()


def mark_carried(carried: Carried) -> None:
    for catalog, stamp in carried.stamps.items():
        catalog.with_name(_EDITED).touch()
        catalog.with_name(_SEEN).write_text(stamp)


def was_edited(catalog: Path) -> bool:
    return catalog.with_name(_EDITED).exists() or _has_new_edits(catalog)


def _files(catalog: Path) -> list[Path]:
    return [file for file in (catalog, write_ahead_log(catalog)) if file.exists()]


def _stamp(catalog: Path) -> str:
    return repr([(file.stat().st_size, file.stat().st_mtime_ns) for file in _files(catalog)])


def _last_written(catalog: Path) -> int:
    return max(file.stat().st_mtime_ns for file in _files(catalog))


def _has_new_edits(catalog: Path) -> bool:
    seen = catalog.with_name(_SEEN)
    return not seen.exists() or seen.read_text() != _stamp(catalog)


@contextmanager
def _reporting_failure(source: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        source.with_name(_EDITED).touch()
        _log.warning("Not all of your own objects could be copied; see %s: %s", source, error)


def _copy_objects(connection: duckdb.DuckDBPyConnection, copy: Path, source: Path) -> bool:
    """Copy what `mb` lacks, and say whether there was any."""
    # Opening the copy replays its log, under the name by which the shell knew the database.
    duckdb.connect(copy, config=OFFLINE).close()
    connection.execute(f"ATTACH {literal(copy)} AS earlier (READ_ONLY)")
    try:
        objects = connection.execute(_OBJECTS_TO_COPY).fetchall()
        for kind, schema, name, definition in objects:
            with _reporting_failure(source):
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(schema)}")
                connection.execute(definition)
                if kind == "table":
                    table = identifier(schema, name)
                    connection.execute(f"INSERT INTO mb.{table} FROM earlier.{table}")
        return bool(objects)
    finally:
        connection.execute("DETACH earlier")


_OBJECTS_TO_COPY = """
WITH objects AS (
    SELECT 1 AS stage, 'sequence' AS kind, database_name, schema_name, sequence_name AS name,
        sequence_oid AS oid, sql
    FROM duckdb_sequences()
    UNION ALL
    SELECT 2, 'table', database_name, schema_name, table_name, table_oid, sql FROM duckdb_tables()
    UNION ALL
    SELECT 3, 'macro', database_name, schema_name, function_name, function_oid,
        format('CREATE MACRO "{}"."{}"({}) AS {} {}',
            replace(schema_name, '"', '""'), replace(function_name, '"', '""'),
            array_to_string(parameters, ', '),
            if(function_type = 'table_macro', 'TABLE', ''), macro_definition)
    FROM duckdb_functions() WHERE NOT internal AND macro_definition IS NOT NULL
    UNION ALL
    SELECT 4, 'view', database_name, schema_name, view_name, view_oid, sql
    FROM duckdb_views() WHERE NOT internal
)
SELECT kind, schema_name, name, sql
FROM (FROM objects WHERE database_name = 'earlier')
ANTI JOIN (FROM objects WHERE database_name = 'mb') USING (schema_name, name)
ORDER BY stage, oid
"""
