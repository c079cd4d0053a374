//! The conversion between a dataset's actions and the form in which a policy learns them.

use nalgebra::Vector6;
use showhow_dataset::{ActionMeaning, Matrix};
use showhow_robot::pose;
use showhow_teach::Anchor;

use crate::choices::ActionSpace;

/// The count of numbers in a position and a 6-D rotation.
const POSE_WIDTH: usize = 9;

/// An action space, applied to actions of a known meaning. Those of an undeclared meaning are
/// learned as they are.
#[derive(Clone, Copy)]
pub struct ActionCodec<'a> {
    pub meaning: &'a ActionMeaning,
    pub space: ActionSpace,
}

impl ActionCodec<'_> {
    /// Gives the learned width of an action of `width` columns.
    pub fn width(&self, width: usize) -> usize {
        if (self.meaning, self.space) == (&ActionMeaning::PoseDelta, ActionSpace::Absolute) {
            POSE_WIDTH + 1
        } else {
            width
        }
    }

    /// Appends the learned form of `action`, taken at `state`, in a chunk that began at the state
    /// `start`.
    pub fn encode(&self, action: &[f32], state: &[f32], start: &[f32], learned: &mut Vec<f32>) {
        match (self.meaning, self.space) {
            (ActionMeaning::PoseDelta, ActionSpace::Relative | ActionSpace::Absolute) => {
                // Find the absolute target, and express it in the learned form.
                let delta = Vector6::from_row_slice(&action[..6]).cast();
                let target = pose::displace(&pose::from_position_and_6d(state), &delta);
                if self.space == ActionSpace::Relative {
                    let from_start = pose::difference(&target, &pose::from_position_and_6d(start));
                    learned.extend(from_start.cast::<f32>().iter());
                } else {
                    learned.extend(pose::to_position_and_6d(&target).map(|value| value as f32));
                }

                // The gripper stays as it is.
                learned.push(action[6]);
            }
            (ActionMeaning::StateTarget { state_columns }, ActionSpace::Relative) => {
                for (target, &column) in action.iter().zip(state_columns) {
                    learned.push(target - start[column]);
                }
            }
            _ => learned.extend(action),
        }
    }

    /// Gives a learned chunk, of rows `width` wide, as actions in the dataset's units.
    pub fn decode(&self, learned: Vec<f32>, width: usize, start: &[f32]) -> (Matrix, Anchor) {
        let mut actions = Matrix { width, values: learned };
        match (self.meaning, self.space) {
            (ActionMeaning::PoseDelta, ActionSpace::Absolute) => {
                let start = pose::from_position_and_6d(start);
                let mut values = Vec::new();
                for row in actions.rows() {
                    let from_start = pose::difference(&pose::from_position_and_6d(row), &start);
                    values.extend(from_start.cast::<f32>().iter());
                    values.push(row[POSE_WIDTH]);
                }
                actions = Matrix { width: 7, values };
            }
            (ActionMeaning::StateTarget { state_columns }, ActionSpace::Relative) => {
                let columns = state_columns.iter().cycle();
                for (value, &column) in actions.values.iter_mut().zip(columns) {
                    *value += start[column];
                }
            }
            _ => {}
        }
        let anchor = match self.space {
            ActionSpace::Delta => Anchor::EachStep,
            ActionSpace::Relative | ActionSpace::Absolute => Anchor::ChunkStart,
        };
        (actions, anchor)
    }
}

#[cfg(test)]
mod tests {
    use showhow_robot::Pose;

    use super::*;

    #[test]
    fn relative_and_absolute_chunks_decode_to_the_demonstrated_target() {
        let [start, later] =
            [0.0, 0.3].map(|at| Pose::new([0.5, at, 0.2].into(), [3.0, at, -at].into()));
        let [start_state, later_state] =
            [start, later].map(|it| pose::to_position_and_6d(&it).map(|value| value as f32));
        let delta = Vector6::new(0.01, -0.02, 0.03, 0.1, 0.0, -0.2);
        for space in [ActionSpace::Relative, ActionSpace::Absolute] {
            let codec = ActionCodec { meaning: &ActionMeaning::PoseDelta, space };
            let mut learned = Vec::new();
            codec.encode(
                delta.cast::<f32>().push(1.0).as_slice(),
                &later_state,
                &start_state,
                &mut learned,
            );
            let (actions, anchor) = codec.decode(learned, codec.width(7), &start_state);
            let target =
                pose::displace(&start, &Vector6::from_row_slice(&actions.values[..6]).cast());
            assert!(pose::difference(&target, &pose::displace(&later, &delta)).norm() < 1e-5);
            assert_eq!((actions.values[6], anchor), (1.0, Anchor::ChunkStart));
        }
    }

    #[test]
    fn state_targets_are_learned_relative_to_their_own_columns() {
        let meaning = ActionMeaning::StateTarget { state_columns: vec![2, 0] };
        let codec = ActionCodec { meaning: &meaning, space: ActionSpace::Relative };
        let mut learned = Vec::new();
        codec.encode(&[35.0, 12.0], &[0.0; 3], &[10.0, 20.0, 30.0], &mut learned);
        assert_eq!(learned, [5.0, 2.0]);
        assert_eq!(codec.decode(learned, 2, &[10.0, 20.0, 30.0]).0.values, [35.0, 12.0]);
    }
}
