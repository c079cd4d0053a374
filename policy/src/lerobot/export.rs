//! Writes a checkpoint as LeRobot's `from_pretrained` and `make_pre_post_processors` read it.

use std::path::Path;

use serde_json::{Map, Value, json};
use showhow_base::durable::{self, NewFolder};
use showhow_dataset::{ACTION, ActionMeaning, DatasetError};

use super::{CONFIG, MODEL, NORMALISERS, PREFIX, PROCESSORS, fixed, kind_of};
use crate::checkpoint::Config;
use crate::error::Result;
use crate::networks::Encoder;
use crate::picture_cache::Crop;
use crate::weights::Stored;
use crate::{ActionSpace, Backbone, Device, Normaliser, TrainedPolicy};

/// What LeRobot has no equivalent for, with the flags that avoid it.
fn obstacle(Config { settings, interface, .. }: &Config) -> Option<String> {
    let as_stored = match interface.action {
        ActionMeaning::PoseDelta => Some(ActionSpace::Delta),
        ActionMeaning::StateTarget { .. } => Some(ActionSpace::Absolute),
        _ => None,
    };
    let has_cameras = !interface.cameras.is_empty();
    let other_size =
        interface.cameras.iter().find(|(_, size)| Some(*size) != settings.picture_size);
    let flags = [
        (!settings.is_classic())
            .then(|| "--policy diffusion --denoiser unet --prediction noise".into()),
        as_stored.filter(|&it| it != settings.action_space()).map(|it| format!("--actions {it}")),
        (has_cameras && settings.encoder != Backbone::Resnet18)
            .then(|| "--encoder resnet18".into()),
        (has_cameras && settings.picture_steps != interface.observation_steps)
            .then(|| format!("--picture-steps {}", interface.observation_steps)),
        other_size.map(|(_, [width, height])| format!("--picture-size {width}x{height}")),
        (!settings.horizon().is_multiple_of(1 << settings.layer_widths().len())).then(|| {
            format!(
                "--horizon {}",
                settings.horizon().next_multiple_of(1 << settings.layer_widths().len())
            )
        }),
    ];
    match Vec::from_iter(flags.into_iter().flatten()).join(" ") {
        _ if interface.inputs.len() + interface.cameras.len() < 2 || kind_of(&interface.inputs[0].0) != "STATE" => {
            Some("LeRobot's diffusion policy needs `observation.state`, and cameras or an environment state".into())
        }
        flags if flags.is_empty() => None,
        flags => Some(format!("LeRobot has no equivalent of its settings; train with {flags}")),
    }
}

/// Every feature's mean and deviation, as LeRobot's normalisers store them.
fn statistics(config: &Config) -> Vec<u8> {
    let (mut entries, mut start) = (Vec::new(), 0);
    let mut add = |feature: &str,
                   Normaliser { mean, spread }: &Normaliser,
                   start: usize,
                   shape: Vec<usize>| {
        for (figure, values) in [("mean", mean), ("std", spread)] {
            entries.push(Stored::new(
                format!("{feature}.{figure}"),
                shape.clone(),
                values[start..][..shape[0]].iter().copied(),
            ));
        }
    };
    for (feature, columns) in &config.interface.inputs {
        add(feature, &config.inputs, start, vec![columns.len()]);
        start += columns.len();
    }
    for (camera, (feature, _)) in config.interface.cameras.iter().enumerate() {
        // Our pictures run from -1 to 1, and LeRobot's from 0 to 1.
        let own = config
            .pixels
            .get(camera)
            .cloned()
            .unwrap_or(Normaliser { mean: vec![0.0; 3], spread: vec![1.0; 3] });
        let (mean, spread) = (
            own.mean.iter().map(|it| (it + 1.0) / 2.0).collect(),
            own.spread.iter().map(|it| it / 2.0).collect(),
        );
        add(feature, &Normaliser { mean, spread }, 0, vec![3, 1, 1]);
    }
    add(ACTION, &config.chunks, 0, vec![config.action_width()]);
    Stored::file(&entries, None)
}

