//! Bodies, their shapes and their joints.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use showhow_robot::pose::placement;
use showhow_robot::{Inertia, Joints, Pose};

use crate::MeshSource;

/// A solid, centred on its own origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Geometry {
    /// Full lengths along x, y and z.
    Box(Vector3<f64>),
    /// The radius.
    Sphere(f64),
    /// Along z.
    Cylinder {
        /// m.
        radius: f64,
        /// m.
        height: f64,
    },
    /// Along z.
    Capsule {
        /// m.
        radius: f64,
        /// Between the centres of its two ends.
        height: f64,
    },
    /// From an STL, OBJ or glTF file.
    Mesh(MeshSource),
}

/// One part of a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// The solid.
    pub geometry: Geometry,
    /// In the body's frame.
    #[serde(default)]
    pub position: Vector3<f64>,
    /// See [`placement`].
    #[serde(default)]
    pub rotation_deg: Vector3<f64>,
    /// Red, green and blue.
    #[serde(default = "grey")]
    pub color: [u8; 3],
    /// Coulomb's coefficient. A contact uses the mean of its two shapes'.
    #[serde(default = "usual_friction")]
    pub friction: f64,
    /// False for decoration.
    #[serde(default = "yes")]
    pub collides: bool,
}

fn grey() -> [u8; 3] {
    [170; 3]
}

pub(crate) fn usual_friction() -> f64 {
    0.6
}

pub(crate) fn yes() -> bool {
    true
}

impl Shape {
    /// A colliding shape with the default colour and friction.
    pub fn new(geometry: Geometry, position: Vector3<f64>, rotation_deg: Vector3<f64>) -> Self {
        Self {
            geometry,
            position,
            rotation_deg,
            color: grey(),
            friction: usual_friction(),
            collides: true,
        }
    }

    /// In the body's frame.
    pub fn pose(&self) -> Pose {
        placement(self.position, self.rotation_deg)
    }
}

/// How a joint moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JointKind {
    /// Along its axis, in m and N.
    Slide,
    /// About its axis, in rad and Nm.
    Hinge,
}

/// A passive joint at a body's origin. It starts at zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    /// How it moves.
    pub kind: JointKind,
    /// In the body's frame.
    pub axis: Vector3<f64>,
    /// Its end stops, if it has any.
    pub range: Option<[f64; 2]>,
    /// Dry friction.
    #[serde(default)]
    pub friction: f64,
    /// Viscous friction.
    #[serde(default)]
    pub damping: f64,
    /// A spring that pulls toward lower values.
    #[serde(default)]
    pub stiffness: f64,
    /// That spring's force at zero.
    #[serde(default)]
    pub preload: f64,
}

/// A rigid body. With no parent it is free if it has a mass, and fixed if not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    /// What checks and plans call it.
    pub name: String,
    /// An earlier body that carries it.
    pub parent: Option<String>,
    /// Bolted to the hand, and placed in the frame of the tool centre point. The arm carries its weight.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_tool: bool,
    /// In the parent's frame, or else the robot's base frame.
    #[serde(default)]
    pub position: Vector3<f64>,
    /// See [`placement`].
    #[serde(default)]
    pub rotation_deg: Vector3<f64>,
    /// kg, spread evenly through the colliding shapes.
    pub mass: Option<f64>,
    /// Replaces that even spread.
    pub inertia: Option<Inertia>,
    /// To the parent. Without one it is bolted on.
    pub joint: Option<Joint>,
    /// Its parts.
    #[serde(default, rename = "shape")]
    pub shapes: Vec<Shape>,
}

impl Body {
    /// In the parent's frame, or else the base frame.
    pub fn pose(&self) -> Pose {
        placement(self.position, self.rotation_deg)
    }
}

/// Where everything in a scene is: enough to draw it.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneState {
    /// The arm's.
    pub joints: Joints,
    /// The opening between the fingers.
    pub gripper_width: f64,
    /// Each body of the scenario, in the base frame.
    pub bodies: Vec<Pose>,
}
