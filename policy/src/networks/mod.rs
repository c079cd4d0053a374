//! The networks, each written once for every back end.

mod layers;
mod mlp;
mod unet;
mod vision;

use burn::tensor::{Tensor, TensorData};
pub use mlp::Mlp;
use showhow_scenarios::{Denoiser, Training};
pub use unet::Unet;
pub use vision::{Encoder, Trunk};

use crate::weights::numbers;
use crate::{Blueprint, Weights};

/// The cameras that a network looks through. Each has its own encoder.
#[derive(Clone, Copy, Debug)]
pub struct Cameras {
    /// How many.
    pub count: usize,
    /// Height and width of a picture.
    pub size: [usize; 2],
    /// The encoders' kind.
    pub trunk: Trunk,
}

/// What a batch of examples observed, standardised.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// `[examples, observation steps, state width]`.
    pub states: Vec<f32>,
    /// For each camera, `[examples, observation steps, height, width, 3]`.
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
    encoders: Vec<Encoder>,
    body: Body,
}

impl Network {
    /// For observations of `state_width` numbers each, and actions of `action_width`.
    pub fn new(settings: &Training, state_width: usize, action_width: usize, cameras: Option<Cameras>) -> Self {
        let mut blueprint = Blueprint::default();
        let each_camera =
            cameras.into_iter().flat_map(|cameras| std::iter::repeat_n(cameras, cameras.count)).enumerate();
        let encoders: Vec<_> = each_camera
            .map(|(index, it)| Encoder::new(&mut blueprint, &format!("rgb_encoder.{index}"), it.trunk, it.size))
            .collect();
        let (chunk, condition) = (
            [settings.horizon, action_width],
            settings.observation_steps * (state_width + encoders.len() * Encoder::FEATURES),
        );
        let body = match settings.denoiser {
            Denoiser::Mlp => Body::Mlp(Mlp::new(&mut blueprint, chunk, condition, settings.layer_widths()).into()),
            Denoiser::Unet => Body::Unet(Unet::new(&mut blueprint, chunk, condition, settings.layer_widths()).into()),
        };
        Self { blueprint, chunk, history: [settings.observation_steps, state_width], encoders, body }
    }

    /// [`Network::features`] as `[batch, 1, width]`.
    pub(crate) fn condition(&self, weights: &Weights, Observed { states, pictures }: Observed) -> Tensor<3> {
        let ([steps, width], device) = (self.history, weights.device());
        let batch = states.len() / (steps * width);
        let see = |(encoder, pictures): (&Encoder, Vec<f32>)| {
            let dims = [batch * steps, pictures.len() / (batch * steps * 3), 3];
            encoder.forward(weights, Tensor::from_data(TensorData::new(pictures, dims), &device)).reshape([
                batch,
                steps,
                Encoder::FEATURES,
            ])
        };
        let states = Tensor::from_data(TensorData::new(states, [batch, steps, width]), &device);
        self.encoders.iter().zip(pictures).map(see).fold(states, |all, seen| Tensor::cat(vec![all, seen], 2)).reshape([
            batch as i32,
            1,
            -1,
        ])
    }

    /// The numbers of the denoiser's condition: for each example and observation step, the state and then each
    /// camera's features.
    pub fn features(&self, weights: &Weights, observed: Observed) -> Vec<f32> {
        numbers(self.condition(weights, observed))
    }

    /// Compares the denoiser's output with `targets`, for one example at each of `levels` out of a whole `batch`.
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
        let output = self.denoise(&weights, noisy, levels, self.condition(&weights, observed));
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
