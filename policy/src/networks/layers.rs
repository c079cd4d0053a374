//! Layers: an operation with the slots of its parameters. They are named as PyTorch would name
//! them.

use burn::tensor::{Device, Tensor, TensorData};

use crate::noise_schedule::TIMESTEP_COUNT;
use crate::ops::{Activation, Convolution, GroupNorm, Operation, Recurrence, Window};
use crate::weights::{ParameterLayout, Role, Slot, Weights};

/// A convolution or a linear layer.
#[derive(Clone, Debug)]
pub struct Dense {
    convolution: Convolution,
    kernel: Slot,
    bias: Option<Slot>,
}

impl Dense {
    /// Builds a layer without a bias. `axes` is how many of the kernel's two sides its stored shape
    /// has. Its weights start as if it had `fan` channels.
    fn new(
        layout: &mut ParameterLayout,
        name: &str,
        [depth, width]: [usize; 2],
        window: Window,
        axes: usize,
        fan: usize,
    ) -> Self {
        let taps = window.forward.count;
        let is_transposed = window.is_transposed;
        let channels = if is_transposed { [depth, width] } else { [width, depth] };
        let shape = [&channels, &window.kernel[2 - axes..]].concat();
        let role = Role::Kernel { depth, width, taps, is_transposed, fan: fan * taps };
        let kernel = layout.add(format!("{name}.weight"), shape, role);
        Self { convolution: Convolution { window, width }, kernel, bias: None }
    }

    /// Adds a bias, which starts as that of a layer with `depth` input channels.
    pub fn with_bias(mut self, layout: &mut ParameterLayout, name: &str, depth: usize) -> Self {
        let bound = ((depth * self.convolution.window.forward.count) as f64).sqrt().recip();
        let shape = vec![self.convolution.width];
        self.bias = Some(layout.add(format!("{name}.bias"), shape, Role::Bias(bound)));
        self
    }

    /// Builds a linear layer, for inputs with one position.
    pub fn linear(layout: &mut ParameterLayout, name: &str, channels: [usize; 2]) -> Self {
        Self::pointwise(layout, name, channels, channels[0])
    }

    /// Builds the four gates of an LSTM, from its input and its state. As in PyTorch, the state's
    /// width scales their start.
    pub fn gates(layout: &mut ParameterLayout, name: &str, [depth, width]: [usize; 2]) -> Self {
        Self::pointwise(layout, name, [depth + width, 4 * width], width)
    }

    fn pointwise(
        layout: &mut ParameterLayout,
        name: &str,
        channels: [usize; 2],
        fan: usize,
    ) -> Self {
        let window = Window::new([1, 1], [1, 1], [1, 1]);
        Self::new(layout, name, channels, window, 0, fan).with_bias(layout, name, fan)
    }

    /// Runs the LSTM whose gates these are; see [`Recurrence`].
    pub fn recur(&self, weights: &Weights, input: Tensor<3>, steps: usize) -> Tensor<3> {
        let bias = weights.get(self.bias.expect("a linear layer has a bias"));
        let recurrence = Recurrence { steps, gates: self.convolution.clone() };
        recurrence.apply([input, weights.get(self.kernel), bias])
    }

    /// Builds a convolution along a sequence, with a bias.
    pub fn conv1d(
        layout: &mut ParameterLayout,
        name: &str,
        channels: [usize; 2],
        window: Window,
    ) -> Self {
        let depth = channels[0];
        Self::new(layout, name, channels, window, 1, depth).with_bias(layout, name, depth)
    }

    /// Builds a convolution over a picture, without a bias.
    pub fn conv2d(
        layout: &mut ParameterLayout,
        name: &str,
        channels: [usize; 2],
        window: Window,
    ) -> Self {
        Self::new(layout, name, channels, window, 2, channels[0])
    }

    /// Gives the height and width of the output.
    pub fn output_size(&self) -> [usize; 2] {
        self.convolution.window.output
    }

    pub fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        match self.bias {
            Some(bias) => {
                self.convolution.apply([input, weights.get(self.kernel), weights.get(bias)])
            }
            None => self.convolution.apply([input, weights.get(self.kernel)]),
        }
    }
}

/// Group normalisation with its activation.
#[derive(Clone, Debug)]
pub struct Norm {
    operation: GroupNorm,
    gain: Slot,
    shift: Slot,
}

impl Norm {
    /// Builds plain layer normalisation.
    pub fn layer(layout: &mut ParameterLayout, name: &str, channels: usize) -> Self {
        Self::new(layout, name, channels, 1, Activation::Identity)
    }

    pub fn new(
        layout: &mut ParameterLayout,
        name: &str,
        channels: usize,
        groups: usize,
        activation: Activation,
    ) -> Self {
        let gain = layout.add(format!("{name}.weight"), vec![channels], Role::Constant(1.0));
        let shift = layout.add(format!("{name}.bias"), vec![channels], Role::Constant(0.0));
        Self { operation: GroupNorm { groups, activation }, gain, shift }
    }

    pub fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.operation.apply([input, weights.get(self.gain), weights.get(self.shift)])
    }

    /// Normalises, activates, and then applies FiLM's scales and biases.
    pub fn modulated(&self, weights: &Weights, input: Tensor<3>, film: Tensor<3>) -> Tensor<3> {
        self.operation.apply([input, weights.get(self.gain), weights.get(self.shift), film])
    }
}

/// The sinusoidal embedding of diffusion timesteps.
#[derive(Clone, Debug)]
pub struct TimestepEmbedding {
    width: usize,
    /// One row for each timestep: `width / 2` sines, then the cosines.
    table: Vec<f32>,
}

impl TimestepEmbedding {
    pub fn new(width: usize) -> Self {
        let half = width / 2;
        let entry = |index: usize| {
            let timestep = index / width;
            let column = index % width;
            let frequency = 1e4f64.powf(-((column % half) as f64) / (half - 1) as f64);
            let angle = timestep as f64 * frequency;
            (if column < half { angle.sin() } else { angle.cos() }) as f32
        };
        Self { width, table: (0..TIMESTEP_COUNT * width).map(entry).collect() }
    }

    /// Gives the embeddings as `[timesteps, 1, width]`.
    pub fn forward(&self, timesteps: &[usize], device: &Device) -> Tensor<3> {
        let mut values = Vec::with_capacity(timesteps.len() * self.width);
        for timestep in timesteps {
            values.extend_from_slice(&self.table[timestep * self.width..][..self.width]);
        }
        Tensor::from_data(TensorData::new(values, [timesteps.len(), 1, self.width]), device)
    }
}
