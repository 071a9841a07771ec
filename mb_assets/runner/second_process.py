"""Starting and ending the process that computes a run's steps. `__main__.py` is its program."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe

_SECONDS_TO_TIDY_UP = 2


class SecondProcess:
    """It can be started again after `close`."""

    def __init__(self) -> None:
        self._channel: Connection | None = None
        self._ending = ExitStack()

    def start(self) -> Connection | None:
        """The channel to the process, which need not have loaded yet; None if none can start."""
        if self._channel is None:
            # Some sandboxes allow no further process.
            with suppress(OSError):
                self._channel = self._launch()
        return self._channel

    def close(self) -> None:
        self._channel = None
        self._ending.close()

    def _launch(self) -> Connection:
        channel, its_channel = Pipe()
        # The system closes our end however we stop, and the process and its workers then exit.
        its_lifeline, lifeline = Pipe(duplex=False)
        for end in (channel, lifeline):
            self._ending.enter_context(end)
        ends = its_channel.fileno(), its_lifeline.fileno()
        # Ctrl-C reaches the whole process group, and it is for the run to answer.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with its_channel, its_lifeline:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __package__, *map(str, ends)],
                    stdin=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    pass_fds=ends,
                )
            self._ending.callback(_end, process)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        return channel


def _end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(_SECONDS_TO_TIDY_UP)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
