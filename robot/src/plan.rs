//! From a pose target to a joint target within every limit. It runs once for each action, and never allocates.

use crate::{Joints, Motion, Pose, RobotError, Setup, pose};

impl Setup {
    /// The motion that will be applied, and its joint target unless a hand guides the arm. `from` is the last joint
    /// target, and `joints` are measured.
    pub fn plan(&self, motion: Motion, from: &Joints, joints: &Joints) -> Result<(Motion, Option<Joints>), RobotError> {
        let Motion::Target(target) = motion else { return Ok((Motion::Guide, None)) };
        if !pose::is_valid(&target) {
            return Err(RobotError::InvalidTarget);
        }
        let goal = self.joint_target(&target, from, joints);
        Ok((Motion::Target(self.model.frames(&goal).tool), Some(goal)))
    }

    fn joint_target(&self, target: &Pose, from: &Joints, joints: &Joints) -> Joints {
        let Setup { model, limits, action_period, .. } = self;
        let measured = model.frames(joints).tool;
        let [back, ahead] = model.top_speeds(from).map(|speeds| speeds * limits.speed_share * *action_period);
        let inside = |joints: Joints| joints - model.limit_intrusion(&joints, limits.joint_margin);
        let (lower, upper) = (inside(from - back), inside(from + ahead));
        let solution = model.solve(&limits.restrain(target, &measured), from, &lower, &upper);

        // A solution that fell short of its target can break a limit, so it gives way toward the measured joints.
        [1.0, 0.99, 0.95, 0.9, 0.8, 0.6, 0.4, 0.2]
            .into_iter()
            .map(|share| joints.lerp(&solution, share))
            .find(|candidate| limits.allows(&model.frames(candidate).tool, &measured))
            .unwrap_or(*joints)
    }
}
