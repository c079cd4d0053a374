//! How a long job shows its progress and learns that it should stop.

/// The error of a job whose [`Monitor`] asked it to stop.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("interrupted; finished work is kept, and the same command goes on from there")]
pub struct Interrupted;

/// Watches a job, from any thread.
pub trait Monitor: Sync {
    /// Reports that `count` more units are done.
    fn advance(&self, _count: usize) {}

    /// Reports that an earlier run did `count` units.
    fn resume(&self, _count: usize) {}

    /// Tells whether the job should save what it has and stop.
    fn interrupted(&self) -> bool {
        false
    }

    /// Fails once the job should stop.
    fn check(&self) -> Result<(), Interrupted> {
        if self.interrupted() { Err(Interrupted) } else { Ok(()) }
    }
}

/// A monitor that shows nothing and never interrupts.
pub struct Unwatched;

impl Monitor for Unwatched {}
