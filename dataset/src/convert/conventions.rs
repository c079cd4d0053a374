//! Turns an episode's mapped numbers into showhow's own state and action.

use nalgebra::{DVector, Vector3};
use showhow_robot::{Pose, pose};

use super::trajectory::Trajectory;
use crate::layout::StatesAndActions;
use crate::mapping::{ActionKind, Axes, Frame, Mapping};
use crate::matrix::Matrix;

/// One episode's state and action, as its mapping reads them.
pub(super) struct MappedEpisode<'a> {
    pub mapping: &'a Mapping,
    pub state: Trajectory,
    pub action: Trajectory,
}

/// The gripper at one frame. Each value runs from 0 for open to 1 for shut.
struct Closures {
    measured: f64,
    commanded: f64,
    /// The command of the frame before, rounded.
    last_commanded: f64,
}

impl MappedEpisode<'_> {
    /// Gives the state and the action of each frame, in our conventions.
    pub fn convert(&self) -> StatesAndActions {
        if self.mapping.state.joints.is_some() { self.joint_targets() } else { self.pose_deltas() }
    }

    /// Gives the joints and the gripper as the state, and absolute targets for them as the action.
    fn joint_targets(&self) -> StatesAndActions {
        let mut states = Vec::new();
        let mut actions = Vec::new();
        for (frame, closures) in self.closures().iter().enumerate() {
            states.extend(&self.state.positions[frame]);
            states.push(closures.measured);
            actions.extend(&self.target_joints(frame));
            actions.push(closures.commanded);
        }
        StatesAndActions { states: self.matrix(&states), actions: self.matrix(&actions) }
    }

    /// Gives the tool's pose and the gripper as the state, and the way to the target as the action.
    fn pose_deltas(&self) -> StatesAndActions {
        let mapping = self.mapping;
        let dataset_to_base = mapping.frame.pose();
        let state_tool = mapping.state.tool.as_ref().map_or(Pose::identity(), Frame::pose);
        let action_tool = mapping.action.tool.as_ref().map_or(state_tool, Frame::pose);

        let mut states = Vec::new();
        let mut actions = Vec::new();
        for (frame, closures) in self.closures().iter().enumerate() {
            // Bring both poses to the Panda's tool frame, seen from its base.
            let measured = dataset_to_base * (self.measured_pose(frame) * state_tool);
            let target = dataset_to_base * (self.target_pose(frame) * action_tool);
            let gripper_width = (1.0 - closures.measured) * mapping.gripper_opening;

            states.extend(pose::to_position_and_6d(&measured));
            states.extend([gripper_width, closures.last_commanded]);
            actions.extend(&pose::difference(&target, &measured));
            actions.push(closures.commanded.round());
        }
        StatesAndActions { states: self.matrix(&states), actions: self.matrix(&actions) }
    }

    /// Gives the gripper at each frame. Where the state or the action lacks it, the other stands
    /// in.
    fn closures(&self) -> Vec<Closures> {
        let Self { state, action, .. } = self;
        let first = state.closures.first().or(action.closures.first());
        let mut last_commanded = first.map_or(0.0, |closure| closure.round());
        let mut closures = Vec::with_capacity(self.frame_count());
        for frame in 0..self.frame_count() {
            let next_measured = state.closures.get(self.next_frame(frame));
            let commanded = action.closures.get(frame).or(next_measured).copied().unwrap_or(0.0);
            let measured = state.closures.get(frame).copied().unwrap_or(last_commanded);
            closures.push(Closures { measured, commanded, last_commanded });
            last_commanded = commanded.round();
        }
        closures
    }

    fn target_joints(&self, frame: usize) -> DVector<f64> {
        let Self { state, action, .. } = self;
        match self.action_kind() {
            ActionKind::Absolute => action.positions[frame].clone(),
            ActionKind::Delta | ActionKind::Velocity => {
                &state.positions[frame] + &action.positions[frame]
            }
            ActionKind::NextState => state.positions[self.next_frame(frame)].clone(),
        }
    }

    fn measured_pose(&self, frame: usize) -> Pose {
        let position = Vector3::from_column_slice(self.state.positions[frame].as_slice());
        Pose::from_parts(position.into(), self.state.rotations[frame])
    }

    /// Gives the target in the dataset's own frame. An action without a rotation keeps the tool's.
    fn target_pose(&self, frame: usize) -> Pose {
        if self.action_kind() == ActionKind::NextState {
            return self.measured_pose(self.next_frame(frame));
        }
        let measured = self.measured_pose(frame);
        let position = Vector3::from_column_slice(self.action.positions[frame].as_slice());
        let rotation = self.action.rotations.get(frame).copied();
        if self.action_kind() == ActionKind::Absolute {
            return Pose::from_parts(position.into(), rotation.unwrap_or(measured.rotation));
        }

        // A delta is along the tool's own axes, or along the world's.
        let turn = rotation.unwrap_or_default();
        if self.mapping.action.axes == Some(Axes::Tool) {
            measured * Pose::from_parts(position.into(), turn)
        } else {
            let moved = measured.translation.vector + position;
            Pose::from_parts(moved.into(), turn * measured.rotation)
        }
    }

    fn action_kind(&self) -> ActionKind {
        self.mapping.action.kind.unwrap_or(ActionKind::NextState)
    }

    fn frame_count(&self) -> usize {
        self.state.positions.len()
    }

    /// Gives the frame after this one. The last frame follows itself.
    fn next_frame(&self, frame: usize) -> usize {
        (frame + 1).min(self.frame_count() - 1)
    }

    /// Splits the values into one row for each frame.
    fn matrix(&self, values: &[f64]) -> Matrix {
        Matrix {
            width: values.len() / self.frame_count(),
            values: values.iter().map(|&value| value as f32).collect(),
        }
    }
}
