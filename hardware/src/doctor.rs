//! Checks each part of a rig without moving the arm, and says how to put right what it finds.

use std::time::{Duration, Instant};

use franka::{RealtimeConfig, RobotMode};
use showhow_robot::Joints;
use showhow_teach::TeachError;

use crate::feed::{self, Feed};
use crate::franka::{fault, host, is_homed, load, model, obstacle};
use crate::realtime;
use crate::rig_file::RigFile;
use crate::spacemouse::SpaceMouse;
use crate::vr::VrController;

/// The number of states that are read to judge the link.
const STATES: usize = 1000;
/// The link is too slow if a larger share of the states is lost.
const MOST_LOST: f64 = 0.01;
/// The link is too slow with a longer wait for a state, s.
const LONGEST_GAP: f64 = 0.005;
/// The slowest feed that keeps up with the usual action rate, Hz.
const SLOWEST_FEED: f64 = 15.0;
/// How long the person has to push the SpaceMouse.
const PUCK_PATIENCE: Duration = Duration::from_secs(5);

/// What was found of one part.
#[derive(Clone, Debug, PartialEq)]
pub struct RigFinding {
    /// The part's name, such as `kernel`.
    pub part: String,
    /// What the part is like, or else the fault and its remedy.
    pub result: Result<String, String>,
    /// Whether a fault of it keeps the rig from working.
    pub is_needed: bool,
}

impl RigFinding {
    fn new(part: &str, is_needed: bool, result: Result<String, String>) -> Self {
        Self { part: part.into(), result, is_needed }
    }
}

/// The name of the part that says whether the arm answers.
pub const ARM: &str = "arm";

/// Looks at this machine, at the rig's devices, and at the arm if there is an `address`.
pub fn examine(address: Option<&str>, file: &RigFile) -> Vec<RigFinding> {
    let needs_realtime = address.is_some() && file.realtime;
    let mut findings = examine_machine(needs_realtime);
    if let Some(address) = address {
        findings.extend(examine_arm(address, file, needs_realtime));
    }
    findings.extend(examine_devices(file));
    findings
}

fn examine_machine(needs_realtime: bool) -> Vec<RigFinding> {
    let kernel = realtime::check_kernel().map(|()| "real-time".into());
    let priority = on_own_thread(realtime::raise_priority).map(|()| "may be raised".into());
    vec![
        RigFinding::new("kernel", needs_realtime, kernel),
        RigFinding::new("priority", needs_realtime, priority),
    ]
}

fn examine_arm(address: &str, file: &RigFile, needs_realtime: bool) -> Vec<RigFinding> {
    match on_own_thread(|| survey_arm(address, file)) {
        Ok(ArmSurvey { model, mode, payload, link }) => vec![
            RigFinding::new(ARM, true, Ok(model)),
            RigFinding::new("mode", true, mode),
            RigFinding::new("payload", true, payload),
            RigFinding::new("link", needs_realtime, link),
            RigFinding::new("hand", true, examine_hand(address)),
        ],
        Err(error) => vec![RigFinding::new(ARM, true, Err(fault(address, error).to_string()))],
    }
}

fn examine_devices(file: &RigFile) -> Vec<RigFinding> {
    let message = |error: TeachError| error.to_string();
    let mut findings = Vec::new();

    // Try the input devices, whether or not the rig file names them.
    let mouse = SpaceMouse::open(file.spacemouse.as_deref()).map_err(message);
    let deflection = mouse.and_then(|mouse| await_deflection(&mouse));
    findings.push(RigFinding::new("SpaceMouse", file.spacemouse.is_some(), deflection));
    let runtime = VrController::open().map(|_| "a runtime answers".into()).map_err(message);
    findings.push(RigFinding::new("VR", false, runtime));

    // Measure the rate of each sensor.
    for camera in &file.cameras {
        let rate = feed::camera(camera, file.picture_size).map_err(message).and_then(rate);
        findings.push(RigFinding::new(&format!("camera {}", camera.name), true, rate));
    }
    if let Some(sensor) = feed::wrist_sensor(&file.wrist_sensor).transpose() {
        findings.push(RigFinding::new(
            "wrist sensor",
            true,
            sensor.map_err(message).and_then(rate),
        ));
    }
    findings
}

/// Runs `job` on a thread of its own. A thread's real-time priority stays with it, and franka-rs
/// raises that of any thread that connects.
fn on_own_thread<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(job).join()).expect("the job does not panic")
}

/// What a second of the arm's states shows.
struct ArmSurvey {
    model: String,
    mode: Result<String, String>,
    payload: Result<String, String>,
    link: Result<String, String>,
}

/// What is kept of one state of the arm.
struct StateSample {
    arrived: Instant,
    /// The time on the arm's clock, in s.
    time: f64,
    external_torques: Joints,
}

