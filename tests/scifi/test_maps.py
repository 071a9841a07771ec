import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from mb_assets import SCiFI, SCiFIClassifier
from mb_assets.scifi.calibration import logistic_weights
from mb_assets.scifi.design import Design, Inputs, columns_of
from mb_assets.scifi.head import with_constant
from mb_assets.scifi.problem import prepare
from mb_assets.scifi.samples import Samples, as_abundances
from mb_assets.scifi.settings import FitSettings

RNG = np.random.default_rng(0)
X = RNG.gamma(3.0, size=(180, 8))
UP, DOWN = X[:, :2].sum(axis=1), X[:, 2:4].sum(axis=1)
NOISE, AGE = RNG.normal(size=180), RNG.uniform(20, 80, 180)
FUNCTIONS = {
    "line": 3 + 2 * UP - DOWN,
    "ratio": np.log(UP / DOWN),
    "curve": np.logaddexp(0, UP - 6) - np.logaddexp(0, DOWN - 6),
    "network": UP * DOWN * (UP > DOWN),
}


def with_noise(values):
    return values + 0.1 * values.std() * NOISE


def solved(model, covariate=None):
    """The right-hand side of each line of the equation, as a reader would work it out."""
    names = dict(zip(model.get_feature_names_out(), model.transform(X).T, strict=True))
    names |= {"ln": np.log, "covariate_0": covariate}
    return [eval(line.partition(" = ")[2], names) for line in model.equation_.splitlines()]


@pytest.mark.parametrize("form", FUNCTIONS)
def test_the_simplest_form_that_fits_is_chosen(form):
    model = SCiFI(n_groups=2, random_state=0).fit(X, with_noise(FUNCTIONS[form]))
    assert model.map_ == form
    assert (model.equation_ is not None) == (form in ("line", "ratio"))


@pytest.mark.parametrize(
    "signal", [FUNCTIONS["line"], FUNCTIONS["ratio"], 3 * np.log(UP) - np.log(DOWN)]
)
def test_the_equation_gives_the_models_predictions(signal):
    y = with_noise(signal + 0.03 * signal.std() * AGE)
    model = SCiFI(n_groups=2, random_state=0).fit(
        X, np.column_stack([y, 5 - 10 * y]), covariates=AGE
    )
    first, second = solved(model, AGE)
    assert "covariate_0" in model.equation_
    assert_allclose(first.clip(y.min(), y.max()), model.predict(X, AGE)[:, 0], atol=0.01 * y.std())
    assert_allclose(second, 5 - 10 * first, atol=0.1 * y.std())


@pytest.mark.parametrize("cuts", [[0], [-4, 4]])
def test_the_equations_of_classes_are_log_odds(cuts):
    y = np.array(["a", "b", "c"])[np.digitize(UP - DOWN + 2 * NOISE, cuts)]
    model = SCiFIClassifier(n_groups=2, random_state=0).fit(X, y)
    assert model.equation_.startswith("log-odds of b against a = ")
    logits = np.column_stack([np.zeros(180), *solved(model)])
    assert_allclose(softmax(logits, axis=1), model.predict_proba(X), atol=0.005)


def test_covariates_that_do_not_help_change_nothing():
    y = FUNCTIONS["line"] + 5 * NOISE
    useless = np.random.default_rng(1).normal(size=(180, 8))
    plain = SCiFI(random_state=0).fit(X, y)
    beside = SCiFI(random_state=0).fit(X, y, covariates=useless)
    assert_array_equal(beside.labels_, plain.labels_)
    assert_allclose(beside.predict(X, 1e3 * useless), plain.predict(X))


def test_a_covariate_that_helps_only_beside_the_groups_is_used():
    y = UP + 0.01 * NOISE + 0.01 * AGE
    model = SCiFI(random_state=0).fit(X, y, covariates=AGE)
    assert np.std(model.predict(X, AGE) - y) < 0.05


def test_groups_do_not_take_the_credit_for_a_confounder():
    follower = np.column_stack([X, AGE * np.exp(0.2 * NOISE[::-1])])
    model = SCiFI(random_state=0).fit(follower, with_noise(UP + 0.2 * AGE), covariates=AGE)
    assert np.flatnonzero(model.core_).tolist() == [0, 1]


@given(st.integers(0, 2**32 - 1), st.integers(3, 5))
def test_the_logistic_step_agrees_with_scikit_learn(seed, n_classes):
    rng = np.random.default_rng(seed)
    classes = np.arange(90) % n_classes
    scores = rng.normal(size=(90, 2)) + rng.normal(size=(n_classes, 2))[classes]
    white = np.linalg.svd(scores, full_matrices=False)[0] * np.sqrt(90)
    expected = LogisticRegression(C=0.5, tol=1e-8).fit(white, classes).predict_proba(white)
    weights = logistic_weights(scores, np.eye(n_classes)[classes], 2.0)
    assert_allclose(softmax(with_constant(scores) @ weights, axis=1), expected, atol=1e-4)


@pytest.mark.parametrize("form", ["line", "curve", "network"])
def test_each_fits_equations_give_scikit_learns_ridge_on_its_measured_samples(form):
    y = np.column_stack([UP, np.where(NOISE > 1, np.nan, DOWN)])
    samples = Samples(as_abundances(X), y, False, np.arange(180) // 2, AGE[:, None])
    problem = prepare(samples, FitSettings(), 0)
    sums = np.random.default_rng(0).gamma(2.0, size=(*problem.fits.shape, 2))
    inputs = Inputs(problem, sums, np.ones(1, bool), 0.1)
    design = Design(inputs, form)
    assert len(design.equations) == 2
    for fit, rows in enumerate(problem.fits):
        columns = columns_of(inputs.values[fit], design.hidden, problem)
        assert_allclose(design.left_out[fit], columns[~rows], atol=1e-12)
        for each in design.equations:
            (output,) = each.outputs
            seen = rows & problem.observed[:, output]
            ridge = Ridge(1.0, fit_intercept=False).fit(
                columns[seen], problem.targets[seen, output]
            )
            found = np.linalg.solve(each.gram[fit] + np.eye(columns.shape[1]), each.cross[fit])
            assert_allclose(found[:, 0], ridge.coef_, atol=1e-6)
