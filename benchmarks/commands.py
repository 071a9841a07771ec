"""Wall time and peak memory of `mb`'s commands, each in a process of its own.

    MB_MIRROR=$MB_DATA/published python benchmarks/commands.py CASE...

function   every command on a simulated function dataset: tiny, usual, and ten times the samples
biome      the same for a simulated table with classes
classify   the shipped model on 1, 1,000 and 5,000 real samples from MB_DATA
wide       `mb add` and `mb run` of a simulated table of 10,000 samples and 50,000 taxa
demo       what `make run` runs
published  the six published datasets, through to their reports
studies    the real MGnify studies in MB_DATA, through to their report
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil
from real_data import real_data

PUBLISHED = (
    *("gut-butyrate", "gut-succinate"),
    *("tara-genera", "tara-modules"),
    *("soil-phyla", "soil-species"),
)
RUNS = {
    "demo": ["demo"],
    "published": ["run", *PUBLISHED],
    "studies": ["run"],
}
SHAPES = {
    "function": [(30, 15), (180, 2200), (1800, 2200)],
    "biome": [(48, 120), (500, 3500), (5000, 3500)],
}
CLASSIFIED = (1, 1000, 5000)
REPEATS = 3


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of resident memory, with that of any workers."""


def measure(home, arguments, checkout=None):
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "mb_assets", *arguments],
        env=os.environ | {"MB_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        cwd=checkout,
    )
    with ThreadPoolExecutor(1) as watcher:
        with_workers = watcher.submit(peak_with_workers, process.pid, ended := Event())
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{process.args} failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, cpu_seconds, max(usage.ru_maxrss * 1024, with_workers.result()) / 1e6)


def peak_with_workers(pid, ended):
    """Sampled. Pages that processes share count for each of them."""
    peak = 0
    while not ended.wait(0.5):
        with suppress(psutil.Error):
            tree = [root := psutil.Process(pid), *root.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in tree))
    return peak


def report(home, *arguments, repeats=1):
    seconds, _, megabytes = zip(*(measure(home, arguments) for _ in range(repeats)), strict=True)
    command = " ".join(each.name if isinstance(each, Path) else each for each in arguments)
    print(f"{statistics.median(seconds):7.2f} s {max(megabytes):6.0f} MB  mb {command}", flush=True)


