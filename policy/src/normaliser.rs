//! Normalisation of inputs and chunks.

use serde::{Deserialize, Serialize};

/// Gives the least standard deviation that a column of a known unit is scaled by. Without it, a
/// column that hardly moves in the demonstrations would turn a harmless wobble into an input far
/// outside the training data.
pub fn min_deviation(unit: &str) -> f32 {
    match unit {
        "m" => 0.01,
        "1" | "rad" => 0.1,
        _ => 0.0,
    }
}

/// The mean and standard deviation of each column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normaliser {
    /// The mean of each column.
    pub mean: Vec<f32>,
    /// The standard deviation of each column, which is above zero.
    #[serde(rename = "spread")]
    pub deviation: Vec<f32>,
}

impl Normaliser {
    /// Fits rows as wide as `floors`. A constant column with no floor is left unscaled.
    pub fn fit(values: &[f32], floors: &[f32]) -> Self {
        let width = floors.len();
        let mean = column_means(values, width, |_, value| value);
        let variance = column_means(values, width, |column, value| (value - mean[column]).powi(2));
        let deviation = |column: usize| {
            let deviation = variance[column].sqrt().max(floors[column].into());
            let varies = deviation > 1e-9 + 1e-6 * mean[column].abs();
            if varies { deviation as f32 } else { 1.0 }
        };
        Self {
            mean: mean.iter().map(|&mean| mean as f32).collect(),
            deviation: (0..width).map(deviation).collect(),
        }
    }

    /// Gives the normaliser that leaves rows of this `width` as they are.
    pub(crate) fn identity(width: usize) -> Self {
        Self { mean: vec![0.0; width], deviation: vec![1.0; width] }
    }

    /// Tells whether it can normalise rows of this `width`.
    pub(crate) fn suits(&self, width: usize) -> bool {
        width > 0
            && self.mean.len() == width
            && self.deviation.len() == width
            && self.deviation.iter().all(|&deviation| deviation > 0.0)
    }

    /// Brings each column to the range from -1 to 1. A constant one becomes 0, and cannot be moved
    /// from there.
    pub fn spanning(rows: &[f32], width: usize) -> Self {
        let (mean, deviation) = Self::bounds(rows, width)
            .into_iter()
            .map(|[low, high]| ((low + high) / 2.0, ((high - low) / 2.0).max(1e-6)))
            .unzip();
        Self { mean, deviation }
    }

    /// Gives the normaliser of so many rows side by side.
    pub fn repeated(&self, times: usize) -> Self {
        Self { mean: self.mean.repeat(times), deviation: self.deviation.repeat(times) }
    }

    /// Gives the lowest and the highest value in each column of rows that are `width` wide.
    pub fn bounds(rows: &[f32], width: usize) -> Vec<[f32; 2]> {
        let mut bounds = vec![[f32::INFINITY, f32::NEG_INFINITY]; width];
        for row in rows.chunks_exact(width) {
            for ([low, high], &value) in bounds.iter_mut().zip(row) {
                *low = low.min(value);
                *high = high.max(value);
            }
        }
        bounds
    }

    fn map_values(&self, rows: &mut [f32], change: impl Fn(f32, f32, f32) -> f32) {
        for row in rows.chunks_exact_mut(self.mean.len()) {
            for ((value, &mean), &deviation) in row.iter_mut().zip(&self.mean).zip(&self.deviation)
            {
                *value = change(*value, mean, deviation);
            }
        }
    }

    /// Replaces each value by `(value - mean) / deviation`.
    pub fn standardise(&self, rows: &mut [f32]) {
        self.map_values(rows, |value, mean, deviation| (value - mean) / deviation);
    }

    /// Replaces each value by `value * deviation + mean`, which undoes [`Self::standardise`].
    pub fn restore(&self, rows: &mut [f32]) {
        self.map_values(rows, |value, mean, deviation| value * deviation + mean);
    }
}

/// Gives the mean of `term(column, value)` in each column of rows that are `width` wide.
fn column_means(values: &[f32], width: usize, term: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    for row in values.chunks_exact(width) {
        for (column, (sum, &value)) in sums.iter_mut().zip(row).enumerate() {
            *sum += term(column, value.into());
        }
    }
    sums.into_iter().map(|sum| sum * width as f64 / values.len() as f64).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_and_nearly_constant_columns_are_not_blown_up() {
        let normaliser = Normaliser::fit(&[1.0, 7.0, 0.001, 5.0, 7.0, -0.001], &[0.0, 0.0, 0.01]);
        assert_eq!(
            normaliser,
            Normaliser { mean: vec![3.0, 7.0, 0.0], deviation: vec![2.0, 1.0, 0.01] }
        );
    }
}