fn survey_arm(address: &str, file: &RigFile) -> franka::FrankaResult<ArmSurvey> {
    let arm = franka::Robot::new(address, RealtimeConfig::Ignore)?;
    let before = arm.read_once()?;

    // The rig's payload is in force only while the arm is weighed. An idle arm holds its position
    // whatever its load.
    let trial_payload = file.payload.filter(|_| before.robot_mode == RobotMode::Idle);
    if let Some(payload) = &trial_payload {
        load::declare(&arm, payload)?;
    }
    let mut samples = Vec::with_capacity(STATES);
    let read = arm.read(|state| {
        samples.push(StateSample {
            arrived: Instant::now(),
            time: state.time.as_secs_f64(),
            external_torques: Joints::from(state.tau_ext_hat_filtered),
        });
        samples.len() < STATES
    });

    // Give the arm its former load back, also after a failed read.
    let restore = |_| arm.set_load(before.m_load, before.F_x_Cload, before.I_load);
    let restored = trial_payload.map(restore).transpose();
    read?;
    restored?;

    Ok(ArmSurvey {
        payload: judge_payload(&before, &samples, file),
        mode: judge_mode(&before),
        model: format!("{}, with protocol {}", model(&arm).name, arm.server_version()),
        link: judge_link(&samples),
    })
}

/// Judges the payload by the external torques in the later half of the samples.
fn judge_payload(
    before: &franka::RobotState,
    samples: &[StateSample],
    file: &RigFile,
) -> Result<String, String> {
    load::check_declared(before, file.payload.as_ref())?;
    if before.robot_mode != RobotMode::Idle {
        return Err(
            "cannot be weighed until the arm is ready; recover it in Desk, or with `collect`"
                .into(),
        );
    }

    let settled = &samples[STATES / 2..];
    let sum: Joints = settled.iter().map(|sample| &sample.external_torques).sum();
    let felt = sum / settled.len() as f64;
    load::check_balanced(&felt)?;
    let mass = file.payload.map_or(0.0, |payload| payload.mass);
    Ok(format!(
        "{mass:.2} kg on an end effector of {:.2} kg; no joint feels more than {:.1} Nm",
        before.m_ee,
        felt.amax()
    ))
}

fn judge_mode(state: &franka::RobotState) -> Result<String, String> {
    match obstacle(state) {
        None if state.robot_mode == RobotMode::Idle => Ok("ready".into()),
        None => Err("another program is moving it; end that".into()),
        Some(cause) if state.robot_mode == RobotMode::Reflex => {
            Ok(format!("{cause}; the next command asks before it recovers"))
        }
        Some(cause) => Err(cause),
    }
}

/// Judges the link by the share of states that did not come, and by the longest wait for one.
fn judge_link(samples: &[StateSample]) -> Result<String, String> {
    let span = samples[STATES - 1].time - samples[0].time;
    let lost = (1.0 - (STATES - 1) as f64 * 1e-3 / span).max(0.0);
    let waits = samples.windows(2).map(|pair| (pair[1].arrived - pair[0].arrived).as_secs_f64());
    let gap = waits.fold(0.0, f64::max);

    let link = format!(
        "{:.1}% of its states were lost, and the longest wait was {:.1} ms",
        100.0 * lost,
        1e3 * gap
    );
    let remedy = "use a direct cable, and set the processor's governor to performance";
    let is_sound = lost <= MOST_LOST && gap <= LONGEST_GAP;
    if is_sound { Ok(link) } else { Err(format!("{link}; {remedy}")) }
}

fn examine_hand(address: &str) -> Result<String, String> {
    let state = franka::Gripper::new(host(address)).and_then(|hand| hand.read_once());
    let state = state
        .map_err(|cause| format!("{cause}; choose the Franka Hand as the end effector in Desk"))?;
    if !is_homed(&state) {
        return Err("not homed; home it in Desk, or let `collect` ask to do so".into());
    }
    Ok(format!("open by {:.0} of {:.0} mm", 1e3 * state.width, 1e3 * state.max_width))
}

/// Waits for a push of the puck. A puck at rest is silent, and so is a wrong interface. Only a
/// deflection tells them apart.
fn await_deflection(mouse: &SpaceMouse) -> Result<String, String> {
    eprintln!(
        "Push the SpaceMouse's puck, within {} s. The arm does not move.",
        PUCK_PATIENCE.as_secs()
    );
    let started = Instant::now();
    while !mouse.has_reported() {
        if started.elapsed() > PUCK_PATIENCE {
            let remedy = "push the puck when asked, switch it on, and stop spacenavd or name \
                          another hidraw file";
            return Err(format!("opens, but has reported no deflection; {remedy}"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok("reports".into())
}

/// Counts the values that a feed gives in one second.
fn rate<T: PartialEq + Send + Sync + 'static>(feed: Feed<T>) -> Result<String, String> {
    let count = || feed.newest().map(|newest| newest.count).map_err(|error| error.to_string());
    let before = count()?;
    let started = Instant::now();
    std::thread::sleep(Duration::from_secs(1));
    let rate = (count()? - before) as f64 / started.elapsed().as_secs_f64();
    if rate >= SLOWEST_FEED {
        Ok(format!("{rate:.0} a second"))
    } else {
        Err(format!("only {rate:.0} a second; ask it for a higher rate, or a smaller size"))
    }
}
