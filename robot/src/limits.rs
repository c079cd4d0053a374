//! Bounds that every command is held to.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use crate::{Pose, pose};

/// Rounding that [`SafetyLimits::allows`] forgives, in m and rad.
const SLACK: f64 = 1e-5;
/// Further outside the workspace than inverse kinematics leaves a target on its edge, m.
const CLEARLY_OUTSIDE: f64 = 5e-4;

/// Where the tool may be sent, and how hard and fast.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SafetyLimits {
    /// The lowest corner of the box that holds every target.
    pub workspace_min: Vector3<f64>,
    /// Its highest corner.
    pub workspace_max: Vector3<f64>,
    /// Distance from the measured pose to a target, m. With the stiffness, it bounds the force.
    pub max_offset: f64,
    /// Angle from the measured pose to a target, rad.
    pub max_turn: f64,
    /// Share of each joint's rated speed that targets may use.
    pub speed_share: f64,
    /// Distance that targets keep from the ends of each joint's range, rad.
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
    /// From the nearest point of the workspace to `pose`; zero inside it.
    pub fn excursion(&self, pose: &Pose) -> Vector3<f64> {
        let position = pose.translation.vector;
        position - position.sup(&self.workspace_min).inf(&self.workspace_max)
    }

    /// The same limits with a workspace that reaches out to `pose`, if that is clearly outside.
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

    /// `target` brought into the workspace, then within reach of `measured`.
    pub fn clamp(&self, target: &Pose, measured: &Pose) -> Pose {
        let position = target.translation.vector.sup(&self.workspace_min).inf(&self.workspace_max);
        let offset =
            pose::difference(&Pose::from_parts(position.into(), target.rotation), measured);
        pose::displace(measured, &pose::cap(&offset, self.max_offset, self.max_turn))
    }

    /// Whether `target` is within reach of `measured`, and no further outside the workspace than it.
    pub fn allows(&self, target: &Pose, measured: &Pose) -> bool {
        let offset = pose::difference(target, measured);
        pose::linear(&offset).norm() <= self.max_offset + SLACK
            && pose::angular(&offset).norm() <= self.max_turn + SLACK
            && self.excursion(target).norm() <= self.excursion(measured).norm() + SLACK
    }
}
