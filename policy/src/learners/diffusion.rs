//! Diffusion Policy (Chi et al. 2023): the denoising loss, and DDPM and DDIM sampling.

use std::sync::Arc;

use burn::tensor::Tensor;
use showhow_base::Random;

use super::learner::{
    Learner, LearnerDefaults, LearnerOptions, Loss, Model, ModelShape, NoisyChunks, Targets,
    check_equal_widths,
};
use crate::choices::{Denoiser, Prediction, Sampler};
use crate::networks::ChunkShape;
use crate::networks::mlp::MlpDenoiser;
use crate::networks::unet::Unet;
use crate::noise_schedule::{DiffusionTimestep, SCHEDULE, TIMESTEP_COUNT};
use crate::weights::{ParameterLayout, Weights, numbers};

/// The settings of a diffusion policy.
#[derive(Clone, Copy, Debug)]
pub struct DiffusionConfig {
    denoiser: Denoiser,
    prediction: Prediction,
    sampler: Sampler,
    /// The number of denoising steps for one chunk.
    sampling_steps: usize,
    /// The number of times that each example's chunk is noised in a gradient step.
    noise_draws: usize,
}

impl Learner for DiffusionConfig {
    fn defaults(&self) -> LearnerDefaults {
        let is_unet = self.denoiser == Denoiser::Unet;
        LearnerDefaults {
            widths: if is_unet { &[64, 128, 256] } else { &[256, 256, 256] },
            observation_steps: 2,
            horizon: 16,
            batch: 256,
            ensembling: false,
            steps_for_people: if is_unet { None } else { Some(16_000) },
        }
    }

    fn validate(&self, widths: &[usize], horizon: usize) -> Result<(), String> {
        if self.denoiser == Denoiser::Mlp {
            return check_equal_widths(widths);
        }
        if !widths.iter().all(|width| width.is_multiple_of(8)) {
            return Err("the U-Net's widths must be multiples of 8".into());
        }

        // Each level but the deepest halves the horizon.
        let divisor = 1 << (widths.len() - 1);
        if !horizon.is_multiple_of(divisor) {
            return Err(format!("this U-Net needs a `horizon` that is a multiple of {divisor}"));
        }
        Ok(())
    }

    fn init(&self, layout: &mut ParameterLayout, shape: &ModelShape) -> Arc<dyn Model> {
        let ModelShape { chunk, widths, .. } = *shape;
        let condition = shape.condition_width();
        let denoiser = match self.denoiser {
            Denoiser::Mlp => {
                DenoiserNetwork::Mlp(MlpDenoiser::new(layout, chunk, condition, widths).into())
            }
            Denoiser::Unet => {
                DenoiserNetwork::Unet(Unet::new(layout, chunk, condition, widths).into())
            }
        };
        Arc::new(DiffusionModel { denoiser, chunk })
    }

    fn has_denoiser(&self) -> bool {
        true
    }

    fn is_classic(&self) -> bool {
        self.denoiser == Denoiser::Unet && self.prediction == Prediction::Noise
    }
}

impl DiffusionConfig {
    pub fn new(options: &LearnerOptions) -> Self {
        let LearnerOptions { denoiser, prediction, sampler, sampling_steps, noise_draws, .. } =
            *options;
        Self { denoiser, prediction, sampler, sampling_steps, noise_draws }
    }

    /// Runs the forward process: noises each chunk once for each draw, at a random timestep.
    fn add_noise(&self, clean: &Targets) -> NoisyChunks {
        let examples = clean.count();
        let mut noisy = clean.chunks.repeat(self.noise_draws);
        let mut timesteps = Vec::new();
        let mut targets = Vec::with_capacity(noisy.len());
        for (index, chunk) in noisy.chunks_exact_mut(clean.shape.size()).enumerate() {
            let mut random = (clean.random)(index % examples, index / examples);
            let timestep = random.below(TIMESTEP_COUNT);
            timesteps.push(timestep);

            let factors = SCHEDULE[timestep];
            for value in chunk {
                let epsilon = random.normal() as f32;
                targets.push(factors.target(self.prediction, *value, epsilon));
                *value = factors.add_noise(*value, epsilon);
            }
        }
        NoisyChunks { noisy, timesteps, targets }
    }

    /// Gives the timestep of a sampling step. The steps count down to 0, which is clean and has
    /// none.
    fn timestep_at(&self, step: usize) -> Option<usize> {
        if self.is_classic() {
            // Diffusion Policy's, as diffusers spaces them, end at the cleanest timestep.
            Some(step.checked_sub(1)? * (TIMESTEP_COUNT / self.sampling_steps))
        } else {
            // Ours start at the noisiest.
            (step * TIMESTEP_COUNT / self.sampling_steps).checked_sub(1)
        }
    }

