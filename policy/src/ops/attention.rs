//! Scaled dot-product attention, with heads of one fixed width.

use burn::tensor::{Tensor, activation};

use super::activation::exponential;
use super::{Array, Operation, vectorised};

/// The channels of one head.
const HEAD: usize = 16;
/// The scale of the scores, `1 / sqrt(HEAD)`.
const SCALE: f32 = 0.25;
/// The number of keys that are scored side by side.
const BLOCK: usize = 8;

type Head = [f32; HEAD];
type Block = [f32; BLOCK];

/// Multi-head attention: `softmax(q k' / sqrt(HEAD)) v` for each example and head.
///
/// Takes the queries as `[examples * queries, 1, width]`, and the keys and then the values as
/// `[examples * keys, 1, 2 * width]`.
#[derive(Clone, Copy, Debug)]
pub struct Attention {
    pub queries: usize,
    pub keys: usize,
}

#[inline(always)]
fn add_scaled<const N: usize>(sums: &mut [f32; N], factor: f32, values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] = factor.mul_add(values[lane], sums[lane]);
    }
}

/// Lays every `stride`th head out by channel, so that one vector holds a channel of several keys.
#[inline(always)]
fn by_channel(heads: &[Head], stride: usize, keys: usize, blocks: &mut [[Block; HEAD]]) {
    for key in 0..keys {
        for (channel, &value) in heads[key * stride].iter().enumerate() {
            blocks[key / BLOCK][channel][key % BLOCK] = value;
        }
    }
}

/// Writes the product of `head` with each key.
#[inline(always)]
fn dots(head: &Head, blocks: &[[Block; HEAD]], products: &mut [Block]) {
    for (block, product) in blocks.iter().zip(products) {
        let mut sums = [[0.0; BLOCK]; 2];
        for channel in 0..HEAD {
            add_scaled(&mut sums[channel % 2], head[channel], &block[channel]);
        }
        *product = std::array::from_fn(|lane| sums[0][lane] + sums[1][lane]);
    }
}

/// Turns the first `keys` products into attention weights, and the rest into zeros.
#[inline(always)]
fn softmax(products: &mut [Block], keys: usize) {
    products.as_flattened_mut()[keys..].fill(-1e30);
    let mut highest = [f32::MIN; BLOCK];
    let mut sums = [0.0; BLOCK];
    for block in &*products {
        highest = std::array::from_fn(|lane| {
            if block[lane] > highest[lane] { block[lane] } else { highest[lane] }
        });
    }
    let highest = highest.into_iter().fold(f32::MIN, |a, b| if a > b { a } else { b });
    for block in &mut *products {
        for lane in 0..BLOCK {
            block[lane] = exponential((block[lane] - highest) * SCALE);
            sums[lane] += block[lane];
        }
    }
    let inverse = sums.iter().sum::<f32>().recip();
    products.iter_mut().for_each(|block| *block = block.map(|it| it * inverse));
}

impl Attention {
    /// Gives the heads in a token, and for each example and head, the places of its first query and
    /// its first key.
    fn places(&self, queries: &Array) -> (usize, impl Iterator<Item = (usize, usize)>) {
        let [rows, _, width] = queries.dims();
        let Self { queries, keys } = *self;
        let heads = width / HEAD;
        let place = move |at: usize| {
            (at / heads * queries * heads + at % heads, at / heads * keys * 2 * heads + at % heads)
        };
        (heads, (0..rows / queries * heads).map(place))
    }
}

