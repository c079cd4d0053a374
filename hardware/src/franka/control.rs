//! The control thread. franka-rs raises the thread that connects to real-time priority, so nothing
//! is spawned from it.

use std::sync::mpsc::{Receiver, Sender, TryRecvError};

use franka::{FciVersion, FrankaError, FrankaResult, RealtimeConfig};
use nalgebra::{Matrix4, Rotation3, Vector3};
use showhow_robot::{ArmModel, Pose, RobotError, Setup, pose};

use super::faults::{fault, obstacle};
use super::load;
use super::servo::{Link, Measured, Servo};
use super::settings::FrankaSettings;
use crate::realtime;

/// The lever that turns the collision force into a threshold for the tool's torques, m.
const TOOL_LEVER: f64 = 0.5;
/// The levers that turn the collision force into a threshold for each joint's torque, m. No
/// threshold exceeds the joint's rated torque.
const JOINT_LEVERS: [f64; 7] = [0.8, 0.8, 0.7, 0.7, 0.3, 0.3, 0.3];
/// The most states that are read after a recovery, until one shows that it has worked.
const RECOVERY_STATES: usize = 500;

/// What the thread tells the caller, outside the control loop.
pub enum ControlEvent {
    Connected(Box<Setup>, Link),
    Failed(RobotError),
    Recovered,
}

/// Gives the model of a connected arm, which its protocol tells.
pub fn model(arm: &franka::Robot) -> ArmModel {
    if arm.fci_version() == FciVersion::V5 { ArmModel::panda() } else { ArmModel::fr3() }
}

/// Converts a state of franka-rs, with its wrench taken about the flange.
fn measure(state: &franka::RobotState, model: &ArmModel) -> Measured {
    // The estimate in the stiffness frame's own axes leaves no doubt about the point that its
    // torques are taken about.
    let stiffness =
        Matrix4::from_column_slice(&state.F_T_EE) * Matrix4::from_column_slice(&state.EE_T_K);
    let rotation = Rotation3::from_matrix_unchecked(stiffness.fixed_view::<3, 3>(0, 0).into());
    let frame = Pose::from_parts(stiffness.column(3).xyz().into(), rotation.into());
    let joints = state.q.into();
    let flange = model.frames(&joints).flange;
    Measured {
        time: state.time.as_secs_f64(),
        joints,
        velocities: state.dq.into(),
        wrench: pose::wrench_from(
            &(flange * frame),
            &state.K_F_ext_hat_K.into(),
            &flange.translation.vector,
        ),
        external_torques: state.tau_ext_hat_filtered.into(),
    }
}

/// Serves one arm until `recoveries` is closed. An error means that there is no connection, or none
/// any more.
pub fn run(
    settings: &FrankaSettings,
    events: &Sender<ControlEvent>,
    recoveries: &Receiver<()>,
) -> Result<(), RobotError> {
    if settings.needs_realtime {
        realtime::check_kernel()
            .map_err(|cause| RobotError::Fault(format!("the kernel is {cause}")))?;
        realtime::raise_priority()
            .map_err(|cause| RobotError::Fault(format!("the priority {cause}")))?;
    }

    // Connect, and refuse a load that the rig file does not account for.
    let lost = |error| fault(&settings.address, error);
    let arm = franka::Robot::new(&settings.address, RealtimeConfig::Ignore).map_err(lost)?;
    let state = arm.read_once().map_err(lost)?;
    load::check_declared(&state, settings.payload.as_ref()).map_err(RobotError::Fault)?;

    // Get the arm ready, and hand the caller its end of the servo.
    let setup = settings.setup(model(&arm));
    let (servo, link) = Servo::new(setup.clone(), measure(&state, &setup.model));
    let mut session = ArmSession { settings, arm, servo };
    let mut stop_cause = session.outcome(session.get_ready(&state))?;
    drop(events.send(ControlEvent::Connected(setup.into(), link)));

    // While the arm is stopped, it is only watched.
    let mut is_told = false;
    loop {
        if !is_told && let Some(cause) = &stop_cause {
            drop(events.send(ControlEvent::Failed(RobotError::Reflex(cause.clone()))));
        }
        is_told = stop_cause.is_some();
        match recoveries.try_recv() {
            Err(TryRecvError::Disconnected) => return Ok(()),
            Err(TryRecvError::Empty) => {
                let served = session.serve(stop_cause.is_none());
                stop_cause = stop_cause.or(session.outcome(served)?);
            }
            Ok(()) => {
                let recovered = session.recover();
                stop_cause = session.outcome(recovered)?;
                is_told = false;
                if stop_cause.is_none() {
                    drop(events.send(ControlEvent::Recovered));
                }
            }
        }
    }
}

