//! The line between a long kernel and the thread that waits for it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

/// Carries progress out of a running kernel, and a request to stop into it.
#[derive(Debug, Default)]
pub struct Monitor {
    done: AtomicUsize,
    stopping: AtomicBool,
}

impl Monitor {
    /// The steps finished so far. Each kernel says what a step is.
    pub fn done(&self) -> usize {
        self.done.load(Relaxed)
    }

    /// Make the kernel return [`Error::Interrupted`] soon.
    pub fn stop(&self) {
        self.stopping.store(true, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.stopping.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}
