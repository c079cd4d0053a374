//! All that a real rig is, and the questions to the person beside it. The arm moves only after their Enter.

use std::time::{Duration, Instant};

use showhow_dataset::Image;
use showhow_robot::{Command, Gripper, Joints, Robot, RobotError, RobotState, Wrench, pose};
use showhow_scenarios::{Modality, Scenario};
use showhow_teach::{CameraFrame, InitialState, Progress, TeachError};

use super::matching::{Reference, instructions};
use super::terminal::{ENTER, STOP, Terminal};
use crate::feed::{Feed, Newest};
use crate::{Franka, RigCamera, RigFile};

const FINGER_KEYS: [char; 2] = [' ', 'b'];
const OVERLAY_PERIOD: Duration = Duration::from_millis(500);
const HOME_HAND: &str =
    "The hand is not homed. Keep everything out of it. Enter: THE FINGERS CLOSE and open fully.";
const CLEAR: &str = "Hands off the arm. Enter: the fingers open and THE ARM MOVES home, in a straight line. \
                     G: guide it clear by hand first. Space: the fingers.";
const LOOSE: &str = "The arm is loose. Space: the fingers. Enter: hold it there.";
const BY_ITSELF: &str =
    "Stand clear, with the stop button in your hand. Enter: THE ARM MOVES BY ITSELF.";
const BY_HAND: &str = "Enter: begin the demonstration.";
const KEYS: &str = "A digit: the stages reached. N or Right: done. R, F or Left: failed, or redo.";

/// What the person has said about the attempt in progress.
#[derive(Clone, Copy, Default)]
pub struct OperatorLabels {
    pub progress: Progress,
    /// They have ended it.
    pub is_decided: bool,
    /// What the finger key has left it at.
    pub gripper: Gripper,
}

pub struct RigState {
    pub arm: Franka,
    pub terminal: Terminal,
    pub scenario: Scenario,
    pub file: RigFile,
    pub cameras: Vec<Feed<Image>>,
    pub wrist_sensor: Option<Feed<Wrench>>,
    /// How the person will give the next attempt, if it is their own. It stands until that attempt has begun.
    pub demonstration: Option<Modality>,
    pub notes: EpisodeState,
}

/// The motion that the person has allowed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Allowed {
    #[default]
    Nothing,
    WayHome,
    Commands,
}

/// What a desk remembers of one attempt.
#[derive(Default)]
pub struct EpisodeState {
    pub marks: OperatorLabels,
    is_stopping: bool,
    allowed: Allowed,
    /// Each camera's picture at the last observation.
    pub pictures: Vec<CameraFrame>,
    /// The wrist sensor's reading at the reset.
    tare: Wrench,
}

impl RigState {
    fn take_keys(&mut self) {
        let (notes, all) = (&mut self.notes, self.scenario.stages.len());
        for key in self.terminal.keys() {
            let OperatorLabels { progress, is_decided, gripper } = &mut notes.marks;
            match key {
                _ if notes.is_stopping => {}
                STOP => notes.is_stopping = true,
                'n' => (progress.stages, *is_decided) = (all, true),
                'r' | 'f' => (progress.failed, *is_decided) = (true, true),
                _ if FINGER_KEYS.contains(&key) => *gripper = gripper.toggled(),
                _ => {
                    progress.stages =
                        key.to_digit(10).map_or(progress.stages, |digit| all.min(digit as usize))
                }
            }
        }
        // A stop brakes the arm at once, whatever was said before. The attempt is kept only if its task is done.
        if notes.is_stopping {
            self.arm.stop();
            notes.marks.is_decided = true;
            notes.marks.progress.failed |= notes.marks.progress.stages < all;
        }
    }

