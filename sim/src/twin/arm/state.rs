//! The arm's state as it goes over the wire.

use franka::wire::f64s_to_wire;
use franka::wire::robot::v5::{ControllerMode, MotionGeneratorMode, RobotMode, RobotState};
use showhow_robot::{GRAVITY, Joints, pose};

use super::firmware::{ArmFirmware, ContactEstimate, nominal_frame};
use super::wire::{flags, pose_to_wire, to_wire};
use crate::twin::status::Mode;
use crate::world::World;

/// Gives the state at this tick, in which the motors gave `torques` besides gravity's.
pub fn arm_state(
    tick: u64,
    arm: &ArmFirmware,
    world: &World,
    estimate: &ContactEstimate,
    torques: &Joints,
) -> RobotState {
    let joints = world.joints();
    let velocities = world.joint_velocities();
    let frames = world.frames();
    let reference = &arm.reference;
    let elbow = |joints: &Joints| f64s_to_wire(&[joints[2], -1.0]);
    let errors =
        |error: Option<&str>| franka::ERROR_NAMES.map(|name| u8::from(Some(name) == error));

    // The wrench is reported about the stiffness frame's origin, along the base's axes and along
    // that frame's own.
    let end_effector = frames.flange * arm.flange_to_end_effector();
    let stiffness_frame = end_effector * arm.stiffness_frame;
    let wrench = pose::shift_wrench(
        &estimate.wrench,
        &frames.tool.translation.vector,
        &stiffness_frame.translation.vector,
    );
    let base_to_local = stiffness_frame.rotation.inverse();
    let local_force = base_to_local * pose::linear(&wrench);
    let local_torque = base_to_local * pose::angular(&wrench);

    let robot_mode = match arm.mode() {
        Mode::Idle => RobotMode::Idle,
        Mode::Moving => RobotMode::Move,
        Mode::Reflex(_) => RobotMode::Reflex,
        Mode::Stopped => RobotMode::UserStopped,
    };
    let motion = arm.motion.as_ref();
    let generator_mode = motion.map_or(MotionGeneratorMode::Idle, |motion| motion.generator.mode);
    let controller_mode = motion.map_or(ControllerMode::JointImpedance, |motion| motion.controller);

    RobotState {
        message_id: tick.into(),
        O_T_EE: pose_to_wire(end_effector),
        O_T_EE_d: pose_to_wire(reference.pose),
        O_T_EE_c: pose_to_wire(reference.pose),
        F_T_EE: pose_to_wire(arm.flange_to_end_effector()),
        EE_T_K: pose_to_wire(arm.stiffness_frame),
        F_T_NE: pose_to_wire(nominal_frame(&arm.model)),
        NE_T_EE: pose_to_wire(arm.end_effector),
        m_ee: arm.bare_hand.mass.into(),
        I_ee: to_wire(&arm.bare_hand.tensor),
        F_x_Cee: to_wire(&arm.bare_hand.centre),
        m_load: arm.declared_load.mass.into(),
        I_load: to_wire(&arm.declared_load.tensor),
        F_x_Cload: to_wire(&arm.declared_load.centre),
        elbow: elbow(joints),
        elbow_d: elbow(&reference.joints),
        elbow_c: elbow(&reference.joints),
        tau_J: to_wire(&(torques + arm.gravity_torques(world))),
        tau_J_d: to_wire(&arm.commanded),
        q: to_wire(joints),
        theta: to_wire(joints),
        dq: to_wire(velocities),
        dtheta: to_wire(velocities),
        q_d: to_wire(&reference.joints),
        dq_d: to_wire(&reference.velocities),
        ddq_d: to_wire(&reference.accelerations),
        O_dP_EE_d: to_wire(&reference.twist),
        O_dP_EE_c: to_wire(&reference.twist),
        O_ddP_EE_c: to_wire(&reference.twist_rate),
        O_ddP_O: f64s_to_wire(&[0.0, 0.0, -GRAVITY]),
        joint_contact: flags(&estimate.torques, &arm.contact.joints),
        cartesian_contact: flags(&estimate.wrench, &arm.contact.wrench),
        joint_collision: flags(&estimate.torques, &arm.collision.joints),
        cartesian_collision: flags(&estimate.wrench, &arm.collision.wrench),
        tau_ext_hat_filtered: to_wire(&estimate.torques),
        O_F_ext_hat_K: to_wire(&wrench),
        K_F_ext_hat_K: to_wire(&pose::join(local_force, local_torque)),
        motion_generator_mode: generator_mode.to_u8(),
        controller_mode: controller_mode.to_u8(),
        errors: errors(arm.reflex),
        reflex_reason: errors(arm.last_reflex),
        robot_mode: robot_mode.to_u8(),
        control_command_success_rate: f64::from(arm.is_in_lockstep()).into(),
        ..RobotState::default()
    }
}
