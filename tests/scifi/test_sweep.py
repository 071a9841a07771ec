"""Where the slow search runs, and that the curve changes nothing that is reported."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mb_assets.scifi import sweep as sweeping
from mb_assets.scifi.gumbel import ensembles
from mb_assets.scifi.problem import prepare
from mb_assets.scifi.samples import Samples, as_abundances
from mb_assets.scifi.settings import FitSettings

RNG = np.random.default_rng(0)
X = RNG.gamma(3.0, size=(200, 8))
LINE = X[:, :2].sum(axis=1) + RNG.normal(0, 0.3, 200)


def solve(y, numbers, *, categorical=False, **settings):
    settings = FitSettings(2, n_steps=60, n_members=5, device="cpu", **settings)
    n, targets = len(y), np.eye(2)[y * 1] if categorical else y[:, None]
    samples = Samples(as_abundances(X[:n]), targets, categorical, np.arange(n), np.empty((n, 0)))
    return sweeping.sweep([prepare(samples, settings, 0)], settings, numbers)[0]


@pytest.fixture
def asked(monkeypatch):
    """The numbers of groups in each call of the Gumbel-softmax search."""
    calls, search = [], ensembles.gumbel_proposals

    def noted(requests):
        calls.extend(map(list, requests.values()))
        return search(requests)

    monkeypatch.setattr(ensembles, "gumbel_proposals", noted)
    return calls


def test_a_search_that_lost_is_spared_the_curve(asked, monkeypatch):
    monkeypatch.setattr(sweeping, "choose", lambda candidates: candidates[0])
    solutions = solve(LINE, [1, 2, 3])
    assert asked == [[2]]
    assert {each.search for each in solutions.by_number.values()} == {"stepwise"}


def test_a_search_that_won_goes_on_to_the_curve(asked, monkeypatch):
    monkeypatch.setattr(sweeping, "choose", lambda candidates: candidates[-1])
    solutions = solve(LINE, [1, 2, 3])
    assert asked == [[2], [1, 3]]
    assert {each.search for each in solutions.by_number.values()} == {"gumbel"}


def test_the_only_search_takes_the_whole_curve_at_once(asked):
    solve(LINE, [1, 2, 3], search="gumbel")
    assert asked == [[1, 2, 3]]


@pytest.mark.parametrize("search", ["auto", "gumbel"])
def test_the_curve_does_not_change_the_reported_model(search):
    alone, beside = (solve(LINE, numbers, search=search).chosen for numbers in ([], [1, 2, 3]))
    assert_array_equal(alone.labels, beside.labels)
    new = as_abundances(X), np.empty((200, 0))
    assert_array_equal(alone.predict(*new), beside.predict(*new))


def test_in_a_small_study_classes_need_a_stronger_signal_than_numbers(asked):
    noisy = (LINE + np.random.default_rng(1).normal(0, 1.8, 200))[:150]
    is_high = noisy > np.median(noisy)
    solve(is_high, [], categorical=True)
    assert not asked
    solve(is_high.astype(float), [])
    solve(LINE[:150] > 6, [], categorical=True)
    assert asked == [[2], [2]]
