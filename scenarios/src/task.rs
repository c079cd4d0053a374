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
        /// The body that must be near. If it is left out, the tool centre point is taken.
        body: Option<String>,
        /// The reference body.
        of: String,
        /// The point, in the reference body's frame.
        #[serde(default)]
        at: Vector3<f64>,
        /// The greatest distance that passes, in m.
        within: f64,
    },
    /// Both fingers press on the body.
    Grasped(String),
    /// No part of the arm touches the body.
    Released(String),
    /// The body hardly moves.
    Still(String),
    /// The position of the body's joint is within bounds, in m or rad.
    Joint(Bounds),
    /// The height of the body's origin above the robot's base is within bounds, in m.
    Height(Bounds),
    /// The angle between the body's z axis and the vertical is within bounds, in degrees.
    TiltDeg(Bounds),
}

/// A range for one figure of a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    /// The name of the body.
    pub body: String,
    /// The lowest value that passes.
    pub min: Option<f64>,
    /// The highest value that passes.
    pub max: Option<f64>,
}

impl Bounds {
    /// Tells whether `value` passes.
    pub fn admit(&self, value: f64) -> bool {
        self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max)
    }
}

impl Check {
    /// Lists the names of the bodies that the check speaks of.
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
    /// The stage's name in reports.
    pub name: String,
    /// The checks that must all be true at once.
    pub when: Vec<Check>,
    /// How long the checks must stay true, in s.
    #[serde(default)]
    pub hold: f64,
}

/// A pose for the tool, given relative to a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    /// The reference body.
    pub body: String,
    /// The position from the reference body's origin, in m.
    #[serde(default)]
    pub position: Vector3<f64>,
    /// The direction in which the fingers point.
    pub approach: Vector3<f64>,
    /// The hand's y axis, along which the fingers slide.
    pub fingers: Vector3<f64>,
    /// Whether the goal turns with the body. If not it keeps the base frame's axes, which suits
    /// round objects.
    #[serde(default = "yes")]
    pub turn_with_body: bool,
    /// A held body whose origin goes to the position, in place of the tool centre point.
    pub carry: Option<String>,
}

impl Goal {
    /// Gives the goal in the base frame, from the reference body's pose.
    pub fn pose(&self, body: &Pose) -> Pose {
        // Point the tool's z axis along the approach, and its y axis toward `fingers`.
        let z = self.approach.normalize();
        let x = self.fingers.cross(&z).normalize();
        let y = z.cross(&x);
        let rotation = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[x, y, z]));
        let tool_in_reference = Pose::from_parts(self.position.into(), rotation.into());

        // The reference frame stands at the body, with the body's axes or the base's.
        let axes = if self.turn_with_body { body.rotation } else { UnitQuaternion::identity() };
        Pose::from_parts(body.translation, axes) * tool_in_reference
    }
}

/// One step of the operator's plan: a move, then a gripper command, then a pause. Each may be left
/// out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// Where the tool goes.
    pub move_to: Option<Goal>,
    /// How near to the goal the tool must look, in m.
    pub tolerance: f64,
    /// How well aligned with the goal the tool must look, in degrees.
    pub tolerance_deg: f64,
    /// Whether the tool comes to rest at the goal. If not it passes through, and does not wait for
    /// the fingers.
    pub stop: bool,
    /// The checks that end the move once they are true. With none, the move ends on arrival.
    pub until: Vec<Check>,
    /// The gripper command that is given once the move is over.
    pub gripper: Option<Gripper>,
    /// The wait at the end of the step, in s.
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
