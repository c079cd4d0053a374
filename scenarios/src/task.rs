//! What counts as progress, and the plan that the simulated operator follows.

use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};
use showhow_robot::{Gripper, Pose};

use crate::scene::yes;

/// A statement about the scene. A bound that is left out does not apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    /// The origin of `body` lies `within` metres of the point `at` in the frame of `of`.
    Near {
        /// The tool centre point if left out.
        body: Option<String>,
        /// The reference body.
        of: String,
        /// In that body's frame.
        #[serde(default)]
        at: Vector3<f64>,
        /// m.
        within: f64,
    },
    /// Both fingers press on the body.
    Grasped(String),
    /// No part of the arm touches the body.
    Released(String),
    /// The body hardly moves.
    Still(String),
    /// The position of the body's joint, in m or rad.
    Joint(Bounds),
    /// The height of the body's origin above the robot's base, m.
    Height(Bounds),
    /// The angle between the body's z axis and the vertical, in degrees.
    TiltDeg(Bounds),
}

/// A range for one figure of a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    /// The body.
    pub body: String,
    /// The lowest value that passes.
    pub min: Option<f64>,
    /// The highest value that passes.
    pub max: Option<f64>,
}

impl Bounds {
    /// Whether `value` passes.
    pub fn admit(&self, value: f64) -> bool {
        self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max)
    }
}

impl Check {
    pub(crate) fn bodies(&self) -> Vec<&String> {
        match self {
            Self::Near { body, of, .. } => body.iter().chain([of]).collect(),
            Self::Grasped(body) | Self::Released(body) | Self::Still(body) => vec![body],
            Self::Joint(bounds) | Self::Height(bounds) | Self::TiltDeg(bounds) => {
                vec![&bounds.body]
            }
        }
    }
}

/// One step toward success. Stages are reached in order, and stay reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// For reports.
    pub name: String,
    /// All must be true at once.
    pub when: Vec<Check>,
    /// For this many seconds.
    #[serde(default)]
    pub hold: f64,
}

/// A pose for the tool, given relative to a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    /// The reference body.
    pub body: String,
    /// From that body's origin.
    #[serde(default)]
    pub position: Vector3<f64>,
    /// The direction in which the fingers point.
    pub approach: Vector3<f64>,
    /// The hand's y axis, along which the fingers slide.
    pub fingers: Vector3<f64>,
    /// False keeps the base frame's axes, which suits round objects.
    #[serde(default = "yes")]
    pub turn_with_body: bool,
    /// A held body whose origin goes to the position, in place of the tool centre point.
    pub carry: Option<String>,
}

impl Goal {
    /// In the base frame, given the reference body's pose.
    pub fn pose(&self, body: &Pose) -> Pose {
        let z = self.approach.normalize();
        let x = self.fingers.cross(&z).normalize();
        let rotation =
            Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[x, z.cross(&x), z]));
        let axes = if self.turn_with_body { body.rotation } else { UnitQuaternion::identity() };
        Pose::from_parts(body.translation, axes)
            * Pose::from_parts(self.position.into(), rotation.into())
    }
}

/// One step of the operator's plan: a move, then a gripper command, then a pause. Each may be left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// Where the tool goes.
    pub move_to: Option<Goal>,
    /// How near it must look, m.
    pub tolerance: f64,
    /// How well aligned it must look.
    pub tolerance_deg: f64,
    /// False passes through the goal without coming to rest, and does not wait for the fingers.
    pub stop: bool,
    /// If given, the move ends when these are true, and not on arrival.
    pub until: Vec<Check>,
    /// Given once the move is over.
    pub gripper: Option<Gripper>,
    /// s.
    pub pause: f64,
}

impl Default for Step {
    fn default() -> Self {
        Self {
            move_to: None,
            tolerance: 0.01,
            tolerance_deg: 6.0,
            stop: true,
            until: Vec::new(),
            gripper: None,
            pause: 0.0,
        }
    }
}
