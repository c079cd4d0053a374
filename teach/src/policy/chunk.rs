//! Chunks of actions, and how their entries become commands.

use showhow_dataset::Matrix;
use showhow_robot::{Command, Delta, Gripper, Pose, pose};

use crate::features;
use crate::observation::Observation;

/// The pose from which a chunk's deltas count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The pose measured at the chunk's own step, so that its targets are absolute.
    ChunkStart,
    /// The pose measured when each action is due.
    EachStep,
}

/// Actions from one step on, in the dataset's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    /// The step of its observation, at which the first action is due.
    pub step: usize,
    /// One row for each step.
    pub actions: Matrix,
    /// The pose from which its deltas count.
    pub anchor: Anchor,
}

impl Chunk {
    /// Gives the command that is due at `now`, given the pose at the chunk's step. `None` once
    /// every entry has expired.
    pub fn command(&self, start: &Pose, now: &Observation) -> Option<Command> {
        let action = self.actions.rows().nth(now.step.checked_sub(self.step)?)?;
        stored_command(
            if self.anchor == Anchor::ChunkStart { start } else { &now.robot.pose },
            action,
        )
    }
}

/// Gives the command that a stored action stands for, counted from `from`. `None` if it has too few
/// numbers.
pub fn stored_command(from: &Pose, action: &[f32]) -> Option<Command> {
    let delta = nalgebra::Vector6::from_row_slice(action.get(..6)?).cast();
    Some(Command::target(pose::displace(from, &delta), Gripper::from_value(*action.get(6)?)))
}

/// Temporal ensembling: gives the mean of absolute targets near `measured`. They come oldest
/// first, and have the weights `exp(-decay i)`.
pub(super) fn ensemble(commands: &[Command], decay: f64, measured: &Pose) -> Option<Command> {
    if commands.len() < 2 {
        return commands.first().copied();
    }
    let mut offset = Delta::zeros();
    let mut closure = 0.0;
    let mut total = 0.0;
    for (index, command) in commands.iter().enumerate() {
        let weight = (-decay * index as f64).exp();
        offset += features::action_delta(command, measured) * weight;
        closure += command.gripper.value() * weight;
        total += weight;
    }
    let target = pose::displace(measured, &(offset / total));
    Some(Command::target(target, Gripper::from_value((closure / total) as f32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ensemble_weighs_the_oldest_target_most() {
        let commands = [(0.1, Gripper::Closed), (0.4, Gripper::Open)]
            .map(|(x, it)| Command::target(Pose::translation(x, 0.0, 0.0), it));
        let mean = ensemble(&commands, 2f64.ln(), &Pose::translation(1.0, 2.0, 3.0)).unwrap();
        assert!(
            (features::action_delta(&mean, &Pose::identity()) - Delta::x() * 0.2).norm() < 1e-12
                && mean.gripper == Gripper::Closed
        );
    }
}
