//! The quality of demonstrations, and curation by it.

pub mod curation;
mod divergence;
mod episodes;
mod frames;
mod idle;
mod information;
mod layout;
mod motion;
mod motions;
mod neighbours;
pub mod report;
mod scale;
pub mod smoothness;
mod summary;
mod table;

pub use divergence::{Divergence, action_divergence};
pub use episodes::{EpisodeMetrics, Outlier, telling_scores};
use frames::{Frames, PoseSums, Sums, own_order};
pub use layout::Layout;
pub use motion::{Motion, Parts};
pub use motions::Motions;
use rayon::prelude::*;
use scale::Scale;
pub use summary::{DatasetMetrics, Jerkiness, ScoreSummary, Split, Spread};
pub use table::{Curation, Measure, Score, Trim};

use crate::Estimate;
use crate::statistics::rank_correlation;

/// The paper's K for expert data.
pub const NEIGHBOURS: usize = 200;
/// The speed-normalised figures retime every episode to this many frames.
const RETIMED_FRAMES: usize = 100;
const WORST_EPISODES: usize = 5;

/// How datasets are compared.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// K.
    pub neighbours: usize,
    /// Whether the neighbour metrics use only as many episodes of each dataset as the smallest has. More episodes mean
    /// nearer neighbours, and so lower figures.
    pub equal_counts: bool,
}

impl Default for Comparison {
    fn default() -> Self {
        Self { neighbours: NEIGHBOURS, equal_counts: true }
    }
}

impl Motions {
    fn is_like(&self, other: &Self) -> bool {
        let rates = [self, other].map(|it| it.episodes[0].rate);
        (&self.state_columns, &self.action_columns, &self.unit)
            == (&other.state_columns, &other.action_columns, &other.unit)
            && (rates[0] / rates[1] - 1.0).abs() < 0.05
    }
}

/// Equation 4 alone, for a caller that needs nothing else. `None` without actions.
pub fn action_variance(episodes: &[Motion], neighbours: usize) -> Option<Split> {
    Split::of(
        Frames::new(episodes, &shared_scales(episodes.iter()))?.spreads(neighbours, false)[1]
            .as_ref()?,
    )
}

fn shared_scales<'a>(episodes: impl Iterator<Item = &'a Motion>) -> [Scale; 2] {
    let episodes = Vec::from_iter(episodes);
    Scale::of(&own_order(&episodes).into_iter().map(|at| episodes[at]).collect::<Vec<_>>())
}

fn means(sums: &Sums) -> impl Iterator<Item = Option<f64>> {
    sums.iter().map(|&(sum, count)| (count > 0).then(|| sum / count as f64))
}

impl Comparison {
    /// Measures each set. Those with the same columns and rate share one normalisation.
    pub fn run(&self, sets: &[Motions]) -> Vec<DatasetMetrics> {
        let group_of =
            |set: &Motions| sets.iter().position(|other| other.is_like(set)).unwrap_or(0);
        let mut results: Vec<_> = sets.iter().map(|_| None).collect();
        for group in 0..sets.len() {
            let members: Vec<usize> =
                (0..sets.len()).filter(|&at| group_of(&sets[at]) == group).collect();
            let Some(fewest) = members.iter().map(|&at| sets[at].episodes.len()).min() else {
                continue;
            };
            let compared = |at: usize| {
                if self.equal_counts {
                    &sets[at].episodes[..fewest]
                } else {
                    &sets[at].episodes[..]
                }
            };
            let retime = |&at: &usize| {
                compared(at).par_iter().map(|it| it.retimed(RETIMED_FRAMES)).collect()
            };
            let retimed: Vec<Vec<Motion>> = members.iter().map(retime).collect();
            let scales = [
                shared_scales(members.iter().flat_map(|&at| compared(at))),
                shared_scales(retimed.iter().flatten()),
            ];
            for (&at, retimed) in members.iter().zip(&retimed) {
                results[at] =
                    Some(DatasetMetrics { group, ..self.measure(&sets[at], retimed, &scales) });
            }
        }
        results.into_iter().flatten().collect()
    }

    /// `retimed` has an entry for each episode that is compared. The second scales are those of the retimed episodes.
    fn measure(
        &self,
        set: &Motions,
        retimed: &[Motion],
        scales: &[[Scale; 2]; 2],
    ) -> DatasetMetrics {
        let compared = Frames::new(&set.episodes[..retimed.len()], &scales[0]);
        let spreads = |frames: &Option<Frames>, across| {
            frames.as_ref().map_or([None, None], |it| it.spreads(self.neighbours, across))
        };
        let (plain, across) = (spreads(&compared, false), spreads(&compared, true));
        let normalised = spreads(&Frames::new(retimed, &scales[1]), false);
        let split = |sums: &Option<PoseSums>| sums.as_ref().and_then(Split::of);
        let [state_diversity, action_variance] = [0, 1].map(|at| {
            Some(Spread {
                plain: split(&plain[at])?,
                across_episodes: split(&across[at]),
                speed_normalised: split(&normalised[at]),
            })
        });

        let mut episodes: Vec<_> = set.episodes.par_iter().map(EpisodeMetrics::of).collect();
        let information = Frames::new(&set.episodes, &scales[0]).and_then(|it| it.information());
        episodes
            .iter_mut()
            .zip(information.iter().flat_map(means))
            .for_each(|(it, value)| it.mutual_information = value);
        episodes
            .iter_mut()
            .zip(across[1].iter().flat_map(|it| means(&it.0)))
            .for_each(|(it, value)| it.action_variance = value);
        let summarise = |score| {
            let (values, lengths): (Vec<_>, Vec<_>) =
                episodes.iter().filter_map(|it| Some((it.score(score)?, it.duration))).unzip();
            let mean =
                Estimate::of_ratio(&values.iter().map(|&value| (value, 1)).collect::<Vec<_>>())?;
            Some((
                score,
                ScoreSummary { mean, correlation_with_length: rank_correlation(&values, &lengths) },
            ))
        };
        DatasetMetrics {
            name: set.name.clone(),
            frames: episodes.iter().map(|it| it.frames).sum(),
            unit: set.unit.clone(),
            state_columns: set.state_columns.clone(),
            action_columns: set.action_columns.clone(),
            simulated_operator: set.simulated_operator,
            group: 0,
            compared_episodes: retimed.len(),
            neighbours: self
                .neighbours
                .min(episodes[..retimed.len()].iter().map(|it| it.frames).sum()),
            action_variance,
            state_diversity,
            jerkiness: jerkiness(&set.episodes),
            transition_diversity: split(&compared.and_then(|it| it.transitions())),
            action_divergence: None,
            scores: telling_scores().filter_map(summarise).collect(),
            worst_episodes: episodes::worst(&episodes, WORST_EPISODES),
            episodes,
        }
    }
}

fn jerkiness(episodes: &[Motion]) -> Option<Jerkiness> {
    let part = |part: usize| {
        let signals = episodes
            .iter()
            .filter_map(|it| Some(it.actions.as_ref()?.each()[part]).filter(|it| it.nrows() > 0));
        let jerks: Vec<_> = signals.map(showhow_robot::trajectory::jerkiness).collect();
        let largest = jerks.iter().flatten().copied().reduce(f64::max)?;
        Some((
            jerks.iter().map(|it| (it.iter().sum(), it.len())).collect::<Sums>(),
            vec![(largest, 1)],
        ))
    };
    let ((sums, largest), (turns, largest_turn)) = (part(0)?, part(1).unzip());
    Some(Jerkiness {
        mean: Split::of(&(sums, turns))?,
        maximum: Split::of(&(largest, largest_turn))?,
    })
}
