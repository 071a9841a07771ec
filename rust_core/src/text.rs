//! Bindings of the text kernels.

use mb_kernels::text;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::to_python;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// Python's hash of each id, without an object for each hash.
#[pyfunction]
pub fn hash_each<'py>(ids: &Bound<'py, PyList>) -> PyResult<Array<'py, isize>> {
    let hashes: PyResult<Vec<_>> = ids.iter().map(|id| id.hash()).collect();
    Ok(hashes?.into_pyarray(ids.py()))
}

/// The value and the kind of each cell.
#[pyfunction]
pub fn read_cells<'py>(
    py: Python<'py>,
    cells: Vec<String>,
    missing: Vec<String>,
) -> (Array<'py, f64>, Array<'py, u8>) {
    let (values, kinds): (Vec<_>, Vec<_>) = py.detach(|| {
        let read = cells.iter().map(|cell| text::read_cell(cell, &missing));
        read.map(|(value, kind)| (value, kind as u8)).unzip()
    });
    (values.into_pyarray(py), kinds.into_pyarray(py))
}

/// The fields of `SparseRows` for a block of whole lines.
#[pyfunction]
pub fn read_rows<'py>(
    py: Python<'py>,
    block: &str,
    delimiter: u8,
    verbatim: Vec<u32>,
    missing: Vec<String>,
) -> PyResult<Bound<'py, PyDict>> {
    let rows = py
        .detach(|| text::read_rows(block, delimiter, &verbatim, &missing))
        .map_err(to_python)?;
    let fields = PyDict::new(py);
    fields.set_item("n_lines", rows.n_lines)?;
    fields.set_item("lines", rows.lines.into_pyarray(py))?;
    fields.set_item("widths", rows.widths.into_pyarray(py))?;
    fields.set_item("lengths", rows.lengths.into_pyarray(py))?;
    fields.set_item("columns", rows.columns.into_pyarray(py))?;
    fields.set_item("values", rows.values.into_pyarray(py))?;
    fields.set_item("kinds", rows.kinds.into_pyarray(py))?;
    fields.set_item("texts", rows.texts)?;
    fields.set_item("text_rows", rows.text_rows.into_pyarray(py))?;
    fields.set_item("text_columns", rows.text_columns.into_pyarray(py))?;
    fields.set_item("are_words", rows.are_words.into_pyarray(py))?;
    Ok(fields)
}
