from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """Keep every test, and every process that it starts, off the network and the user's files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MB_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("MB_MIRROR", str(SHARED_DATA / "published"))
        patch.setenv("MB_MGNIFY_URL", "http://127.0.0.1:9/")
        yield
