//! All that a real rig is, and the questions to the person beside it. The arm moves only after their Enter.

use std::sync::Arc;
use std::time::{Duration, Instant};

use showhow_dataset::Image;
use showhow_robot::{Command, Gripper, Joints, Motion, Robot, RobotError, RobotState, Wrench, pose};
use showhow_scenarios::{RigFile, Scenario};
use showhow_teach::{InitialState, Progress, TeachError};

use super::matching::{Reference, instructions};
use super::terminal::{ENTER, STOP, Terminal};
use crate::Franka;
use crate::feed::Feed;

const FINGER_KEYS: [char; 2] = [' ', 'b'];
const OVERLAY_PERIOD: Duration = Duration::from_millis(500);
const CLEAR: &str =
    "Enter: the fingers open and THE ARM MOVES home, in a straight line. G: guide it clear by hand first.";
const BY_ITSELF: &str = "Stand clear, with the stop button in your hand. Enter: THE ARM MOVES BY ITSELF.";
const BY_HAND: &str = "Enter: begin the demonstration.";
const KEYS: &str = "A digit: the stages reached. N or Right: done. R, F or Left: failed, or redo.";

/// What the person has said about the attempt in progress.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub progress: Progress,
    /// They have ended it.
    pub is_decided: bool,
    /// What the finger key has left it at.
    pub gripper: Gripper,
}

pub struct Desk {
    pub arm: Franka,
    pub terminal: Terminal,
    pub scenario: Scenario,
    pub file: RigFile,
    pub cameras: Vec<Feed<Image>>,
    pub wrist_sensor: Option<Feed<Wrench>>,
    pub notes: Notes,
}

/// The motion that the person has allowed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Allowed {
    #[default]
    Nothing,
    WayHome,
    Commands,
}

/// What a desk remembers.
#[derive(Default)]
pub struct Notes {
    pub marks: Marks,
    /// The next attempt is the person's own.
    pub is_demonstration: bool,
    is_stopping: bool,
    allowed: Allowed,
    /// Each observation's time and pictures, since the reset.
    pub shots: Vec<(f64, Vec<Arc<Image>>)>,
    /// Of the last observation's pictures, s.
    pub ages: Vec<f64>,
    /// The wrist sensor's reading at the reset.
    tare: Wrench,
}

impl Desk {
    fn take_keys(&mut self) {
        let (notes, all) = (&mut self.notes, self.scenario.stages.len());
        for key in self.terminal.keys() {
            let Marks { progress, is_decided, gripper } = &mut notes.marks;
            match key {
                STOP => notes.is_stopping = true,
                'n' => (progress.stages, *is_decided) = (all, true),
                'r' | 'f' => (progress.failed, *is_decided) = (true, true),
                _ if FINGER_KEYS.contains(&key) => *gripper = gripper.toggled(),
                _ => progress.stages = key.to_digit(10).map_or(progress.stages, |digit| all.min(digit as usize)),
            }
        }
        // A stop ends the attempt at once, and keeps it only if its task is done.
        notes.marks.is_decided |= notes.is_stopping;
        notes.marks.progress.failed |= notes.is_stopping && notes.marks.progress.stages < all;
    }

    /// If the arm's reflex has stopped it, asks before recovering.
    pub fn recover(&mut self) -> Result<(), TeachError> {
        while let Err(reflex @ RobotError::Reflex(_)) = self.arm.observe() {
            self.notes.allowed = Allowed::Nothing;
            let question = format!("\nStopped: {reflex}. Remove the cause. Enter: recover, which moves nothing.");
            self.terminal.ask(&question, "\n", |_| Ok(()))?;
            self.arm
                .recover()
                .or_else(|error| if matches!(error, RobotError::Reflex(_)) { Ok(()) } else { Err(error) })?;
        }
        Ok(())
    }

    /// Has the person clear the way home, and allow the move.
    pub fn clear(&mut self) -> Result<(), TeachError> {
        self.notes.allowed = Allowed::Nothing;
        if self.notes.is_stopping {
            return Err(TeachError::Stopped);
        }
        self.recover()?;
        while self.terminal.ask(&format!("\n{CLEAR}"), "\ng", |_| Ok(()))? != ENTER {
            let (arm, mut gripper) = (&mut self.arm, self.notes.marks.gripper);
            self.terminal.ask("The arm is loose. Space: the fingers. Enter: hold it there.", "\n", |keys| {
                keys.iter().filter(|key| FINGER_KEYS.contains(key)).for_each(|_| gripper = gripper.toggled());
                Ok(arm.act(Command { motion: Motion::Guide, gripper }).map(drop)?)
            })?;
            self.notes.marks.gripper = gripper;
        }
        self.notes.allowed = Allowed::WayHome;
        Ok(())
    }

