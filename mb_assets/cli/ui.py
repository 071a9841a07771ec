"""`mb ui`."""

import os
import signal
import socket
import subprocess
import sys
from argparse import Namespace

from mb_assets.cli.terminal import say
from mb_assets.defs.instance import CODE_LOCATION, open_instance
from mb_assets.errors import InputError
from mb_assets.pipeline.publishing import publish
from mb_assets.workspace import Workspace

_HOST = "127.0.0.1"


def ui(options: Namespace) -> None:
    try:
        socket.create_server((_HOST, options.port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot use port {options.port} ({error}). Try another --port.") from None
    workspace = Workspace.open()
    with open_instance(workspace):
        publish(workspace)
    say(f"Starting Dagster at http://{_HOST}:{options.port} for {workspace.root}. Ctrl-C stops it.")

    # Dagster stops its children only on SIGINT, which a shell's `&` sets to be ignored. A child
    # inherits an ignored signal but not a handler, so set the handlers before it starts.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    server = subprocess.Popen(
        [
            *(sys.executable, "-m", "dagster", "dev", "--log-level", "warning"),
            *("--host", _HOST, "--port", str(options.port), "--workspace", str(CODE_LOCATION)),
        ],
        env=os.environ
        | {"MB_HOME": str(workspace.root), "DAGSTER_HOME": str(workspace.dagster_home)},
    )
    try:
        status = server.wait()
    except KeyboardInterrupt:
        server.send_signal(signal.SIGINT)
        server.wait()
        return
    if status:
        raise InputError(f"Dagster stopped with status {status}. Its messages above say why.")
