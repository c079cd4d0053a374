//! The attempts at one initial state, until one is kept.

use serde_json::json;
use showhow_dataset::{Effort, Episode as Stored, Provenance};

use super::{Collection, Salvage};
use crate::error::Result;
use crate::replay::Recording;
use crate::source::Noisy;
use crate::{InitialState, TeachError, Trajectory, Verdict, features, run_episode};

/// Tries at one initial state before a simulated operator gives up. A person decides that for themselves.
const MAX_ATTEMPTS: usize = 12;
/// The time that a person has for an attempt, s.
const PERSONS_TIME: f64 = 300.0;

impl Collection {
    /// `earlier` is the last recording of a run that stopped at this state. `record` gets each new one before its replay.
    pub(super) fn until_kept(
        &self,
        salvage: &Salvage,
        number: usize,
        earlier: Option<&Provenance>,
        mut record: impl FnMut(Stored) -> Result<()>,
    ) -> Result<(Trajectory, Provenance)> {
        let (backend, state) = (salvage.backend, InitialState::demonstration(self.seed, number));
        let (seed, noise) = (state.own_seed().named(&self.modality.to_string()), self.noise);
        // A simulated operator repeats the earlier run exactly, and a person goes on from it.
        let ((mut rig, mut operator), attempts, mut effort, scenario) = match &self.operator {
            Some(profile) => {
                let staffed = backend.staffed_rig(seed.named("rig"), noise.system, profile)?;
                (staffed, 0..MAX_ATTEMPTS, Effort::default(), backend.scenario().clone())
            }
            None => (
                backend.attended_rig(seed.named("rig"), noise.system)?,
                earlier.map_or(0, |it| it.attempt + 1)..usize::MAX,
                earlier.map_or(Effort::default(), |it| it.effort),
                backend.scenario().allowing(PERSONS_TIME),
            ),
        };
        let (mut furthest, mut recordings) = (0, 0);
        for attempt in attempts {
            let mut source = operator.demonstrate(self.modality, seed.at(attempt))?;
            let noise_seed = seed.at(attempt).named("action noise");
            let mut noisy = Noisy { source: &mut *source, deviation: noise.action, random: &mut noise_seed.random() };
            let ran = run_episode(&mut rig, &scenario, &state, &mut noisy);
            let mut provenance = Provenance {
                modality: self.modality.to_string(),
                // No person can put a hand on the twin's arm.
                simulated_operator: operator.is_simulated() || (backend.is_rehearsal() && self.modality.is_guided()),
                operator: self.operator.as_ref().map_or(Self::PERSON.into(), |profile| profile.name.clone()),
                backend: rig.robot.backend().into(),
                setup: json!(rig.robot.setup()),
                system_noise: noise.system,
                action_noise: noise.action,
                seed: self.seed.0,
                initial_state: number,
                attempt,
                replay: None,
                outcome: Default::default(),
                fault: None,
                effort,
            };
            let mut trajectory = ran.or_else(|error| salvage.keep(error, &provenance))?;
            let verdict = operator.review(&trajectory)?;
            effort += Effort {
                attempts: 1,
                demonstration_seconds: trajectory.seconds(),
                replay_seconds: 0.0,
                hand_work: operator.hand_work(),
            };
            (provenance.outcome, provenance.effort) = (trajectory.outcome, effort);
            if trajectory.frames.is_empty() && operator.is_simulated() {
                return Err(TeachError::Refused("the attempt ended before its first step; see `showhow check`".into()));
            } else if trajectory.frames.is_empty() {
                continue;
            }
            if verdict == Verdict::Keep && self.modality.is_guided() {
                // The replay reads the stored form, as a later one would.
                let stored = features::to_stored(&scenario, &trajectory, Some(provenance.clone()));
                let recording = Recording::from_stored(&stored).expect("a trajectory has a recording's columns");
                record(stored)?;
                recordings += 1;
                if let Err(cause) = recording.check_within(rig.robot.setup()) {
                    rig.workcell.report(TeachError::Refused(format!("the recording: {cause}")))?;
                    continue;
                }
                let replayed = match self.replay.run(&mut rig, &scenario, &state, &recording, noise.action, noise_seed)
                {
                    Ok(replayed) => replayed,
                    Err(error) => {
                        effort.replay_seconds += salvage.keep(error, &provenance)?.seconds();
                        continue;
                    }
                };
                effort.replay_seconds += replayed.seconds;
                trajectory = replayed.trajectory;
                provenance =
                    Provenance { replay: Some(replayed.record), outcome: trajectory.outcome, effort, ..provenance };
            }
            if verdict == Verdict::Keep && trajectory.outcome.success {
                return Ok((trajectory, provenance));
            }
            furthest = furthest.max(trajectory.outcome.stages.min(scenario.stages.len() - 1));
        }

        let remedy = match recordings {
            0 => "see `showhow check`".into(),
            count => format!(
                "{count} were recorded and are kept, but their `{}` replay failed; try another method",
                self.replay.method
            ),
        };
        Err(TeachError::Refused(format!(
            "none of {MAX_ATTEMPTS} attempts at initial state {number} got through the stage `{}`; {remedy}",
            scenario.stages[furthest].name
        )))
    }
}
