//! A residual MLP over the whole chunk.

use burn::tensor::Tensor;

use super::layers::{Dense, LevelCode, Norm};
use crate::ops::Activation;
use crate::{ParameterLayout, Weights};

const LEVEL_WIDTH: usize = 32;

/// Layer normalisation, Mish and a linear layer.
#[derive(Clone, Debug)]
struct Unit(Norm, Dense);

impl Unit {
    fn new(layout: &mut ParameterLayout, name: &str, channels: [usize; 2]) -> Self {
        Self(
            Norm::new(layout, &format!("{name}.0"), channels[0], 1, Activation::Mish),
            Dense::linear(layout, &format!("{name}.2"), channels),
        )
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.1.forward(weights, self.0.forward(weights, input))
    }
}

/// Each block adds two units' output to its input.
#[derive(Clone, Debug)]
pub struct Residual {
    input: Dense,
    blocks: Vec<[Unit; 2]>,
    output: Unit,
}

impl Residual {
    /// From `channels[0]` numbers to `channels[1]`. All `widths` are equal, and there is one for each block.
    pub fn new(layout: &mut ParameterLayout, channels: [usize; 2], widths: &[usize]) -> Self {
        let width = widths[0];
        Self {
            input: Dense::linear(layout, "mlp.input", [channels[0], width]),
            blocks: (0..widths.len())
                .map(|block| {
                    [0, 1].map(|unit| {
                        Unit::new(layout, &format!("mlp.blocks.{block}.{unit}"), [width; 2])
                    })
                })
                .collect(),
            output: Unit::new(layout, "mlp.output", [width, channels[1]]),
        }
    }

    /// On `[batch, 1, channels]`.
    pub fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        let block = |x: Tensor<3>, [first, second]: &[Unit; 2]| {
            second.forward(weights, first.forward(weights, x.clone())) + x
        };
        self.output
            .forward(weights, self.blocks.iter().fold(self.input.forward(weights, input), block))
    }
}

/// A denoiser: the chunk, its noise level and the condition go in side by side.
#[derive(Clone, Debug)]
pub struct Mlp(LevelCode, Residual);

impl Mlp {
    /// For chunks of `[horizon, action width]`.
    pub fn new(
        layout: &mut ParameterLayout,
        chunk: [usize; 2],
        condition: usize,
        widths: &[usize],
    ) -> Self {
        let size = chunk[0] * chunk[1];
        Self(
            LevelCode::new(LEVEL_WIDTH),
            Residual::new(layout, [size + LEVEL_WIDTH + condition, size], widths),
        )
    }

    /// `[batch, horizon, action width]` to the same, given `[batch, 1, condition]`.
    pub fn forward(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        levels: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        let (dims, levels) = (noisy.dims(), self.0.of(levels, &noisy));
        self.1
            .forward(
                weights,
                Tensor::cat(
                    vec![noisy.reshape([dims[0], 1, dims[1] * dims[2]]), levels, condition],
                    2,
                ),
            )
            .reshape(dims)
    }
}
