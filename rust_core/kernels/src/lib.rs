//! Numerical kernels of mb-assets. They take slices, return [`Result`] and know nothing of Python.

#![deny(missing_docs)]

mod error;

pub use error::{Error, Result};
