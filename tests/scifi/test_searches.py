"""The quick searches and their kernels, held to slow and plain versions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge

from mb_assets import _core
from mb_assets.scifi.head import LOG_OFFSET
from mb_assets.scifi.stepwise import stepwise_groups
from mb_assets.scifi.teacher import adaptive_ridge

seeds = st.integers(0, 2**32 - 1)


def residuals(inputs, targets):
    return targets - inputs @ np.linalg.lstsq(inputs, targets)[0]


def test_the_trees_credit_features_as_scikit_learns_do():
    rng = np.random.default_rng(0)
    X = rng.random((150, 16)).astype(np.float32)
    y = (X[:, :3] @ [3, -2, 1] + (X[:, 3] > 0.8) + rng.normal(0, 0.2, 150)).astype(np.float32)
    forest = ExtraTreesRegressor(200, min_samples_leaf=2, random_state=0).fit(X, y)
    credit = np.zeros(X.shape)
    for tree in forest.estimators_:
        nodes, visits = tree.tree_, tree.decision_path(X).toarray()
        for node in np.flatnonzero(nodes.children_left >= 0):
            for child in (nodes.children_left[node], nodes.children_right[node]):
                step = nodes.value[child, 0, 0] - nodes.value[node, 0, 0]
                credit[:, nodes.feature[node]] += visits[:, child] * step / 200
    expected = ((X - X.mean(axis=0)) * credit).mean(axis=0)
    assert_allclose(_core.credited_covariances(X, y[:, None], 200, 16, 0), expected, atol=0.006)
    assert expected[0] > 0.15


@given(seeds, st.sampled_from([(12, 30), (30, 12), (9, 1), (9, 2)]))
def test_the_ridge_is_scikit_learns_at_the_likeliest_penalty(seed, shape):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape)
    X -= X.mean(axis=0)
    y = X[:, :3].sum(axis=1) + rng.normal(size=len(X))
    y -= y.mean()
    spread = np.abs(X.T @ y) / np.sqrt(np.mean(np.sum((X * (X.T @ y)) ** 2, axis=1)))

    def misfit(penalty):
        covariance = np.eye(len(X)) + (X * spread**2) @ X.T / penalty
        return np.linalg.slogdet(covariance)[1] + (len(X) - 1) * np.log(
            y @ np.linalg.solve(covariance, y)
        )

    expected = Ridge(min(np.geomspace(0.01, 30, 12), key=misfit)).fit(X * spread, y).coef_ * spread
    assert_allclose(adaptive_ridge(X, X.T @ X, y[:, None])[:, 0], expected, atol=1e-8)


@given(seeds)
def test_distilling_comes_near_the_best_of_every_grouping(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 6))
    targets = X @ rng.normal(size=(6, 1))

    def explained(labels):
        return 1 - np.sum(
            residuals(X @ (np.array(labels)[:, None] == [0, 1]), targets) ** 2
        ) / np.sum(targets**2)

    found = _core.distil_groups(X.T @ X, X.T @ targets, 4, 2).reshape(2, 6)
    assert found.max(axis=1).tolist() == [0, 1]
    assert (found >= 0).sum(axis=1).max() <= 4
    every = (labels for labels in product([-1, 0, 1], repeat=6) if labels.count(-1) >= 2)
    assert explained(found[1]) > max(map(explained, every)) - 0.15


@given(seeds, st.booleans())
def test_stepwise_stops_where_no_single_change_pays(seed, logs):
    rng = np.random.default_rng(seed)
    X, known = rng.gamma(1.0, size=(60, 10)), np.column_stack([rng.normal(size=60), np.ones(60)])
    targets = (
        X[:, :4] @ [[1, 0], [1, 0], [-1, 2], [-1, 2]] + known[:, :1] + rng.normal(size=(60, 2))
    )
    price = 1.5 * np.log(10)

    def cost(labels):
        sums = X @ (labels[:, None] == [0, 1])
        inputs = np.log(sums + LOG_OFFSET * sums.mean(axis=0)) if logs else sums
        error = np.sum(residuals(np.hstack([inputs, known]), targets) ** 2)
        return 60 * np.log(error) + price * (labels >= 0).sum() + 4 * np.log(60)

    limits = {"n_searched": 10, "most_members": 10, "most_groups": 1}
    labels, reported = stepwise_groups(X, targets, known, logs=logs, n_groups=2, **limits)[2]
    assert reported == pytest.approx(cost(labels), abs=0.01)
    for feature, group in product(range(10), [-1, 0, 1]):
        changed = np.where(np.arange(10) == feature, group, labels)
        if min(group, labels[feature]) < 0 and {0, 1} <= set(changed):
            assert cost(changed) > reported - 0.11 * price


@pytest.mark.parametrize(
    "call",
    [
        lambda: _core.distil_groups(np.eye(2), np.ones((3, 1)), 2, 1),
        lambda: _core.distil_groups(np.eye(2), np.full((2, 1), np.nan), 2, 1),
        lambda: _core.distil_groups(np.eye(0), np.ones((0, 1)), 2, 1),
        lambda: _core.credited_covariances(*np.ones((2, 0, 3), np.float32), 1, 1, 0),
    ],
)
def test_the_kernels_refuse_bad_input(call):
    with pytest.raises(ValueError, match="needs"):
        call()


def test_the_ridge_avoids_a_penalty_that_rounding_outweighs():
    x = np.random.default_rng(0).normal(size=(1000, 1))
    X = np.hstack([x, x]) - x.mean()
    gram = X.T @ X * [[1, 1.001], [1.001, 1]]  # No longer positive definite.
    assert_allclose(adaptive_ridge(X, gram, X[:, :1]), 0.5, atol=0.01)
