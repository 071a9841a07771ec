"""The worker process's side of heavy work. It imports no Dagster, so that it starts quickly."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from mb_assets.disk import fullness_explained
from mb_assets.engine.dataset_files import load_dataset
from mb_assets.engine.project import Project
from mb_assets.engine.publishing import published_for
from mb_assets.engine.reports.figure_files import drawn_figure
from mb_assets.errors import InputError
from mb_assets.memory import exhaustion_explained
from mb_assets.registry import open_project

T = TypeVar("T")


def explained(job: Callable[..., T], root: Path, *arguments: Any) -> T:
    """Only an error's text is sure to reach the server whole."""
    try:
        with exhaustion_explained(), fullness_explained(root):
            return job(open_project(root), *arguments)
    except (InputError, OSError) as error:
        raise InputError(str(error)) from None
    except BaseException as error:  # a panic in Polars is no Exception
        fault = RuntimeError(repr(error))
        fault.add_note(traceback.format_exc())
        raise fault from None


def draw_key_figure(project: Project, name: str) -> Path | None:
    dataset = load_dataset(project, name)
    report = project.kind_of(dataset).steps[-1]
    return drawn_figure(project, dataset, report, published_for(project, name))
