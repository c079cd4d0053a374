//! Reads one of LeRobot's diffusion checkpoints into one of ours.

use std::path::Path;

use safetensors::SafeTensors;
use serde::Deserialize;
use serde_json::{Map, Value};
use showhow_base::Seed;
use showhow_base::durable::{self, NewFolder};
use showhow_dataset::{ACTION, ActionMeaning, Dataset, DatasetError, ENVIRONMENT_STATE, STATE};
use showhow_teach::PolicySpec;

use super::format::{CONFIG_FILE, MODEL_FILE, PREFIX, feature_type, fixed_settings};
use super::statistics::StoredStatistics;
use crate::checkpoint::{self, Config, FORMAT_VERSION, Progress, WEIGHTS_FILE, weights_file};
use crate::choices::{ActionSpace, Backbone, Denoiser, Inputs, Prediction};
use crate::crop::Crop;
use crate::device::Device;
use crate::error::PolicyError;
use crate::noise_schedule::TIMESTEP_COUNT;
use crate::normaliser::Normaliser;
use crate::options::TrainOptions;
use crate::weights::{ParameterLayout, Weights};

/// The most columns of a numeric feature.
const MAX_WIDTH: usize = 4096;

/// Writes the policy in LeRobot's `folder` to `out`, which appears whole or not at all. LeRobot
/// stores neither the rate nor the meaning of the actions, so without the `dataset` that it learned
/// from, the policy moves no arm.
pub fn import(folder: &Path, dataset: Option<&Dataset>, out: &Path) -> Result<(), PolicyError> {
    // Translate the config and the statistics.
    let path = folder.join(CONFIG_FILE);
    let theirs = LerobotConfig::read(&path)?;
    let statistics = StoredStatistics::read(folder)?;
    let config = theirs
        .translate(&statistics, dataset)
        .map_err(|cause| DatasetError::unsuitable(folder, cause))?;
    if let Some(dataset) = dataset {
        config.spec.check_dataset(dataset)?;
    }
    config.check(&path)?;

    let layout = config.network().layout;
    let weights = theirs.read_weights(&folder.join(MODEL_FILE), &layout)?;

    // Write them as a finished training.
    let new = NewFolder::begin(out)?;
    durable::write_json(&new.path().join(checkpoint::CONFIG_FILE), &config)?;
    let progress = Progress { step: config.settings.steps(), history: Vec::new() };
    weights_file::write(&new.path().join(WEIGHTS_FILE), &layout, &[("", &weights)], &progress)?;
    Ok(new.finish()?)
}

/// The settings in LeRobot's `config.json` that may vary.
#[derive(Deserialize)]
struct LerobotConfig {
    input_features: Map<String, Value>,
    output_features: Map<String, Value>,
    n_obs_steps: usize,
    horizon: usize,
    n_action_steps: usize,
    down_dims: Vec<usize>,
    noise_scheduler_type: String,
    num_inference_steps: Option<usize>,
    clip_sample: bool,
    clip_sample_range: f32,
    crop_shape: Option<[usize; 2]>,
    #[serde(default)]
    use_separate_rgb_encoder_per_camera: bool,
}

impl LerobotConfig {
    /// Reads the file, and fails on a setting for which our networks have another value.
    fn read(path: &Path) -> Result<Self, DatasetError> {
        let described: Value = durable::read_json(path)?;
        let inputs = described["input_features"].as_object();
        let has_cameras = inputs.is_some_and(|inputs| inputs.values().any(is_camera));
        for (name, ours) in fixed_settings(has_cameras) {
            if described[name] != ours {
                let cause = format!("`{name}` is {}, and showhow has only {ours}", described[name]);
                return Err(DatasetError::unsuitable(path, cause));
            }
        }
        Self::deserialize(described).map_err(|cause| DatasetError::damaged(path, cause))
    }

    /// Gives the config of our checkpoint.
    fn translate(
        &self,
        statistics: &StoredStatistics,
        dataset: Option<&Dataset>,
    ) -> Result<Config, String> {
        let spec = self.spec(dataset)?;
        let settings = self.settings(&spec)?;

        // Lay the numeric features' statistics side by side.
        let mut inputs = Normaliser { mean: Vec::new(), deviation: Vec::new() };
        for (name, columns) in &spec.inputs {
            let part = statistics.normaliser(name, feature_type(name), columns.len())?;
            inputs.mean.extend(part.mean);
            inputs.deviation.extend(part.deviation);
        }
        let mut pixels = Vec::new();
        for (name, _) in &spec.cameras {
            pixels.push(statistics.pixel_normaliser(name, feature_type(name))?);
        }

        // All actions of a chunk share their statistics and their bounds.
        let action_width = spec.action_names.len();
        let chunks = statistics.normaliser(ACTION, "ACTION", action_width)?.repeated(self.horizon);
        let clip = if self.clip_sample { self.clip_sample_range } else { 1e9 };
        Ok(Config {
            format_version: FORMAT_VERSION,
            settings,
            seed: Seed(0),
            data: String::new(),
            trained_on: Vec::new(),
            simulated_operator: dataset.is_some_and(|it| it.is_simulated().unwrap_or(false)),
            spec,
            inputs,
            pixels,
            chunks,
            bounds: vec![[-clip, clip]; self.horizon * action_width],
        })
    }

