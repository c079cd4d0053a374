//! Runs a policy from many initial states: simulated ones in lockstep, so that its calls are batched, and real ones with
//! its calls beside the motion.

mod driver;

use std::sync::mpsc;

use driver::Driver;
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
        return states.iter().map(|&state| run_overlapped(backend, policy, state, monitor).map(&keep)).collect();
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
        Ok(keep(Trial { state, trajectory, late_steps: 0 }))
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
    drivers.into_iter().map(|driver| driver.conclude(Ok(()))).collect()
}

/// The policy thinks on another thread, while the arm goes on with the rest of the last chunk.
fn run_overlapped(
    backend: &dyn Backend,
    policy: &dyn ChunkPredictor,
    state: InitialState,
    monitor: &dyn Monitor,
) -> Result<Trial> {
    let (interface, mut rig) = (policy.interface(), backend.rig(state.own_seed().named("rig"), 0.0)?);
    let mut driver = Driver::start(backend, interface, &mut rig, state)?;
    let ended = std::thread::scope(|scope| {
        let ((ask, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        scope.spawn(move || asked.into_iter().try_for_each(|query| answer.send(policy.predict(&[query])).ok()));
        // The step of the next query, unless one is being answered.
        let mut due = policy.predict(&[driver.query()?])?.pop().map(|chunk| driver.accept(chunk));
        while driver.is_running() {
            monitor.check()?;
            if let Ok(chunks) = answers.try_recv() {
                due = chunks?.pop().map(|chunk| driver.accept(chunk));
            }
            if due.take_if(|due| *due <= driver.episode.observe().step).is_some() {
                drop(ask.send(driver.query()?));
            }
            driver.step()?;
        }
        Ok(())
    });
    driver.conclude(ended).inspect(|_| monitor.advance(1))
}
