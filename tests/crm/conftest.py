from dataclasses import dataclass

import numpy as np

from mb_assets.crm.model import Model, solve

TIMES = np.array([0, 0.2, 0.4, 0.8, 1.2, 1.6, 2.0, 2.5, 3.0, 3.8])
GAMMA = np.array([0.4, 2.44, 1.2])


@dataclass
class Cultures:
    """Simulated arguments of `fit_crm`, and the truth behind them."""

    arguments: list
    gamma: np.ndarray
    rates: np.ndarray
    stop: np.ndarray


def simulate(n=30, n_groups=2, *, gamma_is="rate", noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    gamma = GAMMA[:n_groups]
    initial = rng.uniform(0.5, 1.5, (n, n_groups)) * [0.15, 0.04, 0.08][:n_groups]
    rates = rng.uniform(0.5, 1.5, (n, n_groups))
    supplies = {"resource": np.full(n, 2.0), "carbon": initial.sum(1) * rng.uniform(0.8, 2.5, n)}
    course = solve(Model(duration=4, gamma_is=gamma_is), initial, rates, gamma, **supplies)
    times = np.tile(TIMES, (n, 1))
    growth, inhibited = (
        np.maximum(2 - arm.consumed(times) + rng.normal(0, noise, times.shape), 0)
        for arm in (course, course.inhibited())
    )
    final = course.final_biomass() + rng.normal(0, noise / 10, initial.shape)
    return Cultures(
        [times, growth, times.copy(), inhibited, initial, final], gamma, rates, course.stop
    )
