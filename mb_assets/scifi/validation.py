"""Inner validation: every member is judged on the units that it never trained on."""

from dataclasses import dataclass

import numpy as np

from mb_assets.scifi.problem import Problem

# Errors beyond this many standard deviations count linearly, so no outlier makes a choice.
HUBER_DELTA = 1.5
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Validation:
    """The out-of-fold performance of one ensemble."""

    unit_losses: np.ndarray
    """(units,) The loss of the mean prediction of the members that left a unit out."""
    member_losses: np.ndarray
    """(members,) Each member's mean loss on its own fold."""

    @property
    def loss(self) -> float:
        return float(self.unit_losses.sum())

    def lead_over(self, other: "Validation") -> float:
        """By how many standard errors this loss is the lower, paired over units."""
        gains = other.unit_losses - self.unit_losses
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        return float(gains.mean() / max(error, 1e-12))


def validate(problem: Problem, predictions: np.ndarray) -> Validation:
    """Score (members, samples, outputs) predictions on each member's validation fold."""
    predictions = np.clip(predictions, problem.targets.min(axis=0), problem.targets.max(axis=0))
    left_out = ~problem.training
    pooled = (predictions * left_out[:, :, None]).sum(axis=0) / left_out.sum(axis=0)[:, None]
    return Validation(
        unit_losses=np.bincount(problem.units, _losses(problem, pooled)),
        member_losses=(_losses(problem, predictions) * left_out).sum(axis=1) / left_out.sum(axis=1),
    )


def validate_mean(problem: Problem) -> Validation:
    """The performance of predicting the mean."""
    mean = problem.targets.sum(axis=0) / np.maximum(problem.observed.sum(axis=0), 1)
    return validate(problem, np.broadcast_to(mean, (*problem.training.shape, len(mean))))


def _losses(problem: Problem, predictions: np.ndarray) -> np.ndarray:
    """Each sample's cross-entropy, or its Huber loss averaged over the outputs."""
    if problem.categorical:
        return -np.log(np.maximum((predictions * problem.targets).sum(axis=-1), _LEAST_PROBABILITY))
    errors = np.abs(predictions - problem.targets) * problem.observed
    bounded = np.minimum(errors, HUBER_DELTA)
    return (bounded * (2 * errors - bounded)).mean(axis=-1)
