//! Converts between nalgebra's doubles and rapier's glam floats.

use nalgebra::{Quaternion, Rotation3, UnitQuaternion, Vector3};
use rapier3d::prelude as rapier;
use showhow_robot::{Inertia, Pose};

pub fn vector(value: &Vector3<f64>) -> rapier::Vector {
    rapier::Vector::from_array(value.cast::<f32>().into())
}

pub fn from_vector(value: rapier::Vector) -> Vector3<f64> {
    Vector3::from(value.to_array()).cast()
}

pub fn pose(value: &Pose) -> rapier::Pose {
    rapier::Pose::from_parts(
        vector(&value.translation.vector),
        rapier::Rotation::from_array(value.rotation.coords.cast::<f32>().into()),
    )
}

pub fn from_pose(value: &rapier::Pose) -> Pose {
    let rotation =
        UnitQuaternion::new_normalize(Quaternion::from(value.rotation.to_array()).cast());
    Pose::from_parts(from_vector(value.translation).into(), rotation)
}

/// Gives the mass properties, diagonalised in double precision, which thin links need.
pub fn mass(inertia: &Inertia) -> rapier::MassProperties {
    // Find the principal axes, as a right-handed frame.
    let mut principal = inertia.tensor.symmetric_eigen();
    if principal.eigenvectors.determinant() < 0.0 {
        principal.eigenvectors.column_mut(0).neg_mut();
    }
    let axes = Rotation3::from_matrix_unchecked(principal.eigenvectors);
    let frame = pose(&Pose::from_parts(inertia.centre.into(), axes.into()));

    rapier::MassProperties::with_principal_inertia_frame(
        frame.translation,
        inertia.mass as f32,
        vector(&principal.eigenvalues),
        frame.rotation,
    )
}
