//! Trials on a real rig: several policies by turns and blind, with each trial on the disk before
//! the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use showhow_base::{Unwatched, durable};
use showhow_scenarios::Scenario;

use super::physical::run_physical_trial;
use super::trial::{Trial, check_fit};
use super::trial_result::TrialResult;
use crate::backend::Backend;
use crate::error::Result;
use crate::initial_state::InitialState;
use crate::policy::Policy;

/// A policy, and the file that holds its trials.
pub struct PolicyUnderTest<'a> {
    /// The person is never told which one runs.
    pub policy: &'a dyn Policy,
    /// Trials that stand here are not run again.
    pub log: PathBuf,
}

/// Gives the parts of a scenario that shape a trial on a real rig. Logs outlive a change to any
/// other.
pub fn conditions(scenario: &Scenario) -> Value {
    let stages = Vec::from_iter(scenario.stages.iter().map(|stage| &stage.name));
    let places =
        Vec::from_iter(scenario.bodies.iter().map(|body| (body.position, body.rotation_deg)));
    json!([scenario.name, scenario.time_limit, scenario.arm, scenario.variations, places, stages])
}

/// Reads the trials that stand in a log.
pub fn logged(log: &Path) -> Result<Vec<TrialResult>> {
    Ok(if log.exists() { durable::read_json(log)? } else { Vec::new() })
}

/// Gives each policy's trials from `states`. Every state is arranged for all of them in a row, in
/// an order of its own.
pub fn try_by_turns(
    backend: &dyn Backend,
    policies: &[PolicyUnderTest],
    states: &[InitialState],
) -> Result<Vec<Vec<TrialResult>>> {
    // A policy that is listed twice has one log.
    let mut logs = BTreeMap::new();
    for PolicyUnderTest { policy, log } in policies {
        check_fit(backend, *policy)?;
        logs.insert(log, logged(log)?);
    }

    let mut results = vec![Vec::new(); policies.len()];
    for state in states {
        for index in state.own_seed().named("turns").random().permutation(policies.len()) {
            let trials = logs.entry(&policies[index].log).or_default();
            if trials.iter().all(|trial| trial.state != *state) {
                run_and_log(backend, &policies[index], *state, trials)?;
            }
            results[index].extend(trials.iter().find(|trial| trial.state == *state).cloned());
        }
    }
    Ok(results)
}

/// Adds one trial to `trials`, and keeps the log on the disk up to date while it runs.
fn run_and_log(
    backend: &dyn Backend,
    under_test: &PolicyUnderTest,
    state: InitialState,
    trials: &mut Vec<TrialResult>,
) -> Result<()> {
    let earlier = trials.len();
    run_physical_trial(backend, under_test.policy, state, &Unwatched, |trial: Option<Trial>| {
        trials.truncate(earlier);
        trials.extend(trial.map(TrialResult::from));
        let bytes = serde_json::to_vec(trials).expect("trials are plain data");
        Ok(durable::write(&under_test.log, &bytes)?)
    })
}
