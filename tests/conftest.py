import io
import os
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomlkit
from hypothesis import settings

from mb_assets.cli import run_command
from mb_assets.collector import collect_rarely
from mb_assets.engine.dataset_files import dataset_file, declare
from mb_assets.registry import KINDS, open_project
from mb_assets.warehouse.connections import connect

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
collect_rarely()  # As `mb` does, which most tests run in this process.

BUILT_IN = {dataset.name: dataset for kind in KINDS for dataset in kind.built_in}
STEPS = [step for kind in KINDS for step in kind.steps]

# Absolute, since tests change their working folder.
REAL_DATA = Path(data).expanduser().resolve() if (data := os.environ.get("MB_DATA")) else None


@pytest.fixture(scope="session")
def shared_data():
    if REAL_DATA is None:
        pytest.skip("needs real data, and MB_DATA is not set (see docs/real-data.md)")
    if not REAL_DATA.is_dir():
        pytest.skip(f"needs real data, and MB_DATA names no folder: {REAL_DATA}")
    return REAL_DATA


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """Keep every test, and every process that it starts, off the network and the user's files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MB_HOME", str(tmp_path_factory.mktemp("home")))
        # Even an empty mirror stops every download.
        mirror = REAL_DATA / "published" if REAL_DATA else tmp_path_factory.mktemp("mirror")
        patch.setenv("MB_MIRROR", str(mirror))
        patch.setenv("MB_MGNIFY_URL", "http://127.0.0.1:9/")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MB_DASK", raising=False)
        patch.setenv("MB_CORES", "1")  # The tests share the cores among themselves.
        patch.delenv("MB_DEVICE", raising=False)
        patch.setenv("CUDA_VISIBLE_DEVICES", "")  # A GPU rounds otherwise, and has `make gpu`.
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Command:
    """`mb`, run in this process so that torch and Dagster are imported only once."""

    def __init__(self, home):
        self.home = home

    def attempt(self, *arguments):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setenv("MB_HOME", str(self.home))
            status = run_command([str(argument) for argument in arguments])
        out.seek(0)
        return Outcome(status, out.read(), err.getvalue())

    def __call__(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    def rows(self, query):
        with connect(open_project(self.home)) as connection:
            return connection.execute(query).fetchall()

    def configure(self, name, section, **settings):
        """Edit a dataset's file as a user would."""
        workspace = open_project(self.home)
        declare(workspace, name)
        file = dataset_file(workspace, name)
        document = tomlkit.parse(file.read_text())
        document.setdefault(section, {}).update(settings)
        file.write_text(tomlkit.dumps(document))


@pytest.fixture
def mb(tmp_path):
    return Command(tmp_path / "workspace")
