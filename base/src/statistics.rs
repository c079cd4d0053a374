//! The mean and the median.

use std::borrow::Borrow;

/// Gives the arithmetic mean, or NaN if there are no values.
pub fn mean(values: impl IntoIterator<Item = impl Borrow<f64>>) -> f64 {
    let mut count = 0usize;
    let sum: f64 = values.into_iter().inspect(|_| count += 1).map(|value| *value.borrow()).sum();
    sum / count as f64
}

/// Gives the median, or NaN if there are no values. An even count has two middle values, and this
/// is their mean.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    middle_values(values).map_or(f64::NAN, |(low, high)| low.midpoint(high))
}

/// Gives the higher of the two middle values, so that the result is always one of the values.
/// It is NaN if there are none.
pub fn median_high(values: impl IntoIterator<Item = f64>) -> f64 {
    middle_values(values).map_or(f64::NAN, |(_, high)| high)
}

fn middle_values(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_unstable_by(f64::total_cmp);
    let last = sorted.len().checked_sub(1)?;
    Some((sorted[last / 2], sorted[last.div_ceil(2)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_medians_differ_only_for_an_even_count() {
        assert_eq!([median([3.0, 1.0, 8.0]), median_high([3.0, 1.0, 8.0])], [3.0, 3.0]);
        assert_eq!([median([3.0, 1.0, 8.0, 4.0]), median_high([3.0, 1.0, 8.0, 4.0])], [3.5, 4.0]);
        assert_eq!(mean([3.0, 1.0, 8.0]), 4.0);
        assert!(median([]).is_nan() && mean([0.0; 0]).is_nan());
    }
}
