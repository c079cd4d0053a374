//! Finds the episodes that stand out for the worse, and says why.

use serde::Serialize;
use showhow_base::statistics::median;

use super::episodes::{EpisodeMetrics, by_task};
use super::table::{Score, Unit, telling_scores};
use crate::statistics::deviation;
use crate::words::number;

/// The standard deviation of a normal distribution, over its median absolute deviation.
const DEVIATION_PER_MAD: f64 = 1.4826;

/// An episode that stands out for the worse.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outlier {
    /// The episode's number or label.
    pub episode: String,
    /// The episode's instruction.
    pub task: String,
    /// The score in which it stands out most, against its task's median.
    pub reason: String,
}

/// The worst that is known of one episode.
struct WorstScore<'a> {
    episode: &'a EpisodeMetrics,
    /// The distance from the task's median towards the worse, in robust deviations.
    excess: f64,
    reason: String,
}

impl<'a> WorstScore<'a> {
    fn new(episode: &'a EpisodeMetrics) -> Self {
        if episode.moves {
            Self { episode, excess: 0.0, reason: String::new() }
        } else {
            Self { episode, excess: f64::INFINITY, reason: "it never moves".into() }
        }
    }

    fn into_outlier(self) -> Outlier {
        let task = self.episode.task.clone();
        Outlier { episode: self.episode.label(), task, reason: self.reason }
    }
}

/// Gives up to `count` episodes, by how many robust deviations their worst score lies from the
/// median of their task.
pub(super) fn worst(episodes: &[EpisodeMetrics], count: usize) -> Vec<Outlier> {
    // Find each episode's worst score.
    let mut worst = Vec::from_iter(episodes.iter().map(WorstScore::new));
    for task in by_task(episodes) {
        for score in telling_scores() {
            compare_within_task(&mut worst, &task, score);
        }
    }

    // Keep those that stand out most.
    worst.retain(|entry| entry.excess > 0.0);
    worst.sort_by(|a, b| b.excess.total_cmp(&a.excess));
    worst.into_iter().take(count).map(WorstScore::into_outlier).collect()
}

/// Records `score` for each episode of a task that stands out more in it than in any score so far.
fn compare_within_task(worst: &mut [WorstScore], task: &[usize], score: Score) {
    let scored = |&index: &usize| Some((index, worst[index].episode.score(score)?));
    let (indices, values): (Vec<_>, Vec<_>) = task.iter().filter_map(scored).unzip();
    if values.len() < 2 {
        return;
    }

    // The median deviation is zero where most episodes agree exactly, so it gets a floor.
    let usual = median(values.iter().copied());
    let median_deviation = median(values.iter().map(|value| (value - usual).abs()));
    let robust_deviation = (DEVIATION_PER_MAD * median_deviation).max(deviation(&values) / 2.0);

    for (index, value) in indices.into_iter().zip(values) {
        let excess = score.badness(value - usual) / robust_deviation;
        if excess > worst[index].excess {
            worst[index].excess = excess;
            worst[index].reason = reason(score, value, usual);
        }
    }
}

/// Words how a score's value differs from the task's median, `usual`.
fn reason(score: Score, value: f64, usual: f64) -> String {
    match score.measure().map(|measure| measure.info().unit) {
        // Lengths are in the dataset's own unit, which a ratio does not need.
        Some(Unit::Length | Unit::LengthSquared) if usual > 0.0 => {
            format!("{score} {:.1} times the median", value / usual)
        }
        Some(Unit::Seconds) => {
            format!("{score} {} s, against a median of {} s", number(value), number(usual))
        }
        _ => format!("{score} {}, against a median of {}", number(value), number(usual)),
    }
}
