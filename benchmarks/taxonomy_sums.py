"""Cluster sums beside SciPy's sparse product, on simulated counts at the paper's width.

python benchmarks/taxonomy_sums.py
"""

import timeit
from functools import partial

import numpy as np
from scipy import sparse
from taxonomy_setup import N_CLUSTERS

from mb_assets import sum_by_cluster

N_TAXA = 117_727
DENSITY = 11e6 / (7_560 * N_TAXA)


def simulated_counts(n_samples: int, dtype: type) -> sparse.csr_array:
    """Taxa are present uniformly at random, which is the worst case for the processor's caches."""
    rng = np.random.default_rng(0)
    block = sparse.random_array((min(n_samples, 7_560), N_TAXA), density=DENSITY, rng=rng).tocsr()
    block.data = rng.integers(1, 100, size=block.nnz).astype(dtype)
    return sparse.vstack([block] * (n_samples // block.shape[0]), format="csr")


def sorted_product(counts: sparse.csr_array, members: sparse.csr_array) -> sparse.csr_array:
    sums = counts @ members
    sums.sort_indices()
    return sums


def main() -> None:
    labels = np.random.default_rng(1).integers(N_CLUSTERS, size=N_TAXA, dtype=np.int32)
    taxa = np.arange(N_TAXA, dtype=np.int32)
    print("samples     entries    type     ours    SciPy  (medians)")
    for n_samples, dtype, repeats in (
        (756, np.float64, 9),
        (7_560, np.float64, 5),
        (7_560, np.int64, 5),
        (7_560, np.int32, 5),
        (7_560, np.float32, 5),
        (75_600, np.float64, 1),
    ):
        counts = simulated_counts(n_samples, dtype)
        members = sparse.csr_array((np.ones(N_TAXA, dtype), (taxa, labels)))
        calls = partial(sum_by_cluster, counts, labels), partial(sorted_product, counts, members)
        assert (calls[0]() != calls[1]()).nnz == 0
        times = [[timeit.timeit(call, number=1) for call in calls] for _ in range(repeats)]
        ours, theirs = np.median(times, axis=0)
        print(
            f"{n_samples:7,} {counts.nnz:11,} {dtype.__name__:>7} "
            f"{ours:8.4f} {theirs:8.3f} {theirs / ours:5.1f}x"
        )


if __name__ == "__main__":
    main()
