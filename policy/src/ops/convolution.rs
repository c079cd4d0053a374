//! Convolutions in one or two dimensions, transposed ones, and linear layers.

use burn::tensor::ops::{ConvOptions, ConvTransposeOptions};
use burn::tensor::{Tensor, module};

use super::product::{self, Forward, Line, PANEL, WeightGradient};
use super::window::Taps;
use super::{Array, Operation, Window, vectorised};

/// Takes the input, the weights as `[panels, taps * input channels, PANEL]`, and perhaps a bias `[1, 1, width]`.
#[derive(Clone, Debug)]
pub struct Convolution {
    pub window: Window,
    /// Output channels.
    pub width: usize,
}

impl Convolution {
    /// Few channels make the inner loop too short, so such an input has its taps laid side by side first.
    fn unfolds(&self, depth: usize) -> bool {
        depth < PANEL && self.window.forward.count > 1
    }

    fn unfold(&self, input: &Array) -> Vec<f32> {
        let (taps, [examples, _, depth]) = (&self.window.forward, input.dims());
        let mut unfolded = vec![0.0; examples * taps.targets * taps.count * depth];
        for (example, rows) in input
            .values()
            .chunks_exact(taps.sources * depth)
            .zip(unfolded.chunks_exact_mut(taps.targets * taps.count * depth))
        {
            for (target, row) in rows.chunks_exact_mut(taps.count * depth).enumerate() {
                for (tap, cell) in row.chunks_exact_mut(depth).enumerate() {
                    match (taps.source(target, tap), cell) {
                        // Pictures are the large case.
                        (Some(source), cell @ [_, _, _]) => cell.copy_from_slice(&example[source * 3..][..3]),
                        (Some(source), cell) => cell.copy_from_slice(&example[source * depth..][..depth]),
                        (None, _) => {}
                    }
                }
            }
        }
        unfolded
    }

    /// The table, input and depth that the products work on.
    fn operands<'a>(
        &'a self,
        input: &'a Array,
        unfolded: &'a [f32],
        pointwise: &'a Taps,
    ) -> (&'a Taps, &'a [f32], usize) {
        let (taps, depth) = (&self.window.forward, input.dims()[2]);
        if self.unfolds(depth) { (pointwise, unfolded, taps.count * depth) } else { (taps, input.values(), depth) }
    }
}

impl Operation for Convolution {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let (window, [examples, _, depth], [panels, rows, _]) = (&self.window, inputs[0].dims(), inputs[1].dims());
        let weights = inputs[1].clone().swap_dims(0, 1).reshape([rows, panels * PANEL]).narrow(1, 0, self.width);
        let output = if window.kernel == [1, 1] && window.stride == [1, 1] {
            inputs[0].clone().reshape([examples * window.forward.sources, depth]).matmul(weights).reshape([
                examples,
                window.forward.targets,
                self.width,
            ])
        } else {
            let input =
                inputs[0].clone().reshape([examples, window.input[0], window.input[1], depth]).permute([0, 3, 1, 2]);
            let weights = weights.reshape([window.kernel[0], window.kernel[1], depth, self.width]);
            let output = if window.is_transposed {
                let options = ConvTransposeOptions::new(window.stride, window.padding, [0, 0], [1, 1], 1);
                module::conv_transpose2d(input, weights.permute([2, 3, 0, 1]), None, options)
            } else {
                module::conv2d(
                    input,
                    weights.permute([3, 2, 0, 1]),
                    None,
                    ConvOptions::new(window.stride, window.padding, [1, 1], 1),
                )
            };
            output.permute([0, 2, 3, 1]).reshape([examples, window.forward.targets, self.width])
        };
        inputs.get(2).into_iter().fold(output, |output, bias| output + bias.clone())
    }

    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let ([examples, _, depth], targets) = (inputs[0].dims(), self.window.forward.targets);
        let unfolded = if self.unfolds(depth) { self.unfold(&inputs[0]) } else { Vec::new() };
        let pointwise = Taps::pointwise(1);
        let (taps, input, depth) = self.operands(&inputs[0], &unfolded, &pointwise);
        let mut output = vec![0.0; examples * targets * self.width];
        let (weights, bias) = (inputs[1].values().as_chunks().0, inputs.get(2).map(Array::values));
        product::run(Forward { taps, input, channels: [depth, self.width], weights, bias, output: &mut output });
        (Array::new(output, [examples, targets, self.width]), unfolded)
    }

    fn backward(
        &self,
        inputs: &[Array],
        unfolded: &[f32],
        gradient: &Array,
        first_is_tracked: bool,
    ) -> Vec<Option<Array>> {
        let (gradient, width) = (gradient.values(), self.width);
        let of_input = first_is_tracked.then(|| {
            let (taps, depth) = (&self.window.backward, inputs[0].dims()[2]);
            let weights: Vec<Line> = product::transpose(inputs[1].values().as_chunks().0, taps.count, [depth, width]);
            let mut output = vec![0.0; inputs[0].values().len()];
            product::run(Forward {
                taps,
                input: gradient,
                channels: [width, depth],
                weights: &weights,
                bias: None,
                output: &mut output,
            });
            Array::new(output, inputs[0].dims())
        });

        let pointwise = Taps::pointwise(1);
        let (taps, input, depth) = self.operands(&inputs[0], unfolded, &pointwise);
        let mut of_weights = vec![0.0; inputs[1].values().len()];
        product::run(WeightGradient {
            taps,
            input,
            gradient,
            channels: [depth, width],
            result: of_weights.as_chunks_mut().0,
        });

        let of_bias = inputs.get(2).map(|bias| {
            let mut sums = vec![0.0; width];
            vectorised(
                #[inline(always)]
                || {
                    for row in gradient.chunks_exact(width) {
                        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
                    }
                },
            );
            Array::new(sums, bias.dims())
        });
        vec![of_input, Some(Array::new(of_weights, inputs[1].dims())), of_bias]
    }
}
