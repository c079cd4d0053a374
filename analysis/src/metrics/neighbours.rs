//! Exact nearest neighbours, for hundreds of them in a dozen dimensions.
//!
//! A k-d tree's leaves are scanned with SIMD. Candidates pile up unsorted and are cut back by
//! counting, since a heap of that size would cost more than the distances do.

use std::ops::Range;

use rayon::prelude::*;
use showhow_dataset::Matrix;

use super::candidates::{Candidates, LEAF};

const LANES: usize = 8;

type Lanes = [f32; LANES];

/// Runs `work` with the best vector instructions. As an `FnOnce` it is inlined, which that needs.
pub(super) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Appends a row, filled up with zeros to whole vectors.
fn push_padded(lanes: &mut Vec<Lanes>, row: &[f32]) {
    lanes.extend(
        row.chunks(LANES)
            .map(|part| std::array::from_fn(|lane| part.get(lane).copied().unwrap_or(0.0))),
    );
}

/// Points in an order that keeps near ones together. Node 1 is the root, and node `n` has the
/// halves `2n` and `2n + 1`.
pub(super) struct Tree {
    width: usize,
    /// The row that each place holds.
    order: Vec<u32>,
    /// For each leaf and dimension, its points' values. Spare places are infinitely far away.
    columns: Vec<[f32; LEAF]>,
    /// For each node, the lowest values and then the highest.
    boxes: Vec<Lanes>,
}

/// The episodes of a tree's points.
struct Owners {
    /// The episode of each place.
    places: Vec<u32>,
    /// For each node, the episode that all its points are of, if there is one.
    nodes: Vec<Option<u32>>,
}

impl Owners {
    fn new(places: Vec<u32>) -> Self {
        let leaves = places.len().div_ceil(LEAF);
        let mut owners = Self { places, nodes: vec![None; 2 * leaves.next_power_of_two()] };
        owners.mark(1, 0..leaves);
        owners
    }

    /// Finds the sole episode of a node and of all below it, and gives the node's.
    fn mark(&mut self, node: usize, leaves: Range<usize>) -> Option<u32> {
        self.nodes[node] = if leaves.len() == 1 {
            let own = &self.places[leaves.start * LEAF..];
            own.iter().take(LEAF).all(|&it| it == own[0]).then_some(own[0])
        } else {
            let low = self.mark(2 * node, leaves.start..middle(&leaves));
            self.mark(2 * node + 1, middle(&leaves)..leaves.end).filter(|&high| low == Some(high))
        };
        self.nodes[node]
    }
}

fn middle(leaves: &Range<usize>) -> usize {
    leaves.start + leaves.len() / 2
}

/// Orders the points so that each node's halves lie to the two sides of a plane.
fn arrange(points: &Matrix, order: &mut [u32]) {
    if order.len() <= LEAF {
        return;
    }

    // Choose the axis along which a sample of the points varies most.
    let sample = || order.iter().step_by(order.len() / LEAF).map(|&row| points.row(row as usize));
    let spread = |axis: usize| {
        let mean = sample().map(|row| row[axis]).sum::<f32>() / sample().len() as f32;
        sample().map(|row| (row[axis] - mean).powi(2)).sum::<f32>()
    };
    let axis = (0..points.width).max_by_key(|&axis| spread(axis).to_bits()).unwrap_or(0);

    // Split along it at a whole number of leaves, and arrange both halves.
    let value = |row: &u32| points.row(*row as usize)[axis];
    let half = middle(&(0..order.len().div_ceil(LEAF))) * LEAF;
    order.select_nth_unstable_by(half, |a, b| value(a).total_cmp(&value(b)));
    let (low, high) = order.split_at_mut(half);
    rayon::join(|| arrange(points, low), || arrange(points, high));
}

impl Tree {
    /// Builds the tree of at least one point.
    pub fn new(points: &Matrix) -> Self {
        let width = points.width;
        let mut order = Vec::from_iter(0..points.height() as u32);
        arrange(points, &mut order);

        // Store each leaf by column, for the vector instructions.
        let column = |leaf: &[u32], axis: usize| {
            std::array::from_fn(|at| {
                leaf.get(at).map_or(f32::INFINITY, |&row| points.row(row as usize)[axis])
            })
        };
        let columns = order
            .chunks(LEAF)
            .flat_map(|leaf| (0..width).map(move |axis| column(leaf, axis)))
            .collect();

        // Find each node's bounding box.
        let leaves = order.len().div_ceil(LEAF);
        let boxes = vec![[0.0; LANES]; 4 * leaves.next_power_of_two() * width.div_ceil(LANES)];
        let mut tree = Self { width, order, columns, boxes };
        tree.enclose(1, 0..leaves);
        tree
    }

    fn leaf(&self, leaf: usize) -> &[[f32; LEAF]] {
        &self.columns[leaf * self.width..][..self.width]
    }

