//! The Panda's collision shapes: simple solids fitted to its meshes.

use nalgebra::Vector3;
use showhow_robot::{ArmModel, Joints, Pose};

use crate::scene::{Geometry, Shape};

/// The arm's rigid parts: the base, links 1 to 7, and the two fingers.
pub const PARTS: [&str; 10] = [
    "base",
    "link 1",
    "link 2",
    "link 3",
    "link 4",
    "link 5",
    "link 6",
    "hand",
    "left finger",
    "right finger",
];
/// The index of the part that carries the hand.
pub const HAND: usize = 7;
/// The indices of the fingers.
pub const FINGERS: [usize; 2] = [8, 9];

/// Gives a finger's frame in link 7's when the hand is closed. It opens along its own y axis.
pub fn finger_mount(model: &ArmModel, side: usize) -> Pose {
    let turn = Vector3::z() * std::f64::consts::PI * side as f64;
    model.flange * model.hand.mount * Pose::new(Vector3::z() * model.hand.finger_offset, turn)
}

/// Gives the pose of each of [`PARTS`], in the base frame.
pub fn part_poses(model: &ArmModel, joints: &Joints, gripper_width: f64) -> [Pose; 10] {
    let links = model.frames(joints).links;
    std::array::from_fn(|part| match part {
        0 => Pose::identity(),
        1..=HAND => links[part - 1],
        _ => {
            let mount = finger_mount(model, part - FINGERS[0]);
            let opening = Pose::translation(0.0, gripper_width / 2.0, 0.0);
            links[6] * mount * opening
        }
    })
}

fn capsule(radius: f64, height: f64, position: [f64; 3], rotation_deg: [f64; 3]) -> Shape {
    Shape::new(Geometry::Capsule { radius, height }, position.into(), rotation_deg.into())
}

fn block(size: [f64; 3], position: [f64; 3], yaw_deg: f64) -> Shape {
    Shape::new(Geometry::Box(size.into()), position.into(), Vector3::z() * yaw_deg)
}

/// Gives the shapes of one part that stay clear of a scene, but that the arm's own hand can hit.
pub fn inner_shapes(part: usize) -> Vec<Shape> {
    match part {
        0 => vec![capsule(0.08, 0.08, [-0.04, 0.0, 0.06], [0.0, 90.0, 0.0])],
        1 => vec![capsule(0.065, 0.2, [0.0, 0.0, -0.1], [0.0; 3])],
        2 => vec![capsule(0.065, 0.12, [0.0; 3], [0.0; 3])],
        3 => vec![capsule(0.06, 0.1, [0.0, 0.0, -0.22], [0.0; 3])],
        _ => Vec::new(),
    }
}

/// Gives the shapes of one part, in its frame. The base and the shoulder have none, since they stay
/// clear of a scene.
pub fn collision_shapes(part: usize) -> Vec<Shape> {
    match part {
        3 => vec![capsule(0.06, 0.1, [0.0, 0.0, -0.11], [0.0; 3])],
        4 => vec![capsule(0.06, 0.11, [0.0; 3], [0.0; 3])],
        5 => vec![
            capsule(0.058, 0.06, [0.0, 0.01, -0.23], [0.0; 3]),
            capsule(0.042, 0.15, [0.0, 0.085, -0.075], [0.0; 3]),
        ],
        6 => vec![
            capsule(0.05, 0.03, [0.0, 0.0, 0.01], [0.0; 3]),
            capsule(0.045, 0.05, [0.088, 0.012, 0.0], [90.0, 0.0, 0.0]),
        ],
        HAND => vec![
            block([0.088, 0.088, 0.055], [0.0, 0.0, 0.08], -45.0),
            block([0.046, 0.204, 0.066], [0.0, 0.0, 0.14], -45.0),
        ],
        _ if FINGERS.contains(&part) => {
            vec![Shape { friction: 1.0, ..block([0.018, 0.014, 0.044], [0.0, 0.007, 0.032], 0.0) }]
        }
        _ => Vec::new(),
    }
}
