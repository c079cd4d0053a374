//! A Gaussian, and a weighted mixture of them.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::error::{HandwritingError, Result};

/// A normal distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    /// The mean, μ.
    pub mean: DVector<f64>,
    /// The covariance, Σ.
    pub covariance: DMatrix<f64>,
}

/// Weighted Gaussians of one dimension, each with a positive definite covariance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(f64, Gaussian)>")]
pub struct Mixture(pub(super) Vec<(f64, Gaussian)>);

impl TryFrom<Vec<(f64, Gaussian)>> for Mixture {
    type Error = HandwritingError;

    fn try_from(components: Vec<(f64, Gaussian)>) -> Result<Self> {
        let size = components.first().map_or(0, |(_, gaussian)| gaussian.mean.len());
        let is_sound = |(weight, Gaussian { mean, covariance }): &(f64, Gaussian)| {
            mean.len() == size
                && covariance.shape() == (size, size)
                && *weight > 0.0
                && (weight + mean.norm() + covariance.norm()).is_finite()
                && covariance.clone().cholesky().is_some()
        };
        if size == 0 || !components.iter().all(is_sound) {
            let cause = "a mixture needs finite components of one size, with positive weights and \
                         covariances";
            return Err(HandwritingError::Refused(cause.into()));
        }
        Ok(Self(components))
    }
}

impl Mixture {
    /// Gives each weight with its Gaussian.
    pub fn components(&self) -> &[(f64, Gaussian)] {
        &self.0
    }

    /// Gives the number of coordinates in a point.
    pub fn dimensions(&self) -> usize {
        let (_, first) = &self.0[0];
        first.mean.len()
    }
}
