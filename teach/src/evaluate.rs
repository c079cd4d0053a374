//! Runs a policy from many initial states, in lockstep so that its calls are batched.

use rayon::prelude::*;

use showhow_dataset::{ACTION, Dataset, DatasetError, STATE};
use showhow_robot::pose;

use crate::cameras::camera_of;
use crate::error::Result;
use crate::predictor::stored_command;
use crate::{
    Backend, ChunkPredictor, Episode, InitialState, Monitor, Query, Script, Seed, StateSet, TeachError, Trajectory,
    features, run_episode,
};

/// Episodes that share policy calls. It is fixed, so that results do not depend on the number of threads.
pub const GROUP: usize = 10;

/// One attempt by a policy.
pub struct Trial {
    /// Where it began.
    pub state: InitialState,
    /// It ends at success, failure or the time limit.
    pub trajectory: Trajectory,
}

/// The evaluation states for `seed`: in and out of distribution by turns, the same for every policy.
pub fn trial_states(seed: Seed, trials: usize) -> Vec<InitialState> {
    let sets = [StateSet::InDistribution, StateSet::OutOfDistribution];
    (0..trials).map(|trial| InitialState { seed, set: sets[trial % 2], number: trial / 2 }).collect()
}

/// Runs one trial from each state, and returns what `keep` takes from each, in order.
pub fn evaluate<T: Send>(
    backend: &dyn Backend,
    policy: &dyn ChunkPredictor,
    states: &[InitialState],
    monitor: &dyn Monitor,
    keep: impl Fn(Trial) -> T + Sync,
) -> Result<Vec<T>> {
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
        Ok(keep(Trial { state, trajectory }))
    };
    states.par_iter().enumerate().map(trial).collect()
}

fn run_group(
    backend: &dyn Backend,
    policy: &dyn ChunkPredictor,
    states: &[InitialState],
    monitor: &dyn Monitor,
) -> Result<Vec<Trial>> {
    let (scenario, interface) = (backend.scenario(), policy.interface());
    let mut rigs =
        states.iter().map(|state| backend.rig(state.own_seed().named("rig"), 0.0)).collect::<Result<Vec<_>>>()?;
    let mut episodes = rigs
        .iter_mut()
        .zip(states)
        .map(|(rig, state)| Episode::start(rig, scenario, state))
        .collect::<Result<Vec<_>>>()?;
    interface.check_fit(scenario, backend.cameras(), episodes[0].observe())?;

    let is_running = |episode: &Episode| !episode.is_over() && !episode.outcome().success;
    let query = |episode: &Episode, state: &InitialState| {
        let history = (0..interface.observation_steps).rev().map(|age| episode.observed(age));
        let inputs = history
            .flat_map(|seen| {
                interface.inputs.iter().filter_map(|(feature, _)| features::values(feature, scenario, seen))
            })
            .flatten()
            .collect();
        let pictures = |(feature, size): &(String, [usize; 2])| {
            let name = camera_of(feature, backend.cameras()).expect("the policy fits");
            let picture = |age| backend.cameras().picture(&name, episode.observed(age), *size);
            (0..interface.picture_steps).rev().map(picture).collect()
        };
        let (step, pictures) = (episode.observe().step, interface.cameras.iter().map(pictures).collect::<Result<_>>()?);
        Ok(Query { step, inputs, pictures, seed: state.own_seed().named("policy").at(step) })
    };
    loop {
        monitor.check()?;
        let (running, queries): (Vec<_>, Vec<_>) = episodes
            .iter_mut()
            .zip(states)
            .filter(|(it, _)| is_running(it))
            .map(|(it, state)| query(it, state).map(|query| (it, query)))
            .collect::<Result<_>>()?;
        if running.is_empty() {
            return Ok(episodes
                .into_iter()
                .zip(states)
                .map(|(episode, &state)| Trial { state, trajectory: episode.finish() })
                .collect());
        }
        for (episode, chunk) in running.into_iter().zip(policy.predict(&queries)?) {
            let start = episode.observe().robot.pose;
            for _ in 0..interface.action_steps {
                let command = chunk.command(&start, episode.observe());
                episode.step(command.ok_or_else(|| TeachError::Refused("the policy gave too few actions".into()))?)?;
                if !is_running(episode) {
                    monitor.advance(1);
                    break;
                }
            }
        }
    }
}
