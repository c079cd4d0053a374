//! The networks, each written once for every back end.

mod layers;
mod mlp;
mod unet;
mod vision;

use burn::tensor::{Tensor, TensorData};
pub use mlp::Mlp;
use showhow_scenarios::{Denoiser, Training};
pub use unet::Unet;
pub use vision::Encoder;

use crate::album::Crop;
use crate::weights::numbers;
use crate::{Blueprint, Weights};

/// The cameras that a network looks through. Each has its own encoder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cameras {
    /// How many.
    pub count: usize,
    /// Height and width of a picture.
    pub size: [usize; 2],
}

impl Cameras {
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
    /// The denoiser's, `[examples, horizon, action width]`.
    pub output: Vec<f32>,
    /// These examples' share of the batch's mean squared error.
    pub loss: f32,
    /// Of that loss.
    pub gradients: Weights,
}

#[derive(Clone, Debug)]
enum Body {
    Mlp(Box<Mlp>),
    Unet(Box<Unet>),
}

/// A denoiser, with the encoders that feed it.
#[derive(Clone, Debug)]
pub struct Network {
    /// Its parameters.
    pub blueprint: Blueprint,
    /// Horizon and action width.
    pub chunk: [usize; 2],
    /// Observation steps and state width.
    history: [usize; 2],
    picture_steps: usize,
    encoders: Vec<Encoder>,
    body: Body,
}

impl Network {
    /// For observations of `state_width` numbers each, and actions of `action_width`.
    pub fn new(settings: &Training, state_width: usize, action_width: usize, cameras: Cameras) -> Self {
        let mut blueprint = Blueprint::default();
        let encoder = |at| Encoder::new(&mut blueprint, &format!("rgb_encoder.{at}"), settings.encoder, cameras.size);
        let (encoders, picture_steps) = (Vec::from_iter((0..cameras.count).map(encoder)), settings.picture_steps);
        let chunk = [settings.horizon, action_width];
        let condition = settings.observation_steps * state_width + picture_steps * cameras.count * Encoder::FEATURES;
        let body = match settings.denoiser {
            Denoiser::Mlp => Body::Mlp(Mlp::new(&mut blueprint, chunk, condition, settings.layer_widths()).into()),
            Denoiser::Unet => Body::Unet(Unet::new(&mut blueprint, chunk, condition, settings.layer_widths()).into()),
        };
        Self { blueprint, chunk, history: [settings.observation_steps, state_width], picture_steps, encoders, body }
    }

    /// [`Network::features`] as `[batch, 1, width]`.
    pub(crate) fn condition(&self, weights: &Weights, Observed { states, pictures }: Observed) -> Tensor<3> {
        let ([steps, width], device) = (self.history, weights.device());
        let batch = states.len() / (steps * width);
        let see = |(encoder, pictures): (&Encoder, Vec<f32>)| {
            let count = batch * self.picture_steps;
            let dims = [count, pictures.len() / (count * 3), 3];
            let features = encoder.forward(weights, Tensor::from_data(TensorData::new(pictures, dims), &device));
            features.reshape([batch, self.picture_steps, Encoder::FEATURES])
        };
        let states = Tensor::from_data(TensorData::new(states, [batch, steps, width]), &device);
        let flat = |tensor: Tensor<3>| tensor.reshape([batch as i32, 1, -1]);
        if self.encoders.is_empty() {
            return flat(states);
        }
        let older = steps - self.picture_steps;
        let newest = [states.clone().narrow(1, older, self.picture_steps)].into_iter();
        let newest = flat(Tensor::cat(newest.chain(self.encoders.iter().zip(pictures).map(see)).collect(), 2));
        if older == 0 { newest } else { Tensor::cat(vec![flat(states.narrow(1, 0, older)), newest], 2) }
    }

    /// The numbers of the denoiser's condition: for each example and observation step, the state and then, where
    /// its pictures are seen, each camera's features.
    pub fn features(&self, weights: &Weights, observed: Observed) -> Vec<f32> {
        numbers(self.condition(weights, observed))
    }

    /// Compares the denoiser's output with `targets`, for one noisy chunk at each of `levels` out of a whole `batch` of
    /// them. The chunks may go through the examples several times, which are still encoded once.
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
            Tensor::from_data(TensorData::new(values, [levels.len(), horizon, width]), &weights.device())
        });
        let condition = self.condition(&weights, observed);
        let condition = match levels.len() / condition.dims()[0] {
            1 => condition,
            draws => Tensor::cat(vec![condition; draws], 0),
        };
        let output = self.denoise(&weights, noisy, levels, condition);
        let loss = (output.clone() - targets).square().sum() / (batch * horizon * width) as f32;
        let gradients = weights.gradients(loss.backward());
        Fit { output: numbers(output.inner()), loss: numbers(loss.inner().unsqueeze())[0], gradients }
    }

    /// The noise or the velocity in `noisy`, which is `[batch, horizon, action width]`.
    pub(crate) fn denoise(
        &self,
        weights: &Weights,
        noisy: Tensor<3>,
        levels: &[usize],
        condition: Tensor<3>,
    ) -> Tensor<3> {
        match &self.body {
            Body::Mlp(mlp) => mlp.forward(weights, noisy, levels, condition),
            Body::Unet(unet) => unet.forward(weights, noisy, levels, condition),
        }
    }
}
