//! Numerical kernels of mb-assets. They take slices, return [`Result`] and know nothing of Python.

#![deny(missing_docs)]

pub mod cluster_sums;
mod error;
pub mod text;
mod threads;

pub use error::{Error, Result};
pub use threads::thread_pool;
