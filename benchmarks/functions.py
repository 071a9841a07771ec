"""Time every public function on a tiny simulated input, a usual one and ten times that.

    python benchmarks/functions.py [--cpu] [WORD...]

Each row runs in a fresh process, in which NumPy and SciPy's sparse matrices are loaded. The first
call is on the tiny input, and includes the imports unless a model had to be fitted for it. The
other figures are the least of three calls on new inputs, or one call if that takes over a second.
Words choose the rows that they start.
"""

import argparse
import gzip
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import study_calls
from simulated_inputs import counts, function_task, lineages

import mb_assets

REPEATS = 3


def reading(rng, n_samples, n_features, *, density, suffix):
    import polars as pl

    matrix = counts(rng, n_samples, n_features, density)
    values = matrix.round(5) if density == 1 else matrix.toarray().astype(int)
    frame = pl.DataFrame(values.T, schema=[f"sample{i}" for i in range(len(values))], orient="row")
    frame.insert_column(0, pl.Series("feature", [f"ASV{i}" for i in range(frame.height)]))
    path = Path(tempfile.gettempdir()) / f"table{suffix}"
    if suffix == ".parquet":
        frame.write_parquet(path)
    elif suffix == ".xlsx":
        frame.write_excel(path)
    else:
        text = frame.write_csv().encode()
        path.write_bytes(gzip.compress(text, 1) if suffix == ".csv.gz" else text)
    return lambda: mb_assets.read_table(path)


def summing(rng, n_samples, n_features, *, density):
    matrix = counts(rng, n_samples, n_features, density)
    labels = rng.zipf(1.3, matrix.shape[1]) % 500 - 1
    return lambda: mb_assets.sum_by_cluster(matrix, labels)


