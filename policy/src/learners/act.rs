//! ACT (Zhao et al. 2023): a conditional variational autoencoder (CVAE) over chunks.

use std::sync::Arc;

use burn::tensor::{Tensor, TensorData};
use showhow_base::Random;

use super::learner::{
    Learner, LearnerDefaults, LearnerOptions, Loss, Model, ModelShape, Targets, check_equal_widths,
};
use crate::networks::act::{Act, LATENT_WIDTH, Posterior};
use crate::weights::{ParameterLayout, Weights, numbers};

/// The weight of the KL divergence in the loss.
const KL_WEIGHT: f32 = 10.0;

/// The settings of ACT.
#[derive(Clone, Copy, Debug)]
pub struct ActConfig {
    /// Whether it has the CVAE encoder. Without it, the loss is the L1 error alone.
    pub cvae: bool,
}

impl Learner for ActConfig {
    fn defaults(&self) -> LearnerDefaults {
        LearnerDefaults {
            widths: &[64, 64],
            observation_steps: 1,
            horizon: 16,
            batch: 64,
            ensembling: true,
            steps_for_people: None,
        }
    }

    fn validate(&self, widths: &[usize], _horizon: usize) -> Result<(), String> {
        if !widths[0].is_multiple_of(16) {
            return Err("ACT's width must be a multiple of 16, that of one head".into());
        }
        check_equal_widths(widths)
    }

    fn init(&self, layout: &mut ParameterLayout, shape: &ModelShape) -> Arc<dyn Model> {
        Arc::new(Act::new(layout, shape.chunk, shape.parts, shape.widths, self.cvae))
    }
}

impl Model for Act {
    /// The loss is `mean |predicted - demonstrated| + 10 KL(q(z | demonstrated) ‖ N(0, I))`.
    fn loss(
        &self,
        weights: &Weights,
        _options: &LearnerOptions,
        condition: Tensor<3>,
        targets: Targets,
    ) -> Loss {
        let Targets { shape, batch, .. } = targets;
        let noise = latent_noise(&targets);
        let demonstrated = targets.into_tensor();

        // Encode the demonstrated chunk, and draw a latent from its posterior.
        let posterior = self.encode(weights, &condition, &demonstrated);
        let divergence = posterior.as_ref().map(kl_divergence);
        let latent = posterior.map(|posterior| reparameterise(posterior, noise));

        // Decode a chunk, and compare it with the demonstrated one.
        let predicted = self.decode(weights, condition, latent);
        let mut sum = (predicted.clone() - demonstrated).abs().sum() / shape.size() as f32;
        if let Some(divergence) = divergence {
            sum = sum + divergence * KL_WEIGHT;
        }
        Loss { value: sum / batch as f32, output: predicted }
    }

    /// Decodes the prior's mean, so nothing is random.
    fn sample(
        &self,
        weights: &Weights,
        _options: &LearnerOptions,
        condition: Tensor<3>,
        _bounds: &[[f32; 2]],
        _randoms: &mut [Random],
    ) -> Vec<f32> {
        numbers(self.decode(weights, condition, None))
    }
}

/// Draws standard normal noise, `[examples, 1, LATENT_WIDTH]`, from each example's own stream.
fn latent_noise(targets: &Targets) -> Tensor<3> {
    let examples = targets.count();
    let mut values = Vec::with_capacity(examples * LATENT_WIDTH);
    for example in 0..examples {
        let mut random = (targets.random)(example, 0);
        values.extend((0..LATENT_WIDTH).map(|_| random.normal() as f32));
    }
    Tensor::from_data(TensorData::new(values, [examples, 1, LATENT_WIDTH]), targets.device)
}

/// Gives `KL(N(μ, σ²) ‖ N(0, I)) = ½ Σ (μ² + σ² - log σ² - 1)`, summed over the examples.
fn kl_divergence(Posterior { mean, log_variance }: &Posterior) -> Tensor<1> {
    (mean.clone().square() + log_variance.clone().exp() - log_variance.clone() - 1.0).sum() * 0.5
}

/// Gives the latent `z = μ + σ ε`.
fn reparameterise(Posterior { mean, log_variance }: Posterior, noise: Tensor<3>) -> Tensor<3> {
    mean + (log_variance * 0.5).exp() * noise
}