    /// Runs the reverse process, and gives one chunk for each of `randoms`. `denoise` gives the
    /// denoiser's output for all of them at a timestep.
    fn reverse(
        &self,
        bounds: &[[f32; 2]],
        randoms: &mut [Random],
        denoise: impl Fn(&[f32], usize) -> Vec<f32>,
    ) -> Vec<f32> {
        // Start from pure noise.
        let size = bounds.len();
        let mut chunks = Vec::with_capacity(randoms.len() * size);
        for random in &mut *randoms {
            chunks.extend((0..size).map(|_| random.normal() as f32));
        }

        // diffusers' DDIM keeps the predicted noise, even where the clean value was clipped.
        let keeps_predicted_noise = self.sampler == Sampler::Ddim && self.is_classic();
        for step in (1..=self.sampling_steps).rev() {
            let Some(timestep) = self.timestep_at(step) else { continue };
            let now = SCHEDULE[timestep];
            let next = self.timestep_at(step - 1).map_or(DiffusionTimestep::CLEAN, |t| SCHEDULE[t]);

            // Estimate each clean value within its bounds, and noise it to the next timestep.
            let outputs = denoise(&chunks, timestep);
            let examples = chunks.chunks_exact_mut(size).zip(outputs.chunks_exact(size));
            for ((chunk, outputs), random) in examples.zip(&mut *randoms) {
                for ((value, &output), &[low, high]) in chunk.iter_mut().zip(outputs).zip(bounds) {
                    let clean = now.recover(self.prediction, *value, output).clamp(low, high);
                    *value = if keeps_predicted_noise {
                        next.add_noise(clean, output)
                    } else {
                        now.descend(next, self.sampler, *value, clean, random)
                    };
                }
            }
        }
        chunks
    }
}

#[derive(Debug)]
enum DenoiserNetwork {
    Mlp(Box<MlpDenoiser>),
    Unet(Box<Unet>),
}

/// A denoiser for chunks of one shape.
#[derive(Debug)]
struct DiffusionModel {
    denoiser: DenoiserNetwork,
    chunk: ChunkShape,
}

impl DiffusionModel {
    /// Predicts the noise or the velocity in `noisy`, which is `[batch, horizon, action width]`.
    fn denoise(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        timesteps: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        match &self.denoiser {
            DenoiserNetwork::Mlp(mlp) => mlp.forward(weights, noisy, timesteps, condition),
            DenoiserNetwork::Unet(unet) => unet.forward(weights, noisy, timesteps, condition),
        }
    }
}

impl Model for DiffusionModel {
    fn loss(
        &self,
        weights: &Weights,
        options: &LearnerOptions,
        condition: Tensor<3>,
        targets: Targets,
    ) -> Loss {
        let config = DiffusionConfig::new(options);
        let noisy = config.add_noise(&targets);
        self.denoising_loss(weights, condition, noisy, targets.batch * config.noise_draws)
    }

    /// The loss is the mean squared error of the denoiser's output.
    fn denoising_loss(
        &self,
        weights: &Weights,
        condition: Tensor<3>,
        chunks: NoisyChunks,
        batch: usize,
    ) -> Loss {
        let noisy = self.chunk.tensor(chunks.noisy, &weights.device());
        let targets = self.chunk.tensor(chunks.targets, &weights.device());

        // All draws of an example share its condition, so its pictures are encoded only once.
        let condition = match chunks.timesteps.len() / condition.dims()[0] {
            1 => condition,
            draws => Tensor::cat(vec![condition; draws], 0),
        };
        let output = self.denoise(weights, noisy, &chunks.timesteps, condition);
        let squared_error = (output.clone() - targets).square().sum();
        Loss { value: squared_error / (batch * self.chunk.size()) as f32, output }
    }

    fn sample(
        &self,
        weights: &Weights,
        options: &LearnerOptions,
        condition: Tensor<3>,
        bounds: &[[f32; 2]],
        randoms: &mut [Random],
    ) -> Vec<f32> {
        let examples = randoms.len();
        let device = weights.device();
        DiffusionConfig::new(options).reverse(bounds, randoms, |noisy, timestep| {
            let noisy = self.chunk.tensor(noisy.to_vec(), &device);
            numbers(self.denoise(weights, noisy, &vec![timestep; examples], condition.clone()))
        })
    }
}

#[cfg(test)]
mod tests {
    use showhow_base::Seed;

    use super::*;

    const MEAN: f32 = 1.0;
    const DEVIATION: f32 = 0.5;

    /// Gives the best denoiser's output for Gaussian data, which is known in closed form.
    fn ideal(prediction: Prediction, at: DiffusionTimestep, noisy: f32) -> f32 {
        let variance = (at.signal * DEVIATION).powi(2) + at.noise.powi(2);
        let clean = MEAN + at.signal * DEVIATION.powi(2) * (noisy - at.signal * MEAN) / variance;
        at.target(prediction, clean, (noisy - at.signal * clean) / at.noise)
    }

    #[test]
    fn every_sampler_and_target_recovers_a_gaussian() {
        for sampler in [Sampler::Ddim, Sampler::Ddpm] {
            for prediction in [Prediction::Noise, Prediction::V] {
                let config = DiffusionConfig {
                    denoiser: Denoiser::Mlp,
                    prediction,
                    sampler,
                    sampling_steps: 100,
                    noise_draws: 1,
                };
                let denoise = |noisy: &[f32], timestep: usize| {
                    noisy.iter().map(|&it| ideal(prediction, SCHEDULE[timestep], it)).collect()
                };
                let samples =
                    config.reverse(&[[-9.0, 9.0]; 4000], &mut [Seed(0).random()], denoise);

                let mean = samples.iter().sum::<f32>() / 4000.0;
                let squares = samples.iter().map(|value| (value - mean).powi(2));
                let deviation = (squares.sum::<f32>() / 4000.0).sqrt();
                assert!(
                    (mean - MEAN).abs() < 0.03 && (deviation - DEVIATION).abs() < 0.04,
                    "{sampler} {prediction}: {mean} {deviation}"
                );
            }
        }
    }
}
