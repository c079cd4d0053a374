//! The two matrix products inside every convolution, on whichever vector instructions the processor
//! has.
//!
//! Weights stay in panels of [`PANEL`] output channels, `[panel][tap][input channel][PANEL]`, so
//! that the innermost loop streams them without packing. Inputs are read in place through a table,
//! and padding costs nothing.

use pulp::{Simd, WithSimd};

use super::taps::{TILE_ROWS, Taps, Tile};

/// The number of output channels that are stored together: one cache line.
pub const PANEL: usize = 16;
pub type Line = [f32; PANEL];

/// The number of tiles whose input stays in the cache while the weights pass by.
const BLOCK_TILES: usize = 32;
/// The number of rows that are gathered at a time for a weight gradient.
const GATHERED_ROWS: usize = 128;

/// A product that works on `P` panels at a time, which fill `V` vectors.
pub trait Product {
    fn panels(&self) -> usize;
    fn run<S: Simd, const P: usize, const V: usize>(self, simd: S);
}

pub struct Tiled<T>(pub T);

impl<T: Product> WithSimd for Tiled<T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F32_LANES {
            16 if self.0.panels().is_multiple_of(4) => self.0.run::<S, 4, 4>(simd),
            16 => self.0.run::<S, 1, 1>(simd),
            8 => self.0.run::<S, 1, 2>(simd),
            4 => self.0.run::<S, 1, 4>(simd),
            _ => self.0.run::<S, 1, PANEL>(simd),
        }
    }
}

pub fn run(product: impl Product) {
    pulp::Arch::new().dispatch(Tiled(product));
}

/// Gives line `k` of each panel, as vectors.
#[inline(always)]
fn load<S: Simd, const P: usize, const V: usize>(
    simd: S,
    panels: [&[Line]; P],
    k: usize,
) -> [S::f32s; V] {
    let mut vectors = [simd.splat_f32s(0.0); V];
    for (v, vector) in vectors.iter_mut().enumerate() {
        *vector = S::as_simd_f32s(&panels[v / (V / P)][k]).0[v % (V / P)];
    }
    vectors
}

/// Computes `sums[r] += left(k, r) * right[k]` for each `k` below `length`.
#[inline(always)]
fn accumulate<S: Simd, const R: usize, const P: usize, const V: usize>(
    simd: S,
    sums: &mut [[S::f32s; V]; R],
    length: usize,
    left: impl Fn(usize, usize) -> f32,
    right: [&[Line]; P],
) {
    for k in 0..length {
        let vectors = load::<S, P, V>(simd, right, k);
        for (r, row) in sums.iter_mut().enumerate() {
            let factor = simd.splat_f32s(left(k, r));
            for (sum, vector) in row.iter_mut().zip(vectors) {
                *sum = simd.mul_add_e_f32s(factor, vector, *sum);
            }
        }
    }
}

/// Gives `length` lines from `start` in each of `P` panels of `stride` lines.
#[inline(always)]
fn lines<const P: usize>(
    all: &[Line],
    first_panel: usize,
    stride: usize,
    start: usize,
    length: usize,
) -> [&[Line]; P] {
    let mut panels = [all; P];
    for (p, panel) in panels.iter_mut().enumerate() {
        *panel = &all[(first_panel + p) * stride + start..][..length];
    }
    panels
}

/// Copies as much as both have, with a fixed size in the usual case.
#[inline(always)]
fn copy_line(to: &mut [f32], from: &[f32]) {
    if let (Some(to), Some(from)) = (to.first_chunk_mut::<PANEL>(), from.first_chunk()) {
        *to = *from;
    } else {
        let length = to.len().min(from.len());
        to[..length].copy_from_slice(&from[..length]);
    }
}

/// The product `output[example, target] = bias + sum over taps of input[example, source] *
/// weights[tap]`.
pub struct Forward<'a> {
    pub taps: &'a Taps,
    pub input: &'a [f32],
    pub channels: [usize; 2],
    pub weights: &'a [Line],
    pub bias: Option<&'a [f32]>,
    pub output: &'a mut [f32],
}

