//! `mb_assets._core`: each function converts its arguments, releases the GIL and calls a kernel.

mod annealing;
mod cluster_sums;
mod crm;
mod node2vec;
mod text;
mod ward;
mod watch;

use mb_kernels::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

/// The Python exception for a kernel's error.
pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::InvalidInput(message) => PyValueError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(annealing::anneal_groups, module)?)?;
    module.add_function(wrap_pyfunction!(cluster_sums::sum_by_cluster, module)?)?;
    module.add_function(wrap_pyfunction!(crm::fit_consumer_resource, module)?)?;
    module.add_function(wrap_pyfunction!(text::read_cells, module)?)?;
    module.add_function(wrap_pyfunction!(text::read_rows, module)?)?;
    module.add_function(wrap_pyfunction!(node2vec::embed_tree, module)?)?;
    module.add_function(wrap_pyfunction!(ward::ward_linkage, module)?)?;
    Ok(())
}
