//! Success rates and their uncertainty.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::statistics::{CONFIDENCE, Estimate};

/// A share of trials, with Wilson's 95% score interval. The interval covers the draw of trials
/// only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    /// The number of trials.
    pub trials: usize,
    /// The number of trials that succeeded.
    pub successes: usize,
    /// The share that succeeded. It is `None` without trials.
    pub success_rate: Option<f64>,
    /// The interval's lower and upper end.
    pub interval: [f64; 2],
}

impl Rate {
    /// Counts the trials and the successes among `outcomes`.
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let mut trials = 0;
        let mut successes = 0;
        for success in outcomes {
            trials += 1;
            successes += usize::from(success);
        }
        Self {
            trials,
            successes,
            success_rate: (trials > 0).then(|| successes as f64 / trials as f64),
            interval: wilson_interval(successes, trials),
        }
    }
}

/// Gives `(s + z²/2 ± z sqrt(s (n - s) / n + z²/4)) / (n + z²)`, for `s` successes in `n` trials.
fn wilson_interval(successes: usize, trials: usize) -> [f64; 2] {
    let s = successes as f64;
    let n = trials as f64;
    let z = Normal::standard().inverse_cdf(0.5 + CONFIDENCE / 2.0);
    let reach = z * (s * (n - s) / n.max(1.0) + z * z / 4.0).sqrt();
    [-reach, reach].map(|side| ((s + z * z / 2.0 + side) / (n + z * z)).clamp(0.0, 1.0))
}

/// Gives the mean of the replicates' success rates, each over so many trials. The interval is
/// Student's over the replicates, widened where need be to Wilson's over all trials, since a few
/// replicates can agree by chance.
pub fn success_over_replicates(rates: &[f64], trials: usize) -> Estimate {
    let mean = Estimate::of_mean(rates);
    let all = rates.len() * trials;
    let pooled = Rate::of((0..all).map(|trial| (trial as f64 + 0.5) < mean.value * all as f64));
    mean.widened(pooled.interval, [0.0, 1.0])
}

impl std::fmt::Display for Rate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(rate) = self.success_rate else { return write!(out, "no trials") };
        // Enough digits that one failure never rounds to 100%.
        let digits = (self.trials - 1).max(10).ilog10() as usize - 1;
        let rate = 100.0 * rate;
        let [low, high] = self.interval.map(|share| 100.0 * share);
        write!(out, "{rate:.digits$}% ({low:.digits$}-{high:.digits$})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are from SciPy's `binomtest(s, n).proportion_ci(method="wilson")`.
    #[test]
    fn intervals_match_scipy() {
        for (successes, trials, expected) in
            [(81, 263, [0.255289, 0.366210]), (0, 20, [0.0, 0.161125]), (50, 50, [0.928652, 1.0])]
        {
            let rate = Rate::of((0..trials).map(|trial| trial < successes));
            assert!(
                rate.interval
                    .iter()
                    .zip(expected)
                    .all(|(ours, expected)| (ours - expected).abs() < 1e-6),
                "{rate:?}"
            );
        }
    }

    #[test]
    fn one_failure_never_shows_as_100_percent() {
        let shown = |trials: usize| Rate::of((0..trials).map(|trial| trial > 0)).to_string();
        assert_eq!(
            [shown(0), shown(100), shown(1000)],
            ["no trials", "99% (95-100)", "99.9% (99.4-100.0)"]
        );
    }
}
