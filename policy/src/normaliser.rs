//! Standardisation of inputs and chunks.

use serde::{Deserialize, Serialize};

/// The least spread that a column of a known unit is scaled by. Without it, a column that hardly moves in the
/// demonstrations would turn a harmless wobble into an input far outside the training data.
pub fn least_spread(unit: &str) -> f32 {
    match unit {
        "m" => 0.01,
        "1" | "rad" => 0.1,
        _ => 0.0,
    }
}

/// The mean and spread of each column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normaliser {
    /// One for each column.
    pub mean: Vec<f32>,
    /// Each is above zero.
    pub spread: Vec<f32>,
}

impl Normaliser {
    /// Fits rows as wide as `floors`. A constant column with no floor is left unscaled.
    pub fn fit(values: &[f32], floors: &[f32]) -> Self {
        let average = |figure: &dyn Fn(usize, f64) -> f64| {
            let mut sums = vec![0.0; floors.len()];
            for row in values.chunks_exact(floors.len()) {
                sums.iter_mut()
                    .zip(row)
                    .enumerate()
                    .for_each(|(column, (sum, &value))| *sum += figure(column, value.into()));
            }
            sums.into_iter()
                .map(|sum| sum * floors.len() as f64 / values.len() as f64)
                .collect::<Vec<_>>()
        };
        let mean = average(&|_, value| value);
        let variance = average(&|column, value| (value - mean[column]).powi(2));
        let spread = |column: usize| {
            let spread = variance[column].sqrt().max(floors[column].into());
            if spread > 1e-9 + 1e-6 * mean[column].abs() { spread as f32 } else { 1.0 }
        };
        Self {
            spread: (0..floors.len()).map(spread).collect(),
            mean: mean.iter().map(|&mean| mean as f32).collect(),
        }
    }

    /// Brings each column to the range from -1 to 1. A constant one becomes 0, and cannot be moved from there.
    pub fn spanning(rows: &[f32], width: usize) -> Self {
        let (mean, spread) = Self::bounds(rows, width)
            .into_iter()
            .map(|[low, high]| ((low + high) / 2.0, ((high - low) / 2.0).max(1e-6)))
            .unzip();
        Self { mean, spread }
    }

    /// For so many rows side by side.
    pub fn repeated(&self, times: usize) -> Self {
        Self { mean: self.mean.repeat(times), spread: self.spread.repeat(times) }
    }

    /// The lowest and the highest value in each column of rows that are `width` wide.
    pub fn bounds(rows: &[f32], width: usize) -> Vec<[f32; 2]> {
        let mut bounds = vec![[f32::INFINITY, f32::NEG_INFINITY]; width];
        for row in rows.chunks_exact(width) {
            bounds.iter_mut().zip(row).for_each(|([low, high], &value)| {
                (*low, *high) = (low.min(value), high.max(value))
            });
        }
        bounds
    }

    fn each(&self, rows: &mut [f32], change: impl Fn(f32, f32, f32) -> f32) {
        for row in rows.chunks_exact_mut(self.mean.len()) {
            for ((value, &mean), &spread) in row.iter_mut().zip(&self.mean).zip(&self.spread) {
                *value = change(*value, mean, spread);
            }
        }
    }

    /// `(value - mean) / spread`, in place.
    pub fn standardise(&self, rows: &mut [f32]) {
        self.each(rows, |value, mean, spread| (value - mean) / spread);
    }

    /// The inverse.
    pub fn restore(&self, rows: &mut [f32]) {
        self.each(rows, |value, mean, spread| value * spread + mean);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_and_nearly_constant_columns_are_not_blown_up() {
        let scaling = Normaliser::fit(&[1.0, 7.0, 0.001, 5.0, 7.0, -0.001], &[0.0, 0.0, 0.01]);
        assert_eq!(scaling, Normaliser { mean: vec![3.0, 7.0, 0.0], spread: vec![2.0, 1.0, 0.01] });
    }
}
