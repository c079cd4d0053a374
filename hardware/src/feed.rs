//! Cameras and the wrist sensor: child processes whose newest output a thread keeps, with the time
//! that it came.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use showhow_dataset::{Image, video};
use showhow_robot::Wrench;
use showhow_teach::TeachError;

use crate::rig_file::RigCamera;

/// The longest wait for a feed's first value.
const STARTING: Duration = Duration::from_secs(10);

/// The times after which a feed counts as frozen.
#[derive(Clone, Copy)]
struct Staleness {
    /// The longest time without a new value.
    silent: Duration,
    /// The longest time with the very same value again and again.
    unchanged: Duration,
}

/// A camera that compresses gives the very same picture of a still scene, so only its silence
/// tells.
const CAMERA: Staleness =
    Staleness { silent: Duration::from_millis(500), unchanged: Duration::MAX };
/// A force sensor is always noisy.
const SENSOR: Staleness =
    Staleness { silent: Duration::from_millis(200), unchanged: Duration::from_secs(3) };

/// The newest value of a feed.
pub struct Newest<T> {
    pub value: Arc<T>,
    /// When this value came.
    pub arrived: Instant,
    /// When a value last differed from the one before.
    changed: Instant,
    /// The number of values that have come.
    pub count: usize,
}

impl<T> Newest<T> {
    fn is_stale(&self, staleness: Staleness) -> bool {
        self.arrived.elapsed() > staleness.silent || self.changed.elapsed() > staleness.unchanged
    }
}

/// The newest value once one has come, or else why the feed has failed.
type Slot<T> = Mutex<Result<Option<Newest<T>>, String>>;

/// A stream of values from a child process, which ends when the feed is dropped.
pub struct Feed<T> {
    name: String,
    staleness: Staleness,
    slot: Arc<Slot<T>>,
    _process: Box<dyn Send>,
}

impl<T: PartialEq + Send + Sync + 'static> Feed<T> {
    /// Starts to read `values`, and returns once the first value has come.
    fn start(
        name: String,
        staleness: Staleness,
        process: impl Send + 'static,
        values: impl Iterator<Item = Result<T, String>> + Send + 'static,
    ) -> Result<Self, TeachError> {
        let slot: Arc<Slot<T>> = Arc::new(Mutex::new(Ok(None)));
        let started = Instant::now();
        let shared = slot.clone();
        std::thread::spawn(move || keep_newest(values, &shared));

        // Wait for the first value, or for a failure.
        while matches!(*slot.lock().expect("nothing panics here"), Ok(None))
            && started.elapsed() < STARTING
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let feed = Self { name, staleness, slot, _process: Box::new(process) };
        feed.newest()?;
        Ok(feed)
    }

    /// Gives the newest value. Fails if the feed has ended or frozen.
    pub fn newest(&self) -> Result<Newest<T>, TeachError> {
        let cause = match &*self.slot.lock().expect("nothing panics here") {
            Ok(Some(newest)) if newest.is_stale(self.staleness) => "it is frozen".into(),
            Ok(Some(newest)) => return Ok(Newest { value: newest.value.clone(), ..*newest }),
            Ok(None) => "it gives nothing".into(),
            Err(cause) => cause.clone(),
        };
        Err(TeachError::Refused(format!(
            "{}: {cause}; check its cable, and its entry in the rig file",
            self.name
        )))
    }
}

/// Puts each value into `slot`, until the first failure. The end of the values is a failure too.
fn keep_newest<T: PartialEq>(values: impl Iterator<Item = Result<T, String>>, slot: &Slot<T>) {
    for value in values.chain([Err("it has ended".into())]) {
        let mut slot = slot.lock().expect("nothing panics here");
        let arrived = Instant::now();
        let Ok(last) = &*slot else { return };
        let count = last.as_ref().map_or(1, |last| last.count + 1);
        *slot = value.map(|value| {
            let changed = match last {
                Some(last) if *last.value == value => last.changed,
                _ => arrived,
            };
            Some(Newest { value: value.into(), arrived, changed, count })
        });
    }
}

/// Starts a feed of a camera's pictures, cropped and then stretched to `size`.
pub fn camera(camera: &RigCamera, size: [usize; 2]) -> Result<Feed<Image>, TeachError> {
    let (process, pictures) = video::watch(&camera.input, camera.crop, size)?;
    Feed::start(format!("the camera `{}`", camera.name), CAMERA, process, pictures)
}

/// A child process that is killed when this is dropped.
struct Program(std::process::Child);

impl Drop for Program {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// Starts a feed of the wrenches that a program prints, one on each line. Gives `None` if no
/// program is given.
pub fn wrist_sensor(command: &[String]) -> Result<Option<Feed<Wrench>>, TeachError> {
    let Some((program, arguments)) = command.split_first() else { return Ok(None) };
    let name = format!("the wrist sensor's `{program}`");
    let started =
        Command::new(program).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
    let mut child = started.map_err(|cause| TeachError::Refused(format!("{name}: {cause}")))?;

    // Read a wrench from each line that is not blank.
    let lines = BufReader::new(child.stdout.take().expect("it was piped")).lines();
    let lines = lines.filter(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let wrenches = lines.map(|line| wrench(&line.map_err(|cause| cause.to_string())?));
    Feed::start(name, SENSOR, Program(child), wrenches).map(Some)
}

/// Parses six finite numbers, separated by white space, commas or semicolons.
fn wrench(line: &str) -> Result<Wrench, String> {
    let is_separator = |letter: char| letter.is_whitespace() || matches!(letter, ',' | ';');
    let finite = |word: &str| word.parse::<f64>().ok().filter(|number| number.is_finite());
    let words = line.split(is_separator).filter(|word| !word.is_empty());
    match words.map(finite).collect::<Option<Vec<f64>>>() {
        Some(numbers) if numbers.len() == 6 => Ok(Wrench::from_vec(numbers)),
        _ => Err(format!("it printed {line:.80?} in place of six numbers")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrench_is_six_finite_numbers_however_they_are_separated() {
        for line in ["1 2 3 4 5 -6e0", "1, 2,3;4\t5 -6\r"] {
            assert_eq!(wrench(line), Ok(Wrench::new(1.0, 2.0, 3.0, 4.0, 5.0, -6.0)));
        }
        assert!(
            ["1 2 3 4 5", "1 2 3 4 5 nan", "fx fy fz tx ty tz", "1,5 2,5 3 4 5 6"]
                .map(wrench)
                .iter()
                .all(Result::is_err)
        );
    }
}
