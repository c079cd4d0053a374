//! A person's hand on link 7, above any wrist sensor: a spring and a damper to an anchor that the
//! operator moves.

use showhow_robot::{Delta, Frames, Joints, Pose, Wrench, pose};
use showhow_scenarios::OperatorProfile;

/// The lever that turns the force at which the hand yields into the torque at which the wrist does,
/// in m.
const WRIST_LEVER: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct GuidingHand {
    /// The spring's linear stiffness, in N/m.
    linear_stiffness: f64,
    /// The spring's angular stiffness, in Nm/rad.
    angular_stiffness: f64,
    /// The damping divided by the stiffness, in s.
    damping_time: f64,
    /// The force at which the hand yields, in N.
    max_force: f64,
    /// Where the operator means the tool to be.
    anchor: Pose,
    pub anchor_velocity: Delta,
    /// The work done so far, in J. Braking counts as work.
    pub work: f64,
}

impl GuidingHand {
    pub fn new(profile: &OperatorProfile, tool: Pose) -> Self {
        Self {
            linear_stiffness: profile.hand_stiffness,
            angular_stiffness: profile.wrist_stiffness,
            damping_time: profile.hand_damping_time,
            max_force: profile.hand_force,
            anchor: tool,
            anchor_velocity: Delta::zeros(),
            work: 0.0,
        }
    }

    /// Advances by `period`, and gives the wrench on the arm about the tool centre point.
    pub fn step(&mut self, frames: &Frames, joint_velocities: &Joints, period: f64) -> Wrench {
        // Move the anchor. The hand feels resistance at once and yields, which caps the stretch.
        let moved_anchor = pose::displace(&self.anchor, &(self.anchor_velocity * period));
        let stretch = pose::cap(
            &pose::difference(&moved_anchor, &frames.tool),
            self.max_force / self.linear_stiffness,
            self.max_force * WRIST_LEVER / self.angular_stiffness,
        );
        self.anchor = pose::displace(&frames.tool, &stretch);

        // Fold the damper into the spring: F = k (x + T ẋ).
        let tool_velocity = frames.jacobian(&frames.tool) * joint_velocities;
        let lead = stretch + (self.anchor_velocity - tool_velocity) * self.damping_time;

        // The spring acts at the flange, where the hand is.
        let tool = frames.tool.translation.vector;
        let flange = frames.flange.translation.vector;
        let lead_at_flange = pose::linear(&lead) + pose::angular(&lead).cross(&(flange - tool));
        let force = lead_at_flange * self.linear_stiffness;
        let torque = pose::angular(&lead) * self.angular_stiffness;
        let wrench = pose::shift_wrench(&pose::join(force, torque), &flange, &tool);

        self.work += wrench.dot(&tool_velocity).abs() * period;
        wrench
    }
}
