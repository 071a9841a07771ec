"""Every rival, on the folds on which SCiFI was scored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mb_assets.rivals.fold import INNER_SPLITS, Fold
from mb_assets.rivals.forest import forest_predictions
from mb_assets.rivals.lasso import lasso_scores
from mb_assets.rivals.linear import linear_on_inputs
from mb_assets.rivals.metropolis import metropolis_groups
from mb_assets.rivals.unsupervised import cooccurrence_clusters, principal_components
from mb_assets.scifi.estimator import BaseSCiFI, group_sums
from mb_assets.scifi.evaluation import network_on_inputs, score_like
from mb_assets.scifi.problem import prepare
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.samples import Samples
from mb_assets.scifi.scores import HeldOut
from mb_assets.scifi.splits import draw_seed

MOST_RIVALS = 11
# For a fold in which SCiFI chose its own number of groups and found none.
_USUAL_GROUPS = 2


@dataclass(frozen=True)
class Rival:
    """One method's held-out result."""

    name: str
    held_out: HeldOut
    n_groups: Sequence[int]
    """In each fold, the groups or components that it was given; 0 if it does not reduce."""
    fold_labels: Sequence[np.ndarray] = ()
    """In each fold, the groups that it found, if it looks for any."""


def compare(
    estimator: BaseSCiFI,
    samples: Samples,
    folds: np.ndarray,
    scifi_labels: np.ndarray,
    *,
    totals: np.ndarray,
    phyla: np.ndarray | None,
) -> Iterator[Rival]:
    """Score each rival in turn. All that it learns, it learns without the fold that is scored.

    Parameters
    ----------
    estimator
        Its seed, its final network and its weighting of the targets serve the rivals too.
    folds : (samples,) array of fold numbers from 0
    scifi_labels : (folds, features) array
        SCiFI's groups in each fold. Where SCiFI chose their number, the rivals get the same.
    totals : (samples,) array
        Each sample's total abundance, before any division by it.
    phyla : (samples, phyla) array or None
        Sums by phylum, if there are lineages.
    """
    y = samples.targets.argmax(axis=1) if samples.categorical else samples.targets
    sides = _sides(estimator, samples, folds, scifi_labels)
    sizes, n_folds = [side.n_groups for side in sides], len(sides)

    def linear(inputs: Sequence[np.ndarray]) -> HeldOut:
        return score_like(estimator, y, linear_on_inputs(inputs, samples, folds), folds)

    def network(inputs: Sequence[np.ndarray], *, are_sums: bool = True) -> HeldOut:
        covariates = samples.covariates
        return network_on_inputs(
            estimator, inputs, y, folds, covariates=covariates, are_sums=are_sums
        )

    def each(learn: Callable[[Fold], np.ndarray]) -> list[np.ndarray]:
        return [learn(side) for side in sides]

    def sums(fold_labels: Any) -> list[np.ndarray]:
        return [group_sums(samples.abundances, labels) for labels in fold_labels]

    yield Rival("scifi_linear", linear(sums(scifi_labels)), sizes)
    yield Rival("total_abundance", network([totals[:, None]] * n_folds), [1] * n_folds)
    if phyla is not None:
        yield Rival("phylum_sums", network([phyla] * n_folds), [phyla.shape[1]] * n_folds)
    if any(not side.problem.abundances.nnz for side in sides):
        return

    clusters = each(cooccurrence_clusters)
    yield Rival("cooccurrence_linear", linear(sums(clusters)), sizes, clusters)
    yield Rival("cooccurrence_network", network(sums(clusters)), sizes, clusters)
    components = each(principal_components)
    yield Rival("pca_linear", linear(components), sizes)
    yield Rival("pca_network", network(components, are_sums=False), sizes)
    groups = each(lambda side: metropolis_groups(side, side.n_groups))
    yield Rival("metropolis_linear", linear(sums(groups)), sizes, groups)
    if samples.categorical or samples.targets.shape[1] == 1:
        groups = each(lambda side: metropolis_groups(side, 1))
        yield Rival("eqo", linear(sums(groups)), [1] * n_folds, groups)
    yield Rival("lasso", linear(each(lasso_scores)), [0] * n_folds)

    predictions = np.empty(samples.targets.shape)
    for fold, side in enumerate(sides):
        predictions[folds == fold] = forest_predictions(side, np.flatnonzero(folds == fold))
    yield Rival("random_forest", score_like(estimator, y, predictions, folds), [0] * n_folds)


def _sides(
    estimator: BaseSCiFI, samples: Samples, folds: np.ndarray, scifi_labels: np.ndarray
) -> list[Fold]:
    recipe = Recipe(target_scaling=estimator.target_scaling, n_members=INNER_SPLITS)
    seed, asked = draw_seed(estimator.random_state), estimator.n_groups
    return [
        Fold(
            prepare(samples.take(np.flatnonzero(folds != fold)), recipe, seed),
            samples,
            int(labels.max() + 1 or _USUAL_GROUPS) if asked == "auto" else int(asked),
        )
        for fold, labels in enumerate(scifi_labels)
    ]
