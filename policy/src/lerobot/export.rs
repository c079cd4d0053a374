//! Writes a checkpoint as LeRobot's `from_pretrained` and `make_pre_post_processors` read it.

use std::path::Path;

use serde_json::{Map, Value, json};
use showhow_base::durable::{self, NewFolder};
use showhow_dataset::{ACTION, ActionMeaning, DatasetError};

use super::format::{
    CONFIG_FILE, MODEL_FILE, POSTPROCESSOR, PREFIX, PREPROCESSOR, Processor, feature_type,
    fixed_settings,
};
use super::statistics::encode_statistics;
use crate::checkpoint::Config;
use crate::choices::{ActionSpace, Backbone};
use crate::crop::Crop;
use crate::device::Device;
use crate::error::Result;
use crate::networks::Encoder;
use crate::policy::TrainedPolicy;
use crate::weights::StoredTensor;

/// Writes the policy in `checkpoint` to `out`, which appears whole or not at all.
pub fn export(checkpoint: &Path, out: &Path) -> Result<()> {
    let policy = TrainedPolicy::load(checkpoint, Device::Cpu)?;
    if let Some(cause) = obstacle(&policy.config) {
        return Err(DatasetError::unsuitable(checkpoint, cause).into());
    }

    let folder = NewFolder::begin(out)?;
    durable::write_json(&folder.path().join(CONFIG_FILE), &describe(&policy.config))?;
    durable::write(&folder.path().join(MODEL_FILE), &encode_model(&policy))?;
    write_processors(folder.path(), &policy.config)?;
    Ok(folder.finish()?)
}

/// Names what LeRobot has no equivalent for, if there is anything.
fn obstacle(config: &Config) -> Option<String> {
    let spec = &config.spec;
    if spec.inputs.len() + spec.cameras.len() < 2 || feature_type(&spec.inputs[0].0) != "STATE" {
        let cause = "LeRobot's diffusion policy needs `observation.state`, and cameras or an \
                     environment state";
        return Some(cause.into());
    }
    let flags = missing_flags(config).join(" ");
    if flags.is_empty() {
        return None;
    }
    Some(format!("LeRobot has no equivalent of its settings; train with {flags}"))
}

/// Gives the flags with which training would have made a policy that LeRobot can run.
fn missing_flags(Config { settings, spec, .. }: &Config) -> Vec<String> {
    let mut flags = Vec::new();
    if !settings.is_classic() {
        flags.push("--policy diffusion --denoiser unet --prediction noise".into());
    }

    // LeRobot learns the actions as the dataset stores them.
    let as_stored = match spec.action {
        ActionMeaning::PoseDelta => ActionSpace::Delta,
        ActionMeaning::StateTarget { .. } => ActionSpace::Absolute,
        _ => settings.action_space(),
    };
    if as_stored != settings.action_space() {
        flags.push(format!("--actions {as_stored}"));
    }

    // Its ResNet sees every observation's pictures, at their stored size.
    let has_cameras = !spec.cameras.is_empty();
    if has_cameras && settings.encoder != Backbone::Resnet18 {
        flags.push("--encoder resnet18".into());
    }
    if has_cameras && settings.picture_steps != spec.observation_steps {
        flags.push(format!("--picture-steps {}", spec.observation_steps));
    }
    let other_size = spec.cameras.iter().find(|(_, size)| Some(*size) != settings.picture_size);
    if let Some((_, [width, height])) = other_size {
        flags.push(format!("--picture-size {width}x{height}"));
    }

    // It wants a horizon that can be halved once for every level.
    let divisor = 1 << settings.layer_widths().len();
    if !settings.horizon().is_multiple_of(divisor) {
        flags.push(format!("--horizon {}", settings.horizon().next_multiple_of(divisor)));
    }
    flags
}

fn input_features(Config { spec, .. }: &Config) -> Map<String, Value> {
    let mut features = Map::new();
    let mut add = |feature: &str, shape: &[usize]| {
        features.insert(feature.into(), json!({"type": feature_type(feature), "shape": shape}));
    };
    for (feature, columns) in &spec.inputs {
        add(feature, &[columns.len()]);
    }
    for (feature, [width, height]) in &spec.cameras {
        add(feature, &[3, *height, *width]);
    }
    features
}

