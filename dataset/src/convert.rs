//! Brings somebody else's dataset to our conventions, as a mapping file describes it.

use std::path::Path;

use nalgebra::{DVector, UnitQuaternion, Vector3};
use serde_json::json;
use showhow_base::Monitor;
use showhow_robot::{Delta, Pose, pose};

use crate::error::Result;
use crate::mapping::{ActionKind, Axes, Column, Columns, Frame, Mapping, Side};
use crate::{
    ACTION, ActionMeaning, Dataset, DatasetError, Description, Episode, Feature, Matrix, STATE,
    Sidecar, StagedDataset, pose_columns,
};

/// Some target of each episode must be this near to the tool, in m and in rad.
const FURTHEST_SHIFT: f64 = 0.2;
const FURTHEST_TURN: f64 = 0.6;

/// Gives a part's numbers at each frame of an episode.
struct Picker {
    feature: String,
    places: Vec<usize>,
    names: Vec<String>,
    factor: f64,
}

impl Picker {
    fn new(
        description: &Description,
        feature: &str,
        columns: &[Column],
        factor: f64,
    ) -> std::result::Result<Self, String> {
        let numeric = || {
            description
                .features
                .iter()
                .filter(|(_, it)| it.is_numeric())
                .map(|(name, _)| name.as_str())
        };
        let known = description.columns(feature).ok_or_else(|| {
            format!(
                "it has no numeric feature `{feature}`, only {}",
                Vec::from_iter(numeric()).join(", ")
            )
        })?;
        let place = |column: &Column| {
            let found = match column {
                Column::Name(name) => known.iter().position(|other| other == name),
                Column::Place(place) => Some(*place).filter(|&place| place < known.len()),
            };
            found.ok_or_else(|| {
                format!("`{feature}` has no column {}, only {}", json!(column), known.join(", "))
            })
        };
        let places = columns.iter().map(place).collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(Self {
            feature: feature.into(),
            names: places.iter().map(|&at| known[at].clone()).collect(),
            places,
            factor,
        })
    }

    fn rows(&self, episode: &Episode) -> Vec<DVector<f64>> {
        let pick = |row: &[f32]| {
            DVector::from_fn(self.places.len(), |at, _| {
                f64::from(row[self.places[at]]) * self.factor
            })
        };
        episode.matrix(&self.feature).unwrap_or_default().rows().map(pick).collect()
    }
}

/// The pickers of a state or an action.
struct Reader<'a> {
    side: &'a Side,
    /// The position, or the joints.
    place: Option<Picker>,
    rotation: Option<Picker>,
    gripper: Option<Picker>,
}

/// A state or an action at each frame. A part that the mapping leaves out is empty.
struct Read {
    places: Vec<DVector<f64>>,
    rotations: Vec<UnitQuaternion<f64>>,
    /// 0 is open and 1 is shut.
    closures: Vec<f64>,
}

impl<'a> Reader<'a> {
    fn new(
        description: &Description,
        side: &'a Side,
        usual: &str,
    ) -> std::result::Result<Self, String> {
        let part = |it: &Columns| {
            Picker::new(
                description,
                it.feature.as_deref().unwrap_or(usual),
                &it.columns,
                it.factor(),
            )
        };
        let gripper = side.gripper.as_ref().map(|it| {
            Picker::new(
                description,
                it.feature.as_deref().unwrap_or(usual),
                std::slice::from_ref(&it.column),
                1.0,
            )
        });
        Ok(Self {
            side,
            place: side.position.as_ref().or(side.joints.as_ref()).map(part).transpose()?,
            rotation: side.rotation.as_ref().map(part).transpose()?,
            gripper: gripper.transpose()?,
        })
    }

    /// Places and angles are multiplied by `period`, which turns a velocity into a delta.
    fn read(&self, episode: &Episode, period: f64) -> std::result::Result<Read, String> {
        let rows =
            |picker: &Option<Picker>| picker.as_ref().map_or(Vec::new(), |it| it.rows(episode));
        let rotation = |(frame, numbers): (usize, DVector<f64>)| {
            let form = self.side.rotation.as_ref().and_then(|it| it.form);
            let rotation = form.and_then(|form| match form.width() {
                3 => form.read((numbers * period).as_slice()),
                _ => form.read(numbers.as_slice()).map(|it| it.powf(period)),
            });
            rotation.ok_or_else(|| {
                format!("frame {frame}: the `rotation` columns hold no rotation of that form")
            })
        };
        let closure = |value: DVector<f64>| {
            self.side
                .gripper
                .as_ref()
                .map_or(0.0, |it| (value[0] - it.open) / (it.closed - it.open))
        };
        Ok(Read {
            places: rows(&self.place).into_iter().map(|row| row * period).collect(),
            rotations: rows(&self.rotation)
                .into_iter()
                .enumerate()
                .map(rotation)
                .collect::<std::result::Result<_, _>>()?,
            closures: rows(&self.gripper)
                .into_iter()
                .map(|value| closure(value).clamp(0.0, 1.0))
                .collect(),
        })
    }
}

