"""Key figures as files, which Dagster's pages and the home page show."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mb_assets.engine.project import Project
from mb_assets.engine.reports.key_figures import preview
from mb_assets.engine.step import Dataset, Step
from mb_assets.warehouse.store import Result
from mb_assets.workspace import Workspace, replacing


def figures_folder(workspace: Workspace) -> Path:
    return workspace.cache / "key-figures"


def figure_file(workspace: Workspace, result: Result) -> Path:
    return figures_folder(workspace) / f"{result.folder.name}.png"


def drawn_figure(
    project: Project, dataset: Dataset, step: Step[Any], results: Mapping[str, Result]
) -> Path | None:
    """The file of the step's figure, if it has one. It is drawn only once."""
    file = figure_file(project, results[step.name])
    if not file.is_file():
        if (image := preview(project.kind_of(dataset), step, results)) is None:
            return None
        with replacing(file, durable=False) as draft:
            draft.write_bytes(image)
    return file
