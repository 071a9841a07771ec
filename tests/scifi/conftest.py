import numpy as np
import pytest


@pytest.fixture(scope="session")
def planted():
    """Simulated: features 0-2 raise the function, 3-5 lower it, and the other six do nothing."""
    rng = np.random.default_rng(0)
    X = rng.gamma(2.0, size=(120, 12))
    y = np.log(X[:, :3].sum(axis=1) / X[:, 3:6].sum(axis=1)) + rng.normal(0, 0.05, 120)
    return X, y


@pytest.fixture(scope="session")
def quick():
    """Settings for tests of bookkeeping, where accuracy is beside the point."""
    return {"n_groups": 2, "n_steps": 60, "n_members": 5, "random_state": 0}
