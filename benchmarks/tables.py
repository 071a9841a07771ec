"""Time `read_table` against pandas and biom-format on a simulated table.

    python benchmarks/tables.py [--samples 10000] [--features 50000] [--density 0.02]

Each reader runs in a fresh process. The time leaves out imports, and the memory is the peak of
the whole process. The files take 2.3 GB at the default size.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = [
    ("samples_in_rows.tsv", None),  # pandas is timed on the layout with fewer columns
    ("samples_in_columns.tsv", "pandas"),
    ("hdf5.biom", "biom-format"),
    ("json.biom", "biom-format"),
]


def write_files(folder: Path, n_samples: int, n_features: int, density: float) -> None:
    import biom
    import h5py
    import numpy as np
    from scipy import sparse

    rng = np.random.default_rng(0)
    counts = sparse.random(n_samples, n_features, density, format="csr", rng=rng)
    counts.data = np.ceil(rng.lognormal(2, 1.5, counts.nnz))
    samples = [f"sample{i}" for i in range(n_samples)]
    features = [f"OTU{i}" for i in range(n_features)]

    for name, corner, matrix, rows, columns in (
        ("samples_in_rows.tsv", "sample", counts, samples, features),
        ("samples_in_columns.tsv", "#OTU ID", counts.T.tocsr(), features, samples),
    ):
        with (folder / name).open("w") as file:
            print(corner, *columns, sep="\t", file=file)
            for label, row in zip(rows, matrix, strict=True):
                cells = ["0"] * len(columns)
                for column, value in zip(row.indices.tolist(), row.data.tolist(), strict=True):
                    cells[column] = str(int(value))
                print(label, "\t".join(cells), sep="\t", file=file)

    table = biom.Table(counts.T, features, samples)
    with h5py.File(folder / "hdf5.biom", "w") as store:
        table.to_hdf5(store, "benchmark")
    # biom-format's own JSON writer visits every zero, which takes minutes at this size.
    entries = counts.T.tocoo()
    document = json.loads(biom.example_table.to_json("benchmark")) | {
        "shape": [n_features, n_samples],
        "rows": [{"id": name, "metadata": None} for name in features],
        "columns": [{"id": name, "metadata": None} for name in samples],
        "data": "ENTRIES",
    }
    triples = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
    data = ",".join(f"[{feature},{sample},{value}]" for feature, sample, value in triples)
    (folder / "json.biom").write_text(json.dumps(document).replace('"ENTRIES"', f"[{data}]"))


def read_once(reader: str, path: str) -> None:
    """Print the seconds, the peak gigabytes and the sum of the table."""
    if reader == "pandas":
        import pandas as pd

        start = time.perf_counter()
        counts = pd.read_csv(path, sep="\t", index_col=0)
    elif reader == "biom-format":
        import biom
        import h5py

        start = time.perf_counter()
        counts = biom.load_table(path).matrix_data
    else:
        import h5py  # noqa: F401

        from mb_assets import read_table

        start = time.perf_counter()
        counts = read_table(path).counts
    seconds = time.perf_counter() - start
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(seconds, int(peak) * 1024 / 1e9, counts.sum(axis=0).sum())


def measure(reader: str, path: Path) -> list[float]:
    command = [sys.executable, __file__, "--read", reader, str(path)]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--features", type=int, default=50_000)
    parser.add_argument("--density", type=float, default=0.02)
    parser.add_argument("--folder", type=Path, help="keep the files here, and use any that are")
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.read:
        read_once(*arguments.read)
        return

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        if not (folder / CASES[-1][0]).exists():
            write_files(folder, arguments.samples, arguments.features, arguments.density)
        print("| File | `read_table` | Peer | Ratio |\n|---|---|---|---|")
        for name, peer in CASES:
            seconds, memory, total = measure("mb-assets", folder / name)
            comparison = "| |"
            if peer:
                peer_seconds, peer_memory, peer_total = measure(peer, folder / name)
                assert total == peer_total
                comparison = (
                    f"{peer} {peer_seconds:.3g} s, {peer_memory:.2f} GB "
                    f"| {peer_seconds / seconds:.1f}x |"
                )
            print(f"| {name} | {seconds:.3g} s, {memory:.2f} GB | {comparison}", flush=True)


if __name__ == "__main__":
    main()
