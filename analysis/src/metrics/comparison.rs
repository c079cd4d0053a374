//! Measures several datasets so that their figures can be compared.

use nalgebra::DMatrix;
use rayon::prelude::*;
use showhow_robot::trajectory;

use super::episodes::EpisodeMetrics;
use super::frames::{Frames, Neighbourhood, SpreadSums};
use super::motion::{Motion, Parts};
use super::motions::Motions;
use super::normaliser::Normalisers;
use super::outliers;
use super::split::{PoseSums, Split, Sums, means};
use super::summary::{DatasetMetrics, Jerkiness, ScoreSummary, Spread};
use super::table::{Score, telling_scores};
use crate::statistics::{Estimate, rank_correlation};

/// The paper's number of nearest neighbours, K, for expert data.
pub const NEIGHBOURS: usize = 200;
/// The speed-normalised figures retime every episode to this many frames.
const RETIMED_FRAMES: usize = 100;
const WORST_EPISODES: usize = 5;

/// How datasets are compared.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The number of nearest neighbours, K. The default is [`NEIGHBOURS`].
    pub neighbours: usize,
    /// Whether the neighbour metrics use only as many episodes of each dataset as the smallest
    /// has, as they do by default. More episodes mean nearer neighbours, and so lower figures.
    pub equal_counts: bool,
}

impl Default for Comparison {
    fn default() -> Self {
        Self { neighbours: NEIGHBOURS, equal_counts: true }
    }
}

/// What the datasets of one group share.
struct DatasetGroup {
    number: usize,
    normalisers: Normalisers,
    retimed_normalisers: Normalisers,
}

/// Computes equation 4 alone, for a caller that needs nothing else. It is `None` without actions.
pub fn action_variance(episodes: &[Motion], neighbours: usize) -> Option<Split> {
    let normalisers = Normalisers::fit(episodes);
    let frames = Frames::new(episodes, &normalisers)?;
    Split::of(&frames.spreads(neighbours, Neighbourhood::AllEpisodes).actions?)
}

impl Comparison {
    /// Measures each set. Those with the same columns and rate share one normalisation.
    pub fn run(&self, sets: &[Motions]) -> Vec<DatasetMetrics> {
        // A group is numbered after the first set that its members are like.
        let group_of = |set| sets.iter().position(|other| are_alike(other, set)).unwrap_or(0);
        let groups = Vec::from_iter(sets.iter().map(group_of));

        // Measure a group at a time, and put the results back in the order of the sets.
        let mut results = vec![None; sets.len()];
        for group in 0..sets.len() {
            let indices = Vec::from_iter((0..sets.len()).filter(|&index| groups[index] == group));
            let members = Vec::from_iter(indices.iter().map(|&index| &sets[index]));
            for (index, metrics) in indices.into_iter().zip(self.measure_group(group, &members)) {
                results[index] = Some(metrics);
            }
        }
        results.into_iter().flatten().collect()
    }

    fn measure_group(&self, number: usize, sets: &[&Motions]) -> Vec<DatasetMetrics> {
        let Some(fewest) = sets.iter().map(|set| set.episodes.len()).min() else {
            return Vec::new();
        };

        // Choose the episodes that the neighbour metrics use, and retime them to one length.
        let count = |set: &Motions| if self.equal_counts { fewest } else { set.episodes.len() };
        let compared = Vec::from_iter(sets.iter().map(|set| &set.episodes[..count(set)]));
        let retimed = Vec::from_iter(compared.iter().copied().map(retime));

        // Measure every set under the same normalisers.
        let group = DatasetGroup {
            number,
            normalisers: Normalisers::fit(compared.into_iter().flatten()),
            retimed_normalisers: Normalisers::fit(retimed.iter().flatten()),
        };
        sets.iter().zip(&retimed).map(|(set, retimed)| self.measure(set, retimed, &group)).collect()
    }

    /// Measures one set. `retimed` has an entry for each episode that the neighbour metrics use.
    fn measure(&self, set: &Motions, retimed: &[Motion], group: &DatasetGroup) -> DatasetMetrics {
        // Set each frame against its nearest neighbours, in three ways.
        let compared = Frames::new(&set.episodes[..retimed.len()], &group.normalisers);
        let retimed_frames = Frames::new(retimed, &group.retimed_normalisers);
        let plain = self.spreads(compared.as_ref(), Neighbourhood::AllEpisodes);
        let across = self.spreads(compared.as_ref(), Neighbourhood::OtherEpisodes);
        let normalised = self.spreads(retimed_frames.as_ref(), Neighbourhood::AllEpisodes);
        let transitions = compared.and_then(|frames| frames.transitions());

        let episodes = score_episodes(&set.episodes, &group.normalisers, across.actions.as_ref());
        let summary = |score| Some((score, summarise(&episodes, score)?));
        let compared_frames = episodes[..retimed.len()].iter().map(|episode| episode.frames).sum();
        DatasetMetrics {
            name: set.name.clone(),
            frames: episodes.iter().map(|episode| episode.frames).sum(),
            unit: set.unit.clone(),
            state_columns: set.state_columns.clone(),
            action_columns: set.action_columns.clone(),
            simulated_operator: set.simulated_operator,
            group: group.number,
            compared_episodes: retimed.len(),
            neighbours: self.neighbours.min(compared_frames),
            action_variance: spread(plain.actions, across.actions, normalised.actions),
            state_diversity: spread(plain.states, across.states, normalised.states),
            jerkiness: jerkiness(&set.episodes),
            transition_diversity: transitions.as_ref().and_then(Split::of),
            action_divergence: None,
            scores: telling_scores().filter_map(summary).collect(),
            worst_episodes: outliers::worst(&episodes, WORST_EPISODES),
            episodes,
        }
    }

