"""Reading a catalog without taking its lock, so that no shell blocks us and we block none."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from mb_assets.workspace import Workspace

# DuckDB would otherwise download an extension whenever a query calls for one.
OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}

ROOT_FILE = "workspace-root"


def write_ahead_log(catalog: Path) -> Path:
    return catalog.with_name(f"{catalog.name}.wal")


def has_own_catalog(workspace: Workspace) -> bool:
    """Whether the views point into this workspace, which a move or a copy undoes."""
    root_file = workspace.database.resolve().with_name(ROOT_FILE)
    return (
        workspace.database.is_file()
        and root_file.is_file()
        and root_file.read_text(encoding="utf-8") == str(workspace.root)
    )


@contextmanager
def snapshot(catalog: Path) -> Iterator[Path]:
    """A private copy of a catalog and of the changes that a shell has only logged so far."""
    catalog = catalog.resolve()
    with TemporaryDirectory(prefix="mb-") as folder:
        copy = Path(folder, catalog.name)
        shutil.copyfile(catalog, copy)
        with suppress(FileNotFoundError):
            shutil.copyfile(write_ahead_log(catalog), write_ahead_log(copy))
        yield copy


@contextmanager
def connect(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection to the results as they stand now."""
    with (
        snapshot(workspace.database) as copy,
        duckdb.connect(copy, read_only=True, config=OFFLINE) as connection,
    ):
        yield connection


def literal(text: object) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)
