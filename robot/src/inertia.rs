//! The mass properties of a rigid body.

use nalgebra::{Matrix3, Vector3};
use serde::{Deserialize, Serialize};

use crate::pose::Pose;

/// Mass properties of a rigid body, in its own frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inertia {
    /// The mass, in kg.
    pub mass: f64,
    /// The centre of mass, in m.
    pub centre: Vector3<f64>,
    /// The inertia tensor about the centre of mass, in kg m².
    pub tensor: Matrix3<f64>,
}

impl Inertia {
    /// Takes the tensor's entries in the order xx, yy, zz, xy, xz, yz.
    pub fn new(mass: f64, centre: [f64; 3], [xx, yy, zz, xy, xz, yz]: [f64; 6]) -> Self {
        Self {
            mass,
            centre: centre.into(),
            tensor: Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz),
        }
    }

    /// Gives the inertia of this body with `other` bolted on at `mount`.
    pub fn with(&self, other: &Inertia, mount: &Pose) -> Self {
        // Find the common centre of mass, in this body's frame.
        let rotation = mount.rotation.to_rotation_matrix().into_inner();
        let other_centre = mount.translation.vector + rotation * other.centre;
        let mass = self.mass + other.mass;
        let centre = (self.centre * self.mass + other_centre * other.mass) / mass;

        // Add the two tensors, each moved to that centre by the parallel axis theorem.
        let parallel_axis =
            |mass: f64, at: Vector3<f64>| -mass * (at - centre).cross_matrix().pow(2);
        let tensor = self.tensor
            + rotation * other.tensor * rotation.transpose()
            + parallel_axis(self.mass, self.centre)
            + parallel_axis(other.mass, other_centre);
        Self { mass, centre, tensor }
    }
}
