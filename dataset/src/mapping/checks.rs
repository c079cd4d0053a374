//! Loads a mapping file, and checks that its parts go together.

use std::path::Path;

use showhow_base::Described;
use showhow_base::checks::within;

use super::schema::{ActionKind, Columns, Frame, Mapping, Side, Unit};

impl Described for Mapping {
    const KIND: &'static str = "mapping";
    const BUILT_IN: &'static [(&'static str, &'static str)] =
        &[("robomimic", include_str!("../../builtin/robomimic.toml"))];

    fn resolve(&mut self, _: &Path) -> Result<(), String> {
        // Check each value by itself.
        check_side(&self.state).map_err(|cause| format!("[state]: {cause}"))?;
        check_side(&self.action).map_err(|cause| format!("[action]: {cause}"))?;
        within("`gripper_opening`", self.gripper_opening, 0.001..=1.0)?;
        for frame in [&self.frame].into_iter().chain(&self.state.tool).chain(&self.action.tool) {
            for &number in frame.position.iter().chain(&frame.rotation_deg) {
                within("a number of a frame", number, -1e3..=1e3)?;
            }
        }

        // Check that the action suits the state.
        let no_kind = "[action] needs a `kind`: absolute, delta, velocity or next-state";
        let kind = self.action.kind.ok_or(no_kind)?;
        check_keys_apply(self, kind)?;
        Ok(check_spaces_match(self, kind)?)
    }
}

/// Fails unless each part has the columns, the unit and the form that it needs.
fn check_side(side: &Side) -> Result<(), String> {
    for part in [&side.position, &side.rotation, &side.joints].into_iter().flatten() {
        within("the size of `scale`", part.scale.unwrap_or(1.0).abs(), 1e-9..=1e9)?;
    }
    if let Some(Columns { columns, unit, form, .. }) = &side.position
        && (columns.len() != 3 || unit.is_none_or(Unit::is_angle) || form.is_some())
    {
        return Err(
            "`position` needs three `columns` and the `unit` m, cm or mm, and takes no `form`"
                .into(),
        );
    }
    if let Some(Columns { columns, unit, form, .. }) = &side.joints
        && (columns.is_empty() || unit.is_none() || form.is_some())
    {
        return Err("`joints` needs `columns` and a `unit`, and takes no `form`".into());
    }
    if let Some(gripper) = &side.gripper
        && !(gripper.open - gripper.closed).is_normal()
    {
        return Err("the gripper's `open` and `closed` must be two different numbers".into());
    }
    side.rotation.as_ref().map_or(Ok(()), check_rotation)
}

/// Fails unless the columns suit the rotation's form. Only three angles have a unit.
fn check_rotation(rotation: &Columns) -> Result<(), String> {
    let width = rotation.form.ok_or("`rotation` needs a `form`")?.width();
    if rotation.columns.len() != width {
        return Err(format!("this form of `rotation` needs {width} `columns`"));
    }
    if width == 3 && !rotation.unit.is_some_and(Unit::is_angle) {
        return Err("this form of `rotation` needs the `unit` rad or deg".into());
    }
    if width > 3 && (rotation.unit.is_some() || rotation.scale.is_some()) {
        return Err("this form of `rotation` takes no `unit` or `scale`".into());
    }
    Ok(())
}

/// Fails if `tool`, `kind` or `axes` stands where it means nothing.
fn check_keys_apply(mapping: &Mapping, kind: ActionKind) -> Result<(), &'static str> {
    let Mapping { state, action, .. } = mapping;
    if action.tool.is_some() && kind != ActionKind::Absolute {
        return Err("only absolute actions have a `tool` of their own");
    }
    if state.joints.is_some() && (state.tool.is_some() || action.tool.is_some()) {
        return Err("`tool` applies to poses, not to joints");
    }
    if state.kind.is_some() || state.axes.is_some() {
        return Err("`kind` and `axes` belong in [action]");
    }
    Ok(())
}

/// Which parts a state or an action has, apart from the gripper.
#[derive(Clone, Copy, PartialEq)]
enum Space {
    Empty,
    Position,
    Pose,
    /// It has this many joints.
    Joints(usize),
    /// It has a rotation alone, or joints beside a part of a pose.
    Invalid,
}

impl Space {
    fn of(side: &Side) -> Self {
        match (&side.position, &side.rotation, &side.joints) {
            (None, None, None) => Self::Empty,
            (Some(_), None, None) => Self::Position,
            (Some(_), Some(_), None) => Self::Pose,
            (None, None, Some(joints)) => Self::Joints(joints.columns.len()),
            _ => Self::Invalid,
        }
    }
}

/// Fails unless the state is a pose or joints, and the action is in the same space.
fn check_spaces_match(mapping: &Mapping, kind: ActionKind) -> Result<(), &'static str> {
    let state = Space::of(&mapping.state);
    let action = Space::of(&mapping.action);
    let has_joints = matches!(state, Space::Joints(_));
    let has_axes = mapping.action.axes.is_some();
    if state != Space::Pose && !has_joints {
        return Err("[state] needs either a `position` and a `rotation`, or `joints`");
    }

    // The next state needs no columns of its own.
    if kind == ActionKind::NextState {
        if action != Space::Empty || has_axes {
            return Err("a `next-state` action takes only a `gripper`");
        }
        return Ok(());
    }

    // Any other action has the state's parts, though it may leave the rotation out.
    if has_joints && mapping.frame != Frame::default() {
        return Err("[frame] applies to poses, not to joints");
    }
    let spaces_match = action == state || (state == Space::Pose && action == Space::Position);
    let is_relative_pose = mapping.action.position.is_some() && kind != ActionKind::Absolute;
    if (has_joints || spaces_match) && is_relative_pose != has_axes {
        return Err(
            "[action] needs `axes`, world or tool, if and only if it is a delta or a velocity of \
             the pose",
        );
    }
    if !spaces_match {
        return Err("[action] needs a `position` like the state's, or as many `joints`");
    }
    Ok(())
}
