//! The numbers in the tables and figures of one task.

use showhow_analysis::metrics::Measure;
use showhow_analysis::statistics::rank_correlation;
use showhow_analysis::words::{ABSENT, number, percent, points};
use showhow_analysis::{Estimate, success_over_replicates};
use showhow_base::statistics::mean;

use super::condition::ConditionResult;
use super::replicate::Replicate;

/// Fewer policies than this say nothing about a correlation.
const FEWEST_CORRELATED: usize = 4;

/// The columns of [`effort_row`].
pub const EFFORT_HEADER: [&str; 9] = [
    "Condition",
    "Episodes",
    "Trained on",
    "Attempts",
    "Operator time (min)",
    "Hand work (J)",
    "Replay passes",
    "Tracking error (mm)",
    "Peak force (N)",
];

/// Gives a condition's name, its success rates, and its lead over each baseline.
pub fn success_row(condition: &ConditionResult, baselines: &[&ConditionResult]) -> Vec<String> {
    let mut row = vec![condition.name.clone()];
    row.extend(condition.success().columns().map(percent));
    for baseline in baselines {
        let is_itself = baseline.name == condition.name;
        row.push(if is_itself { ABSENT.into() } else { points(condition.lead_over(baseline)) });
    }
    row
}

/// Gives a condition's name, and what one replicate's demonstrations cost on average.
pub fn effort_row(condition: &ConditionResult) -> Vec<String> {
    // The figures of the replay are NaN where nothing was replayed.
    let replays = || condition.replicates.iter().map(|replicate| replicate.data.replay.as_ref());
    let figures = [
        condition.mean_of(|replicate| replicate.data.episodes as f64),
        condition.mean_of(Replicate::episodes),
        condition.mean_of(|replicate| replicate.data.attempts as f64),
        condition.minutes(),
        condition.mean_of(|replicate| replicate.data.hand_work),
        mean(replays().map(|replay| replay.map_or(f64::NAN, |it| it.passes))),
        mean(replays().map(|replay| replay.map_or(f64::NAN, |it| 1e3 * it.tracking_error))),
        mean(replays().map(|replay| replay.map_or(f64::NAN, |it| it.peak_force))),
    ];
    let mut row = vec![condition.name.clone()];
    row.extend(figures.map(|figure| if figure.is_nan() { ABSENT.into() } else { number(figure) }));
    row
}

/// Gives the percentage of a condition's trials that reach a stage.
pub fn percent_reaching(condition: &ConditionResult, stage: usize) -> Estimate {
    let replicates = &condition.replicates;
    let shares = replicates.iter().map(|replicate| replicate.evaluation.stages[stage].reached);
    success_over_replicates(&Vec::from_iter(shares), replicates[0].outcomes.len()).scaled(100.0)
}

/// Gives Spearman's correlation of a measure with success, if enough policies have both.
pub fn correlation_with_success(policies: &[&Replicate], measure: Measure) -> Option<f64> {
    let (values, successes): (Vec<_>, Vec<_>) = policies
        .iter()
        .filter_map(|policy| policy.value(measure).zip(policy.value(Measure::Success)))
        .unzip();
    if values.len() < FEWEST_CORRELATED {
        return None;
    }
    rank_correlation(&values, &successes)
}
