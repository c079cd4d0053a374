//! Runs simulated trials in lockstep, so that a policy's calls are batched.

use rayon::prelude::*;
use showhow_base::Monitor;

use super::physical::run_physical_trial;
use super::trial::{RunningTrial, Trial, check_fit};
use crate::backend::Backend;
use crate::error::Result;
use crate::initial_state::InitialState;
use crate::policy::{ObservationWindow, Policy};

/// This many trials share a policy's calls. The number is fixed, so that results do not depend on
/// the number of threads.
pub const TRIAL_GROUP: usize = 10;

/// Runs one trial from each state, and returns what `keep` takes from each, in order.
pub fn evaluate<T: Send>(
    backend: &dyn Backend,
    policy: &dyn Policy,
    states: &[InitialState],
    monitor: &dyn Monitor,
    keep: impl Fn(Trial) -> T + Sync,
) -> Result<Vec<T>> {
    check_fit(backend, policy)?;
    let run = |states: &[InitialState]| {
        let trials = if backend.is_physical() {
            run_alone(backend, policy, states[0], monitor)?
        } else {
            run_group(backend, policy, states, monitor)?
        };
        Ok(Vec::from_iter(trials.into_iter().map(&keep)))
    };
    let groups: Result<Vec<_>> = if backend.is_exclusive() || backend.is_physical() {
        states.chunks(1).map(run).collect()
    } else {
        states.par_chunks(TRIAL_GROUP).with_max_len(1).map(run).collect()
    };
    Ok(groups?.into_iter().flatten().collect())
}

fn run_alone(
    backend: &dyn Backend,
    policy: &dyn Policy,
    state: InitialState,
    monitor: &dyn Monitor,
) -> Result<Vec<Trial>> {
    let mut latest = None;
    run_physical_trial(backend, policy, state, monitor, |trial| {
        latest = trial;
        Ok(())
    })?;
    Ok(Vec::from_iter(latest))
}

fn run_group(
    backend: &dyn Backend,
    policy: &dyn Policy,
    states: &[InitialState],
    monitor: &dyn Monitor,
) -> Result<Vec<Trial>> {
    let trials = states.iter().map(|&state| RunningTrial::start(backend, policy, state));
    let mut trials = trials.collect::<Result<Vec<_>>>()?;
    let mut running = Vec::from_iter(trials.iter_mut().filter(|trial| trial.is_running()));
    while !running.is_empty() {
        monitor.check()?;

        // Run each trial until it needs a chunk, or ends.
        let mut windows = Vec::new();
        for trial in &mut running {
            windows.extend(run_until_request(trial)?);
            monitor.advance(usize::from(!trial.is_running()));
        }
        running.retain(|trial| trial.is_running());

        // Ask for all their chunks in one call.
        if !windows.is_empty() {
            for (trial, chunk) in running.iter_mut().zip(policy.predict(&windows)?) {
                trial.source.receive(chunk);
            }
        }
    }

    let finish = |trial: RunningTrial| match trial.finish(Ok(()))? {
        (trial, None) => Ok(trial),
        (_, Some(cause)) => Err(cause),
    };
    trials.into_iter().map(finish).collect()
}

fn run_until_request(trial: &mut RunningTrial) -> Result<Option<ObservationWindow>> {
    while trial.is_running() {
        if let Some(window) = trial.observe()? {
            return Ok(Some(window));
        }
        trial.step()?;
    }
    Ok(None)
}
