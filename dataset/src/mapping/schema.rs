//! The tables and keys of a mapping file.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use showhow_base::choice;
use showhow_robot::Pose;
use showhow_robot::pose::placement;

use crate::rotation::RotationForm;

/// A column, by its name or by its place from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a column's name or its number")]
pub enum Column {
    /// The column's name, as `meta/info.json` has it.
    Name(String),
    /// The column's index, from 0.
    Place(usize),
}

impl Column {
    /// Finds its index among a feature's columns.
    pub(crate) fn index_among(&self, names: &[String]) -> Option<usize> {
        match self {
            Self::Name(name) => names.iter().position(|other| other == name),
            Self::Place(index) => (*index < names.len()).then_some(*index),
        }
    }
}

choice! {
    /// The unit of a length or an angle.
    Unit {
        /// Metres.
        M,
        /// Centimetres.
        Cm,
        /// Millimetres.
        Mm,
        /// Radians.
        Rad,
        /// Degrees.
        Deg,
    }
}

impl Unit {
    /// Gives the unit's size in metres or radians.
    pub fn size(self) -> f64 {
        match self {
            Self::M | Self::Rad => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::Deg => 1f64.to_radians(),
        }
    }

    /// Tells whether it measures an angle.
    pub fn is_angle(self) -> bool {
        matches!(self, Self::Rad | Self::Deg)
    }
}

/// Some columns of one feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// The feature that holds them. Left out, it is `observation.state` for the state and `action`
    /// for the action.
    pub feature: Option<String>,
    /// The columns, in order.
    pub columns: Vec<Column>,
    /// The unit of lengths and angles.
    pub unit: Option<Unit>,
    /// The form of a rotation.
    pub form: Option<RotationForm>,
    /// What a stored 1 is in that unit, for normalised actions.
    pub scale: Option<f64>,
}

/// The gripper's column and polarity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GripperColumn {
    /// The feature that holds it, with the same default as [`Columns::feature`].
    pub feature: Option<String>,
    /// The gripper's column in that feature.
    pub column: Column,
    /// The column's value when the gripper is wide open.
    pub open: f64,
    /// The column's value when the gripper is shut.
    pub closed: f64,
}

choice! {
    /// What an action's numbers are.
    ActionKind {
        /// The target itself.
        Absolute,
        /// The way from the measured state to the target.
        Delta,
        /// The speed towards the target, as a delta for each second.
        Velocity,
        /// There are none, and the next frame's state is the target.
        NextState,
    }
}

choice! {
    /// The axes along which a delta or a velocity is given.
    Axes {
        /// The axes of the frame that the poses are in.
        World,
        /// The tool's own axes.
        Tool,
    }
}

/// The state or the action: a tool pose, or joints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Side {
    /// What the numbers are. Only the action has a kind.
    pub kind: Option<ActionKind>,
    /// The axes of an action that is a delta or a velocity of the pose.
    pub axes: Option<Axes>,
    /// The tool's position, as three lengths.
    pub position: Option<Columns>,
    /// The tool's orientation. Left out of an action, the tool keeps its orientation.
    pub rotation: Option<Columns>,
    /// The joints, in place of a pose.
    pub joints: Option<Columns>,
    /// The gripper's column. Left out, the gripper is always open.
    pub gripper: Option<GripperColumn>,
    /// Where the Panda's tool frame is in the frame whose poses these are. Left out, they are the
    /// same for the state, and the action's is the state's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<Frame>,
}

/// Where one frame is in another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Frame {
    /// The position of its origin, in m.
    pub position: Vector3<f64>,
    /// Its turns about the fixed x, y and z axes, in degrees.
    pub rotation_deg: Vector3<f64>,
}

impl Frame {
    /// Gives the transform from this frame to the one that it is placed in.
    pub fn pose(&self) -> Pose {
        placement(self.position, self.rotation_deg)
    }
}

/// How to bring a dataset to showhow's conventions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    /// Where the dataset's frame is in the robot's base frame. Left out, they are the same.
    #[serde(default)]
    pub frame: Frame,
    /// The distance between the fingers when they are wide open, in m.
    #[serde(default = "panda_opening")]
    pub gripper_opening: f64,
    /// The columns of what was measured.
    pub state: Side,
    /// The columns of what was commanded.
    pub action: Side,
}

fn panda_opening() -> f64 {
    0.08
}

impl Columns {
    /// Gives the factor that brings its numbers to metres or radians.
    pub fn factor(&self) -> f64 {
        self.unit.map_or(1.0, Unit::size) * self.scale.unwrap_or(1.0)
    }
}
