//! Bounds that every command is held to.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use crate::pose::{self, Pose};

/// The rounding that [`SafetyLimits::allows`] forgives, in m and rad.
const SLACK: f64 = 1e-5;
/// A distance outside the workspace, in m, that is more than inverse kinematics leaves when a
/// target is on the edge.
const CLEARLY_OUTSIDE: f64 = 5e-4;

/// Where the tool may be sent, and how hard and fast.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SafetyLimits {
    /// The lowest corner of the box that holds every target.
    pub workspace_min: Vector3<f64>,
    /// The highest corner of the box that holds every target.
    pub workspace_max: Vector3<f64>,
    /// The greatest distance from the measured pose to a target, in m. With the stiffness, it
    /// bounds the force.
    pub max_offset: f64,
    /// The greatest angle from the measured pose to a target, in rad.
    pub max_turn: f64,
    /// The share of each joint's rated speed that targets may use.
    pub speed_share: f64,
    /// The distance that targets keep from the ends of each joint's range, in rad.
    pub joint_margin: f64,
}

impl Default for SafetyLimits {
    fn default() -> Self {
        Self {
            workspace_min: Vector3::new(0.15, -0.6, 0.0),
            workspace_max: Vector3::new(0.85, 0.6, 0.8),
            max_offset: 0.075,
            max_turn: 0.3,
            speed_share: 0.85,
            joint_margin: 0.05,
        }
    }
}

impl SafetyLimits {
    /// Gives the vector from the nearest point of the workspace to `pose`. It is zero inside.
    pub fn excursion(&self, pose: &Pose) -> Vector3<f64> {
        let position = pose.translation.vector;
        position - self.clamp_to_workspace(&position)
    }

    /// Gives the point of the workspace that is nearest to `position`.
    fn clamp_to_workspace(&self, position: &Vector3<f64>) -> Vector3<f64> {
        position.sup(&self.workspace_min).inf(&self.workspace_max)
    }

    /// Gives these limits with a workspace that reaches out to `pose`, if that is clearly outside.
    pub(crate) fn widened_to(&self, pose: &Pose) -> Self {
        if self.excursion(pose).norm() < CLEARLY_OUTSIDE {
            return *self;
        }
        let position = pose.translation.vector;
        Self {
            workspace_min: self.workspace_min.inf(&position),
            workspace_max: self.workspace_max.sup(&position),
            ..*self
        }
    }

    /// Brings `target` into the workspace, then within reach of `measured`.
    pub fn clamp(&self, target: &Pose, measured: &Pose) -> Pose {
        let position = self.clamp_to_workspace(&target.translation.vector);
        let inside = Pose::from_parts(position.into(), target.rotation);
        let offset = pose::difference(&inside, measured);
        pose::displace(measured, &pose::cap(&offset, self.max_offset, self.max_turn))
    }

    /// Tells whether `target` is within reach of `measured`, and no further outside the workspace.
    pub fn allows(&self, target: &Pose, measured: &Pose) -> bool {
        let offset = pose::difference(target, measured);
        pose::linear(&offset).norm() <= self.max_offset + SLACK
            && pose::angular(&offset).norm() <= self.max_turn + SLACK
            && self.excursion(target).norm() <= self.excursion(measured).norm() + SLACK
    }
}
