//! The noise schedule, the training target, and DDPM and DDIM sampling.

use std::sync::LazyLock;

use showhow_base::Random;

use crate::{Prediction, Sampler, TrainOptions};

/// A noise level: `noisy = signal * clean + noise * ε`, with `signal² + noise² = 1`.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    signal: f32,
    noise: f32,
}

/// The squared-cosine schedule of Nichol and Dhariwal, with each beta capped at 0.999.
pub static LEVELS: LazyLock<Vec<Level>> = LazyLock::new(|| {
    let cosine = |level: usize| {
        ((level as f64 / TrainOptions::NOISE_LEVELS as f64 + 0.008) / 1.008
            * std::f64::consts::FRAC_PI_2)
            .cos()
            .powi(2)
    };
    let next = |power: &mut f64, level| {
        *power *= (cosine(level + 1) / cosine(level)).max(0.001);
        Some(Level { signal: power.sqrt() as f32, noise: (1.0 - *power).sqrt() as f32 })
    };
    (0..TrainOptions::NOISE_LEVELS).scan(1.0, next).collect()
});

impl Level {
    const CLEAN: Self = Self { signal: 1.0, noise: 0.0 };

    /// The noisy value, and what the denoiser should give for it.
    pub fn corrupt(self, prediction: Prediction, clean: f32, noise: f32) -> (f32, f32) {
        let target = if prediction == Prediction::V {
            self.signal * noise - self.noise * clean
        } else {
            noise
        };
        (self.signal * clean + self.noise * noise, target)
    }

    /// The clean value that the denoiser's output implies.
    fn recover(self, prediction: Prediction, noisy: f32, output: f32) -> f32 {
        match prediction {
            Prediction::Noise => (noisy - self.noise * output) / self.signal,
            Prediction::V => self.signal * noisy - self.noise * output,
        }
    }

    /// Goes down to the level `next`, by Equation 12 of Song et al. 2021: η is 1 for DDPM and 0 for DDIM.
    fn descend(
        self,
        next: Self,
        sampler: Sampler,
        noisy: f32,
        clean: f32,
        random: &mut Random,
    ) -> f32 {
        let implied = (noisy - self.signal * clean) / self.noise;
        if sampler == Sampler::Ddim {
            return next.signal * clean + next.noise * implied;
        }
        let fresh = next.noise / self.noise * (1.0 - (self.signal / next.signal).powi(2)).sqrt();
        next.signal * clean
            + (next.noise.powi(2) - fresh.powi(2)).max(0.0).sqrt() * implied
            + fresh * random.normal() as f32
    }
}

/// Draws one chunk for each of `randoms`. `denoise` gives the denoiser's output for all of them at a level, and each
/// estimate of a clean chunk is held within `bounds`.
pub fn reverse(
    settings: &TrainOptions,
    bounds: &[[f32; 2]],
    randoms: &mut [Random],
    denoise: impl Fn(&[f32], usize) -> Vec<f32>,
) -> Vec<f32> {
    let mut chunks: Vec<f32> = randoms
        .iter_mut()
        .flat_map(|random| bounds.iter().map(|_| random.normal() as f32))
        .collect();
    // Ours start at the noisiest level. Diffusion Policy's, as diffusers spaces them, end at the cleanest.
    let level_at = |step: usize| match settings.is_classic() {
        true => Some(step.checked_sub(1)? * (TrainOptions::NOISE_LEVELS / settings.sampling_steps)),
        false => (step * TrainOptions::NOISE_LEVELS / settings.sampling_steps).checked_sub(1),
    };
    for (step, index) in
        (1..=settings.sampling_steps).rev().filter_map(|step| Some((step, level_at(step)?)))
    {
        let (level, next) =
            (LEVELS[index], level_at(step - 1).map_or(Level::CLEAN, |index| LEVELS[index]));
        let outputs = denoise(&chunks, index);
        for ((chunk, outputs), random) in chunks
            .chunks_exact_mut(bounds.len())
            .zip(outputs.chunks_exact(bounds.len()))
            .zip(&mut *randoms)
        {
            for ((value, &output), &[low, high]) in chunk.iter_mut().zip(outputs).zip(bounds) {
                let clean = level.recover(settings.prediction, *value, output).clamp(low, high);
                *value = match settings.sampler {
                    // diffusers keeps the predicted noise, even where the clean value was clipped.
                    Sampler::Ddim if settings.is_classic() => {
                        next.signal * clean + next.noise * output
                    }
                    sampler => level.descend(next, sampler, *value, clean, random),
                };
            }
        }
    }
    chunks
}

/// Noises each of the `examples` in `chunks` once for each draw: the noisy chunks, their levels and their targets.
pub fn corrupt(
    settings: &TrainOptions,
    chunks: &[f32],
    examples: usize,
    random: impl Fn(usize, usize) -> Random,
) -> (Vec<f32>, Vec<usize>, Vec<f32>) {
    let (mut noisy, mut levels, mut targets) =
        (chunks.repeat(settings.noise_draws()), Vec::new(), Vec::new());
    for (at, chunk) in noisy.chunks_exact_mut(chunks.len() / examples).enumerate() {
        let mut random = random(at % examples, at / examples);
        let level = random.below(LEVELS.len());
        levels.push(level);
        let level = LEVELS[level];
        targets.extend(chunk.iter_mut().map(|value| {
            let target;
            (*value, target) = level.corrupt(settings.prediction, *value, random.normal() as f32);
            target
        }));
    }
    (noisy, levels, targets)
}

#[cfg(test)]
mod tests {
    use showhow_base::Seed;

    use super::*;

    /// For Gaussian data the best denoiser is known in closed form, so the samples' distribution can be checked.
    #[test]
    fn every_sampler_and_target_recovers_a_gaussian() {
        let (mean, deviation) = (1.0, 0.5f32);
        for (sampler, prediction) in [Sampler::Ddim, Sampler::Ddpm]
            .into_iter()
            .flat_map(|it| [(it, Prediction::Noise), (it, Prediction::V)])
        {
            let settings = TrainOptions {
                sampler,
                prediction,
                sampling_steps: 100,
                ..TrainOptions::default()
            };
            let ideal = |noisy: f32, level: Level| {
                let variance = (level.signal * deviation).powi(2) + level.noise.powi(2);
                let clean = mean
                    + level.signal * deviation.powi(2) * (noisy - level.signal * mean) / variance;
                level.corrupt(prediction, clean, (noisy - level.signal * clean) / level.noise).1
            };
            let denoise = |noisy: &[f32], level: usize| {
                noisy.iter().map(|&value| ideal(value, LEVELS[level])).collect()
            };
            let samples =
                reverse(&settings, &[[-9.0, 9.0]; 4000], &mut [Seed(0).random()], denoise);
            let sample_mean = samples.iter().sum::<f32>() / 4000.0;
            let spread = (samples.iter().map(|value| (value - sample_mean).powi(2)).sum::<f32>()
                / 4000.0)
                .sqrt();
            assert!(
                (sample_mean - mean).abs() < 0.03 && (spread - deviation).abs() < 0.04,
                "{sampler} {prediction}: {sample_mean} {spread}"
            );
        }
    }
}
