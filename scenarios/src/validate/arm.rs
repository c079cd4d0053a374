//! Checks a scenario's `[arm]` table.

use showhow_base::checks::within;
use showhow_robot::{Gains, SafetyLimits};

use super::rules::{MAX_LENGTH, Validity, each_within, ensure};
use crate::arm_settings::Arm;

pub(super) fn validate_arm(arm: &Arm) -> Validity {
    // Check each setting on its own.
    let model = arm.robot_model();
    for (index, (joint, &angle)) in model.joints.iter().zip(&arm.home).enumerate() {
        let [min, max] = joint.range;
        within(format_args!("joint {} of `home`", index + 1), angle, min..=max)?;
    }
    validate_gains(&arm.gains)?;
    within("`collision_force`", arm.collision_force, 1.0..=100.0)?;
    validate_limits(&arm.limits)?;

    // Every episode must start inside the workspace.
    let tool = model.frames(&arm.home).tool;
    let is_inside = arm.limits.excursion(&tool).norm() == 0.0;
    ensure(is_inside, "at `home` the tool is outside the workspace")
}

fn validate_gains(gains: &Gains) -> Validity {
    each_within("cartesian_stiffness", &gains.cartesian_stiffness, 0.0, 5000.0)?;
    each_within("cartesian_damping", &gains.cartesian_damping, 0.0, 300.0)?;
    each_within("joint_stiffness", gains.joint_stiffness.as_slice(), 0.1, 1000.0)?;
    each_within("joint_damping", gains.joint_damping.as_slice(), 0.0, 50.0)?;
    within("`velocity_feed_forward`", gains.velocity_feed_forward, 0.0..=1.0)?;
    within("`friction_feed_forward`", gains.friction_feed_forward, 0.0..=1.0)
}

fn validate_limits(limits: &SafetyLimits) -> Validity {
    within("`max_offset`", limits.max_offset, 0.001..=0.2)?;
    within("`max_turn`", limits.max_turn, 0.01..=1.0)?;
    within("`speed_share`", limits.speed_share, 0.01..=0.9)?;
    within("`joint_margin`", limits.joint_margin, 0.01..=0.5)?;
    let corners = [limits.workspace_min.as_slice(), limits.workspace_max.as_slice()].concat();
    each_within("workspace_min` or `workspace_max", &corners, -MAX_LENGTH, MAX_LENGTH)
}
