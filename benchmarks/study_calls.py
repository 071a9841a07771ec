"""The calls of `functions.py` that judge a whole study. Each function prepares one, untimed."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from simulated_inputs import counts, lineages

import mb_assets

DENSITY = 0.3


def call(name, *arguments, **options):
    """The function is imported by its first call, which is timed."""
    return lambda: resolve_name(f"mb_assets.{name}")(*arguments, **options)


def clear_task(rng, n_samples, n_features):
    """The target follows three common taxa, so that there is a finding to describe."""
    X = counts(rng, n_samples, n_features, DENSITY)
    signal = np.log1p(X[:, np.argsort(-X.getnnz(axis=0))[:3]].toarray().sum(axis=1))
    return X, signal + rng.normal(0, signal.std() / 3, n_samples)


def study(rng, n_samples, n_features):
    return mb_assets.SCiFI(random_state=0), *clear_task(rng, n_samples, n_features)


def evaluating(rng, *size):
    return call("scifi.evaluation:evaluate", *study(rng, *size))


def sizing_effects(rng, *size):
    model, X, y = study(rng, *size)
    evaluation = call("scifi.evaluation:evaluate", model, X, y, max_groups=0)()
    return lambda: mb_assets.group_effects(evaluation, X)


def scoring_guilds(rng, n_samples, n_features):
    model, X, y = study(rng, n_samples, n_features)
    common = np.argsort(-X.getnnz(axis=0))[:30]
    guilds = {name: common[at::3].tolist() for at, name in enumerate("abc")}
    return call("scifi.guilds.scoring:score_guilds", model, X, y, guilds)


def screening(rng, n_samples, n_features):
    X, y = clear_task(rng, n_samples, n_features)
    Y = y[:, None] + rng.normal(size=(n_samples, 50)) * np.geomspace(0.1, 100, 50)
    return call("scifi.many_targets:screen_targets", X, Y, find_groups=False, random_state=0)


def transferring(rng, n_samples, n_features):
    task, cohorts = study(rng, n_samples, n_features), np.arange(n_samples) % 3
    scores = call("scifi.transfer:transfer_scores", *task, cohorts=cohorts)
    return lambda: [held_out.intervals for held_out in scores().values()]


def scoring_elsewhere(rng, n_samples):
    y = rng.normal(size=n_samples)
    return call("scifi.external:external_scores", y, y + rng.normal(size=n_samples))


def finding_seen(rng, n_samples, n_features):
    X = counts(rng, 2 * n_samples, n_features, DENSITY)
    return call("scifi.external:seen_in_training", X[:n_samples], X[n_samples:])


def matching(rng, n):
    trained = lineages(rng, n)
    new = [name.replace(";", "|") + "_A" * (at % 2) for at, name in enumerate(trained)]
    return call("taxon_matching:match_taxa", new, new, trained, trained, rng.random(n))


def frames(rng, n_samples, n_features):
    import pandas as pd

    X, y = clear_task(rng, n_samples, n_features)
    samples, taxa = (f"S{n}" for n in range(n_samples)), (f"ASV{n}" for n in range(n_features))
    table = pd.DataFrame(X.toarray() + (rng.random(X.shape) < 0.01), [*samples], [*taxa])
    return table, pd.DataFrame({"rate": y}, table.index)


def analysing(rng, *size):
    table, sheet = frames(rng, *size)
    return lambda: mb_assets.analyse(table, sheet, target="rate", min_depth=1)


def analysing_on_every_core(rng, *size):
    table, sheet = frames(rng, *size)

    def with_new_workers():
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            mb_assets.analyse(table, sheet, target="rate", min_depth=1, executor=pool)

    return with_new_workers


def using_analysis(rng, n_samples, n_features, *, method):
    """A prediction's time follows the new table, and a report's the training table."""
    is_prediction = method == "predict"
    table, sheet = frames(rng, n_samples + 60 * is_prediction, n_features)
    training = slice(n_samples * is_prediction, None)
    result = mb_assets.analyse(table[training], sheet[training], target="rate", min_depth=1)
    argument = table[:n_samples] if is_prediction else Path(tempfile.gettempdir(), "report.html")
    return lambda: getattr(result, method)(argument)
