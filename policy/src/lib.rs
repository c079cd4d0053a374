//! Diffusion, ACT and BC policies on burn: the networks, their training, checkpoints and sampling.

mod actions;
mod checkpoint;
mod device;
mod diffusion;
mod error;
mod examples;
mod interface;
pub mod lerobot;
pub mod networks;
mod normaliser;
mod ops;
mod optimiser;
mod options;
mod picture_cache;
mod policy;
pub mod remote;
mod train;
mod trainer;
mod weights;

pub use checkpoint::is_finished;
pub use device::Device;
pub use error::PolicyError;
pub use interface::resolve;
pub use normaliser::Normaliser;
pub use policy::TrainedPolicy;
pub use train::{Measurement, Trained, train};
pub use trainer::{Batch, Trainer, time_step};
pub use weights::{ParameterLayout, Weights};

pub use options::{
    ActionSpace, Backbone, Denoiser, Inputs, Method, Prediction, Sampler, TrainOptions,
};
