//! The conditional 1-D U-Net of Diffusion Policy (Chi et al. 2023), with LeRobot's parameter names.

use burn::tensor::Tensor;

use super::chunk_shape::ChunkShape;
use super::layers::{Dense, Norm, TimestepEmbedding};
use crate::ops::{Activation, Operation, Window};
use crate::weights::{ParameterLayout, Weights};

/// The width of the timestep's embedding.
const TIMESTEP_WIDTH: usize = 128;
const KERNEL: usize = 5;
const GROUPS: usize = 8;

/// Gives a window along a sequence.
fn window(length: usize, kernel: usize, stride: usize) -> Window {
    Window::new([1, length], [1, kernel], [1, stride])
}

/// A convolution, then group normalisation and Mish.
#[derive(Clone, Debug)]
struct Conv1dBlock {
    convolution: Dense,
    norm: Norm,
}

impl Conv1dBlock {
    fn new(layout: &mut ParameterLayout, name: &str, channels: [usize; 2], length: usize) -> Self {
        let window = window(length, KERNEL, 1);
        let convolution = Dense::conv1d(layout, &format!("{name}.block.0"), channels, window);
        let norm =
            Norm::new(layout, &format!("{name}.block.1"), channels[1], GROUPS, Activation::Mish);
        Self { convolution, norm }
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.norm.forward(weights, self.convolution.forward(weights, input))
    }
}

/// Two blocks with FiLM between them, and a skip connection round both.
#[derive(Clone, Debug)]
struct FilmResidual {
    first: Conv1dBlock,
    film: Dense,
    second: Conv1dBlock,
    /// The projection on the skip path, where the width changes.
    skip: Option<Dense>,
}

impl FilmResidual {
    fn new(
        layout: &mut ParameterLayout,
        name: &str,
        [depth, width]: [usize; 2],
        length: usize,
        condition: usize,
    ) -> Self {
        let first = Conv1dBlock::new(layout, &format!("{name}.conv1"), [depth, width], length);
        let film = Dense::linear(layout, &format!("{name}.cond_encoder.1"), [condition, 2 * width]);
        let second = Conv1dBlock::new(layout, &format!("{name}.conv2"), [width; 2], length);
        let mut skip = None;
        if depth != width {
            let name = format!("{name}.residual_conv");
            skip = Some(Dense::conv1d(layout, &name, [depth, width], window(length, 1, 1)));
        }
        Self { first, film, second, skip }
    }

    /// Builds two in a row, from `depth` channels to `width`.
    fn pair(
        layout: &mut ParameterLayout,
        name: &str,
        [depth, width]: [usize; 2],
        length: usize,
        condition: usize,
    ) -> [Self; 2] {
        [
            Self::new(layout, &format!("{name}.0"), [depth, width], length, condition),
            Self::new(layout, &format!("{name}.1"), [width; 2], length, condition),
        ]
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>, condition: &Tensor<3>) -> Tensor<3> {
        let convolved = self.first.convolution.forward(weights, input.clone());
        let film = self.film.forward(weights, condition.clone());
        let hidden = self.first.norm.modulated(weights, convolved, film);
        let output = self.second.forward(weights, hidden);
        match &self.skip {
            Some(skip) => output + skip.forward(weights, input),
            None => output + input,
        }
    }
}

/// One level on the way down. All but the deepest halve the length.
#[derive(Clone, Debug)]
struct DownLevel {
    residuals: [FilmResidual; 2],
    downsample: Option<Dense>,
}

/// One level on the way up, which doubles the length.
#[derive(Clone, Debug)]
struct UpLevel {
    residuals: [FilmResidual; 2],
    upsample: Dense,
}

/// A U-Net in which all levels but the first pass their features across.
#[derive(Clone, Debug)]
pub struct Unet {
    embedding: TimestepEmbedding,
    timestep_layers: [Dense; 2],
    down: Vec<DownLevel>,
    middle: [FilmResidual; 2],
    up: Vec<UpLevel>,
    last_block: Conv1dBlock,
    output: Dense,
}

