//! The attempts at one initial state, until one is kept.

use std::ops::Range;

use serde_json::json;
use showhow_base::Seed;
use showhow_dataset::{Effort, Episode, Provenance};
use showhow_scenarios::Scenario;

use super::settings::Collection;
use super::store::Store;
use crate::backend::{Operator, Verdict};
use crate::env::run_episode;
use crate::error::{Result, TeachError};
use crate::features;
use crate::initial_state::InitialState;
use crate::observation::Trajectory;
use crate::replay::Recording;
use crate::source::Noisy;
use crate::workcell::Rig;

/// A simulated operator gives up after this many tries. A person decides that for themselves.
const MAX_ATTEMPTS: usize = 12;
/// The time that a person has for an attempt, s.
const PERSONS_TIME: f64 = 300.0;

/// One attempt, and how it came about.
pub(super) struct Attempt {
    pub trajectory: Trajectory,
    pub provenance: Provenance,
}

/// An operator at a rig, who works on one initial state.
pub(super) struct Attempts<'a> {
    collection: &'a Collection,
    store: &'a Store<'a>,
    rig: Rig,
    operator: Box<dyn Operator>,
    scenario: Scenario,
    state: InitialState,
    seed: Seed,
    /// The numbers of the attempts that are left.
    numbers: Range<usize>,
    /// What all attempts so far have cost.
    effort: Effort,
    /// How many recordings have been stored.
    recordings: usize,
}

impl<'a> Attempts<'a> {
    /// Gets a rig and its operator. `earlier` is the last recording of a run that stopped at this
    /// state: a simulated operator repeats that run exactly, and a person goes on from it.
    pub fn begin(
        collection: &'a Collection,
        store: &'a Store<'a>,
        number: usize,
        earlier: Option<&Provenance>,
    ) -> Result<Self> {
        let backend = store.backend;
        let state = InitialState::demonstration(collection.seed, number);
        let seed = state.own_seed().named(&collection.modality.to_string());
        let (rig, operator) = match &collection.operator {
            Some(profile) => {
                backend.staffed_rig(seed.named("rig"), collection.noise.system, profile)
            }
            None => backend.attended_rig(seed.named("rig"), collection.noise.system),
        }?;
        let mut attempts = Self {
            collection,
            store,
            rig,
            operator,
            scenario: backend.scenario().clone(),
            state,
            seed,
            numbers: 0..MAX_ATTEMPTS,
            effort: Effort::default(),
            recordings: 0,
        };
        if collection.operator.is_none() {
            attempts.scenario = backend.scenario().with_min_time_limit(PERSONS_TIME);
            attempts.numbers = earlier.map_or(0, |last| last.attempt + 1)..usize::MAX;
            attempts.effort = earlier.map_or(Effort::default(), |last| last.effort);
        }
        Ok(attempts)
    }

    /// Tries until an attempt is kept. `record` gets each new recording before its replay.
    pub fn until_kept(mut self, mut record: impl FnMut(Episode) -> Result<()>) -> Result<Attempt> {
        let mut furthest_stage = 0;
        while let Some(number) = self.numbers.next() {
            let mut attempt = self.demonstrate(number)?;
            let Some(verdict) = self.review(&mut attempt)? else { continue };
            if verdict == Verdict::Keep && self.collection.modality.is_guided() {
                let recording = self.store_recording(&attempt, &mut record)?;
                let Some(replayed) = self.replay(&recording, attempt.provenance)? else { continue };
                attempt = replayed;
            }
            if verdict == Verdict::Keep && attempt.trajectory.outcome.success {
                return Ok(attempt);
            }
            furthest_stage = furthest_stage.max(attempt.trajectory.outcome.stages);
        }
        Err(self.give_up(furthest_stage))
    }

    fn noise_seed(&self, attempt: usize) -> Seed {
        self.seed.at(attempt).named("action noise")
    }

    fn demonstrate(&mut self, number: usize) -> Result<Attempt> {
        let mut source =
            self.operator.demonstrate(self.collection.modality, self.seed.at(number))?;
        let mut noisy = Noisy {
            source: &mut *source,
            deviation: self.collection.noise.action,
            random: &mut self.noise_seed(number).random(),
        };
        let ran = run_episode(&mut self.rig, &self.scenario, &self.state, &mut noisy);
        let provenance = self.provenance(number);
        let trajectory = ran.or_else(|error| self.store.salvage(error, &provenance))?;
        Ok(Attempt { trajectory, provenance })
    }