    /// If a reflex or the stop button has stopped the arm, asks before recovering, for as long as it stays stopped.
    pub fn recover(&mut self) -> Result<(), TeachError> {
        while let Err(reflex @ RobotError::Reflex(_)) = self.arm.observe() {
            self.notes.allowed = Allowed::Nothing;
            let question = format!(
                "\nStopped: {reflex}. Remove the cause. Enter: recover, which moves nothing."
            );
            self.terminal.ask(&question, "\n", |_| Ok(()))?;
            match self.arm.recover() {
                Ok(()) | Err(RobotError::Reflex(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Says what has gone wrong. A reflex is named by the question that follows it.
    pub fn report(&mut self, setback: &TeachError) {
        self.arm.stop();
        if !matches!(setback, TeachError::Robot(RobotError::Reflex(_))) {
            eprintln!("\nNot done: {setback}.");
        }
    }

    /// Has the person clear the way home, and allow the move.
    pub fn clear(&mut self) -> Result<(), TeachError> {
        self.notes.allowed = Allowed::Nothing;
        if self.notes.is_stopping {
            return Err(TeachError::Stopped);
        }
        self.recover()?;
        if !self.arm.is_hand_homed()? {
            self.terminal.ask(&format!("\n{HOME_HAND}"), "\n", |_| Ok(()))?;
            let homed = self.arm.home_hand(|| self.terminal.is_called_off());
            self.tell_ctrl_c_apart(homed)?;
        }
        loop {
            let watch = |keys: &[char]| {
                work_fingers(&mut self.arm, keys)?;
                Ok(self.arm.observe().map(drop)?)
            };
            if self.terminal.ask(&format!("\n{CLEAR}"), "\ng", watch)? == ENTER {
                self.notes.allowed = Allowed::WayHome;
                return Ok(());
            }
            self.loosen()?;
        }
    }

    /// Lets the person guide the arm until they press Enter.
    fn loosen(&mut self) -> Result<(), TeachError> {
        self.arm.check_floats()?;
        let guide = |keys: &[char]| {
            work_fingers(&mut self.arm, keys)?;
            Ok(self.arm.guide()?)
        };
        let answer = self.terminal.ask(LOOSE, "\n", guide);
        self.arm.stop();
        answer.map(drop)
    }

    /// Both stop the arm, but Q is an orderly end and Ctrl-C is not.
    fn tell_ctrl_c_apart(&self, result: Result<(), RobotError>) -> Result<(), RobotError> {
        if (self.terminal.interrupted)() {
            Err(RobotError::Fault(TeachError::Interrupted.to_string()))
        } else {
            result
        }
    }

    pub fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        if std::mem::take(&mut self.notes.allowed) != Allowed::WayHome {
            return Err(unconfirmed());
        }
        let moved = self.arm.move_home_unless(home, || self.terminal.is_called_off());
        self.tell_ctrl_c_apart(moved)?;
        if self.demonstration.is_some_and(Modality::is_guided) {
            self.arm.check_floats()?;
        }
        Ok(())
    }

    /// Has the person arrange the scene, and allow the attempt.
    pub fn reset(&mut self, state: &InitialState) -> Result<(), TeachError> {
        let reference = Reference::open(&self.file.references, &self.scenario, state)?;
        let start = if self.demonstration.is_some() { BY_HAND } else { BY_ITSELF };
        let question =
            format!("{}{}\n{start}", instructions(&self.scenario, state), reference.hint());
        let mut due = Instant::now();
        self.terminal.ask(&question, "\n", |_| {
            self.arm.observe()?;
            if let Some(view) =
                (due <= Instant::now()).then(|| view(&self.cameras)).transpose()?.flatten()
            {
                reference.compare(view)?;
                due = Instant::now() + OVERLAY_PERIOD;
            }
            Ok(())
        })?;
        view(&self.cameras)?.iter().try_for_each(|view| reference.keep(view))?;
        let tare = self
            .wrist_sensor
            .as_ref()
            .map(Feed::newest)
            .transpose()?
            .map_or(Wrench::zeros(), |it| *it.value);
        self.notes = EpisodeState { allowed: Allowed::Commands, tare, ..EpisodeState::default() };
        let stages = Vec::from_iter(
            (1..).zip(&self.scenario.stages).map(|(at, stage)| format!("{at} {}", stage.name)),
        );
        eprintln!(
            "Running. Stages: {}. {KEYS} Space: the fingers, while guiding. Q stops.",
            stages.join(", ")
        );
        Ok(())
    }

    pub fn observe(&mut self) -> Result<RobotState, RobotError> {
        let (state, now) = (self.arm.observe()?, Instant::now());
        let broken = |error: TeachError| RobotError::Sensor(error.to_string());
        let pictures =
            self.cameras.iter().map(Feed::newest).collect::<Result<Vec<_>, _>>().map_err(broken)?;
        let frame = |(camera, picture): (&RigCamera, Newest<Image>)| CameraFrame {
            camera: camera.name.clone(),
            age: now.saturating_duration_since(picture.came).as_secs_f64(),
            image: picture.value,
        };
        self.notes.pictures = self.file.cameras.iter().zip(pictures).map(frame).collect();

        let flange = self.arm.setup().model.frames(&state.joints).flange;
        let sensed = self.wrist_sensor.as_ref().map(Feed::newest).transpose().map_err(broken)?;
        let tool = state.pose.translation.vector;
        let wrist_wrench = sensed
            .map(|sensed| pose::wrench_from(&flange, &(*sensed.value - self.notes.tare), &tool));
        if self.notes.allowed == Allowed::Commands {
            self.take_keys();
        }
        Ok(RobotState { wrist_wrench, ..state })
    }

    /// Every command passes here, so none is carried out after a stop.
    pub fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        if self.notes.allowed != Allowed::Commands {
            return Err(unconfirmed());
        }
        self.demonstration = None;
        self.notes.marks.gripper = command.gripper;
        self.take_keys();
        if self.notes.is_stopping || (self.terminal.interrupted)() {
            self.arm.stop();
            return Err(RobotError::Stopped);
        }
        self.arm.act(command).inspect_err(|error| {
            if let RobotError::Hindered(cause) = error {
                self.arm.stop();
                eprintln!("\nThe attempt has failed: {cause}.");
            }
        })
    }

    /// Asks how far the attempt got, unless the person has said so.
    pub fn conclude(&mut self) -> Result<Progress, TeachError> {
        let (all, OperatorLabels { progress, is_decided, .. }) =
            (self.scenario.stages.len(), self.notes.marks);
        self.notes.allowed = Allowed::Nothing;
        if (self.terminal.interrupted)() && progress.stages < all {
            return Err(TeachError::Interrupted);
        } else if self.notes.is_stopping && progress.stages < all {
            return Err(TeachError::Stopped);
        } else if is_decided || progress.stages == all {
            return Ok(progress);
        }
        let question = format!("How many of the {all} stages were reached? A digit, or N for all.");
        let answers = String::from_iter(
            (0..=all as u32).filter_map(|count| char::from_digit(count, 10)).chain(['n']),
        );
        let answer = self.terminal.ask(&question, &answers, |_| Ok(()))?;
        Ok(Progress {
            stages: answer.to_digit(10).map_or(all, |digit| digit as usize),
            failed: false,
        })
    }
}

/// Opens or closes the fingers if one of these keys asks for it.
fn work_fingers(arm: &mut Franka, keys: &[char]) -> Result<(), RobotError> {
    keys.iter().filter(|key| FINGER_KEYS.contains(key)).try_for_each(|_| arm.toggle_fingers())
}

/// All cameras side by side.
fn view(cameras: &[Feed<Image>]) -> Result<Option<Image>, TeachError> {
    let pictures = cameras.iter().map(|camera| Ok(Image::clone(&camera.newest()?.value)));
    let pictures = pictures.collect::<Result<Vec<_>, TeachError>>()?;
    Ok((!pictures.is_empty()).then(|| Image::sheet(&pictures, pictures.len())))
}

fn unconfirmed() -> RobotError {
    RobotError::Fault("the person has not allowed this motion; begin with `Env::reset`".into())
}
