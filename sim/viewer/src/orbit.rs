//! The window's camera, which circles the point that it looks at.

use nalgebra::{UnitQuaternion, Vector2, Vector3};
use showhow_scenarios::Camera;

/// The turn for each pixel that the cursor moves, rad.
const TURN: f64 = 0.006;
/// How near the camera comes to looking straight up or down, rad.
const STEEPEST: f64 = 0.05;
/// The share of the distance that one notch of the wheel takes off.
const ZOOM: f64 = 0.1;
/// The camera's least distance from the point that it looks at, m.
const NEAREST: f64 = 0.2;
/// The camera's greatest distance from the point that it looks at, m.
const FARTHEST: f64 = 6.0;

/// A camera's unit axes, in the base frame.
pub struct ViewAxes {
    pub right: Vector3<f64>,
    pub up: Vector3<f64>,
    pub forward: Vector3<f64>,
}

/// Gives the directions of the view.
pub fn axes(camera: &Camera) -> ViewAxes {
    let rotation = camera.pose().rotation;
    ViewAxes {
        right: rotation * Vector3::x(),
        up: rotation * Vector3::y(),
        forward: rotation * -Vector3::z(),
    }
}

/// Gives the motion of a point at `depth` that follows the cursor by `pixels`, in a window of this
/// height.
pub fn follow(camera: &Camera, pixels: Vector2<f64>, depth: f64, height: f64) -> Vector3<f64> {
    let ViewAxes { right, up, .. } = axes(camera);
    (right * pixels.x - up * pixels.y) * depth / camera.focal_length(height)
}

/// Gives the rotation vector of a ball that the cursor rolls by `pixels`.
pub fn roll(camera: &Camera, pixels: Vector2<f64>) -> Vector3<f64> {
    let ViewAxes { right, up, .. } = axes(camera);
    (up * pixels.x + right * pixels.y) * TURN
}

/// Turns the camera about the point that it looks at, and never past a pole.
pub fn circle(camera: &mut Camera, pixels: Vector2<f64>) {
    let offset = camera.position - camera.look_at;
    let up = camera.up.normalize();
    let tilt = offset.angle(&up);
    let raised = (tilt - pixels.y * TURN).clamp(STEEPEST, std::f64::consts::PI - STEEPEST) - tilt;
    let yaw = UnitQuaternion::from_scaled_axis(up * -pixels.x * TURN);
    let pitch = UnitQuaternion::from_scaled_axis(axes(camera).right * raised);
    camera.position = camera.look_at + yaw * pitch * offset;
}

/// Shifts the camera, so that the point that it looks at follows the cursor.
pub fn pan(camera: &mut Camera, pixels: Vector2<f64>, height: f64) {
    let shift = follow(camera, pixels, (camera.position - camera.look_at).norm(), height);
    camera.position -= shift;
    camera.look_at -= shift;
}

/// Moves the camera towards the point that it looks at, or away from it.
pub fn zoom(camera: &mut Camera, notches: f64) {
    let offset = camera.position - camera.look_at;
    let distance = (offset.norm() * (1.0 - ZOOM).powf(notches)).clamp(NEAREST, FARTHEST);
    camera.position = camera.look_at + offset.normalize() * distance;
}
