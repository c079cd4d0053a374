//! Expectation maximisation: its start, its loop, its M step, and the choice of K.

use nalgebra::{DMatrix, DVector};
use showhow_base::Seed;

use super::expectation::{Moments, expect};
use super::gaussian::{Gaussian, Mixture};
use super::kmeans::cluster;
use crate::error::{HandwritingError, Result};

/// A component that explains fewer points than this has collapsed, and keeps its last shape.
const LEAST_MASS: f64 = 1e-9;

/// The settings of expectation maximisation. The defaults are scikit-learn's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Em {
    /// The most iterations that are run.
    pub iterations: usize,
    /// EM stops once an iteration changes the mean log-likelihood by less than this.
    pub tolerance: f64,
    /// This is added to every variance. More keeps components wider.
    pub floor: f64,
}

impl Default for Em {
    fn default() -> Self {
        Self { iterations: 100, tolerance: 1e-3, floor: 1e-6 }
    }
}

impl Em {
    /// Gives a first mixture, with one component for each of `count` clusters in the rows `by`, or
    /// fewer where the points are too few or alike. For a regression, clustering by its inputs
    /// alone spreads the components along them.
    pub fn start(
        &self,
        points: &DMatrix<f64>,
        count: usize,
        by: &[usize],
        seed: Seed,
    ) -> Result<Mixture> {
        let size = points.nrows();
        if points.is_empty()
            || !points.norm().is_finite()
            || count == 0
            || by.is_empty()
            || by.iter().any(|&row| row >= size)
        {
            let cause =
                "a mixture needs finite points, a component, and rows of the points to cluster by";
            return Err(HandwritingError::Refused(cause.into()));
        }

        // Cluster the points by the chosen rows.
        let keys = points.select_rows(by);
        let keys = Vec::from_iter(keys.as_slice().chunks_exact(by.len()));
        let clusters = cluster(&keys, count, seed);

        // Fit a Gaussian to each cluster, in all rows.
        let mut components = Vec::new();
        for members in clusters {
            let mut centred = points.select_columns(&members);
            let centre = centred.column_mean();
            for mut point in centred.column_iter_mut() {
                point -= &centre;
            }
            let mass = members.len() as f64;
            let second = &centred * centred.transpose();
            let moments = Moments { mass, first: DVector::zeros(size), second };
            if let Some(gaussian) = self.maximise(&centre, moments) {
                components.push((mass / points.ncols() as f64, gaussian));
            }
        }
        components.try_into()
    }

    /// Improves `mixture` until it converges, and gives the result with the number of iterations.
    ///
    /// # Panics
    /// If the points' dimension is not the mixture's.
    pub fn fit(&self, mut mixture: Mixture, points: &DMatrix<f64>) -> (Mixture, usize) {
        let mut last = f64::NEG_INFINITY;
        for iteration in 1..=self.iterations {
            // The E step shares the points among the components.
            let (likelihood, moments) = expect(&mixture, points);

            // The M step fits each component to its share.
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

    /// Gives `μ = c + E[d]` and `Σ = E[d d'] - E[d] E[d]' + floor I`, from the moments of
    /// `d = x - c`, or `None` if the component has collapsed.
    fn maximise(&self, centre: &DVector<f64>, moments: Moments) -> Option<Gaussian> {
        let Moments { mass, first, second } = moments;
        if mass.is_nan() || mass < LEAST_MASS {
            return None;
        }
        let shift = first / mass;
        let mut covariance = second / mass - &shift * shift.transpose();
        covariance.set_diagonal(&covariance.diagonal().add_scalar(self.floor));
        let is_sound = covariance.norm().is_finite() && covariance.clone().cholesky().is_some();
        is_sound.then(|| Gaussian { mean: centre + shift, covariance })
    }

    /// Gives the one of `candidates` whose mixture, fitted to `points` from a start on the rows
    /// `by`, explains the `held_out` points best.
    pub fn choose_components(
        &self,
        points: &DMatrix<f64>,
        held_out: &DMatrix<f64>,
        candidates: &[usize],
        by: &[usize],
        seed: Seed,
    ) -> Result<usize> {
        let mut scores = Vec::new();
        for &count in candidates {
            let start = self.start(points, count, by, seed)?;
            let (mixture, _) = self.fit(start, points);
            scores.push((mixture.log_likelihood(held_out), count));
        }
        let best = scores.into_iter().max_by(|(a, _), (b, _)| a.total_cmp(b));
        best.map(|(_, count)| count)
            .ok_or_else(|| HandwritingError::Refused("no candidate is given".into()))
    }
}
