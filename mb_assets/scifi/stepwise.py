"""Groups built one member at a time, by least squares. They suit a signal in a few features."""

import numpy as np
from scipy import linalg

from mb_assets import _core
from mb_assets.scifi.head import LOG_OFFSET

# A member must raise twice the log-likelihood by this times the logarithm of the number of
# features. The best of that many useless ones reaches about 2.
_MEMBER_PRICE = 1.5


def stepwise_groups(
    values: np.ndarray,
    targets: np.ndarray,
    known: np.ndarray,
    *,
    logs: bool,
    n_groups: int,
    n_searched: int,
    most_members: int,
    most_groups: int,
) -> list[tuple[np.ndarray, float]]:
    """Least squares of the targets on the covariates and the groups' sums, or their logarithms.

    Parameters
    ----------
    values : (samples, features) array
    targets : (samples, targets) array
    known : (samples, any) array
        The covariates and a constant.
    n_searched : int
        The number of features from which these were screened.

    Returns
    -------
    Labels and their cost: first with the number of groups that pays, up to `most_groups`, and then
    with 1 to `n_groups`. The cost is minus twice the log-likelihood, and the prices of the members
    and the groups.
    """
    prices = _MEMBER_PRICE * np.log(max(n_searched, 10)), 2 * np.log(len(values))
    return _core.stepwise_groups(
        np.ascontiguousarray(values, np.float32),
        np.ascontiguousarray(targets.T, np.float32),
        orthonormal(known.T),
        LOG_OFFSET if logs else None,
        (*prices, most_members, most_groups),
        n_groups,
    )


def orthonormal(rows: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span the given ones."""
    return np.ascontiguousarray(linalg.orth(rows.T, 1e-5).T, np.float32)
