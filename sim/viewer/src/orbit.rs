//! The window's camera, which circles the point that it looks at.

use nalgebra::{UnitQuaternion, Vector2, Vector3};
use showhow_scenarios::Camera;

/// Rad for each pixel.
const TURN: f64 = 0.006;
/// How near the camera comes to looking straight up or down, rad.
const STEEPEST: f64 = 0.05;
/// The share of the distance that one notch of the wheel takes off.
const ZOOM: f64 = 0.1;
/// The nearest and the farthest, m.
const DISTANCES: [f64; 2] = [0.2, 6.0];

/// The directions to the right, up and forward.
pub fn axes(camera: &Camera) -> [Vector3<f64>; 3] {
    let rotation = camera.pose().rotation;
    [Vector3::x(), Vector3::y(), -Vector3::z()].map(|axis| rotation * axis)
}

/// The motion of a point at `depth` that follows the cursor by `pixels`, in a window of this height.
pub fn follow(camera: &Camera, pixels: Vector2<f64>, depth: f64, height: f64) -> Vector3<f64> {
    let [right, up, _] = axes(camera);
    (right * pixels.x - up * pixels.y) * depth / camera.focal_length(height)
}

/// The rotation vector of a ball that the cursor rolls by `pixels`.
pub fn roll(camera: &Camera, pixels: Vector2<f64>) -> Vector3<f64> {
    let [right, up, _] = axes(camera);
    (up * pixels.x + right * pixels.y) * TURN
}

pub fn circle(camera: &mut Camera, pixels: Vector2<f64>) {
    let (offset, up) = (camera.position - camera.look_at, camera.up.normalize());
    let tilt = offset.angle(&up);
    let raised = (tilt - pixels.y * TURN).clamp(STEEPEST, std::f64::consts::PI - STEEPEST) - tilt;
    let turns =
        [up * -pixels.x * TURN, axes(camera)[0] * raised].map(UnitQuaternion::from_scaled_axis);
    camera.position = camera.look_at + turns[0] * turns[1] * offset;
}

pub fn pan(camera: &mut Camera, pixels: Vector2<f64>, height: f64) {
    let shift = follow(camera, pixels, (camera.position - camera.look_at).norm(), height);
    (camera.position, camera.look_at) = (camera.position - shift, camera.look_at - shift);
}

pub fn zoom(camera: &mut Camera, notches: f64) {
    let offset = camera.position - camera.look_at;
    let distance = (offset.norm() * (1.0 - ZOOM).powf(notches)).clamp(DISTANCES[0], DISTANCES[1]);
    camera.position = camera.look_at + offset.normalize() * distance;
}
