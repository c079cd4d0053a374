//! The names and the fixed settings in LeRobot's checkpoints.

use serde_json::{Value, json};
use showhow_dataset::{ENVIRONMENT_STATE, STATE};

use crate::noise_schedule::TIMESTEP_COUNT;

pub const CONFIG_FILE: &str = "config.json";
pub const MODEL_FILE: &str = "model.safetensors";
/// The start of each parameter's name.
pub const PREFIX: &str = "diffusion.";

/// One of LeRobot's two pipelines around a policy.
pub struct Processor {
    /// The pipeline's name, which is also the stem of its files.
    pub name: &'static str,
    /// The registry name of its normalising step.
    pub normaliser: &'static str,
}

pub const PREPROCESSOR: Processor =
    Processor { name: "policy_preprocessor", normaliser: "normalizer_processor" };
pub const POSTPROCESSOR: Processor =
    Processor { name: "policy_postprocessor", normaliser: "unnormalizer_processor" };

/// Gives the settings of LeRobot's for which our networks have one value.
pub fn fixed_settings(has_cameras: bool) -> Vec<(&'static str, Value)> {
    let mut settings = vec![
        ("type", json!("diffusion")),
        ("kernel_size", json!(5)),
        ("n_groups", json!(8)),
        ("diffusion_step_embed_dim", json!(128)),
        ("use_film_scale_modulation", json!(true)),
        ("num_train_timesteps", json!(TIMESTEP_COUNT)),
        ("beta_schedule", json!("squaredcos_cap_v2")),
        ("prediction_type", json!("epsilon")),
    ];
    let vision = [
        ("vision_backbone", json!("resnet18")),
        ("use_group_norm", json!(true)),
        ("spatial_softmax_num_keypoints", json!(32)),
        ("resize_shape", Value::Null),
    ];
    if has_cameras {
        settings.extend(vision);
    }
    settings
}

/// Gives LeRobot's type of an input feature.
pub fn feature_type(feature: &str) -> &'static str {
    match feature {
        STATE => "STATE",
        ENVIRONMENT_STATE => "ENV",
        _ => "VISUAL",
    }
}
