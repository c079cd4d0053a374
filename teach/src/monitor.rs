//! How a long job shows its progress and learns that it should stop.

use crate::TeachError;

/// Watches a job, from any thread.
pub trait Monitor: Sync {
    /// `count` more units are done.
    fn advance(&self, _count: usize) {}

    /// `count` units were done by an earlier run.
    fn resume(&self, _count: usize) {}

    /// Whether the job should save what it has and stop.
    fn interrupted(&self) -> bool {
        false
    }

    /// [`Monitor::interrupted`] as an error.
    fn check(&self) -> Result<(), TeachError> {
        if self.interrupted() { Err(TeachError::Interrupted) } else { Ok(()) }
    }
}

/// Shows nothing and never interrupts.
pub struct Unwatched;

impl Monitor for Unwatched {}
