"""Which members can be named in a paper: those that keep being chosen, and that the data back."""

import numpy as np
from scipy import sparse

from mb_assets.scifi.maps import Map

_LEAST_SUPPORT = 0.8
# In squared standard errors.
_CLEAR_WORTH = 6.0
# Added to twice the logarithm of the number of features, this is about Bonferroni's 5% bound.
_CLEAR_ASSOCIATION = 4.0


def core_members(
    fitted: Map, values: sparse.csc_array, labels: np.ndarray, support: np.ndarray
) -> np.ndarray:
    """(columns,) True for a well-supported member without which the fit is worse.

    Either it is clearly worse, or the member also follows the target on its own, beyond what the
    search of so many features would turn up. The second admits a guild whose members can stand in
    for each other. Support alone would pass a feature that fits the noise of these samples, since
    the inner fits share most of them.
    """
    problem, core = fitted.problem, support >= _LEAST_SUPPORT
    known = np.column_stack([np.ones(len(problem.units)), problem.covariates[:, fitted.covariates]])
    known = np.c_[known, problem.cohort_columns]
    inverse = np.linalg.pinv(known)
    targets = problem.directions - known @ (inverse @ problem.directions)
    noise, spread = (_Variance(each, problem.units) for each in (fitted.residuals, targets))
    clear_association = 2 * np.log(max(len(problem.copies), len(labels))) + _CLEAR_ASSOCIATION
    error = fitted.squared_error(fitted.inputs)
    for column, own in zip(np.flatnonzero(core), values[:, core].toarray().T, strict=True):
        group = labels[column]
        inputs, rest = fitted.inputs.copy(), np.maximum(fitted.sums[-1, :, group] - own, 0)
        inputs[:, group] = _stand_in(inputs[:, group], rest, fitted.form.offset)
        own = own - known @ (inverse @ own)
        own /= max(np.linalg.norm(own), 1e-30)
        worth = (fitted.squared_error(inputs) - error) / noise.along(own)
        association = np.sum((own @ targets) ** 2) / spread.along(own)
        core[column] = worth > (0 if association > clear_association else _CLEAR_WORTH)
    return core


def _stand_in(standardised: np.ndarray, rest: np.ndarray, offset: float) -> np.ndarray:
    """The best straight-line guess of a group's input from the sum of its other members."""
    if not rest.any():
        return np.zeros_like(standardised)
    rest = np.log(rest / rest.mean() + offset) if offset else rest / rest.mean()
    rest -= rest.mean()
    return rest * (rest @ standardised) / max(rest @ rest, 1e-12)


class _Variance:
    """Of (samples, outputs) errors in their main direction, where replicates may share them."""

    def __init__(self, errors: np.ndarray, units: np.ndarray) -> None:
        self._units, self._sizes = units, np.bincount(units)
        errors = errors - errors.mean(axis=0)
        by_unit = np.column_stack([np.bincount(units, column) for column in errors.T])
        self._alone = max(np.linalg.norm(errors, 2) ** 2 / len(units), 1e-12)
        self._shared = max(np.linalg.norm(by_unit, 2) ** 2 / len(units), self._alone)

    def along(self, direction: np.ndarray) -> float:
        """Shared errors count as far as a unit's samples share this unit vector (Moulton 1986)."""
        between = np.sum(np.bincount(self._units, direction) ** 2 / self._sizes)
        return float(self._alone + between * (self._shared - self._alone))
