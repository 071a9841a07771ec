"""What every rival is given, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from mb_assets.scifi.estimator import BaseSCiFI
from mb_assets.scifi.evaluation import score_like
from mb_assets.scifi.rivals.fold import Fold
from mb_assets.scifi.rivals.linear import linear_on_inputs
from mb_assets.scifi.rivals.network import network_on_inputs
from mb_assets.scifi.samples import Samples
from mb_assets.scifi.scales import MemberScale
from mb_assets.scifi.scores import HeldOut

_Learned = TypeVar("_Learned")


@dataclass(frozen=True)
class RivalResult:
    """One method's held-out result."""

    held_out: HeldOut
    n_groups: Sequence[int]
    """In each fold, the groups or components that it was given; 0 if it does not reduce."""
    fold_labels: Sequence[np.ndarray] = ()
    """In each fold, the groups that it found, if it looks for any."""
    fold_weights: Sequence[np.ndarray] = ()
    """In each fold, how much it relied on each feature, if it picks features by the function."""


@dataclass(frozen=True)
class Contest:
    """The arguments of `compare`, and the two maps from a rival's inputs to the function."""

    estimator: BaseSCiFI
    samples: Samples
    folds: np.ndarray
    sides: list[Fold]
    scifi_labels: np.ndarray
    scifi_scales: Sequence[str]
    totals: np.ndarray
    phyla: np.ndarray | None
    learned: Mapping[Callable[[Fold], Any], list[Any]] = field(default_factory=dict)

    @property
    def has_features(self) -> bool:
        return all(side.problem.abundances.nnz for side in self.sides)

    @property
    def has_one_target(self) -> bool:
        return self.samples.categorical or self.samples.targets.shape[1] == 1

    @property
    def sizes(self) -> list[int]:
        return [side.n_groups for side in self.sides]

    def in_each_fold(self, in_fold: Callable[[Fold], _Learned]) -> list[_Learned]:
        """What a rival's `in_fold` gave."""
        return self.learned[in_fold]

    def sums(self, fold_labels: Iterable[np.ndarray]) -> list[np.ndarray]:
        return [MemberScale().sums(self.samples.abundances, labels) for labels in fold_labels]

    def score(self, predictions: np.ndarray) -> HeldOut:
        return score_like(self.estimator, self.samples, predictions, self.folds)

    def linear(self, inputs: Sequence[np.ndarray]) -> HeldOut:
        return self.score(linear_on_inputs(inputs, self.samples, self.folds))

    def network(self, inputs: Sequence[np.ndarray], *, are_sums: bool = True) -> HeldOut:
        return self.score(network_on_inputs(inputs, self.sides, self.folds, are_sums=are_sums))
