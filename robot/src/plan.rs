//! From a pose target to a joint target within every limit. It runs once for each action, and never allocates.

use crate::{Joints, Motion, Pose, RobotError, Setup, pose};

impl Setup {
    /// The motion that will be applied, and its joint target unless a hand guides the arm. `from` is the last joint
    /// target, and `joints` are measured.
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
        Ok((Motion::Target(self.model.frames(&goal).tool), Some(goal)))
    }

    fn joint_target(&self, target: &Pose, from: &Joints, joints: &Joints) -> Joints {
        let Setup { model, limits, .. } = self;
        let measured = model.frames(joints).tool;

        // Solve within the joints' ranges. A joint that starts nearer to an end than the margin may stay there, and a
        // tool that starts outside the workspace may too, since a forced retreat would jolt the arm.
        let [lower, upper] = [0, 1].map(|end| model.per_joint(|joint| joint.range[end]));
        let lower = lower.add_scalar(limits.joint_margin).inf(from);
        let upper = upper.add_scalar(-limits.joint_margin).sup(from);
        let reachable = limits.widened_to(&model.frames(from).tool).clamp(target, &measured);
        let solution =
            self.within_speed(&model.solve(&reachable, from, &lower, &upper), from, joints);

        // A solution that fell short of its target can break a limit, so it gives way toward the measured joints.
        [1.0, 0.99, 0.95, 0.9, 0.8, 0.6, 0.4, 0.2]
            .into_iter()
            .map(|share| joints.lerp(&solution, share))
            .find(|candidate| limits.allows(&model.frames(candidate).tool, &measured))
            .unwrap_or(*joints)
    }

    /// Shortens the step from `from` to `goal` until no joint is too fast. All joints slow down alike, which keeps the
    /// direction. To bound each on its own would send the others back and forth to make up for it.
    fn within_speed(&self, goal: &Joints, from: &Joints, joints: &Joints) -> Joints {
        let [back, ahead] = self
            .model
            .top_speeds(from)
            .map(|speeds| speeds * self.limits.speed_share * self.action_period);

        // A target may always fall back to where the arm is, since that only takes force away.
        let (back, ahead) = (back.sup(&(from - joints)), ahead.sup(&(joints - from)));
        let step = goal - from;
        let shares = (0..7)
            .filter(|&i| step[i] != 0.0)
            .map(|i| if step[i] < 0.0 { -back[i] } else { ahead[i] } / step[i]);
        match shares.fold(1.0, f64::min) {
            1.0 => *goal,
            share => from + step * share,
        }
    }
}
