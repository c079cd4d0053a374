//! What a study on a real rig asks of a person, and what it can show.

use anyhow::Result;
use serde::Serialize;

use crate::runner::{Job, JobRunner};

/// What one reset of the scene is assumed to take, with the arm's way home, s.
const RESET: f64 = 30.0;
/// The normal quantiles of a two-sided test at 5% and of a power of 80%, summed.
const QUANTILES: f64 = 1.96 + 0.84;

/// The work that is left for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct EffortEstimate {
    /// For demonstrations and their replays, and for trials, if no attempt fails and one replay pass is enough.
    pub resets: [usize; 2],
    /// If each attempt takes half of its time limit.
    pub hours: f64,
    /// The difference in success, in points, that one comparison finds four times in five. It is the worst case, with
    /// rates around a half and no gain from pairing.
    pub detectable_points: f64,
}

impl std::fmt::Display for EffortEstimate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { resets: [demonstrating, trying], hours, detectable_points } = self;
        write!(
            out,
            "A person is left at least {} resets of the scene: {demonstrating} to demonstrate and replay, and {trying} for \
             trials. That is about {hours:.1} hours, at {RESET} s a reset. A difference in success of {detectable_points:.0} \
             points will be found four times in five, and smaller ones may well be missed.",
            demonstrating + trying
        )
    }
}

impl JobRunner<'_> {
    /// For each scenario's jobs. Each condition gets `trials` over all its replicates.
    pub(super) fn labour(&self, scenarios: &[Vec<Job>], trials: usize) -> Result<EffortEstimate> {
        let mut labour = EffortEstimate {
            detectable_points: (100.0 * QUANTILES * (0.5 / trials as f64).sqrt()).min(100.0),
            ..EffortEstimate::default()
        };
        for jobs in scenarios {
            let collections = self.collections(jobs)?.into_values();
            let demonstrating: usize = collections
                .map(|(it, [stored, needed])| {
                    needed.saturating_sub(stored) * if it.modality.is_guided() { 2 } else { 1 }
                })
                .sum();
            let trying = jobs.iter().map(|job| self.trials_left(job)).sum::<Result<usize>>()?;
            labour.resets = [labour.resets[0] + demonstrating, labour.resets[1] + trying];
            labour.hours += (demonstrating + trying) as f64
                * (RESET + jobs[0].task.scenario.time_limit / 2.0)
                / 3600.0;
        }
        Ok(labour)
    }
}
