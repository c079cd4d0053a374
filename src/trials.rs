//! Trials on a real rig: several policies by turns and blind, with each trial on the disk before the next.

use std::path::PathBuf;

use anyhow::Result;
use showhow_analysis::TrialResult;
use showhow_dataset::durable;
use showhow_teach::{Backend, ChunkPredictor, InitialState, Unwatched, check_fit, evaluate};

/// A policy, and the file that holds its trials.
pub struct Entrant<'a> {
    /// The person is never told which one runs.
    pub policy: &'a dyn ChunkPredictor,
    /// Trials that stand here are not run again.
    pub log: PathBuf,
}

/// Each entrant's trials from `states`. Every state is arranged for all of them in a row, in an order of its own.
pub fn try_by_turns(
    backend: &dyn Backend,
    entrants: &[Entrant],
    states: &[InitialState],
) -> Result<Vec<Vec<TrialResult>>> {
    entrants.iter().try_for_each(|entrant| check_fit(backend, entrant.policy))?;
    let mut results = vec![Vec::new(); entrants.len()];
    for state in states {
        for at in state.own_seed().named("turns").random().permutation(entrants.len()) {
            let Entrant { policy, log } = &entrants[at];
            let mut logged: Vec<TrialResult> = if log.exists() { durable::read_json(log)? } else { Vec::new() };
            if !logged.iter().any(|trial| trial.state == *state) {
                logged.extend(evaluate(backend, *policy, &[*state], &Unwatched, TrialResult::from)?);
                durable::write(log, &serde_json::to_vec(&logged)?)?;
            }
            results[at].extend(logged.into_iter().find(|trial| trial.state == *state));
        }
    }
    Ok(results)
}
