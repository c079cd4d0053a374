//! The E step, in the log domain, on many points side by side.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::gaussian::{Gaussian, Mixture};

/// The number of points that are worked on side by side.
pub const LANES: usize = 16;
/// The number of points that one thread sums. It is fixed, so that the threads do not change the
/// result.
const POINTS_PER_TASK: usize = 8192;
/// A responsibility below `e^-40` is lost in rounding.
const NEGLIGIBLE: f64 = -40.0;

/// One number for each of [`LANES`] points.
pub type Lanes = [f64; LANES];

/// Sums over a component's points, each weighted by its responsibility, of 1, `d` and `d d'`, where
/// `d = x - μ`.
#[derive(Clone)]
pub struct Moments {
    pub mass: f64,
    pub first: DVector<f64>,
    pub second: DMatrix<f64>,
}

/// A weighted Gaussian whose log density is `offset - |whitening (x - μ)|² / 2`.
#[derive(Clone, Debug)]
pub struct Density {
    pub mean: DVector<f64>,
    /// The inverse of Σ's Cholesky factor, so lower triangular.
    pub whitening: DMatrix<f64>,
    pub offset: f64,
}

impl Density {
    pub fn new(weight: f64, Gaussian { mean, covariance }: &Gaussian) -> Self {
        let factor = covariance
            .clone()
            .cholesky()
            .expect("a mixture's covariances are positive definite")
            .unpack();
        let scale = factor
            .diagonal()
            .iter()
            .map(|entry| entry.ln() + std::f64::consts::TAU.ln() / 2.0)
            .sum::<f64>();
        let whitening =
            factor.solve_lower_triangular_unchecked(&DMatrix::identity(mean.len(), mean.len()));
        Self { mean: mean.clone(), whitening, offset: weight.ln() - scale }
    }

    #[inline(always)]
    pub fn centre(&self, points: &[Lanes], centred: &mut [Lanes]) {
        for ((centred, point), mean) in centred.iter_mut().zip(points).zip(self.mean.as_slice()) {
            *centred = point.map(|value| value - mean);
        }
    }

    #[inline(always)]
    fn of_centred(&self, centred: &[Lanes]) -> Lanes {
        let mut logs = [self.offset; LANES];
        for row in 0..centred.len() {
            let mut white = [0.0; LANES];
            for (column, values) in centred[..=row].iter().enumerate() {
                add_product(&mut white, &[self.whitening[(row, column)]; LANES], values);
            }
            add_product(&mut logs, &white.map(|it| -0.5 * it), &white);
        }
        logs
    }
}

#[inline(always)]
pub fn add_product(sums: &mut Lanes, a: &Lanes, b: &Lanes) {
    for lane in 0..LANES {
        sums[lane] += a[lane] * b[lane];
    }
}

/// Turns each lane's log densities into responsibilities, and gives the logs of their sums.
#[inline(always)]
fn normalise(shares: &mut [Lanes]) -> Lanes {
    // Subtract the highest log density first, so that no exponential overflows.
    let mut highest = [f64::MIN; LANES];
    let mut sums = [0.0; LANES];
    for logs in &*shares {
        highest = std::array::from_fn(|lane| {
            if logs[lane] > highest[lane] { logs[lane] } else { highest[lane] }
        });
    }
    for share in &mut *shares {
        for lane in 0..LANES {
            let log = share[lane] - highest[lane];
            share[lane] = if log > NEGLIGIBLE { log.exp() } else { 0.0 };
            sums[lane] += share[lane];
        }
    }

    // Scale each lane to a sum of one.
    let inverses = sums.map(f64::recip);
    shares
        .iter_mut()
        .for_each(|share| *share = std::array::from_fn(|lane| share[lane] * inverses[lane]));
    std::array::from_fn(|lane| highest[lane] + sums[lane].ln())
}

