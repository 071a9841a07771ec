import itertools
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.cluster import hierarchy

from mb_assets import agnes
from mb_assets.taxonomy.ward import cut_linkage

seeds = st.integers(0, 10_000)
shapes = st.tuples(st.integers(2, 400), st.sampled_from([1, 2, 5, 17, 80]))


def assert_same_as_scipy(points):
    ours, theirs = agnes(points), hierarchy.linkage(points, "ward")
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-10)


def assert_each_merge_is_cheapest(points, linkage):
    """Ties allow several trees, so replay this one against the definition."""
    assert hierarchy.is_valid_linkage(linkage)
    members = {i: [i] for i in range(len(points))}
    for row, (a, b, height, size) in enumerate(linkage):
        ids = list(members)
        centroids = np.array([points[members[i]].mean(axis=0) for i in ids])
        inverse_sizes = np.array([1 / len(members[i]) for i in ids])
        squares = np.square(centroids[:, None] - centroids).sum(axis=2)
        heights = np.sqrt(2 * squares / (inverse_sizes[:, None] + inverse_sizes))
        np.fill_diagonal(heights, np.inf)
        assert height == pytest.approx(heights.min(), abs=1e-9)
        assert height == pytest.approx(heights[ids.index(a), ids.index(b)], abs=1e-9)
        members[len(points) + row] = members.pop(a) + members.pop(b)
        assert size == len(members[len(points) + row])


@given(seeds, shapes, st.sampled_from([1e-100, 1, 1e100]))
def test_gaussian_points_at_any_scale(seed, shape, scale):
    assert_same_as_scipy(np.random.default_rng(seed).normal(size=shape) * scale)


@given(seeds, shapes, st.sampled_from([1e3, 1e6, 1e9]), st.integers(1, 4))
def test_groups_at_huge_offsets(seed, shape, offset, n_groups):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_groups, shape[1])) * offset
    points = rng.normal(size=shape) + centres[rng.integers(n_groups, size=shape[0])]
    # At such offsets the coordinates are coarse enough to tie, so only heights are compared.
    np.testing.assert_allclose(agnes(points)[:, 2], hierarchy.ward(points)[:, 2], rtol=1e-10)


@given(seeds)
def test_calls_too_close_for_single_precision(seed):
    grid = np.array(list(itertools.product(range(6), repeat=3)), dtype=float)
    assert_same_as_scipy(grid + np.random.default_rng(seed).normal(size=grid.shape) * 1e-8)


@given(seeds)
def test_nested_groups_that_share_leading_coordinates(seed):
    rng = np.random.default_rng(seed)
    leaves = rng.choice(4096, size=600, replace=False)
    levels = [rng.normal(size=(4096, 3))[leaves >> shift] for shift in (10, 7, 3, 0)]
    assert_same_as_scipy(np.hstack(levels))


@given(arrays(int, st.tuples(st.integers(2, 70), st.integers(1, 4)), elements=st.integers(0, 3)))
def test_ties_and_duplicates(points):
    assert_each_merge_is_cheapest(points, agnes(points))


@pytest.mark.parametrize(
    "points", [np.eye(60), np.arange(90.0)[:, None] ** 2], ids=["simplex", "chain"]
)
def test_equal_distances_and_one_merge_at_a_time(points):
    assert_each_merge_is_cheapest(points, agnes(points))


def test_many_copies_of_a_point_merge_at_height_zero():
    heights = agnes(np.repeat([[0.1, 0.7], [0.3, 0.2]], 10_000, axis=0))[:, 2]
    assert np.count_nonzero(heights) == 1


@given(seeds, shapes)
def test_order_of_the_points_does_not_matter(seed, shape):
    rng = np.random.default_rng(seed)
    points, order = rng.normal(size=shape), rng.permutation(shape[0])
    labels, shuffled = (cut_linkage(agnes(rows), 5) for rows in (points, points[order]))
    assert len(set(zip(labels[order], shuffled, strict=True))) == len(set(labels))


def test_number_of_threads_does_not_matter_even_among_ties(monkeypatch):
    points = np.random.default_rng(0).integers(3, size=(3000, 8))
    linkages = []
    for n_threads in ("1", "3"):
        monkeypatch.setenv("RAYON_NUM_THREADS", n_threads)
        linkages.append(agnes(points))
    np.testing.assert_array_equal(*linkages)


def test_any_memory_layout():
    points = np.random.default_rng(0).normal(size=(50, 6)).astype(np.float32)
    assert_same_as_scipy(np.asfortranarray(points, dtype=float))
    assert_same_as_scipy(points[::-2, ::2])


@pytest.mark.parametrize("n_points", [0, 1])
def test_fewer_than_two_points_give_no_merges(n_points):
    assert agnes(np.zeros((n_points, 3))).shape == (0, 4)


@pytest.mark.parametrize(
    "vectors",
    [[[0], [np.nan]], [[0], [np.inf]], [[0], [1e300]], [1, 2], [[[1]]], [[], []], [["a"]], [[1j]]],
)
def test_bad_points_are_refused(vectors):
    with pytest.raises(ValueError, match=r"points|vectors"):
        agnes(vectors)


def test_progress_counts_merges():
    seen = []
    agnes(np.random.default_rng(0).normal(size=(500, 3)), progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 499


def test_ctrl_c_stops_a_long_run():
    points, seen = np.random.default_rng(0).normal(size=(50_000, 40)), []

    def press_ctrl_c(n_merges):
        seen.append(n_merges)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            agnes(points, progress=press_ctrl_c)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert seen[-1] < len(points) - 1


@given(seeds, st.integers(1, 45))
def test_cut_matches_scipy(seed, n_clusters):
    linkage = agnes(np.random.default_rng(seed).normal(size=(40, 2)))
    expected = hierarchy.cut_tree(linkage, min(n_clusters, 40)).ravel()
    np.testing.assert_array_equal(cut_linkage(linkage, n_clusters), expected)


def test_cut_gives_the_number_asked_for_among_ties():
    assert len(set(cut_linkage(agnes(np.zeros((30, 2))), 7))) == 7
