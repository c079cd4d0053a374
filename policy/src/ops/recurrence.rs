//! The recurrent part of an LSTM layer, over a whole sequence.

use burn::tensor::{Tensor, activation};

use super::activation::exponential;
use super::product::{self, Forward, WeightGradient};
use super::{Array, Convolution, Operation, vectorised};

/// `i, f, g, o = x + W h`, then `c = σ(f) c + σ(i) tanh(g)` and `h = σ(o) tanh(c)`, from `h = c = 0`.
///
/// Takes `x` as `[steps * examples, 1, 4 * width]`, step after step, and the weights of `hidden`. It gives every `h`.
#[derive(Clone, Debug)]
pub struct Recurrence {
    pub steps: usize,
    /// The linear layer `W`.
    pub hidden: Convolution,
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    (1.0 + exponential(-x)).recip()
}

#[inline(always)]
fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

#[inline(always)]
fn quarters(gates: &[f32], width: usize) -> [&[f32]; 4] {
    [&gates[..width], &gates[width..][..width], &gates[2 * width..][..width], &gates[3 * width..][..width]]
}

impl Operation for Recurrence {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let (examples, width) = (inputs[0].dims()[0] / self.steps, self.hidden.width / 4);
        let zeros = inputs[0].clone().narrow(0, 0, examples).narrow(2, 0, width) * 0.0;
        let step = |(output, cell): &mut (Tensor<3>, Tensor<3>), step: usize| {
            let gates = inputs[0].clone().narrow(0, step * examples, examples)
                + self.hidden.define(&[output.clone(), inputs[1].clone()]);
            let gate = |at: usize| gates.clone().narrow(2, at * width, width);
            *cell = activation::sigmoid(gate(1)) * cell.clone() + activation::sigmoid(gate(0)) * gate(2).tanh();
            *output = activation::sigmoid(gate(3)) * cell.clone().tanh();
            Some(output.clone())
        };
        Tensor::cat((0..self.steps).scan((zeros.clone(), zeros), step).collect(), 0)
    }

    /// It saves the gates after their activations, then the outputs, then the cells after a step of zeros.
    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let (rows, width, taps) = (inputs[0].dims()[0], self.hidden.width / 4, &*self.hidden.window.forward);
        let (size, weights) = (rows / self.steps * width, inputs[1].values().as_chunks().0);
        let mut saved = vec![0.0; (6 * self.steps + 1) * size];
        let (gates, rest) = saved.split_at_mut(4 * rows * width);
        let (outputs, cells) = rest.split_at_mut(rows * width);
        for (step, (gates, given)) in
            gates.chunks_exact_mut(4 * size).zip(inputs[0].values().chunks_exact(4 * size)).enumerate()
        {
            if step > 0 {
                let input = &outputs[(step - 1) * size..][..size];
                product::run(Forward { taps, input, channels: [width, 4 * width], weights, bias: None, output: gates });
            }
            let (before, cells) = cells[step * size..].split_at_mut(size);
            vectorised(
                #[inline(always)]
                || {
                    for (row, (gates, given)) in
                        gates.chunks_exact_mut(4 * width).zip(given.chunks_exact(4 * width)).enumerate()
                    {
                        for (quarter, (gates, given)) in
                            gates.chunks_exact_mut(width).zip(given.chunks_exact(width)).enumerate()
                        {
                            // tanh(x) = 2 σ(2x) - 1.
                            let factor = if quarter == 2 { 2.0 } else { 1.0 };
                            for (gate, given) in gates.iter_mut().zip(given) {
                                *gate = factor * sigmoid(factor * (*gate + given)) - (factor - 1.0);
                            }
                        }
                        let ([i, f, g, o], before) = (quarters(gates, width), &before[row * width..][..width]);
                        let (cells, outputs) =
                            (&mut cells[row * width..][..width], &mut outputs[step * size + row * width..][..width]);
                        for at in 0..width {
                            cells[at] = f[at] * before[at] + i[at] * g[at];
                        }
                        for at in 0..width {
                            outputs[at] = o[at] * tanh(cells[at]);
                        }
                    }
                },
            );
        }
        (Array::new(outputs.to_vec(), [rows, 1, width]), saved)
    }

    fn backward(&self, inputs: &[Array], saved: &[f32], gradient: &Array, _: bool) -> Vec<Option<Array>> {
        let (rows, width, taps) = (inputs[0].dims()[0], self.hidden.width / 4, &*self.hidden.window.forward);
        let (size, (gates, rest)) = (rows / self.steps * width, saved.split_at(4 * rows * width));
        let (outputs, cells) = rest.split_at(rows * width);
        let weights = &product::transpose(inputs[1].values().as_chunks().0, 1, [width, 4 * width]);
        let [mut of_gates, mut of_output, mut of_cell] = [4 * rows * width, size, size].map(|count| vec![0.0; count]);
        for (step, of_gates) in of_gates.chunks_exact_mut(4 * size).enumerate().rev() {
            vectorised(
                #[inline(always)]
                || {
                    for (row, result) in of_gates.chunks_exact_mut(4 * width).enumerate() {
                        let start = step * size + row * width;
                        let [i, f, g, o] = quarters(&gates[4 * start..], width);
                        let (before, cells, passed) = (
                            &cells[start..][..width],
                            &cells[start + size..][..width],
                            &gradient.values()[start..][..width],
                        );
                        let (of_output, of_cell) =
                            (&of_output[row * width..][..width], &mut of_cell[row * width..][..width]);
                        let (of_i, result) = result.split_at_mut(width);
                        let (of_f, result) = result.split_at_mut(width);
                        let (of_g, of_o) = result.split_at_mut(width);
                        for at in 0..width.min(of_o.len()) {
                            let (total, squashed) = (passed[at] + of_output[at], tanh(cells[at]));
                            of_o[at] = total * squashed * o[at] * (1.0 - o[at]);
                            of_cell[at] += total * o[at] * (1.0 - squashed * squashed);
                        }
                        for at in 0..width {
                            of_i[at] = of_cell[at] * g[at] * i[at] * (1.0 - i[at]);
                            of_g[at] = of_cell[at] * i[at] * (1.0 - g[at] * g[at]);
                        }
                        for at in 0..width {
                            of_cell[at] *= f[at];
                            of_f[at] = of_cell[at] * before[at] * (1.0 - f[at]);
                        }
                    }
                },
            );
            if step > 0 {
                product::run(Forward {
                    taps,
                    input: of_gates,
                    channels: [4 * width, width],
                    weights,
                    bias: None,
                    output: &mut of_output,
                });
            }
        }
        let mut of_weights = vec![0.0; inputs[1].values().len()];
        let (input, gradient, result) =
            (&outputs[..outputs.len() - size], &of_gates[4 * size..], of_weights.as_chunks_mut().0);
        product::run(WeightGradient { taps, input, gradient, channels: [width, 4 * width], result });
        vec![Some(Array::new(of_gates, inputs[0].dims())), Some(Array::new(of_weights, inputs[1].dims()))]
    }
}
