//! Turns a pose target into a joint target within every limit. It runs once for each action, and
//! never allocates.

use crate::command::Motion;
use crate::error::RobotError;
use crate::model::Joints;
use crate::pose::{self, Pose};
use crate::setup::Setup;

/// The shares of the way from the measured joints to a solution that are tried, in this order.
const BACK_OFF_SHARES: [f64; 8] = [1.0, 0.99, 0.95, 0.9, 0.8, 0.6, 0.4, 0.2];

impl Setup {
    /// Gives the motion that will be applied, and its joint target unless a hand guides the arm.
    /// `from` is the last joint target, and `joints` are measured.
    pub fn plan(
        &self,
        motion: Motion,
        from: &Joints,
        joints: &Joints,
    ) -> Result<(Motion, Option<Joints>), RobotError> {
        let Motion::Target(target) = motion else { return Ok((Motion::Guide, None)) };
        if !pose::is_valid(&target) {
            return Err(RobotError::InvalidTarget);
        }
        let goal = self.joint_target(&target, from, joints);
        let applied = Motion::Target(self.model.frames(&goal).tool);
        Ok((applied, Some(goal)))
    }

    /// Gives the joint target that comes nearest to `target` within the limits.
    fn joint_target(&self, target: &Pose, from: &Joints, joints: &Joints) -> Joints {
        let Setup { model, limits, .. } = self;
        let measured = model.frames(joints).tool;

        // Clamp the pose. A tool that starts outside the workspace may stay there, since a forced
        // retreat would jolt the arm.
        let last_target = model.frames(from).tool;
        let reachable = limits.widened_to(&last_target).clamp(target, &measured);

        // Solve within the joints' ranges and speeds. A joint that starts nearer to an end than the
        // margin may stay there too.
        let lower = model.lower_limits().add_scalar(limits.joint_margin).inf(from);
        let upper = model.upper_limits().add_scalar(-limits.joint_margin).sup(from);
        let solution = model.solve(&reachable, from, &lower, &upper);
        let solution = self.clamp_speed(&solution, from, joints);

        // A solution that fell short of its target can break a limit, so it gives way toward the
        // measured joints.
        for share in BACK_OFF_SHARES {
            let candidate = joints.lerp(&solution, share);
            if limits.allows(&model.frames(&candidate).tool, &measured) {
                return candidate;
            }
        }
        *joints
    }

    /// Shortens the step from `from` to `goal` until no joint is too fast.
    ///
    /// All joints slow down alike, which keeps the direction. To bound each on its own would send
    /// the others back and forth to make up for it.
    fn clamp_speed(&self, goal: &Joints, from: &Joints, joints: &Joints) -> Joints {
        // Find how far each joint may go in one action period, in each direction.
        let reach = |speeds: Joints| speeds * self.limits.speed_share * self.action_period;
        let [back, ahead] = self.model.top_speeds(from).map(reach);

        // A target may always fall back to where the arm is, since that only takes force away.
        let back = back.sup(&(from - joints));
        let ahead = ahead.sup(&(joints - from));

        // Take the share of the step that the most limited joint allows.
        let step = goal - from;
        let mut share = 1.0_f64;
        for i in (0..7).filter(|&i| step[i] != 0.0) {
            let allowed = if step[i] < 0.0 { -back[i] } else { ahead[i] };
            share = share.min(allowed / step[i]);
        }
        if share == 1.0 { *goal } else { from + step * share }
    }
}