/// Lays up to [`LANES`] points out in `points`, and sets each component's responsibilities. It
/// gives the log densities.
#[inline(always)]
pub fn weigh<'a>(
    densities: impl Iterator<Item = &'a Density>,
    block: &[f64],
    points: &mut [Lanes],
    centred: &mut [Lanes],
    shares: &mut [Lanes],
) -> Lanes {
    let size = points.len();
    for (row, lanes) in points.iter_mut().enumerate() {
        *lanes =
            std::array::from_fn(|lane| block.get(lane * size + row).copied().unwrap_or(block[row]));
    }
    for (density, logs) in densities.zip(&mut *shares) {
        density.centre(points, centred);
        *logs = density.of_centred(centred);
    }
    normalise(shares)
}

/// Gives the points' summed log density, and for each component the lower triangle of
/// `Σ r [1; d] [1; d]'`, row by row.
#[inline(always)]
fn sum_over(densities: &[Density], values: &[f64]) -> (f64, Vec<f64>) {
    let size = densities[0].mean.len();
    let triangle = (size + 1) * (size + 2) / 2;
    let mut points = vec![[0.0; LANES]; size];
    let mut shares = vec![[0.0; LANES]; densities.len()];
    let mut sums = vec![[0.0; LANES]; densities.len() * triangle];
    let mut centred = vec![[1.0; LANES]; size + 1];
    let mut likelihood = 0.0;
    for block in values.chunks(LANES * size) {
        // Share this block of points among the components.
        let filled = block.len() / size;
        likelihood += weigh(densities.iter(), block, &mut points, &mut centred[1..], &mut shares)
            [..filled]
            .iter()
            .sum::<f64>();

        // Add to the sums of each component that has a share in it.
        for ((density, share), sums) in
            densities.iter().zip(&mut shares).zip(sums.chunks_exact_mut(triangle))
        {
            share[filled..].fill(0.0);
            if *share == [0.0; LANES] {
                continue;
            }
            density.centre(&points, &mut centred[1..]);
            for (row, values) in centred.iter().enumerate() {
                let weighted = std::array::from_fn(|lane| share[lane] * values[lane]);
                for (sum, other) in sums[row * (row + 1) / 2..].iter_mut().zip(&centred[..=row]) {
                    add_product(sum, &weighted, other);
                }
            }
        }
    }
    (likelihood, sums.iter().map(|lanes| lanes.iter().sum()).collect())
}

/// Gives the mean log-likelihood, and each component's moments.
pub fn expect(mixture: &Mixture, points: &DMatrix<f64>) -> (f64, Vec<Moments>) {
    let size = mixture.dimensions();
    assert_eq!(points.nrows(), size, "the points must have the mixture's dimension");
    let densities =
        Vec::from_iter(mixture.0.iter().map(|(weight, gaussian)| Density::new(*weight, gaussian)));

    // Sum over parts of the points in parallel, with the widest vectors that the processor has.
    let sum_part = |values| {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || sum_over(&densities, values),
        )
    };
    let parts: Vec<_> =
        points.as_slice().par_chunks(POINTS_PER_TASK * size).map(sum_part).collect();

    // Add the parts up, and unpack each component's triangle.
    let moments = |component: usize| {
        let start = component * (size + 1) * (size + 2) / 2;
        let at = |a: usize, b: usize| start + a.max(b) * (a.max(b) + 1) / 2 + a.min(b);
        let sum = |a, b| parts.iter().map(|(_, sums)| sums[at(a, b)]).sum::<f64>();
        let first = DVector::from_fn(size, |row, _| sum(row + 1, 0));
        Moments {
            mass: sum(0, 0),
            first,
            second: DMatrix::from_fn(size, size, |a, b| sum(a + 1, b + 1)),
        }
    };
    let likelihood = parts.iter().map(|(likelihood, _)| *likelihood).sum::<f64>();
    (likelihood / points.ncols() as f64, (0..densities.len()).map(moments).collect())
}

impl Mixture {
    /// Gives the mean of the points' log densities.
    ///
    /// # Panics
    /// If their dimension is not the mixture's.
    pub fn log_likelihood(&self, points: &DMatrix<f64>) -> f64 {
        let (likelihood, _) = expect(self, points);
        likelihood
    }
}
