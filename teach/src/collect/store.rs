//! Brings trajectories into a dataset's form, and keeps what a rig recorded before a fault.

use std::path::Path;

use serde_json::Value;
use showhow_base::Seed;
use showhow_dataset::{ActionMeaning, Description, Episode, Provenance, Writer};
use showhow_robot::Motion;
use showhow_scenarios::Filming;

use super::settings::Collection;
use crate::backend::Backend;
use crate::error::{Result, TeachError};
use crate::observation::Trajectory;
use crate::{cameras, features};

fn describe(
    backend: &dyn Backend,
    action: ActionMeaning,
    mut origin: Value,
) -> Result<Description> {
    // Only the same origin may add to a dataset, so rehearsed and real episodes never share one.
    if backend.is_rehearsal() {
        origin["robot"] = "twin".into();
    }
    let env = backend.env(Seed(0))?;
    let robot_type = &env.rig().robot.setup().model.name;
    Ok(features::describe(env.scenario(), env.sensors(), action, robot_type, origin))
}

/// Describes the raw recordings that this backend will give.
pub(super) fn describe_recordings(backend: &dyn Backend, origin: Value) -> Result<Description> {
    describe(backend, ActionMeaning::Guided, origin)
}

/// Describes the episodes that this backend will give.
pub(super) fn describe_episodes(
    backend: &dyn Backend,
    pictures: Option<Filming>,
    origin: Value,
) -> Result<Description> {
    let mut description = describe(backend, ActionMeaning::PoseDelta, origin)?;
    if let Some(filming) = pictures.or(backend.cameras().always_kept()) {
        cameras::add_features(&mut description, backend.cameras(), filming)?;
    }
    Ok(description)
}

/// A dataset that a backend's rigs are filling.
pub(super) struct Store<'a> {
    pub backend: &'a dyn Backend,
    pub out: &'a Path,
    pub episodes: &'a Description,
    pub recordings: &'a Description,
}

impl Store<'_> {
    /// Brings a trajectory into its stored form, with its pictures.
    pub fn episode(&self, trajectory: &Trajectory, provenance: Provenance) -> Result<Episode> {
        self.described_as(self.episodes, trajectory, provenance)
    }

    fn described_as(
        &self,
        description: &Description,
        trajectory: &Trajectory,
        provenance: Provenance,
    ) -> Result<Episode> {
        let cameras = self.backend.cameras();
        let mut episode =
            features::to_stored(self.backend.scenario(), trajectory, Some(provenance));
        cameras::add_pictures(&mut episode, description, cameras, |name, frame, size| {
            cameras.picture(name, &trajectory.frames[frame].observation, size)
        })?;
        Ok(episode)
    }

    /// Stores the attempt that `error` broke off, marked with the cause and apart from the episodes
    /// that are learned from. After a reflex or a hindrance the work can go on, so those give the
    /// attempt back. Any other error is passed on.
    pub fn salvage(&self, error: TeachError, made: &Provenance) -> Result<Trajectory> {
        let TeachError::Broken(cause, trajectory) = error else { return Err(error) };
        let is_fault = self.backend.is_physical() && !matches!(*cause, TeachError::Stopped);
        if let Some(first) = trajectory.frames.first().filter(|_| is_fault) {
            let (subfolder, description) = match first.applied.motion {
                Motion::Guide => (Collection::RECORDINGS, self.recordings),
                Motion::Target(_) => ("episodes", self.episodes),
            };
            let provenance = Provenance {
                fault: trajectory.fault.clone(),
                outcome: trajectory.outcome,
                ..made.clone()
            };
            let episode = self.described_as(description, &trajectory, provenance)?;
            let folder = self.out.join(Collection::BROKEN).join(subfolder);
            Writer::open(&folder, description.clone())?.append(&episode)?;
        }
        if cause.is_recoverable() { Ok(*trajectory) } else { Err(*cause) }
    }
}
