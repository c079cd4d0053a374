//! A first mixture, from seeded k-means.

use nalgebra::{DMatrix, DVector};
use showhow_base::Seed;

use super::expectation::Moments;
use super::{Em, Mixture};
use crate::{HandwritingError, Result};

const ROUNDS: usize = 10;

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// k-means++: each next centre is a point, drawn by its squared distance from the nearest so far.
fn spread_centres(points: &[&[f64]], count: usize, seed: Seed) -> Vec<Vec<f64>> {
    let mut random = seed.random();
    let (mut next, mut gaps) =
        (Some(random.below(points.len())), vec![f64::INFINITY; points.len()]);
    let draw = || {
        let centre = points[next?];
        gaps.iter_mut()
            .zip(points)
            .for_each(|(gap, point)| *gap = gap.min(squared_distance(point, centre)));
        next = gaps.iter().any(|&gap| gap > 0.0).then(|| random.weighted(&gaps));
        Some(centre.to_vec())
    };
    std::iter::from_fn(draw).take(count).collect()
}

/// The numbers of each cluster's points. None is empty.
fn cluster(points: &[&[f64]], count: usize, seed: Seed) -> Vec<Vec<usize>> {
    let (mut centres, mut clusters) = (spread_centres(points, count, seed), Vec::new());
    for _ in 0..ROUNDS {
        clusters = vec![Vec::new(); centres.len()];
        for (number, point) in points.iter().enumerate() {
            let gaps = centres.iter().map(|centre| squared_distance(point, centre)).enumerate();
            clusters[gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)].push(number);
        }
        clusters.retain(|members| !members.is_empty());
        let middle = |members: &Vec<usize>| {
            (0..points[0].len())
                .map(|row| {
                    showhow_base::statistics::mean(members.iter().map(|&at| points[at][row]))
                })
                .collect()
        };
        centres = clusters.iter().map(middle).collect();
    }
    clusters
}

impl Em {
    /// One component for each of `count` clusters in the rows `by`, or fewer where the points are too few or alike.
    /// For a regression, clustering by its inputs alone spreads the components along them.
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
        let keys = points.select_rows(by);
        let component = |members: Vec<usize>| {
            let mut centred = points.select_columns(&members);
            let (centre, mass) = (centred.column_mean(), members.len() as f64);
            centred.column_iter_mut().for_each(|mut point| point -= &centre);
            let moments = Moments {
                mass,
                first: DVector::zeros(size),
                second: &centred * centred.transpose(),
            };
            Some((mass / points.ncols() as f64, self.maximise(&centre, moments)?))
        };
        let clusters =
            cluster(&Vec::from_iter(keys.as_slice().chunks_exact(by.len())), count, seed);
        Vec::from_iter(clusters.into_iter().filter_map(component)).try_into()
    }
}
