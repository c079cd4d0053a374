//! The arm's four motion generators: each turns a client's commands into a joint trajectory, or
//! names what is wrong with them.

use franka::rate_limiting::fer;
use franka::wire::f64s_to_f64;
use franka::wire::robot::v5::{MotionGeneratorCommand, MotionGeneratorMode};
use nalgebra::Matrix6;
use showhow_robot::{ArmModel, Delta, Joints, Pose, pose};

use super::wire::pose_from_wire;
use crate::twin::clock::TICK;

/// A motion must start this near to where the arm is told to be, in rad and in m.
const START_TOLERANCE: f64 = 0.005;
/// The firmware's limits divided by libfranka's, which lie a hair inside them.
const LIMIT_SLACK: f64 = 1.001;
/// The squared damping of the differential inverse kinematics.
const IK_DAMPING: f64 = 1e-5;
/// The rate at which the differential inverse kinematics closes an error, in 1/s.
const IK_GAIN: f64 = 20.0;

/// Where the arm is told to be.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub joints: Joints,
    pub velocities: Joints,
    pub accelerations: Joints,
    /// The end effector's pose, as it was last commanded.
    pub pose: Pose,
    pub twist: Delta,
    pub twist_rate: Delta,
}

impl Reference {
    /// Makes a reference that stands still at `joints`. `end_effector` is in the flange's frame.
    pub fn at_rest(model: &ArmModel, joints: &Joints, end_effector: &Pose) -> Self {
        Self {
            joints: *joints,
            velocities: Joints::zeros(),
            accelerations: Joints::zeros(),
            pose: model.frames(joints).flange * end_effector,
            twist: Delta::zeros(),
            twist_rate: Delta::zeros(),
        }
    }
}

/// The generator of one motion.
pub struct MotionGenerator {
    pub mode: MotionGeneratorMode,
    /// Whether it has had its first command.
    pub has_begun: bool,
}

impl MotionGenerator {
    /// Gives the reference one tick later, or the name of the error that the command causes.
    pub fn advance(
        &mut self,
        model: &ArmModel,
        end_effector: &Pose,
        last: &Reference,
        command: &MotionGeneratorCommand,
    ) -> Result<Reference, &'static str> {
        let is_first = !self.has_begun;
        self.has_begun = true;
        match self.mode {
            // The first position is where the trajectory starts.
            MotionGeneratorMode::JointPosition if is_first => {
                let start = Joints::from(f64s_to_f64(&command.q_c));
                check(
                    (start - last.joints).amax() < START_TOLERANCE,
                    "joint_position_motion_generator_start_pose_invalid",
                )?;
                Ok(Reference::at_rest(model, &start, end_effector))
            }
            MotionGeneratorMode::CartesianPosition if is_first => {
                let pose = pose_from_wire(&command.O_T_EE_c);
                let offset = pose::difference(&pose, &last.pose);
                check(
                    offset.amax() < START_TOLERANCE,
                    "cartesian_position_motion_generator_start_pose_invalid",
                )?;
                Ok(Reference { pose, ..*last })
            }
            MotionGeneratorMode::JointPosition => {
                let joints = Joints::from(f64s_to_f64(&command.q_c));
                follow_joint_velocities(model, end_effector, last, (joints - last.joints) / TICK)
            }
            MotionGeneratorMode::CartesianPosition => {
                let twist = pose::difference(&pose_from_wire(&command.O_T_EE_c), &last.pose) / TICK;
                follow_twist(model, end_effector, last, twist)
            }
            MotionGeneratorMode::CartesianVelocity => {
                follow_twist(model, end_effector, last, f64s_to_f64(&command.O_dP_EE_c).into())
            }
            MotionGeneratorMode::JointVelocity | MotionGeneratorMode::Idle => {
                follow_joint_velocities(
                    model,
                    end_effector,
                    last,
                    f64s_to_f64(&command.dq_c).into(),
                )
            }
        }
    }
}