impl Product for Forward<'_> {
    fn panels(&self) -> usize {
        self.channels[1].div_ceil(PANEL)
    }

    #[inline(always)]
    fn run<S: Simd, const P: usize, const V: usize>(mut self, simd: S) {
        let taps = self.taps;
        let zeros = vec![0.0; self.channels[0]];
        let tiles = taps.tiles(self.output.len() / self.channels[1] / taps.targets);
        for block in tiles.chunks(BLOCK_TILES) {
            for panel in (0..self.panels()).step_by(P) {
                for &(example, tile) in block {
                    match tile.rows.len() {
                        1 => self.tile::<S, 1, P, V>(simd, example, tile, &zeros, panel),
                        2..=4 => self.tile::<S, 4, P, V>(simd, example, tile, &zeros, panel),
                        _ => self.tile::<S, TILE_ROWS, P, V>(simd, example, tile, &zeros, panel),
                    }
                }
            }
        }
    }
}

impl Forward<'_> {
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const P: usize, const V: usize>(
        &mut self,
        simd: S,
        example: usize,
        tile: &Tile,
        zeros: &[f32],
        panel: usize,
    ) {
        let [depth, width] = self.channels;
        let mut start = [simd.splat_f32s(0.0); V];
        if let Some(bias) = self.bias {
            let (lines, _) = pulp::bytemuck::cast_slice_mut(&mut start).as_chunks_mut::<PANEL>();
            for (p, line) in lines.iter_mut().enumerate() {
                copy_line(line, &bias[(panel + p) * PANEL..]);
            }
        }
        let mut sums = [start; R];
        let input = &self.input[example * self.taps.sources * depth..];
        for (tap, sources) in &tile.reads {
            let mut left = [zeros; R];
            for (left, &source) in left.iter_mut().zip(sources) {
                *left = &input.get(source as usize * depth..).unwrap_or(zeros)[..depth];
            }
            let right =
                lines::<P>(self.weights, panel, self.taps.count * depth, tap * depth, depth);
            accumulate(
                simd,
                &mut sums,
                depth,
                #[inline(always)]
                |k, r| left[r][k],
                right,
            );
        }
        // Make a copy, so that the sums themselves need no address.
        let sums = sums;
        for (sums, row) in sums.iter().zip(&tile.rows) {
            let row = &mut self.output[(example * self.taps.targets + row) * width..][..width];
            let (lines, _) = pulp::bytemuck::cast_slice(sums).as_chunks::<PANEL>();
            for (p, line) in lines.iter().enumerate() {
                copy_line(&mut row[(panel + p) * PANEL..], line);
            }
        }
    }
}

/// The product `result[tap] += sum over examples and targets of input[example, source]' *
/// gradient[example, target]`.
pub struct WeightGradient<'a> {
    pub taps: &'a Taps,
    pub input: &'a [f32],
    pub gradient: &'a [f32],
    pub channels: [usize; 2],
    pub result: &'a mut [Line],
}

/// Puts these rows of `matrix` into panels of [`GATHERED_ROWS`] lines. Past a row's end, a line
/// holds zeros if `pads`, and otherwise whatever follows, which is faster.
#[inline(always)]
fn gather(
    matrix: &[f32],
    width: usize,
    rows: impl Iterator<Item = usize>,
    pads: bool,
    panels: &mut [Line],
) {
    for (k, row) in rows.enumerate() {
        let values = &matrix[row * width..if pads { (row + 1) * width } else { matrix.len() }];
        for (values, panel) in values.chunks(PANEL).zip(panels.as_chunks_mut::<GATHERED_STRIDE>().0)
        {
            copy_line(&mut panel[k], values);
        }
    }
}

/// The lines from one gathered panel to the next. It is odd, so that the panels do not share cache
/// sets.
const GATHERED_STRIDE: usize = GATHERED_ROWS + 1;

