//! Collects demonstrations into a dataset, and goes on where an earlier run stopped.

mod again;
mod attempts;
mod broken;
mod summary;

use std::path::Path;
use std::sync::Mutex;

pub use again::replay_dataset;
use broken::Salvage;
use serde_json::{Value, json};
use showhow_dataset::{Description, Episode as Stored, Provenance, Writer};
use showhow_robot::{Command, Gripper, Motion};
use showhow_scenarios::{Filming, Modality, Noise, OperatorProfile};
pub use summary::Summary;

use crate::episode::look;
use crate::error::Result;
use crate::replay::Replay;
use crate::workcell::threads_for;
use crate::{Backend, Frame, Monitor, Seed, TeachError, Trajectory, cameras, features, ordered};

/// Which demonstrations to collect. Episode `n` starts from demonstration state `n`, whatever the modality.
#[derive(Clone, Debug, PartialEq)]
pub struct Collection {
    /// How they are given.
    pub modality: Modality,
    /// The simulated operator who gives them, or else a person.
    pub operator: Option<OperatorProfile>,
    /// How kinesthetic recordings are replayed.
    pub replay: Replay,
    /// Injected noise.
    pub noise: Noise,
    /// The pictures that are stored, if any. For a guided modality they are those of the replay.
    pub pictures: Option<Filming>,
    /// The run's seed.
    pub seed: Seed,
}

impl Collection {
    /// The subfolder of a guided dataset that holds its raw recordings, as a dataset of their own.
    pub const RECORDINGS: &str = "recordings";
    /// The subfolder for attempts on a real rig that a fault broke off.
    pub const BROKEN: &str = "broken";
    /// Stands for a person where a simulated operator's profile is named.
    pub const PERSON: &str = "human";

    /// The settings that shape the data.
    pub fn origin(&self) -> Value {
        json!({
            "modality": self.modality,
            "operator": self.operator.as_ref().map_or(Self::PERSON.into(), |profile| json!(profile)),
            "replay": self.modality.is_guided().then_some(self.replay),
            "noise": self.noise,
            "pictures": self.pictures,
            "seed": self.seed,
        })
    }

    /// Brings the dataset in `out` up to `episodes` successful demonstrations, or until a person stops.
    pub fn run(&self, backend: &dyn Backend, episodes: usize, out: &Path, monitor: &dyn Monitor) -> Result<Summary> {
        let guided = self.modality.is_guided();
        if self.operator.is_some() {
            self.modality.check_simulated().map_err(TeachError::Refused)?;
        }
        let recorded = describe(backend, true, None, self.origin())?;
        if guided {
            self.replay.check_sensor(recorded.features.contains_key(features::WRIST_WRENCH))?;
        }
        let description = describe(backend, false, self.pictures, self.origin())?;
        let mut writer = Writer::open(out, description.clone())?;
        let recordings = guided.then(|| Writer::open(&out.join(Self::RECORDINGS), recorded.clone())).transpose()?;
        let (done, last) = (writer.finished().len(), recordings.as_ref().and_then(|it| it.finished().last()?.clone()));
        monitor.resume(done);

        let recordings = Mutex::new(recordings);
        let keep = |recording: Stored| {
            // A run that was killed may have stored it.
            let identity = |it: &Option<Provenance>| it.as_ref().map(|it| (it.initial_state, it.attempt));
            match &mut *recordings.lock().expect("no thread panics while storing") {
                Some(writer) if identity(&recording.provenance) > identity(&last) => Ok(writer.append(&recording)?),
                _ => Ok(()),
            }
        };
        let (salvage, threads) =
            (Salvage { backend, out, descriptions: [&description, &recorded] }, threads_for(backend));
        let make = |number: usize| {
            // With one rig, as a person has, a recording is stored at once. Otherwise it waits for its turn.
            let mut waiting = Vec::new();
            let record = |recording| {
                waiting.push(recording);
                if threads == 1 { waiting.drain(..).try_for_each(keep) } else { Ok(()) }
            };
            let kept = self.until_kept(&salvage, number, last.as_ref().filter(|it| it.initial_state == number), record);
            let stored = |(trajectory, provenance)| to_stored(backend, &description, &trajectory, provenance);
            Ok((waiting, kept.and_then(stored)))
        };
        let store = |(waiting, episode): (Vec<Stored>, Result<Stored>)| {
            waiting.into_iter().try_for_each(keep)?;
            Ok(writer.append(&episode?)?)
        };
        match ordered::make_and_store(done..episodes, threads, monitor, make, store) {
            Ok(()) | Err(TeachError::Stopped) => Ok(Summary::of(writer.finished().iter().flatten())),
            Err(error) => Err(error),
        }
    }
}

/// Describes the dataset that this backend will give, from one look at a rig.
fn describe(backend: &dyn Backend, guided: bool, pictures: Option<Filming>, mut origin: Value) -> Result<Description> {
    // Only the same origin may add to a dataset, so rehearsed and real episodes never share one.
    if backend.is_rehearsal() {
        origin["robot"] = "twin".into();
    }
    let mut rig = backend.rig(Seed(0), 0.0)?;
    let observation = look(&mut rig, 0, Gripper::Open)?;
    let motion = if guided { Motion::Guide } else { Motion::Target(observation.robot.pose) };
    let command = Command { motion, gripper: observation.gripper };
    let frame = Frame { observation, requested: command, applied: command };
    let mut description = features::describe(backend.scenario(), &frame, &rig.robot.setup().model.name, origin);
    let pictures = pictures.or(backend.cameras().always_kept()).filter(|_| !guided);
    pictures.into_iter().try_for_each(|it| cameras::add_features(&mut description, backend.cameras(), it))?;
    Ok(description)
}

/// A trajectory in its stored form, with the pictures that `description` lists.
fn to_stored(
    backend: &dyn Backend,
    description: &Description,
    trajectory: &Trajectory,
    provenance: Provenance,
) -> Result<Stored> {
    let mut episode = features::to_stored(backend.scenario(), trajectory, Some(provenance));
    cameras::add_pictures(&mut episode, description, backend.cameras(), |name, frame, size| {
        backend.cameras().picture(name, &trajectory.frames[frame].observation, size)
    })?;
    Ok(episode)
}
