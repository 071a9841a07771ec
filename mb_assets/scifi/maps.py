"""From group sums to the function, by the simplest form that inner validation supports.

Every form is a ridge regression, on the inputs and on fixed hidden units. It is fitted at once for
each inner fit, on that fit's own groups, and for all samples. Groups look better on the samples
that chose them than they are, so what they add is shrunk by as much as validation calls for.
"""

from dataclasses import dataclass

import numpy as np

from mb_assets.scifi.calibration import logistic_weights
from mb_assets.scifi.design import ACTIVATION, Design, Inputs, columns_of
from mb_assets.scifi.head import LOG_OFFSET, STRAIGHT_FORMS, Head, with_constant
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.scaling import Scale
from mb_assets.scifi.validation import Validation, sample_losses
from mb_assets.softmax import softmax

# Sums as they are, a logarithm that is gentle near 0, and a nearly plain one.
OFFSETS = (0, LOG_OFFSET, 0.003)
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

    name: str
    offset: float
    """It takes the logarithm of each sum plus this share of its mean or, with 0, the sum itself."""
    penalty: float
    """On the hidden units."""


class Map:
    """One form, fitted and validated, with this `penalty` on its hidden units."""

    def __init__(self, design: Design, penalty: float = 0.0) -> None:
        inputs = self._inputs = design.inputs
        self._hidden = design.hidden
        self.problem, self.sums, self.covariates = inputs.problem, inputs.sums, inputs.covariates
        self.form, problem = Form(design.form, inputs.offset, penalty), inputs.problem
        self.inputs = inputs.values[-1]
        """(samples, inputs) The standardised sums and covariates of the fit on all samples."""
        whole, without = self._solve(design)

        fit, rows = np.nonzero(~problem.fits)
        both = np.dstack([without, whole - without])
        base, added = np.hsplit(np.vstack(list(map(np.matmul, design.left_out, both))), 2)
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
            self._outputs[self.inputs.shape[1]] += link[-1] - shares[-1] @ link[:-1]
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
        errors = (
            columns_of(inputs, self._hidden, self.problem) @ self._weights - self.problem.targets
        )
        return float(np.sum(errors**2 * self.problem.observed))

    def design_for(self, form: str) -> Design:
        return Design(self._inputs, form)

    def with_covariates(self, covariates: np.ndarray) -> "Map":
        inputs = Inputs(self.problem, self.sums, covariates, self.form.offset)
        return Map(Design(inputs, self.form.name), self.form.penalty)

    def _solve(self, design: Design) -> np.ndarray:
        """(2, fits, columns, outputs) Weights on all columns, and on those that see no sum."""
        problem, (n_fits, _, n_inputs) = self.problem, self._inputs.values.shape
        on_units = [self.form.penalty] * len(self._hidden)
        penalty = np.diag([*[_LINE_PENALTY] * n_inputs, 1e-9, *on_units])
        if self.form.name == "ratio":
            # The two slopes must cancel before standardising, in each fit that has two groups.
            slopes = 1 / self._inputs.spread[:, 0, : self.sums.shape[2]]
            tied = slopes[:, :2] * (np.count_nonzero(slopes, axis=1) == 2)[:, None]
            penalty = np.tile(penalty, (n_fits, 1, 1))
            penalty[:, :2, :2] += _TIE * len(problem.units) * tied[:, None] * tied[:, :, None]
        weights = np.zeros((2, n_fits, len(design.sees_sums), problem.targets.shape[1]))
        others = np.flatnonzero(~design.sees_sums)
        for each in design.equations:
            gram = each.gram + penalty
            weights[0][:, :, each.outputs] = np.linalg.solve(gram, each.cross)
            weights[1][:, others[:, None], each.outputs] = np.linalg.solve(
                gram[:, others[:, None], others], each.cross[:, others]
            )
        return weights

    def head(self, n_groups: int, unit: float = 1.0) -> Head:
        """The fit on all samples, which has `n_groups`, for sums that are `unit` times these."""
        problem, inputs, n_inputs = self.problem, self._inputs, self.inputs.shape[1]
        # The targets are centred, so without inputs an intercept holds only their rounding.
        weights = self._outputs * bool(n_inputs or problem.categorical)
        # From the columns here to those of the model: its own groups, every covariate, a constant.
        used = np.r_[np.arange(n_groups), n_groups + np.flatnonzero(self.covariates)]
        place = np.zeros((n_inputs + 1, n_groups + len(self.covariates) + 1))
        place[np.r_[:n_groups, self.sums.shape[2] : n_inputs + 1], np.r_[used, -1]] = 1
        center, spread = inputs.center[-1, 0], inputs.spread[-1, 0]
        center, lowest, highest = np.array([center, *inputs.range[:, -1, 0]]) @ place[:-1, :-1]
        spread = np.where(np.isfinite(spread), spread, 0) @ place[:-1, :-1]
        spread[spread == 0] = 1
        shift, factor = (np.log(unit), 1.0) if self.form.offset else (0.0, unit)
        shifts = np.r_[[shift] * n_groups, problem.covariate_scale.center]
        factors = np.r_[[factor] * n_groups, problem.covariate_scale.spread]
        layers = [self._hidden @ place, weights[n_inputs + 1 :].T] if len(self._hidden) else []
        return Head(
            form=self.form.name if len(used) else "constant",
            log_offsets=inputs.log_offsets[-1, 0, : n_groups if self.form.offset else 0] * unit,
            input_scale=Scale(center * factors + shifts, spread * factors),
            input_range=np.array([lowest, highest]),
            line=weights[: n_inputs + 1].T @ place,
            weights=[layer[None] for layer in layers],
            activation=ACTIVATION,
            categorical=problem.categorical,
            target_scale=problem.target_scale,
            target_range=np.array(
                [problem.targets.min(axis=0), problem.targets.max(axis=0)], float
            ),
        )


def straight_map(problem: Problem, sums: np.ndarray, covariates: np.ndarray, logs: bool) -> Map:
    """A line through the sums or, where `logs` allows it and that is better, their logarithms."""
    offsets = OFFSETS if logs and sums.shape[2] else [0]
    maps = (Map(Design(Inputs(problem, sums, covariates, each), "line")) for each in offsets)
    return min(maps, key=lambda each: each.validation.loss)


def simplest_map(straight: Map) -> Map:
    """Prefer a ratio or the line, then additive curves, then the network."""
    best, n_inputs = straight, straight.sums.shape[2] + straight.covariates.sum()
    if straight.form.offset and straight.sums[-1].any(axis=0).sum() == 2:
        ratio = Map(straight.design_for("ratio"))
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
    design, (strongest, *weaker) = straight.design_for(name), _PENALTIES[name]
    best = Map(design, strongest)
    for penalty in weaker:
        if (freer := Map(design, penalty)).validation.loss >= best.validation.loss:
            break
        best = freer
    return best


def covariates_alone(problem: Problem) -> Map:
    """The map without groups, on those covariates that help: none, some or all."""
    n_covariates = problem.covariates.shape[1]
    nothing = np.empty((*problem.fits.shape, 0))
    best = mean = straight_map(problem, nothing, np.zeros(n_covariates, bool), logs=False)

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
