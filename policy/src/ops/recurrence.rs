//! An LSTM layer over a whole sequence. It goes step by step, so that the gates stay in the cache.

use burn::tensor::{Tensor, activation};

use super::activation::exponential;
use super::product::{self, Forward, WeightGradient};
use super::{Array, Convolution, Operation, vectorised};

/// An LSTM: `i, f, g, o = W [x, h] + b`, then `c = σ(f) c + σ(i) tanh(g)` and `h = σ(o) tanh(c)`,
/// from `h = c = 0`.
///
/// Takes `x` as `[steps * examples, 1, depth]`, step after step, and the weights and bias of
/// `gates`. It gives every `h`.
#[derive(Clone, Debug)]
pub struct Recurrence {
    pub steps: usize,
    /// The linear layer, which is four times as wide as `h`.
    pub gates: Convolution,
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
    [
        &gates[..width],
        &gates[width..][..width],
        &gates[2 * width..][..width],
        &gates[3 * width..][..width],
    ]
}

/// Puts one example's gates through their activations, and finds its next cell and output.
#[inline(always)]
fn advance(gates: &mut [f32], cell: &mut [f32], output: &mut [f32]) {
    let width = cell.len();
    gates[..2 * width].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
    gates[2 * width..3 * width].iter_mut().for_each(|gate| *gate = tanh(*gate));
    gates[3 * width..].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
    let [i, f, g, o] = quarters(gates, width);
    let output = &mut output[..width];
    for at in 0..width {
        cell[at] = f[at] * cell[at] + i[at] * g[at];
        output[at] = o[at] * tanh(cell[at]);
    }
}

/// Finds the gradient of one example's gates before their activations, from those of its output.
/// `of_cell` goes a step back.
#[inline(always)]
fn retreat(
    gates: &[f32],
    [before, cell]: [&[f32]; 2],
    of_output: [&[f32]; 2],
    of_cell: &mut [f32],
    of_gates: &mut [f32],
) {
    let width = of_cell.len();
    let [i, f, g, o] = quarters(gates, width);
    let before = &before[..width];
    let cell = &cell[..width];
    let above = &of_output[0][..width];
    let later = &of_output[1][..width];
    let (of_i, rest) = of_gates.split_at_mut(width);
    let (of_f, rest) = rest.split_at_mut(width);
    let (of_g, of_o) = rest[..2 * width].split_at_mut(width);
    for at in 0..width.min(of_o.len()) {
        let total = above[at] + later[at];
        let squashed = tanh(cell[at]);
        of_o[at] = total * squashed * o[at] * (1.0 - o[at]);
        of_cell[at] += total * o[at] * (1.0 - squashed * squashed);
    }
    for at in 0..width {
        of_i[at] = of_cell[at] * g[at] * i[at] * (1.0 - i[at]);
        of_g[at] = of_cell[at] * i[at] * (1.0 - g[at] * g[at]);
        of_cell[at] *= f[at];
        of_f[at] = of_cell[at] * before[at] * (1.0 - f[at]);
    }
}

impl Recurrence {
    /// Gives the examples, the depth of `x`, and the width of `h`.
    fn sizes(&self, [rows, _, depth]: [usize; 3]) -> (usize, usize, usize) {
        (rows / self.steps, depth, self.gates.width / 4)
    }
}