impl Product for WeightGradient<'_> {
    fn panels(&self) -> usize {
        self.channels[1].div_ceil(PANEL)
    }

    #[inline(always)]
    fn run<S: Simd, const P: usize, const V: usize>(mut self, simd: S) {
        let taps = self.taps;
        let [depth, width] = self.channels;
        let [mut inputs, mut gradients] = self
            .channels
            .map(|channels| vec![[0.0; PANEL]; channels.div_ceil(PANEL) * GATHERED_STRIDE]);
        let examples = self.gradient.len() / width / taps.targets;
        // Take a few examples at a time, so that all taps find them in the cache.
        let group = (4 * GATHERED_ROWS).div_ceil(taps.targets);
        let mut pairs = Vec::new();
        for (first, tap) in (0..examples)
            .step_by(group)
            .flat_map(|first| (0..taps.count).map(move |tap| (first, tap)))
        {
            pairs.clear();
            for example in first..examples.min(first + group) {
                let sources = example * taps.sources;
                let targets = example * taps.targets;
                pairs.extend(taps.links(tap).iter().map(|&(source, target)| {
                    (sources + source as usize, targets + target as usize)
                }));
            }
            for pairs in pairs
                .chunks(pairs.len().div_ceil(pairs.len().div_ceil(GATHERED_ROWS).max(1)).max(1))
            {
                gather(self.input, depth, pairs.iter().map(|pair| pair.0), false, &mut inputs);
                gather(self.gradient, width, pairs.iter().map(|pair| pair.1), true, &mut gradients);
                for panel in (0..self.panels()).step_by(P) {
                    let right = lines::<P>(&gradients, panel, GATHERED_STRIDE, 0, pairs.len());
                    for (index, left) in inputs.as_chunks::<GATHERED_STRIDE>().0.iter().enumerate()
                    {
                        let left = &left[..pairs.len()];
                        let channel = index * PANEL;
                        self.tile::<S, 6, 0, P, V>(simd, left, right, panel, tap, channel);
                        self.tile::<S, 5, 6, P, V>(simd, left, right, panel, tap, channel);
                        self.tile::<S, 5, 11, P, V>(simd, left, right, panel, tap, channel);
                    }
                }
            }
        }
    }
}

impl WeightGradient<'_> {
    /// Adds the gradient of the `R` input channels from `channel + FIRST` on.
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const FIRST: usize, const P: usize, const V: usize>(
        &mut self,
        simd: S,
        left: &[Line],
        right: [&[Line]; P],
        panel: usize,
        tap: usize,
        channel: usize,
    ) {
        let depth = self.channels[0];
        let channel = channel + FIRST;
        if channel >= depth {
            return;
        }
        let mut sums = [[simd.splat_f32s(0.0); V]; R];
        accumulate(
            simd,
            &mut sums,
            left.len(),
            #[inline(always)]
            |k, r| left[k][FIRST + r],
            right,
        );
        let sums = sums;
        for (r, sums) in sums.iter().enumerate().take(depth - channel) {
            for (v, sum) in sums.iter().enumerate() {
                let line = &mut self.result
                    [((panel + v / (V / P)) * self.taps.count + tap) * depth + channel + r];
                let total = &mut S::as_mut_simd_f32s(line).0[v % (V / P)];
                *total = simd.add_f32s(*total, *sum);
            }
        }
    }
}

/// Gives the weights with input and output channels exchanged.
pub fn transpose(weights: &[Line], taps: usize, [depth, width]: [usize; 2]) -> Vec<Line> {
    let mut result = Vec::with_capacity(depth.div_ceil(PANEL) * taps * width);
    for (channel, tap) in
        (0..depth).step_by(PANEL).flat_map(|channel| (0..taps).map(move |tap| (channel, tap)))
    {
        for (panel, first) in (0..width).step_by(PANEL).enumerate() {
            let block =
                &weights[(panel * taps + tap) * depth + channel..][..PANEL.min(depth - channel)];
            let columns = 0..PANEL.min(width - first);
            match block.first_chunk::<PANEL>() {
                Some(block) => result.extend(
                    columns.map(|column| std::array::from_fn(|row| block[row][column % PANEL])),
                ),
                None => result.extend(columns.map(|column| {
                    std::array::from_fn(|row| block.get(row).map_or(0.0, |line| line[column]))
                })),
            }
        }
    }
    result
}
