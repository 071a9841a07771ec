"""How well one replicate's data fix its rates."""

import numpy as np
from scipy.special import stdtrit

from mb_assets.crm.model import Course, Model
from mb_assets.crm.series import Series

_STEP = 1e-6
# A parameter whose variance the others inflate by this much cannot be told from them.
_CONFOUNDED = 1e8


def rate_margins(
    series: Series, course: Course, final: np.ndarray, gamma: np.ndarray, model: Model
) -> np.ndarray:
    """(replicates, groups) Half the width of each rate's 95% interval; infinite if unbounded.

    The fit is linearised in the rates and the depletion time, and the scatter of the replicate's
    own residuals is carried through it. The noise of an arm's first reading counts too, since it
    shifts the whole curve. `gamma` and the initial biomasses are taken as exact.
    """
    n_replicates, n_groups = final.shape
    observed = np.hstack([*(arm.resource for arm in series.arms), final])
    in_both = series.growth.n_readings + series.inhibited.n_readings
    arm_weights = [1 / np.maximum(arm.n_readings * in_both, 1) for arm in series.arms]
    part = np.repeat([0, 1, 2], [*(arm.time.shape[1] for arm in series.arms), n_groups])
    weights = np.column_stack(
        [*arm_weights, np.full(n_replicates, model.biomass_weight / n_groups)]
    )

    def predicted(parameters: np.ndarray) -> np.ndarray:
        moved = model.course(course.initial, parameters[:, :-1], gamma, parameters[:, -1])
        curves = series.growth.fitted(moved), series.inhibited.fitted(moved.inhibited())
        return np.hstack([*curves, moved.final_biomass()])

    best = np.column_stack([course.rates, course.stop])
    steps = _STEP * np.maximum(best, _typical_parameters(series, course, model))
    fitted = predicted(best)
    differences = [predicted(best + steps * unit) - fitted for unit in np.eye(n_groups + 1)]
    slopes = np.nan_to_num(np.stack(differences, axis=1) / steps[..., None])
    influence, confounded = _influence(slopes, weights[:, part])

    residuals, usable = np.nan_to_num(observed - fitted), fitted > 0
    informative = usable[:, part < 2].sum(axis=1) - 1 - (series.inhibited.n_readings > 0)
    freedom = np.maximum(informative - n_groups, 1)
    in_growth, in_control = (_scatter(residuals, usable & (part == arm)) for arm in (0, 1))
    resource_variance = (in_growth + in_control) / freedom
    present = usable & (part == 2)
    biomass_variance = (residuals**2).sum(axis=1, where=present)
    biomass_variance /= np.maximum(present.sum(axis=1) - 1, 1)
    variance = biomass_variance[:, None] * (influence[..., part == 2] ** 2).sum(axis=2)
    for arm in (influence[..., part == 0], influence[..., part == 1]):
        variance += resource_variance[:, None] * ((arm**2).sum(axis=2) + arm.sum(axis=2) ** 2)
    margins = stdtrit(freedom, 0.975)[:, None] * np.sqrt(variance)
    return np.where(confounded | (informative <= n_groups)[:, None], np.inf, margins)[:, :-1]


def _scatter(residuals: np.ndarray, of_arm: np.ndarray) -> np.ndarray:
    """The sum of squares about the arm's mean, since all share the noise of its first reading."""
    shared = residuals.sum(axis=1, where=of_arm) / np.maximum(of_arm.sum(axis=1), 1)
    return ((residuals - shared[:, None]) ** 2).sum(axis=1, where=of_arm)


def _typical_parameters(series: Series, course: Course, model: Model) -> np.ndarray:
    """Sizes for the finite differences: rates at which all groups would just empty the resource."""
    exposure = course.carbon_used(np.full((len(series), 1), model.duration))
    rate = series.growth.start().resource / np.where(exposure > 0, exposure, 1)
    return np.hstack(
        [np.broadcast_to(rate, course.rates.shape), np.full_like(rate, model.duration)]
    )


def _influence(slopes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How each parameter follows each datum, and which parameters the data cannot separate.

    `slopes` and the first result are (replicates, parameters, data).
    """
    sizes = np.sqrt((slopes**2 * weights[:, None]).sum(axis=2, keepdims=True))
    sizes[sizes == 0] = 1
    scaled = slopes / sizes
    weighted = scaled * weights[:, None]
    ridge = np.eye(slopes.shape[1]) / _CONFOUNDED / 1e3
    inverse = np.linalg.inv(weighted @ scaled.transpose(0, 2, 1) + ridge)
    return inverse @ weighted / sizes, inverse.diagonal(axis1=1, axis2=2) > _CONFOUNDED
