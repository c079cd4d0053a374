//! Cameras and the wrist sensor: child processes whose newest output a thread keeps, with the time that it came.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use showhow_dataset::{Image, video};
use showhow_robot::Wrench;
use showhow_teach::TeachError;

use crate::RigCamera;

/// The longest wait for a feed's first value.
const STARTING: Duration = Duration::from_secs(10);

/// When a feed counts as frozen.
#[derive(Clone, Copy)]
struct Staleness {
    /// Without a new value.
    silent: Duration,
    /// With the very same value again and again.
    unchanged: Duration,
}

/// A camera that compresses gives the very same picture of a still scene, so only its silence tells.
const CAMERA: Staleness =
    Staleness { silent: Duration::from_millis(500), unchanged: Duration::MAX };
/// A force sensor is always noisy.
const SENSOR: Staleness =
    Staleness { silent: Duration::from_millis(200), unchanged: Duration::from_secs(3) };

/// The newest value of a feed.
pub struct Newest<T> {
    pub value: Arc<T>,
    pub came: Instant,
    changed: Instant,
    /// How many have come.
    pub count: usize,
}

type Slot<T> = Mutex<Result<Option<Newest<T>>, String>>;

/// Its process ends with it.
pub struct Feed<T> {
    name: String,
    staleness: Staleness,
    slot: Arc<Slot<T>>,
    _process: Box<dyn Send>,
}

impl<T: PartialEq + Send + Sync + 'static> Feed<T> {
    /// Returns once the first value has come.
    fn start(
        name: String,
        staleness: Staleness,
        process: impl Send + 'static,
        values: impl Iterator<Item = Result<T, String>> + Send + 'static,
    ) -> Result<Self, TeachError> {
        let (slot, started): (Arc<Slot<T>>, _) = (Arc::new(Mutex::new(Ok(None))), Instant::now());
        let shared = slot.clone();
        std::thread::spawn(move || {
            for value in values.chain([Err("it has ended".into())]) {
                let (mut slot, came) =
                    (shared.lock().expect("nothing panics here"), Instant::now());
                let Ok(last) = &*slot else { return };
                let count = last.as_ref().map_or(1, |last| last.count + 1);
                *slot = value.map(|value| {
                    let changed = last
                        .as_ref()
                        .filter(|last| *last.value == value)
                        .map_or(came, |last| last.changed);
                    Some(Newest { value: value.into(), came, changed, count })
                });
            }
        });
        while matches!(*slot.lock().expect("nothing panics here"), Ok(None))
            && started.elapsed() < STARTING
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let feed = Self { name, staleness, slot, _process: Box::new(process) };
        feed.newest().map(drop).map(|()| feed)
    }

    /// Fails if the feed has ended or frozen.
    pub fn newest(&self) -> Result<Newest<T>, TeachError> {
        let cause = match &*self.slot.lock().expect("nothing panics here") {
            Ok(Some(it))
                if it.came.elapsed() > self.staleness.silent
                    || it.changed.elapsed() > self.staleness.unchanged =>
            {
                "it is frozen".into()
            }
            Ok(Some(it)) => return Ok(Newest { value: it.value.clone(), ..*it }),
            Ok(None) => "it gives nothing".into(),
            Err(cause) => cause.clone(),
        };
        Err(TeachError::Refused(format!(
            "{}: {cause}; check its cable, and its entry in the rig file",
            self.name
        )))
    }
}

/// A camera's pictures, cropped and then stretched to `size`.
pub fn camera(camera: &RigCamera, size: [usize; 2]) -> Result<Feed<Image>, TeachError> {
    let (process, pictures) = video::watch(&camera.input, camera.crop, size)?;
    Feed::start(format!("the camera `{}`", camera.name), CAMERA, process, pictures)
}

struct Program(std::process::Child);

impl Drop for Program {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// The wrenches that a program prints, one on each line. `None` if no program is given.
pub fn wrist_sensor(command: &[String]) -> Result<Option<Feed<Wrench>>, TeachError> {
    let Some((program, arguments)) = command.split_first() else { return Ok(None) };
    let name = format!("the wrist sensor's `{program}`");
    let started =
        Command::new(program).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
    let mut child = started.map_err(|cause| TeachError::Refused(format!("{name}: {cause}")))?;
    let lines = BufReader::new(child.stdout.take().expect("it was piped")).lines();
    let lines = lines.filter(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let wrenches = lines.map(|line| wrench(&line.map_err(|cause| cause.to_string())?));
    Feed::start(name, SENSOR, Program(child), wrenches).map(Some)
}

fn wrench(line: &str) -> Result<Wrench, String> {
    let words = line
        .split(|it: char| it.is_whitespace() || matches!(it, ',' | ';'))
        .filter(|word| !word.is_empty());
    let numbers: Option<Vec<f64>> =
        words.map(|word| word.parse().ok().filter(|it: &f64| it.is_finite())).collect();
    let numbers = numbers.filter(|numbers| numbers.len() == 6);
    numbers
        .map(Wrench::from_vec)
        .ok_or_else(|| format!("it printed {line:.80?} in place of six numbers"))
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