impl Operation for Recurrence {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let (examples, _, width) = self.sizes(inputs[0].dims());
        let zeros = Tensor::<3>::zeros([examples, 1, width], &inputs[1].device());
        let step = |(output, cell): &mut (Tensor<3>, Tensor<3>), step: usize| {
            let both = Tensor::cat(
                vec![inputs[0].clone().narrow(0, step * examples, examples), output.clone()],
                2,
            );
            let gates = self.gates.define(&[both, inputs[1].clone(), inputs[2].clone()]);
            let gate = |at: usize| gates.clone().narrow(2, at * width, width);
            *cell = activation::sigmoid(gate(1)) * cell.clone()
                + activation::sigmoid(gate(0)) * gate(2).tanh();
            *output = activation::sigmoid(gate(3)) * cell.clone().tanh();
            Some(output.clone())
        };
        Tensor::cat((0..self.steps).scan((zeros.clone(), zeros), step).collect(), 0)
    }

    /// It saves the first cells, and then for each step `[x, h]`, the gates after their
    /// activations, and the cells.
    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let (examples, depth, width) = self.sizes(inputs[0].dims());
        let taps = &*self.gates.window.forward;
        let weights = inputs[1].values().as_chunks().0;
        let bias = Some(inputs[2].values());
        let channels = [depth + width, 4 * width];
        let [mut both, mut gates, mut cells] =
            [channels[0], channels[1], width].map(|it| vec![0.0; examples * it]);
        let [mut outputs, mut saved] =
            [width, depth + 7 * width].map(|it| Vec::with_capacity(self.steps * examples * it));
        saved.extend_from_slice(&cells);
        for given in inputs[0].values().chunks_exact(examples * depth) {
            both.chunks_exact_mut(channels[0])
                .zip(given.chunks_exact(depth))
                .for_each(|(row, x)| row[..depth].copy_from_slice(x));
            saved.extend_from_slice(&both);
            product::run(Forward {
                taps,
                input: &both,
                channels,
                weights,
                bias,
                output: &mut gates,
            });
            vectorised(
                #[inline(always)]
                || {
                    for ((gates, cell), row) in gates
                        .chunks_exact_mut(4 * width)
                        .zip(cells.chunks_exact_mut(width))
                        .zip(both.chunks_exact_mut(channels[0]))
                    {
                        advance(gates, cell, &mut row[depth..]);
                        outputs.extend_from_slice(&row[depth..]);
                    }
                },
            );
            saved.extend_from_slice(&gates);
            saved.extend_from_slice(&cells);
        }
        (Array::new(outputs, [self.steps * examples, 1, width]), saved)
    }

    fn backward(
        &self,
        inputs: &[Array],
        saved: &[f32],
        gradient: &Array,
        _: bool,
    ) -> Vec<Option<Array>> {
        let (examples, depth, width) = self.sizes(inputs[0].dims());
        let taps = &*self.gates.window.forward;
        let channels = [depth + width, 4 * width];
        let weights = &product::transpose(inputs[1].values().as_chunks().0, 1, channels);
        let [mut of_both, mut of_gates, mut of_cells] =
            [channels[0], channels[1], width].map(|it| vec![0.0; examples * it]);
        let [mut of_input, mut of_weights, mut of_bias] =
            [0, 1, 2].map(|at| vec![0.0; inputs[at].values().len()]);
        for (step, of_input) in of_input.chunks_exact_mut(examples * depth).enumerate().rev() {
            let (before, rest) =
                saved[step * examples * (depth + 6 * width)..].split_at(examples * width);
            let (both, rest) = rest.split_at(of_both.len());
            let (gates, cells) = rest.split_at(of_gates.len());
            let above = &gradient.values()[step * examples * width..];
            vectorised(
                #[inline(always)]
                || {
                    for (row, (of_cell, of_gates)) in of_cells
                        .chunks_exact_mut(width)
                        .zip(of_gates.chunks_exact_mut(4 * width))
                        .enumerate()
                    {
                        let at = row * width;
                        let later = &of_both[row * channels[0] + depth..];
                        retreat(
                            &gates[4 * at..],
                            [&before[at..], &cells[at..]],
                            [&above[at..], later],
                            of_cell,
                            of_gates,
                        );
                        of_bias.iter_mut().zip(&*of_gates).for_each(|(sum, own)| *sum += own);
                    }
                },
            );
            product::run(WeightGradient {
                taps,
                input: both,
                gradient: &of_gates,
                channels,
                result: of_weights.as_chunks_mut().0,
            });
            product::run(Forward {
                taps,
                input: &of_gates,
                channels: [channels[1], channels[0]],
                weights,
                bias: None,
                output: &mut of_both,
            });
            of_input
                .chunks_exact_mut(depth)
                .zip(of_both.chunks_exact(channels[0]))
                .for_each(|(x, row)| x.copy_from_slice(&row[..depth]));
        }
        [of_input, of_weights, of_bias]
            .into_iter()
            .zip(inputs)
            .map(|(it, input)| Some(Array::new(it, input.dims())))
            .collect()
    }
}
