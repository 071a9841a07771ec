"""Reductions that never look at the function."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import rankdata
from sklearn.utils.extmath import randomized_svd

from mb_assets.scifi.rivals.contest import Contest, RivalResult
from mb_assets.scifi.rivals.fold import MOST_CANDIDATES, Fold
from mb_assets.scifi.scaling import fit_scale

_MOST_COLUMNS_IN_PCA = 2048


def cooccurrence_linear(contest: Contest) -> RivalResult:
    groups = contest.in_each_fold(cooccurrence_groups)
    return RivalResult(contest.linear(contest.sums(groups)), contest.sizes, groups)


def cooccurrence_network(contest: Contest) -> RivalResult:
    groups = contest.in_each_fold(cooccurrence_groups)
    return RivalResult(contest.network(contest.sums(groups)), contest.sizes, groups)


def pca_linear(contest: Contest) -> RivalResult:
    return RivalResult(contest.linear(contest.in_each_fold(principal_components)), contest.sizes)


def pca_network(contest: Contest) -> RivalResult:
    components = contest.in_each_fold(principal_components)
    return RivalResult(contest.network(components, are_sums=False), contest.sizes)


def cooccurrence_groups(fold: Fold) -> np.ndarray:
    """(features,) The commonest features, grouped by Ward's method on Spearman correlation."""
    table = fold.problem.abundances
    columns = np.lexsort((table.sum(axis=0), (table > 0).sum(axis=0)))[-MOST_CANDIDATES:]
    if len(columns) <= fold.n_groups:
        return fold.problem.for_features(columns, np.arange(len(columns)))
    ranks = rankdata(fold.dense(columns), axis=0)
    ranks = fit_scale(ranks).apply(ranks)
    distances = np.sqrt(np.maximum(1 - ranks.T @ ranks / len(ranks), 0))
    tree = linkage(distances[np.triu_indices(len(columns), 1)], "ward")
    return fold.problem.for_features(columns, fcluster(tree, fold.n_groups, "maxclust") - 1)


def principal_components(fold: Fold) -> np.ndarray:
    """(samples, components) Of the abundances as they are, in the columns that vary most."""
    variance = _variances(fold.problem.abundances.astype(float))
    columns = np.argsort(variance, kind="stable")[-_MOST_COLUMNS_IN_PCA:]
    values = fold.dense(columns)
    values -= values.mean(axis=0)
    _, sizes, axes = randomized_svd(values, fold.n_groups, random_state=fold.problem.seed)
    # Proportions leave a last axis of rounding error, which standardising would blow up.
    return fold.everyone(columns) @ axes[sizes > 1e-5 * sizes[0]].T


def _variances(table: sparse.csr_array) -> np.ndarray:
    return table.power(2).mean(axis=0) - table.mean(axis=0) ** 2
