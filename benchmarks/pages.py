"""Processor time of each page that `mb ui` serves, at three sizes.

    python benchmarks/pages.py CASE...

datasets  the home page and a dataset's, in workspaces of 1, 10 and 100 finished datasets
tables    the steps of "Add data" and "Classify", on simulated tables

The server and its heavy work run in this process. Each figure is the median of three visits, which
leaves out the imports of the first.
"""

import argparse
import asyncio
import shutil
import statistics
import tempfile
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import dagster as dg
import httpx
from anyio import to_thread
from commands import REPEATS, SHAPES, measure, write_survey
from starlette.responses import Response

from mb_assets.defs.instance import open_instance
from mb_assets.defs.runs import Runs
from mb_assets.engine.dataset_files import dataset_file, declared_names, load_dataset
from mb_assets.engine.freshness import latest_results
from mb_assets.engine.publishing import update_catalog
from mb_assets.registry import open_project
from mb_assets.warehouse.store import Store
from mb_assets.web.app import site_app
from mb_assets.web.drafts import Draft
from mb_assets.web.site import Site

ADDRESS = "http://127.0.0.1:3000"
N_DATASETS = (1, 10, 100)
FIRST = "survey"


@asynccontextmanager
async def browsing(project):
    """A client of the site, and Dagster's records of runs. Dagster's own pages are left out."""
    with open_instance(project) as instance:
        site = Site(project, Runs(instance, project, Response()), to_thread.run_sync)
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(site_app(site, Response())),
            base_url=ADDRESS,
            headers={"Origin": ADDRESS},
            follow_redirects=True,
        ) as client:
            yield client, instance


async def timed(label, visit):
    seconds = []
    for _ in range(REPEATS):
        started = time.process_time()
        response = await visit()
        seconds.append(time.process_time() - started)
        response.raise_for_status()
    print(f"{statistics.median(seconds):7.3f} s  {label}", flush=True)
    return response


def add_copy(project, instance, name):
    """The first dataset under another name, with its results, its report and a finished run."""
    shutil.copy(dataset_file(project, FIRST), dataset_file(project, name))
    shutil.copy(project.report(FIRST), project.report(name))
    for asset, result in latest_results(project, load_dataset(project, FIRST)).items():
        folder = shutil.copytree(result.folder, project.store / asset / name / result.folder.name)
        Store(project).commit(folder, result.record.model_copy(update={"partition": name}))
    tags = {"dagster/partition": name}
    instance.add_run(dg.DagsterRun("copy", tags=tags, status=dg.DagsterRunStatus.SUCCESS))


async def with_figures(client, names):
    for name in names:
        (await client.get(f"/datasets/{name}/figure.png")).raise_for_status()
    return await client.get("/")


async def datasets(folder):
    write_survey(folder, *SHAPES["function"][0])
    home, files = folder / "workspace", [folder / "table.tsv", "--metadata", folder / "samples.csv"]
    measure(home, ["add", FIRST, *files, "--unit", "site", "--target", "rate"])
    measure(home, ["run"])
    project = open_project(home)
    async with browsing(project) as (client, instance):
        for n_datasets in N_DATASETS:
            for number in range(len(declared_names(project)), n_datasets):
                add_copy(project, instance, f"copy-{number}")
            # Without the manifest, all the copies are published at once.
            (project.store / "published.json").unlink()
            update_catalog(project)
            time.sleep(2)  # Until then, the digests of new files are not remembered.
            print(f"{n_datasets} datasets")
            page = await timed("home", partial(client.get, "/"))
            assert page.text.count("Up to date") == n_datasets
            names = declared_names(project)
            await timed("home, with every figure", partial(with_figures, client, names))
            await timed("a dataset's page", partial(client.get, f"/datasets/{FIRST}"))


async def submit(client, project, address, files=None, **answers):
    response = await client.post(address, data=answers, files=files)
    stop = Draft.find(project, response.url.path.rpartition("/")[2]).load().stop
    assert not stop, stop
    return response


async def tables(folder):
    project = open_project(folder / "workspace")
    async with browsing(project) as (client, _):
        send = partial(submit, client, project)
        for n_samples, n_taxa in SHAPES["biome"]:
            print(f"{n_samples:,} samples x {n_taxa:,} taxa, simulated")
            write_survey(folder, n_samples, n_taxa)
            table = {"table": ("table.tsv", (folder / "table.tsv").read_bytes())}
            sheet = {"metadata": ("samples.csv", (folder / "samples.csv").read_bytes())}
            form = await timed("add: read", partial(send, "/add", table | sheet, action="read"))
            check = partial(send, form.url.path, action="check", unit="site")
            await timed("add: check a target", partial(check, targets="rate"))
            await timed("add: check a label", partial(check, kind="biome", label="habitat"))
            await timed("classify", partial(send, "/classify", table, action="classify"))


if __name__ == "__main__":
    cases = {"datasets": datasets, "tables": tables}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", choices=cases)
    for case in parser.parse_args().cases:
        with tempfile.TemporaryDirectory() as temporary:
            asyncio.run(cases[case](Path(temporary)))
