//! Our side of `benches/peers/mixtures.py`.

use nalgebra::DMatrix;
use serde::Deserialize;
use showhow::handwriting::mixture::{Em, Gaussian, Mixture, Regression};

#[derive(Deserialize)]
pub struct Problem {
    points: Vec<Vec<f64>>,
    means: Vec<Vec<f64>>,
    queries: Vec<Vec<f64>>,
    iterations: usize,
}

impl Problem {
    pub fn fit(&self) -> Mixture {
        let size = self.points[0].len();
        let weight = 1.0 / self.means.len() as f64;
        let unit = |mean: &Vec<f64>| {
            (
                weight,
                Gaussian { mean: mean.clone().into(), covariance: DMatrix::identity(size, size) },
            )
        };
        let start =
            Mixture::try_from(Vec::from_iter(self.means.iter().map(unit))).expect("a sound start");
        let points = DMatrix::from_vec(size, self.points.len(), self.points.concat());
        Em { iterations: self.iterations, tolerance: 0.0, ..Em::default() }.fit(start, &points).0
    }

    /// The regression from the first dimensions, and the inputs to put to it.
    pub fn regression(&self, mixture: &Mixture) -> (Regression, DMatrix<f64>) {
        let size = self.queries[0].len();
        (
            mixture.regression(&Vec::from_iter(0..size)),
            DMatrix::from_vec(size, self.queries.len(), self.queries.concat()),
        )
    }
}
