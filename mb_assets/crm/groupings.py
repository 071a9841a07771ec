"""Fitting many groupings of one community at once, and searching each one's `gamma`."""

from dataclasses import dataclass

import numpy as np

from mb_assets import _core
from mb_assets.crm.model import Model
from mb_assets.crm.series import Series
from mb_assets.errors import InputError

# The search stays within these many e-folds of growth over the whole experiment.
_FOLDS = (0.01, 100.0)


@dataclass(frozen=True)
class Groupings:
    """Group biomasses at both ends of the growth arm: (groupings, replicates, groups) arrays."""

    initial: np.ndarray
    final: np.ndarray

    def take(self, replicates: np.ndarray) -> "Groupings":
        return Groupings(self.initial[:, replicates], self.final[:, replicates])


@dataclass(frozen=True)
class Fits:
    """`rates` is (groupings, replicates, groups); the others are (groupings, replicates)."""

    rates: np.ndarray
    depletion_time: np.ndarray
    loss: np.ndarray


def fit_groupings(series: Series, groupings: Groupings, gamma: np.ndarray, model: Model) -> Fits:
    """Fit every replicate under every grouping. `gamma` is (groupings, groups)."""
    initial, final, gamma = (
        np.ascontiguousarray(values, float)
        for values in (groupings.initial, groupings.final, gamma)
    )
    try:
        found = _core.fit_consumer_resource(*series.arms, initial, final, gamma, model)
    except ValueError as error:
        raise InputError(f"Cannot fit the consumer-resource model: {error}.") from None
    found = found.reshape(*initial.shape[:2], initial.shape[2] + 2)
    return Fits(found[..., :-2], found[..., -2], found[..., -1])


def search_gamma(series: Series, groupings: Groupings, model: Model, *, rounds: int) -> np.ndarray:
    """(groupings, groups) For each grouping, the `gamma` of least mean loss that the search finds.

    It is a compass search on the logarithms, in place of the paper's grid, whose size grows
    exponentially with the number of groups. A round tries all values together, since the end
    biomasses fix their ratios far better than their scale, and then each value alone. Every
    grouping gets the same number of trials.
    """
    n_groupings, _, n_groups = groupings.initial.shape
    start = _first_guess(series, groupings, model)
    bounds = np.divide(_FOLDS, model.duration) if model.gamma_is == "rate" else (0, np.inf)
    gamma = np.clip(start, *bounds)
    least = fit_groupings(series, groupings, gamma, model).loss.mean(axis=1)
    directions = np.unique(np.vstack([np.ones(n_groups), np.eye(n_groups)]), axis=0)[::-1]
    steps = np.full((len(directions), n_groupings), np.log(1.6))
    for _ in range(rounds):
        for direction, step in zip(directions, steps, strict=True):
            trial = np.clip(gamma * np.exp(step[:, None] * direction), *bounds)
            loss = fit_groupings(series, groupings, trial, model).loss.mean(axis=1)
            better = loss < least
            gamma[better], least[better] = trial[better], loss[better]
            step *= np.where(better, 1.2, -0.6)
    return gamma


def _first_guess(series: Series, groupings: Groupings, model: Model) -> np.ndarray:
    """As if each group's growth had taken half the experiment, or half the resource in shares."""
    initial, final = (np.sqrt((x**2).mean(axis=1)) for x in (groupings.initial, groupings.final))
    gain = np.maximum(final - initial, initial / 10)
    if model.gamma_is == "yield":
        return gain * 2 * gain.shape[1] / series.growth.start().resource.mean()
    folds = np.log1p(np.divide(gain, initial, out=np.zeros_like(gain), where=initial > 0))
    return folds * 2 / model.duration
