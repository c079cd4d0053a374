//! AdamW and an exponential moving average (EMA) of the weights, as one update.

use std::f64::consts::PI;

use burn::tensor::Tensor;
use rayon::prelude::*;

use crate::ops::{Array, vectorised};
use crate::weights::Weights;

/// The decay of Adam's first moment.
const BETA_1: f32 = 0.9;
/// The decay of Adam's second moment.
const BETA_2: f32 = 0.99;
const EPSILON: f32 = 1e-8;
const WEIGHT_DECAY: f32 = 1e-4;
/// The share of the steps over which the learning rate rises.
const WARM_UP: f64 = 0.05;
/// The EMA forgets with `step^-0.75`, as in Diffusion Policy.
const EMA_POWER: f32 = 0.75;
/// The count of numbers that are updated together, few enough for the first cache.
const PIECE: usize = 1024;

/// Gives the learning rate at `step`, counted from 0: a linear rise, then half a cosine.
pub fn learning_rate(peak: f64, step: usize, steps: usize) -> f64 {
    let phase = (step as f64 + 0.5) / steps as f64;
    let rise = (phase / WARM_UP).min(1.0);
    let decay_phase = ((phase - WARM_UP) / (1.0 - WARM_UP)).clamp(0.0, 1.0);
    peak * rise * (0.5 + 0.5 * (PI * decay_phase).cos())
}

/// The weights, their EMA and Adam's two moments: of a whole network, or of one parameter.
#[derive(Clone, Debug)]
pub struct OptimiserState<T = Weights> {
    pub weights: T,
    pub ema: T,
    pub first_moment: T,
    pub second_moment: T,
}

/// The state of one parameter.
type ParameterState = OptimiserState<Tensor<3>>;

impl<T> OptimiserState<T> {
    /// Takes the fields in the order of their declaration.
    pub fn from_array([weights, ema, first_moment, second_moment]: [T; 4]) -> Self {
        Self { weights, ema, first_moment, second_moment }
    }

    /// Gives the fields in the order of their declaration.
    pub fn into_array(self) -> [T; 4] {
        [self.weights, self.ema, self.first_moment, self.second_moment]
    }

    pub fn as_ref(&self) -> OptimiserState<&T> {
        let Self { weights, ema, first_moment, second_moment } = self;
        OptimiserState { weights, ema, first_moment, second_moment }
    }

    fn as_mut(&mut self) -> OptimiserState<&mut T> {
        let Self { weights, ema, first_moment, second_moment } = self;
        OptimiserState { weights, ema, first_moment, second_moment }
    }

    fn map<U>(self, change: impl FnMut(T) -> U) -> OptimiserState<U> {
        OptimiserState::from_array(self.into_array().map(change))
    }
}

impl OptimiserState {
    /// Starts with the EMA at `weights`, and both moments at zero.
    pub fn new(weights: Weights) -> Self {
        Self {
            first_moment: weights.map(Tensor::zeros_like),
            second_moment: weights.map(Tensor::zeros_like),
            ema: weights.clone(),
            weights,
        }
    }

    /// Takes step number `step` along the sum of `gradients`.
    pub fn update(&mut self, gradients: &[Weights], rate: f64, step: usize) {
        // Move each parameter's tensors out, so that they can be changed in place.
        let count = self.weights.0.len();
        let mut sets = self.as_mut().map(|set| std::mem::take(&mut set.0).into_iter());
        let mut parameters = Vec::with_capacity(count);
        for _ in 0..count {
            parameters.push(sets.as_mut().map(|set| set.next().expect("sets of one size")));
        }

        // Update the parameters side by side.
        let update = AdamStep::new(rate as f32, step);
        let update_one = |(index, state): (usize, ParameterState)| {
            let gradients = Vec::from_iter(gradients.iter().map(|shard| shard.0[index].clone()));
            update.apply(state, &gradients)
        };
        let updated: Vec<_> =
            parameters.into_par_iter().enumerate().with_max_len(2).map(update_one).collect();

        // Put them back.
        for state in updated {
            self.weights.0.push(state.weights);
            self.ema.0.push(state.ema);
            self.first_moment.0.push(state.first_moment);
            self.second_moment.0.push(state.second_moment);
        }
    }
}

/// The factors of one step.
#[derive(Clone, Copy)]
struct AdamStep {
    /// The share of a weight that weight decay leaves.
    decay: f32,
    /// The learning rate over the first moment's bias correction.
    step_size: f32,
    /// The reciprocal of the second moment's bias correction.
    correction: f32,
    /// The share of the way that the EMA moves towards the weights.
    ema_rate: f32,
}

