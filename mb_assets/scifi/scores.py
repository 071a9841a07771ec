"""Scores of held-out predictions, with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from mb_assets.scifi.cohort_folds import FEWEST_SCORED
from mb_assets.scifi.scaling import block_numbers, fit_scale

_LEAST_PROBABILITY = 1e-15
_N_RESAMPLES, _RESAMPLES_AT_ONCE = 1000, 100
# Each fold trains the others' models, so the folds err together. That adds nothing to a score's
# variance if the model is stable, and can double it if not. benchmarks/coverage.py tests this.
_SHARED_VARIANCE = 0.4


@dataclass(frozen=True)
class HeldOut:
    """Predictions for every sample, each from a model that never saw its unit, and their scores.

    Scores are keyed ``r2``; classes add ``balanced_accuracy``, ``accuracy``, ``log_loss`` and
    ``auroc``. A score that a fold cannot define, such as R² of a constant, is NaN.

    Where the folds are cohorts, numbers add ``spearman``, and a pooled score is the mean of the
    cohorts' own. So it never compares samples of two cohorts. One of fewer than five samples has
    no score.
    """

    truth: np.ndarray
    """(samples, outputs) NaN where missing. Classes are one-hot."""
    predictions: np.ndarray
    """(samples, outputs) In the target's units; for classes, probabilities in sorted order."""
    folds: np.ndarray
    units: np.ndarray
    categorical: bool
    spread: np.ndarray
    """(outputs,) The divisors that set each output's weight in R²."""
    target_of: np.ndarray
    """(outputs,) The target of each, from 0. A time series is one, as are all classes."""
    are_cohorts: bool = False
    """Whether each fold is a cohort."""

    def among(self, rows: np.ndarray) -> "HeldOut":
        """The same for some of the samples."""
        folds, units = (
            np.unique(of[rows], return_inverse=True)[1] for of in (self.folds, self.units)
        )
        return replace(
            self,
            truth=self.truth[rows],
            predictions=self.predictions[rows],
            folds=folds,
            units=units,
        )

    @cached_property
    def by_target(self) -> list["HeldOut"]:
        """The same, for each target alone."""
        if not self.target_of.any():
            return [self]
        return [
            replace(
                self,
                truth=self.truth[:, own],
                predictions=self.predictions[:, own],
                spread=self.spread[own],
                target_of=np.zeros(own.sum(), int),
            )
            for own in self.target_of == np.unique(self.target_of)[:, None]
        ]

    @cached_property
    def pooled(self) -> dict[str, float]:
        """Of all folds together."""
        scores = self._scores(np.ones((1, len(self.folds))))
        return {name: float(values[0]) for name, values in scores.items()}

    @property
    def measure(self) -> str:
        """The score that leads: AUROC for classes, and otherwise R² or, in cohorts, Spearman's."""
        return "auroc" if self.categorical else "spearman" if self.are_cohorts else "r2"

    @property
    def leading(self) -> float:
        """The pooled score that `measure` names."""
        return self.pooled[self.measure]

    @property
    def chance(self) -> float:
        return 0.5 if self.categorical else 0.0

    @cached_property
    def fold_scores(self) -> list[dict[str, float]]:
        """The scores of each fold alone."""
        scores = self._scores(np.eye(self.folds.max() + 1)[self.folds].T)
        return [
            dict(zip(scores, row, strict=True)) for row in np.transpose([*scores.values()]).tolist()
        ]

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each pooled score, from resampling whole units.

        Plain percentiles are too narrow with few units, so they are widened as Student's t widens
        a normal interval (Hesterberg 2015). Scores that pool several folds are widened further.
        """
        n_units = self.units.max() + 1
        if n_units < 2:
            return dict.fromkeys(self.pooled, (np.nan, np.nan))
        # Units are taken in an order of their own, so that their names and rows leave no trace.
        keys = [
            np.bincount(self.units, np.nan_to_num(each[:, 0]))
            for each in (self.truth, self.predictions)
        ]
        places = np.argsort(np.lexsort(np.array(keys, np.float32)))[self.units]
        draws = [self._scores(counts[:, places]) for counts in _resamples(int(n_units))]
        inflation = n_units / (n_units - 1) * (1 + _SHARED_VARIANCE * (np.ptp(self.folds) > 0))
        tail = ndtr(stdtrit(n_units - 1, 0.025) * np.sqrt(inflation))
        intervals = {}
        for name in self.pooled:
            values = np.concatenate([draw[name] for draw in draws])
            defined = values[np.isfinite(values)]
            low, high = np.quantile(defined, [tail, 1 - tail]) if len(defined) else (np.nan, np.nan)
            intervals[name] = float(low), float(high)
        return intervals

    def _scores(self, counts: np.ndarray) -> dict[str, np.ndarray]:
        """Each score for each row of (any, samples) `counts`: how often each sample is taken."""
        counts = counts.astype(float)
        if not self.are_cohorts:
            return self._scores_of(slice(None), counts)
        counts *= np.bincount(self.folds)[self.folds] >= FEWEST_SCORED
        each = [self._scores_of(self.folds == fold, counts) for fold in np.unique(self.folds)]
        if len(each) == 1:
            return each[0]
        # A cohort of one class has an accuracy, which only its share of cases would earn.
        is_scored = np.isfinite([scores[self.measure] for scores in each])
        return {
            name: _defined_mean(np.where(is_scored, [scores[name] for scores in each], np.nan))
            for name in each[0]
        }

    def _scores_of(self, rows: np.ndarray | slice, counts: np.ndarray) -> dict[str, np.ndarray]:
        truth, predictions, counts = self.truth[rows], self.predictions[rows], counts[:, rows]
        found = {"r2": r_squared(truth / self.spread, predictions / self.spread, counts)}
        if self.categorical:
            return found | class_scores(truth, predictions, counts)
        if self.are_cohorts:
            return found | {"spearman": spearman(truth, predictions, counts)}
        return found


@lru_cache(maxsize=1)
def _resamples(n_units: int) -> list[np.ndarray]:
    """Blocks of (resamples, units) How often each unit is drawn. Every method gets the same."""
    rng, chances = np.random.default_rng(0), [1 / n_units] * n_units
    # The chance of a count above 255 is below 1e-500.
    return [
        rng.multinomial(n_units, chances, _RESAMPLES_AT_ONCE).astype(np.uint8)
        for _ in range(_N_RESAMPLES // _RESAMPLES_AT_ONCE)
    ]


def score_held_out(
    y: Any,
    predictions: np.ndarray,
    folds: np.ndarray,
    *,
    units: np.ndarray | None = None,
    categorical: bool = False,
    target_scaling: str | Sequence[Any] = "separate",
    are_cohorts: bool = False,
) -> HeldOut:
    """Score held-out predictions fold by fold, and pooled.

    Parameters
    ----------
    y : (samples,) or (samples, outputs) array
        Numbers with NaN where missing, or classes if `categorical`.
    predictions : array shaped like `y`, or (samples, classes) probabilities
    folds : (samples,) array of fold numbers from 0
    units : (samples,) array, optional
        Each sample's unit of replication. By default it is its own.
    target_scaling
        As in `SCiFI`. It sets each output's weight in R².
    are_cohorts : bool
        Whether each fold is a cohort, which is scored on its own.
    """
    predictions = np.asarray(predictions, float).reshape(len(folds), -1)
    if categorical:
        classes, codes = np.unique(np.ravel(y), return_inverse=True)
        truth, spread = np.eye(len(classes))[codes], np.ones(len(classes))
    else:
        truth = np.asarray(y, float).reshape(len(folds), -1)
        spread = fit_scale(truth, target_scaling).spread
    units = np.arange(len(folds)) if units is None else np.unique(units, return_inverse=True)[1]
    target_of = block_numbers("joint" if categorical else target_scaling, truth.shape[1])
    return HeldOut(truth, predictions, folds, units, categorical, spread, target_of, are_cohorts)


def r_squared(truth: np.ndarray, predictions: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """1 - squared error / squared deviation from each output's mean, both summed over outputs.

    NaN in the (samples, outputs) `truth` is left out. On one-hot classes and probabilities this
    is the Brier skill score.
    """
    centred, errors = np.nan_to_num([truth - fit_scale(truth).center, truth - predictions])
    squares = counts @ (centred**2).sum(axis=1)
    of_means = (counts @ centred) ** 2 / np.maximum(counts @ np.isfinite(truth), 1)
    deviation = squares - of_means.sum(axis=1)
    rounding = 1e-12 * squares + 1e-20 * counts @ np.nansum(truth**2, axis=1)
    return 1 - _ratio(counts @ (errors**2).sum(axis=1), deviation * (deviation > rounding))


def spearman(truth: np.ndarray, predictions: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Spearman's correlation, averaged over the outputs that vary. A constant prediction has 0."""
    by_output = np.full((truth.shape[1], len(counts)), np.nan)
    for output in np.flatnonzero(np.isfinite(truth).any(axis=0)):
        known = np.isfinite(truth[:, output])
        taken = counts[:, known]
        own, its = (_centred_ranks(each[known, output], taken) for each in (truth, predictions))
        own_size, its_size = (np.sqrt((taken * each**2).sum(axis=1)) for each in (own, its))
        products = (taken * own * its).sum(axis=1)
        by_output[output] = _ratio(products, own_size * np.where(its_size > 0, its_size, 1))
    return _defined_mean(by_output)


