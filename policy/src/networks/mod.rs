//! The networks, each written once for every back end.

mod act;
mod cloning;
mod layers;
mod mlp;
mod unet;
mod vision;

use act::{Act, LATENT};
use burn::tensor::{Tensor, TensorData};
use cloning::Cloning;
use mlp::Mlp;
use showhow_base::Random;
use unet::Unet;
pub(crate) use vision::Encoder;

use crate::picture_cache::Crop;
use crate::weights::numbers;
use crate::{Batch, Denoiser, Method, ParameterLayout, TrainOptions, Weights, diffusion};

/// The cameras that a network looks through. Each has its own encoder.
#[derive(Clone, Copy, Debug, Default)]
pub struct CameraShape {
    /// How many.
    pub count: usize,
    /// Height and width of a picture.
    pub size: [usize; 2],
}

impl CameraShape {
    pub(crate) fn cropped(count: usize, crop: &Crop) -> Self {
        Self { count, size: [crop.size[1], crop.size[0]] }
    }
}

/// What a batch of examples observed, standardised.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// `[examples, observation steps, state width]`.
    pub states: Vec<f32>,
    /// For each camera, `[examples, picture steps, height, width, 3]`.
    pub pictures: Vec<Vec<f32>>,
}

/// One forward and backward pass.
pub struct Fit {
    /// The network's: `[examples, horizon, action width]`, or for BC and BC-RNN the means of each mode.
    pub output: Vec<f32>,
    /// These examples' share of the batch's mean loss.
    pub loss: f32,
    /// Of that loss.
    pub gradients: Weights,
}

#[derive(Clone, Debug)]
enum Body {
    Mlp(Box<Mlp>),
    Unet(Box<Unet>),
    Act(Box<Act>),
    Cloning(Box<Cloning>),
}

/// A policy's network, with the encoders that feed it.
#[derive(Clone, Debug)]
pub struct Network {
    /// Its parameters.
    pub layout: ParameterLayout,
    /// Horizon and action width.
    pub chunk: [usize; 2],
    /// Observation steps and state width.
    history: [usize; 2],
    picture_steps: usize,
    pub(crate) encoders: Vec<Encoder>,
    body: Body,
}

impl Network {
    /// For observations of `state_width` numbers each, and actions of `action_width`.
    pub fn new(
        settings: &TrainOptions,
        state_width: usize,
        action_width: usize,
        cameras: CameraShape,
    ) -> Self {
        let mut layout = ParameterLayout::default();
        let encoder = |at| {
            Encoder::new(&mut layout, &format!("rgb_encoder.{at}"), settings.encoder, cameras.size)
        };
        let (encoders, picture_steps) =
            (Vec::from_iter((0..cameras.count).map(encoder)), settings.picture_steps);
        let chunk = [settings.horizon(), action_width];
        let (steps, widths, seen) = (
            settings.observation_steps(),
            settings.layer_widths(),
            vec![Encoder::FEATURES; cameras.count],
        );
        let of_step = |step: usize| {
            [state_width]
                .into_iter()
                .chain(seen.iter().copied().filter(move |_| step + picture_steps >= steps))
        };
        let (parts, size) = (Vec::from_iter((0..steps).flat_map(of_step)), chunk[0] * chunk[1]);
        let condition = parts.iter().sum();
        let body = match (settings.method, settings.denoiser) {
            (Method::Diffusion, Denoiser::Mlp) => {
                Body::Mlp(Mlp::new(&mut layout, chunk, condition, widths).into())
            }
            (Method::Diffusion, Denoiser::Unet) => {
                Body::Unet(Unet::new(&mut layout, chunk, condition, widths).into())
            }
            (Method::Act, _) => {
                Body::Act(Act::new(&mut layout, chunk, &parts, widths, settings.cvae).into())
            }
            (Method::Bc, _) => {
                Body::Cloning(Cloning::plain(&mut layout, size, condition, widths).into())
            }
            (Method::BcRnn, _) => Body::Cloning(
                Cloning::recurrent(&mut layout, size, of_step(steps).sum(), widths).into(),
            ),
        };
        Self {
            layout,
            chunk,
            history: [settings.observation_steps(), state_width],
            picture_steps,
            encoders,
            body,
        }
    }

    /// [`Network::features`] as `[batch, 1, width]`, or for BC-RNN as `[batch, steps, width]`, with zeros for unseen pictures.
    fn condition(&self, weights: &Weights, Observed { states, pictures }: Observed) -> Tensor<3> {
        let ([steps, width], device) = (self.history, weights.device());
        let batch = states.len() / (steps * width);
        let see = |(encoder, pictures): (&Encoder, Vec<f32>)| {
            let count = batch * self.picture_steps;
            let dims = [count, pictures.len() / (count * 3), 3];
            let features = encoder
                .forward(weights, Tensor::from_data(TensorData::new(pictures, dims), &device));
            features.reshape([batch, self.picture_steps, Encoder::FEATURES])
        };
        let states = Tensor::from_data(TensorData::new(states, [batch, steps, width]), &device);
        let is_sequence = matches!(&self.body, Body::Cloning(it) if it.is_recurrent());
        let laid_out = |tensor: Tensor<3>| {
            if is_sequence { tensor } else { tensor.reshape([batch as i32, 1, -1]) }
        };
        if self.encoders.is_empty() {
            return laid_out(states);
        }
        let older = steps - self.picture_steps;
        let newest = [states.clone().narrow(1, older, self.picture_steps)].into_iter();
        let newest = laid_out(Tensor::cat(
            newest.chain(self.encoders.iter().zip(pictures).map(see)).collect(),
            2,
        ));
        match older {
            0 => newest,
            _ if is_sequence => {
                let unseen =
                    Tensor::zeros([batch, older, self.encoders.len() * Encoder::FEATURES], &device);
                Tensor::cat(
                    vec![Tensor::cat(vec![states.narrow(1, 0, older), unseen], 2), newest],
                    1,
                )
            }
            _ => Tensor::cat(vec![laid_out(states.narrow(1, 0, older)), newest], 2),
        }
    }

