"""From group sums to the function, by the simplest form that inner validation supports.

Every form is a ridge regression, on the inputs and on fixed hidden units. It is fitted at once for
each inner fit, on that fit's own groups, and for all samples. Groups look better on the samples
that chose them than they are, so what they add is shrunk by as much as validation calls for.
"""

from dataclasses import dataclass

import numpy as np

from mb_assets.scifi.calibration import logistic_weights
from mb_assets.scifi.cohorts import levelled
from mb_assets.scifi.head import ACTIVATIONS, LOG_OFFSET, STRAIGHT_FORMS, Head, with_constant
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.samples import measured_together
from mb_assets.scifi.scaling import Scale
from mb_assets.scifi.validation import Validation, sample_losses
from mb_assets.softmax import softmax

_ACTIVATION = "squareplus"
# Sums as they are, a logarithm that is gentle near 0, and a nearly plain one.
OFFSETS = (0, LOG_OFFSET, 0.003)
# Where a curve may bend, in standard deviations from the mean.
_KNOTS = np.array([-1.0, 0.0, 1.0])
_FEWEST_UNITS, _MOST_UNITS = 96, 160
_SAMPLES_PER_UNIT = 5
# Ridge penalties, in samples.
_LINE_PENALTY = 0.01
_PENALTIES = {"curve": (3.0, 0.1), "network": (10.0, 1.0, 0.1)}
_LOGISTIC_PENALTY = 1.0
_TIE = 1e6
# A more intricate map must save this share of the loss, and lead by this many standard errors.
_LEAST_SAVING = 0.02
_LEAD = 1.0
_LEAST_R2 = 0.005


@dataclass(frozen=True)
class Form:
    """A kind of map."""

    name: str = "line"
    offset: float = 0.0
    """It takes the logarithm of each sum plus this share of its mean or, with 0, the sum itself."""
    penalty: float = 0.0
    """On the hidden units."""