def write_survey(folder, n_samples, n_taxa, study=0):
    """Sparse read counts from sites of four habitats. `rate` follows three common taxa."""
    rng = np.random.default_rng(n_samples)
    site = np.arange(n_samples) % max(12, n_samples // 40 * 4)
    level = rng.normal(0, 2, n_taxa)
    rng = rng.spawn(study)[-1] if study else rng  # Another study has the same taxa.
    shift = (
        rng.normal(0, 0.6, (4, n_taxa))[site % 4] + rng.normal(0, 0.5, (len(site), n_taxa))[site]
    )
    weights = rng.lognormal(level + shift)
    counts = rng.multinomial(2000, weights / weights.sum(axis=1, keepdims=True))
    signal = np.log1p(counts[:, np.argsort(level)[-6:-3]].sum(axis=1))
    samples = [f"S{study * n_samples + number}" for number in range(n_samples)]
    taxa = [f"d__Bacteria;p__P{n % 9};c__C{n % 45};o__O{n % 225};f__F{n}" for n in range(n_taxa)]
    table = pl.DataFrame(counts.T, samples, orient="row").insert_column(0, pl.Series("taxon", taxa))
    table.write_csv(folder / "table.tsv", separator="\t")
    metadata = {
        "sample": samples,
        "site": [f"site{number}" for number in site],
        "habitat": [f"habitat{number % 4}" for number in site],
        "rate": signal + rng.normal(0, signal.std() / 2, n_samples),
    }
    pl.DataFrame(metadata).write_csv(folder / "samples.csv")


def every_command(folder, kind):
    for n_samples, n_taxa in SHAPES[kind]:
        print(f"{n_samples:,} samples x {n_taxa:,} taxa, simulated")
        ((project := folder / str(n_samples)) / "other").mkdir(parents=True)
        # A command's peak memory would start from that of this process.
        with ProcessPoolExecutor(1) as elsewhere:
            elsewhere.submit(write_survey, project, n_samples, n_taxa).result()
            elsewhere.submit(write_survey, project / "other", n_samples, n_taxa, 1).result()
        home, table = project / "workspace", project / "table.tsv"
        files = table, "--metadata", project / "samples.csv", "--unit", "site"
        answer = ("--target", "rate") if kind == "function" else ("--label", "habitat")
        report(home, "add", kind, *files, *answer)
        report(home, "run")
        with_nothing_to_do(home)
        report(home, "predict", kind, table)
        if kind == "function":
            other = project / "other"
            report(home, "validate", kind, other / "table.tsv", "--metadata", other / "samples.csv")
        report(home, "export", kind, project / "export")
        report(home, "remove", kind)
        report(home, "prune")


def write_wide(folder, n_samples=10_000, n_taxa=50_000, filled=0.02):
    """A BIOM file. A few taxa are common and most are rare, and `rate` follows six common ones."""
    import biom
    from biom.util import biom_open
    from scipy import sparse

    rng = np.random.default_rng(0)
    chances = 1 / np.arange(20, n_taxa + 20)
    per_sample = int(1.25 * filled * n_taxa)
    taxa = rng.choice(n_taxa, n_samples * per_sample, p=chances / chances.sum())
    reads = np.ceil(rng.lognormal(1, 1.5, len(taxa)))
    counts = sparse.csr_array((reads, (taxa, np.arange(len(taxa)) // per_sample)))
    samples = [f"S{number}" for number in range(n_samples)]
    table = biom.Table(sparse.csr_matrix(counts), [f"ASV{n}" for n in range(n_taxa)], samples)
    with biom_open(folder / "table.biom", "w") as file:
        table.to_hdf5(file, "a simulation")
    signal = np.log1p(counts[:3].sum(axis=0)) - np.log1p(counts[3:6].sum(axis=0))
    rate = signal + rng.normal(0, signal.std() / 2, n_samples)
    pl.DataFrame({"sample": samples, "rate": rate}).write_csv(folder / "samples.csv")


def wide(folder):
    with ProcessPoolExecutor(1) as elsewhere:
        elsewhere.submit(write_wide, folder).result()
    files = folder / "table.biom", "--metadata", folder / "samples.csv"
    report(folder / "workspace", "add", "wide", *files, "--target", "rate")
    report(folder / "workspace", "run")


def write_real_samples(folder):
    """Tables of samples that are drawn from all the studies of biomes, with all their taxa."""
    from mb_assets import read_table

    index = real_data("biomes/index.tsv")
    files = pl.read_csv(index, separator="\t", quote_char=None).filter(values="counts")["file"]
    frames = [read_table(index.parent / file).at_rank("genus").to_pandas() for file in files]
    samples = pl.concat(map(pl.from_pandas, frames), how="diagonal").fill_null(0).cast(int)
    for n_samples in CLASSIFIED:
        drawn = samples.sample(n_samples, seed=0)
        held = pl.DataFrame([taxon for taxon in drawn if taxon.sum()])
        held.with_row_index("sample").write_csv(folder / f"{n_samples}.tsv", separator="\t")
        print(f"{n_samples}.tsv has {held.width:,} taxa")


def classify(folder):
    with ProcessPoolExecutor(1) as elsewhere:
        elsewhere.submit(write_real_samples, folder).result()
    for n_samples in CLASSIFIED:
        command = "classify", folder / f"{n_samples}.tsv"
        report(folder, *command, repeats=REPEATS)
        report(folder, *command, "--sources", repeats=REPEATS)
        report(folder, *command, "--expected", "Human", "--report", folder / "report.html")


def with_nothing_to_do(home):
    report(home, "run", repeats=REPEATS)
    report(home, "status", repeats=REPEATS)
    report(home, "sql", "FROM lineage", repeats=REPEATS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", choices=[*SHAPES, "classify", "wide", *RUNS])
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the workspaces")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        report(temporary, "--help", repeats=REPEATS)
        for case in options.cases:
            (folder := Path(options.keep or temporary, case)).mkdir(parents=True)
            if case in SHAPES:
                every_command(folder, case)
                continue
            if case in ("classify", "wide"):
                (classify if case == "classify" else wide)(folder)
                continue
            if case == "studies":
                report(folder, "add", "studies", "--studies", real_data("mgnify/studies/index.tsv"))
            report(folder, *RUNS[case])
            with_nothing_to_do(folder)


if __name__ == "__main__":
    main()
