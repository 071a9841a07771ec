"""Publishing: a new DuckDB file of views over immutable Parquet, then one atomic switch.

A reader keeps the catalog that it opened, whose files never change, so it sees one whole state and
holds up no one. Each catalog starts as a copy of the last, which keeps all that users made in it.
"""

import logging
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from mb_assets.disk import fullness_explained
from mb_assets.warehouse import user_objects
from mb_assets.warehouse.catalog_files import Catalog, Notes, stamp
from mb_assets.warehouse.connections import is_in_order, is_readable, read_only, writing
from mb_assets.warehouse.misplaced_files import adopt_misplaced_files
from mb_assets.warehouse.relations import Relation, create_all
from mb_assets.workspace import Workspace, flush_to_disk

# A reader may have followed the link and not yet opened the file.
_GRACE_SECONDS = 60

_log = logging.getLogger(__name__)


def publish_catalog(
    workspace: Workspace, relations: Sequence[Relation], files: Sequence[Path]
) -> None:
    """Make `relations`, and the user's own objects, the contents of `mb.duckdb`.

    `files` are watched for damage. The caller holds the workspace's publishing lock.
    """
    digests = {relation.name: relation.digest() for relation in relations}
    current = Catalog.linked(workspace)
    if (
        is_in_order(workspace)
        and not current.has_new_edits()
        and current.notes().relations == digests
    ):
        return
    adopt_misplaced_files(workspace)
    earlier = Catalog.all(workspace)
    # Stamps come first, so that an edit made during the copy is looked at again.
    edited = {catalog: catalog.stamp() for catalog in earlier if catalog.has_new_edits()}
    sound = [catalog for catalog in earlier if catalog not in edited or _check(catalog)]
    base = next((c for c in reversed(sound) if c.is_ours() and not c.is_kept()), None)
    held = base.notes() if base and base not in edited else Notes()

    with _draft(workspace) as draft, fullness_explained(draft.folder):
        if base:
            base.copy_to(draft.folder)
        with writing(draft.file) as connection:
            objects = held.objects
            found: dict[Catalog, dict[str, str]] = {}
            if edited:
                late = [catalog for catalog in sound if catalog in edited and catalog != base]
                if base:
                    found[base] = user_objects.digests(connection, relations)
                found |= {old: user_objects.merge(connection, old, relations) for old in late}
            if edited or (base and not held.relations):
                user_objects.make_room(connection, relations)
                objects = user_objects.digests(connection, relations)
            changed = [r for r in relations if held.relations.get(r.name) != digests[r.name]]
            create_all(connection, changed)
        draft.write_notes(
            Notes(
                root=str(workspace.root),
                relations=digests,
                objects=objects,
                files=list(map(str, files)),
                files_stamp=stamp(files),
            )
        )

    for catalog, seen in edited.items():
        if catalog in found:
            catalog.write_notes(replace(catalog.notes(), relations={}, objects=found[catalog]))
        catalog.mark_seen(seen)
    _delete_unused(earlier)


@contextmanager
def connect_privately(
    workspace: Workspace, relations: Sequence[Relation]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to `relations` and the user's objects, where `mb.duckdb` cannot be updated."""
    newest_first = [Catalog.linked(workspace), *reversed(Catalog.all(workspace))]
    with TemporaryDirectory(prefix="mb-") as folder:
        private = Catalog(Path(folder))
        if base := next((c for c in newest_first if c.file.is_file() and is_readable(c)), None):
            base.copy_to(private.folder)
        with writing(private.file) as connection:
            user_objects.make_room(connection, relations)
            create_all(connection, relations)
        with read_only(private.file) as connection:
            yield connection


def prune_catalogs(workspace: Workspace) -> int:
    """Delete the superseded catalogs, and count the bytes. The caller holds the publishing lock."""
    if not is_in_order(workspace):
        return 0
    superseded = [c for c in Catalog.all(workspace) if c != Catalog.linked(workspace)]
    if superseded and superseded[-1].notes().objects:
        # No run could make the user's tables again, were the current catalog damaged.
        superseded.pop()
    return sum(catalog.delete() for catalog in superseded if catalog.is_spare())


def _check(catalog: Catalog) -> bool:
    if is_readable(catalog):
        return True
    catalog.keep()
    _log.warning("%s is damaged. Tables that you added to it may be missing.", catalog.file)
    return False


@contextmanager
def _draft(workspace: Workspace) -> Iterator[Catalog]:
    """A folder that becomes the current catalog if all goes well."""
    draft = Catalog(workspace.catalogs / "draft")
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir(parents=True)
    try:
        yield draft
        flush_to_disk(draft.file)
        draft.mark_seen(draft.stamp())
        catalog = Catalog(draft.folder.rename(Catalog.next(workspace).folder))
    finally:
        shutil.rmtree(draft.folder, ignore_errors=True)
    link = workspace.root / ".mb.duckdb.next"
    link.unlink(missing_ok=True)
    link.symlink_to(catalog.file.relative_to(workspace.root))
    link.replace(workspace.database)


def _delete_unused(superseded: Sequence[Catalog]) -> None:
    for catalog, successor in pairwise(superseded):
        superseded_for = time.time() - int(successor.folder.name) / 1e9
        if superseded_for > _GRACE_SECONDS and catalog.is_spare():
            catalog.delete()