/// A connected arm. Each step gives the reason why the arm takes no commands now, if there is one.
struct ArmSession<'a> {
    settings: &'a FrankaSettings,
    arm: franka::Robot,
    servo: Servo,
}

impl ArmSession<'_> {
    /// Turns what the arm has refused or aborted into such a reason. Any other error is final.
    fn outcome(&self, step: FrankaResult<Option<String>>) -> Result<Option<String>, RobotError> {
        match step.map_err(|error| fault(&self.settings.address, error)) {
            Err(RobotError::Reflex(cause)) => Ok(Some(cause)),
            other => other,
        }
    }

    /// Gives the arm its payload and its collision thresholds, which it takes only while it is
    /// idle.
    fn get_ready(&self, state: &franka::RobotState) -> FrankaResult<Option<String>> {
        if let Some(cause) = obstacle(state) {
            return Ok(Some(cause));
        }
        if let Some(payload) = &self.settings.payload {
            load::declare(&self.arm, payload)?;
        }

        // Derive every threshold from the one collision force.
        let force = self.settings.collision_force;
        let rated = &self.servo.model().joints;
        let torques =
            std::array::from_fn(|joint| (force * JOINT_LEVERS[joint]).min(rated[joint].max_torque));
        let wrench = pose::join(Vector3::repeat(force), Vector3::repeat(force * TOOL_LEVER)).into();
        self.arm.set_collision_behavior_simple(torques, torques, wrench, wrench)?;
        Ok(None)
    }

    /// Reports one state. If the arm `may_move` and an order asks for it, this controls the arm
    /// until that ends.
    fn serve(&mut self, may_move: bool) -> FrankaResult<Option<String>> {
        let state = self.arm.read_once()?;
        let is_asked = self.servo.watch(measure(&state, self.servo.model()));
        let obstacle = obstacle(&state);
        if is_asked && may_move && obstacle.is_none() {
            return self.control();
        }
        Ok(obstacle)
    }

    /// Sends the servo's torques at 1 kHz, until its stop is complete or the arm aborts the motion.
    fn control(&mut self) -> FrankaResult<Option<String>> {
        let servo = &mut self.servo;
        let tick = |state: &franka::RobotState, _| {
            let (torque, is_finished) = servo.tick(measure(state, servo.model()));
            let torques = franka::Torques::new(torque.into());
            if is_finished { franka::motion_finished(torques) } else { torques }
        };
        let Err(error) = self.arm.control_torques(tick, true, franka::DEFAULT_CUTOFF_FREQUENCY)
        else {
            return Ok(None);
        };

        // A motion that ends as it begins does not say why, and the next state does.
        let is_unexplained =
            matches!(&error, FrankaError::Control(stop) if stop.move_status.is_none());
        if is_unexplained && let Some(cause) = obstacle(&self.arm.read_once()?) {
            return Ok(Some(cause));
        }
        Err(error)
    }

    /// Clears a reflex, and gets the arm ready again.
    fn recover(&mut self) -> FrankaResult<Option<String>> {
        self.servo.forget();

        // A refusal says less than the state does, such as that the stop button is still down.
        match self.arm.automatic_error_recovery() {
            Ok(()) | Err(FrankaError::Command(_)) => {}
            Err(error) => return Err(error),
        }

        // Wait for a state that shows the recovery.
        let mut state = self.arm.read_once()?;
        for _ in 0..RECOVERY_STATES {
            if obstacle(&state).is_none() {
                break;
            }
            state = self.arm.read_once()?;
        }
        self.get_ready(&state)
    }
}