    /// Stores the boxes of a node and of all below it, and gives the node's ends on each axis.
    fn enclose(&mut self, node: usize, leaves: Range<usize>) -> Vec<[f32; 2]> {
        let join = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let ends: Vec<_> = if leaves.len() == 1 {
            let filled = LEAF.min(self.order.len() - leaves.start * LEAF);
            self.leaf(leaves.start)
                .iter()
                .map(|it| it[..filled].iter().map(|&it| [it; 2]).fold([it[0]; 2], join))
                .collect()
        } else {
            let low = self.enclose(2 * node, leaves.start..middle(&leaves));
            low.into_iter()
                .zip(self.enclose(2 * node + 1, middle(&leaves)..leaves.end))
                .map(|(a, b)| join(a, b))
                .collect()
        };
        let vectors = self.width.div_ceil(LANES);
        for (axis, side) in (0..self.width).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            self.boxes[(2 * node + side) * vectors + axis / LANES][axis % LANES] = ends[axis][side];
        }
        ends
    }

    /// Gives the squared distance from `query` to a node's box.
    #[inline(always)]
    fn gap(&self, node: usize, query: &[Lanes]) -> f32 {
        let (lows, highs) =
            self.boxes[2 * node * query.len()..][..2 * query.len()].split_at(query.len());
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let mut sums = [0.0; LANES];
        for ((low, high), query) in lows.iter().zip(highs).zip(query) {
            for lane in 0..LANES {
                let gap = larger(larger(low[lane] - query[lane], query[lane] - high[lane]), 0.0);
                sums[lane] += gap * gap;
            }
        }
        let halves: [f32; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
        (halves[0] + halves[2]) + (halves[1] + halves[3])
    }

    /// Leaves the nearest places to `query` in `found`, passing over those of the episode that is
    /// shunned.
    #[inline(always)]
    fn search(&self, query: &[Lanes], shun: Option<(&Owners, u32)>, found: &mut Candidates) {
        found.pending.push((0.0, 1, 0..self.order.len().div_ceil(LEAF)));
        while let Some((gap, node, leaves)) = found.pending.pop() {
            // Skip a node that cannot help. Of a branch, visit the nearer half first.
            if gap >= found.bound
                || shun.is_some_and(|(owners, shunned)| owners.nodes[node] == Some(shunned))
            {
                continue;
            } else if leaves.len() > 1 {
                let low = (self.gap(2 * node, query), 2 * node, leaves.start..middle(&leaves));
                let high =
                    (self.gap(2 * node + 1, query), 2 * node + 1, middle(&leaves)..leaves.end);
                found.pending.extend(if low.0 < high.0 { [high, low] } else { [low, high] });
                continue;
            }

            // Measure a whole leaf at once, and offer its points.
            let mut distances = [0.0; LEAF];
            for (column, value) in self.leaf(leaves.start).iter().zip(query.as_flattened()) {
                for (distance, other) in distances.iter_mut().zip(column) {
                    *distance += (other - value) * (other - value);
                }
            }
            if let Some((owners, shunned)) = shun {
                for (distance, &owner) in
                    distances.iter_mut().zip(&owners.places[leaves.start * LEAF..])
                {
                    *distance = if owner == shunned { f32::INFINITY } else { *distance };
                }
            }
            found.offer(&distances, leaves.start * LEAF);
        }
        found.cut(0);
    }

    /// Gives, for each point and each range of the columns of `values`, the squared distance from
    /// its own row to the mean row of its `count` nearest points, or of all that there are. It is
    /// its own nearest, unless `episodes` gives each point's episode: then only other episodes
    /// count.
    ///
    /// Only points that are marked in `is_asked` get a result, but any can be a neighbour.
    pub fn deviations<const N: usize>(
        &self,
        values: &Matrix,
        ranges: &[Range<usize>; N],
        count: usize,
        episodes: Option<&[u32]>,
        is_asked: &[bool],
    ) -> Vec<Option<[f32; N]>> {
        // Put the values and the episodes in the tree's order.
        let vectors = values.width.div_ceil(LANES);
        let mut rows = Vec::new();
        self.order.iter().for_each(|&row| push_padded(&mut rows, values.row(row as usize)));
        let owners = episodes
            .map(|it| Owners::new(self.order.iter().map(|&row| it[row as usize]).collect()));

        // Search from each point, a leaf at a time, and average the offsets to its neighbours.
        let mut placed = vec![None; self.order.len()];
        placed.par_chunks_mut(LEAF).enumerate().for_each(|(leaf, results)| {
            let mut found = Candidates::new(count);
            let mut query = Vec::new();
            let mut sums = vec![[0.0; LANES]; vectors];
            vectorised(
                #[inline(always)]
                || {
                    for (at, result) in results.iter_mut().enumerate() {
                        let place = leaf * LEAF + at;
                        if !is_asked[self.order[place] as usize] {
                            continue;
                        }
                        query.resize(self.width.div_ceil(LANES), [0.0; LANES]);
                        query
                            .as_flattened_mut()
                            .iter_mut()
                            .zip(self.leaf(leaf))
                            .for_each(|(to, from)| *to = from[at]);
                        (found.count, found.bound) = (0, f32::INFINITY);
                        self.search(
                            &query,
                            owners.as_ref().map(|it| (it, it.places[place])),
                            &mut found,
                        );
                        for (vector, sum) in sums.iter_mut().enumerate() {
                            *sum = summed_offset(
                                &rows[vector..],
                                vectors,
                                &found.places[..found.count],
                                place,
                            );
                        }
                        let mean_squared = |sum: &f32| (sum / found.count as f32).powi(2);
                        let over = |range: Range<usize>| {
                            sums.as_flattened()[range].iter().map(mean_squared).sum()
                        };
                        *result = Some(ranges.clone().map(over));
                    }
                },
            );
        });

        // Put the results back in the caller's order.
        let mut results = placed.clone();
        self.order.iter().zip(placed).for_each(|(&row, result)| results[row as usize] = result);
        results
    }
}

/// Gives the sum of the differences from the row at `own` to those at `places`. Differences keep
/// the digits that sums of the rows themselves would lose.
#[inline(always)]
fn summed_offset(rows: &[Lanes], stride: usize, places: &[u32], own: usize) -> Lanes {
    let own = rows[own * stride];
    let mut sum = [0.0; LANES];
    for row in places.iter().map(|&place| &rows[place as usize * stride]) {
        sum = std::array::from_fn(|lane| sum[lane] + (row[lane] - own[lane]));
    }
    sum
}