impl Operation for Attention {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let [rows, _, width] = inputs[0].dims();
        let split = |tensor: Tensor<3>, tokens| {
            tensor.reshape([rows / self.queries, tokens, width / HEAD, HEAD]).swap_dims(1, 2)
        };
        let [keys, values] =
            [0, width].map(|start| split(inputs[1].clone().narrow(2, start, width), self.keys));
        let weights = activation::softmax(
            split(inputs[0].clone(), self.queries).matmul(keys.swap_dims(2, 3)) * SCALE,
            3,
        );
        weights.matmul(values).swap_dims(1, 2).reshape([rows, 1, width])
    }

    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let queries = inputs[0].values().as_chunks::<HEAD>().0;
        let pairs = inputs[1].values().as_chunks::<HEAD>().0;
        let blocks = self.keys.div_ceil(BLOCK);
        let (heads, places) = self.places(&inputs[0]);
        let mut output = vec![[0.0; HEAD]; queries.len()];
        let mut saved = vec![[0.0; BLOCK]; queries.len() * blocks];
        let mut keys = vec![[[0.0; BLOCK]; HEAD]; blocks];
        vectorised(
            #[inline(always)]
            || {
                for (query, key) in places {
                    by_channel(&pairs[key..], 2 * heads, self.keys, &mut keys);
                    for at in (0..self.queries).map(|token| query + token * heads) {
                        let weights = &mut saved[at * blocks..][..blocks];
                        let mut sum = [0.0; HEAD];
                        dots(&queries[at], &keys, weights);
                        softmax(weights, self.keys);
                        for (token, &weight) in
                            weights.as_flattened()[..self.keys].iter().enumerate()
                        {
                            add_scaled(&mut sum, weight, &pairs[key + (2 * token + 1) * heads]);
                        }
                        output[at] = sum;
                    }
                }
            },
        );
        (Array::new(output.into_flattened(), inputs[0].dims()), saved.into_flattened())
    }

    fn backward(
        &self,
        inputs: &[Array],
        saved: &[f32],
        gradient: &Array,
        _: bool,
    ) -> Vec<Option<Array>> {
        let [queries, pairs, gradient] =
            [&inputs[0], &inputs[1], gradient].map(|it| it.values().as_chunks::<HEAD>().0);
        let blocks = self.keys.div_ceil(BLOCK);
        let (heads, places) = self.places(&inputs[0]);
        let [mut of_queries, mut of_pairs] = [queries, pairs].map(|it| vec![[0.0; HEAD]; it.len()]);
        let mut values = vec![[[0.0; BLOCK]; HEAD]; blocks];
        let mut slopes = vec![[0.0; BLOCK]; blocks];
        vectorised(
            #[inline(always)]
            || {
                for (query, key) in places {
                    by_channel(&pairs[key + heads..], 2 * heads, self.keys, &mut values);
                    for at in (0..self.queries).map(|token| query + token * heads) {
                        let weights = &saved.as_chunks::<BLOCK>().0[at * blocks..][..blocks];
                        let mut means = [0.0; BLOCK];
                        let mut sum = [0.0; HEAD];
                        dots(&gradient[at], &values, &mut slopes);
                        for (weights, slopes) in weights.iter().zip(&slopes) {
                            means = std::array::from_fn(|lane| {
                                weights[lane].mul_add(slopes[lane], means[lane])
                            });
                        }
                        let mean = means.iter().sum::<f32>();
                        let own = queries[at];
                        let passed = gradient[at];
                        for (token, (&weight, slope)) in weights.as_flattened()[..self.keys]
                            .iter()
                            .zip(slopes.as_flattened())
                            .enumerate()
                        {
                            // Back through the softmax: p (g - Σ p g).
                            let score = weight * (slope - mean) * SCALE;
                            let key = key + 2 * token * heads;
                            add_scaled(&mut sum, score, &pairs[key]);
                            add_scaled(&mut of_pairs[key], score, &own);
                            add_scaled(&mut of_pairs[key + heads], weight, &passed);
                        }
                        of_queries[at] = sum;
                    }
                }
            },
        );
        [of_queries, of_pairs]
            .into_iter()
            .zip(inputs)
            .map(|(it, input)| Some(Array::new(it.into_flattened(), input.dims())))
            .collect()
    }
}
