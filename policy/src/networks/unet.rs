//! The conditional 1-D U-Net of Diffusion Policy (Chi et al. 2023), with LeRobot's parameter names.

use burn::tensor::Tensor;

use super::layers::{Dense, LevelCode, Norm};
use crate::ops::{Activation, Operation, Window};
use crate::{ParameterLayout, Weights};

const LEVEL_WIDTH: usize = 128;
const KERNEL: usize = 5;
const GROUPS: usize = 8;

fn window(length: usize, kernel: usize, stride: usize) -> Window {
    Window::new([1, length], [1, kernel], [1, stride])
}

/// A convolution, then group normalisation and Mish.
#[derive(Clone, Debug)]
struct Block(Dense, Norm);

impl Block {
    fn new(layout: &mut ParameterLayout, name: &str, channels: [usize; 2], length: usize) -> Self {
        let convolution =
            Dense::conv1d(layout, &format!("{name}.block.0"), channels, window(length, KERNEL, 1));
        Self(
            convolution,
            Norm::new(layout, &format!("{name}.block.1"), channels[1], GROUPS, Activation::Mish),
        )
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.1.forward(weights, self.0.forward(weights, input))
    }
}

/// Two blocks with FiLM between them, and a skip connection round both.
#[derive(Clone, Debug)]
struct Residual {
    first: Block,
    film: Dense,
    second: Block,
    skip: Option<Dense>,
}

impl Residual {
    /// Two in a row, from `depth` channels to `width`.
    fn pair(
        layout: &mut ParameterLayout,
        name: &str,
        [depth, width]: [usize; 2],
        length: usize,
        condition: usize,
    ) -> [Self; 2] {
        [(0, depth), (1, width)].map(|(index, depth)| Self {
            first: Block::new(layout, &format!("{name}.{index}.conv1"), [depth, width], length),
            film: Dense::linear(
                layout,
                &format!("{name}.{index}.cond_encoder.1"),
                [condition, 2 * width],
            ),
            second: Block::new(layout, &format!("{name}.{index}.conv2"), [width; 2], length),
            skip: (depth != width).then(|| {
                Dense::conv1d(
                    layout,
                    &format!("{name}.{index}.residual_conv"),
                    [depth, width],
                    window(length, 1, 1),
                )
            }),
        })
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>, condition: &Tensor<3>) -> Tensor<3> {
        let Block(convolution, norm) = &self.first;
        let hidden = norm.modulated(
            weights,
            convolution.forward(weights, input.clone()),
            self.film.forward(weights, condition.clone()),
        );
        self.second.forward(weights, hidden)
            + self.skip.iter().fold(input, |input, skip| skip.forward(weights, input))
    }
}

/// Each level halves the length on the way down, and all but the first pass their features across.
#[derive(Clone, Debug)]
pub struct Unet {
    levels: LevelCode,
    level_layers: [Dense; 2],
    down: Vec<([Residual; 2], Option<Dense>)>,
    middle: [Residual; 2],
    up: Vec<([Residual; 2], Dense)>,
    last: (Block, Dense),
}

impl Unet {
    /// For chunks of `[horizon, action width]`, with one of `widths` for each level.
    pub fn new(
        layout: &mut ParameterLayout,
        [horizon, actions]: [usize; 2],
        condition: usize,
        widths: &[usize],
    ) -> Self {
        let (condition, deepest) = (LEVEL_WIDTH + condition, widths.len() - 1);
        let level_layers =
            [(1, [LEVEL_WIDTH, 4 * LEVEL_WIDTH]), (3, [4 * LEVEL_WIDTH, LEVEL_WIDTH])].map(
                |(index, channels)| {
                    Dense::linear(layout, &format!("unet.diffusion_step_encoder.{index}"), channels)
                },
            );
        let mut down = Vec::new();
        for (level, (&depth, &width)) in [actions].iter().chain(widths).zip(widths).enumerate() {
            let (name, length) = (format!("unet.down_modules.{level}"), horizon >> level);
            let pair = Residual::pair(layout, &name, [depth, width], length, condition);
            down.push((
                pair,
                (level < deepest).then(|| {
                    Dense::conv1d(layout, &format!("{name}.2"), [width; 2], window(length, 3, 2))
                }),
            ));
        }
        let middle = Residual::pair(
            layout,
            "unet.mid_modules",
            [widths[deepest]; 2],
            horizon >> deepest,
            condition,
        );
        let mut up = Vec::new();
        for level in (1..=deepest).rev() {
            let (name, length, width) = (
                format!("unet.up_modules.{}", deepest - level),
                horizon >> level,
                widths[level - 1],
            );
            let pair = Residual::pair(layout, &name, [2 * widths[level], width], length, condition);
            up.push((
                pair,
                Dense::conv1d(
                    layout,
                    &format!("{name}.2"),
                    [width; 2],
                    window(2 * length, 4, 2).transposed(),
                ),
            ));
        }
        let block = Block::new(layout, "unet.final_conv.0", [widths[0]; 2], horizon);
        let last = (
            block,
            Dense::conv1d(layout, "unet.final_conv.1", [widths[0], actions], window(horizon, 1, 1)),
        );
        Self { levels: LevelCode::new(LEVEL_WIDTH), level_layers, down, middle, up, last }
    }

    /// `[batch, horizon, action width]` to the same, given `[batch, 1, condition]`.
    pub fn forward(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        levels: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        let [widen, narrow] = &self.level_layers;
        let level = narrow.forward(
            weights,
            Activation::Mish.apply([widen.forward(weights, self.levels.of(levels, &noisy))]),
        );
        // Every FiLM layer starts with this same Mish.
        let condition = Activation::Mish.apply([Tensor::cat(vec![level, condition], 2)]);
        let through = |pair: &[Residual; 2], x| {
            pair.iter().fold(x, |x, residual| residual.forward(weights, x, &condition))
        };

        let (mut x, mut skips) = (noisy, Vec::new());
        for (pair, downsample) in &self.down {
            x = through(pair, x);
            skips.push(x.clone());
            x = downsample.iter().fold(x, |x, layer| layer.forward(weights, x));
        }
        x = through(&self.middle, x);
        for ((pair, upsample), skip) in self.up.iter().zip(skips.into_iter().rev()) {
            x = upsample.forward(weights, through(pair, Tensor::cat(vec![x, skip], 2)));
        }
        self.last.1.forward(weights, self.last.0.forward(weights, x))
    }
}
