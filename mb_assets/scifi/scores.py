"""Scores of held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata

from mb_assets.scifi.scaling import fit_scale

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class HeldOut:
    """Predictions for every sample, each from a model that never saw its unit, and their scores.

    Scores are keyed ``r2``; classes add ``balanced_accuracy``, ``accuracy``, ``log_loss`` and
    ``auroc``. A score that a fold cannot define, such as R² of a constant, is NaN.
    """

    predictions: np.ndarray
    """(samples, outputs) In the target's units; for classes, probabilities in sorted order."""
    fold_scores: list[dict[str, float]]
    pooled: dict[str, float]


def score_held_out(
    y: Any,
    predictions: np.ndarray,
    folds: np.ndarray,
    *,
    categorical: bool = False,
    target_scaling: str | Sequence[Any] = "separate",
) -> HeldOut:
    """Score held-out predictions fold by fold, and pooled.

    Parameters
    ----------
    y : (samples,) or (samples, outputs) array
        Numbers with NaN where missing, or classes if `categorical`.
    predictions : array shaped like `y`, or (samples, classes) probabilities
    folds : (samples,) array of fold numbers from 0
    target_scaling
        As in `SCiFI`. It sets each output's weight in R².
    """
    predictions = np.asarray(predictions, float).reshape(len(folds), -1)
    if categorical:
        classes, codes = np.unique(np.ravel(y), return_inverse=True)
        truth, spread = np.eye(len(classes))[codes], np.ones(1)
    else:
        truth = np.asarray(y, float).reshape(len(folds), -1)
        spread = fit_scale(truth, target_scaling).spread

    def scores(rows: np.ndarray) -> dict[str, float]:
        found = {"r2": r_squared(truth[rows] / spread, predictions[rows] / spread)}
        return found | class_scores(truth[rows], predictions[rows]) if categorical else found

    by_fold = [scores(folds == fold) for fold in range(folds.max() + 1)]
    return HeldOut(predictions, by_fold, scores(np.arange(len(folds))))


def r_squared(truth: np.ndarray, predictions: np.ndarray) -> float:
    """1 - squared error / squared deviation from each output's mean, both summed over outputs.

    NaN in the (samples, outputs) `truth` is left out. On one-hot classes and probabilities this
    is the Brier skill score.
    """
    deviation = np.nansum((truth - fit_scale(truth).center) ** 2)
    if deviation <= 1e-20 * np.nansum(truth**2):
        return np.nan
    error = np.where(np.isnan(truth), 0, truth - predictions) ** 2
    return float(1 - error.sum() / deviation)


def class_scores(truth: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Scores from one-hot `truth`. Recall and AUROC (one against the rest) average its classes."""
    sizes = truth.sum(axis=0)
    present = sizes > 0
    hits = truth * (probabilities.argmax(axis=1)[:, None] == np.arange(len(sizes)))
    wins = (rankdata(probabilities, axis=0) * truth).sum(axis=0) - sizes * (sizes + 1) / 2
    pairs = sizes * (len(truth) - sizes)
    of_truth = np.maximum((probabilities * truth).sum(axis=1), _LEAST_PROBABILITY)
    return {
        "balanced_accuracy": float(np.mean(hits.sum(axis=0)[present] / sizes[present])),
        "accuracy": float(hits.sum() / len(truth)),
        "log_loss": float(-np.log(of_truth).mean()),
        "auroc": float(np.mean(wins[present] / pairs[present])) if pairs.any() else np.nan,
    }
