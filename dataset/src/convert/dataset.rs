//! Converts a whole dataset: its description, and then each episode.

use std::path::Path;

use serde_json::json;
use showhow_base::Monitor;

use super::conventions::MappedEpisode;
use super::target_check::check_targets;
use super::trajectory::TrajectoryReader;
use crate::description::Description;
use crate::error::{DatasetError, Result};
use crate::feature::Feature;
use crate::layout::{ACTION, ActionMeaning, STATE};
use crate::mapping::{ActionKind, Mapping, Unit};
use crate::pose_columns;
use crate::reader::Dataset;
use crate::staged::StagedDataset;

/// Writes the converted dataset to `out`, which appears whole or not at all. Every other feature is
/// copied, and the former state and action stay as `source.observation.state` and `source.action`.
pub fn convert(
    source: &Dataset,
    mapping: &Mapping,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<Dataset> {
    let refuse = |cause: String| {
        DatasetError::unsuitable(source.root(), format!("does not fit the mapping: {cause}"))
    };

    // Find the mapped columns before anything is written.
    let stored = source.description();
    let state_reader = TrajectoryReader::new(stored, &mapping.state, STATE).map_err(refuse)?;
    let action_reader = TrajectoryReader::new(stored, &mapping.action, ACTION).map_err(refuse)?;
    let is_velocity = mapping.action.kind == Some(ActionKind::Velocity);
    let period = if is_velocity { stored.fps.recip() } else { 1.0 };
    let description = describe(source, mapping, state_reader.position_names()).map_err(refuse)?;

    let mut staged = StagedDataset::begin(out, description, std::slice::from_ref(source))?;
    for (number, episode) in source.episodes(|_| true).enumerate() {
        monitor.check()?;
        let mut episode = episode?;

        // Convert the state and the action, and check that the result is plausible.
        let unreadable = |cause| refuse(format!("episode {number}, {cause}"));
        let state = state_reader.read(&episode, 1.0).map_err(unreadable)?;
        let action = action_reader.read(&episode, period).map_err(unreadable)?;
        let converted = MappedEpisode { mapping, state, action }.convert();
        if mapping.state.joints.is_none() {
            check_targets(mapping, &converted)
                .map_err(|cause| refuse(format!("in episode {number}, {cause}")))?;
        }

        // Store them beside the former ones.
        episode.replace(STATE, converted.states, &former_name(STATE));
        episode.replace(ACTION, converted.actions, &former_name(ACTION));
        staged.append(&episode)?;
        monitor.advance(1);
    }
    staged.finish()
}

/// Gives the name under which a feature stays once it is replaced.
fn former_name(feature: &str) -> String {
    format!("source.{feature}")
}

/// Describes the converted dataset. `joint_names` count only for a mapping of joints.
fn describe(
    source: &Dataset,
    mapping: &Mapping,
    joint_names: &[String],
) -> Result<Description, String> {
    let mut description = source.description().clone();
    let mut sidecar = description.sidecar_or_implied();
    sidecar.origin = json!({"converted": source.name(), "mapping": mapping});

    // Joints become absolute targets, and poses become deltas in the base frame.
    let state_labels;
    let action_labels;
    if let Some(joints) = &mapping.state.joints {
        let unit = if joints.unit.is_some_and(Unit::is_angle) { "rad" } else { "m" };
        let joint_labels = joint_names.iter().map(|name| (name.as_str(), unit));
        state_labels = Vec::from_iter(joint_labels.chain([("gripper", "1")]));
        action_labels = state_labels.clone();
        sidecar.action =
            ActionMeaning::StateTarget { state_columns: (0..state_labels.len()).collect() };
        sidecar.frame = None;
    } else {
        state_labels = pose_columns::state();
        action_labels = pose_columns::action();
        sidecar.action = ActionMeaning::PoseDelta;
        sidecar.frame = Some("base".into());
    }

    // The new features take the usual names, and the former ones move aside with their units.
    for (feature, labels) in [(STATE, state_labels), (ACTION, action_labels)] {
        let names = Vec::from_iter(labels.iter().map(|&(name, _)| name.to_owned()));
        let units = Vec::from_iter(labels.iter().map(|&(_, unit)| unit.to_owned()));
        if let Some(former) = description.features.insert(feature.into(), Feature::vector(&names))
            && description.features.insert(former_name(feature), former).is_some()
        {
            return Err(format!("it has `{}`, so it is converted already", former_name(feature)));
        }
        if let Some(former) = sidecar.units.insert(feature.into(), units) {
            sidecar.units.insert(former_name(feature), former);
        }
    }
    description.sidecar = Some(sidecar);
    Ok(description)
}
