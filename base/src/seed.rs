//! Seeds derived from an item's identity, so that no draw depends on threads or on order.

use nalgebra::Vector3;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The root of a tree of independent random streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(pub u64);

impl Seed {
    /// Derives the seed of item `index`.
    pub fn at(self, index: usize) -> Self {
        let mixed = self.random().0.random::<u64>() ^ index as u64;
        Self(Xoshiro256PlusPlus::seed_from_u64(mixed).random())
    }

    /// Derives the seed for one named purpose.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self.at(usize::MAX), |seed, byte| seed.at(byte.into()))
    }

    /// Starts this seed's stream of random numbers.
    pub fn random(self) -> Random {
        Random(Xoshiro256PlusPlus::seed_from_u64(self.0))
    }
}

/// A stream of random numbers.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// Draws uniformly from -1 to 1.
    pub fn symmetric(&mut self) -> f64 {
        self.0.random::<f64>() * 2.0 - 1.0
    }

    /// Draws uniformly from `0..count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    /// Draws an index into `weights`, of which there is at least one, with a chance in proportion
    /// to its weight.
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut left = (self.symmetric() + 1.0) / 2.0 * weights.iter().sum::<f64>();
        for (index, weight) in weights.iter().enumerate() {
            left -= weight;
            if left < 0.0 {
                return index;
            }
        }
        weights.len() - 1
    }

    /// Draws from the standard normal distribution.
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// Draws three independent standard normal numbers.
    pub fn normal3(&mut self) -> Vector3<f64> {
        Vector3::from_fn(|_, _| self.normal())
    }

    /// Gives the numbers `0..count` in a random order.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        rand::seq::SliceRandom::shuffle(&mut order[..], &mut self.0);
        order
    }
}
