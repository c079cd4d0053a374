//! The `Policy` trait, and two wrappers that change what a policy gets.

use showhow_base::Seed;
use showhow_dataset::Image;

use super::chunk::Chunk;
use super::spec::PolicySpec;
use crate::error::Result;

/// The latest observations, for which a policy gives one chunk.
#[derive(Clone, Debug)]
pub struct ObservationWindow {
    /// The step of the newest observation.
    pub step: usize,
    /// For each observation, oldest first, the input features in the spec's order.
    pub inputs: Vec<f32>,
    /// For each of the spec's cameras, its pictures, oldest first.
    pub pictures: Vec<Vec<Image>>,
    /// The seed of the policy's own randomness.
    pub seed: Seed,
}

/// Predicts chunks of actions, in this process or on a server.
pub trait Policy: Sync {
    /// Tells what it takes and gives.
    fn spec(&self) -> &PolicySpec;
    /// Gives one chunk for each window.
    fn predict(&self, windows: &[ObservationWindow]) -> Result<Vec<Chunk>>;
    /// Gives the steps that a simulated arm goes on for while it waits for a chunk.
    fn latency_steps(&self) -> usize {
        0
    }
}

/// A policy whose chunks take this many steps to reach a simulated arm.
pub struct Delayed<'a>(pub &'a dyn Policy, pub usize);

impl Policy for Delayed<'_> {
    fn spec(&self) -> &PolicySpec {
        self.0.spec()
    }

    fn predict(&self, windows: &[ObservationWindow]) -> Result<Vec<Chunk>> {
        self.0.predict(windows)
    }

    fn latency_steps(&self) -> usize {
        self.1
    }
}

/// A policy that is shown plain grey in place of its pictures, to see how much it relies on them.
pub struct Blindfolded<'a>(pub &'a dyn Policy);

impl Policy for Blindfolded<'_> {
    fn spec(&self) -> &PolicySpec {
        self.0.spec()
    }

    fn predict(&self, windows: &[ObservationWindow]) -> Result<Vec<Chunk>> {
        let mut windows = windows.to_vec();
        windows
            .iter_mut()
            .flat_map(|window| &mut window.pictures)
            .flatten()
            .for_each(|it| it.pixels.fill([128; 3]));
        self.0.predict(&windows)
    }
}
