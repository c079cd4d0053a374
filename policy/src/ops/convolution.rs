//! Convolutions in one or two dimensions, transposed ones, and linear layers.

use std::ops::Range;
use std::sync::LazyLock;

use burn::tensor::ops::{ConvOptions, ConvTransposeOptions};
use burn::tensor::{Tensor, module};

use super::product::{self, Forward, Line, PANEL, WeightGradient};
use super::taps::Taps;
use super::{Array, Operation, Window, vectorised};

/// Takes the input, the weights as `[panels, taps * input channels, PANEL]`, and perhaps a bias
/// `[1, 1, width]`.
#[derive(Clone, Debug)]
pub struct Convolution {
    pub window: Window,
    /// The number of output channels.
    pub width: usize,
}

/// About this many rows are unfolded at a time, so that they stay in the cache.
const UNFOLDED_ROWS: usize = 240;

/// A linear layer's table: one position, which reads itself.
static POINTWISE: LazyLock<Taps> = LazyLock::new(|| Taps::new(1, 1, vec![Some(0)]));

impl Convolution {
    /// Calls `product` with a table, input rows, their depth, and the output rows that those make.
    ///
    /// Few channels would make the inner loop too short, so such an input has its taps laid side by
    /// side first.
    fn for_each_block(
        &self,
        input: &Array,
        mut product: impl FnMut(&Taps, &[f32], usize, Range<usize>),
    ) {
        let taps = &self.window.forward;
        let [examples, _, depth] = input.dims();
        let rows = examples * taps.targets;
        if depth >= PANEL || taps.count == 1 || self.window.is_transposed {
            return product(taps, input.values(), depth, 0..rows);
        }
        let pointwise = &*POINTWISE;
        let unfolded_depth = taps.count * depth;
        let mut unfolded = vec![0.0; UNFOLDED_ROWS.min(rows) * unfolded_depth + PANEL];
        for start in (0..rows).step_by(UNFOLDED_ROWS) {
            let block = start..rows.min(start + UNFOLDED_ROWS);
            vectorised(
                #[inline(always)]
                || self.unfold(input.values(), depth, block.clone(), &mut unfolded),
            );
            product(pointwise, &unfolded[..block.len() * unfolded_depth], unfolded_depth, block);
        }
    }

    /// Writes what each of these output rows reads. It may spill one line past the last.
    #[inline(always)]
    fn unfold(&self, input: &[f32], depth: usize, rows: Range<usize>, unfolded: &mut [f32]) {
        let taps = &self.window.forward;
        let kernel_width = self.window.kernel[1];
        let run = kernel_width * depth;
        let mut at = 0;
        let mut example = rows.start / taps.targets;
        let mut target = rows.start % taps.targets;
        for _ in rows {
            let input = &input[example * taps.sources * depth..];
            for sources in taps.sources_of(target).chunks_exact(kernel_width) {
                // Away from the edges, a row of the kernel reads neighbours, which are copied in
                // whole lines.
                match (sources[0], sources[kernel_width - 1]) {
                    (Some(first), Some(_))
                        if first as usize * depth + run + PANEL <= input.len() =>
                    {
                        for line in (0..run).step_by(PANEL) {
                            unfolded[at + line..][..PANEL]
                                .copy_from_slice(&input[first as usize * depth + line..][..PANEL]);
                        }
                    }
                    _ => {
                        for (cell, source) in unfolded[at..].chunks_exact_mut(depth).zip(sources) {
                            match source {
                                Some(source) => cell
                                    .copy_from_slice(&input[*source as usize * depth..][..depth]),
                                None => cell.fill(0.0),
                            }
                        }
                    }
                }
                at += run;
            }
            (example, target) =
                if target + 1 == taps.targets { (example + 1, 0) } else { (example, target + 1) };
        }
    }
}

impl Operation for Convolution {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let window = &self.window;
        let [examples, _, depth] = inputs[0].dims();
        let [panels, rows, _] = inputs[1].dims();
        let weights = inputs[1]
            .clone()
            .swap_dims(0, 1)
            .reshape([rows, panels * PANEL])
            .narrow(1, 0, self.width);
        let output = if window.kernel == [1, 1] && window.stride == [1, 1] {
            inputs[0]
                .clone()
                .reshape([examples * window.forward.sources, depth])
                .matmul(weights)
                .reshape([examples, window.forward.targets, self.width])
        } else {
            let input = inputs[0]
                .clone()
                .reshape([examples, window.input[0], window.input[1], depth])
                .permute([0, 3, 1, 2]);
            let weights = weights.reshape([window.kernel[0], window.kernel[1], depth, self.width]);
            let output = if window.is_transposed {
                let options =
                    ConvTransposeOptions::new(window.stride, window.padding, [0, 0], [1, 1], 1);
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
        let dims = [inputs[0].dims()[0], self.window.forward.targets, self.width];
        let width = self.width;
        let mut output = vec![0.0; dims.iter().product()];
        let weights = inputs[1].values().as_chunks().0;
        let bias = inputs.get(2).map(Array::values);
        self.for_each_block(&inputs[0], |taps, input, depth, rows| {
            let output = &mut output[rows.start * width..rows.end * width];
            product::run(Forward { taps, input, channels: [depth, width], weights, bias, output });
        });
        (Array::new(output, dims), Vec::new())
    }

    fn backward(
        &self,
        inputs: &[Array],
        _: &[f32],
        gradient: &Array,
        first_is_tracked: bool,
    ) -> Vec<Option<Array>> {
        let gradient = gradient.values();
        let width = self.width;
        let of_input = first_is_tracked.then(|| {
            let taps = &self.window.backward;
            let depth = inputs[0].dims()[2];
            let weights: Vec<Line> =
                product::transpose(inputs[1].values().as_chunks().0, taps.count, [depth, width]);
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

        let mut of_weights = vec![0.0; inputs[1].values().len()];
        self.for_each_block(&inputs[0], |taps, input, depth, rows| {
            let gradient = &gradient[rows.start * width..rows.end * width];
            let result = of_weights.as_chunks_mut().0;
            product::run(WeightGradient {
                taps,
                input,
                gradient,
                channels: [depth, width],
                result,
            });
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
