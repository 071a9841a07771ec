"""Publishing: a new DuckDB file of views over immutable Parquet, then one atomic switch.

`mb.duckdb` is a link to the current catalog. A reader keeps the catalog that it opened, whose
files never change, so it sees one whole state and holds up no one.
"""

import fcntl
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import duckdb
import polars as pl

from mb_assets.warehouse import user_objects
from mb_assets.warehouse.connections import OFFLINE, ROOT_FILE, identifier, literal, write_ahead_log
from mb_assets.warehouse.schema import TableSpec
from mb_assets.workspace import Workspace, flush_to_disk

# A reader may have followed the link and not yet opened the file.
_GRACE_SECONDS = 60


def publish_catalog(
    workspace: Workspace,
    views: Mapping[TableSpec, Sequence[Path]],
    tables: Mapping[TableSpec, pl.DataFrame],
) -> None:
    """Make `views`, `tables` and the user's own objects the contents of `mb.duckdb`.

    The caller holds the workspace's publishing lock.
    """
    _adopt_strays(workspace)
    earlier = sorted(workspace.catalogs.glob(f"*/{workspace.database.name}"))
    catalog = _new_catalog_path(workspace)
    try:
        with duckdb.connect(config=OFFLINE) as connection:
            # This storage version is the one that DuckDB 1.x can open too.
            connection.execute(f"ATTACH {literal(catalog)} AS mb (STORAGE_VERSION 'v1.0.0')")
            connection.execute("USE mb; BEGIN")
            for spec, files in views.items():
                _create(connection, "VIEW", spec, files)
            for spec, frame in tables.items():
                rows = catalog.with_name("rows.parquet")
                frame.write_parquet(rows)
                _create(connection, "TABLE", spec, [rows] if frame.height else [])
                rows.unlink()
            connection.execute("COMMIT")
            carried = user_objects.carry_over(connection, earlier, workspace.database.resolve())
        catalog.with_name(ROOT_FILE).write_text(str(workspace.root), encoding="utf-8")
        user_objects.mark_new(catalog, carried)
        flush_to_disk(catalog)
    except BaseException:
        shutil.rmtree(catalog.parent)
        raise
    link = workspace.root / ".mb.duckdb.next"
    link.unlink(missing_ok=True)
    link.symlink_to(catalog.relative_to(workspace.root))
    link.replace(workspace.database)
    user_objects.mark_carried(carried)
    _delete_unused(earlier)


def _new_catalog_path(workspace: Workspace) -> Path:
    folder = workspace.catalogs / str(time.time_ns())
    folder.mkdir(parents=True)
    return folder / workspace.database.name


def _create(
    connection: duckdb.DuckDBPyConnection, kind: str, spec: TableSpec, files: Sequence[Path]
) -> None:
    name = identifier(spec.name)
    typed = [(identifier(column.name), column.type) for column in spec.all_columns]
    columns = ", ".join(f"{column}::{type_} AS {column}" for column, type_ in typed)
    # An empty row set of the declared types stands in for no files, and gives null for a column
    # that an earlier version did not store.
    nulls = ", ".join(f"NULL::{type_} AS {column}" for column, type_ in typed)
    rows = f"SELECT {nulls} WHERE false"
    if files:
        # DuckDB reads every path as a pattern, and a folder named like `a=b` as a column.
        paths = ", ".join(literal(re.sub(r"[*?\[]", r"[\g<0>]", str(file))) for file in files)
        options = "hive_partitioning = false, union_by_name = true"
        rows += f" UNION ALL BY NAME FROM read_parquet([{paths}], {options})"
    statements = [
        f"CREATE {kind} {name} AS SELECT {columns} FROM ({rows})",
        f"COMMENT ON {kind} {name} IS {literal(spec.description)}",
        *(
            f"COMMENT ON COLUMN {name}.{identifier(column.name)} IS {literal(column.description)}"
            for column in spec.all_columns
        ),
    ]
    connection.execute(";".join(statements))


def _adopt_strays(workspace: Workspace) -> None:
    """File away what other programs left where the link belongs.

    A copy of the workspace may have turned the link into a file. DuckDB 1.x keeps its log beside
    the link, where it would later be replayed into a catalog that it does not belong to.
    """
    database = workspace.database
    current = database.resolve()
    if database.is_file() and not database.is_symlink():
        current = _new_catalog_path(workspace)
        shutil.copyfile(database, current)
    if write_ahead_log(database).is_file() and current.is_file():
        write_ahead_log(database).replace(write_ahead_log(current))


def _delete_unused(superseded: Sequence[Path]) -> None:
    for catalog, successor in pairwise(superseded):
        superseded_for = time.time() - int(successor.parent.name) / 1e9
        if superseded_for > _GRACE_SECONDS and not (
            _is_open(catalog) or user_objects.was_edited(catalog)
        ):
            shutil.rmtree(catalog.parent)


def _is_open(catalog: Path) -> bool:
    with catalog.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    return False
