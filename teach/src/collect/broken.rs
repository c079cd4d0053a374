//! Keeps what a rig recorded before a fault, apart from the episodes that are learned from.

use std::path::Path;

use showhow_dataset::{Description, Provenance, Writer};
use showhow_robot::Motion;

use super::{Collection, to_stored};
use crate::error::Result;
use crate::{Backend, TeachError, Trajectory};

/// Where a dataset's broken attempts go.
pub(super) struct Salvage<'a> {
    pub backend: &'a dyn Backend,
    pub out: &'a Path,
    /// Of its episodes, and of its recordings if it makes any.
    pub descriptions: [&'a Description; 2],
}

impl Salvage<'_> {
    /// Stores the attempt that `error` broke off, marked with the cause. After a reflex or a hindrance the work can
    /// go on, so those give the attempt back. Any other error is passed on.
    pub fn keep(&self, error: TeachError, made: &Provenance) -> Result<Trajectory> {
        let TeachError::Broken(cause, trajectory) = error else { return Err(error) };
        let is_fault = self.backend.is_physical() && !matches!(*cause, TeachError::Stopped);
        if let Some(first) = trajectory.frames.first().filter(|_| is_fault) {
            let kind = usize::from(first.applied.motion == Motion::Guide);
            let folder = self.out.join(Collection::BROKEN).join(["episodes", Collection::RECORDINGS][kind]);
            let provenance =
                Provenance { fault: trajectory.fault.clone(), outcome: trajectory.outcome, ..made.clone() };
            let episode = to_stored(self.backend, self.descriptions[kind], &trajectory, provenance)?;
            Writer::open(&folder, self.descriptions[kind].clone())?.append(&episode)?;
        }
        if cause.is_recoverable() { Ok(*trajectory) } else { Err(*cause) }
    }
}
