//! Group normalisation, its activation and FiLM in one pass. With one group and one position it is
//! layer normalisation.

use burn::tensor::Tensor;

use super::activation::specialised;
use super::{Activation, Array, Operation, vectorised};

const EPSILON: f32 = 1e-5;

/// Group normalisation: `film_scale * activation(normalise(x) * gain + shift) + film_bias`.
///
/// Takes the input, the gain and the shift as `[1, 1, channels]`, and perhaps FiLM's scales and
/// then its biases as `[batch, 1, 2 * channels]`.
#[derive(Clone, Copy, Debug)]
pub struct GroupNorm {
    pub groups: usize,
    pub activation: Activation,
}

/// Sums in lanes, since a plain sum of floats cannot be vectorised.
#[inline(always)]
fn sum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        for (lane, value) in lanes.iter_mut().zip(chunk) {
            *lane += value;
        }
    }
    lanes.iter().chain(rest).sum()
}

/// Copies one example to the end of `all` and returns the copy, to be worked on while it is in the
/// cache.
#[inline(always)]
fn append<'a>(all: &'a mut Vec<f32>, example: &[f32]) -> &'a mut [f32] {
    let start = all.len();
    all.extend_from_slice(example);
    &mut all[start..]
}

impl GroupNorm {
    /// Replaces each channel's sum over `positions` by the mean of its group.
    #[inline(always)]
    fn average(&self, sums: &mut [f32], positions: usize) {
        let size = sums.len() / self.groups;
        for group in sums.chunks_exact_mut(size) {
            group.fill(sum(group) / (size * positions) as f32);
        }
    }

    /// Finds, for each channel of one example, its group's mean and inverse deviation.
    #[inline(always)]
    fn measure(&self, example: &[f32], means: &mut [f32], inverses: &mut [f32]) {
        let channels = means.len();
        let inverses = &mut inverses[..channels];
        let positions = example.len() / channels;
        means.fill(0.0);
        for row in example.chunks_exact(channels) {
            for c in 0..channels {
                means[c] += row[c];
            }
        }
        self.average(means, positions);
        inverses.fill(0.0);
        for row in example.chunks_exact(channels) {
            for c in 0..channels {
                inverses[c] += (row[c] - means[c]).powi(2);
            }
        }
        let size = channels / self.groups;
        for group in inverses.chunks_exact_mut(size) {
            group.fill((sum(group) / (size * positions) as f32 + EPSILON).sqrt().recip());
        }
    }

    /// Returns the output, and for each example the means and inverse deviations.
    #[inline(always)]
    fn normalise(&self, activation: Activation, inputs: &[Array]) -> (Vec<f32>, Vec<f32>) {
        let [examples, positions, channels] = inputs[0].dims();
        let gain = &inputs[1].values()[..channels];
        let shift = &inputs[2].values()[..channels];
        let mut output = Vec::with_capacity(inputs[0].values().len());
        let mut moments = vec![0.0; examples * 2 * channels];
        for (index, (example, moments)) in inputs[0]
            .values()
            .chunks_exact(positions * channels)
            .zip(moments.chunks_exact_mut(2 * channels))
            .enumerate()
        {
            let example = append(&mut output, example);
            let (means, inverses) = moments.split_at_mut(channels);
            self.measure(example, means, inverses);
            let film =
                inputs.get(3).map(|film| film.values()[index * 2 * channels..].split_at(channels));
            for row in example.chunks_exact_mut(channels) {
                for ((((value, mean), inverse), gain), shift) in
                    row.iter_mut().zip(&*means).zip(&*inverses).zip(gain).zip(shift)
                {
                    *value = activation.at((*value - mean) * inverse * gain + shift).0;
                }
                if let Some((scales, biases)) = film {
                    for ((value, scale), bias) in row.iter_mut().zip(scales).zip(biases) {
                        *value = *value * scale + bias;
                    }
                }
            }
        }
        (output, moments)
    }