    /// What the network is given: for each example and observation step, the state and then, where
    /// its pictures are seen, each camera's features.
    pub fn features(&self, weights: &Weights, observed: Observed) -> Vec<f32> {
        numbers(self.condition(weights, observed))
    }

    /// Compares the denoiser's output with `targets`, for one noisy chunk at each of `levels` out of a whole `batch` of
    /// them. The chunks may go through the examples several times, which are still encoded once.
    ///
    /// # Panics
    /// If it is no diffusion policy.
    pub fn fit(
        &self,
        weights: &Weights,
        observed: Observed,
        noisy: Vec<f32>,
        levels: &[usize],
        targets: Vec<f32>,
        batch: usize,
    ) -> Fit {
        let (weights, [horizon, width]) = (weights.tracked(), self.chunk);
        let [noisy, targets] = [noisy, targets].map(|values| {
            Tensor::from_data(
                TensorData::new(values, [levels.len(), horizon, width]),
                &weights.device(),
            )
        });
        let condition = self.condition(&weights, observed);
        let condition = match levels.len() / condition.dims()[0] {
            1 => condition,
            draws => Tensor::cat(vec![condition; draws], 0),
        };
        let output = self.denoise(&weights, noisy, levels, condition);
        Fit::of(
            &weights,
            (output.clone() - targets).square().sum() / (batch * horizon * width) as f32,
            output,
        )
    }

    /// One pass over some examples of a batch, by the policy's own loss. `random` gives the stream of an example, by its
    /// place among them, for one draw of its noise.
    pub fn learn(
        &self,
        weights: &Weights,
        settings: &TrainOptions,
        Batch { observed, chunks }: Batch,
        random: impl Fn(usize, usize) -> Random,
    ) -> Fit {
        let ([horizon, width], device) = (self.chunk, weights.device());
        let examples = chunks.len() / (horizon * width);
        if matches!(self.body, Body::Mlp(_) | Body::Unet(_)) {
            let (noisy, levels, targets) = diffusion::corrupt(settings, &chunks, examples, random);
            return self.fit(
                weights,
                observed,
                noisy,
                &levels,
                targets,
                settings.batch() * settings.noise_draws(),
            );
        }
        let (weights, shown) = (
            weights.tracked(),
            Tensor::<3>::from_data(TensorData::new(chunks, [examples, horizon, width]), &device),
        );
        let condition = self.condition(&weights, observed);
        let (loss, output) = match &self.body {
            Body::Act(act) => {
                let draw = |at| {
                    std::iter::repeat_n((), LATENT)
                        .scan(random(at, 0), |it, ()| Some(it.normal() as f32))
                };
                let noise = TensorData::new(
                    Vec::from_iter((0..examples).flat_map(draw)),
                    [examples, 1, LATENT],
                );
                act.loss(&weights, condition, shown, Tensor::from_data(noise, &device))
            }
            Body::Cloning(cloning) => cloning.loss(&weights, condition, shown),
            Body::Mlp(_) | Body::Unet(_) => unreachable!("a denoiser has been fitted"),
        };
        Fit::of(&weights, loss / settings.batch() as f32, output)
    }

    /// Draws one standardised chunk for each example observed, with that example's random stream.
    /// `bounds` holds the lowest and highest value of each of a chunk's numbers.
    pub fn sample(
        &self,
        weights: &Weights,
        settings: &TrainOptions,
        observed: Observed,
        bounds: &[[f32; 2]],
        randoms: &mut [Random],
    ) -> Vec<f32> {
        let (batch, device, condition) =
            (randoms.len(), weights.device(), self.condition(weights, observed));
        let chunks = match &self.body {
            Body::Act(act) => numbers(act.decode(weights, condition, None)),
            Body::Cloning(cloning) => cloning.sample(weights, condition, randoms),
            Body::Mlp(_) | Body::Unet(_) => {
                diffusion::reverse(settings, bounds, randoms, |noisy, level| {
                    let noisy = Tensor::from_data(
                        TensorData::new(noisy.to_vec(), [batch, self.chunk[0], self.chunk[1]]),
                        &device,
                    );
                    numbers(self.denoise(weights, noisy, &vec![level; batch], condition.clone()))
                })
            }
        };
        chunks
            .into_iter()
            .zip(bounds.iter().cycle())
            .map(|(value, &[low, high])| value.clamp(low, high))
            .collect()
    }

    /// The noise or the velocity in `noisy`, which is `[batch, horizon, action width]`.
    fn denoise(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        levels: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        match &self.body {
            Body::Mlp(mlp) => mlp.forward(weights, noisy, levels, condition),
            Body::Unet(unet) => unet.forward(weights, noisy, levels, condition),
            _ => panic!("only a diffusion policy denoises"),
        }
    }
}

impl Fit {
    fn of(weights: &Weights, loss: Tensor<1>, output: Tensor<3>) -> Self {
        let gradients = weights.gradients(loss.backward());
        Self {
            output: numbers(output.inner()),
            loss: numbers(loss.inner().unsqueeze())[0],
            gradients,
        }
    }
}
