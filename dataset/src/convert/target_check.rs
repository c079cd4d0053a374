//! Catches a wrong mapping by the targets that it gives.

use nalgebra::Vector3;
use showhow_robot::{Delta, Pose, pose};

use crate::layout::StatesAndActions;
use crate::mapping::{ActionKind, Frame, Mapping};
use crate::matrix::Matrix;

/// Some target of each episode must be this near to the tool, in m.
const FURTHEST_SHIFT: f64 = 0.2;
/// Some target of each episode must be turned from the tool by no more than this, in rad.
const FURTHEST_TURN: f64 = 0.6;

/// Fails if even the nearest target of an episode is far from the tool, as no controller's is.
pub(super) fn check_targets(mapping: &Mapping, episode: &StatesAndActions) -> Result<(), String> {
    let (frame, angle) = shortest(&episode.actions, pose::angular);
    let (_, distance) = shortest(&episode.actions, pose::linear);
    if angle > FURTHEST_TURN && mapping.action.kind == Some(ActionKind::Absolute) {
        let turn = aligning_turn(mapping, episode, frame);
        return Err(format!(
            "every target is turned by {angle:.2} rad or more from the tool; check the `form`, or \
             if the targets are for another frame, add `tool = {{ rotation_deg = {turn:?} }}` \
             under [action]"
        ));
    }
    if angle > FURTHEST_TURN || distance > FURTHEST_SHIFT {
        return Err(format!(
            "no target is nearer to the tool than {distance:.2} m and {angle:.2} rad; check \
             `kind`, `unit` and `scale`"
        ));
    }
    Ok(())
}

fn delta_of(action: &[f32]) -> Delta {
    Delta::from_iterator(action[..6].iter().map(|&value| f64::from(value)))
}

/// Gives the frame at which one part of the action is shortest, and its length there.
fn shortest(actions: &Matrix, part: fn(&Delta) -> Vector3<f64>) -> (usize, f64) {
    let lengths = actions.rows().map(|action| part(&delta_of(action)).norm());
    lengths.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or_default()
}

/// Gives the `rotation_deg` of the action's tool that would bring a frame's target onto the tool.
fn aligning_turn(mapping: &Mapping, episode: &StatesAndActions, frame: usize) -> [i32; 3] {
    let measured = pose::from_position_and_6d(episode.states.row(frame));
    let target = pose::displace(&measured, &delta_of(episode.actions.row(frame)));
    let stated_tool = mapping.action.tool.as_ref().or(mapping.state.tool.as_ref());
    let stated_tool = stated_tool.map_or(Pose::identity(), Frame::pose);
    let turn = stated_tool.rotation * target.rotation.inverse() * measured.rotation;
    let (roll, pitch, yaw) = turn.euler_angles();
    [roll, pitch, yaw].map(|angle| angle.to_degrees().round() as i32)
}
