"""The lasso, with its penalty and the scale of the abundances chosen on inner validation."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from mb_assets.scifi.rivals.contest import Contest, RivalResult
from mb_assets.scifi.rivals.fold import Fold, Split
from mb_assets.scifi.scaling import fit_scale

# Shares of the targets' spread. No standardised feature enters at the first.
_PENALTIES = np.geomspace(1, 0.002, 16)
# Added before the logarithm, as a share of the feature's mean.
_PSEUDOCOUNT = 0.1


def lasso(contest: Contest) -> RivalResult:
    scores, sizes = zip(*contest.in_each_fold(lasso_scores), strict=True)
    return RivalResult(contest.linear(scores), [0] * len(scores), fold_weights=sizes)


def lasso_scores(fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """(samples, directions) linear predictors, and the (features,) size of each one's slopes."""
    *inner, whole = fold.splits
    errors = np.sum([[_Path(fold, s, logs).errors() for logs in (False, True)] for s in inner], 0)
    logs, last = np.unravel_index(errors.argmin(), errors.shape)
    path = _Path(fold, whole, bool(logs))
    everyone = path.standardised(fold.everyone(whole.columns).toarray())
    slopes = path.coefficients(_PENALTIES[: last + 1])[-1]
    sizes = np.linalg.norm(slopes, axis=1)
    return everyone @ slopes, fold.problem.for_features(whole.columns, sizes, 0)


class _Path:
    def __init__(self, fold: Fold, split: Split, logs: bool) -> None:
        values = fold.dense(split.columns)
        self._rows = split.rows
        self._offsets = _PSEUDOCOUNT * values.mean(axis=0) if logs else None
        self._scale = fit_scale(self._transformed(values[split.rows]))
        self._inputs, self._targets = fold.centred(self.standardised(values), split)

    def _transformed(self, values: np.ndarray) -> np.ndarray:
        return values if self._offsets is None else np.log(values + self._offsets)

    def standardised(self, values: np.ndarray) -> np.ndarray:
        return self._scale.apply(self._transformed(values))

    def coefficients(self, penalties: np.ndarray) -> np.ndarray:
        """(penalties, columns, directions)"""
        inputs, targets = self._inputs[self._rows], self._targets[self._rows]
        alphas = penalties * (targets[:, 0].std() or 1.0)
        with warnings.catch_warnings():
            # The weakest penalties converge slowly, and validation judges them as they stand.
            warnings.simplefilter("ignore", ConvergenceWarning)
            paths = [
                lasso_path(inputs, target, alphas=alphas, tol=1e-3, max_iter=50)[1]
                for target in targets.T
            ]
        return np.transpose(paths)

    def errors(self) -> np.ndarray:
        """(penalties,) The squared error in the rows that the path did not see."""
        predictions = self._inputs[~self._rows] @ self.coefficients(_PENALTIES)
        return ((predictions - self._targets[~self._rows]) ** 2).sum(axis=(1, 2))
