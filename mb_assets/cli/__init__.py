"""The `mb` command. Each subcommand's module is imported only when it is called."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from mb_assets.cli.arguments import build_parser
from mb_assets.collector import collect_rarely
from mb_assets.disk import fullness_explained
from mb_assets.errors import InputError
from mb_assets.memory import exhaustion_explained
from mb_assets.terminal import warn
from mb_assets.workspace import home

_KILLED_BY = 128


def run_command(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    parser = build_parser()
    options = parser.parse_args(arguments or ["--help"])
    try:
        with exhaustion_explained(), fullness_explained(home()):
            resolve_name(f"mb_assets.cli.{options.command}")(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all that it wants. Python would report the flush that it makes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _KILLED_BY + signal.SIGPIPE
    except (InputError, OSError) as error:
        warn(f"mb: {error}")
        return 1
    except KeyboardInterrupt:
        warn("mb: Interrupted. Published results are as they were.")
        return _KILLED_BY + signal.SIGINT
    return 0


def _allow_any_text() -> None:
    """In an ASCII locale, Python can neither print nor open a name such as Rhône."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # Only a new interpreter can change this. The processes that it starts inherit it.
        arguments = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    _allow_any_text()
    collect_rarely()
    status = run_command(sys.argv[1:])
    gc.freeze()  # Or the exit would begin with a whole collection.
    sys.exit(status)