impl AdamStep {
    fn new(rate: f32, step: usize) -> Self {
        let count = (step + 1) as f32;
        Self {
            decay: 1.0 - rate * WEIGHT_DECAY,
            step_size: rate / (1.0 - BETA_1.powf(count)),
            correction: (1.0 - BETA_2.powf(count)).recip(),
            ema_rate: count.powf(-EMA_POWER),
        }
    }

    /// Gives the state after a step along the sum of `gradients`. This is the definition.
    fn define(self, state: ParameterState, gradients: &[Tensor<3>]) -> ParameterState {
        let gradient =
            gradients[1..].iter().fold(gradients[0].clone(), |sum, more| sum + more.clone());
        let first_moment = state.first_moment * BETA_1 + gradient.clone() * (1.0 - BETA_1);
        let second_moment = state.second_moment * BETA_2 + gradient.square() * (1.0 - BETA_2);
        let weights = state.weights * self.decay
            - first_moment.clone() * self.step_size
                / ((second_moment.clone() * self.correction).sqrt() + EPSILON);
        let ema = state.ema.clone() + (weights.clone() - state.ema) * self.ema_rate;
        OptimiserState { weights, ema, first_moment, second_moment }
    }

    /// Takes the step in place and in one pass on the CPU, and by the definition anywhere else.
    fn apply(self, state: ParameterState, gradients: &[Tensor<3>]) -> ParameterState {
        let shards: Option<Vec<_>> = gradients.iter().cloned().map(Array::of).collect();
        let Some(shards) = shards else { return self.define(state, gradients) };
        let mut state =
            state.map(|tensor| Array::of(tensor).expect("weights are where their gradients are"));
        let OptimiserState { weights, ema, first_moment, second_moment } =
            state.as_mut().map(|array| array.values_mut().chunks_mut(PIECE));
        vectorised(
            #[inline(always)]
            || {
                let pieces = weights.zip(ema).zip(first_moment).zip(second_moment);
                for (index, (((weights, emas), firsts), seconds)) in pieces.enumerate() {
                    // Sum this piece of the shards' gradients.
                    let mut sums = [0.0; PIECE];
                    for shard in &shards {
                        sums.iter_mut()
                            .zip(&shard.values()[index * PIECE..])
                            .for_each(|(sum, gradient)| *sum += gradient);
                    }

                    // Update the moments, then the weight, then its EMA.
                    let numbers = weights.iter_mut().zip(emas).zip(firsts).zip(seconds);
                    for ((((weight, ema), first), second), gradient) in numbers.zip(&sums) {
                        *first = *first * BETA_1 + gradient * (1.0 - BETA_1);
                        *second = *second * BETA_2 + gradient * gradient * (1.0 - BETA_2);
                        let scale = (*second * self.correction).sqrt() + EPSILON;
                        *weight = *weight * self.decay - *first * self.step_size / scale;
                        *ema += (*weight - *ema) * self.ema_rate;
                    }
                }
            },
        );
        state.map(Array::into_tensor)
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Device, TensorData};

    use super::*;
    use crate::weights::numbers;

    fn wave(frequency: f32) -> Tensor<3> {
        let values = Vec::from_iter((0..2500).map(|at| (at as f32 * frequency).sin()));
        Tensor::from_data(TensorData::new(values, [1, 1, 2500]), &Device::flex())
    }

    #[test]
    fn the_fused_update_matches_its_definition() {
        let state =
            OptimiserState::from_array([wave(0.1), wave(0.2), wave(0.3), wave(0.4).square()]);
        let gradients = [wave(0.5), wave(0.6)];
        let update = AdamStep::new(0.01, 7);
        let fused = update.apply(state.clone(), &gradients).into_array();
        let defined = update.define(state, &gradients).into_array();
        for (fused, defined) in fused.into_iter().zip(defined) {
            assert!(numbers(fused - defined).iter().all(|difference| difference.abs() < 1e-6));
        }
    }

    #[test]
    fn the_first_step_moves_each_weight_by_the_learning_rate_and_starts_the_average_there() {
        let mut state = OptimiserState::new(Weights(vec![wave(0.0)]));
        state.update(&[Weights(vec![wave(0.0) + 3.0])], 0.01, 0);
        for set in [state.weights, state.ema] {
            assert!(numbers(set.0[0].clone()).iter().all(|weight| (weight + 0.01).abs() < 1e-7));
        }
    }
}
