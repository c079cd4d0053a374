//! The figures of the Franka arms.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use nalgebra::Vector3;

use crate::inertia::Inertia;
use crate::model::{ArmModel, Braking, GripperModel, Joint};
use crate::pose::Pose;

impl ArmModel {
    /// Gives the Franka Emika Panda with its hand. Inertias and dry friction are from Gaz et al.
    /// 2019; armature and damping are MuJoCo Menagerie's generic values.
    pub fn panda() -> Self {
        // Modified Denavit-Hartenberg parameters, with alpha in quarter turns.
        let a = [0.0, 0.0, 0.0, 0.0825, -0.0825, 0.0, 0.088];
        let d = [0.333, 0.0, 0.316, 0.0, 0.384, 0.0, 0.0];
        let alpha = [0.0, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0];

        // Each joint's range, dry friction and link.
        let min = [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973];
        let max = [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973];
        let friction = [0.27, 0.44, 0.32, 0.64, 0.42, 0.15, 0.28];
        let links = panda_links();
        let joints = std::array::from_fn(|i| Joint {
            origin: Pose::rotation(Vector3::x() * alpha[i] * FRAC_PI_2)
                * Pose::translation(a[i], 0.0, d[i]),
            range: [min[i], max[i]],
            max_speed: if i < 4 { 2.175 } else { 2.61 },
            braking: None,
            max_torque: if i < 4 { 87.0 } else { 12.0 },
            friction: friction[i],
            damping: 1.0,
            armature: 0.1,
            link: links[i],
        });
        Self {
            name: "panda".into(),
            joints,
            flange: Pose::translation(0.0, 0.0, 0.107),
            hand: franka_hand(),
            max_torque_rate: 1000.0,
        }
    }

    /// Gives the Franka Research 3 with its hand, within the limits that libfranka gives it. Its
    /// geometry is the Panda's, and the Panda's inertias and friction stand in for its own.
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
            braking: Some(Braking { deceleration: deceleration[i], offset: offset[i] }),
            ..panda.joints[i]
        });
        Self { name: "fr3".into(), joints, ..panda }
    }
}

/// Gives the inertias of links 1 to 7.
fn panda_links() -> [Inertia; 7] {
    [
        Inertia::new(
            4.970684,
            [0.003875, 0.002081, -0.04762],
            [0.70337, 0.70661, 0.009117, -0.000139, 0.006772, 0.019169],
        ),
        Inertia::new(
            0.646926,
            [-0.003141, -0.02872, 0.003495],
            [0.007962, 0.02811, 0.025995, -0.003925, 0.010254, 0.000704],
        ),
        Inertia::new(
            3.228604,
            [0.027518, 0.039252, -0.066502],
            [0.037242, 0.036155, 0.01083, -0.004761, -0.011396, -0.012805],
        ),
        Inertia::new(
            3.587895,
            [-0.05317, 0.104419, 0.027454],
            [0.025853, 0.019552, 0.028323, 0.007796, -0.001332, 0.008641],
        ),
        Inertia::new(
            1.225946,
            [-0.011953, 0.041065, -0.038437],
            [0.035549, 0.029474, 0.008627, -0.002117, -0.004037, 0.000229],
        ),
        Inertia::new(
            1.666555,
            [0.060149, -0.014117, -0.010517],
            [0.001964, 0.004354, 0.005433, 0.000109, -0.001158, 0.000341],
        ),
        Inertia::new(
            0.735522,
            [0.010517, -0.004252, 0.061597],
            [0.012516, 0.010027, 0.004815, -0.000428, -0.001196, -0.000741],
        ),
    ]
}

fn franka_hand() -> GripperModel {
    GripperModel {
        mount: Pose::rotation(Vector3::z() * -FRAC_PI_4),
        inertia: Inertia::new(0.73, [-0.01, 0.0, 0.03], [0.001, 0.0025, 0.0017, 0.0, 0.0, 0.0]),
        finger_offset: 0.0584,
        tool_offset: 0.1034,
        max_width: 0.08,
        grip_force: 30.0,
        speed: 0.1,
        latency: 0.25,
    }
}
