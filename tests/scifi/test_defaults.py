"""What the default settings achieve on simulated and real data."""

import numpy as np
import pytest

from benchmarks.scifi_data import TASKS, load_task, simulate_clinical
from mb_assets import SCiFI
from mb_assets.sources.regimes import simulate_regimes
from mb_assets.stability.agreement import recovery


@pytest.mark.parametrize(("n_species", "least"), [(100, 0.97), (200, 0.90)])
def test_the_three_regimes_are_recovered(n_species, least):
    X, y, planted = simulate_regimes(1000, n_species, random_state=11)
    assert np.bincount(planted).tolist() == [n_species * share // 10 for share in (1, 3, 6)]
    assert recovery(planted, SCiFI(n_groups=3, random_state=0).fit(X, y).labels_).mean() >= least


@pytest.mark.parametrize(("n_samples", "n_groups"), [(20, "auto"), (40, 3), (80, 2), (150, "auto")])
def test_a_shuffled_target_gives_no_groups(n_samples, n_groups):
    X, y = simulate_clinical(n_samples, 60, signal=1.5, seed=n_samples)
    y = np.random.default_rng(0).permutation(y)
    model = SCiFI(n_groups=n_groups, random_state=0).fit(X, y)
    assert model.n_groups_ == 0
    assert (model.labels_ == -1).all()
    np.testing.assert_allclose(model.predict(X), y.mean())


def test_small_heavy_tailed_data_is_never_predicted_much_worse_than_by_the_mean():
    scores = []
    for seed in range(100, 106):
        X, y = simulate_clinical(1060, 100, signal=1.0, seed=seed)
        scores.append(SCiFI(n_groups=2, random_state=0).fit(X[:60], y[:60]).score(X[60:], y[60:]))
    assert min(scores) > -0.2
    assert np.mean(scores) > 0.05


@pytest.mark.parametrize(
    ("name", "most_members"), [("tara-genera", 97), ("tara-modules", 30), ("soil-species", 40)]
)
def test_small_real_tasks_match_the_authors_model_with_few_members(shared_data, name, most_members):
    task = load_task(shared_data / "tasks" / name)
    models = [task.fit(split) for split in range(10)]
    scores = [task.score(model, split) for split, model in enumerate(models)]
    assert np.median(scores) > TASKS[name].authors_r2 - 0.02
    assert max((model.labels_ >= 0).sum() for model in models) <= most_members
