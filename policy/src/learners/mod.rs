//! The learning methods. Each has a file with its config, defaults, limits, loss and sampling.
//!
//! To add one, write its file, list it here, and give it a variant and an arm in `method.rs`.

mod act;
mod bc;
mod diffusion;
mod learner;
mod method;

pub use learner::{
    Learner, LearnerDefaults, LearnerOptions, Loss, Model, ModelShape, NoisyChunks, Targets,
};
pub use method::Method;
