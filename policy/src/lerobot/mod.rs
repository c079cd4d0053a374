//! LeRobot's diffusion checkpoints, in both directions. The weights have the same names and shapes on both sides.

mod export;
mod import;

pub use export::export;
pub use import::import;
use serde_json::{Value, json};
use showhow_dataset::{ENVIRONMENT_STATE, STATE};

use crate::TrainOptions;

const CONFIG: &str = "config.json";
const MODEL: &str = "model.safetensors";
const PREFIX: &str = "diffusion.";
const PROCESSORS: [&str; 2] = ["policy_preprocessor", "policy_postprocessor"];
const NORMALISERS: [&str; 2] = ["normalizer_processor", "unnormalizer_processor"];

/// The settings of LeRobot's for which our networks have one value.
fn fixed(has_cameras: bool) -> Vec<(&'static str, Value)> {
    let always = [
        ("type", json!("diffusion")),
        ("kernel_size", json!(5)),
        ("n_groups", json!(8)),
        ("diffusion_step_embed_dim", json!(128)),
        ("use_film_scale_modulation", json!(true)),
        ("num_train_timesteps", json!(TrainOptions::NOISE_LEVELS)),
        ("beta_schedule", json!("squaredcos_cap_v2")),
        ("prediction_type", json!("epsilon")),
    ];
    let vision = [
        ("vision_backbone", json!("resnet18")),
        ("use_group_norm", json!(true)),
        ("spatial_softmax_num_keypoints", json!(32)),
        ("resize_shape", Value::Null),
    ];
    always.into_iter().chain(vision.into_iter().filter(|_| has_cameras)).collect()
}

/// LeRobot's type of an input feature.
fn kind_of(feature: &str) -> &'static str {
    match feature {
        STATE => "STATE",
        ENVIRONMENT_STATE => "ENV",
        _ => "VISUAL",
    }
}