/// The state and the action of each frame, in our conventions.
fn rows(mapping: &Mapping, state: &Read, action: &Read) -> [Matrix; 2] {
    let (mut states, mut actions, frames) = (Vec::new(), Vec::new(), state.places.len());
    let kind = mapping.action.kind.unwrap_or(ActionKind::NextState);
    let pose_at = |frame: usize| {
        Pose::from_parts(
            Vector3::from_column_slice(state.places[frame].as_slice()).into(),
            state.rotations[frame],
        )
    };
    let state_tool = mapping.state.tool.as_ref().map_or(Pose::identity(), Frame::pose);
    let action_tool = mapping.action.tool.as_ref().map_or(state_tool, Frame::pose);
    let mut was_closed =
        state.closures.first().or(action.closures.first()).map_or(0.0, |it| it.round());
    for frame in 0..frames {
        let next = (frame + 1).min(frames - 1);
        let closure =
            action.closures.get(frame).or(state.closures.get(next)).copied().unwrap_or(0.0);
        let measured = state.closures.get(frame).copied().unwrap_or(was_closed);
        if mapping.state.joints.is_some() {
            let target = match kind {
                ActionKind::Absolute => action.places[frame].clone(),
                ActionKind::Delta | ActionKind::Velocity => {
                    &state.places[frame] + &action.places[frame]
                }
                ActionKind::NextState => state.places[next].clone(),
            };
            states.extend(state.places[frame].iter().chain([&measured]));
            actions.extend(target.iter().chain([&closure]));
        } else {
            let (now, turn) = (pose_at(frame), action.rotations.get(frame).copied());
            let given = || Vector3::from_column_slice(action.places[frame].as_slice());
            let target = match (kind, mapping.action.axes) {
                (ActionKind::NextState, _) => pose_at(next),
                (ActionKind::Absolute, _) => {
                    Pose::from_parts(given().into(), turn.unwrap_or(now.rotation))
                }
                (_, Some(Axes::Tool)) => {
                    now * Pose::from_parts(given().into(), turn.unwrap_or_default())
                }
                _ => Pose::from_parts(
                    (now.translation.vector + given()).into(),
                    turn.unwrap_or_default() * now.rotation,
                ),
            };
            let [now, target] =
                [now * state_tool, target * action_tool].map(|it| mapping.frame.pose() * it);
            states.extend(
                pose::to_position_and_6d(&now)
                    .into_iter()
                    .chain([(1.0 - measured) * mapping.gripper_opening, was_closed]),
            );
            actions.extend(pose::difference(&target, &now).iter().chain([&closure.round()]));
        }
        was_closed = closure.round();
    }
    [states, actions].map(|values: Vec<f64>| Matrix {
        width: values.len() / frames,
        values: values.iter().map(|&it| it as f32).collect(),
    })
}

