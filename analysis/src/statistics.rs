//! Means, intervals, tests and correlations.

use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_base::statistics::mean;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

use crate::ranks::ranks;

/// The confidence level of every interval.
pub const CONFIDENCE: f64 = 0.95;
const RESAMPLES: usize = 1000;

/// Gives the sample standard deviation, or NaN for fewer than two values.
pub fn deviation(values: &[f64]) -> f64 {
    values.std_dev()
}

/// Gives a quantile of at least one value. It interpolates between the two nearest, as NumPy does.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let place = share * (values.len() - 1) as f64;
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[place as usize] * (1.0 - place.fract()) + sorted[place.ceil() as usize] * place.fract()
}

/// Gives Spearman's correlation, with tied values sharing their ranks. It is `None` with fewer than
/// three pairs, or where one side is constant.
pub fn rank_correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    if a.len() < 3 {
        return None;
    }
    let a = ranks(a);
    let b = ranks(b);
    let correlation = (&a).covariance(&b) / (deviation(&a) * deviation(&b));
    correlation.is_finite().then(|| correlation.clamp(-1.0, 1.0))
}

/// Gives Holm's correction of each p-value for the others.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..p_values.len());
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));

    // From the smallest up, multiply each by the number of tests left, and never step down.
    let mut corrected = p_values.to_vec();
    let mut highest = 0.0f64;
    for (rank, at) in order.into_iter().enumerate() {
        highest = highest.max((p_values.len() - rank) as f64 * p_values[at]).min(1.0);
        corrected[at] = highest;
    }
    corrected
}

/// Gives Student's t distribution, or `None` without a degree of freedom.
fn students(freedom: usize) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom as f64).ok()
}

/// Gives the two-sided p-value of a t-test that these differences have a mean of zero. Where they
/// are all the same, the t-test would claim certainty, so the sign test answers. It is `None` for
/// fewer than two.
pub fn p_value(differences: &[f64]) -> Option<f64> {
    let distribution = students(differences.len().checked_sub(1)?)?;
    let mean = mean(differences);
    let error = standard_error(differences);
    if error > 1e-12 * mean.abs() {
        Some(2.0 * distribution.sf(mean.abs() / error))
    } else if mean == 0.0 {
        Some(1.0)
    } else {
        Some(0.5f64.powi(differences.len() as i32 - 1))
    }
}

/// Gives the standard error of the mean.
fn standard_error(values: &[f64]) -> f64 {
    deviation(values) / (values.len() as f64).sqrt()
}

/// Gives the total of the sums over the total of their counts.
fn pooled_ratio(parts: impl Iterator<Item = (f64, usize)>) -> f64 {
    let mut total = 0.0;
    let mut total_count = 0;
    for (sum, count) in parts {
        total += sum;
        total_count += count;
    }
    total / total_count as f64
}

/// Gives the percentile interval of [`pooled_ratio`], from resampling the parts.
fn bootstrap_interval(parts: &[(f64, usize)]) -> [f64; 2] {
    let mut random = Seed(0).named("bootstrap").random();
    let mut ratios = Vec::with_capacity(RESAMPLES);
    for _ in 0..RESAMPLES {
        let resample = (0..parts.len()).map(|_| parts[random.below(parts.len())]);
        ratios.push(pooled_ratio(resample));
    }
    let mut ratios = Data::new(ratios);
    [-0.5, 0.5].map(|side| ratios.quantile(0.5 + side * CONFIDENCE))
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The interval's lower and upper end. It is `None` where one sample cannot give one.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    fn with_error(value: f64, error: f64, freedom: usize) -> Self {
        let reach = students(freedom).map(|t| t.inverse_cdf(0.5 + CONFIDENCE / 2.0) * error);
        Self { value, interval: reach.map(|reach| [value - reach, value + reach]) }
    }

    /// Gives the mean of at least one value, with Student's interval.
    pub fn of_mean(values: &[f64]) -> Self {
        Self::with_error(mean(values), standard_error(values), values.len() - 1)
    }

    /// Gives the total of the sums over the total of their counts, with a percentile interval from
    /// resampling the pairs.
    pub fn of_ratio(parts: &[(f64, usize)]) -> Option<Self> {
        // Sort the parts, so that their order changes nothing.
        let mut parts: Vec<_> = parts.iter().copied().filter(|&(_, count)| count > 0).collect();
        parts.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        if parts.is_empty() {
            return None;
        }
        let value = pooled_ratio(parts.iter().copied());
        let interval = (parts.len() > 1).then(|| bootstrap_interval(&parts));
        Some(Self { value, interval })
    }

    /// Widens the interval so that it holds `least` too, but keeps it within `limits`.
    pub fn widened(self, least: [f64; 2], limits: [f64; 2]) -> Self {
        let [low, high] = self.interval.unwrap_or(least);
        let low = low.min(least[0]).max(limits[0]);
        let high = high.max(least[1]).min(limits[1]);
        Self { interval: Some([low, high]), ..self }
    }

    /// Tells whether the interval lies to one side of zero.
    pub fn is_clear(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    /// Converts the estimate to another unit.
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            interval: self.interval.map(|ends| ends.map(|end| end * factor)),
        }
    }
}

/// The scatter between replicates, pooled over many conditions that each have too few to show their
/// own.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    variance: f64,
    freedom: usize,
}

impl Scatter {
    /// Pools the variance of each condition's replicates.
    pub fn pooled(conditions: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Self {
        let mut squares = 0.0;
        let mut freedom = 0;
        for replicates in conditions {
            let values = replicates.as_ref();
            if values.len() > 1 {
                squares += values.variance() * (values.len() - 1) as f64;
                freedom += values.len() - 1;
            }
        }
        Self { variance: squares / freedom as f64, freedom }
    }

    fn error(&self, a: &[f64], b: &[f64]) -> f64 {
        (self.variance * (1.0 / a.len() as f64 + 1.0 / b.len() as f64)).sqrt()
    }

    /// Gives the mean of `a` less that of `b`.
    pub fn difference(&self, a: &[f64], b: &[f64]) -> Estimate {
        Estimate::with_error(mean(a) - mean(b), self.error(a, b), self.freedom)
    }

    /// Gives the two-sided p-value of the difference between the means of `a` and `b`. It is 1
    /// where there is no scatter to judge it by.
    pub fn p_value(&self, a: &[f64], b: &[f64]) -> f64 {
        if let Some(distribution) = students(self.freedom)
            && self.variance > 0.0
        {
            2.0 * distribution.sf((mean(a) - mean(b)).abs() / self.error(a, b))
        } else {
            1.0
        }
    }
}
