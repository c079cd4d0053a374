//! Runs a policy from many initial states: simulated ones in lockstep, so that its calls are batched, and real ones with
//! its calls beside the motion.

mod driver;
mod physical;

use driver::Driver;
pub use physical::run_physical_trial;
use rayon::prelude::*;
use showhow_dataset::{ACTION, Dataset, DatasetError, STATE};
use showhow_robot::{Gripper, pose};

use crate::episode::look;
use crate::error::Result;
use crate::predictor::stored_command;
use crate::{
    Backend, ChunkPredictor, InitialState, Monitor, Script, Seed, StateSet, TeachError, Trajectory, run_episode,
};

/// Episodes that share policy calls. It is fixed, so that results do not depend on the number of threads.
pub const GROUP: usize = 10;

/// One attempt by a policy.
pub struct Trial {
    /// Where it began.
    pub state: InitialState,
    /// It ends at success, failure or the time limit.
    pub trajectory: Trajectory,
    /// Steps for which no action had come, or that took half a period too long.
    pub late_steps: usize,
    /// What ended it early, if that was not a reflex: a person's stop, or a policy that stalled or went wrong.
    pub cut_short: Option<String>,
}

/// The evaluation states for `seed`: in and out of distribution by turns, the same for every policy.
pub fn trial_states(seed: Seed, trials: usize) -> Vec<InitialState> {
    let sets = [StateSet::InDistribution, StateSet::OutOfDistribution];
    (0..trials).map(|trial| InitialState { seed, set: sets[trial % 2], number: trial / 2 }).collect()
}

/// Fails, naming the cause, unless the policy can drive this backend's arm. Nothing moves.
pub fn check_fit(backend: &dyn Backend, policy: &dyn ChunkPredictor) -> Result<()> {
    let (interface, observation) = (policy.interface(), look(&mut backend.rig(Seed(0), 0.0)?, 0, Gripper::Open)?);
    if policy.latency_steps() > interface.action_steps {
        let cause = format!("the latency may be at most the {} steps between two chunks", interface.action_steps);
        return Err(TeachError::Refused(cause));
    }
    interface.check_fit(backend.scenario(), backend.cameras(), &observation)
}

/// Runs one trial from each state, and returns what `keep` takes from each, in order.
pub fn evaluate<T: Send>(
    backend: &dyn Backend,
    policy: &dyn ChunkPredictor,
    states: &[InitialState],
    monitor: &dyn Monitor,
    keep: impl Fn(Trial) -> T + Sync,
) -> Result<Vec<T>> {
    check_fit(backend, policy)?;
    if backend.is_physical() {
        let run = |&state: &InitialState| {
            let mut latest = None;
            let note = |trial| {
                latest = trial;
                Ok(())
            };
            run_physical_trial(backend, policy, state, monitor, note)?;
            Ok(keep(latest.expect("a trial that ends without an error is noted")))
        };
        return states.iter().map(run).collect();
    }
    let group = |states| Ok(run_group(backend, policy, states, monitor)?.into_iter().map(&keep).collect::<Vec<T>>());
    let groups: Result<Vec<_>> = match backend.is_exclusive() {
        true => states.chunks(1).map(group).collect(),
        false => states.par_chunks(GROUP).with_max_len(1).map(group).collect(),
    };
    Ok(groups?.into_iter().flatten().collect())
}

/// The floor that a policy must beat: each trial sends the targets of one demonstration, without looking.
pub fn replay_blind<T: Send>(
    backend: &dyn Backend,
    demonstrations: &Dataset,
    states: &[InitialState],
    monitor: &dyn Monitor,
    keep: impl Fn(Trial) -> T + Sync,
) -> Result<Vec<T>> {
    let unsuitable = || DatasetError::unsuitable(demonstrations.root(), "holds no demonstrations with pose actions");
    let commands = |episode: showhow_dataset::Episode| {
        let (states, actions) = (episode.matrix(STATE).filter(|it| it.width >= 9)?, episode.matrix(ACTION)?);
        states
            .rows()
            .zip(actions.rows())
            .map(|(state, action)| stored_command(&pose::from_continuous(state), action))
            .collect::<Option<Vec<_>>>()
    };
    let episodes = demonstrations.episodes(|feature| feature == STATE || feature == ACTION).take(states.len());
    let scripts = episodes.map(|episode| Ok(commands(episode?).ok_or_else(unsuitable)?)).collect::<Result<Vec<_>>>()?;
    let trial = |(index, &state): (usize, &InitialState)| {
        monitor.check()?;
        let mut script = Script(scripts[index.checked_rem(scripts.len()).ok_or_else(unsuitable)?].clone());
        let trajectory = run_episode(
            &mut backend.rig(state.own_seed().named("rig"), 0.0)?,
            backend.scenario(),
            &state,
            &mut script,
        )?;
        monitor.advance(1);
        Ok(keep(Trial { state, trajectory, late_steps: 0, cut_short: None }))
    };
    states.par_iter().enumerate().map(trial).collect()
}

fn run_group(
    backend: &dyn Backend,
    policy: &dyn ChunkPredictor,
    states: &[InitialState],
    monitor: &dyn Monitor,
) -> Result<Vec<Trial>> {
    let interface = policy.interface();
    let mut rigs =
        states.iter().map(|state| backend.rig(state.own_seed().named("rig"), 0.0)).collect::<Result<Vec<_>>>()?;
    let drivers = rigs.iter_mut().zip(states).map(|(rig, &state)| Driver::start(backend, interface, rig, state));
    let mut drivers = drivers.collect::<Result<Vec<_>>>()?;
    while drivers.iter().any(Driver::is_running) {
        monitor.check()?;
        let running = Vec::from_iter(drivers.iter_mut().filter(|driver| driver.is_running()));
        let queries = running.iter().map(|driver| driver.query()).collect::<Result<Vec<_>>>()?;
        for (driver, chunk) in running.into_iter().zip(policy.predict(&queries)?) {
            // The arm waits for the first chunk, and goes on with the last while any other is on its way.
            let waiting = if driver.has_chunk() { policy.latency_steps() } else { 0 };
            let run = |driver: &mut Driver, steps| {
                (0..steps).try_for_each(|_| if driver.is_running() { driver.step() } else { Ok(()) })
            };
            run(driver, waiting)?;
            let left = driver.accept(chunk).saturating_sub(driver.episode.observe().step);
            run(driver, left)?;
            monitor.advance(usize::from(!driver.is_running()));
        }
    }
    let conclude = |driver: Driver| match driver.conclude(Ok(()))? {
        (trial, None) => Ok(trial),
        (_, Some(cause)) => Err(cause),
    };
    drivers.into_iter().map(conclude).collect()
}
