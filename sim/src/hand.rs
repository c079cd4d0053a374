//! A person's hand on link 7, above any wrist sensor: a spring and a damper to an anchor that the operator moves.

use showhow_robot::{Delta, Frames, Joints, Pose, Wrench, pose};
use showhow_scenarios::OperatorProfile;

/// Turns the force at which the hand yields into the torque at which the wrist does, m.
const WRIST_LEVER: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct GuidingHand {
    /// Linear, then angular.
    stiffness: [f64; 2],
    damping_time: f64,
    max_force: f64,
    /// Where the operator means the tool to be.
    anchor: Pose,
    /// The anchor's.
    pub velocity: Delta,
    /// J, with braking counted as work.
    pub work: f64,
}

impl GuidingHand {
    pub fn new(profile: &OperatorProfile, tool: Pose) -> Self {
        let (stiffness, damping_time) =
            ([profile.hand_stiffness, profile.wrist_stiffness], profile.hand_damping_time);
        Self {
            stiffness,
            damping_time,
            max_force: profile.hand_force,
            anchor: tool,
            velocity: Delta::zeros(),
            work: 0.0,
        }
    }

    /// Advances by `period`, and returns the wrench on the arm about the tool centre point.
    pub fn step(&mut self, frames: &Frames, joint_speeds: &Joints, period: f64) -> Wrench {
        // The hand feels resistance at once, and yields to it.
        let [linear, angular] = self.stiffness;
        let stretch = pose::difference(
            &pose::displace(&self.anchor, &(self.velocity * period)),
            &frames.tool,
        );
        let stretch =
            pose::cap(&stretch, self.max_force / linear, self.max_force * WRIST_LEVER / angular);
        self.anchor = pose::displace(&frames.tool, &stretch);

        // The spring acts at the flange, where the hand is.
        let (tool, flange) = (frames.tool.translation.vector, frames.flange.translation.vector);
        let velocity = frames.jacobian(&frames.tool) * joint_speeds;
        let lead = stretch + (self.velocity - velocity) * self.damping_time;
        let lead_at_flange = pose::linear(&lead) + pose::angular(&lead).cross(&(flange - tool));
        let wrench = pose::shift_wrench(
            &pose::join(lead_at_flange * linear, pose::angular(&lead) * angular),
            &flange,
            &tool,
        );
        self.work += wrench.dot(&velocity).abs() * period;
        wrench
    }
}
