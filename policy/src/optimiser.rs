//! AdamW with an average of the weights, as one update.

use burn::tensor::Tensor;
use rayon::prelude::*;

use crate::Weights;
use crate::ops::{Array, vectorised};

const BETAS: [f32; 2] = [0.9, 0.99];
const EPSILON: f32 = 1e-8;
const WEIGHT_DECAY: f32 = 1e-4;
/// The share of the steps over which the learning rate rises.
const WARM_UP: f64 = 0.05;
/// The average forgets with `step^-0.75`, as in Diffusion Policy.
const AVERAGING_POWER: f32 = 0.75;
/// Numbers that are updated together, few enough for the first cache.
const PIECE: usize = 1024;

/// The learning rate at `step`, counted from 0: a linear rise, then half a cosine.
pub fn learning_rate(peak: f64, step: usize, steps: usize) -> f64 {
    let phase = (step as f64 + 0.5) / steps as f64;
    peak * (phase / WARM_UP).min(1.0)
        * (0.5
            + 0.5
                * (std::f64::consts::PI * ((phase - WARM_UP) / (1.0 - WARM_UP)).clamp(0.0, 1.0))
                    .cos())
}

/// The factors of one step.
#[derive(Clone, Copy)]
struct Update {
    decay: f32,
    /// The learning rate over the first moment's bias correction.
    stride: f32,
    /// One over the second moment's.
    correction: f32,
    averaging: f32,
}

impl Update {
    fn new(rate: f32, step: usize) -> Self {
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powf((step + 1) as f32));
        Self {
            decay: 1.0 - rate * WEIGHT_DECAY,
            stride: rate / first,
            correction: second.recip(),
            averaging: ((step + 1) as f32).powf(-AVERAGING_POWER),
        }
    }

    /// The definition: weight, average and both moments after a step along the sum of `gradients`.
    fn define(
        self,
        [weight, average, first, second]: [Tensor<3>; 4],
        gradients: &[Tensor<3>],
    ) -> [Tensor<3>; 4] {
        let gradient =
            gradients[1..].iter().fold(gradients[0].clone(), |sum, more| sum + more.clone());
        let first = first * BETAS[0] + gradient.clone() * (1.0 - BETAS[0]);
        let second = second * BETAS[1] + gradient.square() * (1.0 - BETAS[1]);
        let weight = weight * self.decay
            - first.clone() * self.stride / ((second.clone() * self.correction).sqrt() + EPSILON);
        let average = average.clone() + (weight.clone() - average) * self.averaging;
        [weight, average, first, second]
    }

    /// The same in place and in one pass on the CPU, and the definition anywhere else.
    fn apply(self, state: [Tensor<3>; 4], gradients: &[Tensor<3>]) -> [Tensor<3>; 4] {
        let Some(arrays) = gradients.iter().cloned().map(Array::of).collect::<Option<Vec<_>>>()
        else {
            return self.define(state, gradients);
        };
        let mut state =
            state.map(|tensor| Array::of(tensor).expect("weights are where their gradients are"));
        let [weights, averages, firsts, seconds] =
            state.each_mut().map(|array| array.values_mut().chunks_mut(PIECE));
        vectorised(
            #[inline(always)]
            || {
                for (index, (((weights, averages), firsts), seconds)) in
                    weights.zip(averages).zip(firsts).zip(seconds).enumerate()
                {
                    let mut sums = [0.0; PIECE];
                    for array in &arrays {
                        sums.iter_mut()
                            .zip(&array.values()[index * PIECE..])
                            .for_each(|(sum, gradient)| *sum += gradient);
                    }
                    for ((((weight, average), first), second), gradient) in
                        weights.iter_mut().zip(averages).zip(firsts).zip(seconds).zip(&sums)
                    {
                        *first = *first * BETAS[0] + gradient * (1.0 - BETAS[0]);
                        *second = *second * BETAS[1] + gradient * gradient * (1.0 - BETAS[1]);
                        *weight = *weight * self.decay
                            - *first * self.stride / ((*second * self.correction).sqrt() + EPSILON);
                        *average += (*weight - *average) * self.averaging;
                    }
                }
            },
        );
        state.map(Array::into_tensor)
    }
}

/// The weights, their average, and Adam's two moments.
#[derive(Clone, Debug)]
pub struct State(pub [Weights; 4]);

impl State {
    pub fn new(weights: Weights) -> Self {
        let (first, second) = (weights.map(Tensor::zeros_like), weights.map(Tensor::zeros_like));
        Self([weights.clone(), weights, first, second])
    }

    /// Takes step number `step` along the sum of `gradients`.
    pub fn update(&mut self, gradients: &[Weights], rate: f64, step: usize) {
        let update = Update::new(rate as f32, step);
        let mut sets = self.0.each_mut().map(|set| std::mem::take(&mut set.0).into_iter());
        let parameters: Vec<[Tensor<3>; 4]> = (0..gradients[0].0.len())
            .map(|_| sets.each_mut().map(|set| set.next().expect("sets of one size")))
            .collect();
        let step_one = |(index, state)| {
            update.apply(
                state,
                &gradients
                    .iter()
                    .map(|set: &Weights| Tensor::clone(&set.0[index]))
                    .collect::<Vec<_>>(),
            )
        };
        let updated: Vec<_> =
            parameters.into_par_iter().enumerate().with_max_len(2).map(step_one).collect();
        for state in updated {
            self.0.iter_mut().zip(state).for_each(|(set, tensor)| set.0.push(tensor));
        }
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Device, TensorData};

    use super::*;
    use crate::weights::numbers;

    fn wave(frequency: f32) -> Tensor<3> {
        Tensor::from_data(
            TensorData::new(
                (0..2500).map(|at| (at as f32 * frequency).sin()).collect::<Vec<_>>(),
                [1, 1, 2500],
            ),
            &Device::flex(),
        )
    }

    #[test]
    fn the_fused_update_matches_its_definition() {
        let (state, gradients) =
            ([wave(0.1), wave(0.2), wave(0.3), wave(0.4).square()], [wave(0.5), wave(0.6)]);
        let update = Update::new(0.01, 7);
        for (fused, defined) in update
            .apply(state.clone(), &gradients)
            .into_iter()
            .zip(update.define(state, &gradients))
        {
            assert!(numbers(fused - defined).iter().all(|difference| difference.abs() < 1e-6));
        }
    }

    #[test]
    fn the_first_step_moves_each_weight_by_the_learning_rate_and_starts_the_average_there() {
        let mut state = State::new(Weights(vec![wave(0.0)]));
        state.update(&[Weights(vec![wave(0.0) + 3.0])], 0.01, 0);
        assert!(
            state.0[..2]
                .iter()
                .flat_map(|set| numbers(set.0[0].clone()))
                .all(|weight| (weight + 0.01).abs() < 1e-7)
        );
    }
}
