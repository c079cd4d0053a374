//! The nearest points that a search of the k-d tree has met so far.

use std::ops::Range;

/// The number of points in a leaf of the tree, which are offered together.
pub(super) const LEAF: usize = 64;

/// Places that may be among the nearest, in the order in which they were met.
pub(super) struct Candidates {
    wanted: usize,
    pub count: usize,
    /// Nothing this far away or further can be among the nearest.
    pub bound: f32,
    distances: Vec<f32>,
    pub places: Vec<u32>,
    /// The nodes still to be visited, each with its distance and its leaves.
    pub pending: Vec<(f32, usize, Range<usize>)>,
}

impl Candidates {
    pub fn new(wanted: usize) -> Self {
        let room = 2 * (wanted + LEAF);
        Self {
            wanted,
            count: 0,
            bound: 0.0,
            distances: vec![0.0; room],
            places: vec![0; room],
            pending: Vec::new(),
        }
    }

    /// Adds those of a leaf's places, which start at `first`, that are within the bound.
    #[inline(always)]
    pub fn offer(&mut self, distances: &[f32; LEAF], first: usize) {
        let mut near = distances
            .iter()
            .enumerate()
            .fold(0, |near, (at, &it)| near | u64::from(it < self.bound) << at);
        let kept = &mut self.distances[..];
        let places = &mut self.places[..];
        let mut count = self.count;
        while near != 0 {
            let at = near.trailing_zeros() as usize % LEAF;
            (kept[count], places[count]) = (distances[at], (first + at) as u32);
            (count, near) = (count + 1, near & (near - 1));
        }
        self.count = count;
        if count >= if self.bound.is_finite() { 2 * self.wanted } else { self.wanted + 1 } {
            self.cut(self.wanted / 8);
        }
    }

    /// Keeps the nearest: as many as are wanted, and at most `slack` more. Among equals, the first
    /// met stay.
    #[inline(always)]
    pub fn cut(&mut self, slack: usize) {
        if self.count <= self.wanted {
            return;
        }
        let distances = &mut self.distances[..self.count];
        let places = &mut self.places[..self.count];

        // Bisect for the bound. Distances are not negative, so they sort as their bits do.
        let bits = |distance: &f32| distance.to_bits() as i32;
        let mut low = 0;
        let mut high = distances.iter().map(bits).fold(0, i32::max);
        let mut below_low = 0;
        let mut up_to_high = distances.len();
        while low < high && up_to_high > self.wanted + slack {
            let guess = bits(&f32::from_bits(low as u32).midpoint(f32::from_bits(high as u32)))
                .clamp(low, high - 1);
            match distances.iter().map(|it| u32::from(bits(it) <= guess)).sum::<u32>() as usize {
                within if within < self.wanted => (low, below_low) = (guess + 1, within),
                within => (high, up_to_high) = (guess, within),
            }
        }

        // Move those within the bound to the front, without branching.
        let mut ties = if low == high { self.wanted - below_low } else { distances.len() };
        let mut count = 0;
        for at in 0..distances.len() {
            let (distance, is_tie) = (distances[at], (bits(&distances[at]) == high) & (ties > 0));
            (distances[count], places[count]) = (distance, places[at]);
            count += usize::from((bits(&distance) < high) | is_tie);
            ties -= usize::from(is_tie);
        }
        self.count = count;
        self.bound = f32::from_bits(high as u32);
    }
}
