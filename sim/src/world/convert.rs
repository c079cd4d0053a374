//! Between nalgebra's doubles and rapier's glam floats.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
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

/// Diagonalised in double precision, which thin links need.
pub fn mass(inertia: &Inertia) -> rapier::MassProperties {
    let mut principal = inertia.tensor.symmetric_eigen();
    if principal.eigenvectors.determinant() < 0.0 {
        principal.eigenvectors.column_mut(0).neg_mut();
    }
    let frame = Pose::from_parts(
        inertia.centre.into(),
        nalgebra::Rotation3::from_matrix_unchecked(principal.eigenvectors).into(),
    );
    let frame = pose(&frame);
    rapier::MassProperties::with_principal_inertia_frame(
        frame.translation,
        inertia.mass as f32,
        vector(&principal.eigenvalues),
        frame.rotation,
    )
}
