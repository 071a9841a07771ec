"""The home page, and each dataset's own."""

from contextlib import suppress

from anyio import Lock, to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route

from mb_assets.defs.metadata import REPORTS_ROUTE
from mb_assets.engine.dataset_files import dataset_file, declare, declared_names
from mb_assets.engine.publishing import published_for, published_results
from mb_assets.engine.reports.figure_files import figure_file
from mb_assets.engine.reports.files import is_report
from mb_assets.errors import InputError
from mb_assets.web.adding import form_behind
from mb_assets.web.cards import Card, card_of, progress_of
from mb_assets.web.jobs import draw_key_figure
from mb_assets.web.site import Site, see


class DatasetPages:
    """Starlette runs the plain functions in threads, so no reading of files holds up the rest."""

    def __init__(self, site: Site) -> None:
        self._site, self._project = site, site.project
        self._launching, self._drawing = Lock(), Lock()

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/", self._home),
            Route("/datasets/{name}", self._dataset),
            Route("/datasets/{name}/figure.png", self._figure),
            Route("/datasets/{name}/run", self._follow),
            Route("/datasets/{name}/run", self._run, methods=["POST"]),
            Route("/datasets/{name}/stop", self._stop, methods=["POST"]),
        ]

    def _home(self, request: Request) -> Response:
        project, names = self._project, declared_names(self._project)
        published = published_results(project)
        names.sort(key=lambda name: -dataset_file(project, name).stat().st_mtime)
        return self._site.page(
            "home.html",
            cards=[card_of(project, self._site.runs, n, published.get(n, {})) for n in names],
            examples=[
                (dataset, dataset.source.is_at_hand(project))
                for dataset in project.listed
                if dataset.name not in names
            ],
        )

    def _card(self, request: Request) -> Card:
        project, name = self._project, request.path_params["name"]
        if name not in (*declared_names(project), *project.built_in):
            raise HTTPException(404, f"There is no dataset {name!r}.")
        return card_of(project, self._site.runs, name, published_for(project, name))

    def _dataset(self, request: Request) -> Response:
        return self._page(self._card(request))

    def _follow(self, request: Request) -> Response:
        """The dataset's page until its run has ended well, and then the report."""
        card = self._card(request)
        if card.state == "up to date" and card.report:
            return see(f"{REPORTS_ROUTE}/{card.name}.html")
        return self._page(card)

    def _page(self, card: Card) -> Response:
        progress = None
        if card.run and card.is_running:
            with suppress(InputError):  # The run will say what is wrong with the settings.
                progress = progress_of(self._project, card.name, card.run)
        return self._site.page(
            "dataset.html",
            card=card,
            progress=progress,
            has_form=form_behind(self._project, card.name) is not None,
            settings=dataset_file(self._project, card.name),
        )

    async def _figure(self, request: Request) -> Response:
        name = request.path_params["name"]
        results = await to_thread.run_sync(published_for, self._project, name)
        report = next(filter(is_report, results.values()), None)
        file = report and figure_file(self._project, report)
        if file and not file.is_file():
            async with self._drawing:
                file = await self._site.work(draw_key_figure, name)
        if not file:
            raise HTTPException(404, "The dataset has no key figure.")
        return FileResponse(file, headers={"Cache-Control": "no-cache"})

    async def _run(self, request: Request) -> Response:
        async with self._launching:
            card = await to_thread.run_sync(self._card, request)
            if not card.is_running:
                dataset = await to_thread.run_sync(declare, self._project, card.name)
                await self._site.runs.launch(self._project.kind_of(dataset), card.name)
        return see(f"/datasets/{card.name}/run")

    async def _stop(self, request: Request) -> Response:
        card = await to_thread.run_sync(self._card, request)
        if card.run and card.run.can_be_stopped:
            await self._site.runs.stop(card.run)
        return see(f"/datasets/{card.name}")
