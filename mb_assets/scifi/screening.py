"""Narrowing a wide table to the features that are worth a place in the search."""

import numpy as np
from scipy import sparse

from mb_assets.scifi.problem import Problem

_ABUNDANT_SHARE = 0.25


def shortlists(
    table: sparse.sparray,
    problem: Problem,
    fits: np.ndarray,
    places: int,
    known: np.ndarray | None = None,
    *,
    alike: bool = False,
) -> np.ndarray:
    """Choose each fit's candidate columns, at a cost that follows the non-zeros.

    Each fit judges them on its own training samples (Fan and Lv 2008), so its validation stays
    honest. Of abundances, a quarter of the places go to the columns that vary most, since those
    move any sum that they join, and the rest to the strongest correlations between root abundance
    and the targets. Where members count `alike`, all go to the strongest covariances.

    Parameters
    ----------
    table : (samples, columns) sparse array
    fits : (fits, samples) boolean array
        The samples that each fit trains on.
    known : (samples, any) array, optional
        A constant and covariates. Only what they leave of the targets counts.

    Returns
    -------
    (fits, places) array of rising column numbers
    """
    n_samples, n_columns = table.shape
    if n_columns <= places:
        return np.tile(np.arange(n_columns), (len(fits), 1))
    known = np.ones((n_samples, 1)) if known is None else known
    left = np.zeros((n_samples, len(fits), problem.directions.shape[1]))
    for fit, rows in enumerate(fits):
        targets = problem.directions[rows]
        left[rows, fit] = targets - known[rows] @ np.linalg.lstsq(known[rows], targets)[0]

    columns = table.T.astype(float)
    values = columns if alike else columns.sqrt()
    covariances = (values @ left.reshape(n_samples, -1)).reshape(n_columns, len(fits), -1)
    strength = (covariances**2).sum(axis=2)
    if not alike:
        spread = columns @ fits.T - (values @ fits.T) ** 2 / fits.sum(axis=1)
        strength /= np.where(spread > 0, spread, np.inf)
        variance = columns.power(2).mean(axis=1) - columns.mean(axis=1) ** 2
        strength[np.argsort(-variance, kind="stable")[: int(places * _ABUNDANT_SHARE)]] = np.inf
    return np.array([_strongest(own, places) for own in strength.T])


def _strongest(strength: np.ndarray, places: int) -> np.ndarray:
    """Rising positions. A tie goes to the first."""
    contenders = np.flatnonzero(strength >= np.partition(strength, -places)[-places])
    return np.sort(contenders[np.argsort(-strength[contenders], kind="stable")[:places]])
