//! A residual MLP, and the denoiser that is made of one.

use burn::tensor::Tensor;

use super::chunk_shape::ChunkShape;
use super::layers::{Dense, Norm, TimestepEmbedding};
use crate::ops::Activation;
use crate::weights::{ParameterLayout, Weights};

/// The width of the timestep's embedding.
const TIMESTEP_WIDTH: usize = 32;

/// Layer normalisation, Mish and a linear layer.
#[derive(Clone, Debug)]
struct NormLinear {
    norm: Norm,
    linear: Dense,
}

impl NormLinear {
    fn new(layout: &mut ParameterLayout, name: &str, channels: [usize; 2]) -> Self {
        Self {
            norm: Norm::new(layout, &format!("{name}.0"), channels[0], 1, Activation::Mish),
            linear: Dense::linear(layout, &format!("{name}.2"), channels),
        }
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.linear.forward(weights, self.norm.forward(weights, input))
    }
}

/// An MLP in which each block adds the output of two layers to its input.
#[derive(Clone, Debug)]
pub struct ResidualMlp {
    input: Dense,
    blocks: Vec<[NormLinear; 2]>,
    output: NormLinear,
}

impl ResidualMlp {
    /// Builds one block for each of `widths`, which are all equal.
    pub fn new(
        layout: &mut ParameterLayout,
        [inputs, outputs]: [usize; 2],
        widths: &[usize],
    ) -> Self {
        let width = widths[0];
        let input = Dense::linear(layout, "mlp.input", [inputs, width]);
        let mut blocks = Vec::new();
        for block in 0..widths.len() {
            let first = NormLinear::new(layout, &format!("mlp.blocks.{block}.0"), [width; 2]);
            let second = NormLinear::new(layout, &format!("mlp.blocks.{block}.1"), [width; 2]);
            blocks.push([first, second]);
        }
        let output = NormLinear::new(layout, "mlp.output", [width, outputs]);
        Self { input, blocks, output }
    }

    /// Maps `[batch, 1, inputs]` to `[batch, 1, outputs]`.
    pub fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        let mut x = self.input.forward(weights, input);
        for [first, second] in &self.blocks {
            x = second.forward(weights, first.forward(weights, x.clone())) + x;
        }
        self.output.forward(weights, x)
    }
}

/// A denoiser into which the chunk, its timestep and the condition go side by side.
#[derive(Clone, Debug)]
pub struct MlpDenoiser {
    embedding: TimestepEmbedding,
    mlp: ResidualMlp,
}

impl MlpDenoiser {
    /// Builds it for a condition of `condition` numbers.
    pub fn new(
        layout: &mut ParameterLayout,
        chunk: ChunkShape,
        condition: usize,
        widths: &[usize],
    ) -> Self {
        let inputs = chunk.size() + TIMESTEP_WIDTH + condition;
        Self {
            embedding: TimestepEmbedding::new(TIMESTEP_WIDTH),
            mlp: ResidualMlp::new(layout, [inputs, chunk.size()], widths),
        }
    }

    /// Maps `[batch, horizon, action width]` to that shape, given `[batch, 1, condition]`.
    pub fn forward(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        timesteps: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        let [batch, horizon, action_width] = noisy.dims();
        let embedded = self.embedding.forward(timesteps, &noisy.device());
        let flat = noisy.reshape([batch, 1, horizon * action_width]);
        let input = Tensor::cat(vec![flat, embedded, condition], 2);
        self.mlp.forward(weights, input).reshape([batch, horizon, action_width])
    }
}
