//! ACT (Zhao et al. 2023): a transformer that decodes a chunk from the observation and a latent style. Tokens are
//! `[examples * tokens, 1, width]`.

use burn::tensor::Tensor;

use super::layers::{Dense, Norm};
use crate::ops::{Activation, Attention, Operation};
use crate::weights::{Role, Slot};
use crate::{ParameterLayout, Weights};

/// The numbers of the style.
pub const LATENT: usize = 32;
const KL_WEIGHT: f32 = 10.0;
/// The feed-forward layers are this many times as wide as a token.
const WIDENING: usize = 4;

/// Attention from normalised tokens to themselves or to a memory, added to the tokens.
#[derive(Clone, Debug)]
struct Attend {
    norm: Norm,
    queries: Dense,
    pairs: Dense,
    output: Dense,
    attention: Attention,
}

impl Attend {
    fn new(layout: &mut ParameterLayout, name: &str, width: usize, attention: Attention) -> Self {
        Self {
            norm: Norm::layer(layout, &format!("{name}.norm"), width),
            queries: Dense::linear(layout, &format!("{name}.queries"), [width; 2]),
            pairs: Dense::linear(layout, &format!("{name}.pairs"), [width, 2 * width]),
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
        let pairs = self.pairs.forward(weights, memory.unwrap_or(&normalised).clone());
        self.output.forward(
            weights,
            self.attention.apply([self.queries.forward(weights, normalised), pairs]),
        ) + tokens
    }
}

#[derive(Clone, Debug)]
struct Layer {
    own: Attend,
    cross: Option<Attend>,
    norm: Norm,
    widen: Dense,
    narrow: Dense,
}

/// Learned positions, layers that normalise first, and a last normalisation.
#[derive(Clone, Debug)]
struct Transformer {
    positions: Slot,
    layers: Vec<Layer>,
    norm: Norm,
    width: usize,
}

impl Transformer {
    /// With a `memory` of so many tokens, it is a decoder.
    fn new(
        layout: &mut ParameterLayout,
        name: &str,
        widths: &[usize],
        tokens: usize,
        memory: Option<usize>,
    ) -> Self {
        let width = widths[0];
        let layer = |at: usize| {
            let (name, over) =
                (format!("{name}.layers.{at}"), |keys| Attention { queries: tokens, keys });
            Layer {
                own: Attend::new(layout, &format!("{name}.own"), width, over(tokens)),
                cross: memory
                    .map(|keys| Attend::new(layout, &format!("{name}.cross"), width, over(keys))),
                norm: Norm::layer(layout, &format!("{name}.norm"), width),
                widen: Dense::linear(layout, &format!("{name}.widen"), [width, WIDENING * width]),
                narrow: Dense::linear(layout, &format!("{name}.narrow"), [WIDENING * width, width]),
            }
        };
        Self {
            layers: (0..widths.len()).map(layer).collect(),
            positions: layout.add(
                format!("{name}.positions"),
                vec![tokens * width],
                Role::Bias(1.0),
            ),
            norm: Norm::layer(layout, &format!("{name}.norm"), width),
            width,
        }
    }

