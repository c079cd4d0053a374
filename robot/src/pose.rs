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

/// Gives the linear part: the translation or the force.
pub fn linear(vector: &Vector6<f64>) -> Vector3<f64> {
    vector.xyz()
}

/// Gives the angular part: the rotation vector or the torque.
pub fn angular(vector: &Vector6<f64>) -> Vector3<f64> {
    vector.fixed_rows::<3>(3).into()
}

/// Gives `to - from`, by the shortest arc.
pub fn difference(to: &Pose, from: &Pose) -> Delta {
    let translation = to.translation.vector - from.translation.vector;
    let rotation = to.rotation * from.rotation.inverse();
    join(translation, rotation.scaled_axis())
}

/// Gives `pose + delta`, so that `displace(from, difference(to, from)) = to`.
pub fn displace(pose: &Pose, delta: &Delta) -> Pose {
    let mut rotation = UnitQuaternion::from_scaled_axis(angular(delta)) * pose.rotation;
    rotation.renormalize_fast();
    Pose::from_parts((pose.translation.vector + linear(delta)).into(), rotation)
}

/// Shortens the linear and the angular part, each to its own limit.
pub fn cap(vector: &Vector6<f64>, linear_limit: f64, angular_limit: f64) -> Vector6<f64> {
    join(linear(vector).cap_magnitude(linear_limit), angular(vector).cap_magnitude(angular_limit))
}

/// Takes a wrench about the point `to` in place of the point `from`.
pub fn shift_wrench(wrench: &Wrench, from: &Vector3<f64>, to: &Vector3<f64>) -> Wrench {
    join(linear(wrench), angular(wrench) + (from - to).cross(&linear(wrench)))
}

/// Takes a wrench that was measured along the axes of `frame` and about its origin, and gives it
/// along the base's axes and about the point `to`.
pub fn wrench_from(frame: &Pose, wrench: &Wrench, to: &Vector3<f64>) -> Wrench {
    let turned = join(frame.rotation * linear(wrench), frame.rotation * angular(wrench));
    shift_wrench(&turned, &frame.translation.vector, to)
}

/// Gives the position, then the 6-D rotation: the first two columns of the rotation matrix, which
/// never jump.
pub fn to_position_and_6d(pose: &Pose) -> [f64; 9] {
    let position = pose.translation.vector;
    let matrix = pose.rotation.to_rotation_matrix().into_inner();
    std::array::from_fn(|i| if i < 3 { position[i] } else { matrix[i - 3] })
}

/// Inverts [`to_position_and_6d`], making the two columns orthonormal first.
pub fn from_position_and_6d(values: &[f32]) -> Pose {
    let vector_at = |at: usize| Vector3::from_column_slice(&values[at..at + 3]).cast::<f64>();
    let position = vector_at(0);

    // Keep the direction of the first column, and the plane of the two.
    let x = vector_at(3).normalize();
    let z = x.cross(&vector_at(6)).normalize();
    let y = z.cross(&x);
    let matrix = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[x, y, z]));
    let rotation = UnitQuaternion::new_normalize(*UnitQuaternion::from(matrix));
    Pose::from_parts(position.into(), rotation)
}

/// Tells whether the position is finite and the rotation a unit quaternion.
pub fn is_valid(pose: &Pose) -> bool {
    pose.translation.vector.norm().is_finite() && (pose.rotation.coords.norm() - 1.0).abs() < 1e-3
}

/// Makes a pose from a position and roll, pitch and yaw in degrees, about the fixed x, y and z axes
/// in that order.
pub fn placement(position: Vector3<f64>, rotation_deg: Vector3<f64>) -> Pose {
    let angles = rotation_deg.map(f64::to_radians);
    let rotation = UnitQuaternion::from_euler_angles(angles.x, angles.y, angles.z);
    Pose::from_parts(position.into(), rotation)
}
