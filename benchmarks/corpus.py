"""Time `mb run NAME --asset corpus`, the whole process, from study tables on disk.

    python benchmarks/corpus.py --index ../shared/data/mgnify/studies/index.tsv
    python benchmarks/corpus.py [--scale 10] [--interpro-every 20]

With no index the tables are simulated, at `scale` times the DeepToA paper's 7,560 samples and with
its 117,727 taxa and 13,041 InterPro entries. A study lists 2,000 taxa, and each sample has 500 of
them and 8,700 entries; the means of the real studies are 1,300, 290 and 8,660. The files take
0.4 GB for each unit of scale, and the workspace 0.8 GB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

N_TAXA, N_ENTRIES = 117_727, 13_041
N_STUDIES, SAMPLES_PER_STUDY, TAXA_PER_STUDY = 120, 63, 2000


def lineage(number: int) -> str:
    sizes = {"p": 2000, "c": 500, "o": 100, "f": 25, "g": 5, "s": 1}
    levels = (f"{rank}__Simulated_{rank}{number // size}" for rank, size in sizes.items())
    return ";".join(["sk__Bacteria", "k__", *levels])


def write_studies(folder: Path, scale: int, interpro_every: int) -> Path:
    rng = np.random.default_rng(0)
    lineages = pl.Series("#SampleID", map(lineage, rng.permutation(N_TAXA)))
    entries = pl.DataFrame({"IPR": [f"IPR{number:06}" for number in range(N_ENTRIES)]})
    entries = entries.with_columns(description="Simulated family " + pl.col("IPR"))
    index = []
    for study in range(N_STUDIES * scale):
        runs = [f"ERR{study:05}{run:02}" for run in range(SAMPLES_PER_STUDY)]
        taxa = lineages.gather((study * 1000 + np.arange(TAXA_PER_STUDY)) % N_TAXA).to_frame()
        kinds = [("taxonomy", taxa, 1 / 4), ("IPR", entries, 2 / 3)]
        for kind, features, filled in kinds[: 1 if study % interpro_every else 2]:
            shape = (features.height, len(runs))
            counts = np.ceil(rng.lognormal(2, 1.5, shape)) * (rng.random(shape) < filled)
            file = f"simulated{study}_{kind}_abundances_v5.0.tsv"
            table = features.hstack(pl.DataFrame(counts.astype(int), schema=runs, orient="row"))
            table.write_csv(folder / file, separator="\t")
            index.append({"file": file, "study": f"simulated{study}", "label": f"c{study % 10}"})
    pl.DataFrame(index).write_csv(folder / "index.tsv", separator="\t")
    return folder / "index.tsv"


def measure(index: Path, home: Path) -> None:
    (home / "datasets").mkdir(parents=True)
    settings = f'kind = "biome"\n[source]\ntype = "studies"\nindex = "{index.resolve()}"\n'
    (home / "datasets" / "timed.toml").write_text(settings)
    mb, environment = [sys.executable, "-m", "mb_assets"], os.environ | {"MB_HOME": str(home)}
    started = time.perf_counter()
    with subprocess.Popen([*mb, "run", "timed", "--asset", "corpus"], env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The run failed.")
    print(
        f"{time.perf_counter() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB at most",
        flush=True,
    )
    query = "SELECT asset, summary FROM partitions WHERE asset <> 'run_selection'"
    subprocess.run([*mb, "sql", query], env=environment, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=Path)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--interpro-every", type=int, default=1, help="one study in so many has it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        index = options.index or write_studies(folder, options.scale, options.interpro_every)
        measure(index, folder / "workspace")
