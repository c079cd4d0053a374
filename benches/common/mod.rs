//! A policy on random data, for timing.

use std::convert::Infallible;
use std::ops::Range;

use serde::Deserialize;
use showhow::base::Seed;
use showhow::policy::networks::{CameraShape, Network, Observed};
use showhow::policy::{Batch, Device, TrainOptions, Trainer};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What to time.
#[derive(Default, Deserialize)]
pub struct Model {
    pub settings: TrainOptions,
    pub state_width: usize,
    pub action_width: usize,
    pub cameras: usize,
    pub picture: [usize; 2],
}

pub struct Workload {
    model: Model,
    network: Network,
    learner: Trainer,
    noise: Vec<f32>,
}

impl Workload {
    pub fn new(model: Model, device: Device) -> Self {
        let network = Network::new(
            &model.settings,
            model.state_width,
            model.action_width,
            CameraShape { count: model.cameras, size: model.picture },
        );
        let learner = Trainer::new(
            network.clone(),
            model.settings.clone(),
            Seed(0),
            &device.open().expect("the device is built in"),
        );
        let mut random = Seed(1).random();
        let most = model.settings.batch()
            * model.settings.horizon().max(model.settings.observation_steps())
            * (model.state_width + model.action_width + model.picture[0] * model.picture[1]);
        Self { noise: (0..most).map(|_| random.normal() as f32).collect(), model, network, learner }
    }

    fn batch(model: &Model, noise: &[f32], examples: usize) -> Batch {
        let take = |count: usize| noise[..count].to_vec();
        let seen = examples * model.settings.observation_steps();
        let pixels = examples * model.settings.picture_steps * model.picture[0] * model.picture[1];
        let pictures = (0..model.cameras).map(|_| take(pixels * 3)).collect();
        let observed = Observed { states: take(seen * model.state_width), pictures };
        Batch { observed, chunks: take(examples * model.settings.horizon() * model.action_width) }
    }

    /// Noising, forward, backward, AdamW and weight averaging.
    pub fn training_step(&mut self) -> f32 {
        let batch = |examples: Range<usize>| {
            Ok::<_, Infallible>(Self::batch(&self.model, &self.noise, examples.len()))
        };
        let Ok(loss) = self.learner.step(batch);
        loss
    }

    /// Every sampling step, for one observation.
    pub fn chunk(&self) -> Vec<f32> {
        let Batch { observed, chunks } = Self::batch(&self.model, &self.noise, 1);
        self.network.sample(
            self.learner.ema(),
            &self.model.settings,
            observed,
            &vec![[-3.0, 3.0]; chunks.len()],
            &mut [Seed(2).random()],
        )
    }
}
