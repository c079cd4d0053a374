//! Max pooling.

use burn::tensor::ops::MaxPoolOptions;
use burn::tensor::{Tensor, module};

use super::{Array, Operation, Window, vectorised};

#[derive(Clone, Debug)]
pub struct MaxPool(pub Window);

impl Operation for MaxPool {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let window = &self.0;
        let [examples, _, channels] = inputs[0].dims();
        let input = inputs[0]
            .clone()
            .reshape([examples, window.input[0], window.input[1], channels])
            .permute([0, 3, 1, 2]);
        let options = MaxPoolOptions::new(window.kernel)
            .with_stride(window.stride)
            .with_padding(window.padding);
        module::max_pool2d(input, options).permute([0, 2, 3, 1]).reshape([
            examples,
            window.forward.targets,
            channels,
        ])
    }

    /// Saves which tap won: the first, where there is a tie.
    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let taps = &self.0.forward;
        let [examples, _, channels] = inputs[0].dims();
        let mut output = vec![f32::NEG_INFINITY; examples * taps.targets * channels];
        let mut winners = vec![0.0; output.len()];
        vectorised(
            #[inline(always)]
            || {
                for (row, (best, winners)) in output
                    .chunks_exact_mut(channels)
                    .zip(winners.chunks_exact_mut(channels))
                    .enumerate()
                {
                    for tap in 0..taps.count {
                        let Some(source) = taps.source(row % taps.targets, tap) else { continue };
                        let values = &inputs[0].values()
                            [(row / taps.targets * taps.sources + source) * channels..];
                        for ((best, winner), &value) in
                            best.iter_mut().zip(&mut *winners).zip(values)
                        {
                            (*best, *winner) =
                                if value > *best { (value, tap as f32) } else { (*best, *winner) };
                        }
                    }
                }
            },
        );
        (Array::new(output, [examples, taps.targets, channels]), winners)
    }

    fn backward(
        &self,
        inputs: &[Array],
        winners: &[f32],
        gradient: &Array,
        _: bool,
    ) -> Vec<Option<Array>> {
        let taps = &self.0.forward;
        let channels = inputs[0].dims()[2];
        let mut result = vec![0.0; inputs[0].values().len()];
        vectorised(
            #[inline(always)]
            || {
                for (row, (gradient, winners)) in gradient
                    .values()
                    .chunks_exact(channels)
                    .zip(winners.chunks_exact(channels))
                    .enumerate()
                {
                    for tap in 0..taps.count {
                        let Some(source) = taps.source(row % taps.targets, tap) else { continue };
                        let result =
                            &mut result[(row / taps.targets * taps.sources + source) * channels..];
                        for ((result, &gradient), &winner) in
                            result.iter_mut().zip(gradient).zip(winners)
                        {
                            *result += if winner == tap as f32 { gradient } else { 0.0 };
                        }
                    }
                }
            },
        );
        vec![Some(Array::new(result, inputs[0].dims()))]
    }
}
