//! Checks each part of a rig without moving the arm, and says how to put right what it finds.

use std::time::{Duration, Instant};

use franka::{RealtimeConfig, RobotMode};
use showhow_robot::Joints;
use showhow_teach::TeachError;

use crate::feed::{self, Feed};
use crate::franka::load;
use crate::{RigFile, SpaceMouse, VrController, realtime};

/// States that are read to judge the link.
const STATES: usize = 1000;
/// The link is too slow with more of them lost, or with a longer wait for one, s.
const MOST_LOST: f64 = 0.01;
const LONGEST_GAP: f64 = 0.005;
/// The slowest feed that keeps up with the usual action rate, Hz.
const SLOWEST_FEED: f64 = 15.0;
/// How long the person has to push the SpaceMouse.
const PUCK_PATIENCE: Duration = Duration::from_secs(5);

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
    let mut note = |part: &str, is_needed, result| {
        findings.push(Finding { part: part.into(), result, is_needed })
    };
    let (said, drives) =
        (|error: TeachError| error.to_string(), address.is_some() && file.realtime);

    note("kernel", drives, realtime::check_kernel().map(|()| "real-time".into()));
    let priority = on_own_thread(realtime::raise_priority);
    note("priority", drives, priority.map(|()| "may be raised".into()));

    if let Some(address) = address {
        let listened = on_own_thread(|| listen(address, file));
        let listened = listened.map_err(|error| crate::franka::fault(address, error).to_string());
        note(ARM, true, listened.clone().map(|heard| heard.model));
        if let Ok(Heard { mode, payload, lost, gap, .. }) = listened {
            note("mode", true, mode);
            note("payload", true, payload);
            let link = format!(
                "{:.1}% of its states were lost, and the longest wait was {:.1} ms",
                100.0 * lost,
                1e3 * gap
            );
            let remedy = "use a direct cable, and set the processor's governor to performance";
            let is_sound = lost <= MOST_LOST && gap <= LONGEST_GAP;
            note(
                "link",
                drives,
                if is_sound { Ok(link) } else { Err(format!("{link}; {remedy}")) },
            );
            note("hand", true, examine_hand(address));
        }
    }

    let spacemouse = SpaceMouse::open(file.spacemouse.as_deref()).map_err(said);
    note(
        "SpaceMouse",
        file.spacemouse.is_some(),
        spacemouse.and_then(|mouse| await_deflection(&mouse)),
    );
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

/// A thread's real-time priority stays with it, and franka-rs raises that of any thread that connects.
fn on_own_thread<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(job).join()).expect("the job does not panic")
}

#[derive(Clone)]
struct Heard {
    model: String,
    mode: Result<String, String>,
    payload: Result<String, String>,
    /// The share of states that did not come.
    lost: f64,
    /// The longest wait for one, s.
    gap: f64,
}

fn listen(address: &str, file: &RigFile) -> franka::FrankaResult<Heard> {
    let arm = franka::Robot::new(address, RealtimeConfig::Ignore)?;
    let before = arm.read_once()?;

    // The rig's payload is in force only while the arm is weighed. An idle arm holds its position whatever its load.
    let is_idle = before.robot_mode == RobotMode::Idle;
    let tried = file.payload.filter(|_| is_idle);
    tried.iter().try_for_each(|payload| load::declare(&arm, payload))?;
    let mut states = Vec::with_capacity(STATES);
    arm.read(|state| {
        states.push((
            Instant::now(),
            state.time.as_secs_f64(),
            Joints::from(state.tau_ext_hat_filtered),
        ));
        states.len() < STATES
    })?;
    tried.iter().try_for_each(|_| arm.set_load(before.m_load, before.F_x_Cload, before.I_load))?;

    let settled = &states[STATES / 2..];
    let felt = settled.iter().map(|(_, _, torques)| torques).sum::<Joints>() / settled.len() as f64;
    let payload = load::check_declared(&before, file.payload.as_ref()).and_then(|()| {
        if !is_idle {
            return Err(
                "cannot be weighed until the arm is ready; recover it in Desk, or with `collect`"
                    .into(),
            );
        }
        load::check_balanced(&felt)?;
        let mass = file.payload.map_or(0.0, |payload| payload.mass);
        Ok(format!(
            "{mass:.2} kg on an end effector of {:.2} kg; no joint feels more than {:.1} Nm",
            before.m_ee,
            felt.amax()
        ))
    });
    let mode = match crate::franka::obstacle(&before) {
        None if is_idle => Ok("ready".into()),
        None => Err("another program is moving it; end that".into()),
        Some(cause) if before.robot_mode == RobotMode::Reflex => {
            Ok(format!("{cause}; the next command asks before it recovers"))
        }
        Some(cause) => Err(cause),
    };
    let (first, last) = (states[0], states[STATES - 1]);
    Ok(Heard {
        model: format!(
            "{}, with protocol {}",
            crate::franka::model(&arm).name,
            arm.server_version()
        ),
        lost: (1.0 - (STATES - 1) as f64 * 1e-3 / (last.1 - first.1)).max(0.0),
        gap: states
            .windows(2)
            .map(|pair| (pair[1].0 - pair[0].0).as_secs_f64())
            .fold(0.0, f64::max),
        mode,
        payload,
    })
}

fn examine_hand(address: &str) -> Result<String, String> {
    let state =
        franka::Gripper::new(crate::franka::host(address)).and_then(|hand| hand.read_once());
    let state = state
        .map_err(|cause| format!("{cause}; choose the Franka Hand as the end effector in Desk"))?;
    if !crate::franka::is_homed(&state) {
        return Err("not homed; home it in Desk, or let `collect` ask to do so".into());
    }
    Ok(format!("open by {:.0} of {:.0} mm", 1e3 * state.width, 1e3 * state.max_width))
}

/// A puck at rest is silent, and so is a wrong interface. Only a deflection tells them apart.
fn await_deflection(mouse: &SpaceMouse) -> Result<String, String> {
    eprintln!(
        "Push the SpaceMouse's puck, within {} s. The arm does not move.",
        PUCK_PATIENCE.as_secs()
    );
    let started = Instant::now();
    while !mouse.has_reported() {
        if started.elapsed() > PUCK_PATIENCE {
            let remedy = "push the puck when asked, switch it on, and stop spacenavd or name another hidraw file";
            return Err(format!("opens, but has reported no deflection; {remedy}"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok("reports".into())
}

fn rate<T: PartialEq + Send + Sync + 'static>(feed: Feed<T>) -> Result<String, String> {
    let count = || feed.newest().map(|newest| newest.count).map_err(|error| error.to_string());
    let (before, started) = (count()?, Instant::now());
    std::thread::sleep(Duration::from_secs(1));
    match (count()? - before) as f64 / started.elapsed().as_secs_f64() {
        rate if rate >= SLOWEST_FEED => Ok(format!("{rate:.0} a second")),
        rate => {
            Err(format!("only {rate:.0} a second; ask it for a higher rate, or a smaller size"))
        }
    }
}
