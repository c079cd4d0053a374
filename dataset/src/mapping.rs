//! A mapping file: what the columns of somebody else's dataset mean.

use std::path::Path;

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use showhow_base::checks::within;
use showhow_base::{Described, choice};
use showhow_robot::Pose;
use showhow_robot::pose::placement;

use crate::RotationForm;

/// The `type` of robosuite among robomimic's environments.
const ROBOSUITE: u64 = 1;

/// A column, by its name or by its place from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a column's name or its number")]
pub enum Column {
    /// As `meta/info.json` has it.
    Name(String),
    /// From 0.
    Place(usize),
}

choice! {
    /// Of a length or an angle.
    Unit {
        /// Metres.
        M,
        /// Centimetres.
        Cm,
        /// Millimetres.
        Mm,
        /// Radians.
        Rad,
        /// Degrees.
        Deg,
    }
}

impl Unit {
    /// In metres or radians.
    pub fn size(self) -> f64 {
        match self {
            Self::M | Self::Rad => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::Deg => 1f64.to_radians(),
        }
    }

    /// Whether it measures an angle.
    pub fn is_angle(self) -> bool {
        matches!(self, Self::Rad | Self::Deg)
    }
}

/// Some columns of one feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// Left out, it is `observation.state` for the state and `action` for the action.
    pub feature: Option<String>,
    /// In order.
    pub columns: Vec<Column>,
    /// For lengths and angles.
    pub unit: Option<Unit>,
    /// For a rotation.
    pub form: Option<RotationForm>,
    /// What a stored 1 is in that unit, for normalised actions.
    pub scale: Option<f64>,
}

/// The gripper's column and polarity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GripperColumn {
    /// As for [`Columns`].
    pub feature: Option<String>,
    /// Its column.
    pub column: Column,
    /// Its value when the gripper is wide open.
    pub open: f64,
    /// Its value when it is shut.
    pub closed: f64,
}

choice! {
    /// What an action's numbers are.
    ActionKind {
        /// The target itself.
        Absolute,
        /// From the measured state to the target.
        Delta,
        /// That delta for each second.
        Velocity,
        /// There are none, and the next frame's state is the target.
        NextState,
    }
}

choice! {
    /// The axes along which a delta or a velocity is given.
    Axes {
        /// Those of the frame that the poses are in.
        World,
        /// The tool's own.
        Tool,
    }
}

/// The state or the action: a tool pose, or joints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Side {
    /// For the action.
    pub kind: Option<ActionKind>,
    /// For an action that is a delta or a velocity of the pose.
    pub axes: Option<Axes>,
    /// Three lengths.
    pub position: Option<Columns>,
    /// Left out of an action, the tool keeps its orientation.
    pub rotation: Option<Columns>,
    /// In place of a pose.
    pub joints: Option<Columns>,
    /// Left out, the gripper is always open.
    pub gripper: Option<GripperColumn>,
    /// Where the Panda's tool frame is in the frame whose poses these are. Left out, they are the same for the state,
    /// and the action's is the state's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<Frame>,
}

/// Where one frame is in another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Frame {
    /// m.
    pub position: Vector3<f64>,
    /// About the fixed x, y and z axes.
    pub rotation_deg: Vector3<f64>,
}

impl Frame {
    /// From the one frame to the other.
    pub fn pose(&self) -> Pose {
        placement(self.position, self.rotation_deg)
    }
}

/// How to bring a dataset to showhow's conventions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    /// Where the dataset's frame is in the robot's base frame. Left out, they are the same.
    #[serde(default)]
    pub frame: Frame,
    /// Between the fingers when they are wide open, m.
    #[serde(default = "panda_opening")]
    pub gripper_opening: f64,
    /// What was measured.
    pub state: Side,
    /// What was done.
    pub action: Side,
}

fn panda_opening() -> f64 {
    0.08
}

impl Columns {
    /// What brings its numbers to metres or radians.
    pub fn factor(&self) -> f64 {
        self.unit.map_or(1.0, Unit::size) * self.scale.unwrap_or(1.0)
    }
}

impl Side {
    fn check(&self) -> Result<(), String> {
        for part in [&self.position, &self.rotation, &self.joints].into_iter().flatten() {
            within("the size of `scale`", part.scale.unwrap_or(1.0).abs(), 1e-9..=1e9)?;
        }
        if self.position.as_ref().is_some_and(|it| {
            it.columns.len() != 3 || it.unit.is_none_or(Unit::is_angle) || it.form.is_some()
        }) {
            return Err(
                "`position` needs three `columns` and the `unit` m, cm or mm, and takes no `form`"
                    .into(),
            );
        } else if self
            .joints
            .as_ref()
            .is_some_and(|it| it.columns.is_empty() || it.unit.is_none() || it.form.is_some())
        {
            return Err("`joints` needs `columns` and a `unit`, and takes no `form`".into());
        } else if self.gripper.as_ref().is_some_and(|it| !(it.open - it.closed).is_normal()) {
            return Err("the gripper's `open` and `closed` must be two different numbers".into());
        }
        let Some(Columns { columns, unit, form, scale, .. }) = &self.rotation else {
            return Ok(());
        };
        match form.ok_or("`rotation` needs a `form`")?.width() {
            width if columns.len() != width => {
                Err(format!("this form of `rotation` needs {width} `columns`"))
            }
            3 if !unit.is_some_and(Unit::is_angle) => {
                Err("this form of `rotation` needs the `unit` rad or deg".into())
            }
            4.. if unit.is_some() || scale.is_some() => {
                Err("this form of `rotation` takes no `unit` or `scale`".into())
            }
            _ => Ok(()),
        }
    }
}