def _centred_ranks(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(any, samples) Mid-ranks less their mean, when each sample is taken `counts` times."""
    order, places = np.argsort(values), np.unique(values, return_inverse=True)[1]
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    tied = np.add.reduceat(counts[:, order], starts, axis=1)
    return (tied.cumsum(axis=1) - (tied + tied.sum(axis=1, keepdims=True)) / 2)[:, places]


def _defined_mean(values: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def class_scores(
    truth: np.ndarray, probabilities: np.ndarray, counts: np.ndarray
) -> dict[str, np.ndarray]:
    """Scores from one-hot `truth`. Recall and AUROC (one against the rest) average its classes."""
    sizes, total = counts @ truth, counts.sum(axis=1)
    hits = counts @ (truth * (probabilities.argmax(axis=1)[:, None] == np.arange(truth.shape[1])))
    wins = np.column_stack(
        [_wins(*pair, counts) for pair in zip(truth.T, probabilities.T, strict=True)]
    )
    of_truth = np.maximum((probabilities * truth).sum(axis=1), _LEAST_PROBABILITY)

    def over_classes(numerators: np.ndarray, divisors: np.ndarray) -> np.ndarray:
        return _ratio(np.nansum(_ratio(numerators, divisors), axis=1), (divisors > 0).sum(axis=1))

    return {
        "balanced_accuracy": over_classes(hits, sizes),
        "accuracy": _ratio(hits.sum(axis=1), total),
        "log_loss": _ratio(counts @ -np.log(of_truth), total),
        "auroc": over_classes(wins, sizes * (total[:, None] - sizes)),
    }


def _wins(is_member: np.ndarray, probabilities: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The pairs in which a sample of the class outranks one of the rest. A tie is half a win."""
    order = np.argsort(probabilities)
    starts = np.flatnonzero(np.diff(probabilities[order], prepend=-np.inf))
    own, rest = (
        np.add.reduceat((counts * side)[:, order], starts, axis=1)
        for side in (is_member, 1 - is_member)
    )
    return (own * (rest.cumsum(axis=1) - rest / 2)).sum(axis=1)


def _ratio(numerators: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    return numerators / np.where(divisors > 0, divisors, np.nan)
