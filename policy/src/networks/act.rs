//! The network of ACT (Zhao et al. 2023): transformers that decode a chunk from the observation and
//! a latent variable, which the paper calls the style.

use burn::tensor::Tensor;

use super::chunk_shape::ChunkShape;
use super::layers::Dense;
use super::transformer::Transformer;
use crate::weights::{ParameterLayout, Weights};

/// The width of the latent variable.
pub const LATENT_WIDTH: usize = 32;

/// A Gaussian over the latent variable. Each tensor is `[examples, 1, LATENT_WIDTH]`.
pub struct Posterior {
    pub mean: Tensor<3>,
    pub log_variance: Tensor<3>,
}

/// The CVAE's encoder, which sees the demonstrated chunk and is used only in training.
#[derive(Clone, Debug)]
struct CvaeEncoder {
    state: Dense,
    actions: Dense,
    transformer: Transformer,
    output: Dense,
}

impl CvaeEncoder {
    fn new(
        layout: &mut ParameterLayout,
        chunk: ChunkShape,
        state_width: usize,
        widths: &[usize],
    ) -> Self {
        let width = widths[0];
        let tokens = 2 + chunk.horizon;
        Self {
            state: Dense::linear(layout, "act.style.state", [state_width, width]),
            actions: Dense::linear(layout, "act.style.actions", [chunk.action_width, width]),
            transformer: Transformer::new(layout, "act.style.transformer", widths, tokens, None),
            output: Dense::linear(layout, "act.style.output", [width, 2 * LATENT_WIDTH]),
        }
    }

    /// Encodes a state `[examples, 1, _]` and a chunk `[examples, horizon, action width]`.
    fn forward(&self, weights: &Weights, state: Tensor<3>, chunks: Tensor<3>) -> Posterior {
        let [examples, horizon, action_width] = chunks.dims();
        let width = self.transformer.width;

        // Make a token of the state and of each action. The first token is empty but for its
        // position, and gathers the summary.
        let state = self.state.forward(weights, state);
        let actions = chunks.reshape([examples * horizon, 1, action_width]);
        let actions = self.actions.forward(weights, actions);
        let summary = Tensor::zeros([examples, 1, width], &weights.device());
        let actions = actions.reshape([examples, 1, horizon * width]);
        let tokens = Tensor::cat(vec![summary, state, actions], 2);

        // Read the posterior from the summary.
        let encoded = self.transformer.forward(weights, tokens, None);
        let summary = encoded.reshape([examples, 1, (2 + horizon) * width]).narrow(2, 0, width);
        let output = self.output.forward(weights, summary);
        Posterior {
            mean: output.clone().narrow(2, 0, LATENT_WIDTH),
            log_variance: output.narrow(2, LATENT_WIDTH, LATENT_WIDTH),
        }
    }
}

/// The layer that makes a token of one part of the input.
#[derive(Clone, Debug)]
struct TokenEmbedding {
    part_width: usize,
    linear: Dense,
}

/// The whole network of ACT.
#[derive(Clone, Debug)]
pub struct Act {
    cvae_encoder: Option<CvaeEncoder>,
    /// One embedding for each part of the observation, and a last one for the latent variable.
    embeddings: Vec<TokenEmbedding>,
    encoder: Transformer,
    decoder: Transformer,
    output: Dense,
    chunk: ChunkShape,
}

impl Act {
    /// Builds it for observations whose `parts` begin with a state. Each of the three transformers
    /// has one layer for each of `widths`, which are equal.
    pub fn new(
        layout: &mut ParameterLayout,
        chunk: ChunkShape,
        parts: &[usize],
        widths: &[usize],
        has_cvae: bool,
    ) -> Self {
        let width = widths[0];
        let mut parts = parts.to_vec();
        let mut cvae_encoder = None;
        if has_cvae {
            cvae_encoder = Some(CvaeEncoder::new(layout, chunk, parts[0], widths));
            parts.push(LATENT_WIDTH);
        }

        let mut embeddings = Vec::new();
        for (index, &part_width) in parts.iter().enumerate() {
            let linear = Dense::linear(layout, &format!("act.tokens.{index}"), [part_width, width]);
            embeddings.push(TokenEmbedding { part_width, linear });
        }

        let tokens = embeddings.len();
        let encoder = Transformer::new(layout, "act.encoder", widths, tokens, None);
        let decoder = Transformer::new(layout, "act.decoder", widths, chunk.horizon, Some(tokens));
        let output = Dense::linear(layout, "act.output", [width, chunk.action_width]);
        Self { cvae_encoder, embeddings, encoder, decoder, output, chunk }
    }

    /// Gives the posterior over the latent variable, if there is a CVAE encoder.
    pub fn encode(
        &self,
        weights: &Weights,
        condition: &Tensor<3>,
        demonstrated: &Tensor<3>,
    ) -> Option<Posterior> {
        let cvae_encoder = self.cvae_encoder.as_ref()?;
        let state = condition.clone().narrow(2, 0, self.embeddings[0].part_width);
        Some(cvae_encoder.forward(weights, state, demonstrated.clone()))
    }

    /// Gives the chunks `[examples, horizon, action width]` for a condition `[examples, 1, _]`.
    /// Without a `latent` it takes the prior's mean.
    pub fn decode(
        &self,
        weights: &Weights,
        condition: Tensor<3>,
        latent: Option<Tensor<3>>,
    ) -> Tensor<3> {
        let ChunkShape { horizon, action_width } = self.chunk;
        let examples = condition.dims()[0];
        let zeros = |width: usize| Tensor::<3>::zeros([examples, 1, width], &weights.device());

        // Make a token of each part of the observation, and one of the latent variable.
        let latent = latent.unwrap_or_else(|| zeros(LATENT_WIDTH));
        let input = Tensor::cat(vec![condition, latent], 2);
        let mut tokens = Vec::new();
        let mut start = 0;
        for TokenEmbedding { part_width, linear } in &self.embeddings {
            tokens.push(linear.forward(weights, input.clone().narrow(2, start, *part_width)));
            start += part_width;
        }

        // Decode one action from each learned position, which attends to the encoded tokens.
        let memory = self.encoder.forward(weights, Tensor::cat(tokens, 2), None);
        let queries = zeros(horizon * self.decoder.width);
        let decoded = self.decoder.forward(weights, queries, Some(&memory));
        self.output.forward(weights, decoded).reshape([examples, horizon, action_width])
    }
}
