//! Converts between nalgebra's types and the protocol's arrays.

use franka::wire::f64s_to_f64;
use nalgebra::{Matrix4, Rotation3, SMatrix};
use showhow_robot::Pose;
use zerocopy::little_endian::F64;

/// Reads a pose from a homogeneous matrix, column by column.
pub fn pose_from_wire(values: &[F64; 16]) -> Pose {
    let matrix = Matrix4::from_column_slice(&f64s_to_f64(values));
    let rotation = Rotation3::from_matrix_unchecked(matrix.fixed_view::<3, 3>(0, 0).into());
    Pose::from_parts(matrix.column(3).xyz().into(), rotation.into())
}

/// Writes a pose as a homogeneous matrix, column by column.
pub fn pose_to_wire(pose: Pose) -> [F64; 16] {
    to_wire(&pose.to_homogeneous())
}

/// Writes a vector, or a matrix column by column.
pub fn to_wire<const R: usize, const C: usize, const N: usize>(
    values: &SMatrix<f64, R, C>,
) -> [F64; N] {
    std::array::from_fn(|index| values[index].into())
}

/// Writes 1 for each value that is past its threshold, and 0 for the others.
pub fn flags<const N: usize>(
    values: &SMatrix<f64, N, 1>,
    thresholds: &SMatrix<f64, N, 1>,
) -> [F64; N] {
    std::array::from_fn(|index| f64::from(values[index].abs() > thresholds[index]).into())
}