    fn spreads(&self, frames: Option<&Frames>, neighbourhood: Neighbourhood) -> SpreadSums {
        frames.map(|frames| frames.spreads(self.neighbours, neighbourhood)).unwrap_or_default()
    }
}

/// Tells whether two sets have the same columns and unit, and rates within 5% of each other.
fn are_alike(a: &Motions, b: &Motions) -> bool {
    let rate_ratio = a.episodes[0].rate / b.episodes[0].rate;
    a.state_columns == b.state_columns
        && a.action_columns == b.action_columns
        && a.unit == b.unit
        && (rate_ratio - 1.0).abs() < 0.05
}

fn retime(episodes: &[Motion]) -> Vec<Motion> {
    episodes.par_iter().map(|episode| episode.retimed(RETIMED_FRAMES)).collect()
}

fn spread(
    plain: Option<PoseSums>,
    across_episodes: Option<PoseSums>,
    speed_normalised: Option<PoseSums>,
) -> Option<Spread> {
    Some(Spread {
        plain: Split::of(&plain?)?,
        across_episodes: across_episodes.as_ref().and_then(Split::of),
        speed_normalised: speed_normalised.as_ref().and_then(Split::of),
    })
}

/// Gives each episode's own scores, with the two that set it against the other episodes.
fn score_episodes(
    motions: &[Motion],
    normalisers: &Normalisers,
    action_variance: Option<&PoseSums>,
) -> Vec<EpisodeMetrics> {
    let mut episodes: Vec<_> = motions.par_iter().map(EpisodeMetrics::of).collect();
    if let Some(frames) = Frames::new(motions, normalisers)
        && let Some(information) = frames.information()
    {
        for (episode, value) in episodes.iter_mut().zip(means(&information)) {
            episode.mutual_information = value;
        }
    }
    if let Some(sums) = action_variance {
        for (episode, value) in episodes.iter_mut().zip(means(&sums.position)) {
            episode.action_variance = value;
        }
    }
    episodes
}

/// Summarises a score over the episodes that have it. It is `None` if none does.
fn summarise(episodes: &[EpisodeMetrics], score: Score) -> Option<ScoreSummary> {
    let scored = |episode: &EpisodeMetrics| Some((episode.score(score)?, episode.duration));
    let (values, durations): (Vec<_>, Vec<_>) = episodes.iter().filter_map(scored).unzip();
    let sums = Sums::from_iter(values.iter().map(|&value| (value, 1)));
    Some(ScoreSummary {
        mean: Estimate::of_ratio(&sums)?,
        correlation_with_length: rank_correlation(&values, &durations),
    })
}

/// Gives the mean and the largest jerkiness of the actions.
fn jerkiness(episodes: &[Motion]) -> Option<Jerkiness> {
    let (position, largest_position) = part_jerkiness(episodes, |parts| &parts.position)?;
    let (rotation, largest_rotation) = part_jerkiness(episodes, |parts| &parts.rotation).unzip();
    let largest = PoseSums {
        position: vec![(largest_position, 1)],
        rotation: largest_rotation.map(|largest| vec![(largest, 1)]),
    };
    Some(Jerkiness {
        mean: Split::of(&PoseSums { position, rotation })?,
        maximum: Split::of(&largest)?,
    })
}

/// Gives the sums of the jerkiness of one part of the actions, and its largest value.
fn part_jerkiness(episodes: &[Motion], part: fn(&Parts) -> &DMatrix<f64>) -> Option<(Sums, f64)> {
    let actions = episodes.iter().filter_map(|episode| episode.actions.as_ref());
    let signals = actions.map(part).filter(|signal| signal.nrows() > 0);
    let jerks = Vec::from_iter(signals.map(trajectory::jerkiness));
    let largest = jerks.iter().flatten().copied().reduce(f64::max)?;
    let sums = jerks.iter().map(|episode| (episode.iter().sum(), episode.len())).collect();
    Some((sums, largest))
}
