"""Ward clustering beside fastcluster and SciPy, and its growth.

python benchmarks/taxonomy_ward.py lineages    # fastcluster needs a quarter of an hour or more
python benchmarks/taxonomy_ward.py gaussian
python benchmarks/taxonomy_ward.py growth [MOST_POINTS]    # on Gaussian points
"""

import sys

import fastcluster
import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from taxonomy_setup import lineages, run_apart

from mb_assets import agnes, embed_lineages

Matrix = NDArray[np.float64]


def gaussian(n_points: int) -> Matrix:
    return np.random.default_rng(0).normal(size=(n_points, 80))


def clusters_of(linkage: Matrix) -> set[int]:
    """A fingerprint of each cluster's members. Identical points may merge in any order."""
    keys = np.random.default_rng(0).integers(2**62, size=len(linkage) + 1).tolist()
    for a, b in linkage[:, :2].astype(int).tolist():
        keys.append(keys[a] + keys[b])
    merged = zip(keys[len(linkage) + 1 :], linkage[:, 2], strict=True)
    return {key for key, height in merged if height > 1e-9}


def agreement(ours: Matrix, theirs: Matrix) -> str:
    our_clusters, their_clusters = clusters_of(ours), clusters_of(theirs)
    return (
        f"{len(our_clusters ^ their_clusters)} of {len(their_clusters):,} clusters differ; "
        f"heights within {np.abs(ours[:, 2] - theirs[:, 2]).max():.1e}"
    )


def compare(points: Matrix, *peers: str) -> None:
    functions = {
        "fastcluster linkage_vector": fastcluster.linkage_vector,
        "fastcluster linkage": fastcluster.linkage,
        "SciPy linkage": hierarchy.linkage,
    }
    ours = run_apart(agnes, points)
    print(f"{'agnes':28}{ours}", flush=True)
    for peer in peers:
        theirs = run_apart(functions[peer], points, "ward")
        ratio = theirs.seconds / ours.seconds
        print(f"{peer:28}{theirs} {ratio:6.1f}x  {agreement(ours.result, theirs.result)}")


def growth(most_points: int = 200_000) -> None:
    for n_points in (2_000, 20_000, most_points):
        print(f"{n_points:>9,} Gaussian points {run_apart(agnes, gaussian(n_points))}", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["lineages"]:
            compare(embed_lineages(lineages()).astype(float), "fastcluster linkage_vector")
        case ["gaussian"]:
            peers = "SciPy linkage", "fastcluster linkage", "fastcluster linkage_vector"
            compare(gaussian(20_000), *peers)
        case ["growth", *most]:
            growth(*map(int, most))
        case _:
            sys.exit(__doc__)
