//! The floor that a policy must beat: demonstrations that are replayed without looking.

use rayon::prelude::*;
use showhow_base::Monitor;
use showhow_dataset::{ACTION, Dataset, DatasetError, Episode, STATE};
use showhow_robot::{Command, pose};

use super::trial::{Trial, env_for};
use crate::backend::Backend;
use crate::error::Result;
use crate::initial_state::InitialState;
use crate::policy::stored_command;
use crate::source::Script;

/// Runs one trial from each state, which sends the targets of one demonstration whatever it sees.
pub fn replay_blind<T: Send>(
    backend: &dyn Backend,
    demonstrations: &Dataset,
    states: &[InitialState],
    monitor: &dyn Monitor,
    keep: impl Fn(Trial) -> T + Sync,
) -> Result<Vec<T>> {
    let cause = "holds no demonstrations with pose actions";
    let unsuitable = || DatasetError::unsuitable(demonstrations.root(), cause);
    let mut scripts = Vec::new();
    for episode in demonstrations.episodes(|it| it == STATE || it == ACTION).take(states.len()) {
        scripts.push(commands_of(&episode?).ok_or_else(unsuitable)?);
    }

    // With more trials than demonstrations, those are used again.
    let trial = |(index, &state): (usize, &InitialState)| {
        monitor.check()?;
        let commands = &scripts[index.checked_rem(scripts.len()).ok_or_else(unsuitable)?];
        let trajectory = env_for(backend, &state)?.run(&state, &mut Script(commands.clone()))?;
        monitor.advance(1);
        Ok(keep(Trial { state, trajectory, late_steps: 0, cut_short: None }))
    };
    states.par_iter().enumerate().map(trial).collect()
}

fn commands_of(episode: &Episode) -> Option<Vec<Command>> {
    let states = episode.matrix(STATE).filter(|states| states.width >= 9)?;
    let actions = episode.matrix(ACTION)?;
    let poses = states.rows().map(pose::from_position_and_6d);
    poses.zip(actions.rows()).map(|(pose, action)| stored_command(&pose, action)).collect()
}
