//! The one episode loop, as a value that a driver steps.

use showhow_dataset::Outcome;
use showhow_robot::{Command, Gripper, RobotError, RobotState};
use showhow_scenarios::Scenario;

use crate::error::Result;
use crate::{ActionSource, InitialState, ObjectState, Progress, Rig, TeachError};

/// All that a source may know at one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// Commands carried out so far.
    pub step: usize,
    /// The arm's measurements.
    pub robot: RobotState,
    /// The last gripper command.
    pub gripper: Gripper,
    /// The scenario's bodies, where the workcell can see them.
    pub objects: Option<Vec<ObjectState>>,
    /// See [`crate::Workcell::picture_ages`].
    pub picture_ages: Vec<(String, f64)>,
    /// The workcell's judgement.
    pub progress: Progress,
}

/// An observation, and the command that followed it.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// What was seen.
    pub observation: Observation,
    /// What the source asked for.
    pub requested: Command,
    /// What the robot did.
    pub applied: Command,
}

/// A finished episode.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// In order.
    pub frames: Vec<Frame>,
    /// After the last command.
    pub last: Observation,
    /// How it ended.
    pub outcome: Outcome,
    /// What broke it off, if anything did.
    pub fault: Option<String>,
}

impl Trajectory {
    /// One more than there are frames.
    pub fn observations(&self) -> impl Iterator<Item = &Observation> {
        self.frames.iter().map(|frame| &frame.observation).chain([&self.last])
    }

    /// On the robot's clock.
    pub fn seconds(&self) -> f64 {
        self.frames.first().map_or(0.0, |first| self.last.robot.time - first.observation.robot.time)
    }
}

/// An episode in progress. It records as it goes.
pub struct Episode<'a> {
    rig: &'a mut Rig,
    scenario: &'a Scenario,
    frames: Vec<Frame>,
    current: Observation,
    /// The person at the rig has stopped the arm.
    is_stopped: bool,
}

impl<'a> Episode<'a> {
    /// Moves the arm home and arranges the scene. After a reflex or a hindrance, a person may try again.
    pub fn start(rig: &'a mut Rig, scenario: &'a Scenario, state: &InitialState) -> Result<Self> {
        loop {
            match prepare(rig, scenario, state) {
                Ok(current) => return Ok(Self { rig, scenario, frames: Vec::new(), current, is_stopped: false }),
                Err(TeachError::Robot(RobotError::Stopped)) => return Err(TeachError::Stopped),
                Err(setback) if setback.is_recoverable() => rig.workcell.report(setback)?,
                Err(error) => return Err(error),
            }
        }
    }

    /// The newest observation.
    pub fn observe(&self) -> &Observation {
        &self.current
    }

    /// The observation `steps` before the newest, or the first if there was none yet.
    pub fn observed(&self, steps: usize) -> &Observation {
        self.frames.get(self.frames.len().saturating_sub(steps)).map_or(&self.current, |frame| &frame.observation)
    }

    /// Carries out one command. If the person has stopped the arm, it carries out nothing, and the episode is over.
    pub fn step(&mut self, requested: Command) -> Result<()> {
        let applied = match self.rig.robot.act(requested) {
            Err(RobotError::Stopped) if self.is_stopped => return Err(TeachError::Stopped),
            Err(RobotError::Stopped) => {
                (self.is_stopped, self.current.progress) = (true, self.rig.workcell.progress());
                return Ok(());
            }
            applied => applied?,
        };
        let next = look(self.rig, self.frames.len() + 1, applied.gripper)?;
        self.frames.push(Frame { observation: std::mem::replace(&mut self.current, next), requested, applied });
        Ok(())
    }

    /// How it would end now.
    pub fn outcome(&self) -> Outcome {
        let Progress { stages, failed } = self.current.progress;
        Outcome { stages, success: stages == self.scenario.stages.len() && !failed }
    }

    /// Whether the attempt is lost, stopped or out of time.
    pub fn is_over(&self) -> bool {
        self.current.progress.failed || self.is_stopped || self.frames.len() >= self.scenario.step_limit()
    }

    /// Brakes the arm at once, for a caller that has more to do before it ends the episode.
    pub(crate) fn stop(&mut self) {
        self.rig.robot.stop();
    }

    /// Ends it.
    pub fn finish(mut self) -> Trajectory {
        self.stop();
        Trajectory { outcome: self.outcome(), frames: self.frames, last: self.current, fault: None }
    }

    /// Ends it with the workcell's last word. If it `ended` in an error, or there is no last word, it is
    /// [`TeachError::Broken`].
    pub fn conclude(mut self, ended: Result<()>) -> Result<Trajectory> {
        self.stop();
        match ended.and_then(|()| self.rig.workcell.conclude()) {
            Ok(progress) => {
                self.current.progress = progress;
                Ok(self.finish())
            }
            Err(cause) => {
                self.current.progress.failed = true;
                let trajectory = Trajectory { fault: Some(cause.to_string()), ..self.finish() };
                Err(TeachError::Broken(cause.into(), trajectory.into()))
            }
        }
    }
}

/// One try at bringing a rig to the start of an episode.
fn prepare(rig: &mut Rig, scenario: &Scenario, state: &InitialState) -> Result<Observation> {
    rig.workcell.clear()?;
    rig.robot.move_home(&scenario.arm.home)?;
    rig.workcell.reset(state)?;
    look(rig, 0, Gripper::Open)
}

/// What a rig shows as it stands. Nothing moves.
pub(crate) fn look(rig: &mut Rig, step: usize, gripper: Gripper) -> Result<Observation> {
    Ok(Observation {
        step,
        robot: rig.robot.observe()?,
        gripper,
        objects: rig.workcell.objects(),
        picture_ages: rig.workcell.picture_ages(),
        progress: rig.workcell.progress(),
    })
}

/// Drives one episode until its source has finished or it is over.
pub fn run_episode(
    rig: &mut Rig,
    scenario: &Scenario,
    state: &InitialState,
    source: &mut dyn ActionSource,
) -> Result<Trajectory> {
    let mut episode = Episode::start(rig, scenario, state)?;
    let mut drive = || {
        while !episode.is_over() {
            let Some(command) = source.next_command(episode.observe())? else { break };
            episode.step(command)?;
        }
        Ok(())
    };
    let ended = drive();
    episode.conclude(ended)
}
