//! An arm as data: geometry, limits, inertias, friction and tool.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use nalgebra::{Matrix3, SVector, Vector3};
use serde::{Deserialize, Serialize};

use crate::{Pose, RobotError};

/// One value for each joint.
pub type Joints = SVector<f64, 7>;

/// Mass properties of a rigid body, in its own frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inertia {
    /// kg.
    pub mass: f64,
    /// Centre of mass.
    pub centre: Vector3<f64>,
    /// About the centre of mass, kg m².
    pub tensor: Matrix3<f64>,
}

impl Inertia {
    /// From moments in the order xx, yy, zz, xy, xz, yz.
    pub fn new(mass: f64, centre: [f64; 3], [xx, yy, zz, xy, xz, yz]: [f64; 6]) -> Self {
        Self {
            mass,
            centre: centre.into(),
            tensor: Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz),
        }
    }

    /// This body with `other` bolted on at `mount`.
    pub fn with(&self, other: &Inertia, mount: &Pose) -> Self {
        let rotation = mount.rotation.to_rotation_matrix().into_inner();
        let other_centre = mount.translation.vector + rotation * other.centre;
        let mass = self.mass + other.mass;
        let centre = (self.centre * self.mass + other_centre * other.mass) / mass;
        let parallel_axis =
            |mass: f64, at: Vector3<f64>| -mass * (at - centre).cross_matrix().pow(2);
        let tensor = self.tensor
            + rotation * other.tensor * rotation.transpose()
            + parallel_axis(self.mass, self.centre)
            + parallel_axis(other.mass, other_centre);
        Self { mass, centre, tensor }
    }
}

/// A revolute joint about its own z axis, with the link that it moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// The joint's frame at zero angle, in the previous link's frame.
    pub origin: Pose,
    /// Lowest and highest angle, rad.
    pub range: [f64; 2],
    /// rad/s.
    pub max_speed: f64,
    /// Where the speed is also held under `sqrt(2 * deceleration * distance to the range's end) - offset`: that
    /// deceleration, rad/s², and offset, rad/s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub braking: Option<[f64; 2]>,
    /// Nm.
    pub max_torque: f64,
    /// Dry friction, Nm each way.
    pub friction: f64,
    /// Viscous friction, Nm s/rad.
    pub damping: f64,
    /// Reflected rotor inertia, kg m².
    pub armature: f64,
    /// The moved link.
    pub link: Inertia,
}

/// A parallel gripper whose fingers slide along its y axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GripperModel {
    /// The hand's frame, in the flange's.
    pub mount: Pose,
    /// Fingers included.
    pub inertia: Inertia,
    /// Where the fingers start along the hand's z axis.
    pub finger_offset: f64,
    /// Where the tool centre point lies along the hand's z axis.
    pub tool_offset: f64,
    /// The widest opening.
    pub max_width: f64,
    /// Force of each finger on a held object, N.
    pub grip_force: f64,
    /// Rate of change of the opening, m/s.
    pub speed: f64,
    /// Time from a command to the fingers' first motion, s.
    pub latency: f64,
}

impl GripperModel {
    /// The temperature that the hand of showhow's twin reports. No real hand does, so a rehearsal can be told by it.
    pub const TWIN_TEMPERATURE: u16 = u16::MAX;
}

/// A seven-joint arm with a hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArmModel {
    /// Such as `panda`.
    pub name: String,
    /// From the base outward.
    pub joints: [Joint; 7],
    /// The flange's frame, in the last link's.
    pub flange: Pose,
    /// The tool.
    pub hand: GripperModel,
    /// Nm/s.
    pub max_torque_rate: f64,
}

