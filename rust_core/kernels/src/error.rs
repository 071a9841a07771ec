/// Why a kernel gave no result.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The arguments break the kernel's contract; the text says how.
    #[error("{0}")]
    InvalidInput(String),
    /// The caller asked the kernel to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A kernel's result.
pub type Result<T> = std::result::Result<T, Error>;
