//! Between a dataset's actions and the form in which a policy learns them.

use nalgebra::Vector6;
use showhow_dataset::{ActionMeaning, Matrix};
use showhow_robot::pose;
use showhow_teach::Anchor;

use crate::ActionSpace;

/// Numbers in a pose with its rotation in continuous form.
const POSE: usize = 9;

/// An action space, applied to actions of a known meaning. Those of an undeclared meaning are learned as they are.
#[derive(Clone, Copy)]
pub struct Codec<'a> {
    pub meaning: &'a ActionMeaning,
    pub space: ActionSpace,
}

impl Codec<'_> {
    /// The learned width of an action of `width` columns.
    pub fn width(&self, width: usize) -> usize {
        if (self.meaning, self.space) == (&ActionMeaning::PoseDelta, ActionSpace::Absolute) {
            POSE + 1
        } else {
            width
        }
    }

    /// Appends the learned form of `action`, taken at `state`, in a chunk that began at the state `start`.
    pub fn encode(&self, action: &[f32], state: &[f32], start: &[f32], learned: &mut Vec<f32>) {
        match (self.meaning, self.space) {
            (ActionMeaning::PoseDelta, ActionSpace::Relative | ActionSpace::Absolute) => {
                let target = pose::displace(
                    &pose::from_position_and_6d(state),
                    &Vector6::from_row_slice(&action[..6]).cast(),
                );
                if self.space == ActionSpace::Relative {
                    learned.extend(
                        pose::difference(&target, &pose::from_position_and_6d(start))
                            .cast::<f32>()
                            .iter(),
                    );
                } else {
                    learned.extend(pose::to_position_and_6d(&target).map(|value| value as f32));
                }
                learned.push(action[6]);
            }
            (ActionMeaning::StateTarget { state_columns }, ActionSpace::Relative) => {
                learned.extend(
                    action
                        .iter()
                        .zip(state_columns)
                        .map(|(target, &column)| target - start[column]),
                );
            }
            _ => learned.extend(action),
        }
    }

    /// A learned chunk, of rows `width` wide, as actions in the dataset's units.
    pub fn decode(&self, learned: Vec<f32>, width: usize, start: &[f32]) -> (Matrix, Anchor) {
        let mut actions = Matrix { width, values: learned };
        match (self.meaning, self.space) {
            (ActionMeaning::PoseDelta, ActionSpace::Absolute) => {
                let start = pose::from_position_and_6d(start);
                let delta = |row: &[f32]| {
                    pose::difference(&pose::from_position_and_6d(row), &start)
                        .cast::<f32>()
                        .push(row[POSE])
                        .data
                        .0[0]
                };
                actions = Matrix { width: 7, values: actions.rows().flat_map(delta).collect() };
            }
            (ActionMeaning::StateTarget { state_columns }, ActionSpace::Relative) => {
                actions
                    .values
                    .iter_mut()
                    .zip(state_columns.iter().cycle())
                    .for_each(|(value, &column)| *value += start[column]);
            }
            _ => {}
        }
        (
            actions,
            if self.space == ActionSpace::Delta { Anchor::EachStep } else { Anchor::ChunkStart },
        )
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
            let (codec, mut learned) =
                (Codec { meaning: &ActionMeaning::PoseDelta, space }, Vec::new());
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
        let (codec, mut learned) =
            (Codec { meaning: &meaning, space: ActionSpace::Relative }, Vec::new());
        codec.encode(&[35.0, 12.0], &[0.0; 3], &[10.0, 20.0, 30.0], &mut learned);
        assert_eq!(learned, [5.0, 2.0]);
        assert_eq!(codec.decode(learned, 2, &[10.0, 20.0, 30.0]).0.values, [35.0, 12.0]);
    }
}
