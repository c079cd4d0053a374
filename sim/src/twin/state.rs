//! The arm's state as it goes over the wire.

use franka::wire::robot::v5::{ControllerMode, MotionGeneratorMode, RobotMode, RobotState};
use franka::wire::{f64s_to_f64, f64s_to_wire};
use nalgebra::{Matrix4, Rotation3, SMatrix};
use showhow_robot::{ArmModel, GRAVITY, Joints, Pose, Wrench, pose};
use zerocopy::little_endian::F64;

use super::arm::{Arm, Mode, nominal_frame};
use crate::World;

/// What the arm estimates that it exerts on its surroundings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Felt {
    /// In each joint.
    pub torques: Joints,
    /// Along the base's axes, about the tool centre point.
    pub wrench: Wrench,
}

/// From a homogeneous matrix, column by column.
pub fn pose_from_wire(values: &[F64; 16]) -> Pose {
    let matrix = Matrix4::from_column_slice(&f64s_to_f64(values));
    let rotation = Rotation3::from_matrix_unchecked(matrix.fixed_view::<3, 3>(0, 0).into());
    Pose::from_parts(matrix.column(3).xyz().into(), rotation.into())
}

/// A vector, or a matrix column by column.
fn wire<const R: usize, const C: usize, const N: usize>(values: &SMatrix<f64, R, C>) -> [F64; N] {
    std::array::from_fn(|at| values[at].into())
}

/// 1 for each value that is past its threshold.
fn flags<const N: usize>(values: &SMatrix<f64, N, 1>, thresholds: &SMatrix<f64, N, 1>) -> [F64; N] {
    std::array::from_fn(|at| f64::from(values[at].abs() > thresholds[at]).into())
}

/// The state at this tick, in which the motors gave `torques` besides gravity's.
pub fn arm_state(tick: u64, arm: &Arm, world: &World, felt: &Felt, torques: &Joints) -> RobotState {
    let (joints, speeds, frames, reference) =
        (world.joints(), world.joint_speeds(), world.frames(), &arm.reference);
    let matrix = |pose: Pose| wire(&pose.to_homogeneous());
    let elbow = |joints: &Joints| f64s_to_wire(&[joints[2], -1.0]);
    let errors =
        |error: Option<&str>| franka::ERROR_NAMES.map(|name| u8::from(Some(name) == error));

    // The estimate is about the stiffness frame's origin, along the base's axes and along that frame's own.
    let end_effector = frames.flange * arm.flange_to_end_effector();
    let stiffness = end_effector * arm.stiffness_frame;
    let wrench = pose::shift_wrench(
        &felt.wrench,
        &frames.tool.translation.vector,
        &stiffness.translation.vector,
    );
    let [force, torque] =
        [pose::linear, pose::angular].map(|part| stiffness.rotation.inverse() * part(&wrench));

    let bare_hand = ArmModel::panda().hand.inertia;
    let robot_mode = match arm.mode() {
        Mode::Idle => RobotMode::Idle,
        Mode::Moving => RobotMode::Move,
        Mode::Reflex(_) => RobotMode::Reflex,
        Mode::Stopped => RobotMode::UserStopped,
    };
    RobotState {
        message_id: tick.into(),
        O_T_EE: matrix(end_effector),
        O_T_EE_d: matrix(reference.pose),
        O_T_EE_c: matrix(reference.pose),
        F_T_EE: matrix(arm.flange_to_end_effector()),
        EE_T_K: matrix(arm.stiffness_frame),
        F_T_NE: matrix(nominal_frame(&arm.model)),
        NE_T_EE: matrix(arm.end_effector),
        m_ee: bare_hand.mass.into(),
        I_ee: wire(&bare_hand.tensor),
        F_x_Cee: wire(&bare_hand.centre),
        m_load: arm.load.mass.into(),
        I_load: wire(&arm.load.tensor),
        F_x_Cload: wire(&arm.load.centre),
        elbow: elbow(joints),
        elbow_d: elbow(&reference.joints),
        elbow_c: elbow(&reference.joints),
        tau_J: wire(&(torques + arm.gravity(world))),
        tau_J_d: wire(&arm.commanded),
        q: wire(joints),
        theta: wire(joints),
        dq: wire(speeds),
        dtheta: wire(speeds),
        q_d: wire(&reference.joints),
        dq_d: wire(&reference.speeds),
        ddq_d: wire(&reference.accelerations),
        O_dP_EE_d: wire(&reference.twist),
        O_dP_EE_c: wire(&reference.twist),
        O_ddP_EE_c: wire(&reference.twist_rate),
        O_ddP_O: f64s_to_wire(&[0.0, 0.0, -GRAVITY]),
        joint_contact: flags(&felt.torques, &arm.contact.joints),
        cartesian_contact: flags(&felt.wrench, &arm.contact.wrench),
        joint_collision: flags(&felt.torques, &arm.collision.joints),
        cartesian_collision: flags(&felt.wrench, &arm.collision.wrench),
        tau_ext_hat_filtered: wire(&felt.torques),
        O_F_ext_hat_K: wire(&wrench),
        K_F_ext_hat_K: wire(&pose::join(force, torque)),
        motion_generator_mode: arm
            .motion
            .as_ref()
            .map_or(MotionGeneratorMode::Idle, |it| it.generator.mode)
            .to_u8(),
        controller_mode: arm
            .motion
            .as_ref()
            .map_or(ControllerMode::JointImpedance, |it| it.controller)
            .to_u8(),
        errors: errors(arm.reflex),
        reflex_reason: errors(arm.last_reflex),
        robot_mode: robot_mode.to_u8(),
        control_command_success_rate: f64::from(arm.is_in_lockstep()).into(),
        ..RobotState::default()
    }
}
