"""From least-squares scores to class probabilities, by a logistic regression on held-out scores."""

import numpy as np

from mb_assets.scifi.head import with_constant
from mb_assets.softmax import softmax

_MOST_DIRECTIONS = 8
_MOST_STEPS = 25
_CONVERGED = 1e-3
_RAREST = 1e-12


def logistic_weights(scores: np.ndarray, classes: np.ndarray, penalty: float) -> np.ndarray:
    """(scores + 1, classes) Slopes and intercepts, from centred scores and one-hot classes.

    Newton's method takes a twentieth of scikit-learn's time at this size, and a fit calls it for
    dozens of maps. The ridge `penalty` applies to the standardised principal components.
    """
    _, sizes, axes = np.linalg.svd(scores, full_matrices=False)
    spreads = sizes[:_MOST_DIRECTIONS] / np.sqrt(len(scores))
    # Scores add up to a constant, which leaves a direction that is only rounding error.
    spreads = spreads[spreads > max(1e-3 * spreads[0], 1e-6)]
    to_components = axes[: len(spreads)].T / spreads
    # The samples run along memory, since NumPy is slow along an axis of two or three.
    design = np.ascontiguousarray(with_constant(scores @ to_components).T)
    offsets = np.log(np.maximum(classes.mean(axis=0, dtype=float), _RAREST))
    weights = np.zeros((classes.shape[1], len(design)))
    penalties = np.tile(np.r_[[penalty] * len(spreads), 1e-6], len(weights))
    own_class = np.kron(np.eye(len(weights)), np.ones((len(design),) * 2))
    for _ in range(_MOST_STEPS):
        probabilities = softmax((weights @ design).T + offsets).T
        flat = (probabilities[:, None] * design).reshape(weights.size, -1)
        curvature = own_class * np.tile(flat @ design.T, len(weights)) - flat @ flat.T
        slope = ((classes.T - probabilities) @ design.T).ravel() - penalties * weights.ravel()
        step = np.linalg.solve(curvature + np.diag(penalties), slope).reshape(weights.shape)
        # A long step can overshoot where a class is rare.
        weights += step / max(np.abs(step).max() / 2, 1)
        if np.abs(step).max() < _CONVERGED:
            break
    return np.vstack([to_components @ weights[:, :-1].T, weights[:, -1] + offsets])
