//! Smooth motions, and how far a motion is from one.

use nalgebra::DMatrix;

/// A minimum-jerk move's top speed, divided by its mean speed.
pub const MINIMUM_JERK_PEAK_SPEED: f64 = 1.875;

/// Gives the share of a minimum-jerk move that is done at `phase`: `10 s³ - 15 s⁴ + 6 s⁵`.
pub fn minimum_jerk(phase: f64) -> f64 {
    let s = phase.clamp(0.0, 1.0);
    s.powi(3) * (10.0 - 15.0 * s + 6.0 * s * s)
}

/// Gives the jerkiness at each frame: `‖a[t] - 2 a[t - 1] + a[t - 2]‖`, for a signal with one
/// column for each frame.
pub fn jerkiness(signal: &DMatrix<f64>) -> Vec<f64> {
    let at_frame = |frame: usize| {
        let rows = signal.row_iter();
        let differences = rows.map(|row| row[frame] - 2.0 * row[frame - 1] + row[frame - 2]);
        differences.map(|difference| difference.powi(2)).sum::<f64>().sqrt()
    };
    (2..signal.ncols()).map(at_frame).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minimum_jerk_move_is_fastest_in_its_middle() {
        assert_eq!([-1.0, 0.0, 0.5, 1.0, 2.0].map(minimum_jerk), [0.0, 0.0, 0.5, 1.0, 1.0]);
        let speed = (minimum_jerk(0.5 + 1e-6) - minimum_jerk(0.5 - 1e-6)) / 2e-6;
        assert!((speed - MINIMUM_JERK_PEAK_SPEED).abs() < 1e-8);
    }

    #[test]
    fn a_parabola_has_a_constant_jerkiness() {
        let signal = DMatrix::from_fn(2, 5, |row, frame| [1.5, 2.0][row] * (frame * frame) as f64);
        assert_eq!(jerkiness(&signal), [5.0; 3]);
    }
}
