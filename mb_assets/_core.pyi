"""Rust kernels. Call them through the functions that wrap them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def sum_by_cluster(
    data: NDArray[Any],
    indices: NDArray[Any],
    indptr: NDArray[Any],
    labels: NDArray[np.int64],
    n_clusters: int,
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], bool]: ...
def hash_each(ids: list[str]) -> NDArray[np.intp]: ...
def read_cells(
    cells: list[str], missing: list[str]
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]: ...
def read_rows(
    block: str, delimiter: int, verbatim: list[int], missing: list[str]
) -> dict[str, Any]: ...
def embed_tree(parents: NDArray[np.int64], n_walks: int, seed: int) -> NDArray[np.float32]: ...
def ward_linkage(
    points: NDArray[np.float64], progress: Callable[[int], object] | None
) -> NDArray[np.float64]: ...
def anneal_groups(
    products: tuple[NDArray[np.float64], NDArray[np.float64], float, int],
    n_groups: int,
    price: float,
    steps: int,
    seed: int,
) -> NDArray[np.int64]: ...
def credited_covariances(
    values: NDArray[np.float32], targets: NDArray[np.float32], n_trees: int, n_tried: int, seed: int
) -> NDArray[np.float64]: ...
def distil_groups(
    gram: NDArray[np.float64], cross: NDArray[np.float64], n_members: int, most_groups: int
) -> NDArray[np.int64]: ...
def stepwise_groups(
    values: NDArray[np.float32],
    targets: NDArray[np.float32],
    known: NDArray[np.float32],
    log_offset: float | None,
    limits: tuple[float, float, int, int],
    n_groups: int,
) -> list[tuple[NDArray[np.int64], float]]: ...
def fit_consumer_resource(
    growth: tuple[NDArray[np.float64], NDArray[np.float64]],
    inhibited: tuple[NDArray[np.float64], NDArray[np.float64]],
    initial: NDArray[np.float64],
    last: NDArray[np.float64],
    gamma: NDArray[np.float64],
    model: object,
) -> NDArray[np.float64]: ...
