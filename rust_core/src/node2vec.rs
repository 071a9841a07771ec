//! node2vec on a tree given as an array of parents.

use mb_kernels::node2vec::{DIMENSIONS, embed};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::watch::watched;

/// One row for each node.
#[pyfunction]
pub fn embed_tree<'py>(
    py: Python<'py>,
    parents: PyReadonlyArray1<'py, i64>,
    n_walks: usize,
    seed: u64,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let parents = parents.as_slice()?;
    let vectors = watched(py, None, |monitor| embed(parents, n_walks, seed, monitor))?;
    vectors
        .into_flattened()
        .into_pyarray(py)
        .reshape([parents.len(), DIMENSIONS])
}
