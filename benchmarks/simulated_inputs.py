"""Simulated tables, lineages and targets of any size."""

import numpy as np
from scipy import sparse


def counts(rng, n_samples, n_features, density):
    """Heavy-tailed, with a few common features and many rare ones."""
    if density == 1:
        return rng.lognormal(rng.normal(size=n_features), 1, (n_samples, n_features))
    prevalence = rng.beta(density, 1 - density, n_features)
    present = rng.binomial(n_samples, prevalence)
    rows = np.concatenate([rng.choice(n_samples, n, replace=False) for n in present])
    values = np.ceil(rng.lognormal(2, 1.5, len(rows)))
    entries = values, rows, np.r_[0, present.cumsum()]
    return sparse.csc_matrix(entries, shape=(n_samples, n_features)).tocsr()


def lineages(rng, n, n_distinct=None):
    """From a lopsided tree, and named to any depth. The names are new on every call."""
    tag, paths = rng.integers(10**6), rng.zipf(1.7, (n_distinct or n, 5)) % 30
    names = []
    for number, path in enumerate(paths):
        levels = [f"{rank}__T{tag}x{name}" for rank, name in zip("pcofg", path, strict=True)]
        names.append(";".join(["k__Bacteria", *levels[: rng.integers(2, 9)], f"s__S{number}"]))
    return rng.choice(names, n).tolist() if n_distinct else names


def function_task(rng, n_samples, n_features, density):
    X = counts(rng, n_samples, n_features, density)
    first, second = (X @ (rng.random(X.shape[1]) < 0.2) for _ in range(2))
    y = np.log1p(first) - np.sqrt(second / (second.mean() + 1))
    return X, y + rng.normal(0, y.std() / 4, len(y))
