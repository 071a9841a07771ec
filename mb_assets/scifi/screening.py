"""Narrowing a wide table to the features that are worth a place in the search."""

import numpy as np

from mb_assets.scifi.problem import Problem
from mb_assets.scifi.recipe import Recipe

_FEWEST, _MOST = 256, 1024
_ABUNDANT_SHARE = 0.25


def screen(problem: Problem, recipe: Recipe) -> np.ndarray:
    """Choose each member's candidate columns, at a cost that follows the non-zeros.

    A quarter of the places go to the columns that vary most, since those move any sum that they
    join. The rest go to the strongest correlations between root abundance and the targets
    (Fan and Lv 2008). Each member judges these on its own training samples, so its validation
    stays honest.

    Returns
    -------
    (members, columns) boolean array
    """
    n_samples, n_columns = problem.abundances.shape
    places = recipe.max_features
    if places == "auto":
        places = min(max(n_samples, _FEWEST), _MOST) if recipe.gate else None
    if places is None or n_columns <= int(places):
        return np.ones((len(problem.training), n_columns), bool)

    table = problem.abundances.T.astype(float)
    variance = table.power(2).mean(axis=1) - table.mean(axis=1) ** 2
    abundant = np.argsort(-variance, kind="stable")[: int(int(places) * _ABUNDANT_SHARE)]
    roots = table.sqrt()
    candidates = np.zeros((len(problem.training), n_columns), bool)
    for member, training in enumerate(problem.training):
        weights = problem.observed & training[:, None]
        means = (problem.targets * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
        covariance = roots @ ((problem.targets - means) * weights)
        spread = table @ training - (roots @ training) ** 2 / training.sum()
        strength = (covariance**2).sum(axis=1) / np.where(spread > 0, spread, np.inf)
        strength[abundant] = np.inf
        candidates[member, np.argsort(-strength, kind="stable")[: int(places)]] = True
    return candidates
