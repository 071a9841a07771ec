"""The columns of a map's regression, in every inner fit and for all samples."""

from dataclasses import dataclass

import numpy as np

from mb_assets.scifi.cohorts import levelled
from mb_assets.scifi.head import ACTIVATIONS, with_constant
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.samples import measured_together

ACTIVATION = "squareplus"
# Where a curve may bend, in standard deviations from the mean.
_KNOTS = np.array([-1.0, 0.0, 1.0])
_FEWEST_UNITS, _MOST_UNITS = 96, 160
_SAMPLES_PER_UNIT = 5
# Fits are taken together up to this many cells of their design, which then stay in the cache.
_CELLS_AT_ONCE = 60_000


class Inputs:
    """The sums and covariates, which each fit scales and clips by its own samples.

    Parameters
    ----------
    sums : (fits, samples, groups) array
        For each row of ``problem.fits``. A group that a fit lacks is 0 throughout.
    covariates : (covariates,) boolean array
        Those that are used.
    offset : float
        The input is the logarithm of a sum plus this share of its mean or, with 0, the sum itself.
    """

    def __init__(
        self, problem: Problem, sums: np.ndarray, covariates: np.ndarray, offset: float
    ) -> None:
        self.problem, self.sums, self.covariates, self.offset = problem, sums, covariates, offset
        shares = (problem.fits / problem.fits.sum(axis=1, keepdims=True))[:, None]
        self.log_offsets = offset * shares @ sums
        if offset:
            self.log_offsets[self.log_offsets == 0] = 1
            sums = np.log(sums + self.log_offsets)
        used = problem.covariates[:, covariates]
        values = np.dstack([sums, np.broadcast_to(used, (len(sums), *used.shape))])
        self.center = shares @ values
        self.center[:, :, sums.shape[2] :] = 0  # The covariates are centred already.
        values -= self.center
        self.spread = np.sqrt(shares @ values**2)
        # Sums come in single precision, so this much spread is only rounding.
        self.spread[self.spread <= 1e-6 * np.abs(self.center)] = np.inf
        values /= self.spread
        seen = np.multiply(values.mT, problem.fits[:, None], order="C")
        self.range = np.array([seen.min(axis=2), seen.max(axis=2)])[:, :, None]
        self.values = np.clip(values, *self.range)
        """(fits, samples, inputs)"""


@dataclass(frozen=True)
class NormalEquations:
    """For outputs that are measured in the same samples."""

    outputs: np.ndarray
    gram: np.ndarray
    """(fits, columns, columns)"""
    cross: np.ndarray
    """(fits, columns, outputs)"""


class Design:
    """The inputs, a constant and the hidden units of one form. Every penalty can share it."""

    def __init__(self, inputs: Inputs, form: str) -> None:
        self.inputs, self.form = inputs, form
        problem, (n_fits, n_samples, n_inputs) = inputs.problem, inputs.values.shape
        self.hidden = _hidden_layer(form, n_inputs, problem)
        """(units, inputs + 1)"""
        n_groups = inputs.sums.shape[2]
        self.sees_sums = np.concatenate(
            [np.arange(n_inputs + 1) < n_groups, self.hidden[:, :n_groups].any(axis=1)]
        )
        """(columns,)"""
        n_columns = len(self.sees_sums)
        blocks = list(measured_together(problem.observed))
        self.equations = [
            NormalEquations(
                outputs,
                np.empty((n_fits, n_columns, n_columns)),
                np.empty((n_fits, n_columns, len(outputs))),
            )
            for _, outputs in blocks
        ]
        self.left_out: list[np.ndarray] = []
        """For each fit, the (samples, columns) that it did not see."""
        step = max(_CELLS_AT_ONCE // (n_samples * n_columns), 1)
        for start in range(0, n_fits, step):
            values = columns_of(inputs.values[start : start + step], self.hidden, problem)
            for fit, own in enumerate(values, start):
                self.left_out.append(own[~problem.fits[fit]])
                for (measured, outputs), each in zip(blocks, self.equations, strict=True):
                    rows = problem.fits[fit] & measured
                    seen = own[rows]
                    np.matmul(seen.T, seen, out=each.gram[fit])
                    each.cross[fit] = seen.T @ problem.targets[rows][:, outputs]


def columns_of(values: np.ndarray, hidden: np.ndarray, problem: Problem) -> np.ndarray:
    """From (..., samples, inputs) values.

    No column differs between cohorts on average, so only slopes within them are fitted.
    """
    straight = with_constant(values)
    units = ACTIVATIONS[ACTIVATION](straight @ hidden.T)
    return levelled(np.concatenate([straight, units], axis=-1), problem.cohorts)


def _hidden_layer(form: str, n_inputs: int, problem: Problem) -> np.ndarray:
    hidden = np.empty((0, n_inputs + 1))
    if form in ("curve", "network"):
        bends = np.repeat(np.eye(n_inputs), len(_KNOTS), axis=0)
        hidden = np.column_stack([bends, -np.tile(_KNOTS, n_inputs)])
    if form == "network":
        width = np.clip(len(problem.units) // _SAMPLES_PER_UNIT, _FEWEST_UNITS, _MOST_UNITS)
        drawn = np.random.default_rng(problem.seed).normal(size=(n_inputs + 1, width)).T
        drawn /= np.linalg.norm(drawn[:, 1:], axis=1, keepdims=True)
        biases = np.linspace(-1.5, 1.5, width)
        hidden = np.vstack([hidden, np.column_stack([drawn[:, 1:], biases])])
    return hidden
