//! Trials on a real rig: several policies by turns and blind, with each trial on the disk before the next.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use showhow_analysis::TrialResult;
use showhow_dataset::durable;
use showhow_scenarios::Scenario;
use showhow_teach::{Backend, ChunkPredictor, InitialState, Trial, Unwatched, check_fit, run_physical_trial};

/// A policy, and the file that holds its trials.
pub struct Entrant<'a> {
    /// The person is never told which one runs.
    pub policy: &'a dyn ChunkPredictor,
    /// Trials that stand here are not run again.
    pub log: PathBuf,
}

/// The parts of a scenario that shape a trial on a real rig. Logs outlive a change to any other.
pub fn conditions(scenario: &Scenario) -> Value {
    let stages = Vec::from_iter(scenario.stages.iter().map(|stage| &stage.name));
    let places = Vec::from_iter(scenario.bodies.iter().map(|body| (body.position, body.rotation_deg)));
    json!([scenario.name, scenario.time_limit, scenario.arm, scenario.variations, places, stages])
}

/// The trials that stand in a log.
pub fn logged(log: &Path) -> Result<Vec<TrialResult>> {
    Ok(if log.exists() { durable::read_json(log)? } else { Vec::new() })
}

/// Each entrant's trials from `states`. Every state is arranged for all of them in a row, in an order of its own.
pub fn try_by_turns(
    backend: &dyn Backend,
    entrants: &[Entrant],
    states: &[InitialState],
) -> Result<Vec<Vec<TrialResult>>> {
    entrants.iter().try_for_each(|entrant| check_fit(backend, entrant.policy))?;
    // Entrants that are the same policy share a log.
    let logs = entrants.iter().map(|entrant| Ok((&entrant.log, logged(&entrant.log)?)));
    let mut logs = logs.collect::<Result<std::collections::BTreeMap<_, _>>>()?;
    let mut results = vec![Vec::new(); entrants.len()];
    for state in states {
        for at in state.own_seed().named("turns").random().permutation(entrants.len()) {
            let Entrant { policy, log } = &entrants[at];
            let trials = logs.entry(log).or_default();
            if !trials.iter().any(|trial| trial.state == *state) {
                let earlier = trials.len();
                let note = |trial: Option<Trial>| {
                    trials.truncate(earlier);
                    trials.extend(trial.map(TrialResult::from));
                    Ok(durable::write(log, &serde_json::to_vec(trials).expect("trials are plain data"))?)
                };
                run_physical_trial(backend, *policy, *state, &Unwatched, note)?;
            }
            results[at].extend(trials.iter().find(|trial| trial.state == *state).cloned());
        }
    }
    Ok(results)
}
