"""What the platform adds to a dataset's own computation, under `mb run` and under `mb ui`.

    python benchmarks/overhead.py [DATASET]

The computation is the sum of the steps' own seconds. It comes on top of importing
scikit-learn and Matplotlib, which a script would import too, so that is timed as well.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import httpx

from mb_assets.engine.publishing import published_results
from mb_assets.registry import open_project

MB = (sys.executable, "-m", "mb_assets")
LIBRARIES = "import os, sklearn.ensemble, matplotlib.figure; os._exit(0)"
LAUNCH = """mutation { launchRun(executionParams: {
    selector: {
        repositoryLocationName: "mb-assets", repositoryName: "__repository__",
        jobName: "update_function_dataset"
    }
    executionMetadata: {tags: [{key: "dagster/partition", value: "%s"}]}
}) { ... on LaunchRunSuccess { run { runId } } } }"""
STATUS = '{ runOrError(runId: "%s") { ... on Run { status } } }'
SECONDS_TO_FIND_THE_BUTTON = 10


@contextmanager
def timed(label, home=None, dataset=None):
    started = time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    line = f"{seconds:6.1f} s  {label}"
    if home:
        results = published_results(open_project(home))[dataset].values()
        own = sum(result.record.seconds for result in results)
        line += f": {own:.1f} s in the steps, {seconds - own:.1f} s beside them"
    print(line, flush=True)


def from_the_shell(home, dataset):
    environment = os.environ | {"MB_HOME": home}
    for label, options in (("in a new workspace", []), ("again, forced", ["--force"])):
        with timed(f"mb run, {label}", home, dataset):
            command = [*MB, "run", dataset, *options]
            subprocess.run(command, env=environment, check=True, capture_output=True)


def from_the_ui(home, dataset):
    environment = os.environ | {"MB_HOME": home}
    command = [*MB, "ui", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as ui:
        try:
            with timed("mb ui, until it is ready"):
                address = next(filter(None, (re.search(r"http://[\d.:]+", x) for x in ui.stdout)))
            time.sleep(SECONDS_TO_FIND_THE_BUTTON)
            with httpx.Client(base_url=address[0], trust_env=False, timeout=60) as client:

                def ask(query):
                    return client.post("/graphql", json={"query": query}).json()["data"]

                with timed("a run from the UI", home, dataset):
                    run_id = ask(LAUNCH % dataset)["launchRun"]["run"]["runId"]
                    while (status := ask(STATUS % run_id)["runOrError"]["status"]) != "SUCCESS":
                        assert status != "FAILURE"
                        time.sleep(0.2)
        finally:
            ui.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="simulated-linear")
    dataset = parser.parse_args().dataset
    with timed("importing the libraries"):
        subprocess.run([sys.executable, "-c", LIBRARIES], check=True)
    for measure in (from_the_shell, from_the_ui):
        with tempfile.TemporaryDirectory() as home:
            measure(home, dataset)


if __name__ == "__main__":
    main()
