"""Our pages and Dagster's at one address. Ours take few paths, and Dagster has all the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from mb_assets.defs.instance import CODE_LOCATION
from mb_assets.defs.metadata import FIGURES_ROUTE, REPORTS_ROUTE
from mb_assets.defs.runs import Runs
from mb_assets.defs.web_app import dagster_web_app
from mb_assets.engine.project import Project
from mb_assets.engine.reports.figure_files import figures_folder
from mb_assets.errors import InputError
from mb_assets.web.add_page import AddPage
from mb_assets.web.classify_page import ClassifyPage
from mb_assets.web.dataset_pages import DatasetPages
from mb_assets.web.guard import guarded
from mb_assets.web.messages import plain
from mb_assets.web.site import Site
from mb_assets.web.way_home import ABOVE_REPORT, UNDER_MENU, with_way_home

if TYPE_CHECKING:
    from dagster import DagsterInstance


@contextmanager
def ui_app(instance: "DagsterInstance", project: Project) -> Iterator[ASGIApp]:
    with dagster_web_app(instance, CODE_LOCATION) as dagster:
        yield site_app(Site(project, Runs(instance, project, dagster)), dagster)


def site_app(site: Site, dagster: ASGIApp) -> ASGIApp:
    project = site.project
    for folder in (project.reports, figures_folder(project)):
        folder.mkdir(parents=True, exist_ok=True)

    def problem(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return site.page("problem.html", error.status_code, text=error.detail)
        return site.page("problem.html", 400, text=plain(str(error)))

    routes = [
        *DatasetPages(site).routes(),
        *AddPage(site).routes(),
        *ClassifyPage(site).routes(),
        Route(REPORTS_ROUTE, RedirectResponse("/")),
        Route(f"{REPORTS_ROUTE}/", RedirectResponse("/")),
        Mount(REPORTS_ROUTE, with_way_home(_Files(directory=project.reports), ABOVE_REPORT)),
        Mount(FIGURES_ROUTE, _Files(directory=figures_folder(project))),
        Mount("/site", _Files(packages=[(__package__, "static")])),
        Mount("", with_way_home(dagster, UNDER_MENU)),
    ]
    handlers = dict.fromkeys([HTTPException, InputError, OSError], problem)
    return guarded(Starlette(routes=routes, exception_handlers=handlers))


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        try:
            response = await super().get_response(path, scope)
        except HTTPException as error:
            advice = "A report is written at the end of its dataset's run."
            raise HTTPException(error.status_code, f"There is no such file. {advice}") from None
        # A rerun replaces a report under the same name.
        response.headers["Cache-Control"] = "no-cache"
        return response