def embedding(rng, n, *, repeated=False):
    names = lineages(rng, n, n // 20 if repeated else None)
    return lambda: mb_assets.embed_lineages(names)


def clustering(rng, n, n_dimensions, *, kind):
    points = rng.normal(size=(n, n_dimensions))
    if kind == "repeated":
        points = points[rng.zipf(1.5, n) % n]
    elif kind == "curve":
        points = np.cumsum(np.abs(points) / 100 + np.linspace(0, 1, n)[:, None], axis=0)
    return lambda: mb_assets.agnes(points)


def grouping(rng, n_samples, n_features, *, density, classes=False):
    X, y = function_task(rng, n_samples, n_features, density)
    if classes:
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    name = "SCiFIClassifier" if classes else "SCiFI"
    return lambda: getattr(mb_assets, name)(random_state=0).fit(X, y)


def predicting_function(rng, n_samples, n_features):
    model = mb_assets.SCiFI(2, n_steps=60, n_members=5, random_state=0)
    model.fit(*function_task(rng, 60, n_features, 0.1))
    X = counts(rng, n_samples, n_features, 0.1)
    return lambda: model.predict(X)


def biome_task(rng, n_samples, n_features):
    """Twelve studies of three biomes, each of which favours a third of the taxa."""
    studies, X = np.arange(n_samples) % 12, counts(rng, n_samples, n_features, 0.1).tocoo()
    X.data[X.col % 3 == studies[X.row] % 3] *= 5
    names = lineages(rng, X.shape[1])
    table = mb_assets.Table(list(map(str, range(X.shape[0]))), names, X.tocsr(), lineages=names)
    return table, studies % 3, studies


def training_biomes(rng, n_samples, n_features):
    task = biome_task(rng, n_samples, n_features)
    return lambda: mb_assets.DeepToA(random_state=0).fit(*task)


def applying_biomes(rng, n_samples, n_features, *, method):
    table, labels, studies = biome_task(rng, 120, n_features)
    model = mb_assets.DeepToA(epochs=1, random_state=0).fit(table, labels, studies)
    X = table.counts[rng.integers(len(labels), size=n_samples)]
    return lambda: getattr(model, method)(X)


def fitting_curves(rng, n, n_groups, *, searched):
    times = np.sort(rng.uniform(0, 3, (n, 14)), axis=1)
    initial, rates = rng.uniform(0.02, 0.2, (2, n, n_groups)) * [[[1]], [[8]]]
    gamma, stop = np.linspace(0.3, 1.5, n_groups), rng.uniform(0.5, 2.5, (n, 1, 1))
    grown = np.exp(gamma * np.minimum(times[..., None], stop))
    exposure = (grown - 1) / gamma + grown * np.maximum(times[..., None] - stop, 0)
    growth, inhibited = (
        np.maximum(3 - (arm * (initial * rates)[:, None]).sum(axis=2), 0)
        + rng.normal(0, 0.03, times.shape)
        for arm in (exposure, times[..., None])
    )
    arguments = times, growth, times, inhibited, initial, initial * np.exp(gamma * stop[:, 0])
    return lambda: mb_assets.fit_crm(*arguments, None if searched else gamma)


TABLES = (12, 40), (350, 3_000), (3_500, 3_000)
SHEETS = (12, 40), (60, 500), (60, 5_000)
NARROW = (24, 8), (170, 60), (1_700, 60)
WIDE = (24, 80), (90, 2_500), (90, 25_000)
STUDIES = (30, 15), (180, 2_200), (1_800, 2_200)
SAMPLES = (30,), (300,), (3_000,)
BIOMES = (48, 150), (700, 3_000), (7_000, 3_000)
LINEAGES = (40,), (6_000,), (60_000,)
POINTS = (30, 40), (3_000, 40), (30_000, 40)
CURVES = (3, 2), (60, 3), (600, 3)
CASES = {
    "read_table, sparse CSV.gz": (partial(reading, density=0.05, suffix=".csv.gz"), TABLES),
    "read_table, CSV with no zeros": (partial(reading, density=1, suffix=".csv"), TABLES),
    "read_table, sparse Parquet": (partial(reading, density=0.05, suffix=".parquet"), TABLES),
    "read_table, Excel": (partial(reading, density=0.3, suffix=".xlsx"), SHEETS),
    "sum_by_cluster, CSR": (partial(summing, density=0.2), TABLES),
    "sum_by_cluster, dense": (partial(summing, density=1), TABLES),
    "embed_lineages, distinct": (embedding, LINEAGES),
    "embed_lineages, repeated": (partial(embedding, repeated=True), LINEAGES),
    "agnes, noise": (partial(clustering, kind="noise"), POINTS),
    "agnes, repeated points": (partial(clustering, kind="repeated"), POINTS),
    "agnes, a curve with growing gaps": (partial(clustering, kind="curve"), POINTS),
    "fit_crm, gamma given": (partial(fitting_curves, searched=False), CURVES),
    "fit_crm, gamma searched": (partial(fitting_curves, searched=True), CURVES),
    "SCiFI.fit, dense": (partial(grouping, density=1), NARROW),
    "SCiFI.fit, sparse and wide": (partial(grouping, density=0.1), WIDE),
    "SCiFIClassifier.fit": (partial(grouping, density=1, classes=True), NARROW),
    "SCiFI.predict": (predicting_function, TABLES),
    "evaluate": (study_calls.evaluating, STUDIES),
    "group_effects": (study_calls.sizing_effects, STUDIES),
    "score_guilds, three guilds": (study_calls.scoring_guilds, STUDIES),
    "screen_targets, the screen of 50": (study_calls.screening, STUDIES),
    "transfer_scores, three cohorts": (study_calls.transferring, STUDIES),
    "external_scores": (study_calls.scoring_elsewhere, SAMPLES),
    "seen_in_training": (study_calls.finding_seen, TABLES),
    "match_taxa": (study_calls.matching, LINEAGES),
    "analyse": (study_calls.analysing, STUDIES),
    "analyse, with a new pool": (study_calls.analysing_on_every_core, STUDIES),
    "Analysis.predict": (partial(study_calls.using_analysis, method="predict"), TABLES),
    "Analysis.save_report": (partial(study_calls.using_analysis, method="save_report"), STUDIES),
    "DeepToA.fit": (training_biomes, BIOMES),
    "DeepToA.predict": (partial(applying_biomes, method="predict"), BIOMES),
    "DeepToA.explain": (partial(applying_biomes, method="explain"), BIOMES),
}


def timed_row(name, clock):
    prepare, sizes = CASES[name]
    rng = np.random.default_rng(0)

    def once(size):
        call = prepare(rng, *size)
        started = clock()
        call()
        return clock() - started

    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        cells = [in_words(once(sizes[0]))]
        for size in sizes:
            seconds = [once(size)]
            while len(seconds) < REPEATS and seconds[0] < 1:
                seconds.append(once(size))
            cells.append(f"{in_words(min(seconds))} ({' x '.join(f'{n:,}' for n in size)})")
    return f"| {name} | {' | '.join(cells)} |"


def in_words(seconds):
    if seconds >= 0.1:
        return f"{seconds:.{1 if seconds >= 1 else 2}f} s"
    return f"{seconds * 1000:.2g} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], metavar="WORD")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    names = [name for name in CASES if name.startswith(tuple(options.words))]
    row = partial(timed_row, clock=time.process_time if options.cpu else time.perf_counter)
    print("| Function and input | First call | Tiny | Usual | Ten times that |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(row, names):
            print(line, flush=True)


if __name__ == "__main__":
    main()