class Map:
    """One form, fitted and validated.

    Parameters
    ----------
    sums : (fits, samples, groups) array
        For each row of ``problem.fits``. A group that a fit lacks is 0 throughout.
    covariates : (covariates,) boolean array
        Those that are used.
    """

    def __init__(
        self, problem: Problem, sums: np.ndarray, covariates: np.ndarray, form: Form
    ) -> None:
        self.problem, self.sums, self.covariates, self.form = problem, sums, covariates, form
        inputs = self._standardised()
        self._hidden, hidden_sees_sums = self._hidden_layer(inputs.shape[2])
        self.inputs = inputs[-1]
        """(samples, inputs) The standardised sums and covariates of the fit on all samples."""
        sees_sums = np.r_[np.arange(inputs.shape[2] + 1) < sums.shape[2], hidden_sees_sums]
        design = self._design(inputs)
        whole, without = self._solve(design, sees_sums)

        fit, rows = np.nonzero(~problem.fits)
        outputs = (design @ np.dstack([without, whole - without]))[fit, rows]
        base, added = np.hsplit(outputs, 2)
        targets, observed = problem.targets[rows], problem.observed[rows]
        agreement = np.sum(added * (targets - base) * observed)
        self.shrinkage = float(np.clip(agreement / max(np.sum(added**2 * observed), 1e-12), 0, 1))
        """The share of the groups' fitted effect that is kept; 0 if it gains nothing."""
        self._weights = without[-1] + self.shrinkage * (whole - without)[-1]
        predictions, n_times = base + self.shrinkage * added, np.bincount(rows)[rows]
        self.residuals = np.zeros(problem.targets.shape)
        """(samples, outputs) What is left of each target while its unit is held out."""
        np.add.at(self.residuals, rows, (targets - predictions) * observed / n_times[:, None])

        self._outputs = self._weights
        if problem.categorical:
            # A fit's own class shares run against those of its left-out units, so they come off.
            shares = problem.fits @ problem.targets / problem.fits.sum(axis=1, keepdims=True)
            scores = predictions - shares[fit]
            link = logistic_weights(scores, targets, _LOGISTIC_PENALTY * n_times.mean())
            predictions = softmax((link.T @ with_constant(scores).T).T)
            self._outputs = self._weights @ link[:-1]
            self._outputs[inputs.shape[2]] += link[-1] - shares[-1] @ link[:-1]
        losses = sample_losses(problem, predictions, rows, by_squares=True) / n_times
        self.validation = Validation(np.bincount(problem.units[rows], losses))

    def leads(self, other: "Map") -> bool:
        """Whether this validates clearly better than a simpler one."""
        own, its = self.validation, other.validation
        if own.loss >= (1 - _LEAST_SAVING) * its.loss:
            return False
        if other.form.name not in STRAIGHT_FORMS:
            return own.lead_over(its) > 0
        # Leaving a straight map costs the equation, so the gain must be sure and show in R².
        spread = self.problem.targets.var(axis=0).mean() * len(self.problem.targets)
        return own.lead_over(its) > _LEAD and its.loss - own.loss > _LEAST_R2 * spread

    def squared_error(self, inputs: np.ndarray) -> float:
        """Of the fit on all samples, if its `inputs` were these."""
        errors = self._design(inputs) @ self._weights - self.problem.targets
        return float(np.sum(errors**2 * self.problem.observed))

    def with_form(self, form: Form) -> "Map":
        return Map(self.problem, self.sums, self.covariates, form)

    def with_covariates(self, covariates: np.ndarray) -> "Map":
        return Map(self.problem, self.sums, covariates, self.form)

    def _standardised(self) -> np.ndarray:
        """(fits, samples, inputs) Each fit's inputs, scaled and clipped by its own samples."""
        problem, sums = self.problem, self.sums
        shares = (problem.fits / problem.fits.sum(axis=1, keepdims=True))[:, None]
        self._offsets = self.form.offset * shares @ sums
        if self.form.offset:
            self._offsets[self._offsets == 0] = 1
            sums = np.log(sums + self._offsets)
        covariates = problem.covariates[:, self.covariates]
        inputs = np.dstack([sums, np.broadcast_to(covariates, (len(sums), *covariates.shape))])
        self._center = shares @ inputs
        self._center[:, :, sums.shape[2] :] = 0  # The covariates are centred already.
        inputs -= self._center
        self._spread = np.sqrt(shares @ inputs**2)
        # Sums come in single precision, so this much spread is only rounding.
        self._spread[self._spread <= 1e-6 * np.abs(self._center)] = np.inf
        inputs /= self._spread
        seen = np.multiply(inputs.mT, problem.fits[:, None], order="C")
        self._range = np.array([seen.min(axis=2), seen.max(axis=2)])[:, :, None]
        return np.clip(inputs, *self._range)

    def _design(self, inputs: np.ndarray) -> np.ndarray:
        """The inputs, a constant and the hidden units, along the last axis.

        No column differs between cohorts on average, so only slopes within them are fitted.
        """
        design = with_constant(inputs)
        hidden = ACTIVATIONS[_ACTIVATION](design @ self._hidden.T)
        return levelled(np.concatenate([design, hidden], axis=-1), self.problem.cohorts)

    def _hidden_layer(self, n_inputs: int) -> tuple[np.ndarray, np.ndarray]:
        """The (units, inputs + 1) weights, and whether each unit depends on a sum."""
        hidden = np.empty((0, n_inputs + 1))
        if self.form.name in ("curve", "network"):
            bends = np.repeat(np.eye(n_inputs), len(_KNOTS), axis=0)
            hidden = np.column_stack([bends, -np.tile(_KNOTS, n_inputs)])
        if self.form.name == "network":
            n_samples = len(self.problem.units)
            width = np.clip(n_samples // _SAMPLES_PER_UNIT, _FEWEST_UNITS, _MOST_UNITS)
            drawn = np.random.default_rng(self.problem.seed).normal(size=(n_inputs + 1, width)).T
            drawn /= np.linalg.norm(drawn[:, 1:], axis=1, keepdims=True)
            biases = np.linspace(-1.5, 1.5, width)
            hidden = np.vstack([hidden, np.column_stack([drawn[:, 1:], biases])])
        return hidden, np.count_nonzero(hidden[:, : self.sums.shape[2]], axis=1) > 0

    def _solve(self, design: np.ndarray, sees_sums: np.ndarray) -> np.ndarray:
        """(2, fits, columns, outputs) Weights on all columns, and on those that see no sum."""
        problem, n_inputs = self.problem, self._center.shape[2]
        penalties = np.r_[[_LINE_PENALTY] * n_inputs, 1e-9, [self.form.penalty] * len(self._hidden)]
        penalty = np.tile(np.diag(penalties), (len(design), 1, 1))
        if self.form.name == "ratio":
            # The two slopes must cancel before standardising, in each fit that has two groups.
            slopes = 1 / self._spread[:, 0, : self.sums.shape[2]]
            tied = slopes[:, :2] * (np.count_nonzero(slopes, axis=1) == 2)[:, None]
            penalty[:, :2, :2] += _TIE * len(problem.units) * tied[:, None] * tied[:, :, None]
        weights = np.zeros((2, len(design), design.shape[2], problem.targets.shape[1]))
        others = np.flatnonzero(~sees_sums)
        for rows, outputs in measured_together(problem.observed):
            seen = design * (problem.fits & rows)[:, :, None]
            gram, cross = seen.mT @ seen + penalty, seen.mT @ problem.targets[:, outputs]
            weights[0][:, :, outputs] = np.linalg.solve(gram, cross)
            weights[1][:, others[:, None], outputs] = np.linalg.solve(
                gram[:, others[:, None], others], cross[:, others]
            )
        return weights

    def head(self, n_groups: int, unit: float = 1.0) -> Head:
        """The fit on all samples, which has `n_groups`, for sums that are `unit` times these."""
        problem, n_inputs = self.problem, self._center.shape[2]
        # The targets are centred, so without inputs an intercept holds only their rounding.
        weights = self._outputs * bool(n_inputs or problem.categorical)
        # From the columns here to those of the model: its own groups, every covariate, a constant.
        used = np.r_[np.arange(n_groups), n_groups + np.flatnonzero(self.covariates)]
        place = np.zeros((n_inputs + 1, n_groups + len(self.covariates) + 1))
        place[np.r_[:n_groups, self.sums.shape[2] : n_inputs + 1], np.r_[used, -1]] = 1
        center, spread = self._center[-1, 0], self._spread[-1, 0]
        center, lowest, highest = np.array([center, *self._range[:, -1, 0]]) @ place[:-1, :-1]
        spread = np.where(np.isfinite(spread), spread, 0) @ place[:-1, :-1]
        spread[spread == 0] = 1
        shift, factor = (np.log(unit), 1.0) if self.form.offset else (0.0, unit)
        shifts = np.r_[[shift] * n_groups, problem.covariate_scale.center]
        factors = np.r_[[factor] * n_groups, problem.covariate_scale.spread]
        layers = [self._hidden @ place, weights[n_inputs + 1 :].T] if len(self._hidden) else []
        return Head(
            form=self.form.name if len(used) else "constant",
            log_offsets=self._offsets[-1, 0, : n_groups if self.form.offset else 0] * unit,
            input_scale=Scale(center * factors + shifts, spread * factors),
            input_range=np.array([lowest, highest]),
            line=weights[: n_inputs + 1].T @ place,
            weights=[layer[None] for layer in layers],
            activation=_ACTIVATION,
            categorical=problem.categorical,
            target_scale=problem.target_scale,
            target_range=np.array(
                [problem.targets.min(axis=0), problem.targets.max(axis=0)], float
            ),
        )


def straight_map(problem: Problem, sums: np.ndarray, covariates: np.ndarray, logs: bool) -> Map:
    """A line through the sums or, where `logs` allows it and that is better, their logarithms."""
    forms = [Form(offset=offset) for offset in (OFFSETS if logs and sums.shape[2] else [0])]
    maps = (Map(problem, sums, covariates, form) for form in forms)
    return min(maps, key=lambda each: each.validation.loss)


def simplest_map(straight: Map) -> Map:
    """Prefer a ratio or the line, then additive curves, then the network."""
    best, n_inputs = straight, straight.sums.shape[2] + straight.covariates.sum()
    if straight.form.offset and straight.sums[-1].any(axis=0).sum() == 2:
        ratio = straight.with_form(Form("ratio", straight.form.offset))
        best = straight if straight.leads(ratio) else ratio
    if n_inputs:
        curve = best_of_form(straight, "curve")
        best = curve if curve.leads(best) else best
    if n_inputs > 1 or best.form.name == "curve":
        network = best_of_form(straight, "network")
        best = network if network.leads(best) else best
    return best


def best_of_form(straight: Map, name: str) -> Map:
    """Ease the penalty for as long as that validates better."""
    forms = (Form(name, straight.form.offset, penalty) for penalty in _PENALTIES[name])
    best = straight.with_form(next(forms))
    for form in forms:
        if (freer := straight.with_form(form)).validation.loss >= best.validation.loss:
            break
        best = freer
    return best


def covariates_alone(problem: Problem) -> Map:
    """The map without groups, on those covariates that help: none, some or all."""
    n_covariates = problem.covariates.shape[1]
    nothing = np.empty((*problem.fits.shape, 0))
    best = mean = Map(problem, nothing, np.zeros(n_covariates, bool), Form())

    def fitted(covariates: np.ndarray) -> Map:
        return simplest_map(mean.with_covariates(covariates))

    def helps(wider: Map, narrower: Map) -> bool:
        # However little it explains: groups could otherwise take the credit for that.
        return wider.validation.lead_over(narrower.validation) > _LEAD

    helpful = np.array([helps(fitted(one), mean) for one in np.eye(n_covariates, dtype=bool)], bool)
    if helpful.any():
        best = fitted(helpful)
    if not helpful.all() and helps(everything := fitted(helpful | True), best):
        return everything
    return best
