import numpy as np
import pytest

from mb_assets import DeepToA
from mb_assets.deeptoa.profiles import Examples, Profiles
from mb_assets.sources.biomes import simulate_biomes


@pytest.fixture(scope="session")
def simulated():
    return simulate_biomes(seed=0)


@pytest.fixture(scope="session")
def examples(simulated):
    profiles = Profiles.from_tables(simulated.taxa, simulated.interpro)
    return Examples(profiles, np.array(simulated.labels), np.array(simulated.studies))


@pytest.fixture(scope="session")
def fitted(simulated):
    return DeepToA(random_state=0).fit(
        simulated.taxa, simulated.labels, groups=simulated.studies, interpro=simulated.interpro
    )