    fn provenance(&self, attempt: usize) -> Provenance {
        let Collection { modality, operator, noise, seed, .. } = self.collection;
        // No person can put a hand on the twin's arm.
        let is_simulated_hand = self.store.backend.is_rehearsal() && modality.is_guided();
        Provenance {
            modality: modality.to_string(),
            simulated_operator: self.operator.is_simulated() || is_simulated_hand,
            operator: operator.as_ref().map_or(Collection::PERSON, |profile| &profile.name).into(),
            backend: self.rig.robot.backend().into(),
            setup: json!(self.rig.robot.setup()),
            system_noise: noise.system,
            action_noise: noise.action,
            seed: seed.0,
            initial_state: self.state.number,
            attempt,
            replay: None,
            outcome: Default::default(),
            fault: None,
            effort: self.effort,
        }
    }

    /// Asks for the operator's verdict, and adds the attempt to the effort. There is no verdict on
    /// an attempt that a person ended before its first step.
    fn review(&mut self, attempt: &mut Attempt) -> Result<Option<Verdict>> {
        let verdict = self.operator.review(&attempt.trajectory)?;
        self.effort += Effort {
            attempts: 1,
            demonstration_seconds: attempt.trajectory.seconds(),
            replay_seconds: 0.0,
            hand_work: self.operator.hand_work(),
        };
        attempt.provenance.outcome = attempt.trajectory.outcome;
        attempt.provenance.effort = self.effort;

        let is_empty = attempt.trajectory.frames.is_empty();
        if is_empty && self.operator.is_simulated() {
            let cause = "the attempt ended before its first step; see `showhow check`";
            return Err(TeachError::Refused(cause.into()));
        }
        Ok((!is_empty).then_some(verdict))
    }

    /// Stores a guided attempt, and reads it back from its stored form, as a later replay would.
    fn store_recording(
        &mut self,
        attempt: &Attempt,
        record: impl FnOnce(Episode) -> Result<()>,
    ) -> Result<Recording> {
        let provenance = Some(attempt.provenance.clone());
        let stored = features::to_stored(&self.scenario, &attempt.trajectory, provenance);
        let recording = Recording::from_stored(&stored).expect("it has a recording's columns");
        record(stored)?;
        self.recordings += 1;
        Ok(recording)
    }

    /// Replays a recording. It gives `None` if the arm may not go there, or the replay broke off.
    fn replay(&mut self, recording: &Recording, recorded: Provenance) -> Result<Option<Attempt>> {
        if let Err(cause) = recording.check_within(self.rig.robot.setup()) {
            self.rig.workcell.report(TeachError::Refused(format!("the recording: {cause}")))?;
            return Ok(None);
        }
        let Collection { replay, noise, .. } = self.collection;
        let seed = self.noise_seed(recorded.attempt);
        match replay.run(&mut self.rig, &self.scenario, &self.state, recording, noise.action, seed)
        {
            Ok(replayed) => {
                self.effort.replay_seconds += replayed.seconds;
                let provenance = Provenance {
                    replay: Some(replayed.record),
                    outcome: replayed.trajectory.outcome,
                    effort: self.effort,
                    ..recorded
                };
                Ok(Some(Attempt { trajectory: replayed.trajectory, provenance }))
            }
            Err(error) => {
                self.effort.replay_seconds += self.store.salvage(error, &recorded)?.seconds();
                Ok(None)
            }
        }
    }

    fn give_up(&self, furthest_stage: usize) -> TeachError {
        let stage = &self.scenario.stages[furthest_stage.min(self.scenario.stages.len() - 1)].name;
        let remedy = match self.recordings {
            0 => "see `showhow check`".into(),
            count => format!(
                "{count} were recorded and are kept, but their `{}` replay failed; try another \
                 method",
                self.collection.replay.method
            ),
        };
        TeachError::Refused(format!(
            "none of {MAX_ATTEMPTS} attempts at initial state {} got through the stage `{stage}`; \
             {remedy}",
            self.state.number
        ))
    }
}
