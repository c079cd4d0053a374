//! The state of a real rig, and the questions to the person beside it. The arm moves only after
//! their Enter.

use std::time::{Duration, Instant};

use showhow_dataset::Image;
use showhow_robot::{Command, Joints, Robot, RobotError, RobotState, Wrench, pose};
use showhow_scenarios::{Modality, Scenario};
use showhow_teach::{CameraFrame, InitialState, Progress, TeachError};

use super::labels::{FINGER_KEYS, OperatorLabels};
use super::matching::{Reference, instructions};
use super::terminal::{ENTER, STOP, Terminal};
use crate::feed::Feed;
use crate::franka::Franka;
use crate::rig_file::RigFile;

/// The time between two writes of the picture that helps to arrange the scene.
const OVERLAY_PERIOD: Duration = Duration::from_millis(500);

const HOME_HAND: &str =
    "The hand is not homed. Keep everything out of it. Enter: THE FINGERS CLOSE and open fully.";
const CLEAR: &str = "Hands off the arm. Enter: the fingers open and THE ARM MOVES home, in a \
                     straight line. G: guide it clear by hand first. Space: the fingers.";
const LOOSE: &str = "The arm is loose. Space: the fingers. Enter: hold it there.";
const BY_ITSELF: &str =
    "Stand clear, with the stop button in your hand. Enter: THE ARM MOVES BY ITSELF.";
const BY_HAND: &str = "Enter: begin the demonstration.";
const KEYS: &str = "A digit: the stages reached. N or Right: done. R, F or Left: failed, or redo.";

/// The parts of a real rig, and the state of the attempt in progress.
pub struct RigState {
    pub arm: Franka,
    pub terminal: Terminal,
    pub scenario: Scenario,
    pub file: RigFile,
    pub cameras: Vec<Feed<Image>>,
    pub wrist_sensor: Option<Feed<Wrench>>,
    /// How the person will give the next attempt, if it is their own. It stands until that attempt
    /// has begun.
    pub demonstration: Option<Modality>,
    pub episode: EpisodeState,
}

/// The motion that the person has allowed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Allowed {
    #[default]
    Nothing,
    WayHome,
    Commands,
}

/// What the rig remembers of one attempt.
#[derive(Default)]
pub struct EpisodeState {
    pub labels: OperatorLabels,
    is_stopping: bool,
    allowed: Allowed,
    /// Each camera's picture at the last observation.
    pub pictures: Vec<CameraFrame>,
    /// The wrist sensor's reading at the reset.
    tare: Wrench,
}

impl RigState {
    /// Applies the keys that were pressed since the last call. None counts after a stop.
    fn take_keys(&mut self) {
        let episode = &mut self.episode;
        let stage_count = self.scenario.stages.len();
        for key in self.terminal.keys() {
            match key {
                _ if episode.is_stopping => {}
                STOP => episode.is_stopping = true,
                _ => episode.labels.apply_key(key, stage_count),
            }
        }

        // A stop brakes the arm at once, whatever was said before. The attempt is kept only if its
        // task is done.
        if episode.is_stopping {
            self.arm.stop();
            episode.labels.is_decided = true;
            episode.labels.progress.failed |= episode.labels.progress.stages < stage_count;
        }
    }

