//! Success rates and their uncertainty.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::Estimate;
use crate::statistics::CONFIDENCE;

/// A share of trials, with Wilson's 95% score interval. The interval covers the draw of trials only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    /// How many there were.
    pub trials: usize,
    /// How many succeeded.
    pub successes: usize,
    /// `None` without trials.
    pub success_rate: Option<f64>,
    /// Lowest and highest.
    pub interval: [f64; 2],
}

impl Rate {
    /// `(s + z²/2 ± z sqrt(s (n - s) / n + z²/4)) / (n + z²)`, for `s` successes in `n` trials.
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let (trials, successes) =
            outcomes.into_iter().fold((0, 0), |(trials, successes), success| {
                (trials + 1, successes + usize::from(success))
            });
        let (n, s, z) = (
            trials as f64,
            successes as f64,
            Normal::standard().inverse_cdf(0.5 + CONFIDENCE / 2.0),
        );
        let reach = z * (s * (n - s) / n.max(1.0) + z * z / 4.0).sqrt();
        let interval =
            [-reach, reach].map(|side| ((s + z * z / 2.0 + side) / (n + z * z)).clamp(0.0, 1.0));
        Self { trials, successes, success_rate: (trials > 0).then(|| s / n), interval }
    }
}

/// The mean of the replicates' success rates, each over so many trials. The interval is Student's over the replicates,
/// widened where need be to Wilson's over all trials, since a few replicates can agree by chance.
pub fn success_over_replicates(rates: &[f64], trials: usize) -> Estimate {
    let (mean, all) = (Estimate::of_mean(rates), rates.len() * trials);
    mean.widened(
        Rate::of((0..all).map(|trial| (trial as f64 + 0.5) < mean.value * all as f64)).interval,
        [0.0, 1.0],
    )
}

impl std::fmt::Display for Rate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(rate) = self.success_rate else { return write!(out, "no trials") };
        // Enough digits that one failure never rounds to 100%.
        let digits = (self.trials - 1).max(10).ilog10() as usize - 1;
        let [rate, low, high] =
            [rate, self.interval[0], self.interval[1]].map(|share| 100.0 * share);
        write!(out, "{rate:.digits$}% ({low:.digits$}-{high:.digits$})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From SciPy's `binomtest(s, n).proportion_ci(method="wilson")`.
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
