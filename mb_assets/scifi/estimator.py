"""SCiFI as scikit-learn estimators."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mb_assets.cluster_sums import sum_by_cluster
from mb_assets.devices import resolve_device
from mb_assets.errors import InputError
from mb_assets.scifi.problem import prepare
from mb_assets.scifi.recipe import Recipe, check_recipe
from mb_assets.scifi.samples import Samples, as_abundances, as_covariates, as_units
from mb_assets.scifi.search import Search, Solution
from mb_assets.scifi.splits import draw_seed


class BaseSCiFI(Recipe, TransformerMixin, BaseEstimator):
    """What the regressor and the classifier share. See `SCiFI`."""

    _categorical: bool

    def fit(self, X: Any, y: Any, groups: Any = None, covariates: Any = None) -> Self:
        """Find the groups and the map from their sums to `y`.

        Parameters
        ----------
        X : (samples, features) array, data frame or sparse matrix
            Non-negative abundances, in any one unit.
        y : (samples,) or (samples, outputs) array
            The function, with NaN where it was not measured; for the classifier, the classes.
        groups : (samples,) array, optional
            Each sample's unit of replication. Inner validation keeps units whole.
        covariates : (samples, covariates) array, optional
            Numbers that enter the network beside the sums. NaN takes the training mean.
        """
        self._fit_samples(self._read(X, y, groups, covariates))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(samples, ``n_groups_``) The plain sum of each group's members."""
        check_is_fitted(self)
        abundances = as_abundances(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._sums(abundances)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names for the columns of `transform`: ``group_0``, ``group_1`` and so on."""
        check_is_fitted(self)
        return np.array([f"group_{group}" for group in range(self.n_groups_)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.target_tags.multi_output = not self._categorical
        return tags

    def _read(self, X: Any, y: Any, groups: Any, covariates: Any) -> Samples:
        """Check the settings and the data, and note the data's layout."""
        check_recipe(self)
        abundances = as_abundances(X)
        validate_data(self, X, y, skip_check_array=True)
        n_samples = abundances.shape[0]
        targets = self._read_targets(y)
        if len(targets) != n_samples:
            raise InputError(f"X has {n_samples} samples, but y has {len(targets)}. Match them.")
        covariates = as_covariates(covariates, n_samples)
        self.n_covariates_ = covariates.shape[1]
        units = as_units(groups, n_samples)
        return Samples(abundances, targets, self._categorical, units, covariates)

    def _read_targets(self, y: Any) -> np.ndarray:
        raise NotImplementedError

    def _fit_samples(self, samples: Samples, others: Iterable[int] = ()) -> Iterator[Solution]:
        """Fit, and offer the solutions at other numbers of groups, which share the work."""
        device = resolve_device(self.device)
        search = Search(prepare(samples, self, draw_seed(self.random_state)), self, device)
        chosen = search.choose_n_groups() if self.n_groups == "auto" else int(self.n_groups)
        solution = search.solve(chosen)
        self.labels_ = solution.labels
        self.support_ = solution.support
        self.member_labels_ = solution.member_labels
        self.n_groups_ = int(solution.labels.max()) + 1
        self.sparsity_ = solution.sparsity
        self.head_ = solution.head
        return (solution if other == chosen else search.solve(other) for other in others)

    def _sums(self, abundances: Any) -> np.ndarray:
        return group_sums(abundances, self.labels_)

    def _outputs(self, X: Any, covariates: Any) -> np.ndarray:
        check_is_fitted(self)
        abundances = as_abundances(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        covariates = as_covariates(covariates, abundances.shape[0])
        if covariates.shape[1] != self.n_covariates_:
            raise InputError(
                f"The model was fitted with {self.n_covariates_} covariates, but "
                f"{covariates.shape[1]} were given. Pass the same ones, in the same order."
            )
        return self.head_.predict(self._sums(abundances), covariates)


def group_sums(abundances: Any, labels: np.ndarray) -> np.ndarray:
    """(samples, groups) Dense sums of a CSR table; no columns when every label is -1."""
    return sum_by_cluster(abundances, labels).toarray()


class SCiFI(RegressorMixin, BaseSCiFI):
    """Find groups of features whose summed abundances predict a measured function."""

    _categorical = False

    def predict(self, X: Any, covariates: Any = None) -> np.ndarray:
        """The function, from the sums over the reported groups and the covariates alone."""
        outputs = self._outputs(X, covariates)
        return outputs[:, 0] if self.target_ndim_ == 1 else outputs

    def _read_targets(self, y: Any) -> np.ndarray:
        values = np.asarray(y)
        if values.dtype.kind in "OSU" and any(isinstance(v, str | bytes) for v in values.flat):
            raise InputError(
                "y holds text, but SCiFI predicts numbers. Use SCiFIClassifier for classes, "
                "or convert y to numbers."
            )
        targets = check_array(
            y, dtype=float, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y"
        )
        self.target_ndim_ = targets.ndim
        return targets.reshape(len(targets), -1)


class SCiFIClassifier(ClassifierMixin, BaseSCiFI):
    """SCiFI for a target of two or more classes, trained by cross-entropy.

    It takes the settings of `SCiFI` and has its attributes, and ``classes_``.
    """

    _categorical = True

    def predict_proba(self, X: Any, covariates: Any = None) -> np.ndarray:
        """(samples, classes) Probabilities, in the order of ``classes_``."""
        return self._outputs(X, covariates)

    def predict(self, X: Any, covariates: Any = None) -> np.ndarray:
        """The likeliest class of each sample."""
        likeliest = self.predict_proba(X, covariates).argmax(axis=1)
        return self.classes_[likeliest]

    def _read_targets(self, y: Any) -> np.ndarray:
        y = column_or_1d(y, warn=True)
        if n_missing := sum(label is None or label != label for label in y.tolist()):
            raise InputError(f"y is missing (NaN) for {n_missing} samples. Leave them out.")
        check_classification_targets(check_array(y, dtype=None, ensure_2d=False, input_name="y"))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {y.tolist()[0]!r}. Give at least two.")
        return np.eye(len(self.classes_))[codes]
