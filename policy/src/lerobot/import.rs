//! Reads one of LeRobot's diffusion checkpoints into one of ours.

use std::path::Path;

use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::{Map, Value};
use showhow_base::Seed;
use showhow_base::durable::{self, NewFolder};
use showhow_dataset::{ACTION, ActionMeaning, Dataset, DatasetError, ENVIRONMENT_STATE, STATE};
use showhow_teach::PolicySpec;

use super::{CONFIG, MODEL, NORMALISERS, PREFIX, PROCESSORS, fixed, kind_of};
use crate::checkpoint::{self, Config, FORMAT_VERSION, Progress, WEIGHTS};
use crate::error::Result;
use crate::picture_cache::Crop;
use crate::{
    ActionSpace, Backbone, Denoiser, Device, Inputs, Normaliser, Prediction, TrainOptions,
};

/// Steps of a processor that change no number.
const HARMLESS: [&str; 3] =
    ["rename_observations_processor", "to_batch_processor", "device_processor"];
const WIDEST: usize = 4096;

#[derive(Deserialize)]
struct Theirs {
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

/// The statistics in a checkpoint's preprocessor, and how each type of feature uses them.
struct StoredStatistics {
    bytes: Vec<u8>,
    modes: Value,
    epsilon: f32,
}

impl StoredStatistics {
    fn read(folder: &Path) -> Result<Self> {
        let mut steps = Vec::new();
        for path in PROCESSORS.map(|name| folder.join(format!("{name}.json"))) {
            if !path.exists() {
                return Err(DatasetError::unsuitable(
                    &path,
                    "is missing; LeRobot's `migrate_policy_normalization` adds it to an older checkpoint",
                )
                .into());
            }
            steps.extend(
                durable::read_json::<Value>(&path)?["steps"]
                    .as_array()
                    .cloned()
                    .unwrap_or_default(),
            );
        }
        let refuse = |cause: String| DatasetError::unsuitable(folder, cause);
        if let Some(step) = steps.iter().find(|step| {
            HARMLESS.iter().chain(&NORMALISERS).all(|name| step["registry_name"] != *name)
        }) {
            return Err(refuse(format!(
                "its processor {} has no equivalent",
                step["registry_name"]
            ))
            .into());
        }
        let step = steps
            .iter()
            .find(|step| step["registry_name"] == NORMALISERS[0])
            .unwrap_or(&Value::Null);
        let file = step["state_file"].as_str().and_then(|it| Path::new(it).file_name());
        let path =
            folder.join(file.ok_or_else(|| refuse("its preprocessor has no statistics".into()))?);
        let (bytes, settings) =
            (std::fs::read(&path).map_err(DatasetError::io(&path))?, &step["config"]);
        Ok(Self {
            bytes,
            modes: settings["norm_map"].clone(),
            epsilon: settings["eps"].as_f64().unwrap_or(1e-8) as f32,
        })
    }

    fn scaling(
        &self,
        feature: &str,
        kind: &str,
        width: usize,
    ) -> std::result::Result<Normaliser, String> {
        let file = SafeTensors::deserialize(&self.bytes)
            .map_err(|cause| format!("its statistics are damaged ({cause})"))?;
        let figure = |name: &str| {
            let view = file
                .tensor(&format!("{feature}.{name}"))
                .ok()
                .filter(|it| it.dtype() == Dtype::F32 && it.data().len() == 4 * width);
            let values = view.map(|it| {
                Vec::from_iter(
                    it.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)),
                )
            });
            values.ok_or_else(|| format!("its statistics lack the {name} of `{feature}`"))
        };
        let (mean, spread) = match self.modes[kind].as_str().unwrap_or("IDENTITY") {
            "IDENTITY" => (vec![0.0; width], vec![1.0; width]),
            "MEAN_STD" => {
                (figure("mean")?, figure("std")?.iter().map(|it| it + self.epsilon).collect())
            }
            "MIN_MAX" => {
                let halves = |(min, max): (f32, f32)| {
                    (min, if max == min { self.epsilon } else { max - min } / 2.0)
                };
                figure("min")?
                    .into_iter()
                    .zip(figure("max")?)
                    .map(halves)
                    .map(|(min, half)| (min + half, half))
                    .unzip()
            }
            other => return Err(format!("its normalisation {other} has no equivalent")),
        };
        Ok(Normaliser { mean, spread })
    }
}

