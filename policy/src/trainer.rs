//! A training that is taken one gradient step at a time. It knows no dataset and no file.

use std::ops::Range;

use burn::tensor::Device;
use rayon::prelude::*;
use showhow_base::Seed;

use crate::networks::{Batch, Fit, Network};
use crate::optimiser::{OptimiserState, learning_rate};
use crate::options::TrainOptions;
use crate::weights::Weights;

/// A network in training.
pub struct Trainer {
    network: Network,
    state: OptimiserState,
    steps_taken: usize,
    settings: TrainOptions,
    seed: Seed,
}

impl Trainer {
    /// Starts from fresh weights.
    pub fn new(network: Network, settings: TrainOptions, seed: Seed, device: &Device) -> Self {
        let state = OptimiserState::new(network.layout.initialise(seed.named("weights"), device));
        Self { network, state, steps_taken: 0, settings, seed }
    }

    /// Gives the network that is being trained.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Gives the exponential moving average (EMA) of the weights, which a policy uses.
    pub fn ema(&self) -> &Weights {
        &self.state.ema
    }

    /// Gives the number of gradient steps taken.
    pub fn steps_taken(&self) -> usize {
        self.steps_taken
    }

    /// Tells whether it has taken all the steps that its settings ask for.
    pub fn is_finished(&self) -> bool {
        self.steps_taken >= self.settings.steps()
    }

    pub(crate) fn state(&self) -> &OptimiserState {
        &self.state
    }

    /// Goes on from a state that was saved after `steps_taken` steps.
    pub(crate) fn restore(&mut self, state: OptimiserState, steps_taken: usize) {
        self.state = state;
        self.steps_taken = steps_taken;
    }

    /// Takes a step and gives its loss. `load` gives the examples with these numbers, counted
    /// through all steps.
    ///
    /// The shards and the order of their sum are fixed by the settings, so the threads do not
    /// change the result.
    pub fn step<E: Send>(
        &mut self,
        load: impl Fn(Range<usize>) -> Result<Batch, E> + Sync,
    ) -> Result<f32, E> {
        // Split the batch into shards, and find their gradients side by side.
        let batch = self.settings.batch();
        let shards = self.settings.shards.min(batch);
        let start_of = |shard: usize| self.steps_taken * batch + shard * batch / shards;
        let fit_shard = |shard: usize| {
            let examples = load(start_of(shard)..start_of(shard + 1))?;
            let fit = self.fit(examples, start_of(shard));
            Ok((fit.loss, fit.gradients))
        };
        let (losses, gradients): (Vec<f32>, Vec<Weights>) =
            (0..shards).into_par_iter().with_max_len(1).map(fit_shard).collect::<Result<_, E>>()?;

        // Move the weights along the sum of the gradients.
        let peak = self.settings.learning_rate;
        let rate = learning_rate(peak, self.steps_taken, self.settings.steps());
        self.state.update(&gradients, rate, self.steps_taken);
        self.steps_taken += 1;
        Ok(losses.iter().sum())
    }

    /// Runs one pass over the examples that are numbered from `first` on.
    fn fit(&self, examples: Batch, first: usize) -> Fit {
        let seed = self.seed.named("noise");
        let draws = self.settings.noise_draws();
        let random = |index: usize, draw: usize| seed.at((first + index) * draws + draw).random();
        self.network.learn(&self.state.weights, &self.settings, examples, random)
    }
}