/// Fails if even the nearest target of an episode is far from the tool, as no controller's is.
fn check_targets(
    mapping: &Mapping,
    states: &Matrix,
    actions: &Matrix,
) -> std::result::Result<(), String> {
    let deltas = || {
        actions
            .rows()
            .map(|action| Delta::from_iterator(action[..6].iter().map(|&it| f64::from(it))))
    };
    let nearest = |part: fn(&Delta) -> Vector3<f64>| {
        let lengths = deltas().map(|delta| part(&delta).norm()).enumerate();
        lengths.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    let ((frame, angle), (_, distance)) = (nearest(pose::angular), nearest(pose::linear));
    if angle > FURTHEST_TURN && mapping.action.kind == Some(ActionKind::Absolute) {
        // The turn that would bring the nearest target onto the tool.
        let now = pose::from_position_and_6d(states.row(frame));
        let target = pose::displace(&now, &deltas().nth(frame).unwrap_or_default());
        let stated = mapping
            .action
            .tool
            .as_ref()
            .or(mapping.state.tool.as_ref())
            .map_or(Pose::identity(), Frame::pose);
        let (roll, pitch, yaw) =
            (stated.rotation * target.rotation.inverse() * now.rotation).euler_angles();
        let turn = [roll, pitch, yaw].map(|angle| angle.to_degrees().round() as i32);
        return Err(format!(
            "every target is turned by {angle:.2} rad or more from the tool; check the `form`, or if the targets are \
             for another frame, add `tool = {{ rotation_deg = {turn:?} }}` under [action]"
        ));
    } else if angle > FURTHEST_TURN || distance > FURTHEST_SHIFT {
        return Err(format!(
            "no target is nearer to the tool than {distance:.2} m and {angle:.2} rad; check `kind`, `unit` and `scale`"
        ));
    }
    Ok(())
}

fn former_name(feature: &str) -> String {
    format!("source.{feature}")
}

fn describe(
    source: &Dataset,
    mapping: &Mapping,
    state: &Reader,
) -> std::result::Result<Description, String> {
    let (mut description, mut sidecar) =
        (source.description().clone(), source.description().sidecar_or_implied());
    let (labels, action, frame) = match mapping.state.joints.as_ref().zip(state.place.as_ref()) {
        Some((joints, picker)) => {
            let unit = if joints.unit.is_some_and(|it| it.is_angle()) { "rad" } else { "m" };
            let labels: Vec<_> = picker
                .names
                .iter()
                .map(|name| (name.clone(), unit))
                .chain([("gripper".into(), "1")])
                .collect();
            (
                [labels.clone(), labels.clone()],
                ActionMeaning::StateTarget { state_columns: (0..labels.len()).collect() },
                None,
            )
        }
        None => (
            [pose_columns::state(), pose_columns::action()].map(owned_labels),
            ActionMeaning::PoseDelta,
            Some("base".into()),
        ),
    };
    for (feature, labels) in [STATE, ACTION].into_iter().zip(labels) {
        let (names, units): (Vec<_>, Vec<_>) =
            labels.into_iter().map(|(name, unit)| (name, unit.to_owned())).unzip();
        if let Some(former) = description.features.insert(feature.into(), Feature::vector(&names))
            && description.features.insert(former_name(feature), former).is_some()
        {
            return Err(format!("it has `{}`, so it is converted already", former_name(feature)));
        }
        let former = sidecar.units.insert(feature.into(), units);
        sidecar.units.extend(former.map(|units| (former_name(feature), units)));
    }
    let origin = json!({"converted": source.name(), "mapping": mapping});
    Ok(Description { sidecar: Some(Sidecar { action, frame, origin, ..sidecar }), ..description })
}

/// Writes the converted dataset to `out`, which appears whole or not at all. Every other feature is copied, and the
/// former state and action stay as `source.observation.state` and `source.action`.
pub fn convert(
    source: &Dataset,
    mapping: &Mapping,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<Dataset> {
    let refuse = |cause: String| {
        DatasetError::unsuitable(source.root(), format!("does not fit the mapping: {cause}"))
    };
    let state = Reader::new(source.description(), &mapping.state, STATE).map_err(refuse)?;
    let action = Reader::new(source.description(), &mapping.action, ACTION).map_err(refuse)?;
    let period = if mapping.action.kind == Some(ActionKind::Velocity) {
        source.description().fps.recip()
    } else {
        1.0
    };
    let mut draft = StagedDataset::begin(
        out,
        describe(source, mapping, &state).map_err(refuse)?,
        std::slice::from_ref(source),
    )?;
    for (number, episode) in source.episodes(|_| true).enumerate() {
        monitor.check()?;
        let mut episode = episode?;
        let read = |reader: &Reader, period| {
            reader.read(&episode, period).map_err(|it| refuse(format!("episode {number}, {it}")))
        };
        let [states, actions] = rows(mapping, &read(&state, 1.0)?, &read(&action, period)?);
        if mapping.state.joints.is_none() {
            check_targets(mapping, &states, &actions)
                .map_err(|it| refuse(format!("in episode {number}, {it}")))?;
        }
        episode.replace(STATE, states, &former_name(STATE));
        episode.replace(ACTION, actions, &former_name(ACTION));
        draft.append(&episode)?;
        monitor.advance(1);
    }
    draft.finish()
}

fn owned_labels(labels: Vec<pose_columns::Label>) -> Vec<(String, &'static str)> {
    labels.into_iter().map(|(name, unit)| (name.into(), unit)).collect()
}
