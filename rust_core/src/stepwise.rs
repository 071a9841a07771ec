//! The stepwise search for groups.

use mb_kernels::stepwise::{self, Data, Limits};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{by_rows, to_python};

/// Each grouping's labels and cost. `limits` holds the fields of `Limits` in order.
#[pyfunction]
pub fn stepwise_groups<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f32>,
    targets: PyReadonlyArray2<f32>,
    known: PyReadonlyArray2<f32>,
    log_offset: Option<f32>,
    limits: (f64, f64, usize, usize),
    n_groups: usize,
) -> PyResult<Vec<(Bound<'py, PyArray1<i64>>, f64)>> {
    let data = Data {
        values: by_rows(&values)?,
        targets: by_rows(&targets)?,
        known: by_rows(&known)?,
        n_samples: values.shape()[0],
        log_offset,
    };
    let (member_price, group_price, most_members, most_groups) = limits;
    let limits = Limits {
        member_price,
        group_price,
        most_members,
        most_groups,
    };
    let found = py
        .detach(|| stepwise::search(data, limits, n_groups))
        .map_err(to_python)?;
    Ok(found
        .into_iter()
        .map(|each| (each.labels.into_pyarray(py), each.cost))
        .collect())
}
