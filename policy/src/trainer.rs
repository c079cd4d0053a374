//! One gradient step, split into shards that run on separate threads.

use std::convert::Infallible;
use std::ops::Range;
use std::time::Instant;

use burn::tensor::Device;
use rayon::prelude::*;
use showhow_base::Seed;

use crate::networks::{CameraShape, Network, Observed};
use crate::optimiser::{State, learning_rate};
use crate::picture_cache::Crop;
use crate::{TrainOptions, Weights};

/// Standardised examples.
pub struct Batch {
    /// What was seen.
    pub observed: Observed,
    /// `[examples, horizon, action width]`, row after row.
    pub chunks: Vec<f32>,
}

/// The seconds that a step with these settings takes here: the best of a few on blank examples, with inputs and actions
/// of these widths and so many cameras.
pub fn time_step(
    settings: &TrainOptions,
    [inputs, actions]: [usize; 2],
    cameras: usize,
    device: &Device,
) -> f64 {
    let cameras = CameraShape::cropped(cameras, &Crop::of(settings));
    let mut learner = Trainer::new(
        Network::new(settings, inputs, actions, cameras),
        settings.clone(),
        Seed(0),
        device,
    );
    let pixels = settings.picture_steps * cameras.size[0] * cameras.size[1];
    let blank = |examples: Range<usize>| {
        let states = vec![0.0; examples.len() * settings.observation_steps() * inputs];
        let pictures = vec![vec![0.0; examples.len() * pixels * 3]; cameras.count];
        Ok::<_, Infallible>(Batch {
            observed: Observed { states, pictures },
            chunks: vec![0.0; examples.len() * settings.horizon() * actions],
        })
    };
    let (mut best, started) = (f64::INFINITY, Instant::now());
    while learner.step < 2 || started.elapsed().as_secs_f64() < 0.1 {
        let before = Instant::now();
        let Ok(_loss) = learner.step(blank);
        best = best.min(before.elapsed().as_secs_f64());
    }
    best
}

/// A network in training.
pub struct Trainer {
    pub(crate) network: Network,
    pub(crate) state: State,
    /// Steps taken.
    pub(crate) step: usize,
    settings: TrainOptions,
    seed: Seed,
}

impl Trainer {
    /// Starts from fresh weights.
    pub fn new(network: Network, settings: TrainOptions, seed: Seed, device: &Device) -> Self {
        let state = State::new(network.layout.initialise(seed.named("weights"), device));
        Self { network, state, step: 0, settings, seed }
    }

    /// The averaged weights, which a policy uses.
    pub fn ema(&self) -> &Weights {
        &self.state.0[1]
    }

    /// Takes a step and returns its loss. `load` gives the examples with these numbers, counted through all steps.
    ///
    /// The shards and the order of their sum are fixed by the settings, so the threads do not change the result.
    pub fn step<E: Send>(
        &mut self,
        load: impl Fn(Range<usize>) -> Result<Batch, E> + Sync,
    ) -> Result<f32, E> {
        let (batch, steps, peak) =
            (self.settings.batch(), self.settings.steps(), self.settings.learning_rate);
        let (shards, first) = (self.settings.shards.min(batch), self.step * batch);
        let shard = |shard: usize| {
            let examples = first + shard * batch / shards..first + (shard + 1) * batch / shards;
            Ok(self.gradients(load(examples.clone())?, examples))
        };
        let (losses, gradients): (Vec<f32>, Vec<Weights>) =
            (0..shards).into_par_iter().with_max_len(1).map(shard).collect::<Result<_, E>>()?;
        self.state.update(&gradients, learning_rate(peak, self.step, steps), self.step);
        self.step += 1;
        Ok(losses.iter().sum())
    }

    /// These examples' share of the batch's loss, and its gradients.
    fn gradients(&self, batch: Batch, examples: Range<usize>) -> (f32, Weights) {
        let (seed, draws) = (self.seed.named("noise"), self.settings.noise_draws());
        let random =
            |at: usize, draw: usize| seed.at((examples.start + at) * draws + draw).random();
        let fit = self.network.learn(&self.state.0[0], &self.settings, batch, random);
        (fit.loss, fit.gradients)
    }
}
