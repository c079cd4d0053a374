//! What a study on a real rig asks of a person, and what it can show.

use anyhow::Result;
use serde::Serialize;

use crate::job::Job;
use crate::runner::JobRunner;

/// What one reset of the scene is assumed to take, with the arm's way home, in seconds.
const RESET_SECONDS: f64 = 30.0;
/// The normal quantiles of a two-sided test at 5% and of a power of 80%, summed.
const QUANTILES: f64 = 1.96 + 0.84;

/// How often a person must reset the scene, if no attempt fails and one replay pass is enough. It
/// is stored as `[demonstrations, trials]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(into = "[usize; 2]")]
pub struct Resets {
    /// The resets for demonstrations and their replays.
    pub demonstrations: usize,
    /// The resets for probes and trials.
    pub trials: usize,
}

impl From<Resets> for [usize; 2] {
    fn from(resets: Resets) -> Self {
        [resets.demonstrations, resets.trials]
    }
}

/// The work that is left for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct EffortEstimate {
    /// The resets of the scene.
    pub resets: Resets,
    /// The time, if each attempt takes half of its time limit.
    pub hours: f64,
    /// The difference in success, in points, that one comparison finds four times in five. It is
    /// the worst case, with rates around a half and no gain from pairing.
    pub detectable_points: f64,
}

impl std::fmt::Display for EffortEstimate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { resets: Resets { demonstrations, trials }, hours, detectable_points } = self;
        write!(
            out,
            "A person is left at least {} resets of the scene: {demonstrations} to demonstrate and \
             replay, and {trials} for trials. That is about {hours:.1} hours, at {RESET_SECONDS} s \
             a reset. A difference in success of {detectable_points:.0} points will be found four \
             times in five, and smaller ones may well be missed.",
            demonstrations + trials
        )
    }
}

impl JobRunner<'_> {
    /// Estimates the work in each scenario's jobs. A condition gets `trials` over all its
    /// replicates.
    pub(crate) fn estimate_effort(
        &self,
        scenarios: &[Vec<Job>],
        trials: usize,
    ) -> Result<EffortEstimate> {
        let detectable_points = (100.0 * QUANTILES * (0.5 / trials as f64).sqrt()).min(100.0);
        let mut effort = EffortEstimate { detectable_points, ..EffortEstimate::default() };
        for jobs in scenarios {
            let Resets { demonstrations, trials } = self.resets_left(jobs)?;
            let seconds_each = RESET_SECONDS + jobs[0].task.scenario.time_limit / 2.0;
            effort.resets.demonstrations += demonstrations;
            effort.resets.trials += trials;
            effort.hours += (demonstrations + trials) as f64 * seconds_each / 3600.0;
        }
        Ok(effort)
    }

    fn resets_left(&self, jobs: &[Job]) -> Result<Resets> {
        let mut resets = Resets::default();
        for progress in self.collections(jobs)? {
            // A guided demonstration takes a second reset for its replay.
            let each = if progress.collection.modality.is_guided() { 2 } else { 1 };
            resets.demonstrations += progress.missing() * each;
        }
        for job in jobs {
            resets.trials += self.trials_left(job)?;
        }
        Ok(resets)
    }
}
