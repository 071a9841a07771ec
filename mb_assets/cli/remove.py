"""`mb remove` and `mb prune`."""

from argparse import Namespace

from mb_assets.cli.terminal import say
from mb_assets.errors import InputError, suggestion
from mb_assets.pipeline import publishing
from mb_assets.pipeline.biome.following import prune_archive
from mb_assets.pipeline.dataset_files import declared_names
from mb_assets.workspace import Workspace


def remove(options: Namespace) -> None:
    workspace = Workspace.open()
    known = sorted({*declared_names(workspace), *publishing.published_results(workspace)})
    if options.name not in known:
        hint = suggestion(options.name, known) if known else ""
        raise InputError(f"The workspace has no dataset {options.name!r}. {hint}")
    publishing.remove_dataset(workspace, options.name)
    say(f"Removed {options.name}. Its input files are untouched; `mb prune` frees its disk space.")


def prune(options: Namespace) -> None:
    workspace = Workspace.open()
    workspace.require()
    freed = publishing.prune(workspace) + prune_archive(workspace)
    say(f"Freed {freed / 1e6:.1f} MB. Reopen any DuckDB shell on mb.duckdb.")
