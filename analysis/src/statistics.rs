//! Means, intervals, tests and correlations.

use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_base::statistics::mean;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

/// Of every interval.
pub const CONFIDENCE: f64 = 0.95;
const RESAMPLES: usize = 1000;

/// The sample standard deviation. NaN of fewer than two values.
pub fn deviation(values: &[f64]) -> f64 {
    values.std_dev()
}

/// Between the two nearest of at least one value, as NumPy takes it.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let (mut sorted, place) = (values.to_vec(), share * (values.len() - 1) as f64);
    sorted.sort_by(f64::total_cmp);
    sorted[place as usize] * (1.0 - place.fract()) + sorted[place.ceil() as usize] * place.fract()
}

/// Spearman's, with tied values sharing their ranks. `None` with fewer than three pairs, or where one side is constant.
pub fn rank_correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    Some(a.len()).filter(|&pairs| pairs > 2)?;
    let [a, b] = [a, b].map(crate::ranks::ranks);
    Some((&a).covariance(&b) / (deviation(&a) * deviation(&b)))
        .filter(|it| it.is_finite())
        .map(|it| it.clamp(-1.0, 1.0))
}

/// Holm's correction of each p-value for the others.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..p_values.len());
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut corrected, mut highest) = (p_values.to_vec(), 0.0f64);
    for (rank, at) in order.into_iter().enumerate() {
        highest = highest.max((p_values.len() - rank) as f64 * p_values[at]).min(1.0);
        corrected[at] = highest;
    }
    corrected
}

fn students(freedom: usize) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom as f64).ok()
}

/// The two-sided p-value of a t-test that these differences have a mean of zero. Where they are all the same, the t-test
/// would claim certainty, so the sign test answers. `None` for fewer than two.
pub fn p_value(differences: &[f64]) -> Option<f64> {
    let (distribution, mean) = (students(differences.len().checked_sub(1)?)?, mean(differences));
    let error = deviation(differences) / (differences.len() as f64).sqrt();
    Some(match () {
        () if error > 1e-12 * mean.abs() => 2.0 * distribution.sf(mean.abs() / error),
        () if mean == 0.0 => 1.0,
        () => 0.5f64.powi(differences.len() as i32 - 1),
    })
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// `None` where one sample cannot give one.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    fn with_error(value: f64, error: f64, freedom: usize) -> Self {
        let reach = students(freedom).map(|it| it.inverse_cdf(0.5 + CONFIDENCE / 2.0) * error);
        Self { value, interval: reach.map(|reach| [value - reach, value + reach]) }
    }

    /// The mean of at least one value, with Student's interval.
    pub fn of_mean(values: &[f64]) -> Self {
        Self::with_error(
            mean(values),
            deviation(values) / (values.len() as f64).sqrt(),
            values.len() - 1,
        )
    }

    /// The total of the sums over the total of their counts, with a percentile interval from resampling the pairs.
    pub fn of_ratio(parts: &[(f64, usize)]) -> Option<Self> {
        // Sorted, so that their order changes nothing.
        let mut parts: Vec<_> = parts.iter().copied().filter(|&(_, count)| count > 0).collect();
        parts.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let ratio = |draw: &mut dyn FnMut(usize) -> usize| {
            let (sum, count) = (0..parts.len())
                .map(|at| parts[draw(at)])
                .fold((0.0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
            sum / count as f64
        };
        let mut random = Seed(0).named("bootstrap").random();
        let interval = (parts.len() > 1).then(|| {
            let mut ratios = Data::new(Vec::from_iter(
                (0..RESAMPLES).map(|_| ratio(&mut |_| random.below(parts.len()))),
            ));
            [-0.5, 0.5].map(|side| ratios.quantile(0.5 + side * CONFIDENCE))
        });
        (!parts.is_empty()).then(|| Self { value: ratio(&mut |at| at), interval })
    }

    /// With an interval that holds `least` too, and keeps within `limits`.
    pub fn widened(self, least: [f64; 2], limits: [f64; 2]) -> Self {
        let [low, high] = self.interval.unwrap_or(least);
        Self {
            interval: Some([low.min(least[0]).max(limits[0]), high.max(least[1]).min(limits[1])]),
            ..self
        }
    }

    /// Whether its interval lies to one side of zero.
    pub fn is_clear(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    /// In another unit.
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            interval: self.interval.map(|ends| ends.map(|end| end * factor)),
        }
    }
}

/// The scatter between replicates, pooled over many conditions that each have too few to show their own.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    variance: f64,
    freedom: usize,
}

impl Scatter {
    /// From each condition's replicates.
    pub fn pooled(conditions: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Self {
        let (mut squares, mut freedom) = (0.0, 0);
        for values in conditions.into_iter().filter(|it| it.as_ref().len() > 1) {
            let values = values.as_ref();
            (squares, freedom) = (
                squares + values.variance() * (values.len() - 1) as f64,
                freedom + values.len() - 1,
            );
        }
        Self { variance: squares / freedom as f64, freedom }
    }

    fn error(&self, a: &[f64], b: &[f64]) -> f64 {
        (self.variance * (1.0 / a.len() as f64 + 1.0 / b.len() as f64)).sqrt()
    }

    /// The mean of `a` less that of `b`.
    pub fn difference(&self, a: &[f64], b: &[f64]) -> Estimate {
        Estimate::with_error(mean(a) - mean(b), self.error(a, b), self.freedom)
    }

    /// The two-sided p-value of that difference. It is 1 where there is no scatter to judge it by.
    pub fn p_value(&self, a: &[f64], b: &[f64]) -> f64 {
        let distribution = students(self.freedom).filter(|_| self.variance > 0.0);
        distribution.map_or(1.0, |it| 2.0 * it.sf((mean(a) - mean(b)).abs() / self.error(a, b)))
    }
}
