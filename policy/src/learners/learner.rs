//! What every learning method provides: a [`Learner`] config, which builds a [`Model`].

use std::fmt::Debug;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use showhow_base::Random;

use crate::choices::{Denoiser, Prediction, Sampler};
use crate::networks::ChunkShape;
use crate::weights::{ParameterLayout, Weights};

/// A learning method with its own settings.
pub trait Learner {
    /// Gives the values of the common settings that were left out.
    fn defaults(&self) -> LearnerDefaults;

    /// Fails on widths or a horizon that the network cannot have. There is at least one width.
    fn validate(&self, widths: &[usize], horizon: usize) -> Result<(), String>;

    /// Builds the model, and adds its parameters to `layout`.
    fn init(&self, layout: &mut ParameterLayout, shape: &ModelShape) -> Arc<dyn Model>;

    /// Tells whether the `denoiser` setting applies.
    fn has_denoiser(&self) -> bool {
        false
    }

    /// Tells whether chunks follow the conventions of Diffusion Policy as published.
    fn is_classic(&self) -> bool {
        false
    }
}

/// A network from encoded observations, the `condition`, to chunks.
pub trait Model: Debug + Send + Sync {
    /// Gives these examples' share of the batch's mean loss.
    fn loss(
        &self,
        weights: &Weights,
        options: &LearnerOptions,
        condition: Tensor<3>,
        targets: Targets,
    ) -> Loss;

    /// Draws one normalised chunk for each example, with that example's random stream. `bounds`
    /// holds the lowest and highest value of each of a chunk's numbers.
    fn sample(
        &self,
        weights: &Weights,
        options: &LearnerOptions,
        condition: Tensor<3>,
        bounds: &[[f32; 2]],
        randoms: &mut [Random],
    ) -> Vec<f32>;

    /// Tells whether the condition is `[examples, steps, width]`, not `[examples, 1, width]`.
    fn takes_sequence(&self) -> bool {
        false
    }

    /// Gives the loss on chunks that are already noised, out of a whole `batch` of them.
    ///
    /// # Panics
    /// Panics if the model has no denoiser.
    fn denoising_loss(
        &self,
        _weights: &Weights,
        _condition: Tensor<3>,
        _chunks: NoisyChunks,
        _batch: usize,
    ) -> Loss {
        panic!("only a diffusion policy denoises")
    }
}

/// The settings that only some learners read. `TrainOptions` describes each.
#[derive(Clone, Copy, Debug)]
pub struct LearnerOptions {
    pub denoiser: Denoiser,
    pub prediction: Prediction,
    pub sampler: Sampler,
    pub sampling_steps: usize,
    pub noise_draws: usize,
    pub cvae: bool,
}

/// A learner's values for the common settings that were left out.
pub struct LearnerDefaults {
    pub widths: &'static [usize],
    pub observation_steps: usize,
    pub horizon: usize,
    /// The batch size without cameras.
    pub batch: usize,
    pub ensembling: bool,
    /// The gradient steps on people's demonstrations without cameras, if they need more.
    pub steps_for_people: Option<usize>,
}

/// The sizes that a model is built for.
pub struct ModelShape<'a> {
    pub chunk: ChunkShape,
    /// The width of each state and each camera's features in the condition, the oldest first.
    pub parts: &'a [usize],
    /// The width of one observation with all its cameras' features.
    pub step_width: usize,
    /// The width of each layer.
    pub widths: &'a [usize],
}

impl ModelShape<'_> {
    /// Gives the width of the whole condition.
    pub fn condition_width(&self) -> usize {
        self.parts.iter().sum()
    }
}

/// The demonstrated chunks of some examples of a batch.
pub struct Targets<'a> {
    /// The normalised chunks, `[examples, horizon, action width]`.
    pub chunks: Vec<f32>,
    pub shape: ChunkShape,
    /// The number of examples in the whole batch.
    pub batch: usize,
    /// Gives the random stream of an example, by its place among these, for one draw of its noise.
    pub random: &'a dyn Fn(usize, usize) -> Random,
    /// The device for tensors that need no gradient.
    pub device: &'a Device,
}

impl Targets<'_> {
    /// Gives the number of examples.
    pub fn count(&self) -> usize {
        self.chunks.len() / self.shape.size()
    }

    /// Gives the chunks as `[examples, horizon, action width]`.
    pub fn into_tensor(self) -> Tensor<3> {
        self.shape.tensor(self.chunks, self.device)
    }
}

/// Noised chunks, with what a denoiser should predict for them.
pub struct NoisyChunks {
    pub noisy: Vec<f32>,
    /// The diffusion timestep of each chunk.
    pub timesteps: Vec<usize>,
    pub targets: Vec<f32>,
}

/// The result of a forward pass in training.
pub struct Loss {
    pub value: Tensor<1>,
    /// The network's output, which tests compare with a peer's.
    pub output: Tensor<3>,
}

/// Fails unless all `widths` are equal, as residual blocks need them to be.
pub fn check_equal_widths(widths: &[usize]) -> Result<(), String> {
    if widths.iter().any(|&width| width != widths[0]) {
        return Err("the blocks of an MLP or a transformer must all have one width".into());
    }
    Ok(())
}
