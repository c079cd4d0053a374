//! A policy's whole network: an encoder for each camera, and the learner's model after them.

use std::sync::Arc;

use burn::tensor::{Tensor, TensorData};
use showhow_base::Random;

use super::batch::{Batch, CameraShape, Observed};
use super::chunk_shape::ChunkShape;
use super::vision::Encoder;
use crate::learners::{Loss, Model, ModelShape, NoisyChunks, Targets};
use crate::options::TrainOptions;
use crate::weights::{ParameterLayout, Weights, numbers};

/// The result of one forward and backward pass.
pub struct Fit {
    /// The network's output: `[examples, horizon, action width]`, or for BC and BC-RNN the means of
    /// each mode.
    pub output: Vec<f32>,
    /// These examples' share of the batch's mean loss.
    pub loss: f32,
    /// The gradients of that loss.
    pub gradients: Weights,
}

impl Fit {
    /// Runs the backward pass from `loss` to the tracked `weights`.
    fn backward(weights: &Weights, loss: Loss) -> Self {
        let gradients = weights.gradients(loss.value.backward());
        Self {
            output: numbers(loss.output.inner()),
            loss: numbers(loss.value.inner().unsqueeze())[0],
            gradients,
        }
    }
}

/// A policy's network, with the encoders that feed it.
#[derive(Clone, Debug)]
pub struct Network {
    /// The names and shapes of its parameters.
    pub layout: ParameterLayout,
    chunk: ChunkShape,
    observation_steps: usize,
    picture_steps: usize,
    state_width: usize,
    pub(crate) encoders: Vec<Encoder>,
    model: Arc<dyn Model>,
}

impl Network {
    /// Builds the network for states of `state_width` numbers and actions of `action_width`.
    pub fn new(
        settings: &TrainOptions,
        state_width: usize,
        action_width: usize,
        cameras: CameraShape,
    ) -> Self {
        // Give each camera an encoder.
        let mut layout = ParameterLayout::default();
        let mut encoders = Vec::new();
        for camera in 0..cameras.count {
            let name = format!("rgb_encoder.{camera}");
            encoders.push(Encoder::new(&mut layout, &name, settings.encoder, cameras.size));
        }

        // The condition has every step's state, and the cameras' features at the newest steps.
        let observation_steps = settings.observation_steps();
        let picture_steps = settings.picture_steps;
        let mut parts = Vec::new();
        for step in 0..observation_steps {
            parts.push(state_width);
            if step + picture_steps >= observation_steps {
                parts.extend(std::iter::repeat_n(Encoder::FEATURES, cameras.count));
            }
        }

        // Let the learner build the rest.
        let chunk = ChunkShape { horizon: settings.horizon(), action_width };
        let shape = ModelShape {
            chunk,
            parts: &parts,
            step_width: state_width + cameras.count * Encoder::FEATURES,
            widths: settings.layer_widths(),
        };
        let model = settings.learner().init(&mut layout, &shape);
        Self { layout, chunk, observation_steps, picture_steps, state_width, encoders, model }
    }

    /// Gives the model's input: for each example and observation step, the state and then, where
    /// its pictures are seen, each camera's features.
    pub fn features(&self, weights: &Weights, observed: Observed) -> Vec<f32> {
        numbers(self.condition(weights, observed))
    }

    /// Runs one pass over some examples of a batch, by the learner's own loss. `random` gives the
    /// stream of an example, by its place among them, for one draw of its noise.
    pub fn learn(
        &self,
        weights: &Weights,
        settings: &TrainOptions,
        Batch { observed, chunks }: Batch,
        random: impl Fn(usize, usize) -> Random,
    ) -> Fit {
        let targets = Targets {
            chunks,
            shape: self.chunk,
            batch: settings.batch(),
            random: &random,
            device: &weights.device(),
        };
        let weights = weights.tracked();
        let condition = self.condition(&weights, observed);
        let loss = self.model.loss(&weights, &settings.learner_options(), condition, targets);
        Fit::backward(&weights, loss)
    }

    /// Compares the denoiser's output with `targets`, for one noisy chunk at each of `timesteps`
    /// out of a whole `batch` of them. The chunks may go through the examples several times.
    ///
    /// # Panics
    /// Panics if it is no diffusion policy.
    pub fn fit(
        &self,
        weights: &Weights,
        observed: Observed,
        noisy: Vec<f32>,
        timesteps: &[usize],
        targets: Vec<f32>,
        batch: usize,
    ) -> Fit {
        let chunks = NoisyChunks { noisy, timesteps: timesteps.to_vec(), targets };
        let weights = weights.tracked();
        let condition = self.condition(&weights, observed);
        let loss = self.model.denoising_loss(&weights, condition, chunks, batch);
        Fit::backward(&weights, loss)
    }

    /// Draws one normalised chunk for each example observed, with that example's random stream.
    /// `bounds` holds the lowest and highest value of each of a chunk's numbers.
    pub fn sample(
        &self,
        weights: &Weights,
        settings: &TrainOptions,
        observed: Observed,
        bounds: &[[f32; 2]],
        randoms: &mut [Random],
    ) -> Vec<f32> {
        let condition = self.condition(weights, observed);
        let options = settings.learner_options();
        let mut chunks = self.model.sample(weights, &options, condition, bounds, randoms);
        for (value, &[low, high]) in chunks.iter_mut().zip(bounds.iter().cycle()) {
            *value = value.clamp(low, high);
        }
        chunks
    }

    /// Gives [`Network::features`] as `[batch, 1, width]`, or for a model that takes a sequence as
    /// `[batch, steps, width]`, with zeros for unseen pictures.
    fn condition(&self, weights: &Weights, Observed { states, pictures }: Observed) -> Tensor<3> {
        let device = weights.device();
        let batch = states.len() / (self.observation_steps * self.state_width);
        let dims = [batch, self.observation_steps, self.state_width];
        let states = Tensor::from_data(TensorData::new(states, dims), &device);
        let is_sequence = self.model.takes_sequence();
        let lay_out = |steps: Tensor<3>| {
            if is_sequence { steps } else { steps.reshape([batch as i32, 1, -1]) }
        };
        if self.encoders.is_empty() {
            return lay_out(states);
        }

        // At the newest steps, each camera's features follow the state.
        let older_steps = self.observation_steps - self.picture_steps;
        let mut parts = vec![states.clone().narrow(1, older_steps, self.picture_steps)];
        for (encoder, pixels) in self.encoders.iter().zip(pictures) {
            let count = batch * self.picture_steps;
            let dims = [count, pixels.len() / (count * 3), 3];
            let pictures = Tensor::from_data(TensorData::new(pixels, dims), &device);
            let features = encoder.forward(weights, pictures);
            parts.push(features.reshape([batch, self.picture_steps, Encoder::FEATURES]));
        }
        let newest = lay_out(Tensor::cat(parts, 2));
        if older_steps == 0 {
            return newest;
        }

        // The older steps go first, with their states alone.
        let older = states.narrow(1, 0, older_steps);
        if is_sequence {
            let features = self.encoders.len() * Encoder::FEATURES;
            let unseen = Tensor::zeros([batch, older_steps, features], &device);
            Tensor::cat(vec![Tensor::cat(vec![older, unseen], 2), newest], 1)
        } else {
            Tensor::cat(vec![lay_out(older), newest], 2)
        }
    }
}
