//! Checks each part of a rig without moving the arm, and says how to put right what it finds.

use std::time::{Duration, Instant};

use franka::{RealtimeConfig, RobotMode};
use showhow_scenarios::RigFile;
use showhow_teach::TeachError;

use crate::feed::{self, Feed};
use crate::{SpaceMouse, VrController};

/// States that are read to judge the link.
const STATES: usize = 1000;
/// The link is too slow with more of them lost, or with a longer wait for one, s.
const MOST_LOST: f64 = 0.01;
const LONGEST_GAP: f64 = 0.005;
/// The slowest feed that keeps up with the usual action rate, Hz.
const SLOWEST_FEED: f64 = 15.0;

/// What was found of one part.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Such as `kernel`.
    pub part: String,
    /// What it is like, or else the fault and its remedy.
    pub result: Result<String, String>,
    /// Whether a fault of it keeps the rig from working.
    pub is_needed: bool,
}

/// The name of the part that says whether the arm answers.
pub const ARM: &str = "arm";

/// Looks at this machine, at the rig's devices, and at the arm if there is an `address`.
pub fn examine(address: Option<&str>, file: &RigFile) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut note = |part: &str, is_needed, result| findings.push(Finding { part: part.into(), result, is_needed });
    let (said, drives) = (|error: TeachError| error.to_string(), address.is_some() && file.realtime);

    let kernel = franka::realtime::has_realtime_kernel().then(|| "real-time".into());
    note("kernel", drives, kernel.ok_or("not real-time; install a PREEMPT_RT kernel, and boot it".into()));
    // On a thread of its own, since the priority stays with it.
    let priority = std::thread::spawn(franka::realtime::set_current_thread_to_highest_scheduler_priority).join();
    let remedy = "may not be raised; add `USER - rtprio 99` to /etc/security/limits.conf, and log in again";
    note("priority", drives, priority.ok().and_then(Result::ok).map(|()| "may be raised".into()).ok_or(remedy.into()));

    if let Some(address) = address {
        let listened =
            std::thread::scope(|scope| scope.spawn(|| listen(address)).join()).expect("listening does not panic");
        let listened = listened.map_err(|error| crate::franka::fault(address, error).to_string());
        note(ARM, true, listened.clone().map(|heard| heard.model));
        if let Ok(Heard { mode, lost, gap, .. }) = listened {
            note("mode", true, judge(mode));
            let link =
                format!("{:.1}% of its states were lost, and the longest wait was {:.1} ms", 100.0 * lost, 1e3 * gap);
            let remedy = "use a direct cable, and set the processor's governor to performance";
            let is_sound = lost <= MOST_LOST && gap <= LONGEST_GAP;
            note("link", drives, if is_sound { Ok(link) } else { Err(format!("{link}; {remedy}")) });
            let hand = franka::Gripper::new(crate::franka::host(address)).and_then(|hand| hand.read_once());
            let remedy = |cause| format!("{cause}; choose the Franka Hand as the end effector in Desk");
            note("hand", true, hand.map(|state| format!("open by {:.0} mm", 1e3 * state.width)).map_err(remedy));
        }
    }

    let spacemouse = SpaceMouse::open(file.spacemouse.as_deref());
    note("SpaceMouse", file.spacemouse.is_some(), spacemouse.map(|_| "opens".into()).map_err(said));
    note("VR", false, VrController::open().map(|_| "a runtime answers".into()).map_err(said));
    for camera in &file.cameras {
        note(
            &format!("camera {}", camera.name),
            true,
            feed::camera(camera, file.picture_size).map_err(said).and_then(rate),
        );
    }
    if let Some(sensor) = feed::wrist_sensor(&file.wrist_sensor).transpose() {
        note("wrist sensor", true, sensor.map_err(said).and_then(rate));
    }
    findings
}

#[derive(Clone)]
struct Heard {
    model: String,
    mode: RobotMode,
    /// The share of states that did not come.
    lost: f64,
    /// The longest wait for one, s.
    gap: f64,
}

fn listen(address: &str) -> franka::FrankaResult<Heard> {
    let arm = franka::Robot::new(address, RealtimeConfig::Ignore)?;
    let mut states = Vec::with_capacity(STATES);
    arm.read(|state| {
        states.push((Instant::now(), state.time.as_secs_f64(), state.robot_mode));
        states.len() < STATES
    })?;
    let (first, last) = (states[0], states[STATES - 1]);
    Ok(Heard {
        model: format!("{}, with protocol {}", crate::franka::model(&arm).name, arm.server_version()),
        mode: last.2,
        lost: (1.0 - (STATES - 1) as f64 * 1e-3 / (last.1 - first.1)).max(0.0),
        gap: states.windows(2).map(|pair| (pair[1].0 - pair[0].0).as_secs_f64()).fold(0.0, f64::max),
    })
}

fn judge(mode: RobotMode) -> Result<String, String> {
    match mode {
        RobotMode::Idle => Ok("ready".into()),
        RobotMode::Reflex => Ok("stopped by a reflex; the next command asks before it recovers".into()),
        RobotMode::UserStopped => Err("the stop button is pressed; release it".into()),
        other => {
            Err(format!("{other:?}; unlock the joints in Desk, let go of the guiding buttons, and end other programs"))
        }
    }
}

fn rate<T: PartialEq + Send + Sync + 'static>(feed: Feed<T>) -> Result<String, String> {
    let count = || feed.newest().map(|newest| newest.count).map_err(|error| error.to_string());
    let (before, started) = (count()?, Instant::now());
    std::thread::sleep(Duration::from_secs(1));
    match (count()? - before) as f64 / started.elapsed().as_secs_f64() {
        rate if rate >= SLOWEST_FEED => Ok(format!("{rate:.0} a second")),
        rate => Err(format!("only {rate:.0} a second; ask it for a higher rate, or a smaller size")),
    }
}
