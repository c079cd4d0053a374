//! Layers: an operation with the slots of its parameters. They are named as PyTorch would name them.

use burn::tensor::Tensor;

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
    /// `axes` is how many of the kernel's two sides its stored shape has. Its weights start as if it had `fan` channels.
    fn new(
        layout: &mut ParameterLayout,
        name: &str,
        [depth, width]: [usize; 2],
        window: Window,
        axes: usize,
        fan: usize,
    ) -> Self {
        let (taps, is_transposed) = (window.forward.count, window.is_transposed);
        let channels = if is_transposed { [depth, width] } else { [width, depth] };
        let shape = [&channels, &window.kernel[2 - axes..]].concat();
        let kernel = layout.add(
            format!("{name}.weight"),
            shape,
            Role::Kernel { depth, width, taps, is_transposed, fan: fan * taps },
        );
        Self { convolution: Convolution { window, width }, kernel, bias: None }
    }

    pub fn with_bias(mut self, layout: &mut ParameterLayout, name: &str, depth: usize) -> Self {
        let bound = ((depth * self.convolution.window.forward.count) as f64).sqrt().recip();
        self.bias = Some(layout.add(
            format!("{name}.bias"),
            vec![self.convolution.width],
            Role::Bias(bound),
        ));
        self
    }

    /// On inputs with one position.
    pub fn linear(layout: &mut ParameterLayout, name: &str, channels: [usize; 2]) -> Self {
        Self::pointwise(layout, name, channels, channels[0])
    }

    /// The four gates of an LSTM, from its input and its state. As in PyTorch, the state's width scales their start.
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
        Recurrence { steps, gates: self.convolution.clone() }.apply([
            input,
            weights.get(self.kernel),
            bias,
        ])
    }

    /// Along a sequence, with a bias.
    pub fn conv1d(
        layout: &mut ParameterLayout,
        name: &str,
        channels: [usize; 2],
        window: Window,
    ) -> Self {
        Self::new(layout, name, channels, window, 1, channels[0]).with_bias(
            layout,
            name,
            channels[0],
        )
    }

    /// Over a picture, without a bias.
    pub fn conv2d(
        layout: &mut ParameterLayout,
        name: &str,
        channels: [usize; 2],
        window: Window,
    ) -> Self {
        Self::new(layout, name, channels, window, 2, channels[0])
    }

    /// The height and width of the output.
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
    /// Plain layer normalisation.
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
        let [gain, shift] = [("weight", 1.0), ("bias", 0.0)].map(|(part, value)| {
            layout.add(format!("{name}.{part}"), vec![channels], Role::Constant(value))
        });
        Self { operation: GroupNorm { groups, activation }, gain, shift }
    }

    pub fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.operation.apply([input, weights.get(self.gain), weights.get(self.shift)])
    }

    /// Followed by FiLM.
    pub fn modulated(&self, weights: &Weights, input: Tensor<3>, film: Tensor<3>) -> Tensor<3> {
        self.operation.apply([input, weights.get(self.gain), weights.get(self.shift), film])
    }
}

/// The sinusoidal code of each noise level: `width / 2` sines, then the cosines, one row for each level.
#[derive(Clone, Debug)]
pub struct LevelCode {
    width: usize,
    table: Vec<f32>,
}

impl LevelCode {
    pub fn new(width: usize) -> Self {
        let half = width / 2;
        let entry = |index: usize| {
            let (level, column) = (index / width, index % width);
            let angle = level as f64 * 1e4f64.powf(-((column % half) as f64) / (half - 1) as f64);
            (if column < half { angle.sin() } else { angle.cos() }) as f32
        };
        Self { width, table: (0..crate::TrainOptions::NOISE_LEVELS * width).map(entry).collect() }
    }

    /// `[levels, 1, width]`, on the device of `like`.
    pub fn of(&self, levels: &[usize], like: &Tensor<3>) -> Tensor<3> {
        let values: Vec<f32> = levels
            .iter()
            .flat_map(|level| &self.table[level * self.width..][..self.width])
            .copied()
            .collect();
        Tensor::from_data(
            burn::tensor::TensorData::new(values, [levels.len(), 1, self.width]),
            &like.device(),
        )
    }
}
