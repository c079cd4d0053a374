//! Bodies, their shapes and their joints.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use showhow_robot::pose::placement;
use showhow_robot::{Inertia, Joints, Pose};

use crate::mesh::MeshSource;

/// A solid, centred on its own origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Geometry {
    /// A box, with its full lengths along x, y and z, in m.
    Box(Vector3<f64>),
    /// A sphere, with its radius in m.
    Sphere(f64),
    /// A cylinder along z.
    Cylinder {
        /// The radius, in m.
        radius: f64,
        /// The full length, in m.
        height: f64,
    },
    /// A capsule along z.
    Capsule {
        /// The radius, in m.
        radius: f64,
        /// The distance between the centres of its two ends, in m.
        height: f64,
    },
    /// A mesh from an STL, OBJ or glTF file.
    Mesh(MeshSource),
}

/// One part of a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// The kind and the size of the solid.
    pub geometry: Geometry,
    /// The position in the body's frame, in m.
    #[serde(default)]
    pub position: Vector3<f64>,
    /// The roll, pitch and yaw in the body's frame, as [`placement`] takes them.
    #[serde(default)]
    pub rotation_deg: Vector3<f64>,
    /// The colour, as red, green and blue.
    #[serde(default = "grey")]
    pub color: [u8; 3],
    /// Coulomb's coefficient of friction. A contact uses the mean of its two shapes'.
    #[serde(default = "default_friction")]
    pub friction: f64,
    /// Whether the shape collides. Decoration does not.
    #[serde(default = "yes")]
    pub collides: bool,
}

fn grey() -> [u8; 3] {
    [170; 3]
}

pub(crate) fn default_friction() -> f64 {
    0.6
}

pub(crate) fn yes() -> bool {
    true
}

impl Shape {
    /// Makes a colliding shape with the default colour and friction.
    pub fn new(geometry: Geometry, position: Vector3<f64>, rotation_deg: Vector3<f64>) -> Self {
        Self {
            geometry,
            position,
            rotation_deg,
            color: grey(),
            friction: default_friction(),
            collides: true,
        }
    }

    /// Gives the pose in the body's frame.
    pub fn pose(&self) -> Pose {
        placement(self.position, self.rotation_deg)
    }
}

/// How a joint moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JointKind {
    /// The joint slides along its axis. Its figures are in m and N.
    Slide,
    /// The joint turns about its axis. Its figures are in rad and Nm.
    Hinge,
}

/// A passive joint at a body's origin. It starts at zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    /// Whether the joint slides or turns.
    pub kind: JointKind,
    /// The axis, in the body's frame.
    pub axis: Vector3<f64>,
    /// The two end stops, if there are any.
    pub range: Option<[f64; 2]>,
    /// The dry friction, in N or Nm.
    #[serde(default)]
    pub friction: f64,
    /// The viscous friction, in N s/m or Nm s/rad.
    #[serde(default)]
    pub damping: f64,
    /// The stiffness of a spring that pulls toward lower values, in N/m or Nm/rad.
    #[serde(default)]
    pub stiffness: f64,
    /// The spring's pull when the joint is at zero, in N or Nm.
    #[serde(default)]
    pub preload: f64,
}

/// A rigid body. With no parent it is free if it has a mass, and fixed if not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    /// The name that checks and plans call the body by.
    pub name: String,
    /// The name of an earlier body that carries this one.
    pub parent: Option<String>,
    /// Whether the body is bolted to the hand, and placed in the frame of the tool centre point.
    /// The arm then carries its weight.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_tool: bool,
    /// The position in the parent's frame, or else the robot's base frame, in m.
    #[serde(default)]
    pub position: Vector3<f64>,
    /// The roll, pitch and yaw, as [`placement`] takes them.
    #[serde(default)]
    pub rotation_deg: Vector3<f64>,
    /// The mass, in kg. It is spread evenly through the colliding shapes.
    pub mass: Option<f64>,
    /// The inertia, if the mass is not to be spread evenly.
    pub inertia: Option<Inertia>,
    /// The joint to the parent. Without one the body is bolted on.
    pub joint: Option<Joint>,
    /// The solids that the body is made of.
    #[serde(default, rename = "shape")]
    pub shapes: Vec<Shape>,
}

impl Body {
    /// Gives the pose in the parent's frame, or else the base frame.
    pub fn pose(&self) -> Pose {
        placement(self.position, self.rotation_deg)
    }
}

/// Where everything in a scene is: enough to draw it.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneState {
    /// The arm's joint angles, in rad.
    pub joints: Joints,
    /// The opening between the fingers, in m.
    pub gripper_width: f64,
    /// The pose of each body of the scenario, in the base frame.
    pub bodies: Vec<Pose>,
}