fn translate(
    theirs: &Theirs,
    normaliser: &StoredStatistics,
    dataset: Option<&Dataset>,
) -> std::result::Result<Config, String> {
    let shape = |feature: &Value| Vec::<usize>::deserialize(&feature["shape"]).unwrap_or_default();
    let columns = |features: &Map<String, Value>, name: &str| {
        let width = features
            .get(name)
            .map(shape)
            .and_then(|it| it.first().copied())
            .filter(|&it| it <= WIDEST)?;
        let named =
            dataset.and_then(|it| it.description().columns(name)).filter(|it| it.len() == width);
        Some((
            name.to_owned(),
            named.unwrap_or_else(|| (0..width).map(|at| at.to_string()).collect()),
        ))
    };
    let inputs = Vec::from_iter(
        [STATE, ENVIRONMENT_STATE]
            .into_iter()
            .filter_map(|name| columns(&theirs.input_features, name)),
    );
    let (_, action_names) = columns(&theirs.output_features, ACTION).ok_or("it has no `action`")?;
    let camera = |(name, feature): (&String, &Value)| match shape(feature)[..] {
        [3, height, width] => Ok((name.clone(), [width, height])),
        _ => Err(format!("`{name}` is no colour picture")),
    };
    let cameras = theirs
        .input_features
        .iter()
        .filter(|(_, it)| it["type"] == "VISUAL")
        .map(camera)
        .collect::<std::result::Result<Vec<_>, _>>()?;
    if !cameras.is_empty() && inputs.len() > 1 {
        return Err("it sees both cameras and an environment state, which has no equivalent".into());
    }

    let (action, picture_size) = (
        dataset.map_or(ActionMeaning::Undeclared, |it| it.description().action_meaning()),
        cameras.first().map(|it| it.1),
    );
    let crop = theirs
        .crop_shape
        .zip(picture_size)
        .map_or(1.0, |(crop, size)| (crop[0] + crop[1]) as f64 / (size[0] + size[1]) as f64);
    let settings = TrainOptions {
        inputs: Some(if cameras.is_empty() { Inputs::State } else { Inputs::Cameras }),
        encoder: Backbone::Resnet18,
        picture_size,
        crop,
        picture_steps: theirs.n_obs_steps,
        denoiser: Denoiser::Unet,
        widths: theirs.down_dims.clone(),
        observation_steps: Some(theirs.n_obs_steps),
        horizon: Some(theirs.horizon),
        action_steps: Some(theirs.n_action_steps),
        actions: Some(if action == ActionMeaning::PoseDelta {
            ActionSpace::Delta
        } else {
            ActionSpace::Absolute
        }),
        prediction: Prediction::Noise,
        sampler: theirs
            .noise_scheduler_type
            .to_lowercase()
            .parse()
            .map_err(|_| "its scheduler has no equivalent")?,
        sampling_steps: theirs.num_inference_steps.unwrap_or(TrainOptions::NOISE_LEVELS),
        ..TrainOptions::default()
    };
    settings.validate()?;
    if !cameras.is_empty()
        && theirs
            .crop_shape
            .is_some_and(|[height, width]| Crop::of(&settings).size != [width, height])
    {
        return Err("its crop is not the same share of both sides, which has no equivalent".into());
    }

    let parts = inputs
        .iter()
        .map(|(name, columns)| normaliser.scaling(name, kind_of(name), columns.len()))
        .collect::<std::result::Result<Vec<_>, _>>()?;
    let pixels = |(name, _): &(String, _)| {
        let Normaliser { mean, spread } = normaliser.scaling(name, kind_of(name), 3)?;
        Ok(Normaliser {
            mean: mean.iter().map(|it| 2.0 * it - 1.0).collect(),
            spread: spread.iter().map(|it| 2.0 * it).collect(),
        })
    };
    let (steps, clip) =
        (theirs.n_obs_steps, if theirs.clip_sample { theirs.clip_sample_range } else { 1e9 });
    Ok(Config {
        format_version: FORMAT_VERSION,
        seed: Seed(0),
        data: String::new(),
        trained_on: Vec::new(),
        simulated_operator: dataset.is_some_and(|it| it.is_simulated().unwrap_or(false)),
        inputs: Normaliser {
            mean: parts.iter().flat_map(|it| it.mean.clone()).collect(),
            spread: parts.iter().flat_map(|it| it.spread.clone()).collect(),
        },
        pixels: cameras.iter().map(pixels).collect::<std::result::Result<_, String>>()?,
        chunks: normaliser.scaling(ACTION, "ACTION", action_names.len())?.repeated(theirs.horizon),
        bounds: vec![[-clip, clip]; theirs.horizon * action_names.len()],
        interface: PolicySpec {
            rate_hz: dataset.map_or(0.0, |it| it.description().fps),
            inputs,
            cameras,
            action_names,
            action,
            observation_steps: steps,
            picture_steps: steps,
            action_steps: theirs.n_action_steps,
            ensembling: None,
        },
        settings,
    })
}

