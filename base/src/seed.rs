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
    /// The seed of item `index`.
    pub fn at(self, index: usize) -> Self {
        Self(
            Xoshiro256PlusPlus::seed_from_u64(self.random().0.random::<u64>() ^ index as u64)
                .random(),
        )
    }

    /// The seed for one named purpose.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self.at(usize::MAX), |seed, byte| seed.at(byte.into()))
    }

    /// This seed's stream.
    pub fn random(self) -> Random {
        Random(Xoshiro256PlusPlus::seed_from_u64(self.0))
    }
}

/// A stream of random numbers.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// Uniform from -1 to 1.
    pub fn symmetric(&mut self) -> f64 {
        self.0.random::<f64>() * 2.0 - 1.0
    }

    /// Uniform over `0..count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    /// A place in `weights`, of which there is at least one, with a chance in proportion to its weight.
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut left = (self.symmetric() + 1.0) / 2.0 * weights.iter().sum::<f64>();
        let drawn = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        drawn.unwrap_or(weights.len() - 1)
    }

    /// Standard normal.
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// Three independent standard normals.
    pub fn normal3(&mut self) -> Vector3<f64> {
        Vector3::from_fn(|_, _| self.normal())
    }

    /// The numbers `0..count` in a random order.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        rand::seq::SliceRandom::shuffle(&mut order[..], &mut self.0);
        order
    }
}
