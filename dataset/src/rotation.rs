//! The forms in which other people's datasets write a rotation.

use nalgebra::{Matrix3, Quaternion, UnitQuaternion, Vector3};
use showhow_base::choice;
use showhow_robot::pose;

choice! {
    /// How numbers stand for a rotation.
    RotationForm {
        /// A quaternion with its scalar last.
        QuaternionXyzw,
        /// A quaternion with its scalar first.
        QuaternionWxyz,
        /// The axis times the angle.
        RotationVector,
        /// Turns about the fixed x, y and z axes, in that order.
        RollPitchYaw,
        /// Turns about the body's own x, y and z axes, in that order.
        IntrinsicXyz,
        /// The first two columns of the matrix, one after the other.
        TwoColumns,
        /// The matrix, row after row.
        Matrix,
    }
}

impl RotationForm {
    /// Counts the numbers that it takes. A form of three numbers holds angles.
    pub fn width(self) -> usize {
        match self {
            Self::RotationVector | Self::RollPitchYaw | Self::IntrinsicXyz => 3,
            Self::QuaternionXyzw | Self::QuaternionWxyz => 4,
            Self::TwoColumns => 6,
            Self::Matrix => 9,
        }
    }

    /// Reads the rotation, with angles in radians. It gives `None` for a quaternion or a matrix
    /// that is far from one.
    ///
    /// # Panics
    /// If there are fewer numbers than [`RotationForm::width`].
    pub fn read(self, numbers: &[f64]) -> Option<UnitQuaternion<f64>> {
        const TOLERANCE: f64 = 0.1;
        let vector = |at: usize| Vector3::from_row_slice(&numbers[at..at + 3]);
        let unit = |quaternion: Quaternion<f64>| {
            ((quaternion.norm() - 1.0).abs() < TOLERANCE)
                .then(|| UnitQuaternion::new_normalize(quaternion))
        };
        // Orthonormalise the matrix as the 6-D form does, and refuse one that this changes much.
        let nearest = |matrix: Matrix3<f64>| {
            let position_and_6d: Vec<f32> =
                [0.0; 3].iter().chain(&matrix).map(|&value| value as f32).collect();
            let rotation = pose::from_position_and_6d(&position_and_6d).rotation;
            ((rotation.to_rotation_matrix().matrix() - matrix).norm() < TOLERANCE)
                .then_some(rotation)
        };
        match self {
            Self::QuaternionXyzw => unit(Quaternion::from_parts(numbers[3], vector(0))),
            Self::QuaternionWxyz => unit(Quaternion::from_parts(numbers[0], vector(1))),
            Self::RotationVector => Some(UnitQuaternion::from_scaled_axis(vector(0))),
            Self::RollPitchYaw => {
                Some(UnitQuaternion::from_euler_angles(numbers[0], numbers[1], numbers[2]))
            }
            Self::IntrinsicXyz => Some(
                UnitQuaternion::from_euler_angles(-numbers[0], -numbers[1], -numbers[2]).inverse(),
            ),
            Self::TwoColumns => {
                nearest(Matrix3::from_columns(&[vector(0), vector(3), vector(0).cross(&vector(3))]))
            }
            Self::Matrix => nearest(Matrix3::from_row_slice(&numbers[..9])),
        }
    }
}
