//! `mb_assets._core`: each function converts its arguments, releases the GIL and calls a kernel.

mod annealing;
mod cluster_sums;
mod crm;
mod distillation;
mod node2vec;
mod stepwise;
mod text;
mod ward;
mod watch;

use mb_kernels::Error;
use numpy::ndarray::Dimension;
use numpy::{Element, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// The Python exception for a kernel's error.
pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::InvalidInput(message) => PyValueError::new_err(message),
        Error::NoThread(_) => PyMemoryError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// An array's values row by row. `as_slice` alone would take Fortran order for that too.
pub fn by_rows<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<T, D>,
) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err(
            "arrays must be contiguous, in C order",
        ));
    }
    Ok(array.as_slice()?)
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(annealing::anneal_groups, module)?)?;
    module.add_function(wrap_pyfunction!(cluster_sums::sum_by_cluster, module)?)?;
    module.add_function(wrap_pyfunction!(crm::fit_consumer_resource, module)?)?;
    module.add_function(wrap_pyfunction!(
        distillation::credited_covariances,
        module
    )?)?;
    module.add_function(wrap_pyfunction!(distillation::distil_groups, module)?)?;
    module.add_function(wrap_pyfunction!(stepwise::stepwise_groups, module)?)?;
    module.add_function(wrap_pyfunction!(text::hash_each, module)?)?;
    module.add_function(wrap_pyfunction!(text::read_cells, module)?)?;
    module.add_function(wrap_pyfunction!(text::read_rows, module)?)?;
    module.add_function(wrap_pyfunction!(node2vec::embed_tree, module)?)?;
    module.add_function(wrap_pyfunction!(ward::ward_linkage, module)?)?;
    Ok(())
}
