//! Numerical kernels of mb-assets. They take slices, return [`Result`] and know nothing of Python.

#![deny(missing_docs)]

pub mod annealing;
pub mod cluster_sums;
pub mod crm;
pub mod distillation;
mod error;
mod monitor;
pub mod node2vec;
pub mod stepwise;
pub mod text;
mod threads;
pub mod tree_slopes;
mod vectors;
pub mod ward;

pub use error::{Error, Result};
pub use monitor::Monitor;
pub use threads::thread_pool;
