"""A random forest on every feature: the yardstick for what grouping gives up."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from mb_assets.scifi.rivals.contest import Contest, RivalResult
from mb_assets.scifi.rivals.fold import Fold
from mb_assets.scifi.samples import measured_together

_FEATURE_SHARE = 0.3
_FEWEST_TREES, _MOST_TREES = 25, 100
_MOST_ROWS = 2000
# Trees x rows x features tried at a split. Past it, a forest has fewer trees.
_WORK = 3_000_000


def random_forest(contest: Contest) -> RivalResult:
    by_fold, weights = zip(*contest.in_each_fold(forest_predictions), strict=True)
    predictions = np.empty(contest.samples.targets.shape)
    for side, own in zip(contest.sides, by_fold, strict=True):
        predictions[side.unseen] = own
    return RivalResult(contest.score(predictions), [0] * len(weights), fold_weights=weights)


def forest_predictions(fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """(unseen samples, outputs) predictions, and the (features,) impurity that each removes.

    Outputs that are measured in the same samples share a forest.
    """
    problem, unseen = fold.problem, fold.unseen
    covariates = problem.covariate_scale.apply(fold.samples.covariates[unseen])
    known = _design(problem.abundances, problem.covariates)
    columns = np.arange(len(problem.copies))
    new = _design(fold.everyone(columns)[unseen], covariates)
    n_columns = known.shape[1]
    tried = int(np.ceil(min(_FEATURE_SHARE * n_columns, max(np.sqrt(n_columns), 100))))
    blocks = list(measured_together(problem.observed))
    predictions = np.zeros((len(unseen), problem.targets.shape[1]))
    importances = np.zeros(n_columns)
    for rows, outputs in blocks:
        drawn = min(int(rows.sum()), _MOST_ROWS)
        trees = min(_WORK // (drawn * tried), _MOST_TREES) // len(blocks)
        forest = (RandomForestClassifier if problem.categorical else RandomForestRegressor)(
            max(trees, _FEWEST_TREES),
            max_features=tried,
            max_samples=drawn,
            random_state=problem.seed,
            n_jobs=-1,
        )
        targets = problem.targets[np.ix_(rows, outputs)]
        y = targets.argmax(axis=1) if problem.categorical else targets
        forest.fit(known[rows], y.ravel() if len(outputs) == 1 else y)
        # Threads would add up the trees in any order, and round differently each time.
        forest.set_params(n_jobs=1)
        importances += forest.feature_importances_
        if problem.categorical:
            predictions[:, forest.classes_] = forest.predict_proba(new)
        else:
            predictions[:, outputs] = forest.predict(new).reshape(len(unseen), -1)
    return (
        predictions * problem.target_scale.spread + problem.target_scale.center,
        problem.for_features(columns, importances[columns], 0),
    )


def _design(abundances: sparse.csr_array, covariates: np.ndarray) -> sparse.csr_array | np.ndarray:
    """Trees grow faster on a dense table, unless it is nearly all zeros.

    They take values closer than 1e-7 as equal, so the abundances, at most 1, are scaled up.
    """
    design = sparse.hstack([abundances * 2.0**20, sparse.csr_array(covariates)], "csr", np.float32)
    if design.nnz > 0.05 * np.prod(design.shape):
        return design.toarray()
    design.indices, design.indptr = sparse.safely_cast_index_arrays(design)
    return design
