//! Collects demonstrations into a dataset, and goes on where an earlier run stopped.

mod again;
mod ordered;
mod summary;

use std::path::Path;

pub use again::replay_dataset;
use serde_json::{Value, json};
use showhow_dataset::{Description, Effort, Episode as Stored, Provenance, Writer};
use showhow_robot::{Command, Motion};
use showhow_scenarios::{Modality, Noise, OperatorProfile, Scenario};
pub use summary::Summary;

use crate::error::Result;
use crate::replay::{Recording, Replay};
use crate::source::Noisy;
use crate::{Backend, Episode, Frame, InitialState, Monitor, Rig, Seed, TeachError, features, run_episode};

/// Tries at one initial state before the collection gives up.
const MAX_ATTEMPTS: usize = 12;

/// Which demonstrations to collect. Episode `n` starts from demonstration state `n`, whatever the modality.
#[derive(Clone, Debug, PartialEq)]
pub struct Collection {
    /// How they are given.
    pub modality: Modality,
    /// By whom.
    pub operator: OperatorProfile,
    /// How kinesthetic recordings are replayed.
    pub replay: Replay,
    /// Injected noise.
    pub noise: Noise,
    /// The run's seed.
    pub seed: Seed,
}

/// All that was done at one initial state.
struct Demonstrated {
    recordings: Vec<Stored>,
    episode: Result<Stored>,
}

impl Collection {
    /// The subfolder of a kinesthetic dataset that holds its raw recordings, as a dataset of their own.
    pub const RECORDINGS: &str = "recordings";

    /// The settings that shape the data.
    pub fn origin(&self) -> Value {
        let replay = (self.modality == Modality::Kinesthetic).then_some(self.replay);
        json!({"modality": self.modality, "operator": self.operator, "replay": replay, "noise": self.noise, "seed": self.seed})
    }

    /// Brings the dataset in `out` up to `episodes` successful demonstrations.
    pub fn run(&self, backend: &dyn Backend, episodes: usize, out: &Path, monitor: &dyn Monitor) -> Result<Summary> {
        let (scenario, guided) = (backend.scenario(), self.modality == Modality::Kinesthetic);
        let mut rig = backend.rig(self.seed, 0.0)?;
        if guided {
            self.replay.check_sensor(rig.robot.observe()?.wrist_wrench.is_some())?;
        }
        let mut open = |folder: &Path, guided| -> Result<Writer> {
            Ok(Writer::open(folder, describe(&mut rig, scenario, guided, self.origin())?)?)
        };
        let mut writer = open(out, false)?;
        let mut recordings = guided.then(|| open(&out.join(Self::RECORDINGS), true)).transpose()?;

        let done = writer.finished().len();
        monitor.resume(done);
        let store = |demonstrated: Demonstrated| {
            if let Some(recordings) = &mut recordings {
                // A run that was killed may have stored some of them.
                let identity = |it: &Option<Provenance>| it.as_ref().map(|it| (it.initial_state, it.attempt));
                let stored = recordings.finished().last().and_then(identity);
                demonstrated
                    .recordings
                    .iter()
                    .filter(|it| identity(&it.provenance) > stored)
                    .try_for_each(|it| recordings.append(it))?;
            }
            Ok(writer.append(&demonstrated.episode?)?)
        };
        ordered::make_and_store(done..episodes, monitor, |number| self.demonstrate(backend, number), store)?;
        Ok(Summary::of(writer.finished().iter().flatten()))
    }

    fn demonstrate(&self, backend: &dyn Backend, number: usize) -> Result<Demonstrated> {
        let scenario = backend.scenario();
        let state = InitialState::demonstration(self.seed, number);
        let seed = state.own_seed().named(&self.modality.to_string());
        let (mut rig, mut operator) = backend.staffed_rig(seed.named("rig"), self.noise.system, &self.operator)?;
        let (mut effort, mut recordings, mut furthest) = (Effort::default(), Vec::new(), 0);

        for attempt in 0..MAX_ATTEMPTS {
            let mut source = operator.demonstrate(self.modality, seed.at(attempt));
            let noise_seed = seed.at(attempt).named("action noise");
            let mut noisy =
                Noisy { source: &mut *source, deviation: self.noise.action, random: &mut noise_seed.random() };
            let mut trajectory = run_episode(&mut rig, scenario, &state, &mut noisy)?;
            effort += Effort {
                attempts: 1,
                demonstration_seconds: trajectory.seconds(),
                replay_seconds: 0.0,
                hand_work: operator.hand_work(),
            };
            let mut provenance = Provenance {
                modality: self.modality.to_string(),
                simulated_operator: operator.is_simulated(),
                operator: self.operator.name.clone(),
                backend: rig.robot.backend().into(),
                setup: json!(rig.robot.setup()),
                system_noise: self.noise.system,
                action_noise: self.noise.action,
                seed: self.seed.0,
                initial_state: number,
                attempt,
                replay: None,
                outcome: trajectory.outcome,
                effort,
            };
            if trajectory.frames.is_empty() {
                return Err(TeachError::Refused("the attempt ended before its first step; see `showhow check`".into()));
            }
            if self.modality == Modality::Kinesthetic && trajectory.outcome.success {
                // The replay reads the stored form, as a later one would.
                let stored = features::to_stored(scenario, &trajectory, Some(provenance.clone()));
                let recording = Recording::from_stored(&stored).expect("a trajectory has a recording's columns");
                recordings.push(stored);
                let replayed =
                    self.replay.run(&mut rig, scenario, &state, &recording, self.noise.action, noise_seed)?;
                effort.replay_seconds += replayed.seconds;
                trajectory = replayed.trajectory;
                provenance =
                    Provenance { replay: Some(replayed.record), outcome: trajectory.outcome, effort, ..provenance };
            }
            if trajectory.outcome.success {
                return Ok(Demonstrated {
                    recordings,
                    episode: Ok(features::to_stored(scenario, &trajectory, Some(provenance))),
                });
            }
            furthest = furthest.max(trajectory.outcome.stages.min(scenario.stages.len() - 1));
        }

        let remedy = match recordings.len() {
            0 => "see `showhow check`".into(),
            count => format!(
                "{count} were recorded and are kept, but their `{}` replay failed; try another method",
                self.replay.method
            ),
        };
        let cause = format!(
            "none of {MAX_ATTEMPTS} attempts at initial state {number} got through the stage `{}`; {remedy}",
            scenario.stages[furthest].name
        );
        Ok(Demonstrated { recordings, episode: Err(TeachError::Refused(cause)) })
    }
}

/// Describes the dataset that this rig will give, from one look at it.
fn describe(rig: &mut Rig, scenario: &Scenario, guided: bool, origin: Value) -> Result<Description> {
    let state = InitialState::demonstration(Seed(0), 0);
    let observation = Episode::start(rig, scenario, &state)?.finish().last;
    let motion = if guided { Motion::Guide } else { Motion::Target(observation.robot.pose) };
    let command = Command { motion, gripper: observation.gripper };
    Ok(features::describe(
        scenario,
        &Frame { observation, requested: command, applied: command },
        &rig.robot.setup().model.name,
        origin,
    ))
}
