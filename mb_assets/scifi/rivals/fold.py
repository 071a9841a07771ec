"""One outer fold, as every rival sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from mb_assets.cluster_sums import sum_by_cluster
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.samples import Samples
from mb_assets.scifi.screening import shortlists

MOST_CANDIDATES = 512
INNER_SPLITS = 3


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
    unseen: np.ndarray
    """The rows of `samples` that are scored."""
    n_groups: int

    def everyone(self, columns: np.ndarray) -> sparse.csr_array:
        """(samples, columns) Both sides in some columns of `problem`, and in its unit."""
        places = self.problem.for_features(columns, np.arange(len(columns)))
        sums = sum_by_cluster(self.samples.abundances, places, len(columns))
        return sparse.csr_array(sums / self.problem.abundance_scale)

    @cached_property
    def splits(self) -> list[Split]:
        """A few inner splits by unit, and last the whole training side."""
        problem = self.problem
        lists = shortlists(problem.abundances, problem, problem.fits, MOST_CANDIDATES)
        return [Split(*pair) for pair in zip(problem.fits, lists, strict=True)]

    @cached_property
    def directions(self) -> np.ndarray:
        """(training samples, directions) What the covariates leave of the targets' components."""
        return self.beyond_covariates(self.problem.directions)

    def dense(self, columns: np.ndarray) -> np.ndarray:
        """(training samples, columns)"""
        return self.problem.abundances[:, columns].toarray().astype(float)

    def beyond_covariates(self, values: np.ndarray) -> np.ndarray:
        """(training samples, any) values less their regression on covariates and cohorts."""
        known = np.column_stack([np.ones(len(values)), self.problem.covariates])
        known = np.c_[known, self.problem.cohort_columns]
        return values - known @ (np.linalg.pinv(known) @ values)

    def centred(self, values: np.ndarray, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """`values` beyond the covariates, and `directions`, both centred on the split's rows."""
        inputs, targets = self.beyond_covariates(values), self.directions
        return inputs - inputs[split.rows].mean(axis=0), targets - targets[split.rows].mean(axis=0)
