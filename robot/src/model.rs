//! An arm as data: geometry, limits, inertias, friction and tool.

use nalgebra::SVector;
use serde::{Deserialize, Serialize};

use crate::error::RobotError;
use crate::inertia::Inertia;
use crate::pose::Pose;

/// One value for each joint.
pub type Joints = SVector<f64, 7>;

/// A speed limit that falls toward the ends of a joint's range:
/// `sqrt(2 * deceleration * distance to the end) - offset`. It is stored as a pair of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Braking {
    /// The deceleration that stops the joint at the end, in rad/s².
    pub deceleration: f64,
    /// The speed that is kept in reserve, in rad/s.
    pub offset: f64,
}

impl From<[f64; 2]> for Braking {
    fn from([deceleration, offset]: [f64; 2]) -> Self {
        Self { deceleration, offset }
    }
}

impl From<Braking> for [f64; 2] {
    fn from(braking: Braking) -> Self {
        [braking.deceleration, braking.offset]
    }
}

/// A revolute joint about its own z axis, with the link that it moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// The joint's frame at zero angle, in the previous link's frame.
    pub origin: Pose,
    /// The lowest and the highest angle, in rad.
    pub range: [f64; 2],
    /// The rated speed, in rad/s.
    pub max_speed: f64,
    /// A further speed limit near the ends of the range, if the arm has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub braking: Option<Braking>,
    /// The rated torque, in Nm.
    pub max_torque: f64,
    /// The dry friction, in Nm each way.
    pub friction: f64,
    /// The viscous friction, in Nm s/rad.
    pub damping: f64,
    /// The reflected rotor inertia, in kg m².
    pub armature: f64,
    /// The inertia of the link that the joint moves.
    pub link: Inertia,
}

impl Joint {
    /// Gives the top speed toward an end of the range that is `distance` radians away.
    fn top_speed(&self, distance: f64) -> f64 {
        let speed = match self.braking {
            Some(Braking { deceleration, offset }) => {
                (2.0 * deceleration * distance.max(0.0)).sqrt() - offset
            }
            None => self.max_speed,
        };
        speed.clamp(0.0, self.max_speed)
    }
}

/// A parallel gripper whose fingers slide along its y axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GripperModel {
    /// The hand's frame, in the flange's.
    pub mount: Pose,
    /// The inertia of the hand with its fingers, in the flange's frame.
    pub inertia: Inertia,
    /// Where the fingers start along the hand's z axis, in m.
    pub finger_offset: f64,
    /// Where the tool centre point lies along the hand's z axis, in m.
    pub tool_offset: f64,
    /// The widest opening, in m.
    pub max_width: f64,
    /// The force of each finger on a held object, in N.
    pub grip_force: f64,
    /// The rate of change of the opening, in m/s.
    pub speed: f64,
    /// The time from a command to the fingers' first motion, in s.
    pub latency: f64,
}

impl GripperModel {
    /// The temperature that the hand of showhow's twin reports. No real hand does, so a rehearsal
    /// can be told by it.
    pub const TWIN_TEMPERATURE: u16 = u16::MAX;
}

/// A seven-joint arm with a hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArmModel {
    /// The arm's name, such as `panda`.
    pub name: String,
    /// The joints, from the base outward.
    pub joints: [Joint; 7],
    /// The flange's frame, in the last link's.
    pub flange: Pose,
    /// The gripper on the flange.
    pub hand: GripperModel,
    /// The fastest that a joint's torque may change, in Nm/s.
    pub max_torque_rate: f64,
}

impl ArmModel {
    /// Gives how fast each joint may move from `joints`: toward lower angles, then toward higher.
    pub fn top_speeds(&self, joints: &Joints) -> [Joints; 2] {
        let above_min = joints - self.lower_limits();
        let below_max = self.upper_limits() - joints;
        [above_min, below_max]
            .map(|distances| Joints::from_fn(|i, _| self.joints[i].top_speed(distances[i])))
    }

    /// Fails unless the arm can take these angles.
    pub fn check_home(&self, home: &Joints) -> Result<(), RobotError> {
        if home.norm().is_finite() && self.joint_margin(home) >= 0.0 {
            Ok(())
        } else {
            Err(RobotError::InvalidHome)
        }
    }

    /// Gives each link's inertia, with the hand's added to the last.
    pub fn loaded_links(&self) -> [Inertia; 7] {
        let mut links = self.joints.map(|joint| joint.link);
        links[6] = links[6].with(&self.hand.inertia, &self.flange);
        links
    }

    /// Collects one figure of each joint.
    pub fn per_joint(&self, figure: impl Fn(&Joint) -> f64) -> Joints {
        Joints::from_fn(|i, _| figure(&self.joints[i]))
    }

    /// Gives each joint's lowest angle.
    pub(crate) fn lower_limits(&self) -> Joints {
        self.per_joint(|joint| joint.range[0])
    }

    /// Gives each joint's highest angle.
    pub(crate) fn upper_limits(&self) -> Joints {
        self.per_joint(|joint| joint.range[1])
    }

    /// Gives the smallest distance of any joint from an end of its range. It is negative outside
    /// the range.
    pub fn joint_margin(&self, joints: &Joints) -> f64 {
        let above_min = joints - self.lower_limits();
        let below_max = self.upper_limits() - joints;
        above_min.inf(&below_max).min()
    }
}
