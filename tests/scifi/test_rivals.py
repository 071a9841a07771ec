import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from mb_assets import SCiFI, SCiFIClassifier, _core
from mb_assets.scifi.rivals.catalogue import RIVALS
from mb_assets.scifi.rivals.comparison import compare
from mb_assets.scifi.samples import Samples, as_abundances
from mb_assets.scifi.stability.agreement import recovery

N = 100
FOLDS = np.arange(N) % 5
PLANTED = np.array([0, 0, 0, 1, 1, 1, -1, -1, -1, -1])
RNG = np.random.default_rng(0)
X = RNG.uniform(size=(N, 10))
Y = X @ np.take([1, -0.6, 0], PLANTED) + RNG.normal(0, 0.03, N)


def samples_of(abundances, targets, *, categorical=False, covariates=None):
    covariates = np.empty((N, 0)) if covariates is None else covariates
    return Samples(
        as_abundances(abundances), targets.reshape(N, -1), categorical, np.arange(N), covariates
    )


def rivals_of(samples, labels=PLANTED):
    kind = SCiFIClassifier if samples.categorical else SCiFI
    estimator = kind(n_groups=2, n_steps=30, random_state=0)
    totals = np.ravel(samples.abundances.sum(axis=1))
    return compare(
        estimator,
        samples,
        FOLDS,
        np.tile(labels, (5, 1)),
        ["abundance"] * 5,
        totals=totals,
        phyla=totals[:, None],
    )


def r2(rivals, name):
    return rivals[name].held_out.pooled["r2"]


@pytest.fixture(scope="module")
def linear():
    return rivals_of(samples_of(X, Y))


def test_every_rival_in_the_list_is_scored(linear):
    assert set(linear) == {rival.key for rival in RIVALS}


def test_without_features_only_the_given_sums_are_scored():
    rivals = rivals_of(samples_of(np.zeros_like(X), Y), np.full(10, -1))
    assert set(rivals) == {"scifi_linear", "total_abundance", "phylum_sums"}


def test_the_names_of_the_rivals_load_without_torch_and_scikit_learn():
    code = (
        "import sys, mb_assets.function.results; assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_linear_rivals_agree_with_scikit_learn(linear):
    def expected(model, inputs):
        return cross_val_predict(model, inputs, Y, cv=PredefinedSplit(FOLDS))

    def gap(name, predictions):
        return np.median(abs(linear[name].held_out.predictions[:, 0] - predictions))

    assert len(linear) == 11
    assert (
        gap("scifi_linear", expected(LinearRegression(), X @ (PLANTED[:, None] == [0, 1]))) < 1e-4
    )
    assert gap("pca_linear", expected(make_pipeline(PCA(2), LinearRegression()), X)) < 1e-4
    assert gap("lasso", expected(LassoCV(), X)) < 0.01


def test_function_informed_rivals_find_linear_groups(linear):
    for labels in linear["metropolis_linear"].fold_labels:
        assert recovery(PLANTED, labels).tolist() == [1, 1]
    assert all((labels[:3] == 0).all() for labels in linear["eqo"].fold_labels)
    assert r2(linear, "metropolis_linear") > 0.99 > r2(linear, "random_forest") > 0.5
    assert r2(linear, "cooccurrence_linear") < 0.5


def test_rivals_that_pick_features_say_which(linear):
    picking = {name for name, rival in linear.items() if len(rival.fold_weights)}
    assert picking == {"metropolis_linear", "eqo", "lasso", "random_forest"}
    for name in picking:
        weights = np.mean(linear[name].fold_weights, axis=0)
        assert weights[:3].min() > weights[6:].max(), name


def test_the_network_bends_where_a_line_cannot():
    rivals = rivals_of(samples_of(X, (X.sum(axis=1) - 5) ** 2))
    assert r2(rivals, "total_abundance") > 0.85 > 0.5 > r2(rivals, "lasso")


def test_nothing_is_learned_from_the_fold_that_is_scored(linear):
    abundances, targets = X.copy(), Y.copy()
    targets[FOLDS == 0] = 100 * targets[FOLDS == 0][::-1]
    abundances[0] *= 50
    others = np.flatnonzero(FOLDS == 0)[1:]
    for name, rival in rivals_of(samples_of(abundances, targets)).items():
        before = linear[name].held_out.predictions[others]
        assert rival.held_out.predictions[others] == pytest.approx(before), name


def test_classes_with_a_covariate_that_has_gaps():
    covariate = np.random.default_rng(1).normal(size=(N, 1))
    classes = np.digitize(Y + covariate[:, 0] / 2, [0.3, 0.9])
    covariate[::17] = np.nan
    rivals = rivals_of(samples_of(X, np.eye(3)[classes], categorical=True, covariates=covariate))
    for rival in rivals.values():
        assert rival.held_out.predictions.sum(axis=1) == pytest.approx(1)
        assert rival.held_out.pooled["auroc"] > 0.6
    assert rivals["lasso"].held_out.pooled["balanced_accuracy"] > 0.75


@pytest.mark.slow
def test_a_wide_sparse_table_with_missing_targets():
    noise = sparse.random_array((N, 5000), density=0.02, rng=0)
    targets = np.column_stack([Y, 1e3 * X[:, 0]])
    targets[np.arange(N) % 3 == 0, 1] = np.nan
    rivals = rivals_of(
        samples_of(sparse.hstack([X, noise]), targets), np.append(PLANTED, [-1] * 5000)
    )
    assert "eqo" not in rivals
    assert all(np.isfinite(rival.held_out.predictions).all() for rival in rivals.values())
    assert r2(rivals, "lasso") > 0.7


def test_cooccurrence_finds_correlated_features_and_nothing_finds_noise():
    rng = np.random.default_rng(2)
    blocks = np.repeat([0, 1], 5)
    samples = samples_of(rng.lognormal(size=(N, 2))[:, blocks] * (1 + X), Y)
    rivals = rivals_of(replace(samples, targets=rng.normal(size=(N, 1))))
    assert recovery(blocks, rivals["cooccurrence_network"].fold_labels[0]).tolist() == [1, 1]
    assert max(r2(rivals, name) for name in rivals) < 0.1


@given(st.integers(0, 1000), st.sampled_from([0.0, 1.0, 3.0]))
def test_annealing_comes_near_the_best_of_every_grouping(seed, price):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(30, 4))
    targets = inputs @ rng.normal(size=(4, 2)) + 3 * rng.normal(size=(30, 2))

    def energy(labels):
        sums = inputs @ (np.array(labels)[:, None] == [0, 1])
        residuals = targets - sums @ np.linalg.lstsq(sums, targets)[0]
        return 15 * np.log(np.sum(residuals**2)) + price * np.greater_equal(labels, 0).sum()

    products = inputs.T @ inputs, inputs.T @ targets, np.sum(targets**2), 30
    found = _core.anneal_groups(products, 2, price, 5000, seed)
    assert energy(found) == pytest.approx(min(map(energy, product([-1, 0, 1], repeat=4))))
