"""One outer fold, as every rival sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from mb_assets.cluster_sums import sum_by_cluster
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.samples import Samples
from mb_assets.scifi.screening import screen

MOST_CANDIDATES = 512
INNER_SPLITS = 3
# A time series has few directions, and each costs a search. These hold this share of the variance.
_TARGET_VARIANCE = 0.98


@dataclass(frozen=True)
class Split:
    """Rows of the training side to learn from, and the columns that those rows favour."""

    rows: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True)
class Fold:
    """`problem` is the training side, prepared as for SCiFI. Rivals learn from nothing else."""

    problem: Problem
    samples: Samples
    """Both sides, to which what was learned is applied."""
    n_groups: int

    @cached_property
    def everyone(self) -> sparse.csr_array:
        """(samples, columns) Both sides in the columns and the unit of `problem`."""
        problem = self.problem
        n_columns = problem.abundances.shape[1]
        sums = sum_by_cluster(self.samples.abundances, problem.column_of_feature, n_columns)
        return sparse.csr_array(sums / problem.abundance_scale)

    @cached_property
    def splits(self) -> list[Split]:
        """A few inner splits by unit, and last the whole training side."""
        inner = self.problem.training[:INNER_SPLITS]
        rows = np.vstack([inner, np.ones_like(inner[0])])
        allowed = screen(replace(self.problem, training=rows), Recipe(max_features=MOST_CANDIDATES))
        return [Split(*pair) for pair in zip(rows, map(np.flatnonzero, allowed), strict=True)]

    @cached_property
    def directions(self) -> np.ndarray:
        """(training samples, directions) The principal components of what the covariates leave."""
        targets = self.beyond_covariates(self.problem.targets)
        left, sizes, _ = np.linalg.svd(targets, full_matrices=False)
        held = np.cumsum(sizes**2)
        return (left * sizes)[:, : np.searchsorted(held, _TARGET_VARIANCE * held[-1]) + 1]

    def dense(self, columns: np.ndarray) -> np.ndarray:
        """(training samples, columns)"""
        return self.problem.abundances[:, columns].toarray().astype(float)

    def beyond_covariates(self, values: np.ndarray) -> np.ndarray:
        """(training samples, any) values less their regression on the covariates and a constant."""
        known = np.column_stack([np.ones(len(values)), self.problem.covariates])
        return values - known @ (np.linalg.pinv(known) @ values)

    def centred(self, values: np.ndarray, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """`values` beyond the covariates, and `directions`, both centred on the split's rows."""
        inputs, targets = self.beyond_covariates(values), self.directions
        return inputs - inputs[split.rows].mean(axis=0), targets - targets[split.rows].mean(axis=0)

    def feature_labels(self, columns: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(features,) From the groups of some columns; every other feature is in none."""
        # The spare last entry answers for the features that have no column.
        by_column = np.full(self.problem.abundances.shape[1] + 1, -1)
        by_column[columns] = labels
        return by_column[self.problem.column_of_feature]


def measured_together(observed: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and the outputs of each set of outputs that is measured in the same samples."""
    patterns, pattern_of_output = np.unique(observed.T, axis=0, return_inverse=True)
    for pattern, rows in enumerate(patterns):
        if rows.any():
            yield np.flatnonzero(rows), np.flatnonzero(pattern_of_output == pattern)