/// Fails with `error` unless the command `is_sound`.
fn check(is_sound: bool, error: &'static str) -> Result<(), &'static str> {
    if is_sound { Ok(()) } else { Err(error) }
}

/// Tells whether each value is within its limit. One that is not finite is not.
fn is_within(values: &Joints, limits: impl Into<Joints>) -> bool {
    values.iter().zip(&limits.into()).all(|(value, limit)| value.abs() <= limit * LIMIT_SLACK)
}

/// Gives the reference after one tick at these joint velocities.
fn integrate(
    model: &ArmModel,
    end_effector: &Pose,
    last: &Reference,
    velocities: Joints,
) -> Reference {
    let at_rest = Reference::at_rest(model, &(last.joints + velocities * TICK), end_effector);
    Reference { velocities, accelerations: (velocities - last.velocities) / TICK, ..at_rest }
}

/// Follows joint velocities for one tick, if the motion is within the arm's limits.
fn follow_joint_velocities(
    model: &ArmModel,
    end_effector: &Pose,
    last: &Reference,
    velocities: Joints,
) -> Result<Reference, &'static str> {
    let next = integrate(model, end_effector, last, velocities);
    let jerks = (next.accelerations - last.accelerations) / TICK;
    check(
        is_within(&velocities, model.per_joint(|joint| joint.max_speed)),
        "joint_motion_generator_velocity_limits_violation",
    )?;
    check(
        is_within(&next.accelerations, fer::MAX_JOINT_ACCELERATION),
        "joint_motion_generator_velocity_discontinuity",
    )?;
    check(
        is_within(&jerks, fer::MAX_JOINT_JERK),
        "joint_motion_generator_acceleration_discontinuity",
    )?;

    // An arm that is already past the end of a range may stay there, or move back in.
    let margin = model.joint_margin(&next.joints);
    check(
        margin >= model.joint_margin(&last.joints).min(0.0),
        "joint_motion_generator_position_limits_violation",
    )?;
    Ok(next)
}

/// Follows a twist of the end effector for one tick, if the motion is within the arm's limits. The
/// elbow goes where least squares take it, and a commanded elbow is not followed.
fn follow_twist(
    model: &ArmModel,
    end_effector: &Pose,
    last: &Reference,
    twist: Delta,
) -> Result<Reference, &'static str> {
    // Check the Cartesian motion.
    let twist_rate = (twist - last.twist) / TICK;
    let is_below = |delta: &Delta, linear: f64, angular: f64| {
        pose::linear(delta).norm() <= linear * LIMIT_SLACK
            && pose::angular(delta).norm() <= angular * LIMIT_SLACK
    };
    check(
        is_below(&twist, fer::MAX_TRANSLATIONAL_VELOCITY, fer::MAX_ROTATIONAL_VELOCITY),
        "cartesian_motion_generator_velocity_limits_violation",
    )?;
    check(
        is_below(
            &twist_rate,
            fer::MAX_TRANSLATIONAL_ACCELERATION,
            fer::MAX_ROTATIONAL_ACCELERATION,
        ),
        "cartesian_motion_generator_velocity_discontinuity",
    )?;

    // Check the joint motion that follows from it.
    let velocities = differential_ik(model, end_effector, last, &twist);
    let next = integrate(model, end_effector, last, velocities);
    check(
        is_within(&velocities, model.per_joint(|joint| joint.max_speed)),
        "cartesian_motion_generator_joint_velocity_limits_violation",
    )?;
    check(
        model.joint_margin(&next.joints) >= 0.0,
        "cartesian_motion_generator_joint_position_limits_violation",
    )?;
    Ok(Reference { pose: pose::displace(&last.pose, &(twist * TICK)), twist, twist_rate, ..next })
}

/// Solves damped least squares, `dq = Jᵀ (J Jᵀ + λ² I)⁻¹ (v + k e)`, where `e` is the error that
/// the last reference has left.
fn differential_ik(
    model: &ArmModel,
    end_effector: &Pose,
    last: &Reference,
    twist: &Delta,
) -> Joints {
    let frames = model.frames(&last.joints);
    let reached = frames.flange * end_effector;
    let jacobian = frames.jacobian(&reached);
    let wanted = twist + pose::difference(&last.pose, &reached) * IK_GAIN;
    match (jacobian * jacobian.transpose() + Matrix6::identity() * IK_DAMPING).cholesky() {
        Some(factors) => jacobian.tr_mul(&factors.solve(&wanted)),
        None => Joints::zeros(),
    }
}
