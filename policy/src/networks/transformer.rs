//! A transformer encoder or decoder. Tokens are `[examples * tokens, 1, width]`.

use burn::tensor::Tensor;

use super::layers::{Dense, Norm};
use crate::ops::{Activation, Attention, Operation};
use crate::weights::{ParameterLayout, Role, Slot, Weights};

/// The feed-forward layers are this many times as wide as a token.
const WIDENING: usize = 4;

/// Attention from normalised tokens to themselves or to a memory, added to the tokens.
#[derive(Clone, Debug)]
struct AttentionBlock {
    norm: Norm,
    queries: Dense,
    keys_and_values: Dense,
    output: Dense,
    attention: Attention,
}

impl AttentionBlock {
    fn new(layout: &mut ParameterLayout, name: &str, width: usize, attention: Attention) -> Self {
        Self {
            norm: Norm::layer(layout, &format!("{name}.norm"), width),
            queries: Dense::linear(layout, &format!("{name}.queries"), [width; 2]),
            keys_and_values: Dense::linear(layout, &format!("{name}.pairs"), [width, 2 * width]),
            output: Dense::linear(layout, &format!("{name}.output"), [width; 2]),
            attention,
        }
    }

    fn forward(
        &self,
        weights: &Weights,
        tokens: Tensor<3>,
        memory: Option<&Tensor<3>>,
    ) -> Tensor<3> {
        let normalised = self.norm.forward(weights, tokens.clone());
        let source = memory.unwrap_or(&normalised).clone();
        let keys_and_values = self.keys_and_values.forward(weights, source);
        let queries = self.queries.forward(weights, normalised);
        let attended = self.attention.apply([queries, keys_and_values]);
        self.output.forward(weights, attended) + tokens
    }
}

/// Self-attention, cross-attention in a decoder, and a feed-forward block.
#[derive(Clone, Debug)]
struct TransformerLayer {
    self_attention: AttentionBlock,
    cross_attention: Option<AttentionBlock>,
    norm: Norm,
    widen: Dense,
    narrow: Dense,
}

impl TransformerLayer {
    fn new(
        layout: &mut ParameterLayout,
        name: &str,
        width: usize,
        tokens: usize,
        memory: Option<usize>,
    ) -> Self {
        let mut attention = |part: &str, keys: usize| {
            let attention = Attention { queries: tokens, keys };
            AttentionBlock::new(layout, &format!("{name}.{part}"), width, attention)
        };
        Self {
            self_attention: attention("own", tokens),
            cross_attention: memory.map(|keys| attention("cross", keys)),
            norm: Norm::layer(layout, &format!("{name}.norm"), width),
            widen: Dense::linear(layout, &format!("{name}.widen"), [width, WIDENING * width]),
            narrow: Dense::linear(layout, &format!("{name}.narrow"), [WIDENING * width, width]),
        }
    }

    fn forward(
        &self,
        weights: &Weights,
        tokens: Tensor<3>,
        memory: Option<&Tensor<3>>,
    ) -> Tensor<3> {
        // Attend to the other tokens, and then to the memory.
        let mut tokens = self.self_attention.forward(weights, tokens, None);
        if let Some(cross_attention) = &self.cross_attention {
            tokens = cross_attention.forward(weights, tokens, memory);
        }

        // Add the feed-forward block's output.
        let normalised = self.norm.forward(weights, tokens.clone());
        let wide = Activation::Relu.apply([self.widen.forward(weights, normalised)]);
        self.narrow.forward(weights, wide) + tokens
    }
}

/// A transformer with learned positions, layers that normalise first, and a last normalisation.
#[derive(Clone, Debug)]
pub struct Transformer {
    positions: Slot,
    layers: Vec<TransformerLayer>,
    norm: Norm,
    /// The width of a token.
    pub width: usize,
}

impl Transformer {
    /// Builds one layer for each of `widths`. With a `memory` of so many tokens, it is a decoder.
    pub fn new(
        layout: &mut ParameterLayout,
        name: &str,
        widths: &[usize],
        tokens: usize,
        memory: Option<usize>,
    ) -> Self {
        let width = widths[0];
        let mut layers = Vec::new();
        for index in 0..widths.len() {
            let name = format!("{name}.layers.{index}");
            layers.push(TransformerLayer::new(layout, &name, width, tokens, memory));
        }
        let positions =
            layout.add(format!("{name}.positions"), vec![tokens * width], Role::Bias(1.0));
        let norm = Norm::layer(layout, &format!("{name}.norm"), width);
        Self { positions, layers, norm, width }
    }

    /// Maps `[examples, 1, tokens * width]` to `[examples * tokens, 1, width]`.
    pub fn forward(
        &self,
        weights: &Weights,
        tokens: Tensor<3>,
        memory: Option<&Tensor<3>>,
    ) -> Tensor<3> {
        let mut tokens = (tokens + weights.get(self.positions)).reshape([-1, 1, self.width as i32]);
        for layer in &self.layers {
            tokens = layer.forward(weights, tokens, memory);
        }
        self.norm.forward(weights, tokens)
    }
}