    pub fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        if std::mem::take(&mut self.notes.allowed) != Allowed::WayHome {
            return Err(unconfirmed());
        }
        let terminal = &self.terminal;
        self.arm.move_home_unless(home, || (terminal.interrupted)() || terminal.keys().contains(&STOP))
    }

    /// All cameras side by side.
    fn view(&self) -> Result<Option<Image>, TeachError> {
        let pictures = self.cameras.iter().map(|camera| Ok(Image::clone(&camera.newest()?.value)));
        let pictures = pictures.collect::<Result<Vec<_>, TeachError>>()?;
        Ok((!pictures.is_empty()).then(|| Image::sheet(&pictures, pictures.len())))
    }

    /// Has the person arrange the scene, and allow the attempt.
    pub fn reset(&mut self, state: &InitialState) -> Result<(), TeachError> {
        let reference = Reference::open(&self.file.references, &self.scenario, state)?;
        let start = if std::mem::take(&mut self.notes.is_demonstration) { BY_HAND } else { BY_ITSELF };
        let (question, mut due) =
            (format!("{}{}\n{start}", instructions(&self.scenario, state), reference.hint()), Instant::now());
        self.terminal.ask(&question, "\n", |_| {
            if let Some(view) = (due <= Instant::now()).then(|| self.view()).transpose()?.flatten() {
                reference.compare(view)?;
                due = Instant::now() + OVERLAY_PERIOD;
            }
            Ok(())
        })?;
        self.view()?.iter().try_for_each(|view| reference.keep(view))?;
        let tare = self.wrist_sensor.as_ref().map(Feed::newest).transpose()?.map_or(Wrench::zeros(), |it| *it.value);
        self.notes = Notes { allowed: Allowed::Commands, tare, ..Notes::default() };
        let stages = Vec::from_iter((1..).zip(&self.scenario.stages).map(|(at, stage)| format!("{at} {}", stage.name)));
        eprintln!("Running. Stages: {}. {KEYS} Space: the fingers, while guiding. Q stops.", stages.join(", "));
        Ok(())
    }

    pub fn observe(&mut self) -> Result<RobotState, RobotError> {
        let (state, now) = (self.arm.observe()?, Instant::now());
        let broken = |error: TeachError| RobotError::Fault(error.to_string());
        let pictures = self.cameras.iter().map(Feed::newest).collect::<Result<Vec<_>, _>>().map_err(broken)?;
        self.notes.ages =
            pictures.iter().map(|picture| now.saturating_duration_since(picture.came).as_secs_f64()).collect();
        self.notes.shots.push((state.time, pictures.into_iter().map(|picture| picture.value).collect()));

        let flange = self.arm.setup().model.frames(&state.joints).flange;
        let sensed = self.wrist_sensor.as_ref().map(Feed::newest).transpose().map_err(broken)?;
        let tool = state.pose.translation.vector;
        let wrist_wrench = sensed.map(|sensed| pose::wrench_from(&flange, &(*sensed.value - self.notes.tare), &tool));
        if self.notes.allowed == Allowed::Commands {
            self.take_keys();
        }
        Ok(RobotState { wrist_wrench, ..state })
    }

    pub fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        if (self.terminal.interrupted)() {
            return Err(RobotError::Fault(TeachError::Interrupted.to_string()));
        } else if self.notes.allowed != Allowed::Commands {
            return Err(unconfirmed());
        }
        // Guiding clear after the attempt goes on from here, and so drops nothing.
        self.notes.marks.gripper = command.gripper;
        self.arm.act(command)
    }

    /// Asks how far the attempt got, unless the person has said so.
    pub fn conclude(&mut self) -> Result<Progress, TeachError> {
        let (all, Marks { progress, is_decided, .. }) = (self.scenario.stages.len(), self.notes.marks);
        self.notes.allowed = Allowed::Nothing;
        if self.notes.is_stopping && progress.stages < all {
            return Err(TeachError::Stopped);
        } else if is_decided || progress.stages == all {
            return Ok(progress);
        }
        let question = format!("How many of the {all} stages were reached? A digit, or N for all.");
        let answers = String::from_iter((0..=all as u32).filter_map(|count| char::from_digit(count, 10)).chain(['n']));
        let answer = self.terminal.ask(&question, &answers, |_| Ok(()))?;
        Ok(Progress { stages: answer.to_digit(10).map_or(all, |digit| digit as usize), failed: false })
    }
}

fn unconfirmed() -> RobotError {
    RobotError::Fault("the person has not allowed this motion; begin with `Episode::start`".into())
}
