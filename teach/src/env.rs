//! The one episode loop: an environment with `reset` and `step`.

use std::borrow::BorrowMut;

use showhow_dataset::Outcome;
use showhow_robot::{Command, Gripper, RobotError};
use showhow_scenarios::Scenario;

use crate::error::{Result, TeachError};
use crate::features::{self, Column};
use crate::initial_state::InitialState;
use crate::observation::{Frame, Observation, Progress, Sensors, Trajectory};
use crate::source::ActionSource;
use crate::workcell::Rig;

const NOT_RESET: &str = "no episode is running; call `reset` first";

/// A rig and its scenario, ready for one episode after another. It records each as it goes.
///
/// It owns the rig, unless it is given a `&mut Rig`.
pub struct Env<R = Rig> {
    rig: R,
    scenario: Scenario,
    sensors: Sensors,
    /// The episode so far.
    frames: Vec<Frame>,
    /// The newest observation, while an episode is running.
    current: Option<Observation>,
    /// Whether the person at the rig has stopped the arm.
    is_stopped: bool,
}

impl<R: BorrowMut<Rig>> Env<R> {
    /// Takes a rig that is set up for `scenario`. Nothing moves.
    pub fn new(mut rig: R, scenario: Scenario) -> Self {
        let sensors = rig.borrow_mut().sensors();
        Self { rig, scenario, sensors, frames: Vec::new(), current: None, is_stopped: false }
    }

    /// Gives the scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// Gives the rig.
    pub fn rig(&self) -> &Rig {
        self.rig.borrow()
    }

    /// Tells what every observation will hold.
    pub fn sensors(&self) -> &Sensors {
        &self.sensors
    }

    /// Declares the columns of an observed feature, or `None` if this rig cannot supply it.
    pub fn columns(&self, feature: &str) -> Option<Vec<Column>> {
        features::columns(feature, &self.scenario, &self.sensors)
    }

    /// Moves the arm home, arranges the scene, and begins an episode. After a reflex or a
    /// hindrance, a person may try again.
    pub fn reset(&mut self, state: &InitialState) -> Result<&Observation> {
        self.frames.clear();
        self.current = None;
        self.is_stopped = false;
        loop {
            match self.prepare(state) {
                Ok(first) => return Ok(self.current.insert(first)),
                Err(TeachError::Robot(RobotError::Stopped)) => return Err(TeachError::Stopped),
                Err(setback) if setback.is_recoverable() => {
                    self.rig.borrow_mut().workcell.report(setback)?;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Makes one try at bringing the rig to the start of an episode.
    fn prepare(&mut self, state: &InitialState) -> Result<Observation> {
        let rig = self.rig.borrow_mut();
        rig.workcell.clear()?;
        rig.robot.move_home(&self.scenario.arm.home)?;
        rig.workcell.reset(state)?;
        observe(rig, 0, Gripper::Open)
    }

    /// Carries out one command, and gives what is then observed. If the person has stopped the
    /// arm, it carries out nothing, and the episode is over.
    pub fn step(&mut self, requested: Command) -> Result<&Observation> {
        let rig = self.rig.borrow_mut();
        let current = self.current.as_mut().ok_or_else(|| TeachError::Refused(NOT_RESET.into()))?;
        let applied = match rig.robot.act(requested) {
            Err(RobotError::Stopped) if self.is_stopped => return Err(TeachError::Stopped),
            Err(RobotError::Stopped) => {
                self.is_stopped = true;
                current.progress = rig.workcell.progress();
                return Ok(current);
            }
            applied => applied?,
        };
        let next = observe(rig, self.frames.len() + 1, applied.gripper)?;
        let observation = std::mem::replace(current, next);
        self.frames.push(Frame { observation, requested, applied });
        Ok(current)
    }

    /// Gives the newest observation.
    ///
    /// # Panics
    /// If no episode is running. The same holds for every method below.
    pub fn observation(&self) -> &Observation {
        self.current.as_ref().expect(NOT_RESET)
    }

    /// Tells how the episode would count if it ended now.
    pub fn outcome(&self) -> Outcome {
        let Progress { stages, failed } = self.observation().progress;
        Outcome { stages, success: stages == self.scenario.stages.len() && !failed }
    }

    /// Tells whether the attempt is lost, stopped or out of time.
    pub fn is_over(&self) -> bool {
        let is_out_of_time = self.frames.len() >= self.scenario.step_limit();
        self.observation().progress.failed || self.is_stopped || is_out_of_time
    }

    /// Brakes the arm at once, for a caller that has more to do before it ends the episode.
    pub(crate) fn stop(&mut self) {
        self.rig.borrow_mut().robot.stop();
    }

    /// Ends the episode with the workcell's last word. If it `ended` in an error, or there is no
    /// last word, the result is [`TeachError::Broken`].
    pub fn finish(&mut self, ended: Result<()>) -> Result<Trajectory> {
        self.stop();
        let judged = ended.and_then(|()| self.rig.borrow_mut().workcell.conclude());

        // An episode that broke off has failed, however far it had come.
        let progress = &mut self.current.as_mut().expect(NOT_RESET).progress;
        match &judged {
            Ok(last_word) => *progress = *last_word,
            Err(_) => progress.failed = true,
        }
        let trajectory = Trajectory {
            outcome: self.outcome(),
            frames: std::mem::take(&mut self.frames),
            last: self.current.take().expect(NOT_RESET),
            fault: judged.as_ref().err().map(TeachError::to_string),
        };
        match judged {
            Ok(_) => Ok(trajectory),
            Err(cause) => Err(TeachError::Broken(cause.into(), trajectory.into())),
        }
    }

    /// Runs a whole episode, until its source has finished or it is over.
    pub fn run(
        &mut self,
        state: &InitialState,
        source: &mut dyn ActionSource,
    ) -> Result<Trajectory> {
        self.reset(state)?;
        let ended = self.follow(source);
        self.finish(ended)
    }

    fn follow(&mut self, source: &mut dyn ActionSource) -> Result<()> {
        while !self.is_over() {
            let Some(command) = source.next_command(self.observation())? else { break };
            self.step(command)?;
        }
        Ok(())
    }
}

fn observe(rig: &mut Rig, step: usize, gripper: Gripper) -> Result<Observation> {
    Ok(Observation {
        step,
        robot: rig.robot.observe()?,
        gripper,
        objects: rig.workcell.objects(),
        pictures: rig.workcell.pictures(),
        progress: rig.workcell.progress(),
    })
}

/// Runs one episode on a rig that the caller keeps. See [`Env::run`].
pub fn run_episode(
    rig: &mut Rig,
    scenario: &Scenario,
    state: &InitialState,
    source: &mut dyn ActionSource,
) -> Result<Trajectory> {
    Env::new(rig, scenario.clone()).run(state, source)
}
