//! The mapping for a robosuite recording, from the controller that its file states.

use std::path::Path;

use serde_json::Value;
use showhow_base::Described;

use super::schema::Mapping;

/// The `type` of robosuite among robomimic's environments.
const ROBOSUITE: u64 = 1;

impl Mapping {
    /// Gives the built-in `robomimic`, set to the controller that a file's `env_args` state. Only
    /// deltas of `OSC_POSE` fit it.
    pub fn for_robosuite(environment: &Value) -> Result<Self, String> {
        let mut mapping = Self::load("robomimic").map_err(|error| error.to_string())?;
        if environment["type"].as_u64().is_some_and(|kind| kind != ROBOSUITE) {
            return Err(unfit("not robosuite's"));
        }
        let controller = arm_controller(environment);
        check_controller(controller)?;

        // Axes 0 to 2 are the position's, and 3 to 5 the rotation's. Each part has one scale.
        let action = &mut mapping.action;
        for (part, first_axis) in [(&mut action.position, 0), (&mut action.rotation, 3)] {
            let scale = axis_scale(controller, first_axis);
            if (first_axis..first_axis + 3).any(|axis| axis_scale(controller, axis) != scale) {
                return Err(unfit("scaled differently on each axis"));
            }
            if let Some(columns) = part {
                columns.scale = scale.or(columns.scale);
            }
        }
        mapping.resolve(Path::new(""))?;
        Ok(mapping)
    }
}

/// Finds the arm's controller. From robosuite 1.5 on, each part of the robot has one.
fn arm_controller(environment: &Value) -> &Value {
    let stated = &environment["env_kwargs"]["controller_configs"];
    let parts = &stated["body_parts"];
    let candidates = [&parts["right"], &parts["arms"]["right"]];
    candidates.into_iter().find(|controller| controller.is_object()).unwrap_or(stated)
}

/// Fails unless the controller takes deltas of the pose, and nothing else.
fn check_controller(controller: &Value) -> Result<(), String> {
    if let Some(kind) = controller["type"].as_str()
        && kind != "OSC_POSE"
    {
        return Err(unfit(kind));
    }
    if controller["control_delta"] == false || controller["input_type"] == "absolute" {
        return Err(unfit("given absolute targets"));
    }
    if controller["impedance_mode"].as_str().is_some_and(|mode| mode != "fixed") {
        return Err(unfit("given its stiffness with each action"));
    }
    Ok(())
}

/// Gives what a stored 1 is along one axis, in m or rad, if the controller states it.
fn axis_scale(controller: &Value, axis: usize) -> Option<f64> {
    // A limit is one number, or one for each axis.
    let limit = |key: &str| controller[key].as_f64().or(controller[key][axis].as_f64());
    Some(limit("output_max")? / limit("input_max").unwrap_or(1.0))
}

fn unfit(what: &str) -> String {
    format!("its controller is {what}, and this mapping is for deltas of OSC_POSE; write your own")
}
