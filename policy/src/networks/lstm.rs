//! A stack of LSTMs, with a linear layer on the last step's state.

use burn::tensor::Tensor;

use super::layers::Dense;
use crate::weights::{ParameterLayout, Weights};

/// The network of BC-RNN.
#[derive(Clone, Debug)]
pub struct Lstm {
    /// The gates of each layer.
    layers: Vec<Dense>,
    output: Dense,
}

impl Lstm {
    /// Builds one LSTM for each of `widths`.
    pub fn new(
        layout: &mut ParameterLayout,
        [inputs, outputs]: [usize; 2],
        widths: &[usize],
    ) -> Self {
        let mut layers = Vec::new();
        let mut depth = inputs;
        for (index, &width) in widths.iter().enumerate() {
            layers.push(Dense::gates(layout, &format!("rnn.gates.{index}"), [depth, width]));
            depth = width;
        }
        Self { layers, output: Dense::linear(layout, "rnn.output", [depth, outputs]) }
    }

    /// Maps `[examples, steps, inputs]` to `[examples, 1, outputs]`.
    pub fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        let [examples, steps, depth] = input.dims();
        let mut states = input.swap_dims(0, 1).reshape([steps * examples, 1, depth]);
        for gates in &self.layers {
            states = gates.recur(weights, states, steps);
        }
        let last_states = states.narrow(0, (steps - 1) * examples, examples);
        self.output.forward(weights, last_states)
    }
}
