//! The diffusion timesteps, and the equations that lead from one to another.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use showhow_base::Random;

use crate::choices::{Prediction, Sampler};

/// The number of diffusion timesteps in training.
pub const TIMESTEP_COUNT: usize = 100;

/// The squared-cosine schedule of Nichol and Dhariwal, with each beta capped at 0.999.
pub static SCHEDULE: LazyLock<Vec<DiffusionTimestep>> = LazyLock::new(|| {
    let squared_cosine = |timestep: usize| {
        ((timestep as f64 / TIMESTEP_COUNT as f64 + 0.008) / 1.008 * FRAC_PI_2).cos().powi(2)
    };
    let mut schedule = Vec::with_capacity(TIMESTEP_COUNT);
    let mut alpha_bar = 1.0f64;
    for timestep in 0..TIMESTEP_COUNT {
        alpha_bar *= (squared_cosine(timestep + 1) / squared_cosine(timestep)).max(0.001);
        let signal = alpha_bar.sqrt() as f32;
        let noise = (1.0 - alpha_bar).sqrt() as f32;
        schedule.push(DiffusionTimestep { signal, noise });
    }
    schedule
});

/// One timestep's factors in `noisy = signal * clean + noise * ε`, with `signal² + noise² = 1`.
#[derive(Clone, Copy, Debug)]
pub struct DiffusionTimestep {
    pub signal: f32,
    pub noise: f32,
}

impl DiffusionTimestep {
    /// The end of the reverse process, where no noise is left.
    pub const CLEAN: Self = Self { signal: 1.0, noise: 0.0 };

    /// Gives the noisy value.
    pub fn add_noise(self, clean: f32, epsilon: f32) -> f32 {
        self.signal * clean + self.noise * epsilon
    }

    /// Gives what the denoiser should predict for the noisy value.
    pub fn target(self, prediction: Prediction, clean: f32, epsilon: f32) -> f32 {
        match prediction {
            Prediction::Noise => epsilon,
            Prediction::V => self.signal * epsilon - self.noise * clean,
        }
    }

    /// Gives the clean value that the denoiser's output implies.
    pub fn recover(self, prediction: Prediction, noisy: f32, output: f32) -> f32 {
        match prediction {
            Prediction::Noise => (noisy - self.noise * output) / self.signal,
            Prediction::V => self.signal * noisy - self.noise * output,
        }
    }

    /// Gives the value at the timestep `next`, by Equation 12 of Song et al. 2021: η is 1 for DDPM
    /// and 0 for DDIM.
    pub fn descend(
        self,
        next: Self,
        sampler: Sampler,
        noisy: f32,
        clean: f32,
        random: &mut Random,
    ) -> f32 {
        let epsilon = (noisy - self.signal * clean) / self.noise;
        if sampler == Sampler::Ddim {
            return next.add_noise(clean, epsilon);
        }

        // DDPM keeps a part of the implied noise, and draws the rest afresh.
        let fresh = next.noise / self.noise * (1.0 - (self.signal / next.signal).powi(2)).sqrt();
        let kept = (next.noise.powi(2) - fresh.powi(2)).max(0.0).sqrt();
        next.signal * clean + kept * epsilon + fresh * random.normal() as f32
    }
}
