//! The control thread. franka-rs raises the thread that connects to real-time priority, so nothing is spawned from it.

use std::sync::mpsc::{Receiver, Sender, TryRecvError};

use franka::{FciVersion, FrankaError, FrankaResult, RealtimeConfig, RobotMode, Torques};
use nalgebra::{Matrix4, Rotation3, Vector3};
use showhow_robot::{ArmModel, Inertia, Pose, RobotError, Setup, pose};

use super::FrankaSettings;
use super::servo::{Link, Measured, Servo};

const CONTROL_PERIOD: f64 = 1e-3;
/// The lever that turns the collision force into a threshold for the tool's torques, m.
const TOOL_LEVER: f64 = 0.5;
/// The same for each joint's. No threshold exceeds the joint's rated torque.
const JOINT_LEVERS: [f64; 7] = [0.8, 0.8, 0.7, 0.7, 0.3, 0.3, 0.3];

/// What the thread tells the caller, outside the control loop.
pub enum News {
    Connected(Box<Setup>, Link),
    Failed(RobotError),
    Recovered,
}

pub fn fault(address: &str, error: FrankaError) -> RobotError {
    match error {
        FrankaError::Control(stop) => RobotError::Reflex(stop.message.lines().next().unwrap_or_default().into()),
        FrankaError::Realtime(cause) => {
            RobotError::Fault(format!("{cause} Use a PREEMPT_RT kernel, as a user who may set real-time priorities"))
        }
        other => RobotError::Fault(format!("{address}: {other}; check the cable, and that FCI is on in Desk")),
    }
}

pub fn model(arm: &franka::Robot) -> ArmModel {
    if arm.fci_version() == FciVersion::V5 { ArmModel::panda() } else { ArmModel::fr3() }
}

fn measure(state: &franka::RobotState, model: &ArmModel) -> Measured {
    // The estimate in the stiffness frame's own axes leaves no doubt about the point that its torques are taken about.
    let stiffness = Matrix4::from_column_slice(&state.F_T_EE) * Matrix4::from_column_slice(&state.EE_T_K);
    let rotation = Rotation3::from_matrix_unchecked(stiffness.fixed_view::<3, 3>(0, 0).into());
    let (joints, frame) = (state.q.into(), Pose::from_parts(stiffness.column(3).xyz().into(), rotation.into()));
    let flange = model.frames(&joints).flange;
    let wrench = pose::wrench_from(&(flange * frame), &state.K_F_ext_hat_K.into(), &flange.translation.vector);
    Measured { time: state.time.as_secs_f64(), joints, speeds: state.dq.into(), wrench }
}

/// Serves one arm until `recoveries` is closed, or the connection is.
pub fn run(settings: &FrankaSettings, news: &Sender<News>, recoveries: &Receiver<()>) -> FrankaResult<()> {
    let realtime = if settings.needs_realtime { RealtimeConfig::Enforce } else { RealtimeConfig::Ignore };
    let arm = franka::Robot::new(&settings.address, realtime)?;
    let (mut model, load) = (model(&arm), settings.payload.map(|payload| payload.inertia()));
    model.hand.tool_offset = settings.tool_offset.unwrap_or(model.hand.tool_offset);
    model.hand.inertia = load.iter().fold(model.hand.inertia, |hand, load| hand.with(load, &Default::default()));
    let force = settings.collision_force;
    let torques = std::array::from_fn(|joint| (force * JOINT_LEVERS[joint]).min(model.joints[joint].max_torque));
    let wrench = pose::join(Vector3::repeat(force), Vector3::repeat(force * TOOL_LEVER)).into();
    let state = arm.read_once()?;
    let measured = measure(&state, &model);
    let (gains, limits, action_period) = (settings.gains, settings.limits, settings.action_period);
    let setup = Setup { model, gains, limits, action_period, control_period: CONTROL_PERIOD };
    let (mut servo, link) = Servo::new(setup.clone(), measured);
    let mut stopped = (state.robot_mode == RobotMode::Reflex).then(|| RobotError::Reflex("in an earlier run".into()));
    let mut has_fault = false;
    drop(news.send(News::Connected(setup.into(), link)));

    loop {
        if let Some(fault) = stopped.take() {
            has_fault = true;
            drop(news.send(News::Failed(fault)));
        }
        match recoveries.try_recv() {
            Err(TryRecvError::Disconnected) => return Ok(()),
            Err(TryRecvError::Empty) => {}
            Ok(()) => {
                servo.forget();
                stopped = arm.automatic_error_recovery().err().map(|it| fault(&settings.address, it));
                has_fault = stopped.is_some();
                drop(stopped.is_none().then(|| news.send(News::Recovered)));
            }
        }
        if servo.watch(measure(&arm.read_once()?, servo.model())) && !has_fault {
            let tick = |state: &franka::RobotState, _| {
                let (torque, is_finished) = servo.tick(measure(state, servo.model()));
                let torques = Torques::new(torque.into());
                if is_finished { franka::motion_finished(torques) } else { torques }
            };
            let control = |()| arm.control_torques(tick, true, franka::DEFAULT_CUTOFF_FREQUENCY);
            let tensor = |load: &Inertia| std::array::from_fn(|at| load.tensor[at]);
            let loaded = load.iter().try_for_each(|load| arm.set_load(load.mass, load.centre.into(), tensor(load)));
            match loaded
                .and_then(|()| arm.set_collision_behavior_simple(torques, torques, wrench, wrench))
                .and_then(control)
            {
                Err(lost @ FrankaError::Network(_)) => return Err(lost),
                result => stopped = result.err().map(|it| fault(&settings.address, it)),
            }
        }
    }
}
