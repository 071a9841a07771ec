"""Processor time of each asset up to the trained model, when one study joins a corpus of real ones.

    python -m benchmarks.added_study [--copies 1 4] [--study Schmidt2016_lakes]

The corpus is that of $MB_DATA/biomes, once or several times over under other names. It is built
without the study. The study is then added, which brings new taxa, and added again under another
name, which brings none. Last it is a corpus by itself, which shows what its own tables cost. The
model is trained in one stage only. The assets run in this process, so no time holds start-up or
Dagster.
"""

import argparse
import tempfile
import time
from pathlib import Path
from pkgutil import resolve_name

import polars as pl

from benchmarks.real_data import real_data
from mb_assets.biome.classifier.steps import DEEPTOA_MODEL
from mb_assets.biome.dataset import BiomeDataset
from mb_assets.biome.sources.study_index import IndexSource
from mb_assets.engine.dataset_files import save_dataset
from mb_assets.engine.execution import Attempt, materialise
from mb_assets.registry import open_project

TRAINED = "with no new taxa"


def renamed(index: pl.DataFrame, copy: int, folder: Path) -> pl.DataFrame:
    """Rows for links to the same tables. An index may list a path only once."""
    (folder / str(copy)).symlink_to(real_data("biomes").parent)
    return index.with_columns(
        file=f"{copy}/biomes/" + pl.col("file"), study=pl.col("study") + f"_{copy}"
    )


def measure(folder: Path, copies: int, study: str) -> None:
    real = pl.read_csv(real_data("biomes/index.tsv"), separator="\t", quote_char=None)
    real = real.select("file", "study", "label", "biome_lineage")
    others, added = real.filter(pl.col("study") != study), real.filter(study=study)
    corpus = [renamed(others, n, folder) for n in range(copies)]
    first, second, alone = (renamed(added, copies + n, folder) for n in range(3))
    stages = {
        "all but the study": corpus,
        "with new taxa": [*corpus, first],
        TRAINED: [*corpus, first, second],
        "the study alone": [alone],
    }
    project, index = open_project(folder / "workspace"), folder / "index.tsv"
    dataset = BiomeDataset(name="timed", source=IndexSource(index=str(index)))
    save_dataset(project, dataset)
    steps = [s for s in project.steps_of(dataset) if s in DEEPTOA_MODEL.with_ancestors()]
    for step in steps:
        resolve_name(step.compute)
    print(f"{'CPU seconds':18}", *(step.name for step in steps), sep="  ")
    for stage, rows in stages.items():
        pl.concat(rows).write_csv(index, separator="\t")
        cells = []
        for step in steps:
            if step is DEEPTOA_MODEL and stage != TRAINED:
                cells.append(" " * len(step.name))
                continue
            started = time.process_time()
            result = materialise(project, step, dataset, Attempt(run_id=stage))
            cells.append(f"{time.process_time() - started:{len(step.name)}.2f}")
            if step is steps[0]:
                summary = result.record.summary
        size = f"{summary['studies']} studies, {summary['non-zero abundances']:,} abundances"
        print(f"{stage:18}", *cells, size, sep="  ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--copies", type=int, nargs="+", default=[1], help="of the corpus")
    parser.add_argument("--study", default="Schmidt2016_lakes", help="the one that is added")
    options = parser.parse_args()
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(temporary), copies, options.study)