    /// Gives the policy's spec, with the names, the rate and the meaning that `dataset` supplies.
    fn spec(&self, dataset: Option<&Dataset>) -> Result<PolicySpec, String> {
        let mut inputs = Vec::new();
        for name in [STATE, ENVIRONMENT_STATE] {
            if let Some(columns) = column_names(&self.input_features, name, dataset) {
                inputs.push((name.to_owned(), columns));
            }
        }
        let action_names =
            column_names(&self.output_features, ACTION, dataset).ok_or("it has no `action`")?;

        let mut cameras = Vec::new();
        for (name, feature) in self.input_features.iter().filter(|(_, it)| is_camera(it)) {
            let [3, height, width] = shape(feature)[..] else {
                return Err(format!("`{name}` is no colour picture"));
            };
            cameras.push((name.clone(), [width, height]));
        }
        if !cameras.is_empty() && inputs.len() > 1 {
            let cause = "it sees both cameras and an environment state, which has no equivalent";
            return Err(cause.into());
        }

        let description = dataset.map(Dataset::description);
        Ok(PolicySpec {
            rate_hz: description.map_or(0.0, |it| it.fps),
            inputs,
            cameras,
            action_names,
            action: description.map_or(ActionMeaning::Undeclared, |it| it.action_meaning()),
            observation_steps: self.n_obs_steps,
            picture_steps: self.n_obs_steps,
            action_steps: self.n_action_steps,
            ensembling: None,
        })
    }

    /// Gives the settings with which we would build the same network.
    fn settings(&self, spec: &PolicySpec) -> Result<TrainOptions, String> {
        let has_cameras = !spec.cameras.is_empty();
        let picture_size = spec.cameras.first().map(|&(_, size)| size);
        let crop = match self.crop_shape.zip(picture_size) {
            Some((crop, size)) => (crop[0] + crop[1]) as f64 / (size[0] + size[1]) as f64,
            None => 1.0,
        };
        let actions = match spec.action {
            ActionMeaning::PoseDelta => ActionSpace::Delta,
            _ => ActionSpace::Absolute,
        };
        let sampler = self.noise_scheduler_type.to_lowercase().parse();
        let settings = TrainOptions {
            inputs: Some(if has_cameras { Inputs::Cameras } else { Inputs::State }),
            encoder: Backbone::Resnet18,
            picture_size,
            crop,
            picture_steps: self.n_obs_steps,
            denoiser: Denoiser::Unet,
            widths: self.down_dims.clone(),
            observation_steps: Some(self.n_obs_steps),
            horizon: Some(self.horizon),
            action_steps: Some(self.n_action_steps),
            actions: Some(actions),
            prediction: Prediction::Noise,
            sampler: sampler.map_err(|_| "its scheduler has no equivalent")?,
            sampling_steps: self.num_inference_steps.unwrap_or(TIMESTEP_COUNT),
            ..TrainOptions::default()
        };
        settings.validate()?;

        if has_cameras
            && let Some([height, width]) = self.crop_shape
            && Crop::of(&settings).size != [width, height]
        {
            let cause = "its crop is not the same share of both sides, which has no equivalent";
            return Err(cause.into());
        }
        Ok(settings)
    }

    /// Reads the parameters of `layout` from LeRobot's model file.
    fn read_weights(&self, path: &Path, layout: &ParameterLayout) -> Result<Weights, PolicyError> {
        let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
        let file =
            SafeTensors::deserialize(&bytes).map_err(|cause| DatasetError::damaged(path, cause))?;
        let weights = layout.decode_as(&file, |name| self.stored_name(name), &Device::Cpu.open()?);
        Ok(weights.map_err(|cause| DatasetError::damaged(path, cause))?)
    }

    /// Gives LeRobot's name for one of our parameters. One encoder that the cameras share becomes a
    /// copy for each.
    fn stored_name(&self, ours: &str) -> String {
        if !self.use_separate_rgb_encoder_per_camera
            && let Some(rest) = ours.strip_prefix("rgb_encoder.")
            && let Some((_camera, part)) = rest.split_once('.')
        {
            return format!("{PREFIX}rgb_encoder.{part}");
        }
        format!("{PREFIX}{ours}")
    }
}

fn is_camera(feature: &Value) -> bool {
    feature["type"] == "VISUAL"
}

fn shape(feature: &Value) -> Vec<usize> {
    Vec::deserialize(&feature["shape"]).unwrap_or_default()
}

/// Gives the names of a numeric feature's columns: those of `dataset` if they fit, or else numbers.
fn column_names(
    features: &Map<String, Value>,
    name: &str,
    dataset: Option<&Dataset>,
) -> Option<Vec<String>> {
    let width = *shape(features.get(name)?).first()?;
    if width > MAX_WIDTH {
        return None;
    }
    match dataset.and_then(|dataset| dataset.description().columns(name)) {
        Some(names) if names.len() == width => Some(names),
        _ => Some((0..width).map(|column| column.to_string()).collect()),
    }
}