impl ArmModel {
    /// The Franka Emika Panda with its hand. Inertias and dry friction are from Gaz et al. 2019;
    /// armature and damping are MuJoCo Menagerie's generic values.
    #[rustfmt::skip]
    pub fn panda() -> Self {
        // Modified Denavit-Hartenberg parameters, with alpha in quarter turns.
        let a = [0.0, 0.0, 0.0, 0.0825, -0.0825, 0.0, 0.088];
        let d = [0.333, 0.0, 0.316, 0.0, 0.384, 0.0, 0.0];
        let alpha = [0.0, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0];
        let min = [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973];
        let max = [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973];
        let friction = [0.27, 0.44, 0.32, 0.64, 0.42, 0.15, 0.28];
        let links = [
            Inertia::new(4.970684, [0.003875, 0.002081, -0.04762], [0.70337, 0.70661, 0.009117, -0.000139, 0.006772, 0.019169]),
            Inertia::new(0.646926, [-0.003141, -0.02872, 0.003495], [0.007962, 0.02811, 0.025995, -0.003925, 0.010254, 0.000704]),
            Inertia::new(3.228604, [0.027518, 0.039252, -0.066502], [0.037242, 0.036155, 0.01083, -0.004761, -0.011396, -0.012805]),
            Inertia::new(3.587895, [-0.05317, 0.104419, 0.027454], [0.025853, 0.019552, 0.028323, 0.007796, -0.001332, 0.008641]),
            Inertia::new(1.225946, [-0.011953, 0.041065, -0.038437], [0.035549, 0.029474, 0.008627, -0.002117, -0.004037, 0.000229]),
            Inertia::new(1.666555, [0.060149, -0.014117, -0.010517], [0.001964, 0.004354, 0.005433, 0.000109, -0.001158, 0.000341]),
            Inertia::new(0.735522, [0.010517, -0.004252, 0.061597], [0.012516, 0.010027, 0.004815, -0.000428, -0.001196, -0.000741]),
        ];
        Self {
            name: "panda".into(),
            joints: std::array::from_fn(|i| Joint {
                origin: Pose::rotation(Vector3::x() * alpha[i] * FRAC_PI_2) * Pose::translation(a[i], 0.0, d[i]),
                range: [min[i], max[i]],
                max_speed: if i < 4 { 2.175 } else { 2.61 },
                braking: None,
                max_torque: if i < 4 { 87.0 } else { 12.0 },
                friction: friction[i],
                damping: 1.0,
                armature: 0.1,
                link: links[i],
            }),
            flange: Pose::translation(0.0, 0.0, 0.107),
            hand: GripperModel {
                mount: Pose::rotation(Vector3::z() * -FRAC_PI_4),
                inertia: Inertia::new(0.73, [-0.01, 0.0, 0.03], [0.001, 0.0025, 0.0017, 0.0, 0.0, 0.0]),
                finger_offset: 0.0584,
                tool_offset: 0.1034,
                max_width: 0.08,
                grip_force: 30.0,
                speed: 0.1,
                latency: 0.25,
            },
            max_torque_rate: 1000.0,
        }
    }

    /// The Franka Research 3 with its hand, within the limits that libfranka gives it. Its geometry is the Panda's, and
    /// the Panda's inertias and friction stand in for its own.
    pub fn fr3() -> Self {
        let min = [-2.7501, -1.7918, -2.9065, -3.0481, -2.8101, 0.54092, -3.0196];
        let max = [2.7501, 1.7918, 2.9065, -0.1458, 2.8101, 4.5205, 3.0196];
        let speed = [2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26];
        let deceleration = [6.0, 2.585, 3.5, 4.0, 17.0, 5.5, 17.0];
        let offset = [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35];
        let panda = Self::panda();
        let joints = std::array::from_fn(|i| Joint {
            range: [min[i], max[i]],
            max_speed: speed[i],
            braking: Some([deceleration[i], offset[i]]),
            ..panda.joints[i]
        });
        Self { name: "fr3".into(), joints, ..panda }
    }

    /// How fast each joint may move from `joints`: toward lower angles, and toward higher ones.
    pub fn top_speeds(&self, joints: &Joints) -> [Joints; 2] {
        [0, 1].map(|end| {
            Joints::from_fn(|i, _| {
                let Joint { range, max_speed, braking, .. } = self.joints[i];
                let distance = [joints[i] - range[0], range[1] - joints[i]][end].max(0.0);
                let braked = |[deceleration, offset]: [f64; 2]| {
                    (2.0 * deceleration * distance).sqrt() - offset
                };
                braking.map_or(max_speed, braked).clamp(0.0, max_speed)
            })
        })
    }

    /// Fails unless the arm can take these angles.
    pub fn check_home(&self, home: &Joints) -> Result<(), RobotError> {
        if home.norm().is_finite() && self.joint_margin(home) >= 0.0 {
            Ok(())
        } else {
            Err(RobotError::InvalidHome)
        }
    }

    /// Each link's inertia, with the hand's added to the last. The hand's is given in the flange's frame.
    pub fn loaded_links(&self) -> [Inertia; 7] {
        let mut links = self.joints.map(|joint| joint.link);
        links[6] = links[6].with(&self.hand.inertia, &self.flange);
        links
    }

    /// Collects one figure of each joint.
    pub fn per_joint(&self, figure: impl Fn(&Joint) -> f64) -> Joints {
        Joints::from_fn(|i, _| figure(&self.joints[i]))
    }

    /// The smallest distance of any joint from an end of its range; negative outside it.
    pub fn joint_margin(&self, joints: &Joints) -> f64 {
        let above_min = joints - self.per_joint(|joint| joint.range[0]);
        let below_max = self.per_joint(|joint| joint.range[1]) - joints;
        above_min.inf(&below_max).min()
    }
}
