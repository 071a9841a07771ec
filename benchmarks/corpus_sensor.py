"""Time ticks of the MGnify sensor for a dataset that follows 6,000 invented studies.

    python -m benchmarks.corpus_sensor [--studies 6000]

The service is the tests' server on loopback, in this process, so the times hold its work and no
network's delay. A tick makes one request, which it gives up on after 15 s of silence.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from mb_assets.cli import run_command
from mb_assets.defs.definitions import defs
from mb_assets.defs.instance import open_instance
from mb_assets.defs.mgnify import mgnify_sensor
from mb_assets.defs.resources import Platform
from mb_assets.pipeline.publishing import publish
from mb_assets.workspace import Workspace
from tests.mgnify.server import SOIL, Mgnify


@contextmanager
def timed(name: str, server: Mgnify) -> Iterator[None]:
    server.requests.clear()
    started, cpu = time.perf_counter(), time.process_time()
    yield
    seconds = f"{time.perf_counter() - started:.2f} s ({time.process_time() - cpu:.2f} s of CPU)"
    print(f"{name}: {seconds}, {len(server.requests)} requests", flush=True)


def measure(server: Mgnify, n_studies: int) -> None:
    studies = [server.publish(number) for number in range(1, n_studies + 1)]
    run_command(["add", "timed", "--mgnify", SOIL])
    workspace = Workspace.open()
    with open_instance(workspace) as instance:

        def tick(name: str) -> None:
            context = dg.build_sensor_context(
                instance_ref=instance.get_ref(),
                resources={"platform": Platform()},
                definitions=defs,
            )
            with context, timed(f"Tick, {name}", server):
                mgnify_sensor.evaluate_tick(context)

        tick("before the first fetch")
        with timed("First fetch and corpus", server):
            run_command(["run", "timed", "--asset", "corpus"])
        with timed("A later publish", server):
            publish(workspace)
        tick("no news")
        server.touch(*studies[:50])
        tick("50 studies updated")
        server.touch(*studies)
        tick("every study updated")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=6000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Mgnify() as server:
        os.environ.update(MB_HOME=home, MB_MGNIFY_URL=server.url)
        measure(server, options.studies)
