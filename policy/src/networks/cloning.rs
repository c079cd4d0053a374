//! BC and BC-RNN (Mandlekar et al. 2021): an MLP or an LSTM, with a Gaussian mixture over the chunk.

use burn::tensor::{Tensor, activation};
use showhow_base::Random;

use super::layers::Dense;
use super::mlp::Residual;
use crate::weights::numbers;
use crate::{ParameterLayout, Weights};

const MODES: usize = 5;
/// In standard deviations of the data. Without it, a mode would shrink without end onto the gripper's two values.
const LEAST_SPREAD: f32 = 0.05;

#[derive(Clone, Debug)]
enum Body {
    Plain(Residual),
    /// The gates of each LSTM, and the output layer.
    Recurrent(Vec<Dense>, Dense),
}

/// Either model.
#[derive(Clone, Debug)]
pub struct Cloning {
    body: Body,
    /// The numbers of a chunk.
    size: usize,
}

impl Cloning {
    /// For `[examples, 1, depth]`, with one residual block for each of `widths`.
    pub fn plain(
        layout: &mut ParameterLayout,
        size: usize,
        depth: usize,
        widths: &[usize],
    ) -> Self {
        Self {
            body: Body::Plain(Residual::new(layout, [depth, MODES * (2 * size + 1)], widths)),
            size,
        }
    }

    /// For `[examples, steps, depth]`, with one LSTM for each of `widths`.
    pub fn recurrent(
        layout: &mut ParameterLayout,
        size: usize,
        depth: usize,
        widths: &[usize],
    ) -> Self {
        let layer = |(at, (&depth, &width)): (usize, (&usize, &usize))| {
            Dense::gates(layout, &format!("rnn.gates.{at}"), [depth, width])
        };
        let layers = [depth].iter().chain(widths).zip(widths).enumerate().map(layer).collect();
        let output =
            Dense::linear(layout, "rnn.output", [widths[widths.len() - 1], MODES * (2 * size + 1)]);
        Self { body: Body::Recurrent(layers, output), size }
    }

    pub fn is_recurrent(&self) -> bool {
        matches!(self.body, Body::Recurrent(..))
    }

    /// For each example and mode: its means, its spreads and its log weight.
    fn modes(&self, weights: &Weights, observed: Tensor<3>) -> [Tensor<3>; 3] {
        let [examples, steps, depth] = observed.dims();
        let all = match &self.body {
            Body::Plain(mlp) => mlp.forward(weights, observed),
            Body::Recurrent(layers, output) => {
                let by_step = observed.swap_dims(0, 1).reshape([steps * examples, 1, depth]);
                let states = layers.iter().fold(by_step, |x, gates| gates.recur(weights, x, steps));
                output.forward(weights, states.narrow(0, (steps - 1) * examples, examples))
            }
        };
        let all = all.reshape([examples, MODES, 2 * self.size + 1]);
        let spreads =
            activation::softplus(all.clone().narrow(2, self.size, self.size), 1.0) + LEAST_SPREAD;
        [
            all.clone().narrow(2, 0, self.size),
            spreads,
            activation::log_softmax(all.narrow(2, 2 * self.size, 1), 1),
        ]
    }

    /// The sum over the examples of `-log Σ w N(shown; μ, σ)`, without its constant and for each number of the chunk;
    /// and the means.
    pub fn loss(
        &self,
        weights: &Weights,
        observed: Tensor<3>,
        shown: Tensor<3>,
    ) -> (Tensor<1>, Tensor<3>) {
        let [means, spreads, log_weights] = self.modes(weights, observed);
        let scaled = (shown.reshape([-1, 1, self.size as i32]) - means.clone()) / spreads.clone();
        let logs = log_weights - (scaled.square() * 0.5 + spreads.log()).sum_dim(2);
        let highest = logs.clone().detach().max_dim(1);
        (
            ((logs - highest.clone()).exp().sum_dim(1).log() + highest).sum() / -(self.size as f32),
            means,
        )
    }

    /// For each example, the means of a mode that is drawn by its weight, as robomimic does at evaluation.
    pub fn sample(
        &self,
        weights: &Weights,
        observed: Tensor<3>,
        randoms: &mut [Random],
    ) -> Vec<f32> {
        let [means, _, log_weights] = self.modes(weights, observed).map(numbers);
        let draw = |(example, random): (usize, &mut Random)| {
            let shares =
                log_weights[example * MODES..][..MODES].iter().map(|&log| f64::from(log).exp());
            &means[(example * MODES + random.weighted(&Vec::from_iter(shares))) * self.size..]
                [..self.size]
        };
        randoms.iter_mut().enumerate().flat_map(draw).copied().collect()
    }
}