/// Writes the policy in LeRobot's `folder` to `out`, which appears whole or not at all. LeRobot stores neither the rate
/// nor the meaning of the actions, so without the `dataset` that it learned from, the policy moves no arm.
pub fn import(folder: &Path, dataset: Option<&Dataset>, out: &Path) -> Result<()> {
    let (path, model) = (folder.join(CONFIG), folder.join(MODEL));
    let described: Value = durable::read_json(&path)?;
    let has_cameras = described["input_features"]
        .as_object()
        .is_some_and(|it| it.values().any(|it| it["type"] == "VISUAL"));
    if let Some((name, ours)) =
        fixed(has_cameras).into_iter().find(|(name, ours)| described[name] != *ours)
    {
        return Err(DatasetError::unsuitable(
            &path,
            format!("`{name}` is {}, and showhow has only {ours}", described[name]),
        )
        .into());
    }
    let theirs =
        Theirs::deserialize(described).map_err(|cause| DatasetError::damaged(&path, cause))?;
    let config = translate(&theirs, &StoredStatistics::read(folder)?, dataset)
        .map_err(|cause| DatasetError::unsuitable(folder, cause))?;
    dataset.iter().try_for_each(|dataset| config.interface.check_dataset(dataset))?;
    config.check(&path)?;

    // One encoder that the cameras share becomes a copy for each.
    let name = |ours: &str| match ours
        .strip_prefix("rgb_encoder.")
        .and_then(|rest| rest.split_once('.'))
    {
        Some((_, part)) if !theirs.use_separate_rgb_encoder_per_camera => {
            format!("{PREFIX}rgb_encoder.{part}")
        }
        _ => format!("{PREFIX}{ours}"),
    };
    let (bytes, layout) =
        (std::fs::read(&model).map_err(DatasetError::io(&model))?, config.network().layout);
    let file =
        SafeTensors::deserialize(&bytes).map_err(|cause| DatasetError::damaged(&model, cause))?;
    let weights = layout
        .decode_as(&file, name, &Device::Cpu.open()?)
        .map_err(|cause| DatasetError::damaged(&model, cause))?;

    let new = NewFolder::begin(out)?;
    durable::write_json(&new.path().join(checkpoint::CONFIG), &config)?;
    checkpoint::write(
        &new.path().join(WEIGHTS),
        &layout,
        &[("", &weights)],
        &Progress { step: config.settings.steps(), history: Vec::new() },
    )?;
    Ok(new.finish()?)
}
