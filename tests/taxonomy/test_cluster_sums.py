import multiprocessing
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mb_assets import sum_by_cluster

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]


def untidy_csr(rng, shape, n_entries, dtype="f8", index_dtype="i4"):
    """A matrix with unsorted and repeated columns, stored zeros and sums that cancel."""
    rows = rng.integers(shape[0], size=n_entries)
    matrix = sparse.csr_array(shape, dtype=dtype)
    matrix.data = rng.integers(0 if "u" in dtype else -2, 3, size=n_entries).astype(dtype)
    matrix.indices = rng.integers(shape[1], size=n_entries).astype(index_dtype)
    matrix.indptr = np.searchsorted(np.sort(rows), np.arange(shape[0] + 1)).astype(index_dtype)
    return matrix


def assert_matches_scipy(counts, labels, n_clusters):
    kept = np.flatnonzero(labels >= 0)
    members = sparse.csr_array(
        (np.ones(len(kept)), (kept, labels[kept])), shape=(len(labels), n_clusters)
    )
    expected = (counts @ members).sorted_indices()
    sums = sum_by_cluster(counts, labels, n_clusters)
    assert sums.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(sums, part), getattr(expected, part))


@pytest.mark.parametrize("index_dtype", ["i4", "i8"])
@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(1, 9), st.sampled_from([1, 7, 200, 9000])),
    n_entries=st.integers(0, 300),
    n_clusters=st.sampled_from([1, 3, 64, 65, 8000]),
    dtype=st.sampled_from(DTYPES),
)
def test_matches_the_sparse_product(seed, shape, n_entries, n_clusters, dtype, index_dtype):
    rng = np.random.default_rng(seed)
    counts = untidy_csr(rng, shape, n_entries, dtype, index_dtype)
    assert_matches_scipy(counts, rng.integers(-1, n_clusters, size=shape[1]), n_clusters)


def test_many_tasks_give_the_same_sums_without_copying_or_changing_the_input():
    rng = np.random.default_rng(0)
    counts, labels = untidy_csr(rng, (300, 5000), 400_000), rng.integers(-1, 20, size=5000)
    counts.data.flags.writeable = counts.indices.flags.writeable = False
    tracemalloc.start()
    sum_by_cluster(counts, labels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < counts.indices.nbytes / 4
    assert_matches_scipy(counts, labels, 20)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0), (2, 2)])
def test_nothing_to_sum(shape):
    assert sum_by_cluster(sparse.csr_array(shape), [-1] * shape[1]).shape == (shape[0], 0)


def test_narrow_types_do_not_overflow_or_lose_precision():
    assert sum_by_cluster(np.full((1, 4), 200, dtype="u1"), [0] * 4)[0, 0] == 800
    assert sum_by_cluster([[2**60, 1]], [0, 0])[0, 0] == 2**60 + 1
    assert sum_by_cluster(np.array([[2**24, 1, 1]], dtype="f4"), [0] * 3)[0, 0] == 2**24 + 2


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csr_matrix])
def test_the_container_is_kept_and_index_widths_may_differ(container):
    counts = container([[1, 2]])
    counts.indptr = counts.indptr.astype("i8")
    sums = sum_by_cluster(counts, [0, 0])
    assert (type(sums), sums[0, 0]) == (container, 3)


def test_a_huge_label_needs_no_huge_buffer():
    sums = sum_by_cluster([[1, 2, 4]], [10**12, -1, 5])
    assert (sums.indices.tolist(), sums.data.tolist()) == ([5, 10**12], [4, 1])


@pytest.mark.parametrize(
    ("counts", "labels", "cause"),
    [
        ([[1, np.nan]], [0, 0], "NaN"),
        ([[1, np.nan]], [0, -1], "NaN"),
        ([[2**62, 2**62]], [0, 0], "overflow"),
        ([[1j, 1]], [0, 0], "integers or"),
        ([1, 2], [0, 0], "matrix"),
        ([[1, 2]], [0], "one label for each column"),
        ([[1, 2]], [0, -2], "integers from 0"),
        ([[1, 2]], [0, 0.5], "integers from 0"),
        ([[1, 2]], [0, 2], "at least 3"),
    ],
)
def test_bad_values_are_refused(counts, labels, cause):
    with pytest.raises(ValueError, match=cause):
        sum_by_cluster(counts, labels, 2)


@pytest.mark.parametrize(
    ("part", "values"),
    [
        ("indptr", [0, 2, 1]),
        ("indptr", [0, 1, 3]),
        ("indptr", [0, -1, 2]),
        ("indptr", [1, 1, 2]),
        ("indptr", [0, 2]),
        ("indices", [0, 2]),
        ("indices", [-1, 0]),
        ("data", [1]),
    ],
)
def test_malformed_csr_is_refused(part, values):
    counts = sparse.csr_array(np.eye(2))
    setattr(counts, part, np.array(values, dtype=getattr(counts, part).dtype))
    with pytest.raises(ValueError, match=r"malformed|indptr"):
        sum_by_cluster(counts, [0, 0])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_the_kernel_too():
    arguments = np.ones((2, 3)), [0, 1, 0]
    in_parent = sum_by_cluster(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        in_child = pool.apply_async(sum_by_cluster, arguments).get(timeout=30)
    np.testing.assert_array_equal(in_child.toarray(), in_parent.toarray())
