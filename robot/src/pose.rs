//! Poses, and differences between them on R³ × SO(3).

use nalgebra::{Isometry3, Matrix3, Rotation3, UnitQuaternion, Vector3, Vector6};

/// A position and an orientation.
pub type Pose = Isometry3<f64>;
/// A translation (m), then a rotation vector (rad), both along the base frame's axes.
pub type Delta = Vector6<f64>;
/// A force (N), then a torque (Nm), both along the base frame's axes.
pub type Wrench = Vector6<f64>;

/// Joins a linear and an angular part.
pub fn join(linear: Vector3<f64>, angular: Vector3<f64>) -> Vector6<f64> {
    Vector6::new(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)
}

/// The translation or force.
pub fn linear(vector: &Vector6<f64>) -> Vector3<f64> {
    vector.xyz()
}

/// The rotation vector or torque.
pub fn angular(vector: &Vector6<f64>) -> Vector3<f64> {
    vector.fixed_rows::<3>(3).into()
}

/// `to - from`, by the shortest arc.
pub fn difference(to: &Pose, from: &Pose) -> Delta {
    join(
        to.translation.vector - from.translation.vector,
        (to.rotation * from.rotation.inverse()).scaled_axis(),
    )
}

/// `pose + delta`, so that `displace(from, difference(to, from)) = to`.
pub fn displace(pose: &Pose, delta: &Delta) -> Pose {
    let mut rotation = UnitQuaternion::from_scaled_axis(angular(delta)) * pose.rotation;
    rotation.renormalize_fast();
    Pose::from_parts((pose.translation.vector + linear(delta)).into(), rotation)
}

/// Shortens the linear and the angular part, each to its own limit.
pub fn cap(vector: &Vector6<f64>, linear_limit: f64, angular_limit: f64) -> Vector6<f64> {
    join(linear(vector).cap_magnitude(linear_limit), angular(vector).cap_magnitude(angular_limit))
}

/// The same wrench, taken about the point `to` in place of `from`.
pub fn shift_wrench(wrench: &Wrench, from: &Vector3<f64>, to: &Vector3<f64>) -> Wrench {
    join(linear(wrench), angular(wrench) + (from - to).cross(&linear(wrench)))
}

/// A wrench that was measured along the axes of `frame` and about its origin, along the base's axes and about `to`.
pub fn wrench_from(frame: &Pose, wrench: &Wrench, to: &Vector3<f64>) -> Wrench {
    let turned = join(frame.rotation * linear(wrench), frame.rotation * angular(wrench));
    shift_wrench(&turned, &frame.translation.vector, to)
}

/// The position, then the first two columns of the rotation matrix: a form without jumps.
pub fn to_position_and_6d(pose: &Pose) -> [f64; 9] {
    let (position, matrix) =
        (pose.translation.vector, pose.rotation.to_rotation_matrix().into_inner());
    std::array::from_fn(|i| if i < 3 { position[i] } else { matrix[i - 3] })
}

/// Inverts [`to_continuous`], making the two columns orthonormal first.
pub fn from_position_and_6d(values: &[f32]) -> Pose {
    let [position, x, y] =
        [0, 3, 6].map(|at| Vector3::from_column_slice(&values[at..at + 3]).cast::<f64>());
    let x = x.normalize();
    let z = x.cross(&y).normalize();
    let rotation = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[x, z.cross(&x), z]));
    Pose::from_parts(
        position.into(),
        UnitQuaternion::new_normalize(*UnitQuaternion::from(rotation)),
    )
}

/// Whether the position is finite and the rotation a unit quaternion.
pub fn is_valid(pose: &Pose) -> bool {
    pose.translation.vector.norm().is_finite() && (pose.rotation.coords.norm() - 1.0).abs() < 1e-3
}

/// A pose from a position and roll, pitch and yaw in degrees, about the fixed x, y and z axes in that order.
pub fn placement(position: Vector3<f64>, rotation_deg: Vector3<f64>) -> Pose {
    let angles = rotation_deg.map(f64::to_radians);
    Pose::from_parts(
        position.into(),
        UnitQuaternion::from_euler_angles(angles.x, angles.y, angles.z),
    )
}