/// Writes the policy in `checkpoint` to `out`, which appears whole or not at all.
pub fn export(checkpoint: &Path, out: &Path) -> Result<()> {
    let TrainedPolicy { config, network, weights, .. } =
        &TrainedPolicy::load(checkpoint, Device::Cpu)?;
    if let Some(cause) = obstacle(config) {
        return Err(DatasetError::unsuitable(checkpoint, cause).into());
    }
    let (settings, interface, folder) =
        (&config.settings, &config.interface, NewFolder::begin(out)?);
    let shapes = interface.inputs.iter().map(|(feature, columns)| (feature, vec![columns.len()]));
    let shapes = shapes.chain(
        interface
            .cameras
            .iter()
            .map(|(feature, [width, height])| (feature, vec![3, *height, *width])),
    );
    let inputs = Map::from_iter(shapes.map(|(feature, shape)| {
        (feature.clone(), json!({"type": kind_of(feature), "shape": shape}))
    }));
    let outputs = Map::from_iter([(
        ACTION.into(),
        json!({"type": "ACTION", "shape": [config.action_width()]}),
    )]);
    let norms =
        json!({"VISUAL": "MEAN_STD", "STATE": "MEAN_STD", "ENV": "MEAN_STD", "ACTION": "MEAN_STD"});
    let [width, height] = Crop::of(settings).size;
    let mut described = json!({
        "input_features": inputs,
        "output_features": outputs,
        "normalization_mapping": norms,
        "n_obs_steps": interface.observation_steps,
        "horizon": settings.horizon(),
        "n_action_steps": interface.action_steps,
        "drop_n_last_frames": settings.horizon() - settings.lead() - interface.action_steps,
        "down_dims": settings.layer_widths(),
        "noise_scheduler_type": settings.sampler.to_string().to_uppercase(),
        "num_inference_steps": settings.sampling_steps,
        "clip_sample": true,
        "clip_sample_range": config.bounds[0][1],
        "crop_shape": (!interface.cameras.is_empty()).then_some([height, width]),
        "use_separate_rgb_encoder_per_camera": true,
        "pretrained_backbone_weights": null,
        "push_to_hub": false,
        "device": "cpu",
    });
    fixed(true).into_iter().for_each(|(name, value)| described[name] = value);
    durable::write_json(&folder.path().join(CONFIG), &described)?;
    let mut tensors = network.layout.tensors(&[(PREFIX, weights)]);
    for (at, grid) in network.encoders.iter().filter_map(Encoder::grid).enumerate() {
        tensors.push(Stored::new(
            format!("{PREFIX}rgb_encoder.{at}.pool.pos_grid"),
            vec![grid.len() / 2, 2],
            grid,
        ));
    }
    durable::write(
        &folder.path().join(MODEL),
        &Stored::file(&tensors, Some(("format", "pt".into()))),
    )?;

    let step = |name: &str, config: Value| json!({"registry_name": name, "config": config});
    let to_cpu = step("device_processor", json!({"device": "cpu", "float_dtype": null}));
    let before = vec![
        step("rename_observations_processor", json!({"rename_map": {}})),
        step("to_batch_processor", json!({})),
        to_cpu.clone(),
    ];
    let all = Map::from_iter(inputs.into_iter().chain(outputs.clone()));
    for (side, (mut steps, features, after)) in
        [(before, all, None), (Vec::new(), outputs, Some(to_cpu))].into_iter().enumerate()
    {
        let (name, file) = (
            PROCESSORS[side],
            format!("{}_step_{}_{}.safetensors", PROCESSORS[side], steps.len(), NORMALISERS[side]),
        );
        durable::write(&folder.path().join(&file), &statistics(config))?;
        let settings = json!({"eps": 1e-12, "features": features, "norm_map": norms});
        steps.push(
            json!({"registry_name": NORMALISERS[side], "config": settings, "state_file": file}),
        );
        steps.extend(after);
        durable::write_json(
            &folder.path().join(format!("{name}.json")),
            &json!({"name": name, "steps": steps}),
        )?;
    }
    Ok(folder.finish()?)
}
