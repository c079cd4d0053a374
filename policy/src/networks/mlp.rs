//! A residual MLP over the whole chunk.

use burn::tensor::Tensor;

use super::layers::{Dense, LevelCode, Norm};
use crate::ops::Activation;
use crate::{Blueprint, Weights};

const LEVEL_WIDTH: usize = 32;

/// Layer normalisation, Mish and a linear layer.
#[derive(Clone, Debug)]
struct Unit(Norm, Dense);

impl Unit {
    fn new(blueprint: &mut Blueprint, name: &str, channels: [usize; 2]) -> Self {
        Self(
            Norm::new(blueprint, &format!("{name}.0"), channels[0], 1, Activation::Mish),
            Dense::linear(blueprint, &format!("{name}.2"), channels),
        )
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.1.forward(weights, self.0.forward(weights, input))
    }
}

/// The chunk, its noise level and the condition go in side by side. Each block adds two units' output to its input.
#[derive(Clone, Debug)]
pub struct Mlp {
    levels: LevelCode,
    input: Dense,
    blocks: Vec<[Unit; 2]>,
    output: Unit,
}

impl Mlp {
    /// For chunks of `[horizon, action width]`. All `widths` are equal, and there is one for each block.
    pub fn new(blueprint: &mut Blueprint, chunk: [usize; 2], condition: usize, widths: &[usize]) -> Self {
        let (width, chunk) = (widths[0], chunk[0] * chunk[1]);
        Self {
            levels: LevelCode::new(LEVEL_WIDTH),
            input: Dense::linear(blueprint, "mlp.input", [chunk + LEVEL_WIDTH + condition, width]),
            blocks: (0..widths.len())
                .map(|block| [0, 1].map(|unit| Unit::new(blueprint, &format!("mlp.blocks.{block}.{unit}"), [width; 2])))
                .collect(),
            output: Unit::new(blueprint, "mlp.output", [width, chunk]),
        }
    }

    /// `[batch, horizon, action width]` to the same, given `[batch, 1, condition]`.
    pub fn forward(&self, weights: &Weights, noisy: Tensor<3>, levels: &[usize], condition: Tensor<3>) -> Tensor<3> {
        let (dims, levels) = (noisy.dims(), self.levels.of(levels, &noisy));
        let input = Tensor::cat(vec![noisy.reshape([dims[0], 1, dims[1] * dims[2]]), levels, condition], 2);
        let block =
            |x: Tensor<3>, [first, second]: &[Unit; 2]| second.forward(weights, first.forward(weights, x.clone())) + x;
        self.output.forward(weights, self.blocks.iter().fold(self.input.forward(weights, input), block)).reshape(dims)
    }
}
