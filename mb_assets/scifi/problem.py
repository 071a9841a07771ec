"""One training set made ready: scaled, in canonical order, and split for each ensemble member."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mb_assets.errors import InputError
from mb_assets.scifi.canonical import canonical_order, on_grid, unit_free
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.samples import Samples
from mb_assets.scifi.scaling import Scale, fit_scale
from mb_assets.scifi.splits import deal_units

MIN_UNITS = 3


@dataclass(frozen=True)
class Problem:
    """Everything here is the same, bit for bit, whatever the order and units of the input.

    The exceptions are the fields that lead back to the input: `column_of_feature` and the scales.
    """

    abundances: sparse.csr_array
    """(samples, columns) A column is a feature, or the sum of several identical ones."""
    targets: np.ndarray
    """(samples, outputs) Standardised, or one-hot; 0 where missing."""
    observed: np.ndarray
    """(samples, outputs) False where the target is missing."""
    categorical: bool
    covariates: np.ndarray
    """(samples, covariates) Standardised; 0 where missing."""
    units: np.ndarray
    """(samples,)"""
    training: np.ndarray
    """(members, samples) False where a sample is in a member's inner validation fold."""
    seed: int
    column_of_feature: np.ndarray
    """(features,) -1 for a feature that is absent or too rare."""
    abundance_scale: float
    target_scale: Scale
    covariate_scale: Scale


def prepare(samples: Samples, recipe: Recipe, seed: int) -> Problem:
    """Filter, scale, order and split `samples`. Those without any target are left out."""
    samples = samples.take(np.flatnonzero(np.isfinite(samples.targets).any(axis=1)))
    n_samples, n_outputs = samples.targets.shape
    if (n_units := len(np.unique(samples.units))) < MIN_UNITS:
        raise InputError(
            f"Inner validation needs at least {MIN_UNITS} units of replication with a measured "
            f"target, but there are {n_units} (in {n_samples} samples). Add samples."
        )
    if samples.categorical:
        target_scale = Scale(np.zeros(n_outputs), np.ones(n_outputs))
    else:
        target_scale = fit_scale(samples.targets, recipe.target_scaling)
    covariate_scale = fit_scale(samples.covariates)
    targets = on_grid(target_scale.apply(samples.targets))
    covariates = on_grid(covariate_scale.apply(samples.covariates))
    abundances, abundance_scale = unit_free(samples.abundances)
    order = canonical_order(abundances, np.hstack([targets, covariates]), samples.units)

    occurrences = np.bincount(abundances.indices, minlength=abundances.shape[1])
    kept = np.flatnonzero((occurrences > 0) & (occurrences / n_samples >= recipe.min_prevalence))
    _, first, column, copies = np.unique(
        order.columns[kept], return_index=True, return_inverse=True, return_counts=True
    )
    column_of_feature = np.full(abundances.shape[1], -1)
    column_of_feature[kept] = column
    abundances = abundances[order.rows][:, kept[first]]
    abundances.sort_indices()
    abundances.data *= copies[abundances.indices]

    targets, units = targets[order.rows], order.units[order.rows]
    strata = targets.argmax(axis=1) if samples.categorical else np.zeros(n_samples, int)
    return Problem(
        abundances=abundances,
        targets=targets,
        observed=np.isfinite(samples.targets)[order.rows],
        categorical=samples.categorical,
        covariates=covariates[order.rows],
        units=units,
        training=_inner_splits(units, strata, recipe, seed),
        seed=seed,
        column_of_feature=column_of_feature,
        abundance_scale=abundance_scale,
        target_scale=target_scale,
        covariate_scale=covariate_scale,
    )


def _inner_splits(units: np.ndarray, strata: np.ndarray, recipe: Recipe, seed: int) -> np.ndarray:
    """Repeated k-fold: each member leaves out one fold of one dealing of the units."""
    n_folds = min(recipe.inner_folds, recipe.n_members, units.max() + 1)
    rng = np.random.default_rng(seed)
    splits: list[np.ndarray] = []
    while len(splits) < recipe.n_members:
        folds = deal_units(units, strata, n_folds, rng)
        splits += [folds != fold for fold in range(n_folds)]
    return np.array(splits[: recipe.n_members])