fn output_features(config: &Config) -> Map<String, Value> {
    let action = json!({"type": "ACTION", "shape": [config.action_width()]});
    Map::from_iter([(ACTION.into(), action)])
}

fn normalisation_modes() -> Value {
    json!({"VISUAL": "MEAN_STD", "STATE": "MEAN_STD", "ENV": "MEAN_STD", "ACTION": "MEAN_STD"})
}

/// Gives LeRobot's `config.json`.
fn describe(config: &Config) -> Value {
    let Config { settings, spec, .. } = config;
    let [width, height] = Crop::of(settings).size;
    let mut described = json!({
        "input_features": input_features(config),
        "output_features": output_features(config),
        "normalization_mapping": normalisation_modes(),
        "n_obs_steps": spec.observation_steps,
        "horizon": settings.horizon(),
        "n_action_steps": spec.action_steps,
        "drop_n_last_frames": settings.horizon() - settings.lead() - spec.action_steps,
        "down_dims": settings.layer_widths(),
        "noise_scheduler_type": settings.sampler.to_string().to_uppercase(),
        "num_inference_steps": settings.sampling_steps,
        "clip_sample": true,
        "clip_sample_range": config.bounds[0][1],
        "crop_shape": (!spec.cameras.is_empty()).then_some([height, width]),
        "use_separate_rgb_encoder_per_camera": true,
        "pretrained_backbone_weights": null,
        "push_to_hub": false,
        "device": "cpu",
    });
    for (name, value) in fixed_settings(true) {
        described[name] = value;
    }
    described
}

/// Gives LeRobot's `model.safetensors`: the weights, and each spatial softmax's grid.
fn encode_model(TrainedPolicy { network, weights, .. }: &TrainedPolicy) -> Vec<u8> {
    let mut tensors = network.layout.tensors(&[(PREFIX, weights)]);
    for (camera, grid) in network.encoders.iter().filter_map(Encoder::grid).enumerate() {
        let name = format!("{PREFIX}rgb_encoder.{camera}.pool.pos_grid");
        tensors.push(StoredTensor::new(name, vec![grid.len() / 2, 2], grid));
    }
    StoredTensor::file(&tensors, Some(("format", "pt".into())))
}

/// Writes the pipelines that LeRobot runs before and after the policy.
fn write_processors(folder: &Path, config: &Config) -> Result<()> {
    let step = |name: &str, config: Value| json!({"registry_name": name, "config": config});
    let to_cpu = step("device_processor", json!({"device": "cpu", "float_dtype": null}));

    // The preprocessor ends by normalising every feature.
    let before = vec![
        step("rename_observations_processor", json!({"rename_map": {}})),
        step("to_batch_processor", json!({})),
        to_cpu.clone(),
    ];
    let mut features = input_features(config);
    features.extend(output_features(config));
    write_processor(folder, config, &PREPROCESSOR, before, features, Vec::new())?;

    // The postprocessor begins by restoring the action.
    let features = output_features(config);
    write_processor(folder, config, &POSTPROCESSOR, Vec::new(), features, vec![to_cpu])
}

/// Writes one pipeline and its statistics. Its normaliser of `features` stands between the steps
/// `before` and `after`.
fn write_processor(
    folder: &Path,
    config: &Config,
    Processor { name, normaliser }: &Processor,
    before: Vec<Value>,
    features: Map<String, Value>,
    after: Vec<Value>,
) -> Result<()> {
    let file = format!("{name}_step_{}_{normaliser}.safetensors", before.len());
    durable::write(&folder.join(&file), &encode_statistics(config))?;

    let settings = json!({"eps": 1e-12, "features": features, "norm_map": normalisation_modes()});
    let normalise = json!({"registry_name": normaliser, "config": settings, "state_file": file});
    let steps = [before, vec![normalise], after].concat();
    let path = folder.join(format!("{name}.json"));
    Ok(durable::write_json(&path, &json!({"name": name, "steps": steps}))?)
}