    /// If a reflex or the stop button has stopped the arm, asks before recovering, for as long as
    /// it stays stopped.
    pub fn recover(&mut self) -> Result<(), TeachError> {
        while let Err(reflex @ RobotError::Reflex(_)) = self.arm.observe() {
            self.episode.allowed = Allowed::Nothing;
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
        self.episode.allowed = Allowed::Nothing;
        if self.episode.is_stopping {
            return Err(TeachError::Stopped);
        }

        // Get the arm and the hand ready, asking before each step.
        self.recover()?;
        if !self.arm.is_hand_homed()? {
            self.terminal.ask(&format!("\n{HOME_HAND}"), "\n", |_| Ok(()))?;
            let homed = self.arm.home_hand(|| self.terminal.is_called_off());
            self.tell_ctrl_c_apart(homed)?;
        }

        // Ask until the person allows the move. They may guide the arm clear first.
        loop {
            let watch = |keys: &[char]| {
                work_fingers(&mut self.arm, keys)?;
                Ok(self.arm.observe().map(drop)?)
            };
            if self.terminal.ask(&format!("\n{CLEAR}"), "\ng", watch)? == ENTER {
                self.episode.allowed = Allowed::WayHome;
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

    /// Turns the result into a fault after Ctrl-C. Q stops the arm as well, but is an orderly end.
    fn tell_ctrl_c_apart(&self, result: Result<(), RobotError>) -> Result<(), RobotError> {
        if (self.terminal.interrupted)() {
            Err(RobotError::Fault(TeachError::Interrupted.to_string()))
        } else {
            result
        }
    }

    /// Moves home, if the person has allowed it. One permission serves for one move.
    pub fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        if std::mem::take(&mut self.episode.allowed) != Allowed::WayHome {
            return Err(unconfirmed());
        }
        let moved = self.arm.move_home_unless(home, || self.terminal.is_called_off());
        self.tell_ctrl_c_apart(moved)?;

        // Before a person guides the arm, make sure that it stays put when it is loose.
        if self.demonstration.is_some_and(Modality::is_guided) {
            self.arm.check_floats()?;
        }
        Ok(())
    }

    /// Has the person arrange the scene, and allow the attempt.
    pub fn reset(&mut self, initial: &InitialState) -> Result<(), TeachError> {
        // Wait for the scene, and keep its picture if this state is arranged for the first time.
        let reference = Reference::open(&self.file.references, &self.scenario, initial)?;
        self.await_arrangement(initial, &reference)?;
        if let Some(view) = view(&self.cameras)? {
            reference.keep(&view)?;
        }

        // Tare the wrist sensor, and allow commands.
        let tare = match &self.wrist_sensor {
            Some(sensor) => *sensor.newest()?.value,
            None => Wrench::zeros(),
        };
        self.episode = EpisodeState { allowed: Allowed::Commands, tare, ..EpisodeState::default() };
        announce_start(&self.scenario);
        Ok(())
    }

    /// Says where things go, and waits for Enter. Meanwhile it watches the arm, and keeps the
    /// overlay up to date.
    fn await_arrangement(
        &mut self,
        initial: &InitialState,
        reference: &Reference,
    ) -> Result<(), TeachError> {
        let start = if self.demonstration.is_some() { BY_HAND } else { BY_ITSELF };
        let question =
            format!("{}{}\n{start}", instructions(&self.scenario, initial), reference.hint());
        let mut due = Instant::now();
        self.terminal.ask(&question, "\n", |_| {
            self.arm.observe()?;
            if due <= Instant::now()
                && let Some(view) = view(&self.cameras)?
            {
                reference.compare(view)?;
                due = Instant::now() + OVERLAY_PERIOD;
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Reads the arm, the cameras, the wrist sensor and the keys.
    pub fn observe(&mut self) -> Result<RobotState, RobotError> {
        let state = self.arm.observe()?;
        self.episode.pictures = self.camera_frames(Instant::now()).map_err(sensor_fault)?;
        let wrist_wrench = self.wrist_wrench(&state).map_err(sensor_fault)?;
        if self.episode.allowed == Allowed::Commands {
            self.take_keys();
        }
        Ok(RobotState { wrist_wrench, ..state })
    }

    /// Gives each camera's newest picture, with its age at `now`.
    fn camera_frames(&self, now: Instant) -> Result<Vec<CameraFrame>, TeachError> {
        let mut frames = Vec::with_capacity(self.cameras.len());
        for (camera, feed) in self.file.cameras.iter().zip(&self.cameras) {
            let picture = feed.newest()?;
            frames.push(CameraFrame {
                camera: camera.name.clone(),
                age: now.saturating_duration_since(picture.arrived).as_secs_f64(),
                image: picture.value,
            });
        }
        Ok(frames)
    }

    /// Gives the wrist sensor's tared wrench about the tool centre point, if there is a sensor.
    fn wrist_wrench(&self, state: &RobotState) -> Result<Option<Wrench>, TeachError> {
        let Some(sensor) = &self.wrist_sensor else { return Ok(None) };
        let flange = self.arm.setup().model.frames(&state.joints).flange;
        let tared = *sensor.newest()?.value - self.episode.tare;
        Ok(Some(pose::wrench_from(&flange, &tared, &state.pose.translation.vector)))
    }

    /// Carries out a command. Every command passes here, so none is carried out after a stop.
    pub fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        if self.episode.allowed != Allowed::Commands {
            return Err(unconfirmed());
        }
        self.demonstration = None;
        self.episode.labels.gripper = command.gripper;

        // Look for a stop just before the arm moves.
        self.take_keys();
        if self.episode.is_stopping || (self.terminal.interrupted)() {
            self.arm.stop();
            return Err(RobotError::Stopped);
        }

        // Brake an arm that is hindered, and say why.
        self.arm.act(command).inspect_err(|error| {
            if let RobotError::Hindered(cause) = error {
                self.arm.stop();
                eprintln!("\nThe attempt has failed: {cause}.");
            }
        })
    }

    /// Asks how far the attempt got, unless the person has said so.
    pub fn conclude(&mut self) -> Result<Progress, TeachError> {
        let stage_count = self.scenario.stages.len();
        let OperatorLabels { progress, is_decided, .. } = self.episode.labels;
        self.episode.allowed = Allowed::Nothing;

        // A stop discards only an attempt whose task is unfinished.
        if (self.terminal.interrupted)() && progress.stages < stage_count {
            return Err(TeachError::Interrupted);
        }
        if self.episode.is_stopping && progress.stages < stage_count {
            return Err(TeachError::Stopped);
        }
        if is_decided || progress.stages == stage_count {
            return Ok(progress);
        }

        // The person has not judged the attempt yet, so ask.
        let question =
            format!("How many of the {stage_count} stages were reached? A digit, or N for all.");
        let digits = (0..=stage_count as u32).filter_map(|count| char::from_digit(count, 10));
        let answers = String::from_iter(digits.chain(['n']));
        let answer = self.terminal.ask(&question, &answers, |_| Ok(()))?;
        let stages = answer.to_digit(10).map_or(stage_count, |digit| digit as usize);
        Ok(Progress { stages, failed: false })
    }
}

/// Tells the person that the attempt is running, and which keys label it.
fn announce_start(scenario: &Scenario) {
    let numbered = (1..).zip(&scenario.stages);
    let stages = Vec::from_iter(numbered.map(|(number, stage)| format!("{number} {}", stage.name)));
    eprintln!(
        "Running. Stages: {}. {KEYS} Space: the fingers, while guiding. Q stops.",
        stages.join(", ")
    );
}

/// Opens or closes the fingers if one of these keys asks for it.
fn work_fingers(arm: &mut Franka, keys: &[char]) -> Result<(), RobotError> {
    keys.iter().filter(|key| FINGER_KEYS.contains(key)).try_for_each(|_| arm.toggle_fingers())
}

/// Gives the newest pictures of all cameras side by side, or `None` without cameras.
fn view(cameras: &[Feed<Image>]) -> Result<Option<Image>, TeachError> {
    let pictures = cameras.iter().map(|camera| Ok(Image::clone(&camera.newest()?.value)));
    let pictures = pictures.collect::<Result<Vec<_>, TeachError>>()?;
    Ok((!pictures.is_empty()).then(|| Image::grid(&pictures, pictures.len())))
}

fn unconfirmed() -> RobotError {
    RobotError::Fault("the person has not allowed this motion; begin with `Env::reset`".into())
}

fn sensor_fault(error: TeachError) -> RobotError {
    RobotError::Sensor(error.to_string())
}
