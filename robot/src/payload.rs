//! What the hand carries.

use nalgebra::Vector3;
use serde::Deserialize;

use crate::model::Inertia;

/// What the hand carries all the time, such as a camera.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Payload {
    /// kg.
    pub mass: f64,
    /// In the flange's frame. Only a mass of zero may leave it out.
    pub centre: Option<Vector3<f64>>,
}

impl Payload {
    /// As a solid ball 10 cm across.
    pub fn inertia(&self) -> Inertia {
        let moment = 0.4 * self.mass * 0.05f64.powi(2);
        Inertia::new(
            self.mass,
            self.centre.unwrap_or_default().into(),
            [moment, moment, moment, 0.0, 0.0, 0.0],
        )
    }
}
