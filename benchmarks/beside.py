"""Whole commands on real data, each run in turn by another checkout and by this one.

    python benchmarks/beside.py CHECKOUT {suite,biomes}...

suite   `mb run` and `mb predict` of every task of $MB_DATA/suite, each in a new workspace
biomes  `mb run` of the corpus of the shipped model

The other checkout needs its core built in place, as `make install` leaves it.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from commands import measure
from real_data import real_data

HERE = Path(__file__).resolve().parents[1]


def suite():
    for task in sorted(real_data("suite/tasks").iterdir()):
        name, table = task.name, task / "abundance.tsv.gz"
        question = "--metadata", task / "metadata.tsv", "--target", "target", "--unit", "unit"
        yield name, ["add", name, table, *question], [["run"], ["predict", name, table]]


def biomes():
    yield "biomes", ["add", "biomes", "--studies", real_data("biomes/index.tsv")], [["run"]]


def compare(datasets, other):
    ratios = defaultdict(list)
    for name, add, commands in datasets:
        with tempfile.TemporaryDirectory() as folder:
            sides = [(Path(folder, "other"), other), (Path(folder, "this"), HERE)]
            for home, checkout in sides:
                measure(home, add, checkout)
            for command in commands:
                theirs, ours = (measure(home, command, checkout) for home, checkout in sides)
                ratios[command[0]].append(ratio := theirs.seconds / ours.seconds)
                print(
                    f"{name:24} {command[0]:8} {theirs.seconds:6.1f} s there, {ours.seconds:6.1f} "
                    f"s and {ours.megabytes:5.0f} MB here: {ratio:.2f}x",
                    flush=True,
                )
    for command, each in ratios.items():
        print(f"mb {command}: {statistics.geometric_mean(each):.2f}x, as a geometric mean")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (suite, biomes)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("cases", nargs="+", choices=cases)
    options = parser.parse_args()
    for case in options.cases:
        compare(cases[case](), options.checkout.resolve())
