//! A policy as an action source: it asks for chunks, and gives whichever entry is due.

use showhow_base::Seed;
use showhow_robot::Command;

use super::chunk::{Chunk, ensemble};
use super::predict::{ObservationWindow, Policy};
use crate::backend::Backend;
use crate::cameras::camera_of;
use crate::error::{Result, TeachError};
use crate::features;
use crate::initial_state::InitialState;
use crate::observation::Observation;
use crate::source::ActionSource;

/// A policy that leaves the arm without an action for longer than this has stalled, s.
const STALL: f64 = 1.0;

/// A chunk that a simulated latency holds back.
struct InTransit {
    chunk: Chunk,
    arrival_step: usize,
}

/// Drives one episode with a policy, local or served, until the task has succeeded.
///
/// As an [`ActionSource`] it asks the policy itself, and waits for each chunk. A driver that
/// batches the calls, or makes them on another thread, uses [`PolicySource::observe`],
/// [`PolicySource::receive`] and [`PolicySource::command`] instead.
pub struct PolicySource<'a> {
    policy: &'a dyn Policy,
    backend: &'a dyn Backend,
    seed: Seed,
    /// The observation at each step so far.
    history: Vec<Observation>,
    /// The chunks in use, oldest first. Without ensembling there is one at most.
    chunks: Vec<Chunk>,
    in_transit: Option<InTransit>,
    /// The step at which the next chunk is asked for, unless one is awaited.
    next_request: Option<usize>,
    late_steps: usize,
    late_steps_in_a_row: usize,
}

impl<'a> PolicySource<'a> {
    /// Prepares for the episode that starts from `state`, on one of the backend's rigs.
    /// [`crate::check_fit`] tells beforehand whether the policy fits them.
    pub fn new(policy: &'a dyn Policy, backend: &'a dyn Backend, state: &InitialState) -> Self {
        Self {
            policy,
            backend,
            seed: state.own_seed().named("policy"),
            history: Vec::new(),
            chunks: Vec::new(),
            in_transit: None,
            next_request: Some(0),
            late_steps: 0,
            late_steps_in_a_row: 0,
        }
    }

    /// Counts the steps for which no action had come.
    pub fn late_steps(&self) -> usize {
        self.late_steps
    }

    /// Takes in the newest observation. If a chunk is due, it gives the window to ask with.
    pub fn observe(&mut self, observation: &Observation) -> Result<Option<ObservationWindow>> {
        let step = observation.step;
        if self.history.len() <= step {
            self.history.push(observation.clone());
        }
        if let Some(arrived) = self.in_transit.take_if(|it| it.arrival_step <= step) {
            self.start_using(arrived.chunk);
        }
        let is_due = self.next_request.take_if(|due| *due <= step).is_some();
        is_due.then(|| self.window(step)).transpose()
    }

    /// Takes in the chunk that was asked for. The arm waits for the first one, and goes on with the
    /// last while any other is on its way.
    pub fn receive(&mut self, chunk: Chunk) {
        let latency = if self.chunks.is_empty() { 0 } else { self.policy.latency_steps() };
        if latency == 0 {
            self.start_using(chunk);
        } else {
            self.in_transit = Some(InTransit { arrival_step: chunk.step + latency, chunk });
        }
    }

    fn start_using(&mut self, chunk: Chunk) {
        let spec = self.policy.spec();
        let now = self.history.len().saturating_sub(1);
        self.next_request = Some(chunk.step + spec.action_steps.min(chunk.actions.height()));
        self.chunks
            .retain(|old| spec.ensembling.is_some() && old.step + old.actions.height() > now);
        self.chunks.push(chunk);
    }

    /// Gives the command for the newest observation. Entries that have expired are passed over, and
    /// once all have, the arm stays where it is.
    ///
    /// # Panics
    /// If nothing has been observed.
    pub fn command(&mut self) -> Result<Command> {
        let now = self.history.last().expect("an observation comes before a command");
        let entry = |chunk: &Chunk| chunk.command(&self.history.get(chunk.step)?.robot.pose, now);
        let entries = Vec::from_iter(self.chunks.iter().filter_map(entry));
        let decay = self.policy.spec().ensembling.unwrap_or(0.0);
        if let Some(command) = ensemble(&entries, decay, &now.robot.pose) {
            self.late_steps_in_a_row = 0;
            return Ok(command);
        }

        // Hold the arm, but not for ever.
        self.late_steps += 1;
        self.late_steps_in_a_row += 1;
        if self.late_steps_in_a_row as f64 > STALL * f64::from(self.backend.scenario().rate_hz) {
            let cause = format!("the policy gave no action for {STALL} s, so the arm is held");
            return Err(TeachError::Refused(cause));
        }
        Ok(Command::target(now.robot.pose, now.gripper))
    }

    /// Gathers what the policy sees at `step`. Before the episode's start, its first observation
    /// stands in.
    fn window(&self, step: usize) -> Result<ObservationWindow> {
        let spec = self.policy.spec();
        let latest = |count| (0..count).rev().map(|age| &self.history[step.saturating_sub(age)]);

        let mut inputs = Vec::new();
        for observation in latest(spec.observation_steps) {
            for (feature, _) in &spec.inputs {
                let values = features::values(feature, self.backend.scenario(), observation);
                inputs.extend(values.into_iter().flatten());
            }
        }

        let cameras = self.backend.cameras();
        let mut pictures = Vec::new();
        for (feature, size) in &spec.cameras {
            let missing = || TeachError::Refused(format!("there is no camera for `{feature}`"));
            let name = camera_of(feature, cameras).ok_or_else(missing)?;
            let taken = latest(spec.picture_steps).map(|seen| cameras.picture(&name, seen, *size));
            pictures.push(taken.collect::<Result<_>>()?);
        }
        Ok(ObservationWindow { step, inputs, pictures, seed: self.seed.at(step) })
    }
}

impl ActionSource for PolicySource<'_> {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>> {
        if observation.progress.stages == self.backend.scenario().stages.len() {
            return Ok(None);
        }
        if let Some(window) = self.observe(observation)? {
            self.policy.predict(&[window])?.into_iter().for_each(|chunk| self.receive(chunk));
        }
        self.command().map(Some)
    }
}
