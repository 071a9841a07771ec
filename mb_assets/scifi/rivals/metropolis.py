"""Groups whose sums predict the function linearly, found by a Metropolis search.

With several groups this is the method of Zhao, Cordero and Tikhonov as the SCiFI paper describes
it. With one it has the objective of EQO (Shan et al. 2023): the correlation of one sum with the
function. Unlike the former it may leave features out, and unlike the latter it is annealed, with
the price of a member chosen on inner validation. Both changes help the rival.
"""

import numpy as np

from mb_assets import _core
from mb_assets.scifi.consensus import one_hot
from mb_assets.scifi.rivals.contest import Contest, RivalResult
from mb_assets.scifi.rivals.fold import Fold, Split

# In log-likelihood for each member, so 1 is Akaike's criterion. A tie goes to the sparsest.
_PRICES = (9.0, 3.0, 1.0, 0.0)
_SWEEPS = 40
_FEWEST_STEPS = 5_000


def metropolis_linear(contest: Contest) -> RivalResult:
    return _scored(contest, contest.in_each_fold(several_groups), contest.sizes)


def eqo(contest: Contest) -> RivalResult:
    return _scored(contest, contest.in_each_fold(one_group), [1] * len(contest.sides))


def several_groups(fold: Fold) -> np.ndarray:
    return _metropolis_groups(fold, fold.n_groups)


def one_group(fold: Fold) -> np.ndarray:
    return _metropolis_groups(fold, 1)


def _scored(contest: Contest, groups: list[np.ndarray], sizes: list[int]) -> RivalResult:
    members = [labels >= 0 for labels in groups]
    return RivalResult(contest.linear(contest.sums(groups)), sizes, groups, members)


def _metropolis_groups(fold: Fold, n_groups: int) -> np.ndarray:
    """(features,) Each feature's group, or -1."""
    *inner, whole = (_Search(fold, split, n_groups) for split in fold.splits)
    price = min(_PRICES, key=lambda price: sum(search.error(price) for search in inner))
    return fold.problem.for_features(fold.splits[-1].columns, whole.labels(price))


class _Search:
    def __init__(self, fold: Fold, split: Split, n_groups: int) -> None:
        self._rows, self._n_groups, self._seed = split.rows, n_groups, fold.problem.seed
        self._inputs, self._targets = fold.centred(fold.dense(split.columns), split)
        inputs, targets = self._inputs[split.rows], self._targets[split.rows]
        self._products = inputs.T @ inputs, inputs.T @ targets, np.sum(targets**2), len(inputs)

    def labels(self, price: float) -> np.ndarray:
        steps = max(_SWEEPS * self._inputs.shape[1], _FEWEST_STEPS) * self._n_groups
        return _core.anneal_groups(self._products, self._n_groups, price, steps, self._seed)

    def error(self, price: float) -> float:
        """The squared error in the rows that the search did not see."""
        sums = self._inputs @ one_hot(self.labels(price), self._n_groups).T
        slopes = np.linalg.lstsq(sums[self._rows], self._targets[self._rows], rcond=1e-5)[0]
        return float(np.sum((sums @ slopes - self._targets)[~self._rows] ** 2))