impl Unet {
    /// Builds one level for each of `widths`, for a condition of `condition` numbers.
    pub fn new(
        layout: &mut ParameterLayout,
        ChunkShape { horizon, action_width }: ChunkShape,
        condition: usize,
        widths: &[usize],
    ) -> Self {
        // A small MLP encodes the timestep, which then joins the condition.
        let hidden = 4 * TIMESTEP_WIDTH;
        let timestep_layers = [
            Dense::linear(layout, "unet.diffusion_step_encoder.1", [TIMESTEP_WIDTH, hidden]),
            Dense::linear(layout, "unet.diffusion_step_encoder.3", [hidden, TIMESTEP_WIDTH]),
        ];
        let condition = TIMESTEP_WIDTH + condition;

        // Build the way down.
        let deepest = widths.len() - 1;
        let mut down = Vec::new();
        let mut depth = action_width;
        for (level, &width) in widths.iter().enumerate() {
            let name = format!("unet.down_modules.{level}");
            let length = horizon >> level;
            let residuals = FilmResidual::pair(layout, &name, [depth, width], length, condition);
            let mut downsample = None;
            if level < deepest {
                let halving = window(length, 3, 2);
                downsample = Some(Dense::conv1d(layout, &format!("{name}.2"), [width; 2], halving));
            }
            down.push(DownLevel { residuals, downsample });
            depth = width;
        }
        let length = horizon >> deepest;
        let middle = FilmResidual::pair(layout, "unet.mid_modules", [depth; 2], length, condition);

        // Build the way up, where the features from across double each level's input.
        let mut up = Vec::new();
        for level in (1..=deepest).rev() {
            let name = format!("unet.up_modules.{}", deepest - level);
            let length = horizon >> level;
            let depth = 2 * widths[level];
            let width = widths[level - 1];
            let residuals = FilmResidual::pair(layout, &name, [depth, width], length, condition);
            let doubling = window(2 * length, 4, 2).transposed();
            let upsample = Dense::conv1d(layout, &format!("{name}.2"), [width; 2], doubling);
            up.push(UpLevel { residuals, upsample });
        }

        // Project back to the actions.
        let last_block = Conv1dBlock::new(layout, "unet.final_conv.0", [widths[0]; 2], horizon);
        let channels = [widths[0], action_width];
        let output = Dense::conv1d(layout, "unet.final_conv.1", channels, window(horizon, 1, 1));
        let embedding = TimestepEmbedding::new(TIMESTEP_WIDTH);
        Self { embedding, timestep_layers, down, middle, up, last_block, output }
    }

    /// Maps `[batch, horizon, action width]` to that shape, given `[batch, 1, condition]`.
    pub fn forward(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        timesteps: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        // Encode the timesteps.
        let [widen, narrow] = &self.timestep_layers;
        let embedded = self.embedding.forward(timesteps, &noisy.device());
        let hidden = Activation::Mish.apply([widen.forward(weights, embedded)]);
        let encoded = narrow.forward(weights, hidden);

        // Every FiLM layer starts with this same Mish.
        let condition = Activation::Mish.apply([Tensor::cat(vec![encoded, condition], 2)]);
        let through = |[first, second]: &[FilmResidual; 2], x| {
            second.forward(weights, first.forward(weights, x, &condition), &condition)
        };

        // Go down, and keep each level's features.
        let mut x = noisy;
        let mut skips = Vec::new();
        for level in &self.down {
            x = through(&level.residuals, x);
            skips.push(x.clone());
            if let Some(downsample) = &level.downsample {
                x = downsample.forward(weights, x);
            }
        }
        x = through(&self.middle, x);

        // Go up, with the kept features beside the input.
        for (level, skip) in self.up.iter().zip(skips.into_iter().rev()) {
            x = through(&level.residuals, Tensor::cat(vec![x, skip], 2));
            x = level.upsample.forward(weights, x);
        }
        self.output.forward(weights, self.last_block.forward(weights, x))
    }
}
