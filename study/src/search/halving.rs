//! Successive halving over the ways to spend a budget.

use serde::Serialize;
use showhow_analysis::statistics::Scatter;
use showhow_base::statistics::mean;

/// A full grid gives every mix this many rounds. The search takes at most half of its trainings.
pub const GRID_ROUNDS: usize = 4;
pub const MAX_MIXES: usize = 500;

/// One way to spend the budget, and how its policies did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Mix {
    /// Each source's share of the budget.
    pub shares: Vec<f64>,
    /// For each replicate, the episodes that each source gave.
    pub episodes: Vec<Vec<usize>>,
    /// The success of each replicate.
    pub successes: Vec<f64>,
}

impl Mix {
    /// Gives the mean number of episodes from each source.
    pub fn mean_episodes(&self) -> Vec<f64> {
        let mean_of =
            |source: usize| mean(self.episodes.iter().map(|counts| counts[source] as f64));
        (0..self.shares.len()).map(mean_of).collect()
    }
}

/// Lists every way to deal `parts` out to `sources`.
pub fn deals(parts: usize, sources: usize) -> Vec<Vec<usize>> {
    if sources == 1 {
        return vec![vec![parts]];
    }
    let mut all = Vec::new();
    for first in (0..=parts).rev() {
        for rest in deals(parts - first, sources - 1) {
            all.push([vec![first], rest].concat());
        }
    }
    all
}

/// Tells how many of `mixes` each round trains: half of the last round's, within twice their number
/// in all.
pub fn schedule(mixes: usize) -> Vec<usize> {
    let mut rounds = vec![mixes];
    let mut last = mixes;
    while last > 2 || rounds.len() == 1 {
        let trainings_left = GRID_ROUNDS / 2 * mixes - rounds.iter().sum::<usize>();
        last = last.div_ceil(2).max(2).min(trainings_left);
        if last < 2 {
            break;
        }
        rounds.push(last);
    }
    rounds
}

/// Sorts places in `mixes` by their mean success, the best first. Ties keep their order.
pub fn rank(places: &mut [usize], mixes: &[Mix]) {
    places.sort_by(|&a, &b| mean(&mixes[b].successes).total_cmp(&mean(&mixes[a].successes)));
}

/// Gives, for each source, the fewest and the most episodes among the mixes that are not clearly
/// behind `best`.
pub fn plausible_episodes(mixes: &[Mix], best: &Mix) -> Vec<[f64; 2]> {
    let scatter = Scatter::pooled(mixes.iter().map(|mix| &mix.successes));
    let mut ranges = vec![[f64::INFINITY, 0.0]; best.shares.len()];
    for mix in mixes {
        let lead = scatter.difference(&best.successes, &mix.successes);
        if lead.interval.is_none_or(|[low, _]| low <= 0.0) {
            for ([fewest, most], episodes) in ranges.iter_mut().zip(mix.mean_episodes()) {
                *fewest = fewest.min(episodes);
                *most = most.max(episodes);
            }
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_never_takes_more_than_half_of_a_grids_trainings() {
        assert_eq!(deals(4, 3).len(), 15);
        assert_eq!(deals(2, 2), [[2, 0], [1, 1], [0, 2]]);
        assert_eq!(schedule(15), [15, 8, 4, 2]);
        for mixes in 2..=MAX_MIXES {
            let rounds = schedule(mixes);
            assert!(
                rounds.len() > 1 && 2 * rounds.iter().sum::<usize>() <= GRID_ROUNDS * mixes,
                "{rounds:?}"
            );
        }
    }
}
