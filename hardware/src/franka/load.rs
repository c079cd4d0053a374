//! The payload. The arm carries the weight that it has been told of, so a wrong one drives it up or
//! down.

use franka::FrankaResult;
use showhow_robot::{Joints, Payload};

/// A lighter load counts as none, kg.
const NO_LOAD: f64 = 0.01;
/// The most torque from outside that each joint of an untouched arm may feel, Nm. The estimate's
/// bias stays below it.
const MOST_UNBALANCE: [f64; 7] = [2.0, 2.0, 2.0, 2.0, 0.8, 0.8, 0.5];
/// The estimate is filtered and noisy, so it is averaged over this time, after as long a wait, s.
pub const WEIGHING_TIME: f64 = 0.1;

/// Tells the arm of the rig's payload.
pub fn declare(arm: &franka::Robot, payload: &Payload) -> FrankaResult<()> {
    let load = payload.inertia();
    arm.set_load(load.mass, load.centre.into(), std::array::from_fn(|at| load.tensor[at]))
}

/// Fails if another program has left the arm with a load, and the rig file does not say what is
/// right.
pub fn check_declared(state: &franka::RobotState, payload: Option<&Payload>) -> Result<(), String> {
    if payload.is_some() || state.m_load < NO_LOAD {
        return Ok(());
    }
    Err(format!(
        "the arm is set to carry a payload of {:.2} kg, and the rig file has none; give the \
         true `payload` there, or `payload = {{ mass = 0 }}` if the hand carries nothing",
        state.m_load
    ))
}

/// Fails if an arm at rest feels torques that would move it once it is soft.
pub fn check_balanced(external_torques: &Joints) -> Result<(), String> {
    let (joint, share) =
        external_torques.abs().component_div(&Joints::from(MOST_UNBALANCE)).argmax();
    if share <= 1.0 {
        return Ok(());
    }
    Err(format!(
        "joint {} feels {:.1} Nm from outside, which would move the arm; let go of it and free \
         it of any contact or load, or else correct the rig file's `payload` and the end effector \
         in Desk",
        joint + 1,
        external_torques[joint].abs()
    ))
}
