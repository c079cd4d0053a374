//! Diffusion, ACT and BC policies on burn: the networks, their training, checkpoints and sampling.

mod actions;
mod album;
mod checkpoint;
mod device;
mod diffusion;
mod error;
mod examples;
mod interface;
mod learner;
pub mod lerobot;
pub mod networks;
mod ops;
mod optimiser;
mod policy;
mod scaling;
mod train;
mod weights;

pub use checkpoint::is_finished;
pub use device::Device;
pub use error::PolicyError;
pub use interface::settle;
pub use learner::{Batch, Learner, time_step};
pub use policy::Policy;
pub use scaling::Scaling;
pub use train::{Measurement, Trained, train};
pub use weights::{Blueprint, Weights};
