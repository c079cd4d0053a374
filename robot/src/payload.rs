//! What the hand carries.

use nalgebra::Vector3;
use serde::Deserialize;

use crate::inertia::Inertia;

/// What the hand carries all the time, such as a camera.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Payload {
    /// The mass, in kg.
    pub mass: f64,
    /// The centre of mass, in the flange's frame. Only a mass of zero may leave it out.
    pub centre: Option<Vector3<f64>>,
}

impl Payload {
    /// Gives the inertia of a solid ball of this mass, 10 cm across.
    pub fn inertia(&self) -> Inertia {
        let moment = 0.4 * self.mass * 0.05f64.powi(2);
        Inertia::new(
            self.mass,
            self.centre.unwrap_or_default().into(),
            [moment, moment, moment, 0.0, 0.0, 0.0],
        )
    }
}
