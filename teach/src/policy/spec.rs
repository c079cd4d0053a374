//! What a policy takes and gives, and whether that fits a dataset or a rig.

use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_dataset::{
    ACTION, ActionMeaning, CAMERA_PREFIX, Dataset, DatasetError, ENVIRONMENT_STATE, STATE,
    pose_columns,
};

use crate::backend::Backend;
use crate::cameras::{Cameras, camera_of};
use crate::env::Env;
use crate::error::{Result, TeachError};

/// What a policy takes and gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicySpec {
    /// Actions each second.
    pub rate_hz: f64,
    /// Each input feature, with the names of its columns.
    pub inputs: Vec<(String, Vec<String>)>,
    /// Each camera's feature, with the width and height of the pictures that it learned from.
    pub cameras: Vec<(String, [usize; 2])>,
    /// The names of the action's columns.
    pub action_names: Vec<String>,
    /// What they mean.
    pub action: ActionMeaning,
    /// How many observations it sees at once.
    pub observation_steps: usize,
    /// How many of the newest come with their pictures.
    pub picture_steps: usize,
    /// Actions of a chunk that are executed before the next query.
    pub action_steps: usize,
    /// If given, a target is the mean over all chunks that cover its step, with the weight
    /// `exp(-m i)` for the `i`th oldest. This is `m`.
    #[serde(default)]
    pub ensembling: Option<f64>,
}

fn column_names(env: &Env, feature: &str) -> Option<Vec<String>> {
    Some(env.columns(feature)?.into_iter().map(|column| column.name).collect())
}

impl PolicySpec {
    /// Gives the spec that is assumed for a policy of which nothing is known. It sees the newest of
    /// all that the backend's rigs observe, with their cameras at `picture_size` if that is given,
    /// and gives showhow's own actions. Nothing moves.
    pub fn offered_by(backend: &dyn Backend, picture_size: Option<[usize; 2]>) -> Result<Self> {
        let env = backend.env(Seed(0))?;
        let input = |feature: &str| Some((feature.into(), column_names(&env, feature)?));
        let camera = |name| Some((format!("{CAMERA_PREFIX}{name}"), picture_size?));
        Ok(Self {
            rate_hz: env.scenario().rate_hz.into(),
            inputs: [STATE, ENVIRONMENT_STATE].into_iter().filter_map(input).collect(),
            cameras: backend.cameras().names().into_iter().filter_map(camera).collect(),
            action_names: pose_columns::action().iter().map(|&(name, _)| name.into()).collect(),
            action: ActionMeaning::PoseDelta,
            observation_steps: 1,
            picture_steps: 1,
            action_steps: 8,
            ensembling: None,
        })
    }

    /// Tells whether the policy learns from this feature.
    pub fn uses(&self, feature: &str) -> bool {
        feature == ACTION
            || self.inputs.iter().any(|(name, _)| name == feature)
            || self.cameras.iter().any(|(name, _)| name == feature)
    }

    /// Fails, naming the difference, unless the dataset's frames are like those that the policy
    /// learned from.
    pub fn check_dataset(&self, dataset: &Dataset) -> Result<()> {
        let description = dataset.description();

        // Look for a feature that is missing, or has other columns.
        let action = (ACTION.to_owned(), self.action_names.clone());
        let other_numbers = (self.inputs.iter().chain([&action]))
            .find(|(feature, columns)| description.columns(feature).as_ref() != Some(columns))
            .map(|(feature, _)| feature);
        let cameras = description.cameras();
        let missing_camera = (self.cameras.iter().map(|(feature, _)| feature))
            .find(|&feature| cameras.iter().all(|(name, _)| name != feature));

        let cause = if let Some(feature) = other_numbers.or(missing_camera) {
            format!("`{feature}` is missing or has other columns")
        } else if description.fps != self.rate_hz {
            format!("it has {} frames a second, against {}", description.fps, self.rate_hz)
        } else if description.action_meaning() != self.action {
            "its actions mean something else".into()
        } else {
            return Ok(());
        };
        let cause = format!("does not fit the policy: {cause}");
        Err(DatasetError::unsuitable(dataset.root(), cause).into())
    }

    /// Fails, naming the difference, unless the policy can drive the arm of `env`.
    pub fn check_fit(&self, env: &Env, cameras: &dyn Cameras) -> Result<()> {
        let scenario = env.scenario();
        let unfit_input = self.inputs.iter().find_map(|(name, columns)| misfit(env, name, columns));
        let missing_camera = self.cameras.iter().find(|(it, _)| camera_of(it, cameras).is_none());

        let cause = if self.action != ActionMeaning::PoseDelta || self.action_names.len() != 7 {
            "its actions are not declared as tool pose deltas, so it may not move an arm".into()
        } else if self.rate_hz != f64::from(scenario.rate_hz) {
            format!("it acts at {} Hz, and the scenario at {} Hz", self.rate_hz, scenario.rate_hz)
        } else if let Some(cause) = unfit_input {
            cause
        } else if let Some((feature, _)) = missing_camera {
            let names = cameras.names().join(" and ");
            format!("it needs `{feature}`, and the cameras here are {names}")
        } else {
            return Ok(());
        };
        Err(TeachError::Refused(format!(
            "the policy does not fit the scenario `{}`: {cause}; train one on that scenario's \
             demonstrations",
            scenario.name
        )))
    }
}

/// Says why `env` cannot supply an input with these columns, if it cannot.
fn misfit(env: &Env, feature: &str, wanted: &[String]) -> Option<String> {
    match column_names(env, feature) {
        Some(given) if given == wanted => None,
        Some(given) => Some(format!(
            "its `{feature}` is [{}], and here it is [{}]",
            wanted.join(", "),
            given.join(", ")
        )),
        None if feature == ENVIRONMENT_STATE && !env.sensors().object_poses => {
            Some("it needs the poses of objects, and this rig sees only through cameras".into())
        }
        None => Some(format!("it needs `{feature}`, which is not given here")),
    }
}