    /// From `[examples, 1, tokens * width]`.
    fn forward(
        &self,
        weights: &Weights,
        tokens: Tensor<3>,
        memory: Option<&Tensor<3>>,
    ) -> Tensor<3> {
        let tokens = (tokens + weights.get(self.positions)).reshape([-1, 1, self.width as i32]);
        let layer = |tokens, Layer { own, cross, norm, widen, narrow }: &Layer| {
            let tokens = own.forward(weights, tokens, None);
            let tokens =
                cross.iter().fold(tokens, |tokens, cross| cross.forward(weights, tokens, memory));
            let wide = Activation::Relu
                .apply([widen.forward(weights, norm.forward(weights, tokens.clone()))]);
            narrow.forward(weights, wide) + tokens
        };
        self.norm.forward(weights, self.layers.iter().fold(tokens, layer))
    }
}

/// The CVAE's encoder, which sees the demonstrated chunk and is used only in training.
#[derive(Clone, Debug)]
struct Style {
    state: Dense,
    actions: Dense,
    transformer: Transformer,
    output: Dense,
}

/// The whole model.
#[derive(Clone, Debug)]
pub struct Act {
    style: Option<Style>,
    /// One token for each part of the observation, and last one for the style. Each has the width of its part.
    tokens: Vec<(usize, Dense)>,
    encoder: Transformer,
    decoder: Transformer,
    output: Dense,
    chunk: [usize; 2],
}

impl Act {
    /// For chunks of `[horizon, action width]`, and observations whose `parts` begin with a state. Each of the three
    /// transformers has one layer for each of `widths`, which are equal.
    pub fn new(
        layout: &mut ParameterLayout,
        chunk: [usize; 2],
        parts: &[usize],
        widths: &[usize],
        has_style: bool,
    ) -> Self {
        let width = widths[0];
        let style = has_style.then(|| Style {
            state: Dense::linear(layout, "act.style.state", [parts[0], width]),
            actions: Dense::linear(layout, "act.style.actions", [chunk[1], width]),
            transformer: Transformer::new(
                layout,
                "act.style.transformer",
                widths,
                2 + chunk[0],
                None,
            ),
            output: Dense::linear(layout, "act.style.output", [width, 2 * LATENT]),
        });
        let parts = parts.iter().copied().chain(has_style.then_some(LATENT)).enumerate();
        let tokens = Vec::from_iter(parts.map(|(at, part)| {
            (part, Dense::linear(layout, &format!("act.tokens.{at}"), [part, width]))
        }));
        Self {
            encoder: Transformer::new(layout, "act.encoder", widths, tokens.len(), None),
            decoder: Transformer::new(layout, "act.decoder", widths, chunk[0], Some(tokens.len())),
            output: Dense::linear(layout, "act.output", [width, chunk[1]]),
            style,
            tokens,
            chunk,
        }
    }

    /// The chunk `[examples, horizon, action width]` for `[examples, 1, observation]`. Without a `style` it takes the
    /// prior's mean.
    pub fn decode(
        &self,
        weights: &Weights,
        observed: Tensor<3>,
        style: Option<Tensor<3>>,
    ) -> Tensor<3> {
        let examples = observed.dims()[0];
        let zeros = |width: usize| Tensor::<3>::zeros([examples, 1, width], &weights.device());
        let all = Tensor::cat(vec![observed, style.unwrap_or_else(|| zeros(LATENT))], 2);
        let token = |start: &mut usize, (part, layer): &(usize, Dense)| {
            *start += part;
            Some(layer.forward(weights, all.clone().narrow(2, *start - part, *part)))
        };
        let memory = self.encoder.forward(
            weights,
            Tensor::cat(self.tokens.iter().scan(0, token).collect(), 2),
            None,
        );
        let decoded =
            self.decoder.forward(weights, zeros(self.chunk[0] * self.decoder.width), Some(&memory));
        self.output.forward(weights, decoded).reshape([examples, self.chunk[0], self.chunk[1]])
    }

    /// The sum over the examples of `mean |chunk - shown| + 10 KL(q(style | shown) ‖ N(0, I))`, and the chunks.
    /// `noise` is standard normal, `[examples, 1, LATENT]`.
    pub fn loss(
        &self,
        weights: &Weights,
        observed: Tensor<3>,
        shown: Tensor<3>,
        noise: Tensor<3>,
    ) -> (Tensor<1>, Tensor<3>) {
        let ([examples, horizon, actions], width) = (shown.dims(), self.decoder.width);
        let encode = |Style { state, actions: embed, transformer, output }: &Style| {
            let state = state.forward(weights, observed.clone().narrow(2, 0, self.tokens[0].0));
            let steps =
                embed.forward(weights, shown.clone().reshape([examples * horizon, 1, actions]));
            // The first token is empty but for its position, and gathers the summary.
            let summary = Tensor::zeros([examples, 1, width], &weights.device());
            let tokens =
                Tensor::cat(vec![summary, state, steps.reshape([examples, 1, horizon * width])], 2);
            let encoded = transformer.forward(weights, tokens, None).reshape([
                examples,
                1,
                (2 + horizon) * width,
            ]);
            let moments = output.forward(weights, encoded.narrow(2, 0, width));
            let [mean, log_variance] =
                [0, LATENT].map(|start| moments.clone().narrow(2, start, LATENT));
            let divergence =
                (mean.clone().square() + log_variance.clone().exp() - log_variance.clone() - 1.0)
                    .sum()
                    * 0.5;
            (mean + (log_variance * 0.5).exp() * noise, divergence)
        };
        let (style, divergence) = self.style.as_ref().map(encode).unzip();
        let chunks = self.decode(weights, observed, style);
        let error = (chunks.clone() - shown).abs().sum() / (horizon * actions) as f32;
        (
            divergence.into_iter().fold(error, |error, divergence| error + divergence * KL_WEIGHT),
            chunks,
        )
    }
}
