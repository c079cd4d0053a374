//! Which arrays of a robomimic demonstration make which LeRobot feature.

use std::collections::BTreeMap;

use hdf5_pure::{DType, File};

use crate::feature::Feature;
use crate::layout::{ACTION, CAMERA_PREFIX, ENVIRONMENT_STATE, STATE};

/// The observations that robomimic's own state policies take from the robot. The last is Isaac
/// Lab's name.
const PROPRIOCEPTION: [&str; 4] = ["eef_pos", "eef_quat", "gripper_qpos", "gripper_pos"];
/// The arrays that a demonstration may lack, each with its feature.
const OPTIONAL_ARRAYS: [(&str, &str); 2] = [("rewards", "next.reward"), ("dones", "next.done")];

/// The features of a file, and where their numbers are.
#[derive(Default)]
pub struct RobomimicSchema {
    pub features: BTreeMap<String, Feature>,
    /// For each feature, the arrays of a demonstration that stand side by side in it.
    pub arrays: BTreeMap<String, Vec<String>>,
}

impl RobomimicSchema {
    /// Reads the shapes of the demonstration in `group`, whose observations have these keys.
    pub fn read(
        file: &File,
        group: &str,
        observations: Vec<String>,
    ) -> Result<Self, hdf5_pure::Error> {
        let mut schema = Self::default();
        let mut column_names = BTreeMap::<String, Vec<String>>::new();
        for (array, mut feature) in arrays_with_features(file, group, observations) {
            // An array's shape tells pictures from scalars and vectors.
            let stored = file.dataset(&format!("{group}/{array}"))?;
            let key = array.trim_start_matches("obs/");
            match (stored.dtype()?, &stored.shape()?[..]) {
                (DType::U8, &[_, height @ 1..=4096, width @ 1..=4096, 3]) => {
                    feature = format!("{CAMERA_PREFIX}{}", key.trim_end_matches("_image"));
                    let pictures = Feature::image([width as usize, height as usize]);
                    schema.features.insert(feature.clone(), pictures);
                }
                (_, [_]) => column_names.entry(feature.clone()).or_default().push(key.into()),
                (_, &[_, width @ 1..=4096]) => {
                    let names = (0..width).map(|column| format!("{key}.{column}"));
                    column_names.entry(feature.clone()).or_default().extend(names);
                }
                // Anything else, such as depth pictures, is left out.
                _ => continue,
            }
            schema.arrays.entry(feature).or_default().push(array);
        }
        for (feature, names) in column_names {
            schema.features.insert(feature, Feature::vector(&names));
        }
        Ok(schema)
    }
}

/// Pairs each array of a demonstration with the feature that it goes into, in the columns' order.
fn arrays_with_features(
    file: &File,
    group: &str,
    mut observations: Vec<String>,
) -> Vec<(String, String)> {
    // The observations come robot by robot, in robomimic's own order.
    observations.sort_by_key(|key| {
        let (robot, _) = robot_and_part(key);
        (robot.to_owned(), rank_in_state(key), key.clone())
    });
    let mut arrays = Vec::from_iter(
        observations.iter().map(|key| (format!("obs/{key}"), observation_feature(key))),
    );

    for (array, feature) in OPTIONAL_ARRAYS {
        if file.dataset(&format!("{group}/{array}")).is_ok() {
            arrays.push((array.into(), feature.into()));
        }
    }
    arrays.push(("actions".into(), ACTION.into()));
    arrays
}

fn observation_feature(key: &str) -> String {
    if rank_in_state(key).is_some() {
        STATE.into()
    } else if key == "object" {
        ENVIRONMENT_STATE.into()
    } else {
        format!("source.{key}")
    }
}

/// Gives an observation's place among the parts of its robot's state, if it is one of them.
fn rank_in_state(key: &str) -> Option<usize> {
    let (_, part) = robot_and_part(key);
    PROPRIOCEPTION.iter().position(|known| *known == part)
}

/// Splits a key such as `robot0_eef_pos` into `robot0` and `eef_pos`. Isaac Lab names no robot.
fn robot_and_part(key: &str) -> (&str, &str) {
    key.split_once('_').filter(|(robot, _)| robot.starts_with("robot")).unwrap_or(("", key))
}