impl Mapping {
    /// The built-in `robomimic`, set to the controller that a file's `env_args` state. Only deltas of `OSC_POSE` fit it.
    pub fn for_robosuite(environment: &Value) -> Result<Self, String> {
        let mut mapping = Self::load("robomimic").map_err(|error| error.to_string())?;
        let refuse = |what: &str| {
            Err(format!(
                "its controller is {what}, and this mapping is for deltas of OSC_POSE; write your own"
            ))
        };
        if environment["type"].as_u64().is_some_and(|kind| kind != ROBOSUITE) {
            return refuse("not robosuite's");
        }

        // From robosuite 1.5 on, each part of the robot has a controller.
        let stated = &environment["env_kwargs"]["controller_configs"];
        let arm = [&stated["body_parts"]["right"], &stated["body_parts"]["arms"]["right"]]
            .into_iter()
            .find(|it| it.is_object());
        let controller = arm.unwrap_or(stated);
        if let Some(other) = controller["type"].as_str().filter(|&kind| kind != "OSC_POSE") {
            return refuse(other);
        } else if controller["control_delta"] == false || controller["input_type"] == "absolute" {
            return refuse("given absolute targets");
        } else if controller["impedance_mode"].as_str().is_some_and(|mode| mode != "fixed") {
            return refuse("given its stiffness with each action");
        }

        // A limit is one number, or one for each axis.
        let limit =
            |key: &str, axis: usize| controller[key].as_f64().or(controller[key][axis].as_f64());
        let scale =
            |axis| Some(limit("output_max", axis)? / limit("input_max", axis).unwrap_or(1.0));
        for (part, first) in [(&mut mapping.action.position, 0), (&mut mapping.action.rotation, 3)]
        {
            if (first..first + 3).any(|axis| scale(axis) != scale(first)) {
                return refuse("scaled differently on each axis");
            }
            part.iter_mut().for_each(|columns| columns.scale = scale(first).or(columns.scale));
        }
        mapping.resolve(Path::new("")).map(|()| mapping)
    }
}

impl Described for Mapping {
    const KIND: &'static str = "mapping";
    const BUILT_IN: &'static [(&'static str, &'static str)] =
        &[("robomimic", include_str!("../builtin/robomimic.toml"))];

    fn resolve(&mut self, _: &Path) -> Result<(), String> {
        let Self { frame, gripper_opening, state, action } = &*self;
        state.check().map_err(|cause| format!("[state]: {cause}"))?;
        action.check().map_err(|cause| format!("[action]: {cause}"))?;
        within("`gripper_opening`", *gripper_opening, 0.001..=1.0)?;
        let frames = [frame].into_iter().chain(&state.tool).chain(&action.tool);
        let mut numbers = frames.flat_map(|frame| frame.position.iter().chain(&frame.rotation_deg));
        numbers.try_for_each(|&it| within("a number of a frame", it, -1e3..=1e3))?;
        let kind = action
            .kind
            .ok_or("[action] needs a `kind`: absolute, delta, velocity or next-state")?;
        let parts = |side: &Side| {
            (
                side.position.is_some(),
                side.rotation.is_some(),
                side.joints.as_ref().map(|it| it.columns.len()),
            )
        };
        let is_relative_pose = action.position.is_some() && kind != ActionKind::Absolute;
        Err(match (parts(state), parts(action)) {
            _ if action.tool.is_some() && kind != ActionKind::Absolute => {
                "only absolute actions have a `tool` of their own"
            }
            _ if state.joints.is_some() && (state.tool.is_some() || action.tool.is_some()) => {
                "`tool` applies to poses, not to joints"
            }
            _ if state.kind.is_some() || state.axes.is_some() => "`kind` and `axes` belong in [action]",
            ((true, true, None) | (false, false, Some(_)), (false, false, None))
                if kind == ActionKind::NextState && action.axes.is_none() =>
            {
                return Ok(());
            }
            ((true, true, None) | (false, false, Some(_)), _) if kind == ActionKind::NextState => {
                "a `next-state` action takes only a `gripper`"
            }
            ((false, false, Some(_)), _) if *frame != Frame::default() => "[frame] applies to poses, not to joints",
            ((true, true, None), (true, _, None)) | ((false, false, Some(_)), _)
                if is_relative_pose != action.axes.is_some() =>
            {
                "[action] needs `axes`, world or tool, if and only if it is a delta or a velocity of the pose"
            }
            ((true, true, None), (true, _, None)) => return Ok(()),
            ((false, false, Some(ours)), (false, false, Some(theirs))) if ours == theirs => return Ok(()),
            ((true, true, None) | (false, false, Some(_)), _) => {
                "[action] needs a `position` like the state's, or as many `joints`"
            }
            _ => "[state] needs either a `position` and a `rotation`, or `joints`",
        }
        .into())
    }
}
