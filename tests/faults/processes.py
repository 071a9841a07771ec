"""`mb` as a real process that can be killed. It is forked from one that has done the imports."""

import itertools
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from tempfile import NamedTemporaryFile

import psutil

from mb_assets.cli import run_command
from mb_assets.function.kind import FUNCTION
from tests.conftest import Outcome

FILE_CHANGES = {"os.rename", "os.symlink", "os.remove", "os.mkdir", "shutil.copyfile"}

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        "matplotlib.backends.backend_pdf",
        "matplotlib.backends.backend_svg",
        "mb_assets.cli.updating",
        "mb_assets.cli.progress",
        "mb_assets.defs.assets",
        *(step.compute.split(":")[0] for step in FUNCTION.steps),
    ]
)


def _main(home, arguments, log, changes, last_commit, fatal_change, environment):
    os.environ.update(environment, MB_HOME=home)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    numbers = itertools.count(1)

    def count_changes(event, details):
        if event in FILE_CHANGES and any(str(path).startswith(home) for path in details):
            changes.value = next(numbers)
            if event == "os.rename" and str(details[1]).endswith("/latest"):
                last_commit.value = changes.value
            if changes.value == fatal_change:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_changes)
    sys.exit(run_command(arguments))


class Process:
    """With `fatal_change`, it is killed just before it changes a file for that many times."""

    def __init__(self, home, *arguments, fatal_change=None, **environment):
        self._log = NamedTemporaryFile("r", encoding="utf-8")  # noqa: SIM115
        counts = self.changes, self.last_commit = _FORKS.RawValue("i"), _FORKS.RawValue("i")
        details = str(home), arguments, self._log.name, *counts, fatal_change, environment
        self._process = _FORKS.Process(target=_main, args=details)
        self._cpu_seconds = 0
        self._process.start()

    def is_running_after(self, seconds):
        self._process.join(seconds)
        return self._process.is_alive()

    def wait_until(self, condition):
        """Whether the condition came true while it ran."""
        while self.is_running_after(0.002):
            if condition():
                return True
        return False

    def cpu_seconds(self):
        """Unlike the time on the clock, this marks the same point on a busy machine."""
        with suppress(psutil.NoSuchProcess):
            self._cpu_seconds = sum(psutil.Process(self._process.pid).cpu_times()[:2])
        return self._cpu_seconds

    def family(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def send(self, number):
        os.kill(self._process.pid, number)

    def outcome(self):
        hung = self.is_running_after(300)
        self._process.kill()
        with self._log:
            text = self._log.read()
        assert not hung, text
        return Outcome(self._process.exitcode, text, text)