    /// Gives the gradients of the input, the gain, the shift and FiLM.
    #[inline(always)]
    fn differentiate(
        &self,
        activation: Activation,
        inputs: &[Array],
        moments: &[f32],
        gradient: &[f32],
    ) -> [Vec<f32>; 4] {
        let [_, positions, channels] = inputs[0].dims();
        let gain = &inputs[1].values()[..channels];
        let shift = &inputs[2].values()[..channels];
        let mut of_input = Vec::with_capacity(gradient.len());
        let mut of_film = vec![0.0; inputs.get(3).map_or(0, |film| film.values().len())];
        let [mut of_gain, mut of_shift, mut plain, mut weighted, mut activated] =
            std::array::from_fn(|_| vec![0.0; channels]);
        let mut normalised = vec![0.0; positions * channels];

        for (index, (example, result)) in inputs[0]
            .values()
            .chunks_exact(positions * channels)
            .zip(gradient.chunks_exact(positions * channels))
            .enumerate()
        {
            let result = append(&mut of_input, result);
            let (means, inverses) = moments[index * 2 * channels..].split_at(channels);
            plain.fill(0.0);
            weighted.fill(0.0);
            for ((row, result), normalised) in example
                .chunks_exact(channels)
                .zip(result.chunks_exact_mut(channels))
                .zip(normalised.chunks_exact_mut(channels))
            {
                for (((normalised, value), mean), inverse) in
                    normalised.iter_mut().zip(row).zip(means).zip(inverses)
                {
                    *normalised = (value - mean) * inverse;
                }
                // Back through FiLM and the activation.
                if let Some(film) = inputs.get(3) {
                    let (of_scales, of_biases) =
                        of_film[index * 2 * channels..].split_at_mut(channels);
                    for (((activated, normalised), gain), shift) in
                        activated.iter_mut().zip(&*normalised).zip(gain).zip(shift)
                    {
                        *activated = activation.at(normalised * gain + shift).0;
                    }
                    let scales = &film.values()[index * 2 * channels..];
                    for ((((result, activated), scale), of_scale), of_bias) in
                        result.iter_mut().zip(&activated).zip(scales).zip(of_scales).zip(of_biases)
                    {
                        *of_scale += *result * activated;
                        *of_bias += *result;
                        *result *= scale;
                    }
                }
                for (((result, normalised), gain), shift) in
                    result.iter_mut().zip(&*normalised).zip(gain).zip(shift)
                {
                    *result *= activation.at(normalised * gain + shift).1;
                }
                for (((plain, weighted), result), normalised) in
                    plain.iter_mut().zip(&mut weighted).zip(&*result).zip(&*normalised)
                {
                    *plain += result;
                    *weighted += result * normalised;
                }
            }

            // Back through the normalisation: (g - mean(g) - x̂ mean(g x̂)) / deviation, where g
            // includes the gain.
            for (totals, sums) in [(&mut of_shift, &mut plain), (&mut of_gain, &mut weighted)] {
                for ((total, sum), gain) in totals.iter_mut().zip(&mut *sums).zip(gain) {
                    *total += *sum;
                    *sum *= gain;
                }
                self.average(sums, positions);
            }
            for (result, normalised) in
                result.chunks_exact_mut(channels).zip(normalised.chunks_exact(channels))
            {
                for (((((result, normalised), gain), plain), weighted), inverse) in result
                    .iter_mut()
                    .zip(normalised)
                    .zip(gain)
                    .zip(&plain)
                    .zip(&weighted)
                    .zip(inverses)
                {
                    *result = (*result * gain - plain - normalised * weighted) * inverse;
                }
            }
        }
        [of_input, of_gain, of_shift, of_film]
    }
}

impl Operation for GroupNorm {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let [examples, positions, channels] = inputs[0].dims();
        let grouped =
            inputs[0].clone().reshape([examples, positions, self.groups, channels / self.groups]);
        let centred = grouped.clone() - grouped.mean_dim(3).mean_dim(1);
        let deviation = (centred.clone().square().mean_dim(3).mean_dim(1) + EPSILON).sqrt();
        let scaled = (centred / deviation).reshape([examples, positions, channels])
            * inputs[1].clone()
            + inputs[2].clone();
        let output = self.activation.define(&[scaled]);
        inputs.get(3).into_iter().fold(output, |output, film| {
            output * film.clone().narrow(2, 0, channels)
                + film.clone().narrow(2, channels, channels)
        })
    }

    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let (output, moments) = specialised!(self.activation, KIND => self.normalise(KIND, inputs));
        (Array::new(output, inputs[0].dims()), moments)
    }

    fn backward(
        &self,
        inputs: &[Array],
        moments: &[f32],
        gradient: &Array,
        _: bool,
    ) -> Vec<Option<Array>> {
        let results = specialised!(
            self.activation,
            KIND => self.differentiate(KIND, inputs, moments, gradient.values())
        );
        results
            .into_iter()
            .zip(inputs)
            .map(|(result, input)| Some(Array::new(result, input.dims())))
            .collect()
    }
}
