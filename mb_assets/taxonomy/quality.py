"""How compact and how taxonomically pure clusters of lineages are."""

import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.cluster import Birch, MiniBatchKMeans
from sklearn.metrics import pairwise_distances_chunked

from mb_assets.errors import InputError
from mb_assets.lineages import RANKS
from mb_assets.taxonomy.tree import TaxonomyTree, parse_taxa
from mb_assets.taxonomy.ward import agnes, cut_linkage

_CHUNK_MEBIBYTES = 32

Points = NDArray[np.float64]
Labels = NDArray[np.int64]


def rank_purity(labels: ArrayLike, lineages: Iterable[str]) -> dict[str, float]:
    """For each rank, the share of clusters whose members all belong to one taxon of that rank.

    A blank rank counts as one more taxon. Equal names under different parents are different taxa.
    """
    taxa = parse_taxa(lineages)
    labels = _renumbered(labels, n_points=len(taxa))
    tree = TaxonomyTree(taxa)
    ancestors = tree.ancestry()[tree.nodes(taxa)]
    _, first_members = np.unique(labels, return_index=True)
    differs = ancestors != ancestors[first_members[labels]]
    return {
        rank: 1 - len(np.unique(labels[mixed])) / len(first_members)
        for rank, mixed in zip(RANKS, differs.T, strict=True)
    }


def cluster_quality(
    vectors: ArrayLike,
    labels: ArrayLike,
    lineages: Iterable[str],
    *,
    silhouette_sample: int = 2_000,
    random_state: int = 0,
) -> dict[str, float]:
    """The measures by which the DeepToA paper judges a clustering (its Table 1 and Figure 1d).

    The three indices are defined as in scikit-learn, whose own functions are too slow, or need too
    much memory, for 10,000 clusters.

    Parameters
    ----------
    vectors : array of shape (n_lineages, n_dimensions)
    labels : integer array of shape (n_lineages,)
    lineages : iterable of str
    silhouette_sample : int
        The silhouette is averaged over this many random points. Each is compared with every point,
        so the estimate is unbiased even when most clusters have no other member in the sample.
    random_state : int

    Returns
    -------
    dict
        ``calinski_harabasz`` and ``silhouette`` (higher is better), ``davies_bouldin`` (lower is
        better), and ``purity_RANK`` from `rank_purity`. The indices are NaN where they are
        undefined: for one cluster, or when every point has its own.
    """
    points = np.asarray(vectors, dtype=np.float64)
    labels = _renumbered(labels, n_points=len(points))
    purity = {f"purity_{rank}": share for rank, share in rank_purity(labels, lineages).items()}
    sizes = np.bincount(labels)
    if len(sizes) in (1, len(points)):
        return dict.fromkeys(["calinski_harabasz", "davies_bouldin", "silhouette"], np.nan) | purity

    points = points - points.mean(axis=0)
    means = sparse.csr_array((1 / sizes[labels], (labels, np.arange(len(points)))))
    centroids = means @ points
    radii = np.linalg.norm(points - centroids[labels], axis=1)
    sample = np.random.default_rng(random_state).permutation(len(points))[:silhouette_sample]
    return {
        "calinski_harabasz": _calinski_harabasz(centroids, sizes, radii),
        "davies_bouldin": _davies_bouldin(centroids, means @ radii),
        "silhouette": _silhouette(points, labels, sample),
    } | purity


def compare_clusterings(
    vectors: ArrayLike, lineages: Iterable[str], *, n_clusters: int = 10_000, random_state: int = 0
) -> dict[str, dict[str, float]]:
    """`cluster_quality` of AGNES beside scikit-learn's mini-batch k-means and BIRCH.

    Each method also reports its ``seconds`` and the ``n_clusters`` that it really found.
    """
    points, lineages = np.asarray(vectors, dtype=np.float64), list(lineages)
    n_clusters = min(n_clusters, len(points))
    methods: dict[str, Callable[[Points], Labels]] = {
        "agnes": partial(_agnes_labels, n_clusters=n_clusters),
        "mini_batch_k_means": MiniBatchKMeans(n_clusters, random_state=random_state).fit_predict,
        "birch": partial(_birch_labels, n_clusters=n_clusters),
    }
    scores = {}
    for name, method in methods.items():
        start = time.perf_counter()
        labels = method(points)
        scores[name] = {
            "seconds": time.perf_counter() - start,
            "n_clusters": len(np.unique(labels)),
        } | cluster_quality(points, labels, lineages, random_state=random_state)
    return scores


def _agnes_labels(points: Points, n_clusters: int) -> Labels:
    return cut_linkage(agnes(points), n_clusters)


def _birch_labels(points: Points, n_clusters: int) -> Labels:
    # BIRCH ends with Ward on its subclusters, for which scikit-learn stores every distance.
    birch = Birch(n_clusters=None).fit(points)
    return _agnes_labels(birch.subcluster_centers_, n_clusters)[birch.labels_]


def _renumbered(labels: ArrayLike, *, n_points: int) -> Labels:
    labels = np.asarray(labels)
    if labels.shape != (n_points,) or not n_points:
        raise InputError(
            f"There are {n_points} lineages or vectors, and labels has shape {labels.shape}. "
            "Give at least one, and one label for each."
        )
    return np.unique(labels, return_inverse=True)[1]


def _calinski_harabasz(centroids: Points, sizes: Labels, radii: Points) -> float:
    """The variance between clusters over that within them, for points centred on the origin."""
    between = sizes @ np.square(centroids).sum(axis=1) / (len(sizes) - 1)
    within = np.square(radii).sum() / (len(radii) - len(sizes))
    return float(between / within) if within else 1.0


def _davies_bouldin(centroids: Points, spreads: Points) -> float:
    """The mean over clusters of the worst ratio of two clusters' spreads to their separation."""

    def worst_ratios(distances: Points, start: int) -> Points:
        distances[distances == 0] = np.inf
        return ((spreads[start : start + len(distances), None] + spreads) / distances).max(axis=1)

    return _mean_over_rows(worst_ratios, centroids, centroids)


def _silhouette(points: Points, labels: Labels, sample: Labels) -> float:
    """The mean of (b - a) / max(a, b): a is the mean distance within, b to the next cluster."""
    sizes = np.bincount(labels)
    first_members = np.cumsum(sizes) - sizes

    def silhouettes(distances: Points, start: int) -> Points:
        rows, own = np.arange(len(distances)), labels[sample[start : start + len(distances)]]
        totals = np.add.reduceat(distances, first_members, axis=1)
        within = totals[rows, own] / np.maximum(sizes[own] - 1, 1)
        totals[rows, own] = np.inf
        between = (totals / sizes).min(axis=1)
        larger = np.maximum(within, between)
        defined = (sizes[own] > 1) & (larger > 0)
        return np.divide(between - within, larger, out=np.zeros(len(rows)), where=defined)

    return _mean_over_rows(silhouettes, points[sample], points[np.argsort(labels)])


def _mean_over_rows(score: Callable[[Points, int], Points], rows: Points, columns: Points) -> float:
    """Average a score of each row of a distance matrix that is never held whole."""
    chunks = pairwise_distances_chunked(
        rows, columns, reduce_func=score, working_memory=_CHUNK_MEBIBYTES
    )
    return float(np.concatenate(list(chunks)).mean())
