"""The three-regime simulation of the SCiFI paper (Schmitt et al., Methods, equations 6 to 9)."""

import numpy as np

from mb_assets.errors import InputError

_GROUP_PATTERN = (0, 1, 1, 1, 2, 2, 2, 2, 2, 2)
_SLOPES = np.array([[0.1, 1.0, 1.0], [1.0, -0.5, -0.1], [-1.0, 0.1, -1.0]])
_MEAN_SUM = 0.6
_NOISE = 0.02


def simulate_regimes(
    n_samples: int, n_species: int, *, random_state: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Simulate a function that is linear in three group sums, with slopes that switch by regime.

    Abundances are uniform on [0, 1], and the groups hold species in shares 1:3:6. Each group's
    sum ``G`` is scaled to mean 0.6 and deviation 1. The function is ``a . G`` plus normal noise
    of deviation 0.02, where ``a`` is (-1, 0.1, -1) when the first sum is below its median, and
    otherwise (0.1, 1, 1) or (1, -0.5, -0.1) as the second is above or below its own.

    Returns
    -------
    X : (n_samples, n_species) array
    y : (n_samples,) array
    true_labels : (n_species,) array
        The planted group of each species, from 0.
    """
    if n_samples < 2 or n_species < 5:
        raise InputError("The three-regime simulation needs at least 2 samples and 5 species.")
    rng = np.random.default_rng(random_state)
    labels = np.resize(_GROUP_PATTERN, n_species)
    abundances = rng.uniform(size=(n_samples, n_species))
    sums = abundances @ np.eye(3)[labels]
    sums = (sums - sums.mean(axis=0)) / sums.std(axis=0) + _MEAN_SUM
    high = sums > np.median(sums, axis=0)
    regime = np.where(high[:, 0], np.where(high[:, 1], 0, 1), 2)
    function = (_SLOPES[regime] * sums).sum(axis=1)
    return abundances, function + rng.normal(scale=_NOISE, size=n_samples), labels
