//! One trial in progress: it asks a policy for chunks, and carries out whichever entry is due.

use showhow_robot::{Command, RobotError};

use crate::cameras::camera_of;
use crate::error::Result;
use crate::predictor::ensemble;
use crate::{Backend, Chunk, Episode, InitialState, Interface, Query, Rig, TeachError, Trajectory, Trial, features};

/// A policy that leaves the arm without an action for longer than this has stalled, s.
const STALL: f64 = 1.0;
/// A step that takes more than this many action periods is late.
const OVERRUN: f64 = 1.5;

pub(super) struct Driver<'a> {
    backend: &'a dyn Backend,
    pub episode: Episode<'a>,
    state: InitialState,
    interface: &'a Interface,
    /// Oldest first. Without ensembling there is one at most.
    chunks: Vec<Chunk>,
    /// Steps without an action: all, and those since the last that had one.
    late: [usize; 2],
}

impl<'a> Driver<'a> {
    pub fn start(
        backend: &'a dyn Backend,
        interface: &'a Interface,
        rig: &'a mut Rig,
        state: InitialState,
    ) -> Result<Self> {
        Ok(Self {
            backend,
            episode: Episode::start(rig, backend.scenario(), &state)?,
            state,
            interface,
            chunks: Vec::new(),
            late: [0; 2],
        })
    }

    pub fn is_running(&self) -> bool {
        !self.episode.is_over() && !self.episode.outcome().success
    }

    pub fn has_chunk(&self) -> bool {
        !self.chunks.is_empty()
    }

    /// Takes a chunk in, and gives the step at which the next is to be asked for.
    pub fn accept(&mut self, chunk: Chunk) -> usize {
        let (now, next) =
            (self.episode.observe().step, chunk.step + self.interface.action_steps.min(chunk.actions.height()));
        self.chunks.retain(|it| self.interface.ensembling.is_some() && it.step + it.actions.height() > now);
        self.chunks.push(chunk);
        next
    }

    pub fn query(&self) -> Result<Query> {
        let interface = self.interface;
        let (episode, scenario, cameras) = (&self.episode, self.backend.scenario(), self.backend.cameras());
        let values = |age| {
            interface
                .inputs
                .iter()
                .filter_map(move |(feature, _)| features::values(feature, scenario, episode.observed(age)))
        };
        let pictures = |(feature, size): &(String, [usize; 2])| {
            let name = camera_of(feature, cameras).expect("the policy fits");
            (0..interface.picture_steps).rev().map(|age| cameras.picture(&name, episode.observed(age), *size)).collect()
        };
        let step = episode.observe().step;
        Ok(Query {
            step,
            inputs: (0..interface.observation_steps).rev().flat_map(values).flatten().collect(),
            pictures: interface.cameras.iter().map(pictures).collect::<Result<_>>()?,
            seed: self.state.own_seed().named("policy").at(step),
        })
    }

    /// Entries that have expired are passed over. Once all have, the arm stays where it is.
    pub fn step(&mut self) -> Result<()> {
        let now = self.episode.observe();
        let command =
            |chunk: &Chunk| chunk.command(&self.episode.observed(now.step.checked_sub(chunk.step)?).robot.pose, now);
        let due = Vec::from_iter(self.chunks.iter().filter_map(command));
        let due = ensemble(&due, self.interface.ensembling.unwrap_or(0.0), &now.robot.pose);
        self.late = if due.is_some() { [self.late[0], 0] } else { self.late.map(|count| count + 1) };
        if self.late[1] as f64 > STALL * f64::from(self.backend.scenario().rate_hz) {
            return Err(TeachError::Refused(format!("the policy gave no action for {STALL} s, so the arm is held")));
        }
        self.episode.step(due.unwrap_or(Command::target(now.robot.pose, now.gripper)))
    }

    /// A failed trial without a step, which stands for this one until it ends.
    pub fn unfinished(&self) -> Trial {
        let last = self.episode.observe().clone();
        let trajectory = Trajectory { frames: Vec::new(), last, outcome: Default::default(), fault: None };
        Trial { state: self.state, trajectory, late_steps: 0, cut_short: Some("showhow was killed".into()) }
    }

    /// The trial, given how it ended, with the error that broke it off. Such a trial has failed.
    pub fn conclude(self, ended: Result<()>) -> Result<(Trial, Option<TeachError>)> {
        let (trajectory, cause) = match self.episode.conclude(ended) {
            Err(TeachError::Broken(cause, trajectory)) => (*trajectory, Some(*cause)),
            whole => (whole?, None),
        };
        let cut_short = match &cause {
            None | Some(TeachError::Robot(RobotError::Reflex(_))) => None,
            Some(TeachError::Stopped | TeachError::Interrupted) => Some("the person stopped it".into()),
            Some(other) => Some(other.to_string()),
        };
        let late_steps = self.late[0] + overruns(&trajectory, self.backend.scenario().rate_hz.into());
        Ok((Trial { state: self.state, trajectory, late_steps, cut_short }, cause))
    }
}

/// The first step also waits for the first chunk, with the arm at rest, and so does not count.
fn overruns(trajectory: &Trajectory, rate: f64) -> usize {
    let times = Vec::from_iter(trajectory.observations().skip(1).map(|seen| seen.robot.time));
    times.windows(2).filter(|pair| (pair[1] - pair[0]) * rate > OVERRUN).count()
}
