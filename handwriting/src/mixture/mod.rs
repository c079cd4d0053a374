//! Gaussian mixtures with full covariances, in any number of dimensions. Points are the columns of a matrix.

mod expectation;
mod regression;
mod start;

use expectation::Moments;
use nalgebra::{DMatrix, DVector};
pub use regression::Regression;
use serde::{Deserialize, Serialize};
use showhow_base::Seed;

use crate::{HandwritingError, Result};

/// A component that explains fewer points than this has collapsed, and keeps its last shape.
const LEAST_MASS: f64 = 1e-9;

/// A normal distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    /// μ.
    pub mean: DVector<f64>,
    /// Σ.
    pub covariance: DMatrix<f64>,
}

/// Weighted Gaussians of one dimension, each with a positive definite covariance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(f64, Gaussian)>")]
pub struct Mixture(Vec<(f64, Gaussian)>);

impl TryFrom<Vec<(f64, Gaussian)>> for Mixture {
    type Error = HandwritingError;

    fn try_from(components: Vec<(f64, Gaussian)>) -> Result<Self> {
        let size = components.first().map_or(0, |(_, it)| it.mean.len());
        let is_sound = |(weight, Gaussian { mean, covariance }): &(f64, Gaussian)| {
            (mean.len(), covariance.shape()) == (size, (size, size))
                && *weight > 0.0
                && (weight + mean.norm() + covariance.norm()).is_finite()
                && covariance.clone().cholesky().is_some()
        };
        if size == 0 || !components.iter().all(is_sound) {
            let cause = "a mixture needs finite components of one size, with positive weights and covariances";
            return Err(HandwritingError::Refused(cause.into()));
        }
        Ok(Self(components))
    }
}

/// The settings of expectation maximisation. The defaults are scikit-learn's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Em {
    /// The most iterations.
    pub iterations: usize,
    /// It stops once an iteration changes the mean log-likelihood by less.
    pub tolerance: f64,
    /// Added to every variance. More keeps components wider.
    pub floor: f64,
}

impl Default for Em {
    fn default() -> Self {
        Self { iterations: 100, tolerance: 1e-3, floor: 1e-6 }
    }
}

impl Mixture {
    /// Each weight with its Gaussian.
    pub fn components(&self) -> &[(f64, Gaussian)] {
        &self.0
    }

    /// The numbers in a point.
    pub fn dimensions(&self) -> usize {
        self.0[0].1.mean.len()
    }

    /// The mean of the points' log densities.
    ///
    /// # Panics
    /// If their dimension is not the mixture's.
    pub fn log_likelihood(&self, points: &DMatrix<f64>) -> f64 {
        expectation::expect(self, points).0
    }
}

impl Em {
    /// Improves `start` until it settles, and gives the result with the number of iterations.
    ///
    /// # Panics
    /// If the points' dimension is not the mixture's.
    pub fn fit(&self, mut mixture: Mixture, points: &DMatrix<f64>) -> (Mixture, usize) {
        let mut last = f64::NEG_INFINITY;
        for iteration in 1..=self.iterations {
            let (likelihood, moments) = expectation::expect(&mixture, points);
            for ((weight, gaussian), moments) in mixture.0.iter_mut().zip(moments) {
                *weight = moments.mass.max(LEAST_MASS) / points.ncols() as f64;
                if let Some(better) = self.maximise(&gaussian.mean, moments) {
                    *gaussian = better;
                }
            }
            if (likelihood - std::mem::replace(&mut last, likelihood)).abs() < self.tolerance {
                return (mixture, iteration);
            }
        }
        (mixture, self.iterations)
    }

    /// `μ = c + E[d]` and `Σ = E[d d'] - E[d] E[d]' + floor I`, from the moments of `d = x - c`. `None` on a collapse.
    fn maximise(
        &self,
        centre: &DVector<f64>,
        Moments { mass, first, second }: Moments,
    ) -> Option<Gaussian> {
        let shift = first / Some(mass).filter(|&mass| mass >= LEAST_MASS)?;
        let mut covariance = second / mass - &shift * shift.transpose();
        covariance.set_diagonal(&covariance.diagonal().add_scalar(self.floor));
        (covariance.norm().is_finite() && covariance.clone().cholesky().is_some())
            .then(|| Gaussian { mean: centre + shift, covariance })
    }

    /// The one of `candidates` whose mixture, fitted to `points` from a start on the rows `by`, explains the `held_out`
    /// points best.
    pub fn choose_components(
        &self,
        points: &DMatrix<f64>,
        held_out: &DMatrix<f64>,
        candidates: &[usize],
        by: &[usize],
        seed: Seed,
    ) -> Result<usize> {
        let score = |&count: &usize| {
            let (mixture, _) = self.fit(self.start(points, count, by, seed)?, points);
            Ok((mixture.log_likelihood(held_out), count))
        };
        let best = candidates
            .iter()
            .map(score)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, count)| count)
            .ok_or_else(|| HandwritingError::Refused("no candidate is given".into()))
    }
}
