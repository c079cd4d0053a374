//! BC and BC-RNN (Mandlekar et al. 2021): an MLP or an LSTM, with a Gaussian mixture over the
//! chunk.

use std::sync::Arc;

use burn::tensor::{Tensor, activation};
use showhow_base::Random;

use super::learner::{
    Learner, LearnerDefaults, LearnerOptions, Loss, Model, ModelShape, Targets, check_equal_widths,
};
use crate::networks::lstm::Lstm;
use crate::networks::mlp::ResidualMlp;
use crate::weights::{ParameterLayout, Weights, numbers};

/// The number of Gaussians in the mixture.
const MODES: usize = 5;
/// The least standard deviation of a mode, as a share of the data's. Without it, a mode would
/// shrink without end onto the gripper's two values.
const MIN_DEVIATION: f32 = 0.05;

/// The settings of behaviour cloning.
#[derive(Clone, Copy, Debug)]
pub struct BcConfig {
    /// Whether the network is an LSTM, which makes it BC-RNN.
    pub is_recurrent: bool,
}

impl Learner for BcConfig {
    fn defaults(&self) -> LearnerDefaults {
        let plain = LearnerDefaults {
            widths: &[256, 256, 256],
            observation_steps: 1,
            horizon: 1,
            batch: 256,
            ensembling: false,
            steps_for_people: None,
        };
        if self.is_recurrent {
            LearnerDefaults { widths: &[64, 64], observation_steps: 10, batch: 128, ..plain }
        } else {
            plain
        }
    }

    fn validate(&self, widths: &[usize], _horizon: usize) -> Result<(), String> {
        if self.is_recurrent { Ok(()) } else { check_equal_widths(widths) }
    }

    fn init(&self, layout: &mut ParameterLayout, shape: &ModelShape) -> Arc<dyn Model> {
        // Each mode has a mean and a deviation for each number of the chunk, and one weight.
        let chunk_size = shape.chunk.size();
        let outputs = MODES * (2 * chunk_size + 1);
        let network = if self.is_recurrent {
            BcNetwork::Lstm(Lstm::new(layout, [shape.step_width, outputs], shape.widths))
        } else {
            let channels = [shape.condition_width(), outputs];
            BcNetwork::Mlp(ResidualMlp::new(layout, channels, shape.widths))
        };
        Arc::new(BcModel { network, chunk_size })
    }
}

#[derive(Debug)]
enum BcNetwork {
    Mlp(ResidualMlp),
    Lstm(Lstm),
}

/// A network whose output is a Gaussian mixture.
#[derive(Debug)]
struct BcModel {
    network: BcNetwork,
    /// The count of numbers in a chunk.
    chunk_size: usize,
}

/// A Gaussian mixture for each example. Each tensor is `[examples, MODES, _]`.
struct ChunkMixture {
    means: Tensor<3>,
    deviations: Tensor<3>,
    log_weights: Tensor<3>,
}

impl BcModel {
    fn mixture(&self, weights: &Weights, condition: Tensor<3>) -> ChunkMixture {
        let size = self.chunk_size;
        let examples = condition.dims()[0];
        let output = match &self.network {
            BcNetwork::Mlp(mlp) => mlp.forward(weights, condition),
            BcNetwork::Lstm(lstm) => lstm.forward(weights, condition),
        };

        // Split each mode's row into its means, its deviations and its weight.
        let modes = output.reshape([examples, MODES, 2 * size + 1]);
        let deviations =
            activation::softplus(modes.clone().narrow(2, size, size), 1.0) + MIN_DEVIATION;
        let means = modes.clone().narrow(2, 0, size);
        let log_weights = activation::log_softmax(modes.narrow(2, 2 * size, 1), 1);
        ChunkMixture { means, deviations, log_weights }
    }
}

impl Model for BcModel {
    /// The loss is `-log Σ w N(demonstrated; μ, σ)`, without its constant and for each number of
    /// the chunk. The output is the means.
    fn loss(
        &self,
        weights: &Weights,
        _options: &LearnerOptions,
        condition: Tensor<3>,
        targets: Targets,
    ) -> Loss {
        let batch = targets.batch;
        let ChunkMixture { means, deviations, log_weights } = self.mixture(weights, condition);

        // Find the weighted log density of the demonstrated chunk under each mode.
        let demonstrated = targets.into_tensor().reshape([-1, 1, self.chunk_size as i32]);
        let scaled = (demonstrated - means.clone()) / deviations.clone();
        let log_densities = log_weights - (scaled.square() * 0.5 + deviations.log()).sum_dim(2);

        // Sum over the modes, with the highest taken out so that nothing overflows.
        let highest = log_densities.clone().detach().max_dim(1);
        let log_likelihoods = (log_densities - highest.clone()).exp().sum_dim(1).log() + highest;
        let sum = log_likelihoods.sum() / -(self.chunk_size as f32);
        Loss { value: sum / batch as f32, output: means }
    }

    /// Gives the means of a mode that is drawn by its weight, as robomimic does at evaluation.
    fn sample(
        &self,
        weights: &Weights,
        _options: &LearnerOptions,
        condition: Tensor<3>,
        _bounds: &[[f32; 2]],
        randoms: &mut [Random],
    ) -> Vec<f32> {
        let size = self.chunk_size;
        let mixture = self.mixture(weights, condition);
        let means = numbers(mixture.means);
        let log_weights = numbers(mixture.log_weights);

        let mut chunks = Vec::with_capacity(randoms.len() * size);
        for (example, random) in randoms.iter_mut().enumerate() {
            let logs = &log_weights[example * MODES..][..MODES];
            let shares = Vec::from_iter(logs.iter().map(|&log| f64::from(log).exp()));
            let mode = random.weighted(&shares);
            chunks.extend_from_slice(&means[(example * MODES + mode) * size..][..size]);
        }
        chunks
    }

    fn takes_sequence(&self) -> bool {
        matches!(self.network, BcNetwork::Lstm(_))
    }
}
