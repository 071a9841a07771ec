"""`mb ui` with the real webserver and daemon."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, Request, build_opener

from mb_assets.defs.instance import open_instance
from mb_assets.workspace import Workspace

PARTITIONS = (
    '{ assetNodeOrError(assetKey: {path: ["raw_tables"]}) { ... on AssetNode { partitionKeys } } }'
)
LAUNCH = """mutation { launchRun(executionParams: {
    selector: {
        repositoryLocationName: "mb-assets", repositoryName: "__repository__",
        jobName: "__ASSET_JOB",
        assetSelection: [{path: ["raw_tables"]}, {path: ["feature_table"]}]
    }
    executionMetadata: {tags: [{key: "dagster/partition", value: "study"}]}
}) { ... on LaunchRunSuccess { run { runId } } } }"""


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, KeyError):
            if value := condition():
                return value
        time.sleep(0.5)
    raise TimeoutError


@contextmanager
def serving(home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def query(text):
        body, headers = json.dumps({"query": text}).encode(), {"Content-Type": "application/json"}
        request = Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)["data"]

    # The trap ignores SIGINT, as a shell does for a command that it starts with `&`.
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "-", sys.executable, "-m", "mb_assets", "ui"]
    with subprocess.Popen(
        [*command, "--port", str(port)],
        env=os.environ | {"MB_HOME": str(home)},
        start_new_session=True,
    ) as process:
        try:
            yield query
            process.terminate()
            assert process.wait(timeout=120) == 0
            socket.create_server(("127.0.0.1", port)).close()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_dataset_added_to_a_running_ui_can_be_materialised(mb, study):
    with serving(mb.home) as query:

        def partitions():
            return query(PARTITIONS)["assetNodeOrError"]["partitionKeys"]

        assert "gut-butyrate" in eventually(partitions)
        study.add(mb)
        eventually(lambda: "study" in partitions())
        run_id = query(LAUNCH)["launchRun"]["run"]["runId"]
        status = f'{{ runOrError(runId: "{run_id}") {{ ... on Run {{ status }} }} }}'
        eventually(lambda: query(status)["runOrError"]["status"] in ("SUCCESS", "FAILURE"))
        assert mb.rows("SELECT asset, run_id FROM lineage ORDER BY materialised_at") == [
            ("raw_tables", run_id),
            ("feature_table", run_id),
        ]
    with open_instance(Workspace.open(mb.home)) as instance:
        assert instance.get_run_by_id(run_id).is_success


def test_a_port_in_use_gets_a_message(mb):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in mb.attempt("ui", "--port", taken.getsockname()[1]).err
