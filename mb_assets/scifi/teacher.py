"""A dense linear model of the targets, which groups can imitate without picking up the noise.

Choosing members straight from a hundred noisy samples is unstable. The dense model spreads its
weight over all features that tell the same story, and so says more reliably which of them matter.
"""

import numpy as np

from mb_assets import _core
from mb_assets.scifi.tridiagonal import Tridiagonal

# Ridge penalties, as multiples of the variance that the prior gives the predictions.
_PENALTIES = np.geomspace(0.01, 30, 12)
_FEWEST_TREES, _MOST_TREES = 8, 50
# Trees x samples. Past it there are fewer trees, since each is then less noisy.
_TREE_WORK = 15_000
_TRIED_SHARE = 0.15
# A straight line through the trees' steps is flatter than the trend that they follow.
_TREE_GAIN = 1.3


def teacher_slopes(
    values: np.ndarray, gram: np.ndarray, targets: np.ndarray, seed: int
) -> np.ndarray:
    """(features, targets) The mean of the slopes of a ridge regression and of a forest.

    `values` is (samples, features) and `targets` (samples, targets), both centred. `gram` is
    ``values.T @ values``.
    """
    n_samples, n_features = values.shape
    credited = _core.credited_covariances(
        np.ascontiguousarray(values, np.float32),
        np.ascontiguousarray(targets, np.float32),
        int(np.clip(_TREE_WORK // n_samples, _FEWEST_TREES, _MOST_TREES)),
        int(np.ceil(_TRIED_SHARE * n_features)),
        seed,
    ).reshape(n_features, -1)
    forest = credited * n_samples / np.maximum(gram.diagonal(), 1e-9)[:, None]
    return (adaptive_ridge(values, gram, targets) + _TREE_GAIN * forest) / 2


def adaptive_ridge(values: np.ndarray, gram: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Ridge slopes, whose prior spread follows each feature's own covariance with the targets.

    The penalty is the one of highest marginal likelihood.
    """
    n_samples, n_features = values.shape
    cross = values.T @ targets
    spread = np.linalg.norm(cross, axis=1)
    if not (variance := spread**2 @ gram.diagonal() / n_samples):
        return np.zeros_like(cross)
    spread /= np.sqrt(variance)
    # The samples' and the features' inner products have the same spectrum. Take the smaller.
    if by_sample := n_samples < n_features:
        scaled = values * spread
        products, right = scaled @ scaled.T, targets
    else:
        products, right = gram * spread * spread[:, None], cross * spread[:, None]
    ridge = Tridiagonal(products)
    along = ridge.turned(right)
    solutions, determinants = zip(*(ridge.solve(each, along) for each in _PENALTIES), strict=True)
    fitted = np.sum(along * np.array(solutions), axis=(1, 2))
    left = _PENALTIES * fitted if by_sample else (targets**2).sum() - fitted
    complexity = np.array(determinants) - len(products) * np.log(_PENALTIES)
    best = np.argmin(complexity + (n_samples - 1) * np.log(np.maximum(left, 1e-12)))
    solution = ridge.turned(solutions[best], back=True)
    return (scaled.T @ solution if by_sample else solution) * spread[:, None]
